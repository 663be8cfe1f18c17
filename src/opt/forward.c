/* forward-loads and dead-stores, for memory that is not promoted.
 *
 *     *p = x; *q = y; use *p; *p = z   =>   *q = y; use x; *p = z      where p and q are provably apart
 *
 * Each variable's slot, and one slot for all buffers, holds its latest store, and each store links to the one
 * before. A load looks back along that chain, past stores to other places, to its own place's store or to
 * whatever blocks its view; loads that are blocked by the same thing are equal. Volatile, coherent and atomic
 * accesses are opaque, and block every view.
 *
 * A variable that nothing reads, a Workgroup one too, loses all its stores but the volatile ones. */
#include "ir/constant.h"
#include "ir/descriptor.h"
#include "ir/type.h"
#include "opt/walk.h"

enum { MOST_STORES_SKIPPED = 24 };

/* The part of `value`, which is at `whole`, that is at `pointer`; NULL unless constant indices lead there. */
static Instruction *part_at(Walk *walk, const Instruction *whole, Instruction *value,
                            const Instruction *pointer) {
    if (is_only_for_stores(value))
        return NULL;
    if (pointer == whole)
        return value;
    if (!is_access_chain(pointer) || !is_plain(value->type))
        return NULL;
    uint32_t position = 1;
    if (value_at(pointer, 0) != whole) {
        position = whole->count;
        if (!is_access_chain(whole) || position > pointer->count ||
            memcmp(whole->operands, pointer->operands, position * sizeof(Operand)) != 0)
            return NULL;
    }
    for (; position < pointer->count; position++) {
        uint32_t index;
        if (!constant_index(value_at(pointer, position), &index) || index >= member_count(value->type))
            return NULL;
        value = build_extract(&walk->builder, value, index);
    }
    return value;
}

/* The `order` of the latest instruction that may have written a storage behind its slot's back. */
static uint32_t last_clobber(const Walk *walk, const Storage *storage) {
    const Instruction *const clobber = walk->slots.items[SLOT_ANYTHING].value;
    return clobber && !storage->is_private ? clobber->order : 0;
}

/* The value that was stored at `pointer`; or NULL, with the `order` of what blocks the view. */
static Instruction *look_back(Walk *walk, const Storage *storage, Instruction *pointer, uint32_t *epoch) {
    *epoch = last_clobber(walk, storage);
    const Instruction *write = walk->slots.items[storage->first_slot].value;
    for (uint32_t step = 0; write && write->order > *epoch; step++, write = write->link) {
        if (write->opcode == OpNop && step < MOST_STORES_SKIPPED)
            continue;
        if (write->opcode != OpStore || step >= MOST_STORES_SKIPPED ||
            !are_apart(value_at(write, 0), pointer)) {
            *epoch = write->order;
            return write->opcode == OpStore ? part_at(walk, value_at(write, 0), value_at(write, 1), pointer)
                                            : NULL;
        }
    }
    return NULL;
}

static Instruction *emit_shared_load(Walk *walk, Instruction *load, uint32_t epoch) {
    Instruction *const value = emit_numbered(&walk->builder, load, epoch);
    walk->optimizer->counters[COUNT_FORWARDED_LOADS] += value != load;
    return value;
}

/* A lane of an input vector is taken from one load of the whole, which other lanes can share. */
static Instruction *emit_read_only_load(Walk *walk, Instruction *load) {
    const Instruction *const pointer = value_at(load, 0);
    uint32_t lane;
    if (is_access_chain(pointer) && pointer->count == 2 && load->count == 1 &&
        !(load->flags & (FLAG_DECORATED | FLAG_NON_UNIFORM)) &&
        storage_class(pointer->type) == StorageClassInput && constant_index(value_at(pointer, 1), &lane)) {
        Instruction *const type = pointee(value_at(pointer, 0)->type);
        if (is_vector(type) && is_plain(type) && lane < lane_count(type)) {
            Instruction *const whole = draft(&walk->builder, OpLoad, type, pointer->operands, 1);
            whole->flags = load->flags;
            return build_extract(&walk->builder, emit_shared_load(walk, whole, 0), lane);
        }
    }
    return emit_shared_load(walk, load, 0);
}

static uint32_t last_buffer_write(const Walk *walk) {
    const Instruction *const store = walk->slots.items[SLOT_BUFFERS].value;
    const uint32_t clobber = last_clobber(walk, &walk->buffers);
    return store && store->order > clobber ? store->order : clobber;
}

