/* The machine instructions that Spry writes, and how each is encoded.
 *
 * A row is the enumerator, the mnemonic, the prefix, the opcode map, the opcode, the ModRM extension, the W
 * bit, and the operands. An operand is two letters: where it is encoded, and what it is.
 *
 *     R  ModRM.reg     b w d q  a general register or memory of 1, 2, 4 or 8 bytes
 *     M  ModRM.rm      n        `d` or `q`, and W says which
 *     V  VEX.vvvv      x y      a vector register or memory of 16 or 32 bytes
 *     S  imm8[7:4]     s l      a vector register of 16 bytes, or memory of 4 or 8
 *     O  the opcode    a        an address
 *     I  immediate     g        words in memory, by a vector of indices
 *
 * A form that has a `y` or a `g` sets VEX.L. One with an extension and no operands has a ModRM that names
 * register 0. */
#ifndef SPRY_TARGET_X86_FORMS_H
#define SPRY_TARGET_X86_FORMS_H

#include <stdint.h>

// clang-format off
/* Each of these is all of the machine IR opcode of the same name, with its operands in the same order. */
#define X86_DIRECT_FORMS(X) \
    X(TZCNT,      "tzcnt",      F3,      0F,   0xBC, 0, 0, "RnMn") \
    X(BLSR,       "blsr",       VEX,     0F38, 0xF3, 1, 0, "VnMn") \
    X(VMOVD,      "vmovd",      VEX_66,  0F,   0x7E, 0, 0, "MdRx") \
    X(VMOVMSKPS,  "vmovmskps",  VEX,     0F,   0x50, 0, 0, "RdMy") \
    X(VPADDD,     "vpaddd",     VEX_66,  0F,   0xFE, 0, 0, "RyVyMy") \
    X(VPSUBD,     "vpsubd",     VEX_66,  0F,   0xFA, 0, 0, "RyVyMy") \
    X(VPMULLD,    "vpmulld",    VEX_66,  0F38, 0x40, 0, 0, "RyVyMy") \
    X(VPMULUDQ,   "vpmuludq",   VEX_66,  0F,   0xF4, 0, 0, "RyVyMy") \
    X(VPMULDQ,    "vpmuldq",    VEX_66,  0F38, 0x28, 0, 0, "RyVyMy") \
    X(VPADDW,     "vpaddw",     VEX_66,  0F,   0xFD, 0, 0, "RyVyMy") \
    X(VPSUBW,     "vpsubw",     VEX_66,  0F,   0xF9, 0, 0, "RyVyMy") \
    X(VPMADDUBSW, "vpmaddubsw", VEX_66,  0F38, 0x04, 0, 0, "RyVyMy") \
    X(VPMADDWD,   "vpmaddwd",   VEX_66,  0F,   0xF5, 0, 0, "RyVyMy") \
    X(VPAND,      "vpand",      VEX_66,  0F,   0xDB, 0, 0, "RyVyMy") \
    X(VPANDN,     "vpandn",     VEX_66,  0F,   0xDF, 0, 0, "RyVyMy") \
    X(VPOR,       "vpor",       VEX_66,  0F,   0xEB, 0, 0, "RyVyMy") \
    X(VPXOR,      "vpxor",      VEX_66,  0F,   0xEF, 0, 0, "RyVyMy") \
    X(VPSLLD,     "vpslld",     VEX_66,  0F,   0x72, 6, 0, "VyMyIb") \
    X(VPSRLD,     "vpsrld",     VEX_66,  0F,   0x72, 2, 0, "VyMyIb") \
    X(VPSRAD,     "vpsrad",     VEX_66,  0F,   0x72, 4, 0, "VyMyIb") \
    X(VPSLLVD,    "vpsllvd",    VEX_66,  0F38, 0x47, 0, 0, "RyVyMy") \
    X(VPSRLVD,    "vpsrlvd",    VEX_66,  0F38, 0x45, 0, 0, "RyVyMy") \
    X(VPSRAVD,    "vpsravd",    VEX_66,  0F38, 0x46, 0, 0, "RyVyMy") \
    X(VPSLLVQ,    "vpsllvq",    VEX_66,  0F38, 0x47, 0, 1, "RyVyMy") \
    X(VPSRLVQ,    "vpsrlvq",    VEX_66,  0F38, 0x45, 0, 1, "RyVyMy") \
    X(VPMINSD,    "vpminsd",    VEX_66,  0F38, 0x39, 0, 0, "RyVyMy") \
    X(VPMAXSD,    "vpmaxsd",    VEX_66,  0F38, 0x3D, 0, 0, "RyVyMy") \
    X(VPMINUD,    "vpminud",    VEX_66,  0F38, 0x3B, 0, 0, "RyVyMy") \
    X(VPMAXUD,    "vpmaxud",    VEX_66,  0F38, 0x3F, 0, 0, "RyVyMy") \
    X(VPCMPEQD,   "vpcmpeqd",   VEX_66,  0F,   0x76, 0, 0, "RyVyMy") \
    X(VPCMPGTD,   "vpcmpgtd",   VEX_66,  0F,   0x66, 0, 0, "RyVyMy") \
    X(VBLENDVPS,  "vblendvps",  VEX_66,  0F3A, 0x4A, 0, 0, "RyVyMySy") \
    X(VPBLENDD,   "vpblendd",   VEX_66,  0F3A, 0x02, 0, 0, "RyVyMyIb") \
    X(VSHUFPS,    "vshufps",    VEX,     0F,   0xC6, 0, 0, "RyVyMyIb") \
    X(VPSHUFD,    "vpshufd",    VEX_66,  0F,   0x70, 0, 0, "RyMyIb") \
    X(VPSHUFB,    "vpshufb",    VEX_66,  0F38, 0x00, 0, 0, "RyVyMy") \
    X(VPERMD,     "vpermd",     VEX_66,  0F38, 0x36, 0, 0, "RyVyMy") \
    X(VPBROADCASTD, "vpbroadcastd", VEX_66, 0F38, 0x58, 0, 0, "RyMs") \
    X(VPERMQ,     "vpermq",     VEX_66,  0F3A, 0x00, 0, 1, "RyMyIb") \
    X(VPERM2I128, "vperm2i128", VEX_66,  0F3A, 0x46, 0, 0, "RyVyMyIb") \
    X(VEXTRACTI128, "vextracti128", VEX_66, 0F3A, 0x39, 0, 0, "MxRyIb") \
    X(VPUNPCKLDQ, "vpunpckldq", VEX_66,  0F,   0x62, 0, 0, "RyVyMy") \
    X(VPUNPCKHDQ, "vpunpckhdq", VEX_66,  0F,   0x6A, 0, 0, "RyVyMy") \
    X(VPMOVZXWD,  "vpmovzxwd",  VEX_66,  0F38, 0x33, 0, 0, "RyMx") \
    X(VADDPS,     "vaddps",     VEX,     0F,   0x58, 0, 0, "RyVyMy") \
    X(VADDPD,     "vaddpd",     VEX_66,  0F,   0x58, 0, 0, "RyVyMy") \
    X(VSUBPS,     "vsubps",     VEX,     0F,   0x5C, 0, 0, "RyVyMy") \
    X(VSUBPD,     "vsubpd",     VEX_66,  0F,   0x5C, 0, 0, "RyVyMy") \
    X(VMULPS,     "vmulps",     VEX,     0F,   0x59, 0, 0, "RyVyMy") \
    X(VMULPD,     "vmulpd",     VEX_66,  0F,   0x59, 0, 0, "RyVyMy") \
    X(VDIVPS,     "vdivps",     VEX,     0F,   0x5E, 0, 0, "RyVyMy") \
    X(VDIVPD,     "vdivpd",     VEX_66,  0F,   0x5E, 0, 0, "RyVyMy") \
    X(VMINPS,     "vminps",     VEX,     0F,   0x5D, 0, 0, "RyVyMy") \
    X(VMINPD,     "vminpd",     VEX_66,  0F,   0x5D, 0, 0, "RyVyMy") \
    X(VMAXPS,     "vmaxps",     VEX,     0F,   0x5F, 0, 0, "RyVyMy") \
    X(VMAXPD,     "vmaxpd",     VEX_66,  0F,   0x5F, 0, 0, "RyVyMy") \
    X(VSQRTPS,    "vsqrtps",    VEX,     0F,   0x51, 0, 0, "RyMy") \
    X(VSQRTPD,    "vsqrtpd",    VEX_66,  0F,   0x51, 0, 0, "RyMy") \
    X(VROUNDPS,   "vroundps",   VEX_66,  0F3A, 0x08, 0, 0, "RyMyIb") \
    X(VROUNDPD,   "vroundpd",   VEX_66,  0F3A, 0x09, 0, 0, "RyMyIb") \
    X(VCMPPS,     "vcmpps",     VEX,     0F,   0xC2, 0, 0, "RyVyMyIb") \
    X(VCMPPD,     "vcmppd",     VEX_66,  0F,   0xC2, 0, 0, "RyVyMyIb") \
    X(VCVTDQ2PS,  "vcvtdq2ps",  VEX,     0F,   0x5B, 0, 0, "RyMy") \
    X(VCVTDQ2PD,  "vcvtdq2pd",  VEX_F3,  0F,   0xE6, 0, 0, "RyMx") \
    X(VCVTTPS2DQ, "vcvttps2dq", VEX_F3,  0F,   0x5B, 0, 0, "RyMy") \
    X(VCVTTPD2DQ, "vcvttpd2dq", VEX_66,  0F,   0xE6, 0, 0, "RxMy") \
    X(VCVTPS2PD,  "vcvtps2pd",  VEX,     0F,   0x5A, 0, 0, "RyMx") \
    X(VCVTPD2PS,  "vcvtpd2ps",  VEX_66,  0F,   0x5A, 0, 0, "RxMy") \
    X(VCVTPH2PS,  "vcvtph2ps",  VEX_66,  0F38, 0x13, 0, 0, "RyMx") \
    X(VCVTPS2PH,  "vcvtps2ph",  VEX_66,  0F3A, 0x1D, 0, 0, "MxRyIb")

