/* Folding while emitting: constants, identities, and what follows from the bits that are known to be zero.
 *
 * The optimizer has done most of this on the source. What is left comes from lowering itself: the halves of
 * 64-bit integers, addresses, built-in variables. A rule gives MIR_NONE where it does not apply. */
#include <math.h>

#include "base/number.h"
#include "codegen/lower/dot.h"
#include "mir/evaluate.h"

static const uint32_t SIGN = 0x80000000;

static bool is_immediate(MirOperand operand) {
    return operand.kind == MIR_IMMEDIATE;
}

static MirOperand rounded(double value) {
    return mir_immediate((uint32_t)float_to_bits(value, 32));
}

/* A double holds the sum, product or quotient of two floats closely enough to be rounded again. */
static MirOperand evaluate_floats(uint32_t opcode, uint32_t a, uint32_t b) {
    const double x = float_from_bits(a, 32), y = float_from_bits(b, 32);
    switch (opcode) {
    case MIR_FADD: return rounded(x + y);
    case MIR_FSUB: return rounded(x - y);
    case MIR_FMUL: return rounded(x * y);
    case MIR_FDIV: return y != 0 ? rounded(x / y) : mir_none();
    case MIR_FNEG: return mir_immediate(a ^ SIGN);
    case MIR_FABS: return mir_immediate(a & ~SIGN);
    case MIR_FEQ: return truth(x == y);
    case MIR_FNE: return truth(x != y);
    case MIR_FLT: return truth(x < y);
    case MIR_FLE: return truth(x <= y);
    case MIR_SIGNED_TO_FLOAT: return rounded((double)sign_extend(a, 32));
    case MIR_UNSIGNED_TO_FLOAT: return rounded(a);
    case MIR_HALF_TO_FLOAT: return rounded(float_from_bits(a & UINT16_MAX, 16));
    case MIR_FLOAT_TO_HALF: return mir_immediate((uint32_t)float_to_bits(x, 16));
    default: return mir_none();
    }
}

/* Whether `operand` is `x opcode constant`. */
static bool has_constant(const Emitter *out, MirOperand operand, uint32_t opcode, MirOperand *x,
                         uint32_t *constant) {
    const MirInstruction *const definition = defined_by(out, operand, opcode);
    if (!definition || !is_immediate(definition->sources[1]))
        return false;
    *x = definition->sources[0];
    *constant = definition->sources[1].value;
    return true;
}

static bool is_comparison(uint32_t opcode) {
    return (opcode >= MIR_EQ && opcode <= MIR_ULE) || (opcode >= MIR_FEQ && opcode <= MIR_FLE);
}

static bool is_compared(const Emitter *out, MirOperand operand) {
    const MirInstruction *const definition = mir_definition(out->function, operand);
    return definition && is_comparison(definition->opcode);
}

static MirOperand opposite_comparison(Emitter *out, const MirInstruction *comparison) {
    const MirOperand a = comparison->sources[0], b = comparison->sources[1];
    switch (comparison->opcode) {
    case MIR_EQ: return binary(out, MIR_NE, a, b);
    case MIR_NE: return binary(out, MIR_EQ, a, b);
    case MIR_SLT: return binary(out, MIR_SLE, b, a);
    case MIR_SLE: return binary(out, MIR_SLT, b, a);
    case MIR_ULT: return binary(out, MIR_ULE, b, a);
    case MIR_ULE: return binary(out, MIR_ULT, b, a);
    case MIR_FEQ: return binary(out, MIR_FNE, a, b);
    case MIR_FNE: return binary(out, MIR_FEQ, a, b);
    default: return mir_none();
    }
}

static MirOperand fold_shift(Emitter *out, uint32_t opcode, MirOperand a, uint32_t count) {
    MirOperand x;
    uint32_t inner;
    if (count == 0 || count >= 32)
        return count ? mir_immediate(0) : a;
    if (has_constant(out, a, opcode, &x, &inner))
        return with_constant(out, opcode, x, opcode == MIR_SAR && count + inner > 31 ? 31 : count + inner);
    if (opcode == MIR_SHR && has_constant(out, a, MIR_SHL, &x, &inner) && inner == count)
        return with_constant(out, MIR_AND, x, UINT32_MAX >> count);
    return mir_none();
}

