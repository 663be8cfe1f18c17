/* Floats of each width, and the ways of applying an operation to a value's scalars. */
#include "interp/scalar.h"

#include <float.h>
#include <math.h>

enum {
    HALF_FRACTION_BITS = 10,
    HALF_BIAS = 15,
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7C00,
    HALF_NAN = 0x7E00,
    DOUBLE_FRACTION_BITS = DBL_MANT_DIG - 1,
    DOUBLE_BIAS = DBL_MAX_EXP - 1
};

double decode_half(uint64_t bits) {
    const uint64_t exponent = (bits & HALF_INFINITY) >> HALF_FRACTION_BITS;
    const uint64_t fraction = low_bits(bits, HALF_FRACTION_BITS);
    /* In units of the smallest denormal. */
    const uint64_t units = exponent ? (fraction | 1U << HALF_FRACTION_BITS) << (exponent - 1) : fraction;
    double magnitude = (double)(int64_t)units * 0x1p-24;
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        magnitude = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

uint64_t encode_half(double value) {
    const uint64_t sign = signbit(value) ? HALF_SIGN : 0;
    const double magnitude = fabs(value);
    if (!(magnitude < 0x1p16))
        return sign | (isnan(magnitude) ? HALF_NAN : HALF_INFINITY);
    const int64_t own = (int64_t)(encode_real(magnitude, 64) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    const int64_t exponent = own < 1 - HALF_BIAS ? 1 - HALF_BIAS : own;
    /* Added to a double whose last place is the half's, it is rounded, and its digits are the sum's lowest.
     */
    const uint64_t large = (uint64_t)(exponent - HALF_FRACTION_BITS + DOUBLE_FRACTION_BITS + DOUBLE_BIAS)
                           << DOUBLE_FRACTION_BITS;
    const uint64_t digits = encode_real(magnitude + decode_real(large, 64), 64) - large;
    /* The leading bit of a normal number adds the 1 that its exponent field lacks here. */
    return sign | (((uint64_t)(exponent + HALF_BIAS - 1) << HALF_FRACTION_BITS) + digits);
}

double round_to_whole(double value, uint32_t mode) {
    switch (mode) {
    case FPRoundingModeRTZ: return trunc(value);
    case FPRoundingModeRTP: return ceil(value);
    case FPRoundingModeRTN: return floor(value);
    default: return nearbyint(value);
    }
}

double round_to_width(double value, uint32_t width, uint32_t mode) {
    if (value == 0 || !isfinite(value))
        return value;
    const int fraction_bits = width == 16   ? HALF_FRACTION_BITS
                              : width == 32 ? FLT_MANT_DIG - 1
                                            : DBL_MANT_DIG - 1;
    const int bias = width == 16 ? HALF_BIAS : width == 32 ? FLT_MAX_EXP - 1 : DBL_MAX_EXP - 1;
    const int unit = (ilogb(value) > -bias ? ilogb(value) : 1 - bias) - fraction_bits;
    const double rounded = ldexp(round_to_whole(ldexp(value, -unit), mode), unit);
    const double largest = ldexp(2 - ldexp(1, -fraction_bits), bias);
    if (fabs(rounded) <= largest)
        return rounded;
    const bool overflows =
        mode == FPRoundingModeRTE || mode == (value > 0 ? FPRoundingModeRTP : FPRoundingModeRTN);
    return copysign(overflows ? INFINITY : largest, value > 0 ? 1 : -1);
}

double fused_multiply_add(double a, double b, double c, uint32_t width) {
    return width == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

uint64_t high_product(uint64_t left, uint64_t right, uint32_t width, bool is_signed) {
    uint64_t high;
    if (width < 64) {
        high = left * right >> width;
    } else {
        const uint64_t lowest = low_bits(left, 32) * low_bits(right, 32);
        const uint64_t middle = (left >> 32) * low_bits(right, 32) + (lowest >> 32);
        const uint64_t other = low_bits(left, 32) * (right >> 32) + low_bits(middle, 32);
        high = (left >> 32) * (right >> 32) + (middle >> 32) + (other >> 32);
    }
    if (is_signed)
        high -= (as_signed(left, width) < 0 ? right : 0) + (as_signed(right, width) < 0 ? left : 0);
    return low_bits(high, width);
}

bool map_components(Machine *machine, ComponentRule *rule, uint32_t operation, Value result) {
    Value operands[MOST_SCALAR_OPERANDS];
    uint32_t count = 0;
    for (; count < MOST_SCALAR_OPERANDS && has_cells(machine, count); count++)
        operands[count] = argument(machine, count);
    if (!count || !result.type->width || !operands[0].type->width)
        return false;
    static const Component blank;
    Component component = blank;
    component.instruction = machine->instruction;
    component.width = result.type->width;
    component.operand_width = operands[0].type->width;
    for (uint64_t index = 0; index < result.type->cell_count; index++) {
        bool from_finite = true;
        component.undefined = 0;
        component.is_real = false;
        for (uint32_t place = 0; place < count; place++) {
            const Type *const type = operands[place].type;
            const Cell *const cell = cell_at(operands[place], index);
            component.bits[place] = cell->bits;
            component.integer[place] = as_signed(cell->bits, type->width);
            component.unknown[place] = low_bits(cell->undefined, type->width);
            component.undefined |= component.unknown[place] ? UINT64_MAX : 0;
            if (type->is_float) {
                component.real[place] = real_operand(machine, cell->bits, type->width);
                from_finite &= isfinite(component.real[place]) != 0;
            }
        }
        if (!rule(&component, operation))
            return false;
        if (component.is_real)
            result.cells[index] = real_result(machine, component.real_result, component.width,
                                              component.undefined, from_finite);
        else
            result.cells[index] = (Cell){.bits = low_bits(component.result, component.width),
                                         .undefined = low_bits(component.undefined, component.width)};
    }
    return true;
}

Reals real_argument(const Machine *machine, uint32_t index) {
    const Value value = argument(machine, index);
    require(machine, value.type->is_float && value.type->cell_count <= MOST_COMPONENTS);
    Reals reals = {.count = (uint32_t)value.type->cell_count};
    for (uint32_t place = 0; place < reals.count; place++) {
        reals.at[place] = real_operand(machine, value.cells[place].bits, value.type->width);
        reals.undefined |= value.cells[place].undefined != 0;
    }
    return reals;
}

void set_real_result(const Machine *machine, const Reals *reals) {
    const Value result = result_of(machine);
    const uint32_t width = result.type->width;
    require(machine, result.type->cell_count == reals->count);
    for (uint32_t index = 0; index < reals->count; index++)
        result.cells[index] = real_result(machine, reals->at[index], width, reals->undefined, true);
}

/* Divides a vector by the power of two that brings its length near 1, and returns that exponent. */
static int rescale(Reals *vector) {
    double largest = 0;
    for (uint32_t index = 0; index < vector->count; index++)
        largest = fmax(largest, fabs(vector->at[index]));
    const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    for (uint32_t index = 0; index < vector->count; index++)
        vector->at[index] = ldexp(vector->at[index], -exponent);
    return exponent;
}

static double plain_length(const Reals *vector) {
    double sum = 0;
    for (uint32_t index = 0; index < vector->count; index++)
        sum += vector->at[index] * vector->at[index];
    return sqrt(sum);
}

/* OpenCL leaves a vector of zeros as it is, and where components are infinite, they alone give the direction.
 */
static void normalize(Reals *vector, bool is_opencl) {
    bool has_infinity = false;
    for (uint32_t index = 0; is_opencl && index < vector->count; index++)
        has_infinity |= isinf(vector->at[index]) != 0;
    for (double *part = vector->at; has_infinity && part < vector->at + vector->count; part++)
        *part = isinf(*part) ? copysign(1, *part) : 0 * *part;
    rescale(vector);
    const double length = plain_length(vector);
    for (uint32_t index = 0; index < vector->count; index++)
        vector->at[index] /= length == 0 && is_opencl ? 1 : length;
}

bool run_geometry(const Machine *machine, Geometry geometry) {
    const Reals left = real_argument(machine, 0);
    const bool has_two = geometry == GEOMETRY_DISTANCE || geometry == GEOMETRY_CROSS;
    const Reals right = has_two ? real_argument(machine, 1) : (Reals){0};
    Reals result = {.count = left.count, .undefined = left.undefined || right.undefined};
    for (uint32_t index = 0; index < left.count; index++)
        result.at[index] = left.at[index] - right.at[index];
    if (geometry == GEOMETRY_CROSS) {
        for (uint32_t index = 0; index < 3; index++)
            result.at[index] = left.at[(index + 1) % 3] * right.at[(index + 2) % 3] -
                               left.at[(index + 2) % 3] * right.at[(index + 1) % 3];
    } else if (geometry == GEOMETRY_NORMALIZE) {
        normalize(&result, machine->module->features.kernel);
    } else {
        const int exponent = rescale(&result);
        result.at[0] = ldexp(plain_length(&result), exponent);
        result.count = 1;
    }
    set_real_result(machine, &result);
    return true;
}

static double reduce_reals(Reduction reduction, double left, double right) {
    switch (reduction) {
    case REDUCE_MULTIPLY: return left * right;
    case REDUCE_MIN: return fmin(left, right);
    case REDUCE_MAX: return fmax(left, right);
    default: return left + right;
    }
}

static uint64_t reduce_integers(Reduction reduction, uint32_t width, uint64_t left, uint64_t right) {
    switch (reduction) {
    case REDUCE_SUBTRACT: return left - right;
    case REDUCE_MULTIPLY: return left * right;
    case REDUCE_MIN: return left < right ? left : right;
    case REDUCE_MAX: return left > right ? left : right;
    case REDUCE_SIGNED_MIN: return as_signed(left, width) < as_signed(right, width) ? left : right;
    case REDUCE_SIGNED_MAX: return as_signed(left, width) > as_signed(right, width) ? left : right;
    case REDUCE_AND: return left & right;
    case REDUCE_OR: return left | right;
    case REDUCE_XOR: return left ^ right;
    default: return left + right;
    }
}

Cell reduce_pair(Reduction reduction, const Type *type, Cell left, Cell right) {
    const uint32_t width = type->width;
    if (reduction == REDUCE_REPLACE)
        return right;
    const uint64_t bits = type->is_float ? encode_real(reduce_reals(reduction, decode_real(left.bits, width),
                                                                    decode_real(right.bits, width)),
                                                       width)
                                         : reduce_integers(reduction, width, left.bits, right.bits);
    return make_cell(bits, width, left.undefined || right.undefined);
}

Cell reduction_identity(Reduction reduction, const Type *type) {
    const uint32_t width = type->width;
    const uint64_t ones = low_bits(UINT64_MAX, width);
    switch (reduction) {
    case REDUCE_MULTIPLY: return (Cell){.bits = type->is_float ? encode_real(1, width) : 1};
    case REDUCE_MIN: return (Cell){.bits = type->is_float ? encode_real(INFINITY, width) : ones};
    case REDUCE_MAX: return (Cell){.bits = type->is_float ? encode_real(-INFINITY, width) : 0};
    case REDUCE_SIGNED_MIN: return (Cell){.bits = ones >> 1};
    case REDUCE_SIGNED_MAX: return (Cell){.bits = ones ^ ones >> 1};
    case REDUCE_AND: return (Cell){.bits = ones};
    default: return (Cell){0};
    }
}
