/* Selects AArch64 instructions for vector machine IR, and fits immediates and addresses to what they can
 * hold. */
#include "codegen/simd/abi.h"
#include "target/aarch64/encoder.h"

// clang-format off
#define BOTH(NAME, OWN) [SIMD_VF##NAME] = A64_##OWN, [SIMD_VD##NAME] = A64_##OWN##_2D

const uint16_t a64_direct[SIMD_AFTER_LAST_OPCODE] = {
    [MIR_UDIV] = A64_UDIV, [MIR_SHL] = A64_LSL, [MIR_SHR] = A64_LSR, [MIR_SAR] = A64_ASR, [SIMD_ADDRESS] = A64_ADDRESS,
    [SIMD_VBROADCAST] = A64_DUP, [SIMD_VFIRST] = A64_FMOV_W, [SIMD_VLANE] = A64_UMOV,
    [SIMD_VZERO] = A64_VZERO, [SIMD_VONES] = A64_VONES,
    [SIMD_VADD] = A64_VADD, [SIMD_VSUB] = A64_VSUB, [SIMD_VMUL] = A64_VMUL,
    [SIMD_VAND] = A64_VAND, [SIMD_VNOT] = A64_VMVN, [SIMD_VAND_NOT] = A64_VBIC, [SIMD_VSHL64] = A64_USHL_2D,
    [SIMD_VSMIN] = A64_SMIN, [SIMD_VSMAX] = A64_SMAX, [SIMD_VUMIN] = A64_UMIN, [SIMD_VUMAX] = A64_UMAX,
    [SIMD_VEQ] = A64_CMEQ, [SIMD_VSGT] = A64_CMGT, [SIMD_VUGT] = A64_CMHI, [SIMD_VSELECT] = A64_SELECT,
    [SIMD_VADD16] = A64_ADD_8H, [SIMD_VSUB16] = A64_SUB_8H, [SIMD_VSUM_PAIR] = A64_SADDLP, [SIMD_VSHUFFLE_BYTES] = A64_TBL,
    [SIMD_VZIP_LOW] = A64_ZIP1, [SIMD_VZIP_HIGH] = A64_ZIP2, [SIMD_VLOW_PAIRS] = A64_ZIP1_2D,
    [SIMD_VHIGH_PAIRS] = A64_ZIP2_2D, [SIMD_VEVEN] = A64_UZP1, [SIMD_VODD] = A64_UZP2,

    BOTH(ADD, FADD), BOTH(SUB, FSUB), BOTH(MUL, FMUL), BOTH(DIV, FDIV), BOTH(MUL_ADD, FMLA), BOTH(SUB_MUL, FMLS),
    BOTH(NEG, FNEG), BOTH(ABS, FABS), BOTH(SQRT, FSQRT), BOTH(EQ, FCMEQ),
    BOTH(FLOOR, FRINTM), BOTH(CEIL, FRINTP), BOTH(TRUNC, FRINTZ), BOTH(ROUND_EVEN, FRINTN),
    [SIMD_VFMUL_ADD_LANE] = A64_FMLA_LANE,
    [SIMD_VSIGNED_TO_FLOAT] = A64_SCVTF, [SIMD_VUNSIGNED_TO_FLOAT] = A64_UCVTF,
    [SIMD_VFLOAT_TO_SIGNED] = A64_FCVTZS, [SIMD_VFLOAT_TO_UNSIGNED] = A64_FCVTZU,

    [SIMD_BARRIER] = A64_BARRIER, [SIMD_CALL] = A64_CALL, [SIMD_INVOKE] = A64_INVOKE,
    [SIMD_SYMBOL] = A64_SYMBOL, [SIMD_POOL] = A64_POOL_ADDRESS, [SIMD_FLOAT_CONTROL] = A64_SWAP_FPCR,
};

