/* Liveness by backward sweeps over the layout, each of which visits only blocks whose successors have
 * changed. The sets are sparse, so the work is in proportion to the instructions and to what is live between
 * blocks. */
#include "mir/liveness.h"

const MirParts *mir_touched_parts(const MirFunction *function, const MirInstruction *instruction,
                                  const MirOperand *operand) {
    if (!mir_is_tuple(function, *operand))
        return &mir_scalar_parts;
    Context *const context = function->context;
    const MirOperand *const sources = instruction->sources;
    const bool is_insert = instruction->opcode == MIR_INSERT;
    const bool is_in_place = is_insert && mir_same_operand(instruction->results[0], sources[MIR_TUPLE]);
    const bool is_tuple_source =
        (is_insert || instruction->opcode == MIR_EXTRACT) && operand == &sources[MIR_TUPLE];
    const bool is_result_in_place = is_in_place && operand == instruction->results;
    if (!is_tuple_source && !is_result_in_place)
        return mir_parts(context, operand->first, mir_element_count(function, *operand));

    const MirParts *const span =
        mir_parts(context, operand->first + sources[MIR_FIRST].value, sources[MIR_SPAN].value);
    if (!is_insert)
        return span;
    const MirParts *const replaced = mir_has_fixed_field(instruction) ? span : NULL;
    if (is_in_place)
        return is_result_in_place ? replaced : NULL;
    return mir_parts_without(
        context, mir_parts(context, operand->first, mir_element_count(function, *operand)), replaced);
}

static inline const MirParts *touched(const MirLiveness *liveness, const MirInstruction *instruction,
                                      const MirOperand *operand) {
    const MirLiveFilter *const filter = &liveness->filter;
    if (operand->kind != MIR_VIRTUAL || (filter->registers && !filter->registers[operand->value]))
        return NULL;
    if (!mir_is_tuple(liveness->function, *operand))
        return &mir_scalar_parts;
    return filter->touched_parts ? filter->touched_parts(filter->data, instruction, operand)
                                 : mir_touched_parts(liveness->function, instruction, operand);
}

static inline void add(MirLiveness *liveness, uint32_t number, const MirParts *parts) {
    const MirParts *const old = parts ? mir_live_parts(liveness, number) : NULL;
    if (old == parts)
        return;
    if (!old)
        liveness->places[number] = liveness->now.count++;
    liveness->now.items[liveness->places[number]] =
        (MirLive){number, old ? mir_parts_union(liveness->function->context, old, parts) : parts};
}

static void take_away(MirLiveness *liveness, uint32_t number, const MirParts *parts) {
    const MirParts *const old = parts ? mir_live_parts(liveness, number) : NULL;
    if (!old)
        return;
    const uint32_t place = liveness->places[number];
    MirLive *const live = &liveness->now.items[place];
    live->parts = mir_parts_without(liveness->function->context, old, parts);
    if (!live->parts) {
        *live = POP(liveness->now);
        liveness->places[live->number] = place;
    }
}

static void add_list(MirLiveness *liveness, const MirLiveList *list) {
    if (liveness->now.count) {
        for (uint32_t index = 0; index < list->count; index++)
            add(liveness, list->items[index].number, list->items[index].parts);
        return;
    }
    for (uint32_t index = 0; index < list->count; index++) {
        liveness->now.items[index] = list->items[index];
        liveness->places[list->items[index].number] = index;
    }
    liveness->now.count = list->count;
}

void mir_live_at_start(MirLiveness *liveness, const MirBlock *block) {
    liveness->now.count = 0;
    add_list(liveness, &liveness->in[block->id]);
}

void mir_live_at_end(MirLiveness *liveness, const MirBlock *block) {
    const MirEdges *const edges = &liveness->edges[block->id];
    liveness->now.count = 0;
    for (uint32_t index = 0; index < edges->count; index++) {
        add_list(liveness, &liveness->in[edges->blocks[index]->id]);
        MIR_FOR_EACH_PHI (phi, edges->blocks[index]) {
            const MirOperand *const source = &phi->sources[edges->places[index]];
            add(liveness, source->value, touched(liveness, phi, source));
        }
    }
}

static const MirInstruction *earlier_in_bundle(const MirInstruction *instruction) {
    const MirInstruction *const previous = instruction->previous;
    return previous && (previous->flags & MIR_BUNDLED) ? previous : NULL;
}

