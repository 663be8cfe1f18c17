/* Selects float and double arithmetic, conversions, and integer division, which goes through doubles. All of
 * it is done in vector registers, uniform or not. */
#include "target/x86/selector.h"

/* The instruction on floats that does a lowered one; that on doubles is the next opcode. */
typedef struct {
    uint16_t opcode;
    bool has_immediate;
    uint8_t immediate;
} Direct;

enum { ROUND_QUIETLY = 8, ROUND_NEAREST = ROUND_QUIETLY, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO };
enum { COMPARE_EQUAL = 0, COMPARE_LESS = 1, COMPARE_LESS_EQUAL = 2, COMPARE_NOT_EQUAL = 4 };

static const Direct direct[MIR_FIRST_TARGET_OPCODE] = {
    [MIR_FADD] = {.opcode = X86_VADDPS},
    [MIR_FSUB] = {.opcode = X86_VSUBPS},
    [MIR_FMUL] = {.opcode = X86_VMULPS},
    [MIR_FDIV] = {.opcode = X86_VDIVPS},
    [MIR_FMA] = {.opcode = X86_VFMADDPS},
    [MIR_FMAD] = {.opcode = X86_VFMADDPS},
    [MIR_FMIN] = {.opcode = X86_VMINPS},
    [MIR_FMAX] = {.opcode = X86_VMAXPS},
    [MIR_SQRT] = {.opcode = X86_VSQRTPS},
    [MIR_FLOOR] = {X86_VROUNDPS, true, ROUND_DOWN},
    [MIR_CEIL] = {X86_VROUNDPS, true, ROUND_UP},
    [MIR_TRUNC] = {X86_VROUNDPS, true, ROUND_TO_ZERO},
    [MIR_ROUND_EVEN] = {X86_VROUNDPS, true, ROUND_NEAREST},
    [MIR_FEQ] = {X86_VCMPPS, true, COMPARE_EQUAL},
    [MIR_FNE] = {X86_VCMPPS, true, COMPARE_NOT_EQUAL},
    [MIR_FLT] = {X86_VCMPPS, true, COMPARE_LESS},
    [MIR_FLE] = {X86_VCMPPS, true, COMPARE_LESS_EQUAL},
};

/* Orders for vshufps, vpermq and vperm2i128. */
enum {
    EVEN_WORDS = 0x88,
    ODD_WORDS = 0xDD,
    EVEN_PAIRS = 0x08,
    ODD_PAIRS = 0x0D,
    MIDDLE_PAIRS_SWAPPED = 0xD8,
    LOW_HALVES = 0x20
};

/* The high word of 2^52, whose low word counts in ones; and the floats 2^16 and 2^31. */
enum { HIGH_WORD_OF_2_52 = 0x43300000, FLOAT_2_16 = 0x47800000, FLOAT_2_31 = 0x4F000000 };

static const uint32_t sign_bit = 0x80000000;

static bool is_double(const X86Selector *selector, MirOperand operand) {
    return x86_bits(selector, operand) == 64;
}

static MirOperand double_constant(X86Selector *selector, uint32_t high, uint32_t low) {
    return x86_constant(selector, (const uint32_t[]){low, high, low, high, low, high, low, high});
}

static X86Doubles pack(X86Selector *selector, MirOperand low, MirOperand high) {
    const MirOperand first = X86_VECTOR(selector, X86_VPUNPCKLDQ, low, high);
    return (X86Doubles){{first, X86_VECTOR(selector, X86_VPUNPCKHDQ, low, high)}};
}

static MirOperand words_of(X86Selector *selector, X86Doubles doubles, uint32_t which) {
    return X86_VECTOR(selector, X86_VSHUFPS, doubles.halves[0], doubles.halves[1], mir_immediate(which));
}

static X86Doubles widen(X86Selector *selector, uint32_t opcode, MirOperand words) {
    X86Doubles doubles;
    for (uint32_t half = 0; half < 2; half++) {
        const MirOperand four =
            X86_VECTOR(selector, X86_VPERMQ, words, mir_immediate(half ? ODD_PAIRS : EVEN_PAIRS));
        doubles.halves[half] = X86_VECTOR(selector, opcode, four);
    }
    return doubles;
}

static MirOperand narrow(X86Selector *selector, uint32_t opcode, X86Doubles doubles) {
    const MirOperand first = X86_VECTOR(selector, opcode, doubles.halves[0]);
    const MirOperand second = X86_VECTOR(selector, opcode, doubles.halves[1]);
    const MirOperand both = X86_VECTOR(selector, X86_VPERM2I128, first, second, mir_immediate(LOW_HALVES));
    return X86_VECTOR(selector, X86_VPERMQ, both, mir_immediate(MIDDLE_PAIRS_SWAPPED));
}

static X86Doubles on_both_halves(X86Selector *selector, uint32_t opcode, X86Doubles doubles,
                                 MirOperand second) {
    for (uint32_t half = 0; half < 2; half++)
        doubles.halves[half] = X86_VECTOR(selector, opcode, doubles.halves[half], second);
    return doubles;
}

