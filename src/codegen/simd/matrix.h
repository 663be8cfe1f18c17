/* What the files for cooperative matrices share. The lane group is one subgroup, so a matrix's tuple is a
 * plain array of words. Its lanes are all active or the code does not run, so there are no masks. */
#ifndef SPRY_CODEGEN_SIMD_MATRIX_H
#define SPRY_CODEGEN_SIMD_MATRIX_H

#include "codegen/simd/vectorizer.h"
#include "mir/matrix.h"

/* A byte offset that moves on with each trip of a loop. */
typedef struct {
    MirOperand at; /* a b64; or none, for 0 */
    uint32_t step;
} SimdCursor;

enum { SIMD_CURSORS = 2 };

/* A loop with a known number of trips, which ends by its first cursor. One with a single trip makes no code.
 */
typedef struct {
    uint32_t trips;
    SimdCursor cursors[SIMD_CURSORS];
    MirOperand variables[SIMD_CURSORS], end;
    MirBlock *header;
} SimdCountedLoop;

/* The caller fills in the trips and the cursors' starts and steps. Between the two calls they are a trip's.
 */
void simd_open_counted(SimdBuilder *out, SimdCountedLoop *loop);
void simd_close_counted(SimdBuilder *out, const SimdCountedLoop *loop);

/* An address without an index, moved by a cursor and by so many bytes. */
static inline SimdAddress simd_at_cursor(SimdAddress address, SimdCursor cursor, uint32_t bytes) {
    return (SimdAddress){address.base, cursor.at, 1, address.displacement + bytes};
}

/* Where a lowered matrix starts, and the words that it has in all. */
SimdAddress simd_matrix_address(Simd *simd, MirOperand tuple);
static inline uint32_t simd_matrix_words(const Simd *simd, MirOperand tuple) {
    return mir_element_count(simd->lowered, tuple) * simd->parts * simd->lanes;
}

/* For a matrix that has a key: the position in shared memory of what it holds, as a b64. */
SimdAddress simd_matrix_key(Simd *simd, MirOperand tuple);

/* Whether two lowered operands name any of the same elements of a tuple. */
static inline bool simd_tuples_overlap(const MirFunction *lowered, MirOperand left, MirOperand right) {
    return mir_is_tuple(lowered, left) && right.kind == MIR_VIRTUAL && left.value == right.value &&
           left.first < right.first + mir_element_count(lowered, right) &&
           right.first < left.first + mir_element_count(lowered, left);
}

/* Writes each result at its address, which no source has but perhaps its own addend. */
void simd_matrix_product(Simd *simd, const MirInstruction *product, const SimdAddress *results);

#endif
