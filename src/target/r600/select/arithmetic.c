/* Arithmetic, comparisons and selects. A negation or an absolute value is a MOV that its readers absorb. */
#include "target/r600/select/selector.h"

#define SIGN 0x80000000U
#define FLOAT_ONE 0x3F800000U
#define FLOAT_HALF 0x3F000000U
#define TURNS_PER_RADIAN 0x3E22F983U

typedef enum { AS_BITS, AS_INTEGERS, AS_FLOATS } Reading;

typedef struct {
    uint8_t opcode; /* R600Opcode */
    uint8_t reading;
    bool swaps;
} Form;

/* The shared opcodes that are one instruction each. */
static const Form forms[MIR_FIRST_TARGET_OPCODE] = {
    [MIR_ADD] = {R600_ADD_INT, AS_INTEGERS, false},
    [MIR_SUB] = {R600_SUB_INT, AS_INTEGERS, false},
    [MIR_MUL] = {R600_MULLO_INT, AS_INTEGERS, false},
    [MIR_UMUL_HIGH] = {R600_MULHI_UINT, AS_INTEGERS, false},
    [MIR_SMUL_HIGH] = {R600_MULHI_INT, AS_INTEGERS, false},
    [MIR_AND] = {R600_AND_INT, AS_INTEGERS, false},
    [MIR_OR] = {R600_OR_INT, AS_INTEGERS, false},
    [MIR_XOR] = {R600_XOR_INT, AS_INTEGERS, false},
    [MIR_SHL] = {R600_LSHL, AS_INTEGERS, false},
    [MIR_SHR] = {R600_LSHR, AS_INTEGERS, false},
    [MIR_SAR] = {R600_ASHR, AS_INTEGERS, false},
    [MIR_SMIN] = {R600_MIN_INT, AS_INTEGERS, false},
    [MIR_SMAX] = {R600_MAX_INT, AS_INTEGERS, false},
    [MIR_UMIN] = {R600_MIN_UINT, AS_INTEGERS, false},
    [MIR_UMAX] = {R600_MAX_UINT, AS_INTEGERS, false},
    [MIR_CARRY] = {R600_ADDC_UINT, AS_INTEGERS, false},
    [MIR_BORROW] = {R600_SUBB_UINT, AS_INTEGERS, false},
    [MIR_EQ] = {R600_SETE_INT, AS_BITS, false},
    [MIR_NE] = {R600_SETNE_INT, AS_BITS, false},
    [MIR_SLT] = {R600_SETGT_INT, AS_BITS, true},
    [MIR_SLE] = {R600_SETGE_INT, AS_BITS, true},
    [MIR_ULT] = {R600_SETGT_UINT, AS_BITS, true},
    [MIR_ULE] = {R600_SETGE_UINT, AS_BITS, true},
    [MIR_FUNNEL] = {R600_BIT_ALIGN_INT, AS_BITS, false},
    [MIR_COUNT_BITS] = {R600_BCNT_INT, AS_BITS, false},
    [MIR_REVERSE_BITS] = {R600_BFREV_INT, AS_BITS, false},
    [MIR_LEADING_ZEROS] = {R600_FFBH_UINT, AS_BITS, false},
    [MIR_TRAILING_ZEROS] = {R600_FFBL_INT, AS_BITS, false},
    [MIR_FADD] = {R600_ADD, AS_FLOATS, false},
    [MIR_FMUL] = {R600_MUL_IEEE, AS_FLOATS, false},
    [MIR_FMA] = {R600_FMA, AS_FLOATS, false},
    [MIR_FMAD] = {R600_MULADD_IEEE, AS_FLOATS, false},
    [MIR_FMIN] = {R600_MIN, AS_FLOATS, false},
    [MIR_FMIN_NUMBER] = {R600_MIN_DX10, AS_FLOATS, false},
    [MIR_FMAX_NUMBER] = {R600_MAX_DX10, AS_FLOATS, false},
    [MIR_SQRT] = {R600_SQRT_IEEE, AS_FLOATS, false},
    [MIR_FLOOR] = {R600_FLOOR, AS_FLOATS, false},
    [MIR_CEIL] = {R600_CEIL, AS_FLOATS, false},
    [MIR_TRUNC] = {R600_TRUNC, AS_FLOATS, false},
    [MIR_ROUND_EVEN] = {R600_RNDNE, AS_FLOATS, false},
    [MIR_FEQ] = {R600_SETE_DX10, AS_FLOATS, false},
    [MIR_FNE] = {R600_SETNE_DX10, AS_FLOATS, false},
    [MIR_FLT] = {R600_SETGT_DX10, AS_FLOATS, true},
    [MIR_FLE] = {R600_SETGE_DX10, AS_FLOATS, true},
    [MIR_RSQRT] = {R600_RECIPSQRT_IEEE, AS_FLOATS, false},
    [MIR_EXP2] = {R600_EXP_IEEE, AS_FLOATS, false},
    [MIR_LOG2] = {R600_LOG_IEEE, AS_FLOATS, false},
    [MIR_SIGNED_TO_FLOAT] = {R600_INT_TO_FLT, AS_BITS, false},
    [MIR_UNSIGNED_TO_FLOAT] = {R600_UINT_TO_FLT, AS_BITS, false},
    [MIR_HALF_TO_FLOAT] = {R600_FLT16_TO_FLT32, AS_BITS, false},
    [MIR_FLOAT_TO_HALF] = {R600_FLT32_TO_FLT16, AS_FLOATS, false},
};

