/* Prefetching the next tile.
 *
 * A loop with a barrier typically copies a tile from a buffer into shared memory, and then computes on it.
 * The tile is a short piece of each of many rows, which is more streams than a processor follows by itself,
 * and every trip would start by waiting for memory. So each load there also asks for what it will read on the
 * next trip. */
#include "codegen/simd/prefetch.h"

#include <math.h>

#include "codegen/simd/sum.h"

enum { MOST_STEPS = 64, MOST_LINES = 16, FARTHEST = 1 << 16 };

void simd_find_tiled_loops(Simd *simd) {
    const MirFunction *const lowered = simd->lowered;
    simd->loop_has_barrier = NEW_ARRAY(lowered->context, bool, lowered->blocks_by_id.count);
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_BARRIER && block->loop)
                simd->loop_has_barrier[block->loop->id] = true;
}

typedef struct {
    const Simd *simd;
    const MirBlock *header;
    uint32_t steps;
} Search;

static double step_of_counter(const Simd *simd, const MirInstruction *phi) {
    const SimdSum next = simd_sum(simd, phi->sources[1]);
    const bool counts =
        next.count == 1 && next.terms[0].number == phi->results[0].value && next.terms[0].factor == 1;
    return counts ? (double)(int32_t)next.constant : NAN;
}

/* How much a word grows with each trip, on average; or NaN. It is only a guess, so nothing wraps. */
static double drift_of(Search *search, MirOperand operand) {
    const MirInstruction *const definition = mir_definition(search->simd->lowered, operand);
    if (!definition || !mir_is_in_loop(definition->block, search->header))
        return 0;
    if (++search->steps > MOST_STEPS)
        return NAN;
    const MirOperand *const sources = definition->sources;
    const bool by_constant = definition->source_count == 2 && sources[1].kind == MIR_IMMEDIATE;
    switch (definition->opcode) {
    case MIR_PHI:
        return definition->block == search->header ? step_of_counter(search->simd, definition)
                                                   : drift_of(search, sources[0]);
    case MIR_COPY: return drift_of(search, sources[0]);
    case MIR_ADD: return drift_of(search, sources[0]) + drift_of(search, sources[1]);
    case MIR_SUB: return drift_of(search, sources[0]) - drift_of(search, sources[1]);
    case MIR_BUILTIN: return 0;
    case MIR_MUL:
        if (by_constant)
            return drift_of(search, sources[0]) * (int32_t)sources[1].value;
        break;
    case MIR_SHL:
    case MIR_SHR:
        if (by_constant) {
            const double factor = 1U << sources[1].value % 32;
            return drift_of(search, sources[0]) * (definition->opcode == MIR_SHL ? factor : 1 / factor);
        }
        break;
    case MIR_AND:
        if (by_constant && sources[1].value <= INT32_MAX)
            return 0; /* it goes round within a block */
        break;
    default: break;
    }
    MIR_FOR_EACH_SOURCE (source, definition)
        if (drift_of(search, *source) != 0)
            return NAN;
    return 0;
}

/* How many bytes ahead of a load to ask for; 0 if none. */
static uint32_t distance_for(const Simd *simd, const SimdAccess *access) {
    const MirBlock *header = access->instruction->block->loop;
    if (access->instruction->sources[MIR_SPACE].value != MIR_SPACE_GLOBAL)
        return 0;
    if (header && !simd->loop_has_barrier[header->id])
        header = header->outer; /* that of the tile's rows */
    if (!header || !simd->loop_has_barrier[header->id])
        return 0;
    Search search = {simd, .header = header};
    const double bytes = drift_of(&search, access->operands[SIMD_ELEMENT]) * access->stride +
                         drift_of(&search, access->operands[SIMD_EXTRA]);
    if (!(bytes > 0 && bytes <= FARTHEST && access->stride <= FARTHEST))
        return 0;
    const uint32_t least = access->stride > SIMD_CACHE_LINE ? access->stride : SIMD_CACHE_LINE;
    return bytes > least ? (uint32_t)bytes : least;
}

typedef struct {
    uint32_t base, offset; /* the first is the number of a lane that has it */
} Line;

void simd_prefetch(Simd *simd, const SimdFootprint *footprint) {
    const SimdNeighbours *const neighbours = footprint->neighbours;
    const uint32_t distance = distance_for(simd, &neighbours->items[0].access);
    Line lines[MOST_LINES];
    uint32_t count = 0;
    for (uint32_t lane = 0; distance && lane < footprint->parts * simd->lanes; lane++)
        for (uint32_t number = 0; number < neighbours->count && count < MOST_LINES; number++) {
            const Line line = {lane - lane % neighbours->cluster, footprint->offsets[number][lane]};
            uint32_t known = 0;
            while (known < count &&
                   (lines[known].base != line.base || line.offset - lines[known].offset >= SIMD_CACHE_LINE))
                known++;
            if (known < count)
                continue;
            lines[count++] = line;
            const SimdAddress ahead = simd_displaced(footprint->bases[line.base], line.offset + distance);
            EMIT_EFFECT(simd->out, SIMD_PREFETCH, ADDRESS_SOURCES(ahead));
        }
}
