/* Evaluates the instructions of GLSL.std.450 that take values and give a scalar, vector or matrix. */
#include "ir/evaluate_lanes.h"
#include "spirv/generated/enums.h"

enum { MOST_OPERANDS = 3, MOST_MATRIX_ROWS = 4 };

static const double degrees_in_radian = 57.295779513082320877;

/* ---- Integers ---- */

static int64_t highest_bit(uint64_t bits) {
    int64_t position = -1;
    for (; bits; bits >>= 1)
        position++;
    return position;
}

static bool integer_lane(uint32_t number, const uint64_t *x, uint32_t width, uint64_t *result) {
    const int64_t first = sign_extend(x[0], width);
    /* Flipping the sign bit turns the signed order into the unsigned one. */
    const bool is_signed = number == GlslSMin || number == GlslSMax || number == GlslSClamp;
    const uint64_t flip = (uint64_t)is_signed << (width - 1);
    const uint64_t lesser = (x[0] ^ flip) < (x[1] ^ flip) ? x[0] : x[1];
    const uint64_t greater = x[0] ^ x[1] ^ lesser;
    switch (number) {
    case GlslSAbs: *result = first < 0 ? 0 - x[0] : x[0]; return true;
    case GlslSSign: *result = first < 0 ? UINT64_MAX : first > 0; return true;
    case GlslFindILsb: *result = (uint64_t)highest_bit(x[0] & (0 - x[0])); return true;
    case GlslFindUMsb: *result = (uint64_t)highest_bit(x[0]); return true;
    case GlslFindSMsb: *result = (uint64_t)highest_bit((uint64_t)(first < 0 ? ~first : first)); return true;
    case GlslUMin:
    case GlslSMin: *result = lesser; return true;
    case GlslUMax:
    case GlslSMax: *result = greater; return true;
    default:
        *result = (greater ^ flip) < (x[2] ^ flip) ? greater : x[2];
        return (x[1] ^ flip) <= (x[2] ^ flip);
    }
}

static bool map_integers(uint32_t number, const Datum *operands, uint32_t count, uint32_t wanted,
                         Datum *result) {
    const Shape shape = result->shape;
    if (!is_vector(shape, SCALAR_INTEGER, shape.rows) || !operands_are(operands, count, wanted, shape))
        return false;
    for (uint32_t lane = 0; lane < shape.rows; lane++) {
        uint64_t x[MOST_OPERANDS] = {0};
        for (uint32_t i = 0; i < count; i++)
            x[i] = operands[i].lanes[lane];
        if (!integer_lane(number, x, shape.width, &result->lanes[lane]))
            return false;
        result->lanes[lane] &= width_mask(shape.width);
    }
    return true;
}

/* ---- Floats, lane by lane ---- */

static bool is_tie(double x) {
    return fabs(x - trunc(x)) == 0.5;
}

/* Each device breaks ties in its own way. */
static double round_nearest(Arithmetic *arithmetic, double x) {
    decline_if(arithmetic, is_tie(x));
    return round(x);
}

/* Devices disagree on whether -0 is less than +0. A NaN, which only NMin and its kin let through, loses. */
static double minimum(Arithmetic *arithmetic, double x, double y) {
    decline_if(arithmetic, x == y && !signbit(x) != !signbit(y));
    return isnan(x) || y < x ? y : x;
}

static double maximum(Arithmetic *arithmetic, double x, double y) {
    return -minimum(arithmetic, -x, -y);
}

/* Just below an integer the difference rounds to 1, which some devices replace by the float before it. */
static double fraction(Arithmetic *arithmetic, double x) {
    const double value = rounded(arithmetic, x - floor(x));
    decline_if(arithmetic, value == 1);
    return value;
}

/* A device may fuse or not. The sum of two halves' product and a third is never close enough to a tie for a
 * double's rounding to matter; that of floats can be. */
static double multiply_add(Arithmetic *arithmetic, double a, double b, double c) {
    const double fused =
        rounded(arithmetic, arithmetic->width == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c));
    if (fused != rounded(arithmetic, rounded(arithmetic, a * b) + c))
        approximate(arithmetic);
    return fused;
}

static double smooth_step(Arithmetic *arithmetic, double low, double high, double x) {
    decline_if(arithmetic, low >= high);
    const double t = fmin(fmax(rounded(arithmetic, x - low) / rounded(arithmetic, high - low), 0), 1);
    return t * t * (3 - 2 * t);
}

