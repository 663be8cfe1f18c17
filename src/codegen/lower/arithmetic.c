/* SPIR-V's own arithmetic: integers, floats, comparisons, conversions and products. */
#include "codegen/lower/dot.h"
#include "codegen/lower/lowering.h"

static Bits on_integers(const Lane *lane, uint32_t opcode) {
    return integer_op(lane->out, opcode, lane_bits(lane, 0), lane_bits(lane, 1));
}

static Bits shift(const Lane *lane, uint32_t opcode) {
    return integer_shift(lane->out, opcode, lane_bits(lane, 0), lane_word(lane, 1, false));
}

/* With `first` 1 the operands change places. */
static Bits compare(const Lane *lane, uint32_t opcode, uint32_t first) {
    return word_bits(integer_compare(lane->out, opcode, lane_bits(lane, first), lane_bits(lane, !first)));
}

static Bits compare_reals(const Lane *lane, uint32_t opcode, uint32_t first) {
    const MirOperand left = lane_real(lane, first);
    return word_bits(binary(lane->out, opcode, left, lane_real(lane, !first)));
}

static Bits complement(const Lane *lane, Bits bits) {
    return integer_with(lane->out, MIR_XOR, bits, UINT64_MAX);
}

static Bits signed_modulo(const Lane *lane) {
    Emitter *const out = lane->out;
    const Bits dividend = lane_bits(lane, 0), divisor = lane_bits(lane, 1);
    if (divisor.width < 64 && divisor.low.kind == MIR_IMMEDIATE && count_ones(divisor.low.value) == 1 &&
        !(divisor.low.value >> (divisor.width - 1)))
        return integer_remainder(out, MIR_UDIV, dividend, divisor);
    const Bits rest = integer_remainder(out, MIR_SDIV, dividend, divisor);
    const MirOperand differs = integer_is_negative(out, integer_op(out, MIR_XOR, dividend, divisor));
    const MirOperand is_off = binary(out, MIR_AND, differs, invert(out, integer_is_zero(out, rest)));
    return integer_select(out, is_off, integer_op(out, MIR_ADD, rest, divisor), rest);
}

/* Ones in the low `count` bits, which may be all of them. */
static Bits low_ones(Emitter *out, MirOperand count, uint32_t width) {
    const Bits all = integer_constant(UINT64_MAX, width);
    const Bits some = integer_op(out, MIR_XOR, integer_shift(out, MIR_SHL, all, count), all);
    return integer_select(out, with_constant(out, MIR_EQ, count, width), all, some);
}

static Bits bit_field(const Lane *lane, uint32_t opcode) {
    Emitter *const out = lane->out;
    const uint32_t first = opcode == OpBitFieldInsert ? 2 : 1;
    const Bits base = lane_bits(lane, 0);
    const MirOperand offset = lane_word(lane, first, false), count = lane_word(lane, first + 1, false);
    if (opcode == OpBitFieldSExtract) {
        const MirOperand spare = binary(out, MIR_SUB, mir_immediate(base.width), count);
        const Bits raised = integer_shift(out, MIR_SHL, base, binary(out, MIR_SUB, spare, offset));
        const Bits field = integer_shift(out, MIR_SAR, raised, spare);
        return integer_select(out, with_constant(out, MIR_EQ, count, 0), integer_constant(0, base.width),
                              field);
    }
    const Bits ones = low_ones(out, count, base.width);
    if (opcode == OpBitFieldUExtract)
        return integer_op(out, MIR_AND, integer_shift(out, MIR_SHR, base, offset), ones);
    const Bits kept =
        integer_op(out, MIR_AND, base, complement(lane, integer_shift(out, MIR_SHL, ones, offset)));
    const Bits field = integer_op(out, MIR_AND, lane_bits(lane, 1), ones);
    return integer_op(out, MIR_OR, kept, integer_shift(out, MIR_SHL, field, offset));
}

