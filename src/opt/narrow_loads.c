/* narrow-loads: a load of a struct or an array, of which only some members are used, loads just those.
 *
 *     s = *p; use s.a, s.c   =>   a = p->a; c = p->c; use a, c
 *
 * The new loads stand where the old one did, so the memory may be of any kind. */
#include "ir/type.h"
#include "opt/builder.h"

enum { MOST_COUNTED_LEAVES = 1 << 24, ALL_USED = INT32_MAX, PERCENT = 100 };

static bool is_wide_load(const Instruction *value) {
    return value->opcode == OpLoad && is_aggregate(value->type) && value->effect == EFFECT_READS &&
           (value->count == 1 || is_buffer_reference(value_at(value, 0)->type)) &&
           value_at(value, 0)->type->opcode == OpTypePointer && !(value->flags & FLAG_DECORATED);
}

/* The `number` of a wide load counts the leaves that are taken from it. */
static void find_extracts(Optimizer *optimizer, const Instruction *block, Instructions *extracts) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->effect == EFFECT_DEBUG || is_kind(instruction->opcode, KINDS_NUMERIC))
            continue;
        if (is_wide_load(instruction)) {
            instruction->number = 0;
            instruction->link = instruction;
        }
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Instruction *const operand = value_at(instruction, index);
            if (operand->opcode == IrBlock && is_region(instruction)) {
                find_extracts(optimizer, operand, extracts);
            } else if (!is_wide_load(operand)) {
                continue;
            } else if (instruction->opcode != OpCompositeExtract || instruction->count < 2) {
                operand->number = ALL_USED;
            } else if (operand->number < MOST_COUNTED_LEAVES) {
                operand->number += count_leaves(instruction->type, MOST_COUNTED_LEAVES);
                PUSH(optimizer->scratch, *extracts, instruction);
            }
        }
    }
}

static bool is_worth_narrowing(const Optimizer *optimizer, const Instruction *load) {
    const uint32_t percent = optimizer->settings->narrowing_percent;
    if (load->number >= MOST_COUNTED_LEAVES)
        return false;
    return percent > PERCENT ||
           (uint64_t)load->number * PERCENT <
               (uint64_t)count_leaves(load->type, MOST_COUNTED_LEAVES) * (percent ? percent : PERCENT);
}

/* A load's `link` is the latest instruction that was put after it. Vectors and matrices are loaded whole. */
static void narrow(Builder *builder, Instruction *extract) {
    Instruction *const wide = value_at(extract, 0);
    Instruction *type = wide->type;
    uint32_t steps = 0;
    uint16_t precision = wide->flags & FLAG_RELAXED_PRECISION;
    for (; is_aggregate(type) && steps + 1U < extract->count; steps++) {
        precision |= precision_of_member(builder->module, type, literal_at(extract, 1 + steps));
        type = member_type(type, literal_at(extract, 1 + steps));
    }
    builder->tail = wide->link;
    builder->location = wide->location;
    builder->flags = (wide->flags | value_at(wide, 0)->flags) & FLAG_NON_UNIFORM;
    const Instruction *const pointer = build_chain(builder, value_at(wide, 0), extract->operands + 1, steps);
    builder->flags |= type->opcode == OpTypeStruct ? 0 : precision;
    const Instruction *const load = build_load(builder, pointer);
    wide->link = builder->tail;
    extract->operands += steps;
    extract->count = (uint16_t)(extract->count - steps);
    extract->opcode = extract->count == 1 ? OpCopyObject : OpCompositeExtract;
    set_value(extract, 0, load);
    builder->optimizer->counters[COUNT_NARROWED_LOADS]++;
}

Progress narrow_loads(Optimizer *optimizer, Function *function) {
    Builder builder = {optimizer, optimizer->module, .mode = mode_of_memory(optimizer->module)};
    Instructions extracts = {0};
    Progress progress = 0;
    find_extracts(optimizer, function->body, &extracts);
    for (uint32_t index = 0; index < extracts.count; index++) {
        Instruction *const wide = value_at(extracts.items[index], 0);
        if (wide->link == wide) {
            if (!is_worth_narrowing(optimizer, wide)) {
                wide->number = ALL_USED;
                continue;
            }
            remark(optimizer, PASS_NARROW_LOADS, function, wide, "loaded only the members that are used");
        }
        narrow(&builder, extracts.items[index]);
        progress = PROGRESS_SIMPLER | PROGRESS_UNUSED;
    }
    return progress;
}
