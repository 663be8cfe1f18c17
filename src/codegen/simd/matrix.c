/* Cooperative matrices on the move: filled, transposed, loaded and stored, each by a short loop.
 *
 * A load or a store checks once that its last element is in range. If not, a cold loop goes an element at a
 * time. */
#include "codegen/simd/matrix.h"

#include <stddef.h>

#include "codegen/simd/access.h"

enum { VECTORS_IN_TRIP = 8 }; /* what a loop moves at most */

/* ---- Loops ---- */

static MirOperand long_constant(SimdBuilder *out, uint32_t number) {
    return EMIT_LONG(out, MIR_COPY, mir_immediate(number));
}

void simd_open_counted(SimdBuilder *out, SimdCountedLoop *loop) {
    if (loop->trips == 1)
        return;
    const SimdCursor first = loop->cursors[0];
    loop->end = mir_immediate(loop->trips * first.step);
    if (first.at.kind)
        loop->end = EMIT_LONG(out, MIR_ADD, first.at, loop->end);
    for (uint32_t index = 0; index < SIMD_CURSORS; index++) {
        const MirOperand start = loop->cursors[index].at;
        loop->variables[index] = simd_new_variable(out, MIR_B64);
        simd_assign(out, loop->variables[index], start.kind ? start : long_constant(out, 0));
    }
    loop->header = simd_begin_loop(out);
    for (uint32_t index = 0; index < SIMD_CURSORS; index++)
        loop->cursors[index].at = EMIT_LONG(out, MIR_COPY, loop->variables[index]);
}

void simd_close_counted(SimdBuilder *out, const SimdCountedLoop *loop) {
    if (loop->trips == 1)
        return;
    MirOperand next;
    for (uint32_t index = SIMD_CURSORS; index--;) {
        next = EMIT_LONG(out, MIR_ADD, loop->cursors[index].at, mir_immediate(loop->cursors[index].step));
        simd_assign(out, loop->variables[index], next);
    }
    simd_end_loop(out, loop->header, (SimdComparison){SIMD_NOT_EQUAL, next, loop->end});
}

/* How many of `count` things one trip takes: the most, up to `most`, that leave none over. */
static uint32_t share_of(uint32_t count, uint32_t most) {
    while (most > 1 && count % most)
        most--;
    return most ? most : 1;
}

/* ---- Within the frame ---- */

/* Without a base to copy from, every vector is `filling`. */
static void write_words(Simd *simd, SimdAddress to, SimdAddress from, MirOperand filling, uint32_t words) {
    SimdBuilder *const out = simd->out;
    const uint32_t vectors = words / simd->lanes, share = share_of(vectors, VECTORS_IN_TRIP);
    SimdCountedLoop loop = {vectors / share, .cursors = {{.step = share * simd->vector_bytes}}};
    simd_open_counted(out, &loop);
    for (uint32_t bytes = 0; bytes < loop.cursors[0].step; bytes += simd->vector_bytes) {
        const SimdAddress source = simd_at_cursor(from, loop.cursors[0], bytes);
        const SimdAddress target = simd_at_cursor(to, loop.cursors[0], bytes);
        const MirOperand vector =
            from.base.kind ? EMIT_VECTOR(out, SIMD_VLOAD, ADDRESS_SOURCES(source)) : filling;
        EMIT_EFFECT(out, SIMD_VSTORE, ADDRESS_SOURCES(target), vector);
    }
    simd_close_counted(out, &loop);
}

static void fill(Simd *simd, const MirInstruction *instruction) {
    const MirOperand filling = simd_vector(simd, instruction->sources[0]);
    write_words(simd, simd_matrix_address(simd, instruction->results[0]), simd_at(mir_none(), 0), filling,
                simd_matrix_words(simd, instruction->results[0]));
}

/* A quad of each of a vector's worth of lines becomes a vector in each of four lines. */
static void transpose_quads(SimdBuilder *out, SimdAddress to, uint32_t to_line, SimdAddress from,
                            uint32_t from_line) {
    MirOperand vectors[SIMD_QUAD_LANES];
    for (uint32_t line = 0; line < SIMD_QUAD_LANES; line++, from.displacement += from_line)
        vectors[line] = simd_load_quads(out, from, SIMD_QUAD_LANES * from_line);
    simd_transpose(out, vectors);
    for (uint32_t line = 0; line < SIMD_QUAD_LANES; line++, to.displacement += to_line)
        EMIT_EFFECT(out, SIMD_VSTORE, ADDRESS_SOURCES(to), vectors[line]);
}

