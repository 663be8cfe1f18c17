/* OpenCL.std, except printf. The half_ and native_ functions are as exact as the others. */
#include "base/os.h"
#include "interp/scalar.h"

#include <math.h>

/* sin(pi x) and cos(pi x), exact at multiples of a half. */
static double sin_pi(double x) {
    const double turn = remainder(x, 2);
    const double folded = fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn;
    return folded == 0 ? copysign(0, x) : sin(PI * folded);
}

static double cos_pi(double x) {
    return sin(PI * (0.5 - fabs(remainder(x, 2))));
}

static double root(double x, int64_t degree) {
    if (degree == 0 || (x < 0 && degree % 2 == 0))
        return NAN;
    const double magnitude = (double)powl(fabs(x), 1.0L / degree);
    return degree % 2 ? copysign(magnitude, x) : magnitude;
}

static double power_of_positive(double x, double y) {
    const bool is_invalid =
        x < 0 || isunordered(x, y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return is_invalid ? NAN : pow(fabs(x), y);
}

static uint64_t next_after(const Component *component) {
    const double x = component->real[0], y = component->real[1];
    if (isunordered(x, y) || x == y)
        return component->bits[isnan(x) ? 0 : 1];
    if (x == 0)
        return encode_real(copysign(0, y), component->width) + 1;
    return (x < y) == (x > 0) ? component->bits[0] + 1 : component->bits[0] - 1;
}

static bool transcendental_rule(Component *component, uint32_t number) {
    const double x = component->real[0], y = component->real[1];
    int sign;
    switch (number) {
    case OpenCl_acos: return give_real(component, acos(x));
    case OpenCl_acosh: return give_real(component, acosh(x));
    case OpenCl_acospi: return give_real(component, acos(x) / PI);
    case OpenCl_asin: return give_real(component, asin(x));
    case OpenCl_asinh: return give_real(component, asinh(x));
    case OpenCl_asinpi: return give_real(component, asin(x) / PI);
    case OpenCl_atan: return give_real(component, atan(x));
    case OpenCl_atan2: return give_real(component, atan2(x, y));
    case OpenCl_atanh: return give_real(component, atanh(x));
    case OpenCl_atanpi: return give_real(component, atan(x) / PI);
    case OpenCl_atan2pi: return give_real(component, atan2(x, y) / PI);
    case OpenCl_cbrt: return give_real(component, cbrt(x));
    case OpenCl_cos:
    case OpenCl_half_cos:
    case OpenCl_native_cos: return give_real(component, cos(x));
    case OpenCl_cosh: return give_real(component, cosh(x));
    case OpenCl_cospi: return give_real(component, cos_pi(x));
    case OpenCl_erfc: return give_real(component, erfc(x));
    case OpenCl_erf: return give_real(component, erf(x));
    case OpenCl_exp:
    case OpenCl_half_exp:
    case OpenCl_native_exp: return give_real(component, exp(x));
    case OpenCl_exp2:
    case OpenCl_half_exp2:
    case OpenCl_native_exp2: return give_real(component, exp2(x));
    case OpenCl_exp10:
    case OpenCl_half_exp10:
    case OpenCl_native_exp10: return give_real(component, pow(10, x));
    case OpenCl_expm1: return give_real(component, expm1(x));
    case OpenCl_hypot: return give_real(component, hypot(x, y));
    case OpenCl_lgamma:
    case OpenCl_lgamma_r: return give_real(component, os_log_gamma(x, &sign));
    case OpenCl_log:
    case OpenCl_half_log:
    case OpenCl_native_log: return give_real(component, log(x));
    case OpenCl_log2:
    case OpenCl_half_log2:
    case OpenCl_native_log2: return give_real(component, log2(x));
    case OpenCl_log10:
    case OpenCl_half_log10:
    case OpenCl_native_log10: return give_real(component, log10(x));
    case OpenCl_log1p: return give_real(component, log1p(x));
    case OpenCl_pow: return give_real(component, pow(x, y));
    case OpenCl_pown: return give_real(component, pow(x, (double)component->integer[1]));
    case OpenCl_powr:
    case OpenCl_half_powr:
    case OpenCl_native_powr: return give_real(component, power_of_positive(x, y));
    case OpenCl_rootn: return give_real(component, root(x, component->integer[1]));
    case OpenCl_rsqrt:
    case OpenCl_half_rsqrt:
    case OpenCl_native_rsqrt: return give_real(component, 1 / sqrt(x));
    case OpenCl_sin:
    case OpenCl_sincos:
    case OpenCl_half_sin:
    case OpenCl_native_sin: return give_real(component, sin(x));
    case OpenCl_sinh: return give_real(component, sinh(x));
    case OpenCl_sinpi: return give_real(component, sin_pi(x));
    case OpenCl_sqrt:
    case OpenCl_half_sqrt:
    case OpenCl_native_sqrt: return give_real(component, sqrt(x));
    case OpenCl_tan:
    case OpenCl_half_tan:
    case OpenCl_native_tan: return give_real(component, tan(x));
    case OpenCl_tanh: return give_real(component, tanh(x));
    case OpenCl_tanpi: return give_real(component, sin_pi(x) / cos_pi(x));
    case OpenCl_tgamma: return give_real(component, tgamma(x));
    default: return false;
    }
}

static bool float_rule(Component *component, uint32_t number) {
    const double x = component->real[0], y = component->real[1], z = component->real[2];
    const uint32_t width = component->width;
    const uint64_t magnitude = low_bits(component->bits[0], width - 1);
    int exponent;
    double whole;
    switch (number) {
    case OpenCl_ceil: return give_real(component, ceil(x));
    case OpenCl_floor: return give_real(component, floor(x));
    case OpenCl_rint: return give_real(component, nearbyint(x));
    case OpenCl_round: return give_real(component, round(x));
    case OpenCl_trunc: return give_real(component, trunc(x));
    case OpenCl_fabs: return give(component, magnitude);
    case OpenCl_copysign:
        return give(component, magnitude | (uint64_t)(component->integer[1] < 0) << (width - 1));
    case OpenCl_fdim: return give_real(component, fdim(x, y));
    case OpenCl_fma:
    case OpenCl_mad: return give_real(component, fused_multiply_add(x, y, z, width));
    case OpenCl_fmax:
    case OpenCl_fmax_common: return give_real(component, fmax(x, y));
    case OpenCl_fmin:
    case OpenCl_fmin_common: return give_real(component, fmin(x, y));
    case OpenCl_maxmag:
        return give_real(component, fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y));
    case OpenCl_minmag:
        return give_real(component, fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y));
    case OpenCl_fmod: return give_real(component, fmod(x, y));
    case OpenCl_remainder:
    case OpenCl_remquo: return give_real(component, remainder(x, y));
    case OpenCl_fract:
        if (x == 0 || !isfinite(x))
            return give_real(component, isinf(x) ? copysign(0, x) : x);
        return give_real(component, fmin(x - floor(x), decode_real(encode_real(1, width) - 1, width)));
    case OpenCl_frexp: return give_real(component, frexp(x, &exponent));
    case OpenCl_modf: return give_real(component, modf(x, &whole));
    case OpenCl_ilogb:
        return give(component, (uint64_t)(isnan(x) ? INT32_MAX : x == 0 ? INT32_MIN : ilogb(x)));
    case OpenCl_logb: return give_real(component, logb(x));
    case OpenCl_ldexp: return give_real(component, ldexp(x, (int)component->integer[1]));
    case OpenCl_nan: return give_real(component, NAN);
    case OpenCl_nextafter: return give(component, next_after(component));
    case OpenCl_half_divide:
    case OpenCl_native_divide: return give_real(component, x / y);
    case OpenCl_half_recip:
    case OpenCl_native_recip: return give_real(component, 1 / x);
    case OpenCl_fclamp: return give_real_if(component, !(y > z), fmin(fmax(x, y), z));
    case OpenCl_degrees: return give_real(component, x * (180 / PI));
    case OpenCl_radians: return give_real(component, x * (PI / 180));
    case OpenCl_mix: return give_real(component, x + (y - x) * z);
    case OpenCl_step: return give_real(component, y < x ? 0 : 1);
    case OpenCl_smoothstep: {
        const double t = fmin(fmax((z - x) / (y - x), 0), 1);
        return give_real_if(component, x < y, t * t * (3 - 2 * t));
    }
    case OpenCl_sign: return give_real(component, isnan(x) ? 0 : x == 0 ? x : copysign(1, x));
    default: return transcendental_rule(component, number);
    }
}

