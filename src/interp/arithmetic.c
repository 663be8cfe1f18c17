/* SPIR-V's own arithmetic: integers, floats, comparisons, conversions and products.
 *
 * Floats are computed as doubles and rounded once, which for + - * / is the correctly rounded result. */
#include "interp/scalar.h"

#include <float.h>
#include <math.h>

static bool divide_signed(Component *component, uint32_t opcode) {
    const int64_t left = component->integer[0];
    const int64_t right = component->integer[1];
    const bool overflows = right == -1 && component->bits[0] == UINT64_C(1) << (component->operand_width - 1);
    if (right == 0 || overflows)
        return give_if(component, false, 0);
    const int64_t remainder = left % right;
    if (opcode == OpSMod && remainder && (remainder < 0) != (right < 0))
        return give(component, remainder + right);
    return give(component, opcode == OpSDiv ? left / right : remainder);
}

static uint64_t shift_bits(uint32_t opcode, uint64_t bits, uint64_t count, uint32_t width) {
    if (opcode == OpShiftRightArithmetic)
        return (uint64_t)(as_signed(bits, width) >> count);
    return opcode == OpShiftLeftLogical ? bits << count : bits >> count;
}

static bool shift(Component *component, uint32_t opcode) {
    const uint64_t count = component->bits[1];
    if (count >= component->width || component->unknown[1])
        return give_if(component, false, 0);
    component->undefined = shift_bits(opcode, component->unknown[0], count, component->width);
    return give(component, shift_bits(opcode, component->bits[0], count, component->width));
}

static uint64_t move_field(uint32_t opcode, const uint64_t *operands, uint64_t offset, uint32_t count) {
    const uint64_t mask = low_bits(UINT64_MAX, count) << offset;
    if (opcode == OpBitFieldInsert)
        return (operands[0] & ~mask) | (operands[1] << offset & mask);
    const uint64_t field = (operands[0] & mask) >> offset;
    return opcode == OpBitFieldSExtract ? (uint64_t)as_signed(field, count) : field;
}

static bool bit_field(Component *component, uint32_t opcode) {
    const uint32_t first = opcode == OpBitFieldInsert ? 2 : 1;
    const uint64_t offset = component->bits[first];
    const uint64_t count = component->bits[first + 1];
    const uint64_t base = component->bits[0];
    if (offset > component->width || count > component->width - offset)
        return give_if(component, false, 0);
    if (count == 0)
        return give(component, opcode == OpBitFieldInsert ? base : 0);
    if (!component->unknown[first] && !component->unknown[first + 1])
        component->undefined = move_field(opcode, component->unknown, offset, (uint32_t)count);
    return give(component, move_field(opcode, component->bits, offset, (uint32_t)count));
}

static uint64_t reverse_bits(uint64_t bits, uint32_t width) {
    uint64_t reversed = 0;
    for (uint32_t index = 0; index < width; index++)
        reversed = reversed << 1 | (bits >> index & 1);
    return reversed;
}

static bool integer_rule(Component *component, uint32_t opcode) {
    const uint64_t a = component->bits[0], b = component->bits[1];
    const int64_t signed_a = component->integer[0], signed_b = component->integer[1];
    const uint64_t unknown_a = component->unknown[0], unknown_b = component->unknown[1];
    switch (opcode) {
    case OpSNegate: return give(component, -a);
    case OpIAdd: return give(component, a + b);
    case OpISub: return give(component, a - b);
    case OpIMul: return give(component, a * b);
    case OpUDiv: return give_if(component, b, b ? a / b : 0);
    case OpUMod: return give_if(component, b, b ? a % b : 0);
    case OpSDiv:
    case OpSRem:
    case OpSMod: return divide_signed(component, opcode);
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return shift(component, opcode);
    /* A defined 0 decides an AND, and a defined 1 an OR, whatever the other bit is. */
    case OpBitwiseAnd:
    case OpLogicalAnd:
        component->undefined = (unknown_a | unknown_b) & (a | unknown_a) & (b | unknown_b);
        return give(component, a & b);
    case OpBitwiseOr:
    case OpLogicalOr:
        component->undefined = (unknown_a | unknown_b) & (~a | unknown_a) & (~b | unknown_b);
        return give(component, a | b);
    case OpBitwiseXor: component->undefined = unknown_a | unknown_b; return give(component, a ^ b);
    case OpNot:
    case OpLogicalNot: component->undefined = unknown_a; return give(component, ~a);
    case OpBitFieldInsert:
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: return bit_field(component, opcode);
    case OpBitReverse: return give(component, reverse_bits(a, component->width));
    case OpBitCount: return give(component, (uint64_t)count_ones(a));
    case OpIEqual:
    case OpPtrEqual:
    case OpLogicalEqual: return give(component, a == b);
    case OpINotEqual:
    case OpPtrNotEqual:
    case OpLogicalNotEqual: return give(component, a != b);
    case OpULessThan: return give(component, a < b);
    case OpULessThanEqual: return give(component, a <= b);
    case OpUGreaterThan: return give(component, a > b);
    case OpUGreaterThanEqual: return give(component, a >= b);
    case OpSLessThan: return give(component, signed_a < signed_b);
    case OpSLessThanEqual: return give(component, signed_a <= signed_b);
    case OpSGreaterThan: return give(component, signed_a > signed_b);
    case OpSGreaterThanEqual: return give(component, signed_a >= signed_b);
    default: return false;
    }
}

