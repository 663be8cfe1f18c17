/* Neighbouring accesses, their offsets from a common base, and the check of that base. */
#include "codegen/simd/footprint.h"

#include "codegen/simd/sum.h"

/* In bytes: how far an operand may take a lane from its cluster's first, and a neighbour from the first. */
enum { FARTHEST_LANE = 1 << 20, FARTHEST_NEIGHBOUR = 1 << 16 };

static uint32_t scale_of(const SimdAccess *access, uint32_t operand) {
    return operand == SIMD_ELEMENT ? access->stride : 1;
}

static bool is_near(uint32_t difference, uint32_t scale, int64_t farthest) {
    const int64_t bytes = (int64_t)(int32_t)difference * scale;
    return -farthest < bytes && bytes < farthest;
}

/* Whether an operand goes into the offsets altogether, and has no share in the base. */
static bool is_in_offsets(const Simd *simd, const SimdAccess *access, uint32_t operand) {
    const Shape shape = simd_shape(simd, access->operands[operand]);
    if (!is_known(shape))
        return false;
    for (uint32_t lane = 0; lane < (shape.offsets ? simd->parts * simd->lanes : 1); lane++)
        if ((uint64_t)known_part(shape, lane) * scale_of(access, operand) >= FARTHEST_LANE)
            return false;
    return true;
}

static uint32_t cluster_of(const Simd *simd, const SimdAccess *access) {
    const uint32_t all = simd->parts * simd->lanes;
    uint32_t cluster =
        simd_shape(simd, access->operands[SIMD_REGION]).kind <= SHAPE_UNIFORM ? all : simd->lanes;
    for (uint32_t operand = SIMD_ELEMENT; operand < SIMD_ADDRESS_OPERANDS; operand++) {
        const Shape shape = simd_shape(simd, access->operands[operand]);
        cluster = shape.cluster < cluster ? shape.cluster : cluster;
        for (uint32_t lane = 0; shape.offsets && lane < all; lane++)
            if (!is_near(lane_difference(shape, lane, lane & -cluster), scale_of(access, operand),
                         FARTHEST_LANE))
                return 1;
    }
    for (uint32_t index = 0; access->likely && index < access->likely->count; index++) {
        const uint32_t own = simd_shape(simd, access->likely->clamps[index].value).cluster;
        cluster = own < cluster ? own : cluster;
    }
    return cluster >= simd->lanes ? cluster : cluster >= SIMD_QUAD_LANES ? SIMD_QUAD_LANES : 1;
}

void simd_first_neighbour(const Simd *simd, const SimdAccess *access, SimdNeighbours *neighbours) {
    neighbours->items[0] = (SimdNeighbour){*access, {0}};
    neighbours->count = 1;
    neighbours->cluster = cluster_of(simd, access);
    /* Where lanes have parted at will, a part is likelier to be all active than the whole group. */
    if (access->instruction->opcode == MIR_STORE && simd->active.parts && neighbours->cluster > simd->lanes)
        neighbours->cluster = simd->lanes;
}

/* With a base for each lane, none may be below the first neighbour's. */
static bool find_step(const Simd *simd, const SimdNeighbours *neighbours, SimdNeighbour *added,
                      uint32_t operand) {
    const SimdAccess *const first = &neighbours->items[0].access, *const access = &added->access;
    const bool has_no_share = is_in_offsets(simd, first, operand);
    if (has_no_share != is_in_offsets(simd, access, operand))
        return false;
    if (has_no_share || mir_same_operand(first->operands[operand], access->operands[operand]))
        return true;
    const SimdSum firsts = simd_sum(simd, first->operands[operand]);
    const SimdSum own = simd_sum(simd, access->operands[operand]);
    const uint32_t step = added->steps[operand] = own.constant - firsts.constant;
    return simd_same_terms(&firsts, &own) && is_near(step, scale_of(access, operand), FARTHEST_NEIGHBOUR) &&
           (neighbours->cluster > 1 || step <= INT32_MAX);
}

bool simd_add_neighbour(const Simd *simd, const SimdAccess *access, SimdNeighbours *neighbours) {
    const SimdAccess *const first = &neighbours->items[0].access;
    SimdNeighbour added = {*access, {0}};
    if (neighbours->count == SIMD_MOST_NEIGHBOURS || first->likely || access->likely ||
        access->stride != first->stride ||
        access->instruction->sources[MIR_SPACE].value != first->instruction->sources[MIR_SPACE].value ||
        !mir_same_operand(access->operands[SIMD_REGION], first->operands[SIMD_REGION]) ||
        !is_near(access->displacement - first->displacement, 1, FARTHEST_NEIGHBOUR) ||
        !find_step(simd, neighbours, &added, SIMD_ELEMENT) ||
        !find_step(simd, neighbours, &added, SIMD_EXTRA))
        return false;
    neighbours->items[neighbours->count++] = added;
    return true;
}