/* Whether a choice between two constants is a third. */
static MirOperand compare_choice(Emitter *out, MirOperand choice, uint32_t constant, bool is_equal) {
    const MirInstruction *const select = defined_by(out, choice, MIR_SELECT);
    if (!select || !is_immediate(select->sources[1]) || !is_immediate(select->sources[2]))
        return mir_none();
    const bool if_true = (select->sources[1].value == constant) == is_equal;
    if (if_true == ((select->sources[2].value == constant) == is_equal))
        return truth(if_true);
    /* A negation that stays one is seen through, where the opposite comparison would not be. */
    return if_true ? select->sources[0]
                   : emit_value(out, MIR_XOR, MIR_B32, (MirOperand[]){select->sources[0], truth(true)}, 2);
}

static MirOperand fold_with_constant(Emitter *out, uint32_t opcode, MirOperand a, uint32_t constant) {
    const bool is_power = constant && !(constant & (constant - 1));
    const uint32_t ones = possible_ones(out, a);
    MirOperand x;
    uint32_t inner;
    const bool associates =
        opcode == MIR_ADD || opcode == MIR_MUL || opcode == MIR_AND || opcode == MIR_OR || opcode == MIR_XOR;
    if (associates && has_constant(out, a, opcode, &x, &inner))
        return binary(out, opcode, x, evaluate_integers(opcode, inner, constant));
    switch (opcode) {
    case MIR_ADD: return constant ? mir_none() : a;
    case MIR_SUB: return with_constant(out, MIR_ADD, a, -constant);
    case MIR_MUL: return is_power ? with_constant(out, MIR_SHL, a, lowest_one(constant)) : mir_none();
    case MIR_UMUL_HIGH:
        return is_power ? with_constant(out, MIR_SHR, a, 32 - lowest_one(constant)) : mir_none();
    case MIR_UDIV:
    case MIR_SDIV: return constant ? divide_by_constant(out, opcode, a, constant) : mir_immediate(0);
    case MIR_AND: return ones & ~constant ? mir_none() : a;
    case MIR_OR: return !constant ? a : ones & ~constant ? mir_none() : mir_immediate(constant);
    case MIR_XOR:
        if (constant == UINT32_MAX && is_compared(out, a))
            return opposite_comparison(out, mir_definition(out->function, a));
        return constant ? mir_none() : a;
    case MIR_SHL:
    case MIR_SHR:
    case MIR_SAR: return fold_shift(out, opcode, a, constant);
    case MIR_UMIN: return ones <= constant ? a : mir_none();
    case MIR_EQ:
    case MIR_NE:
        if (constant & ~ones)
            return truth(opcode == MIR_NE);
        if (!constant && has_constant(out, a, MIR_AND, &x, &inner) && is_compared(out, x))
            return opcode == MIR_NE ? x : invert(out, x);
        return compare_choice(out, a, constant, opcode == MIR_EQ);
    case MIR_ULT: return ones < constant || !constant ? truth(constant) : mir_none();
    case MIR_ULE: return ones <= constant ? truth(true) : mir_none();
    case MIR_SLT: return !(ones & SIGN) && !constant ? truth(false) : mir_none();
    case MIR_BORROW: return constant ? mir_none() : mir_immediate(0);
    default: return mir_none();
    }
}

/* x << n | y >> (32 - n) */
static MirOperand fold_funnel(Emitter *out, MirOperand left, MirOperand right) {
    MirOperand high, low;
    uint32_t up, down;
    if (out->target->has_opcode[MIR_FUNNEL] && has_constant(out, left, MIR_SHL, &high, &up) &&
        has_constant(out, right, MIR_SHR, &low, &down) && up + down == 32)
        return emit_operation(out, MIR_FUNNEL, high, low, mir_immediate(down));
    return mir_none();
}

/* The bits of `word` under a mask, after a shift to the left; or if that is negative, to the right. */
typedef struct {
    MirOperand word;
    int32_t shift;
    uint32_t mask;
} BitField;

static BitField field_of_word(const Emitter *out, MirOperand operand, uint32_t depth) {
    const MirInstruction *const definition = depth ? mir_definition(out->function, operand) : NULL;
    const BitField whole = {operand, 0, UINT32_MAX};
    if (!definition || !definition->source_count || definition->sources[0].kind != MIR_VIRTUAL)
        return whole;
    const MirOperand inner = mir_virtual(definition->sources[0].value),
                     last = definition->sources[definition->source_count - 1];
    const uint32_t opcode = definition->opcode;
    if (operand_class(out, inner) != MIR_B32 ||
        !(opcode == MIR_ZEXT ||
          ((opcode == MIR_AND || opcode == MIR_SHL || opcode == MIR_SHR) && is_immediate(last))))
        return whole;
    const BitField field = field_of_word(out, inner, depth - 1);
    switch (opcode) {
    case MIR_SHL: return (BitField){field.word, field.shift + (int32_t)last.value, field.mask << last.value};
    case MIR_SHR: return (BitField){field.word, field.shift - (int32_t)last.value, field.mask >> last.value};
    default:
        return (BitField){field.word, field.shift,
                          field.mask &
                              (opcode == MIR_AND ? last.value : (uint32_t)width_mask(last.low_bits))};
    }
}

