/* Where a launch puts what lowered code asks for. object.h has the fixed part of the ABI. */
#ifndef SPRY_TARGET_R600_ABI_H
#define SPRY_TARGET_R600_ABI_H

#include "codegen/interface.h"
#include "target/r600/object.h"

/* A kernel with its interface filled in, and no code yet. Binding i is lowering's binding i. Fails if the
 * chip has no room for the interface. */
R600Kernel r600_plan_kernel(Context *context, const R600Chip *chip, const MirInterface *interface);

/* The byte of constant buffer 0 that holds a kernel's number of dimensions. The global offsets follow it. */
uint32_t r600_implicit_arguments(const R600Kernel *kernel);

#endif
