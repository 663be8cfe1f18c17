/* AArch64 with NEON, as every processor since ARMv8.0 has it. */
#ifndef SPRY_TARGET_AARCH64_AARCH64_H
#define SPRY_TARGET_AARCH64_AARCH64_H

#include "codegen/cpu/cpu.h"

extern const CpuTarget aarch64_cpu;
extern const MirTarget aarch64_target;

#endif
