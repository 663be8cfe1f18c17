/* Takes tuples apart, so that each instruction that is left fills one slot, four, or a word of control flow.
 *
 *     %t[0..1] = copy %u[2..3]              %t[0] = copy %u[2]
 *     RAT_STORE_RAW %i, 2, %v          ->   %t[1] = copy %u[3]
 *                                           RAT_STORE_RAW %i:x, 2, _, %v:y, _, _
 *
 * Tuples that are indexed or have over four elements become columns, and private memory becomes one. `dot4` and `cube`
 * become the chip's opcode with eight sources: the first of each slot, and then the second. */
#include "mir/liveness.h"
#include "target/r600/steps.h"

/* So many values may wait in one channel for their stores. Any more are copied there at the last moment. */
enum { MOST_WAITING = 4, FOUR_SLOT_SOURCES = 2 * R600_CHANNELS };

typedef struct {
    MirFunction *function;
    const R600Chip *chip;
    const R600Kernel *kernel;
    MirOperand private_memory;
    uint32_t *births; /* by register of the input, the `number` of its first definition */
    uint32_t birth_count;
    uint32_t stores[R600_CHANNELS][MOST_WAITING]; /* the latest to pin a value there, oldest first */
} Expander;

static MirOperand element(const MirFunction *function, MirOperand operand, uint32_t index) {
    if (mir_is_tuple(function, operand)) {
        operand.first += index;
        operand.count = 1;
    } else if (operand.kind == MIR_POOL) {
        operand.value += index;
        operand.count = 0;
    }
    return operand;
}

/* An instruction like `model` and before it, with operands still to be filled in. */
static MirInstruction *add_before(MirFunction *function, MirInstruction *model, uint32_t opcode,
                                  uint32_t result_count, uint32_t source_count) {
    MirInstruction *const instruction = mir_new_instruction(function, opcode, result_count, source_count);
    instruction->line = model->line;
    instruction->flags = opcode == model->opcode ? model->flags : model->flags & MIR_PREDICATED;
    mir_insert(function, model->block, model, instruction);
    return instruction;
}

