/* Narrow integers are extended where an opcode needs that, and those of 64 bits are mostly done a word at a
 * time. */
#include "base/number.h"
#include "codegen/lower/real.h"

Bits integer_constant(uint64_t number, uint32_t width) {
    number &= width_mask(width);
    return (Bits){mir_immediate((uint32_t)number),
                  width == 64 ? mir_immediate((uint32_t)(number >> 32)) : mir_none(), width};
}

static Bits cut(const Emitter *out, MirOperand value, uint32_t width) {
    return (Bits){emit_truncation(out, value, width), .width = width};
}

Bits integer_resize(Emitter *out, Bits value, uint32_t width, bool is_signed) {
    if (width <= value.width)
        return width == value.width ? value : cut(out, value.low, width);
    const MirOperand low = emit_extension(out, value.low, value.width, is_signed);
    if (width < 64)
        return cut(out, low, width);
    return wide_bits(low, is_signed ? with_constant(out, MIR_SAR, low, 31) : mir_immediate(0));
}

/* Whether an integer of 64 bits is plainly its low word, extended. */
static bool is_extended_word(const Emitter *out, Bits value, bool is_signed) {
    if (!is_signed || possible_ones(out, value.low) <= INT32_MAX)
        return mir_is_immediate(value.high, 0);
    if (value.low.kind == MIR_IMMEDIATE)
        return mir_is_immediate(value.high, UINT32_MAX);
    const MirInstruction *const sign = defined_by(out, value.high, MIR_SAR);
    return sign && mir_same_operand(sign->sources[0], value.low) && mir_is_immediate(sign->sources[1], 31);
}

static bool are_extended_words(const Emitter *out, Bits a, Bits b, bool is_signed) {
    return is_extended_word(out, a, is_signed) && is_extended_word(out, b, is_signed);
}

static bool is_power_of_two(Bits value, uint32_t *exponent) {
    const uint64_t number = (uint64_t)value.high.value << 32 | value.low.value;
    if (value.low.kind != MIR_IMMEDIATE || value.high.kind == MIR_VIRTUAL || count_ones(number) != 1)
        return false;
    *exponent = lowest_one(number);
    return true;
}

static Bits wide_product(Emitter *out, MirOperand a, MirOperand b, bool is_signed) {
    const MirOperand low = binary(out, MIR_MUL, a, b);
    return wide_bits(low, binary(out, is_signed ? MIR_SMUL_HIGH : MIR_UMUL_HIGH, a, b));
}

static Bits multiply_wide(Emitter *out, Bits a, Bits b) {
    if (!are_extended_words(out, a, b, false) && are_extended_words(out, a, b, true))
        return wide_product(out, a.low, b.low, true);
    const Bits product = wide_product(out, a.low, b.low, false);
    const MirOperand across = binary(out, MIR_MUL, a.low, b.high);
    const MirOperand both = binary(out, MIR_ADD, across, binary(out, MIR_MUL, a.high, b.low));
    return wide_bits(product.low, binary(out, MIR_ADD, product.high, both));
}

static Bits add_word(Emitter *out, Bits sum, MirOperand word) {
    return integer_op(out, MIR_ADD, sum, wide_bits(word, mir_immediate(0)));
}

static Bits multiply_wide_high(Emitter *out, Bits a, Bits b, bool is_signed) {
    const MirOperand lowest = binary(out, MIR_UMUL_HIGH, a.low, b.low);
    const Bits first = add_word(out, wide_product(out, a.high, b.low, false), lowest);
    const Bits second = add_word(out, wide_product(out, a.low, b.high, false), first.low);
    Bits high =
        add_word(out, add_word(out, wide_product(out, a.high, b.high, false), first.high), second.high);
    for (uint32_t side = 0; is_signed && side < 2; side++) {
        const MirOperand sign = with_constant(out, MIR_SAR, side ? a.high : b.high, 31);
        high = integer_op(out, MIR_SUB, high, integer_op(out, MIR_AND, side ? b : a, wide_bits(sign, sign)));
    }
    return high;
}

static MirOperand roughly_as_float(Emitter *out, Bits value) {
    const MirOperand high = unary(out, MIR_UNSIGNED_TO_FLOAT, value.high);
    return multiply_add(out, high, float_constant(0x1p32), unary(out, MIR_UNSIGNED_TO_FLOAT, value.low));
}

/* An operation on a target that has long integers. `right` is a b64, or the count of a shift. */
static Bits long_op(Emitter *out, uint32_t opcode, Bits left, MirOperand right) {
    const MirOperand sources[] = {real_from_bits(out, left), right};
    return real_to_bits(out, emit_value(out, opcode, MIR_B64, sources, COUNT_OF(sources)), 64);
}

