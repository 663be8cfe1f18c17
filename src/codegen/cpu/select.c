/* Instruction selection: from vector machine IR to a target's own, in place. */
#include "codegen/cleanup.h"
#include "codegen/cpu/cpu.h"

static bool is_kept(uint32_t opcode) {
    switch (opcode) {
    case MIR_PHI:
    case MIR_COPY:
    case MIR_UNDEF:
    case MIR_CONSTANT:
    case MIR_DEBUG_VALUE:
    case MIR_SEXT:
    case MIR_ZEXT:
    case MIR_JUMP:
    case MIR_RETURN: return true;
    default: return false;
    }
}

/* Only the right side of a comparison may be an immediate. */
static void put_number_right(const MirFunction *function, MirOperand *sources) {
    static const uint8_t mirrors[SIMD_CONDITION_COUNT] = {[SIMD_EQUAL] = SIMD_EQUAL,
                                                          [SIMD_NOT_EQUAL] = SIMD_NOT_EQUAL,
                                                          [SIMD_BELOW] = SIMD_ABOVE,
                                                          [SIMD_ABOVE] = SIMD_BELOW,
                                                          [SIMD_BELOW_EQUAL] = SIMD_ABOVE_EQUAL,
                                                          [SIMD_ABOVE_EQUAL] = SIMD_BELOW_EQUAL,
                                                          [SIMD_LESS] = SIMD_GREATER,
                                                          [SIMD_GREATER] = SIMD_LESS,
                                                          [SIMD_LESS_EQUAL] = SIMD_GREATER_EQUAL,
                                                          [SIMD_GREATER_EQUAL] = SIMD_LESS_EQUAL};
    const MirInstruction *const left = mir_definition(function, sources[SIMD_LEFT]);
    if (!left || left->opcode != MIR_COPY || left->sources[0].kind != MIR_IMMEDIATE ||
        mir_register(function, sources[SIMD_LEFT])->class != MIR_B32 ||
        sources[SIMD_RIGHT].kind != MIR_VIRTUAL)
        return;
    sources[SIMD_CONDITION].value = mirrors[sources[SIMD_CONDITION].value];
    sources[SIMD_LEFT] = sources[SIMD_RIGHT];
    sources[SIMD_RIGHT] = left->sources[0];
}

static void select_instruction(const CpuTarget *target, SimdBuilder *out, MirInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_PHYSICAL)
            source->value = target->physicals[source->value];
    if (opcode == SIMD_SET || opcode == SIMD_CHOOSE || opcode == SIMD_JUMP_IF) {
        put_number_right(out->function, instruction->sources);
        instruction->sources[SIMD_CONDITION].value =
            target->conditions[instruction->sources[SIMD_CONDITION].value];
    }
    if (target->direct[opcode]) {
        instruction->opcode = target->direct[opcode];
        return;
    }
    if (is_kept(opcode))
        return;
    out->place = instruction;
    out->line = instruction->line;
    target->select(out, instruction);
    MirInstruction *const last = instruction->previous;
    last->flags = instruction->flags;
    MIR_FOR_EACH_RESULT (result, instruction) {
        last->results[0] = *result;
        mir_register(out->function, *result)->definition = last;
    }
    mir_remove(instruction);
}

void cpu_select(const CpuTarget *target, MirFunction *function) {
    SimdBuilder out = {.function = function, .machine = &target->simd};
    function->target = target->mir;
    MIR_FOR_EACH_BLOCK (block, function) {
        out.block = block;
        out.step = block->index;
        out.step_end = block->index + 1;
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            select_instruction(target, &out, instruction);
    }
    function->lanes = 0;
    if (target->selects_repeats) {
        mir_number_values(function);
        mir_remove_dead_code(function);
    }
}
