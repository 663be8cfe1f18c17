/* Repairs pointers whose type has the wrong storage class, as HLSL's front ends leave them: they pass any
 * variable for a parameter in Function storage.
 *
 *     call f(&shared); f(Function *p) { p.x }   =>   (Workgroup *)shared.x
 *
 * The reader refuses such a module, so this works on words. A call gets a bitcast of its argument and is
 * inlined; then the bitcast becomes a copy, and all that derives from it takes the right class. */
#include "edit/edits.h"

typedef struct {
    Listing listing;
    const uint32_t *end_of_globals;
    VECTOR(const uint32_t *) pointer_types;
    bool has_cast_argument;
} Repair;

static bool is_pointer_type(const uint32_t *type) {
    return encoded_opcode(type) == OpTypePointer;
}

static bool differ_in_class_alone(const uint32_t *type, const uint32_t *other) {
    return is_pointer_type(type) && is_pointer_type(other) && type[2] != other[2] && type[3] == other[3];
}

static uint32_t pointer_type_id(Repair *repair, uint32_t storage, uint32_t target) {
    for (uint32_t index = 0; index < repair->pointer_types.count; index++) {
        const uint32_t *const type = repair->pointer_types.items[index];
        if (type[2] == storage && type[3] == target)
            return type[1];
    }
    const uint32_t id = new_id(&repair->listing);
    insert_encoded(&repair->listing, repair->end_of_globals, OpTypePointer, (uint32_t[]){id, storage, target},
                   3);
    PUSH(repair->listing.context, repair->pointer_types, definition_at(&repair->listing, id));
    return id;
}

/* Gives a pointer the class of its operand at word `base`. */
static void inherit_class(Repair *repair, uint32_t *pointer, uint32_t base) {
    const uint32_t *const type = definition_at(&repair->listing, pointer[1]);
    const uint32_t *const base_type = type_of_id(&repair->listing, word_at(pointer, base));
    if (is_pointer_type(type) && is_pointer_type(base_type) && type[2] != base_type[2])
        pointer[1] = pointer_type_id(repair, base_type[2], type[3]);
}

static void cast_arguments(Repair *repair, uint32_t *call) {
    Listing *const listing = &repair->listing;
    const uint32_t *const signature = definition_at(listing, word_at(definition_at(listing, call[3]), 4));
    for (uint32_t index = 4; index < encoded_size(call); index++) {
        const uint32_t wanted = word_at(signature, index - 1);
        if (!differ_in_class_alone(definition_at(listing, wanted), type_of_id(listing, call[index])))
            continue;
        const uint32_t id = new_id(listing);
        insert_encoded(listing, call, OpBitcast, (uint32_t[]){wanted, id, call[index]}, 3);
        call[index] = id;
        repair->has_cast_argument = true;
    }
}

static void repair_instruction(Repair *repair, uint32_t *instruction) {
    const Listing *const listing = &repair->listing;
    switch (encoded_opcode(instruction)) {
    case OpBitcast:
        if (!differ_in_class_alone(definition_at(listing, instruction[1]),
                                   type_of_id(listing, instruction[3])))
            break;
        set_opcode(instruction, OpCopyObject);
        instruction[1] = type_of_id(listing, instruction[3])[1];
        break;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
    case OpCopyObject:
    case OpPhi: inherit_class(repair, instruction, 3); break;
    case OpSelect: inherit_class(repair, instruction, 4); break;
    case OpFunctionCall: cast_arguments(repair, instruction); break;
    default: break;
    }
}

/* Returns whether a call has an argument of the wrong class. */
static bool repair_pointers(Editor *editor) {
    Repair repair = {.listing = open_listing(editor)};
    if (declares_capability(&repair.listing, CapabilityAddresses))
        return false;
    FOR_EACH_ENCODED(instruction, &repair.listing) {
        if (!repair.end_of_globals && encoded_opcode(instruction) == OpFunction)
            repair.end_of_globals = instruction;
        if (repair.end_of_globals)
            repair_instruction(&repair, instruction);
        else if (is_pointer_type(instruction))
            PUSH(editor->context, repair.pointer_types, instruction);
    }
    close_listing(editor, &repair.listing);
    return repair.has_cast_argument;
}

void fix_storage_classes(Editor *editor) {
    if (!repair_pointers(editor))
        return;
    optimize_words(editor, with_passes(editor, PASS_BIT(PASS_INLINE) | PASS_BIT(PASS_DEAD_GLOBALS), 0));
    if (repair_pointers(editor))
        refuse_edit(editor, "a call that cannot be inlined has an argument of the wrong storage class");
}
