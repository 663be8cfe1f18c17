/* Each function reduces its argument to a short range, where a polynomial stands for it.
 *
 * The polynomials have the least largest relative error for their degree, by Remez's algorithm. Their
 * coefficients are listed from the lowest power up. */
#include "codegen/lower/elementary.h"

#include <math.h>

static const double LN_2 = 0.693147180559945309417, LN_10 = 2.302585092994045684018;

static double natural_log_of(Base base) {
    return base == BASE_2 ? LN_2 : base == BASE_10 ? LN_10 : 1;
}

static MirOperand polynomial(Emitter *out, MirOperand x, const float *coefficients, uint32_t count) {
    MirOperand sum = float_constant(coefficients[--count]);
    while (count--)
        sum = multiply_add(out, sum, x, float_constant(coefficients[count]));
    return sum;
}

/* What is lost when a number is rounded to a float. */
static double float_tail(double number) {
    return number - (float)number;
}

/* sum + x * factor, with a factor of two floats. */
static MirOperand add_multiple(Emitter *out, MirOperand sum, MirOperand x, double factor) {
    sum = fused(out, x, float_constant(factor), sum);
    return float_tail(factor) == 0 ? sum : multiply_add(out, x, float_constant(float_tail(factor)), sum);
}

/* At the ends of the clamped range the power of two is zero and infinity. */
MirOperand quick_exp2(Emitter *out, MirOperand x) {
    static const float on_0_to_1[] = {
        1, 0.693151295F, 0.240164444F, 0.0557999127F, 0.00901703071F, 0.00186712993F};
    x = real_clamp(out, x, -127, 128);
    const MirOperand whole = unary(out, MIR_FLOOR, x);
    const MirOperand power = polynomial(out, binary(out, MIR_FSUB, x, whole), on_0_to_1, COUNT_OF(on_0_to_1));
    return binary(out, MIR_FMUL, power, real_power_of_two(out, unary(out, MIR_FLOAT_TO_SIGNED, whole), 32));
}

MirOperand inline_exp(Emitter *out, MirOperand x, Base base) {
    static const float near_0[] = {
        1, 1, 0.49999994F, 0.166665152F, 0.041668456F, 0.00836941041F, 0.00138131622F};
    const double doubling = LN_2 / natural_log_of(base);
    x = real_clamp(out, x, -152 * doubling, 129 * doubling);
    const MirOperand whole =
        unary(out, MIR_ROUND_EVEN, base == BASE_2 ? x : with_real(out, MIR_FMUL, x, 1 / doubling));
    MirOperand rest = add_multiple(out, x, whole, -doubling);
    if (base != BASE_E)
        rest = with_real(out, MIR_FMUL, rest, natural_log_of(base));
    const MirOperand exponent = unary(out, MIR_FLOAT_TO_SIGNED, whole);
    const MirOperand half = with_constant(out, MIR_SAR, exponent, 1);
    const MirOperand power = polynomial(out, rest, near_0, COUNT_OF(near_0));
    const MirOperand partly = binary(out, MIR_FMUL, power, real_power_of_two(out, half, 32));
    return binary(out, MIR_FMUL, partly, real_power_of_two(out, binary(out, MIR_SUB, exponent, half), 32));
}

MirOperand inline_log(Emitter *out, MirOperand x, Base base, bool keeps_denormals) {
    /* (log(1 + f) - f) / f^2, where 1 + f is within a factor of the root of 2 of 1. */
    static const float near_1[] = {-0.499999911F, 0.333339512F, -0.250017554F, 0.199620724F,
                                   -0.165705085F, 0.149179727F, -0.143075228F, 0.0873484761F};
    MirOperand boost = mir_immediate(0);
    if (keeps_denormals) {
        const MirOperand is_small = with_real(out, MIR_FLT, x, 0x1p-126);
        boost = with_constant(out, MIR_AND, is_small, 24);
        x = choose(out, is_small, with_real(out, MIR_FMUL, x, 0x1p24), x);
    }
    const MirOperand exponent =
        with_constant(out, MIR_SAR, binary(out, MIR_SUB, x, float_constant(sqrt(0.5))), 23);
    const MirOperand f =
        with_real(out, MIR_FSUB, binary(out, MIR_SUB, x, with_constant(out, MIR_SHL, exponent, 23)), 1);
    const MirOperand curve = polynomial(out, f, near_1, COUNT_OF(near_1));
    const MirOperand natural = multiply_add(out, binary(out, MIR_FMUL, f, f), curve, f);
    const MirOperand doublings = unary(out, MIR_SIGNED_TO_FLOAT, binary(out, MIR_SUB, exponent, boost));
    const double scale = 1 / natural_log_of(base);
    const MirOperand result =
        base == BASE_2 ? fused(out, natural, float_constant(scale), doublings)
                       : fused(out, doublings, float_constant(LN_2 * scale),
                               base == BASE_E ? natural : with_real(out, MIR_FMUL, natural, scale));
    /* Infinity and a NaN give themselves, and all ones are a NaN for what is negative. */
    const MirOperand edge = choose(out, with_real(out, MIR_FLT, x, 0x1p-126), float_constant(-INFINITY), x);
    const MirOperand special = binary(out, MIR_OR, edge, with_real(out, MIR_FLT, x, 0));
    const MirOperand is_normal =
        with_constant(out, MIR_SLT, with_constant(out, MIR_ADD, x, 0x7F800000), 0xFF000000);
    return choose(out, is_normal, result, special);
}