/* What the functions that take a pointer store through it. */
static bool stored_rule(Component *component, uint32_t number) {
    const double x = component->real[0], y = component->real[1];
    int integer = 0;
    switch (number) {
    case OpenCl_fract: return give_real(component, floor(x));
    case OpenCl_modf: return give_real(component, trunc(x));
    case OpenCl_sincos: return give_real(component, cos(x));
    case OpenCl_frexp: frexp(isfinite(x) ? x : 0, &integer); break;
    case OpenCl_lgamma_r: /* the sign is 0 at the poles */
        if (!(x <= 0 && x == floor(x)))
            os_log_gamma(x, &integer);
        break;
    default: { /* remquo: the sign and the low seven bits of the quotient */
        const double reduced = fmod(fabs(x), 128 * fabs(y));
        const double quotient = reduced / fabs(y) - remainder(reduced, fabs(y)) / fabs(y);
        integer = isfinite(quotient) ? (int)lrint(quotient) % 128 * (!signbit(x) == !signbit(y) ? 1 : -1) : 0;
    }
    }
    return give(component, (uint64_t)integer);
}

static bool run_with_pointer(Machine *machine, uint32_t number) {
    const uint32_t pointer = number == OpenCl_remquo ? 2 : 1;
    Cell cells[MOST_COMPONENTS];
    const Value stored = {cells, target_of(machine, argument(machine, pointer).type)};
    require(machine, stored.type->cell_count <= MOST_COMPONENTS &&
                         map_components(machine, stored_rule, number, stored));
    store_through(machine, pointer, cells, stored.type->cell_count);
    return map_components(machine, float_rule, number, result_of(machine));
}