/* An access, and up to two instructions that widen what it loads or narrow what it stores. */
static const struct {
    uint16_t opcode, steps[2];
} accesses[SIMD_AFTER_LAST_OPCODE] = {
    [SIMD_LOAD8] = {A64_LDRB, {0}}, [SIMD_LOAD16] = {A64_LDRH, {0}},
    [SIMD_LOAD32] = {A64_LDR_W, {0}}, [SIMD_LOAD64] = {A64_LDR_X, {0}},
    [SIMD_LOAD8_SIGNED] = {A64_LDRSB, {0}}, [SIMD_LOAD16_SIGNED] = {A64_LDRSH, {0}},
    [SIMD_STORE8] = {A64_STRB, {0}}, [SIMD_STORE16] = {A64_STRH, {0}},
    [SIMD_STORE32] = {A64_STR_W, {0}}, [SIMD_STORE64] = {A64_STR_X, {0}},
    [SIMD_VLOAD] = {A64_LDR_Q, {0}}, [SIMD_VLOAD_QUAD] = {A64_LDR_Q, {0}}, 
    [SIMD_VLOAD8] = {A64_LDR_S, {A64_UXTL_8H, A64_UXTL_4S}}, [SIMD_VLOAD16] = {A64_LDR_D, {A64_UXTL_4S}},
    [SIMD_VLOAD8_SIGNED] = {A64_LDR_S, {A64_SXTL_8H, A64_SXTL_4S}}, [SIMD_VLOAD16_SIGNED] = {A64_LDR_D, {A64_SXTL_4S}},
    [SIMD_VLOAD_HALVES] = {A64_LDR_D, {A64_FCVTL_4S}}, [SIMD_VSTORE_HALVES] = {A64_STR_D, {A64_FCVTN_4H}},
    [SIMD_VSTORE] = {A64_STR_Q, {0}}, [SIMD_VSTORE_QUAD] = {A64_STR_Q, {0}},
    [SIMD_VSTORE8] = {A64_STR_S, {A64_XTN_4H, A64_XTN_8B}}, [SIMD_VSTORE16] = {A64_STR_D, {A64_XTN_4H}},
};
// clang-format on

static uint32_t class_of(const SimdBuilder *out, MirOperand operand) {
    return operand.kind != MIR_VIRTUAL ? MIR_B64
           : operand.low_bits          ? MIR_B32
                                       : mir_register(out->function, operand)->class;
}

/* The sources of what defines an operand, if that has this opcode and is in this block; or NULL. */
static const MirOperand *sources_of(const SimdBuilder *out, MirOperand operand, uint32_t opcode) {
    const MirInstruction *const definition = mir_definition(out->function, operand);
    return definition && definition->opcode == opcode && definition->block == out->block ? definition->sources
                                                                                         : NULL;
}

/* ---- General registers ---- */

static bool is_small(MirOperand immediate) {
    return immediate.value <= A64_LARGEST_NUMBER || -immediate.value <= A64_LARGEST_NUMBER;
}

/* An immediate that does not fit gets a register, which may then leave its loop. */
static MirOperand fitted(SimdBuilder *out, MirOperand left, MirOperand right, bool fits) {
    return right.kind == MIR_IMMEDIATE && !fits ? EMIT_VALUE(out, MIR_COPY, class_of(out, left), right)
                                                : right;
}

static void binary(SimdBuilder *out, uint32_t opcode, const MirOperand *sources) {
    const uint32_t class = class_of(out, sources[0]);
    const bool fits = opcode == A64_ADD || opcode == A64_SUB
                          ? is_small(sources[1])
                          : opcode != A64_MUL && a64_is_mask((int32_t)sources[1].value, class == MIR_B64);
    EMIT_VALUE(out, opcode, class, sources[0], fitted(out, sources[0], sources[1], fits));
}

static void with_comparison(SimdBuilder *out, uint32_t opcode, const MirInstruction *instruction) {
    MirOperand sources[SIMD_IF_FALSE + 1];
    memcpy(sources, instruction->sources, instruction->source_count * sizeof *sources);
    sources[SIMD_RIGHT] = fitted(out, sources[SIMD_LEFT], sources[SIMD_RIGHT], is_small(sources[SIMD_RIGHT]));
    simd_emit(out, opcode,
              instruction->result_count ? class_of(out, instruction->results[0]) : SIMD_NO_RESULT, sources,
              instruction->source_count);
}

/* ---- Memory ---- */

