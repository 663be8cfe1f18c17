#include "mir/evaluate.h"

#include "base/number.h"

static MirOperand holds(bool condition) {
    return mir_immediate(condition ? UINT32_MAX : 0);
}

MirOperand evaluate_integers(uint32_t opcode, uint32_t a, uint32_t b) {
    const int64_t signed_a = sign_extend(a, 32), signed_b = sign_extend(b, 32);
    switch (opcode) {
    case MIR_ADD: return mir_immediate(a + b);
    case MIR_SUB: return mir_immediate(a - b);
    case MIR_MUL: return mir_immediate(a * b);
    case MIR_UMUL_HIGH: return mir_immediate((uint32_t)((uint64_t)a * b >> 32));
    case MIR_SMUL_HIGH: return mir_immediate((uint32_t)((uint64_t)(signed_a * signed_b) >> 32));
    case MIR_UDIV: return mir_immediate(b ? a / b : 0);
    case MIR_SDIV: return mir_immediate(b ? (uint32_t)(signed_a / signed_b) : 0);
    case MIR_AND: return mir_immediate(a & b);
    case MIR_OR: return mir_immediate(a | b);
    case MIR_XOR: return mir_immediate(a ^ b);
    case MIR_SHL: return mir_immediate(a << b % 32);
    case MIR_SHR: return mir_immediate(a >> b % 32);
    case MIR_SAR: return mir_immediate((uint32_t)(signed_a >> b % 32));
    case MIR_SMIN: return mir_immediate(signed_a < signed_b ? a : b);
    case MIR_SMAX: return mir_immediate(signed_a > signed_b ? a : b);
    case MIR_UMIN: return mir_immediate(a < b ? a : b);
    case MIR_UMAX: return mir_immediate(a > b ? a : b);
    case MIR_EQ: return holds(a == b);
    case MIR_NE: return holds(a != b);
    case MIR_SLT: return holds(signed_a < signed_b);
    case MIR_SLE: return holds(signed_a <= signed_b);
    case MIR_ULT: return holds(a < b);
    case MIR_ULE: return holds(a <= b);
    case MIR_CARRY: return mir_immediate(a + b < a);
    case MIR_BORROW: return mir_immediate(a < b);
    case MIR_COUNT_BITS: return mir_immediate(count_ones(a));
    case MIR_LEADING_ZEROS: return mir_immediate(a ? 31 - highest_one(a) : UINT32_MAX);
    case MIR_TRAILING_ZEROS: return mir_immediate(a ? lowest_one(a) : UINT32_MAX);
    default: return mir_none();
    }
}
