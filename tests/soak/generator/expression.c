/* Expressions of any type: leaves, choices, conversions, conditions, vectors and aggregates. */
#include "generator/generator.h"

static bool is_aggregate(const Type *type) {
    return type->kind >= MATRIX;
}

static uint32_t shallower(uint32_t depth) {
    return depth ? depth - 1 : 0;
}

static Id construct(Generator *generator, const Type *type, uint32_t depth) {
    if (type->count > SHORT_ARRAY)
        return some_constant(generator, type);
    Id members[SHORT_ARRAY];
    for (uint32_t index = 0; index < type->count; index++)
        members[index] = expression(generator, member_type(type, index), depth);
    return emit(generator, OpCompositeConstruct, type, members, type->count);
}

static Id leaf(Generator *generator, const Type *type) {
    const uint32_t roll = below(generator, 100);
    Place place;
    if (roll < 12)
        return some_constant(generator, type);
    if (roll < 24 && type == generator->word && may_read_counter(generator))
        return induction(generator);
    if ((roll < 85 || is_aggregate(type)) && find_readable(generator, type, &place))
        return read_place(generator, &place);
    if (is_aggregate(type) || (type->count && roll < 50))
        return construct(generator, type, 0);
    const Type *const other = with_lanes(generator, type, some_scalar(generator, INTEGER));
    if (roll < 65 && find_readable(generator, other, &place))
        return convert(generator, read_place(generator, &place), other, type);
    return read_resource(generator, type);
}

Id index_below(Generator *generator, uint32_t limit) {
    const Type *const word = generator->word;
    const uint64_t outer = enter_part(generator);
    Id index;
    if (!keeps_part(generator)) {
        index = word_constant(generator, 0);
    } else {
        /* Only whole variables, so that an index needs no further index. */
        Variable *const variable = &generator->variables[below(generator, generator->variable_count)];
        const Place place = whole(variable);
        if (may_read_counter(generator) && chance(generator, 25))
            index = induction(generator);
        else if (variable->type->kind == INTEGER && (variable->is_uniform || !generator->flow.wants_uniform))
            index = convert(generator, read_place(generator, &place), variable->type, word);
        else
            index = read_resource(generator, word);
        if (!(limit & (limit - 1)))
            index = emit_with_constant(generator, OpBitwiseAnd, word, index, limit - 1);
        else if (has(generator, FEATURE_DIVISION))
            index = emit_with_constant(generator, OpUMod, word, index, limit);
        else {
            index = emit_with_constant(generator, OpBitwiseAnd, word, index,
                                       (2 << (31 - __builtin_clz(limit))) - 1);
            const Id last = word_constant(generator, limit - 1);
            index = EMIT_GLSL(generator, GlslUMin, word, index, last);
        }
    }
    generator->random = outer;
    return index;
}

/* ---- Choices ---- */

Diamond start_diamond(Generator *generator, Id condition) {
    const Id first = new_id(&generator->module);
    Diamond diamond = {.second = new_id(&generator->module)};
    diamond.end = new_id(&generator->module);
    EMIT_EFFECT(generator, OpSelectionMerge, diamond.end, selection_control(generator));
    EMIT_EFFECT(generator, OpBranchConditional, condition, first, diamond.second);
    start_block(generator, first);
    return diamond;
}

void end_arm(Generator *generator, Diamond *diamond, uint32_t arm, Id value) {
    diamond->operands[2 * arm] = value;
    diamond->operands[2 * arm + 1] = generator->block;
    EMIT_EFFECT(generator, OpBranch, diamond->end);
    start_block(generator, arm ? diamond->end : diamond->second);
}

static Id ternary(Generator *generator, const Type *type, uint32_t depth) {
    Diamond diamond = start_diamond(generator, expression(generator, generator->boolean, depth));
    for (uint32_t arm = 0; arm < 2; arm++)
        end_arm(generator, &diamond, arm, expression(generator, type, depth));
    return emit(generator, OpPhi, type, diamond.operands, 4);
}

