/* The first step of fold-consts: ordinary loads as memory operands. */
#ifndef SPRY_CODEGEN_FOLD_CONSTS_LOADS_H
#define SPRY_CODEGEN_FOLD_CONSTS_LOADS_H

#include "codegen/codegen.h"

/* Does nothing in SSA, or on a target without `takes_load`. */
void mir_fold_loads(Codegen *codegen, MirFunction *function);

#endif
