/* GLSL.std.450. */
#include "codegen/lower/elementary.h"
#include "codegen/lower/lowering.h"

static MirOperand unit_if(Emitter *out, MirOperand condition, MirOperand like) {
    return real_select(out, condition, real_constant(out, like, 1), real_constant(out, like, 0));
}

static Bits clamp_reals(const Lane *lane, uint32_t larger, uint32_t smaller) {
    const MirOperand x = lane_real(lane, 0);
    const MirOperand raised = binary(lane->out, larger, x, lane_real(lane, 1));
    return real_result(lane, binary(lane->out, smaller, raised, lane_real(lane, 2)));
}

static MirOperand sign(Emitter *out, MirOperand x) {
    const MirOperand positive = unit_if(out, real_with(out, MIR_FLT, 0, x), x);
    return real_select(out, with_real(out, MIR_FLT, x, 0), real_constant(out, x, -1), positive);
}

static MirOperand mix(Emitter *out, MirOperand x, MirOperand y, MirOperand weight) {
    const MirOperand first = binary(out, MIR_FMUL, x, real_with(out, MIR_FSUB, 1, weight));
    return binary(out, MIR_FADD, first, binary(out, MIR_FMUL, y, weight));
}

static MirOperand smooth_step(Emitter *out, MirOperand low, MirOperand high, MirOperand x) {
    const MirOperand above = binary(out, MIR_FSUB, x, low);
    const MirOperand t =
        real_clamp(out, binary(out, MIR_FDIV, above, binary(out, MIR_FSUB, high, low)), 0, 1);
    const MirOperand square = binary(out, MIR_FMUL, t, t);
    return binary(out, MIR_FMUL, square, real_with(out, MIR_FSUB, 3, binary(out, MIR_FADD, t, t)));
}

static Bits float_rule(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0);
    switch (number) {
    case GlslRound:
    case GlslRoundEven: return apply_to_reals(lane, MIR_ROUND_EVEN, 1);
    case GlslTrunc: return apply_to_reals(lane, MIR_TRUNC, 1);
    case GlslFloor: return apply_to_reals(lane, MIR_FLOOR, 1);
    case GlslCeil: return apply_to_reals(lane, MIR_CEIL, 1);
    case GlslFAbs:
        return lane->width == 16 && !out->keeps_precision
                   ? integer_with(out, MIR_AND, lane_bits(lane, 0), INT16_MAX)
                   : apply_to_reals(lane, MIR_FABS, 1);
    case GlslSqrt: return apply_to_reals(lane, MIR_SQRT, 1);
    case GlslInverseSqrt: return apply_to_reals(lane, MIR_RSQRT, 1);
    case GlslFMin: return apply_to_reals(lane, MIR_FMIN, 2);
    case GlslFMax: return apply_to_reals(lane, MIR_FMAX, 2);
    case GlslNMin: return apply_to_reals(lane, MIR_FMIN_NUMBER, 2);
    case GlslNMax: return apply_to_reals(lane, MIR_FMAX_NUMBER, 2);
    case GlslFClamp: return clamp_reals(lane, MIR_FMAX, MIR_FMIN);
    case GlslNClamp: return clamp_reals(lane, MIR_FMAX_NUMBER, MIR_FMIN_NUMBER);
    case GlslFma: return apply_to_reals(lane, out->is_exact ? MIR_FMA : MIR_FMAD, 3);
    case GlslFSign: return real_result(lane, sign(out, x));
    case GlslFract: return real_result(lane, binary(out, MIR_FSUB, x, unary(out, MIR_FLOOR, x)));
    case GlslRadians: return real_result(lane, with_real(out, MIR_FMUL, x, REAL_PI / 180));
    case GlslDegrees: return real_result(lane, with_real(out, MIR_FMUL, x, 180 / REAL_PI));
    case GlslStep:
        return real_result(lane, unit_if(out, invert(out, binary(out, MIR_FLT, lane_real(lane, 1), x)), x));
    case GlslFMix:
    case GlslSmoothStep: {
        const MirOperand y = lane_real(lane, 1);
        return real_result(lane, (number == GlslFMix ? mix : smooth_step)(out, x, y, lane_real(lane, 2)));
    }
    case GlslLdexp:
        return real_result(lane,
                           real_scale(out, x, integer_saturate(out, lane_bits(lane, 1), true, 32, true).low));
    default:
        if (number < GlslSin || number > GlslLog2)
            reject_instruction(out);
        return real_result(lane,
                           quick_function(out, number, x,
                                          number == GlslAtan2 || number == GlslPow ? lane_real(lane, 1) : x));
    }
}

