/* What the hardware allows the operands of an instruction of machine IR to be. */
#include "target/x86/operands.h"

X86Form x86_direct_form(uint32_t opcode) {
#define X86_DIRECT(enumerator, ...) [X86_##enumerator] = X86_FORM_##enumerator,
    static const uint8_t forms[X86_AFTER_LAST_OPCODE] = {X86_DIRECT_FORMS(X86_DIRECT)};
#undef X86_DIRECT
    return (X86Form)forms[opcode];
}

static bool is_commutative(uint32_t opcode) {
    return mir_facts(&x86_target, opcode)->properties & MIR_COMMUTATIVE;
}

uint32_t x86_memory_sources(uint32_t opcode) {
    switch (opcode) {
    case MIR_COPY:
    case MIR_SEXT:
    case MIR_ZEXT:
    case X86_SHL:
    case X86_SHR:
    case X86_SAR:
    case X86_BROADCAST: return 1;
    case X86_ADD:
    case X86_SUB:
    case X86_IMUL:
    case X86_AND:
    case X86_OR:
    case X86_XOR: return 3;
    case X86_SET:
    case X86_JUMP_IF: return 1 << X86_LEFT | 1 << X86_RIGHT;
    case X86_CMOV: return 1 << X86_LEFT | 1 << X86_RIGHT | 1 << X86_IF_TRUE | 1 << X86_IF_FALSE;
    case X86_VGATHER: return 1 << X86_GATHER_MASK;
    case X86_VMOVMSKPS:
    case X86_VPSLLD:
    case X86_VPSRLD:
    case X86_VPSRAD: return 0;
    default: break;
    }
    if (x86_is_fused(opcode))
        return 7;
    const char *const letters = x86_encodings[x86_direct_form(opcode)].operands;
    return letters[2] == 'M' ? 1 : letters[4] != 'M' ? 0 : is_commutative(opcode) ? 3 : 2;
}

uint32_t x86_tied_sources(uint32_t opcode) {
    if (x86_is_fused(opcode))
        return 7;
    if (opcode >= X86_ADD && opcode <= X86_SAR)
        return is_commutative(opcode) ? 3 : 1;
    return opcode == X86_CMOV ? 1 << X86_IF_TRUE | 1 << X86_IF_FALSE : opcode == MIR_COPY;
}