/* Long division with digits of 19 bits, each estimated in floats and never too large. Four of them leave less
 * than twice the divisor. */
static Bits divide_wide(Emitter *out, Bits rest, Bits divisor) {
    uint32_t exponent;
    if (is_power_of_two(divisor, &exponent))
        return integer_shift(out, MIR_SHR, rest, mir_immediate(exponent));
    if (are_extended_words(out, rest, divisor, false))
        return wide_bits(binary(out, MIR_UDIV, rest.low, divisor.low), mir_immediate(0));
    if (out->target->has_long_integers)
        return long_op(out, MIR_UDIV, rest, real_from_bits(out, divisor));
    const MirOperand inverse =
        binary(out, MIR_FDIV, float_constant(1 - 0x1p-20), roughly_as_float(out, divisor));
    Bits quotient = integer_constant(0, 64);
    for (uint32_t step = 0; step < 4; step++) {
        const MirOperand estimate = binary(out, MIR_FMUL, roughly_as_float(out, rest), inverse);
        const Bits digit =
            integer_resize(out, real_to_integer(out, estimate, step < 2 ? 64 : 32, false), 64, false);
        quotient = integer_op(out, MIR_ADD, quotient, digit);
        rest = integer_op(out, MIR_SUB, rest, multiply_wide(out, digit, divisor));
    }
    return add_word(out, quotient,
                    with_constant(out, MIR_AND, integer_compare(out, MIR_ULE, divisor, rest), 1));
}

static Bits divide_wide_signed(Emitter *out, Bits a, Bits b) {
    const MirOperand is_negative = with_constant(out, MIR_SAR, binary(out, MIR_XOR, a.high, b.high), 31);
    const Bits dividend = integer_abs(out, a);
    return integer_negate_if(out, is_negative, divide_wide(out, dividend, integer_abs(out, b)));
}

static Bits wide_op(Emitter *out, uint32_t opcode, Bits a, Bits b) {
    switch (opcode) {
    case MIR_MUL: return multiply_wide(out, a, b);
    case MIR_UMUL_HIGH:
    case MIR_SMUL_HIGH: return multiply_wide_high(out, a, b, opcode == MIR_SMUL_HIGH);
    case MIR_UDIV: return divide_wide(out, a, b);
    case MIR_SDIV: return divide_wide_signed(out, a, b);
    case MIR_SMIN: return integer_select(out, integer_compare(out, MIR_SLT, a, b), a, b);
    case MIR_SMAX: return integer_select(out, integer_compare(out, MIR_SLT, a, b), b, a);
    case MIR_UMIN: return integer_select(out, integer_compare(out, MIR_ULT, a, b), a, b);
    case MIR_UMAX: return integer_select(out, integer_compare(out, MIR_ULT, a, b), b, a);
    default: break;
    }
    const MirOperand low = binary(out, opcode, a.low, b.low);
    const MirOperand high = binary(out, opcode, a.high, b.high);
    if (opcode != MIR_ADD && opcode != MIR_SUB)
        return wide_bits(low, high);
    const MirOperand carry = binary(out, opcode == MIR_ADD ? MIR_CARRY : MIR_BORROW, a.low, b.low);
    return wide_bits(low, binary(out, opcode, high, carry));
}

/* Where a narrow integer is the low part of a word, working on that word keeps track of its bits. */
static bool is_in_word(const Emitter *out, Bits value) {
    return value.low.kind == MIR_IMMEDIATE || mir_register(out->function, value.low)->class == MIR_B32;
}

static MirOperand whole_word(Bits value) {
    value.low.low_bits = 0;
    return value.low;
}

Bits integer_op(Emitter *out, uint32_t opcode, Bits a, Bits b) {
    expect(out, a.width == b.width);
    if (a.width == 64)
        return wide_op(out, opcode, a, b);
    const bool ignores_high_bits = opcode <= MIR_MUL || (opcode >= MIR_AND && opcode <= MIR_XOR);
    if (a.width < 32 && ignores_high_bits && is_in_word(out, a) && is_in_word(out, b))
        return cut(out, binary(out, opcode, whole_word(a), whole_word(b)), a.width);
    if (a.width < 32 && opcode == MIR_AND && b.low.kind == MIR_IMMEDIATE)
        return cut(out, binary(out, opcode, integer_word(out, a, false), b.low), a.width);
    if (a.width == 32 || ignores_high_bits)
        return cut(out, binary(out, opcode, a.low, b.low), a.width);
    const bool is_signed =
        opcode == MIR_SMUL_HIGH || opcode == MIR_SDIV || opcode == MIR_SMIN || opcode == MIR_SMAX;
    const MirOperand left = integer_word(out, a, is_signed), right = integer_word(out, b, is_signed);
    if (opcode == MIR_UMUL_HIGH || opcode == MIR_SMUL_HIGH)
        return cut(out, with_constant(out, MIR_SHR, binary(out, MIR_MUL, left, right), a.width), a.width);
    return cut(out, binary(out, opcode, left, right), a.width);
}

