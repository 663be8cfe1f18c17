/* The processor that Spry itself runs on. */
#ifndef SPRY_TARGET_HOST_H
#define SPRY_TARGET_HOST_H

#include "codegen/cpu/cpu.h"

/* The target of its architecture; or if Spry has none for that, one whose subgroups the interpreter is to
 * copy. */
const CpuTarget *host_cpu(void);

/* Whether the processor and the system run that target's code. */
bool can_run_natively(void);

/* Sets this thread's rounding and the like, and returns the earlier setting. It does nothing on another
 * architecture. */
uint32_t swap_float_control(uint32_t setting);

#endif
