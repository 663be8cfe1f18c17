/* What machine IR text must be like to be compiled. The later steps trust their input, as selection made it.
 */
#include "mir/liveness.h"
#include "mir/text.h"
#include "target/r600/steps.h"

enum { INPUT_GPRS = 2, LAST_WORD = R600_CONSTANT_BUFFER_BYTES / sizeof(uint32_t) - 1 };

/* Whether an operand is all of a b32 register of between `least` and `most` elements. */
static bool is_register(const MirFunction *function, MirOperand operand, uint32_t least, uint32_t most) {
    const MirRegister *const named = mir_is_whole(operand) ? mir_register(function, operand) : NULL;
    return named && named->class == MIR_B32 && !named->is_uniform && named->count >= least &&
           named->count <= most;
}

static bool is_number(MirOperand operand, uint32_t least, uint32_t most) {
    return operand.kind == MIR_IMMEDIATE && !operand.modifiers && operand.value >= least &&
           operand.value <= most;
}

static bool is_word(const MirFunction *function, MirOperand operand, uint32_t modifiers) {
    operand.modifiers &= ~modifiers;
    return is_register(function, operand, 1, 1) || is_number(operand, 0, UINT32_MAX);
}

static bool has_result(const MirFunction *function, const MirInstruction *instruction, uint32_t least,
                       uint32_t most) {
    return instruction->result_count == 1 && is_register(function, instruction->results[0], least, most);
}

static bool is_arithmetic(const MirFunction *function, const MirInstruction *instruction, uint32_t results,
                          uint32_t sources, uint32_t modifiers) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (!is_word(function, *source, modifiers))
            return false;
    return instruction->source_count == sources && has_result(function, instruction, results, results);
}

static bool is_fetch(const MirFunction *function, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    return instruction->source_count == R600_FETCH_IS_SIGNED + 1 &&
           has_result(function, instruction, 1, R600_CHANNELS) && is_word(function, sources[0], 0) &&
           is_number(sources[R600_FETCH_OFFSET], 0, UINT16_MAX) &&
           is_number(sources[R600_FETCH_BUFFER], R600_BUFFER_GLOBAL, R600_BUFFER_ARGUMENTS) &&
           is_number(sources[R600_FETCH_BYTES], sizeof(uint32_t), sizeof(uint32_t)) &&
           is_number(sources[R600_FETCH_IS_SIGNED], 0, 0);
}

static bool is_output(const MirFunction *function, const MirInstruction *instruction, bool has_index) {
    const MirOperand *const sources = instruction->sources;
    if (instruction->result_count || instruction->source_count != R600_OUTPUT_DATA + 1 ||
        !is_number(sources[R600_OUTPUT_MASK], 1, (1 << R600_CHANNELS) - 1))
        return false;
    const uint32_t mask = sources[R600_OUTPUT_MASK].value;
    const bool is_row = mask & (mask - 1);
    return (has_index ? is_word(function, sources[0], 0) : is_number(sources[0], 0, UINT32_MAX)) &&
           is_register(function, sources[R600_OUTPUT_DATA], is_row ? 1 + highest_one(mask) : 1,
                       is_row ? R600_CHANNELS : 1);
}

static bool is_input(const MirFunction *function, const MirInstruction *instruction) {
    if (instruction->source_count != 1 || !has_result(function, instruction, 1, 1))
        return false;
    const MirOperand gpr = instruction->sources[0];
    for (const MirInstruction *earlier = instruction->previous; earlier; earlier = earlier->previous)
        if (earlier->opcode != R600_OP(INPUT) || earlier->sources[0].value == gpr.value)
            return false;
    return mir_same_operand(gpr, mir_physical(gpr.value)) && gpr.value < INPUT_GPRS * R600_CHANNELS;
}

static bool is_constant(const MirFunction *function, const MirInstruction *instruction) {
    const MirOperand word = instruction->sources[0];
    return has_result(function, instruction, 1, 1) && word.kind == MIR_POOL && word.count <= 1 &&
           !word.modifiers && word.first < R600_CONSTANT_BUFFERS && word.value <= LAST_WORD;
}

static bool can_compile(const MirFunction *function, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const R600Opcode opcode = r600_opcode_of(instruction);
    const R600OpcodeInfo *const info = &r600_chip_of(function)->opcodes[opcode];
    const uint32_t modifiers = R600_NEGATE | (info->format == R600_FORMAT_OP3 ? 0 : R600_ABSOLUTE);
    switch (instruction->opcode) {
    case MIR_RETURN: return !instruction->source_count;
    case MIR_UNDEF: return has_result(function, instruction, 1, R600_CHANNELS);
    case MIR_COPY: return is_arithmetic(function, instruction, 1, 1, 0);
    case MIR_CONSTANT: return is_constant(function, instruction);
    case MIR_INSERT:
    case MIR_EXTRACT:
        return mir_has_fixed_field(instruction) &&
               is_register(function, sources[MIR_TUPLE], 2, R600_CHANNELS) &&
               (instruction->opcode == MIR_EXTRACT ? has_result(function, instruction, 1, 1)
                                                   : has_result(function, instruction, 2, R600_CHANNELS) &&
                                                         is_word(function, sources[MIR_INSERTED], 0));
    case MIR_DOT4: return is_arithmetic(function, instruction, 1, 2 * R600_CHANNELS, modifiers);
    case R600_OP(CUBE_OF): return is_arithmetic(function, instruction, R600_CHANNELS, 3, modifiers);
    case R600_OP(INPUT): return is_input(function, instruction);
    case R600_OP(VTX_FETCH): return is_fetch(function, instruction);
    case R600_OP(RAT_STORE_RAW): return is_output(function, instruction, true);
    case R600_OP(CF_EXPORT):
    case R600_OP(CF_EXPORT_DONE): return is_output(function, instruction, false);
    default:
        return opcode >= R600_MOV && opcode < R600_PRED_SETE && info->slots != R600_IN_FOUR_SLOTS &&
               is_arithmetic(function, instruction, 1, info->source_count, modifiers);
    }
}

void r600_check_text(const MirFunction *function) {
    if (function->form != MIR_SSA || function->blocks.count != 1)
        fail(function->context, SPRY_UNSUPPORTED, "text: only one block in SSA can be compiled");
    MIR_FOR_EACH_INSTRUCTION (instruction, function->blocks.items[0])
        if ((instruction->flags & (MIR_BUNDLED | MIR_PREDICATED)) || !can_compile(function, instruction))
            fail(function->context, SPRY_UNSUPPORTED, "line %u: this cannot be compiled: %.200s",
                 instruction->line, mir_instruction_text(function, instruction));
}
