/* Loads, by the shape of their addresses.
 *
 *     the same in all lanes          one scalar access, or a broadcast
 *     a pattern for each quad        windows and shuffles, shared with the loads that follow
 *     anything else                  the same for two words or more; or else a gather */
#include <stddef.h>

#include "codegen/simd/prefetch.h"
#include "codegen/simd/windows.h"

/* Neighbours are loaded early, so they must be near, and not take many registers. */
enum { LOOKAHEAD = 160, MOST_VECTORS = 8 };

static bool is_agreed(const Simd *simd, const SimdAccess *access) {
    for (uint32_t operand = 0; operand < SIMD_ADDRESS_OPERANDS; operand++)
        if (!lanes_agree(simd_shape(simd, access->operands[operand])))
            return false;
    return true;
}

static uint32_t parts_of(const Simd *simd, const SimdAccess *access) {
    return simd_parts_of(simd, access->instruction->results[0]);
}

/* Loads both forms of each word, and leaves the one that nothing reads to be removed. */
static void load_scalars(Simd *simd, const SimdAccess *access, SimdAddress address) {
    SimdBuilder *const out = simd->out;
    const uint16_t flags = access->instruction->flags & MIR_INVARIANT;
    MIR_FOR_EACH_RESULT (result, access->instruction) {
        simd_define(simd, *result, EMIT_WORD(out, simd_scalar_opcode(access), ADDRESS_SOURCES(address)));
        out->block->last->flags |= flags;
        if (access->bytes == SIMD_WORD_BYTES) {
            simd_define(simd, *result, EMIT_VECTOR(out, SIMD_VLOAD_BROADCAST, ADDRESS_SOURCES(address)));
            out->block->last->flags |= flags;
        }
        address.displacement += SIMD_WORD_BYTES;
    }
}

static void load_agreed(Simd *simd, const SimdAccess *access) {
    const SimdReach reach = simd_reach_agreed(simd, access);
    load_scalars(simd, access, simd_safe_address(simd, reach, offsetof(SimdWorker, zeros)));
}

static void load_generally(Simd *simd, const SimdAccess *access) {
    SimdColumns vectors = {0};
    if (access->instruction->opcode == MIR_ATOMIC ||
        !lanes_agree(simd_shape(simd, access->operands[SIMD_REGION])))
        simd_access_by_lane(simd, access, vectors);
    else if (simd_can_look_up(simd, access))
        vectors[0] = simd_look_up(simd, access);
    else
        simd_gather(simd, access, simd_reach_active(simd, access), vectors);
    for (uint32_t index = 0; index < access->instruction->result_count; index++)
        simd_define(simd, access->instruction->results[index], vectors[index]);
}

/* ---- Neighbours ---- */

/* One result of one neighbour, in one part. */
typedef struct {
    uint32_t neighbour, word, part;
    SimdColumn column;
    MirOperand vector;
    MirOperand scalar; /* besides, where the lanes agree */
} Loaded;

typedef struct {
    Loaded items[SIMD_MOST_PARTS * SIMD_MOST_WORDS];
    uint32_t count;
} Results;

static bool is_load(const MirInstruction *instruction) {
    return instruction->opcode == MIR_LOAD || instruction->opcode == MIR_LOAD_SIGNED;
}

static uint32_t vectors_for(const Simd *simd, const SimdNeighbours *neighbours, const SimdAccess *access) {
    return neighbours->cluster > simd->lanes && parts_of(simd, access) > 1
               ? access->count * neighbours->cluster / simd->lanes
               : access->count;
}

