/* Making instructions and looking at them, for the rest of selection. */
#include "target/r600/select/selector.h"

static uint32_t *entry_of(Context *context, Words *table, uint32_t index) {
    while (table->count <= index)
        PUSH(context, *table, 0);
    return &table->items[index];
}

MirOperand r600_value(const R600Selector *selector, MirOperand operand) {
    operand.low_bits = 0;
    if (operand.kind != MIR_VIRTUAL || selector->values[operand.value].kind == MIR_NONE)
        return operand;
    return selector->values[operand.value];
}

MirInstruction *r600_emit(R600Selector *selector, uint32_t opcode, uint32_t size, const MirOperand *sources,
                          uint32_t count) {
    MirFunction *const function = selector->function;
    const bool is_alu = r600_is_alu(selector->chip, &(MirInstruction){.opcode = (uint16_t)opcode});
    MirInstruction *const instruction = mir_new_instruction(function, opcode, size || is_alu, count);
    if (size)
        instruction->results[0] = mir_new_register(function, MIR_B32, size);
    for (uint32_t index = 0; index < count; index++)
        instruction->sources[index] = sources[index];
    instruction->line = selector->current->line;
    mir_insert(function, selector->current->block, selector->current, instruction);
    return instruction;
}

MirOperand r600_alu(R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b, MirOperand c) {
    return r600_emit(selector, MIR_FIRST_TARGET_OPCODE + opcode, 1, (MirOperand[]){a, b, c},
                     selector->chip->opcodes[opcode].source_count)
        ->results[0];
}

const MirOperand *r600_match(const R600Selector *selector, MirOperand operand, R600Opcode opcode) {
    const MirInstruction *const definition = mir_definition(selector->function, operand);
    return definition && definition->opcode == MIR_FIRST_TARGET_OPCODE + opcode ? definition->sources : NULL;
}

bool r600_match_constant(const R600Selector *selector, MirOperand operand, R600Opcode opcode,
                         MirOperand *rest, uint32_t *constant) {
    const MirOperand *const sources = r600_match(selector, operand, opcode);
    if (!sources || sources[1].kind != MIR_IMMEDIATE)
        return false;
    *rest = sources[0];
    *constant = sources[1].value;
    return true;
}

uint32_t r600_ones(const R600Selector *selector, MirOperand value) {
    if (value.kind == MIR_IMMEDIATE)
        return value.value;
    return value.kind == MIR_VIRTUAL && value.value < selector->zeros.count
               ? ~selector->zeros.items[value.value]
               : UINT32_MAX;
}

MirOperand r600_bound(R600Selector *selector, MirOperand value, uint32_t ones) {
    if (value.kind == MIR_VIRTUAL && ones != UINT32_MAX)
        *entry_of(selector->context, &selector->zeros, value.value) |= ~ones;
    return value;
}

MirOperand r600_in_register(R600Selector *selector, MirOperand value) {
    return value.kind == MIR_VIRTUAL ? value : r600_alu(selector, R600_MOV, value, mir_none(), mir_none());
}

MirOperand r600_constant(R600Selector *selector, uint32_t buffer, uint32_t offset) {
    const MirOperand word = {.kind = MIR_POOL, .first = buffer, .value = offset / sizeof(uint32_t)};
    uint32_t *const latest = entry_of(selector->context, &selector->constants[buffer], word.value);
    const MirInstruction *const earlier =
        *latest ? mir_definition(selector->function, mir_virtual(*latest - 1)) : NULL;
    if (!earlier || !mir_dominates(selector->tree, earlier->block, selector->current->block))
        *latest = 1 + r600_emit(selector, MIR_CONSTANT, 1, &word, 1)->results[0].value;
    return mir_virtual(*latest - 1);
}

void r600_reject(const R600Selector *selector, const char *what) {
    fail(selector->context, SPRY_UNSUPPORTED, "%.100s: r600 does not support %s", selector->kernel->name,
         what);
}
