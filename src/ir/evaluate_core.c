/* Evaluates core instructions: a function for each family of opcodes that share a rule for their shapes. */
#include "base/compiler.h"
#include "ir/evaluate_lanes.h"
#include "spirv/generated/enums.h"

/* ---- Integers and booleans ---- */

static bool divide_signed(uint32_t opcode, uint64_t a, uint64_t b, uint32_t width, uint64_t *result) {
    const int64_t dividend = sign_extend(a, width);
    const int64_t divisor = sign_extend(b, width);
    if (divisor == 0 || (divisor == -1 && a == UINT64_C(1) << (width - 1)))
        return false;
    int64_t value = opcode == OpSDiv ? dividend / divisor : dividend % divisor;
    if (opcode == OpSMod && value != 0 && (value < 0) != (divisor < 0))
        value += divisor;
    *result = (uint64_t)value;
    return true;
}

static uint64_t reverse_bits(uint64_t bits, uint32_t width) {
    uint64_t reversed = 0;
    for (uint32_t i = 0; i < width; i++)
        reversed = reversed << 1 | (bits >> i & 1);
    return reversed;
}

/* One lane of operands that are `width` bits wide. The caller drops the result's excess bits. */
static bool integer_lane(uint32_t opcode, uint64_t a, uint64_t b, uint32_t width, uint64_t *result) {
    switch (opcode) {
    case OpSNegate: *result = 0 - a; return true;
    case OpNot:
    case OpLogicalNot: *result = ~a; return true;
    case OpBitReverse: *result = reverse_bits(a, width); return true;
    case OpIAdd: *result = a + b; return true;
    case OpISub: *result = a - b; return true;
    case OpIMul: *result = a * b; return true;
    case OpUDiv: *result = b ? a / b : 0; return b != 0;
    case OpUMod: *result = b ? a % b : 0; return b != 0;
    case OpSDiv:
    case OpSRem:
    case OpSMod: return divide_signed(opcode, a, b, width, result);
    case OpBitwiseAnd:
    case OpLogicalAnd: *result = a & b; return true;
    case OpBitwiseOr:
    case OpLogicalOr: *result = a | b; return true;
    case OpBitwiseXor: *result = a ^ b; return true;
    case OpShiftLeftLogical: *result = a << (b & 63); return b < width;
    case OpShiftRightLogical: *result = a >> (b & 63); return b < width;
    case OpShiftRightArithmetic: *result = (uint64_t)(sign_extend(a, width) >> (b & 63)); return b < width;
    case OpIEqual:
    case OpLogicalEqual: *result = a == b; return true;
    case OpINotEqual:
    case OpLogicalNotEqual: *result = a != b; return true;
    case OpULessThan: *result = a < b; return true;
    case OpULessThanEqual: *result = a <= b; return true;
    case OpUGreaterThan: *result = a > b; return true;
    case OpUGreaterThanEqual: *result = a >= b; return true;
    case OpSLessThan: *result = sign_extend(a, width) < sign_extend(b, width); return true;
    case OpSLessThanEqual: *result = sign_extend(a, width) <= sign_extend(b, width); return true;
    case OpSGreaterThan: *result = sign_extend(a, width) > sign_extend(b, width); return true;
    case OpSGreaterThanEqual: *result = sign_extend(a, width) >= sign_extend(b, width); return true;
    default: return false;
    }
}

/* Applies integer_lane to one or two operands whose shapes have been checked. */
static bool map_integers(uint32_t opcode, const Datum *operands, uint32_t count, Datum *result) {
    const uint64_t mask = width_mask(result->shape.width);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        uint64_t value = 0;
        if (!integer_lane(opcode, operands[0].lanes[lane], operands[count - 1].lanes[lane],
                          operands[0].shape.width, &value))
            return false;
        result->lanes[lane] = value & mask;
    }
    return true;
}

