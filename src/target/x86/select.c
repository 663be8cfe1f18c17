/* Selects x86-64 instructions for vector machine IR. Most have one that does the same. */
#include "target/x86/select.h"

#include "target/x86/opcodes.h"

// clang-format off
#define BOTH(NAME, OWN) [SIMD_VF##NAME] = X86_##OWN##PS, [SIMD_VD##NAME] = X86_##OWN##PD

const uint16_t x86_direct[SIMD_AFTER_LAST_OPCODE] = {
    [MIR_ADD] = X86_ADD, [MIR_SUB] = X86_SUB, [MIR_MUL] = X86_IMUL, [MIR_UDIV] = X86_DIV,
    [MIR_AND] = X86_AND, [MIR_OR] = X86_OR, [MIR_XOR] = X86_XOR,
    [MIR_SHL] = X86_SHL, [MIR_SHR] = X86_SHR, [MIR_SAR] = X86_SAR, [MIR_FENCE] = X86_FENCE,
    [SIMD_PREFETCH] = X86_PREFETCH,
    [SIMD_LOWEST_ONE] = X86_TZCNT, [SIMD_CLEAR_LOWEST] = X86_BLSR, [SIMD_ADDRESS] = X86_LEA,
    [SIMD_SET] = X86_SET, [SIMD_CHOOSE] = X86_CMOV, [SIMD_JUMP_IF] = X86_JUMP_IF, [SIMD_JUMP_ANY] = X86_JUMP_ANY,
    [SIMD_LOAD8] = X86_LOAD8, [SIMD_LOAD16] = X86_LOAD16, [SIMD_LOAD32] = X86_LOAD32, [SIMD_LOAD64] = X86_LOAD64,
    [SIMD_LOAD8_SIGNED] = X86_LOAD8_SIGNED, [SIMD_LOAD16_SIGNED] = X86_LOAD16_SIGNED,
    [SIMD_STORE8] = X86_STORE8, [SIMD_STORE16] = X86_STORE16, [SIMD_STORE32] = X86_STORE32, [SIMD_STORE64] = X86_STORE64,
    [SIMD_ATOMIC_ADD] = X86_XADD, [SIMD_ATOMIC_SWAP] = X86_XCHG, [SIMD_ATOMIC_COMPARE] = X86_CMPXCHG,

    [SIMD_VBROADCAST] = X86_BROADCAST, [SIMD_VFIRST] = X86_VMOVD, [SIMD_VBITS] = X86_VMOVMSKPS,
    [SIMD_VZERO] = X86_VZERO, [SIMD_VONES] = X86_VONES,
    [SIMD_VADD] = X86_VPADDD, [SIMD_VSUB] = X86_VPSUBD, [SIMD_VMUL] = X86_VPMULLD,
    [SIMD_VAND] = X86_VPAND, [SIMD_VOR] = X86_VPOR, [SIMD_VXOR] = X86_VPXOR,
    [SIMD_VSHL64] = X86_VPSLLVQ, [SIMD_VSHR64] = X86_VPSRLVQ,
    [SIMD_VSMIN] = X86_VPMINSD, [SIMD_VSMAX] = X86_VPMAXSD, [SIMD_VUMIN] = X86_VPMINUD, [SIMD_VUMAX] = X86_VPMAXUD,
    [SIMD_VEQ] = X86_VPCMPEQD, [SIMD_VSGT] = X86_VPCMPGTD,
    [SIMD_VADD16] = X86_VPADDW, [SIMD_VSUB16] = X86_VPSUBW, [SIMD_VSHUFFLE_BYTES] = X86_VPSHUFB,
    [SIMD_VMIXED_BYTE_PRODUCTS] = X86_VPMADDUBSW, [SIMD_VPAIR_PRODUCTS] = X86_VPMADDWD,
    [SIMD_VZIP_LOW] = X86_VPUNPCKLDQ, [SIMD_VZIP_HIGH] = X86_VPUNPCKHDQ,
    [SIMD_VQUAD] = X86_VEXTRACTI128,

    BOTH(ADD, VADD), BOTH(SUB, VSUB), BOTH(MUL, VMUL), BOTH(DIV, VDIV), BOTH(MIN, VMIN), BOTH(MAX, VMAX),
    BOTH(MUL_ADD, VFMADD), BOTH(SUB_MUL, VFNMADD), BOTH(MUL_SUB, VFMSUB), BOTH(SQRT, VSQRT),
    [SIMD_VSIGNED_TO_FLOAT] = X86_VCVTDQ2PS, [SIMD_VFLOAT_TO_SIGNED] = X86_VCVTTPS2DQ,

    [SIMD_VLOAD] = X86_VLOAD, [SIMD_VLOAD_BROADCAST] = X86_VLOAD_BROADCAST, [SIMD_VGATHER] = X86_VGATHER,
    [SIMD_VLOAD8] = X86_VLOAD8, [SIMD_VLOAD16] = X86_VLOAD16, [SIMD_VLOAD_HALVES] = X86_VLOAD_HALVES,
    [SIMD_VLOAD8_SIGNED] = X86_VLOAD8_SIGNED, [SIMD_VLOAD16_SIGNED] = X86_VLOAD16_SIGNED,
    [SIMD_VLOAD_QUAD] = X86_VLOAD_LOW, [SIMD_VSTORE_PIECE] = X86_VSTORE_PIECE,
    [SIMD_VSTORE] = X86_VSTORE, [SIMD_VSTORE_QUAD] = X86_VSTORE128, [SIMD_VSTORE_MASKED] = X86_VSTORE_MASKED,
    [SIMD_BARRIER] = X86_BARRIER, [SIMD_CALL] = X86_CALL, [SIMD_INVOKE] = X86_INVOKE, [SIMD_PROBE] = X86_PROBE,
    [SIMD_SYMBOL] = X86_SYMBOL, [SIMD_POOL] = X86_POOL, [SIMD_FLOAT_CONTROL] = X86_SWAP_MXCSR,
};

