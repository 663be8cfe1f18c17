/* Executes the encoded words of a kernel, and refuses those that break a hardware rule.
 *
 * It judges the compiler, so the two share the chip's tables and nothing else. No part of it has been
 * compared with hardware: docs/evergreen.md lists what it assumes. */
#ifndef SPRY_TARGET_R600_SIMULATOR_SIMULATOR_H
#define SPRY_TARGET_R600_SIMULATOR_SIMULATOR_H

#include "ir/launch.h"
#include "target/r600/decode.h"

/* Decodes a kernel and checks all of it, reached or not. Fails with SPRY_INVALID_INPUT where it breaks a
 * rule, and with SPRY_UNSUPPORTED where it uses what is not simulated. The result points into the object. */
const R600Decoded *r600_check_kernel(Context *context, const R600Object *object, const R600Kernel *kernel);

/* Runs every workgroup of a checked kernel, on the caller's buffers in place. Mappings are not used. */
void r600_simulate(Context *context, const R600Decoded *code, const Launch *launch);

/* What the object's note asks of a launch. LLVM's kernels have none, and take whatever arguments are given.
 */
Signature r600_signature(Context *context, const R600Kernel *kernel);

#endif