/* An argument outside the domain mostly gives a NaN or an infinity, which the caller declines. */
static double approximate_lane(Arithmetic *arithmetic, uint32_t number, const double *x) {
    approximate(arithmetic);
    decline_if(arithmetic, isinf(x[0]) || isinf(x[1]) || isinf(x[2]));
    switch (number) {
    case GlslRadians: return x[0] / degrees_in_radian;
    case GlslDegrees: return x[0] * degrees_in_radian;
    case GlslSin: return sin(x[0]);
    case GlslCos: return cos(x[0]);
    case GlslTan: return tan(x[0]);
    case GlslAsin: return asin(x[0]);
    case GlslAcos: return acos(x[0]);
    case GlslAtan: return atan(x[0]);
    case GlslSinh: return sinh(x[0]);
    case GlslCosh: return cosh(x[0]);
    case GlslTanh: return tanh(x[0]);
    case GlslAsinh: return asinh(x[0]);
    case GlslAcosh: return acosh(x[0]);
    case GlslAtanh: return atanh(x[0]);
    case GlslExp: return exp(x[0]);
    case GlslLog: return log(x[0]);
    case GlslExp2: return exp2(x[0]);
    case GlslLog2: return log2(x[0]);
    case GlslSqrt: return sqrt(x[0]);
    case GlslInverseSqrt: return 1 / sqrt(x[0]);
    case GlslAtan2: decline_if(arithmetic, x[0] == 0 && x[1] <= 0); return atan2(x[0], x[1]);
    case GlslPow: decline_if(arithmetic, x[0] < 0 || (x[0] == 0 && x[1] <= 0)); return pow(fabs(x[0]), x[1]);
    case GlslSmoothStep: return smooth_step(arithmetic, x[0], x[1], x[2]);
    default: /* FMix */
        return rounded(arithmetic, x[0] * rounded(arithmetic, 1 - x[2])) + rounded(arithmetic, x[1] * x[2]);
    }
}

static double function_lane(Arithmetic *arithmetic, uint32_t number, const double *x) {
    switch (number) {
    case GlslRound: return round_nearest(arithmetic, x[0]);
    case GlslRoundEven: return is_tie(x[0]) ? 2 * round(x[0] / 2) : round(x[0]);
    case GlslTrunc: return trunc(x[0]);
    case GlslFloor: return floor(x[0]);
    case GlslCeil: return ceil(x[0]);
    case GlslFract: return fraction(arithmetic, x[0]);
    case GlslFAbs: return fabs(x[0]);
    case GlslFSign: decline_if(arithmetic, x[0] == 0 && signbit(x[0])); return (x[0] > 0) - (x[0] < 0);
    case GlslStep: return x[1] < x[0] ? 0 : 1;
    case GlslFMin:
    case GlslNMin: return minimum(arithmetic, x[0], x[1]);
    case GlslFMax:
    case GlslNMax: return maximum(arithmetic, x[0], x[1]);
    case GlslFClamp:
    case GlslNClamp:
        decline_if(arithmetic, x[1] > x[2]);
        return minimum(arithmetic, maximum(arithmetic, x[0], x[1]), x[2]);
    case GlslFma: return multiply_add(arithmetic, x[0], x[1], x[2]);
    default: return approximate_lane(arithmetic, number, x);
    }
}

static bool is_quiet_nan(uint64_t bits, uint32_t width) {
    const uint64_t pattern = width_mask(width - 1) & ~width_mask(fraction_width(width) - 1);
    return (bits & pattern) == pattern;
}

static bool map_floats(uint32_t number, const Datum *operands, uint32_t count, uint32_t wanted,
                       Exactness exactness, Datum *result) {
    const Shape shape = result->shape;
    if (!is_vector(shape, SCALAR_FLOAT, shape.rows) || !operands_are(operands, count, wanted, shape))
        return false;
    const bool takes_nans = number == GlslNMin || number == GlslNMax || number == GlslNClamp;
    Arithmetic arithmetic = start_arithmetic(shape.width, exactness);
    for (uint32_t lane = 0; lane < shape.rows; lane++) {
        double x[MOST_OPERANDS] = {0};
        for (uint32_t i = 0; i < count; i++)
            x[i] = takes_nans && is_quiet_nan(operands[i].lanes[lane], shape.width)
                       ? NAN
                       : read_float(&arithmetic, &operands[i], lane);
        result->lanes[lane] = float_lane(&arithmetic, function_lane(&arithmetic, number, x));
    }
    return !arithmetic.declined;
}