uint32_t simd_distance(const Simd *simd, const SimdNeighbours *neighbours, uint32_t number) {
    const SimdAccess *const first = &neighbours->items[0].access;
    const SimdNeighbour *const own = &neighbours->items[number];
    uint32_t distance = own->access.displacement - first->displacement;
    for (uint32_t operand = SIMD_ELEMENT; operand < SIMD_ADDRESS_OPERANDS; operand++) {
        uint32_t step = own->steps[operand];
        if (is_in_offsets(simd, first, operand)) {
            const Shape firsts = simd_shape(simd, first->operands[operand]);
            const Shape shape = simd_shape(simd, own->access.operands[operand]);
            step = shape.constant - firsts.constant;
            for (uint32_t lane = 0; lane < simd->parts * simd->lanes; lane++)
                if (known_part(shape, lane) - known_part(firsts, lane) != step)
                    return UINT32_MAX;
        }
        distance += step * scale_of(first, operand);
    }
    return distance;
}

/* Shared and private memory are no buffer's. */
static bool are_apart(uint32_t space, uint32_t other) {
    return space != other && space != MIR_SPACE_ANY && other != MIR_SPACE_ANY &&
           (space >= MIR_SPACE_TABLES || other >= MIR_SPACE_TABLES);
}

const MirInstruction *simd_next_access(const SimdAccess *access, const MirInstruction *after,
                                       uint32_t *budget) {
    for (const MirInstruction *next = after->next; next && *budget; next = next->next) {
        const uint32_t opcode = next->opcode;
        *budget -= opcode != MIR_DEBUG_VALUE;
        if (!(mir_shared_opcodes[opcode].properties & (MIR_READS | MIR_WRITES)))
            continue;
        if (opcode != MIR_LOAD && opcode != MIR_LOAD_SIGNED && opcode != MIR_STORE)
            return NULL;
        if (!(next->flags & MIR_INVARIANT) &&
            !are_apart(access->instruction->sources[MIR_SPACE].value, next->sources[MIR_SPACE].value))
            return next;
    }
    return NULL;
}

/* Adds one operand's share to the offsets of `count` lanes that have one base. That base is the least that
 * any of them uses, so it is in range if they all are; and no offset is negative, so a check rules out
 * wrapping. */
static void add_offsets(const Simd *simd, SimdFootprint *footprint, uint32_t operand, uint32_t start,
                        uint32_t count) {
    const SimdNeighbours *const neighbours = footprint->neighbours;
    const SimdAccess *const first = &neighbours->items[0].access;
    const bool has_share = !is_in_offsets(simd, first, operand);
    const uint32_t in_group = simd_first_lane(simd), scale = scale_of(first, operand);
    int32_t least = 0;
    for (uint32_t number = 0; number < neighbours->count; number++) {
        const SimdNeighbour *const own = &neighbours->items[number];
        const Shape shape = simd_shape(simd, (has_share ? first : &own->access)->operands[operand]);
        for (uint32_t lane = start; lane < start + count; lane++) {
            const uint32_t distance =
                has_share ? own->steps[operand] + lane_difference(shape, in_group + lane, in_group + start)
                          : known_part(shape, in_group + lane);
            least = (int32_t)distance < least ? (int32_t)distance : least;
            footprint->offsets[number][lane] += distance * scale;
        }
    }
    footprint->least[start][operand] = (uint32_t)least;
    for (uint32_t number = 0; least && number < neighbours->count; number++)
        for (uint32_t lane = start; lane < start + count; lane++)
            footprint->offsets[number][lane] -= (uint32_t)least * scale;
}

/* Finds the offsets of the lanes that have one base, and returns where their accesses end. */
static uint32_t lay_out_cluster(const Simd *simd, SimdFootprint *footprint, uint32_t start) {
    const SimdNeighbours *const neighbours = footprint->neighbours;
    const uint32_t count = neighbours->cluster;
    for (uint32_t number = 0; number < neighbours->count; number++)
        for (uint32_t lane = start; lane < start + count; lane++)
            footprint->offsets[number][lane] = neighbours->items[number].access.displacement;
    add_offsets(simd, footprint, SIMD_ELEMENT, start, count);
    add_offsets(simd, footprint, SIMD_EXTRA, start, count);
    uint32_t end = 0;
    for (uint32_t number = 0; number < neighbours->count; number++)
        for (uint32_t lane = start; lane < start + count; lane++) {
            const uint32_t own =
                footprint->offsets[number][lane] + simd_access_size(&neighbours->items[number].access);
            end = own > end ? own : end;
        }
    return end;
}

