/* What the two halves of the evaluator share: tests of shapes, and float arithmetic at a lane's width. */
#ifndef SPRY_IR_EVALUATE_LANES_H
#define SPRY_IR_EVALUATE_LANES_H

#include "base/number.h"
#include "ir/evaluate.h"

#include <math.h>

static inline uint32_t lane_count(Shape shape) {
    return (uint32_t)shape.rows * shape.columns;
}

/* The shape with the same kind of lane and other dimensions. */
static inline Shape resized(Shape shape, uint32_t rows, uint32_t columns) {
    return (Shape){shape.kind, shape.width, (uint8_t)rows, (uint8_t)columns};
}

static inline bool same_shape(Shape a, Shape b) {
    return a.kind == b.kind && a.width == b.width && a.rows == b.rows && a.columns == b.columns;
}

/* Whether it is a vector of `rows` lanes of that kind and any width. A scalar is a vector of one. */
static inline bool is_vector(Shape shape, ScalarKind kind, uint32_t rows) {
    return shape.kind == kind && shape.rows == rows && shape.columns == 1;
}

/* Whether there are `wanted` operands, all of one shape. */
static inline bool operands_are(const Datum *operands, uint32_t count, uint32_t wanted, Shape shape) {
    if (count != wanted)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!same_shape(operands[i].shape, shape))
            return false;
    return true;
}

/* Whether a Datum can hold a value of this shape. */
static inline bool is_supported(Shape shape) {
    if (lane_count(shape) - 1 >= MOST_LANES)
        return false;
    if (shape.kind == SCALAR_BOOL)
        return shape.width == 1;
    return shape.width == 32 || shape.width == 64 || shape.width == 16 ||
           (shape.width == 8 && shape.kind == SCALAR_INTEGER);
}

static inline bool all_supported(const Datum *operands, uint32_t count, const Datum *result) {
    for (uint32_t i = 0; i < count; i++)
        if (!is_supported(operands[i].shape))
            return false;
    return count > 0 && is_supported(result->shape);
}

static inline uint32_t fraction_width(uint32_t width) {
    if (width == 32)
        return 23;
    return width == 64 ? 52 : 10;
}

static inline double least_normal(uint32_t width) {
    return float_from_bits(UINT64_C(1) << fraction_width(width), width);
}

static inline bool is_denormal(uint64_t bits, uint32_t width) {
    const uint64_t magnitude = bits & width_mask(width - 1);
    return magnitude != 0 && magnitude <= width_mask(fraction_width(width));
}

/* One float instruction under evaluation. Values are doubles, rounded to `width` after every step; a double
 * has over twice the precision of a float, so + - * / and sqrt still come out correctly rounded. Any step may
 * decline, and the formula runs on regardless. */
typedef struct {
    uint32_t width;
    Exactness exactness;
    bool approximate; /* devices use formulas of their own, which differ on infinities too */
    bool declined;
} Arithmetic;

static inline Arithmetic start_arithmetic(uint32_t width, Exactness exactness) {
    return (Arithmetic){.width = width, .exactness = exactness, .declined = exactness == EVALUATE_NO_FLOATS};
}

static inline void decline_if(Arithmetic *arithmetic, bool condition) {
    arithmetic->declined |= condition;
}

/* Says that the result may differ between devices within Vulkan's precision. */
static inline void approximate(Arithmetic *arithmetic) {
    arithmetic->approximate = true;
    decline_if(arithmetic, arithmetic->exactness != EVALUATE_ANY);
}

/* Declines NaNs, whose payloads differ between devices, and denormals, which a device may flush. */
static inline double read_float(Arithmetic *arithmetic, const Datum *datum, uint32_t lane) {
    const double value = float_from_bits(datum->lanes[lane], datum->shape.width);
    decline_if(arithmetic, isnan(value) || is_denormal(datum->lanes[lane], datum->shape.width) ||
                               (arithmetic->approximate && isinf(value)));
    return value;
}

static inline void read_floats(Arithmetic *arithmetic, const Datum *datum, double *values) {
    for (uint32_t lane = 0; lane < lane_count(datum->shape); lane++)
        values[lane] = read_float(arithmetic, datum, lane);
}

/* Ends a step. Declines the same values as read_float, judging denormals before rounding as some devices do.
 */
static inline double rounded(Arithmetic *arithmetic, double value) {
    const double result = float_from_bits(float_to_bits(value, arithmetic->width), arithmetic->width);
    decline_if(arithmetic, isnan(result) || (result != 0 && fabs(value) < least_normal(arithmetic->width)) ||
                               (arithmetic->approximate && isinf(result)));
    return result;
}

/* The last step, as the bits of a lane. */
static inline uint64_t float_lane(Arithmetic *arithmetic, double value) {
    return float_to_bits(rounded(arithmetic, value), arithmetic->width);
}

/* The same for a conversion. Many devices convert to binary16 by truncating. */
static inline uint64_t converted_lane(Arithmetic *arithmetic, double value) {
    if (arithmetic->width == 16 && rounded(arithmetic, value) != value)
        approximate(arithmetic);
    return float_lane(arithmetic, value);
}

/* The sum of a[i * stride] * b[i], from the left. */
static inline double dot_product(Arithmetic *arithmetic, const double *a, uint32_t stride, const double *b,
                                 uint32_t count) {
    double sum = -0.0;
    for (uint32_t i = 0, at = 0; i < count; i++, at += stride)
        sum = rounded(arithmetic, sum + rounded(arithmetic, a[at] * b[i]));
    return sum;
}

#endif
