/* Loads, stores and copies. A value is cut into pieces of at most a word, and pieces that are neighbours in
 * memory share an instruction. */
#include "codegen/lower/lowering.h"
#include "ir/effect.h"

enum { MOST_JOINED = 4, LONGEST_UNROLLED_COPY = 256 /* pieces */, FEW_PIECES = 32 };

typedef struct {
    uint32_t offset, bytes;
    MirOperand data;
} Piece;

typedef struct {
    Lowering *lowering;
    const Pointer *pointer;
    uint32_t alignment;
    bool is_spread;
    VECTOR(Piece) pieces;
    uint32_t taken, taken_bytes; /* of the pieces, while a value is put together from them */
    Piece few[FEW_PIECES];
} Access;

static void start_access(Access *access, Lowering *lowering, const Pointer *pointer, uint32_t alignment) {
    access->lowering = lowering;
    access->pointer = pointer;
    access->is_spread = pointer->variable && pointer->variable->is_spread;
    access->alignment = access->is_spread ? 4 : alignment;
    access->pieces.items = access->few;
    access->pieces.capacity = FEW_PIECES;
    access->pieces.count = access->taken = access->taken_bytes = 0;
    if (access->is_spread && pointer->is_cast)
        demand(lowering, pointer, DEMAND_ADDRESS);
}

/* Adds the pieces of an integer. For a load, `bits` has a width alone. */
static void add_integer(Access *access, uint32_t offset, Bits bits) {
    Emitter *const out = &access->lowering->out;
    const uint32_t size = bits.width / 8, bytes = size < access->alignment ? size : access->alignment;
    for (uint32_t at = 0; at < size; at += bytes) {
        MirOperand data = at < 4 ? bits.low : bits.high;
        if (data.kind && at % 4)
            data = with_constant(out, MIR_SHR, at < 4 ? integer_word(out, bits, false) : data, at % 4 * 8);
        if (data.kind)
            data = emit_truncation(out, data, 8 * bytes);
        PUSH(out->context, access->pieces, (Piece){offset + at, bytes, data});
    }
}

/* The next bytes of the pieces, which are all in one. */
static Bits take_part(Access *access, uint32_t bytes) {
    Emitter *const out = &access->lowering->out;
    const Piece piece = access->pieces.items[access->taken];
    const uint32_t skipped = access->taken_bytes;

    access->taken_bytes = (skipped + bytes) % piece.bytes;
    access->taken += !access->taken_bytes;
    const MirOperand part = skipped ? with_constant(out, MIR_SHR, piece.data, 8 * skipped) : piece.data;
    return (Bits){emit_truncation(out, part, 8 * bytes), .width = 8 * bytes};
}

/* Puts an integer together from the next pieces. */
static Bits take_integer(Access *access, uint32_t width) {
    Emitter *const out = &access->lowering->out;
    const uint32_t bytes = width / 8 < access->alignment ? width / 8 : access->alignment;
    if (8 * bytes == width)
        return take_part(access, bytes);
    MirOperand words[] = {mir_immediate(0), mir_immediate(0)};
    for (uint32_t at = 0; at < width; at += 8 * bytes) {
        const MirOperand part = integer_word(out, take_part(access, bytes), false);
        words[at / 32] = binary(out, MIR_OR, words[at / 32], with_constant(out, MIR_SHL, part, at % 32));
    }
    return integer_resize(out, wide_bits(words[0], words[1]), width, false);
}

static uint32_t stored_width(const Access *access, const Layout *scalar) {
    return access->is_spread ? scalar->width : 8 * scalar->memory.size;
}

/* Adds the pieces of a value. For a load, `words` is NULL. */
static void add_value(Access *access, const Layout *layout, uint32_t offset, MatrixOrder order,
                      const MirOperand *words) {
    Emitter *const out = &access->lowering->out;
    if (!is_scalar(layout)) {
        for (uint32_t index = 0; layout->words && index < layout->count; index++) {
            const Field field = field_of(layout, index);
            const Placement place = place_member(&layout->memory, index, order);
            add_value(access, field.layout,
                      offset + (access->is_spread ? 4 * field.first_word : (uint32_t)place.offset),
                      place.order, words ? words + field.first_word : NULL);
        }
        return;
    }
    Bits bits = {.width = stored_width(access, layout)};
    if (words) {
        bits = (Bits){words[0], layout->width == 64 ? words[1] : mir_none(), layout->width};
        if (layout->kind == KIND_POINTER && !access->is_spread)
            bits = pack_address(access->lowering, bits);
        if (layout->kind == KIND_BOOL && !access->is_spread)
            bits = integer_resize(out, integer_with(out, MIR_AND, bits, 1), 8 * layout->memory.size, false);
    }
    add_integer(access, offset, bits);
}

