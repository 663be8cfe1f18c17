/* The optional opcodes in terms of the others, and division by a constant. */
#include "codegen/lower/elementary.h"

static MirOperand negate_if(Emitter *out, MirOperand sign, MirOperand value) {
    return binary(out, MIR_SUB, binary(out, MIR_XOR, value, sign), sign);
}

/* Granlund and Montgomery, "Division by invariant integers using multiplication", 1994. */
static MirOperand divide_unsigned_by(Emitter *out, MirOperand dividend, uint32_t divisor) {
    const uint32_t bits = highest_one(divisor);
    if (!(divisor & (divisor - 1)))
        return with_constant(out, MIR_SHR, dividend, bits);
    /* A small dividend needs only the low word of the product. */
    for (uint64_t shift = bits + 1, largest = possible_ones(out, dividend); shift < 32; shift++) {
        const uint64_t power = UINT64_C(1) << shift, factor = power / divisor + 1;
        if (factor * largest <= UINT32_MAX && (factor * divisor - power) * largest < power)
            return with_constant(out, MIR_SHR, with_constant(out, MIR_MUL, dividend, (uint32_t)factor),
                                 (uint32_t)shift);
    }
    for (uint32_t shift = 0; shift <= bits; shift++) {
        const uint64_t power = UINT64_C(1) << (32 + shift);
        const uint64_t factor = power / divisor + 1;
        if ((factor * divisor - power) * possible_ones(out, dividend) < power)
            return with_constant(out, MIR_SHR, with_constant(out, MIR_UMUL_HIGH, dividend, (uint32_t)factor),
                                 shift);
    }
    /* The factor has 33 bits. */
    const uint64_t factor = (((UINT64_C(2) << bits) - divisor) << 32) / divisor + 1;
    const MirOperand product = with_constant(out, MIR_UMUL_HIGH, dividend, (uint32_t)factor);
    const MirOperand half = with_constant(out, MIR_SHR, binary(out, MIR_SUB, dividend, product), 1);
    return with_constant(out, MIR_SHR, binary(out, MIR_ADD, half, product), bits);
}

static MirOperand divide_signed_by(Emitter *out, MirOperand dividend, uint32_t magnitude) {
    const uint32_t bits = highest_one(magnitude);
    const MirOperand sign = with_constant(out, MIR_SAR, dividend, 31);
    if (!(magnitude & (magnitude - 1))) {
        const MirOperand bias = with_constant(out, MIR_AND, sign, magnitude - 1);
        return with_constant(out, MIR_SAR, binary(out, MIR_ADD, dividend, bias), bits);
    }
    const uint32_t factor = (uint32_t)((UINT64_C(1) << (32 + bits)) / magnitude + 1);
    const MirOperand product =
        binary(out, MIR_ADD, with_constant(out, MIR_SMUL_HIGH, dividend, factor), dividend);
    return binary(out, MIR_SUB, with_constant(out, MIR_SAR, product, bits), sign);
}

MirOperand divide_by_constant(Emitter *out, uint32_t opcode, MirOperand dividend, uint32_t divisor) {
    if (opcode == MIR_UDIV)
        return divide_unsigned_by(out, dividend, divisor);
    if (divisor <= INT32_MAX)
        return divide_signed_by(out, dividend, divisor);
    return binary(out, MIR_SUB, mir_immediate(0), divide_signed_by(out, dividend, -divisor));
}

/* An inverse from below, one step of Newton's, and two corrections: Rodeheffer, "Software integer division",
 * 2008. */
