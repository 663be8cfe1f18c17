/* GLSL.std.450. Outside its domain a function gives an undefined value. */
#include "interp/scalar.h"

#include <math.h>

static double clamp(double x, double low, double high) {
    return fmin(fmax(x, low), high);
}

static bool float_rule(Component *component, uint32_t number) {
    const double x = component->real[0], y = component->real[1], z = component->real[2];
    switch (number) {
    case GlslRound:
    case GlslRoundEven: return give_real(component, nearbyint(x));
    case GlslTrunc: return give_real(component, trunc(x));
    case GlslFAbs: return give(component, low_bits(component->bits[0], component->width - 1));
    case GlslFSign: return give_real(component, (x > 0) - (x < 0));
    case GlslFloor: return give_real(component, floor(x));
    case GlslCeil: return give_real(component, ceil(x));
    case GlslFract: return give_real(component, x - floor(x));
    case GlslRadians: return give_real(component, x * (PI / 180));
    case GlslDegrees: return give_real(component, x * (180 / PI));
    case GlslSin: return give_real(component, sin(x));
    case GlslCos: return give_real(component, cos(x));
    case GlslTan: return give_real(component, tan(x));
    case GlslAsin: return give_real_if(component, !(fabs(x) > 1), asin(x));
    case GlslAcos: return give_real_if(component, !(fabs(x) > 1), acos(x));
    case GlslAtan: return give_real(component, atan(x));
    case GlslSinh: return give_real(component, sinh(x));
    case GlslCosh: return give_real(component, cosh(x));
    case GlslTanh: return give_real(component, tanh(x));
    case GlslAsinh: return give_real(component, asinh(x));
    case GlslAcosh: return give_real_if(component, !(x < 1), acosh(x));
    case GlslAtanh: return give_real_if(component, !(fabs(x) >= 1), atanh(x));
    case GlslAtan2: return give_real_if(component, x != 0 || y != 0, atan2(x, y));
    case GlslPow: return give_real_if(component, !(x < 0 || (x == 0 && y <= 0)), pow(x, y));
    case GlslExp: return give_real(component, exp(x));
    case GlslLog: return give_real_if(component, !(x <= 0), log(x));
    case GlslExp2: return give_real(component, exp2(x));
    case GlslLog2: return give_real_if(component, !(x <= 0), log2(x));
    case GlslSqrt: return give_real_if(component, !(x < 0), sqrt(x));
    case GlslInverseSqrt: return give_real_if(component, !(x <= 0), 1 / sqrt(x));
    case GlslFMin:
    case GlslNMin: return give_real(component, fmin(x, y));
    case GlslFMax:
    case GlslNMax: return give_real(component, fmax(x, y));
    case GlslFClamp:
    case GlslNClamp: return give_real_if(component, !(y > z), clamp(x, y, z));
    case GlslFMix: return give_real(component, x * (1 - z) + y * z);
    case GlslStep: return give_real(component, y < x ? 0 : 1);
    case GlslSmoothStep: {
        const double t = clamp((z - x) / (y - x), 0, 1);
        return give_real_if(component, !(x >= y), t * t * (3 - 2 * t));
    }
    case GlslFma: return give_real(component, fused_multiply_add(x, y, z, component->width));
    case GlslLdexp:
        return give_real(component,
                         ldexp(x, (int)clamp((double)component->integer[1], INT16_MIN, INT16_MAX)));
    default: return false;
    }
}

static bool integer_rule(Component *component, uint32_t number) {
    const uint64_t a = component->bits[0], b = component->bits[1], c = component->bits[2];
    const int64_t i = component->integer[0], j = component->integer[1], k = component->integer[2];
    switch (number) {
    case GlslSAbs: return give(component, i < 0 ? -a : a);
    case GlslSSign: return give(component, (uint64_t)((i > 0) - (i < 0)));
    case GlslUMin: return give(component, a < b ? a : b);
    case GlslSMin: return give(component, i < j ? a : b);
    case GlslUMax: return give(component, a > b ? a : b);
    case GlslSMax: return give(component, i > j ? a : b);
    case GlslUClamp: return give_if(component, b <= c, a < b ? b : a > c ? c : a);
    case GlslSClamp: return give_if(component, j <= k, i < j ? b : i > k ? c : a);
    case GlslFindILsb: return give(component, (uint64_t)significant_bits(a & -a) - 1);
    case GlslFindUMsb: return give(component, (uint64_t)significant_bits(a) - 1);
    case GlslFindSMsb: return give(component, (uint64_t)significant_bits((uint64_t)(i < 0 ? ~i : i)) - 1);
    default: return false;
    }
}