/* && and ||. */
static Id short_circuit(Generator *generator, uint32_t depth) {
    const Id left = expression(generator, generator->boolean, depth), from = generator->block;
    const Id more = new_id(&generator->module), end = new_id(&generator->module);
    const bool is_and = chance(generator, 50);
    EMIT_EFFECT(generator, OpSelectionMerge, end, selection_control(generator));
    EMIT_EFFECT(generator, OpBranchConditional, left, is_and ? more : end, is_and ? end : more);
    start_block(generator, more);
    const Id right = expression(generator, generator->boolean, depth), last = generator->block;
    EMIT_EFFECT(generator, OpBranch, end);
    start_block(generator, end);
    return EMIT(generator, OpPhi, generator->boolean, left, from, right, last);
}

static Id selection(Generator *generator, const Type *type, uint32_t depth) {
    const bool is_old = generator->module.version < VERSION_1_4;
    if (is_old && is_aggregate(type))
        return leaf(generator, type);
    const Type *const mask = is_old || chance(generator, 50) ? with_lanes(generator, type, generator->boolean)
                                                             : generator->boolean;
    const Id condition = expression(generator, mask, depth);
    const Id first = expression(generator, type, depth), second = expression(generator, type, depth);
    return EMIT(generator, OpSelect, type, condition, first, second);
}

/* ---- Conditions ---- */

static Id comparison(Generator *generator, const Type *type, uint32_t depth) {
    const Type *lane = chance(generator, 25) ? some_scalar(generator, FLOAT) : NULL;
    if (!lane)
        lane = some_scalar(generator, INTEGER);
    const Type *const operand = with_lanes(generator, type, lane);
    const uint32_t opcode = lane->kind == FLOAT
                                ? OpFOrdEqual + below(generator, OpFUnordGreaterThanEqual - OpFOrdEqual + 1)
                                : OpIEqual + below(generator, OpSLessThanEqual - OpIEqual + 1);
    Id sides[2];
    for (uint32_t side = 0; side < 2; side++) {
        sides[side] = expression(generator, operand, depth);
        if (opcode == OpIEqual || opcode == OpINotEqual) /* whole words would seldom be equal */
            sides[side] = emit_with_constant(generator, OpBitwiseAnd, operand, sides[side], side ? 1 : 3);
    }
    return emit(generator, opcode, type, sides, 2);
}

static Id boolean_operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100);
    if (roll < 8)
        return EMIT(generator, OpLogicalNot, type, expression(generator, type, depth));
    if (roll < 22) {
        const Id left = expression(generator, type, depth), right = expression(generator, type, depth);
        return EMIT(generator, PICK(generator, OpLogicalAnd, OpLogicalOr, OpLogicalEqual, OpLogicalNotEqual),
                    type, left, right);
    }
    if (roll < 38 && !type->count && !generator->flow.is_straight)
        return short_circuit(generator, depth);
    if (roll < 44 && !type->count && has(generator, FEATURE_VECTORS)) {
        const Type *const lanes = sequence_type(&generator->module, VECTOR, type, 2 + below(generator, 3));
        const Id operand = expression(generator, lanes, depth);
        return EMIT(generator, PICK(generator, OpAny, OpAll), type, operand);
    }
    return comparison(generator, type, depth);
}

/* ---- Composites ---- */

/* Replaces one member of `base`, at any depth. */
static Id insert_somewhere(Generator *generator, const Type *type, Id base, uint32_t depth) {
    uint32_t operands[2 + MOST_STEPS] = {0, base}, count = 2;
    const Type *member = type;
    do {
        operands[count] = below(generator, member->count);
        member = member_type(member, operands[count++]);
    } while (member->count && chance(generator, 65));
    operands[0] = expression(generator, member, depth);
    return emit(generator, OpCompositeInsert, type, operands, count);
}

/* Inserts `left` members, starting at `index`, in a chain that may fork and meet again. */
static Id fill(Generator *generator, const Type *type, Id base, uint32_t index, uint32_t left) {
    if (!left)
        return base;
    const Id member = expression(generator, member_type(type, index), 0);
    base = EMIT(generator, OpCompositeInsert, type, member, base, index);
    index = (index + 1) % type->count;
    if (left == 1 || left > 3 || generator->flow.is_straight || chance(generator, 60))
        return fill(generator, type, base, index, left - 1);
    Diamond diamond = start_diamond(generator, expression(generator, generator->boolean, 0));
    for (uint32_t arm = 0; arm < 2; arm++)
        end_arm(generator, &diamond, arm, fill(generator, type, base, index, left - 1));
    return emit(generator, OpPhi, type, diamond.operands, 4);
}