static MirOperand divide_unsigned(Emitter *out, MirOperand dividend, MirOperand divisor) {
    const MirOperand estimate =
        binary(out, MIR_FDIV, float_constant(0x1p32 - 0x1p11), unary(out, MIR_UNSIGNED_TO_FLOAT, divisor));
    MirOperand inverse = unary(out, MIR_FLOAT_TO_UNSIGNED, estimate);
    const MirOperand error = binary(out, MIR_MUL, binary(out, MIR_SUB, mir_immediate(0), divisor), inverse);
    inverse = binary(out, MIR_ADD, inverse, binary(out, MIR_UMUL_HIGH, inverse, error));
    MirOperand quotient = binary(out, MIR_UMUL_HIGH, dividend, inverse);
    MirOperand rest = binary(out, MIR_SUB, dividend, binary(out, MIR_MUL, quotient, divisor));
    for (uint32_t step = 0; step < 2; step++) {
        const MirOperand is_short = binary(out, MIR_ULE, divisor, rest);
        quotient = binary(out, MIR_SUB, quotient, is_short);
        rest = choose(out, is_short, binary(out, MIR_SUB, rest, divisor), rest);
    }
    return quotient;
}

static MirOperand divide_signed(Emitter *out, MirOperand dividend, MirOperand divisor) {
    const MirOperand above = with_constant(out, MIR_SAR, dividend, 31);
    const MirOperand below = with_constant(out, MIR_SAR, divisor, 31);
    const MirOperand quotient =
        binary(out, MIR_UDIV, negate_if(out, above, dividend), negate_if(out, below, divisor));
    return negate_if(out, binary(out, MIR_XOR, above, below), quotient);
}

static MirOperand funnel(Emitter *out, MirOperand high, MirOperand low, MirOperand count) {
    const MirOperand down = with_constant(out, MIR_AND, count, 31);
    const MirOperand upper =
        binary(out, MIR_SHL, with_constant(out, MIR_SHL, high, 1), with_constant(out, MIR_XOR, down, 31));
    return binary(out, MIR_OR, upper, binary(out, MIR_SHR, low, down));
}

static MirOperand field(Emitter *out, MirOperand value, uint32_t shift, uint32_t mask) {
    return with_constant(out, MIR_AND, with_constant(out, MIR_SHR, value, shift), mask);
}

static MirOperand count_bits(Emitter *out, MirOperand value) {
    const MirOperand pairs = binary(out, MIR_SUB, value, field(out, value, 1, 0x55555555));
    const MirOperand fours =
        binary(out, MIR_ADD, field(out, pairs, 0, 0x33333333), field(out, pairs, 2, 0x33333333));
    const MirOperand sums = binary(out, MIR_ADD, fours, with_constant(out, MIR_SHR, fours, 4));
    const MirOperand bytes = with_constant(out, MIR_AND, sums, 0x0F0F0F0F);
    if (possible_ones(out, value) <= UINT8_MAX)
        return with_constant(out, MIR_AND, bytes, UINT8_MAX);
    return with_constant(out, MIR_SHR, with_constant(out, MIR_MUL, bytes, 0x01010101), 24);
}

static MirOperand reverse_bits(Emitter *out, MirOperand value) {
    for (uint32_t shift = 16, mask = UINT16_MAX; shift; shift /= 2, mask ^= mask << shift)
        value = binary(out, MIR_OR, field(out, value, shift, mask),
                       with_constant(out, MIR_SHL, with_constant(out, MIR_AND, value, mask), shift));
    return value;
}

/* The exponent of the number as a float. Clearing the bit after each 1 keeps it from rounding up. */
static MirOperand leading_zeros(Emitter *out, MirOperand value) {
    const MirOperand sparse = binary(out, MIR_AND, value, invert(out, with_constant(out, MIR_SHR, value, 1)));
    const MirOperand exponent = with_constant(out, MIR_SHR, unary(out, MIR_SIGNED_TO_FLOAT, sparse), 23);
    const MirOperand count = binary(out, MIR_SUB, mir_immediate(127 + 31), exponent);
    return binary(out, MIR_OR, with_constant(out, MIR_SMAX, count, 0), with_constant(out, MIR_EQ, value, 0));
}

static MirOperand trailing_zeros(Emitter *out, MirOperand value) {
    const MirOperand lowest = binary(out, MIR_AND, value, binary(out, MIR_SUB, mir_immediate(0), value));
    const MirOperand exponent = field(out, unary(out, MIR_SIGNED_TO_FLOAT, lowest), 23, UINT8_MAX);
    return with_constant(out, MIR_SMAX, with_constant(out, MIR_SUB, exponent, 127), UINT32_MAX);
}