/* A shader's remainder is as exact as its division. */
static Bits float_remainder(const Lane *lane, bool has_sign_of_divisor) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0), y = lane_real(lane, 1);
    if (!out->interface->is_kernel) {
        const MirOperand times =
            unary(out, has_sign_of_divisor ? MIR_FLOOR : MIR_TRUNC, binary(out, MIR_FDIV, x, y));
        return real_result(lane, fused(out, unary(out, MIR_FNEG, times), y, x));
    }
    const Bits exact = opencl_float_rule(lane, OpenCl_fmod);
    if (!has_sign_of_divisor)
        return exact;
    const MirOperand rest = real_from_bits(out, exact);
    const MirOperand differs = integer_is_negative(out, on_integers(lane, MIR_XOR));
    const MirOperand is_off = binary(out, MIR_AND, differs, with_real(out, MIR_FNE, rest, 0));
    return real_result(
        lane, real_copy_sign(out, real_select(out, is_off, binary(out, MIR_FADD, rest, y), rest), y));
}

static Bits quantize(const Lane *lane) {
    Emitter *const out = lane->out;
    const MirOperand x = real_from_bits(out, real_to_bits(out, lane_real(lane, 0), 16));
    const MirOperand is_small = with_real(out, MIR_FLT, unary(out, MIR_FABS, x), 0x1p-14);
    return real_result(lane, choose(out, is_small, with_constant(out, MIR_AND, x, 0x80000000), x));
}

static Bits is_normal(const Lane *lane) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0);
    const uint32_t width = lane->operands[0].width;
    const double least = width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022;
    const MirOperand is_large = real_with(out, MIR_FLE, least, unary(out, MIR_FABS, x));
    return word_bits(binary(out, MIR_AND, is_large, real_is_finite(out, x)));
}

static Bits are_unordered(const Lane *lane) {
    const MirOperand first = is_nan(lane->out, lane_real(lane, 0));
    return word_bits(binary(lane->out, MIR_OR, first, is_nan(lane->out, lane_real(lane, 1))));
}

static Bits are_apart(const Lane *lane) {
    const Bits less = compare_reals(lane, MIR_FLT, 0);
    return integer_op(lane->out, MIR_OR, less, compare_reals(lane, MIR_FLT, 1));
}

static Bits convert(const Lane *lane, uint32_t opcode) {
    Emitter *const out = lane->out;
    const Bits bits = lane_bits(lane, 0);
    const uint32_t *const stated = find_decoration(out->source, DecorationFPRoundingMode);
    const uint32_t mode = stated ? *stated : FPRoundingModeRTE;
    const bool saturates = find_decoration(out->source, DecorationSaturatedConversion);
    switch (opcode) {
    case OpConvertFToU:
    case OpConvertFToS: {
        const MirOperand x = stated ? real_round(out, lane_real(lane, 0), mode) : lane_real(lane, 0);
        return (saturates ? real_to_saturated_integer : real_to_integer)(out, x, lane->width,
                                                                         opcode == OpConvertFToS);
    }
    case OpConvertUToF:
    case OpConvertSToF: return integer_to_float(out, bits, opcode == OpConvertSToF, lane->width, mode);
    case OpFConvert: return real_to_rounded_bits(out, lane_real(lane, 0), lane->width, mode);
    case OpSatConvertSToU: return integer_saturate(out, bits, true, lane->width, false);
    case OpSatConvertUToS: return integer_saturate(out, bits, false, lane->width, true);
    case OpUConvert:
    case OpSConvert:
        return saturates
                   ? integer_saturate(out, bits, opcode == OpSConvert, lane->width, opcode == OpSConvert)
                   : integer_resize(out, bits, lane->width, opcode == OpSConvert);
    default: reject_instruction(out);
    }
}

