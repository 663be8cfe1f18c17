#include "edit/listing.h"

static const uint32_t nothing[] = {1 << 16 | OpNop};

static uint32_t position_of(const Listing *listing, const uint32_t *instruction) {
    return (uint32_t)(instruction - listing->words.items);
}

Listing list_words(Context *context, Words words) {
    Listing listing = {.context = context, .facts = start_id_facts(context, words.items, words.count)};
    listing.words = room_for_words(context, words.count);
    memcpy(listing.words.items, words.items, words.count * sizeof(uint32_t));
    listing.words.count = words.count;
    listing.bound = listing.definitions.count = listing.definitions.capacity = words.items[3];
    listing.definitions.items = NEW_ARRAY(context, uint32_t *, listing.bound);
    if (listing.facts.count < listing.bound)
        listing.facts = (IdFacts){NEW_ARRAY(context, IdFact, listing.bound), listing.bound, listing.bound};
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t result = encoded_result(instruction);
        if (grammar_opcode(encoded_opcode(instruction)) && !has_required_words(instruction))
            fail(context, SPRY_INVALID_INPUT, "word %u: %s: it has too few operands",
                 position_of(&listing, instruction), grammar_opcode_name(encoded_opcode(instruction)));
        if (result && result < listing.bound)
            listing.definitions.items[result] = instruction;
        learn_id_facts(context, &listing.facts, instruction);
    }
    return listing;
}

static void append_encoded(Context *context, Words *words, const uint32_t *instruction) {
    if (encoded_opcode(instruction) == DROPPED)
        return;
    RESERVE(context, *words, encoded_size(instruction));
    memcpy(words->items + words->count, instruction, encoded_size(instruction) * sizeof(uint32_t));
    words->count += encoded_size(instruction);
}

Words join_listing(const Listing *listing) {
    Words words = room_for_words(listing->context, listing->words.count);
    memcpy(words.items, listing->words.items, SPIRV_HEADER_WORDS * sizeof(uint32_t));
    words.items[3] = listing->bound;
    words.count = SPIRV_HEADER_WORDS;
    uint32_t next = 0;
    FOR_EACH_ENCODED(instruction, listing) {
        while (next < listing->insertions.count && listing->insertions.items[next].place == instruction)
            append_encoded(listing->context, &words, listing->insertions.items[next++].words);
        append_encoded(listing->context, &words, instruction);
    }
    while (next < listing->insertions.count)
        append_encoded(listing->context, &words, listing->insertions.items[next++].words);
    return words;
}

const uint32_t *definition_at(const Listing *listing, uint32_t id) {
    return id < listing->definitions.count && listing->definitions.items[id] ? listing->definitions.items[id]
                                                                             : nothing;
}

const uint32_t *type_of_id(const Listing *listing, uint32_t id) {
    const uint32_t *const value = definition_at(listing, id);
    const OpcodeInfo *const info = grammar_opcode(encoded_opcode(value));
    return value != nothing && info && (info->flags & OPCODE_HAS_TYPE) ? definition_at(listing, value[1])
                                                                       : nothing;
}

static GrammarMatch match_operands(const Listing *listing, const uint32_t *instruction, uint32_t first,
                                   bool *is_id) {
    const uint32_t opcode = encoded_opcode(instruction);
    const uint32_t size = encoded_size(instruction);
    if (opcode == OpSwitch) {
        const uint32_t stride = 1 + literal_word_count(id_fact(&listing->facts, instruction[1]).literal);
        for (uint32_t index = 1; index < size; index++)
            is_id[index] = index == 1 || (index - 2) % stride == 0;
        return GRAMMAR_MATCHES;
    }
    const bool is_extended = opcode == OpExtInst || opcode == OpExtInstWithForwardRefsKHR;
    const ExtendedSet set = is_extended ? id_fact(&listing->facts, instruction[first]).set : SET_UNKNOWN;
    return grammar_find_ids(opcode, set, instruction + first, size - first, is_id + first);
}

