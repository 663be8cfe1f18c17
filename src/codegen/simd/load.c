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

static uint32_t parts_of(const Simd *simd, const SimdAccess *access) {
    return simd_parts_of(simd, access->instruction->results[0]);
}

/* A value in each kind of register. Either may be none. */
typedef struct {
    MirOperand vector, scalar;
} Forms;

/* Loads a word that the lanes agree on in both forms, and leaves the one that nothing reads to be removed.
 * One that may change in between comes as a vector alone, and a narrow value as a scalar. */
static Forms load_forms(SimdBuilder *out, const SimdAccess *access, SimdAddress address, uint16_t flags) {
    const bool is_word = access->bytes == SIMD_WORD_BYTES;
    Forms forms = {0};
    if (!is_word || !(access->instruction->flags & MIR_VOLATILE)) {
        forms.scalar = EMIT_WORD(out, simd_scalar_opcode(access), ADDRESS_SOURCES(address));
        out->block->last->flags |= flags;
    }
    if (is_word) {
        forms.vector = EMIT_VECTOR(out, SIMD_VLOAD_BROADCAST, ADDRESS_SOURCES(address));
        out->block->last->flags |= flags;
    }
    return forms;
}

static void define_forms(Simd *simd, MirOperand result, Forms forms) {
    if (forms.vector.kind != MIR_NONE)
        simd_define(simd, result, forms.vector);
    if (forms.scalar.kind != MIR_NONE)
        simd_define(simd, result, forms.scalar);
}

static void load_agreed(Simd *simd, const SimdAccess *access) {
    const MirInstruction *const load = access->instruction;
    const SimdAddress address =
        simd_safe_address(simd, simd_reach_agreed(simd, access), offsetof(SimdWorker, zeros));
    /* Where a branch has made a limit on the address needless, the load must stay under that branch. */
    const uint16_t flags =
        simd->facts[load->results[0].value].has_lost_limit ? 0 : load->flags & MIR_INVARIANT;
    for (uint32_t index = 0; index < load->result_count; index++)
        define_forms(simd, load->results[index],
                     load_forms(simd->out, access, simd_displaced(address, index * SIMD_WORD_BYTES), flags));
}

static void load_generally(Simd *simd, const SimdAccess *access) {
    SimdColumns vectors = {0};
    if (access->instruction->opcode == MIR_ATOMIC ||
        !lanes_agree(simd_shape(simd, access->operands[SIMD_REGION])))
        simd_access_by_lane(simd, access, vectors);
    else if (simd_can_look_up(simd, access))
        vectors[0] = simd_look_up(simd, access);
    else if (simd_may_be_nearby(access))
        vectors[0] = simd_load_nearby(simd, access);
    else
        simd_gather_or_load(simd, access, simd_reach_active(simd, access), vectors);
    for (uint32_t index = 0; index < access->instruction->result_count; index++)
        simd_define(simd, access->instruction->results[index], vectors[index]);
}

/* ---- Neighbours ---- */