MirOperand inline_sine(Emitter *out, MirOperand x, bool is_cosine) {
    /* In the square of the angle r: (sin r - r) / r^3, and cos r. */
    static const float sine[] = {-0.166666523F, 0.00833200663F, -0.000194945751F};
    static const float cosine[] = {1, -0.5F, 0.041666612F, -0.00138863863F, 2.43566574e-05F};
    static const float half_pi[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
    MirOperand rest = unary(out, MIR_FABS, x);
    const MirOperand quarters = unary(out, MIR_ROUND_EVEN, with_real(out, MIR_FMUL, rest, 2 / REAL_PI));
    for (uint32_t index = 0; index < COUNT_OF(half_pi); index++)
        rest = fused(out, quarters, float_constant(-half_pi[index]), rest);
    rest = real_clamp(out, rest, -1, 1);
    const MirOperand square = binary(out, MIR_FMUL, rest, rest);
    const MirOperand cube = binary(out, MIR_FMUL, square, rest);
    const MirOperand odd = multiply_add(out, cube, polynomial(out, square, sine, COUNT_OF(sine)), rest);
    const MirOperand even = polynomial(out, square, cosine, COUNT_OF(cosine));
    const MirOperand quadrant =
        with_constant(out, MIR_ADD, unary(out, MIR_FLOAT_TO_SIGNED, quarters), is_cosine);
    const MirOperand is_odd = with_constant(out, MIR_EQ, with_constant(out, MIR_AND, quadrant, 1), 0);
    const MirOperand flips =
        binary(out, MIR_XOR, with_constant(out, MIR_SHL, quadrant, 30), is_cosine ? mir_immediate(0) : x);
    return binary(out, MIR_XOR, choose(out, is_odd, odd, even),
                  with_constant(out, MIR_AND, flips, 0x80000000));
}

/* The angle of the point (x, y). */
static MirOperand angle(Emitter *out, MirOperand y, MirOperand x) {
    /* (atan t - t) / t^3, in the square of t, up to 1. */
    static const float curve[] = {-0.333331525F,  0.199937731F,  -0.142110556F,  0.106660046F,
                                  -0.0755221471F, 0.0432118699F, -0.0163679346F, 0.00292069395F};
    const MirOperand across = unary(out, MIR_FABS, x), up = unary(out, MIR_FABS, y);
    const MirOperand is_steep = binary(out, MIR_FLT, across, up);
    const MirOperand less = choose(out, is_steep, across, up);
    const MirOperand more = real_with(out, MIR_FMAX, 0x1p-126, choose(out, is_steep, up, across));
    const MirOperand slope = binary(out, MIR_FDIV, less, more);
    const MirOperand square = binary(out, MIR_FMUL, slope, slope);
    const MirOperand cube = binary(out, MIR_FMUL, square, slope);
    MirOperand turn = multiply_add(out, cube, polynomial(out, square, curve, COUNT_OF(curve)), slope);
    turn = choose(out, is_steep, real_with(out, MIR_FSUB, REAL_PI / 2, turn), turn);
    turn = choose(out, real_sign_bit(out, x), real_with(out, MIR_FSUB, REAL_PI, turn), turn);
    return real_copy_sign(out, turn, y);
}

/* The root of 1 - x^2. */
static MirOperand other_side(Emitter *out, MirOperand x) {
    return unary(out, MIR_SQRT, fused(out, unary(out, MIR_FNEG, x), x, float_constant(1)));
}

static MirOperand quick_exp(Emitter *out, MirOperand x) {
    return unary(out, MIR_EXP2, with_real(out, MIR_FMUL, x, 1 / LN_2));
}

static MirOperand quick_log(Emitter *out, MirOperand x) {
    if (!out->target->has_opcode[MIR_LOG2])
        return inline_log(out, x, BASE_E, false);
    return with_real(out, MIR_FMUL, unary(out, MIR_LOG2, x), LN_2);
}

/* An odd function from its `value` at |x|. Near 0 that has cancelled, and its series does better. */
static MirOperand odd_function(Emitter *out, MirOperand x, MirOperand value, double third, double fifth) {
    const MirOperand square = binary(out, MIR_FMUL, x, x);
    const float series[] = {1, (float)third, (float)fifth};
    const MirOperand small = binary(out, MIR_FMUL, x, polynomial(out, square, series, COUNT_OF(series)));
    return choose(out, with_real(out, MIR_FLT, square, 0x1p-6), small, real_copy_sign(out, value, x));
}

static MirOperand hyperbolic(Emitter *out, uint32_t number, MirOperand x) {
    const MirOperand magnitude = unary(out, MIR_FABS, x);
    if (number == GlslTanh) {
        const MirOperand power = unary(out, MIR_EXP2, with_real(out, MIR_FMUL, magnitude, 2 / LN_2));
        const MirOperand gap = real_with(out, MIR_FDIV, 2, with_real(out, MIR_FADD, power, 1));
        return odd_function(out, x, real_with(out, MIR_FSUB, 1, gap), -1.0 / 3, 2.0 / 15);
    }
    const MirOperand rising =
        unary(out, MIR_EXP2, multiply_add(out, magnitude, float_constant(1 / LN_2), float_constant(-1)));
    const MirOperand falling = real_with(out, MIR_FDIV, 0.25, rising);
    if (number == GlslCosh)
        return binary(out, MIR_FADD, rising, falling);
    return odd_function(out, x, binary(out, MIR_FSUB, rising, falling), 1.0 / 6, 1.0 / 120);
}

/* log(x + sqrt(x^2 + offset)), also where the square would overflow. */
static MirOperand hyperbolic_area(Emitter *out, MirOperand x, double offset) {
    const MirOperand is_large = real_with(out, MIR_FLT, 0x1p20, x);
    const MirOperand root = unary(out, MIR_SQRT, fused(out, x, x, float_constant(offset)));
    const MirOperand area = quick_log(out, choose(out, is_large, x, binary(out, MIR_FADD, x, root)));
    return binary(out, MIR_FADD, area, binary(out, MIR_AND, is_large, float_constant(LN_2)));
}

static MirOperand quick_atanh(Emitter *out, MirOperand x) {
    const MirOperand above = with_real(out, MIR_FADD, x, 1);
    const MirOperand twice = quick_log(out, binary(out, MIR_FDIV, above, real_with(out, MIR_FSUB, 1, x)));
    return odd_function(out, x, with_real(out, MIR_FMUL, twice, 0.5), 1.0 / 3, 1.0 / 5);
}

static MirOperand quick_pow(Emitter *out, MirOperand x, MirOperand y) {
    if (mir_same_operand(y, float_constant(2)))
        return binary(out, MIR_FMUL, x, x);
    return unary(out, MIR_EXP2, binary(out, MIR_FMUL, unary(out, MIR_LOG2, x), y));
}

MirOperand quick_function(Emitter *out, uint32_t number, MirOperand x, MirOperand y) {
    expect(out, real_width(out, x) == 32);
    switch (number) {
    case GlslSin: return unary(out, MIR_SIN, x);
    case GlslCos: return unary(out, MIR_COS, x);
    case GlslTan: {
        const MirOperand sine = unary(out, MIR_SIN, x);
        return binary(out, MIR_FDIV, sine, unary(out, MIR_COS, x));
    }
    case GlslAsin: return angle(out, x, other_side(out, x));
    case GlslAcos: return angle(out, other_side(out, x), x);
    case GlslAtan: return angle(out, x, float_constant(1));
    case GlslAtan2: return angle(out, x, y);
    case GlslAsinh:
        return odd_function(out, x, hyperbolic_area(out, unary(out, MIR_FABS, x), 1), -1.0 / 6, 3.0 / 40);
    case GlslAcosh: return hyperbolic_area(out, x, -1);
    case GlslAtanh: return quick_atanh(out, x);
    case GlslPow: return quick_pow(out, x, y);
    case GlslExp: return quick_exp(out, x);
    case GlslLog: return quick_log(out, x);
    case GlslExp2: return unary(out, MIR_EXP2, x);
    case GlslLog2: return unary(out, MIR_LOG2, x);
    default: return hyperbolic(out, number, x);
    }
}

static MirOperand as_double(Emitter *out, MirOperand x) {
    return real_width(out, x) == 64 ? x : unary(out, MIR_FLOAT_TO_DOUBLE, x);
}

MirOperand call_library(Emitter *out, MirImport import, MirOperand x, MirOperand y) {
    if (!out->target->has_opcode[MIR_CALL])
        reject(out, SPRY_UNSUPPORTED, "%s has no C library for %s", out->target->name, import.name);
    uint32_t number = 0;
    while (number < out->interface->imports.count &&
           out->interface->imports.items[number].address != import.address)
        number++;
    if (number == out->interface->imports.count)
        PUSH(out->context, out->interface->imports, import);
    MirOperand sources[] = {mir_immediate(number), as_double(out, x), y};
    if (y.kind)
        sources[2] = as_double(out, y);
    return emit_value(out, MIR_CALL, MIR_B64, sources, y.kind ? 3 : 2);
}
