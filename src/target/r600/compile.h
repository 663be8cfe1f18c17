/* The Evergreen back end. */
#ifndef SPRY_TARGET_R600_COMPILE_H
#define SPRY_TARGET_R600_COMPILE_H

#include "codegen/codegen.h"
#include "codegen/interface.h"
#include "target/r600/object.h"

/* Compiles a function that was lowered for an R600Target, and uses it up. What the chip cannot do fails by
 * name. */
R600Object *r600_compile(Codegen *codegen, MirFunction *function, const MirInterface *interface);

/* The same for parsed text that is already selected: one block in SSA, of the instructions that
 * docs/evergreen.md lists. Its kernel is "main", and takes arguments as LLVM's do. */
R600Object *r600_compile_text(Codegen *codegen, MirFunction *function);

/* One object from one or more that r600_compile made. */
R600Object *r600_link(Context *context, const R600Object *const *parts, uint32_t count);

#endif