static bool is_promoted(Walk *walk, Instruction *pointer) {
    const Storage *const storage = storage_of(walk, pointer);
    return storage && storage->is_promoted;
}

Instruction *emit_load(Walk *walk, Instruction *load) {
    Instruction *const pointer = value_at(load, 0);
    const bool forwards = runs(walk, PASS_FORWARD_LOADS);
    if (UNLIKELY(!has_shape(load->type)) && is_aggregate(load->type) && !is_promoted(walk, pointer)) {
        walk->subjects |= SUBJECT_WIDE_LOADS;
        /* Sharing an older load would keep propagate-copies from a copy of this one. */
        if (forwards && is_read_only(pointer) && !never_changes(pointer))
            return emit_shared_load(walk, load, last_buffer_write(walk));
    }
    if (is_read_only(pointer))
        return forwards ? emit_read_only_load(walk, load) : append(&walk->builder, load);
    Storage *const storage = storage_of(walk, pointer);
    if (storage && storage->is_promoted)
        return load_promoted(walk, storage, pointer);
    if (storage)
        note_access(storage, pointer);
    Instruction *value;
    /* An image or a sampler is used in the block that loads it, and from here it could not be loaded again.
     */
    if (storage && forwards && !(is_image_or_sampler(load->type) && walk->module->features.kernel)) {
        uint32_t epoch;
        value = look_back(walk, storage, pointer, &epoch);
        /* Through an untyped pointer, the same place may be read as another type. */
        if (value && value->type == load->type) {
            walk->optimizer->counters[COUNT_FORWARDED_LOADS]++;
            walk->may_have_dropped_loads = true;
            return value;
        }
        value = emit_shared_load(walk, load, epoch);
    } else {
        value = append(&walk->builder, load);
    }
    if (value == load)
        *(storage ? &storage->last_read : &walk->last_read) = load->order;
    return value;
}

/* Removes an earlier store to the same place, if nothing can have seen it. */
static void remove_overwritten(Walk *walk, const Storage *storage, const Instruction *store) {
    uint32_t horizon = storage->last_read > walk->builder.run ? storage->last_read : walk->builder.run;
    if (!storage->is_private && walk->last_read > horizon)
        horizon = walk->last_read;
    Instruction *write = walk->slots.items[storage->first_slot].value;
    for (uint32_t step = 0; step < MOST_STORES_SKIPPED && write && write->order > horizon;
         step++, write = write->link) {
        if (write->opcode == OpStore && value_at(write, 0) == value_at(store, 0) &&
            value_at(write, 1)->type == value_at(store, 1)->type) {
            make_nop(write);
            walk->optimizer->counters[COUNT_DEAD_STORES]++;
            return;
        }
    }
}

/* Notes that a new instruction may read and write any memory. */
static void clobber_memory(Walk *walk, Instruction *instruction) {
    set_slot(walk, SLOT_ANYTHING, instruction);
    walk->last_read = instruction->order;
    /* It may also demote invocations, or in a callee end them. */
    if (instruction->opcode != OpLoad && instruction->opcode != OpStore)
        start_run(walk);
}

void emit_store(Walk *walk, Instruction *store) {
    Storage *const storage = storage_of(walk, value_at(store, 0));
    if (!storage) {
        clobber_memory(walk, append(&walk->builder, store));
    } else if (storage->is_promoted) {
        store_promoted(walk, storage, value_at(store, 0), value_at(store, 1));
    } else if (storage->ignores_stores) {
        walk->optimizer->counters[COUNT_DEAD_STORES]++;
    } else {
        note_access(storage, value_at(store, 0));
        storage->keeps_stores = true;
        if (runs(walk, PASS_DEAD_STORES))
            remove_overwritten(walk, storage, store);
        store->link = walk->slots.items[storage->first_slot].value;
        set_slot(walk, storage->first_slot, append(&walk->builder, store));
    }
}

void emit_opaque(Walk *walk, Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        Instruction *const operand = value_at(instruction, index);
        const bool is_data_pointer =
            operand->type && is_pointer(operand->type) && operand->opcode != OpFunction;
        Storage *const storage = is_data_pointer ? storage_of(walk, operand) : NULL;
        if (!storage)
            continue;
        if (index || !is_ordered_store(instruction)) {
            storage->last_read = instruction->order;
        } else if (storage->ignores_stores) {
            walk->optimizer->counters[COUNT_DEAD_STORES]++;
            return;
        } else {
            storage->keeps_stores = true;
        }
    }
    clobber_memory(walk, append(&walk->builder, instruction));
}