static void add_copy(MirFunction *function, MirInstruction *model, MirOperand result, MirOperand source) {
    if (mir_same_operand(result, source))
        return;
    const uint32_t opcode = source.kind == MIR_NONE   ? MIR_UNDEF
                            : source.kind == MIR_POOL ? MIR_CONSTANT
                                                      : MIR_COPY;
    MirInstruction *const copy = add_before(function, model, opcode, 1, opcode != MIR_UNDEF);
    copy->results[0] = result;
    if (copy->source_count)
        copy->sources[0] = source;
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

/* Moves one word to or from element `first + index` of a column, where `index` is below `span`. */
static void access_column(MirFunction *function, MirInstruction *model, MirOperand column, uint32_t first,
                          uint32_t span, MirOperand index, MirOperand word, bool writes) {
    if (index.kind == MIR_IMMEDIATE || span == 1) {
        const MirOperand place = element(function, column, first + (span == 1 ? 0 : index.value));
        add_copy(function, model, writes ? place : word, writes ? word : place);
        return;
    }
    if (word.kind == MIR_NONE)
        return;
    MirInstruction *const move =
        add_before(function, model, writes ? MIR_INSERT : MIR_EXTRACT, 1, MIR_INSERTED + writes);
    move->results[0] = writes ? mir_virtual(column.value) : word;
    move->sources[MIR_TUPLE] = mir_virtual(column.value);
    move->sources[MIR_FIRST] = mir_immediate(column.first + first);
    move->sources[MIR_SPAN] = mir_immediate(span);
    move->sources[MIR_INDEX] = index;
    if (writes)
        move->sources[MIR_INSERTED] = word;
}

static void expand_field(MirFunction *function, MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const bool writes = instruction->opcode == MIR_INSERT;
    const MirOperand value = writes ? sources[MIR_INSERTED] : instruction->results[0];
    const uint32_t size = mir_element_count(function, value);
    MirOperand index = sources[MIR_INDEX];
    if (size > 1 && mir_is_tuple(function, index))
        index = copied(function, instruction, index, MIR_B32);
    for (uint32_t place = 0; place < size; place++)
        access_column(function, instruction, sources[MIR_TUPLE], sources[MIR_FIRST].value + place,
                      sources[MIR_SPAN].value - size + 1, index, element(function, value, place), writes);
}

static void expand_private(const Expander *expander, MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const bool writes = instruction->opcode == R600_OP(PRIVATE_STORE);
    const uint32_t size = mir_element_count(expander->function, expander->private_memory);
    const uint32_t first = sources[1].value < size ? sources[1].value : size - 1;
    access_column(expander->function, instruction, expander->private_memory, first, size - first, sources[0],
                  writes ? sources[2] : instruction->results[0], writes);
}

/* A new row to use in place of some elements, unless they are a row's first. alias-inserts puts rows anywhere. */
static MirOperand as_row(MirFunction *function, MirOperand tuple) {
    const uint32_t count = mir_element_count(function, tuple);
    const bool is_row = count == 1 || (mir_register(function, tuple)->class == MIR_B32 && !tuple.first);
    return is_row ? tuple : mir_new_register(function, MIR_B32, count);
}

/* Copies the elements that a mask names. */
static void copy_row(MirFunction *function, MirInstruction *model, MirOperand to, MirOperand from, uint32_t mask) {
    for (uint32_t index = 0; index < mir_element_count(function, to); index++)
        if (mask >> index & 1)
            add_copy(function, model, element(function, to, index), element(function, from, index));
}

static void expand_fetch(MirFunction *function, MirInstruction *whole) {
    const uint32_t count = mir_element_count(function, whole->results[0]);
    if (whole->sources[R600_FETCH_ADDRESS].kind != MIR_VIRTUAL)
        whole->sources[R600_FETCH_ADDRESS] =
            copied(function, whole, whole->sources[R600_FETCH_ADDRESS], MIR_B32);
    const MirOperand row = as_row(function, whole->results[0]);
    MirInstruction *const fetch = add_before(function, whole, whole->opcode, count, whole->source_count);
    memcpy(fetch->sources, whole->sources, whole->source_count * sizeof(MirOperand));
    for (uint32_t index = 0; index < count; index++)
        fetch->results[index] = element(function, row, index);
    copy_row(function, whole, whole->results[0], row, UINT32_MAX);
}

static void expand_output(Expander *expander, MirInstruction *whole, bool has_index) {
    MirFunction *const function = expander->function;
    MirOperand sources[R600_OUTPUT_DATA + R600_CHANNELS] = {whole->sources[0], whole->sources[1]};
    const MirOperand data = as_row(function, whole->sources[R600_OUTPUT_DATA]);
    const uint32_t mask = sources[R600_OUTPUT_MASK].value;
    copy_row(function, whole, data, whole->sources[R600_OUTPUT_DATA], mask);
    if (has_index)
        sources[R600_OUTPUT_INDEX] = in_channel(expander, whole, sources[R600_OUTPUT_INDEX], R600_SLOT_X);
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        if (mask >> channel & 1)
            sources[R600_OUTPUT_DATA + channel] =
                mask & (mask - 1) ? element(function, data, channel) : in_channel(expander, whole, data, channel);
    memcpy(add_before(function, whole, whole->opcode, 0, COUNT_OF(sources))->sources, sources, sizeof sources);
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

static void expand_four_slots(MirFunction *function, MirInstruction *whole) {
    static const uint8_t cube_axes[FOUR_SLOT_SOURCES] = {2, 2, 0, 1, 1, 0, 2, 2};
    const bool is_cube = whole->opcode != MIR_DOT4;
    if (!is_cube)
        spread_sources(function, whole, whole->sources);
    const MirOperand row = as_row(function, whole->results[0]);
    MirInstruction *const four = add_before(function, whole, is_cube ? R600_OP(CUBE) : R600_OP(DOT4_IEEE),
                                            is_cube ? R600_CHANNELS : 1, FOUR_SLOT_SOURCES);
    for (uint32_t index = 0; index < four->result_count; index++)
        four->results[index] = is_cube ? element(function, row, index) : row;
    for (uint32_t index = 0; index < FOUR_SLOT_SOURCES; index++)
        four->sources[index] = whole->sources[is_cube ? cube_axes[index] : index];
    copy_row(function, whole, whole->results[0], row, UINT32_MAX);
}

static void expand_input(MirFunction *function, MirInstruction *whole) {
    const uint32_t class = R600_CLASS_X + r600_channel_of(function, whole->sources[0]);
    MirInstruction *const input = add_before(function, whole, whole->opcode, 1, 1);
    input->sources[0] = whole->sources[0];
    input->results[0] = has_free_channel(function, whole->results[0]) ? whole->results[0]
                                                                      : mir_new_register(function, class, 1);
    mir_register(function, input->results[0])->class = (uint8_t)class;
    add_copy(function, whole, whole->results[0], input->results[0]);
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
    switch (instruction->opcode) {
    case MIR_COPY:
    case MIR_CONSTANT:
        for (uint32_t index = 0; index < mir_element_count(function, instruction->results[0]); index++)
            add_copy(function, instruction, element(function, instruction->results[0], index),
                     element(function, instruction->sources[0], index));
        return true;
    case MIR_INSERT:
    case MIR_EXTRACT: expand_field(function, instruction); return true;
    case R600_OP(PRIVATE_LOAD):
    case R600_OP(PRIVATE_STORE): expand_private(expander, instruction); return true;
    case R600_OP(VTX_FETCH): expand_fetch(function, instruction); return true;
    case R600_OP(INPUT): expand_input(function, instruction); return true;
    case MIR_DOT4:
    case R600_OP(CUBE_OF): expand_four_slots(function, instruction); return true;
    case MIR_BRANCH: sink_test(function, instruction); return false;
    default:
        if (!is_output(expander->chip, instruction))
            return false;
        expand_output(expander, instruction,
                      expander->chip->opcodes[r600_opcode_of(instruction)].format == R600_FORMAT_RAT);
        return true;
    }
}

/* ---- The whole function ---- */

static void note_uses(const Expander *expander, const MirInstruction *instruction, bool *is_column) {
    const bool is_indexed = r600_is_indexed(instruction) && !mir_has_fixed_field(instruction);
    MIR_FOR_EACH_RESULT (result, instruction)
        if (result->kind == MIR_VIRTUAL && !expander->births[result->value])
            expander->births[result->value] = instruction->number;
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
        const MirOperand *const operand = &instruction->results[index];
        if (operand->kind == MIR_VIRTUAL)
            is_column[operand->value] |= mir_register(expander->function, *operand)->count > R600_CHANNELS ||
                                         (is_indexed && operand == &instruction->sources[MIR_TUPLE]);
    }
}

/* Each goes to the channel that has least so far. Stores need x. */
static void place_columns(const Expander *expander, const bool *is_column) {
    const MirFunction *const function = expander->function;
    const uint32_t tallest = expander->chip->gpr_count - expander->chip->clause_temporaries;
    uint64_t heights[R600_CHANNELS] = {0};
    for (uint32_t number = 0; number < function->registers.count; number++) {
        MirRegister *const column = &function->registers.items[number];
        if (!is_column[number])
            continue;
        if (column->count > tallest)
            fail(function->context, SPRY_UNSUPPORTED,
                 "%.100s: an array with a variable index needs %u registers, and %s has %u",
                 expander->kernel->name, column->count, expander->chip->name, tallest);
        uint32_t channel = R600_SLOT_W;
        for (uint32_t other = R600_SLOT_W; other--;)
            channel = heights[other] < heights[channel] ? other : channel;
        heights[channel] += column->count;
        column->class = (uint8_t)(R600_CLASS_X + channel);
    }
}

void r600_expand(MirFunction *function, const R600Kernel *kernel, uint32_t private_size) {
    const uint32_t private_words = (private_size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    Expander expander = {.function = function,
                         .chip = r600_chip_of(function),
                         .kernel = kernel,
                         .private_memory = mir_new_register(function, MIR_B32, private_words + !private_words)};
    expander.birth_count = function->registers.count;
    expander.births = NEW_ARRAY(function->context, uint32_t, expander.birth_count);
    bool *const is_column = NEW_ARRAY(function->context, bool, expander.birth_count);
    is_column[expander.private_memory.value] = private_words > 1;
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = ++count;
            note_uses(&expander, instruction, is_column);
        }
    place_columns(&expander, is_column);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (expand(&expander, instruction))
                mir_remove(instruction);
}