static X86Doubles integers_to_doubles(X86Selector *selector, MirOperand operand, bool is_signed) {
    const MirOperand words = x86_vector(selector, operand);
    if (is_signed || x86_largest(selector, operand) <= INT32_MAX)
        return widen(selector, X86_VCVTDQ2PD, words);
    const X86Doubles biased = pack(selector, words, x86_splat(selector, HIGH_WORD_OF_2_52));
    return on_both_halves(selector, X86_VSUBPD, biased, double_constant(selector, HIGH_WORD_OF_2_52, 0));
}

static MirOperand doubles_to_integers(X86Selector *selector, X86Doubles doubles, bool is_signed) {
    if (is_signed)
        return narrow(selector, X86_VCVTTPD2DQ, doubles);
    const X86Doubles whole = on_both_halves(selector, X86_VROUNDPD, doubles, mir_immediate(ROUND_TO_ZERO));
    const MirOperand bias = double_constant(selector, HIGH_WORD_OF_2_52, 0);
    return words_of(selector, on_both_halves(selector, X86_VADDPD, whole, bias), EVEN_WORDS);
}

/* A double has bits enough that rounding the quotient never reaches the next integer. */
static MirOperand divide(X86Selector *selector, const MirOperand *sources, bool is_signed) {
    X86Doubles doubles = integers_to_doubles(selector, sources[0], is_signed);
    const X86Doubles divisors = integers_to_doubles(selector, sources[1], is_signed);
    for (uint32_t half = 0; half < 2; half++)
        doubles.halves[half] = X86_VECTOR(selector, X86_VDIVPD, doubles.halves[half], divisors.halves[half]);
    return doubles_to_integers(selector, doubles, is_signed);
}

static MirOperand integers_to_floats(X86Selector *selector, MirOperand operand, bool is_signed) {
    const MirOperand words = x86_vector(selector, operand);
    if (is_signed || x86_largest(selector, operand) <= INT32_MAX)
        return X86_VECTOR(selector, X86_VCVTDQ2PS, words);
    const MirOperand low_bits = x86_splat(selector, UINT16_MAX);
    const MirOperand low = X86_VECTOR(selector, X86_VPAND, words, low_bits);
    const MirOperand high = X86_VECTOR(selector, X86_VPSRLD, words, mir_immediate(16));
    const MirOperand low_float = X86_VECTOR(selector, X86_VCVTDQ2PS, low);
    const MirOperand high_float = X86_VECTOR(selector, X86_VCVTDQ2PS, high);
    const MirOperand weight = x86_splat(selector, FLOAT_2_16);
    return X86_VECTOR(selector, X86_VFMADDPS, high_float, weight, low_float);
}

/* From 2^31 on, the signed conversion gives the sign bit alone, which chooses a second one. */
static MirOperand floats_to_integers(X86Selector *selector, MirOperand floats, bool is_signed) {
    const MirOperand small = X86_VECTOR(selector, X86_VCVTTPS2DQ, floats);
    if (is_signed)
        return small;
    const MirOperand bias = x86_splat(selector, FLOAT_2_31);
    const MirOperand excess = X86_VECTOR(selector, X86_VSUBPS, floats, bias);
    const MirOperand low_bits = X86_VECTOR(selector, X86_VCVTTPS2DQ, excess);
    const MirOperand large = X86_VECTOR(selector, X86_VPOR, small, low_bits);
    return X86_VECTOR(selector, X86_VBLENDVPS, small, large, small);
}

static MirOperand halves_to_floats(X86Selector *selector, MirOperand words) {
    enum { FIRST_TWO = 0x05040100, NEXT_TWO = 0x0D0C0908 };
    const MirOperand order = double_constant(selector, NEXT_TWO, FIRST_TWO);
    const MirOperand fours = X86_VECTOR(selector, X86_VPSHUFB, words, order);
    const MirOperand eight = X86_VECTOR(selector, X86_VPERMQ, fours, mir_immediate(EVEN_PAIRS));
    return X86_VECTOR(selector, X86_VCVTPH2PS, eight);
}

static X86Doubles call(X86Selector *selector, const MirInstruction *instruction) {
    X86Address place = x86_at(mir_physical(X86_FRAME), X86_FRAME_CALL);
    for (uint32_t index = 1; index < instruction->source_count; index++)
        for (uint32_t half = 0; half < 2; half++, place.displacement += X86_VECTOR_BYTES)
            X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(place),
                       x86_doubles(selector, instruction->sources[index]).halves[half]);
    X86_EFFECT(selector, X86_CALL, instruction->sources[0]);
    X86Doubles results;
    place.displacement = X86_FRAME_CALL;
    for (uint32_t half = 0; half < 2; half++, place.displacement += X86_VECTOR_BYTES)
        results.halves[half] = X86_VECTOR(selector, X86_VLOAD, X86_ADDRESS(place));
    return results;
}

/* Takes the negation off an operand, if it has one. */
static bool strip_negation(const X86Selector *selector, MirOperand *operand) {
    const MirInstruction *const definition = mir_definition(selector->lowered, *operand);
    const bool is_negation = definition && definition->opcode == MIR_FNEG;
    if (is_negation)
        *operand = definition->sources[0];
    return is_negation;
}