/* Puts together again what was taken apart. */
static MirOperand join_fields(Emitter *out, MirOperand a, MirOperand b) {
    enum { MOST_DEPTH = 6 };
    const BitField left = field_of_word(out, a, MOST_DEPTH), right = field_of_word(out, b, MOST_DEPTH);
    if (!mir_same_operand(left.word, right.word) || left.shift != right.shift)
        return mir_none();
    const MirOperand shifted = left.shift < 0 ? with_constant(out, MIR_SHR, left.word, (uint32_t)-left.shift)
                                              : with_constant(out, MIR_SHL, left.word, (uint32_t)left.shift);
    return with_constant(out, MIR_AND, shifted, left.mask | right.mask);
}

static MirOperand fold_or(Emitter *out, MirOperand a, MirOperand b) {
    MirOperand folded = join_fields(out, a, b);
    folded = folded.kind ? folded : fold_funnel(out, a, b);
    return folded.kind ? folded : fold_funnel(out, b, a);
}

static MirOperand fold_sum(Emitter *out, MirOperand a, MirOperand b) {
    MirOperand x;
    uint32_t mask;
    if (has_constant(out, b, MIR_AND, &x, &mask) && mask == 1 && is_compared(out, x))
        return binary(out, MIR_SUB, a, x);
    return fold_dots(out, MIR_ADD, a, b);
}

static MirOperand fold_equal_operands(uint32_t opcode, MirOperand a) {
    switch (opcode) {
    case MIR_AND:
    case MIR_OR:
    case MIR_SMIN:
    case MIR_SMAX:
    case MIR_UMIN:
    case MIR_UMAX: return a;
    case MIR_SUB:
    case MIR_XOR:
    case MIR_NE:
    case MIR_SLT:
    case MIR_ULT: return mir_immediate(0);
    case MIR_EQ:
    case MIR_SLE:
    case MIR_ULE: return truth(true);
    default: return mir_none();
    }
}

static MirOperand fold_integers(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b) {
    const uint32_t left = possible_ones(out, a), right = possible_ones(out, b);
    if (opcode == MIR_SAR && !(left & SIGN))
        return binary(out, MIR_SHR, a, b);
    if (opcode == MIR_SDIV && !((left | right) & SIGN))
        return binary(out, MIR_UDIV, a, b);
    if (is_immediate(b))
        return fold_with_constant(out, opcode, a, b.value);
    if (opcode == MIR_ADD || opcode == MIR_MUL)
        return opcode == MIR_ADD ? fold_sum(out, a, b) : fold_dots(out, opcode, a, b);
    if (!left && (opcode == MIR_ULE || opcode == MIR_ULT))
        return opcode == MIR_ULE ? truth(true) : with_constant(out, MIR_NE, b, 0);
    if (opcode == MIR_OR && !mir_same_operand(a, b))
        return fold_or(out, a, b);
    return mir_same_operand(a, b) ? fold_equal_operands(opcode, a) : mir_none();
}

/* A choice between a float and its negation, by one bit of a word, moves that bit to the sign. */
static MirOperand fold_sign_choice(Emitter *out, MirOperand condition, MirOperand yes, MirOperand no) {
    MirOperand tested, word;
    uint32_t zero, bit;
    const bool is_clear = has_constant(out, condition, MIR_EQ, &tested, &zero);
    if (!is_clear && !has_constant(out, condition, MIR_NE, &tested, &zero))
        return mir_none();
    const MirOperand plain = is_clear ? yes : no, flipped = is_clear ? no : yes;
    const MirInstruction *const negation = defined_by(out, flipped, MIR_FNEG);
    const bool are_opposite = negation ? mir_same_operand(negation->sources[0], plain)
                                       : is_immediate(plain) && mir_is_immediate(flipped, plain.value ^ SIGN);
    if (zero || !are_opposite || operand_class(out, plain) != MIR_B32 ||
        !has_constant(out, tested, MIR_AND, &word, &bit) || count_ones(bit) != 1)
        return mir_none();
    const MirOperand raised = with_constant(out, MIR_SHL, word, 31 - lowest_one(bit));
    return binary(out, MIR_XOR, plain, with_constant(out, MIR_AND, raised, SIGN));
}

