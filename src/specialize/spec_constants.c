/* The separate steps by which spirv-opt specializes: setting defaults, freezing, and folding. As there, an id
 * that the module lacks is passed over, so that one list of defaults serves many modules. */
#include "specialize/spec_constants.h"

#include "base/number.h"
#include "specialize/spec_table.h"

#include <stdlib.h>

static void set_default(Listing *listing, uint32_t target, uint32_t id, Span text, bool takes_bits) {
    uint32_t *const constant = (uint32_t *)definition_at(listing, target);
    const uint32_t opcode = encoded_opcode(constant);
    if (!is_kind(opcode, KIND_SPEC_SCALAR))
        return;
    const LiteralType type =
        opcode == OpSpecConstant ? id_fact(&listing->facts, target).literal : LITERAL_BOOL;
    const SpecEntry entry = {id, takes_bits ? (LiteralType){LITERAL_UNSIGNED, 64} : type, ""};
    uint64_t bits = parse_spec_value(listing->context, text, &entry);
    if (opcode != OpSpecConstant) {
        set_opcode(constant, bits ? OpSpecConstantTrue : OpSpecConstantFalse);
        return;
    }
    if (type.kind == LITERAL_NONE || encoded_size(constant) != 3 + literal_word_count(type))
        fail(listing->context, SPRY_UNSUPPORTED, "module: spec constant %u has a type without a spelling",
             id);
    bits =
        type.kind == LITERAL_SIGNED ? (uint64_t)sign_extend(bits, type.width) : bits & width_mask(type.width);
    for (uint32_t index = 0; index < literal_word_count(type); index++)
        constant[3 + index] = (uint32_t)(bits >> 32 * index);
}

static bool is_spec_id(const uint32_t *instruction) {
    return encoded_opcode(instruction) == OpDecorate && instruction[2] == DecorationSpecId;
}

static void set_defaults(Editor *editor, bool takes_bits) {
    Listing listing = open_flat_listing(editor);
    VECTOR(const uint32_t *) decorations = {0};
    FOR_EACH_ENCODED(instruction, &listing)
    if (is_spec_id(instruction))
        PUSH(editor->context, decorations, instruction);
    for (const char *text = editor->argument; *(text += strspn(text, " \t\n"));) {
        char *colon;
        const uint32_t id = (uint32_t)strtoul(text, &colon, 0);
        const Span value = {colon + 1, (uint32_t)strcspn(colon + 1, " \t\n")};
        for (uint32_t index = 0; index < decorations.count; index++)
            if (word_at(decorations.items[index], 3) == id)
                set_default(&listing, decorations.items[index][1], id, value, takes_bits);
        text = value.start + value.size;
    }
    close_listing(editor, &listing);
}

void set_spec_defaults(Editor *editor) {
    set_defaults(editor, false);
}

void set_spec_default_bits(Editor *editor) {
    set_defaults(editor, true);
}

void freeze_spec_constants(Editor *editor) {
    const Listing listing = open_listing(editor);
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        if (is_kind(opcode, KIND_SPEC_SCALAR))
            set_opcode(instruction, opcode == OpSpecConstant       ? OpConstant
                                    : opcode == OpSpecConstantTrue ? OpConstantTrue
                                                                   : OpConstantFalse);
        else if (is_spec_id(instruction))
            set_opcode(instruction, DROPPED);
    }
    close_listing(editor, &listing);
}

void fold_spec_constants(Editor *editor) {
    Module *const module = open_module(editor);
    specialize_module(module, NULL, 0, false);
    close_module(editor, module);
}