/* Whether `wanted` operands and the result are all the same vector of that kind. */
static bool all_alike(const Datum *operands, uint32_t count, uint32_t wanted, ScalarKind kind, Shape result) {
    return is_vector(result, kind, result.rows) && operands_are(operands, count, wanted, result);
}

/* Whether `wanted` operands are the same vector of that kind, and the result has a boolean for each lane. */
static bool is_test(const Datum *operands, uint32_t count, uint32_t wanted, ScalarKind kind, Shape result) {
    return is_vector(result, SCALAR_BOOL, operands[0].shape.rows) &&
           all_alike(operands, count, wanted, kind, operands[0].shape);
}

static bool shift(uint32_t opcode, const Datum *operands, uint32_t count, Datum *result) {
    return count == 2 && all_alike(operands, 1, 1, SCALAR_INTEGER, result->shape) &&
           is_vector(operands[1].shape, SCALAR_INTEGER, result->shape.rows) &&
           map_integers(opcode, operands, count, result);
}

static bool bit_field(uint32_t opcode, const Datum *operands, uint32_t count, Datum *result) {
    const uint32_t values = opcode == OpBitFieldInsert ? 2 : 1;
    if (count != values + 2 || !all_alike(operands, values, values, SCALAR_INTEGER, result->shape) ||
        !is_vector(operands[values].shape, SCALAR_INTEGER, 1) ||
        !is_vector(operands[values + 1].shape, SCALAR_INTEGER, 1))
        return false;
    const uint32_t width = result->shape.width;
    const uint64_t offset = operands[values].lanes[0];
    const uint64_t size = operands[values + 1].lanes[0];
    if (offset > width || size > width - offset)
        return false;
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        const uint64_t base = operands[0].lanes[lane];
        if (size == 0) {
            result->lanes[lane] = opcode == OpBitFieldInsert ? base : 0;
            continue;
        }
        const uint64_t field = width_mask((uint32_t)size) << offset;
        if (opcode == OpBitFieldInsert)
            result->lanes[lane] = (base & ~field) | (operands[1].lanes[lane] << offset & field);
        else if (opcode == OpBitFieldUExtract)
            result->lanes[lane] = (base & field) >> offset;
        else
            result->lanes[lane] = (uint64_t)sign_extend(base >> offset, (uint32_t)size) & width_mask(width);
    }
    return true;
}

static bool any_or_all(uint32_t opcode, const Datum *operand, Datum *result) {
    const uint32_t rows = operand->shape.rows;
    if (!is_vector(operand->shape, SCALAR_BOOL, rows) || !is_vector(result->shape, SCALAR_BOOL, 1))
        return false;
    uint64_t set = 0;
    for (uint32_t lane = 0; lane < rows; lane++)
        set += operand->lanes[lane];
    result->lanes[0] = opcode == OpAny ? set > 0 : set == rows;
    return true;
}

/* ---- Moving lanes and bits ---- */

static bool select_lanes(const Datum *operands, uint32_t count, Datum *result) {
    const uint32_t conditions = operands[0].shape.rows;
    if (!is_vector(operands[0].shape, SCALAR_BOOL, conditions) ||
        !operands_are(operands + 1, count - 1, 2, result->shape) ||
        (conditions != 1 && !is_vector(result->shape, result->shape.kind, conditions)))
        return false;
    for (uint32_t lane = 0; lane < lane_count(result->shape); lane++)
        result->lanes[lane] = operands[operands[0].lanes[conditions == 1 ? 0 : lane] ? 1 : 2].lanes[lane];
    return true;
}

static bool index_vector(uint32_t opcode, const Datum *operands, uint32_t count, Datum *result) {
    const Shape vector = operands[0].shape;
    const Shape scalar = resized(vector, 1, 1);
    const Datum *index = &operands[count - 1];
    if (vector.columns != 1 || !is_vector(index->shape, SCALAR_INTEGER, 1) || index->lanes[0] >= vector.rows)
        return false;
    if (opcode == OpVectorExtractDynamic) {
        result->lanes[0] = operands[0].lanes[index->lanes[0]];
        return count == 2 && same_shape(result->shape, scalar);
    }
    if (count != 3 || !same_shape(operands[1].shape, scalar) || !same_shape(result->shape, vector))
        return false;
    for (uint32_t lane = 0; lane < vector.rows; lane++)
        result->lanes[lane] = lane == index->lanes[0] ? operands[1].lanes[0] : operands[0].lanes[lane];
    return true;
}

