/* What is left of inserts, extracts and tuple copies after alias-inserts.
 *
 * Each storage is in the frame, as a row for each element, which has a vector for each part. Its sharing was
 * decided for one invocation at a time, so every write leaves the inactive lanes as they were. */
#include "codegen/simd/vectorizer.h"

enum { MOST_UNROLLED_ELEMENTS = 8, ELEMENTS_IN_TRIP = 4, LARGEST_FRAME = 1 << 26 };

/* Where a field starts. */
typedef struct {
    SimdAddress address; /* with a vector for an index if the lanes differ */
    MirOperand mask;     /* the lanes that write it; none if all do */
    bool is_scattered;
} Place;

static uint32_t row_bytes(const Simd *simd) {
    return simd->parts * simd->vector_bytes;
}

uint32_t simd_reserve_frame(Simd *simd, uint64_t bytes) {
    const uint32_t offset = simd->out->function->frame_size;
    if (offset + bytes > LARGEST_FRAME)
        fail(simd->lowered->context, SPRY_UNSUPPORTED,
             "module: its private arrays need over %u MiB an invocation",
             LARGEST_FRAME / simd->lanes / simd->parts >> 20);
    simd->out->function->frame_size += (uint32_t)bytes;
    return offset;
}

SimdAddress simd_tuple_address(Simd *simd, MirOperand tuple) {
    uint32_t *const offset = &simd->facts[tuple.value].frame_offset;
    if (!*offset)
        *offset =
            simd_reserve_frame(simd, (uint64_t)mir_register(simd->lowered, tuple)->count * row_bytes(simd));
    return simd_at(mir_physical(SIMD_FRAME),
                   *offset + simd->part * simd->vector_bytes + tuple.first * row_bytes(simd));
}

static Place whole(Simd *simd, MirOperand tuple) {
    return (Place){simd_tuple_address(simd, tuple), simd->active.is_whole ? mir_none() : simd_mask(simd),
                   false};
}

/* An index that the lanes agree on, as a b64 of at most `last`. The parts share it where they can. */
static MirOperand row_number(Simd *simd, MirOperand index, uint32_t last) {
    SimdBuilder *const out = simd->out;
    if (index.kind != MIR_VIRTUAL)
        return simd_in_register(out, mir_immediate(last), MIR_B64);
    SimdKnown *const known = &simd_own_value(simd, index)->extended;
    const MirOperand row =
        simd_is_at_hand(out, *known)
            ? known->operand
            : simd_remember(out, known, simd_in_register(out, simd_scalar(simd, index), MIR_B64));
    if (simd_largest(simd, index) <= last)
        return row;
    const MirOperand limit = EMIT_LONG(out, MIR_COPY, mir_immediate(last));
    return EMIT_LONG(out, SIMD_CHOOSE, mir_immediate(SIMD_BELOW), row, limit, row, limit);
}

/* An index outside the span is clamped, and writes nothing. */
static Place field(Simd *simd, const MirInstruction *instruction, uint32_t count) {
    const MirOperand index = instruction->sources[MIR_INDEX];
    const uint32_t last = instruction->sources[MIR_SPAN].value - count;
    const bool fits = simd_largest(simd, index) <= last;
    Place place = whole(simd, instruction->sources[MIR_TUPLE]);
    place.address.displacement += instruction->sources[MIR_FIRST].value * row_bytes(simd);
    if (index.kind != MIR_VIRTUAL && fits)
        return (Place){simd_displaced(place.address, index.value * row_bytes(simd)), place.mask, false};

    place.is_scattered = !lanes_agree(simd_shape(simd, index));
    MirOperand clamped = mir_none();
    if (place.is_scattered || !fits) {
        const MirOperand asked = simd_vector(simd, index);
        const MirOperand limit = simd_splat(simd->out, last);
        /* The bound says nothing of inactive lanes, which a gather reads too. */
        clamped = EMIT_VECTOR(simd->out, SIMD_VUMIN, asked, limit);
        if (!fits)
            place.mask = simd_and(simd->out, place.mask, EMIT_VECTOR(simd->out, SIMD_VEQ, clamped, asked));
    }
    place.address.scale = SIMD_WORD_BYTES;
    if (place.is_scattered) {
        const MirOperand rows = simd_scale(simd->out, clamped, simd->parts * simd->lanes);
        const MirOperand lanes = simd_ramp(simd->out, 0, 1);
        place.address.index = EMIT_VECTOR(simd->out, SIMD_VADD, rows, lanes);
        return place;
    }
    place.address.index = simd_scale(simd->out, row_number(simd, index, last), simd->parts * simd->lanes);
    return place;
}

