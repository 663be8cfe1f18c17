/* Takes tuples apart, so that each instruction that is left fills one slot, four, or a word of control flow.
 *
 *     %t[0..1] = copy %u[2..3]              %t[0] = copy %u[2]
 *     RAT_STORE_RAW %i, 2, %v          ->   %t[1] = copy %u[3]
 *                                           RAT_STORE_RAW %i:x, 2, _, %v:y, _, _
 *
 * arrays.c lays out the tuples that are not rows. `dot4` and `cube` become the chip's opcode with eight
 * sources: the first of each slot, and then the second. */
#include "target/r600/arrays.h"

/* So many values may wait in one channel for their stores. Any more are copied there at the last moment. */
enum { MOST_WAITING = 4, FOUR_SLOT_SOURCES = 2 * R600_CHANNELS };

typedef struct {
    MirFunction *function;
    const R600Chip *chip;
    R600Arrays arrays;
    MirOperand private_memory;
    uint32_t *births; /* by register of the input, the `number` of its first definition */
    uint32_t birth_count;
    uint32_t stores[R600_CHANNELS][MOST_WAITING]; /* the latest to pin a value there, oldest first */
} Expander;

static MirOperand element(const Expander *expander, MirOperand operand, uint32_t index) {
    return r600_element(&expander->arrays, operand, index);
}

/* The same source, read from a new register of that class. */
static MirOperand copied(MirFunction *function, MirInstruction *reader, MirOperand source, uint32_t class) {
    MirOperand copy = mir_new_register(function, class, 1);
    copy.modifiers = source.modifiers;
    source.modifiers = 0;
    mir_insert_copy(function, reader, mir_virtual(copy.value), source);
    return copy;
}

static bool has_free_channel(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && r600_channel_of(function, operand) == R600_NO_CHANNEL;
}

static MirOperand in_channel(Expander *expander, MirInstruction *store, MirOperand value, uint32_t channel) {
    MirFunction *const function = expander->function;
    uint32_t *const latest = expander->stores[channel];
    if (r600_channel_of(function, value) == channel)
        return value;
    if (!has_free_channel(function, value) ||
        (value.value < expander->birth_count && expander->births[value.value] < latest[0]))
        return copied(function, store, value, R600_CLASS_X + channel);
    mir_register(function, value)->class = (uint8_t)(R600_CLASS_X + channel);
    memmove(latest, latest + 1, (MOST_WAITING - 1) * sizeof *latest);
    latest[MOST_WAITING - 1] = store->number;
    return value;
}

/* ---- One instruction. Each of these makes what replaces it. ---- */

static void expand_field(const Expander *expander, MirInstruction *instruction) {
    MirFunction *const function = expander->function;
    const MirOperand *const sources = instruction->sources;
    const bool writes = instruction->opcode == MIR_INSERT;
    const MirOperand value = writes ? sources[MIR_INSERTED] : instruction->results[0];
    const uint32_t size = mir_element_count(function, value);
    MirOperand index = sources[MIR_INDEX];
    if (size > 1 && mir_is_tuple(function, index))
        index = copied(function, instruction, index, MIR_B32);
    for (uint32_t place = 0; place < size; place++)
        r600_access_array(&expander->arrays, instruction, sources[MIR_TUPLE],
                          sources[MIR_FIRST].value + place, sources[MIR_SPAN].value - size + 1, index,
                          element(expander, value, place), writes);
}

static void expand_private(const Expander *expander, MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const bool writes = instruction->opcode == R600_OP(PRIVATE_STORE);
    const uint32_t size = mir_element_count(expander->function, expander->private_memory);
    const uint32_t first = sources[1].value < size ? sources[1].value : size - 1;
    r600_access_array(&expander->arrays, instruction, expander->private_memory, first, size - first,
                      sources[0], writes ? sources[2] : instruction->results[0], writes);
}

/* A new row to use in place of some elements, unless they are a row's first. alias-inserts puts rows
 * anywhere. */
static MirOperand as_row(const Expander *expander, MirOperand tuple) {
    MirFunction *const function = expander->function;
    const uint32_t count = mir_element_count(function, tuple);
    const bool is_row = count == 1 || (mir_register(function, tuple)->class == MIR_B32 &&
                                       mir_register(function, tuple)->count <= R600_CHANNELS && !tuple.first);
    return is_row ? tuple : mir_new_register(function, MIR_B32, count);
}

