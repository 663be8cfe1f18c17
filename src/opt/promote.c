/* promote: a variable that is only loaded and stored, at constant indices, lives in slots and not in memory.
 *
 *     s.a = x; if (c) s.b = y;
 *     use s.a, s.b                =>   if (c) {} b = phi(y, undefined); use x, b
 *
 * A struct or array that is stored in part or more than once is split, with a slot for each scalar, vector or
 * matrix in it. Any other variable is one slot, which extracts and inserts reach into. Private variables are
 * promoted in an entry point that has no calls left. A variable that is indexed at run time, but only ever
 * holds one constant, gets that as its initializer. */
#include "ir/path.h"
#include "opt/walk.h"

enum { MOST_SHARED_TABLES = 64 };

/* Adds the slots of a type, with the members of a constant as their first values. */
static void add_slots(Walk *walk, Instruction *type, bool splits, uint32_t flags, Instruction *initial) {
    if (!splits || !is_aggregate(type)) {
        const uint32_t slot = add_slot(walk, type, type->opcode == OpTypeStruct ? 0 : flags);
        walk->slots.items[slot].value = initial;
        return;
    }
    for (uint32_t index = 0; index < member_count(type); index++)
        add_slots(walk, member_type(type, index), true,
                  flags | precision_of_member(walk->module, type, index),
                  initial ? constant_member(walk->module, initial, index) : NULL);
}

/* Whether constant_member can take a value apart, all the way down. */
static bool can_split(const Instruction *value) {
    if (!is_aggregate(value->type) || value->opcode == OpUndef)
        return true;
    if (value->opcode != OpConstantComposite && value->opcode != OpSpecConstantComposite)
        return value->opcode == OpConstantNull;
    for (uint32_t index = 0; index < value->count; index++)
        if (!can_split(value_at(value, index)))
            return false;
    return true;
}

/* Decides where a variable that only this function uses is kept. */
static Storage *new_storage(Walk *walk, const Instruction *variable, uint32_t uses, bool is_own) {
    Instruction *const type = pointee(variable->type);
    Instruction *const initial = initializer_of(variable);
    Storage *const storage = NEW(walk->context, Storage);
    storage->first_slot = walk->slots.count;
    storage->is_private = is_own && !(uses & USE_ESCAPES) && !(variable->flags & FLAG_VOLATILE);
    storage->is_promoted =
        storage->is_private && runs(walk, PASS_PROMOTE) && !(uses & USE_VARYING_INDEX) && is_plain(type);
    if (storage->is_promoted) {
        storage->is_split = (uses & (USE_STORED_IN_PART | USE_STORED_AGAIN)) &&
                            count_leaves(type, MOST_LEAVES) <= MOST_LEAVES &&
                            (!initial || can_split(initial));
        add_slots(walk, type, storage->is_split, variable->flags & FLAG_RELAXED_PRECISION, initial);
        walk->optimizer->counters[COUNT_PROMOTED_VARIABLES]++;
        walk->progress |= PROGRESS_VALUES;
    } else {
        const bool shows_all_reads = is_internal(walk->module, variable) &&
                                     !((variable->flags | type->flags) & FLAG_VOLATILE) &&
                                     runs(walk, PASS_DEAD_STORES);
        storage->ignores_stores = shows_all_reads && !(uses & USE_LOADED);
        if (shows_all_reads && (uses & USE_LOADED) && (uses & USE_STORED))
            PUSH(walk->context, walk->internal, storage);
        add_slot(walk, NULL, 0);
    }
    const bool is_candidate =
        is_own && runs(walk, PASS_PROMOTE) && is_plain(type) && !storage->ignores_stores;
    walk->has_escapes |= is_candidate && (uses & USE_ESCAPES);
    walk->has_promoted_pointers |= storage->is_promoted && is_pointer(type);
    if (is_candidate && storage->is_private && !storage->is_promoted)
        PUSH(walk->context, walk->indexed, storage);
    storage->slot_count = walk->slots.count - storage->first_slot;
    return storage;
}