static Id aggregate_operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100);
    if (roll < 15)
        return construct(generator, type, shallower(depth));
    if (roll < 40 && type->count <= SHORT_ARRAY) {
        const Id undefined = declare(&generator->module, OpUndef, type_id(&generator->module, type), NULL, 0);
        return fill(generator, type, undefined, below(generator, type->count), type->count);
    }
    Id value = expression(generator, type, depth);
    for (uint32_t links = 1 + below(generator, 3); links; links--)
        value = insert_somewhere(generator, type, value, shallower(depth));
    return value;
}

static Id vector_operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100);
    if (roll < 40)
        return aggregate_operation(generator, type, depth);
    const Id first = expression(generator, type, depth);
    if (roll < 55) {
        const Id lane = expression(generator, lane_type(type), depth);
        return EMIT(generator, OpVectorInsertDynamic, type, first, lane, index_below(generator, type->count));
    }
    const Type *const other =
        sequence_type(&generator->module, VECTOR, lane_type(type), 2 + below(generator, 3));
    uint32_t operands[6] = {first, expression(generator, other, shallower(depth))};
    for (uint32_t index = 0; index < type->count; index++)
        operands[2 + index] = below(generator, type->count + other->count);
    return emit(generator, OpVectorShuffle, type, operands, 2 + type->count);
}

/* A member of a composite that is computed for the purpose. */
static Id extraction(Generator *generator, const Type *type, uint32_t depth) {
    const Type *const composite = generator->palette[below(generator, PALETTE_SIZE)];
    for (uint32_t index = 0; index < composite->count; index++)
        if (member_type(composite, index) == type && chance(generator, 60))
            return EMIT(generator, OpCompositeExtract, type, expression(generator, composite, depth), index);
    if (type->count || !has(generator, FEATURE_VECTORS))
        return EMIT(generator, OpCopyObject, type, expression(generator, type, depth));
    const Type *const vector = sequence_type(&generator->module, VECTOR, type, 2 + below(generator, 3));
    const Id value = expression(generator, vector, depth);
    if (chance(generator, 60))
        return EMIT(generator, OpCompositeExtract, type, value, below(generator, vector->count));
    return EMIT(generator, OpVectorExtractDynamic, type, value, index_below(generator, vector->count));
}

/* `depth` is that of the operands. */
static Id operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100);
    if (roll < 7 && !generator->flow.is_straight)
        return ternary(generator, type, depth);
    if (roll < 13)
        return selection(generator, type, depth);
    if (roll < 18)
        return extraction(generator, type, depth);
    if (type->kind == MATRIX && roll < 65)
        return matrix_operation(generator, type, depth);
    if (is_aggregate(type))
        return aggregate_operation(generator, type, depth);
    if (roll < 30) {
        const Type *const lane = generator->scalars[below(generator, generator->scalar_count)];
        const Type *const from = with_lanes(generator, type, lane);
        return convert(generator, expression(generator, from, depth), from, type);
    }
    if (roll < 48 && type->count)
        return vector_operation(generator, type, depth);
    switch (lane_type(type)->kind) {
    case BOOLEAN: return boolean_operation(generator, type, depth);
    case INTEGER: return integer_operation(generator, type, depth);
    default: return float_operation(generator, type, depth);
    }
}

Id expression(Generator *generator, const Type *type, uint32_t depth) {
    const uint64_t outer = enter_part(generator);
    /* Seeds that recur give equal expressions in several places. */
    if (chance(generator, 12))
        generator->random = generator->recurring[below(generator, RECURRING_SEEDS)];
    Id value;
    if (!keeps_part(generator))
        value = some_constant(generator, type);
    else if (depth && chance(generator, 85) && keeps_part(generator))
        value = operation(generator, type, depth - 1);
    else
        value = leaf(generator, type);
    generator->random = outer;
    return value;
}