/* ---- Floats ---- */

/* A value as a source with modifiers. An op3 has no bit for the absolute value. */
static MirOperand modified(const R600Selector *selector, MirOperand value, bool is_op3) {
    if (value.kind == MIR_IMMEDIATE &&
        (value.value == (FLOAT_ONE | SIGN) || value.value == (FLOAT_HALF | SIGN) || value.value == SIGN))
        return (MirOperand){.kind = MIR_IMMEDIATE, .value = value.value ^ SIGN, .modifiers = R600_NEGATE};
    const MirOperand *const moved = r600_match(selector, value, R600_MOV);
    return moved && !(is_op3 && (moved->modifiers & R600_ABSOLUTE)) ? *moved : value;
}

static MirOperand on_floats(R600Selector *selector, R600Opcode opcode, MirOperand a, MirOperand b,
                            MirOperand c) {
    const bool is_op3 = selector->chip->opcodes[opcode].format == R600_FORMAT_OP3;
    return r600_alu(selector, opcode, modified(selector, a, is_op3), modified(selector, b, is_op3),
                    modified(selector, c, is_op3));
}

static MirOperand on_float(R600Selector *selector, R600Opcode opcode, MirOperand a) {
    return on_floats(selector, opcode, a, mir_none(), mir_none());
}

static MirOperand moved(R600Selector *selector, MirOperand source) {
    return source.modifiers ? r600_alu(selector, R600_MOV, source, mir_none(), mir_none()) : source;
}

static MirOperand negated(R600Selector *selector, MirOperand value) {
    if (value.kind == MIR_IMMEDIATE)
        return mir_immediate(value.value ^ SIGN);
    MirOperand source = modified(selector, value, false);
    source.modifiers ^= R600_NEGATE;
    return moved(selector, source);
}

static MirOperand absolute(R600Selector *selector, MirOperand value) {
    MirOperand source = modified(selector, value, false);
    source.modifiers = R600_ABSOLUTE;
    return moved(selector, source);
}

/* MAX gives its first source where they are equal, which shows only between zeros. */
static MirOperand maximum(R600Selector *selector, MirOperand a, MirOperand b) {
    if ((a.kind == MIR_IMMEDIATE && (a.value & ~SIGN)) || (b.kind == MIR_IMMEDIATE && (b.value & ~SIGN)))
        return on_floats(selector, R600_MAX, a, b, mir_none());
    const MirOperand left = negated(selector, a), right = negated(selector, b);
    return negated(selector, on_floats(selector, R600_MIN, left, right, mir_none()));
}

static MirOperand quotient(R600Selector *selector, MirOperand a, MirOperand b) {
    const MirOperand inverse = on_float(selector, R600_RECIP_IEEE, b);
    return mir_is_immediate(a, FLOAT_ONE) ? inverse
                                          : on_floats(selector, R600_MUL_IEEE, a, inverse, mir_none());
}

/* The chip takes turns, between minus a half and a half. */
static MirOperand circular(R600Selector *selector, R600Opcode opcode, MirOperand radians) {
    const MirOperand turns = on_floats(selector, R600_MULADD_IEEE, radians, mir_immediate(TURNS_PER_RADIAN),
                                       mir_immediate(FLOAT_HALF));
    const MirOperand part = on_float(selector, R600_FRACT, turns);
    return on_float(selector, opcode,
                    on_floats(selector, R600_ADD, part, mir_immediate(FLOAT_HALF | SIGN), mir_none()));
}

static MirOperand to_integer(R600Selector *selector, R600Opcode opcode, MirOperand a) {
    const bool is_whole = r600_match(selector, a, R600_TRUNC) || r600_match(selector, a, R600_FLOOR) ||
                          r600_match(selector, a, R600_CEIL) || r600_match(selector, a, R600_RNDNE);
    return on_float(selector, opcode, is_whole ? a : on_float(selector, R600_TRUNC, a));
}

