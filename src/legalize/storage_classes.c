/* Repairs pointers whose type is wrong, as HLSL's front ends leave them: they pass any variable for a
 * parameter in Function storage, and a struct with a layout for its twin without one.
 *
 *     call f(&shared); f(Function *p) { p.x }   =>   (Workgroup *)shared.x
 *
 * The reader refuses such a module, so this works on words. A call gets a bitcast of its argument and is
 * inlined, even against DontInline; then the bitcast becomes a copy, and all that derives from it takes the
 * right type. Values keep their types, and are converted where they are loaded, stored or passed. */
#include "legalize/legalize.h"
#include "legalize/twins.h"

typedef struct {
    Listing listing;
    const uint32_t *end_of_globals;
    VECTOR(const uint32_t *) pointer_types;
    uint32_t first_new_id;
    uint32_t result_type; /* of the current function */
    bool has_cast_argument;
} Repair;

static bool is_pointer_type(const uint32_t *type) {
    return encoded_opcode(type) == OpTypePointer;
}

/* Whether one pointer type is mistaken for the other. Between addresses, a cast means what it says. */
static bool is_mistaken_for(const Listing *listing, const uint32_t *type, const uint32_t *other) {
    return is_pointer_type(type) && is_pointer_type(other) &&
           (type[2] != other[2] || (type[3] != other[3] && type[2] != StorageClassPhysicalStorageBuffer)) &&
           types_match(listing, type[3], other[3]);
}

/* The type that a value points to, or 0. */
static uint32_t target_of(const Listing *listing, uint32_t pointer) {
    const uint32_t *const type = type_of_id(listing, pointer);
    return is_pointer_type(type) ? type[3] : 0;
}

