/* Selects what is left of inserts, extracts and tuple copies after alias-inserts.
 *
 * Each storage is in the frame, as a vector for each element. Its sharing was decided for one invocation at a
 * time, so every write leaves the inactive lanes as they were. */
#include "target/x86/selector.h"

enum { MOST_UNROLLED_ELEMENTS = 8, LARGEST_FRAME = 1 << 26 };

/* Where a field starts. */
typedef struct {
    X86Address address; /* with a vector for an index if the lanes differ */
    MirOperand mask;    /* the lanes that write it; none if all do */
    bool is_scattered;
} Place;

static Place whole(X86Selector *selector, MirOperand tuple) {
    const uint64_t bytes = (uint64_t)mir_register(selector->lowered, tuple)->count * X86_VECTOR_BYTES;
    uint32_t *const offset = &selector->facts[tuple.value].frame_offset;
    if (!*offset) {
        if (selector->function->frame_size + bytes * selector->parts > LARGEST_FRAME)
            fail(selector->context, SPRY_UNSUPPORTED,
                 "module: its private arrays need over %u MiB an invocation",
                 LARGEST_FRAME / X86_LANES / selector->parts >> 20);
        *offset = selector->function->frame_size;
        selector->function->frame_size += (uint32_t)bytes * selector->parts;
    }
    return (Place){x86_at(mir_physical(X86_FRAME),
                          *offset + selector->part * (uint32_t)bytes + tuple.first * X86_VECTOR_BYTES),
                   selector->is_whole ? mir_none() : selector->mask, false};
}

/* An index outside the span is clamped, and writes nothing. */
static Place field(X86Selector *selector, const MirInstruction *instruction, uint32_t count) {
    const MirOperand index = instruction->sources[MIR_INDEX];
    const uint32_t last = instruction->sources[MIR_SPAN].value - count;
    const bool fits = x86_largest(selector, index) <= last;
    Place place = whole(selector, instruction->sources[MIR_TUPLE]);
    place.address.displacement += instruction->sources[MIR_FIRST].value * X86_VECTOR_BYTES;
    if (index.kind != MIR_VIRTUAL && fits)
        return (Place){x86_displaced(place.address, index.value * X86_VECTOR_BYTES), place.mask, false};

    place.is_scattered = !lanes_agree(x86_shape(selector, index));
    MirOperand clamped = mir_none();
    if (place.is_scattered || !fits) {
        const MirOperand asked = x86_vector(selector, index);
        const MirOperand limit = x86_splat(selector, last);
        /* The bound says nothing of inactive lanes, which a gather reads too. */
        clamped = X86_VECTOR(selector, X86_VPMINUD, asked, limit);
        if (!fits)
            place.mask = x86_and(selector, place.mask, X86_VECTOR(selector, X86_VPCMPEQD, clamped, asked));
    }
    place.address.scale = X86_WORD_BYTES;
    if (place.is_scattered) {
        const MirOperand rows = x86_scale(selector, clamped, X86_LANES);
        const MirOperand lanes = x86_ramp(selector, 1);
        place.address.index = X86_VECTOR(selector, X86_VPADDD, rows, lanes);
        return place;
    }
    MirOperand row = x86_in_register(selector, x86_scalar(selector, index), MIR_B32);
    if (!fits) {
        const MirOperand limit = x86_in_register(selector, mir_immediate(last), MIR_B32);
        row = X86_WORD(selector, X86_CMOV, mir_immediate(X86_BELOW), row, limit, row, limit);
    }
    place.address.index = x86_in_register(selector, x86_scale(selector, row, X86_LANES), MIR_B64);
    return place;
}

static MirOperand read_element(X86Selector *selector, Place place) {
    if (!place.is_scattered)
        return X86_VECTOR(selector, X86_VLOAD, X86_ADDRESS(place.address));
    const MirOperand all = x86_splat(selector, UINT32_MAX);
    return X86_VECTOR(selector, X86_VGATHER, X86_ADDRESS(place.address), all);
}

/* No other thread sees the frame, so an inactive lane may write back what it read. */
static void write_element(X86Selector *selector, Place place, MirOperand vector) {
    if (place.mask.kind != MIR_NONE)
        vector = x86_blend(selector, place.mask, vector, read_element(selector, place));
    if (place.is_scattered)
        x86_scatter_all(selector, X86_STORE32, place.address, vector);
    else
        X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(place.address), vector);
}

static void move_elements(X86Selector *selector, Place to, Place from, uint32_t count) {
    if (count <= MOST_UNROLLED_ELEMENTS) {
        for (uint32_t element = 0; element < count; element++) {
            write_element(selector, to, read_element(selector, from));
            to.address.displacement += X86_VECTOR_BYTES;
            from.address.displacement += X86_VECTOR_BYTES;
        }
        return;
    }
    /* Both places are relative to the frame, so one moving base serves them. */
    const X86Address start = x86_at(mir_physical(X86_FRAME), 0);
    const X86Address past = x86_displaced(start, count * X86_VECTOR_BYTES);
    const MirOperand base = x86_new_variable(selector, MIR_B64);
    x86_assign(selector, base, X86_QUAD(selector, X86_LEA, X86_ADDRESS(start)));
    const MirOperand end = X86_QUAD(selector, X86_LEA, X86_ADDRESS(past));
    MirBlock *const header = x86_begin_loop(selector);
    to.address.base = from.address.base = base;
    write_element(selector, to, read_element(selector, from));
    const MirOperand next = X86_QUAD(selector, X86_ADD, base, mir_immediate(X86_VECTOR_BYTES));
    x86_assign(selector, base, next);
    x86_end_loop(selector, header, (X86Comparison){X86_NOT_EQUAL, next, end});
}

void x86_select_tuple(X86Selector *selector, const MirInstruction *instruction) {
    if (instruction->opcode == MIR_UNDEF)
        return;
    const bool is_insert = instruction->opcode == MIR_INSERT;
    const bool is_extract = instruction->opcode == MIR_EXTRACT;
    const MirOperand result = instruction->results[0];
    const MirOperand source = instruction->sources[is_insert ? MIR_INSERTED : 0];
    if (source.kind == MIR_NONE)
        return;
    const uint32_t count = mir_element_count(selector->lowered, is_insert ? source : result);
    if (!mir_is_tuple(selector->lowered, source)) {
        const Place to = is_insert ? field(selector, instruction, count) : whole(selector, result);
        write_element(selector, to, x86_vector(selector, source));
        return;
    }
    const Place from = is_extract ? field(selector, instruction, count) : whole(selector, source);
    if (mir_is_tuple(selector->lowered, result))
        move_elements(selector, is_insert ? field(selector, instruction, count) : whole(selector, result),
                      from, count);
    else
        x86_define(selector, result, read_element(selector, from));
}