static Bits clamp_integer(Emitter *out, Bits x, Bits low, Bits high, bool is_signed) {
    return integer_op(out, is_signed ? MIR_SMIN : MIR_UMIN,
                      integer_op(out, is_signed ? MIR_SMAX : MIR_UMAX, x, low), high);
}

Bits glsl_rule(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const Bits x = lane->operands[0];
    switch (number) {
    case GlslSAbs: return integer_abs(out, x);
    case GlslSSign:
        return clamp_integer(out, x, integer_constant(UINT64_MAX, x.width), integer_constant(1, x.width),
                             true);
    case GlslUMin: return integer_op(out, MIR_UMIN, x, lane_bits(lane, 1));
    case GlslSMin: return integer_op(out, MIR_SMIN, x, lane_bits(lane, 1));
    case GlslUMax: return integer_op(out, MIR_UMAX, x, lane_bits(lane, 1));
    case GlslSMax: return integer_op(out, MIR_SMAX, x, lane_bits(lane, 1));
    case GlslUClamp:
    case GlslSClamp:
        return clamp_integer(out, x, lane_bits(lane, 1), lane_bits(lane, 2), number == GlslSClamp);
    case GlslFindILsb: return signed_result(lane, integer_lowest_bit(out, x));
    case GlslFindUMsb: return signed_result(lane, integer_highest_bit(out, x));
    case GlslFindSMsb: {
        const Bits signs = integer_shift(out, MIR_SAR, x, mir_immediate(x.width - 1));
        return signed_result(lane, integer_highest_bit(out, integer_op(out, MIR_XOR, x, signs)));
    }
    default: return float_rule(lane, number);
    }
}

/* Modf and Frexp: the second part goes through a pointer, or into the second member of a struct. */
static const Value *split(Lowering *lowering, uint32_t function, bool is_struct) {
    const Layout *const result = result_layout(lowering);
    if (!is_struct)
        return lower_with_pointer(lowering, function, 1);
    expect(&lowering->out, result->fields && result->count == 2);
    const Value *const first = map_lanes(lowering, opencl_float_rule, function, result->fields[0].layout);
    return value_from_pair(lowering, first,
                           map_lanes(lowering, opencl_stored_rule, function, result->fields[1].layout));
}

typedef enum { PACKED_SNORM, PACKED_UNORM, PACKED_HALF } Packing;

static double packing_scale(Packing packing, uint32_t width) {
    return (1U << (width - (packing == PACKED_SNORM))) - 1;
}

static const Value *pack(Lowering *lowering, Packing packing, uint32_t width) {
    Emitter *const out = &lowering->out;
    const Reals source = operand_reals(lowering, 0);
    expect(out, is_scalar(result_layout(lowering)));
    Bits word = integer_constant(0, 32);
    for (uint32_t index = 0; index < 32 / width; index++) {
        const MirOperand x = source.at[index];
        Bits field;
        if (packing == PACKED_HALF) {
            field = real_to_bits(out, x, width);
        } else {
            const MirOperand clamped = real_clamp(out, x, packing == PACKED_SNORM ? -1 : 0, 1);
            const MirOperand scaled = with_real(out, MIR_FMUL, clamped, packing_scale(packing, width));
            field = real_to_integer(out, unary(out, MIR_ROUND_EVEN, scaled), width, true);
        }
        word.low = binary(out, MIR_OR, word.low,
                          with_constant(out, MIR_SHL, integer_word(out, field, false), index * width));
    }
    return value_from_lanes(lowering, result_layout(lowering), &word);
}

