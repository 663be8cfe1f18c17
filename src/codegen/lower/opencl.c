/* OpenCL.std, except for printf and the functions of single floats, which are in opencl_math.c. */
#include "base/number.h"
#include "codegen/lower/lowering.h"

static Bits on_two(const Lane *lane, uint32_t opcode) {
    return integer_op(lane->out, opcode, lane_bits(lane, 0), lane_bits(lane, 1));
}

static Bits plus_third(const Lane *lane, Bits value) {
    return integer_op(lane->out, MIR_ADD, value, lane_bits(lane, 2));
}

/* Half the sum, which never overflows. */
static Bits mean(const Lane *lane, uint32_t shift, bool rounds_up) {
    const Bits half = integer_shift(lane->out, shift, on_two(lane, MIR_XOR), mir_immediate(1));
    return integer_op(lane->out, rounds_up ? MIR_SUB : MIR_ADD, on_two(lane, rounds_up ? MIR_OR : MIR_AND),
                      half);
}

/* The sum is exact in two words of the operands' width. */
static Bits multiply_add_saturated(const Lane *lane, bool is_signed) {
    Emitter *const out = lane->out;
    const Bits addend = lane_bits(lane, 2), low = plus_third(lane, on_two(lane, MIR_MUL));
    const MirOperand last = mir_immediate(low.width - 1);
    const Bits carry =
        integer_resize(out, word_bits(integer_compare(out, MIR_ULT, low, addend)), low.width, true);
    Bits high = integer_op(out, MIR_SUB, on_two(lane, is_signed ? MIR_SMUL_HIGH : MIR_UMUL_HIGH), carry);
    if (!is_signed)
        return integer_select(out, integer_is_zero(out, high), low, integer_constant(UINT64_MAX, low.width));
    high = integer_op(out, MIR_ADD, high, integer_shift(out, MIR_SAR, addend, last));
    const Bits end =
        integer_with(out, MIR_XOR, integer_shift(out, MIR_SAR, high, last), width_mask(low.width - 1));
    return integer_select(out, integer_compare(out, MIR_EQ, high, integer_shift(out, MIR_SAR, low, last)),
                          low, end);
}

static Bits rotate(const Lane *lane) {
    Emitter *const out = lane->out;
    const Bits value = lane_bits(lane, 0);
    const MirOperand count = lane_word(lane, 1, false), back = binary(out, MIR_SUB, mir_immediate(0), count);
    if (value.width == 32 && out->target->has_opcode[MIR_FUNNEL])
        return word_bits(
            emit_operation(out, MIR_FUNNEL, value.low, value.low, with_constant(out, MIR_AND, back, 31)));
    const Bits up = integer_shift(out, MIR_SHL, value, with_constant(out, MIR_AND, count, value.width - 1));
    return integer_op(out, MIR_OR, up,
                      integer_shift(out, MIR_SHR, value, with_constant(out, MIR_AND, back, value.width - 1)));
}

static Bits multiply_24(const Lane *lane, bool is_signed) {
    Emitter *const out = lane->out;
    MirOperand factors[2];
    for (uint32_t index = 0; index < 2; index++)
        factors[index] = with_constant(out, is_signed ? MIR_SAR : MIR_SHR,
                                       with_constant(out, MIR_SHL, lane_word(lane, index, false), 8), 8);
    return word_bits(binary(out, MIR_MUL, factors[0], factors[1]));
}

static Bits leading_zeros(const Lane *lane) {
    Emitter *const out = lane->out;
    const Bits value = lane_bits(lane, 0);
    if (value.width == 32)
        return word_bits(with_constant(out, MIR_UMIN, unary(out, MIR_LEADING_ZEROS, value.low), 32));
    return signed_result(
        lane, binary(out, MIR_SUB, mir_immediate(value.width - 1), integer_highest_bit(out, value)));
}

