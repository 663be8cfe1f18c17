/* x86-64 as machine IR. A b32 or b64 is in a general register, and the class X86_YMM in a vector register.
 *
 * Every instruction has three-address form, keeps its sources, and leaves nothing in the flags: one that
 * needs a comparison holds it. The last source of arithmetic may become a constant or a spill slot. An
 * address is four sources, as in vector machine IR. The shared opcodes that remain are phi, copy, undef,
 * debug_value, jump and return; sext and zext from b32 to b64; and `constant`, which loads eight words of the
 * pool. */
#ifndef SPRY_TARGET_X86_OPCODES_H
#define SPRY_TARGET_X86_OPCODES_H

#include "codegen/simd/opcodes.h"

enum { X86_YMM = SIMD_VECTOR, X86_LANES = 8, X86_VECTOR_BYTES = 32 };

/* The physical registers. In machine IR a general one has 64 bits, unless its `low_bits` are 32. */
// clang-format off
enum {
    X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI,
    X86_R8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15,
    X86_BANK_SIZE, X86_YMM0 = X86_BANK_SIZE, X86_REGISTER_COUNT = 2 * X86_BANK_SIZE
};
// clang-format on

enum { X86_WORKER = X86_RBX, X86_FRAME = X86_RBP };

static inline bool x86_is_vector(uint32_t number) {
    return number >= X86_YMM0;
}

/* The low four bits of the conditional opcodes. Flipping the lowest negates one. */
typedef enum {
    X86_BELOW = 2,
    X86_ABOVE_EQUAL,
    X86_EQUAL,
    X86_NOT_EQUAL,
    X86_BELOW_EQUAL,
    X86_ABOVE,
    X86_LESS = 12,
    X86_GREATER_EQUAL,
    X86_LESS_EQUAL,
    X86_GREATER
} X86Condition;

