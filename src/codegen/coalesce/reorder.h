/* The first step of coalesce: ending a phi's old value before its new one is defined. */
#ifndef SPRY_CODEGEN_COALESCE_REORDER_H
#define SPRY_CODEGEN_COALESCE_REORDER_H

#include "codegen/codegen.h"
#include "mir/liveness.h"

/* Takes scalar SSA in which every phi's predecessors end in jumps. `is_related` says which registers a phi or
 * a move names. Returns their liveness in the result. */
MirLiveness *mir_reorder_reads(Codegen *codegen, MirFunction *function, const bool *is_related);

#endif