/* Copies the elements that a mask names. */
static void copy_row(const Expander *expander, MirInstruction *model, MirOperand to, MirOperand from,
                     uint32_t mask) {
    for (uint32_t index = 0; index < mir_element_count(expander->function, to); index++)
        if (mask >> index & 1)
            r600_add_copy(expander->function, model, element(expander, to, index),
                          element(expander, from, index));
}

static void expand_fetch(const Expander *expander, MirInstruction *whole) {
    MirFunction *const function = expander->function;
    const uint32_t count = mir_element_count(function, whole->results[0]);
    if (whole->sources[R600_FETCH_ADDRESS].kind != MIR_VIRTUAL)
        whole->sources[R600_FETCH_ADDRESS] =
            copied(function, whole, whole->sources[R600_FETCH_ADDRESS], MIR_B32);
    const MirOperand row = as_row(expander, whole->results[0]);
    MirInstruction *const fetch = r600_add_before(function, whole, whole->opcode, count, whole->source_count);
    memcpy(fetch->sources, whole->sources, whole->source_count * sizeof(MirOperand));
    for (uint32_t index = 0; index < count; index++)
        fetch->results[index] = element(expander, row, index);
    copy_row(expander, whole, whole->results[0], row, UINT32_MAX);
}

static void expand_output(Expander *expander, MirInstruction *whole, bool has_index) {
    MirFunction *const function = expander->function;
    MirOperand sources[R600_OUTPUT_DATA + R600_CHANNELS] = {whole->sources[0], whole->sources[1]};
    const MirOperand data = as_row(expander, whole->sources[R600_OUTPUT_DATA]);
    const uint32_t mask = sources[R600_OUTPUT_MASK].value;
    copy_row(expander, whole, data, whole->sources[R600_OUTPUT_DATA], mask);
    if (has_index)
        sources[R600_OUTPUT_INDEX] = in_channel(expander, whole, sources[R600_OUTPUT_INDEX], R600_SLOT_X);
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        if (mask >> channel & 1)
            sources[R600_OUTPUT_DATA + channel] = mask & (mask - 1)
                                                      ? element(expander, data, channel)
                                                      : in_channel(expander, whole, data, channel);
    memcpy(r600_add_before(function, whole, whole->opcode, 0, COUNT_OF(sources))->sources, sources,
           sizeof sources);
}

/* Bank swizzles exist for four slots if no channel is read more than three times, by Koenig's theorem. */
static void spread_sources(MirFunction *function, MirInstruction *reader, MirOperand *sources) {
    uint32_t reads[R600_CHANNELS] = {0}, literals = 0;
    for (uint32_t index = 0; index < FOUR_SLOT_SOURCES; index++) {
        MirOperand *const source = &sources[index];
        const bool is_literal = source->kind == MIR_IMMEDIATE && !r600_inline_select(source->value);
        if (source->kind != MIR_VIRTUAL && (!is_literal || literals++ < R600_MOST_LITERALS))
            continue;
        uint32_t channel = r600_channel_of(function, *source);
        if (channel == R600_NO_CHANNEL || reads[channel] == R600_READ_CYCLES) {
            for (channel = index % R600_CHANNELS; reads[channel] == R600_READ_CYCLES;)
                channel = (channel + 1) % R600_CHANNELS;
            if (has_free_channel(function, *source))
                mir_register(function, *source)->class = (uint8_t)(R600_CLASS_X + channel);
            else
                *source = copied(function, reader, *source, R600_CLASS_X + channel);
        }
        reads[channel]++;
    }
}

static void expand_four_slots(const Expander *expander, MirInstruction *whole) {
    MirFunction *const function = expander->function;
    static const uint8_t cube_axes[FOUR_SLOT_SOURCES] = {2, 2, 0, 1, 1, 0, 2, 2};
    const bool is_cube = whole->opcode != MIR_DOT4;
    if (!is_cube)
        spread_sources(function, whole, whole->sources);
    const MirOperand row = as_row(expander, whole->results[0]);
    MirInstruction *const four =
        r600_add_before(function, whole, is_cube ? R600_OP(CUBE) : R600_OP(DOT4_IEEE),
                        is_cube ? R600_CHANNELS : 1, FOUR_SLOT_SOURCES);
    for (uint32_t index = 0; index < four->result_count; index++)
        four->results[index] = is_cube ? element(expander, row, index) : row;
    for (uint32_t index = 0; index < FOUR_SLOT_SOURCES; index++)
        four->sources[index] = whole->sources[is_cube ? cube_axes[index] : index];
    copy_row(expander, whole, whole->results[0], row, UINT32_MAX);
}

