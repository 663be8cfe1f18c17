/* The instructions that the allocator adds, and the slots that they use. */
#include <stdlib.h>

#include "target/x86/allocate/allocator.h"

static MirInstruction *insert(Allocator *allocator, Cursor cursor, uint32_t opcode, uint32_t source_count) {
    MirInstruction *const instruction = mir_new_instruction(allocator->function, opcode, 1, source_count);
    mir_insert(allocator->function, cursor.block, cursor.before, instruction);
    return instruction;
}

void x86_use_slot(Allocator *allocator, MirOperand *operand, uint32_t value) {
    operand->kind = MIR_SLOT;
    operand->value = value;
    allocator->values[value].has_slot = true;
    PUSH(allocator->context, allocator->slot_operands, operand);
}

void x86_insert_move(Allocator *allocator, Cursor cursor, uint32_t to, uint32_t from) {
    MirInstruction *const move = insert(allocator, cursor, MIR_COPY, 1);
    move->results[0] = mir_physical(to);
    move->sources[0] = mir_physical(from);
}

void x86_insert_spill(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t from) {
    MirInstruction *const spill = insert(allocator, cursor, MIR_COPY, 1);
    x86_use_slot(allocator, &spill->results[0], value);
    spill->sources[0] = mir_physical(from);
}

void x86_insert_reload(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t to) {
    const MirInstruction *const constant = allocator->values[value].constant;
    MirInstruction *const reload = constant
                                       ? insert(allocator, cursor, constant->opcode, constant->source_count)
                                       : insert(allocator, cursor, MIR_COPY, 1);
    reload->results[0] = mir_physical(to);
    if (!constant) {
        x86_use_slot(allocator, &reload->sources[0], value);
        return;
    }
    memcpy(reload->sources, constant->sources, constant->source_count * sizeof(MirOperand));
    reload->results[0].low_bits = x86_low_bits(allocator->function, constant->results[0]);
}

/* From the first time that a value is live to the last, in the layout as it came. */
typedef struct {
    uint32_t value, first, last;
} Extent;

static void extend(Extent *extent, uint32_t time) {
    time %= COLD_TIME;
    extent->first = time < extent->first ? time : extent->first;
    extent->last = time > extent->last ? time : extent->last;
}

/* Extends to `time` each value of a set that has not been seen yet. */
static void extend_unseen(const Allocator *allocator, Extent *extents, const uint64_t *set, uint64_t *seen,
                          uint32_t time) {
    for (uint32_t word = 0; word < allocator->set_words; word++) {
        for (uint64_t bits = set[word] & ~seen[word]; bits; bits &= bits - 1)
            extend(&extents[allocator->crossing.items[word * 64 + lowest_one(bits)]], time);
        seen[word] |= set[word];
    }
}

static Extent *find_extents(const Allocator *allocator) {
    const uint32_t count = allocator->function->registers.count;
    Extent *const extents = allocate(allocator->context, count * sizeof(Extent));
    for (uint32_t value = 0; value < count; value++) {
        const ValueFacts *const facts = &allocator->values[value];
        extents[value] = (Extent){value, UINT32_MAX, 0};
        for (uint32_t event = facts->first_event; facts->has_slot && event < facts[1].first_event; event++)
            extend(&extents[value], allocator->events[event]);
    }
    uint64_t *seen = NEW_ARRAY(allocator->context, uint64_t, allocator->set_words);
    for (uint32_t index = 0; index < allocator->order.count; index++) {
        const BlockFacts *const facts = &allocator->blocks[allocator->order.items[index]->id];
        extend_unseen(allocator, extents, facts->live_in, seen, facts->start);
    }
    seen = NEW_ARRAY(allocator->context, uint64_t, allocator->set_words);
    for (uint32_t index = allocator->order.count; index--;) {
        const BlockFacts *const facts = &allocator->blocks[allocator->order.items[index]->id];
        for (uint32_t edge = 0; edge < facts->successor_count; edge++)
            extend_unseen(allocator, extents, allocator->blocks[facts->successors[edge]->id].live_in, seen,
                          facts->end);
    }
    return extents;
}

static int compare_extents(const void *left, const void *right) {
    const Extent *const one = left;
    const Extent *const other = right;
    if (one->first != other->first)
        return one->first < other->first ? -1 : 1;
    return one->value < other->value ? -1 : 1;
}

/* Adds one bank's slots to the frame. */
static void share_slots(Allocator *allocator, const Extent *extents, uint32_t count, uint32_t bank,
                        uint32_t *offsets) {
    const uint32_t size = bank == VECTOR_BANK ? X86_VECTOR_BYTES : sizeof(uint64_t);
    uint32_t *const frame_size = &allocator->function->frame_size;
    const uint32_t start = (*frame_size + size - 1) / size * size;
    Words busy_until = {0};
    for (const Extent *extent = extents; extent < extents + count; extent++) {
        if (allocator->values[extent->value].bank != bank)
            continue;
        uint32_t slot = 0;
        while (slot < busy_until.count && busy_until.items[slot] >= extent->first)
            slot++;
        if (slot == busy_until.count)
            PUSH(allocator->context, busy_until, 0);
        busy_until.items[slot] = extent->last;
        offsets[extent->value] = start + slot * size;
    }
    *frame_size = start + busy_until.count * size;
}

void x86_assign_slots(Allocator *allocator) {
    MirFunction *const function = allocator->function;
    if (!allocator->slot_operands.count)
        return;
    Extent *const extents = find_extents(allocator);
    uint32_t count = 0;
    for (uint32_t value = 0; value < function->registers.count; value++)
        if (allocator->values[value].has_slot)
            extents[count++] = extents[value];
    qsort(extents, count, sizeof *extents, compare_extents);
    uint32_t *const offsets = allocate(allocator->context, function->registers.count * sizeof(uint32_t));
    function->frame_size = function->frame_size > X86_FRAME_FREE ? function->frame_size : X86_FRAME_FREE;
    share_slots(allocator, extents, count, VECTOR_BANK, offsets);
    share_slots(allocator, extents, count, GENERAL_BANK, offsets);
    for (uint32_t index = 0; index < allocator->slot_operands.count; index++)
        allocator->slot_operands.items[index]->value = offsets[allocator->slot_operands.items[index]->value];
}
