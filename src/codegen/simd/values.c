/* The forms that a lowered value takes in vector code. */
#include "codegen/simd/vectorizer.h"

SimdValue *simd_value(const Simd *simd, MirOperand operand) {
    return &simd->values[operand.value * simd->parts + (simd_parts_of(simd, operand) == 1 ? 0 : simd->part)];
}

SimdValue *simd_own_value(const Simd *simd, MirOperand operand) {
    return &simd->values[operand.value * simd->parts +
                         (simd_shape(simd, operand).kind == SHAPE_UNIFORM ? 0 : simd->part)];
}

/* What the current part's lane 0 has more than the one that was computed. */
static uint32_t offset_of(const Simd *simd, MirOperand operand) {
    return simd_parts_of(simd, operand) == 1
               ? lane_difference(simd_shape(simd, operand), simd_first_lane(simd), 0)
               : 0;
}

MirOperand simd_scalar(Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return mir_immediate(operand.value);
    SimdBuilder *const out = simd->out;
    SimdValue *const value = simd_value(simd, operand);
    if (!simd_is_at_hand(out, value->scalar))
        return simd_remember(out, &value->scalar, EMIT_WORD(out, SIMD_VFIRST, value->vector.operand));
    return simd_plus(out, value->scalar.operand, offset_of(simd, operand));
}

MirOperand simd_vector(Simd *simd, MirOperand operand) {
    SimdBuilder *const out = simd->out;
    if (operand.kind != MIR_VIRTUAL)
        return simd_splat(out, operand.value);
    SimdValue *const value = simd_value(simd, operand);
    const Shape shape = simd_shape(simd, operand);
    const bool is_shared = simd_parts_of(simd, operand) == 1;
    SimdKnown *const known = &simd_own_value(simd, operand)->vector;
    if (simd_is_at_hand(out, *known))
        return known->operand;
    const MirOperand base = value->scalar.operand;
    const uint32_t first = simd_first_lane(simd);
    uint32_t words[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        words[lane] = lane_difference(shape, first + lane, is_shared ? 0 : first) +
                      (base.kind == MIR_IMMEDIATE ? base.value : 0);
    return simd_remember(out, known,
                         base.kind == MIR_IMMEDIATE
                             ? simd_constant(out, words)
                             : simd_add_constant(out, EMIT_VECTOR(out, SIMD_VBROADCAST, base), words));
}

SimdDoubles simd_doubles(const Simd *simd, MirOperand operand) {
    const SimdValue *const value = simd_value(simd, operand);
    return (SimdDoubles){{value->vector.operand, value->second_half}};
}

MirOperand simd_as_defined(const Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return operand;
    const SimdValue *const value = simd_value(simd, operand);
    const SimdKnown defined = value->is_scalar ? value->scalar : value->vector;
    return simd_is_at_hand(simd->out, defined) ? defined.operand : mir_none();
}

bool simd_is_scalar(const Simd *simd, MirOperand operand) {
    return operand.kind != MIR_VIRTUAL || simd_value(simd, operand)->is_scalar;
}

/* A definition is at hand wherever the lowered value is. */
void simd_define(Simd *simd, MirOperand result, MirOperand value) {
    SimdValue *const defined = simd_value(simd, result);
    if (value.kind == MIR_VIRTUAL && mir_register(simd->out->function, value)->class == SIMD_VECTOR) {
        defined->vector = (SimdKnown){value, UINT32_MAX};
    } else {
        defined->scalar = (SimdKnown){value, UINT32_MAX};
        defined->is_scalar = true;
    }
}

void simd_define_doubles(Simd *simd, MirOperand result, SimdDoubles doubles) {
    simd_define(simd, result, doubles.halves[0]);
    simd_value(simd, result)->second_half = doubles.halves[1];
}

uint32_t simd_bits(const Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return 32;
    return operand.low_bits ? operand.low_bits : 8U << mir_register(simd->lowered, operand)->class;
}