/* Modf and Frexp: the second part goes through a pointer, or into the second member of a struct. */
static bool split(Machine *machine, bool is_frexp, bool is_struct) {
    const Value source = argument(machine, 0), result = result_of(machine);
    const Value first = is_struct ? part_of(machine, result, 0) : result;
    Cell stored[MOST_COMPONENTS];
    const Value second = is_struct ? part_of(machine, result, 1)
                                   : (Value){stored, target_of(machine, argument(machine, 1).type)};
    const uint64_t count = first.type->cell_count;
    const uint32_t width = source.type->width;
    require(machine, count <= MOST_COMPONENTS && second.type->cell_count == count);
    for (uint64_t index = 0; index < count; index++) {
        const Cell cell = *cell_at(source, index);
        const double x = decode_real(cell.bits, width);
        const bool undefined = cell.undefined || (is_frexp && !isfinite(x));
        int exponent = 0;
        double whole = 0;
        first.cells[index] =
            make_cell(encode_real(is_frexp ? frexp(x, &exponent) : modf(x, &whole), width), width, undefined);
        second.cells[index] = make_cell(is_frexp ? (uint64_t)exponent : encode_real(whole, width),
                                        second.type->width, undefined);
    }
    if (!is_struct)
        store_through(machine, 1, stored, count);
    return true;
}

typedef enum { PACKED_SNORM, PACKED_UNORM, PACKED_HALF } Packing;

static double packing_scale(Packing packing, uint32_t width) {
    return (double)low_bits(UINT64_MAX, packing == PACKED_SNORM ? width - 1 : width);
}

static bool pack(const Machine *machine, Packing packing, uint32_t width) {
    const Reals source = real_argument(machine, 0);
    uint64_t word = 0;
    for (uint32_t index = 0; index < 32 / width; index++) {
        const double x = source.at[index];
        const double scaled = clamp(x, packing == PACKED_SNORM ? -1 : 0, 1) * packing_scale(packing, width);
        const uint64_t field =
            packing == PACKED_HALF ? encode_real(x, width) : (uint64_t)lrintf((float)scaled);
        word |= low_bits(field, width) << index * width;
    }
    *result_of(machine).cells = make_cell(word, 32, source.undefined);
    return true;
}

static bool unpack(const Machine *machine, Packing packing, uint32_t width) {
    const Cell word = *argument(machine, 0).cells;
    Reals result = {.count = 32 / width, .undefined = word.undefined};
    for (uint32_t index = 0; index < result.count; index++) {
        const uint64_t field = low_bits(word.bits >> index * width, width);
        const double whole = packing == PACKED_SNORM ? (double)as_signed(field, width) : (double)field;
        result.at[index] = packing == PACKED_HALF ? decode_real(field, width)
                                                  : fmax(whole / packing_scale(packing, width), -1);
    }
    set_real_result(machine, &result);
    return true;
}

/* The determinant, signed as a cofactor, of a square matrix without one column and one row. */
static double cofactor(const double *matrix, uint32_t size, uint32_t column, uint32_t row);

static double determinant(const double *matrix, uint32_t size) {
    double sum = size ? 0 : 1;
    for (uint32_t row = 0; row < size; row++)
        sum += matrix[row] * cofactor(matrix, size, 0, row);
    return sum;
}

static double cofactor(const double *matrix, uint32_t size, uint32_t column, uint32_t row) {
    double minor[MOST_COMPONENTS] = {0};
    uint32_t count = 0;
    for (uint32_t index = 0; index < size * size; index++)
        if (index / size != column && index % size != row)
            minor[count++] = matrix[index];
    return ((column + row) % 2 ? -1 : 1) * determinant(minor, size - 1);
}

