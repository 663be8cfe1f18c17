/* Fitting instructions into the five slots. The slot is not encoded: an instruction goes to trans only if it
 * must, or if another has the vector slot of its result's channel. */
#include "target/r600/schedule/scheduler.h"

enum { ALL_CHANNELS = (1 << R600_CHANNELS) - 1 };

static R600SlotRule rule_of(const R600Chip *chip, const MirInstruction *instruction) {
    const R600Opcode opcode = r600_opcode_of(instruction);
    const bool has_result = instruction->results[0].kind == MIR_VIRTUAL;
    return chip->opcodes[opcode].slots == R600_IN_ANY_SLOT && !has_result ? R600_IN_VECTOR_SLOT
                                                                          : chip->opcodes[opcode].slots;
}

uint32_t r600_open_channels(const R600Chip *chip, const R600Bundle *bundle,
                            const MirInstruction *instruction) {
    const R600SlotRule rule = rule_of(chip, instruction);
    const bool has_trans = !bundle->slots[R600_SLOT_TRANS];
    if (rule == R600_IN_TRANS_SLOT)
        return has_trans ? ALL_CHANNELS : 0;
    uint32_t open = 0;
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        const MirInstruction *const holder = bundle->slots[channel];
        if (!holder || (has_trans && (rule == R600_IN_ANY_SLOT || rule_of(chip, holder) == R600_IN_ANY_SLOT)))
            open |= 1U << channel;
    }
    return open;
}

static void fill(R600Bundle *bundle, uint32_t slot, MirInstruction *instruction, const R600Read *reads) {
    uint32_t count;
    r600_alu_sources(instruction, &count);
    bundle->slots[slot] = instruction;
    bundle->reads.counts[slot] = (uint8_t)count;
    memcpy(bundle->reads.reads[slot], reads, count * sizeof *reads);
}

bool r600_join_bundle(const R600Chip *chip, R600PortRule rule, R600Bundle *bundle,
                      MirInstruction *instruction, const R600Read *reads, uint32_t channel) {
    const R600SlotRule slots = rule_of(chip, instruction);
    MirInstruction *const holder = bundle->slots[channel];
    const bool is_trans = slots == R600_IN_TRANS_SLOT || (holder && slots == R600_IN_ANY_SLOT);
    const uint32_t slot = is_trans ? R600_SLOT_TRANS : channel;
    R600Bundle joined = *bundle;
    if (holder && !is_trans)
        fill(&joined, R600_SLOT_TRANS, holder, bundle->reads.reads[channel]);
    fill(&joined, slot, instruction, reads);
    for (const R600Read *read = reads; read < reads + joined.reads.counts[slot]; read++)
        if (read->kind == R600_SOURCE_CACHE && !r600_add_line(chip, &joined.lines, read->buffer, read->value))
            return false;
    uint8_t swizzles[R600_SLOT_COUNT];
    if (!r600_reads_fit(chip, rule, &joined.reads, swizzles))
        return false;
    *bundle = joined;
    return true;
}

uint32_t r600_close_bundle(MirFunction *function, const R600Bundle *bundle, MirInstruction *place) {
    uint32_t literals[R600_MOST_LITERALS];
    uint32_t size = (r600_literals(&bundle->reads, literals) + 1) / R600_SLOT_WORDS;
    for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++) {
        MirInstruction *const instruction = bundle->slots[slot];
        if (!instruction)
            continue;
        if (instruction->results[0].kind == MIR_NONE)
            instruction->results[0] = mir_physical(R600_PV + slot);
        else if (slot == R600_SLOT_TRANS)
            instruction->results[0].modifiers |= R600_TRANS;
        if (instruction->opcode == MIR_INSERT)
            instruction->sources[MIR_TUPLE] = instruction->results[0];
        instruction->flags |= MIR_BUNDLED;
        mir_insert(function, place->block, place, instruction);
        size++;
    }
    place->previous->flags &= ~MIR_BUNDLED;
    return size;
}