static bool transpose(const Datum *operand, Datum *result) {
    const Shape from = operand->shape;
    if (!same_shape(result->shape, resized(from, from.columns, from.rows)))
        return false;
    for (uint32_t lane = 0; lane < lane_count(from); lane++)
        result->lanes[lane % from.rows * from.columns + lane / from.rows] = operand->lanes[lane];
    return true;
}

/* Lower lanes take lower bits. */
static bool bitcast(const Datum *operand, Datum *result) {
    const Shape from = operand->shape;
    const Shape to = result->shape;
    const uint32_t size = (uint32_t)from.rows * from.width;
    if (from.kind == SCALAR_BOOL || to.kind == SCALAR_BOOL || from.columns != 1 || to.columns != 1 ||
        size != (uint32_t)to.rows * to.width)
        return false;
    for (uint32_t lane = 0; lane < to.rows; lane++)
        result->lanes[lane] = 0;
    for (uint32_t at = 0; at < size; at += 8) {
        const uint64_t byte = operand->lanes[at / from.width] >> at % from.width & 0xff;
        result->lanes[at / to.width] |= byte << at % to.width;
    }
    return true;
}

/* ---- Conversions ---- */

static bool converts(const Datum *operands, uint32_t count, ScalarKind from, ScalarKind to, Shape result) {
    return count == 1 && is_vector(operands[0].shape, from, result.rows) &&
           is_vector(result, to, result.rows);
}

static uint64_t at_most(uint64_t value, uint64_t limit) {
    return value < limit ? value : limit;
}

static bool integer_to_integer(uint32_t opcode, const Datum *operand, Datum *result) {
    const uint64_t mask = width_mask(result->shape.width);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        uint64_t value = operand->lanes[lane];
        const int64_t signed_value = sign_extend(value, operand->shape.width);
        switch (opcode) {
        case OpSConvert: value = (uint64_t)signed_value; break;
        case OpSatConvertSToU: value = signed_value < 0 ? 0 : at_most(value, mask); break;
        case OpSatConvertUToS: value = at_most(value, mask >> 1); break;
        case OpBitCount: value = count_ones(value); break;
        default: break;
        }
        result->lanes[lane] = value & mask;
    }
    return true;
}

/* A double that rounds to `width` bits as the integer does. Bits that a double cannot hold are gathered into
 * one that it can, so that the integer is not rounded twice. */
static double integer_as_double(uint64_t magnitude, uint32_t width) {
    const uint64_t excess = width_mask(11);
    if (width < 64 && magnitude >> 53 && (magnitude & excess))
        magnitude = (magnitude & ~excess) | (excess + 1);
    return (double)magnitude;
}

static bool integer_to_float(uint32_t opcode, const Datum *operand, Exactness exactness, Datum *result) {
    Arithmetic arithmetic = start_arithmetic(result->shape.width, exactness);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        const int64_t signed_value = sign_extend(operand->lanes[lane], operand->shape.width);
        const double value = opcode == OpConvertSToF && signed_value < 0
                                 ? -integer_as_double(0 - (uint64_t)signed_value, arithmetic.width)
                                 : integer_as_double(operand->lanes[lane], arithmetic.width);
        result->lanes[lane] = converted_lane(&arithmetic, value);
    }
    return !arithmetic.declined;
}