void simd_find_footprint(const Simd *simd, const SimdNeighbours *neighbours, SimdFootprint *footprint) {
    footprint->neighbours = neighbours;
    footprint->parts = neighbours->cluster > simd->lanes ? neighbours->cluster / simd->lanes : 1;
    footprint->end = 0;
    footprint->nearest_end = UINT32_MAX;
    for (uint32_t start = 0; start < simd->lanes; start += neighbours->cluster) {
        const uint32_t end = lay_out_cluster(simd, footprint, start);
        footprint->end = end > footprint->end ? end : footprint->end;
        footprint->nearest_end = end < footprint->nearest_end ? end : footprint->nearest_end;
    }
}

/* ---- Bases ---- */

const MirBlock *simd_slow_path(SimdBuilder *out, SimdDetour *detour) {
    if (!detour->slow) {
        detour->slow = mir_new_block(out->function);
        detour->after = mir_new_block(out->function);
    }
    out->is_aside = true;
    return detour->slow;
}

void simd_begin_slow_path(SimdBuilder *out, SimdDetour detour) {
    simd_jump(out, detour.after);
    out->is_cold = true;
    simd_begin_block(out, detour.slow);
}

void simd_end_slow_path(SimdBuilder *out, SimdDetour detour) {
    simd_jump(out, detour.after);
    out->is_cold = out->is_aside = false;
    simd_begin_block(out, detour.after);
}

static bool is_in_doubt(const Simd *simd, const SimdNeighbours *neighbours) {
    for (const SimdNeighbour *own = neighbours->items; own < neighbours->items + neighbours->count; own++)
        if (simd_is_masked(simd) ? !simd_always_fits(simd, &own->access)
                                 : !simd_is_trusted(simd, &own->access))
            return true;
    return false;
}

static SimdReach reach_cluster(Simd *simd, const SimdFootprint *footprint, uint32_t lane, uint32_t end,
                               bool is_checked) {
    SimdAccess base = footprint->neighbours->items[0].access;
    MirOperand scalars[SIMD_ADDRESS_OPERANDS] = {simd_scalar(simd, base.operands[SIMD_REGION])};
    base.displacement = 0;
    for (uint32_t operand = SIMD_ELEMENT; operand < SIMD_ADDRESS_OPERANDS; operand++) {
        if (is_in_offsets(simd, &base, operand)) {
            scalars[operand] = mir_immediate(0);
            continue;
        }
        uint32_t constant = 0;
        const MirOperand rest = simd_lane_without_constant(simd, base.operands[operand], lane, &constant);
        constant += footprint->least[lane][operand];
        const bool is_displacement = (uint64_t)constant * scale_of(&base, operand) < FARTHEST_LANE;
        base.displacement += is_displacement ? constant * scale_of(&base, operand) : 0;
        scalars[operand] = simd_plus(simd->out, rest, is_displacement ? 0 : constant);
    }
    return simd_reach(simd, &base, scalars, end, is_checked);
}

/* A lane that is not active takes the first element, which is in range wherever any is. */
static void reach_lanes(Simd *simd, SimdFootprint *footprint, uint32_t end, bool is_checked,
                        SimdDetour *detour) {
    SimdBuilder *const out = simd->out;
    SimdAccess base = footprint->neighbours->items[0].access;
    MirOperand operands[SIMD_ADDRESS_OPERANDS] = {simd_scalar(simd, base.operands[SIMD_REGION])};
    base.displacement = 0;
    for (uint32_t operand = SIMD_ELEMENT; operand < SIMD_ADDRESS_OPERANDS; operand++) {
        if (is_in_offsets(simd, &base, operand))
            base.operands[operand] = mir_none();
        else
            operands[operand] = simd_and(out, is_checked ? simd_mask(simd) : mir_none(),
                                         simd_vector(simd, base.operands[operand]));
    }
    const SimdScatter lanes = simd_reach_each(simd, &base, operands, end, is_checked);
    if (is_checked)
        simd_go_on_if_set(out, lanes.mask, simd_slow_path(out, detour));
    simd_open_lanes(simd, lanes.address.index, 0);
    for (uint32_t lane = 0; lane < simd->lanes; lane++)
        footprint->bases[lane] = simd_address_in_lane(simd, lanes.address, lane);
}

