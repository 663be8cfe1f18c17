/* What fold-consts is told about x86-64: a vector of the pool, or what a load reads, may be an instruction's
 * one memory operand. */
#include "target/x86/constants.h"

#include "target/x86/operands.h"

static bool only_copies(const MirFunction *function, const MirInstruction *load) {
    const MirOperand result = load->results[0];
    return result.kind == MIR_VIRTUAL ? mir_register(function, result)->class == X86_YMM
                                      : x86_is_vector(result.value);
}

/* A register that is read twice must be loaded anyway. */
static bool takes_constant(const MirFunction *function, const MirInstruction *instruction, uint32_t index) {
    (void)function;
    const MirOperand *const wanted = &instruction->sources[index];
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source != wanted && mir_same_operand(*source, *wanted))
            return false;
    if (instruction->opcode < MIR_FIRST_TARGET_OPCODE)
        return instruction->opcode == MIR_COPY && instruction->results[0].kind != MIR_SLOT;
    return index <= X86_GATHER_MASK &&
           x86_registers.constraints[instruction->opcode].memory_sources >> index & 1;
}

/* `sub` and `cmov` may write their result before they read memory, and it may be a register of the address.
 */
static bool takes_load(const MirFunction *function, const MirInstruction *instruction, uint32_t index,
                       const MirInstruction *load) {
    const uint32_t opcode = instruction->opcode;
    if (opcode < MIR_FIRST_TARGET_OPCODE || opcode == X86_SUB || opcode == X86_CMOV ||
        x86_registers.constraints[opcode].consumed_source || !takes_constant(function, instruction, index))
        return false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (mir_is_memory(*source))
            return false;
    const MirOperand source = instruction->sources[index];
    if (load->opcode == X86_LOAD32)
        return source.low_bits == 32 || mir_register(function, source)->class == MIR_B32;
    return load->opcode == X86_VLOAD || (load->opcode == X86_LOAD64 && !load->results[0].low_bits);
}

static MirMisfit check(const MirFunction *function, const MirInstruction *instruction, uint32_t options) {
    (void)function;
    (void)options;
    uint32_t count = 0;
    MIR_FOR_EACH_SOURCE (source, instruction)
        count += mir_is_memory(*source);
    return (MirMisfit){count > 1 ? "its one memory operand is taken" : NULL, instruction, instruction};
}

const MirConstantRules x86_constant_rules = {
    .only_copies = only_copies,
    .takes_constant = takes_constant,
    .check = check,
    .takes_load = takes_load,
    .prefers_registers = true,
};