static bool run_square_matrix(const Machine *machine, bool inverts) {
    const Reals matrix = real_argument(machine, 0);
    const uint32_t size = (uint32_t)argument(machine, 0).type->member_count;
    require(machine, size && size * size == matrix.count);
    const double whole = determinant(matrix.at, size);
    Reals result = {{whole}, inverts ? matrix.count : 1, matrix.undefined || (inverts && whole == 0)};
    for (uint32_t column = 0; inverts && column < size; column++)
        for (uint32_t row = 0; row < size; row++)
            result.at[row * size + column] = cofactor(matrix.at, size, column, row) / whole;
    set_real_result(machine, &result);
    return true;
}

static double dot(const Reals *left, const Reals *right) {
    double sum = 0;
    for (uint32_t index = 0; index < left->count; index++)
        sum += left->at[index] * right->at[index];
    return sum;
}

/* FaceForward, Reflect and Refract each give a weighted sum of their first two arguments. */
static bool redirect(const Machine *machine, uint32_t number) {
    const Reals first = real_argument(machine, 0), second = real_argument(machine, 1);
    const Reals third = number == GlslReflect ? (Reals){0} : real_argument(machine, 2);
    const double cosine = dot(&first, &second);
    const double eta = third.at[0];
    const double k = 1 - eta * eta * (1 - cosine * cosine);
    Reals result = {.count = first.count,
                    .undefined = first.undefined || second.undefined || third.undefined};
    for (uint32_t index = 0; index < first.count; index++) {
        const double a = first.at[index], b = second.at[index];
        if (number == GlslFaceForward)
            result.at[index] = dot(&third, &second) < 0 ? a : -a;
        else if (number == GlslReflect)
            result.at[index] = a - 2 * cosine * b;
        else
            result.at[index] = k < 0 ? 0 : eta * a - (eta * cosine + sqrt(k)) * b;
    }
    set_real_result(machine, &result);
    return true;
}

bool run_glsl(Machine *machine, uint32_t number) {
    switch (number) {
    case GlslModf:
    case GlslModfStruct: return split(machine, false, number == GlslModfStruct);
    case GlslFrexp:
    case GlslFrexpStruct: return split(machine, true, number == GlslFrexpStruct);
    case GlslPackSnorm4x8: return pack(machine, PACKED_SNORM, 8);
    case GlslPackUnorm4x8: return pack(machine, PACKED_UNORM, 8);
    case GlslPackSnorm2x16: return pack(machine, PACKED_SNORM, 16);
    case GlslPackUnorm2x16: return pack(machine, PACKED_UNORM, 16);
    case GlslPackHalf2x16: return pack(machine, PACKED_HALF, 16);
    case GlslUnpackSnorm4x8: return unpack(machine, PACKED_SNORM, 8);
    case GlslUnpackUnorm4x8: return unpack(machine, PACKED_UNORM, 8);
    case GlslUnpackSnorm2x16: return unpack(machine, PACKED_SNORM, 16);
    case GlslUnpackUnorm2x16: return unpack(machine, PACKED_UNORM, 16);
    case GlslUnpackHalf2x16: return unpack(machine, PACKED_HALF, 16);
    case GlslPackDouble2x32:
    case GlslUnpackDouble2x32: return run_composite(machine, OpBitcast);
    case GlslDeterminant:
    case GlslMatrixInverse: return run_square_matrix(machine, number == GlslMatrixInverse);
    case GlslLength: return run_geometry(machine, GEOMETRY_LENGTH);
    case GlslDistance: return run_geometry(machine, GEOMETRY_DISTANCE);
    case GlslNormalize: return run_geometry(machine, GEOMETRY_NORMALIZE);
    case GlslCross: return run_geometry(machine, GEOMETRY_CROSS);
    case GlslFaceForward:
    case GlslReflect:
    case GlslRefract: return redirect(machine, number);
    default:
        return map_components(machine, float_rule, number, result_of(machine)) ||
               map_components(machine, integer_rule, number, result_of(machine));
    }
}
