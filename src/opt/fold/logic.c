/* Rules for comparisons, booleans and selects. */
#include "opt/fold/fold.h"

/* The comparison that is true exactly where this one is false, or 0. */
static uint32_t opposite(uint32_t opcode) {
    static const uint16_t pairs[][2] = {
        {OpIEqual, OpINotEqual},
        {OpULessThan, OpUGreaterThanEqual},
        {OpUGreaterThan, OpULessThanEqual},
        {OpSLessThan, OpSGreaterThanEqual},
        {OpSGreaterThan, OpSLessThanEqual},
        {OpLogicalEqual, OpLogicalNotEqual},
        {OpFOrdEqual, OpFUnordNotEqual},
    };
    for (uint32_t index = 0; index < COUNT_OF(pairs); index++)
        if (pairs[index][0] == opcode || pairs[index][1] == opcode)
            return pairs[index][pairs[index][0] == opcode];
    return 0;
}

/* select(c, a, b) compared with a constant, where a and b are constants too. */
static Instruction *compare_choice(Builder *builder, const Instruction *comparison,
                                   const Instruction *choice) {
    Instruction *outcomes[2];
    for (uint32_t side = 0; side < 2; side++) {
        const Operand operands[] = {choice->operands[1 + side], comparison->operands[1]};
        outcomes[side] = fold_to_constant(builder->optimizer, comparison, operands);
        if (!outcomes[side])
            return NULL;
    }
    return build_select(builder, value_at(choice, 0), outcomes[0], outcomes[1]);
}

Instruction *fold_comparison(Builder *builder, Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const Instruction *const left = value_at(instruction, 0);
    const Instruction *const right = value_at(instruction, 1);
    if (left == right) {
        const bool holds = opcode == OpIEqual || opcode == OpUGreaterThanEqual ||
                           opcode == OpSGreaterThanEqual || opcode == OpULessThanEqual ||
                           opcode == OpSLessThanEqual;
        return splat_constant(builder->module, instruction->type, holds);
    }
    if (((opcode == OpULessThan || opcode == OpUGreaterThanEqual) && is_splat(right, 0)) ||
        ((opcode == OpUGreaterThan || opcode == OpULessThanEqual) && is_splat(left, 0)))
        return splat_constant(builder->module, instruction->type,
                              opcode == OpUGreaterThanEqual || opcode == OpULessThanEqual);
    if (is_plainly(left, OpSelect) && is_constant(right) && !is_vector(instruction->type))
        return compare_choice(builder, instruction, left);
    return NULL;
}

static bool negates(const Instruction *value, const Instruction *other) {
    if (is_plainly(value, OpLogicalNot))
        return value_at(value, 0) == other;
    return is_kind(other->opcode, KINDS_COMPARISON) && is_plainly(value, opposite(other->opcode)) &&
           is_plainly(other, other->opcode) && value_at(value, 0) == value_at(other, 0) &&
           value_at(value, 1) == value_at(other, 1);
}

static bool is_truth(const Instruction *value, bool *truth) {
    uint64_t bits;
    if (!is_vector(value->type))
        return is_decided(value, truth);
    if (!splat_bits(value, &bits))
        return false;
    *truth = bits;
    return true;
}

/* `absorbing` is the value that decides the result alone: false for and, true for or. */
static Instruction *fold_junction(Builder *builder, const Instruction *instruction, bool absorbing) {
    for (uint32_t side = 0; side < 2; side++) {
        const Instruction *const one = value_at(instruction, side);
        Instruction *const other = value_at(instruction, !side);
        bool truth;
        if (is_truth(one, &truth))
            return truth == absorbing ? splat_constant(builder->module, instruction->type, absorbing) : other;
        if (one == other)
            return other;
        if (negates(one, other))
            return splat_constant(builder->module, instruction->type, absorbing);
        if (!is_plainly(one, OpLogicalAnd) && !is_plainly(one, OpLogicalOr))
            continue;
        for (uint32_t inner = 0; inner < 2; inner++) {
            const Instruction *const part = value_at(one, inner);
            if (part == other)
                return one->opcode == instruction->opcode ? value_at(instruction, side) : other;
            /* a || (!a && b) => a || b */
            if (one->opcode != instruction->opcode && (negates(part, other) || negates(other, part)))
                return build_binary(builder, instruction->opcode, instruction->type, other,
                                    value_at(one, !inner));
        }
    }
    return NULL;
}

