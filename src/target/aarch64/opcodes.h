/* AArch64 as machine IR. A b32 or b64 is in a general register, and the class SIMD_VECTOR in a vector
 * register.
 *
 * Every instruction keeps its sources, and leaves nothing in the flags: one that needs a comparison holds it.
 * Addresses and comparisons are as in vector machine IR, but an access has an index or a displacement, not
 * both, and scales only by its own size; `address` scales by any power of two. The same shared opcodes remain
 * as on any CPU. */
#ifndef SPRY_TARGET_AARCH64_OPCODES_H
#define SPRY_TARGET_AARCH64_OPCODES_H

#include "codegen/regalloc/regalloc.h"
#include "codegen/simd/opcodes.h"
#include "target/aarch64/forms.h"

enum { A64_LANES = 4, A64_VECTOR_BYTES = 16 };

/* The physical registers. In machine IR a general one has 64 bits, unless its `low_bits` are 32. */
enum {
    A64_SCRATCH = 16, /* this and the next are the encoder's, within one instruction of machine IR */
    A64_STATUS,
    A64_PLATFORM, /* never touched */
    A64_FIRST_KEPT,
    A64_POOL = 26,
    A64_WORKER,
    A64_FRAME,
    A64_FRAME_POINTER, /* the caller's stays */
    A64_LINK,
    A64_ZERO, /* or the stack pointer */
    A64_BANK_SIZE,
    A64_V0 = A64_BANK_SIZE,
    A64_REGISTER_COUNT = 2 * A64_BANK_SIZE
};

/* Flipping the lowest bit negates one. */
typedef enum {
    A64_EQ,
    A64_NE,
    A64_HS,
    A64_LO,
    A64_HI = 8,
    A64_LS,
    A64_GE,
    A64_LT,
    A64_GT,
    A64_LE
} A64Condition;

/* The opcodes that have several forms, or take several instructions. */
// clang-format off
#define A64_OTHER_OPCODES(X) \
    /* A second source may be a signed immediate that the instruction can hold. */ \
    X(ADD, "add", MIR_SYMMETRIC) X(SUB, "sub", MIR_PURE) \
    X(AND, "and", MIR_SYMMETRIC) X(ORR, "orr", MIR_SYMMETRIC) X(EOR, "eor", MIR_SYMMETRIC) \
    X(LSL, "lsl", MIR_PURE) X(LSR, "lsr", MIR_PURE) X(ASR, "asr", MIR_PURE) \
    /* These are as in vector machine IR, but an atomic's address is one register. */ \
    X(ADDRESS, "address", MIR_PURE) X(SET, "set", MIR_PURE) X(CSEL, "csel", MIR_PURE) \
    X(JUMP_IF, "jump_if", MIR_TERMINATOR) X(SELECT, "select", MIR_PURE) \
    X(ATOMIC_ADD, "atomic_add", MIR_WRITES) X(ATOMIC_SWAP, "atomic_swap", MIR_WRITES) \
    X(ATOMIC_COMPARE, "atomic_compare", MIR_WRITES) \
    X(BARRIER, "barrier", MIR_WRITES) X(CALL, "call", MIR_WRITES) X(INVOKE, "invoke", MIR_WRITES) \
    X(SYMBOL, "symbol", MIR_PURE) X(POOL_ADDRESS, "pool", MIR_PURE) X(SWAP_FPCR, "swap_fpcr", MIR_WRITES)

#define A64_OPCODES(X) A64_DIRECT_FORMS(X) A64_ACCESSES(X) A64_OTHER_OPCODES(X)

#define A64_ENUMERATOR(enumerator, ...) A64_##enumerator,
typedef enum {
    A64_BEFORE_FIRST_OPCODE = MIR_FIRST_TARGET_OPCODE - 1,
    A64_OPCODES(A64_ENUMERATOR)
    A64_AFTER_LAST_OPCODE
} A64Opcode;
#undef A64_ENUMERATOR
// clang-format on

/* The form of a direct opcode, or the first of an access with the bytes that it moves; zeros for any other.
 */
typedef struct {
    uint16_t form;
    uint8_t bytes;
} A64Shape;

extern const A64Shape a64_shapes[A64_AFTER_LAST_OPCODE];
extern const RegisterFile a64_registers;

#endif