static const Value *unpack(Lowering *lowering, Packing packing, uint32_t width) {
    Emitter *const out = &lowering->out;
    const MirOperand word = integer_word(out, lane_of(lowering, operand_value(lowering, 0), 0), false);
    Reals result = {.count = 32 / width};
    for (uint32_t index = 0; index < result.count; index++) {
        const Bits field =
            integer_resize(out, word_bits(with_constant(out, MIR_SHR, word, index * width)), width, false);
        if (packing == PACKED_HALF) {
            result.at[index] = real_from_bits(out, field);
            continue;
        }
        const MirOperand whole =
            integer_to_float(out, field, packing == PACKED_SNORM, 32, FPRoundingModeRTE).low;
        const MirOperand x = with_real(out, MIR_FDIV, whole, packing_scale(packing, width));
        result.at[index] = packing == PACKED_SNORM ? with_real(out, MIR_FMAX, x, -1) : x;
    }
    return value_from_reals(lowering, &result);
}

/* The determinant of the columns and the rows that have a bit in these sets. Value numbering shares what
 * repeats. */
static MirOperand minor(Emitter *out, const Reals *matrix, uint32_t size, uint32_t columns, uint32_t rows) {
    const MirOperand *const column = matrix->at + size * lowest_one(columns);
    columns &= columns - 1;
    MirOperand sum = mir_none();
    for (uint32_t left = rows, place = 0; left; left &= left - 1, place++) {
        const uint32_t row = lowest_one(left);
        const MirOperand term =
            columns ? binary(out, MIR_FMUL, column[row], minor(out, matrix, size, columns, rows ^ 1U << row))
                    : column[row];
        sum = place ? binary(out, place % 2 ? MIR_FSUB : MIR_FADD, sum, term) : term;
    }
    return sum;
}

static const Value *square_matrix(Lowering *lowering, bool inverts) {
    Emitter *const out = &lowering->out;
    const Reals matrix = operand_reals(lowering, 0);
    const uint32_t size = operand_value(lowering, 0)->layout->count;
    expect(out, size > 1 && size * size == matrix.count);
    const uint32_t all = (1U << size) - 1;
    const MirOperand whole = minor(out, &matrix, size, all, all);
    Reals result = {{whole}, inverts ? matrix.count : 1};
    for (uint32_t index = 0; inverts && index < matrix.count; index++) {
        const uint32_t column = index % size, row = index / size;
        const MirOperand part = minor(out, &matrix, size, all ^ 1U << column, all ^ 1U << row);
        const MirOperand scale = reciprocal(out, whole);
        result.at[index] =
            binary(out, MIR_FMUL, part, (column + row) % 2 ? unary(out, MIR_FNEG, scale) : scale);
    }
    return value_from_reals(lowering, &result);
}

static MirOperand dot(Emitter *out, const Reals *left, const Reals *right) {
    return sum_of_products(out, left->at, 1, right->at, 1, left->count);
}

/* Length, Distance and Normalize. */
static const Value *measure(Lowering *lowering, uint32_t number) {
    Emitter *const out = &lowering->out;
    Reals vector = operand_reals(lowering, 0);
    if (number == GlslDistance) {
        const Reals other = operand_reals(lowering, 1);
        for (uint32_t index = 0; index < vector.count; index++)
            vector.at[index] = binary(out, MIR_FSUB, vector.at[index], other.at[index]);
    }
    const MirOperand square = dot(out, &vector, &vector);
    if (number != GlslNormalize) {
        const MirOperand length =
            vector.count == 1 ? unary(out, MIR_FABS, vector.at[0]) : unary(out, MIR_SQRT, square);
        return value_from_reals(lowering, &(Reals){{length}, 1});
    }
    const MirOperand scale = unary(out, MIR_RSQRT, square);
    for (uint32_t index = 0; index < vector.count; index++)
        vector.at[index] = binary(out, MIR_FMUL, vector.at[index], scale);
    return value_from_reals(lowering, &vector);
}

static const Value *cross(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Reals left = operand_reals(lowering, 0), right = operand_reals(lowering, 1);
    Reals result = {.count = left.count};
    for (uint32_t index = 0; index < result.count; index++) {
        const MirOperand first = binary(out, MIR_FMUL, left.at[(index + 1) % 3], right.at[(index + 2) % 3]);
        const MirOperand second = binary(out, MIR_FMUL, left.at[(index + 2) % 3], right.at[(index + 1) % 3]);
        result.at[index] = index < 3 ? binary(out, MIR_FSUB, first, second) : real_constant(out, first, 0);
    }
    return value_from_reals(lowering, &result);
}

