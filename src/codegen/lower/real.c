/* Conversions, and the operations on floats that work on their bits. */
#include "codegen/lower/real.h"

#include <math.h>

#include "base/number.h"

static uint32_t fraction_bits(uint32_t width) {
    return width == 16 ? 10 : width == 32 ? 23 : 52;
}

static uint32_t exponent_bias(uint32_t width) {
    return width == 32 ? 127 : 1023;
}

MirOperand real_from_bits(Emitter *out, Bits bits) {
    expect(out, bits.width >= 16);
    if (bits.width == 64)
        return binary(out, MIR_PACK, bits.low, bits.high);
    return bits.width == 16 ? unary(out, MIR_HALF_TO_FLOAT, bits.low) : bits.low;
}

Bits real_to_bits(Emitter *out, MirOperand x, uint32_t width) {
    expect(out, width >= 16);
    const bool is_double = real_width(out, x) == 64;
    if (width == 64) {
        const MirOperand wide = is_double ? x : unary(out, MIR_FLOAT_TO_DOUBLE, x);
        const MirOperand low = unary(out, MIR_LOW, wide);
        return wide_bits(low, unary(out, MIR_HIGH, wide));
    }
    if (width == 32)
        return word_bits(is_double ? unary(out, MIR_DOUBLE_TO_FLOAT, x) : x);
    if (is_double) {
        /* Rounding to odd on the way makes the second rounding the right one. */
        const MirOperand cut = real_to_rounded_bits(out, x, 32, FPRoundingModeRTZ).low;
        const MirOperand is_inexact = binary(out, MIR_FNE, unary(out, MIR_FLOAT_TO_DOUBLE, cut), x);
        x = binary(out, MIR_OR, cut, with_constant(out, MIR_AND, is_inexact, 1));
    }
    return (Bits){unary(out, MIR_FLOAT_TO_HALF, x), .width = 16};
}

/* The nearest, or its neighbour if that one is on the wrong side. */
Bits real_to_rounded_bits(Emitter *out, MirOperand x, uint32_t width, uint32_t mode) {
    const Bits nearest = real_to_bits(out, x, width);
    if (mode == FPRoundingModeRTE || width >= real_width(out, x))
        return nearest;
    const MirOperand back =
        real_from_bits(out, real_to_bits(out, real_from_bits(out, nearest), real_width(out, x)));
    MirOperand step;
    if (mode == FPRoundingModeRTZ) {
        const MirOperand magnitude = unary(out, MIR_FABS, x);
        step = binary(out, MIR_FLT, magnitude, unary(out, MIR_FABS, back));
    } else {
        const bool is_up = mode == FPRoundingModeRTP;
        const MirOperand is_wrong = binary(out, MIR_FLT, is_up ? back : x, is_up ? x : back);
        const MirOperand is_inward = binary(out, MIR_XOR, real_sign_bit(out, x), truth(!is_up));
        step = binary(out, MIR_AND, is_wrong, with_constant(out, MIR_OR, is_inward, 1));
    }
    return integer_op(out, MIR_ADD, nearest, integer_resize(out, word_bits(step), width, true));
}

MirOperand float_constant(double number) {
    return mir_immediate((uint32_t)float_to_bits(number, 32));
}

MirOperand real_constant(Emitter *out, MirOperand like, double number) {
    const uint32_t width = real_width(out, like);
    return real_from_bits(out, integer_constant(float_to_bits(number, width), width));
}

static Bits bits_of(Emitter *out, MirOperand x) {
    return real_to_bits(out, x, real_width(out, x));
}

MirOperand real_is_finite(Emitter *out, MirOperand x) {
    return with_real(out, MIR_FLT, unary(out, MIR_FABS, x), INFINITY);
}

MirOperand real_is_infinite(Emitter *out, MirOperand x) {
    return with_real(out, MIR_FEQ, unary(out, MIR_FABS, x), INFINITY);
}

MirOperand real_sign_bit(Emitter *out, MirOperand x) {
    return integer_is_negative(out, bits_of(out, x));
}

MirOperand real_select(Emitter *out, MirOperand condition, MirOperand yes, MirOperand no) {
    const Bits first = bits_of(out, yes);
    return real_from_bits(out, integer_select(out, condition, first, bits_of(out, no)));
}

MirOperand real_copy_sign(Emitter *out, MirOperand magnitude, MirOperand sign) {
    const uint64_t mask = width_mask(real_width(out, magnitude) - 1);
    const Bits rest = integer_with(out, MIR_AND, bits_of(out, magnitude), mask);
    return real_from_bits(
        out, integer_op(out, MIR_OR, rest, integer_with(out, MIR_AND, bits_of(out, sign), ~mask)));
}

