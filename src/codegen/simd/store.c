/* Stores, by the shape of their addresses.
 *
 * Stores that each go on where the one before ended are made as one, at the place of the last. Shuffles bring
 * each lane's values together, and then whatever follows on both in the vector and in memory is stored at
 * once. That takes all lanes to be active, and in range; otherwise a cold path goes lane by lane. */
#include <stddef.h>

#include "codegen/simd/footprint.h"

enum { LOOKAHEAD = 160 };

static MirOperand data_of(Simd *simd, const SimdAccess *access, uint32_t index) {
    return simd_vector(simd, access->instruction->sources[MIR_DATA + index]);
}

static void store_once(Simd *simd, const SimdAccess *access) {
    SimdAddress address =
        simd_safe_address(simd, simd_reach_agreed(simd, access), offsetof(SimdWorker, sink));
    for (uint32_t index = 0; index < access->count; index++, address.displacement += SIMD_WORD_BYTES) {
        const MirOperand scalar = simd_scalar(simd, access->instruction->sources[MIR_DATA + index]);
        const MirOperand value = simd_in_register(simd->out, scalar, MIR_B32);
        EMIT_EFFECT(simd->out, simd_scalar_opcode(access), ADDRESS_SOURCES(address), value);
    }
}

/* A loop over the active lanes would mispredict, so the others repeat the first active one's store. */
static void scatter(Simd *simd, const SimdAccess *access) {
    SimdBuilder *const out = simd->out;
    SimdScatter lanes = simd_reach_active(simd, access);
    MirOperand vectors[] = {lanes.address.index, data_of(simd, access, 0)};
    MirBlock *const done = mir_new_block(out->function);
    simd_store_if_row(simd, access, lanes, vectors[1], done);
    if (lanes.mask.kind != MIR_NONE) {
        const MirOperand active = EMIT_WORD(out, SIMD_VBITS, lanes.mask);
        simd_go_on_if(out, (SimdComparison){SIMD_NOT_EQUAL, active, mir_immediate(0)}, done);
        const MirOperand first = EMIT_VECTOR(out, SIMD_VBROADCAST, EMIT_WORD(out, SIMD_LOWEST_ONE, active));
        for (uint32_t index = 0; index < COUNT_OF(vectors); index++)
            vectors[index] = simd_blend(out, lanes.mask, vectors[index],
                                        EMIT_VECTOR(out, SIMD_VSHUFFLE, vectors[index], first));
    }
    lanes.address.index = vectors[0];
    simd_scatter_all(simd, simd_scalar_opcode(access), lanes.address, vectors[1]);
    simd_jump(out, done);
    out->is_aside = false;
    simd_begin_block(out, done);
}

/* ---- The quick path ---- */

/* What each lane stores, which is one stretch of memory. */
typedef struct {
    SimdColumns words; /* of which the last may be partly used */
    uint32_t size;
} Records;

/* Narrow values are put together into words. */
static void add_values(Simd *simd, const SimdAccess *access, Records *records) {
    SimdBuilder *const out = simd->out;
    for (uint32_t index = 0; index < access->count; index++, records->size += access->bytes) {
        MirOperand *const word = &records->words[records->size / SIMD_WORD_BYTES];
        const MirOperand value = data_of(simd, access, index);
        const uint32_t below = 1U << records->size % SIMD_WORD_BYTES * 8;
        *word = below == 1 ? value
                           : EMIT_VECTOR(out, SIMD_VOR, simd_with_word(out, SIMD_VAND, *word, below - 1),
                                         simd_scale(out, value, below));
    }
}

/* Rearranges the words so that each record lies in one quad of one vector, and returns how far apart they are
 * there. A quad's first lanes are in the first vector. */
static uint32_t make_rows(SimdBuilder *out, Records *records) {
    MirOperand *const words = records->words;
    if (records->size > 2 * SIMD_WORD_BYTES) {
        words[3] = words[records->size > 3 * SIMD_WORD_BYTES ? 3 : 2];
        simd_transpose(out, words);
        return SIMD_QUAD_BYTES;
    }
    if (records->size > SIMD_WORD_BYTES) {
        const MirOperand low = EMIT_VECTOR(out, SIMD_VZIP_LOW, words[0], words[1]);
        words[1] = EMIT_VECTOR(out, SIMD_VZIP_HIGH, words[0], words[1]);
        words[0] = low;
        return 2 * SIMD_WORD_BYTES;
    }
    if (records->size > 2)
        return SIMD_WORD_BYTES;
    const MirOperand order =
        records->size == 1 ? simd_splat(out, 0x0C080400) : simd_splat_pair(out, 0x05040100, 0x0D0C0908);
    words[0] = EMIT_VECTOR(out, SIMD_VSHUFFLE_BYTES, words[0], order);
    return records->size;
}