/* a * b + c, or a * b - c, clamped to the result's range. It is exact in two words of the result's width. */
static bool saturate(Component *component, bool is_signed, uint64_t a, uint64_t b, uint64_t c,
                     bool subtracts) {
    const uint32_t width = component->width;
    const uint64_t ones = low_bits(UINT64_MAX, width);
    const uint64_t product = a * b & ones;
    const uint64_t extension = is_signed && as_signed(c, width) < 0 ? ones : 0;
    const uint64_t low = (subtracts ? product - c : product + c) & ones;
    const uint64_t carried = subtracts ? -(extension + (product < c)) : extension + (low < c);
    const uint64_t high = (high_product(a, b, width, is_signed) + carried) & ones;
    if (!is_signed)
        return give(component, !high ? low : subtracts ? 0 : ones);
    if (high == (as_signed(low, width) < 0 ? ones : 0))
        return give(component, low);
    return give(component, as_signed(high, width) < 0 ? ~(ones >> 1) : ones >> 1);
}

static bool integer_rule(Component *component, uint32_t number) {
    const uint64_t a = component->bits[0], b = component->bits[1], c = component->bits[2];
    const int64_t i = component->integer[0], j = component->integer[1], k = component->integer[2];
    const uint32_t width = component->width;
    switch (number) {
    case OpenCl_s_abs: return give(component, i < 0 ? -a : a);
    case OpenCl_u_abs: return give(component, a);
    case OpenCl_s_abs_diff: return give(component, i > j ? a - b : b - a);
    case OpenCl_u_abs_diff: return give(component, a > b ? a - b : b - a);
    case OpenCl_s_add_sat:
    case OpenCl_u_add_sat: return saturate(component, number == OpenCl_s_add_sat, a, 1, b, false);
    case OpenCl_s_sub_sat:
    case OpenCl_u_sub_sat: return saturate(component, number == OpenCl_s_sub_sat, a, 1, b, true);
    case OpenCl_s_mad_sat:
    case OpenCl_u_mad_sat: return saturate(component, number == OpenCl_s_mad_sat, a, b, c, false);
    case OpenCl_s_hadd: return give(component, (uint64_t)((i >> 1) + (j >> 1)) + (a & b & 1));
    case OpenCl_u_hadd: return give(component, (a >> 1) + (b >> 1) + (a & b & 1));
    case OpenCl_s_rhadd: return give(component, (uint64_t)((i >> 1) + (j >> 1)) + ((a | b) & 1));
    case OpenCl_u_rhadd: return give(component, (a >> 1) + (b >> 1) + ((a | b) & 1));
    case OpenCl_s_clamp: return give_if(component, j <= k, i < j ? b : i > k ? c : a);
    case OpenCl_u_clamp: return give_if(component, b <= c, a < b ? b : a > c ? c : a);
    case OpenCl_s_max: return give(component, i > j ? a : b);
    case OpenCl_u_max: return give(component, a > b ? a : b);
    case OpenCl_s_min: return give(component, i < j ? a : b);
    case OpenCl_u_min: return give(component, a < b ? a : b);
    case OpenCl_clz: return give(component, width - significant_bits(a));
    case OpenCl_ctz: return give(component, a ? significant_bits(a & -a) - 1 : width);
    case OpenCl_popcount: return give(component, (uint64_t)count_ones(a));
    case OpenCl_rotate: return give(component, a << b % width | a >> (width - b % width) % width);
    case OpenCl_s_upsample:
    case OpenCl_u_upsample: return give(component, a << width / 2 | b);
    /* Those without a third operand read it as 0. */
    case OpenCl_s_mul_hi:
    case OpenCl_s_mad_hi: return give(component, high_product(a, b, width, true) + c);
    case OpenCl_u_mul_hi:
    case OpenCl_u_mad_hi: return give(component, high_product(a, b, width, false) + c);
    case OpenCl_s_mul24:
    case OpenCl_s_mad24:
        return give(component,
                    (uint64_t)(as_signed(low_bits(a, 24), 24) * as_signed(low_bits(b, 24), 24)) + c);
    case OpenCl_u_mul24:
    case OpenCl_u_mad24: return give(component, low_bits(a, 24) * low_bits(b, 24) + c);
    case OpenCl_bitselect: return give(component, (a & ~c) | (b & c));
    default: return float_rule(component, number);
    }
}