static const Value *face_forward(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    Reals normal = operand_reals(lowering, 0);
    const Reals incident = operand_reals(lowering, 1), reference = operand_reals(lowering, 2);
    const MirOperand faces = with_real(out, MIR_FLT, dot(out, &reference, &incident), 0);
    for (uint32_t index = 0; index < normal.count; index++)
        normal.at[index] = real_select(out, faces, normal.at[index], unary(out, MIR_FNEG, normal.at[index]));
    return value_from_reals(lowering, &normal);
}

static const Value *reflect(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    Reals ray = operand_reals(lowering, 0);
    const Reals normal = operand_reals(lowering, 1);
    const MirOperand push = with_real(out, MIR_FMUL, dot(out, &ray, &normal), 2);
    for (uint32_t index = 0; index < ray.count; index++)
        ray.at[index] = binary(out, MIR_FSUB, ray.at[index], binary(out, MIR_FMUL, push, normal.at[index]));
    return value_from_reals(lowering, &ray);
}

static const Value *refract(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    Reals ray = operand_reals(lowering, 0);
    const Reals normal = operand_reals(lowering, 1);
    const MirOperand ratio = operand_reals(lowering, 2).at[0], cosine = dot(out, &ray, &normal);
    const MirOperand sine_squared = real_with(out, MIR_FSUB, 1, binary(out, MIR_FMUL, cosine, cosine));
    const MirOperand k =
        real_with(out, MIR_FSUB, 1, binary(out, MIR_FMUL, binary(out, MIR_FMUL, ratio, ratio), sine_squared));
    const MirOperand root = unary(out, MIR_SQRT, k), is_lost = with_real(out, MIR_FLT, k, 0);
    const MirOperand push = binary(out, MIR_FADD, binary(out, MIR_FMUL, ratio, cosine), root);
    for (uint32_t index = 0; index < ray.count; index++) {
        const MirOperand along = binary(out, MIR_FMUL, ratio, ray.at[index]);
        const MirOperand bent = binary(out, MIR_FSUB, along, binary(out, MIR_FMUL, push, normal.at[index]));
        ray.at[index] = real_select(out, is_lost, real_constant(out, k, 0), bent);
    }
    return value_from_reals(lowering, &ray);
}

const Value *lower_glsl(Lowering *lowering, uint32_t number) {
    switch (number) {
    case GlslModf:
    case GlslModfStruct: return split(lowering, OpenCl_modf, number == GlslModfStruct);
    case GlslFrexp:
    case GlslFrexpStruct: return split(lowering, OpenCl_frexp, number == GlslFrexpStruct);
    case GlslPackSnorm4x8: return pack(lowering, PACKED_SNORM, 8);
    case GlslPackUnorm4x8: return pack(lowering, PACKED_UNORM, 8);
    case GlslPackSnorm2x16: return pack(lowering, PACKED_SNORM, 16);
    case GlslPackUnorm2x16: return pack(lowering, PACKED_UNORM, 16);
    case GlslPackHalf2x16: return pack(lowering, PACKED_HALF, 16);
    case GlslUnpackSnorm4x8: return unpack(lowering, PACKED_SNORM, 8);
    case GlslUnpackUnorm4x8: return unpack(lowering, PACKED_UNORM, 8);
    case GlslUnpackSnorm2x16: return unpack(lowering, PACKED_SNORM, 16);
    case GlslUnpackUnorm2x16: return unpack(lowering, PACKED_UNORM, 16);
    case GlslUnpackHalf2x16: return unpack(lowering, PACKED_HALF, 16);
    case GlslPackDouble2x32:
    case GlslUnpackDouble2x32: return lower_composite(lowering, OpBitcast);
    case GlslDeterminant:
    case GlslMatrixInverse: return square_matrix(lowering, number == GlslMatrixInverse);
    case GlslLength:
    case GlslDistance:
    case GlslNormalize: return measure(lowering, number);
    case GlslCross: return cross(lowering);
    case GlslFaceForward: return face_forward(lowering);
    case GlslReflect: return reflect(lowering);
    case GlslRefract: return refract(lowering);
    default: return map_lanes(lowering, glsl_rule, number, result_layout(lowering));
    }
}
