/* A lowered word as a constant plus multiples of other words, modulo 2^32. */
#ifndef SPRY_CODEGEN_SIMD_SUM_H
#define SPRY_CODEGEN_SIMD_SUM_H

#include "codegen/simd/vectorizer.h"

enum { SIMD_MOST_TERMS = 6 };

typedef struct {
    uint32_t number, factor; /* of a lowered register */
} SimdTerm;

typedef struct {
    SimdTerm terms[SIMD_MOST_TERMS]; /* by rising number */
    uint32_t count;
    uint32_t constant;
} SimdSum;

/* Takes an operand apart, as far as a few steps go. */
SimdSum simd_sum(const Simd *simd, MirOperand operand);

/* Whether two sums differ only in their constants. */
bool simd_same_terms(const SimdSum *left, const SimdSum *right);

/* One lane's value of an operand, as a register or an immediate, less what it adds to `*constant`. That is
 * nothing unless the sum cannot wrap, so unrolled accesses may share the rest and differ in displacements. */
MirOperand simd_lane_without_constant(Simd *simd, MirOperand operand, uint32_t lane, uint32_t *constant);

#endif
