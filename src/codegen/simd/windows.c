#include "codegen/simd/windows.h"

enum { NO_BYTE = 0x80 }; /* in the order of a shuffle, it gives a zero */

static uint32_t lanes_of(const SimdReader *reader) {
    return reader->out->function->lanes;
}

static bool has_one_base(const SimdReader *reader) {
    return reader->footprint->neighbours->cluster >= lanes_of(reader);
}

static bool has_stride(const SimdReader *reader, const SimdColumn *column, uint32_t stride) {
    return has_one_base(reader) && simd_has_stride(column->offsets, lanes_of(reader), stride);
}

/* The one instruction that reads a column, or 0. */
static uint32_t single_load(const SimdReader *reader, const SimdColumn *column) {
    if (column->bytes == SIMD_WORD_BYTES)
        return has_stride(reader, column, SIMD_WORD_BYTES) ? SIMD_VLOAD
               : has_stride(reader, column, 0)             ? SIMD_VLOAD_BROADCAST
                                                           : 0;
    return column->bytes <= 2 && has_stride(reader, column, column->bytes)
               ? (column->is_signed ? SIMD_VLOAD8_SIGNED : SIMD_VLOAD8) + column->bytes / 2
               : 0;
}

/* ---- Planning ---- */

static bool covers(uint32_t start, const SimdColumn *column, uint32_t first, uint32_t count) {
    for (uint32_t lane = first; lane < first + count; lane++)
        if (column->offsets[lane] - start > SIMD_QUAD_BYTES - column->bytes)
            return false;
    return true;
}

/* A transposition moves whole words, and the same one of each window. */
static bool serves(const SimdReader *reader, const SimdWindows *windows, const SimdColumn *column) {
    const uint32_t place = column->offsets[0] - windows->starts[0];
    for (uint32_t lane = 0; lane < lanes_of(reader); lane++)
        if (!covers(windows->starts[lane], column, lane, 1) ||
            (windows->sharers == 1 && column->offsets[lane] - windows->starts[lane] != place))
            return false;
    return windows->sharers > 1 || place % SIMD_WORD_BYTES + column->bytes <= SIMD_WORD_BYTES;
}

/* A later quad's window follows the one before it if it can, or is the same, since one load then does. */
static SimdWindows new_windows(const SimdReader *reader, const SimdColumn *column, uint32_t sharers) {
    SimdWindows windows = {.sharers = sharers};
    for (uint32_t first = 0; first < lanes_of(reader); first += sharers) {
        uint32_t start = UINT32_MAX;
        for (uint32_t lane = first; lane < first + sharers; lane++)
            start = column->offsets[lane] < start ? column->offsets[lane] : start;
        if (sharers == SIMD_QUAD_LANES && first && has_one_base(reader)) {
            const uint32_t before = windows.starts[first - 1];
            start = covers(before, column, first, sharers)                     ? before
                    : covers(before + SIMD_QUAD_BYTES, column, first, sharers) ? before + SIMD_QUAD_BYTES
                                                                               : start;
        }
        for (uint32_t lane = first; lane < first + sharers; lane++)
            windows.starts[lane] = start;
    }
    return windows;
}

static SimdWindows *windows_for(SimdReader *reader, const SimdColumn *column) {
    const uint32_t cluster = reader->footprint->neighbours->cluster;
    SimdWindows best = new_windows(reader, column, cluster < SIMD_QUAD_LANES ? 1 : SIMD_QUAD_LANES);
    while (!serves(reader, &best, column))
        best = new_windows(reader, column, best.sharers / 2);
    for (SimdWindows *windows = reader->sets; windows < reader->sets + reader->count; windows++)
        if (windows->sharers == best.sharers && serves(reader, windows, column))
            return windows;
    for (uint32_t lane = 0; lane < lanes_of(reader); lane++)
        if (best.starts[lane] + SIMD_QUAD_BYTES > reader->end)
            reader->end = best.starts[lane] + SIMD_QUAD_BYTES;
    reader->sets[reader->count] = best;
    return &reader->sets[reader->count++];
}

void simd_start_reader(SimdReader *reader, SimdBuilder *out, const SimdFootprint *footprint) {
    reader->out = out;
    reader->footprint = footprint;
    reader->count = 0;
    reader->end = 0;
}

void simd_plan_column(SimdReader *reader, const SimdColumn *column) {
    if (!single_load(reader, column))
        windows_for(reader, column);
}

/* ---- Reading ---- */

static SimdAddress window_address(const SimdReader *reader, const SimdWindows *windows, uint32_t lane) {
    return simd_displaced(reader->footprint->bases[lane], windows->starts[lane]);
}

/* The first lane of a quad whose windows, in every quad, are those of `lane`. */
static uint32_t first_with_windows_of(const SimdReader *reader, const SimdWindows *windows, uint32_t lane) {
    if (reader->footprint->neighbours->cluster < SIMD_QUAD_LANES)
        return lane;
    for (uint32_t other = 0;; other += windows->sharers) {
        uint32_t quad = 0;
        while (quad < lanes_of(reader) && windows->starts[quad + other] == windows->starts[quad + lane])
            quad += SIMD_QUAD_LANES;
        if (quad == lanes_of(reader))
            return other;
    }
}

