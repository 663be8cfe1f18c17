/* What fold-consts is told about Evergreen.
 *
 * Before scheduling, an instruction is judged alone in a bundle, and `dot4` and `cube` as the four slots that
 * they will be. After it, each bundle is judged as it stands, and its clause must be able to lock its lines.
 */
#include "target/r600/constants.h"

#include "target/r600/ports.h"

enum { CUBE_SOURCES = 3, DOT4_SOURCES = 2 * R600_CHANNELS };

static bool is_dot4(const MirInstruction *instruction) {
    return instruction->opcode == MIR_DOT4 && instruction->source_count == DOT4_SOURCES;
}

static bool is_cube(const MirInstruction *instruction) {
    return instruction->opcode == R600_OP(CUBE_OF) && instruction->source_count == CUBE_SOURCES;
}

static const MirInstruction *first_in_bundle(const MirInstruction *instruction) {
    while (instruction->previous && (instruction->previous->flags & MIR_BUNDLED))
        instruction = instruction->previous;
    return instruction;
}

static const MirInstruction *last_in_bundle(const MirInstruction *instruction) {
    while (instruction->flags & MIR_BUNDLED)
        instruction = instruction->next;
    return instruction;
}

/* Whether there is an instruction, and it is in a clause: one whose result has no channel is in none yet. */
static bool is_in_clause(const MirFunction *function, const MirInstruction *instruction) {
    return instruction && r600_is_alu(r600_chip_of(function), instruction) &&
           (!instruction->result_count || instruction->results[0].kind != MIR_VIRTUAL ||
            r600_slot_of(function, instruction) != R600_SLOT_COUNT);
}

/* A MOV does more than copy if it clamps, or if the next bundle names its slot's $PV or $PS. */
static bool only_copies(const MirFunction *function, const MirInstruction *load) {
    const MirOperand result = load->results[0];
    if ((result.modifiers & ~R600_TRANS) || (result.kind == MIR_PHYSICAL && result.value >= R600_PV))
        return false;
    const uint32_t slot = r600_slot_of(function, load);
    const MirInstruction *reader = last_in_bundle(load);
    do {
        reader = reader->next;
        MIR_FOR_EACH_SOURCE (source, reader)
            if (source->kind == MIR_PHYSICAL && slot != R600_SLOT_COUNT && source->value == R600_PV + slot)
                return false;
    } while (reader->flags & MIR_BUNDLED);
    return true;
}

static bool takes_constant(const MirFunction *function, const MirInstruction *instruction, uint32_t index) {
    if (r600_is_indexed(instruction))
        return index >= MIR_INDEX;
    return is_dot4(instruction) || is_cube(instruction) ||
           (instruction->opcode != MIR_CONSTANT && r600_is_alu(r600_chip_of(function), instruction));
}

/* ---- A bundle ---- */

/* Whether the bundle before, in the same clause, gives a source through $PV or $PS. */
static bool is_forwarded(const MirFunction *function, const MirInstruction *first, MirOperand source) {
    if (!is_in_clause(function, first->previous))
        return false;
    for (const MirInstruction *writer = first_in_bundle(first->previous); writer != first;
         writer = writer->next) {
        if (!writer->result_count || writer->opcode == MIR_INSERT || (writer->flags & MIR_PREDICATED))
            continue;
        source.modifiers = writer->results[0].modifiers;
        if (mir_same_operand(source, writer->results[0]))
            return true;
    }
    return false;
}

/* A register that has no channel yet needs no port in particular. */
static R600Read read_of(const MirFunction *function, const MirInstruction *first, MirOperand source) {
    const R600Read read = r600_read_of(function, source);
    if (read.kind == R600_SOURCE_GPR &&
        (r600_channel_of(function, source) == R600_NO_CHANNEL || is_forwarded(function, first, source)))
        return (R600Read){.kind = R600_SOURCE_PREVIOUS};
    return read;
}