/* A scalar condition is true if it is not 0, and a vector's component if its highest bit is set. */
static bool select_components(const Machine *machine) {
    const Value result = result_of(machine), condition = argument(machine, 2);
    for (uint64_t index = 0; index < result.type->cell_count; index++) {
        const Cell choice = *cell_at(condition, index);
        const bool is_true =
            condition.type->is_scalar ? choice.bits != 0 : as_signed(choice.bits, condition.type->width) < 0;
        result.cells[index] = *cell_at(argument(machine, is_true), index);
        result.cells[index].undefined |= choice.undefined ? UINT64_MAX : 0;
    }
    return true;
}

static bool shuffle(const Machine *machine, uint32_t sources) {
    const Value result = result_of(machine), mask = argument(machine, sources);
    const uint64_t count = argument(machine, 0).type->cell_count;
    require(machine, count);
    for (uint64_t index = 0; index < result.type->cell_count; index++) {
        const Cell choice = *cell_at(mask, index);
        result.cells[index] =
            *cell_at(argument(machine, (uint32_t)(choice.bits / count % sources)), choice.bits % count);
        result.cells[index].undefined |= choice.undefined ? UINT64_MAX : 0;
    }
    return true;
}

/* The vload and vstore families. `is_aligned` gives three components the room of four. */
static bool transfer_vector(Machine *machine, bool is_store, bool is_aligned) {
    enum { STORE_ROUNDING = 3 };
    const Value vector = is_store ? argument(machine, 0) : result_of(machine);
    const Cell offset = *argument(machine, is_store).cells;
    const Value base = argument(machine, is_store + 1);
    const Type *const element = target_of(machine, base.type);
    const uint64_t count = vector.type->cell_count;
    const uint32_t width = vector.type->width;
    const uint32_t mode = argument_count(machine) > STORE_ROUNDING ? literal_argument(machine, STORE_ROUNDING)
                                                                   : FPRoundingModeRTE;
    require(machine, element->is_scalar);
    for (uint64_t index = 0; index < count; index++) {
        Cell pointer = *base.cells;
        pointer.bits += (offset.bits * (is_aligned && count == 3 ? 4 : count) + index) * element->memory.size;
        pointer.bits = low_bits(pointer.bits, machine->pointer_width);
        pointer.undefined |= offset.undefined;
        Cell *const cell = &vector.cells[index];
        if (is_store) {
            Cell stored = *cell;
            if (element->width != width)
                stored = make_cell(encode_real(round_to_width(decode_real(cell->bits, width), 16, mode), 16),
                                   16, cell->undefined);
            store_value(machine, pointer, (Value){&stored, element});
        } else {
            load_value(machine, pointer, (Value){cell, element});
            if (element->width != width)
                *cell = make_cell(encode_real(decode_real(cell->bits, 16), width), width, cell->undefined);
        }
    }
    return true;
}

bool run_opencl(Machine *machine, uint32_t number) {
    switch (number) {
    case OpenCl_fract:
    case OpenCl_frexp:
    case OpenCl_lgamma_r:
    case OpenCl_modf:
    case OpenCl_remquo:
    case OpenCl_sincos: return run_with_pointer(machine, number);
    case OpenCl_length:
    case OpenCl_fast_length: return run_geometry(machine, GEOMETRY_LENGTH);
    case OpenCl_distance:
    case OpenCl_fast_distance: return run_geometry(machine, GEOMETRY_DISTANCE);
    case OpenCl_normalize:
    case OpenCl_fast_normalize: return run_geometry(machine, GEOMETRY_NORMALIZE);
    case OpenCl_cross: return run_geometry(machine, GEOMETRY_CROSS);
    case OpenCl_select: return select_components(machine);
    case OpenCl_shuffle: return shuffle(machine, 1);
    case OpenCl_shuffle2: return shuffle(machine, 2);
    case OpenCl_vloadn:
    case OpenCl_vload_half:
    case OpenCl_vload_halfn: return transfer_vector(machine, false, false);
    case OpenCl_vloada_halfn: return transfer_vector(machine, false, true);
    case OpenCl_vstoren:
    case OpenCl_vstore_half:
    case OpenCl_vstore_half_r:
    case OpenCl_vstore_halfn:
    case OpenCl_vstore_halfn_r: return transfer_vector(machine, true, false);
    case OpenCl_vstorea_halfn:
    case OpenCl_vstorea_halfn_r: return transfer_vector(machine, true, true);
    case OpenCl_printf:
        if (!machine->world)
            stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support printf");
        return false;
    case OpenCl_prefetch: return true;
    default: return map_components(machine, integer_rule, number, result_of(machine));
    }
}