static void find_neighbours(const Simd *simd, const SimdAccess *first, SimdNeighbours *neighbours) {
    simd_first_neighbour(simd, first, neighbours);
    /* Where nothing is checked, only windows are worth sharing. */
    const bool fits = simd_always_fits(simd, first);
    if (first->instruction->flags & (MIR_INVARIANT | MIR_ORDERS) || (fits && is_agreed(simd, first)))
        return;
    uint32_t budget = LOOKAHEAD, vectors = vectors_for(simd, neighbours, first);
    for (const MirInstruction *next = first->instruction;
         vectors < MOST_VECTORS && (next = simd_next_access(first, next, &budget)) && is_load(next);) {
        const SimdAccess access = simd_access(next);
        const uint32_t more = vectors_for(simd, neighbours, &access);
        if (simd->facts[next->results[0].value].is_loaded || vectors + more > MOST_VECTORS ||
            fits != simd_always_fits(simd, &access) ||
            (neighbours->cluster < simd->lanes && is_agreed(simd, &access)) ||
            !simd_add_neighbour(simd, &access, neighbours))
            continue;
        if ((fits || neighbours->cluster == 1) &&
            simd_distance(simd, neighbours, neighbours->count - 1) >= SIMD_QUAD_BYTES)
            neighbours->count--;
        else
            vectors += more;
    }
}

/* On its own, a word with an irregular address is best gathered. */
static bool repays_windows(const SimdNeighbours *neighbours) {
    const SimdAccess *const first = &neighbours->items[0].access;
    return first->displacement < INT32_MAX / 2 &&
           (neighbours->cluster > 1 || neighbours->count > 1 || first->count > 1);
}

static void list_results(const Simd *simd, const SimdFootprint *footprint, Results *results) {
    const SimdNeighbours *const neighbours = footprint->neighbours;
    results->count = 0;
    for (uint32_t number = 0; number < neighbours->count; number++) {
        const SimdAccess *const access = &neighbours->items[number].access;
        for (uint32_t part = 0; part < footprint->parts && simd->part + part < parts_of(simd, access); part++)
            for (uint32_t word = 0; word < access->count; word++) {
                Loaded *const loaded = &results->items[results->count++];
                *loaded = (Loaded){number, word, simd->part + part, .column.bytes = access->bytes,
                                   .column.is_signed = access->instruction->opcode == MIR_LOAD_SIGNED};
                for (uint32_t lane = 0; lane < simd->lanes; lane++)
                    loaded->column.offsets[lane] =
                        footprint->offsets[number][part * simd->lanes + lane] + word * SIMD_WORD_BYTES;
            }
    }
}

static void read_result(Simd *simd, SimdReader *reader, Loaded *loaded) {
    const SimdAccess *const access = &reader->footprint->neighbours->items[loaded->neighbour].access;
    if (!is_agreed(simd, access)) {
        loaded->vector = simd_read_column(reader, &loaded->column);
        return;
    }
    const SimdAddress address = simd_displaced(reader->footprint->bases[0], loaded->column.offsets[0]);
    loaded->scalar = EMIT_WORD(simd->out, simd_scalar_opcode(access), ADDRESS_SOURCES(address));
    loaded->vector = access->bytes == SIMD_WORD_BYTES
                         ? EMIT_VECTOR(simd->out, SIMD_VLOAD_BROADCAST, ADDRESS_SOURCES(address))
                         : EMIT_VECTOR(simd->out, SIMD_VBROADCAST, loaded->scalar);
}

static void assign_result(SimdBuilder *out, const MirOperand variables[2], MirOperand vector,
                          MirOperand scalar) {
    simd_assign(out, variables[0], vector);
    if (variables[1].kind != MIR_NONE)
        simd_assign(out, variables[1], scalar);
}