/* `fmin` and `fmax` give their second operand if either is a NaN. */
static MirOperand prefer_number(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b) {
    if (a.kind == MIR_IMMEDIATE && b.kind != MIR_IMMEDIATE)
        return prefer_number(out, opcode, b, a);
    return real_select(out, is_nan(out, b), a, binary(out, opcode, a, b));
}

/* Neither conversion computes on a denormal float, which a target may flush. */
static MirOperand half_to_float(Emitter *out, MirOperand half) {
    const MirOperand bits = emit_extension(out, half, 16, false);
    const MirOperand magnitude = with_constant(out, MIR_AND, bits, 0x7FFF);
    const MirOperand bias = choose(out, with_constant(out, MIR_SLT, magnitude, 0x7C00),
                                   mir_immediate((127 - 15) << 23), mir_immediate((255 - 31) << 23));
    const MirOperand normal = binary(out, MIR_ADD, with_constant(out, MIR_SHL, magnitude, 13), bias);
    const MirOperand small = with_real(out, MIR_FMUL, unary(out, MIR_SIGNED_TO_FLOAT, magnitude), 0x1p-24);
    return binary(out, MIR_OR, choose(out, with_constant(out, MIR_SLT, magnitude, 0x400), small, normal),
                  with_constant(out, MIR_SHL, with_constant(out, MIR_AND, bits, 0x8000), 16));
}

static MirOperand float_to_half(Emitter *out, MirOperand value) {
    const MirOperand magnitude = with_constant(out, MIR_AND, value, INT32_MAX);
    const MirOperand rebiased = with_constant(out, MIR_SUB, magnitude, ((127 - 15) << 23) - 0xFFF);
    const MirOperand to_even = binary(out, MIR_ADD, rebiased, field(out, magnitude, 13, 1));
    const MirOperand normal = with_constant(out, MIR_UMIN, with_constant(out, MIR_SHR, to_even, 13), 0x7C00);
    /* The last place of a float just above a half is that of a denormal half. */
    const MirOperand small =
        binary(out, MIR_SUB, with_real(out, MIR_FADD, magnitude, 0.5), float_constant(0.5));
    const MirOperand number =
        choose(out, binary(out, MIR_SLT, magnitude, float_constant(0x1p-14)), small, normal);
    const MirOperand result = choose(out, is_nan(out, value), mir_immediate(0x7E00), number);
    return emit_truncation(out, binary(out, MIR_OR, result, field(out, value, 16, 0x8000)), 16);
}

MirOperand spell_out(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b, MirOperand c) {
    switch (opcode) {
    case MIR_UDIV: return divide_unsigned(out, a, b);
    case MIR_SDIV: return divide_signed(out, a, b);
    case MIR_CARRY:
        return with_constant(out, MIR_AND, binary(out, MIR_ULT, binary(out, MIR_ADD, a, b), b), 1);
    case MIR_BORROW: return with_constant(out, MIR_AND, binary(out, MIR_ULT, a, b), 1);
    case MIR_FUNNEL: return funnel(out, a, b, c);
    case MIR_COUNT_BITS: return count_bits(out, a);
    case MIR_REVERSE_BITS: return reverse_bits(out, a);
    case MIR_LEADING_ZEROS: return leading_zeros(out, a);
    case MIR_TRAILING_ZEROS: return trailing_zeros(out, a);
    case MIR_FMIN_NUMBER: return prefer_number(out, MIR_FMIN, a, b);
    case MIR_FMAX_NUMBER: return prefer_number(out, MIR_FMAX, a, b);
    case MIR_HALF_TO_FLOAT: return half_to_float(out, a);
    case MIR_FLOAT_TO_HALF: return float_to_half(out, a);
    case MIR_RSQRT: return reciprocal(out, unary(out, MIR_SQRT, a));
    case MIR_EXP2: return quick_exp2(out, a);
    case MIR_LOG2: return inline_log(out, a, BASE_2, false);
    case MIR_SIN:
    case MIR_COS: return inline_sine(out, a, opcode == MIR_COS);
    default: reject_instruction(out);
    }
}
