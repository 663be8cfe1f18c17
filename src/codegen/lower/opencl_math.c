/* OpenCL's functions of single floats. The exact ones, and for floats the commonest others, are inline. The
 * rest call the C library, or are put together from its functions, in double precision. */
#include <math.h>

#include "base/number.h"
#include "codegen/lower/elementary.h"
#include "codegen/lower/lowering.h"

#define CALL(out, function, x) call_library(out, (MirImport)LIBRARY_FUNCTION(function), x, mir_none())
#define CALL_TWO(out, function, x, y) call_library(out, (MirImport)LIBRARY_FUNCTION(function), x, y)

static MirOperand widened(Emitter *out, MirOperand x) {
    return real_from_bits(out, real_to_bits(out, x, 64));
}

static MirOperand nan_if(Emitter *out, MirOperand condition, MirOperand x) {
    return real_select(out, condition, real_constant(out, x, NAN), x);
}

static MirOperand both(Emitter *out, MirOperand first, MirOperand second) {
    return binary(out, MIR_AND, first, second);
}

/* Up to LARGEST_INLINE_ANGLE a float needs no call. */
static MirOperand sine(Emitter *out, MirOperand x, bool is_cosine) {
    const MirImport import = is_cosine ? (MirImport)LIBRARY_FUNCTION(cos) : (MirImport)LIBRARY_FUNCTION(sin);
    if (real_width(out, x) == 64)
        return call_library(out, import, x, mir_none());
    const MirOperand result = emit_variable(out, 1);
    emit_write(out, result, inline_sine(out, x, is_cosine));
    MirBlock *arms[2], *const after = mir_new_block(out->function);
    emit_branch(out, real_with(out, MIR_FLT, LARGEST_INLINE_ANGLE, unary(out, MIR_FABS, x)), arms);
    start_block(out, arms[0]);
    emit_write(out, result, real_to_bits(out, call_library(out, import, x, mir_none()), 32).low);
    emit_jump(out, after);
    start_block(out, arms[1]);
    emit_jump(out, after);
    start_block(out, after);
    return emit_read(out, result);
}

/* How far a number is from the nearest even one, which is exact. */
static MirOperand past_even(Emitter *out, MirOperand x) {
    const MirOperand turns = unary(out, MIR_ROUND_EVEN, with_real(out, MIR_FMUL, x, 0.5));
    return binary(out, MIR_FSUB, x, binary(out, MIR_FADD, turns, turns));
}

static MirOperand sin_pi(Emitter *out, MirOperand x) {
    const MirOperand turn = past_even(out, x), size = unary(out, MIR_FABS, turn);
    const MirOperand folded = binary(out, MIR_FMIN, real_with(out, MIR_FSUB, 1, size), size);
    const MirOperand sign = real_select(out, with_real(out, MIR_FEQ, folded, 0), x, turn);
    return real_copy_sign(out, CALL(out, sin, with_real(out, MIR_FMUL, folded, REAL_PI)), sign);
}

static MirOperand cos_pi(Emitter *out, MirOperand x) {
    const MirOperand folded = real_with(out, MIR_FSUB, 0.5, unary(out, MIR_FABS, past_even(out, x)));
    return CALL(out, sin, with_real(out, MIR_FMUL, folded, REAL_PI));
}

static MirOperand word_as_double(Emitter *out, MirOperand word) {
    return real_from_bits(out, integer_to_float(out, word_bits(word), true, 64, FPRoundingModeRTE));
}

/* What 1 / degree loses by rounding is made up for to the first order. */
static MirOperand root(Emitter *out, MirOperand x, MirOperand degree) {
    const MirOperand size = unary(out, MIR_FABS, x), power = word_as_double(out, degree);
    const MirOperand inverse = reciprocal(out, power), rough = CALL_TWO(out, pow, size, inverse);
    const MirOperand lost = fused(out, unary(out, MIR_FNEG, inverse), power, real_constant(out, x, 1));
    const MirOperand error =
        binary(out, MIR_FMUL, binary(out, MIR_FMUL, lost, inverse), CALL(out, log, size));
    const MirOperand better = fused(out, rough, error, rough);
    const MirOperand result = real_select(out, is_nan(out, better), rough, better);
    const MirOperand is_even = with_constant(out, MIR_EQ, with_constant(out, MIR_AND, degree, 1), 0);
    const MirOperand is_imaginary = both(out, is_even, with_real(out, MIR_FLT, x, 0));
    return nan_if(out, binary(out, MIR_OR, is_imaginary, with_constant(out, MIR_EQ, degree, 0)),
                  real_select(out, is_even, result, real_copy_sign(out, result, x)));
}

