/* The instructions that the allocator adds, and the slots that they use. */
#include <stdlib.h>

#include "codegen/regalloc/allocator.h"

static MirInstruction *insert(Allocator *allocator, Cursor cursor, uint32_t opcode, uint32_t source_count) {
    MirInstruction *const instruction = mir_new_instruction(allocator->function, opcode, 1, source_count);
    mir_insert(allocator->function, cursor.block, cursor.before, instruction);
    return instruction;
}

void regalloc_use_slot(Allocator *allocator, MirOperand *operand, uint32_t value) {
    operand->kind = MIR_SLOT;
    operand->value = value;
    allocator->values[value].has_slot = true;
    PUSH(allocator->context, allocator->slot_operands, operand);
}

void regalloc_insert_move(Allocator *allocator, Cursor cursor, uint32_t to, uint32_t from) {
    MirInstruction *const move = insert(allocator, cursor, MIR_COPY, 1);
    move->results[0] = mir_physical(to);
    move->sources[0] = mir_physical(from);
}

void regalloc_insert_spill(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t from) {
    MirInstruction *const spill = insert(allocator, cursor, MIR_COPY, 1);
    regalloc_use_slot(allocator, &spill->results[0], value);
    spill->sources[0] = mir_physical(from);
}

void regalloc_insert_reload(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t to) {
    const MirInstruction *const constant = allocator->values[value].constant;
    MirInstruction *const reload = constant
                                       ? insert(allocator, cursor, constant->opcode, constant->source_count)
                                       : insert(allocator, cursor, MIR_COPY, 1);
    reload->results[0] = mir_physical(to);
    if (!constant) {
        regalloc_use_slot(allocator, &reload->sources[0], value);
        return;
    }
    memcpy(reload->sources, constant->sources, constant->source_count * sizeof(MirOperand));
    reload->results[0].low_bits = allocated_low_bits(allocator->function, constant->results[0]);
}

/* From the first time that a value is live to the last, in the layout as it came. */
typedef struct {
    uint32_t first, last;
} Extent;

static void extend(Extent *extent, uint32_t time) {
    time %= COLD_TIME;
    extent->first = time < extent->first ? time : extent->first;
    extent->last = time > extent->last ? time : extent->last;
}

/* Extends to `time` each value that is in a set, and was not in the one before. */
static void extend_newcomers(const Allocator *allocator, Extent *extents, const MirSet *set,
                             const MirSet **before, Words *scratch, uint32_t time) {
    mir_set_difference(allocator->context, set, *before, scratch);
    while (scratch->count)
        extend(&extents[POP(*scratch)], time);
    *before = set;
}

static Extent *find_extents(const Allocator *allocator) {
    const uint32_t count = allocator->function->registers.count;
    Extent *const extents = allocate(allocator->context, count * sizeof(Extent));
    for (uint32_t value = 0; value < count; value++) {
        const ValueFacts *const facts = &allocator->values[value];
        extents[value] = (Extent){UINT32_MAX, 0};
        for (uint32_t event = facts->first_event; facts->has_slot && event < facts[1].first_event; event++)
            extend(&extents[value], allocator->events[event]);
    }
    const MirLiveEnds *const ends = allocator->liveness->ends;
    const MirSet *starting = NULL;
    const MirSet *ending = NULL;
    Words scratch = {0};
    for (uint32_t index = 0; index < allocator->order.count; index++) {
        const uint32_t early = allocator->order.items[index]->id;
        const uint32_t late = allocator->order.items[allocator->order.count - 1 - index]->id;
        extend_newcomers(allocator, extents, ends[early].in, &starting, &scratch,
                         allocator->blocks[early].start);
        extend_newcomers(allocator, extents, ends[late].out, &ending, &scratch, allocator->blocks[late].end);
    }
    return extents;
}

static int compare_keys(const void *left, const void *right) {
    const uint64_t one = *(const uint64_t *)left;
    const uint64_t other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

/* Adds one bank's slots to the frame. It sweeps over the ends of the extents, as keys that hold a time,
 * whether the extent ends there, and the value. */
static void share_slots(Allocator *allocator, const Extent *extents, uint32_t bank, uint32_t *offsets) {
    MirFunction *const function = allocator->function;
    const uint64_t ends_here = UINT64_C(1) << 32;
    VECTOR(uint64_t) keys = {0};
    for (uint32_t value = 0; value < function->registers.count; value++) {
        if (!allocator->values[value].has_slot || allocator->values[value].bank != bank)
            continue;
        PUSH(allocator->context, keys, (uint64_t)extents[value].first << 33 | value);
        PUSH(allocator->context, keys, (uint64_t)extents[value].last << 33 | ends_here | value);
    }
    const uint32_t size = allocator->file->banks[bank].slot_size;
    function->frame_size = (function->frame_size + size - 1) / size * size;
    if (!keys.count)
        return;
    qsort(keys.items, keys.count, sizeof *keys.items, compare_keys);
    Words unused = {0};
    for (uint32_t index = 0; index < keys.count; index++) {
        uint32_t *const offset = &offsets[(uint32_t)keys.items[index]];
        if (keys.items[index] & ends_here) {
            PUSH(allocator->context, unused, *offset);
        } else if (unused.count) {
            *offset = POP(unused);
        } else {
            *offset = function->frame_size;
            function->frame_size += size;
        }
    }
}

void regalloc_assign_slots(Allocator *allocator) {
    if (!allocator->slot_operands.count)
        return;
    const Extent *const extents = find_extents(allocator);
    uint32_t *const offsets =
        allocate(allocator->context, allocator->function->registers.count * sizeof(uint32_t));
    for (uint32_t bank = allocator->bank_count; bank--;)
        share_slots(allocator, extents, bank, offsets);
    for (uint32_t index = 0; index < allocator->slot_operands.count; index++)
        allocator->slot_operands.items[index]->value = offsets[allocator->slot_operands.items[index]->value];
}
