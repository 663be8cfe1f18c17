/* Small changes to what a module declares. */
#include "edit/edits.h"

#include <stdlib.h>

void flatten_decorations(Editor *editor) {
    const Listing listing = open_flat_listing(editor);
    close_listing(editor, &listing);
}

void switch_descriptor_set(Editor *editor) {
    char *colon;
    const uint32_t from = (uint32_t)strtoul(editor->argument, &colon, 10);
    const uint32_t to = (uint32_t)strtoul(colon + 1, NULL, 10);
    const Listing listing = open_listing(editor);
    FOR_EACH_ENCODED(instruction, &listing)
    if (instruction[0] == (4 << 16 | OpDecorate) && instruction[2] == DecorationDescriptorSet &&
        instruction[3] == from)
        instruction[3] = to;
    close_listing(editor, &listing);
}

void remove_dont_inline(Editor *editor) {
    const Listing listing = open_listing(editor);
    FOR_EACH_ENCODED(instruction, &listing)
    if (encoded_opcode(instruction) == OpFunction)
        instruction[3] &= ~(uint32_t)FunctionControlDontInline;
    close_listing(editor, &listing);
}

void modify_maximal_reconvergence(Editor *editor) {
    const bool adds = strcmp(editor->argument, "add") == 0;
    Listing listing = open_listing(editor);
    bool *const has_mode = NEW_ARRAY(editor->context, bool, listing.bound);
    const uint32_t *place = NULL;
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        if (opcode == OpEntryPoint || opcode == OpExecutionMode || opcode == OpExecutionModeId)
            place = instruction + encoded_size(instruction);
        if (opcode != OpExecutionMode || instruction[2] != ExecutionModeMaximallyReconvergesKHR)
            continue;
        if (!adds)
            set_opcode(instruction, DROPPED);
        else if (instruction[1] < listing.bound)
            has_mode[instruction[1]] = true;
    }
    if (adds && place)
        set_capability(&listing, CapabilityShader);
    FOR_EACH_ENCODED(instruction, &listing) {
        if (!adds || encoded_opcode(instruction) != OpEntryPoint || instruction[2] >= listing.bound ||
            has_mode[instruction[2]])
            continue;
        has_mode[instruction[2]] = true;
        insert_encoded(&listing, place, OpExecutionMode,
                       (uint32_t[]){instruction[2], ExecutionModeMaximallyReconvergesKHR}, 2);
    }
    set_extension(&listing, "SPV_KHR_maximal_reconvergence", adds && place);
    close_listing(editor, &listing);
}

void mark_forward_references(Editor *editor) {
    Listing listing = open_listing(editor);
    bool has_any = false;
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        if ((opcode != OpExtInst && opcode != OpExtInstWithForwardRefsKHR) ||
            !has_string(definition_at(&listing, instruction[3]), 2, "NonSemantic.", true))
            continue;
        bool looks_ahead = false;
        for (uint32_t index = 5; index < encoded_size(instruction); index++) {
            const uint32_t *const operand = definition_at(&listing, instruction[index]);
            looks_ahead |=
                encoded_result(operand) && encoded_opcode(operand) != OpFunction && operand >= instruction;
        }
        set_opcode(instruction, looks_ahead ? OpExtInstWithForwardRefsKHR : OpExtInst);
        has_any |= looks_ahead;
    }
    set_extension(&listing, "SPV_KHR_relaxed_extended_instruction", has_any);
    close_listing(editor, &listing);
}