static MirOperand in_one_register(SimdBuilder *out, SimdAddress address) {
    const MirOperand *const shifted = sources_of(out, address.index, A64_LSL);
    if (shifted && shifted[1].kind == MIR_IMMEDIATE && shifted[1].value < 16) {
        address.index = shifted[0];
        address.scale <<= shifted[1].value;
    }
    if (address.index.kind != MIR_NONE)
        address = simd_at(EMIT_LONG(out, A64_ADDRESS, address.base, address.index,
                                    mir_immediate(address.scale), mir_immediate(0)),
                          address.displacement);
    return address.displacement ? EMIT_LONG(out, A64_ADDRESS, ADDRESS_SOURCES(address)) : address.base;
}

/* Scalars mostly share a base and a displacement, as in a gather; and vectors a base and an index. */
static SimdAddress fit_address(SimdBuilder *out, SimdAddress address, uint32_t bytes) {
    if (address.index.kind == MIR_NONE)
        return address;
    if (bytes < A64_VECTOR_BYTES && (address.scale == 1 || address.scale == bytes))
        return (SimdAddress){in_one_register(out, simd_at(address.base, address.displacement)), address.index,
                             address.scale, 0};
    return simd_at(in_one_register(out, simd_displaced(address, -address.displacement)),
                   address.displacement);
}

static MirOperand resize(SimdBuilder *out, const uint16_t steps[2], MirOperand value) {
    for (uint32_t index = 0; index < 2 && steps[index]; index++)
        value = EMIT_VECTOR(out, steps[index], value);
    return value;
}

static void access(SimdBuilder *out, const MirInstruction *instruction) {
    const uint32_t opcode = accesses[instruction->opcode].opcode;
    const uint16_t *const steps = accesses[instruction->opcode].steps;
    const SimdAddress address = fit_address(out, simd_address_of(instruction), a64_shapes[opcode].bytes);
    if (instruction->result_count)
        resize(out, steps,
               EMIT_VALUE(out, opcode, class_of(out, instruction->results[0]), ADDRESS_SOURCES(address)));
    else
        EMIT_EFFECT(out, opcode, ADDRESS_SOURCES(address),
                    resize(out, steps, instruction->sources[SIMD_AFTER_ADDRESS]));
}

static void store_piece(SimdBuilder *out, const MirInstruction *instruction) {
    MirOperand value = instruction->sources[SIMD_AFTER_ADDRESS];
    const uint32_t first = instruction->sources[SIMD_AFTER_ADDRESS + 1].value;
    const uint32_t bytes = instruction->sources[SIMD_AFTER_ADDRESS + 2].value;
    uint32_t opcode = bytes == SIMD_WORD_BYTES ? A64_STR_S : A64_STR_D;
    if (bytes > SIMD_WORD_BYTES && first) {
        value = EMIT_VECTOR(out, A64_ZIP2_2D, value, value);
    } else if (bytes < SIMD_WORD_BYTES || first) {
        opcode = accesses[SIMD_STORE8 + bytes / 2].opcode;
        value = EMIT_WORD(out, A64_UMOV, value, mir_immediate(first / SIMD_WORD_BYTES));
        if (first % SIMD_WORD_BYTES)
            value = EMIT_WORD(out, A64_LSR, value, mir_immediate(first % SIMD_WORD_BYTES * 8));
    }
    const SimdAddress address = fit_address(out, simd_address_of(instruction), bytes);
    EMIT_EFFECT(out, opcode, ADDRESS_SOURCES(address), value);
}

static void atomic(SimdBuilder *out, uint32_t opcode, const MirInstruction *instruction) {
    const MirOperand sources[] = {in_one_register(out, simd_address_of(instruction)),
                                  instruction->sources[SIMD_AFTER_ADDRESS],
                                  instruction->sources[instruction->source_count - 1]};
    simd_emit(out, opcode, class_of(out, instruction->results[0]), sources,
              1 + instruction->source_count - SIMD_AFTER_ADDRESS);
}

/* ---- Vectors ---- */

/* Folds a mask's four lanes into the 64 bits of a general register. */
static void jump_by_mask(SimdBuilder *out, bool all, const MirOperand *sources) {
    const MirOperand folded =
        EMIT_LONG(out, A64_FMOV_X, EMIT_VECTOR(out, all ? A64_UMINP : A64_UMAXP, sources[0], sources[0]));
    EMIT_EFFECT(out, A64_JUMP_IF, mir_immediate(all ? A64_EQ : A64_NE), folded,
                mir_immediate(all ? UINT32_MAX : 0), sources[1], sources[2]);
}