/* It is a NaN just where y * log(x) is. */
static MirOperand power_of_positive(Emitter *out, MirOperand x, MirOperand y) {
    const MirOperand is_invalid = is_nan(out, binary(out, MIR_FMUL, widened(out, y), CALL(out, log, x)));
    return nan_if(out, is_invalid, CALL_TWO(out, pow, unary(out, MIR_FABS, x), y));
}

static MirOperand library_function(const Lane *lane, uint32_t number) {
    static const struct {
        uint32_t number, arguments;
        MirImport import;
    } direct[] = {
        {OpenCl_acos, 1, LIBRARY_FUNCTION(acos)},        {OpenCl_acosh, 1, LIBRARY_FUNCTION(acosh)},
        {OpenCl_asin, 1, LIBRARY_FUNCTION(asin)},        {OpenCl_asinh, 1, LIBRARY_FUNCTION(asinh)},
        {OpenCl_atan, 1, LIBRARY_FUNCTION(atan)},        {OpenCl_atan2, 2, LIBRARY_FUNCTION(atan2)},
        {OpenCl_atanh, 1, LIBRARY_FUNCTION(atanh)},      {OpenCl_cbrt, 1, LIBRARY_FUNCTION(cbrt)},
        {OpenCl_cosh, 1, LIBRARY_FUNCTION(cosh)},        {OpenCl_erfc, 1, LIBRARY_FUNCTION(erfc)},
        {OpenCl_erf, 1, LIBRARY_FUNCTION(erf)},          {OpenCl_exp, 1, LIBRARY_FUNCTION(exp)},
        {OpenCl_exp2, 1, LIBRARY_FUNCTION(exp2)},        {OpenCl_expm1, 1, LIBRARY_FUNCTION(expm1)},
        {OpenCl_fmod, 2, LIBRARY_FUNCTION(fmod)},        {OpenCl_hypot, 2, LIBRARY_FUNCTION(hypot)},
        {OpenCl_lgamma, 1, LIBRARY_FUNCTION(lgamma)},    {OpenCl_lgamma_r, 1, LIBRARY_FUNCTION(lgamma)},
        {OpenCl_log, 1, LIBRARY_FUNCTION(log)},          {OpenCl_log2, 1, LIBRARY_FUNCTION(log2)},
        {OpenCl_log10, 1, LIBRARY_FUNCTION(log10)},      {OpenCl_log1p, 1, LIBRARY_FUNCTION(log1p)},
        {OpenCl_pow, 2, LIBRARY_FUNCTION(pow)},          {OpenCl_remainder, 2, LIBRARY_FUNCTION(remainder)},
        {OpenCl_remquo, 2, LIBRARY_FUNCTION(remainder)}, {OpenCl_sinh, 1, LIBRARY_FUNCTION(sinh)},
        {OpenCl_tan, 1, LIBRARY_FUNCTION(tan)},          {OpenCl_tanh, 1, LIBRARY_FUNCTION(tanh)},
        {OpenCl_tgamma, 1, LIBRARY_FUNCTION(tgamma)}};
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0);
    for (uint32_t index = 0; index < COUNT_OF(direct); index++)
        if (direct[index].number == number)
            return call_library(out, direct[index].import, x,
                                direct[index].arguments == 2 ? lane_real(lane, 1) : mir_none());
    if (!out->target->has_opcode[MIR_CALL])
        reject_instruction(out);
    switch (number) {
    case OpenCl_acospi: return with_real(out, MIR_FDIV, library_function(lane, OpenCl_acos), REAL_PI);
    case OpenCl_asinpi: return with_real(out, MIR_FDIV, library_function(lane, OpenCl_asin), REAL_PI);
    case OpenCl_atanpi: return with_real(out, MIR_FDIV, library_function(lane, OpenCl_atan), REAL_PI);
    case OpenCl_atan2pi: return with_real(out, MIR_FDIV, library_function(lane, OpenCl_atan2), REAL_PI);
    case OpenCl_sinpi: return sin_pi(out, widened(out, x));
    case OpenCl_cospi: return cos_pi(out, widened(out, x));
    case OpenCl_tanpi: {
        const MirOperand above = sin_pi(out, widened(out, x));
        return binary(out, MIR_FDIV, above, cos_pi(out, widened(out, x)));
    }
    case OpenCl_exp10: return CALL_TWO(out, pow, float_constant(10), x);
    case OpenCl_pown: return CALL_TWO(out, pow, x, word_as_double(out, lane_word(lane, 1, true)));
    case OpenCl_powr: return power_of_positive(out, x, lane_real(lane, 1));
    case OpenCl_rootn: {
        const MirOperand degree = lane_word(lane, 1, true);
        return root(out, widened(out, x), degree);
    }
    default: reject_instruction(out);
    }
}