static void take_value(Access *access, const Layout *layout, MirOperand *words) {
    Emitter *const out = &access->lowering->out;
    if (!is_scalar(layout)) {
        for (uint32_t index = 0; layout->words && index < layout->count; index++) {
            const Field field = field_of(layout, index);
            take_value(access, field.layout, words + field.first_word);
        }
        return;
    }
    Bits bits = take_integer(access, stored_width(access, layout));
    if (layout->kind == KIND_POINTER && !access->is_spread)
        bits = unpack_address(access->lowering, bits, layout);
    if (layout->kind == KIND_BOOL && !access->is_spread)
        bits.low = with_constant(out, MIR_NE, integer_word(out, bits, false), 0);
    words[0] = bits.low;
    if (layout->width == 64)
        words[1] = bits.high;
}

void address_sources(Lowering *lowering, const Pointer *pointer, uint32_t offset, uint32_t bytes,
                     MirOperand *sources) {
    sources[MIR_SPACE] = mir_immediate(pointer->space);
    sources[MIR_BYTES] = mir_immediate(bytes);
    sources[MIR_REGION] = pointer->region;
    sources[MIR_ELEMENT] = pointer->element;
    sources[MIR_STRIDE] = mir_immediate(pointer->stride);
    sources[MIR_OFFSET] = with_constant(&lowering->out, MIR_ADD, pointer->offset, pointer->constant + offset);
}

/* How many narrow pieces from `first` on fill one aligned word, or else 1. */
static uint32_t word_length(const Access *access, uint32_t first) {
    const Emitter *const out = &access->lowering->out;
    const Pointer *const pointer = access->pointer;
    const Piece *const pieces = access->pieces.items + first;
    if (access->is_spread ||
        (pointer->stride | possible_ones(out, pointer->offset) | (pointer->constant + pieces->offset)) % 4)
        return 1;
    uint32_t count = 0, bytes = 0;
    while (bytes < 4 && first + count < access->pieces.count &&
           pieces[count].offset == pieces->offset + bytes)
        bytes += pieces[count++].bytes;
    return bytes == 4 ? count : 1;
}

/* Replaces the narrow pieces that fill a word by that word. */
static void join_narrow_pieces(Access *access) {
    Emitter *const out = &access->lowering->out;
    Piece *const pieces = access->pieces.items;
    uint32_t kept = 0;
    for (uint32_t first = 0, count; first < access->pieces.count; first += count) {
        Piece word = pieces[first];
        count = word.bytes < 4 ? word_length(access, first) : 1;
        if (count > 1)
            word = (Piece){word.offset, 4, word.data.kind ? mir_immediate(0) : mir_none()};
        for (uint32_t index = first; count > 1 && word.data.kind && index < first + count; index++) {
            const MirOperand part = emit_extension(out, pieces[index].data, 8 * pieces[index].bytes, false);
            word.data = binary(out, MIR_OR, word.data,
                               with_constant(out, MIR_SHL, part, 8 * (pieces[index].offset - word.offset)));
        }
        pieces[kept++] = word;
    }
    access->pieces.count = kept;
}

/* How many pieces from `first` on go in one instruction. */
static uint32_t run_length(const Access *access, uint32_t first) {
    const Piece *const pieces = access->pieces.items + first;
    uint32_t count = 1;
    while (!access->pointer->variable && count < MOST_JOINED && first + count < access->pieces.count &&
           pieces[0].bytes == 4 && pieces[count].bytes == 4 &&
           pieces[count].offset == pieces[0].offset + 4 * count)
        count++;
    return count;
}

static void load_run(Lowering *lowering, const Pointer *pointer, Piece *pieces, uint32_t count) {
    Emitter *const out = &lowering->out;
    MirOperand sources[MIR_DATA], results[MOST_JOINED];
    address_sources(lowering, pointer, pieces->offset, pieces->bytes, sources);
    for (uint32_t index = 0; index < count; index++)
        pieces[index].data = results[index] = emit_register(out, class_of_width(8 * pieces->bytes), 1);
    const uint64_t farthest = (uint64_t)possible_ones(out, pointer->element) * pointer->stride +
                              possible_ones(out, sources[MIR_OFFSET]);
    MirInstruction *const load = emit_instruction(out, MIR_LOAD, results, count, sources, MIR_DATA);
    if (farthest + count * pieces->bytes <= pointer->readable)
        load->flags |= MIR_INVARIANT;
    else if ((pointer->space == MIR_SPACE_GLOBAL || pointer->space == MIR_SPACE_ANY) &&
             (out->source->effect == EFFECT_OPAQUE || out->source->opcode == OpAtomicLoad))
        load->flags |= MIR_VOLATILE;
}

