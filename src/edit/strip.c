/* Removes what only describes a module: its debug information, or its non-semantic information. No other word
 * changes. */
#include "edit/edits.h"

static bool is_extended_opcode(const uint32_t *instruction) {
    return encoded_opcode(instruction) == OpExtInst ||
           encoded_opcode(instruction) == OpExtInstWithForwardRefsKHR;
}

static bool is_dropped(const Listing *listing, uint32_t id) {
    return encoded_opcode(definition_at(listing, id)) == DROPPED;
}

static bool is_extension(const uint32_t *instruction, const char *name) {
    return encoded_opcode(instruction) == OpExtension && has_string(instruction, 1, name, false);
}

static bool is_non_semantic_import(const uint32_t *instruction) {
    return encoded_opcode(instruction) == OpExtInstImport && has_string(instruction, 2, "NonSemantic.", true);
}

/* Drops the instructions of the imports that were dropped, and those of other non-semantic sets, all of whose
 * operands are ids, that refer to them. */
static void drop_orphans(Listing *listing) {
    FOR_EACH_ENCODED(instruction, listing) {
        if (!is_extended_opcode(instruction))
            continue;
        bool is_orphan = is_dropped(listing, instruction[3]);
        if (is_non_semantic_import(definition_at(listing, instruction[3])))
            for (uint32_t index = 5; index < encoded_size(instruction); index++)
                is_orphan |= is_dropped(listing, instruction[index]);
        if (is_orphan)
            set_opcode(instruction, DROPPED);
    }
}

static void drop_debug_sets(Listing *listing) {
    bool has_dropped = false;
    bool needs_extension = false;
    FOR_EACH_ENCODED(instruction, listing) {
        if (encoded_opcode(instruction) != OpExtInstImport)
            continue;
        const ExtendedSet set = id_fact(&listing->facts, instruction[1]).set;
        if (set == SET_SHADER_DEBUG_INFO || set == SET_OPENCL_DEBUG_INFO || set == SET_DEBUG_INFO) {
            set_opcode(instruction, DROPPED);
            has_dropped = true;
        }
        needs_extension |= is_non_semantic_import(instruction);
    }
    if (!has_dropped)
        return;
    drop_orphans(listing);
    FOR_EACH_ENCODED(instruction, listing)
    if (!needs_extension && is_extension(instruction, "SPV_KHR_non_semantic_info"))
        set_opcode(instruction, DROPPED);
}

static bool only_describes(uint32_t opcode) {
    switch (opcode) {
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension:
    case OpString:
    case OpName:
    case OpMemberName:
    case OpModuleProcessed:
    case OpLine:
    case OpNoLine: return true;
    default: return false;
    }
}

/* Leaves the names of the ids in `kept`, and the strings that an instruction such as DebugPrintf needs. */
static void drop_descriptions(Listing *listing, bool *kept) {
    drop_debug_sets(listing);
    bool *const is_needed = NEW_ARRAY(listing->context, bool, listing->bound);
    FOR_EACH_ENCODED(instruction, listing)
    for (uint32_t index = 5; is_extended_opcode(instruction) && index < encoded_size(instruction); index++)
        if (instruction[index] < listing->bound &&
            is_non_semantic_import(definition_at(listing, instruction[3])))
            is_needed[instruction[index]] = true;
    FOR_EACH_ENCODED(instruction, listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        const bool *const spared = opcode == OpString                           ? is_needed
                                   : opcode == OpName || opcode == OpMemberName ? kept
                                                                                : NULL;
        if (only_describes(opcode) && !(spared && instruction[1] < listing->bound && spared[instruction[1]]))
            set_opcode(instruction, DROPPED);
    }
    drop_stray_annotations(listing);
}

void strip_debug(Editor *editor) {
    Listing listing = open_listing(editor);
    drop_descriptions(&listing, NULL);
    close_listing(editor, &listing);
}

/* The id that an instruction shows to the world outside the module, or 0. */
static uint32_t visible_id(const uint32_t *instruction) {
    switch (encoded_opcode(instruction)) {
    case OpVariable:
    case OpUntypedVariableKHR:
        return instruction[3] == StorageClassFunction || instruction[3] == StorageClassPrivate ||
                       instruction[3] == StorageClassWorkgroup
                   ? 0
                   : instruction[2];
    case OpEntryPoint:
    case OpSpecConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse: return instruction[2];
    default: return 0;
    }
}

/* Entry points, spec constants, the variables that a pipeline binds, and all the types in those. */
static bool *find_interface(Listing *listing) {
    bool *const is_visible = NEW_ARRAY(listing->context, bool, listing->bound);
    Words work = {0};
    FOR_EACH_ENCODED(instruction, listing)
    if (visible_id(instruction))
        PUSH(listing->context, work, visible_id(instruction));
    while (work.count) {
        const uint32_t id = POP(work);
        if (id >= listing->bound || is_visible[id])
            continue;
        is_visible[id] = true;
        const uint32_t *const definition = definition_at(listing, id);
        const bool *const is_id = find_id_words(listing, definition);
        for (uint32_t index = 1; encoded_opcode(definition) != OpFunction && index < encoded_size(definition);
             index++)
            if (is_id[index])
                PUSH(listing->context, work, definition[index]);
    }
    return is_visible;
}

void strip_debug_but_reflection(Editor *editor) {
    Listing listing = open_listing(editor);
    drop_descriptions(&listing, find_interface(&listing));
    close_listing(editor, &listing);
}

static bool is_reflection(const uint32_t *instruction) {
    const uint32_t opcode = encoded_opcode(instruction);
    const uint32_t decoration = word_at(instruction, opcode == OpMemberDecorateString ? 3 : 2);
    if (opcode == OpDecorateString || opcode == OpMemberDecorateString)
        return decoration == DecorationUserSemantic || decoration == DecorationUserTypeGOOGLE;
    return (opcode == OpDecorateId && decoration == DecorationCounterBuffer) ||
           is_extension(instruction, "SPV_GOOGLE_hlsl_functionality1") ||
           is_extension(instruction, "SPV_GOOGLE_user_type") ||
           is_extension(instruction, "SPV_KHR_non_semantic_info") || is_non_semantic_import(instruction);
}

void strip_non_semantic(Editor *editor) {
    Listing listing = open_listing(editor);
    FOR_EACH_ENCODED(instruction, &listing)
    if (is_reflection(instruction))
        set_opcode(instruction, DROPPED);
    if (!find_opcode(&listing, OpDecorateString) && !find_opcode(&listing, OpMemberDecorateString))
        FOR_EACH_ENCODED(instruction, &listing)
    if (is_extension(instruction, "SPV_GOOGLE_decorate_string"))
        set_opcode(instruction, DROPPED);
    drop_orphans(&listing);
    drop_stray_annotations(&listing);
    close_listing(editor, &listing);
}