Bits integer_remainder(Emitter *out, uint32_t opcode, Bits a, Bits b) {
    uint32_t exponent;
    const bool is_unsigned = opcode == MIR_UDIV || mir_is_immediate(integer_is_negative(out, a), 0);
    if (is_unsigned && is_power_of_two(b, &exponent))
        return integer_with(out, MIR_AND, a, (UINT64_C(1) << exponent) - 1);
    if (a.width == 64 && are_extended_words(out, a, b, false))
        return wide_bits(integer_remainder(out, MIR_UDIV, word_bits(a.low), word_bits(b.low)).low, a.high);
    const Bits rest = integer_op(out, MIR_SUB, a, integer_op(out, MIR_MUL, integer_op(out, opcode, a, b), b));
    if (opcode == MIR_UDIV && a.width == 32 && rest.low.kind == MIR_VIRTUAL && b.low.kind == MIR_IMMEDIATE &&
        b.low.value)
        out->ones.items[rest.low.value] &= ones_up_to(b.low.value - 1);
    return rest;
}

static Bits shift_wide(Emitter *out, uint32_t opcode, Bits value, MirOperand count) {
    /* Word by word, more folds away: a constant count, or a high word that is known. */
    if (out->target->has_long_integers && opcode != MIR_SAR && count.kind == MIR_VIRTUAL &&
        possible_ones(out, count) >= 32 && value.high.kind == MIR_VIRTUAL)
        return long_op(out, opcode, value, with_constant(out, MIR_AND, count, 63));
    const MirOperand within = with_constant(out, MIR_AND, count, 31);
    const MirOperand is_far = with_constant(out, MIR_NE, with_constant(out, MIR_AND, count, 32), 0);
    const MirOperand fill =
        opcode == MIR_SAR ? with_constant(out, MIR_SAR, value.high, 31) : mir_immediate(0);
    if (opcode == MIR_SHL) {
        const MirOperand low = binary(out, MIR_SHL, value.low, within);
        const MirOperand crossing = binary(out, MIR_SHR, with_constant(out, MIR_SHR, value.low, 1),
                                           with_constant(out, MIR_XOR, within, 31));
        const MirOperand high = binary(out, MIR_OR, binary(out, MIR_SHL, value.high, within), crossing);
        return integer_select(out, is_far, wide_bits(fill, low), wide_bits(low, high));
    }
    const MirOperand high = binary(out, opcode, value.high, within);
    const MirOperand low = within.kind == MIR_IMMEDIATE
                               ? spell_out(out, MIR_FUNNEL, value.high, value.low, within)
                               : emit_operation(out, MIR_FUNNEL, value.high, value.low, within);
    return integer_select(out, is_far, wide_bits(high, fill), wide_bits(low, high));
}

Bits integer_shift(Emitter *out, uint32_t opcode, Bits value, MirOperand count) {
    if (value.width == 64)
        return shift_wide(out, opcode, value, count);
    if (opcode == MIR_SHL && count.kind == MIR_IMMEDIATE)
        return cut(out, binary(out, opcode, is_in_word(out, value) ? whole_word(value) : value.low, count),
                   value.width);
    return cut(out, binary(out, opcode, integer_word(out, value, opcode == MIR_SAR), count), value.width);
}

MirOperand integer_compare(Emitter *out, uint32_t opcode, Bits a, Bits b) {
    expect(out, a.width == b.width);
    const bool is_signed = opcode == MIR_SLT || opcode == MIR_SLE;
    if (a.width < 64 || are_extended_words(out, a, b, true)) {
        const MirOperand left = integer_word(out, a, is_signed);
        return binary(out, opcode, left, integer_word(out, b, is_signed));
    }
    const MirOperand lows = binary(out, is_signed ? opcode - MIR_SLT + MIR_ULT : opcode, a.low, b.low);
    if (opcode == MIR_EQ || opcode == MIR_NE)
        return binary(out, opcode == MIR_EQ ? MIR_AND : MIR_OR, lows, binary(out, opcode, a.high, b.high));
    const MirOperand highs = binary(out, is_signed ? MIR_SLT : MIR_ULT, a.high, b.high);
    return binary(out, MIR_OR, highs, binary(out, MIR_AND, lows, binary(out, MIR_EQ, a.high, b.high)));
}

