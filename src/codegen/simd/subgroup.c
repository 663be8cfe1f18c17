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
    const uint32_t parts = simd_group_shape(simd, value).kind == SHAPE_UNIFORM ? 1 : simd->parts;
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

static MirOperand first_lane(Simd *simd, MirOperand value) {
    SimdBuilder *const out = simd->out;
    if (!simd_is_masked(simd)) {
        const MirOperand values = simd_vector(simd, value);
        return simd_with_word(out, SIMD_VSHUFFLE, values, 0);
    }
    const MirOperand active = ballot(simd, mir_immediate(UINT32_MAX));
    const MirOperand lane = EMIT_WORD(out, SIMD_LOWEST_ONE, active);
    return shuffle(simd, value, EMIT_VECTOR(out, SIMD_VBROADCAST, lane));
}

static MirOperand operate(Simd *simd, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_BALLOT: return ballot(simd, sources[0]);
    case MIR_FIRST_LANE: return first_lane(simd, sources[0]);
    case MIR_SHUFFLE: return shuffle(simd, sources[0], simd_vector(simd, sources[1]));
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