static MirOperand dot_product(R600Selector *selector) {
    MirOperand sources[2 * R600_CHANNELS];
    for (uint32_t index = 0; index < COUNT_OF(sources); index++)
        sources[index] = modified(selector, r600_source(selector, index), false);
    return r600_emit(selector, MIR_DOT4, 1, sources, COUNT_OF(sources))->results[0];
}

/* ---- Division ---- */

/* Half a unit more keeps a quotient of short numbers clear of whole ones, by far more than floats err. */
static MirOperand divide_short(R600Selector *selector, MirOperand a, MirOperand b) {
    const MirOperand divisor = r600_alu(selector, R600_INT_TO_FLT, b, mir_none(), mir_none());
    const MirOperand dividend = r600_alu(selector, R600_INT_TO_FLT, a, mir_none(), mir_none());
    const MirOperand raised = on_floats(selector, R600_ADD, dividend, mir_immediate(FLOAT_HALF), mir_none());
    return to_integer(selector, R600_FLT_TO_INT, quotient(selector, raised, divisor));
}

/* The chip's inverse, one step of Newton's, and two corrections: Rodeheffer, "Software integer division",
 * 2008. */
static MirOperand divide(R600Selector *selector, MirOperand a, MirOperand b) {
    if ((r600_ones(selector, a) | r600_ones(selector, b)) <= UINT16_MAX)
        return divide_short(selector, a, b);
    const MirOperand estimate = r600_alu(selector, R600_RECIP_UINT, b, mir_none(), mir_none());
    const MirOperand below = r600_integer(selector, R600_SUB_INT, mir_immediate(0), b);
    const MirOperand error = r600_integer(selector, R600_MULLO_INT, below, estimate);
    const MirOperand inverse = r600_integer(selector, R600_ADD_INT, estimate,
                                            r600_integer(selector, R600_MULHI_UINT, estimate, error));
    MirOperand result = r600_integer(selector, R600_MULHI_UINT, a, inverse);
    const MirOperand rest =
        r600_integer(selector, R600_SUB_INT, a, r600_integer(selector, R600_MULLO_INT, result, b));
    /* Half the rest is at least the divisor exactly if the rest is at least twice that. */
    for (uint32_t shift = 0; shift < 2; shift++) {
        const MirOperand part = r600_with(selector, R600_LSHR, rest, shift);
        result = r600_integer(selector, R600_SUB_INT, result,
                              r600_alu(selector, R600_SETGE_UINT, part, b, mir_none()));
    }
    return result;
}

/* ---- Conditions ---- */

/* A comparison, and the instructions that can make it themselves. `select` compares only with zero. */
typedef struct {
    uint8_t comparison, test, select; /* R600Opcode */
    bool is_float, swaps_arms;
} Condition;

static const Condition conditions[] = {
    {R600_SETE_INT, R600_PRED_SETE_INT, R600_CNDE_INT, false, false},
    {R600_SETNE_INT, R600_PRED_SETNE_INT, R600_CNDE_INT, false, true},
    {R600_SETGT_INT, R600_PRED_SETGT_INT, R600_CNDGT_INT, false, false},
    {R600_SETGE_INT, R600_PRED_SETGE_INT, R600_CNDGE_INT, false, false},
    {R600_SETGT_UINT, R600_PRED_SETGT_UINT, R600_UNKNOWN, false, false},
    {R600_SETGE_UINT, R600_PRED_SETGE_UINT, R600_UNKNOWN, false, false},
    {R600_SETE_DX10, R600_PRED_SETE, R600_CNDE, true, false},
    {R600_SETNE_DX10, R600_PRED_SETNE, R600_CNDE, true, true},
    {R600_SETGT_DX10, R600_PRED_SETGT, R600_CNDGT, true, false},
    {R600_SETGE_DX10, R600_PRED_SETGE, R600_CNDGE, true, false},
};

/* The row for a truth value's comparison, whose sources it fills in. Any other is compared with zero. */
static const Condition *find_condition(const R600Selector *selector, MirOperand truth, MirOperand sides[2]) {
    for (const Condition *row = conditions; row < conditions + COUNT_OF(conditions); row++) {
        const MirOperand *const sources = r600_match(selector, truth, row->comparison);
        if (sources) {
            memcpy(sides, sources, 2 * sizeof *sides);
            return row;
        }
    }
    sides[0] = truth;
    sides[1] = mir_immediate(0);
    return &conditions[1];
}

void r600_select_test(R600Selector *selector, MirOperand condition) {
    MirOperand sides[2];
    const Condition *const row = find_condition(selector, condition, sides);
    r600_emit(selector, MIR_FIRST_TARGET_OPCODE + row->test, 0, sides, 2);
}

