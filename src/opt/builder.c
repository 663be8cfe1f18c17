/* number-values: an instruction that equals one which dominates it is not emitted.
 *
 *     a = x + y               a = x + y
 *     if (c) use y + x   =>   if (c) use a
 *
 * Decorations are part of equality. A convergent instruction equals only one in the same run of code, and
 * subgroup operations, which also depend on which invocations are helpers, none at all. */
#include "opt/builder.h"

#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"
#include "opt/fold/fold.h"

/* SPIR-V 1.4 can select a whole aggregate, but WGSL and WebGL cannot. So its size counts. */
enum { MOST_SELECTED_MEMBERS = 64, MOST_FACT_DEPTH = 4 };

inline Instruction *emit_numbered(Builder *builder, Instruction *instruction, uint32_t epoch) {
    Instruction *const value =
        value_table_enter(builder->optimizer->scratch, &builder->values, instruction, epoch);
    return value == instruction ? append(builder, instruction) : value;
}

Instruction *emit(Builder *builder, Instruction *instruction) {
    if (instruction->effect <= EFFECT_PURE && builder->folds) {
        Instruction *const folded = fold(builder, instruction);
        if (folded)
            return folded;
    }
    uint32_t epoch = 0;
    if (UNLIKELY(instruction->effect > EFFECT_PURE || !builder->numbers)) {
        const bool is_subgroup = is_kind(instruction->opcode, KIND_SUBGROUP);
        if (instruction->effect != EFFECT_CONVERGENT || is_subgroup || !builder->numbers)
            return append(builder, instruction);
        epoch = builder->run;
    }
    Instruction *const value = emit_numbered(builder, instruction, epoch);
    if (value != instruction)
        builder->optimizer->counters[COUNT_REUSED_VALUES]++;
    return value;
}

Instruction *draft(const Builder *builder, uint32_t opcode, Instruction *type, const Operand *operands,
                   uint32_t count) {
    Instruction *const instruction = new_instruction(builder->module, opcode, type, count);
    for (uint32_t index = 0; index < count; index++)
        instruction->operands[index] = operands[index];
    instruction->location = builder->location;
    instruction->flags = builder->flags;
    set_mode(instruction, builder->mode);
    instruction->effect = (uint8_t)effect_of(builder->module, instruction);
    return instruction;
}

Instruction *build(Builder *builder, uint32_t opcode, Instruction *type, const Operand *operands,
                   uint32_t count) {
    Instruction *const instruction = draft(builder, opcode, type, operands, count);
    Instruction *const value = emit(builder, instruction);
    if (value != instruction)
        discard_instruction(builder->module, instruction, count);
    return value;
}

Instruction *build_unary(Builder *builder, uint32_t opcode, Instruction *type, const Instruction *value) {
    return build(builder, opcode, type, (Operand[]){value_operand(value)}, 1);
}

Instruction *build_binary(Builder *builder, uint32_t opcode, Instruction *type, const Instruction *left,
                          const Instruction *right) {
    return build(builder, opcode, type, (Operand[]){value_operand(left), value_operand(right)}, 2);
}

Instruction *build_not(Builder *builder, const Instruction *condition) {
    return build_unary(builder, OpLogicalNot, condition->type, condition);
}

Instruction *build_extract(Builder *builder, const Instruction *composite, uint32_t index) {
    const uint16_t flags = builder->flags;
    if (!builder->depth)
        builder->flags |= (composite->flags & FLAG_RELAXED_PRECISION) |
                          precision_of_member(builder->module, composite->type, index);
    Instruction *const member = build(builder, OpCompositeExtract, member_type(composite->type, index),
                                      (Operand[]){value_operand(composite), literal_operand(index)}, 2);
    builder->flags = flags;
    return member;
}

Instruction *build_chain(Builder *builder, Instruction *base, const Operand *steps, uint32_t count) {
    if (!count)
        return base;
    Module *const module = builder->module;
    Operand *const operands = NEW_ARRAY(builder->optimizer->scratch, Operand, 1 + count);
    const Instruction *type = pointee(base->type);
    operands[0] = value_operand(base);
    for (uint32_t index = 0; index < count; index++) {
        const bool is_known = !is_value(steps[index]);
        const uint32_t member = is_known ? as_literal(steps[index]) : 0;
        operands[1 + index] =
            is_known ? value_operand(splat_constant(module, unsigned_type(module), member)) : steps[index];
        type = member_type(type, member);
    }
    if (!builder->optimizer->knows_types)
        index_types(module);
    builder->optimizer->knows_types = true;
    return build(builder, OpAccessChain, pointer_type(module, storage_class(base->type), type), operands,
                 1 + count);
}

/* In bytes. */
static uint32_t widest_scalar(const Instruction *type) {
    if (is_pointer(type))
        return sizeof(uint64_t);
    if (type->opcode == OpTypeInt || type->opcode == OpTypeFloat)
        return literal_at(type, 0) / 8;
    uint32_t widest = 1;
    for (uint32_t index = 0; index < (type->opcode == OpTypeStruct ? type->count : 1U); index++) {
        const uint32_t own = member_type(type, index) ? widest_scalar(member_type(type, index)) : 1;
        widest = own > widest ? own : widest;
    }
    return widest;
}

