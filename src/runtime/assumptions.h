/* Holding a dispatch to what native code assumes of its sizes and strides (codegen/interface.h). */
#ifndef SPRY_RUNTIME_ASSUMPTIONS_H
#define SPRY_RUNTIME_ASSUMPTIONS_H

#include "runtime/kernel.h"

/* The same assumptions, each with no more zeros than the run has. They last as long as the run. */
MirAssumptions weaken_assumptions(const Run *run, MirAssumptions hoped);

#endif