static void expand_input(MirFunction *function, MirInstruction *whole) {
    const uint32_t class = R600_CLASS_X + r600_channel_of(function, whole->sources[0]);
    MirInstruction *const input = r600_add_before(function, whole, whole->opcode, 1, 1);
    input->sources[0] = whole->sources[0];
    input->results[0] = has_free_channel(function, whole->results[0]) ? whole->results[0]
                                                                      : mir_new_register(function, class, 1);
    mir_register(function, input->results[0])->class = (uint8_t) class;
    r600_add_copy(function, whole, whole->results[0], input->results[0]);
}

static bool writes_register(const MirInstruction *instruction, MirOperand operand) {
    MIR_FOR_EACH_RESULT (result, instruction)
        if (operand.kind == MIR_VIRTUAL && result->kind == MIR_VIRTUAL && result->value == operand.value)
            return true;
    return false;
}

/* Leaving SSA may have put copies between a branch and its test. */
static void sink_test(MirFunction *function, MirInstruction *branch) {
    MirInstruction *test = branch->previous;
    while (r600_opcode_of(test) < R600_PRED_SETE || r600_opcode_of(test) > R600_PRED_SETGE_UINT)
        test = test->previous;
    for (const MirInstruction *later = test->next; later != branch; later = later->next)
        MIR_FOR_EACH_SOURCE (source, test)
            if (writes_register(later, *source))
                *source = copied(function, test, *source, MIR_B32);
    if (test->next != branch)
        mir_move_before(function, branch, test);
}

static bool is_output(const R600Chip *chip, const MirInstruction *instruction) {
    const uint32_t format = chip->opcodes[r600_opcode_of(instruction)].format;
    return format == R600_FORMAT_RAT || format == R600_FORMAT_CF_EXPORT;
}

/* Returns whether the instruction has been replaced. */
static bool expand(Expander *expander, MirInstruction *instruction) {
    MirFunction *const function = expander->function;
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++)
        if (instruction->results[index].count == 1)
            instruction->results[index] = element(expander, instruction->results[index], 0);
    switch (instruction->opcode) {
    case MIR_UNDEF:
    case MIR_COPY:
    case MIR_CONSTANT:
        for (uint32_t index = 0; index < mir_element_count(function, instruction->results[0]); index++)
            r600_add_copy(function, instruction, element(expander, instruction->results[0], index),
                          instruction->source_count ? element(expander, instruction->sources[0], index)
                                                    : mir_none());
        return true;
    case MIR_INSERT:
    case MIR_EXTRACT: expand_field(expander, instruction); return true;
    case R600_OP(PRIVATE_LOAD):
    case R600_OP(PRIVATE_STORE): expand_private(expander, instruction); return true;
    case R600_OP(VTX_FETCH): expand_fetch(expander, instruction); return true;
    case R600_OP(INPUT): expand_input(function, instruction); return true;
    case MIR_DOT4:
    case R600_OP(CUBE_OF): expand_four_slots(expander, instruction); return true;
    case MIR_BRANCH: sink_test(function, instruction); return false;
    default:
        if (!is_output(expander->chip, instruction))
            return false;
        expand_output(expander, instruction,
                      expander->chip->opcodes[r600_opcode_of(instruction)].format == R600_FORMAT_RAT);
        return true;
    }
}

void r600_expand(MirFunction *function, const R600Kernel *kernel, uint32_t private_size) {
    const uint32_t private_words = (private_size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    Expander expander = {.function = function,
                         .chip = r600_chip_of(function),
                         .private_memory =
                             mir_new_register(function, MIR_B32, private_words + !private_words)};
    expander.arrays = r600_place_arrays(function, kernel, expander.private_memory);
    expander.birth_count = function->registers.count;
    expander.births = NEW_ARRAY(function->context, uint32_t, expander.birth_count);
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = ++count;
            MIR_FOR_EACH_RESULT (result, instruction)
                if (result->kind == MIR_VIRTUAL && !expander.births[result->value])
                    expander.births[result->value] = count;
        }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (expand(&expander, instruction))
                mir_remove(instruction);
}
