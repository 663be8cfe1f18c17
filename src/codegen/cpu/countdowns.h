/* Exits of loops that would take 2^64 trips to reach. */
#ifndef SPRY_CODEGEN_CPU_COUNTDOWNS_H
#define SPRY_CODEGEN_CPU_COUNTDOWNS_H

#include "mir/mir.h"

/* Takes lowered code in SSA, at least for scalars, and drops those exits with their counters. */
void cpu_drop_countdowns(MirFunction *function);

#endif
