/* Float and double arithmetic, conversions, 64-bit integers, and integer division, which goes through
 * doubles. All of it is done in vector registers, uniform or not. */
#include "codegen/simd/vectorizer.h"

/* The instruction on floats that does a lowered one; that on doubles is the next opcode. */
// clang-format off
static const uint16_t direct[MIR_FIRST_TARGET_OPCODE] = {
    [MIR_FADD] = SIMD_VFADD, [MIR_FSUB] = SIMD_VFSUB, [MIR_FMUL] = SIMD_VFMUL, [MIR_FDIV] = SIMD_VFDIV,
    [MIR_FMA] = SIMD_VFMUL_ADD, [MIR_FMAD] = SIMD_VFMUL_ADD, [MIR_FNEG] = SIMD_VFNEG, [MIR_FABS] = SIMD_VFABS,
    [MIR_FMIN] = SIMD_VFMIN, [MIR_FMAX] = SIMD_VFMAX, [MIR_SQRT] = SIMD_VFSQRT,
    [MIR_FLOOR] = SIMD_VFFLOOR, [MIR_CEIL] = SIMD_VFCEIL, [MIR_TRUNC] = SIMD_VFTRUNC,
    [MIR_ROUND_EVEN] = SIMD_VFROUND_EVEN,
    [MIR_FEQ] = SIMD_VFEQ, [MIR_FNE] = SIMD_VFNE, [MIR_FLT] = SIMD_VFLT, [MIR_FLE] = SIMD_VFLE,
};
// clang-format on

/* The high word of 2^52, whose low word counts in ones; and the float 2^16. */
enum { HIGH_WORD_OF_2_52 = 0x43300000, FLOAT_2_16 = 0x47800000 };

bool simd_is_float_arithmetic(uint32_t opcode) {
    switch (opcode) {
    case MIR_CALL:
    case MIR_SIGNED_TO_FLOAT:
    case MIR_UNSIGNED_TO_FLOAT:
    case MIR_FLOAT_TO_SIGNED:
    case MIR_FLOAT_TO_UNSIGNED:
    case MIR_FLOAT_TO_DOUBLE:
    case MIR_DOUBLE_TO_FLOAT:
    case MIR_HALF_TO_FLOAT:
    case MIR_FLOAT_TO_HALF:
    case MIR_PACK:
    case MIR_LOW:
    case MIR_HIGH: return true;
    default: return direct[opcode];
    }
}

static bool is_double(const Simd *simd, MirOperand operand) {
    return simd_bits(simd, operand) == 64;
}

static SimdDoubles pack(SimdBuilder *out, MirOperand low, MirOperand high) {
    const MirOperand first = EMIT_VECTOR(out, SIMD_VZIP_LOW, low, high);
    return (SimdDoubles){{first, EMIT_VECTOR(out, SIMD_VZIP_HIGH, low, high)}};
}

static SimdDoubles widen(SimdBuilder *out, uint32_t opcode, MirOperand words) {
    const MirOperand first = EMIT_VECTOR(out, opcode, words, mir_immediate(0));
    return (SimdDoubles){{first, EMIT_VECTOR(out, opcode, words, mir_immediate(1))}};
}

static MirOperand narrow(SimdBuilder *out, uint32_t opcode, SimdDoubles doubles) {
    return EMIT_VECTOR(out, opcode, doubles.halves[0], doubles.halves[1]);
}

static SimdDoubles by_halves(SimdBuilder *out, uint32_t opcode, SimdDoubles left, SimdDoubles right) {
    for (uint32_t half = 0; half < 2; half++)
        left.halves[half] = EMIT_VECTOR(out, opcode, left.halves[half], right.halves[half]);
    return left;
}

static SimdDoubles with_bias(SimdBuilder *out, uint32_t opcode, SimdDoubles doubles) {
    const MirOperand bias = simd_splat_pair(out, 0, HIGH_WORD_OF_2_52);
    return by_halves(out, opcode, doubles, (SimdDoubles){{bias, bias}});
}