MirOperand real_clamp(Emitter *out, MirOperand x, double low, double high) {
    return real_with(out, MIR_FMIN, high, real_with(out, MIR_FMAX, low, x));
}

MirOperand real_round(Emitter *out, MirOperand x, uint32_t mode) {
    switch (mode) {
    case FPRoundingModeRTZ: return unary(out, MIR_TRUNC, x);
    case FPRoundingModeRTP: return unary(out, MIR_CEIL, x);
    case FPRoundingModeRTN: return unary(out, MIR_FLOOR, x);
    default: return unary(out, MIR_ROUND_EVEN, x);
    }
}

Bits real_to_integer(Emitter *out, MirOperand x, uint32_t width, bool is_signed) {
    if (width < 64) {
        const uint32_t opcode = is_signed || width < 32 ? MIR_FLOAT_TO_SIGNED : MIR_FLOAT_TO_UNSIGNED;
        return integer_resize(out, word_bits(unary(out, opcode, x)), width, false);
    }
    const MirOperand magnitude = is_signed ? unary(out, MIR_FABS, x) : x;
    const MirOperand above = unary(out, MIR_TRUNC, with_real(out, MIR_FMUL, magnitude, 0x1p-32));
    const MirOperand below = multiply_add(out, above, real_constant(out, x, -0x1p32), magnitude);
    const MirOperand low = unary(out, MIR_FLOAT_TO_UNSIGNED, below);
    const Bits whole = wide_bits(low, unary(out, MIR_FLOAT_TO_UNSIGNED, above));
    return is_signed ? integer_negate_if(out, real_sign_bit(out, x), whole) : whole;
}

Bits real_to_saturated_integer(Emitter *out, MirOperand x, uint32_t width, bool is_signed) {
    const double end = ldexp(1, (int)(width - is_signed));
    const MirOperand number = real_select(out, is_nan(out, x), real_constant(out, x, 0), x);
    const Bits within =
        real_to_integer(out, with_real(out, MIR_FMAX, number, is_signed ? -end : 0), width, is_signed);
    return integer_select(out, real_with(out, MIR_FLE, end, x),
                          integer_constant(width_mask(width - is_signed), width), within);
}

static MirOperand word_to_real(Emitter *out, MirOperand word, bool is_signed, uint32_t width) {
    return emit_pure(out, is_signed ? MIR_SIGNED_TO_FLOAT : MIR_UNSIGNED_TO_FLOAT,
                     width == 64 ? MIR_B64 : MIR_B32, word, mir_none(), mir_none());
}

/* Rounds the magnitude as an integer, to as many bits as the float has, so that converting it is exact. */
static MirOperand round_integer(Emitter *out, Bits value, bool is_signed, uint32_t width, uint32_t mode) {
    const MirOperand is_negative = is_signed ? integer_is_negative(out, value) : truth(false);
    const Bits magnitude = is_signed ? integer_abs(out, value) : value;
    const MirOperand excess =
        with_constant(out, MIR_SUB, integer_highest_bit(out, magnitude), fraction_bits(width));
    const MirOperand dropped = with_constant(out, MIR_SMAX, excess, 0);
    const Bits kept = integer_shift(out, MIR_SHR, magnitude, dropped);
    const Bits rest = integer_op(out, MIR_SUB, magnitude, integer_shift(out, MIR_SHL, kept, dropped));
    MirOperand goes_up = truth(false);
    if (mode == FPRoundingModeRTE) {
        const Bits unit = integer_shift(out, MIR_SHL, integer_constant(1, value.width), dropped);
        const Bits twice = integer_shift(out, MIR_SHL, rest, mir_immediate(1));
        goes_up = integer_compare(out, MIR_ULT, unit,
                                  integer_op(out, MIR_OR, twice, integer_with(out, MIR_AND, kept, 1)));
    } else if (mode != FPRoundingModeRTZ) {
        const MirOperand is_outward = binary(out, MIR_XOR, is_negative, truth(mode == FPRoundingModeRTP));
        goes_up = binary(out, MIR_AND, is_outward, invert(out, integer_is_zero(out, rest)));
    }
    const Bits digits = integer_resize(out, kept, width == 64 ? 64 : 32, false);
    const Bits result =
        integer_op(out, MIR_SUB, digits, integer_resize(out, word_bits(goes_up), digits.width, true));
    const MirOperand exact =
        real_from_bits(out, integer_to_float(out, integer_negate_if(out, is_negative, result), true,
                                             digits.width, FPRoundingModeRTE));
    return binary(out, MIR_FMUL, exact, real_power_of_two(out, dropped, digits.width));
}

