/* Instruction selection: from what one invocation does to what a workgroup does on AVX2. */
#ifndef SPRY_TARGET_X86_SELECT_H
#define SPRY_TARGET_X86_SELECT_H

#include "codegen/codegen.h"
#include "codegen/interface.h"

/* Takes lowered code that has been through alias-inserts, and whose local size is known. Returns a new
 * function in SSA, with the opcodes of opcodes.h, no tuples and nothing dead. Its layout is a topological
 * order but for back edges, cold blocks included; its loops are marked; and it may have critical edges.
 * `lanes` gets the size of a lane group. */
MirFunction *x86_select(Codegen *codegen, MirFunction *lowered, const MirInterface *interface,
                        uint32_t *lanes);

#endif