static void transpose(Simd *simd, const MirInstruction *instruction, SimdAddress to) {
    SimdBuilder *const out = simd->out;
    const SimdAddress from = simd_matrix_address(simd, instruction->sources[0]);
    const uint32_t lines = instruction->sources[1].value;
    const uint32_t length = simd_matrix_words(simd, instruction->sources[0]) / lines;
    const uint32_t from_line = length * SIMD_WORD_BYTES, to_line = lines * SIMD_WORD_BYTES;
    SimdCountedLoop down = {lines / simd->lanes,
                            .cursors = {{.step = simd->lanes * from_line}, {.step = simd->vector_bytes}}};
    simd_open_counted(out, &down);
    SimdCountedLoop along = {length / MIR_MATRIX_TILE,
                             .cursors = {{down.cursors[0].at, MIR_MATRIX_TILE * SIMD_WORD_BYTES},
                                         {down.cursors[1].at, MIR_MATRIX_TILE * to_line}}};
    simd_open_counted(out, &along);
    for (uint32_t first = 0; first < MIR_MATRIX_TILE; first += SIMD_QUAD_LANES)
        transpose_quads(out, simd_at_cursor(to, along.cursors[1], first * to_line), to_line,
                        simd_at_cursor(from, along.cursors[0], first * SIMD_WORD_BYTES), from_line);
    simd_close_counted(out, &along);
    simd_close_counted(out, &down);
}

/* Whether writing a result would spoil a source that is still to be read. A product's own addend may be in
 * just the same place, since a block of it is read before it is written. */
static bool spoils_a_source(const MirFunction *lowered, const MirInstruction *instruction, uint32_t which) {
    const MirOperand result = instruction->results[which];
    for (uint32_t index = 0; index < instruction->source_count; index++) {
        const MirOperand source = instruction->sources[index];
        if (simd_tuples_overlap(lowered, result, source) &&
            (index != MIR_PRODUCT_ADDEND + which * MIR_PRODUCT_NEXT || source.first != result.first))
            return true;
    }
    return false;
}

/* A transposition or a product. A result that shares storage with a source is made elsewhere, and copied. */
static void compute(Simd *simd, const MirInstruction *instruction) {
    const uint32_t words = simd_matrix_words(simd, instruction->results[0]);
    SimdAddress results[MIR_MOST_PRODUCTS] = {0};
    for (uint32_t which = 0; which < instruction->result_count; which++)
        results[which] =
            spoils_a_source(simd->lowered, instruction, which)
                ? simd_at(mir_physical(SIMD_FRAME), simd_reserve_frame(simd, words * SIMD_WORD_BYTES))
                : simd_matrix_address(simd, instruction->results[which]);
    if (instruction->opcode == MIR_MATRIX_PRODUCT)
        simd_matrix_product(simd, instruction, results);
    else
        transpose(simd, instruction, results[0]);
    for (uint32_t which = 0; which < instruction->result_count; which++)
        if (spoils_a_source(simd->lowered, instruction, which))
            write_words(simd, simd_matrix_address(simd, instruction->results[which]), results[which],
                        mir_none(), words);
}

/* ---- Between the frame and memory ---- */

typedef struct {
    bool is_store;
    MirMatrixFormat format;
    uint32_t bytes;         /* of an element in memory */
    uint32_t lines, length; /* the latter in elements */
    SimdAddress matrix;
    SimdExtent region;
    MirOperand position; /* of the first element in the region, as a b64 */
    MirOperand step;     /* from one line to the next: a b64, or an immediate */
} Transfer;

/* A lowered word times a constant, as a b64. */
static MirOperand in_bytes(Simd *simd, MirOperand word, uint32_t unit) {
    return simd_scale(simd->out, simd_in_register(simd->out, simd_scalar(simd, word), MIR_B64), unit);
}

static Transfer describe_transfer(Simd *simd, const MirInstruction *instruction) {
    enum { LONGEST_FIXED_STEP = 1 << 20 };
    const MirOperand *const sources = instruction->sources;
    const bool is_store = instruction->opcode == MIR_MATRIX_STORE;
    const MirOperand tuple = is_store ? sources[MIR_MATRIX_STORED] : instruction->results[0];
    const uint32_t lines = sources[MIR_MATRIX_LINES].value, unit = sources[MIR_MATRIX_UNIT].value;
    Transfer transfer = {is_store, (MirMatrixFormat)sources[MIR_MATRIX_FORMAT].value,
                         sources[MIR_BYTES].value, lines, .length = simd_matrix_words(simd, tuple) / lines};
    transfer.matrix = simd_matrix_address(simd, tuple);
    transfer.region = simd_find_region(simd, simd_scalar(simd, sources[MIR_REGION]));
    transfer.position = in_bytes(simd, sources[MIR_OFFSET], 1);
    if (sources[MIR_STRIDE].value)
        transfer.position = EMIT_LONG(simd->out, MIR_ADD, transfer.position,
                                      in_bytes(simd, sources[MIR_ELEMENT], sources[MIR_STRIDE].value));
    const MirOperand step = sources[MIR_MATRIX_STEP];
    transfer.step = step.kind == MIR_IMMEDIATE && (uint64_t)step.value * unit <= LONGEST_FIXED_STEP
                        ? mir_immediate(step.value * unit)
                        : in_bytes(simd, step, unit);
    return transfer;
}

