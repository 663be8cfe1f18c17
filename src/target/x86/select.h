/* Instruction selection, as CpuTarget describes it. */
#ifndef SPRY_TARGET_X86_SELECT_H
#define SPRY_TARGET_X86_SELECT_H

#include "codegen/simd/builder.h"

extern const uint16_t x86_direct[SIMD_AFTER_LAST_OPCODE];
void x86_select(SimdBuilder *out, const MirInstruction *instruction);

#endif