static void load_pieces(Access *access) {
    join_narrow_pieces(access);
    for (uint32_t first = 0, count; first < access->pieces.count; first += count) {
        Piece *const pieces = access->pieces.items + first;
        count = run_length(access, first);
        if (access->pointer->variable)
            pieces->data = read_variable(access->lowering, access->pointer, pieces->offset, pieces->bytes);
        else
            load_run(access->lowering, access->pointer, pieces, count);
    }
}

static void store_pieces(Access *access) {
    Lowering *const lowering = access->lowering;
    const Pointer *const pointer = access->pointer;
    demand(lowering, pointer, DEMAND_WRITES);
    expect(&lowering->out, !pointer->readable || pointer->owner);
    join_narrow_pieces(access);
    for (uint32_t first = 0, count; first < access->pieces.count; first += count) {
        const Piece *const pieces = access->pieces.items + first;
        count = run_length(access, first);
        if (pointer->variable) {
            write_variable(lowering, pointer, pieces->offset, pieces->bytes, pieces->data);
            continue;
        }
        MirOperand sources[MIR_DATA + MOST_JOINED];
        address_sources(lowering, pointer, pieces->offset, pieces->bytes, sources);
        for (uint32_t index = 0; index < count; index++)
            sources[MIR_DATA + index] = pieces[index].data;
        emit_instruction(&lowering->out, MIR_STORE, NULL, 0, sources, MIR_DATA + count);
    }
}

/* Whether a value moves to or from a variable as one tuple. */
static bool moves_whole(const Pointer *pointer, const Layout *layout) {
    const Variable *const variable = pointer->variable;
    return is_tuple_layout(layout) && variable && variable->is_spread && !variable->words &&
           !pointer->is_cast;
}

const Value *load_through(Lowering *lowering, const Pointer *pointer, const Layout *layout,
                          uint32_t alignment) {
    layout = pointer->kept_as ? pointer->kept_as : layout;
    if (moves_whole(pointer, layout))
        return tuple_value(lowering, layout, read_variable(lowering, pointer, 0, 4 * layout->words));
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    Access access;
    start_access(&access, lowering, pointer, alignment);
    add_value(&access, layout, 0, pointer->order, NULL);
    load_pieces(&access);
    take_value(&access, layout, words);
    return from_element(lowering, value);
}

void store_to(Lowering *lowering, const Pointer *pointer, const Value *value, uint32_t alignment) {
    value = pointer->kept_as ? to_element(lowering, value, pointer->kept_as) : value;
    if (value->tuple.kind && moves_whole(pointer, value->layout)) {
        write_variable(lowering, pointer, 0, 4 * value->layout->words, value->tuple);
        return;
    }
    Access access;
    start_access(&access, lowering, pointer, alignment);
    add_value(&access, value->layout, 0, pointer->order, words_of(lowering, value));
    store_pieces(&access);
}

/* A row takes no heed of what type its memory has. */
static void start_row(Access *access, Lowering *lowering, const Pointer *pointer, uint32_t count) {
    start_access(access, lowering, pointer, 4);
    if (access->is_spread && count > 1)
        demand(lowering, pointer, DEMAND_ADDRESS);
}

void load_row(Lowering *lowering, const Pointer *pointer, Bits *row, uint32_t count, uint32_t width) {
    Access access;
    start_row(&access, lowering, pointer, count);
    for (uint32_t index = 0; index < count; index++)
        add_integer(&access, index * width / 8, (Bits){.width = width});
    load_pieces(&access);
    for (uint32_t index = 0; index < count; index++)
        row[index] = take_integer(&access, width);
}

void store_row(Lowering *lowering, const Pointer *pointer, const Bits *row, uint32_t count) {
    Access access;
    start_row(&access, lowering, pointer, count);
    for (uint32_t index = 0; index < count; index++)
        add_integer(&access, index * row->width / 8, row[index]);
    store_pieces(&access);
}