static MirOperand fold_select(Emitter *out, MirOperand condition, MirOperand yes, MirOperand no) {
    MirOperand x;
    uint32_t mask;
    if (is_immediate(condition) || mir_same_operand(yes, no))
        return mir_is_immediate(condition, 0) ? no : yes;
    if (has_constant(out, condition, MIR_XOR, &x, &mask) && mask == UINT32_MAX)
        return choose(out, x, no, yes);
    const MirInstruction *const first = defined_by(out, yes, MIR_SELECT), *const second =
                                                                              defined_by(out, no, MIR_SELECT);
    if (first && mir_same_operand(first->sources[0], condition))
        return choose(out, condition, first->sources[1], no);
    if (second && mir_same_operand(second->sources[0], condition))
        return choose(out, condition, yes, second->sources[2]);
    if (is_immediate(yes) && mir_is_immediate(no, 0))
        return binary(out, MIR_AND, condition, yes);
    if (mir_is_immediate(yes, 0) && mir_is_immediate(no, UINT32_MAX))
        return invert(out, condition);
    return fold_sign_choice(out, condition, yes, no);
}

/* The source of what defines `operand`, if that has this opcode. */
static MirOperand undo(const Emitter *out, MirOperand operand, uint32_t opcode, uint32_t source) {
    const MirInstruction *const definition = defined_by(out, operand, opcode);
    return definition ? definition->sources[source] : mir_none();
}

static MirOperand fold_floats(Emitter *out, uint32_t opcode, uint32_t class, MirOperand a, MirOperand b) {
    switch (opcode) {
    case MIR_FNEG: return undo(out, a, MIR_FNEG, 0);
    case MIR_FMUL: {
        const MirOperand plain = undo(out, a, MIR_FNEG, 0);
        return plain.kind && is_immediate(b) ? with_constant(out, MIR_FMUL, plain, b.value ^ SIGN)
                                             : mir_none();
    }
    case MIR_FLOAT_TO_HALF: return undo(out, a, MIR_HALF_TO_FLOAT, 0);
    case MIR_DOUBLE_TO_FLOAT: return undo(out, a, MIR_FLOAT_TO_DOUBLE, 0);
    case MIR_LOW:
    case MIR_HIGH: return undo(out, a, MIR_PACK, opcode == MIR_HIGH);
    case MIR_PACK: {
        const MirOperand whole = undo(out, a, MIR_LOW, 0);
        return mir_same_operand(whole, undo(out, b, MIR_HIGH, 0)) ? whole : mir_none();
    }
    case MIR_UNSIGNED_TO_FLOAT:
        return possible_ones(out, a) & SIGN
                   ? mir_none()
                   : emit_pure(out, MIR_SIGNED_TO_FLOAT, class, a, mir_none(), mir_none());
    default: return mir_none();
    }
}

static uint32_t low_zeros(uint32_t ones) {
    return ones ? lowest_one(ones) : 32;
}

static uint32_t ones_between(uint32_t lowest, uint64_t bound) {
    return lowest < 32 ? ones_up_to(bound) >> lowest << lowest : 0;
}

/* A constant factor adds shifted copies. Where they do not overlap, nothing carries. */
static uint32_t spread_ones(uint32_t ones, uint32_t factor) {
    uint32_t spread = 0;
    for (; factor; factor &= factor - 1) {
        if (spread & ones << lowest_one(factor))
            return UINT32_MAX;
        spread |= ones << lowest_one(factor);
    }
    return spread;
}

/* The bits that may be set in the result of an operation on two integers. */
static uint32_t result_ones(const Emitter *out, uint32_t opcode, MirOperand a, MirOperand b) {
    const uint64_t left = possible_ones(out, a), right = possible_ones(out, b);
    const bool is_count = is_immediate(b) && b.value < 32;
    switch (opcode) {
    case MIR_ADD: return left & right ? ones_between(low_zeros(left | right), left + right) : left | right;
    case MIR_MUL:
        return ones_between(low_zeros(left) + low_zeros(right), left * right) &
               (is_immediate(b) ? spread_ones((uint32_t)left, b.value) : UINT32_MAX);
    case MIR_UMUL_HIGH: return ones_up_to(left * right >> 32);
    case MIR_AND: return left & right;
    case MIR_OR:
    case MIR_XOR:
    case MIR_SMIN:
    case MIR_SMAX:
    case MIR_UMAX:
    case MIR_SELECT: return left | right;
    case MIR_UMIN: return ones_up_to(left < right ? left : right);
    case MIR_SHL: return is_count ? (uint32_t)(left << right) : left ? UINT32_MAX : 0;
    case MIR_SHR: return is_count ? left >> right : ones_up_to(left);
    case MIR_CARRY: return (left + right) >> 32;
    case MIR_BORROW: return 1;
    default: return UINT32_MAX;
    }
}