static SimdDoubles integers_to_doubles(Simd *simd, MirOperand operand, bool is_signed) {
    SimdBuilder *const out = simd->out;
    const MirOperand words = simd_vector(simd, operand);
    if (is_signed || simd_largest(simd, operand) <= INT32_MAX)
        return widen(out, SIMD_VSIGNED_TO_DOUBLE, words);
    return with_bias(out, SIMD_VDSUB, pack(out, words, simd_splat(out, HIGH_WORD_OF_2_52)));
}

static MirOperand doubles_to_integers(SimdBuilder *out, SimdDoubles doubles, bool is_signed) {
    if (is_signed)
        return narrow(out, SIMD_VDOUBLE_TO_SIGNED, doubles);
    for (uint32_t half = 0; half < 2; half++)
        doubles.halves[half] = EMIT_VECTOR(out, SIMD_VDTRUNC, doubles.halves[half]);
    return narrow(out, SIMD_VEVEN, with_bias(out, SIMD_VDADD, doubles));
}

static MirOperand integers_to_floats(Simd *simd, MirOperand operand, bool is_signed) {
    SimdBuilder *const out = simd->out;
    const MirOperand words = simd_vector(simd, operand);
    if (is_signed || simd_largest(simd, operand) <= INT32_MAX)
        return EMIT_VECTOR(out, SIMD_VSIGNED_TO_FLOAT, words);
    if (simd_has(out, SIMD_VUNSIGNED_TO_FLOAT))
        return EMIT_VECTOR(out, SIMD_VUNSIGNED_TO_FLOAT, words);
    const MirOperand low =
        EMIT_VECTOR(out, SIMD_VSIGNED_TO_FLOAT, simd_with_word(out, SIMD_VAND, words, UINT16_MAX));
    const MirOperand high =
        EMIT_VECTOR(out, SIMD_VSIGNED_TO_FLOAT, EMIT_VECTOR(out, SIMD_VSHR, words, mir_immediate(16)));
    return EMIT_VECTOR(out, SIMD_VFMUL_ADD, high, simd_splat(out, FLOAT_2_16), low);
}

/* The dividend's further half outweighs the error of the reciprocal, which is the same in all lanes. */
static MirOperand divide_by_agreed(Simd *simd, const MirOperand *sources) {
    enum { HIGH_WORD_OF_ONE = 0x3FF00000 };
    SimdBuilder *const out = simd->out;
    const MirOperand divisor = integers_to_doubles(simd, sources[1], false).halves[0];
    const MirOperand inverse =
        EMIT_VECTOR(out, SIMD_VDDIV, simd_splat_pair(out, 0, HIGH_WORD_OF_ONE), divisor);
    const MirOperand words = simd_vector(simd, sources[0]);
    const SimdDoubles biased = pack(out, words, simd_splat(out, HIGH_WORD_OF_2_52));
    const MirOperand bias =
        simd_splat_pair(out, UINT32_MAX, HIGH_WORD_OF_2_52 - 1); /* a half less than that */
    const SimdDoubles dividends = by_halves(out, SIMD_VDSUB, biased, (SimdDoubles){{bias, bias}});
    return doubles_to_integers(out, by_halves(out, SIMD_VDMUL, dividends, (SimdDoubles){{inverse, inverse}}),
                               false);
}

/* With bits to spare in the dividend, rounding the quotient never reaches the next integer. */
static MirOperand divide(Simd *simd, const MirOperand *sources, bool is_signed) {
    enum { LARGEST_FOR_FLOATS = (1 << 23) - 1 };
    SimdBuilder *const out = simd->out;
    if (simd_largest(simd, sources[0]) <= LARGEST_FOR_FLOATS) {
        const MirOperand dividends = integers_to_floats(simd, sources[0], true);
        const MirOperand divisors = integers_to_floats(simd, sources[1], is_signed);
        return EMIT_VECTOR(out, SIMD_VFLOAT_TO_SIGNED, EMIT_VECTOR(out, SIMD_VFDIV, dividends, divisors));
    }
    if (!is_signed && lanes_agree(simd_shape(simd, sources[1])))
        return divide_by_agreed(simd, sources);
    const SimdDoubles dividends = integers_to_doubles(simd, sources[0], is_signed);
    const SimdDoubles divisors = integers_to_doubles(simd, sources[1], is_signed);
    return doubles_to_integers(out, by_halves(out, SIMD_VDDIV, dividends, divisors), is_signed);
}