static Bits integer_rule(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const Bits first = lane->operands[0];
    switch (number) {
    case OpenCl_s_abs: return integer_abs(out, first);
    case OpenCl_u_abs: return first;
    case OpenCl_s_abs_diff:
    case OpenCl_u_abs_diff: {
        const Bits larger = on_two(lane, number == OpenCl_s_abs_diff ? MIR_SMAX : MIR_UMAX);
        return integer_op(out, MIR_SUB, larger,
                          on_two(lane, number == OpenCl_s_abs_diff ? MIR_SMIN : MIR_UMIN));
    }
    case OpenCl_s_add_sat:
    case OpenCl_u_add_sat:
        return integer_add_saturated(out, MIR_ADD, first, lane_bits(lane, 1), number == OpenCl_s_add_sat);
    case OpenCl_s_sub_sat:
    case OpenCl_u_sub_sat:
        return integer_add_saturated(out, MIR_SUB, first, lane_bits(lane, 1), number == OpenCl_s_sub_sat);
    case OpenCl_s_mad_sat:
    case OpenCl_u_mad_sat: return multiply_add_saturated(lane, number == OpenCl_s_mad_sat);
    case OpenCl_s_hadd:
    case OpenCl_s_rhadd: return mean(lane, MIR_SAR, number == OpenCl_s_rhadd);
    case OpenCl_u_hadd:
    case OpenCl_u_rhadd: return mean(lane, MIR_SHR, number == OpenCl_u_rhadd);
    case OpenCl_s_clamp: return glsl_rule(lane, GlslSClamp);
    case OpenCl_u_clamp: return glsl_rule(lane, GlslUClamp);
    case OpenCl_s_max: return on_two(lane, MIR_SMAX);
    case OpenCl_u_max: return on_two(lane, MIR_UMAX);
    case OpenCl_s_min: return on_two(lane, MIR_SMIN);
    case OpenCl_u_min: return on_two(lane, MIR_UMIN);
    case OpenCl_clz: return leading_zeros(lane);
    case OpenCl_ctz:
        return signed_result(lane, with_constant(out, MIR_UMIN, integer_lowest_bit(out, first), first.width));
    case OpenCl_popcount: return signed_result(lane, integer_count_bits(out, first));
    case OpenCl_rotate: return rotate(lane);
    case OpenCl_s_upsample:
    case OpenCl_u_upsample: {
        const Bits high = integer_shift(out, MIR_SHL, integer_resize(out, first, lane->width, false),
                                        mir_immediate(lane->width / 2));
        return integer_op(out, MIR_OR, high, integer_resize(out, lane_bits(lane, 1), lane->width, false));
    }
    case OpenCl_s_mul_hi: return on_two(lane, MIR_SMUL_HIGH);
    case OpenCl_u_mul_hi: return on_two(lane, MIR_UMUL_HIGH);
    case OpenCl_s_mad_hi: return plus_third(lane, on_two(lane, MIR_SMUL_HIGH));
    case OpenCl_u_mad_hi: return plus_third(lane, on_two(lane, MIR_UMUL_HIGH));
    case OpenCl_s_mul24:
    case OpenCl_u_mul24: return multiply_24(lane, number == OpenCl_s_mul24);
    case OpenCl_s_mad24:
    case OpenCl_u_mad24: return plus_third(lane, multiply_24(lane, number == OpenCl_s_mad24));
    case OpenCl_bitselect:
        return integer_op(out, MIR_XOR, first,
                          integer_op(out, MIR_AND, on_two(lane, MIR_XOR), lane_bits(lane, 2)));
    default: return opencl_float_rule(lane, number);
    }
}

/* A scalar condition is true if it is not 0, and a vector's component if its highest bit is set. */
static Bits select_rule(const Lane *lane, uint32_t is_vector) {
    Emitter *const out = lane->out;
    const Bits condition = lane_bits(lane, 2);
    return is_vector
               ? integer_select(out, integer_is_negative(out, condition), lane->operands[1],
                                lane->operands[0])
               : integer_select(out, integer_is_zero(out, condition), lane->operands[0], lane->operands[1]);
}