/* Forms that come in threes, and follow one another. */
#define X86_ARITHMETIC_FORMS(X, NAME, name, number) \
    X(NAME,           name, NONE, NONE, (number) * 8 + 3, 0, 0, "RnMn") \
    X(NAME##_BYTE,    name, NONE, NONE, 0x83, number, 0, "MnIb") \
    X(NAME##_WORD,    name, NONE, NONE, 0x81, number, 0, "MnId")
#define X86_FUSED_FORMS(X, NAME, stem, suffix, opcode, w) \
    X(NAME##_132, stem "132" suffix, VEX_66, 0F38, opcode, 0, w, "RyVyMy") \
    X(NAME##_213, stem "213" suffix, VEX_66, 0F38, (opcode) + 0x10, 0, w, "RyVyMy") \
    X(NAME##_231, stem "231" suffix, VEX_66, 0F38, (opcode) + 0x20, 0, w, "RyVyMy")

#define X86_FORMS(X) \
    X(NONE,            "nop",          NONE,    NONE, 0x90, 0, 0, "") \
    X86_DIRECT_FORMS(X) \
    X86_ARITHMETIC_FORMS(X, ADD, "add", 0) \
    X86_ARITHMETIC_FORMS(X, OR, "or", 1) \
    X86_ARITHMETIC_FORMS(X, AND, "and", 4) \
    X86_ARITHMETIC_FORMS(X, SUB, "sub", 5) \
    X86_ARITHMETIC_FORMS(X, XOR, "xor", 6) \
    X86_ARITHMETIC_FORMS(X, CMP, "cmp", 7) \
    X(IMUL,            "imul",         NONE,    0F,   0xAF, 0, 0, "RnMn") \
    X(IMUL_BYTE,       "imul",         NONE,    NONE, 0x6B, 0, 0, "RnMnIb") \
    X(IMUL_WORD,       "imul",         NONE,    NONE, 0x69, 0, 0, "RnMnId") \
    X(CMP_MEMORY,      "cmp",          NONE,    NONE, 0x39, 0, 0, "MnRn") \
    X(SBB,             "sbb",          NONE,    NONE, 0x1B, 0, 0, "RnMn") \
    X(TEST,            "test",         NONE,    NONE, 0x85, 0, 0, "MnRn") \
    X(NEG,             "neg",          NONE,    NONE, 0xF7, 3, 0, "Mn") \
    X(DIV,             "div",          NONE,    NONE, 0xF7, 6, 0, "Mn") \
    X(SHLX,            "shlx",         VEX_66,  0F38, 0xF7, 0, 0, "RnMnVn") \
    X(SHL,             "shl",          NONE,    NONE, 0xC1, 4, 0, "MnIb") \
    X(SHRX,            "shrx",         VEX_F2,  0F38, 0xF7, 0, 0, "RnMnVn") \
    X(SHR,             "shr",          NONE,    NONE, 0xC1, 5, 0, "MnIb") \
    X(SARX,            "sarx",         VEX_F3,  0F38, 0xF7, 0, 0, "RnMnVn") \
    X(SAR,             "sar",          NONE,    NONE, 0xC1, 7, 0, "MnIb") \
    X(LEA,             "lea",          NONE,    NONE, 0x8D, 0, 0, "RnMa") \
    X(SET,             "set",          NONE,    0F,   0x90, 0, 0, "Mb")   /* these two take a condition */ \
    X(CMOV,            "cmov",         NONE,    0F,   0x40, 0, 0, "RnMn") \
    X(MOV,             "mov",          NONE,    NONE, 0x8B, 0, 0, "RnMn") \
    X(MOV_NUMBER,      "mov",          NONE,    NONE, 0xB8, 0, 0, "OdId") \
    X(MOVZX8,          "movzx",        NONE,    0F,   0xB6, 0, 0, "RdMb") \
    X(MOVZX16,         "movzx",        NONE,    0F,   0xB7, 0, 0, "RdMw") \
    X(MOVSX8,          "movsx",        NONE,    0F,   0xBE, 0, 0, "RnMb") \
    X(MOVSX16,         "movsx",        NONE,    0F,   0xBF, 0, 0, "RnMw") \
    X(MOVSXD,          "movsxd",       NONE,    NONE, 0x63, 0, 1, "RqMd") \
    X(STORE8,          "mov",          NONE,    NONE, 0x88, 0, 0, "MbRb") \
    X(STORE16,         "mov",          66,      NONE, 0x89, 0, 0, "MwRw") \
    X(STORE,           "mov",          NONE,    NONE, 0x89, 0, 0, "MnRn") \
    X(STORE_NUMBER,    "mov",          NONE,    NONE, 0xC7, 0, 0, "MnId") \
    X(XADD,            "lock xadd",    LOCK,    0F,   0xC1, 0, 0, "MnRn") \
    X(XCHG,            "xchg",         NONE,    NONE, 0x87, 0, 0, "MnRn") \
    X(CMPXCHG,         "lock cmpxchg", LOCK,    0F,   0xB1, 0, 0, "MnRn") \
    X(PUSH,            "push",         NONE,    NONE, 0x50, 0, 0, "Oq") \
    X(POP,             "pop",          NONE,    NONE, 0x58, 0, 0, "Oq") \
    X(CALL,            "call",         NONE,    NONE, 0xFF, 2, 0, "Mq") \
    X(JMP,             "jmp",          NONE,    NONE, 0xFF, 4, 0, "Mq") \
    X(RET,             "ret",          NONE,    NONE, 0xC3, 0, 0, "") \
    X(CPUID,           "cpuid",        NONE,    0F,   0xA2, 0, 0, "") \
    X(XGETBV,          "xgetbv",       NONE,    0F,   0x01, 2, 0, "") \
    X(PREFETCHT1,      "prefetcht1",   NONE,    0F,   0x18, 2, 0, "Ma") \
    X(MFENCE,          "mfence",       NONE,    0F,   0xAE, 6, 0, "") \
    X(VZEROUPPER,      "vzeroupper",   VEX,     0F,   0x77, 0, 0, "") \
    X(VLDMXCSR,        "vldmxcsr",     VEX,     0F,   0xAE, 2, 0, "Md") \
    X(VSTMXCSR,        "vstmxcsr",     VEX,     0F,   0xAE, 3, 0, "Md") \
    X(VTESTPS,         "vtestps",      VEX_66,  0F38, 0x0E, 0, 0, "RyMy") \
    X(VPXOR128,        "vpxor",        VEX_66,  0F,   0xEF, 0, 0, "RxVxMx") \
    X(VMOVD_IN,        "vmovd",        VEX_66,  0F,   0x6E, 0, 0, "RxMd") \
    X(VMOVUPS,         "vmovups",      VEX,     0F,   0x10, 0, 0, "RyMy") \
    X(VMOVUPS128,      "vmovups",      VEX,     0F,   0x10, 0, 0, "RxMx") \
    X(VBROADCASTI128,  "vbroadcasti128", VEX_66, 0F38, 0x5A, 0, 0, "RyMx") \
    X(VMOVQ,           "vmovq",        VEX_F3,  0F,   0x7E, 0, 0, "RxMl") \
    X(VPMOVZXBD,       "vpmovzxbd",    VEX_66,  0F38, 0x31, 0, 0, "RyMl") \
    X(VPMOVSXBD,       "vpmovsxbd",    VEX_66,  0F38, 0x21, 0, 0, "RyMl") \
    X(VPMOVSXWD,       "vpmovsxwd",    VEX_66,  0F38, 0x23, 0, 0, "RyMx") \
    X(VINSERTI128,     "vinserti128",  VEX_66,  0F3A, 0x38, 0, 0, "RyVyMxIb") \
    X(VPGATHERDD,      "vpgatherdd",   VEX_66,  0F38, 0x90, 0, 0, "RyMgVy") \
    X(VSTORE,          "vmovups",      VEX,     0F,   0x11, 0, 0, "MyRy") \
    X(VSTORE128,       "vmovups",      VEX,     0F,   0x11, 0, 0, "MxRx") \
    X(VSTORE64,        "vmovq",        VEX_66,  0F,   0xD6, 0, 0, "MlRx") \
    X(VSTORE_HIGH64,   "vmovhps",      VEX,     0F,   0x17, 0, 0, "MlRx") \
    X(VPEXTRB,         "vpextrb",      VEX_66,  0F3A, 0x14, 0, 0, "MbRxIb") \
    X(VPEXTRW,         "vpextrw",      VEX_66,  0F3A, 0x15, 0, 0, "MwRxIb") \
    X(VPEXTRD,         "vpextrd",      VEX_66,  0F3A, 0x16, 0, 0, "MdRxIb") \
    X(VSTORE_MASKED,   "vpmaskmovd",   VEX_66,  0F38, 0x8E, 0, 0, "MyVyRy") \
    X86_FUSED_FORMS(X, VFMADDPS, "vfmadd", "ps", 0x98, 0) \
    X86_FUSED_FORMS(X, VFMADDPD, "vfmadd", "pd", 0x98, 1) \
    X86_FUSED_FORMS(X, VFMSUBPS, "vfmsub", "ps", 0x9A, 0) \
    X86_FUSED_FORMS(X, VFMSUBPD, "vfmsub", "pd", 0x9A, 1) \
    X86_FUSED_FORMS(X, VFNMADDPS, "vfnmadd", "ps", 0x9C, 0) \
    X86_FUSED_FORMS(X, VFNMADDPD, "vfnmadd", "pd", 0x9C, 1)
// clang-format on

#define X86_FORM_ENUMERATOR(enumerator, ...) X86_FORM_##enumerator,
typedef enum { X86_FORMS(X86_FORM_ENUMERATOR) X86_FORM_COUNT } X86Form;
#undef X86_FORM_ENUMERATOR

/* The VEX prefixes are in the order of VEX.pp, and the maps in that of VEX.mmmmm. */
typedef enum {
    X86_PREFIX_NONE,
    X86_PREFIX_66,
    X86_PREFIX_F3,
    X86_PREFIX_LOCK,
    X86_PREFIX_VEX,
    X86_PREFIX_VEX_66,
    X86_PREFIX_VEX_F3,
    X86_PREFIX_VEX_F2
} X86Prefix;
typedef enum { X86_MAP_NONE, X86_MAP_0F, X86_MAP_0F38, X86_MAP_0F3A } X86Map;

enum { X86_MOST_OPERANDS = 4 };

typedef struct {
    char mnemonic[16];
    uint8_t prefix, map, opcode, extension, w;
    char operands[2 * X86_MOST_OPERANDS + 1];
} X86Encoding;

extern const X86Encoding x86_encodings[X86_FORM_COUNT];

#endif
