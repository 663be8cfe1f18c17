/* Arrays in indexed registers. AR chooses a GPR and never a channel, so a short array is a column: one
 * channel of successive GPRs. A long one is a grid of four columns, with element i in channel i % 4. A
 * variable index then reads a whole GPR and selects from it, or writes it back with one channel changed. */
#include "target/r600/arrays.h"

#include "mir/liveness.h"

enum { TALLEST_COLUMN = 32, CHANNEL_BITS = 2 };

static bool *find_arrays(const MirFunction *function) {
    bool *const is_array = NEW_ARRAY(function->context, bool, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (r600_is_indexed(instruction) && !mir_has_fixed_field(instruction))
                is_array[instruction->sources[MIR_TUPLE].value] = true;
            for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
                const MirOperand operand = instruction->results[index];
                if (operand.kind == MIR_VIRTUAL && mir_register(function, operand)->count > R600_CHANNELS)
                    is_array[operand.value] = true;
            }
        }
    return is_array;
}

R600Arrays r600_place_arrays(MirFunction *function, const R600Kernel *kernel, MirOperand private_memory) {
    const R600Chip *const chip = r600_chip_of(function);
    const uint32_t usable = chip->gpr_count - chip->clause_temporaries, count = function->registers.count;
    const R600Arrays arrays = {function, NEW_ARRAY(function->context, uint32_t, count), count};
    bool *const is_array = find_arrays(function);
    is_array[private_memory.value] = mir_is_tuple(function, private_memory);
    uint32_t heights[R600_CHANNELS] = {0};
    for (uint32_t number = 0; number < count; number++) {
        const uint32_t size = function->registers.items[number].count;
        const uint32_t rows = (size + R600_CHANNELS - 1) / R600_CHANNELS;
        if (!is_array[number])
            continue;
        if (rows > usable)
            fail(function->context, SPRY_UNSUPPORTED,
                 "%.100s: an array of %u words needs %u registers, and %s has %u", kernel->name, size, rows,
                 chip->name, usable);
        if (size > TALLEST_COLUMN) {
            arrays.grids[number] = function->registers.count;
            for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
                mir_new_register(function, R600_CLASS_X + channel, rows);
            continue;
        }
        /* The channel that has least so far, and x last, since stores need it. */
        uint32_t channel = R600_SLOT_W;
        for (uint32_t other = R600_SLOT_W; other--;)
            channel = heights[other] < heights[channel] ? other : channel;
        heights[channel] += size;
        function->registers.items[number].class = (uint8_t)(R600_CLASS_X + channel);
    }
    return arrays;
}

static uint32_t grid_of(const R600Arrays *arrays, MirOperand tuple) {
    return tuple.value < arrays->count ? arrays->grids[tuple.value] : 0;
}

MirOperand r600_element(const R600Arrays *arrays, MirOperand operand, uint32_t index) {
    if (!mir_is_tuple(arrays->function, operand))
        return operand;
    operand.first += index;
    operand.count = 1;
    if (grid_of(arrays, operand)) {
        operand.value = grid_of(arrays, operand) + operand.first % R600_CHANNELS;
        operand.first /= R600_CHANNELS;
    }
    return operand;
}

MirInstruction *r600_add_before(MirFunction *function, MirInstruction *model, uint32_t opcode,
                                uint32_t result_count, uint32_t source_count) {
    MirInstruction *const instruction = mir_new_instruction(function, opcode, result_count, source_count);
    instruction->line = model->line;
    instruction->flags = opcode == model->opcode ? model->flags : 0;
    mir_insert(function, model->block, model, instruction);
    return instruction;
}

void r600_add_copy(MirFunction *function, MirInstruction *model, MirOperand result, MirOperand source) {
    if (mir_same_operand(result, source))
        return;
    MirInstruction *const copy = mir_insert_copy(function, model, result, source);
    if (source.kind == MIR_POOL)
        copy->opcode = MIR_CONSTANT;
}