/* Each bit of the mask halves the choice. */
static const Value *shuffle(Lowering *lowering, uint32_t sources) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    const uint32_t count = operand_value(lowering, 0)->layout->lanes;
    expect(out, count_ones(count) == 1);
    Bits lanes[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < layout->lanes; index++) {
        const MirOperand mask =
            integer_word(out, lane_of(lowering, operand_value(lowering, sources), index), false);
        Bits choices[2 * MOST_LOWERED_LANES] = {0};
        for (uint32_t choice = 0; choice < sources * count; choice++)
            choices[choice] = lane_of(lowering, operand_value(lowering, choice / count), choice % count);
        for (uint32_t bit = 1; bit < sources * count; bit *= 2) {
            const MirOperand is_clear = with_constant(out, MIR_EQ, with_constant(out, MIR_AND, mask, bit), 0);
            for (uint32_t choice = 0; choice < sources * count; choice += 2 * bit)
                choices[choice] = integer_select(out, is_clear, choices[choice], choices[choice + bit]);
        }
        lanes[index] = choices[0];
    }
    return value_from_lanes(lowering, layout, lanes);
}

/* The vload and vstore families. `is_aligned` gives three components the room of four. */
static const Value *transfer_vector(Lowering *lowering, bool is_store, bool is_aligned) {
    enum { STORE_ROUNDING = 3 };
    Emitter *const out = &lowering->out;
    const Layout *const layout = is_store ? operand_value(lowering, 0)->layout : result_layout(lowering);
    const Value *const base = operand_value(lowering, is_store + 1);
    const Layout *const element = pointee_layout(lowering, base->layout);
    const uint32_t count = layout->lanes;
    expect(out, count && is_scalar(element) && 8 * element->memory.size == element->width);
    Pointer pointer = pointer_of(lowering, base);
    advance_pointer(lowering, &pointer,
                    integer_word(out, lane_of(lowering, operand_value(lowering, is_store), 0), false),
                    (is_aligned && count == 3 ? 4 : count) * element->memory.size);
    const bool converts = element->width != layout->width;
    Bits row[MOST_LOWERED_LANES];
    if (!is_store) {
        load_row(lowering, &pointer, row, count, element->width);
        for (uint32_t index = 0; converts && index < count; index++)
            row[index] = real_to_bits(out, real_from_bits(out, row[index]), layout->width);
        return value_from_lanes(lowering, layout, row);
    }
    const uint32_t mode = operand_count(lowering) > STORE_ROUNDING ? operand_literal(lowering, STORE_ROUNDING)
                                                                   : FPRoundingModeRTE;
    for (uint32_t index = 0; index < count; index++) {
        row[index] = lane_of(lowering, operand_value(lowering, 0), index);
        if (converts)
            row[index] = real_to_rounded_bits(out, real_from_bits(out, row[index]), element->width, mode);
    }
    store_row(lowering, &pointer, row, count);
    return &no_value;
}

/* Where a vector has infinite components, they alone give its direction. */
static Reals without_infinities(Emitter *out, Reals vector) {
    MirOperand is_infinite[MOST_LOWERED_LANES], has_any = truth(false);
    for (uint32_t index = 0; index < vector.count; index++) {
        is_infinite[index] = real_is_infinite(out, vector.at[index]);
        has_any = binary(out, MIR_OR, has_any, is_infinite[index]);
    }
    for (uint32_t index = 0; index < vector.count; index++) {
        const MirOperand x = vector.at[index], unit = real_copy_sign(out, real_constant(out, x, 1), x);
        const MirOperand rest = real_select(out, has_any, with_real(out, MIR_FMUL, x, 0), x);
        vector.at[index] = real_select(out, is_infinite[index], unit, rest);
    }
    return vector;
}

/* Length, distance and normalize, of a vector scaled by a power of two so that no square overflows or
 * vanishes. */
