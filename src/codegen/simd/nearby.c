/* Irregular loads whose lanes turn out to be close together, as the texels are that a row of pixels samples.
 *
 * If all of a quad's values are in the 16 bytes from its first on, they are one load and a shuffle. */
#include "codegen/simd/footprint.h"

bool simd_may_be_nearby(const SimdAccess *access) {
    return (access->instruction->flags & MIR_NEARBY) && access->instruction->opcode == MIR_LOAD &&
           access->count == 1;
}

static MirOperand load_windows(SimdBuilder *out, SimdAddress address, uint32_t lanes) {
    const MirOperand indices = address.index;
    MirOperand windows = mir_none();
    for (uint32_t quad = 0; quad < lanes / SIMD_QUAD_LANES; quad++) {
        const MirOperand own = quad ? EMIT_VECTOR(out, SIMD_VQUAD, indices, mir_immediate(quad)) : indices;
        address.index = simd_in_register(out, EMIT_WORD(out, SIMD_VFIRST, own), MIR_B64);
        windows = quad ? EMIT_VECTOR(out, SIMD_VLOAD_INTO_QUAD, ADDRESS_SOURCES(address), windows,
                                     mir_immediate(quad))
                       : EMIT_VECTOR(out, SIMD_VLOAD_QUAD, ADDRESS_SOURCES(address));
    }
    return windows;
}

/* What picks `bytes` from each distance on, with zeros above. */
static MirOperand selectors(SimdBuilder *out, MirOperand distances, uint32_t scale, uint32_t bytes) {
    const MirOperand starts = simd_scale(out, distances, scale);
    if (bytes == 1)
        return simd_with_word(out, SIMD_VOR, starts, 0x80808000);
    uint32_t lowest_bytes[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < SIMD_MOST_LANES; lane++)
        lowest_bytes[lane] = lane % SIMD_QUAD_LANES * 0x04040404;
    const MirOperand spread = EMIT_VECTOR(out, SIMD_VSHUFFLE_BYTES, starts, simd_constant(out, lowest_bytes));
    return simd_with_word(out, SIMD_VADD, spread, bytes == 2 ? 0x80800100 : 0x03020100);
}

/* Inactive lanes count too, which spares a mask. */
MirOperand simd_load_nearby(Simd *simd, const SimdAccess *access) {
    SimdBuilder *const out = simd->out;
    MirOperand operands[SIMD_ADDRESS_OPERANDS] = {simd_scalar(simd, access->operands[SIMD_REGION])};
    for (uint32_t operand = SIMD_ELEMENT; operand < SIMD_ADDRESS_OPERANDS; operand++)
        if (access->operands[operand].kind != MIR_NONE)
            operands[operand] = simd_vector(simd, access->operands[operand]);
    const SimdScatter lanes = simd_reach_each(simd, access, operands, SIMD_QUAD_BYTES, true);
    const uint32_t scale = lanes.address.scale, farthest = (SIMD_QUAD_BYTES - access->bytes) / scale;
    uint32_t firsts[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        firsts[lane] = lane - lane % SIMD_QUAD_LANES;
    const MirOperand distances =
        EMIT_VECTOR(out, SIMD_VSUB, lanes.address.index, simd_permute(out, lanes.address.index, firsts));
    const MirOperand is_close =
        EMIT_VECTOR(out, SIMD_VEQ, simd_with_word(out, SIMD_VUMIN, distances, farthest), distances);

    const MirOperand either = simd_new_variable(out, SIMD_VECTOR);
    simd_assign(out, either, mir_none());
    const MirOperand fits = simd_and(out, lanes.mask, is_close);
    SimdDetour detour = {0};
    simd_go_on_if_set(out, fits, simd_slow_path(out, &detour));
    const MirOperand windows = load_windows(out, lanes.address, simd->lanes);
    simd_assign(
        out, either,
        EMIT_VECTOR(out, SIMD_VSHUFFLE_BYTES, windows, selectors(out, distances, scale, access->bytes)));
    simd_begin_slow_path(out, detour);
    SimdColumns gathered;
    simd_gather(simd, access, simd_reach_active(simd, access), gathered);
    simd_assign(out, either, gathered[0]);
    simd_end_slow_path(out, detour);
    return EMIT_VECTOR(out, MIR_COPY, either);
}