enum { ROUND_NEAREST = 8, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO }; /* all without an exception */
enum { COMPARE_EQUAL = 0, COMPARE_LESS = 1, COMPARE_LESS_EQUAL = 2, COMPARE_NOT_EQUAL = 4 };

/* Orders for vshufps, vpshufd, vpblendd, vpermq and vperm2i128. */
enum {
    EVEN_WORDS = 0x88, ODD_WORDS = 0xDD, LOW_PAIRS = 0x44, HIGH_PAIRS = 0xEE, ODD_LANES_DOWN = 0xF5, ODD_LANES = 0xAA,
    EVEN_PAIRS = 0x08, ODD_PAIRS = 0x0D, MIDDLE_PAIRS_SWAPPED = 0xD8, LOW_HALVES = 0x20
};

#define BOTH_WITH(NAME, OWN, number) [SIMD_VF##NAME] = {X86_##OWN##PS, number}, [SIMD_VD##NAME] = {X86_##OWN##PD, number}

/* Those that take an immediate besides. */
static const struct {
    uint16_t opcode;
    uint8_t immediate;
} with_immediate[SIMD_AFTER_LAST_OPCODE] = {
    BOTH_WITH(FLOOR, VROUND, ROUND_DOWN), BOTH_WITH(CEIL, VROUND, ROUND_UP), BOTH_WITH(TRUNC, VROUND, ROUND_TO_ZERO),
    BOTH_WITH(ROUND_EVEN, VROUND, ROUND_NEAREST),
    BOTH_WITH(EQ, VCMP, COMPARE_EQUAL), BOTH_WITH(NE, VCMP, COMPARE_NOT_EQUAL),
    BOTH_WITH(LT, VCMP, COMPARE_LESS), BOTH_WITH(LE, VCMP, COMPARE_LESS_EQUAL),
    [SIMD_VLOW_PAIRS] = {X86_VSHUFPS, LOW_PAIRS}, [SIMD_VHIGH_PAIRS] = {X86_VSHUFPS, HIGH_PAIRS},
    [SIMD_VEVEN] = {X86_VSHUFPS, EVEN_WORDS}, [SIMD_VODD] = {X86_VSHUFPS, ODD_WORDS},
};
// clang-format on

/* Orders for vpshufb: the low byte of each word, and the low two bytes of two words and of the next two. */
enum { LOW_BYTES = 0x0C080400, FIRST_PAIRS = 0x05040100, NEXT_PAIRS = 0x0D0C0908 };

static void shift(SimdBuilder *out, uint32_t by_immediate, uint32_t by_vector, const MirOperand *sources) {
    simd_emit(out, sources[1].kind == MIR_IMMEDIATE ? by_immediate : by_vector, X86_YMM, sources, 2);
}

