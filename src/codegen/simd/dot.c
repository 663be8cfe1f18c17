/* The steps of dot products of bytes, on a machine that multiplies either signed bytes by signed ones, or
 * unsigned bytes by signed ones. */
#include "codegen/simd/vectorizer.h"

bool simd_is_dot_step(uint32_t opcode) {
    return opcode == MIR_BYTE_PRODUCTS || opcode == MIR_NEGATED_BYTE_PRODUCTS || opcode == MIR_ADD_PAIRS ||
           opcode == MIR_SUM_PAIR;
}

/* How many products would share the work of taking an operand apart. */
static uint32_t sharers(const Simd *simd, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL
               ? simd->facts[operand.value].reads * simd->parts / simd_parts_of(simd, operand)
               : UINT32_MAX;
}

/* A signed byte is its low seven bits less its highest, and the products of neither part can overflow. */
static MirOperand negated_products(Simd *simd, const MirOperand *sources) {
    SimdBuilder *const out = simd->out;
    const bool splits_second = sharers(simd, sources[1]) > sharers(simd, sources[0]);
    const MirOperand split = simd_vector(simd, sources[splits_second]);
    const MirOperand whole = simd_vector(simd, sources[!splits_second]);
    if (simd_has(out, SIMD_VSIGNED_BYTE_PRODUCTS)) {
        const MirOperand products = EMIT_VECTOR(out, SIMD_VSIGNED_BYTE_PRODUCTS, split, whole);
        return EMIT_VECTOR(out, SIMD_VSUB16, simd_splat(out, 0), products);
    }
    const MirOperand low = simd_with_word(out, SIMD_VAND, split, 0x7F7F7F7F);
    const MirOperand high = EMIT_VECTOR(out, SIMD_VXOR, split, low);
    const MirOperand below = EMIT_VECTOR(out, SIMD_VMIXED_BYTE_PRODUCTS, low, whole);
    return EMIT_VECTOR(out, SIMD_VSUB16, EMIT_VECTOR(out, SIMD_VMIXED_BYTE_PRODUCTS, high, whole), below);
}

static MirOperand sum_pair(Simd *simd, MirOperand pairs, MirOperand factor) {
    SimdBuilder *const out = simd->out;
    if (simd_has(out, SIMD_VSUM_PAIR)) {
        const MirOperand sum = EMIT_VECTOR(out, SIMD_VSUM_PAIR, pairs);
        return factor.kind == MIR_IMMEDIATE ? simd_scale(out, sum, factor.value)
                                            : EMIT_VECTOR(out, SIMD_VMUL, sum, simd_vector(simd, factor));
    }
    if (factor.kind == MIR_IMMEDIATE)
        return simd_with_word(out, SIMD_VPAIR_PRODUCTS, pairs, (factor.value & UINT16_MAX) * 0x10001);
    const MirOperand low = simd_vector(simd, factor);
    const MirOperand twice = EMIT_VECTOR(out, SIMD_VOR, low, simd_scale(out, low, 1U << 16));
    return EMIT_VECTOR(out, SIMD_VPAIR_PRODUCTS, pairs, twice);
}

static MirOperand step(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    const MirOperand *const sources = instruction->sources;
    if (instruction->opcode == MIR_NEGATED_BYTE_PRODUCTS)
        return negated_products(simd, sources);
    const MirOperand first = simd_vector(simd, sources[0]);
    if (instruction->opcode == MIR_SUM_PAIR)
        return sum_pair(simd, first, sources[1]);
    const uint32_t products =
        simd_has(out, SIMD_VSIGNED_BYTE_PRODUCTS) ? SIMD_VSIGNED_BYTE_PRODUCTS : SIMD_VMIXED_BYTE_PRODUCTS;
    return EMIT_VECTOR(out, instruction->opcode == MIR_ADD_PAIRS ? SIMD_VADD16 : products, first,
                       simd_vector(simd, sources[1]));
}

void simd_dot_step(Simd *simd, const MirInstruction *instruction) {
    simd_define(simd, instruction->results[0], step(simd, instruction));
}
