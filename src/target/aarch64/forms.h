/* The machine instructions that Spry writes. Each has its fixed bits, and a template that is both its text
 * and the places of its operands, in order.
 *
 * A register is `%`, its field and its kind; a number is `#` and a letter; and a label is `@` and a letter.
 *
 *     d  bits 0-4      w x      a general register; 31 is zero
 *     n  bits 5-9      r        `w` or `x`, and bit 31 says which
 *     a  bits 10-14    p        an `x`; 31 is the stack pointer
 *     m  bits 16-20    v q d s  a vector register, or its low end
 *
 *     #u  12 bits           #1 #2 #4 #8 #q  the same, scaled
 *     #9  9 bits, signed    #p #P  7 bits, signed and scaled
 *     #h  16 bits           #H     their shift
 *     #l  a logical mask    #r #s  a bit field's two numbers
 *     #e  a lane            #E     a factor's lane
 *     #c  a condition       #C     that of a branch
 *     #L #R  a lane's shift to the left or to the right
 *     @b  26 bits    @c  19 bits    @a  21 bits, of bytes */
#ifndef SPRY_TARGET_AARCH64_FORMS_H
#define SPRY_TARGET_AARCH64_FORMS_H

// clang-format off
#define A64_UNARY(shape) " %dv." shape ", %nv." shape
#define A64_BINARY(shape) A64_UNARY(shape) ", %mv." shape
#define A64_FLOAT_PAIR(X, NAME, name, properties, tied, bits, OPERANDS) \
    X(NAME, name, properties, tied, bits, name OPERANDS("4s")) \
    X(NAME##_2D, name ".2d", properties, tied, (bits) | 0x400000, name OPERANDS("2d"))

/* Each of these is also an opcode of machine IR, whose result and sources are the operands. A row is the enumerator,
 * the name, the properties, a bit for a last source that the result starts as, the bits and the template. */
#define A64_DIRECT_FORMS(X) \
    X(VZERO,   "vzero",    MIR_PURE,      0, 0x6F00E400, "movi %dv.2d, 0") \
    X(VONES,   "vones",    MIR_PURE,      0, 0x6F07E7E0, "movi %dv.2d, 0xffffffffffffffff") \
    X(VADD,    "vadd",     MIR_SYMMETRIC, 0, 0x4EA08400, "add" A64_BINARY("4s")) \
    X(VSUB,    "vsub",     MIR_PURE,      0, 0x6EA08400, "sub" A64_BINARY("4s")) \
    X(VMUL,    "vmul",     MIR_SYMMETRIC, 0, 0x4EA09C00, "mul" A64_BINARY("4s")) \
    X(VAND,    "vand",     MIR_SYMMETRIC, 0, 0x4E201C00, "and" A64_BINARY("16b")) \
    X(VORR,    "vorr",     MIR_SYMMETRIC, 0, 0x4EA01C00, "orr" A64_BINARY("16b")) \
    X(VEOR,    "veor",     MIR_SYMMETRIC, 0, 0x6E201C00, "eor" A64_BINARY("16b")) \
    X(VBIC,    "vbic",     MIR_PURE,      0, 0x4E601C00, "bic" A64_BINARY("16b")) \
    X(VMVN,    "vmvn",     MIR_PURE,      0, 0x6E205800, "mvn" A64_UNARY("16b")) \
    X(VNEG,    "vneg",     MIR_PURE,      0, 0x6EA0B800, "neg" A64_UNARY("4s")) \
    X(SMIN,    "smin",     MIR_SYMMETRIC, 0, 0x4EA06C00, "smin" A64_BINARY("4s")) \
    X(SMAX,    "smax",     MIR_SYMMETRIC, 0, 0x4EA06400, "smax" A64_BINARY("4s")) \
    X(UMIN,    "umin",     MIR_SYMMETRIC, 0, 0x6EA06C00, "umin" A64_BINARY("4s")) \
    X(UMAX,    "umax",     MIR_SYMMETRIC, 0, 0x6EA06400, "umax" A64_BINARY("4s")) \
    X(CMEQ,    "cmeq",     MIR_SYMMETRIC, 0, 0x6EA08C00, "cmeq" A64_BINARY("4s")) \
    X(CMGT,    "cmgt",     MIR_PURE,      0, 0x4EA03400, "cmgt" A64_BINARY("4s")) \
    X(CMHI,    "cmhi",     MIR_PURE,      0, 0x6EA03400, "cmhi" A64_BINARY("4s")) \
    X(USHL,    "ushl",     MIR_PURE,      0, 0x6EA04400, "ushl" A64_BINARY("4s")) /* a negative count goes right */ \
    X(SSHL,    "sshl",     MIR_PURE,      0, 0x4EA04400, "sshl" A64_BINARY("4s")) \
    X(USHL_2D, "ushl.2d",  MIR_PURE,      0, 0x6EE04400, "ushl" A64_BINARY("2d")) \
    X(SHL,     "shl",      MIR_PURE,      0, 0x4F005400, "shl" A64_UNARY("4s") ", #L") \
    X(USHR,    "ushr",     MIR_PURE,      0, 0x6F000400, "ushr" A64_UNARY("4s") ", #R") \
    X(SSHR,    "sshr",     MIR_PURE,      0, 0x4F000400, "sshr" A64_UNARY("4s") ", #R") \
    X(SRI,     "sri",      MIR_PURE,      4, 0x6F004400, "sri" A64_UNARY("4s") ", #R") \
    X(UMULL,   "umull",    MIR_SYMMETRIC, 0, 0x2EA0C000, "umull %dv.2d, %nv.2s, %mv.2s") \
    X(UMULL2,  "umull2",   MIR_SYMMETRIC, 0, 0x6EA0C000, "umull2 %dv.2d, %nv.4s, %mv.4s") \
    X(SMULL,   "smull",    MIR_SYMMETRIC, 0, 0x0EA0C000, "smull %dv.2d, %nv.2s, %mv.2s") \
    X(SMULL2,  "smull2",   MIR_SYMMETRIC, 0, 0x4EA0C000, "smull2 %dv.2d, %nv.4s, %mv.4s") \
    X(SMULL_8H, "smull.8h", MIR_SYMMETRIC, 0, 0x0E20C000, "smull %dv.8h, %nv.8b, %mv.8b") \
    X(SMULL2_8H, "smull2.8h", MIR_SYMMETRIC, 0, 0x4E20C000, "smull2 %dv.8h, %nv.16b, %mv.16b") \
    X(ADD_8H,  "add.8h",   MIR_SYMMETRIC, 0, 0x4E608400, "add" A64_BINARY("8h")) \
    X(SUB_8H,  "sub.8h",   MIR_PURE,      0, 0x6E608400, "sub" A64_BINARY("8h")) \
    X(ADDP_8H, "addp.8h",  MIR_PURE,      0, 0x4E60BC00, "addp" A64_BINARY("8h")) \
    X(SADDLP,  "saddlp",   MIR_PURE,      0, 0x4E602800, "saddlp %dv.4s, %nv.8h") \
    X(ZIP1,    "zip1",     MIR_PURE,      0, 0x4E803800, "zip1" A64_BINARY("4s")) \
    X(ZIP2,    "zip2",     MIR_PURE,      0, 0x4E807800, "zip2" A64_BINARY("4s")) \
    X(ZIP1_2D, "zip1.2d",  MIR_PURE,      0, 0x4EC03800, "zip1" A64_BINARY("2d")) \
    X(ZIP2_2D, "zip2.2d",  MIR_PURE,      0, 0x4EC07800, "zip2" A64_BINARY("2d")) \
    X(UZP1,    "uzp1",     MIR_PURE,      0, 0x4E801800, "uzp1" A64_BINARY("4s")) \
    X(UZP2,    "uzp2",     MIR_PURE,      0, 0x4E805800, "uzp2" A64_BINARY("4s")) \
    X(TBL,     "tbl",      MIR_PURE,      0, 0x4E000000, "tbl %dv.16b, {%nv.16b}, %mv.16b") \
    X(UMAXP,   "umaxp",    MIR_PURE,      0, 0x6EA0A400, "umaxp" A64_BINARY("4s")) \
    X(UMINP,   "uminp",    MIR_PURE,      0, 0x6EA0AC00, "uminp" A64_BINARY("4s")) \
    X(ADDV,    "addv",     MIR_PURE,      0, 0x4EB1B800, "addv %ds, %nv.4s") \
    X(DUP,     "dup",      MIR_PURE,      0, 0x4E040C00, "dup %dv.4s, %nw") \
    X(FMOV_W,  "fmov.w",   MIR_PURE,      0, 0x1E260000, "fmov %dw, %ns") \
    X(FMOV_X,  "fmov.x",   MIR_PURE,      0, 0x9E660000, "fmov %dx, %nd") \
    X(UMOV,    "umov",     MIR_PURE,      0, 0x0E003C00, "umov %dw, %nv.s[#e]") \
    X(INS,     "ins",      MIR_PURE,      4, 0x4E001C00, "ins %dv.s[#e], %nw") \
    X(XTN_4H,  "xtn.4h",   MIR_PURE,      0, 0x0E612800, "xtn %dv.4h, %nv.4s") \
    X(XTN_8B,  "xtn.8b",   MIR_PURE,      0, 0x0E212800, "xtn %dv.8b, %nv.8h") \
    X(UXTL_8H, "uxtl.8h",  MIR_PURE,      0, 0x2F08A400, "uxtl %dv.8h, %nv.8b") \
    X(UXTL_4S, "uxtl.4s",  MIR_PURE,      0, 0x2F10A400, "uxtl %dv.4s, %nv.4h") \
    X(SXTL_8H, "sxtl.8h",  MIR_PURE,      0, 0x0F08A400, "sxtl %dv.8h, %nv.8b") \
    X(SXTL_4S, "sxtl.4s",  MIR_PURE,      0, 0x0F10A400, "sxtl %dv.4s, %nv.4h") \
    X(SXTL_2D, "sxtl.2d",  MIR_PURE,      0, 0x0F20A400, "sxtl %dv.2d, %nv.2s") \
    X(SXTL2,   "sxtl2",    MIR_PURE,      0, 0x4F20A400, "sxtl2 %dv.2d, %nv.4s") \
    X(FCVTL_4S, "fcvtl.4s", MIR_PURE,     0, 0x0E217800, "fcvtl %dv.4s, %nv.4h") \
    X(FCVTL2_4S, "fcvtl2.4s", MIR_PURE,   0, 0x4E217800, "fcvtl2 %dv.4s, %nv.8h") \
    X(FCVTL_2D, "fcvtl.2d", MIR_PURE,     0, 0x0E617800, "fcvtl %dv.2d, %nv.2s") \
    X(FCVTL2,  "fcvtl2",   MIR_PURE,      0, 0x4E617800, "fcvtl2 %dv.2d, %nv.4s") \
    X(FCVTN_4H, "fcvtn.4h", MIR_PURE,     0, 0x0E216800, "fcvtn %dv.4h, %nv.4s") \
    X(FCVTN_2S, "fcvtn.2s", MIR_PURE,     0, 0x0E616800, "fcvtn %dv.2s, %nv.2d") \
    X(FCVTN2,  "fcvtn2",   MIR_PURE,      2, 0x4E616800, "fcvtn2 %dv.4s, %nv.2d") \
    X(UCVTF,   "ucvtf",    MIR_PURE,      0, 0x6E21D800, "ucvtf" A64_UNARY("4s")) \
    X(FCVTZU,  "fcvtzu",   MIR_PURE,      0, 0x6EA1B800, "fcvtzu" A64_UNARY("4s")) \
    A64_FLOAT_PAIR(X, SCVTF,  "scvtf",  MIR_PURE,      0, 0x4E21D800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FCVTZS, "fcvtzs", MIR_PURE,      0, 0x4EA1B800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FADD,   "fadd",   MIR_SYMMETRIC, 0, 0x4E20D400, A64_BINARY) \
    A64_FLOAT_PAIR(X, FSUB,   "fsub",   MIR_PURE,      0, 0x4EA0D400, A64_BINARY) \
    A64_FLOAT_PAIR(X, FMUL,   "fmul",   MIR_SYMMETRIC, 0, 0x6E20DC00, A64_BINARY) \
    A64_FLOAT_PAIR(X, FDIV,   "fdiv",   MIR_PURE,      0, 0x6E20FC00, A64_BINARY) \
    A64_FLOAT_PAIR(X, FMLA,   "fmla",   MIR_SYMMETRIC, 4, 0x4E20CC00, A64_BINARY) \
    X(FMLA_LANE, "fmla.lane", MIR_PURE,   8, 0x4F801000, "fmla" A64_UNARY("4s") ", %mv.s[#E]") \
    A64_FLOAT_PAIR(X, FMLS,   "fmls",   MIR_SYMMETRIC, 4, 0x4EA0CC00, A64_BINARY) \
    A64_FLOAT_PAIR(X, FNEG,   "fneg",   MIR_PURE,      0, 0x6EA0F800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FABS,   "fabs",   MIR_PURE,      0, 0x4EA0F800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FSQRT,  "fsqrt",  MIR_PURE,      0, 0x6EA1F800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FRINTM, "frintm", MIR_PURE,      0, 0x4E219800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FRINTP, "frintp", MIR_PURE,      0, 0x4EA18800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FRINTZ, "frintz", MIR_PURE,      0, 0x4EA19800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FRINTN, "frintn", MIR_PURE,      0, 0x4E218800, A64_UNARY) \
    A64_FLOAT_PAIR(X, FCMEQ,  "fcmeq",  MIR_SYMMETRIC, 0, 0x4E20E400, A64_BINARY) \
    A64_FLOAT_PAIR(X, FCMGE,  "fcmge",  MIR_PURE,      0, 0x6E20E400, A64_BINARY) \
    A64_FLOAT_PAIR(X, FCMGT,  "fcmgt",  MIR_PURE,      0, 0x6EA0E400, A64_BINARY) \
    X(PRFM,    "prfm",     MIR_WRITES,    0, 0xF9800002, "prfm pldl2keep, [%np]") \
    X(LD1R,    "ld1r",     MIR_READS,     0, 0x4D40C800, "ld1r {%dv.4s}, [%np]") \
    X(MUL,     "mul",      MIR_SYMMETRIC, 0, 0x1B007C00, "mul %dr, %nr, %mr") \
    X(UDIV,    "udiv",     MIR_PURE,      0, 0x1AC00800, "udiv %dr, %nr, %mr") \
    X(RBIT,    "rbit",     MIR_PURE,      0, 0x5AC00000, "rbit %dr, %nr") \
    X(CLZ,     "clz",      MIR_PURE,      0, 0x5AC01000, "clz %dr, %nr") \
    X(DMB,     "dmb",      MIR_WRITES,    0, 0xD5033BBF, "dmb ish") \
    X(DMB_LOADS, "dmb.ld", MIR_WRITES,    0, 0xD50339BF, "dmb ishld")

/* Each of these is an opcode that takes an address, and for a store then a register. It has the forms of
 * A64AddressMode. A row is the enumerator, the name, the properties, the bits, the mnemonic around where `u` goes,
 * the kind of register, the letter for the size, and its logarithm. */
#define A64_ACCESSES(X) \
    X(LDRB,  "ldrb",  MIR_READS,  0x39400000, "ld", "rb",  "w", "1", 0) \
    X(LDRH,  "ldrh",  MIR_READS,  0x79400000, "ld", "rh",  "w", "2", 1) \
    X(LDRSB, "ldrsb", MIR_READS,  0x39C00000, "ld", "rsb", "w", "1", 0) \
    X(LDRSH, "ldrsh", MIR_READS,  0x79C00000, "ld", "rsh", "w", "2", 1) \
    X(LDR_W, "ldr.w", MIR_READS,  0xB9400000, "ld", "r",   "w", "4", 2) \
    X(LDR_X, "ldr.x", MIR_READS,  0xF9400000, "ld", "r",   "x", "8", 3) \
    X(LDR_S, "ldr.s", MIR_READS,  0xBD400000, "ld", "r",   "s", "4", 2) \
    X(LDR_D, "ldr.d", MIR_READS,  0xFD400000, "ld", "r",   "d", "8", 3) \
    X(LDR_Q, "ldr.q", MIR_READS,  0x3DC00000, "ld", "r",   "q", "q", 4) \
    X(STRB,  "strb",  MIR_WRITES, 0x39000000, "st", "rb",  "w", "1", 0) \
    X(STRH,  "strh",  MIR_WRITES, 0x79000000, "st", "rh",  "w", "2", 1) \
    X(STR_W, "str.w", MIR_WRITES, 0xB9000000, "st", "r",   "w", "4", 2) \
    X(STR_X, "str.x", MIR_WRITES, 0xF9000000, "st", "r",   "x", "8", 3) \
    X(STR_S, "str.s", MIR_WRITES, 0xBD000000, "st", "r",   "s", "4", 2) \
    X(STR_D, "str.d", MIR_WRITES, 0xFD000000, "st", "r",   "d", "8", 3) \
    X(STR_Q, "str.q", MIR_WRITES, 0x3D800000, "st", "r",   "q", "q", 4)

/* The rest. A form by an immediate follows the one by a register. */
#define A64_OTHER_FORMS(X) \
    X(ADD,       0x0B000000, "add %dr, %nr, %mr")   X(ADD_NUMBER, 0x11000000, "add %dr, %nr, #u") \
    X(SUB,       0x4B000000, "sub %dr, %nr, %mr")   X(SUB_NUMBER, 0x51000000, "sub %dr, %nr, #u") \
    X(AND,       0x0A000000, "and %dr, %nr, %mr")   X(AND_NUMBER, 0x12000000, "and %dr, %nr, #l") \
    X(ORR,       0x2A000000, "orr %dr, %nr, %mr")   X(ORR_NUMBER, 0x32000000, "orr %dr, %nr, #l") \
    X(EOR,       0x4A000000, "eor %dr, %nr, %mr")   X(EOR_NUMBER, 0x52000000, "eor %dr, %nr, #l") \
    X(CMP,       0x6B00001F, "cmp %nr, %mr")        X(CMP_NUMBER, 0x7100001F, "cmp %nr, #u") \
    X(CMN_NUMBER, 0x3100001F, "cmn %nr, #u")        X(TST_NUMBER, 0x7200001F, "tst %nr, #l") \
    X(ADD_SHIFTED, 0x0B000000, "add %dr, %nr, %mr, lsl #s") \
    X(ADD_STACK, 0x91000000, "add %dp, %np, #u")    X(SUB_STACK,  0xD1000000, "sub %dp, %np, #u") \
    X(LSLV,      0x1AC02000, "lsl %dr, %nr, %mr")   X(LSRV,       0x1AC02400, "lsr %dr, %nr, %mr") \
    X(ASRV,      0x1AC02800, "asr %dr, %nr, %mr") \
    X(UBFM,      0x53000000, "ubfm %dr, %nr, #r, #s") X(SBFM,     0x13000000, "sbfm %dr, %nr, #r, #s") \
    X(SXTW,      0x93407C00, "sxtw %dx, %nw")       X(MOV,        0x2A0003E0, "mov %dr, %mr") \
    X(MOVZ,      0x52800000, "movz %dr, #h, lsl #H") X(MOVN,      0x12800000, "movn %dr, #h, lsl #H") \
    X(MOVK,      0x72800000, "movk %dr, #h, lsl #H") \
    X(CSEL,      0x1A800000, "csel %dr, %nr, %mr, #c") X(CSINV,   0x5A800000, "csinv %dr, %nr, %mr, #c") \
    X(BSL,       0x6E601C00, "bsl" A64_BINARY("16b")) X(BIT,      0x6EA01C00, "bit" A64_BINARY("16b")) \
    X(BIF,       0x6EE01C00, "bif" A64_BINARY("16b")) \
    X(LDP_X,     0xA9400000, "ldp %dx, %ax, [%np, #p]") X(STP_X,  0xA9000000, "stp %dx, %ax, [%np, #p]") \
    X(LDP_D,     0x6D400000, "ldp %dd, %ad, [%np, #p]") X(STP_D,  0x6D000000, "stp %dd, %ad, [%np, #p]") \
    X(LDP_Q,     0xAD400000, "ldp %dq, %aq, [%np, #P]") X(STP_Q,  0xAD000000, "stp %dq, %aq, [%np, #P]") \
    X(LDXR_W,    0x885F7C00, "ldxr %dw, [%np]")     X(LDXR_X,     0xC85F7C00, "ldxr %dx, [%np]") \
    X(STXR_W,    0x88007C00, "stxr %mw, %dw, [%np]") X(STXR_X,    0xC8007C00, "stxr %mw, %dx, [%np]") \
    X(B,         0x14000000, "b @b")                X(B_IF,       0x54000000, "b.#C @c") \
    X(CBZ,       0x34000000, "cbz %dr, @c")         X(CBNZ,       0x35000000, "cbnz %dr, @c") \
    X(BR,        0xD61F0000, "br %nx")              X(BLR,        0xD63F0000, "blr %nx") \
    X(RET,       0xD65F03C0, "ret") \
    X(ADR,       0x10000000, "adr %dx, @a")         X(ADRP,       0x90000000, "adrp %dx, 0") /* the linker's */ \
    X(MRS_FPCR,  0xD53B4400, "mrs %dx, fpcr")       X(MSR_FPCR,   0xD51B4400, "msr fpcr, %dx")

/* How an access finds its address from its base: in the order of its forms. */
typedef enum { A64_SCALED, A64_UNSCALED, A64_INDEXED, A64_SHIFTED, A64_ADDRESS_MODES } A64AddressMode;

#define A64_ONE_FORM(enumerator, ...) A64_FORM_##enumerator,
#define A64_ACCESS_FORMS(enumerator, ...) \
    A64_FORM_##enumerator, A64_FORM_##enumerator##_UNSCALED, A64_FORM_##enumerator##_INDEXED, A64_FORM_##enumerator##_SHIFTED,
typedef enum {
    A64_FORM_LABEL, /* no instruction: it places the label that is its operand */
    A64_DIRECT_FORMS(A64_ONE_FORM)
    A64_ACCESSES(A64_ACCESS_FORMS)
    A64_OTHER_FORMS(A64_ONE_FORM)
    A64_FORM_COUNT
} A64Form;
#undef A64_ACCESS_FORMS
#undef A64_ONE_FORM
// clang-format on

#endif
