/* Loads from a table so small that a few vectors hold it, as shuffles of those. */
#include "codegen/simd/access.h"

enum { LARGEST_TABLE = 64 };

/* The bytes that are read of a table, in whole vectors or as one quad; or 0 if there is none. */
static uint32_t table_size(const Simd *simd, const SimdAccess *access) {
    const uint64_t span =
        (uint64_t)simd_largest(simd, access->operands[SIMD_ELEMENT]) * access->stride + access->bytes;
    if (span > LARGEST_TABLE || access->count != 1 || access->operands[SIMD_EXTRA].kind != MIR_NONE ||
        access->stride % access->bytes)
        return 0;
    const uint32_t size = span <= SIMD_QUAD_BYTES ? SIMD_QUAD_BYTES
                                                  : ((uint32_t)span + simd->vector_bytes - 1) /
                                                        simd->vector_bytes * simd->vector_bytes;
    const SimdAccess whole = {access->instruction,
                              {access->operands[SIMD_REGION]},
                              .displacement = access->displacement,
                              .bytes = size,
                              .count = 1};
    return simd_always_fits(simd, &whole) ? size : 0;
}

bool simd_can_look_up(const Simd *simd, const SimdAccess *access) {
    return access->instruction->opcode != MIR_ATOMIC && table_size(simd, access);
}

static MirOperand word_at(Simd *simd, SimdAddress table, uint32_t size, MirOperand indices) {
    SimdBuilder *const out = simd->out;
    MirOperand words = mir_none();
    for (uint32_t start = 0; start < size; start += simd->vector_bytes) {
        const MirOperand piece = EMIT_VECTOR(out, size < simd->vector_bytes ? SIMD_VLOAD_QUAD : SIMD_VLOAD,
                                             ADDRESS_SOURCES(simd_displaced(table, start)));
        const MirOperand own = EMIT_VECTOR(out, SIMD_VSHUFFLE, piece, indices);
        words = simd_blend(
            out, start ? simd_with_word(out, SIMD_VSGT, indices, start / SIMD_WORD_BYTES - 1) : mir_none(),
            own, words);
    }
    return words;
}

/* The value comes with anything above it. */
static MirOperand narrow_at(Simd *simd, SimdAddress table, uint32_t size, MirOperand offsets) {
    SimdBuilder *const out = simd->out;
    const MirOperand words =
        word_at(simd, table, size, EMIT_VECTOR(out, SIMD_VSHR, offsets, mir_immediate(2)));
    const MirOperand within = simd_with_word(out, SIMD_VAND, offsets, SIMD_WORD_BYTES - 1);
    return EMIT_VECTOR(out, SIMD_VSHR, words, simd_scale(out, within, 8));
}

MirOperand simd_look_up(Simd *simd, const SimdAccess *access) {
    SimdBuilder *const out = simd->out;
    const uint32_t size = table_size(simd, access);
    const SimdAddress table =
        simd_displaced(simd_find_region(simd, access->operands[SIMD_REGION]).start, access->displacement);
    const MirOperand elements = simd_vector(simd, access->operands[SIMD_ELEMENT]);
    if (access->bytes == SIMD_WORD_BYTES)
        return word_at(simd, table, size, simd_scale(out, elements, access->stride / SIMD_WORD_BYTES));
    const MirOperand offsets = simd_scale(out, elements, access->stride);
    const MirOperand values =
        access->bytes == 1 && size == SIMD_QUAD_BYTES
            ? EMIT_VECTOR(out, SIMD_VSHUFFLE_BYTES, EMIT_VECTOR(out, SIMD_VLOAD_QUAD, ADDRESS_SOURCES(table)),
                          offsets)
            : narrow_at(simd, table, size, offsets);
    const uint32_t above = 8 * (SIMD_WORD_BYTES - access->bytes);
    if (access->instruction->opcode == MIR_LOAD_SIGNED)
        return EMIT_VECTOR(out, SIMD_VSAR, simd_scale(out, values, 1U << above), mir_immediate(above));
    return simd_with_word(out, SIMD_VAND, values, UINT32_MAX >> above);
}
