/* Loads from an address for each lane. */
#include <stddef.h>

#include "codegen/simd/access.h"

/* Gathers take words. Each is placed so that it stays within the aligned words that the value touches, which
 * no page boundary crosses. */
static MirOperand gather_narrow(Simd *simd, const SimdAccess *access, SimdAddress address, MirOperand mask) {
    SimdBuilder *const out = simd->out;
    MirOperand misalignment =
        EMIT_LONG(out, SIMD_ADDRESS, ADDRESS_SOURCES(simd_at(address.base, address.displacement)));
    misalignment.low_bits = 32;
    const MirOperand misalignments = EMIT_VECTOR(out, SIMD_VBROADCAST, misalignment);
    const MirOperand offset = simd_scale(out, address.index, address.scale);
    MirOperand before = simd_with_word(out, SIMD_VAND, EMIT_VECTOR(out, SIMD_VADD, offset, misalignments), 3);
    if (access->bytes == 2)
        before = simd_with_word(out, SIMD_VUMIN, before, 2);
    address.index = EMIT_VECTOR(out, SIMD_VSUB, offset, before);
    address.scale = 1;
    const MirOperand words = EMIT_VECTOR(out, SIMD_VGATHER, ADDRESS_SOURCES(address), mask);
    const MirOperand value = EMIT_VECTOR(out, SIMD_VSHR, words, simd_scale(out, before, 8));
    const uint32_t above = 32 - 8 * access->bytes;
    if (simd_bits(simd, access->instruction->results[0]) == 8 * access->bytes)
        return value;
    if (access->instruction->opcode == MIR_LOAD)
        return simd_with_word(out, SIMD_VAND, value, UINT32_MAX >> above);
    return EMIT_VECTOR(out, SIMD_VSAR, simd_scale(out, value, 1U << above), mir_immediate(above));
}

/* A lane that is left out reads the first element, or zeros if not even that is in range. */
static void gather_by_scalars(Simd *simd, const SimdAccess *access, SimdScatter lanes, SimdColumns results) {
    SimdBuilder *const out = simd->out;
    if (lanes.mask.kind != MIR_NONE) {
        const SimdAccess start = {access->instruction,
                                  {access->operands[SIMD_REGION]},
                                  0,
                                  access->displacement,
                                  access->bytes,
                                  access->count,
                                  NULL};
        const MirOperand scalars[SIMD_ADDRESS_OPERANDS] = {simd_scalar(simd, start.operands[SIMD_REGION])};
        const SimdReach reach =
            simd_reach(simd, &start, scalars, simd_access_size(access), !simd_always_fits(simd, &start));
        const SimdAddress first = simd_safe_address(simd, reach, offsetof(SimdWorker, zeros));
        lanes.address = (SimdAddress){first.base, simd_and(out, lanes.mask, lanes.address.index),
                                      lanes.address.scale, first.displacement};
    }
    for (uint32_t index = 0; index < access->count; index++) {
        const SimdAddress address = simd_displaced(lanes.address, index * SIMD_WORD_BYTES);
        results[index] =
            simd_and(out, lanes.mask, simd_gather_all(simd, simd_scalar_opcode(access), address));
    }
}

void simd_gather(Simd *simd, const SimdAccess *access, SimdScatter lanes, SimdColumns results) {
    SimdBuilder *const out = simd->out;
    if (!simd_has(out, SIMD_VGATHER)) {
        gather_by_scalars(simd, access, lanes, results);
        return;
    }
    const MirOperand mask = simd_as_vector(out, lanes.mask);
    for (uint32_t index = 0; index < access->count; index++) {
        const SimdAddress address = simd_displaced(lanes.address, index * SIMD_WORD_BYTES);
        results[index] = access->bytes == SIMD_WORD_BYTES
                             ? EMIT_VECTOR(out, SIMD_VGATHER, ADDRESS_SOURCES(address), mask)
                             : gather_narrow(simd, access, address, mask);
    }
}