/* Returns whether the instruction has a slot. */
static bool add_instruction(const MirFunction *function, const MirInstruction *first,
                            const MirInstruction *instruction, R600Reads *reads) {
    const R600Chip *const chip = r600_chip_of(function);
    uint32_t count = 0;
    const MirOperand *const sources = r600_alu_sources(instruction, &count);
    uint32_t slot = instruction->result_count ? r600_slot_of(function, instruction) : R600_SLOT_COUNT;
    if (chip->opcodes[r600_opcode_of(instruction)].slots == R600_IN_TRANS_SLOT)
        slot = R600_SLOT_TRANS;
    if (slot == R600_SLOT_COUNT)
        for (slot = R600_SLOT_X; slot < R600_SLOT_TRANS && reads->counts[slot];)
            slot++;
    if (reads->counts[slot])
        slot = R600_SLOT_TRANS;
    if (reads->counts[slot] || count > R600_MOST_SOURCES)
        return false;
    reads->counts[slot] = (uint8_t)count;
    for (uint32_t index = 0; index < count; index++)
        reads->reads[slot][index] = read_of(function, first, sources[index]);
    /* Indexed reads are of one GPR only if they start from the same element. */
    if (instruction->opcode == MIR_EXTRACT)
        reads->reads[slot][0].value = ~(sources->value * R600_MOST_GPRS + sources[MIR_FIRST].value);
    return true;
}

/* The registers of `dot4` and `cube` are left out: expanding them makes those fit. */
static void add_four_slots(const MirFunction *function, const MirInstruction *instruction, R600Reads *reads) {
    static const uint8_t cube_sources[R600_CHANNELS][2] = {{2, 1}, {2, 0}, {0, 2}, {1, 2}};
    for (uint32_t slot = 0; slot < R600_CHANNELS; slot++) {
        for (uint32_t side = 0; side < 2; side++) {
            const uint32_t index =
                is_cube(instruction) ? cube_sources[slot][side] : side * R600_CHANNELS + slot;
            if (instruction->sources[index].kind == MIR_POOL)
                reads->reads[slot][reads->counts[slot]++] =
                    r600_read_of(function, instruction->sources[index]);
        }
    }
}

static const char *check_bundle(const MirFunction *function, const MirInstruction *first,
                                const MirInstruction *last, R600PortRule rule) {
    static const char *const causes[] = {
        [R600_FITS] = NULL,
        [R600_TOO_MANY_PORTS] = "the bundle has no constant port for it",
        [R600_TOO_MANY_LITERALS] = "the bundle has too many literals",
        [R600_TOO_MANY_IN_TRANS] = "the trans slot has all the constants that it can take",
        [R600_NO_SWIZZLE] = "no bank swizzle would read the bundle's registers in time",
    };
    const R600Chip *const chip = r600_chip_of(function);
    R600Reads reads = {0};
    if (first == last && (is_dot4(first) || is_cube(first))) {
        add_four_slots(function, first, &reads);
    } else {
        for (const MirInstruction *member = first; member != last->next; member = member->next)
            if (!r600_is_alu(chip, member) || !add_instruction(function, first, member, &reads))
                return "the chip has no such bundle";
    }
    uint8_t swizzles[R600_SLOT_COUNT];
    return causes[r600_check_reads(chip, rule, &reads, swizzles)];
}

/* ---- A clause ---- */

static bool can_lock(const R600Chip *chip, const MirInstruction *first, const MirInstruction *last) {
    R600Lines lines = {0};
    for (const MirInstruction *member = first; member != last->next; member = member->next)
        MIR_FOR_EACH_SOURCE (source, member)
            if (source->kind == MIR_POOL && !r600_add_line(chip, &lines, source->first, source->value))
                return false;
    return true;
}

static MirMisfit check(const MirFunction *function, const MirInstruction *instruction, uint32_t options) {
    const R600Chip *const chip = r600_chip_of(function);
    const MirInstruction *first = first_in_bundle(instruction);
    const MirInstruction *last = last_in_bundle(instruction);
    const char *const cause =
        check_bundle(function, first, last, options & R600_PAIRED_PORTS ? R600_XY_AND_ZW : R600_ANY_HALVES);
    if (cause)
        return (MirMisfit){cause, first, last};
    if (is_in_clause(function, instruction)) {
        for (uint32_t left = chip->alu_clause_slots; left && is_in_clause(function, first->previous); left--)
            first = first->previous;
        for (uint32_t left = chip->alu_clause_slots; left && is_in_clause(function, last->next); left--)
            last = last->next;
    }
    return (MirMisfit){can_lock(chip, first, last) ? NULL : "the clause cannot lock another cache line",
                       first, last};
}

const MirConstantRules r600_constant_rules = {
    .only_copies = only_copies,
    .takes_constant = takes_constant,
    .check = check,
};