/* The widening multiplies take the even lanes, so the odd ones need a second. */
static void multiply_high(SimdBuilder *out, uint32_t opcode, const MirOperand *sources) {
    const MirOperand down = mir_immediate(ODD_LANES_DOWN);
    const MirOperand even = EMIT_VECTOR(out, opcode, sources[0], sources[1]);
    const MirOperand odd_left = EMIT_VECTOR(out, X86_VPSHUFD, sources[0], down);
    const MirInstruction *const right = mir_definition(out->function, sources[1]);
    const uint32_t *const words =
        right->opcode == MIR_CONSTANT ? &out->function->pool.items[right->sources[0].value] : NULL;
    const bool is_splat = words && memcmp(words, words + 1, X86_VECTOR_BYTES - sizeof *words) == 0;
    const MirOperand odd_right = is_splat ? sources[1] : EMIT_VECTOR(out, X86_VPSHUFD, sources[1], down);
    const MirOperand odd = EMIT_VECTOR(out, opcode, odd_left, odd_right);
    EMIT_VECTOR(out, X86_VPBLENDD, EMIT_VECTOR(out, X86_VPSHUFD, even, down), odd, mir_immediate(ODD_LANES));
}

static void widen(SimdBuilder *out, uint32_t opcode, const MirOperand *sources) {
    const MirOperand order = mir_immediate(sources[1].value ? ODD_PAIRS : EVEN_PAIRS);
    EMIT_VECTOR(out, opcode, EMIT_VECTOR(out, X86_VPERMQ, sources[0], order));
}

static void narrow(SimdBuilder *out, uint32_t opcode, const MirOperand *sources) {
    const MirOperand first = EMIT_VECTOR(out, opcode, sources[0]);
    const MirOperand second = EMIT_VECTOR(out, opcode, sources[1]);
    const MirOperand both = EMIT_VECTOR(out, X86_VPERM2I128, first, second, mir_immediate(LOW_HALVES));
    EMIT_VECTOR(out, X86_VPERMQ, both, mir_immediate(MIDDLE_PAIRS_SWAPPED));
}

/* From 2^31 on, the signed conversion gives the sign bit alone, which chooses a second one. */
static void floats_to_unsigned(SimdBuilder *out, MirOperand floats) {
    enum { FLOAT_2_31 = 0x4F000000 };
    const MirOperand small = EMIT_VECTOR(out, X86_VCVTTPS2DQ, floats);
    const MirOperand low_bits =
        EMIT_VECTOR(out, X86_VCVTTPS2DQ, simd_with_word(out, X86_VSUBPS, floats, FLOAT_2_31));
    EMIT_VECTOR(out, X86_VBLENDVPS, small, EMIT_VECTOR(out, X86_VPOR, small, low_bits), small);
}

static void halves_to_floats(SimdBuilder *out, MirOperand words) {
    const MirOperand fours =
        EMIT_VECTOR(out, X86_VPSHUFB, words, simd_splat_pair(out, FIRST_PAIRS, NEXT_PAIRS));
    EMIT_VECTOR(out, X86_VCVTPH2PS, EMIT_VECTOR(out, X86_VPERMQ, fours, mir_immediate(EVEN_PAIRS)));
}

static MirOperand swap_quads(SimdBuilder *out, MirOperand vector) {
    return EMIT_VECTOR(out, X86_VPERM2I128, vector, vector, mir_immediate(1));
}

/* What stays within quads, or moves them whole, is quicker than vpermd. */
static void permute(SimdBuilder *out, MirOperand vector, uint32_t order) {
    enum { QUADS_SWAPPED = 0x32107654, QUAD_BITS = 0x4444, PAIRS_SORTED = 0x76325410 };
    uint32_t lanes[X86_LANES], within = 0;
    for (uint32_t lane = 0; lane < X86_LANES; lane++) {
        lanes[lane] = order >> 4 * lane & (X86_LANES - 1);
        within |= lane < SIMD_QUAD_LANES ? lanes[lane] << 2 * lane : 0;
    }
    if (order == QUADS_SWAPPED)
        swap_quads(out, vector);
    else if (order == PAIRS_SORTED)
        EMIT_VECTOR(out, X86_VPERMQ, vector, mir_immediate(MIDDLE_PAIRS_SWAPPED));
    else if (!(order & QUAD_BITS) && order >> 16 == ((order & UINT16_MAX) | QUAD_BITS))
        EMIT_VECTOR(out, X86_VPSHUFD, vector, mir_immediate(within));
    else if (!order)
        EMIT_VECTOR(out, X86_VPBROADCASTD, vector);
    else
        EMIT_VECTOR(out, X86_VPERMD, simd_constant(out, lanes), vector);
}

/* Packs the low bytes, or pairs of bytes, of each half of a vector, and then the two halves. */
static void store_narrow(SimdBuilder *out, uint32_t bytes, SimdAddress address, MirOperand vector) {
    const MirOperand byte_order = simd_splat_pair(out, bytes == 1 ? LOW_BYTES : FIRST_PAIRS, NEXT_PAIRS);
    const MirOperand word_order =
        simd_constant(out, (const uint32_t[X86_LANES]){0, bytes == 1 ? 4 : 1, 4, 5});
    const MirOperand packed =
        EMIT_VECTOR(out, X86_VPERMD, word_order, EMIT_VECTOR(out, X86_VPSHUFB, vector, byte_order));
    if (bytes == 1)
        EMIT_EFFECT(out, X86_VSTORE64, ADDRESS_SOURCES(address), packed);
    else
        EMIT_EFFECT(out, X86_VSTORE128, ADDRESS_SOURCES(address), packed, mir_immediate(0));
}