static double modulo(double x, double y) {
    const double remainder = fmod(x, y);
    return remainder == 0 ? copysign(0, y) : (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

static bool is_normal(double x, uint32_t width) {
    return isnormal(x) && fabs(x) >= (width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0);
}

static double quantize_to_half(double x) {
    const double rounded = round_to_width(x, 16, FPRoundingModeRTE);
    return fabs(rounded) < 0x1p-14 ? copysign(0, x) : rounded;
}

static bool float_rule(Component *component, uint32_t opcode) {
    const double x = component->real[0], y = component->real[1];
    switch (opcode) {
    case OpFNegate: return give(component, component->bits[0] ^ UINT64_C(1) << (component->width - 1));
    case OpFAdd: return give_real(component, x + y);
    case OpFSub: return give_real(component, x - y);
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return give_real(component, x * y);
    case OpFDiv: return give_real(component, x / y);
    case OpFRem: return give_real_if(component, y != 0, fmod(x, y));
    case OpFMod: return give_real_if(component, y != 0, modulo(x, y));
    case OpFmaKHR:
        return give_real(component, fused_multiply_add(x, y, component->real[2], component->width));
    case OpQuantizeToF16: return give_real(component, quantize_to_half(x));
    case OpIsNan: return give(component, isnan(x) != 0);
    case OpIsInf: return give(component, isinf(x) != 0);
    case OpIsFinite: return give(component, isfinite(x) != 0);
    case OpIsNormal: return give(component, is_normal(x, component->operand_width));
    case OpSignBitSet: return give(component, component->integer[0] < 0);
    case OpOrdered: return give(component, !isunordered(x, y));
    case OpUnordered: return give(component, isunordered(x, y));
    case OpFOrdEqual: return give(component, x == y);
    case OpLessOrGreater:
    case OpFOrdNotEqual: return give(component, islessgreater(x, y));
    case OpFOrdLessThan: return give(component, x < y);
    case OpFOrdLessThanEqual: return give(component, x <= y);
    case OpFOrdGreaterThan: return give(component, x > y);
    case OpFOrdGreaterThanEqual: return give(component, x >= y);
    case OpFUnordEqual: return give(component, !islessgreater(x, y));
    case OpFUnordNotEqual: return give(component, x != y);
    case OpFUnordLessThan: return give(component, !(x >= y));
    case OpFUnordLessThanEqual: return give(component, !(x > y));
    case OpFUnordGreaterThan: return give(component, !(x <= y));
    case OpFUnordGreaterThanEqual: return give(component, !(x < y));
    default: return false;
    }
}

static uint32_t rounding_mode(const Component *component, uint32_t otherwise) {
    const uint32_t *const mode = find_decoration(component->instruction, DecorationFPRoundingMode);
    return mode ? *mode : otherwise;
}

static bool to_float(Component *component, double value) {
    const uint32_t mode = rounding_mode(component, FPRoundingModeRTE);
    return give_real(component,
                     mode == FPRoundingModeRTE ? value : round_to_width(value, component->width, mode));
}

/* A double cannot hold every integer, so the bits that the result has no room for are rounded off first. */
static bool integer_to_float(Component *component, uint64_t magnitude, bool is_negative) {
    const uint32_t digits = component->width == 64 ? DBL_MANT_DIG : FLT_MANT_DIG;
    const uint32_t length = magnitude ? highest_one(magnitude) + 1 : 0;
    const int dropped = length > digits ? (int)(length - digits) : 0;
    const uint64_t kept = magnitude >> dropped, even = kept & ~UINT64_C(1);
    const double sign = is_negative ? -1 : 1;
    const double tail = ldexp((double)(magnitude - (even << dropped)), -dropped);
    const double last = round_to_whole(sign * tail, rounding_mode(component, FPRoundingModeRTE));
    return to_float(component, ldexp(sign * (double)even + last, dropped));
}

static uint64_t largest_integer(const Component *component, bool is_signed) {
    return UINT64_MAX >> (64 - component->width + is_signed);
}

/* A value that does not fit is clamped, and is undefined unless the conversion saturates. */
static bool to_integer(Component *component, double value, bool is_signed, bool saturates) {
    const double end = ldexp(1, (int)component->width - is_signed);
    const double whole = round_to_whole(value, rounding_mode(component, FPRoundingModeRTZ));
    if (whole >= end)
        return give_if(component, saturates, largest_integer(component, is_signed));
    const double clamped = isnan(whole) ? 0 : fmax(whole, is_signed ? -end : 0);
    return give_if(component, saturates || clamped == whole,
                   is_signed ? (uint64_t)(int64_t)clamped : (uint64_t)clamped);
}

static bool saturate(Component *component, uint64_t value, bool is_signed) {
    const uint64_t largest = largest_integer(component, is_signed);
    return give(component, value < largest ? value : largest);
}

static bool saturate_signed(Component *component, int64_t value) {
    const int64_t largest = (int64_t)largest_integer(component, true);
    return give(component, (uint64_t)(value > largest ? largest : value < ~largest ? ~largest : value));
}

static bool conversion_rule(Component *component, uint32_t opcode) {
    const uint64_t bits = component->bits[0];
    const int64_t integer = component->integer[0];
    const bool saturates = find_decoration(component->instruction, DecorationSaturatedConversion);
    switch (opcode) {
    case OpConvertFToU: return to_integer(component, component->real[0], false, saturates);
    case OpConvertFToS: return to_integer(component, component->real[0], true, saturates);
    case OpConvertUToF: return integer_to_float(component, bits, false);
    case OpConvertSToF:
        return integer_to_float(component, integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer,
                                integer < 0);
    case OpFConvert: return to_float(component, component->real[0]);
    case OpSatConvertSToU: return saturate(component, integer < 0 ? 0 : (uint64_t)integer, false);
    case OpSatConvertUToS: return saturate(component, bits, true);
    case OpUConvert:
    case OpConvertPtrToU:
    case OpConvertUToPtr:
        if (saturates)
            return saturate(component, bits, false);
        component->undefined = component->unknown[0];
        return give(component, bits);
    case OpSConvert:
        if (saturates)
            return saturate_signed(component, integer);
        component->undefined = (uint64_t)as_signed(component->unknown[0], component->operand_width);
        return give(component, (uint64_t)integer);
    default: return false;
    }
}

static bool core_rule(Component *component, uint32_t opcode) {
    return integer_rule(component, opcode) || float_rule(component, opcode) ||
           conversion_rule(component, opcode);
}

/* The second member of a result that comes in two halves. */
static bool upper_half_rule(Component *component, uint32_t opcode) {
    const uint64_t a = component->bits[0], b = component->bits[1];
    switch (opcode) {
    case OpIAddCarry: return give(component, low_bits(a + b, component->width) < a);
    case OpISubBorrow: return give(component, a < b);
    default: return give(component, high_product(a, b, component->width, opcode == OpSMulExtended));
    }
}

static bool compute_halves(Machine *machine, uint32_t opcode, uint32_t lower_opcode) {
    const Value result = result_of(machine);
    return map_components(machine, integer_rule, lower_opcode, part_of(machine, result, 0)) &&
           map_components(machine, upper_half_rule, opcode, part_of(machine, result, 1));
}

/* Every product is one of matrices, with a vector as a row or a column. `inner` is the length of each sum. */
static bool multiply_matrices(Machine *machine, uint64_t inner) {
    enum { ADDEND = 2 };
    const Value left = argument(machine, 0), right = argument(machine, 1), result = result_of(machine);
    const uint32_t width = result.type->width;
    require(machine, inner && left.type->cell_count >= inner);
    const uint64_t rows = left.type->cell_count / inner;
    for (uint64_t index = 0; index < result.type->cell_count; index++) {
        double sum = -0.0;
        bool undefined = false;
        for (uint64_t step = 0; step < inner; step++) {
            const Cell a = *cell_at(left, step * rows + index % rows);
            const Cell b = *cell_at(right, index / rows * inner + step);
            sum += real_operand(machine, a.bits, left.type->width) *
                   real_operand(machine, b.bits, right.type->width);
            undefined |= a.undefined || b.undefined;
        }
        if (argument_count(machine) > ADDEND) {
            const Value addend = argument(machine, ADDEND);
            sum += real_operand(machine, addend.cells->bits, addend.type->width);
            undefined |= addend.cells->undefined != 0;
        }
        result.cells[index] = real_result(machine, sum, width, undefined, true);
    }
    return true;
}

/* A scalar operand of an integer dot product holds four bytes. */
static uint64_t dot_operand(Value value, uint64_t index, bool is_signed) {
    const uint32_t width = value.type->is_scalar ? 8 : value.type->width;
    const uint64_t bits =
        low_bits(cell_at(value, index)->bits >> (value.type->is_scalar ? 8 * (index % 4) : 0), width);
    return is_signed ? (uint64_t)as_signed(bits, width) : bits;
}

/* The sum of two integers of a width, or the end of the range that it passes. */
static uint64_t add_saturated(uint64_t a, uint64_t b, uint32_t width, bool is_signed) {
    const uint64_t sum = low_bits(a + b, width), sign = UINT64_C(1) << (width - 1);
    if (!is_signed)
        return sum < low_bits(a, width) ? UINT64_MAX : sum;
    return (a ^ sum) & (b ^ sum) & sign ? sign - !(a & sign) : sum;
}

static bool integer_dot(Machine *machine, bool is_left_signed, bool is_right_signed, bool accumulates) {
    const Value left = argument(machine, 0), right = argument(machine, 1), result = result_of(machine);
    uint64_t sum = 0;
    bool undefined = false;
    for (uint64_t index = 0; index < (left.type->is_scalar ? 4 : left.type->cell_count); index++) {
        sum += dot_operand(left, index, is_left_signed) * dot_operand(right, index, is_right_signed);
        undefined |= cell_at(left, index)->undefined || cell_at(right, index)->undefined;
    }
    if (accumulates) {
        const Cell addend = *argument(machine, 2).cells;
        sum = add_saturated(sum, addend.bits, result.type->width, is_left_signed);
        undefined |= addend.undefined != 0;
    }
    *result.cells = make_cell(sum, result.type->width, undefined);
    return true;
}

bool run_arithmetic(Machine *machine, uint32_t opcode) {
    switch (opcode) {
    case OpIAddCarry: return compute_halves(machine, opcode, OpIAdd);
    case OpISubBorrow: return compute_halves(machine, opcode, OpISub);
    case OpUMulExtended:
    case OpSMulExtended: return compute_halves(machine, opcode, OpIMul);
    case OpDot:
    case OpFDot2MixAcc32VALVE:
    case OpFDot2MixAcc16VALVE:
    case OpVectorTimesMatrix:
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix: return multiply_matrices(machine, argument(machine, 0).type->member_count);
    case OpOuterProduct: return multiply_matrices(machine, 1);
    case OpSDot:
    case OpSDotAccSat: return integer_dot(machine, true, true, opcode == OpSDotAccSat);
    case OpUDot:
    case OpUDotAccSat: return integer_dot(machine, false, false, opcode == OpUDotAccSat);
    case OpSUDot:
    case OpSUDotAccSat: return integer_dot(machine, true, false, opcode == OpSUDotAccSat);
    default:
        return machine->instruction->type && map_components(machine, core_rule, opcode, result_of(machine));
    }
}