/* Stores bytes of one quad, in the largest pieces that their place there allows. */
static void store_stretch(SimdBuilder *out, SimdAddress address, MirOperand vector, uint32_t quad,
                          uint32_t place, uint32_t size) {
    if (size == SIMD_QUAD_BYTES) {
        EMIT_EFFECT(out, SIMD_VSTORE_QUAD, ADDRESS_SOURCES(address), vector, mir_immediate(quad));
        return;
    }
    if (quad)
        vector = EMIT_VECTOR(out, SIMD_VQUAD, vector, mir_immediate(quad));
    for (uint32_t piece; size; size -= piece, place += piece, address.displacement += piece) {
        piece = 1U << lowest_one(place | 1U << highest_one(size));
        EMIT_EFFECT(out, SIMD_VSTORE_PIECE, ADDRESS_SOURCES(address), vector, mir_immediate(place),
                    mir_immediate(piece));
    }
}

static void store_records(Simd *simd, const SimdFootprint *footprint, const uint32_t *offsets,
                          Records records) {
    SimdBuilder *const out = simd->out;
    const uint32_t cluster = footprint->neighbours->cluster, size = records.size;
    if (cluster >= simd->lanes && size <= SIMD_WORD_BYTES && size != 3 &&
        simd_has_stride(offsets, simd->lanes, size)) {
        EMIT_EFFECT(out, size == SIMD_WORD_BYTES ? SIMD_VSTORE : SIMD_VSTORE8 + size / 2,
                    ADDRESS_SOURCES(simd_displaced(footprint->bases[0], offsets[0])), records.words[0]);
        return;
    }
    const uint32_t pitch = make_rows(out, &records);
    for (uint32_t lane = 0, count; lane < simd->lanes; lane += count) {
        const uint32_t place = lane % SIMD_QUAD_LANES * pitch;
        count = 1;
        while (size == pitch && (lane + count) % cluster && (lane + count) % SIMD_QUAD_LANES &&
               (place + count * pitch) % SIMD_QUAD_BYTES &&
               offsets[lane + count] == offsets[lane] + count * size)
            count++;
        store_stretch(out, simd_displaced(footprint->bases[lane], offsets[lane]),
                      records.words[place / SIMD_QUAD_BYTES], lane / SIMD_QUAD_LANES, place % SIMD_QUAD_BYTES,
                      count * size);
    }
}

/* ---- The slow path ---- */

/* Lane 0 may be out of range where others are not, so its index counts as signed. */
static void store_masked(Simd *simd, const SimdAccess *access) {
    SimdBuilder *const out = simd->out;
    SimdScatter lanes = simd_reach_active(simd, access);
    const MirOperand mask = simd_as_vector(out, lanes.mask);
    lanes.address.index = EMIT_LONG(out, MIR_SEXT, EMIT_WORD(out, SIMD_VFIRST, lanes.address.index));
    EMIT_EFFECT(out, SIMD_VSTORE_MASKED, ADDRESS_SOURCES(lanes.address), data_of(simd, access, 0), mask);
}

static void store_slowly(Simd *simd, const SimdFootprint *footprint, const uint32_t *offsets) {
    const SimdNeighbours *const neighbours = footprint->neighbours;
    const SimdAccess *const first = &neighbours->items[0].access;
    /* With an extra offset the lanes' positions are clamped, and lane 0's no longer leads to the others. */
    if (simd_has(simd->out, SIMD_VSTORE_MASKED) && neighbours->count == 1 && !first->likely &&
        neighbours->cluster >= simd->lanes && first->count == 1 && first->bytes == SIMD_WORD_BYTES &&
        first->operands[SIMD_EXTRA].kind == MIR_NONE &&
        simd_has_stride(offsets, simd->lanes, SIMD_WORD_BYTES)) {
        store_masked(simd, first);
        return;
    }
    for (uint32_t number = 0; number < neighbours->count; number++) {
        const SimdAccess exact = simd_access(neighbours->items[number].access.instruction);
        simd_access_by_lane(simd, &exact, NULL);
    }
}