static MirOperand read_element(Simd *simd, Place place) {
    if (!place.is_scattered)
        return EMIT_VECTOR(simd->out, SIMD_VLOAD, ADDRESS_SOURCES(place.address));
    return simd_gather_all(simd, SIMD_LOAD32, place.address);
}

/* No other thread sees the frame, so an inactive lane may write back what it read. */
static void write_element(Simd *simd, Place place, MirOperand vector) {
    if (place.mask.kind != MIR_NONE)
        vector = simd_blend(simd->out, place.mask, vector, read_element(simd, place));
    if (place.is_scattered)
        simd_scatter_all(simd, SIMD_STORE32, place.address, vector);
    else
        EMIT_EFFECT(simd->out, SIMD_VSTORE, ADDRESS_SOURCES(place.address), vector);
}

static void move_in_a_row(Simd *simd, Place to, Place from, uint32_t count) {
    for (uint32_t element = 0; element < count; element++) {
        write_element(simd, to, read_element(simd, from));
        to.address.displacement += row_bytes(simd);
        from.address.displacement += row_bytes(simd);
    }
}

static void move_elements(Simd *simd, Place to, Place from, uint32_t count) {
    if (count <= MOST_UNROLLED_ELEMENTS) {
        move_in_a_row(simd, to, from, count);
        return;
    }
    const uint32_t share =
        count % ELEMENTS_IN_TRIP || to.is_scattered || from.is_scattered ? 1 : ELEMENTS_IN_TRIP;
    /* Both places are relative to the frame, so one moving base serves them. */
    const SimdAddress start = simd_at(mir_physical(SIMD_FRAME), 0);
    const SimdAddress past = simd_displaced(start, count * row_bytes(simd));
    const MirOperand base = simd_new_variable(simd->out, MIR_B64);
    simd_assign(simd->out, base, EMIT_LONG(simd->out, SIMD_ADDRESS, ADDRESS_SOURCES(start)));
    const MirOperand end = EMIT_LONG(simd->out, SIMD_ADDRESS, ADDRESS_SOURCES(past));
    MirBlock *const header = simd_begin_loop(simd->out);
    to.address.base = from.address.base = base;
    move_in_a_row(simd, to, from, share);
    const MirOperand next = EMIT_LONG(simd->out, MIR_ADD, base, mir_immediate(share * row_bytes(simd)));
    simd_assign(simd->out, base, next);
    simd_end_loop(simd->out, header, (SimdComparison){SIMD_NOT_EQUAL, next, end});
}

void simd_tuple(Simd *simd, const MirInstruction *instruction) {
    if (instruction->opcode == MIR_UNDEF)
        return;
    const bool is_insert = instruction->opcode == MIR_INSERT;
    const bool is_extract = instruction->opcode == MIR_EXTRACT;
    const MirOperand result = instruction->results[0];
    const MirOperand source = instruction->sources[is_insert ? MIR_INSERTED : 0];
    if (source.kind == MIR_NONE)
        return;
    const uint32_t count = mir_element_count(simd->lowered, is_insert ? source : result);
    if (!mir_is_tuple(simd->lowered, source)) {
        const Place to = is_insert ? field(simd, instruction, count) : whole(simd, result);
        write_element(simd, to, simd_vector(simd, source));
        return;
    }
    const Place from = is_extract ? field(simd, instruction, count) : whole(simd, source);
    if (mir_is_tuple(simd->lowered, result))
        move_elements(simd, is_insert ? field(simd, instruction, count) : whole(simd, result), from, count);
    else
        simd_define(simd, result, read_element(simd, from));
}