/* The variable that holds a constant table: an earlier one with the same contents, or this one. */
static Instruction *make_table(Walk *walk, Instruction *variable, const Instruction *contents) {
    ((Storage *)variable->data)->is_indexed = true; /* unless it turns out to be the one that is used */
    append_operand(walk->module, variable, value_operand(contents));
    walk->optimizer->counters[COUNT_CONSTANT_TABLES]++;
    for (uint32_t index = 0; index < walk->tables.count; index++)
        if (same_instruction(walk->tables.items[index], variable))
            return walk->tables.items[index];
    if (walk->tables.count < MOST_SHARED_TABLES)
        PUSH(walk->context, walk->tables, variable);
    ((Storage *)variable->data)->ignores_stores = true;
    ((Storage *)variable->data)->is_indexed = false;
    return variable;
}

/* An initializer runs once a function, but an inlined body may run many times. */
static void initialize_at_call(Walk *walk, Instruction *variable) {
    const Instruction *const initial = initializer_of(variable);
    if (!initial || !walk->frame.returns)
        return;
    variable->count--;
    emit_store(walk, draft(&walk->builder, OpStore, NULL,
                           (Operand[]){value_operand(variable), value_operand(initial)}, 2));
}

static Instruction *declare_variable(Walk *walk, const Instruction *old) {
    Instruction *const variable = translate(walk, old);
    variable->location = old->location;
    if (old->opcode != OpVariable) {
        initialize_at_call(walk, variable);
        return variable;
    }
    const Usage usage = *usage_of(&walk->survey, old);
    const Storage *const storage = variable->data = new_storage(walk, variable, usage.uses, true);
    if (storage->is_promoted) {
        set_lifetime(walk, storage->first_slot, &usage);
        return variable;
    }
    if (usage.table && storage->is_private && runs(walk, PASS_PROMOTE))
        return make_table(walk, variable, usage.table);
    if (usage.uses & (USE_STORED | USE_ESCAPES))
        initialize_at_call(walk, variable);
    return variable;
}

void declare_variables(Walk *walk, const Function *function) {
    for (uint32_t index = 0; index < function->variables.count; index++) {
        Instruction *const old = function->variables.items[index];
        const uint32_t first_order = walk->module->next_order;
        old->link = declare_variable(walk, old);
        if (old->link->order >= first_order)
            PUSH(walk->module->context, walk->result->variables, old->link);
    }
}

static bool is_buffer(const Module *module, uint32_t storage) {
    switch (storage) {
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassCrossWorkgroup: return true;
    case StorageClassWorkgroup: return module->features.aliased_workgroup_memory;
    default: return false;
    }
}

Storage *storage_of(Walk *walk, Instruction *pointer) {
    Instruction *const root = pointer_root(pointer);
    const uint32_t storage = storage_class(root->type);
    if (is_buffer(walk->module, storage))
        return &walk->buffers;
    /* An inlined body's accesses through a parameter could not know that the variable is volatile. */
    if (root->opcode != OpVariable || (root->flags & FLAG_VOLATILE))
        return NULL;
    if (!root->data && (storage == StorageClassPrivate || storage == StorageClassWorkgroup ||
                        storage == StorageClassOutput)) {
        PUSH(walk->context, walk->stored_globals, root);
        root->data = new_storage(walk, root, usage_of(&walk->survey, root)->uses,
                                 storage == StorageClassPrivate && walk->promotes_private);
    }
    return root->data;
}

void note_access(Storage *storage, const Instruction *pointer) {
    for (; storage->is_private && !storage->is_indexed && pointer->opcode != OpVariable;
         pointer = value_at(pointer, 0))
        storage->is_indexed = is_access_chain(pointer) && !has_constant_path(pointer);
}