/* One result of one neighbour, in one part. */
typedef struct Loaded {
    uint32_t neighbour, word, part;
    SimdColumn column;
    Forms forms;

    /* A narrow value that follows another in memory is read with it, as part of one word. */
    struct Loaded *host; /* or NULL */
    uint32_t place;      /* the bytes before it there */
    bool has_guests;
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
    if (first->instruction->flags & MIR_INVARIANT || (fits && simd_is_agreed(simd, first)))
        return;
    uint32_t budget = LOOKAHEAD, vectors = vectors_for(simd, neighbours, first);
    for (const MirInstruction *next = first->instruction;
         vectors < MOST_VECTORS && (next = simd_next_access(first, next, &budget)) && is_load(next);) {
        const SimdAccess access = simd_likely_access(simd, next);
        const uint32_t more = vectors_for(simd, neighbours, &access);
        if (simd->facts[next->results[0].value].is_loaded || vectors + more > MOST_VECTORS ||
            fits != simd_always_fits(simd, &access) ||
            (neighbours->cluster < simd->lanes && simd_is_agreed(simd, &access)) ||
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

static const SimdAccess *access_of(const SimdNeighbours *neighbours, const Loaded *loaded) {
    return &neighbours->items[loaded->neighbour].access;
}

static bool can_follow(const Simd *simd, const Loaded *host, const Loaded *guest) {
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        if (guest->column.offsets[lane] != host->column.offsets[lane] + host->column.bytes)
            return false;
    return host->column.bytes + guest->column.bytes <= SIMD_WORD_BYTES && guest->part == host->part &&
           !guest->host && !guest->column.is_signed && !host->column.is_signed;
}

static void join_narrow_results(const Simd *simd, const SimdNeighbours *neighbours, Results *results) {
    Loaded *const end = results->items + results->count;
    for (Loaded *host = results->items; host < end; host++) {
        if (host->host || host->column.bytes == SIMD_WORD_BYTES ||
            simd_is_agreed(simd, access_of(neighbours, host)))
            continue;
        for (Loaded *guest = host + 1; guest < end; guest++)
            if (can_follow(simd, host, guest) && !simd_is_agreed(simd, access_of(neighbours, guest))) {
                guest->host = host;
                guest->place = host->column.bytes;
                host->column.bytes += guest->column.bytes;
                host->has_guests = true;
            }
    }
}

/* Moves so many bytes of each word from one place to another, and clears the rest. */
static MirOperand move_bytes(SimdBuilder *out, MirOperand vector, uint32_t bytes, uint32_t from,
                             uint32_t to) {
    if (from)
        vector = EMIT_VECTOR(out, SIMD_VSHR, vector, mir_immediate(8 * from));
    if (from + bytes < SIMD_WORD_BYTES)
        vector = simd_with_word(out, SIMD_VAND, vector, (1U << 8 * bytes) - 1);
    return simd_scale(out, vector, 1U << 8 * to);
}

static void read_result(Simd *simd, SimdReader *reader, Loaded *loaded) {
    const SimdAccess *const access = access_of(reader->footprint->neighbours, loaded);
    if (!simd_is_agreed(simd, access)) {
        loaded->forms.vector = simd_read_column(reader, &loaded->column);
        return;
    }
    const SimdAddress address = simd_displaced(reader->footprint->bases[0], loaded->column.offsets[0]);
    loaded->forms = load_forms(simd->out, access, address, 0);
    if (loaded->forms.vector.kind == MIR_NONE)
        loaded->forms.vector = EMIT_VECTOR(simd->out, SIMD_VBROADCAST, loaded->forms.scalar);
}

static MirOperand new_variable(SimdBuilder *out, SimdDetour detour, MirOperand quick) {
    if (quick.kind == MIR_NONE)
        return quick;
    const MirOperand variable = simd_new_variable(out, mir_register(out->function, quick)->class);
    simd_clear_before(out, detour.slow->predecessors.items[0], variable);
    simd_assign(out, variable, quick);
    return variable;
}

static void gather_results(Simd *simd, const SimdNeighbours *neighbours, const Results *results,
                           const Forms *variables) {
    SimdBuilder *const out = simd->out;
    SimdColumns gathered = {0};
    for (const Loaded *loaded = results->items; loaded < results->items + results->count; loaded++) {
        const SimdAccess *const access = access_of(neighbours, loaded);
        const Forms *const own = &variables[(loaded->host ? loaded->host : loaded) - results->items];
        simd->part = loaded->part;
        if (!loaded->word)
            simd_gather(simd, access, simd_reach_neighbour(simd, neighbours, loaded->neighbour), gathered);
        MirOperand vector = gathered[loaded->word];
        if (loaded->host || loaded->has_guests)
            vector = move_bytes(out, vector, access->bytes, 0, loaded->place);
        simd_assign(out, own->vector,
                    loaded->host ? EMIT_VECTOR(out, SIMD_VOR, own->vector, vector) : vector);
        if (own->scalar.kind != MIR_NONE)
            simd_assign(out, own->scalar, EMIT_WORD(out, SIMD_VFIRST, vector));
    }
}

/* Adds the slow path, and makes each result what either path gives. */
static void load_slowly(Simd *simd, const SimdNeighbours *neighbours, SimdDetour detour, Results *results) {
    SimdBuilder *const out = simd->out;
    Forms variables[COUNT_OF(results->items)];
    for (uint32_t index = 0; index < results->count; index++) {
        variables[index].vector = new_variable(out, detour, results->items[index].forms.vector);
        variables[index].scalar = new_variable(out, detour, results->items[index].forms.scalar);
    }
    simd_begin_slow_path(out, detour);
    gather_results(simd, neighbours, results, variables);
    simd_end_slow_path(out, detour);
    for (uint32_t index = 0; index < results->count; index++) {
        Forms *const forms = &results->items[index].forms;
        if (forms->vector.kind != MIR_NONE)
            forms->vector = EMIT_VECTOR(out, MIR_COPY, variables[index].vector);
        if (forms->scalar.kind != MIR_NONE)
            forms->scalar = EMIT_WORD(out, MIR_COPY, variables[index].scalar);
    }
}

static void define_result(Simd *simd, const SimdAccess *access, const Loaded *loaded) {
    const MirOperand result = access->instruction->results[loaded->word];
    Forms forms = (loaded->host ? loaded->host : loaded)->forms;
    if (loaded->host || loaded->has_guests)
        forms.vector = move_bytes(simd->out, forms.vector, access->bytes, loaded->place, 0);
    simd->part = loaded->part;
    simd->facts[result.value].is_loaded = true;
    define_forms(simd, result, forms);
}

/* In the current part, and the others of its cluster. Returns how many those are. */
static uint32_t load_neighbours(Simd *simd, const SimdNeighbours *neighbours) {
    SimdFootprint footprint;
    simd_find_footprint(simd, neighbours, &footprint);
    Results results;
    list_results(simd, &footprint, &results);
    join_narrow_results(simd, neighbours, &results);
    Loaded *const end = results.items + results.count;
    SimdReader reader;
    simd_start_reader(&reader, simd->out, &footprint);
    for (const Loaded *loaded = results.items; loaded < end; loaded++)
        if (!loaded->host && !simd_is_agreed(simd, access_of(neighbours, loaded)))
            simd_plan_column(&reader, &loaded->column);
    SimdDetour detour = {0};
    simd_reach_footprint(simd, &footprint, reader.end, &detour);
    for (Loaded *loaded = results.items; loaded < end; loaded++)
        if (!loaded->host)
            read_result(simd, &reader, loaded);
    simd_prefetch(simd, &footprint);
    if (detour.slow)
        load_slowly(simd, neighbours, detour, &results);
    for (const Loaded *loaded = results.items; loaded < end; loaded++)
        define_result(simd, access_of(neighbours, loaded), loaded);
    return footprint.parts;
}

void simd_load(Simd *simd, const SimdAccess *access) {
    const MirInstruction *const instruction = access->instruction;
    if (simd->facts[instruction->results[0].value].is_loaded)
        return;
    const bool is_plain =
        is_load(instruction) && lanes_agree(simd_shape(simd, access->operands[SIMD_REGION]));
    SimdNeighbours neighbours;
    const SimdAccess likely = simd_likely_access(simd, instruction);
    if (is_plain)
        find_neighbours(simd, &likely, &neighbours);
    const bool is_single = is_plain && neighbours.count == 1 && simd_is_agreed(simd, access);
    if (is_plain && !is_single && repays_windows(&neighbours)) {
        for (uint32_t part = 0; part < simd->parts;) {
            simd->part = part;
            part += load_neighbours(simd, &neighbours);
        }
        return;
    }
    for (simd->part = 0; simd->part < parts_of(simd, access); simd->part++)
        (is_plain && simd_is_agreed(simd, access) ? load_agreed : load_generally)(simd, access);
}
