/* Selects loads and stores, by the shape of their addresses.
 *
 *     the same in all lanes      one scalar access, or a broadcast
 *     one after another          one vector access
 *     a constant stride apart    16 bytes a lane and a transposition, or a scalar store a lane
 *     anything else              a gather, or lane by lane
 *
 * The middle two check the range once for all lanes, and a store also that all are active. Where that fails,
 * a cold path does it the general way. */
#include <stddef.h>

#include "target/x86/select_access.h"

enum { HALF_LANES = X86_LANES / 2, HALF_BYTES = X86_VECTOR_BYTES / 2 };

/* A quick path with a cold one beside it. */
typedef struct {
    MirBlock *slow, *after; /* NULL while the quick path needs no condition */
} Detour;

static void require(X86Selector *selector, Detour *detour, X86Comparison comparison) {
    if (!detour->slow)
        *detour = (Detour){mir_new_block(selector->function), mir_new_block(selector->function)};
    MirBlock *const next = mir_new_block(selector->function);
    x86_jump_if(selector, comparison, next, detour->slow);
    x86_begin_block(selector, next);
    selector->is_aside = true;
}

static void begin_slow_path(X86Selector *selector, Detour detour) {
    x86_jump(selector, detour.after);
    selector->is_cold = true;
    x86_begin_block(selector, detour.slow);
}

static void end_slow_path(X86Selector *selector, Detour detour) {
    x86_jump(selector, detour.after);
    selector->is_cold = selector->is_aside = false;
    x86_begin_block(selector, detour.after);
}

/* Turns four vectors, of which number N holds the words of lanes N and N + 4, into a vector for each word; or
 * the other way round. */
static void transpose(X86Selector *selector, MirOperand vectors[X86_MOST_WORDS]) {
    enum { LOW_PAIRS = 0x44, HIGH_PAIRS = 0xEE };
    MirOperand pairs[X86_MOST_WORDS];
    for (uint32_t index = 0; index < X86_MOST_WORDS; index++)
        pairs[index] = X86_VECTOR(selector, index & 1 ? X86_VPUNPCKHDQ : X86_VPUNPCKLDQ, vectors[index & 2],
                                  vectors[index | 1]);
    for (uint32_t index = 0; index < X86_MOST_WORDS; index++)
        vectors[index] = X86_VECTOR(selector, X86_VSHUFPS, pairs[index / 2], pairs[index / 2 + 2],
                                    mir_immediate(index & 1 ? HIGH_PAIRS : LOW_PAIRS));
}

static MirOperand with_word(X86Selector *selector, uint32_t opcode, MirOperand vector, uint32_t word) {
    const MirOperand words = x86_splat(selector, word);
    return X86_VECTOR(selector, opcode, vector, words);
}

/* Gathers take words. Each is placed so that it stays within the aligned words that the value touches, which
 * no page boundary crosses. */
static MirOperand gather_narrow(X86Selector *selector, const X86Access *access, X86Address address,
                                MirOperand mask) {
    const X86Address origin = x86_at(address.base, address.displacement);
    const MirOperand misalignment = X86_WORD(selector, X86_LEA, X86_ADDRESS(origin));
    const MirOperand misalignments = X86_VECTOR(selector, X86_BROADCAST, misalignment);
    const MirOperand offset = x86_scale(selector, address.index, address.scale);
    MirOperand before =
        with_word(selector, X86_VPAND, X86_VECTOR(selector, X86_VPADDD, offset, misalignments), 3);
    if (access->bytes == 2)
        before = with_word(selector, X86_VPMINUD, before, 2);
    address.index = X86_VECTOR(selector, X86_VPSUBD, offset, before);
    address.scale = 1;
    const MirOperand words = X86_VECTOR(selector, X86_VGATHER, X86_ADDRESS(address), mask);
    const MirOperand bits_before = x86_scale(selector, before, 8);
    const MirOperand value = X86_VECTOR(selector, X86_VPSRLVD, words, bits_before);
    const uint32_t above = 32 - 8 * access->bytes;
    if (x86_bits(selector, access->instruction->results[0]) == 8 * access->bytes)
        return value;
    if (access->instruction->opcode == MIR_LOAD)
        return with_word(selector, X86_VPAND, value, UINT32_MAX >> above);
    const MirOperand raised = x86_scale(selector, value, 1U << above);
    return X86_VECTOR(selector, X86_VPSRAD, raised, mir_immediate(above));
}