Instruction *build_load(Builder *builder, const Instruction *pointer) {
    Instruction *const type = pointee(pointer->type);
    if (!is_buffer_reference(pointer->type))
        return build_unary(builder, OpLoad, type, pointer);
    const Operand operands[] = {value_operand(pointer), literal_operand(MemoryAccessAligned),
                                literal_operand(widest_scalar(type))};
    return build(builder, OpLoad, type, operands, COUNT_OF(operands));
}

Instruction *keep_non_uniform(Builder *builder, const Instruction *original, Instruction *value) {
    if (!(original->flags & FLAG_NON_UNIFORM) || (value->flags & (FLAG_NON_UNIFORM | FLAG_GLOBAL)))
        return value;
    Instruction *const copy = draft(builder, OpCopyObject, value->type, (Operand[]){value_operand(value)}, 1);
    copy->flags |= original->flags & FLAGS_PASSED_ON;
    return emit(builder, copy);
}

/* Takes one from `budget` for each select that the type would need member by member. */
static bool has_selectable_members(const Instruction *type, uint32_t *budget) {
    Shape shape;
    if (type->opcode != OpTypeMatrix && (shape_of(type, &shape) || (is_pointer(type) && is_plain(type))))
        return (*budget)-- > 0;
    const uint32_t count = is_vector(type) ? 0 : member_count(type);
    for (uint32_t index = 0; index < count; index++)
        if (!has_selectable_members(member_type(type, index), budget))
            return false;
    return count > 0;
}

bool is_selectable(const Module *module, Instruction *type) {
    if (is_pointer(type) && !is_plain(type))
        return (storage_class(type) == StorageClassStorageBuffer &&
                module->features.variable_storage_buffer_pointers) ||
               (storage_class(type) == StorageClassWorkgroup && module->features.variable_pointers);
    uint32_t budget = MOST_SELECTED_MEMBERS;
    return is_plain(type) && has_selectable_members(type, &budget);
}

/* Before SPIR-V 1.4, a condition has as many lanes as the result. */
static Instruction *condition_for(Builder *builder, Instruction *condition, const Instruction *type) {
    if (!is_vector(type) || builder->module->version >= SPIRV_VERSION(1, 4))
        return condition;
    Operand lanes[MOST_LANES];
    for (uint32_t lane = 0; lane < lane_count(type); lane++)
        lanes[lane] = value_operand(condition);
    const uint16_t flags = builder->flags;
    builder->flags = 0;
    condition =
        build(builder, OpCompositeConstruct, vector_type(builder->module, condition->type, lane_count(type)),
              lanes, lane_count(type));
    builder->flags = flags;
    return condition;
}

Instruction *build_select(Builder *builder, Instruction *condition, Instruction *if_true,
                          Instruction *if_false) {
    Instruction *const type = if_true->type;
    if (if_true == if_false)
        return if_true;
    if (!member_count(type) || is_vector(type)) {
        condition = condition_for(builder, condition, type);
        return build(builder, OpSelect, type,
                     (Operand[]){value_operand(condition), value_operand(if_true), value_operand(if_false)},
                     3);
    }
    const uint16_t flags = builder->flags;
    Operand members[MOST_SELECTED_MEMBERS];
    for (uint32_t index = 0; index < member_count(type); index++) {
        builder->flags = flags | precision_of_member(builder->module, type, index);
        Instruction *const first = build_extract(builder, if_true, index);
        members[index] =
            value_operand(build_select(builder, condition, first, build_extract(builder, if_false, index)));
    }
    builder->flags = flags;
    return build(builder, OpCompositeConstruct, type, members, member_count(type));
}

static void learn_within(Builder *builder, Instruction *condition, bool value, uint32_t depth) {
    if ((condition->flags & FLAGS_KNOWN) || is_constant(condition) || condition->opcode == OpUndef || !depth)
        return;
    condition->flags |= value ? FLAG_KNOWN_TRUE : FLAG_KNOWN_FALSE;
    PUSH(builder->optimizer->scratch, builder->facts, condition);
    if (condition->opcode == OpLogicalNot) {
        learn_within(builder, value_at(condition, 0), !value, depth - 1);
    } else if (condition->opcode == (value ? OpLogicalAnd : OpLogicalOr)) {
        learn_within(builder, value_at(condition, 0), value, depth - 1);
        learn_within(builder, value_at(condition, 1), value, depth - 1);
    }
}

void learn(Builder *builder, Instruction *condition, bool value) {
    learn_within(builder, condition, value, MOST_FACT_DEPTH);
}

bool is_decided(const Instruction *condition, bool *value) {
    *value = (condition->flags & FLAG_KNOWN_TRUE) || condition->opcode == OpConstantTrue;
    return condition->flags & (FLAGS_KNOWN | FLAG_CONSTANT);
}

void forget(Builder *builder, Knowledge kept) {
    value_table_truncate(&builder->values, kept.values);
    while (builder->facts.count > kept.facts)
        POP(builder->facts)->flags &= ~FLAGS_KNOWN;
}
