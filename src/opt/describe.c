/* Keeps a debugger's view of promoted variables true. A DebugDeclare gives way to a DebugValue at each store,
 * and wherever paths meet on which the variable was set.
 *
 *     declare v; v = 1; if (c) v = 2;   =>   value(v, 1); if (c) value(v, 2); x = phi; value(v, x)
 *
 * The last is what stays true when the if is flattened or removed. Nothing here keeps a value alive: where
 * the program has no use for the phi, the variable is said to be undefined. */
#include "ir/constant.h"
#include "ir/type.h"
#include "opt/walk.h"

enum { DECLARED_VARIABLE = FIRST_EXTENDED_ARGUMENT };

static uint64_t inlined_at(const Location *location) {
    return location && location->scope && location->scope->count > SCOPE_INLINED_AT
               ? location->scope->operands[SCOPE_INLINED_AT].bits
               : 0;
}

/* The scope of a DebugValue tells which inlined copy of the variable it means. */
static Instruction *describe(Walk *walk, const Instruction *declaration, const Instruction *value,
                             const Location *location) {
    Instruction *const described = copy_instruction(walk->module, declaration);
    described->operands[1] = literal_operand(DebugValue);
    described->annotations = NULL;
    if (location && inlined_at(location) == inlined_at(declaration->location))
        described->location = location;
    set_value(described, DEBUG_VALUE_VALUE, value);
    return append(&walk->builder, described);
}

static void add_index(Module *module, Instruction *described, uint64_t index) {
    append_operand(module, described, value_operand(splat_constant(module, unsigned_type(module), index)));
}

static void add_indices(Module *module, Instruction *described, const Instruction *pointer) {
    if (pointer->opcode == OpVariable)
        return;
    add_indices(module, described, value_at(pointer, 0));
    for (uint32_t position = 1; position < pointer->count; position++)
        add_index(module, described, constant_bits(value_at(pointer, position)));
}

void describe_store(Walk *walk, const Storage *storage, const Instruction *pointer,
                    const Instruction *value) {
    for (const Declaration *each = storage->declarations; each; each = each->next)
        add_indices(walk->module, describe(walk, each->instruction, value, walk->builder.location), pointer);
}

static void describe_slot_as(Walk *walk, const Instruction *declaration, uint32_t slot,
                             const Location *location) {
    const Storage *const storage = walk->slots.items[slot].described;
    Instruction *const described = describe(walk, declaration, read_slot(walk, slot), location);
    const Instruction *type = pointee(value_at(declaration, DEBUG_VALUE_VALUE)->type);
    for (uint32_t offset = slot - storage->first_slot; storage->is_split && is_aggregate(type);) {
        uint32_t index = 0;
        for (uint32_t leaves; offset >= (leaves = count_leaves(member_type(type, index), MOST_LEAVES));
             index++)
            offset -= leaves;
        add_index(walk->module, described, index);
        type = member_type(type, index);
    }
}

void describe_slot(Walk *walk, uint32_t slot, const Location *location) {
    const Storage *const storage = walk->slots.items[slot].described;
    for (const Declaration *each = storage ? storage->declarations : NULL; each; each = each->next)
        describe_slot_as(walk, each->instruction, slot, location);
}

bool is_declared_before(const Slot *slot, const Join *join) {
    for (const Declaration *each = slot->described ? slot->described->declarations : NULL; each;
         each = each->next)
        if (each->instruction->order < join->label->order)
            return true;
    return false;
}

/* A local operand other than the variable might not dominate the stores. */
static bool holds_anywhere(const Instruction *declaration) {
    FOR_EACH_VALUE_OPERAND (index, declaration)
        if (index != DEBUG_VALUE_VALUE && !is_global(value_at(declaration, index)))
            return false;
    return true;
}

/* Unrolling repeats a declaration. */
static bool is_in_force(const Storage *storage, const Instruction *declaration) {
    for (const Declaration *each = storage->declarations; each; each = each->next)
        if (each->instruction->operands[DECLARED_VARIABLE].bits ==
                declaration->operands[DECLARED_VARIABLE].bits &&
            inlined_at(each->instruction->location) == inlined_at(declaration->location))
            return true;
    return false;
}

bool declare_promoted(Walk *walk, const Instruction *declaration) {
    Instruction *const variable = value_at(declaration, DEBUG_VALUE_VALUE);
    Storage *const storage = variable->opcode == OpVariable && !is_global(variable) ? variable->data : NULL;
    if (!storage || !storage->is_promoted)
        return false;
    if (!holds_anywhere(declaration) || is_in_force(storage, declaration))
        return true;
    Declaration *const added = NEW(walk->context, Declaration);
    *added = (Declaration){declaration, storage->declarations};
    storage->declarations = added;
    PUSH(walk->context, walk->declared, storage);
    for (uint32_t slot = storage->first_slot; slot < storage->first_slot + storage->slot_count; slot++) {
        walk->slots.items[slot].described = storage;
        if (walk->slots.items[slot].value)
            describe_slot_as(walk, declaration, slot, declaration->location);
    }
    return true;
}

void end_declarations(Walk *walk, uint32_t count) {
    while (walk->declared.count > count) {
        Storage *const storage = POP(walk->declared);
        storage->declarations = storage->declarations->next;
    }
}