static Bits float_rule(const Lane *lane, uint32_t opcode) {
    Emitter *const out = lane->out;
    switch (opcode) {
    case OpFNegate:
        return lane->width == 16 && !out->keeps_precision
                   ? integer_with(out, MIR_XOR, lane_bits(lane, 0), 0x8000)
                   : apply_to_reals(lane, MIR_FNEG, 1);
    case OpFAdd: return apply_to_reals(lane, MIR_FADD, 2);
    case OpFSub: return apply_to_reals(lane, MIR_FSUB, 2);
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return apply_to_reals(lane, MIR_FMUL, 2);
    case OpFDiv: return apply_to_reals(lane, MIR_FDIV, 2);
    case OpFmaKHR: return apply_to_reals(lane, MIR_FMA, 3);
    case OpFRem:
    case OpFMod: return float_remainder(lane, opcode == OpFMod);
    case OpQuantizeToF16: return quantize(lane);
    case OpIsNan: return word_bits(is_nan(out, lane_real(lane, 0)));
    case OpIsInf: return word_bits(real_is_infinite(out, lane_real(lane, 0)));
    case OpIsFinite: return word_bits(real_is_finite(out, lane_real(lane, 0)));
    case OpIsNormal: return is_normal(lane);
    case OpSignBitSet: return word_bits(integer_is_negative(out, lane_bits(lane, 0)));
    case OpOrdered: return complement(lane, are_unordered(lane));
    case OpUnordered: return are_unordered(lane);
    case OpLessOrGreater:
    case OpFOrdNotEqual: return are_apart(lane);
    case OpFUnordEqual: return complement(lane, are_apart(lane));
    case OpFOrdEqual: return compare_reals(lane, MIR_FEQ, 0);
    case OpFUnordNotEqual: return compare_reals(lane, MIR_FNE, 0);
    case OpFOrdLessThan: return compare_reals(lane, MIR_FLT, 0);
    case OpFOrdLessThanEqual: return compare_reals(lane, MIR_FLE, 0);
    case OpFOrdGreaterThan: return compare_reals(lane, MIR_FLT, 1);
    case OpFOrdGreaterThanEqual: return compare_reals(lane, MIR_FLE, 1);
    case OpFUnordLessThan: return complement(lane, compare_reals(lane, MIR_FLE, 1));
    case OpFUnordLessThanEqual: return complement(lane, compare_reals(lane, MIR_FLT, 1));
    case OpFUnordGreaterThan: return complement(lane, compare_reals(lane, MIR_FLE, 0));
    case OpFUnordGreaterThanEqual: return complement(lane, compare_reals(lane, MIR_FLT, 0));
    default: return convert(lane, opcode);
    }
}