const bool *find_id_words(Listing *listing, const uint32_t *instruction) {
    const uint32_t size = encoded_size(instruction);
    RESERVE(listing->context, listing->is_id, size);
    bool *const is_id = memset(listing->is_id.items, 0, size);
    if (encoded_opcode(instruction) == DROPPED)
        return is_id;
    const OpcodeInfo *const info = grammar_opcode(encoded_opcode(instruction));
    const uint32_t first =
        info ? 1U + !!(info->flags & OPCODE_HAS_TYPE) + !!(info->flags & OPCODE_HAS_RESULT) : 1;
    memset(is_id + 1, true, first - 1);
    const GrammarMatch match = info ? match_operands(listing, instruction, first, is_id) : GRAMMAR_UNKNOWN;
    if (match == GRAMMAR_UNKNOWN || match == GRAMMAR_SWALLOWS)
        fail(listing->context, SPRY_UNSUPPORTED, "word %u: an instruction or operand is not in the grammar",
             position_of(listing, instruction));
    bool is_sound = match == GRAMMAR_MATCHES;
    for (uint32_t index = 1; index < size; index++)
        is_sound &= !is_id[index] || (instruction[index] && instruction[index] < listing->bound);
    if (!is_sound)
        fail(listing->context, SPRY_INVALID_INPUT, "word %u: %s: its operands are malformed",
             position_of(listing, instruction), grammar_opcode_name(encoded_opcode(instruction)));
    return is_id;
}

bool has_string(const uint32_t *instruction, uint32_t index, const char *text, bool is_prefix) {
    const uint32_t length = (uint32_t)strlen(text) + !is_prefix;
    if (index + (length + 3) / 4 > encoded_size(instruction))
        return false;
    for (uint32_t place = 0; place < length; place++)
        if (string_byte(instruction + index, place) != text[place])
            return false;
    return true;
}

uint32_t *find_opcode(const Listing *listing, uint32_t opcode) {
    FOR_EACH_ENCODED(instruction, listing)
    if (encoded_opcode(instruction) == opcode)
        return instruction;
    return NULL;
}

bool declares_capability(const Listing *listing, uint32_t capability) {
    FOR_EACH_ENCODED(instruction, listing) {
        if (encoded_opcode(instruction) == OpMemoryModel)
            break;
        if (encoded_opcode(instruction) == OpCapability && instruction[1] == capability)
            return true;
    }
    return false;
}

void set_capability(Listing *listing, uint32_t capability) {
    if (!declares_capability(listing, capability))
        insert_encoded(listing, listing->words.items + SPIRV_HEADER_WORDS, OpCapability, &capability, 1);
}

void set_extension(Listing *listing, const char *name, bool is_wanted) {
    const uint32_t *place = NULL;
    FOR_EACH_ENCODED(instruction, listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        if (opcode == OpExtension && has_string(instruction, 1, name, false)) {
            if (is_wanted)
                return;
            set_opcode(instruction, DROPPED);
        } else if (!place && opcode != OpExtension && opcode != OpCapability) {
            place = instruction;
        }
    }
    if (is_wanted && place) {
        Words operands = {0};
        pack_string(listing->context, &operands, name);
        insert_encoded(listing, place, OpExtension, operands.items, operands.count);
    }
}

bool is_annotation_opcode(uint32_t opcode) {
    switch (opcode) {
    case OpName:
    case OpMemberName:
    case OpDecorate:
    case OpMemberDecorate:
    case OpDecorateId:
    case OpMemberDecorateIdEXT:
    case OpDecorateString:
    case OpMemberDecorateString: return true;
    default: return false;
    }
}

uint32_t new_id(Listing *listing) {
    PUSH(listing->context, listing->definitions, NULL);
    return listing->bound++;
}

void insert_encoded(Listing *listing, const uint32_t *place, uint32_t opcode, const uint32_t *operands,
                    uint32_t count) {
    uint32_t *const words = NEW_ARRAY(listing->context, uint32_t, count + 1);
    words[0] = (count + 1) << 16 | opcode;
    memcpy(words + 1, operands, count * sizeof(uint32_t));
    const uint32_t result = encoded_result(words);
    if (result && result < listing->bound)
        listing->definitions.items[result] = words;
    RESERVE(listing->context, listing->insertions, 1);
    Insertion *slot = &listing->insertions.items[listing->insertions.count++];
    for (; slot > listing->insertions.items && slot[-1].place > place; slot--)
        *slot = slot[-1];
    *slot = (Insertion){place, words};
}

void pack_string(Context *context, Words *words, const char *text) {
    const size_t size = strlen(text) + 1;
    for (size_t index = 0; index < size; index++) {
        if (index % 4 == 0)
            PUSH(context, *words, 0);
        LAST(*words) |= (uint32_t)(uint8_t)text[index] << index % 4 * 8;
    }
}

void drop_stray_annotations(Listing *listing) {
    FOR_EACH_ENCODED(instruction, listing)
    if (is_annotation_opcode(encoded_opcode(instruction)) &&
        encoded_opcode(definition_at(listing, instruction[1])) == DROPPED)
        set_opcode(instruction, DROPPED);
}