/* A device may build the power of two first, so it must be a normal float. Overflow is undefined. */
static bool load_exponent(const Datum *operands, Exactness exactness, Datum *result) {
    const Shape shape = result->shape;
    if (!is_vector(shape, SCALAR_FLOAT, shape.rows) || !same_shape(operands[0].shape, shape) ||
        !is_vector(operands[1].shape, SCALAR_INTEGER, shape.rows))
        return false;
    Arithmetic arithmetic = start_arithmetic(shape.width, exactness);
    const int64_t least = ilogb(least_normal(shape.width));
    for (uint32_t lane = 0; lane < shape.rows; lane++) {
        const int64_t exponent = sign_extend(operands[1].lanes[lane], operands[1].shape.width);
        if (exponent < least || exponent > 1 - least)
            return false;
        const double value =
            rounded(&arithmetic, ldexp(read_float(&arithmetic, operands, lane), (int)exponent));
        decline_if(&arithmetic, isinf(value));
        result->lanes[lane] = float_lane(&arithmetic, value);
    }
    return !arithmetic.declined;
}

/* ---- Packing ---- */

typedef enum { FIELD_UNSIGNED_NORMALIZED, FIELD_SIGNED_NORMALIZED, FIELD_HALF } Field;

static bool is_packing(Shape word, Shape vector, uint32_t fields) {
    return same_shape(word, (Shape){SCALAR_INTEGER, 32, 1, 1}) &&
           same_shape(vector, (Shape){SCALAR_FLOAT, 32, (uint8_t)fields, 1});
}

/* The integer that stands for 1.0 in a normalized field. */
static double field_unit(Field field, uint32_t width) {
    return (double)width_mask(field == FIELD_SIGNED_NORMALIZED ? width - 1 : width);
}

static bool pack(Field field, uint32_t fields, const Datum *operand, Exactness exactness, Datum *result) {
    if (!is_packing(result->shape, operand->shape, fields))
        return false;
    const uint32_t width = 32 / fields;
    Arithmetic arithmetic = start_arithmetic(field == FIELD_HALF ? 16 : 32, exactness);
    uint64_t word = 0;
    for (uint32_t lane = 0; lane < fields; lane++) {
        const double x = read_float(&arithmetic, operand, lane);
        uint64_t bits = 0;
        if (field == FIELD_HALF) {
            bits = converted_lane(&arithmetic, x);
        } else {
            const double clamped = fmin(fmax(x, field == FIELD_SIGNED_NORMALIZED ? -1 : 0), 1);
            const double scaled = rounded(&arithmetic, clamped * field_unit(field, width));
            bits = (uint64_t)(int64_t)round_nearest(&arithmetic, scaled) & width_mask(width);
        }
        word |= bits << lane * width;
    }
    result->lanes[0] = word;
    return !arithmetic.declined;
}

static bool unpack(Field field, uint32_t fields, const Datum *operand, Exactness exactness, Datum *result) {
    if (!is_packing(operand->shape, result->shape, fields))
        return false;
    const uint32_t width = 32 / fields;
    Arithmetic arithmetic = start_arithmetic(32, exactness);
    for (uint32_t lane = 0; lane < fields; lane++) {
        const uint64_t bits = operand->lanes[0] >> lane * width & width_mask(width);
        double value = 0;
        if (field == FIELD_HALF) {
            decline_if(&arithmetic, is_denormal(bits, 16));
            value = float_from_bits(bits, 16);
        } else {
            const int64_t units = field == FIELD_SIGNED_NORMALIZED ? sign_extend(bits, width) : (int64_t)bits;
            value = fmax((double)units / field_unit(field, width), -1);
            if (value != trunc(value))
                approximate(&arithmetic);
        }
        result->lanes[lane] = float_lane(&arithmetic, value);
    }
    return !arithmetic.declined;
}

/* Packing a NaN or an infinity leaves the result unspecified. */
static bool pack_double(const Datum *operand, Exactness exactness, Datum *result) {
    return same_shape(operand->shape, (Shape){SCALAR_INTEGER, 32, 2, 1}) &&
           is_vector(result->shape, SCALAR_FLOAT, 1) &&
           evaluate_core(OpBitcast, operand, 1, exactness, result) &&
           isfinite(float_from_bits(result->lanes[0], 64));
}

static bool unpack_double(const Datum *operand, Exactness exactness, Datum *result) {
    return is_vector(operand->shape, SCALAR_FLOAT, 1) &&
           same_shape(result->shape, (Shape){SCALAR_INTEGER, 32, 2, 1}) &&
           evaluate_core(OpBitcast, operand, 1, exactness, result);
}

/* ---- Geometry ---- */