static void gather(X86Selector *selector, const X86Access *access, MirOperand *vectors) {
    const X86Scatter scatter = x86_reach_each(selector, access);
    const MirOperand mask = scatter.mask.kind == MIR_NONE ? x86_splat(selector, UINT32_MAX) : scatter.mask;
    for (uint32_t index = 0; index < access->count; index++) {
        const X86Address address = x86_displaced(scatter.address, index * X86_WORD_BYTES);
        vectors[index] = access->bytes == X86_WORD_BYTES
                             ? X86_VECTOR(selector, X86_VGATHER, X86_ADDRESS(address), mask)
                             : gather_narrow(selector, access, address, mask);
    }
}

static void load_rows(X86Selector *selector, X86Address address, uint32_t stride, MirOperand *vectors) {
    for (uint32_t lane = 0; lane < HALF_LANES; lane++) {
        const X86Address low = x86_displaced(address, lane * stride);
        const X86Address high = x86_displaced(low, HALF_LANES * stride);
        const MirOperand half = X86_VECTOR(selector, X86_VLOAD_LOW, X86_ADDRESS(low));
        vectors[lane] = X86_VECTOR(selector, X86_VLOAD_HIGH, X86_ADDRESS(high), half);
    }
    transpose(selector, vectors);
}

static void load_affine(X86Selector *selector, const X86Access *access, uint32_t stride,
                        MirOperand *vectors) {
    const X86Reach reach = x86_reach_all(selector, access, access->count == 1 ? access->bytes : HALF_BYTES);
    Detour detour = {0};
    if (reach.is_checked)
        require(selector, &detour, reach.in_range);
    const uint32_t narrow = access->instruction->opcode == MIR_LOAD ? X86_VLOAD8 : X86_VLOAD8_SIGNED;
    if (access->count == 1)
        vectors[0] =
            X86_VECTOR(selector, access->bytes == X86_WORD_BYTES ? X86_VLOAD : narrow + access->bytes / 2,
                       X86_ADDRESS(reach.address));
    else
        load_rows(selector, reach.address, stride, vectors);
    if (!detour.slow)
        return;
    MirOperand either[X86_MOST_WORDS];
    for (uint32_t index = 0; index < access->count; index++) {
        either[index] = x86_new_variable(selector, X86_YMM);
        x86_assign(selector, either[index], vectors[index]);
    }
    begin_slow_path(selector, detour);
    gather(selector, access, vectors);
    for (uint32_t index = 0; index < access->count; index++)
        x86_assign(selector, either[index], vectors[index]);
    end_slow_path(selector, detour);
    for (uint32_t index = 0; index < access->count; index++)
        vectors[index] = X86_VECTOR(selector, MIR_COPY, either[index]);
}

/* Loads both forms of each word, and leaves the one that nothing reads to be removed. */
static void load_once(X86Selector *selector, const X86Access *access) {
    const X86Reach reach = x86_reach_all(selector, access, access->bytes * access->count);
    X86Address address = x86_safe_address(selector, reach, offsetof(X86Worker, zeros));
    const uint16_t flags = access->instruction->flags & MIR_INVARIANT;
    MIR_FOR_EACH_RESULT (result, access->instruction) {
        x86_define(selector, *result, X86_WORD(selector, x86_scalar_opcode(access), X86_ADDRESS(address)));
        selector->block->last->flags |= flags;
        if (access->bytes == X86_WORD_BYTES) {
            x86_define(selector, *result, X86_VECTOR(selector, X86_VLOAD_BROADCAST, X86_ADDRESS(address)));
            selector->block->last->flags |= flags;
        }
        address.displacement += X86_WORD_BYTES;
    }
}

