/* Subgroup operations. Where there are any, the lane group is one subgroup, of one part or several. */
#include "codegen/simd/vectorizer.h"

/* A bit for each active lane of the subgroup in which a lowered truth value holds. */
static MirOperand ballot(Simd *simd, MirOperand truth) {
    SimdBuilder *const out = simd->out;
    const uint32_t part = simd->part;
    MirOperand all = mir_none();
    for (simd->part = 0; simd->part < simd->parts; simd->part++) {
        MirOperand holds = simd_mask(simd);
        if (holds.kind == MIR_NONE || !mir_is_immediate(truth, UINT32_MAX))
            holds = simd_and(out, holds, simd_vector(simd, truth));
        const MirOperand bits =
            simd_scale(out, EMIT_WORD(out, SIMD_VBITS, holds), 1U << simd->part * simd->lanes);
        all = simd->part ? EMIT_WORD(out, MIR_OR, all, bits) : bits;
    }
    simd->part = part;
    return all;
}

/* For each lane, a lowered value in the lane of the subgroup that `sources` names. */
static MirOperand shuffle(Simd *simd, MirOperand value, MirOperand sources) {
    SimdBuilder *const out = simd->out;
    const uint32_t part = simd->part;
    const uint32_t parts = simd_shape(simd, value).kind == SHAPE_UNIFORM ? 1 : simd->parts;
    MirOperand result = mir_none();
    for (simd->part = 0; simd->part < parts; simd->part++) {
        const MirOperand values = simd_vector(simd, value);
        const MirOperand own = EMIT_VECTOR(out, SIMD_VSHUFFLE, values, sources);
        MirOperand is_own = mir_none();
        if (simd->part) {
            const MirOperand named = simd_with_word(out, SIMD_VAND, sources, (simd->parts - 1) * simd->lanes);
            is_own = simd_with_word(out, SIMD_VEQ, named, simd->part * simd->lanes);
        }
        result = simd_blend(out, is_own, own, result);
    }
    simd->part = part;
    return result;
}

/* The low bits that an operand has in one lane of every subgroup, as many as number a lane; if they follow
 * from that lane's own number. */
static bool evaluate_in_lane(const Simd *simd, MirOperand operand, uint32_t lane, uint32_t depth,
                             uint32_t *bits) {
    *bits = operand.value;
    const MirInstruction *const made = mir_definition(simd->lowered, operand);
    if (!made || !depth)
        return operand.kind == MIR_IMMEDIATE;
    if (made->opcode == MIR_BUILTIN) {
        *bits = lane;
        return made->sources[0].value == MIR_LOCAL_INDEX;
    }
    uint32_t left, right;
    if (!made->source_count || made->source_count > 2 ||
        !evaluate_in_lane(simd, made->sources[0], lane, depth - 1, &left))
        return false;
    *bits = left;
    if (made->source_count == 1 || !evaluate_in_lane(simd, made->sources[1], lane, depth - 1, &right))
        return made->opcode == MIR_COPY;
    switch (made->opcode) {
    case MIR_ADD: *bits = left + right; return true;
    case MIR_SUB: *bits = left - right; return true;
    case MIR_MUL: *bits = left * right; return true;
    case MIR_AND: *bits = left & right; return true;
    case MIR_OR: *bits = left | right; return true;
    case MIR_XOR: *bits = left ^ right; return true;
    case MIR_SHL: *bits = left << right % 32; return made->sources[1].kind == MIR_IMMEDIATE;
    default: return false;
    }
}

/* A shuffle whose pattern is known reads only the parts that it names, and needs no vector for the pattern.
 */
static MirOperand shuffle_by(Simd *simd, MirOperand value, MirOperand source) {
    enum { MOST_DEPTH = 6 };
    SimdBuilder *const out = simd->out;
    const uint32_t part = simd->part;
    uint32_t lanes[SIMD_MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        if (!evaluate_in_lane(simd, source, part * simd->lanes + lane, MOST_DEPTH, &lanes[lane]))
            return shuffle(simd, value, simd_vector(simd, source));
    MirOperand result = mir_none();
    for (simd->part = 0; simd->part < simd->parts; simd->part++) {
        uint32_t mask[SIMD_MOST_LANES], any = 0;
        for (uint32_t lane = 0; lane < simd->lanes; lane++)
            any |= mask[lane] = lanes[lane] / simd->lanes % simd->parts == simd->part ? UINT32_MAX : 0;
        if (!any)
            continue;
        const MirOperand own = simd_permute(out, simd_vector(simd, value), lanes);
        result = result.kind ? simd_blend(out, simd_constant(out, mask), own, result) : own;
    }
    simd->part = part;
    return result;
}

static MirOperand first_lane(Simd *simd, MirOperand value) {
    SimdBuilder *const out = simd->out;
    if (!simd_is_masked(simd))
        return shuffle_by(simd, value, mir_immediate(0));
    const MirOperand active = ballot(simd, mir_immediate(UINT32_MAX));
    const MirOperand lane = EMIT_WORD(out, SIMD_LOWEST_ONE, active);
    return shuffle(simd, value, EMIT_VECTOR(out, SIMD_VBROADCAST, lane));
}

static MirOperand operate(Simd *simd, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_BALLOT: return ballot(simd, sources[0]);
    case MIR_FIRST_LANE: return first_lane(simd, sources[0]);
    case MIR_SHUFFLE: return shuffle_by(simd, sources[0], sources[1]);
    default: {
        const MirOperand if_active = simd_vector(simd, sources[0]);
        const MirOperand if_not = simd_vector(simd, sources[1]);
        return simd_blend(simd->out, simd_mask(simd), if_active, if_not);
    }
    }
}

void simd_subgroup(Simd *simd, const MirInstruction *instruction) {
    simd_define(simd, instruction->results[0], operate(simd, instruction));
}
