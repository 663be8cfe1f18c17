/* Register pressure on a GPU, as the order of the instructions gives it. The driver will unroll and schedule,
 * so it is an estimate, and mostly a low one. */
#ifndef SPRY_ANALYSIS_PRESSURE_H
#define SPRY_ANALYSIS_PRESSURE_H

#include "analysis/loops.h"
#include "analysis/uniformity.h"
#include "ir/type.h"

/* A register has a value for each lane, or one for the wave. Only the first kind limits how many waves fit.
 */
typedef enum { BANK_LANES, BANK_SCALARS, BANK_COUNT } Bank;

/* Booleans are masks. The scalar unit loads anything, but computes only on integers. */
static inline Bank bank_of(const Uniformity *uniformity, const Instruction *value) {
    const uint32_t lane = lane_type(value->type)->opcode;
    const bool may_be_scalar =
        lane == OpTypeInt || value->opcode == OpLoad || value->opcode == OpCompositeExtract;
    return lane == OpTypeBool || (may_be_scalar && variation_of(uniformity, value) != VARYING) ? BANK_SCALARS
                                                                                               : BANK_LANES;
}

/* For each loop, the most registers of the lanes that are live at once in it. */
const uint32_t *find_pressure(Context *context, const LoopNest *nest, const Uniformity *uniformity);

#endif
