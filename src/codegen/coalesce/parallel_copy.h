/* Turning copies that happen all at once into the fewest that happen in turn. */
#ifndef SPRY_CODEGEN_COALESCE_PARALLEL_COPY_H
#define SPRY_CODEGEN_COALESCE_PARALLEL_COPY_H

#include "mir/mir.h"

typedef struct {
    MirOperand result, source; /* the result is a whole virtual register */
    uint32_t line;
} MirMove;

typedef struct MirCopyPlace MirCopyPlace;

typedef struct {
    MirFunction *function;
    VECTOR(MirMove) moves;
    MirCopyPlace *places; /* by register */
    Words ready;
    uint32_t move_count;  /* all the copies from registers that were emitted */
    uint32_t cycle_count; /* all the cycles that needed a new register */
} MirParallelCopy;

/* An empty parallel copy, which may be used many times, for the registers that exist now. */
MirParallelCopy mir_new_parallel_copy(MirFunction *function);

/* Adds a move. Two with the same result must have the same value. */
void mir_add_move(MirParallelCopy *copy, MirMove move);

/* Emits the moves before `place`, and empties the copy. A cycle costs one more move than its length, unless
 * one of its values is also copied out of it. */
void mir_emit_moves(MirParallelCopy *copy, MirInstruction *place);

#endif