static void mask_bits(SimdBuilder *out, MirOperand mask) {
    const MirOperand bits =
        EMIT_VECTOR(out, A64_VAND, mask, simd_constant(out, (const uint32_t[A64_LANES]){1, 2, 4, 8}));
    EMIT_WORD(out, A64_FMOV_W, EMIT_VECTOR(out, A64_ADDV, bits));
}

/* The table is one of bytes, so each lane's number becomes those of its four. */
static void shuffle(SimdBuilder *out, const MirOperand *sources) {
    const MirOperand lanes = simd_with_word(out, A64_VAND, sources[1], A64_LANES - 1);
    const MirOperand firsts = simd_with_word(out, A64_VMUL, lanes, 0x04040404);
    EMIT_VECTOR(out, A64_TBL, sources[0], simd_with_word(out, A64_VADD, firsts, 0x03020100));
}

static void permute(SimdBuilder *out, MirOperand vector, uint32_t order) {
    uint32_t bytes[A64_LANES];
    for (uint32_t lane = 0; lane < A64_LANES; lane++)
        bytes[lane] = (order >> 4 * lane & (A64_LANES - 1)) * 0x04040404 + 0x03020100;
    EMIT_VECTOR(out, A64_TBL, vector, simd_constant(out, bytes));
}

static void shift_right(SimdBuilder *out, uint32_t by_immediate, uint32_t by_vector,
                        const MirOperand *sources) {
    if (sources[1].kind == MIR_IMMEDIATE)
        EMIT_VECTOR(out, by_immediate, sources[0], sources[1]);
    else /* only the lowest byte of a lane's count matters */
        EMIT_VECTOR(out, by_vector, sources[0], EMIT_VECTOR(out, A64_VNEG, sources[1]));
}

/* A count with bit 7 set would shift left. Range checks rest on the result being at most the value, whatever
 * the count. */
static void shift_right_logically(SimdBuilder *out, MirOperand value, MirOperand count) {
    if (count.kind != MIR_IMMEDIATE)
        count = simd_with_word(out, A64_UMIN, count, 32);
    shift_right(out, A64_USHR, A64_USHL, (const MirOperand[]){value, count});
}

/* Two shifts that fill a word between them, as in a rotation, are a shift and an insertion. */
static void either(SimdBuilder *out, const MirOperand *sources) {
    for (uint32_t side = 0; side < 2; side++) {
        const MirOperand *const left = sources_of(out, sources[side], A64_SHL);
        const MirOperand *const right = sources_of(out, sources[!side], A64_USHR);
        if (left && right && left[1].value + right[1].value == 32) {
            EMIT_VECTOR(out, A64_SRI, right[0], right[1], sources[side]);
            return;
        }
    }
    simd_emit(out, A64_VORR, SIMD_VECTOR, sources, 2);
}

/* The other of two sources, if one is `wanted`; or none. */
static MirOperand besides(const MirOperand *pair, MirOperand wanted) {
    return mir_same_operand(pair[0], wanted)   ? pair[1]
           : mir_same_operand(pair[1], wanted) ? pair[0]
                                               : mir_none();
}

/* Emits `(a & b) ^ other` in fewer instructions, if `other` is `c & ~a`, `a & c` or `c & (a ^ b)`. The first
 * chooses each bit, and the last gives the majority. */
static bool differ_from_product(SimdBuilder *out, MirOperand a, MirOperand b, MirOperand other) {
    const MirOperand *const cleared = sources_of(out, other, A64_VBIC);
    if (cleared && mir_same_operand(cleared[1], a)) {
        EMIT_VECTOR(out, A64_SELECT, a, b, cleared[0]);
        return true;
    }
    const MirOperand *const product = sources_of(out, other, A64_VAND);
    for (uint32_t side = 0; product && side < 2; side++) {
        const MirOperand *const difference = sources_of(out, product[side], A64_VEOR);
        if (mir_same_operand(product[side], a))
            EMIT_VECTOR(out, A64_VAND, a, EMIT_VECTOR(out, A64_VEOR, b, product[!side]));
        else if (difference && mir_same_operand(besides(difference, a), b))
            EMIT_VECTOR(out, A64_SELECT, product[side], product[!side], a);
        else
            continue;
        return true;
    }
    return false;
}