/* In the current part, and the others of its cluster. Returns how many those are. */
static uint32_t store_neighbours(Simd *simd, const SimdNeighbours *neighbours) {
    SimdBuilder *const out = simd->out;
    SimdFootprint footprint;
    simd_find_footprint(simd, neighbours, &footprint);
    const uint32_t first = simd->part;
    Records parts[SIMD_MOST_PARTS] = {0};
    for (; simd->part < first + footprint.parts; simd->part++)
        for (uint32_t number = 0; number < neighbours->count; number++)
            add_values(simd, &neighbours->items[number].access, &parts[simd->part - first]);
    simd->part = first;
    SimdDetour detour = {0};
    const SimdLanes active = simd->active;
    if (simd_is_masked(simd))
        simd_go_on_if_all(simd, footprint.parts, simd_slow_path(out, &detour));
    simd->active = (SimdLanes){0};
    simd_reach_footprint(simd, &footprint, 0, &detour);
    simd->active = active;
    for (uint32_t part = 0; part < footprint.parts; part++)
        store_records(simd, &footprint, &footprint.offsets[0][part * simd->lanes], parts[part]);
    if (detour.slow) {
        simd_begin_slow_path(out, detour);
        for (; simd->part < first + footprint.parts; simd->part++)
            store_slowly(simd, &footprint, &footprint.offsets[0][(simd->part - first) * simd->lanes]);
        simd_end_slow_path(out, detour);
    }
    return footprint.parts;
}

/* ---- Any store ---- */

/* A narrow value may not straddle two words of a record. */
static void find_followers(const Simd *simd, SimdNeighbours *neighbours) {
    const SimdAccess *const first = &neighbours->items[0].access;
    uint32_t budget = LOOKAHEAD, size = simd_access_size(first);
    for (const MirInstruction *next = first->instruction; size < SIMD_QUAD_BYTES &&
                                                          (next = simd_next_access(first, next, &budget)) &&
                                                          next->opcode == MIR_STORE;) {
        const SimdAccess access = simd_likely_access(simd, next);
        if (size % access.bytes || size + simd_access_size(&access) > SIMD_QUAD_BYTES ||
            !simd_add_neighbour(simd, &access, neighbours))
            return;
        if (simd_distance(simd, neighbours, neighbours->count - 1) != size) {
            neighbours->count--;
            return;
        }
        size += simd_access_size(&access);
    }
}

static void store_in_parts(Simd *simd, const SimdNeighbours *neighbours) {
    const SimdAccess *const first = &neighbours->items[0].access;
    const bool is_lone_word =
        neighbours->cluster == 1 && neighbours->count == 1 && first->count == 1 && !first->likely;
    for (uint32_t part = 0; part < simd->parts;) {
        simd->part = part;
        if (is_lone_word)
            scatter(simd, first);
        part += is_lone_word ? 1 : store_neighbours(simd, neighbours);
    }
}

void simd_store(Simd *simd, const SimdAccess *access) {
    const MirInstruction *const instruction = access->instruction;
    const uint32_t space = instruction->sources[MIR_SPACE].value;
    SimdNeighbours **const waiting = &simd->waiting_stores[space];
    if (!*waiting) {
        if (has_uniform_sources(&simd->uniformity, instruction)) {
            store_once(simd, access);
            return;
        }
        if (!lanes_agree(simd_shape(simd, access->operands[SIMD_REGION])) || simd_is_agreed(simd, access) ||
            access->displacement >= INT32_MAX / 2) {
            for (; simd->part < simd->parts; simd->part++)
                simd_access_by_lane(simd, access, NULL);
            return;
        }
        SimdNeighbours neighbours;
        const SimdAccess likely = simd_likely_access(simd, instruction);
        simd_first_neighbour(simd, &likely, &neighbours);
        find_followers(simd, &neighbours);
        if (neighbours.count == 1)
            store_in_parts(simd, &neighbours);
        else
            *waiting = memcpy(NEW(simd->lowered->context, SimdNeighbours), &neighbours, sizeof neighbours);
    } else if ((*waiting)->items[(*waiting)->count - 1].access.instruction == instruction) {
        store_in_parts(simd, *waiting);
        *waiting = NULL;
    }
}