/* The windows of one lane of each quad. */
static MirOperand load_windows(const SimdReader *reader, const SimdWindows *windows, uint32_t first) {
    SimdBuilder *const out = reader->out;
    bool is_whole = has_one_base(reader) || lanes_of(reader) == SIMD_QUAD_LANES, is_repeated = is_whole;
    for (uint32_t lane = first + SIMD_QUAD_LANES; lane < lanes_of(reader); lane += SIMD_QUAD_LANES) {
        const uint32_t step = windows->starts[lane] - windows->starts[lane - SIMD_QUAD_LANES];
        is_whole &= step == SIMD_QUAD_BYTES;
        is_repeated &= !step;
    }
    MirOperand vector = EMIT_VECTOR(out, is_whole ? SIMD_VLOAD : SIMD_VLOAD_QUAD,
                                    ADDRESS_SOURCES(window_address(reader, windows, first)));
    for (uint32_t lane = first + SIMD_QUAD_LANES; !is_whole && !is_repeated && lane < lanes_of(reader);
         lane += SIMD_QUAD_LANES)
        vector =
            EMIT_VECTOR(out, SIMD_VLOAD_INTO_QUAD, ADDRESS_SOURCES(window_address(reader, windows, lane)),
                        vector, mir_immediate(lane / SIMD_QUAD_LANES));
    return vector;
}

/* For `count` lanes of each quad from `first`, the bytes at `places` of a vector's quad; for others, zeros. A
 * signed value goes to the top of its word. */
static MirOperand pick_bytes(const SimdReader *reader, MirOperand vector, const SimdColumn *column,
                             const uint32_t *places, uint32_t first, uint32_t count) {
    const uint32_t lowest = column->is_signed ? SIMD_WORD_BYTES - column->bytes : 0;
    uint32_t order[SIMD_MOST_LANES] = {0};
    bool is_in_place = true;
    for (uint32_t lane = 0; lane < lanes_of(reader); lane++)
        for (uint32_t byte = 0; byte < SIMD_WORD_BYTES; byte++) {
            const bool is_taken = lane % SIMD_QUAD_LANES - first < count && byte - lowest < column->bytes;
            const uint32_t place = is_taken ? places[lane] + byte - lowest : NO_BYTE;
            is_in_place &= place == lane % SIMD_QUAD_LANES * SIMD_WORD_BYTES + byte;
            order[lane] |= place << 8 * byte;
        }
    return is_in_place
               ? vector
               : EMIT_VECTOR(reader->out, SIMD_VSHUFFLE_BYTES, vector, simd_constant(reader->out, order));
}

/* The instruction that takes the words at these places from the two windows of each quad, or 0. */
static uint32_t merging_opcode(const SimdReader *reader, const SimdColumn *column, const uint32_t *places) {
    static const struct {
        uint32_t opcode, places[2];
    } merges[] = {
        {SIMD_VEVEN, {0, 8}}, {SIMD_VODD, {4, 12}}, {SIMD_VLOW_PAIRS, {0, 4}}, {SIMD_VHIGH_PAIRS, {8, 12}}};
    for (uint32_t row = 0; column->bytes == SIMD_WORD_BYTES && row < COUNT_OF(merges); row++) {
        uint32_t lane = 0;
        while (lane < lanes_of(reader) && places[lane] == merges[row].places[lane % 2])
            lane++;
        if (lane == lanes_of(reader))
            return merges[row].opcode;
    }
    return 0;
}

static MirOperand from_windows(const SimdReader *reader, const SimdWindows *windows,
                               const SimdColumn *column) {
    const MirOperand *const vectors = windows->vectors;
    uint32_t places[SIMD_MOST_LANES] = {0};
    for (uint32_t lane = 0; lane < lanes_of(reader); lane++)
        places[lane] = column->offsets[lane] - windows->starts[lane];
    if (windows->sharers == SIMD_QUAD_LANES)
        return pick_bytes(reader, vectors[0], column, places, 0, SIMD_QUAD_LANES);
    if (windows->sharers == 1) {
        const MirOperand words = vectors[places[0] / SIMD_WORD_BYTES];
        for (uint32_t lane = 0; lane < lanes_of(reader); lane++)
            places[lane] = lane % SIMD_QUAD_LANES * SIMD_WORD_BYTES + places[lane] % SIMD_WORD_BYTES;
        return pick_bytes(reader, words, column, places, 0, SIMD_QUAD_LANES);
    }
    const uint32_t merge = merging_opcode(reader, column, places);
    if (merge)
        return EMIT_VECTOR(reader->out, merge, vectors[0], vectors[1]);
    const MirOperand first = pick_bytes(reader, vectors[0], column, places, 0, 2);
    return EMIT_VECTOR(reader->out, SIMD_VOR, first, pick_bytes(reader, vectors[1], column, places, 2, 2));
}

MirOperand simd_read_column(SimdReader *reader, const SimdColumn *column) {
    SimdBuilder *const out = reader->out;
    const uint32_t opcode = single_load(reader, column);
    if (opcode)
        return EMIT_VECTOR(out, opcode,
                           ADDRESS_SOURCES(simd_displaced(reader->footprint->bases[0], column->offsets[0])));
    SimdWindows *const windows = windows_for(reader, column);
    if (windows->vectors[0].kind == MIR_NONE) {
        for (uint32_t first = 0; first < SIMD_QUAD_LANES; first += windows->sharers) {
            const uint32_t earliest = first_with_windows_of(reader, windows, first);
            windows->vectors[first / windows->sharers] = earliest < first
                                                             ? windows->vectors[earliest / windows->sharers]
                                                             : load_windows(reader, windows, first);
        }
        if (windows->sharers == 1)
            simd_transpose(out, windows->vectors);
    }
    const MirOperand values = from_windows(reader, windows, column);
    const uint32_t above = 8 * (SIMD_WORD_BYTES - column->bytes);
    return column->is_signed && above ? EMIT_VECTOR(out, SIMD_VSAR, values, mir_immediate(above)) : values;
}