/* A variable access to one column. */
typedef struct {
    MirFunction *function;
    MirInstruction *model;
    uint32_t first, span;
    MirOperand index;
} Access;

static void move(const Access *access, uint32_t column, MirOperand word, bool writes) {
    MirInstruction *const instruction = r600_add_before(
        access->function, access->model, writes ? MIR_INSERT : MIR_EXTRACT, 1, MIR_INSERTED + writes);
    instruction->results[0] = writes ? mir_virtual(column) : word;
    instruction->sources[MIR_TUPLE] = mir_virtual(column);
    instruction->sources[MIR_FIRST] = mir_immediate(access->first);
    instruction->sources[MIR_SPAN] = mir_immediate(access->span);
    instruction->sources[MIR_INDEX] = access->index;
    if (writes)
        instruction->sources[MIR_INSERTED] = word;
}

/* `c` is MIR_NONE for an op2. */
static MirOperand compute(const Access *access, uint32_t opcode, MirOperand a, MirOperand b, MirOperand c) {
    MirInstruction *const instruction =
        r600_add_before(access->function, access->model, opcode, 1, c.kind ? 3 : 2);
    memcpy(instruction->sources, (MirOperand[]){a, b, c}, instruction->source_count * sizeof(MirOperand));
    return instruction->results[0] = mir_new_register(access->function, MIR_B32, 1);
}

static MirOperand with_constant(const Access *access, uint32_t opcode, MirOperand a, uint32_t constant) {
    return compute(access, opcode, a, mir_immediate(constant), mir_none());
}

static void access_grid(Access access, uint32_t grid, MirOperand word, bool writes) {
    const uint32_t skew = access.first % R600_CHANNELS;
    const MirOperand place =
        skew ? with_constant(&access, R600_OP(ADD_INT), access.index, skew) : access.index;
    access.first /= R600_CHANNELS;
    access.span = (skew + access.span + R600_CHANNELS - 1) / R600_CHANNELS;
    access.index = with_constant(&access, R600_OP(LSHR), place, CHANNEL_BITS);
    MirOperand row[R600_CHANNELS];
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        row[channel] = mir_new_register(access.function, MIR_B32, 1);
        move(&access, grid + channel, row[channel], false);
    }
    if (!writes) {
        const MirOperand odd = with_constant(&access, R600_OP(AND_INT), place, 1);
        const MirOperand high = with_constant(&access, R600_OP(AND_INT), place, 2);
        const MirOperand xy = compute(&access, R600_OP(CNDE_INT), odd, row[R600_SLOT_X], row[R600_SLOT_Y]);
        const MirOperand zw = compute(&access, R600_OP(CNDE_INT), odd, row[R600_SLOT_Z], row[R600_SLOT_W]);
        compute(&access, R600_OP(CNDE_INT), high, xy, zw);
        access.model->previous->results[0] = word;
        return;
    }
    const MirOperand chosen = with_constant(&access, R600_OP(AND_INT), place, R600_CHANNELS - 1);
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        const MirOperand other = channel ? with_constant(&access, R600_OP(XOR_INT), chosen, channel) : chosen;
        row[channel] = compute(&access, R600_OP(CNDE_INT), other, word, row[channel]);
    }
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        move(&access, grid + channel, row[channel], true);
}

void r600_access_array(const R600Arrays *arrays, MirInstruction *model, MirOperand array, uint32_t first,
                       uint32_t span, MirOperand index, MirOperand word, bool writes) {
    const Access access = {arrays->function, model, array.first + first, span, index};
    if (index.kind == MIR_IMMEDIATE || span == 1) {
        const MirOperand place = r600_element(arrays, array, first + (index.value < span ? index.value : 0));
        r600_add_copy(arrays->function, model, writes ? place : word, writes ? word : place);
    } else if (word.kind && grid_of(arrays, array)) {
        access_grid(access, grid_of(arrays, array), word, writes);
    } else if (word.kind) {
        move(&access, array.value, word, writes);
    }
}