/* Rewrites a comparison as one of `sides[0]` with zero, and returns its CND; or R600_UNKNOWN. */
static R600Opcode compare_with_zero(const Condition *row, MirOperand sides[2], bool *swaps_arms) {
    const bool is_ordered = row->select != R600_CNDE_INT && row->select != R600_CNDE;
    *swaps_arms = row->swaps_arms;
    if (!row->select || ((sides[0].modifiers | sides[1].modifiers) & R600_ABSOLUTE))
        return R600_UNKNOWN;
    if (mir_is_immediate(sides[1], 0))
        return row->select;
    if (row->select == R600_CNDGT_INT && mir_is_immediate(sides[1], UINT32_MAX))
        return R600_CNDGE_INT;
    const bool is_below_one = row->select == R600_CNDGT_INT && mir_is_immediate(sides[0], 1);
    if (!mir_is_immediate(sides[0], 0) && !is_below_one)
        return R600_UNKNOWN;
    sides[0] = sides[1];
    if (row->is_float)
        sides[0].modifiers ^= R600_NEGATE;
    if (row->is_float || !is_ordered)
        return row->select;
    *swaps_arms = true;
    return row->select == R600_CNDGE_INT || is_below_one ? R600_CNDGT_INT : R600_CNDGE_INT;
}

static MirOperand choose(R600Selector *selector, MirOperand condition, MirOperand yes, MirOperand no) {
    MirOperand sides[2], arms[] = {yes, no};
    bool swaps;
    const Condition *const row = find_condition(selector, condition, sides);
    const R600Opcode opcode = compare_with_zero(row, sides, &swaps);
    for (uint32_t arm = 0; opcode && row->is_float && arm < 2; arm++)
        arms[arm] = modified(selector, arms[arm], true);
    const MirOperand chosen = opcode ? r600_alu(selector, opcode, sides[0], arms[swaps], arms[!swaps])
                                     : r600_alu(selector, R600_CNDE_INT, condition, no, yes);
    return r600_bound(selector, chosen, r600_ones(selector, yes) | r600_ones(selector, no));
}

static MirOperand extend(R600Selector *selector, MirOperand value, bool is_signed) {
    const MirFunction *const function = selector->function;
    const MirOperand narrow = selector->current->sources[0];
    const uint32_t class = narrow.kind == MIR_VIRTUAL ? mir_register(function, narrow)->class : MIR_B32;
    const uint32_t width =
        narrow.low_bits ? narrow.low_bits : 8 * mir_class_facts(function->target, class)->bytes;
    return r600_field(selector, value, mir_immediate(0), width, is_signed);
}

static MirOperand in_one_instruction(R600Selector *selector, Form form, const MirOperand *sources) {
    const MirOperand a = sources[form.swaps], b = sources[!form.swaps];
    switch (form.reading) {
    case AS_INTEGERS: return r600_integer(selector, form.opcode, a, b);
    case AS_FLOATS: return on_floats(selector, form.opcode, a, b, sources[2]);
    default: return r600_alu(selector, form.opcode, a, b, sources[2]);
    }
}

MirOperand r600_select_arithmetic(R600Selector *selector) {
    const MirInstruction *const instruction = selector->current;
    MirOperand sources[R600_MOST_SOURCES] = {0};
    for (uint32_t index = 0; index < instruction->source_count && index < R600_MOST_SOURCES; index++)
        sources[index] = r600_source(selector, index);
    const MirOperand a = sources[0], b = sources[1];
    if (forms[instruction->opcode].opcode)
        return in_one_instruction(selector, forms[instruction->opcode], sources);
    switch (instruction->opcode) {
    case MIR_SEXT:
    case MIR_ZEXT: return extend(selector, a, instruction->opcode == MIR_SEXT);
    case MIR_SELECT: return choose(selector, a, b, sources[2]);
    case MIR_UDIV: return divide(selector, a, b);
    case MIR_FNEG: return negated(selector, a);
    case MIR_FABS: return absolute(selector, a);
    case MIR_FSUB: return on_floats(selector, R600_ADD, a, negated(selector, b), mir_none());
    case MIR_FDIV: return quotient(selector, a, b);
    case MIR_FMAX: return maximum(selector, a, b);
    case MIR_SIN: return circular(selector, R600_SIN, a);
    case MIR_COS: return circular(selector, R600_COS, a);
    case MIR_DOT4: return dot_product(selector);
    case MIR_FLOAT_TO_SIGNED: return to_integer(selector, R600_FLT_TO_INT, a);
    case MIR_FLOAT_TO_UNSIGNED: return to_integer(selector, R600_FLT_TO_UINT, a);
    default: return mir_none();
    }
}