void mir_live_step_back(MirLiveness *liveness, const MirInstruction *instruction) {
    if (instruction->flags & MIR_BUNDLED)
        return;
    for (const MirInstruction *member = instruction; member; member = earlier_in_bundle(member))
        if (!(member->flags & MIR_PREDICATED))
            MIR_FOR_EACH_RESULT (result, member)
                take_away(liveness, result->value, touched(liveness, member, result));
    for (const MirInstruction *member = instruction; member; member = earlier_in_bundle(member))
        if (member->opcode != MIR_PHI && member->opcode != MIR_DEBUG_VALUE)
            MIR_FOR_EACH_SOURCE (source, member)
                add(liveness, source->value, touched(liveness, member, source));
}

/* Adds `now` to what lives into a block, and returns whether that has grown. */
static bool record(MirLiveness *liveness, MirLiveList *in) {
    Context *const context = liveness->function->context;
    bool has_grown = false;
    for (uint32_t index = 0; index < in->count; index++) {
        const MirLive old = in->items[index];
        const MirParts *const parts = mir_live_parts(liveness, old.number);
        if (parts == old.parts)
            continue;
        has_grown |= mir_parts_union(context, old.parts, parts) != old.parts;
        add(liveness, old.number, old.parts);
    }
    if (!has_grown && liveness->now.count == in->count)
        return false;
    in->count = 0;
    RESERVE(context, *in, liveness->now.count);
    in->count = liveness->now.count;
    memcpy(in->items, liveness->now.items, in->count * sizeof(MirLive));
    return true;
}

MirLiveness *mir_liveness_of(const MirFunction *function, MirLiveFilter filter) {
    Context *const context = function->context;
    MirLiveness *const liveness = NEW(context, MirLiveness);
    *liveness = (MirLiveness){.function = function,
                              .filter = filter,
                              .edges = mir_edges(function),
                              .in = NEW_ARRAY(context, MirLiveList, function->blocks_by_id.count),
                              .places = NEW_ARRAY(context, uint32_t, function->registers.count)};
    RESERVE(context, liveness->now, function->registers.count);
    bool *const is_settled = NEW_ARRAY(context, bool, function->blocks.count);
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (uint32_t index = function->blocks.count; index--;) {
            if (is_settled[index])
                continue;
            is_settled[index] = true;
            const MirBlock *const block = function->blocks.items[index];
            mir_live_at_end(liveness, block);
            for (const MirInstruction *instruction = block->last; instruction;
                 instruction = instruction->previous)
                mir_live_step_back(liveness, instruction);
            if (!record(liveness, &liveness->in[block->id]))
                continue;
            for (uint32_t place = 0; place < block->predecessors.count; place++) {
                is_settled[block->predecessors.items[place]->index] = false;
                is_done &= block->predecessors.items[place]->index < index;
            }
        }
    }
    return liveness;
}

MirLiveness *mir_liveness(const MirFunction *function) {
    return mir_liveness_of(function, (MirLiveFilter){0});
}

static bool parts_lanes(const MirFunction *function, const MirInstruction *terminator) {
    return terminator->opcode == MIR_BRANCH && terminator->sources[0].kind == MIR_VIRTUAL &&
           !mir_register(function, terminator->sources[0])->is_uniform;
}

static void expose(const MirFunction *function, bool **is_exposed, uint32_t number) {
    if (!function->registers.items[number].is_uniform)
        return;
    if (!*is_exposed)
        *is_exposed = NEW_ARRAY(function->context, bool, function->registers.count);
    (*is_exposed)[number] = true;
}

const bool *mir_find_exposed_uniforms(const MirLiveness *liveness) {
    const MirFunction *const function = liveness->function;
    bool *is_exposed = NULL;
    bool *const is_reached = NEW_ARRAY(function->context, bool, function->blocks.count);
    MirBlocks work = {0};
    MIR_FOR_EACH_BLOCK (block, function)
        if (parts_lanes(function, block->last))
            PUSH(function->context, work, block);
    while (work.count) {
        const MirEdges *const edges = &liveness->edges[POP(work)->id];
        for (uint32_t edge = 0; edge < edges->count; edge++) {
            MirBlock *const block = edges->blocks[edge];
            if (is_reached[block->index])
                continue;
            is_reached[block->index] = true;
            PUSH(function->context, work, block);
            for (uint32_t index = 0; index < liveness->in[block->id].count; index++)
                expose(function, &is_exposed, liveness->in[block->id].items[index].number);
            MIR_FOR_EACH_PHI (phi, block)
                expose(function, &is_exposed, phi->results[0].value);
        }
    }
    return is_exposed;
}