static void copy_row(Lowering *lowering, const Pointer *target, const Pointer *source, uint32_t count,
                     uint32_t bytes) {
    Bits row[MOST_JOINED];
    load_row(lowering, source, row, count, 8 * bytes);
    store_row(lowering, target, row, count);
}

void copy_memory_bytes(Lowering *lowering, Pointer target, Pointer source, MirOperand size,
                       uint32_t alignment) {
    Emitter *const out = &lowering->out;
    target.is_cast = source.is_cast = true;
    while (alignment > 1 && possible_ones(out, size) % alignment)
        alignment /= 2;
    const MirOperand count = with_constant(out, MIR_UDIV, size, alignment);
    if (count.kind == MIR_IMMEDIATE && count.value <= LONGEST_UNROLLED_COPY) {
        for (uint32_t left = count.value, now; left; left -= now) {
            now = left < MOST_JOINED ? left : MOST_JOINED;
            copy_row(lowering, &target, &source, now, alignment);
            target.constant += now * alignment;
            source.constant += now * alignment;
        }
        return;
    }
    MirOperand counter;
    const EmittedLoop loop = open_counted_loop(out, mir_immediate(0), count, mir_immediate(1), &counter);
    advance_pointer(lowering, &target, counter, alignment);
    advance_pointer(lowering, &source, counter, alignment);
    copy_row(lowering, &target, &source, 1, alignment);
    close_loop(out, loop);
}

void write_table(Lowering *lowering, uint32_t offset, const Value *value) {
    const Pointer pointer = {0};
    Access access;
    start_access(&access, lowering, &pointer, 4);
    add_value(&access, value->layout, offset, (MatrixOrder){0}, words_of(lowering, value));
    MirInterface *const interface = lowering->out.interface;
    for (uint32_t index = 0; index < access.pieces.count; index++) {
        const Piece piece = access.pieces.items[index];
        expect(&lowering->out, (uint64_t)piece.offset + piece.bytes <= interface->tables.count);
        /* What is not an immediate is undefined. */
        for (uint32_t byte = 0; byte < piece.bytes && piece.data.kind == MIR_IMMEDIATE; byte++)
            interface->tables.items[piece.offset + byte] = (uint8_t)(piece.data.value >> 8 * byte);
    }
}

/* The least alignment, up to 4, that the memory operands from `first` on state. */
static uint32_t stated_alignment(const Lowering *lowering, uint32_t first, uint32_t otherwise) {
    const uint32_t with_operand = MemoryAccessAligned | MemoryAccessMakePointerAvailable |
                                  MemoryAccessMakePointerVisible | MemoryAccessAliasScopeINTELMask |
                                  MemoryAccessNoAliasINTELMask;
    uint32_t alignment = first < operand_count(lowering) ? 4 : otherwise;
    while (first < operand_count(lowering)) {
        const uint32_t mask = operand_literal(lowering, first);
        const uint32_t own = mask & MemoryAccessAligned ? operand_literal(lowering, first + 1) : otherwise;
        while (own % alignment)
            alignment /= 2;
        first += 1 + count_ones(mask & with_operand);
    }
    return alignment;
}

const Value *lower_access(Lowering *lowering, uint32_t opcode) {
    if (opcode != OpLoad && opcode != OpStore && opcode != OpCopyMemory && opcode != OpCopyMemorySized)
        return NULL;
    const Pointer pointer = pointer_of(lowering, operand_value(lowering, 0));
    if (opcode == OpLoad)
        return load_through(lowering, &pointer, result_layout(lowering), stated_alignment(lowering, 1, 4));
    const Instruction *const stored = value_at(lowering->out.source, 1);
    /* glslang fills a constant array again before each use. */
    if (opcode == OpStore && pointer.space == MIR_SPACE_TABLES &&
        pointer.owner == value_at(lowering->out.source, 0) && stored == initializer_of(pointer.owner))
        return &no_value;
    const Value *value = operand_value(lowering, 1);
    if (opcode == OpCopyMemorySized) {
        const MirOperand size =
            integer_word(&lowering->out, lane_of(lowering, operand_value(lowering, 2), 0), false);
        copy_memory_bytes(lowering, pointer, pointer_of(lowering, value), size,
                          stated_alignment(lowering, 3, 1));
        return &no_value;
    }
    const uint32_t alignment = stated_alignment(lowering, 2, 4);
    if (opcode == OpCopyMemory) {
        const Pointer source = pointer_of(lowering, value);
        value = load_through(lowering, &source, pointee_layout(lowering, value->layout), alignment);
    }
    store_to(lowering, &pointer, value, alignment);
    return &no_value;
}