MirOperand integer_is_zero(Emitter *out, Bits value) {
    const MirOperand word =
        value.width == 64 ? binary(out, MIR_OR, value.low, value.high) : integer_word(out, value, false);
    return with_constant(out, MIR_EQ, word, 0);
}

MirOperand integer_is_negative(Emitter *out, Bits value) {
    return with_constant(out, MIR_SLT, value.width == 64 ? value.high : integer_word(out, value, true), 0);
}

Bits integer_select(Emitter *out, MirOperand condition, Bits yes, Bits no) {
    expect(out, yes.width == no.width);
    const MirOperand low = choose(out, condition, yes.low, no.low);
    return yes.width == 64 ? wide_bits(low, choose(out, condition, yes.high, no.high))
                           : cut(out, low, yes.width);
}

static Bits negate(Emitter *out, Bits value) {
    return integer_op(out, MIR_SUB, integer_constant(0, value.width), value);
}

Bits integer_negate_if(Emitter *out, MirOperand condition, Bits value) {
    return integer_select(out, condition, negate(out, value), value);
}

Bits integer_abs(Emitter *out, Bits value) {
    if (value.width == 64 && !is_extended_word(out, value, true))
        return integer_negate_if(out, integer_is_negative(out, value), value);
    const Bits word = word_bits(integer_word(out, value, true));
    return integer_resize(out, integer_op(out, MIR_SMAX, word, negate(out, word)), value.width, false);
}

Bits integer_reverse(Emitter *out, Bits value) {
    const MirOperand low = unary(out, MIR_REVERSE_BITS, integer_word(out, value, false));
    if (value.width == 64)
        return wide_bits(unary(out, MIR_REVERSE_BITS, value.high), low);
    return cut(out, with_constant(out, MIR_SHR, low, 32 - value.width), value.width);
}

MirOperand integer_count_bits(Emitter *out, Bits value) {
    const MirOperand low = unary(out, MIR_COUNT_BITS, integer_word(out, value, false));
    return value.width == 64 ? binary(out, MIR_ADD, low, unary(out, MIR_COUNT_BITS, value.high)) : low;
}

/* Setting bit 5 adds 32 to a place, and leaves -1 as it is. */
MirOperand integer_highest_bit(Emitter *out, Bits value) {
    if (value.width == 64) {
        const MirOperand high =
            with_constant(out, MIR_OR, integer_highest_bit(out, word_bits(value.high)), 32);
        return binary(out, MIR_SMAX, high, integer_highest_bit(out, word_bits(value.low)));
    }
    const MirOperand zeros = unary(out, MIR_LEADING_ZEROS, integer_word(out, value, false));
    return with_constant(out, MIR_SMAX, with_constant(out, MIR_XOR, zeros, 31), UINT32_MAX);
}

MirOperand integer_lowest_bit(Emitter *out, Bits value) {
    const MirOperand low = unary(out, MIR_TRAILING_ZEROS, integer_word(out, value, false));
    if (value.width < 64)
        return low;
    return binary(out, MIR_UMIN, low,
                  with_constant(out, MIR_OR, unary(out, MIR_TRAILING_ZEROS, value.high), 32));
}

Bits integer_saturate(Emitter *out, Bits value, bool is_signed, uint32_t width, bool to_signed) {
    const uint64_t most = width_mask(width - to_signed);
    if (is_signed && (!to_signed || width < value.width))
        value = integer_with(out, MIR_SMAX, value, to_signed ? ~most : 0);
    if (most < width_mask(value.width - is_signed))
        value = integer_with(out, is_signed ? MIR_SMIN : MIR_UMIN, value, most);
    return integer_resize(out, value, width, is_signed);
}

Bits integer_add_saturated(Emitter *out, uint32_t opcode, Bits a, Bits b, bool is_signed) {
    if (!is_signed) {
        const Bits room = opcode == MIR_ADD ? integer_with(out, MIR_XOR, a, UINT64_MAX) : a;
        return integer_op(out, opcode, a, integer_op(out, MIR_UMIN, b, room));
    }
    const Bits wrapped = integer_op(out, opcode, a, b);
    const MirOperand went_down = integer_compare(out, MIR_SLT, wrapped, a);
    const MirOperand should = opcode == MIR_ADD
                                  ? integer_is_negative(out, b)
                                  : integer_compare(out, MIR_SLT, integer_constant(0, b.width), b);
    const Bits sign = integer_shift(out, MIR_SAR, a, mir_immediate(a.width - 1));
    const Bits end = integer_with(out, MIR_XOR, sign, width_mask(a.width - 1));
    return integer_select(out, binary(out, MIR_XOR, went_down, should), end, wrapped);
}