/* One instruction on floats, or on one half of doubles. */
static MirOperand arithmetic(X86Selector *selector, const MirInstruction *instruction, uint32_t half) {
    const bool doubles = is_double(selector, instruction->sources[0]);
    Direct own = direct[instruction->opcode];
    uint32_t count = instruction->source_count;
    MirOperand sources[3] = {0};
    memcpy(sources, instruction->sources, count * sizeof(MirOperand));
    if (own.opcode == X86_VFMADDPS &&
        (strip_negation(selector, &sources[0]) || strip_negation(selector, &sources[1])))
        own.opcode = X86_VFNMADDPS;
    else if (own.opcode == X86_VFMADDPS && strip_negation(selector, &sources[2]))
        own.opcode = X86_VFMSUBPS;
    for (uint32_t index = 0; index < count; index++)
        sources[index] = doubles ? x86_doubles(selector, sources[index]).halves[half]
                                 : x86_vector(selector, sources[index]);

    if (instruction->opcode == MIR_FNEG || instruction->opcode == MIR_FABS) {
        const uint32_t flip = instruction->opcode == MIR_FABS ? UINT32_MAX : 0;
        const MirOperand bits = double_constant(selector, sign_bit ^ flip, (doubles ? 0 : sign_bit) ^ flip);
        return X86_VECTOR(selector, flip ? X86_VPAND : X86_VPXOR, sources[0], bits);
    }
    if (own.has_immediate)
        sources[count++] = mir_immediate(own.immediate);
    return x86_emit(selector, own.opcode + doubles, X86_YMM, sources, count);
}

static X86Doubles to_doubles(X86Selector *selector, const MirInstruction *instruction) {
    const MirOperand source = instruction->sources[0];
    switch (instruction->opcode) {
    case MIR_COPY: return x86_doubles(selector, source);
    case MIR_CALL: return call(selector, instruction);
    case MIR_SIGNED_TO_FLOAT: return integers_to_doubles(selector, source, true);
    case MIR_UNSIGNED_TO_FLOAT: return integers_to_doubles(selector, source, false);
    case MIR_FLOAT_TO_DOUBLE: return widen(selector, X86_VCVTPS2PD, x86_vector(selector, source));
    case MIR_PACK: {
        const MirOperand low = x86_vector(selector, source);
        return pack(selector, low, x86_vector(selector, instruction->sources[1]));
    }
    default: {
        const MirOperand first = arithmetic(selector, instruction, 0);
        return (X86Doubles){{first, arithmetic(selector, instruction, 1)}};
    }
    }
}

static MirOperand from_doubles(X86Selector *selector, const MirInstruction *instruction) {
    const X86Doubles source = x86_doubles(selector, instruction->sources[0]);
    switch (instruction->opcode) {
    case MIR_LOW: return words_of(selector, source, EVEN_WORDS);
    case MIR_HIGH: return words_of(selector, source, ODD_WORDS);
    case MIR_DOUBLE_TO_FLOAT: return narrow(selector, X86_VCVTPD2PS, source);
    case MIR_FLOAT_TO_SIGNED: return doubles_to_integers(selector, source, true);
    case MIR_FLOAT_TO_UNSIGNED: return doubles_to_integers(selector, source, false);
    default: return words_of(selector, to_doubles(selector, instruction), EVEN_WORDS); /* a comparison */
    }
}

static MirOperand on_words(X86Selector *selector, const MirInstruction *instruction) {
    const MirOperand source = instruction->sources[0];
    switch (instruction->opcode) {
    case MIR_SDIV: return divide(selector, instruction->sources, true);
    case MIR_UDIV: return divide(selector, instruction->sources, false);
    case MIR_SIGNED_TO_FLOAT: return integers_to_floats(selector, source, true);
    case MIR_UNSIGNED_TO_FLOAT: return integers_to_floats(selector, source, false);
    case MIR_FLOAT_TO_SIGNED: return floats_to_integers(selector, x86_vector(selector, source), true);
    case MIR_FLOAT_TO_UNSIGNED: return floats_to_integers(selector, x86_vector(selector, source), false);
    case MIR_HALF_TO_FLOAT: return halves_to_floats(selector, x86_vector(selector, source));
    case MIR_FLOAT_TO_HALF: {
        const MirOperand floats = x86_vector(selector, source);
        const MirOperand halves = X86_VECTOR(selector, X86_VCVTPS2PH, floats, mir_immediate(0));
        return X86_VECTOR(selector, X86_VPMOVZXWD, halves);
    }
    default: return arithmetic(selector, instruction, 0);
    }
}

void x86_select_float(X86Selector *selector, const MirInstruction *instruction) {
    const MirOperand result = instruction->results[0];
    if (is_double(selector, result))
        x86_define_doubles(selector, result, to_doubles(selector, instruction));
    else if (is_double(selector, instruction->sources[0]))
        x86_define(selector, result, from_doubles(selector, instruction));
    else
        x86_define(selector, result, on_words(selector, instruction));
}