static void jump_if_all(SimdBuilder *out, const MirOperand *sources) {
    EMIT_EFFECT(out, X86_JUMP_IF, mir_immediate(X86_EQUAL), EMIT_WORD(out, X86_VMOVMSKPS, sources[0]),
                mir_immediate((1 << X86_LANES) - 1), sources[1], sources[2]);
}

static void add_immediate(SimdBuilder *out, const MirInstruction *instruction) {
    MirOperand sources[3] = {instruction->sources[0], instruction->sources[instruction->source_count - 1]};
    sources[instruction->source_count] = mir_immediate(with_immediate[instruction->opcode].immediate);
    simd_emit(out, with_immediate[instruction->opcode].opcode, X86_YMM, sources,
              instruction->source_count + 1);
}

void x86_select(SimdBuilder *out, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case SIMD_JUMP_ALL: jump_if_all(out, sources); break;
    case SIMD_VUMUL_HIGH: multiply_high(out, X86_VPMULUDQ, sources); break;
    case SIMD_VSMUL_HIGH: multiply_high(out, X86_VPMULDQ, sources); break;
    case SIMD_VAND_NOT: EMIT_VECTOR(out, X86_VPANDN, sources[1], sources[0]); break;
    case SIMD_VSHL: shift(out, X86_VPSLLD, X86_VPSLLVD, sources); break;
    case SIMD_VSHR: shift(out, X86_VPSRLD, X86_VPSRLVD, sources); break;
    case SIMD_VSAR: shift(out, X86_VPSRAD, X86_VPSRAVD, sources); break;
    case SIMD_VSELECT: EMIT_VECTOR(out, X86_VBLENDVPS, sources[2], sources[1], sources[0]); break;
    case SIMD_VSHUFFLE: EMIT_VECTOR(out, X86_VPERMD, sources[1], sources[0]); break;
    case SIMD_VPERMUTE: permute(out, sources[0], sources[1].value); break;

    case SIMD_VPACKED_TO_FLOAT:
        EMIT_VECTOR(out, X86_VCVTPH2PS, sources[1].value ? swap_quads(out, sources[0]) : sources[0]);
        break;
    case SIMD_VFLOAT_TO_PACKED: EMIT_VECTOR(out, X86_VCVTPS2PH, sources[0], mir_immediate(0)); break;
    case SIMD_VFLOAT_TO_UNSIGNED: floats_to_unsigned(out, sources[0]); break;
    case SIMD_VHALF_TO_FLOAT: halves_to_floats(out, sources[0]); break;
    case SIMD_VFLOAT_TO_HALF:
        EMIT_VECTOR(out, X86_VPMOVZXWD, EMIT_VECTOR(out, X86_VCVTPS2PH, sources[0], mir_immediate(0)));
        break;
    case SIMD_VSIGNED_TO_DOUBLE: widen(out, X86_VCVTDQ2PD, sources); break;
    case SIMD_VFLOAT_TO_DOUBLE: widen(out, X86_VCVTPS2PD, sources); break;
    case SIMD_VDOUBLE_TO_SIGNED: narrow(out, X86_VCVTTPD2DQ, sources); break;
    case SIMD_VDOUBLE_TO_FLOAT: narrow(out, X86_VCVTPD2PS, sources); break;
    case SIMD_VLOAD_INTO_QUAD:
        simd_emit(out, X86_VLOAD_HIGH, X86_YMM, sources, SIMD_AFTER_ADDRESS + 1);
        break;
    case SIMD_VSTORE_HALVES:
        EMIT_EFFECT(out, X86_VSTORE128, ADDRESS_SOURCES(simd_address_of(instruction)),
                    EMIT_VECTOR(out, X86_VCVTPS2PH, sources[SIMD_AFTER_ADDRESS], mir_immediate(0)),
                    mir_immediate(0));
        break;
    case SIMD_VSTORE8: store_narrow(out, 1, simd_address_of(instruction), sources[SIMD_AFTER_ADDRESS]); break;
    case SIMD_VSTORE16:
        store_narrow(out, 2, simd_address_of(instruction), sources[SIMD_AFTER_ADDRESS]);
        break;
    default: add_immediate(out, instruction); break;
    }
}