static bool float_to_integer(uint32_t opcode, const Datum *operand, Exactness exactness, Datum *result) {
    Arithmetic arithmetic = start_arithmetic(operand->shape.width, exactness);
    const bool is_signed = opcode == OpConvertFToS;
    const double end = ldexp(1, result->shape.width - is_signed);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        const double value = trunc(read_float(&arithmetic, operand, lane));
        if (arithmetic.declined || value >= end || value < (is_signed ? -end : 0))
            return false;
        const uint64_t bits = is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
        result->lanes[lane] = bits & width_mask(result->shape.width);
    }
    return true;
}

static bool float_to_float(const Datum *operand, Exactness exactness, Datum *result) {
    Arithmetic arithmetic = start_arithmetic(result->shape.width, exactness);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++)
        result->lanes[lane] = converted_lane(&arithmetic, read_float(&arithmetic, operand, lane));
    return !arithmetic.declined;
}

/* ---- Floats ---- */

static double quantize_to_half(Arithmetic *arithmetic, double value) {
    const double half =
        fabs(value) < least_normal(16) ? copysign(0, value) : float_from_bits(float_to_bits(value, 16), 16);
    decline_if(arithmetic, half != value && arithmetic->exactness != EVALUATE_ANY);
    return half;
}

/* Devices multiply by a reciprocal, which is exact only for a power of two whose reciprocal is normal. */
static double divide(Arithmetic *arithmetic, double a, double b) {
    int exponent = 0;
    if (fabs(frexp(b, &exponent)) != 0.5)
        approximate(arithmetic);
    decline_if(arithmetic, b == 0 || fabs(b) > 1 / least_normal(arithmetic->width));
    return b == 0 ? 0 : a / b;
}

/* Devices subtract a multiple of the rounded quotient. Where that lands far from the true remainder, as
 * for 1 and 0.1, neither answer is safe. */
static double float_remainder(Arithmetic *arithmetic, uint32_t opcode, double a, double b) {
    approximate(arithmetic);
    const double quotient = rounded(arithmetic, divide(arithmetic, a, b));
    const double multiple = rounded(arithmetic, b * (opcode == OpFMod ? floor(quotient) : trunc(quotient)));
    double value = fmod(a, b);
    if (opcode == OpFMod && value != 0 && (value < 0) != (b < 0))
        value += b;
    decline_if(arithmetic, fabs(a - multiple - value) > fabs(b) / 256);
    return opcode == OpFMod && value == 0 ? 0 : value;
}

static bool float_arithmetic(uint32_t opcode, const Datum *operands, uint32_t count, Exactness exactness,
                             Datum *result) {
    Arithmetic arithmetic = start_arithmetic(result->shape.width, exactness);
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        const double a = read_float(&arithmetic, &operands[0], lane);
        const double b = read_float(&arithmetic, &operands[count - 1], lane);
        double value = 0;
        switch (opcode) {
        case OpFNegate: value = -a; break;
        case OpQuantizeToF16: value = quantize_to_half(&arithmetic, a); break;
        case OpFAdd: value = a + b; break;
        case OpFSub: value = a - b; break;
        case OpFMul: value = a * b; break;
        case OpFDiv: value = divide(&arithmetic, a, b); break;
        default: value = float_remainder(&arithmetic, opcode, a, b); break;
        }
        result->lanes[lane] = float_lane(&arithmetic, value);
    }
    return !arithmetic.declined;
}

static bool test_float_lane(uint32_t opcode, double a, double b) {
    switch (opcode) {
    case OpIsNan: return isnan(a);
    case OpIsInf: return isinf(a);
    case OpIsFinite: return isfinite(a);
    case OpIsNormal: return isnormal(a);
    case OpSignBitSet: return signbit(a);
    case OpOrdered: return !isunordered(a, b);
    case OpUnordered: return isunordered(a, b);
    case OpFOrdEqual: return a == b;
    case OpFUnordEqual: return !islessgreater(a, b);
    case OpLessOrGreater:
    case OpFOrdNotEqual: return islessgreater(a, b);
    case OpFUnordNotEqual: return a != b;
    case OpFOrdLessThan: return a < b;
    case OpFUnordLessThan: return !(a >= b);
    case OpFOrdGreaterThan: return a > b;
    case OpFUnordGreaterThan: return !(a <= b);
    case OpFOrdLessThanEqual: return a <= b;
    case OpFUnordLessThanEqual: return !(a > b);
    case OpFOrdGreaterThanEqual: return a >= b;
    default: return !(a < b);
    }
}

