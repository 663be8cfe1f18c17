/* x86-64 with AVX2, FMA, F16C, BMI1 and BMI2. */
#ifndef SPRY_TARGET_X86_X86_H
#define SPRY_TARGET_X86_X86_H

#include "codegen/cpu/cpu.h"

/* They differ only in the calling convention. */
extern const CpuTarget x86_cpu, x86_windows_cpu;

extern const MirTarget x86_target;

#endif
