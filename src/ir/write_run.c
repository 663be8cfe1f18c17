/* Writes straight code. Some of it must be written otherwise than it stands, for SPIR-V's rules on blocks or
 * for the translators that read it next. */
#include "ir/block_writer.h"
#include "ir/effect.h"

enum { MOST_TRACED_VALUES = 64, MOST_REWRITTEN_STEPS = 8 };

/* ---- Samples stay in their places ---- */

static bool may_be_convergent(const Instruction *instruction) {
    const bool is_such = instruction->effect == EFFECT_CONVERGENT ||
                         (instruction->effect == EFFECT_OPAQUE &&
                          (instruction->opcode == OpFunctionCall || has_trait(instruction->opcode, DERIVES)));
    return is_such && instruction->type && is_plain(instruction->type);
}

/* SPIRV-Cross writes a value that is read once at the place where it is read, unless a conditional branch
 * comes between. That would put a sample or a derivative behind the condition of a ?:, an && or an if, where
 * it is undefined. A second read, by a copy that nothing uses, keeps it in place. Its `data` says that it has
 * one. */
static void pin(const BlockWriter *blocks, Instruction *value) {
    if (value->data)
        return;
    value->data = value;
    uint32_t *const words = append_code(blocks, OpCopyObject, 3);
    words[0] = value->type->number;
    words[1] = blocks->writer->next_id++;
    words[2] = value->number;
}

/* False if the budget runs out. */
static bool pin_within(const BlockWriter *blocks, const Instruction *user, uint32_t first, uint32_t *budget) {
    for (uint32_t index = first; index < user->count; index++) {
        Instruction *const operand = is_value(user->operands[index]) ? value_at(user, index) : NULL;
        if (!operand || is_global(operand) || operand->number < blocks->convergent.items[0]->number)
            continue;
        if (may_be_convergent(operand))
            pin(blocks, operand);
        else if (!(*budget)-- || !pin_within(blocks, operand, 0, budget))
            return false;
    }
    return true;
}

void pin_convergent(BlockWriter *blocks, const Instruction *user, uint32_t first) {
    uint32_t budget = MOST_TRACED_VALUES;
    if (pin_within(blocks, user, first, &budget))
        return;
    while (blocks->convergent.count)
        pin(blocks, POP(blocks->convergent));
}

static bool is_short_circuited(const Instruction *instruction) {
    return (instruction->opcode == OpSelect || instruction->opcode == OpLogicalAnd ||
            instruction->opcode == OpLogicalOr) &&
           !is_vector(value_at(instruction, 0)->type);
}

/* ---- Images, samplers and pointers go with their users ---- */

/* The `data` of a handle that is written with its users is the id of the block where that last happened, plus
 * one. It is 0 for one that is written in its own place. */
static bool is_deferred(const Instruction *value) {
    return is_written_with_users(value) && value->data;
}

static void note_written(Instruction *handle, uintptr_t place) {
    handle->data = (void *)place; // NOLINT(performance-no-int-to-ptr): only compared
}

/* Leaves a handle for its users to write, unless a phi needs it or it ends a long chain of copies. */
static bool defer(BlockWriter *blocks, Instruction *handle) {
    uint32_t steps = 0;
    for (const Instruction *from = value_at(handle, 0); is_deferred(from); from = value_at(from, 0))
        steps++;
    const bool defers = !(handle->flags & FLAG_MARKED) && steps < MOST_REWRITTEN_STEPS;
    handle->flags &= ~FLAG_MARKED;
    note_written(handle, defers);
    blocks->has_handles |= defers;
    return defers;
}

/* False if the user is a debug instruction, which has to go without. */
static bool write_handles(const BlockWriter *blocks, const Instruction *user) {
    FOR_EACH_VALUE_OPERAND (index, user) {
        Instruction *const operand = value_at(user, index);
        if (!is_deferred(operand) || (uintptr_t)operand->data == (uintptr_t)blocks->block + 1)
            continue;
        if (user->effect == EFFECT_DEBUG)
            return false;
        write_handles(blocks, operand);
        write_instruction(blocks->writer, operand);
        note_written(operand, (uintptr_t)blocks->block + 1);
    }
    return true;
}

static bool may_take_pointer(const Instruction *instruction) {
    return instruction->effect >= EFFECT_READS ? instruction->effect != EFFECT_DEBUG
                                               : is_access_chain(instruction);
}

/* naga cannot carry a pointer from a loop's body to its continue construct, so there the access chain is
 * written again for each use. Returns the user as it is to be written. */
static Instruction *bring_pointers(BlockWriter *blocks, Instruction *user, uint32_t depth) {
    Instruction *written = user;
    FOR_EACH_VALUE_OPERAND (index, user) {
        const Instruction *const chain = value_at(user, index);
        if (!is_access_chain(chain))
            continue;
        blocks->is_continuable &= chain->number < blocks->loop->first_id || chain->number >= blocks->first_id;
        if (chain->number < blocks->body_start || chain->number >= blocks->body_end)
            continue;
        Instruction *copy = copy_instruction(blocks->module, chain);
        copy = depth < MOST_REWRITTEN_STEPS ? bring_pointers(blocks, copy, depth + 1) : copy;
        write_instruction(blocks->writer, copy);
        written = written == user ? copy_instruction(blocks->module, user) : written;
        set_value(written, index, copy);
    }
    return written;
}

/* ---- Each instruction ---- */

static ALWAYS_INLINE void write_in_block(BlockWriter *blocks, Instruction *instruction) {
    const Instruction *const type = instruction->type;
    bool may_go_by_members = !blocks->module->features.structured;
    if (type && UNLIKELY(!has_shape(type))) {
        if (is_written_with_users(instruction) && defer(blocks, instruction))
            return;
        if (instruction->opcode == OpCompositeConstruct) {
            blocks->is_continuable = false;
            may_go_by_members |= instruction->flags & FLAG_MARKED;
            instruction->flags &= ~FLAG_MARKED;
        }
    }
    if (blocks->convergent.count && is_short_circuited(instruction))
        pin_convergent(blocks, instruction, 1);
    move_to(blocks, instruction);
    if (blocks->has_handles && !is_kind(instruction->opcode, KINDS_NUMERIC) &&
        !write_handles(blocks, instruction))
        return;
    if (blocks->loop && may_take_pointer(instruction)) {
        Instruction *const written = bring_pointers(blocks, instruction, 0);
        write_instruction(blocks->writer, written);
        instruction->number = written->number;
    } else if (!may_go_by_members || !write_by_members(blocks->writer, instruction)) {
        write_instruction(blocks->writer, instruction);
    }
    if (UNLIKELY(may_be_convergent(instruction)) && blocks->module->features.structured) {
        instruction->data = NULL;
        PUSH(blocks->module->context, blocks->convergent, instruction);
    }
}

void write_terminator(BlockWriter *blocks, Instruction *terminator) {
    move_to(blocks, terminator);
    write_handles(blocks, terminator);
    write_instruction(blocks->writer, terminator);
    blocks->block = 0;
}

Instruction *write_run(BlockWriter *blocks, Instruction *first) {
    for (; first && first->effect != EFFECT_CONTROL; first = first->next)
        if (first->opcode != OpNop)
            write_in_block(blocks, first);
    return first;
}
