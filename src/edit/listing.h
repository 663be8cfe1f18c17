/* A module as words, for the edits that must leave every other word as it is, or that come before the reader
 * would accept it. The words may be invalid in any way: what is missing reads as 0. */
#ifndef SPRY_EDIT_LISTING_H
#define SPRY_EDIT_LISTING_H

#include "spirv/id_facts.h"

/* The opcode of an instruction that is left out of the result. */
enum { DROPPED = 0xFFFF };

typedef struct {
    const uint32_t *place; /* the instruction that it goes before */
    const uint32_t *words;
} Insertion;

typedef struct {
    Context *context;
    Words words; /* a copy, to change in place */
    uint32_t bound;
    VECTOR(uint32_t *) definitions; /* by id */
    IdFacts facts;
    VECTOR(Insertion) insertions; /* in the order of their places */
    VECTOR(bool) is_id;
} Listing;

/* An empty vector with room for `count` words. */
static inline Words room_for_words(Context *context, uint32_t count) {
    return (Words){allocate(context, count * sizeof(uint32_t)), 0, count};
}

Listing list_words(Context *context, Words words);

/* The words without what was dropped, and with what was inserted. */
Words join_listing(const Listing *listing);

static inline uint32_t *listing_end(const Listing *listing) {
    return listing->words.items + listing->words.count;
}

#define FOR_EACH_ENCODED(instruction, listing)                                \
    for (uint32_t *instruction = (listing)->words.items + SPIRV_HEADER_WORDS; \
         (instruction) < listing_end(listing); (instruction) += encoded_size(instruction))

/* Word `index` of an instruction, of which word 0 holds the opcode. */
static inline uint32_t word_at(const uint32_t *instruction, uint32_t index) {
    return index < encoded_size(instruction) ? instruction[index] : 0;
}
static inline void set_opcode(uint32_t *instruction, uint32_t opcode) {
    instruction[0] = encoded_size(instruction) << 16 | opcode;
}

/* The instruction that defines an id, or else an OpNop. */
const uint32_t *definition_at(const Listing *listing, uint32_t id);

/* The declaration of a value's type, or else an OpNop. */
const uint32_t *type_of_id(const Listing *listing, uint32_t id);

/* Which words of an instruction are ids, its type and result among them, until the next call. All of them are
 * below the bound. Fails if the grammar cannot tell. */
const bool *find_id_words(Listing *listing, const uint32_t *instruction);

/* Whether the string at word `index` is `text`, or with `is_prefix` starts with it. */
bool has_string(const uint32_t *instruction, uint32_t index, const char *text, bool is_prefix);

/* The first instruction with this opcode, or NULL. */
uint32_t *find_opcode(const Listing *listing, uint32_t opcode);

bool declares_capability(const Listing *listing, uint32_t capability);

/* Makes the module declare a capability; and an extension, or not. */
void set_capability(Listing *listing, uint32_t capability);
void set_extension(Listing *listing, const char *name, bool is_wanted);

/* Whether the opcode is one of the names and decorations whose first operand is their target. */
bool is_annotation_opcode(uint32_t opcode);

/* An id that nothing uses yet. */
uint32_t new_id(Listing *listing);

/* Adds an instruction before `place`, after those added there earlier. FOR_EACH_ENCODED does not visit it. */
void insert_encoded(Listing *listing, const uint32_t *place, uint32_t opcode, const uint32_t *operands,
                    uint32_t count);

/* Appends a string as SPIR-V packs it. */
void pack_string(Context *context, Words *words, const char *text);

/* Drops the names and decorations of what was dropped. */
void drop_stray_annotations(Listing *listing);

#endif
