#include "codegen/simd/sum.h"

enum { MOST_STEPS = 12 };

static bool add_term(SimdSum *sum, SimdTerm term) {
    uint32_t place = 0;
    while (place < sum->count && sum->terms[place].number < term.number)
        place++;
    if (place < sum->count && sum->terms[place].number == term.number) {
        sum->terms[place].factor += term.factor;
        return true;
    }
    if (sum->count == SIMD_MOST_TERMS)
        return false;
    memmove(&sum->terms[place + 1], &sum->terms[place], (sum->count++ - place) * sizeof term);
    sum->terms[place] = term;
    return true;
}

/* False if there are too many terms, or one is only a part of a register. */
static bool add_multiple(const Simd *simd, SimdSum *sum, MirOperand operand, uint32_t factor,
                         uint32_t *steps) {
    const Shape shape = simd_shape(simd, operand);
    if (is_constant_shape(shape)) {
        sum->constant += factor * shape.constant;
        return true;
    }
    const MirInstruction *const definition = mir_definition(simd->lowered, operand);
    if (!definition)
        return false;
    const MirOperand *const sources = definition->sources;
    if (definition->opcode == MIR_COPY)
        return add_multiple(simd, sum, sources[0], factor, steps);
    if (*steps && definition->opcode == MIR_ADD) {
        --*steps;
        return add_multiple(simd, sum, sources[0], factor, steps) &&
               add_multiple(simd, sum, sources[1], factor, steps);
    }
    if (*steps && (definition->opcode == MIR_MUL || definition->opcode == MIR_SHL) &&
        sources[1].kind == MIR_IMMEDIATE) {
        --*steps;
        factor *= definition->opcode == MIR_MUL ? sources[1].value : 1U << sources[1].value % SHAPE_WORD_BITS;
        return add_multiple(simd, sum, sources[0], factor, steps);
    }
    return add_term(sum, (SimdTerm){operand.value, factor});
}

SimdSum simd_sum(const Simd *simd, MirOperand operand) {
    SimdSum sum = {.count = 0};
    uint32_t steps = MOST_STEPS;
    return add_multiple(simd, &sum, operand, 1, &steps) ? sum : (SimdSum){{{operand.value, 1}}, 1, 0};
}

bool simd_same_terms(const SimdSum *left, const SimdSum *right) {
    return left->count == right->count && !memcmp(left->terms, right->terms, left->count * sizeof(SimdTerm));
}

static bool may_wrap(const Simd *simd, const SimdSum *sum) {
    uint64_t largest = sum->constant;
    for (const SimdTerm *term = sum->terms; term < sum->terms + sum->count && largest <= UINT32_MAX; term++)
        largest += (uint64_t)term->factor * simd_largest(simd, mir_virtual(term->number));
    return largest > UINT32_MAX;
}

/* What the current part of a term has more than the first, if that is a constant and not negative. */
static uint32_t part_ahead(const Simd *simd, MirOperand term) {
    const uint32_t difference = lane_difference(simd_shape(simd, term), simd_first_lane(simd), 0);
    return simd_parts_of(simd, term) == 1 && difference <= INT32_MAX && simd_largest(simd, term) <= INT32_MAX
               ? difference
               : 0;
}

/* What is oldest is added first, since it is the likeliest to leave a loop. */
static MirOperand add_up(Simd *simd, const SimdSum *sum, uint32_t *constant) {
    const uint32_t part = simd->part;
    MirOperand total = mir_immediate(0);
    for (const SimdTerm *term = sum->terms; term < sum->terms + sum->count; term++) {
        const MirOperand operand = mir_virtual(term->number);
        const uint32_t ahead = part_ahead(simd, operand);
        *constant += ahead * term->factor;
        simd->part = ahead ? 0 : part;
        const MirOperand scalar = simd_scalar(simd, operand);
        simd->part = part;
        if (scalar.kind == MIR_IMMEDIATE) {
            *constant += scalar.value * term->factor;
            continue;
        }
        const MirOperand multiple = simd_scale(simd->out, scalar, term->factor);
        total = total.kind == MIR_IMMEDIATE ? multiple : EMIT_WORD(simd->out, MIR_ADD, total, multiple);
    }
    return total;
}

MirOperand simd_lane_without_constant(Simd *simd, MirOperand operand, uint32_t lane, uint32_t *constant) {
    const Shape shape = simd_shape(simd, operand);
    if (shape.kind == SHAPE_VARYING) {
        const MirOperand vector = simd_vector(simd, operand);
        simd_open_lanes(simd, vector, 0);
        return simd_read_lane(simd, vector, 0, lane);
    }
    if (!lane && simd_largest(simd, operand) <= INT32_MAX) {
        const SimdSum sum = simd_sum(simd, operand);
        if ((sum.constant || simd->part) && !may_wrap(simd, &sum)) {
            *constant += sum.constant;
            return add_up(simd, &sum, constant);
        }
    }
    const uint32_t first = simd_first_lane(simd);
    return simd_plus(simd->out, simd_scalar(simd, operand), lane_difference(shape, first + lane, first));
}
