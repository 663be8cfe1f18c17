/* Merges declarations that say the same: constants, or else types, imports and what has no result.
 *
 *     a = 4; b = 4; v = (a, b)   =>   a = 4; v = (a, a)
 *
 * Two definitions are equal if their words, after earlier merges, and their decorations are. */
#include "edit/edits.h"

#include <stdlib.h>

typedef struct {
    Listing listing;
    uint32_t *stand_ins;            /* by id: the earlier one that it equals, or 0 */
    VECTOR(uint32_t *) decorations; /* by target, then by content */
    uint32_t *first_decoration;     /* by id: one more than an index into those, or 0 */
    NameTable seen;                 /* from a key of words to the result that has it */
} Merger;

static int compare_decorations(const void *left, const void *right) {
    const uint32_t *const one = *(const uint32_t *const *)left;
    const uint32_t *const other = *(const uint32_t *const *)right;
    if (one[1] != other[1])
        return one[1] < other[1] ? -1 : 1;
    if (one[0] != other[0])
        return one[0] < other[0] ? -1 : 1;
    return memcmp(one, other, encoded_size(one) * sizeof(uint32_t));
}

static bool is_decoration(uint32_t opcode) {
    return is_annotation_opcode(opcode) && opcode != OpName && opcode != OpMemberName;
}

static void sort_decorations(Merger *merger) {
    Listing *const listing = &merger->listing;
    FOR_EACH_ENCODED(instruction, listing)
    if (is_decoration(encoded_opcode(instruction)) && instruction[1] < listing->bound)
        PUSH(listing->context, merger->decorations, instruction);
    if (merger->decorations.count)
        qsort(merger->decorations.items, merger->decorations.count, sizeof(uint32_t *), compare_decorations);
    merger->first_decoration = NEW_ARRAY(listing->context, uint32_t, listing->bound);
    for (uint32_t place = merger->decorations.count; place; place--)
        merger->first_decoration[merger->decorations.items[place - 1][1]] = place;
}

/* Appends an instruction's words, with 0 for the id that it defines or decorates. */
static void add_to_key(Context *context, Words *key, const uint32_t *instruction, uint32_t blank) {
    for (uint32_t index = 0; index < encoded_size(instruction); index++)
        PUSH(context, *key, index && index == blank ? 0 : instruction[index]);
}

static void merge(Merger *merger, uint32_t *instruction) {
    Context *const context = merger->listing.context;
    const uint32_t id = encoded_result(instruction);
    const bool has_type = grammar_opcode(encoded_opcode(instruction))->flags & OPCODE_HAS_TYPE;
    Words key = {0};
    add_to_key(context, &key, instruction, id ? 1U + has_type : 0);
    for (uint32_t place = id ? merger->first_decoration[id] : 0;
         place && place <= merger->decorations.count && merger->decorations.items[place - 1][1] == id;
         place++)
        add_to_key(context, &key, merger->decorations.items[place - 1], 1);
    uint32_t *const earlier = name_table_entry(
        context, &merger->seen, (Span){(const char *)key.items, key.count * (uint32_t)sizeof(uint32_t)});
    if (!*earlier) {
        *earlier = id ? id : UINT32_MAX;
        return;
    }
    merger->stand_ins[id] = id ? *earlier : 0;
    set_opcode(instruction, DROPPED);
}

static void use_stand_ins(Merger *merger, uint32_t *instruction) {
    const bool *const is_id = find_id_words(&merger->listing, instruction);
    for (uint32_t index = 1; index < encoded_size(instruction); index++)
        if (is_id[index] && merger->stand_ins[instruction[index]])
            instruction[index] = merger->stand_ins[instruction[index]];
}

static void merge_equals(Editor *editor, bool (*is_merged)(uint32_t opcode)) {
    Merger merger = {.listing = open_flat_listing(editor)};
    merger.stand_ins = NEW_ARRAY(editor->context, uint32_t, merger.listing.bound);
    sort_decorations(&merger);
    /* A pointer type that is declared ahead has users that came before it, so it stays. */
    bool *const is_forward = NEW_ARRAY(editor->context, bool, merger.listing.bound);
    FOR_EACH_ENCODED(instruction, &merger.listing) {
        use_stand_ins(&merger, instruction);
        if (encoded_opcode(instruction) == OpTypeForwardPointer)
            is_forward[instruction[1]] = true;
        if (is_merged(encoded_opcode(instruction)) && !is_forward[encoded_result(instruction)])
            merge(&merger, instruction);
    }
    drop_stray_annotations(&merger.listing);
    FOR_EACH_ENCODED(instruction, &merger.listing)
    use_stand_ins(&merger, instruction);
    close_listing(editor, &merger.listing);
}

static bool is_constant_opcode(uint32_t opcode) {
    return is_kind(opcode, KIND_CONSTANT | KIND_SPEC_DERIVED);
}

static bool is_declaration(uint32_t opcode) {
    return opcode == OpCapability || opcode == OpExtension || opcode == OpExtInstImport ||
           is_decoration(opcode) || (grammar_opcode(opcode)->flags & OPCODE_IS_TYPE);
}

void unify_constants(Editor *editor) {
    merge_equals(editor, is_constant_opcode);
}

void remove_duplicates(Editor *editor) {
    merge_equals(editor, is_declaration);
}
