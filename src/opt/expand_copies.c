/* The part of promote that comes before the survey. It takes away two uses of an address that need no memory.
 *
 *     lifetime start v; copy *p to v; lifetime stop v   =>   x = *p; v = x
 *
 * Lifetime markers only allow a variable's contents to be lost, so all of them can go. A copy is expanded if
 * it is to or from Function or Private memory; in a kernel, only if it is small enough to be split. */
#include "ir/effect.h"
#include "ir/type.h"
#include "opt/walk.h"

enum { COPY_TARGET, COPY_SOURCE, COPY_ACCESS };

static bool is_own_memory(const Instruction *pointer_type) {
    return storage_class(pointer_type) == StorageClassFunction ||
           storage_class(pointer_type) == StorageClassPrivate;
}

/* The end of the memory operands that start at `first`; 0 if they ask for more than an alignment. */
static uint32_t end_of_access(const Instruction *copy, uint32_t first) {
    if (first == copy->count)
        return first;
    const uint32_t mask = literal_at(copy, first);
    return mask & ~MemoryAccessAligned ? 0 : first + 1 + (mask != 0);
}

/* Gives an access the copy's memory operands from `first` up to `end`, and its effect. */
static Instruction *finish_access(Module *module, Instruction *access, const Instruction *copy,
                                  uint32_t first, uint32_t end) {
    for (uint32_t index = first; index < end; index++)
        append_operand(module, access, copy->operands[index]);
    access->location = copy->location;
    access->effect = (uint8_t)effect_of(module, access);
    return access;
}

static void expand_copy(Module *module, Instruction *previous) {
    const Instruction *const copy = previous->next;
    const Instruction *const target = value_at(copy, COPY_TARGET)->type;
    const Instruction *const source = value_at(copy, COPY_SOURCE)->type;
    if (target->opcode != OpTypePointer || source->opcode != OpTypePointer ||
        pointee(target) != pointee(source) || !(is_own_memory(target) || is_own_memory(source)) ||
        !is_plain(pointee(target)) ||
        (module->features.kernel && count_leaves(pointee(target), MOST_LEAVES) > MOST_LEAVES))
        return;
    /* The first memory operands are the target's, and the source's too unless more follow. */
    const uint32_t middle = end_of_access(copy, COPY_ACCESS);
    if (!middle || end_of_access(copy, middle) != copy->count)
        return;
    Instruction *const load = new_instruction(module, OpLoad, pointee(source), 1);
    Instruction *const store = new_instruction(module, OpStore, NULL, 2);
    load->operands[0] = copy->operands[COPY_SOURCE];
    store->operands[0] = copy->operands[COPY_TARGET];
    set_value(store, 1, load);
    previous->next = copy->next;
    insert_after(previous,
                 finish_access(module, load, copy, middle < copy->count ? middle : COPY_ACCESS, copy->count));
    insert_after(load, finish_access(module, store, copy, COPY_ACCESS, middle));
}

void expand_copies(Module *module, Instruction *block) {
    for (Instruction *previous = block, *instruction; (instruction = previous->next);) {
        if (instruction->opcode == OpLifetimeStart || instruction->opcode == OpLifetimeStop) {
            previous->next = instruction->next;
            continue;
        }
        if (instruction->opcode == OpCopyMemory)
            expand_copy(module, previous);
        else if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                expand_copies(module, block_at(instruction, index));
        previous = previous->next;
    }
}