/* A half_ function is its full one, and so is a native_ function of a double. */
static uint32_t full_function(uint32_t number) {
    static const uint8_t full[] = {OpenCl_cos,   OpenCl_half_divide, OpenCl_exp,   OpenCl_exp2,
                                   OpenCl_exp10, OpenCl_log,         OpenCl_log2,  OpenCl_log10,
                                   OpenCl_powr,  OpenCl_half_recip,  OpenCl_rsqrt, OpenCl_sin,
                                   OpenCl_sqrt,  OpenCl_tan};
    const bool is_loose = number >= OpenCl_half_cos && number <= OpenCl_native_tan;
    return is_loose ? full[(number - OpenCl_half_cos) % COUNT_OF(full)] : number;
}

/* The instruction of GLSL.std.450 that will do for a function, or 0. */
static uint32_t glsl_equal(uint32_t number, bool is_native) {
    switch (number) {
    case OpenCl_ceil: return GlslCeil;
    case OpenCl_floor: return GlslFloor;
    case OpenCl_rint: return GlslRoundEven;
    case OpenCl_trunc: return GlslTrunc;
    case OpenCl_fabs: return GlslFAbs;
    case OpenCl_sqrt: return GlslSqrt;
    case OpenCl_rsqrt: return GlslInverseSqrt;
    case OpenCl_fmax:
    case OpenCl_fmax_common: return GlslNMax;
    case OpenCl_fmin:
    case OpenCl_fmin_common: return GlslNMin;
    case OpenCl_fclamp: return GlslNClamp;
    case OpenCl_ldexp: return GlslLdexp;
    case OpenCl_degrees: return GlslDegrees;
    case OpenCl_radians: return GlslRadians;
    case OpenCl_step: return GlslStep;
    case OpenCl_smoothstep: return GlslSmoothStep;
    case OpenCl_sin: return is_native ? GlslSin : 0;
    case OpenCl_cos: return is_native ? GlslCos : 0;
    case OpenCl_tan: return is_native ? GlslTan : 0;
    case OpenCl_exp: return is_native ? GlslExp : 0;
    case OpenCl_exp2: return is_native ? GlslExp2 : 0;
    case OpenCl_log: return is_native ? GlslLog : 0;
    case OpenCl_log2: return is_native ? GlslLog2 : 0;
    case OpenCl_powr: return is_native ? GlslPow : 0;
    default: return 0;
    }
}

static MirOperand round_away(Emitter *out, MirOperand x) {
    const MirOperand size = unary(out, MIR_FABS, x), whole = unary(out, MIR_TRUNC, size);
    const MirOperand goes_up = real_with(out, MIR_FLE, 0.5, binary(out, MIR_FSUB, size, whole));
    return real_copy_sign(out, real_select(out, goes_up, with_real(out, MIR_FADD, whole, 1), whole), x);
}

static MirOperand by_magnitude(Emitter *out, MirOperand x, MirOperand y, bool takes_larger) {
    const MirOperand sizes[] = {unary(out, MIR_FABS, x), unary(out, MIR_FABS, y)};
    const MirOperand tie = binary(out, takes_larger ? MIR_FMAX_NUMBER : MIR_FMIN_NUMBER, x, y);
    const MirOperand second =
        real_select(out, binary(out, MIR_FLT, sizes[!takes_larger], sizes[takes_larger]), y, tie);
    return real_select(out, binary(out, MIR_FLT, sizes[takes_larger], sizes[!takes_larger]), x, second);
}

static MirOperand fraction_above_floor(Emitter *out, MirOperand x, uint32_t width) {
    const double below_one = float_from_bits(float_to_bits(1, width) - 1, width);
    const MirOperand rest =
        real_with(out, MIR_FMIN, below_one, binary(out, MIR_FSUB, x, unary(out, MIR_FLOOR, x)));
    const MirOperand is_infinite = real_is_infinite(out, x);
    const MirOperand is_edge = binary(out, MIR_OR, is_infinite, with_real(out, MIR_FEQ, x, 0));
    return real_select(out, is_edge, real_copy_sign(out, real_constant(out, x, 0), x), rest);
}