static Bits core_rule(const Lane *lane, uint32_t opcode) {
    Emitter *const out = lane->out;
    const Bits first = lane->operands[0];
    switch (opcode) {
    case OpSNegate: return integer_op(out, MIR_SUB, integer_constant(0, first.width), first);
    case OpIAdd: return on_integers(lane, MIR_ADD);
    case OpISub: return on_integers(lane, MIR_SUB);
    case OpIMul: return on_integers(lane, MIR_MUL);
    case OpUDiv: return on_integers(lane, MIR_UDIV);
    case OpSDiv: return on_integers(lane, MIR_SDIV);
    case OpUMod: return integer_remainder(out, MIR_UDIV, first, lane_bits(lane, 1));
    case OpSRem: return integer_remainder(out, MIR_SDIV, first, lane_bits(lane, 1));
    case OpSMod: return signed_modulo(lane);
    case OpShiftLeftLogical: return shift(lane, MIR_SHL);
    case OpShiftRightLogical: return shift(lane, MIR_SHR);
    case OpShiftRightArithmetic: return shift(lane, MIR_SAR);
    case OpBitwiseAnd:
    case OpLogicalAnd: return on_integers(lane, MIR_AND);
    case OpBitwiseOr:
    case OpLogicalOr: return on_integers(lane, MIR_OR);
    case OpBitwiseXor:
    case OpLogicalNotEqual: return on_integers(lane, MIR_XOR);
    case OpLogicalEqual: return complement(lane, on_integers(lane, MIR_XOR));
    case OpNot:
    case OpLogicalNot: return complement(lane, first);
    case OpBitFieldInsert:
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: return bit_field(lane, opcode);
    case OpBitReverse: return integer_reverse(out, first);
    case OpBitCount: return signed_result(lane, integer_count_bits(out, first));
    case OpIEqual: return compare(lane, MIR_EQ, 0);
    case OpINotEqual: return compare(lane, MIR_NE, 0);
    case OpULessThan: return compare(lane, MIR_ULT, 0);
    case OpULessThanEqual: return compare(lane, MIR_ULE, 0);
    case OpUGreaterThan: return compare(lane, MIR_ULT, 1);
    case OpUGreaterThanEqual: return compare(lane, MIR_ULE, 1);
    case OpSLessThan: return compare(lane, MIR_SLT, 0);
    case OpSLessThanEqual: return compare(lane, MIR_SLE, 0);
    case OpSGreaterThan: return compare(lane, MIR_SLT, 1);
    case OpSGreaterThanEqual: return compare(lane, MIR_SLE, 1);
    /* These four give the second half of their result. */
    case OpUMulExtended: return on_integers(lane, MIR_UMUL_HIGH);
    case OpSMulExtended: return on_integers(lane, MIR_SMUL_HIGH);
    case OpIAddCarry:
    case OpISubBorrow: {
        const Bits less = opcode == OpIAddCarry ? complement(lane, first) : first;
        const MirOperand wraps = integer_compare(out, MIR_ULT, less, lane_bits(lane, 1));
        return signed_result(lane, with_constant(out, MIR_AND, wraps, 1));
    }
    default: return float_rule(lane, opcode);
    }
}

static const Value *in_halves(Lowering *lowering, uint32_t first_half, uint32_t second_half) {
    const Layout *const pair = result_layout(lowering);
    expect(&lowering->out, pair->fields && pair->count == 2);
    const Value *const first = map_lanes(lowering, core_rule, first_half, pair->fields[0].layout);
    return value_from_pair(lowering, first,
                           map_lanes(lowering, core_rule, second_half, pair->fields[1].layout));
}

/* Every product is one of matrices, with a vector as a row or a column. `inner` is the length of each sum. */
static const Value *multiply_matrices(Lowering *lowering, uint32_t inner) {
    const Reals left = operand_reals(lowering, 0), right = operand_reals(lowering, 1);
    Reals result = {.count = result_layout(lowering)->lanes};
    expect(&lowering->out, inner && left.count / inner * right.count / inner == result.count &&
                               left.count % inner == 0 && right.count % inner == 0);
    const uint32_t rows = left.count / inner;
    for (uint32_t index = 0; index < result.count; index++)
        result.at[index] = sum_of_products(&lowering->out, &left.at[index % rows], rows,
                                           &right.at[index / rows * inner], 1, inner);
    return value_from_reals(lowering, &result);
}

/* A scalar operand of an integer dot product holds four bytes. */
static Bits dot_operand(Lowering *lowering, uint32_t position, uint32_t index, uint32_t width,
                        bool is_signed) {
    Emitter *const out = &lowering->out;
    const Value *const value = operand_value(lowering, position);
    Bits lane = lane_of(lowering, value, index);
    if (is_scalar(value->layout)) {
        const MirOperand raised =
            with_constant(out, MIR_SHL, integer_word(out, lane, false), 24 - 8 * (index % 4));
        lane = word_bits(with_constant(out, is_signed ? MIR_SAR : MIR_SHR, raised, 24));
    }
    return integer_resize(out, lane, width, is_signed);
}