/* Adds the slow path, and makes each result what either path gives. */
static void load_slowly(Simd *simd, const SimdNeighbours *neighbours, SimdDetour detour, Results *results) {
    SimdBuilder *const out = simd->out;
    MirOperand either[COUNT_OF(results->items)][2] = {0};
    for (uint32_t index = 0; index < results->count; index++) {
        const Loaded *const loaded = &results->items[index];
        either[index][0] = simd_new_variable(out, SIMD_VECTOR);
        if (loaded->scalar.kind != MIR_NONE)
            either[index][1] = simd_new_variable(out, MIR_B32);
        for (uint32_t form = 0; form < 2 && either[index][form].kind != MIR_NONE; form++)
            simd_clear_before(out, detour.slow->predecessors.items[0], either[index][form]);
        assign_result(out, either[index], loaded->vector, loaded->scalar);
    }
    simd_begin_slow_path(out, detour);
    SimdColumns gathered = {0};
    for (uint32_t index = 0; index < results->count; index++) {
        const Loaded *const loaded = &results->items[index];
        simd->part = loaded->part;
        if (!loaded->word)
            simd_gather(simd, &neighbours->items[loaded->neighbour].access,
                        simd_reach_neighbour(simd, neighbours, loaded->neighbour), gathered);
        const MirOperand vector = gathered[loaded->word];
        assign_result(out, either[index], vector,
                      loaded->scalar.kind == MIR_NONE ? mir_none() : EMIT_WORD(out, SIMD_VFIRST, vector));
    }
    simd_end_slow_path(out, detour);
    for (uint32_t index = 0; index < results->count; index++) {
        Loaded *const loaded = &results->items[index];
        loaded->vector = EMIT_VECTOR(out, MIR_COPY, either[index][0]);
        if (loaded->scalar.kind != MIR_NONE)
            loaded->scalar = EMIT_WORD(out, MIR_COPY, either[index][1]);
    }
}

/* In the current part, and the others of its cluster. Returns how many those are. */
static uint32_t load_neighbours(Simd *simd, const SimdNeighbours *neighbours) {
    SimdFootprint footprint;
    simd_find_footprint(simd, neighbours, &footprint);
    Results results;
    list_results(simd, &footprint, &results);
    SimdReader reader;
    reader.out = simd->out;
    reader.footprint = &footprint;
    reader.count = 0;
    reader.end = footprint.end;
    for (const Loaded *loaded = results.items; loaded < results.items + results.count; loaded++)
        if (!is_agreed(simd, &neighbours->items[loaded->neighbour].access))
            simd_plan_column(&reader, &loaded->column);
    SimdDetour detour = {0};
    simd_reach_footprint(simd, &footprint, reader.end, &detour);
    for (uint32_t index = 0; index < results.count; index++)
        read_result(simd, &reader, &results.items[index]);
    simd_prefetch(simd, &footprint);
    if (detour.slow)
        load_slowly(simd, neighbours, detour, &results);
    for (const Loaded *loaded = results.items; loaded < results.items + results.count; loaded++) {
        const MirOperand result =
            neighbours->items[loaded->neighbour].access.instruction->results[loaded->word];
        simd->part = loaded->part;
        simd->facts[result.value].is_loaded = true;
        simd_define(simd, result, loaded->vector);
        if (loaded->scalar.kind != MIR_NONE)
            simd_define(simd, result, loaded->scalar);
    }
    return footprint.parts;
}

void simd_load(Simd *simd, const SimdAccess *access) {
    const MirInstruction *const instruction = access->instruction;
    if (simd->facts[instruction->results[0].value].is_loaded)
        return;
    const bool is_plain =
        is_load(instruction) && lanes_agree(simd_shape(simd, access->operands[SIMD_REGION]));
    SimdNeighbours neighbours;
    if (is_plain)
        find_neighbours(simd, access, &neighbours);
    const bool is_single = is_plain && neighbours.count == 1 && is_agreed(simd, access);
    if (is_plain && !is_single && repays_windows(&neighbours)) {
        for (uint32_t part = 0; part < simd->parts;) {
            simd->part = part;
            part += load_neighbours(simd, &neighbours);
        }
        return;
    }
    for (simd->part = 0; simd->part < parts_of(simd, access); simd->part++)
        (is_plain && is_agreed(simd, access) ? load_agreed : load_generally)(simd, access);
}