Instruction *fold_logical(Builder *builder, Instruction *instruction) {
    Instruction *const left = value_at(instruction, 0);
    bool truth;
    switch (instruction->opcode) {
    case OpLogicalNot:
        if (is_truth(left, &truth))
            return splat_constant(builder->module, instruction->type, !truth);
        if (is_plainly(left, OpLogicalNot))
            return value_at(left, 0);
        if (opposite(left->opcode) && is_plainly(left, left->opcode))
            return build(builder, opposite(left->opcode), instruction->type, left->operands, 2);
        return NULL;
    case OpLogicalAnd: return fold_junction(builder, instruction, false);
    case OpLogicalOr: return fold_junction(builder, instruction, true);
    default:
        if (left == value_at(instruction, 1))
            return splat_constant(builder->module, instruction->type, instruction->opcode == OpLogicalEqual);
        if (!is_truth(value_at(instruction, 1), &truth))
            return NULL;
        return truth == (instruction->opcode == OpLogicalEqual) ? left : build_not(builder, left);
    }
}

/* A select of scalar booleans is an and or an or. naga has neither for vectors. */
static Instruction *fold_boolean_select(Builder *builder, Instruction *condition, Instruction *if_true,
                                        Instruction *if_false) {
    Instruction *const type = condition->type;
    if (if_true == condition || is_splat(if_true, true))
        return build_binary(builder, OpLogicalOr, type, condition, if_false);
    if (if_false == condition || is_splat(if_false, false))
        return build_binary(builder, OpLogicalAnd, type, condition, if_true);
    if (is_splat(if_false, true) || negates(if_false, condition))
        return build_binary(builder, OpLogicalOr, type, build_not(builder, condition), if_true);
    if (is_splat(if_true, false) || negates(if_true, condition))
        return build_binary(builder, OpLogicalAnd, type, build_not(builder, condition), if_false);
    return NULL;
}

static Instruction *build_choice(Builder *builder, const Instruction *condition, Instruction *if_true,
                                 const Instruction *if_false) {
    return build(builder, OpSelect, if_true->type,
                 (Operand[]){value_operand(condition), value_operand(if_true), value_operand(if_false)}, 3);
}

Instruction *fold_select(Builder *builder, Instruction *instruction) {
    Instruction *const condition = value_at(instruction, 0);
    Instruction *const if_true = value_at(instruction, 1);
    Instruction *const if_false = value_at(instruction, 2);
    bool truth;
    if (is_truth(condition, &truth))
        return truth ? if_true : if_false;
    if (if_true == if_false)
        return if_true;
    /* Choosing the other value would be allowed, but real shaders read variables that some path leaves unset,
     * and get zeros from their drivers. */
    Shape shape;
    if ((if_true->opcode == OpUndef || if_false->opcode == OpUndef) && shape_of(instruction->type, &shape) &&
        shape.columns == 1) {
        Instruction *const zero = splat_constant(builder->module, instruction->type, 0);
        return build_choice(builder, condition, if_true->opcode == OpUndef ? zero : if_true,
                            if_false->opcode == OpUndef ? zero : if_false);
    }
    if (is_plainly(condition, OpLogicalNot))
        return build_choice(builder, value_at(condition, 0), if_false, if_true);
    if (is_plainly(if_true, OpSelect) && value_at(if_true, 0) == condition)
        return build_choice(builder, condition, value_at(if_true, 1), if_false);
    if (is_plainly(if_false, OpSelect) && value_at(if_false, 0) == condition)
        return build_choice(builder, condition, if_true, value_at(if_false, 2));
    return instruction->type->opcode == OpTypeBool
               ? fold_boolean_select(builder, condition, if_true, if_false)
               : NULL;
}