static double length(Arithmetic *arithmetic, const double *x, uint32_t rows) {
    return sqrt(dot_product(arithmetic, x, 1, x, rows));
}

static double refract_lane(Arithmetic *arithmetic, double incident, double normal, double cosine,
                           double ratio) {
    const double k = 1 - rounded(arithmetic, ratio * ratio * (1 - cosine * cosine));
    return k < 0 ? 0 : ratio * incident - (ratio * cosine + sqrt(k)) * normal;
}

static double geometry_lane(Arithmetic *arithmetic, uint32_t number, const double *x, const double *y,
                            const double *z, uint32_t rows, uint32_t lane) {
    switch (number) {
    case GlslLength: return length(arithmetic, x, rows);
    case GlslDistance: {
        double difference[MOST_LANES] = {0};
        for (uint32_t i = 0; i < rows; i++)
            difference[i] = rounded(arithmetic, x[i] - y[i]);
        return length(arithmetic, difference, rows);
    }
    case GlslNormalize: return x[lane] / length(arithmetic, x, rows);
    case GlslCross: {
        const uint32_t next = (lane + 1) % 3;
        const uint32_t last = (lane + 2) % 3;
        return rounded(arithmetic, x[next] * y[last]) - rounded(arithmetic, y[next] * x[last]);
    }
    case GlslFaceForward: return dot_product(arithmetic, z, 1, y, rows) < 0 ? x[lane] : -x[lane];
    case GlslReflect:
        return x[lane] - rounded(arithmetic, 2 * dot_product(arithmetic, y, 1, x, rows) * y[lane]);
    default: return refract_lane(arithmetic, x[lane], y[lane], dot_product(arithmetic, y, 1, x, rows), z[0]);
    }
}

static bool geometry(uint32_t number, const Datum *operands, uint32_t count, uint32_t wanted,
                     Exactness exactness, Datum *result) {
    const Shape vector = operands[0].shape;
    const uint32_t vectors = number == GlslRefract ? 2 : wanted;
    const bool gives_scalar = number == GlslLength || number == GlslDistance;
    if (count != wanted || !is_vector(vector, SCALAR_FLOAT, number == GlslCross ? 3 : vector.rows) ||
        !operands_are(operands, vectors, vectors, vector) ||
        (number == GlslRefract && !is_vector(operands[2].shape, SCALAR_FLOAT, 1)) ||
        !same_shape(result->shape, gives_scalar ? resized(vector, 1, 1) : vector))
        return false;
    Arithmetic arithmetic = start_arithmetic(vector.width, exactness);
    approximate(&arithmetic);
    double x[MOST_OPERANDS][MOST_LANES] = {{0}};
    for (uint32_t i = 0; i < count; i++)
        read_floats(&arithmetic, &operands[i], x[i]);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++)
        result->lanes[lane] =
            float_lane(&arithmetic, geometry_lane(&arithmetic, number, x[0], x[1], x[2], vector.rows, lane));
    return !arithmetic.declined;
}

/* ---- Square matrices ---- */

static double determinant(Arithmetic *arithmetic, const double *matrix, uint32_t size);

static double cofactor(Arithmetic *arithmetic, const double *matrix, uint32_t size, uint32_t row,
                       uint32_t column) {
    double rest[MOST_LANES] = {0};
    uint32_t kept = 0;
    for (uint32_t lane = 0; lane < size * size; lane++)
        if (lane % size != row && lane / size != column)
            rest[kept++] = matrix[lane];
    const double value = size == 1 ? 1 : determinant(arithmetic, rest, size - 1);
    return (row + column) % 2 ? -value : value;
}

static double determinant(Arithmetic *arithmetic, const double *matrix, uint32_t size) {
    double cofactors[MOST_MATRIX_ROWS] = {0};
    for (uint32_t row = 0; row < size; row++)
        cofactors[row] = cofactor(arithmetic, matrix, size, row, 0);
    return dot_product(arithmetic, matrix, 1, cofactors, size);
}

static bool square_matrix(uint32_t number, const Datum *operand, Exactness exactness, Datum *result) {
    const Shape shape = operand->shape;
    const uint32_t size = shape.rows;
    if (shape.kind != SCALAR_FLOAT || shape.columns != size ||
        !same_shape(result->shape, number == GlslDeterminant ? resized(shape, 1, 1) : shape))
        return false;
    Arithmetic arithmetic = start_arithmetic(shape.width, exactness);
    approximate(&arithmetic);
    double matrix[MOST_LANES] = {0};
    read_floats(&arithmetic, operand, matrix);
    const double whole = determinant(&arithmetic, matrix, size);
    if (number == GlslDeterminant)
        result->lanes[0] = float_lane(&arithmetic, whole);
    else
        for (uint32_t lane = 0; lane < size * size; lane++)
            result->lanes[lane] = float_lane(
                &arithmetic, cofactor(&arithmetic, matrix, size, lane / size, lane % size) / whole);
    return !arithmetic.declined;
}