bool has_freed_variables(const Walk *walk) {
    for (uint32_t index = 0; index < walk->internal.count && walk->may_have_dropped_loads; index++)
        if (walk->internal.items[index]->keeps_stores && !walk->internal.items[index]->last_read)
            return true;
    for (uint32_t index = 0; index < walk->indexed.count; index++)
        if (!walk->indexed.items[index]->is_indexed)
            return true;
    return walk->has_escapes && (walk->has_unrolled || walk->has_promoted_pointers);
}

/* A place in a promoted variable: the part that starts at a slot, and a path further into that slot. */
typedef struct {
    uint32_t slot;
    Instruction *type;
    Operand *operands; /* two spare ones, then the path */
    uint32_t length;
} Place;

enum { SPARE_OPERANDS = 2 };

static Place find_place(Walk *walk, const Storage *storage, Instruction *pointer) {
    const uint32_t length = count_steps(pointer);
    Operand *const operands = allocate(walk->context, (SPARE_OPERANDS + length) * sizeof(Operand));
    const Instruction *const variable = list_steps(pointer, operands + SPARE_OPERANDS + length);
    Place place = {storage->first_slot, pointee(variable->type), operands, length};
    for (; place.length && storage->is_split && is_aggregate(place.type); place.length--, place.operands++) {
        const uint32_t index = as_literal(place.operands[SPARE_OPERANDS]);
        place.slot += leaves_before_member(place.type, index, MOST_LEAVES);
        place.type = member_type(place.type, index);
    }
    return place;
}

static Instruction *gather(Walk *walk, Instruction *type, uint32_t *slot) {
    if (!is_aggregate(type))
        return read_slot(walk, (*slot)++);
    Operand *const members = allocate(walk->context, member_count(type) * sizeof(Operand));
    for (uint32_t index = 0; index < member_count(type); index++)
        members[index] = value_operand(gather(walk, member_type(type, index), slot));
    return build(&walk->builder, OpCompositeConstruct, type, members, member_count(type));
}

static void scatter(Walk *walk, Instruction *value, uint32_t *slot) {
    if (!is_aggregate(value->type)) {
        set_slot(walk, (*slot)++, value);
        return;
    }
    for (uint32_t index = 0; index < member_count(value->type); index++)
        scatter(walk, build_extract(&walk->builder, value, index), slot);
}

/* An extract from a slot or an insert into it, with the variable's precision. */
static Instruction *reach_into(Walk *walk, const Instruction *pointer, uint32_t opcode, Instruction *type,
                               const Operand *operands, uint32_t count) {
    Instruction *const instruction = draft(&walk->builder, opcode, type, operands, count);
    if (type->opcode != OpTypeStruct)
        instruction->flags |= precision_of_memory(walk->module, pointer);
    return emit(&walk->builder, instruction);
}

Instruction *load_promoted(Walk *walk, const Storage *storage, Instruction *pointer) {
    Place place = find_place(walk, storage, pointer);
    if (!place.length)
        return storage->is_split ? gather(walk, place.type, &place.slot) : read_slot(walk, place.slot);
    place.operands[1] = value_operand(read_slot(walk, place.slot));
    return reach_into(walk, pointer, OpCompositeExtract, pointee(pointer->type), place.operands + 1,
                      1 + place.length);
}

void store_promoted(Walk *walk, const Storage *storage, Instruction *pointer, Instruction *value) {
    if (storage->declarations)
        describe_store(walk, storage, pointer, value);
    Place place = find_place(walk, storage, pointer);
    if (place.length) {
        place.operands[0] = value_operand(value);
        place.operands[1] = value_operand(read_slot(walk, place.slot));
        value = reach_into(walk, pointer, OpCompositeInsert, place.type, place.operands,
                           SPARE_OPERANDS + place.length);
    }
    if (storage->is_split)
        scatter(walk, value, &place.slot);
    else
        set_slot(walk, place.slot, value);
}