static const Value *measure(Lowering *lowering, uint32_t number) {
    Emitter *const out = &lowering->out;
    Reals vector = operand_reals(lowering, 0);
    if (number == OpenCl_normalize)
        vector = without_infinities(out, vector);
    const Reals other = number == OpenCl_distance ? operand_reals(lowering, 1) : vector;
    const MirOperand zero = real_constant(out, vector.at[0], 0), one = real_constant(out, zero, 1);
    MirOperand largest = zero, exponent;
    for (uint32_t index = 0; index < vector.count; index++) {
        if (number == OpenCl_distance)
            vector.at[index] = binary(out, MIR_FSUB, vector.at[index], other.at[index]);
        largest = binary(out, MIR_FMAX, unary(out, MIR_FABS, vector.at[index]), largest);
    }
    real_split(out, largest, &exponent);
    const uint32_t width = real_width(out, zero), most = width == 64 ? 1000 : 120;
    exponent = with_constant(out, MIR_SMIN, with_constant(out, MIR_SMAX, exponent, -most), most);
    const MirOperand down = real_power_of_two(out, binary(out, MIR_SUB, mir_immediate(0), exponent), width);
    for (uint32_t index = 0; index < vector.count; index++)
        vector.at[index] = binary(out, MIR_FMUL, vector.at[index], down);
    const MirOperand length =
        unary(out, MIR_SQRT, sum_of_products(out, vector.at, 1, vector.at, 1, vector.count));
    if (number == OpenCl_length || number == OpenCl_distance)
        return value_from_reals(
            lowering, &(Reals){{binary(out, MIR_FMUL, length, real_power_of_two(out, exponent, width))}, 1});
    const MirOperand divisor = real_select(out, binary(out, MIR_FEQ, length, zero), one, length);
    for (uint32_t index = 0; index < vector.count; index++)
        vector.at[index] = binary(out, MIR_FDIV, vector.at[index], divisor);
    return value_from_reals(lowering, &vector);
}

const Value *lower_with_pointer(Lowering *lowering, uint32_t number, uint32_t position) {
    const Value *const target = operand_value(lowering, position);
    const Pointer pointer = pointer_of(lowering, target);
    store_to(lowering, &pointer,
             map_lanes(lowering, opencl_stored_rule, number, pointee_layout(lowering, target->layout)), 4);
    return map_lanes(lowering, opencl_float_rule, number, result_layout(lowering));
}

const Value *lower_opencl(Lowering *lowering, uint32_t number) {
    switch (number) {
    case OpenCl_fract:
    case OpenCl_frexp:
    case OpenCl_lgamma_r:
    case OpenCl_modf:
    case OpenCl_sincos: return lower_with_pointer(lowering, number, 1);
    case OpenCl_remquo: return lower_with_pointer(lowering, number, 2);
    case OpenCl_length:
    case OpenCl_distance:
    case OpenCl_normalize:
    case OpenCl_fast_normalize: return measure(lowering, number);
    case OpenCl_fast_length: return lower_glsl(lowering, GlslLength);
    case OpenCl_fast_distance: return lower_glsl(lowering, GlslDistance);
    case OpenCl_cross: return lower_glsl(lowering, GlslCross);
    case OpenCl_select:
        return map_lanes(lowering, select_rule, !is_scalar(result_layout(lowering)), result_layout(lowering));
    case OpenCl_shuffle: return shuffle(lowering, 1);
    case OpenCl_shuffle2: return shuffle(lowering, 2);
    case OpenCl_vloadn:
    case OpenCl_vload_half:
    case OpenCl_vload_halfn: return transfer_vector(lowering, false, false);
    case OpenCl_vloada_halfn: return transfer_vector(lowering, false, true);
    case OpenCl_vstoren:
    case OpenCl_vstore_half:
    case OpenCl_vstore_half_r:
    case OpenCl_vstore_halfn:
    case OpenCl_vstore_halfn_r: return transfer_vector(lowering, true, false);
    case OpenCl_vstorea_halfn:
    case OpenCl_vstorea_halfn_r: return transfer_vector(lowering, true, true);
    case OpenCl_printf:
        reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support printf", lowering->out.target->name);
    case OpenCl_prefetch: return &no_value;
    default: return map_lanes(lowering, integer_rule, number, result_layout(lowering));
    }
}