bool evaluate_glsl(uint32_t number, const Datum *operands, uint32_t count, Exactness exactness,
                   Datum *result) {
    if (!all_supported(operands, count, result))
        return false;
    switch (number) {
    case GlslSAbs:
    case GlslSSign:
    case GlslFindILsb:
    case GlslFindUMsb:
    case GlslFindSMsb: return map_integers(number, operands, count, 1, result);
    case GlslUMin:
    case GlslSMin:
    case GlslUMax:
    case GlslSMax: return map_integers(number, operands, count, 2, result);
    case GlslUClamp:
    case GlslSClamp: return map_integers(number, operands, count, 3, result);

    case GlslRound:
    case GlslRoundEven:
    case GlslTrunc:
    case GlslFloor:
    case GlslCeil:
    case GlslFract:
    case GlslFAbs:
    case GlslFSign:
    case GlslRadians:
    case GlslDegrees:
    case GlslSin:
    case GlslCos:
    case GlslTan:
    case GlslAsin:
    case GlslAcos:
    case GlslAtan:
    case GlslSinh:
    case GlslCosh:
    case GlslTanh:
    case GlslAsinh:
    case GlslAcosh:
    case GlslAtanh:
    case GlslExp:
    case GlslLog:
    case GlslExp2:
    case GlslLog2:
    case GlslSqrt:
    case GlslInverseSqrt: return map_floats(number, operands, count, 1, exactness, result);
    case GlslAtan2:
    case GlslPow:
    case GlslStep:
    case GlslFMin:
    case GlslNMin:
    case GlslFMax:
    case GlslNMax: return map_floats(number, operands, count, 2, exactness, result);
    case GlslFClamp:
    case GlslNClamp:
    case GlslFMix:
    case GlslSmoothStep:
    case GlslFma: return map_floats(number, operands, count, 3, exactness, result);
    case GlslLdexp: return count == 2 && load_exponent(operands, exactness, result);

    case GlslPackUnorm4x8:
        return count == 1 && pack(FIELD_UNSIGNED_NORMALIZED, 4, operands, exactness, result);
    case GlslPackSnorm4x8: return count == 1 && pack(FIELD_SIGNED_NORMALIZED, 4, operands, exactness, result);
    case GlslPackUnorm2x16:
        return count == 1 && pack(FIELD_UNSIGNED_NORMALIZED, 2, operands, exactness, result);
    case GlslPackSnorm2x16:
        return count == 1 && pack(FIELD_SIGNED_NORMALIZED, 2, operands, exactness, result);
    case GlslPackHalf2x16: return count == 1 && pack(FIELD_HALF, 2, operands, exactness, result);
    case GlslPackDouble2x32: return count == 1 && pack_double(operands, exactness, result);
    case GlslUnpackUnorm4x8:
        return count == 1 && unpack(FIELD_UNSIGNED_NORMALIZED, 4, operands, exactness, result);
    case GlslUnpackSnorm4x8:
        return count == 1 && unpack(FIELD_SIGNED_NORMALIZED, 4, operands, exactness, result);
    case GlslUnpackUnorm2x16:
        return count == 1 && unpack(FIELD_UNSIGNED_NORMALIZED, 2, operands, exactness, result);
    case GlslUnpackSnorm2x16:
        return count == 1 && unpack(FIELD_SIGNED_NORMALIZED, 2, operands, exactness, result);
    case GlslUnpackHalf2x16: return count == 1 && unpack(FIELD_HALF, 2, operands, exactness, result);
    case GlslUnpackDouble2x32: return count == 1 && unpack_double(operands, exactness, result);

    case GlslLength:
    case GlslNormalize: return geometry(number, operands, count, 1, exactness, result);
    case GlslDistance:
    case GlslCross:
    case GlslReflect: return geometry(number, operands, count, 2, exactness, result);
    case GlslFaceForward:
    case GlslRefract: return geometry(number, operands, count, 3, exactness, result);
    case GlslDeterminant:
    case GlslMatrixInverse: return count == 1 && square_matrix(number, operands, exactness, result);
    default: return false;
    }
}
