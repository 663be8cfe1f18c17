/* What the hardware allows the operands of an instruction of machine IR to be. */
#ifndef SPRY_TARGET_X86_OPERANDS_H
#define SPRY_TARGET_X86_OPERANDS_H

#include "codegen/regalloc/regalloc.h"
#include "target/x86/forms.h"
#include "target/x86/opcodes.h"

/* A gather's sources. */

enum { X86_GATHER_MASK = SIMD_AFTER_ADDRESS, X86_GATHER_SCRATCH /* which the allocator adds */ };

/* The one machine instruction that an opcode stands for, with the same operands; or X86_FORM_NONE. */
X86Form x86_direct_form(uint32_t opcode);

extern const RegisterFile x86_registers;

static inline bool x86_is_fused(uint32_t opcode) {
    return opcode >= X86_VFMADDPS && opcode <= X86_VFNMADDPD;
}

#endif