/* Whether the bounds on its operands keep all of a transfer in a region of known size. */
static bool always_fits(const Simd *simd, const MirInstruction *instruction, const Transfer *transfer) {
    const MirOperand *const sources = instruction->sources;
    if (transfer->region.size.kind != MIR_IMMEDIATE || transfer->step.kind != MIR_IMMEDIATE)
        return false;
    const uint64_t start = (uint64_t)simd_largest(simd, sources[MIR_ELEMENT]) * sources[MIR_STRIDE].value +
                           simd_largest(simd, sources[MIR_OFFSET]);
    return start + (uint64_t)(transfer->lines - 1) * transfer->step.value +
               (uint64_t)transfer->length * transfer->bytes <=
           transfer->region.size.value;
}

/* Holds if so many bytes from a position are in the region. */
static SimdComparison fits(SimdBuilder *out, const Transfer *transfer, MirOperand position, uint32_t bytes) {
    return (SimdComparison){SIMD_BELOW_EQUAL, EMIT_LONG(out, MIR_ADD, position, mir_immediate(bytes)),
                            transfer->region.size};
}

static SimdAddress in_region(const Transfer *transfer, MirOperand position) {
    return simd_at_cursor(transfer->region.start, (SimdCursor){.at = position}, 0);
}

static void move_vector(SimdBuilder *out, const Transfer *transfer, SimdAddress memory, SimdAddress matrix) {
    static const uint16_t loads[][3] = {
        [MIR_MATRIX_UNSIGNED] = {SIMD_VLOAD8, SIMD_VLOAD16, SIMD_VLOAD},
        [MIR_MATRIX_SIGNED] = {SIMD_VLOAD8_SIGNED, SIMD_VLOAD16_SIGNED, SIMD_VLOAD},
        [MIR_MATRIX_FLOATS] = {[2] = SIMD_VLOAD},
        [MIR_MATRIX_HALVES] = {[1] = SIMD_VLOAD_HALVES}};
    static const uint16_t stores[] = {SIMD_VSTORE8, SIMD_VSTORE16, SIMD_VSTORE};
    const uint32_t size = lowest_one(transfer->bytes);
    if (transfer->is_store) {
        const MirOperand vector = EMIT_VECTOR(out, SIMD_VLOAD, ADDRESS_SOURCES(matrix));
        EMIT_EFFECT(out, transfer->format == MIR_MATRIX_HALVES ? SIMD_VSTORE_HALVES : stores[size],
                    ADDRESS_SOURCES(memory), vector);
    } else {
        const MirOperand vector = EMIT_VECTOR(out, loads[transfer->format][size], ADDRESS_SOURCES(memory));
        EMIT_EFFECT(out, SIMD_VSTORE, ADDRESS_SOURCES(matrix), vector);
    }
}

static MirOperand converted_word(SimdBuilder *out, uint32_t opcode, MirOperand word) {
    return EMIT_WORD(out, SIMD_VFIRST, EMIT_VECTOR(out, opcode, EMIT_VECTOR(out, SIMD_VBROADCAST, word)));
}

static void move_element(Simd *simd, const Transfer *transfer, MirOperand position, SimdAddress matrix) {
    static const uint16_t loads[][3] = {{SIMD_LOAD8, SIMD_LOAD16, SIMD_LOAD32},
                                        {SIMD_LOAD8_SIGNED, SIMD_LOAD16_SIGNED, SIMD_LOAD32}};
    static const uint16_t stores[] = {SIMD_STORE8, SIMD_STORE16, SIMD_STORE32};
    SimdBuilder *const out = simd->out;
    const uint32_t size = lowest_one(transfer->bytes);
    const bool has_halves = transfer->format == MIR_MATRIX_HALVES;
    const SimdReach reach = {in_region(transfer, position), true,
                             fits(out, transfer, position, transfer->bytes)};
    const SimdAddress memory = simd_safe_address(
        simd, reach, transfer->is_store ? offsetof(SimdWorker, sink) : offsetof(SimdWorker, zeros));
    if (transfer->is_store) {
        MirOperand word = EMIT_WORD(out, SIMD_LOAD32, ADDRESS_SOURCES(matrix));
        word = has_halves ? converted_word(out, SIMD_VFLOAT_TO_HALF, word) : word;
        EMIT_EFFECT(out, stores[size], ADDRESS_SOURCES(memory), word);
    } else {
        MirOperand word =
            EMIT_WORD(out, loads[transfer->format == MIR_MATRIX_SIGNED][size], ADDRESS_SOURCES(memory));
        word = has_halves ? converted_word(out, SIMD_VHALF_TO_FLOAT, word) : word;
        EMIT_EFFECT(out, SIMD_STORE32, ADDRESS_SOURCES(matrix), word);
    }
}

