/* What the hardware allows the operands of an instruction of machine IR to be. */
#ifndef SPRY_TARGET_X86_OPERANDS_H
#define SPRY_TARGET_X86_OPERANDS_H

#include "target/x86/forms.h"
#include "target/x86/opcodes.h"

/* Sources, by position. */
enum { X86_CONDITION, X86_LEFT, X86_RIGHT, X86_IF_TRUE, X86_IF_FALSE };
enum { X86_GATHER_MASK = X86_AFTER_ADDRESS, X86_GATHER_SCRATCH /* which the allocator adds */ };

/* The one machine instruction that an opcode stands for, with the same operands; or X86_FORM_NONE. */
X86Form x86_direct_form(uint32_t opcode);

/* A bit for each source that may be MIR_POOL or MIR_SLOT. Only one of them may be so at a time. */
uint32_t x86_memory_sources(uint32_t opcode);

/* A bit for each source whose register the result can take to save a move. */
uint32_t x86_tied_sources(uint32_t opcode);

/* The `low_bits` of the physical register or slot that stands for a virtual operand. */
static inline uint8_t x86_low_bits(const MirFunction *function, MirOperand operand) {
    return operand.low_bits || mir_register(function, operand)->class <= MIR_B32 ? 32 : 0;
}

static inline bool x86_is_memory(MirOperand operand) {
    return operand.kind == MIR_POOL || operand.kind == MIR_SLOT;
}

static inline bool x86_is_fused(uint32_t opcode) {
    return opcode >= X86_VFMADDPS && opcode <= X86_VFNMADDPD;
}

/* Whether the result is written while sources are still needed, and so shares a register with none. */
static inline bool x86_writes_early(uint32_t opcode) {
    return opcode == X86_VGATHER || opcode == X86_XADD || opcode == X86_XCHG || opcode == X86_CMPXCHG;
}

static inline bool x86_loses_registers(uint32_t opcode) {
    return opcode == X86_BARRIER || opcode == X86_CALL;
}

/* Whether an instruction makes a constant out of nothing, so that it may be repeated anywhere. */
static inline bool x86_makes_constant(const MirInstruction *instruction) {
    return instruction->opcode == X86_VZERO || instruction->opcode == X86_VONES ||
           instruction->opcode == MIR_CONSTANT ||
           (instruction->opcode == MIR_COPY && instruction->sources[0].kind == MIR_IMMEDIATE);
}

#endif