static Bits exponent_of(const Lane *lane, MirOperand x, bool is_integer) {
    Emitter *const out = lane->out;
    MirOperand exponent;
    real_split(out, x, &exponent);
    exponent = with_constant(out, MIR_SUB, exponent, 1);
    const MirOperand is_zero = with_real(out, MIR_FEQ, x, 0), is_finite = real_is_finite(out, x);
    if (is_integer) {
        const MirOperand bounded = choose(out, is_finite, exponent, mir_immediate(INT32_MAX));
        return signed_result(lane, choose(out, is_zero, mir_immediate((uint32_t)INT32_MIN), bounded));
    }
    const MirOperand real = real_from_bits(
        out, integer_to_float(out, word_bits(exponent), true, real_width(out, x), FPRoundingModeRTE));
    const MirOperand bounded = real_select(out, is_finite, real, unary(out, MIR_FABS, x));
    return real_result(lane, real_select(out, is_zero, real_constant(out, x, -INFINITY), bounded));
}

static Bits next_after(const Lane *lane) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0), y = lane_real(lane, 1);
    const Bits from = lane->operands[0], to = lane->operands[1];
    const MirOperand rises = binary(out, MIR_FLT, x, y);
    const MirOperand moves = binary(out, MIR_OR, rises, binary(out, MIR_FLT, y, x));
    const MirOperand shrinks = binary(out, MIR_EQ, rises, integer_is_negative(out, from));
    const Bits step =
        integer_resize(out, word_bits(with_constant(out, MIR_OR, shrinks, 1)), from.width, true);
    const Bits least =
        integer_with(out, MIR_OR, integer_with(out, MIR_AND, to, ~width_mask(to.width - 1)), 1);
    const Bits stepped = integer_op(out, MIR_ADD, from, step);
    const Bits moved = integer_select(out, with_real(out, MIR_FEQ, x, 0), least, stepped);
    return integer_select(out, moves, moved, integer_select(out, is_nan(out, x), from, to));
}

/* The product is exact in a float, and Knuth's two-sum gives what the sum loses. Rounding that sum to odd
 * makes the rounding to a half the only one that counts. */
static Bits fused_halves(const Lane *lane) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0), y = lane_real(lane, 1), addend = lane_real(lane, 2);
    const MirOperand product = binary(out, MIR_FMUL, x, y), sum = binary(out, MIR_FADD, product, addend);
    const MirOperand added = binary(out, MIR_FSUB, sum, product);
    const MirOperand product_lost = binary(out, MIR_FSUB, product, binary(out, MIR_FSUB, sum, added));
    const MirOperand lost = binary(out, MIR_FADD, product_lost, binary(out, MIR_FSUB, addend, added));
    const MirOperand is_inexact = real_with(out, MIR_FLT, 0, unary(out, MIR_FABS, lost));
    const MirOperand went_outward = with_constant(out, MIR_SAR, binary(out, MIR_XOR, lost, sum), 31);
    const MirOperand odd = with_constant(out, MIR_OR, binary(out, MIR_ADD, sum, went_outward), 1);
    return real_result(lane, choose(out, is_inexact, odd, sum));
}

static MirOperand inexact_function(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0);
    if (number == OpenCl_sin || number == OpenCl_sincos || number == OpenCl_cos)
        return sine(out, x, number == OpenCl_cos);
    switch (real_width(out, x) == 32 ? number : UINT32_MAX) {
    case OpenCl_exp: return inline_exp(out, x, BASE_E);
    case OpenCl_exp2: return inline_exp(out, x, BASE_2);
    case OpenCl_exp10: return inline_exp(out, x, BASE_10);
    case OpenCl_log: return inline_log(out, x, BASE_E, true);
    case OpenCl_log2: return inline_log(out, x, BASE_2, true);
    case OpenCl_log10: return inline_log(out, x, BASE_10, true);
    default: return library_function(lane, number);
    }
}

