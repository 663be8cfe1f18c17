/* Gives ids new numbers: without gaps, or from what they define.
 *
 * Canonical ids are for compressing many modules together. An id is a hash of its definition, so the same
 * type, variable or stretch of code gets the same bytes in every module, and the input's own numbers have no
 * say. Ids that collide take the next free number. */
#include "edit/edits.h"

static void apply_numbers(Editor *editor, Listing *listing, const uint32_t *numbers) {
    /* The facts that tell a switch's ids from its cases are filed under the old numbers, which come first. */
    uint32_t highest = 0;
    FOR_EACH_ENCODED(instruction, listing) {
        const bool *const is_id = find_id_words(listing, instruction);
        for (uint32_t index = 1; index < encoded_size(instruction); index++) {
            if (!is_id[index])
                continue;
            instruction[index] = numbers[instruction[index]];
            highest = instruction[index] > highest ? instruction[index] : highest;
        }
    }
    listing->bound = highest + 1;
    close_listing(editor, listing);
}

void compact_ids(Editor *editor) {
    Listing listing = open_listing(editor);
    uint32_t *const numbers = NEW_ARRAY(editor->context, uint32_t, listing.bound);
    uint32_t next = 1;
    FOR_EACH_ENCODED(instruction, &listing) {
        const bool *const is_id = find_id_words(&listing, instruction);
        for (uint32_t index = 1; index < encoded_size(instruction); index++)
            if (is_id[index] && !numbers[instruction[index]])
                numbers[instruction[index]] = next++;
    }
    apply_numbers(editor, &listing, numbers);
}

/* Globals and locals have a range each, so that neither displaces the other. */
enum { SMALLEST_RANGE = 1 << 13 };

typedef struct {
    Listing *listing;
    uint32_t *hashes;  /* by old id; 0 until its definition is reached */
    uint32_t *numbers; /* by old id */
    uint32_t range;
    uint32_t *next_free; /* by new number: itself if it is free, or else a later number to try */
} Numbering;

static uint32_t mix(uint32_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9E3779B1U;
    return hash ^ hash >> 15;
}

static uint32_t take_number(Numbering *numbering, uint32_t wanted) {
    uint32_t *const next = numbering->next_free;
    while (next[wanted] != wanted)
        wanted = next[wanted] = next[next[wanted]];
    next[wanted] = wanted + 1;
    return wanted;
}

/* A value counts by its own hash if it is global, and otherwise by its opcode alone, so that a change to one
 * instruction does not spread to all that follow from it. */
static uint32_t hash_definition(const Numbering *numbering, const uint32_t *instruction,
                                const uint32_t *locals) {
    const bool *const is_id = find_id_words(numbering->listing, instruction);
    uint32_t hash = mix(numbering->hashes[encoded_result(instruction)], instruction[0]);
    for (uint32_t index = 1; index < encoded_size(instruction); index++) {
        const uint32_t *const operand =
            is_id[index] ? definition_at(numbering->listing, instruction[index]) : NULL;
        if (!operand)
            hash = mix(hash, instruction[index]);
        else if (operand != instruction)
            hash = mix(hash, locals && operand >= locals ? encoded_opcode(operand)
                                                         : numbering->hashes[instruction[index]]);
    }
    return hash;
}

/* Names and decorations tell apart the globals that are otherwise alike. */
static void hash_annotations(const Numbering *numbering) {
    FOR_EACH_ENCODED(instruction, numbering->listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        if ((opcode != OpName && opcode != OpDecorate) || instruction[1] >= numbering->listing->bound)
            continue;
        uint32_t hash = opcode;
        for (uint32_t index = 2; index < encoded_size(instruction); index++)
            hash = mix(hash, instruction[index]);
        numbering->hashes[instruction[1]] += hash;
    }
}

void canonicalize_ids(Editor *editor) {
    compact_ids(editor);
    Listing listing = open_listing(editor);
    Numbering numbering = {&listing, NEW_ARRAY(editor->context, uint32_t, listing.bound),
                           NEW_ARRAY(editor->context, uint32_t, listing.bound), SMALLEST_RANGE, NULL};
    while (numbering.range < listing.bound && numbering.range < LARGEST_ID_BOUND / 8)
        numbering.range *= 2;
    const uint32_t most_numbers = 2 * numbering.range + listing.bound + 2;
    numbering.next_free = NEW_ARRAY(editor->context, uint32_t, most_numbers);
    for (uint32_t number = 0; number < most_numbers; number++)
        numbering.next_free[number] = number;
    hash_annotations(&numbering);

    const uint32_t *locals = NULL;
    uint32_t previous_opcode = 0;
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t id = encoded_result(instruction);
        if (!locals && encoded_opcode(instruction) == OpFunction)
            locals = instruction;
        if (id) {
            const uint32_t hash = numbering.hashes[id] = hash_definition(&numbering, instruction, locals);
            const uint32_t wanted = locals ? numbering.range + mix(hash, previous_opcode) % numbering.range
                                           : hash % numbering.range;
            numbering.numbers[id] = take_number(&numbering, 1 + wanted);
        }
        previous_opcode = encoded_opcode(instruction);
    }
    for (uint32_t id = 1; id < listing.bound; id++)
        if (!numbering.numbers[id])
            fail(editor->context, SPRY_INVALID_INPUT, "module: it uses an id that is never defined");
    apply_numbers(editor, &listing, numbering.numbers);
}