/* Only the lane that is nearest to the limit needs asking, once the lanes are known not to wrap. */
static void require_within(Simd *simd, const SimdFootprint *footprint, SimdClamp clamp, SimdDetour *detour) {
    SimdBuilder *const out = simd->out;
    const Shape shape = simd_shape(simd, clamp.value);
    const uint32_t first = simd_first_lane(simd);
    int32_t lowest = 0, highest = 0;
    bool may_wrap = is_known(shape);
    for (uint32_t lane = first; lane < first + footprint->parts * simd->lanes; lane++) {
        const int32_t difference = (int32_t)lane_difference(shape, lane, first);
        lowest = difference < lowest ? difference : lowest;
        highest = difference > highest ? difference : highest;
        may_wrap = may_wrap || (known_part(shape, lane) ^ known_part(shape, first)) >> shape.known_bits;
    }
    const MirOperand base = simd_scalar(simd, clamp.value), limit = simd_scalar(simd, clamp.limit);
    const MirOperand low = simd_in_register(out, simd_plus(out, base, (uint32_t)lowest), MIR_B32);
    const MirOperand high = simd_in_register(out, simd_plus(out, base, (uint32_t)highest), MIR_B32);
    const bool is_signed = clamp.opcode == MIR_SMIN || clamp.opcode == MIR_SMAX;
    const SimdCondition at_most = simd_condition(is_signed ? MIR_SLE : MIR_ULE);
    if (may_wrap)
        simd_go_on_if(out, (SimdComparison){at_most, low, high}, simd_slow_path(out, detour));
    const SimdComparison within =
        clamp.opcode == MIR_UMIN || clamp.opcode == MIR_SMIN
            ? (SimdComparison){at_most, high, limit}
            : (SimdComparison){is_signed ? SIMD_GREATER_EQUAL : SIMD_ABOVE_EQUAL, low, limit};
    simd_go_on_if(out, within, simd_slow_path(out, detour));
}

void simd_reach_footprint(Simd *simd, SimdFootprint *footprint, uint32_t windows_end, SimdDetour *detour) {
    const uint32_t cluster = footprint->neighbours->cluster;
    /* Shared memory is followed by enough to be read. */
    const bool is_padded =
        mir_is_immediate(footprint->neighbours->items[0].access.operands[SIMD_REGION], MIR_REGION_SHARED);
    const bool may_overrun = !is_padded && windows_end > footprint->nearest_end;
    const bool is_checked = may_overrun || is_in_doubt(simd, footprint->neighbours);
    const uint32_t end = may_overrun && windows_end > footprint->end ? windows_end : footprint->end;
    const SimdLikely *const likely = footprint->neighbours->items[0].access.likely;
    for (uint32_t index = 0; likely && index < likely->count; index++)
        require_within(simd, footprint, likely->clamps[index], detour);
    if (cluster == 1) {
        reach_lanes(simd, footprint, end, is_checked, detour);
        return;
    }
    for (uint32_t lane = 0; lane < simd->lanes; lane++) {
        if (lane % cluster) {
            footprint->bases[lane] = footprint->bases[lane - 1];
            continue;
        }
        const SimdReach reach = reach_cluster(simd, footprint, lane, end, is_checked);
        if (is_checked)
            simd_go_on_if(simd->out, reach.in_range, simd_slow_path(simd->out, detour));
        footprint->bases[lane] = reach.address;
    }
}

SimdScatter simd_reach_neighbour(Simd *simd, const SimdNeighbours *neighbours, uint32_t number) {
    const SimdAccess *const first = &neighbours->items[0].access;
    const SimdNeighbour *const own = &neighbours->items[number];
    if (first->likely) {
        const SimdAccess exact = simd_access(first->instruction);
        return simd_reach_active(simd, &exact);
    }
    MirOperand operands[SIMD_ADDRESS_OPERANDS] = {simd_scalar(simd, first->operands[SIMD_REGION])};
    for (uint32_t operand = SIMD_ELEMENT; operand < SIMD_ADDRESS_OPERANDS; operand++) {
        const Shape shape = simd_shape(simd, own->access.operands[operand]);
        const bool has_share = !is_in_offsets(simd, first, operand);
        uint32_t words[SIMD_MOST_LANES];
        for (uint32_t lane = 0; lane < simd->lanes; lane++)
            words[lane] = has_share ? own->steps[operand] : known_part(shape, simd_first_lane(simd) + lane);
        if (has_share)
            operands[operand] =
                simd_add_constant(simd->out, simd_vector(simd, first->operands[operand]), words);
        else if (own->access.operands[operand].kind != MIR_NONE)
            operands[operand] = simd_constant(simd->out, words);
    }
    return simd_reach_each(simd, &own->access, operands, simd_access_size(&own->access), true);
}
