/* Where the elements of tuples are, for expand.c. */
#ifndef SPRY_TARGET_R600_ARRAYS_H
#define SPRY_TARGET_R600_ARRAYS_H

#include "target/r600/steps.h"

typedef struct {
    MirFunction *function;
    uint32_t *grids; /* by register, the first of the four columns that stand for it; or 0 */
    uint32_t count;  /* of those registers */
} R600Arrays;

/* Lays out private memory, and each tuple that is indexed or too long for a row. Fails if one cannot fit. */
R600Arrays r600_place_arrays(MirFunction *function, const R600Kernel *kernel, MirOperand private_memory);

/* An element of an operand. A scalar or an immediate is each of its own. */
MirOperand r600_element(const R600Arrays *arrays, MirOperand operand, uint32_t index);

/* Before `model`, moves a word to or from element `first + index` of an array, with `index` below `span`. */
void r600_access_array(const R600Arrays *arrays, MirInstruction *model, MirOperand array, uint32_t first,
                       uint32_t span, MirOperand index, MirOperand word, bool writes);

/* An instruction before `model` and on its line, with operands still to be filled in. */
MirInstruction *r600_add_before(MirFunction *function, MirInstruction *model, uint32_t opcode,
                                uint32_t result_count, uint32_t source_count);

/* A `copy`, a `constant` or an `undef` before `model`, unless the operands are the same. */
void r600_add_copy(MirFunction *function, MirInstruction *model, MirOperand result, MirOperand source);

#endif