static bool are_twins(const Listing *listing, uint32_t type, uint32_t other) {
    return type != other && types_match(listing, type, other);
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

/* The type that the indices from word `first` on lead to from `type`, or 0. */
static uint32_t follow_indices(const Listing *listing, uint32_t type, const uint32_t *chain, uint32_t first) {
    for (uint32_t index = first; index < encoded_size(chain); index++) {
        const uint32_t *const composite = definition_at(listing, type);
        const uint32_t member =
            encoded_opcode(composite) == OpTypeStruct ? word_at(definition_at(listing, chain[index]), 3) : 0;
        type = member < encoded_size(composite) ? word_at(composite, 2 + member) : 0;
    }
    return type;
}

/* Gives a pointer the type that follows from its operand at word `base` and the indices from `first` on. */
static void inherit_type(Repair *repair, uint32_t *pointer, uint32_t base, uint32_t first) {
    const Listing *const listing = &repair->listing;
    const uint32_t *const type = definition_at(listing, pointer[1]);
    const uint32_t *const base_type = type_of_id(listing, word_at(pointer, base));
    if (!is_pointer_type(type) || !is_pointer_type(base_type))
        return;
    const uint32_t reached = follow_indices(listing, base_type[3], pointer, first);
    const uint32_t target = are_twins(listing, reached, type[3]) ? reached : type[3];
    if (type[2] != base_type[2] || type[3] != target)
        pointer[1] = pointer_type_id(repair, base_type[2], target);
}

/* Converts the operand at word `index` if its type is a twin of `wanted`. */
static void convert_operand(Listing *listing, uint32_t *instruction, uint32_t index, uint32_t wanted) {
    if (!are_twins(listing, encoded_result(type_of_id(listing, instruction[index])), wanted))
        return;
    const uint32_t id = new_id(listing);
    copy_to_twin(listing, instruction, wanted, id, instruction[index]);
    instruction[index] = id;
}

/* A loaded image or pointer takes its true type, which its uses then follow. */
static void convert_load(Listing *listing, uint32_t *load) {
    const uint32_t *const loaded = definition_at(listing, target_of(listing, load[3]));
    if ((encoded_opcode(loaded) == OpTypeImage && types_match(listing, loaded[1], load[1])) ||
        (is_pointer_type(loaded) && loaded[2] != StorageClassPhysicalStorageBuffer &&
         is_pointer_type(definition_at(listing, load[1]))))
        load[1] = loaded[1];
    const uint32_t declared = load[1];
    const uint32_t result = load[2];
    if (!are_twins(listing, target_of(listing, load[3]), declared))
        return;
    load[1] = target_of(listing, load[3]);
    load[2] = new_id(listing);
    insert_encoded(listing, load, OpLoad, load + 1, encoded_size(load) - 1);
    copy_to_twin(listing, load, declared, result, load[2]);
    set_opcode(load, DROPPED);
}

/* A copy between twins becomes a load and a store. One with memory operands is left for the reader. */
static void convert_copy(Listing *listing, uint32_t *copy) {
    const uint32_t source = target_of(listing, copy[2]);
    if (encoded_size(copy) != 3 || !are_twins(listing, source, target_of(listing, copy[1])))
        return;
    const uint32_t id = new_id(listing);
    insert_encoded(listing, copy, OpLoad, (uint32_t[]){source, id, copy[2]}, 3);
    set_opcode(copy, OpStore);
    copy[2] = id;
    convert_operand(listing, copy, 2, target_of(listing, copy[1]));
}

/* DXC builds a struct with a buffer from that buffer's pointer. Such a struct gets a type of its own. */
static void convert_construct(Repair *repair, uint32_t *construct) {
    Listing *const listing = &repair->listing;
    const uint32_t *const type = definition_at(listing, construct[1]);
    const bool is_struct = encoded_opcode(type) == OpTypeStruct;
    if (!is_struct && encoded_opcode(type) != OpTypeArray)
        return;
    uint32_t *const operands = NEW_ARRAY(listing->context, uint32_t, encoded_size(construct));
    bool needs_type = false;
    for (uint32_t index = 3; index < encoded_size(construct); index++) {
        const uint32_t wanted = word_at(type, is_struct ? index - 1 : 2);
        convert_operand(listing, construct, index, wanted);
        const uint32_t given = operands[index - 2] = encoded_result(type_of_id(listing, construct[index]));
        needs_type |=
            given != wanted && (target_of(listing, construct[index]) || given >= repair->first_new_id);
    }
    if (!is_struct || !needs_type)
        return;
    construct[1] = operands[0] = new_id(listing);
    insert_encoded(listing, repair->end_of_globals, OpTypeStruct, operands, encoded_size(construct) - 2);
}

static void follow_construct(const Repair *repair, uint32_t *extract) {
    const uint32_t *const type = type_of_id(&repair->listing, extract[3]);
    if (encoded_result(type) >= repair->first_new_id && encoded_size(extract) == 5 &&
        extract[4] < encoded_size(type) - 2)
        extract[1] = type[2 + extract[4]];
}

static void cast_arguments(Repair *repair, uint32_t *call) {
    Listing *const listing = &repair->listing;
    const uint32_t *const callee = definition_at(listing, call[3]);
    if (encoded_opcode(callee) != OpFunction)
        return;
    const uint32_t *const signature = definition_at(listing, callee[4]);
    for (uint32_t index = 4; index < encoded_size(call); index++) {
        const uint32_t wanted = word_at(signature, index - 1);
        convert_operand(listing, call, index, wanted);
        if (!is_mistaken_for(listing, definition_at(listing, wanted), type_of_id(listing, call[index])))
            continue;
        const uint32_t id = new_id(listing);
        insert_encoded(listing, call, OpBitcast, (uint32_t[]){wanted, id, call[index]}, 3);
        call[index] = id;
        repair->has_cast_argument = true;
        listing->definitions.items[call[3]][3] &= ~(uint32_t)FunctionControlDontInline;
    }
}

static void repair_instruction(Repair *repair, uint32_t *instruction) {
    enum { NO_INDICES = UINT16_MAX };
    Listing *const listing = &repair->listing;
    switch (encoded_opcode(instruction)) {
    case OpBitcast:
        if (!is_mistaken_for(listing, definition_at(listing, instruction[1]),
                             type_of_id(listing, instruction[3])))
            break;
        set_opcode(instruction, OpCopyObject);
        instruction[1] = type_of_id(listing, instruction[3])[1];
        break;
    case OpAccessChain:
    case OpInBoundsAccessChain: inherit_type(repair, instruction, 3, 4); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: inherit_type(repair, instruction, 3, 5); break;
    case OpCopyObject:
    case OpPhi: inherit_type(repair, instruction, 3, NO_INDICES); break;
    case OpSelect: inherit_type(repair, instruction, 4, NO_INDICES); break;
    case OpLoad: convert_load(listing, instruction); break;
    case OpStore: convert_operand(listing, instruction, 2, target_of(listing, instruction[1])); break;
    case OpCopyMemory: convert_copy(listing, instruction); break;
    case OpCompositeConstruct: convert_construct(repair, instruction); break;
    case OpCompositeExtract: follow_construct(repair, instruction); break;
    case OpFunction: repair->result_type = instruction[1]; break;
    case OpReturnValue: convert_operand(listing, instruction, 1, repair->result_type); break;
    case OpFunctionCall: cast_arguments(repair, instruction); break;
    default: break;
    }
}

/* Returns whether a call has an argument of the wrong type. */
static bool repair_pointers(Editor *editor) {
    Repair repair = {.listing = open_listing(editor)};
    repair.first_new_id = repair.listing.bound;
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

bool repair_types(Editor *editor) {
    const uint32_t bound = editor->binary.words.items[3];
    if (!repair_pointers(editor))
        return editor->binary.words.items[3] > bound;
    optimize_words(editor, with_passes(editor, PASS_BIT(PASS_INLINE) | PASS_BIT(PASS_DEAD_GLOBALS), 0));
    if (repair_pointers(editor))
        refuse_edit(editor, "a call that cannot be inlined passes a pointer of the wrong type");
    return true;
}

void fix_storage_classes(Editor *editor) {
    repair_types(editor);
    const Listing listing = open_listing(editor);
    if (find_opcode(&listing, IMAGE_CAST) && !declares_capability(&listing, CapabilityKernel))
        refuse_edit(editor, "an image is kept as one of another format, which needs --legalize-hlsl");
}