static MirOperand real_function(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0);
    MirOperand other;
    switch (number) {
    case OpenCl_round: return round_away(out, x);
    case OpenCl_half_recip: return reciprocal(out, x);
    case OpenCl_maxmag:
    case OpenCl_minmag: return by_magnitude(out, x, lane_real(lane, 1), number == OpenCl_maxmag);
    case OpenCl_fract: return fraction_above_floor(out, x, lane->operands[0].width);
    case OpenCl_frexp: return real_split(out, x, &other);
    case OpenCl_modf: return real_fraction(out, x, &other);
    case OpenCl_fdim: {
        const MirOperand y = lane_real(lane, 1), difference = binary(out, MIR_FSUB, x, y);
        return real_select(out, binary(out, MIR_FLE, x, y), real_constant(out, x, 0), difference);
    }
    case OpenCl_mix: {
        const MirOperand span = binary(out, MIR_FSUB, lane_real(lane, 1), x);
        return multiply_add(out, span, lane_real(lane, 2), x);
    }
    case OpenCl_sign:
        other = real_copy_sign(out, real_constant(out, x, 1), x);
        other = real_select(out, with_real(out, MIR_FEQ, x, 0), x, other);
        return real_select(out, is_nan(out, x), real_constant(out, x, 0), other);
    default: return inexact_function(lane, number);
    }
}

Bits opencl_float_rule(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const bool is_native = number >= OpenCl_native_cos && number <= OpenCl_native_tan && lane->width < 64;
    number = full_function(number);
    if (glsl_equal(number, is_native))
        return glsl_rule(lane, glsl_equal(number, is_native));
    switch (number) {
    case OpenCl_fma: return lane->width == 16 ? fused_halves(lane) : apply_to_reals(lane, MIR_FMA, 3);
    case OpenCl_mad: return apply_to_reals(lane, MIR_FMAD, 3);
    case OpenCl_half_divide: return apply_to_reals(lane, MIR_FDIV, 2);
    case OpenCl_nan: return real_result(lane, float_constant(NAN));
    case OpenCl_nextafter: return next_after(lane);
    case OpenCl_ilogb:
    case OpenCl_logb: return exponent_of(lane, lane_real(lane, 0), number == OpenCl_ilogb);
    case OpenCl_copysign: {
        const uint64_t mask = width_mask(lane->width - 1);
        const Bits magnitude = integer_with(out, MIR_AND, lane_bits(lane, 0), mask);
        return integer_op(out, MIR_OR, magnitude, integer_with(out, MIR_AND, lane_bits(lane, 1), ~mask));
    }
    default: return real_result(lane, real_function(lane, number));
    }
}

/* The sign and the low seven bits of the quotient that a remainder is left by. */
static MirOperand quotient_bits(Emitter *out, MirOperand x, MirOperand y) {
    const MirOperand size = unary(out, MIR_FABS, y);
    const MirOperand reduced =
        CALL_TWO(out, fmod, unary(out, MIR_FABS, x), with_real(out, MIR_FMUL, size, 128));
    const MirOperand rest = binary(out, MIR_FDIV, CALL_TWO(out, remainder, reduced, size), size);
    const MirOperand quotient =
        unary(out, MIR_ROUND_EVEN, binary(out, MIR_FSUB, binary(out, MIR_FDIV, reduced, size), rest));
    const Bits bits = integer_with(out, MIR_AND, real_to_saturated_integer(out, quotient, 32, true), 127);
    const MirOperand is_negative = real_sign_bit(out, x);
    return integer_negate_if(out, binary(out, MIR_XOR, is_negative, real_sign_bit(out, y)), bits).low;
}

/* The gamma function is negative between each negative odd number and the next. At a pole this gives 0. */
static MirOperand gamma_sign(Emitter *out, MirOperand x) {
    const MirOperand is_positive = real_with(out, MIR_FLT, 0, x);
    const MirOperand is_below = with_real(out, MIR_FLT, past_even(out, x), 0);
    const MirOperand is_whole = binary(out, MIR_FEQ, x, unary(out, MIR_FLOOR, x));
    const MirOperand left = choose(out, is_whole, mir_immediate(0), with_constant(out, MIR_OR, is_below, 1));
    return choose(out, is_positive, mir_immediate(1), left);
}

Bits opencl_stored_rule(const Lane *lane, uint32_t number) {
    Emitter *const out = lane->out;
    const MirOperand x = lane_real(lane, 0);
    MirOperand exponent;
    switch (number) {
    case OpenCl_fract: return apply_to_reals(lane, MIR_FLOOR, 1);
    case OpenCl_modf: return apply_to_reals(lane, MIR_TRUNC, 1);
    case OpenCl_sincos: return real_result(lane, sine(out, x, true));
    case OpenCl_frexp: real_split(out, x, &exponent); return signed_result(lane, exponent);
    case OpenCl_lgamma_r: return signed_result(lane, gamma_sign(out, x));
    default: {
        const MirOperand y = widened(out, lane_real(lane, 1));
        return signed_result(lane, quotient_bits(out, widened(out, x), y));
    }
    }
}
