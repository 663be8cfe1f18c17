/* The first step of coalesce: a constant of its own for each phi that starts from one. */
#ifndef SPRY_CODEGEN_COALESCE_CONSTANTS_H
#define SPRY_CODEGEN_COALESCE_CONSTANTS_H

#include "codegen/codegen.h"

/* Takes scalar SSA, and keeps it and the graph. */
void mir_repeat_constants(Codegen *codegen, MirFunction *function);

#endif