/* Stores the b64 sources of an instruction, from number `first`, where a call finds them. */
static void pass_doubles(Simd *simd, const MirInstruction *instruction, uint32_t first) {
    SimdAddress place = simd_at(mir_physical(SIMD_FRAME), SIMD_FRAME_CALL);
    for (uint32_t index = first; index < instruction->source_count; index++)
        for (uint32_t half = 0; half < 2; half++, place.displacement += simd->vector_bytes)
            EMIT_EFFECT(simd->out, SIMD_VSTORE, ADDRESS_SOURCES(place),
                        simd_doubles(simd, instruction->sources[index]).halves[half]);
}

static SimdDoubles returned_doubles(Simd *simd) {
    const SimdAddress place = simd_at(mir_physical(SIMD_FRAME), SIMD_FRAME_CALL);
    const MirOperand first = EMIT_VECTOR(simd->out, SIMD_VLOAD, ADDRESS_SOURCES(place));
    return (SimdDoubles){{first, EMIT_VECTOR(simd->out, SIMD_VLOAD,
                                             ADDRESS_SOURCES(simd_displaced(place, simd->vector_bytes)))}};
}

static SimdDoubles call(Simd *simd, const MirInstruction *instruction) {
    pass_doubles(simd, instruction, 1);
    EMIT_EFFECT(simd->out, SIMD_CALL, instruction->sources[0]);
    return returned_doubles(simd);
}

/* No vector unit divides 64-bit integers. A divisor of zero becomes one. */
static SimdDoubles divide_by_lane(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    pass_doubles(simd, instruction, 0);
    const MirOperand offset = simd_new_variable(out, MIR_B64);
    const MirOperand one = simd_in_register(out, mir_immediate(1), MIR_B64);
    simd_assign(out, offset, simd_in_register(out, mir_immediate(0), MIR_B64));
    MirBlock *const header = simd_begin_loop(out);
    const SimdAddress place = {mir_physical(SIMD_FRAME), offset, 1, SIMD_FRAME_CALL};
    const MirOperand dividend = EMIT_LONG(out, SIMD_LOAD64, ADDRESS_SOURCES(place));
    const MirOperand given =
        EMIT_LONG(out, SIMD_LOAD64, ADDRESS_SOURCES(simd_displaced(place, 2 * simd->vector_bytes)));
    const MirOperand divisor =
        EMIT_LONG(out, SIMD_CHOOSE, mir_immediate(SIMD_EQUAL), given, mir_immediate(0), one, given);
    EMIT_EFFECT(out, SIMD_STORE64, ADDRESS_SOURCES(place), EMIT_LONG(out, MIR_UDIV, dividend, divisor));
    const MirOperand next = EMIT_LONG(out, MIR_ADD, offset, mir_immediate(sizeof(uint64_t)));
    simd_assign(out, offset, next);
    simd_end_loop(out, header, (SimdComparison){SIMD_BELOW, next, mir_immediate(2 * simd->vector_bytes)});
    return returned_doubles(simd);
}

static SimdDoubles shift(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    const MirOperand counts = simd_vector(simd, instruction->sources[1]);
    return by_halves(out, instruction->opcode == MIR_SHL ? SIMD_VSHL64 : SIMD_VSHR64,
                     simd_doubles(simd, instruction->sources[0]), pack(out, counts, simd_splat(out, 0)));
}

/* Takes the negation off an operand, if it has one. */
static bool strip_negation(const Simd *simd, MirOperand *operand) {
    const MirInstruction *const definition = mir_definition(simd->lowered, *operand);
    const bool is_negation = definition && definition->opcode == MIR_FNEG;
    if (is_negation)
        *operand = definition->sources[0];
    return is_negation;
}