/* Goes through the lines by vectors, or else by elements, each with a check of its own. */
static void move_lines(Simd *simd, const Transfer *transfer, bool by_elements) {
    SimdBuilder *const out = simd->out;
    const uint32_t unit = by_elements ? 1 : simd->lanes, most = by_elements ? 1 : VECTORS_IN_TRIP;
    const uint32_t piece =
        share_of(transfer->length / unit, most) * unit; /* the elements of a line in a trip */
    const uint32_t lines = share_of(transfer->lines, most * unit / transfer->length);
    const uint32_t line_bytes = transfer->length * SIMD_WORD_BYTES;
    const MirOperand variable = simd_new_variable(out, MIR_B64);
    simd_assign(out, variable, transfer->position);
    SimdCountedLoop down = {transfer->lines / lines, .cursors = {{.step = lines * line_bytes}}};
    simd_open_counted(out, &down);
    MirOperand position = EMIT_LONG(out, MIR_COPY, variable);
    for (uint32_t line = 0; line < lines; line++) {
        SimdCountedLoop along = {
            transfer->length / piece,
            .cursors = {{down.cursors[0].at, piece * SIMD_WORD_BYTES}, {position, piece * transfer->bytes}}};
        simd_open_counted(out, &along);
        for (uint32_t first = 0; first < piece; first += unit) {
            const SimdAddress matrix = simd_at_cursor(transfer->matrix, along.cursors[0],
                                                      line * line_bytes + first * SIMD_WORD_BYTES);
            if (by_elements)
                move_element(simd, transfer, along.cursors[1].at, matrix);
            else
                move_vector(out, transfer,
                            simd_displaced(in_region(transfer, along.cursors[1].at), first * transfer->bytes),
                            matrix);
        }
        simd_close_counted(out, &along);
        position = EMIT_LONG(out, MIR_ADD, position, transfer->step);
    }
    simd_assign(out, variable, position);
    simd_close_counted(out, &down);
}

/* Leaves for `after` by either path. */
static void move_with_check(Simd *simd, const Transfer *transfer, const MirBlock *after) {
    SimdBuilder *const out = simd->out;
    const MirOperand to_last = transfer->step.kind == MIR_IMMEDIATE
                                   ? mir_immediate(transfer->step.value * (transfer->lines - 1))
                                   : simd_scale(out, transfer->step, transfer->lines - 1);
    const MirOperand last = EMIT_LONG(out, MIR_ADD, transfer->position, to_last);
    MirBlock *const slow = mir_new_block(out->function);
    simd_go_on_if(out, fits(out, transfer, last, transfer->length * transfer->bytes), slow);
    move_lines(simd, transfer, false);
    simd_jump(out, after);
    out->is_cold = true;
    simd_begin_block(out, slow);
    move_lines(simd, transfer, true);
    simd_jump(out, after);
    out->is_cold = false;
}

static void load_or_store(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    const Transfer transfer = describe_transfer(simd, instruction);
    MirBlock *const after = mir_new_block(out->function);
    if (!transfer.is_store && simd->facts[instruction->results[0].value].has_key) {
        const SimdAddress key = simd_matrix_key(simd, instruction->results[0]);
        const MirOperand held = EMIT_LONG(out, SIMD_LOAD64, ADDRESS_SOURCES(key));
        simd_go_on_if(out, (SimdComparison){SIMD_NOT_EQUAL, held, transfer.position}, after);
        EMIT_EFFECT(out, SIMD_STORE64, ADDRESS_SOURCES(key), transfer.position);
    }
    out->is_aside = true;
    if (always_fits(simd, instruction, &transfer)) {
        move_lines(simd, &transfer, false);
        simd_jump(out, after);
    } else {
        move_with_check(simd, &transfer, after);
    }
    out->is_aside = false;
    simd_begin_block(out, after);
}

void simd_matrix(Simd *simd, const MirInstruction *instruction) {
    switch (instruction->opcode) {
    case MIR_MATRIX_FILL: fill(simd, instruction); break;
    case MIR_MATRIX_TRANSPOSE:
    case MIR_MATRIX_PRODUCT: compute(simd, instruction); break;
    default: load_or_store(simd, instruction); break;
    }
}