/* No rounding is involved and denormals are declined, so tests hold under every float mode. */
static bool test_floats(uint32_t opcode, const Datum *operands, uint32_t count, Datum *result) {
    const uint32_t width = operands[0].shape.width;
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        const uint64_t a = operands[0].lanes[lane];
        const uint64_t b = operands[count - 1].lanes[lane];
        if (is_denormal(a, width) || is_denormal(b, width))
            return false;
        result->lanes[lane] = test_float_lane(opcode, float_from_bits(a, width), float_from_bits(b, width));
    }
    return true;
}

static bool scale(const Datum *operands, Exactness exactness, Datum *result) {
    if (result->shape.kind != SCALAR_FLOAT || !same_shape(operands[0].shape, result->shape) ||
        !same_shape(operands[1].shape, resized(result->shape, 1, 1)))
        return false;
    Arithmetic arithmetic = start_arithmetic(result->shape.width, exactness);
    const double factor = read_float(&arithmetic, &operands[1], 0);
    for (uint32_t lane = 0; lane < lane_count(result->shape); lane++)
        result->lanes[lane] = float_lane(&arithmetic, read_float(&arithmetic, &operands[0], lane) * factor);
    return !arithmetic.declined;
}

static Shape transposed_if(bool condition, Shape shape) {
    return condition ? resized(shape, shape.columns, shape.rows) : shape;
}

/* Every product is one of two matrices, once the right vectors are read as rows. */
static bool multiply(uint32_t opcode, const Datum *operands, Exactness exactness, Datum *result) {
    const Shape left = transposed_if(opcode == OpDot || opcode == OpVectorTimesMatrix, operands[0].shape);
    const Shape right = transposed_if(opcode == OpOuterProduct, operands[1].shape);
    const Shape product = transposed_if(opcode == OpVectorTimesMatrix, result->shape);
    const uint32_t terms = left.columns;
    if (product.kind != SCALAR_FLOAT || !same_shape(left, resized(product, product.rows, terms)) ||
        !same_shape(right, resized(product, terms, product.columns)) ||
        (opcode == OpDot && lane_count(product) != 1) || (opcode == OpOuterProduct && terms != 1))
        return false;
    Arithmetic arithmetic = start_arithmetic(product.width, exactness);
    if (terms > 1)
        approximate(&arithmetic);
    double a[MOST_LANES] = {0};
    double b[MOST_LANES] = {0};
    read_floats(&arithmetic, &operands[0], a);
    read_floats(&arithmetic, &operands[1], b);
    for (uint32_t lane = 0; lane < lane_count(product); lane++) {
        const uint32_t column = lane / product.rows * terms;
        const double sum = dot_product(&arithmetic, &a[lane % product.rows], product.rows, &b[column], terms);
        result->lanes[lane] = float_lane(&arithmetic, sum);
    }
    return !arithmetic.declined;
}