// clang-format off
#define X86_OPCODES(X) \
    /* ---- General registers, as wide as the result. A second source may be a signed immediate. ---- */ \
    X(ADD, "add", MIR_SYMMETRIC) X(SUB, "sub", MIR_PURE) X(IMUL, "imul", MIR_SYMMETRIC) \
    X(AND, "and", MIR_SYMMETRIC) X(OR, "or", MIR_SYMMETRIC) X(XOR, "xor", MIR_SYMMETRIC) \
    X(SHL, "shl", MIR_PURE) X(SHR, "shr", MIR_PURE) X(SAR, "sar", MIR_PURE) \
    X(DIV, "div", MIR_PURE)             /* unsigned, by anything but zero */ \
    X(TZCNT, "tzcnt", MIR_PURE) X(BLSR, "blsr", MIR_PURE) \
    X(LEA, "lea", MIR_PURE)             /* address */ \
    /* A comparison is a condition, a register, and a register or immediate; it is as wide as the first. */ \
    X(SET, "set", MIR_PURE)             /* comparison: a b32 of all ones or all zeros */ \
    X(CMOV, "cmov", MIR_PURE)           /* comparison, register if true, register if false */ \
    X(JUMP_IF, "jump_if", MIR_TERMINATOR)   /* comparison, block if true, block if false */ \
    X(JUMP_ANY, "jump_any", MIR_TERMINATOR) /* vector, block if any lane's sign is set, block if none is */ \
    /* Loads take an address, and stores then a register. */ \
    X(LOAD8, "load8", MIR_READS) X(LOAD16, "load16", MIR_READS) /* with zeros above */ \
    X(LOAD32, "load32", MIR_READS) X(LOAD64, "load64", MIR_READS) \
    X(LOAD8_SIGNED, "load8_signed", MIR_READS) X(LOAD16_SIGNED, "load16_signed", MIR_READS) \
    X(STORE8, "store8", MIR_WRITES) X(STORE16, "store16", MIR_WRITES) \
    X(STORE32, "store32", MIR_WRITES) X(STORE64, "store64", MIR_WRITES) \
    /* These are locked, and give the old value. */ \
    X(XADD, "xadd", MIR_WRITES) X(XCHG, "xchg", MIR_WRITES) /* address, register */ \
    X(CMPXCHG, "cmpxchg", MIR_WRITES)   /* address, register expected, new register */ \
    X(PREFETCH, "prefetch", MIR_WRITES) \
    X(FENCE, "fence", MIR_WRITES)       /* an instruction only if it is sequential */ \
    X(SYMBOL, "symbol", MIR_PURE) X(POOL, "pool", MIR_PURE) X(SWAP_MXCSR, "swap_mxcsr", MIR_WRITES) \
    /* ---- Between the two kinds of register ---- */ \
    X(BROADCAST, "broadcast", MIR_PURE) /* a b32 to every lane */ \
    X(VMOVD, "vmovd", MIR_PURE)         /* lane 0 to a b32 */ \
    X(VMOVMSKPS, "vmovmskps", MIR_PURE) \
    /* ---- Vectors. An immediate, where the hardware has one, comes last. ---- */ \
    X(VZERO, "vzero", MIR_PURE) X(VONES, "vones", MIR_PURE) \
    X(VPADDD, "vpaddd", MIR_SYMMETRIC) X(VPSUBD, "vpsubd", MIR_PURE) X(VPMULLD, "vpmulld", MIR_SYMMETRIC) \
    X(VPMULUDQ, "vpmuludq", MIR_SYMMETRIC) X(VPMULDQ, "vpmuldq", MIR_SYMMETRIC) \
    X(VPADDW, "vpaddw", MIR_SYMMETRIC) X(VPSUBW, "vpsubw", MIR_PURE) \
    X(VPMADDUBSW, "vpmaddubsw", MIR_PURE) X(VPMADDWD, "vpmaddwd", MIR_SYMMETRIC) \
    X(VPAND, "vpand", MIR_SYMMETRIC) X(VPANDN, "vpandn", MIR_PURE) \
    X(VPOR, "vpor", MIR_SYMMETRIC) X(VPXOR, "vpxor", MIR_SYMMETRIC) \
    X(VPSLLD, "vpslld", MIR_PURE) X(VPSRLD, "vpsrld", MIR_PURE) X(VPSRAD, "vpsrad", MIR_PURE) \
    X(VPSLLVD, "vpsllvd", MIR_PURE) X(VPSRLVD, "vpsrlvd", MIR_PURE) X(VPSRAVD, "vpsravd", MIR_PURE) \
    X(VPSLLVQ, "vpsllvq", MIR_PURE) X(VPSRLVQ, "vpsrlvq", MIR_PURE) \
    X(VPMINSD, "vpminsd", MIR_SYMMETRIC) X(VPMAXSD, "vpmaxsd", MIR_SYMMETRIC) \
    X(VPMINUD, "vpminud", MIR_SYMMETRIC) X(VPMAXUD, "vpmaxud", MIR_SYMMETRIC) \
    X(VPCMPEQD, "vpcmpeqd", MIR_SYMMETRIC) X(VPCMPGTD, "vpcmpgtd", MIR_PURE) \
    X(VBLENDVPS, "vblendvps", MIR_PURE) /* vector if clear, vector if set, mask */ \
    X(VPBLENDD, "vpblendd", MIR_PURE) X(VSHUFPS, "vshufps", MIR_PURE) X(VPSHUFD, "vpshufd", MIR_PURE) \
    X(VPSHUFB, "vpshufb", MIR_PURE) X(VPERMD, "vpermd", MIR_PURE) /* the lanes, then the values */ \
    X(VPERMQ, "vpermq", MIR_PURE) X(VPERM2I128, "vperm2i128", MIR_PURE) X(VEXTRACTI128, "vextracti128", MIR_PURE) \
    X(VPBROADCASTD, "vpbroadcastd", MIR_PURE) /* lane 0 of a vector */ \
    X(VPUNPCKLDQ, "vpunpckldq", MIR_PURE) X(VPUNPCKHDQ, "vpunpckhdq", MIR_PURE) \
    X(VPMOVZXWD, "vpmovzxwd", MIR_PURE) /* here and below, a narrow side is the low half of a register */ \
    X(VADDPS, "vaddps", MIR_SYMMETRIC) X(VADDPD, "vaddpd", MIR_SYMMETRIC) \
    X(VSUBPS, "vsubps", MIR_PURE) X(VSUBPD, "vsubpd", MIR_PURE) \
    X(VMULPS, "vmulps", MIR_SYMMETRIC) X(VMULPD, "vmulpd", MIR_SYMMETRIC) \
    X(VDIVPS, "vdivps", MIR_PURE) X(VDIVPD, "vdivpd", MIR_PURE) \
    X(VMINPS, "vminps", MIR_PURE) X(VMINPD, "vminpd", MIR_PURE) \
    X(VMAXPS, "vmaxps", MIR_PURE) X(VMAXPD, "vmaxpd", MIR_PURE) \
    X(VSQRTPS, "vsqrtps", MIR_PURE) X(VSQRTPD, "vsqrtpd", MIR_PURE) \
    X(VROUNDPS, "vroundps", MIR_PURE) X(VROUNDPD, "vroundpd", MIR_PURE) \
    X(VCMPPS, "vcmpps", MIR_PURE) X(VCMPPD, "vcmppd", MIR_PURE) \
    X(VFMADDPS, "vfmaddps", MIR_SYMMETRIC) X(VFMADDPD, "vfmaddpd", MIR_SYMMETRIC)     /* a * b + c */ \
    X(VFMSUBPS, "vfmsubps", MIR_SYMMETRIC) X(VFMSUBPD, "vfmsubpd", MIR_SYMMETRIC)     /* a * b - c */ \
    X(VFNMADDPS, "vfnmaddps", MIR_SYMMETRIC) X(VFNMADDPD, "vfnmaddpd", MIR_SYMMETRIC) /* c - a * b */ \
    X(VCVTDQ2PS, "vcvtdq2ps", MIR_PURE) X(VCVTDQ2PD, "vcvtdq2pd", MIR_PURE) \
    X(VCVTTPS2DQ, "vcvttps2dq", MIR_PURE) X(VCVTTPD2DQ, "vcvttpd2dq", MIR_PURE) \
    X(VCVTPS2PD, "vcvtps2pd", MIR_PURE) X(VCVTPD2PS, "vcvtpd2ps", MIR_PURE) \
    X(VCVTPH2PS, "vcvtph2ps", MIR_PURE) X(VCVTPS2PH, "vcvtps2ph", MIR_PURE) \
    /* ---- Vectors in memory. Loads take an address, and stores then a vector. ---- */ \
    X(VLOAD, "vload", MIR_READS) X(VLOAD_BROADCAST, "vload_broadcast", MIR_READS) \
    X(VLOAD8, "vload8", MIR_READS) X(VLOAD16, "vload16", MIR_READS) /* eight, each widened */ \
    X(VLOAD8_SIGNED, "vload8_signed", MIR_READS) X(VLOAD16_SIGNED, "vload16_signed", MIR_READS) \
    X(VLOAD_HALVES, "vload_halves", MIR_READS) /* eight, as floats */ \
    X(VLOAD_LOW, "vload_low", MIR_READS)    /* 16 bytes, to the low half and the high one too */ \
    X(VLOAD_HIGH, "vload_high", MIR_READS)  /* address, vector: that, with 16 bytes as its high half */ \
    X(VGATHER, "vgather", MIR_READS)    /* address with a vector for an index, mask; other lanes get zero */ \
    X(VSTORE, "vstore", MIR_WRITES) \
    X(VSTORE_MASKED, "vstore_masked", MIR_WRITES)   /* address, vector, mask */ \
    X(VSTORE64, "vstore64", MIR_WRITES)     /* the low 8 bytes */ \
    X(VSTORE_PIECE, "vstore_piece", MIR_WRITES) /* address, vector, first byte, bytes */ \
    X(VSTORE128, "vstore128", MIR_WRITES)   /* address, vector, which half */ \
    /* ---- These lose every register but X86_WORKER and X86_FRAME, as in vector machine IR. ---- */ \
    X(BARRIER, "barrier", MIR_WRITES) X(CALL, "call", MIR_WRITES) \
    X(INVOKE, "invoke", MIR_WRITES) X(PROBE, "probe", MIR_WRITES)

#define X86_ENUMERATOR(enumerator, name, properties) X86_##enumerator,
typedef enum {
    X86_BEFORE_FIRST_OPCODE = MIR_FIRST_TARGET_OPCODE - 1,
    X86_OPCODES(X86_ENUMERATOR)
    X86_AFTER_LAST_OPCODE
} X86Opcode;
#undef X86_ENUMERATOR
// clang-format on

#endif
