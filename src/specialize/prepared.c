/* Preparing does all that does not depend on the values: reading, checking, inlining and the rest of the
 * pipeline. A specialization starts from a snapshot of that, and its walk never enters the arms that the
 * values rule out. If nothing uses the constants that are given, it only copies the words without them. */
#include "specialize/prepared.h"

#include "base/number.h"
#include "ir/read.h"

static uint32_t *find_idle_constants(Context *context, const Prepared *prepared) {
    Listing listing = list_words(context, prepared->words);
    uint32_t *const mentions = NEW_ARRAY(context, uint32_t, listing.bound);
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        const bool *const is_id = find_id_words(&listing, instruction);
        const bool only_labels =
            opcode == OpName || (opcode == OpDecorate && instruction[2] == DecorationSpecId);
        for (uint32_t index = 1; !only_labels && index < encoded_size(instruction); index++)
            mentions[is_id[index] ? instruction[index] : 0]++;
    }
    uint32_t *const idle_ids = NEW_ARRAY(context, uint32_t, prepared->constants.count);
    bool *const is_seen = NEW_ARRAY(context, bool, prepared->constants.count);
    FOR_EACH_ENCODED(instruction, &listing) {
        if (encoded_opcode(instruction) != OpDecorate || instruction[2] != DecorationSpecId)
            continue;
        for (uint32_t place = 0; place < prepared->constants.count; place++) {
            if (prepared->constants.items[place].id != instruction[3])
                continue;
            /* Constants that share a SpecId take the long way. */
            idle_ids[place] = mentions[instruction[1]] == 1 && !is_seen[place] ? instruction[1] : 0;
            is_seen[place] = true;
        }
    }
    return idle_ids;
}

Prepared prepare_module(Context *context, const Editor *editor) {
    Prepared prepared = {.settings = editor->settings, .options = editor->options};
    prepared.settings.print_before = prepared.settings.print_after = 0;
    const Words words = editor->binary.words;
    prepared.words = room_for_words(context, words.count);
    memcpy(prepared.words.items, words.items, words.count * sizeof(uint32_t));
    prepared.words.count = words.count;
    Text reason = {0};
    Module *const module = read_module(context, &(Binary){.words = prepared.words}, &reason);
    if (!module)
        fail(context, SPRY_UNSUPPORTED, "module: it cannot be specialized, because %s", reason.items);
    prepared.constants = list_spec_constants(context, module);
    prepared.idle_ids = find_idle_constants(context, &prepared);
    prepared.snapshot = take_snapshot(module, words.items[3]);
    return prepared;
}

static void check_bits(Context *context, const SpecEntry *entry, uint64_t bits) {
    const uint32_t width = entry->type.width;
    if (width > 1 && bits != (bits & width_mask(width)) && bits != (uint64_t)sign_extend(bits, width))
        fail(context, SPRY_INVALID_OPTION, "module: spec constant %u has %u bits, and 0x%llx has more",
             entry->id, width, (unsigned long long)bits);
}

static Words copy_without(Context *context, Words words, const bool *is_dropped) {
    Words result = room_for_words(context, words.count);
    uint32_t start = 0;
    for (uint32_t position = SPIRV_HEADER_WORDS; position < words.count;) {
        const uint32_t *const instruction = &words.items[position];
        const uint32_t opcode = encoded_opcode(instruction);
        if (opcode == OpFunction)
            break;
        const bool is_constant = is_kind(opcode, KIND_SPEC_SCALAR);
        if ((is_constant || opcode == OpName || opcode == OpDecorate) &&
            is_dropped[instruction[1 + is_constant]]) {
            memcpy(result.items + result.count, words.items + start, (position - start) * sizeof(uint32_t));
            result.count += position - start;
            start = position + encoded_size(instruction);
        }
        position += encoded_size(instruction);
    }
    memcpy(result.items + result.count, words.items + start, (words.count - start) * sizeof(uint32_t));
    result.count += words.count - start;
    return result;
}

typedef struct {
    const Prepared *prepared;
    const SpecValue *values;
    uint32_t count;
} Variant;

static Module *restore_specialized(Editor *editor, const void *state) {
    const Variant *const variant = state;
    Module *const module = restore_snapshot(editor->context, &variant->prepared->snapshot);
    specialize_module(module, variant->values, variant->count, false);
    return module;
}

void specialize_prepared(Editor *editor, const Prepared *prepared, const SpecValue *values, uint32_t count) {
    Context *const context = editor->context;
    start_editor(editor, &prepared->settings, prepared->options);
    bool *const is_dropped = NEW_ARRAY(context, bool, prepared->words.items[3]);
    bool are_all_idle = true;
    for (uint32_t index = 0; index < count; index++) {
        const SpecEntry *const entry = spec_entry(context, &prepared->constants, values[index].id);
        const uint32_t idle_id = prepared->idle_ids[entry - prepared->constants.items];
        check_bits(context, entry, values[index].bits);
        is_dropped[idle_id] = true;
        are_all_idle &= idle_id != 0;
    }
    if (are_all_idle) {
        editor->binary = (Binary){.words = copy_without(context, prepared->words, is_dropped)};
        return;
    }
    Optimization optimization = {.settings = editor->settings, .drops = DROPS_OF_SPRY};
    optimize_module(editor, &optimization, restore_specialized, &(Variant){prepared, values, count});
}
