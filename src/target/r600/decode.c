/* Takes a kernel's words apart into control-flow instructions, clauses and bundles. */
#include "target/r600/decode.h"

typedef struct {
    Context *context;
    const R600Chip *chip;
    const uint32_t *words;
    uint32_t slot_count;
    R600Decoded decoded;
} Decoder;

static bool flawed(Decoder *decoder, uint32_t address, const char *flaw) {
    decoder->decoded.flaw = flaw;
    decoder->decoded.flaw_address = address;
    return false;
}

static const uint32_t *words_at(const Decoder *decoder, uint32_t address) {
    return decoder->words + (size_t)address * R600_SLOT_WORDS;
}

static uint8_t choose_slot(const R600Chip *chip, const R600Alu *alu, uint32_t *taken) {
    const bool is_trans =
        chip->opcodes[alu->opcode].slots == R600_IN_TRANS_SLOT || *taken >> alu->channel & 1;
    const uint8_t slot = is_trans ? R600_SLOT_TRANS : (uint8_t)alu->channel;
    *taken |= 1U << slot;
    return slot;
}

static uint32_t literals_needed(const R600Chip *chip, const R600Alu *alu, uint32_t count) {
    for (uint32_t index = 0; index < chip->opcodes[alu->opcode].source_count; index++)
        if (alu->sources[index].select == R600_SELECT_LITERAL && alu->sources[index].channel >= count)
            count = alu->sources[index].channel + 1;
    return count;
}

static bool decode_alu_clause(Decoder *decoder, R600Step *step) {
    R600Alu *alu = allocate(decoder->context, step->control.count * sizeof *alu);
    uint8_t *slot = allocate(decoder->context, step->control.count);
    const uint32_t end = step->control.address + step->control.count;
    for (uint32_t address = step->control.address; address < end;) {
        R600DecodedBundle bundle = {.address = address, .instructions = alu, .slots = slot};
        uint32_t taken = 0;
        do {
            if (address == end)
                return flawed(decoder, bundle.address, "the clause ends within a bundle");
            *alu = r600_decode_alu(decoder->chip, words_at(decoder, address++));
            *slot++ = choose_slot(decoder->chip, alu, &taken);
            bundle.literal_count = literals_needed(decoder->chip, alu, bundle.literal_count);
            bundle.count++;
        } while (!alu++->last);
        bundle.literals = words_at(decoder, address);
        address += (bundle.literal_count + 1) / R600_SLOT_WORDS;
        if (address > end)
            return flawed(decoder, bundle.address, "the clause ends before the bundle's literals");
        PUSH(decoder->context, step->bundles, bundle);
    }
    return true;
}

static void decode_fetch_clause(const Decoder *decoder, R600Step *step) {
    R600Fetch *const fetches = allocate(decoder->context, step->control.count * sizeof *fetches);
    const uint32_t *const words = words_at(decoder, step->control.address);
    for (uint32_t index = 0; index < step->control.count; index++)
        fetches[index] = r600_decode_fetch(decoder->chip, words + index * R600_FETCH_WORDS);
    step->fetches = fetches;
}

static bool decode_control_flow(Decoder *decoder) {
    R600Control before = {0};
    for (uint32_t address = 0; !before.end; address++) {
        if (address == decoder->slot_count)
            return flawed(decoder, 0, "no control-flow instruction has the end bit");
        R600Control control = r600_decode_control(decoder->chip, words_at(decoder, address));
        if (before.opcode == R600_CF_ALU_EXTENDED && r600_runs_alu_clause(decoder->chip, control.opcode)) {
            control.locks[0].index_mode = before.locks[0].index_mode;
            control.locks[1].index_mode = before.locks[1].index_mode;
            control.locks[2] = before.locks[2];
            control.locks[3] = before.locks[3];
        }
        PUSH(decoder->context, decoder->decoded.steps, (R600Step){.control = control});
        before = control;
    }
    return true;
}

static bool decode_clauses(Decoder *decoder) {
    uint32_t unclaimed = decoder->slot_count - decoder->decoded.steps.count;
    for (uint32_t address = 0; address < decoder->decoded.steps.count; address++) {
        R600Step *const step = &decoder->decoded.steps.items[address];
        const bool is_fetch = r600_runs_fetch_clause(step->control.opcode);
        if (!is_fetch && !r600_runs_alu_clause(decoder->chip, step->control.opcode))
            continue;
        const uint32_t length = step->control.count * (is_fetch ? R600_FETCH_WORDS / R600_SLOT_WORDS : 1);
        if (step->control.address < decoder->decoded.steps.count)
            return flawed(decoder, address, "the clause starts among the control-flow instructions");
        if (step->control.address + length > decoder->slot_count)
            return flawed(decoder, address, "the clause goes past the kernel's end");
        if (length > unclaimed)
            return flawed(decoder, address, "the clauses overlap");
        unclaimed -= length;
        if (is_fetch)
            decode_fetch_clause(decoder, step);
        else if (!decode_alu_clause(decoder, step))
            return false;
    }
    return true;
}

R600Decoded r600_decode_kernel(Context *context, const R600Object *object, const R600Kernel *kernel) {
    Decoder decoder = {context,
                       object->chip,
                       object->text.items + kernel->offset / sizeof(uint32_t),
                       kernel->size / (R600_SLOT_WORDS * sizeof(uint32_t)),
                       {.object = object, .kernel = kernel}};
    if (!decode_control_flow(&decoder) || !decode_clauses(&decoder))
        decoder.decoded.steps.count = 0;
    return decoder.decoded;
}

uint32_t r600_cache_word(const R600Control *clause, const R600Source *source) {
    const uint32_t line = clause->locks[r600_cache_set(source->select)].line;
    return (line * R600_CACHE_LINE + source->select % R600_CACHE_SET_SELECTS) * R600_CHANNELS +
           source->channel;
}