/* An operand that is four bytes, as a word; or MIR_NONE. */
static MirOperand packed_bytes(Lowering *lowering, uint32_t position) {
    Emitter *const out = &lowering->out;
    const Value *const value = operand_value(lowering, position);
    if (is_scalar(value->layout))
        return integer_word(out, lane_of(lowering, value, 0), false);
    if (value->layout->lanes != 4 || value->layout->width != 8)
        return mir_none();
    MirOperand word = mir_immediate(0);
    for (uint32_t index = 0; index < 4; index++) {
        const MirOperand byte = integer_word(out, lane_of(lowering, value, index), false);
        word = binary(out, MIR_OR, word, with_constant(out, MIR_SHL, byte, 8 * index));
    }
    return word;
}

static Bits dot_integers(Lowering *lowering, uint32_t width, bool is_left_signed, bool is_right_signed) {
    Emitter *const out = &lowering->out;
    if (out->target->has_opcode[MIR_BYTE_PRODUCTS]) {
        const MirOperand left = packed_bytes(lowering, 0), right = packed_bytes(lowering, 1);
        if (left.kind && right.kind)
            return integer_resize(
                out, word_bits(dot_bytes(out, left, is_left_signed, right, is_right_signed)), width, true);
    }
    const Layout *const given = operand_value(lowering, 0)->layout;
    Bits sum = integer_constant(0, width);
    for (uint32_t index = 0; index < (is_scalar(given) ? 4 : given->lanes); index++) {
        const Bits left = dot_operand(lowering, 0, index, width, is_left_signed);
        const Bits right = dot_operand(lowering, 1, index, width, is_right_signed);
        sum = integer_op(out, MIR_ADD, sum, integer_op(out, MIR_MUL, left, right));
    }
    return sum;
}

/* Two halves times two halves, plus a half or a float. The extension leaves the order open. */
static const Value *mixed_dot(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Reals left = operand_reals(lowering, 0), right = operand_reals(lowering, 1);
    Reals sum = operand_reals(lowering, 2);
    for (uint32_t index = 0; index < left.count; index++)
        sum.at[0] = multiply_add(out, left.at[index], right.at[index], sum.at[0]);
    return value_from_reals(lowering, &sum);
}

static const Value *integer_dot(Lowering *lowering, bool is_left_signed, bool is_right_signed,
                                bool accumulates) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    expect(out, is_scalar(layout));
    Bits sum = dot_integers(lowering, layout->width, is_left_signed, is_right_signed);
    if (accumulates)
        sum = integer_add_saturated(out, MIR_ADD, sum, lane_of(lowering, operand_value(lowering, 2), 0),
                                    is_left_signed);
    return value_from_lanes(lowering, layout, &sum);
}

const Value *lower_arithmetic(Lowering *lowering, uint32_t opcode) {
    switch (opcode) {
    case OpIAddCarry: return in_halves(lowering, OpIAdd, opcode);
    case OpISubBorrow: return in_halves(lowering, OpISub, opcode);
    case OpUMulExtended:
    case OpSMulExtended: return in_halves(lowering, OpIMul, opcode);
    case OpDot:
    case OpVectorTimesMatrix:
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix: return multiply_matrices(lowering, operand_value(lowering, 0)->layout->count);
    case OpOuterProduct: return multiply_matrices(lowering, 1);
    case OpFDot2MixAcc32VALVE:
    case OpFDot2MixAcc16VALVE: return mixed_dot(lowering);
    case OpSDot:
    case OpSDotAccSat: return integer_dot(lowering, true, true, opcode == OpSDotAccSat);
    case OpUDot:
    case OpUDotAccSat: return integer_dot(lowering, false, false, opcode == OpUDotAccSat);
    case OpSUDot:
    case OpSUDotAccSat: return integer_dot(lowering, true, false, opcode == OpSUDotAccSat);
    default:
        if (!lowering->out.source->type)
            reject_instruction(&lowering->out);
        return map_lanes(lowering, core_rule, opcode, result_layout(lowering));
    }
}