static void differ(SimdBuilder *out, const MirOperand *sources) {
    for (uint32_t side = 0; side < 2; side++) {
        const MirOperand *const product = sources_of(out, sources[side], A64_VAND);
        if (product && (differ_from_product(out, product[0], product[1], sources[!side]) ||
                        differ_from_product(out, product[1], product[0], sources[!side])))
            return;
    }
    simd_emit(out, A64_VEOR, SIMD_VECTOR, sources, 2);
}

/* A widening product of each half of the vectors, and an instruction that makes one vector of the two. */
static void multiply_long(SimdBuilder *out, uint32_t low_half, uint32_t high_half, uint32_t joins,
                          const MirOperand *sources) {
    const MirOperand low = simd_emit(out, low_half, SIMD_VECTOR, sources, 2);
    EMIT_VECTOR(out, joins, low, simd_emit(out, high_half, SIMD_VECTOR, sources, 2));
}

/* The machine's own minimum and maximum differ for NaNs and zeros. */
static void extreme(SimdBuilder *out, uint32_t greater, bool is_most, const MirOperand *sources) {
    EMIT_VECTOR(out, A64_SELECT, EMIT_VECTOR(out, greater, sources[!is_most], sources[is_most]), sources[0],
                sources[1]);
}

static void doubles_to_signed(SimdBuilder *out, const MirOperand *sources) {
    const MirOperand low = EMIT_VECTOR(out, A64_FCVTZS_2D, sources[0]);
    EMIT_VECTOR(out, A64_UZP1, low, EMIT_VECTOR(out, A64_FCVTZS_2D, sources[1]));
}

static void select_vector(SimdBuilder *out, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case SIMD_VINSERT: EMIT_VECTOR(out, A64_INS, sources[2], sources[1], sources[0]); break;
    case SIMD_VSTORE_PIECE: store_piece(out, instruction); break;
    case SIMD_VBITS: mask_bits(out, sources[0]); break;
    case SIMD_JUMP_ANY: jump_by_mask(out, false, sources); break;
    case SIMD_JUMP_ALL: jump_by_mask(out, true, sources); break;
    case SIMD_VUMUL_HIGH: multiply_long(out, A64_UMULL, A64_UMULL2, A64_UZP2, sources); break;
    case SIMD_VSMUL_HIGH: multiply_long(out, A64_SMULL, A64_SMULL2, A64_UZP2, sources); break;
    case SIMD_VSIGNED_BYTE_PRODUCTS:
        multiply_long(out, A64_SMULL_8H, A64_SMULL2_8H, A64_ADDP_8H, sources);
        break;
    case SIMD_VOR: either(out, sources); break;
    case SIMD_VXOR: differ(out, sources); break;
    case SIMD_VSHL:
        simd_emit(out, sources[1].kind == MIR_IMMEDIATE ? A64_SHL : A64_USHL, SIMD_VECTOR, sources, 2);
        break;
    case SIMD_VSHR: shift_right_logically(out, sources[0], sources[1]); break;
    case SIMD_VSAR: shift_right(out, A64_SSHR, A64_SSHL, sources); break;
    case SIMD_VSHR64: shift_right(out, 0, A64_USHL_2D, sources); break;
    case SIMD_VSHUFFLE: shuffle(out, sources); break;
    case SIMD_VPERMUTE: permute(out, sources[0], sources[1].value); break;

    case SIMD_VPACKED_TO_FLOAT:
        EMIT_VECTOR(out, sources[1].value ? A64_FCVTL2_4S : A64_FCVTL_4S, sources[0]);
        break;
    case SIMD_VFLOAT_TO_PACKED: EMIT_VECTOR(out, A64_FCVTN_4H, sources[0]); break;
    case SIMD_VFMIN: extreme(out, A64_FCMGT, false, sources); break;
    case SIMD_VDMIN: extreme(out, A64_FCMGT_2D, false, sources); break;
    case SIMD_VFMAX: extreme(out, A64_FCMGT, true, sources); break;
    case SIMD_VDMAX: extreme(out, A64_FCMGT_2D, true, sources); break;
    case SIMD_VFLT: EMIT_VECTOR(out, A64_FCMGT, sources[1], sources[0]); break;
    case SIMD_VDLT: EMIT_VECTOR(out, A64_FCMGT_2D, sources[1], sources[0]); break;
    case SIMD_VFLE: EMIT_VECTOR(out, A64_FCMGE, sources[1], sources[0]); break;
    case SIMD_VDLE: EMIT_VECTOR(out, A64_FCMGE_2D, sources[1], sources[0]); break;
    case SIMD_VHALF_TO_FLOAT: resize(out, (const uint16_t[]){A64_XTN_4H, A64_FCVTL_4S}, sources[0]); break;
    case SIMD_VFLOAT_TO_HALF: resize(out, (const uint16_t[]){A64_FCVTN_4H, A64_UXTL_4S}, sources[0]); break;
    case SIMD_VSIGNED_TO_DOUBLE:
        resize(out, (const uint16_t[]){sources[1].value ? A64_SXTL2 : A64_SXTL_2D, A64_SCVTF_2D}, sources[0]);
        break;
    case SIMD_VFLOAT_TO_DOUBLE:
        EMIT_VECTOR(out, sources[1].value ? A64_FCVTL2 : A64_FCVTL_2D, sources[0]);
        break;
    case SIMD_VDOUBLE_TO_SIGNED: doubles_to_signed(out, sources); break;
    case SIMD_VDOUBLE_TO_FLOAT:
        EMIT_VECTOR(out, A64_FCVTN2, sources[1], EMIT_VECTOR(out, A64_FCVTN_2S, sources[0]));
        break;
    case SIMD_VLOAD_BROADCAST:
        EMIT_VECTOR(out, A64_LD1R, in_one_register(out, simd_address_of(instruction)));
        break;
    default: access(out, instruction); break;
    }
}