static void store_once(X86Selector *selector, const X86Access *access) {
    const X86Reach reach = x86_reach_all(selector, access, access->bytes * access->count);
    X86Address address = x86_safe_address(selector, reach, offsetof(X86Worker, sink));
    for (uint32_t index = 0; index < access->count; index++, address.displacement += X86_WORD_BYTES) {
        const MirOperand scalar = x86_scalar(selector, access->instruction->sources[MIR_DATA + index]);
        const MirOperand value = x86_in_register(selector, scalar, MIR_B32);
        X86_EFFECT(selector, x86_scalar_opcode(access), X86_ADDRESS(address), value);
    }
}

/* Packs the low bytes, or pairs of bytes, of each half of a vector, and then the two halves. */
static void store_narrow(X86Selector *selector, uint32_t bytes, X86Address address, MirOperand vector) {
    enum { BYTES = 0x0C080400, FIRST_PAIRS = 0x05040100, NEXT_PAIRS = 0x0D0C0908 };
    const uint32_t first = bytes == 1 ? BYTES : FIRST_PAIRS;
    const MirOperand byte_order =
        x86_constant(selector, (const uint32_t[]){first, NEXT_PAIRS, 0, 0, first, NEXT_PAIRS, 0, 0});
    const MirOperand word_order =
        x86_constant(selector, (const uint32_t[]){0, bytes == 1 ? 4 : 1, 4, 5, 0, 0, 0, 0});
    const MirOperand halves = X86_VECTOR(selector, X86_VPSHUFB, vector, byte_order);
    const MirOperand packed = X86_VECTOR(selector, X86_VPERMD, word_order, halves);
    if (bytes == 1)
        X86_EFFECT(selector, X86_VSTORE64, X86_ADDRESS(address), packed);
    else
        X86_EFFECT(selector, X86_VSTORE128, X86_ADDRESS(address), packed, mir_immediate(0));
}

static void store_rows(X86Selector *selector, X86Address address, uint32_t stride, MirOperand *vectors) {
    transpose(selector, vectors);
    for (uint32_t lane = 0; lane < X86_LANES; lane++, address.displacement += stride)
        X86_EFFECT(selector, X86_VSTORE128, X86_ADDRESS(address), vectors[lane % HALF_LANES],
                   mir_immediate(lane / HALF_LANES));
}

static void store_column(X86Selector *selector, const X86Access *access, X86Address address, uint32_t stride,
                         MirOperand vector) {
    X86Address scratch = x86_scratch(0);
    X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(scratch), vector);
    for (uint32_t lane = 0; lane < X86_LANES; lane++) {
        const MirOperand word = X86_WORD(selector, X86_LOAD32, X86_ADDRESS(scratch));
        X86_EFFECT(selector, x86_scalar_opcode(access), X86_ADDRESS(address), word);
        scratch.displacement += X86_WORD_BYTES;
        address.displacement += stride;
    }
}

/* Lane 0 may be out of range where others are not, so its index counts as signed. */
static void store_masked(X86Selector *selector, const X86Access *access, MirOperand vector) {
    X86Scatter scatter = x86_reach_each(selector, access);
    const MirOperand mask = scatter.mask.kind == MIR_NONE ? x86_splat(selector, UINT32_MAX) : scatter.mask;
    const MirOperand first = X86_WORD(selector, X86_VMOVD, scatter.address.index);
    scatter.address.index = X86_QUAD(selector, MIR_SEXT, first);
    X86_EFFECT(selector, X86_VSTORE_MASKED, X86_ADDRESS(scatter.address), vector, mask);
}