/* What stands for an optional opcode on floats, or the one after it on doubles. */
static MirOperand spell_out(SimdBuilder *out, uint32_t opcode, bool doubles, const MirOperand *sources) {
    const uint32_t sign_bit = 0x80000000;
    if (opcode == SIMD_VFNE)
        return simd_not(out, EMIT_VECTOR(out, SIMD_VFEQ + doubles, sources[0], sources[1]));
    const uint32_t flip = opcode == SIMD_VFABS ? UINT32_MAX : 0;
    const MirOperand bits = simd_splat_pair(out, (doubles ? 0 : sign_bit) ^ flip, sign_bit ^ flip);
    return EMIT_VECTOR(out, flip ? SIMD_VAND : SIMD_VXOR, sources[0], bits);
}

/* One instruction on floats, or on one half of doubles. */
static MirOperand arithmetic(Simd *simd, const MirInstruction *instruction, uint32_t half) {
    SimdBuilder *const out = simd->out;
    const bool doubles = is_double(simd, instruction->sources[0]);
    uint32_t opcode = direct[instruction->opcode];
    MirOperand sources[3] = {0};
    memcpy(sources, instruction->sources, instruction->source_count * sizeof(MirOperand));
    if (opcode == SIMD_VFMUL_ADD && (strip_negation(simd, &sources[0]) || strip_negation(simd, &sources[1])))
        opcode = SIMD_VFSUB_MUL;
    else if (opcode == SIMD_VFMUL_ADD && simd_has(out, SIMD_VFMUL_SUB) && strip_negation(simd, &sources[2]))
        opcode = SIMD_VFMUL_SUB;
    for (uint32_t index = 0; index < instruction->source_count; index++)
        sources[index] =
            doubles ? simd_doubles(simd, sources[index]).halves[half] : simd_vector(simd, sources[index]);
    if ((mir_facts(&simd_target, opcode)->properties & MIR_OPTIONAL) && !simd_has(out, opcode + doubles))
        return spell_out(out, opcode, doubles, sources);
    return simd_emit(out, opcode + doubles, SIMD_VECTOR, sources, instruction->source_count);
}

static SimdDoubles to_doubles(Simd *simd, const MirInstruction *instruction) {
    const MirOperand source = instruction->sources[0];
    switch (instruction->opcode) {
    case MIR_COPY: return simd_doubles(simd, source);
    case MIR_CALL: return call(simd, instruction);
    case MIR_UDIV: return divide_by_lane(simd, instruction);
    case MIR_SHL:
    case MIR_SHR: return shift(simd, instruction);
    case MIR_SIGNED_TO_FLOAT: return integers_to_doubles(simd, source, true);
    case MIR_UNSIGNED_TO_FLOAT: return integers_to_doubles(simd, source, false);
    case MIR_FLOAT_TO_DOUBLE: return widen(simd->out, SIMD_VFLOAT_TO_DOUBLE, simd_vector(simd, source));
    case MIR_PACK: {
        const MirOperand low = simd_vector(simd, source);
        return pack(simd->out, low, simd_vector(simd, instruction->sources[1]));
    }
    default: {
        const MirOperand first = arithmetic(simd, instruction, 0);
        return (SimdDoubles){{first, arithmetic(simd, instruction, 1)}};
    }
    }
}

static MirOperand from_doubles(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    const SimdDoubles source = simd_doubles(simd, instruction->sources[0]);
    switch (instruction->opcode) {
    case MIR_LOW: return narrow(out, SIMD_VEVEN, source);
    case MIR_HIGH: return narrow(out, SIMD_VODD, source);
    case MIR_DOUBLE_TO_FLOAT: return narrow(out, SIMD_VDOUBLE_TO_FLOAT, source);
    case MIR_FLOAT_TO_SIGNED: return doubles_to_integers(out, source, true);
    case MIR_FLOAT_TO_UNSIGNED: return doubles_to_integers(out, source, false);
    default: return narrow(out, SIMD_VEVEN, to_doubles(simd, instruction)); /* a comparison */
    }
}