void a64_select(SimdBuilder *out, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_ADD: binary(out, A64_ADD, sources); break;
    case MIR_SUB: binary(out, A64_SUB, sources); break;
    case MIR_MUL: binary(out, A64_MUL, sources); break;
    case MIR_AND: binary(out, A64_AND, sources); break;
    case MIR_OR: binary(out, A64_ORR, sources); break;
    case MIR_XOR: binary(out, A64_EOR, sources); break;
    case MIR_FENCE:
        simd_emit(out, instruction->flags & MIR_RELEASE ? A64_DMB : A64_DMB_LOADS, SIMD_NO_RESULT, NULL, 0);
        break;
    case SIMD_LOWEST_ONE: EMIT_WORD(out, A64_CLZ, EMIT_WORD(out, A64_RBIT, sources[0])); break;
    case SIMD_CLEAR_LOWEST:
        EMIT_WORD(out, A64_AND, sources[0], EMIT_WORD(out, A64_SUB, sources[0], mir_immediate(1)));
        break;
    case SIMD_SET: with_comparison(out, A64_SET, instruction); break;
    case SIMD_CHOOSE: with_comparison(out, A64_CSEL, instruction); break;
    case SIMD_JUMP_IF: with_comparison(out, A64_JUMP_IF, instruction); break;
    case SIMD_ATOMIC_ADD: atomic(out, A64_ATOMIC_ADD, instruction); break;
    case SIMD_ATOMIC_SWAP: atomic(out, A64_ATOMIC_SWAP, instruction); break;
    case SIMD_ATOMIC_COMPARE: atomic(out, A64_ATOMIC_COMPARE, instruction); break;
    case SIMD_PREFETCH: EMIT_EFFECT(out, A64_PRFM, in_one_register(out, simd_address_of(instruction))); break;
    case SIMD_PROBE:
        EMIT_EFFECT(out, A64_STR_W, ADDRESS_SOURCES(simd_at(mir_physical(A64_FRAME), SIMD_FRAME_CALL)),
                    EMIT_WORD(out, MIR_COPY, mir_immediate(1)));
        break;
    default: select_vector(out, instruction); break;
    }
}