static MirOperand fold(Emitter *out, uint32_t opcode, uint32_t class, MirOperand a, MirOperand b,
                       MirOperand c) {
    if (opcode == MIR_SELECT)
        return fold_select(out, a, b, c);
    if (c.kind)
        return mir_none();
    const bool is_float = opcode >= MIR_FADD;
    if (is_immediate(a) && (is_immediate(b) || !b.kind) && class != MIR_B64)
        return (is_float ? evaluate_floats : evaluate_integers)(opcode, a.value, b.value);
    if (is_float)
        return fold_floats(out, opcode, class, a, b);
    return b.kind && class == MIR_B32 ? fold_integers(out, opcode, a, b) : mir_none();
}

MirOperand emit_pure(Emitter *out, uint32_t opcode, uint32_t class, MirOperand a, MirOperand b,
                     MirOperand c) {
    const uint32_t properties = mir_shared_opcodes[opcode].properties;
    if (((properties & MIR_COMMUTATIVE) || opcode == MIR_CARRY) && is_immediate(a) && !is_immediate(b))
        return emit_pure(out, opcode, class, b, a, c);
    if (class == MIR_B64 && !out->target->has_doubles)
        reject(out, SPRY_UNSUPPORTED, "%s does not support doubles", out->target->name);
    const MirOperand folded = fold(out, opcode, class, a, b, c);
    if (folded.kind)
        return folded;

    uint32_t ones = UINT32_MAX;
    if (class == MIR_B32 && opcode < MIR_FADD && b.kind)
        ones = opcode == MIR_SELECT ? result_ones(out, opcode, b, c) : result_ones(out, opcode, a, b);
    if (!ones)
        return mir_immediate(0);
    if ((properties & MIR_OPTIONAL) && (!out->target->has_opcode[opcode] || class == MIR_B64))
        return spell_out(out, opcode, a, b, c);
    const MirOperand result = emit_value(out, opcode, class, (MirOperand[]){a, b, c},
                                         c.kind   ? 3
                                         : b.kind ? 2
                                                  : 1);
    out->ones.items[result.value] = ones;
    return result;
}

MirOperand emit_operation(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b, MirOperand c) {
    uint32_t class = MIR_B32;
    switch (opcode) {
    case MIR_SELECT: class = operand_class(out, is_immediate(b) ? c : b); break;
    case MIR_PACK:
    case MIR_FLOAT_TO_DOUBLE: class = MIR_B64; break;
    case MIR_FLOAT_TO_HALF: class = MIR_B16; break;
    default:
        if (opcode < MIR_SIGNED_TO_FLOAT && !is_comparison(opcode))
            class = operand_class(out, is_immediate(a) ? b : a);
    }
    return emit_pure(out, opcode, class, a, b, c);
}

MirOperand emit_extension(Emitter *out, MirOperand value, uint32_t width, bool is_signed) {
    const uint32_t mask = (uint32_t)width_mask(width);
    if (is_immediate(value))
        return mir_immediate(is_signed ? (uint32_t)sign_extend(value.value, width) : value.value & mask);
    if (width == 32)
        return value;
    const MirOperand whole = mir_virtual(value.value);
    const uint32_t ones = operand_class(out, whole) == MIR_B32 ? possible_ones(out, whole) : UINT32_MAX;
    if (ones <= mask >> is_signed)
        return whole;
    is_signed &= ones >> (width - 1) & 1;
    MirOperand x;
    uint32_t count;
    if (is_signed && operand_class(out, whole) == MIR_B32 && has_constant(out, whole, MIR_SHR, &x, &count) &&
        count + width <= 32)
        return with_constant(out, MIR_SAR, with_constant(out, MIR_SHL, x, 32 - width - count), 32 - width);
    const MirOperand result = emit_value(out, is_signed ? MIR_SEXT : MIR_ZEXT, MIR_B32, &value, 1);
    out->ones.items[result.value] = is_signed ? UINT32_MAX : ones & mask;
    return result;
}