Bits integer_to_float(Emitter *out, Bits value, bool is_signed, uint32_t width, uint32_t mode) {
    if (value.width == 64 && mir_is_immediate(value.high, 0))
        return integer_to_float(out, word_bits(value.low), false, width, mode);
    const bool is_nearest = mode == FPRoundingModeRTE || value.width <= fraction_bits(width);
    MirOperand x;
    if (is_nearest && value.width < 64) {
        x = word_to_real(out, integer_word(out, value, is_signed), is_signed, width);
    } else if (is_nearest && width == 64) {
        const MirOperand high = word_to_real(out, value.high, is_signed, width);
        const MirOperand low = word_to_real(out, value.low, false, width);
        x = multiply_add(out, high, real_constant(out, high, 0x1p32), low);
    } else {
        x = round_integer(out, value, is_signed, width, mode);
    }
    return real_to_rounded_bits(out, x, width, is_nearest ? FPRoundingModeRTE : mode);
}

MirOperand real_power_of_two(Emitter *out, MirOperand exponent, uint32_t width) {
    const MirOperand biased = with_constant(out, MIR_ADD, exponent, exponent_bias(width));
    const MirOperand top = with_constant(out, MIR_SHL, biased, fraction_bits(width) % 32);
    return width == 64 ? binary(out, MIR_PACK, mir_immediate(0), top) : top;
}

static MirOperand clamp_word(Emitter *out, MirOperand value, uint32_t low, uint32_t high) {
    return with_constant(out, MIR_SMIN, with_constant(out, MIR_SMAX, value, low), high);
}

/* From a fraction of at least a half, only the second of two multiplications can round. */
MirOperand real_scale(Emitter *out, MirOperand x, MirOperand exponent) {
    const uint32_t width = real_width(out, x), limit = 2 * (exponent_bias(width) - 2);
    MirOperand own;
    const MirOperand fraction = real_split(out, x, &own);
    const MirOperand sum = binary(out, MIR_ADD, own, clamp_word(out, exponent, -2 * limit, 2 * limit));
    const MirOperand total = clamp_word(out, sum, -limit, limit);
    const MirOperand first = with_constant(out, MIR_SAR, total, 1);
    const MirOperand partly = binary(out, MIR_FMUL, fraction, real_power_of_two(out, first, width));
    return binary(out, MIR_FMUL, partly, real_power_of_two(out, binary(out, MIR_SUB, total, first), width));
}

MirOperand real_split(Emitter *out, MirOperand x, MirOperand *exponent) {
    enum { BOOST = 64 };
    const uint32_t width = real_width(out, x), bias = exponent_bias(width), shift = fraction_bits(width) % 32;
    const MirOperand is_small = with_real(out, MIR_FLT, unary(out, MIR_FABS, x), ldexp(1, 1 - (int)bias));
    Bits bits = bits_of(out, real_select(out, is_small, with_real(out, MIR_FMUL, x, ldexp(1, BOOST)), x));
    MirOperand *const top = width == 64 ? &bits.high : &bits.low;
    const MirOperand field =
        with_constant(out, MIR_AND, with_constant(out, MIR_SHR, *top, shift), 2 * bias + 1);
    const MirOperand is_ordinary =
        with_constant(out, MIR_ULT, with_constant(out, MIR_SUB, field, 1), 2 * bias);
    const MirOperand excess = binary(out, MIR_AND, with_constant(out, MIR_SUB, field, bias - 1), is_ordinary);
    const MirOperand boost = with_constant(out, MIR_AND, binary(out, MIR_AND, is_small, is_ordinary), BOOST);
    *exponent = binary(out, MIR_SUB, excess, boost);
    *top = binary(out, MIR_SUB, *top, with_constant(out, MIR_SHL, excess, shift));
    return real_from_bits(out, bits);
}

MirOperand real_fraction(Emitter *out, MirOperand x, MirOperand *whole) {
    *whole = unary(out, MIR_TRUNC, x);
    const MirOperand rest = binary(out, MIR_FSUB, x, *whole);
    return real_copy_sign(out, real_select(out, real_is_infinite(out, x), real_constant(out, x, 0), rest), x);
}