/* Packs each lane's low 16 bits into side 0, and its high ones into side 1. */
static MirOperand sort_halves(SimdBuilder *out, MirOperand words) {
    static const uint32_t within_quad[SIMD_QUAD_LANES] = {0x05040100, 0x0D0C0908, 0x07060302, 0x0F0E0B0A};
    const uint32_t side = out->function->lanes / 2;
    uint32_t bytes[SIMD_MOST_LANES] = {0}, lanes[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < out->function->lanes; lane++) {
        bytes[lane] = within_quad[lane % SIMD_QUAD_LANES];
        lanes[lane] = lane % side / 2 * SIMD_QUAD_LANES + lane / side * 2 + lane % 2;
    }
    return simd_permute(out, EMIT_VECTOR(out, SIMD_VSHUFFLE_BYTES, words, simd_constant(out, bytes)), lanes);
}

/* Both halves of a word share most of the work. Where all lanes agree, they are as good as packed. */
static MirOperand halves_to_floats(Simd *simd, MirOperand half) {
    SimdBuilder *const out = simd->out;
    const MirInstruction *const made =
        half.kind == MIR_VIRTUAL ? mir_register(simd->lowered, half)->definition : NULL;
    if (made && made->opcode == MIR_FLOAT_TO_HALF) {
        const MirOperand packed =
            EMIT_VECTOR(out, SIMD_VFLOAT_TO_PACKED, simd_vector(simd, made->sources[0]));
        return EMIT_VECTOR(out, SIMD_VPACKED_TO_FLOAT, packed, mir_immediate(0));
    }
    const bool is_high = made && made->opcode == MIR_SHR && mir_is_immediate(made->sources[1], 16);
    const MirOperand word = is_high ? made->sources[0] : half;
    const MirOperand words = simd_vector(simd, word);
    if (!lanes_agree(simd_shape(simd, word)))
        return EMIT_VECTOR(out, SIMD_VPACKED_TO_FLOAT, sort_halves(out, words), mir_immediate(is_high));
    uint32_t lanes[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        lanes[lane] = lane - lane % SIMD_QUAD_LANES + is_high;
    return simd_permute(out, EMIT_VECTOR(out, SIMD_VPACKED_TO_FLOAT, words, mir_immediate(0)), lanes);
}

static MirOperand on_words(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    const MirOperand source = instruction->sources[0];
    switch (instruction->opcode) {
    case MIR_SDIV: return divide(simd, instruction->sources, true);
    case MIR_UDIV: return divide(simd, instruction->sources, false);
    case MIR_SIGNED_TO_FLOAT: return integers_to_floats(simd, source, true);
    case MIR_UNSIGNED_TO_FLOAT: return integers_to_floats(simd, source, false);
    case MIR_FLOAT_TO_SIGNED: return EMIT_VECTOR(out, SIMD_VFLOAT_TO_SIGNED, simd_vector(simd, source));
    case MIR_FLOAT_TO_UNSIGNED: return EMIT_VECTOR(out, SIMD_VFLOAT_TO_UNSIGNED, simd_vector(simd, source));
    case MIR_HALF_TO_FLOAT: return halves_to_floats(simd, source);
    case MIR_FLOAT_TO_HALF: return EMIT_VECTOR(out, SIMD_VFLOAT_TO_HALF, simd_vector(simd, source));
    default: return arithmetic(simd, instruction, 0);
    }
}

void simd_float(Simd *simd, const MirInstruction *instruction) {
    const MirOperand result = instruction->results[0];
    if (is_double(simd, result))
        simd_define_doubles(simd, result, to_doubles(simd, instruction));
    else if (is_double(simd, instruction->sources[0]))
        simd_define(simd, result, from_doubles(simd, instruction));
    else
        simd_define(simd, result, on_words(simd, instruction));
}