static void store_affine(X86Selector *selector, const X86Access *access, uint32_t stride) {
    MirOperand vectors[X86_MOST_WORDS] = {0};
    for (uint32_t index = 0; index < access->count; index++)
        vectors[index] = x86_vector(selector, access->instruction->sources[MIR_DATA + index]);
    const X86Reach reach = x86_reach_all(selector, access, access->bytes * access->count);
    Detour detour = {0};
    if (selector->mask.kind != MIR_NONE) {
        const MirOperand active = X86_WORD(selector, X86_VMOVMSKPS, selector->mask);
        require(selector, &detour, (X86Comparison){X86_EQUAL, active, mir_immediate(X86_ALL_LANES)});
    }
    if (reach.is_checked)
        require(selector, &detour, reach.in_range);

    const bool is_packed = access->count == 1 && stride == access->bytes;
    if (is_packed && access->bytes == X86_WORD_BYTES)
        X86_EFFECT(selector, X86_VSTORE, X86_ADDRESS(reach.address), vectors[0]);
    else if (is_packed)
        store_narrow(selector, access->bytes, reach.address, vectors[0]);
    else if (access->count == X86_MOST_WORDS)
        store_rows(selector, reach.address, stride, vectors);
    else
        for (uint32_t index = 0; index < access->count; index++)
            store_column(selector, access, x86_displaced(reach.address, index * X86_WORD_BYTES), stride,
                         vectors[index]);
    if (!detour.slow)
        return;

    begin_slow_path(selector, detour);
    /* With an extra offset the lanes' positions are clamped, and lane 0's no longer leads to the others. */
    if (is_packed && access->bytes == X86_WORD_BYTES && access->extra.kind == MIR_NONE)
        store_masked(selector, access, vectors[0]);
    else
        x86_access_by_lane(selector, access, NULL);
    end_slow_path(selector, detour);
}

/* A loop over the active lanes would mispredict, so the others repeat the first active one's store. */
static void scatter(X86Selector *selector, const X86Access *access) {
    const X86Scatter lanes = x86_reach_each(selector, access);
    MirOperand vectors[] = {lanes.address.index,
                            x86_vector(selector, access->instruction->sources[MIR_DATA])};
    MirBlock *const done = mir_new_block(selector->function);
    if (lanes.mask.kind != MIR_NONE) {
        MirBlock *const some = mir_new_block(selector->function);
        const MirOperand active = X86_WORD(selector, X86_VMOVMSKPS, lanes.mask);
        x86_jump_if(selector, (X86Comparison){X86_NOT_EQUAL, active, mir_immediate(0)}, some, done);
        x86_begin_block(selector, some);
        const MirOperand lane = X86_WORD(selector, X86_TZCNT, active);
        const MirOperand first = X86_VECTOR(selector, X86_BROADCAST, lane);
        for (uint32_t index = 0; index < COUNT_OF(vectors); index++)
            vectors[index] = x86_blend(selector, lanes.mask, vectors[index],
                                       X86_VECTOR(selector, X86_VPERMD, first, vectors[index]));
    }
    X86Address address = lanes.address;
    address.index = vectors[0];
    x86_scatter_all(selector, x86_scalar_opcode(access), address, vectors[1]);
    x86_jump(selector, done);
    x86_begin_block(selector, done);
}

static bool is_all_uniform(const X86Selector *selector, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (x86_shape(selector, *source).kind > SHAPE_UNIFORM)
            return false;
    return true;
}

static void select_store(X86Selector *selector, const X86Access *access, uint32_t stride) {
    if (is_all_uniform(selector, access->instruction)) {
        if (selector->part == 0)
            store_once(selector, access);
    } else if (stride && stride != X86_IRREGULAR) {
        store_affine(selector, access, stride);
    } else if (stride && access->count == 1 && lanes_agree(x86_shape(selector, access->region))) {
        scatter(selector, access);
    } else {
        x86_access_by_lane(selector, access, NULL);
    }
}

void x86_select_access(X86Selector *selector, const MirInstruction *instruction) {
    const X86Access access = x86_access(instruction);
    const uint32_t stride = x86_lane_stride(selector, &access);
    if (instruction->opcode == MIR_STORE) {
        select_store(selector, &access, stride);
        return;
    }
    MirOperand vectors[X86_MOST_WORDS] = {0};
    if (instruction->opcode == MIR_ATOMIC || !lanes_agree(x86_shape(selector, access.region))) {
        x86_access_by_lane(selector, &access, vectors);
    } else if (!stride) {
        load_once(selector, &access);
        return;
    } else if (stride != X86_IRREGULAR && (access.count > 1 || stride == access.bytes)) {
        load_affine(selector, &access, stride, vectors);
    } else {
        gather(selector, &access, vectors);
    }
    for (uint32_t index = 0; index < instruction->result_count; index++)
        x86_define(selector, instruction->results[index], vectors[index]);
}
