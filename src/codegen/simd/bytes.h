/* Steps on finished vector machine IR. */
#ifndef SPRY_CODEGEN_SIMD_BYTES_H
#define SPRY_CODEGEN_SIMD_BYTES_H

#include "codegen/simd/builder.h"

/* In SSA, without dead code: makes one shuffle of each chain of shifts, masks and shuffles of whole bytes. */
void simd_join_byte_moves(SimdBuilder *out);

/* In SSA: lets stores, and sums of products of bytes, take the windows that a load read as they are. */
void simd_cancel_transposes(SimdBuilder *out);

/* ---- What the two share ---- */

/* For an opcode that takes whole words from the same quad of two vectors, which four of those eight; else
 * NULL. */
const uint8_t *simd_merged_words(uint32_t opcode);

/* The phi that defines a vector, if it joins a quick path and a cold one; or NULL. */
const MirInstruction *simd_detour_phi(const MirFunction *function, MirOperand vector);

static inline void simd_go_before(SimdBuilder *out, MirInstruction *place) {
    out->block = place->block;
    out->place = place;
}

#endif