bool evaluate_core(uint32_t opcode, const Datum *operands, uint32_t count, Exactness exactness,
                   Datum *result) {
    if (!all_supported(operands, count, result))
        return false;
    const Shape shape = result->shape;
    switch (opcode) {
    case OpSNegate:
    case OpNot:
    case OpBitReverse:
        return all_alike(operands, count, 1, SCALAR_INTEGER, shape) &&
               map_integers(opcode, operands, 1, result);
    case OpIAdd:
    case OpISub:
    case OpIMul:
    case OpUDiv:
    case OpUMod:
    case OpSDiv:
    case OpSRem:
    case OpSMod:
    case OpBitwiseAnd:
    case OpBitwiseOr:
    case OpBitwiseXor:
        return all_alike(operands, count, 2, SCALAR_INTEGER, shape) &&
               map_integers(opcode, operands, 2, result);
    case OpLogicalNot:
        return all_alike(operands, count, 1, SCALAR_BOOL, shape) && map_integers(opcode, operands, 1, result);
    case OpLogicalAnd:
    case OpLogicalOr:
    case OpLogicalEqual:
    case OpLogicalNotEqual:
        return all_alike(operands, count, 2, SCALAR_BOOL, shape) && map_integers(opcode, operands, 2, result);
    case OpIEqual:
    case OpINotEqual:
    case OpULessThan:
    case OpULessThanEqual:
    case OpUGreaterThan:
    case OpUGreaterThanEqual:
    case OpSLessThan:
    case OpSLessThanEqual:
    case OpSGreaterThan:
    case OpSGreaterThanEqual:
        return is_test(operands, count, 2, SCALAR_INTEGER, shape) &&
               map_integers(opcode, operands, 2, result);
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return shift(opcode, operands, count, result);
    case OpBitFieldInsert:
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: return bit_field(opcode, operands, count, result);
    case OpAny:
    case OpAll: return count == 1 && any_or_all(opcode, operands, result);

    case OpSelect: return select_lanes(operands, count, result);
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: return index_vector(opcode, operands, count, result);
    case OpTranspose: return count == 1 && transpose(operands, result);
    case OpBitcast: return count == 1 && bitcast(operands, result);

    case OpUConvert:
    case OpSConvert:
    case OpSatConvertSToU:
    case OpSatConvertUToS:
    case OpBitCount:
        return converts(operands, count, SCALAR_INTEGER, SCALAR_INTEGER, shape) &&
               integer_to_integer(opcode, operands, result);
    case OpConvertSToF:
    case OpConvertUToF:
        return converts(operands, count, SCALAR_INTEGER, SCALAR_FLOAT, shape) &&
               integer_to_float(opcode, operands, exactness, result);
    case OpConvertFToS:
    case OpConvertFToU:
        return converts(operands, count, SCALAR_FLOAT, SCALAR_INTEGER, shape) &&
               float_to_integer(opcode, operands, exactness, result);
    case OpFConvert:
        return converts(operands, count, SCALAR_FLOAT, SCALAR_FLOAT, shape) &&
               float_to_float(operands, exactness, result);

    case OpFNegate:
    case OpQuantizeToF16:
        return all_alike(operands, count, 1, SCALAR_FLOAT, shape) &&
               float_arithmetic(opcode, operands, 1, exactness, result);
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpFRem:
    case OpFMod:
        return all_alike(operands, count, 2, SCALAR_FLOAT, shape) &&
               float_arithmetic(opcode, operands, 2, exactness, result);
    case OpIsNan:
    case OpIsInf:
    case OpIsFinite:
    case OpIsNormal:
    case OpSignBitSet:
        return is_test(operands, count, 1, SCALAR_FLOAT, shape) && test_floats(opcode, operands, 1, result);
    case OpOrdered:
    case OpUnordered:
    case OpLessOrGreater:
    case OpFOrdEqual:
    case OpFUnordEqual:
    case OpFOrdNotEqual:
    case OpFUnordNotEqual:
    case OpFOrdLessThan:
    case OpFUnordLessThan:
    case OpFOrdGreaterThan:
    case OpFUnordGreaterThan:
    case OpFOrdLessThanEqual:
    case OpFUnordLessThanEqual:
    case OpFOrdGreaterThanEqual:
    case OpFUnordGreaterThanEqual:
        return is_test(operands, count, 2, SCALAR_FLOAT, shape) && test_floats(opcode, operands, 2, result);
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return count == 2 && scale(operands, exactness, result);
    case OpDot:
    case OpOuterProduct:
    case OpVectorTimesMatrix:
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix: return count == 2 && multiply(opcode, operands, exactness, result);
    default: return false;
    }
}
