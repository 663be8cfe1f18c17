/* Liveness by backward sweeps over the layout, each of which visits only blocks whose successors have
 * changed. Neighbouring blocks share their sets of scalars, so the work is in proportion to the instructions,
 * however many values live through them. Tuples are few, and have a list in each block. */
#include "mir/liveness.h"

#include "mir/pressure.h"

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

/* A byte for each register keeps the walks away from the larger records. A scalar's also has its file, and
 * whether it may be in some block's set. */
enum { KIND_UNFOLLOWED, KIND_TUPLE, KIND_SCALAR, KIND_CROSSES = 4, KIND_FILE_SHIFT = 3 };

static uint8_t kind_of(const MirLiveness *liveness, uint32_t number) {
    const MirRegister *const named = &liveness->function->registers.items[number];
    if (liveness->filter.registers && !liveness->filter.registers[number])
        return KIND_UNFOLLOWED;
    return named->count > 1 ? KIND_TUPLE : (uint8_t)(KIND_SCALAR | mir_file_of(named) << KIND_FILE_SHIFT);
}

static inline bool is_followed(const MirLiveness *liveness, const MirOperand *operand) {
    return operand->kind == MIR_VIRTUAL && liveness->kinds[operand->value] != KIND_UNFOLLOWED;
}

static bool is_tuple(const MirLiveness *liveness, uint32_t number) {
    return liveness->kinds[number] == KIND_TUPLE;
}

/* Puts `parts`, which may be NULL, in place of a register's `old` ones in `now`. */
static inline void replace_parts(MirLiveness *liveness, uint32_t number, const MirParts *old,
                                 const MirParts *parts) {
    const MirRegister *const named = &liveness->function->registers.items[number];
    if (!is_tuple(liveness, number))
        liveness->used[liveness->kinds[number] >> KIND_FILE_SHIFT] += !old - !parts;
    else if (liveness->function->target->has_scalar_views)
        liveness->used[mir_file_of(named)] += (int64_t)mir_parts_size(parts) - mir_parts_size(old);
    if (!old)
        liveness->places[number] = liveness->now.count++;
    const uint32_t place = liveness->places[number];
    const MirLive live = parts ? (MirLive){number, parts} : POP(liveness->now);
    liveness->now.items[place] = live;
    liveness->places[live.number] = place;
}

static inline void set_parts(MirLiveness *liveness, uint32_t number, const MirParts *parts) {
    const MirParts *const old = mir_live_parts(liveness, number);
    if (old == parts)
        return;
    replace_parts(liveness, number, old, parts);
    PUSH(liveness->function->context, liveness->changed, number);
}

static void touch_tuple(MirLiveness *liveness, const MirInstruction *instruction, const MirOperand *operand,
                        bool is_read) {
    const MirLiveFilter *const filter = &liveness->filter;
    const MirParts *const parts = filter->touched_parts
                                      ? filter->touched_parts(filter->data, instruction, operand)
                                      : mir_touched_parts(liveness->function, instruction, operand);
    set_parts(liveness, operand->value,
              (is_read ? mir_parts_union : mir_parts_without)(
                  liveness->function->context, mir_live_parts(liveness, operand->value), parts));
}

/* Takes `now` back over one operand. */
static inline void touch(MirLiveness *liveness, const MirInstruction *instruction, const MirOperand *operand,
                         bool is_read) {
    if (!is_followed(liveness, operand))
        return;
    if (is_tuple(liveness, operand->value))
        touch_tuple(liveness, instruction, operand, is_read);
    else
        set_parts(liveness, operand->value, is_read ? &mir_scalar_parts : NULL);
}

/* Makes `now` a set of scalars. */
static void move_to(MirLiveness *liveness, const MirSet *set) {
    Words *const changed = &liveness->changed;
    mir_set_changes(liveness->function->context, set, liveness->base, changed);
    while (changed->count) {
        const uint32_t number = POP(*changed);
        const MirParts *const old = mir_live_parts(liveness, number);
        const bool is_member = liveness->kinds[number] & KIND_CROSSES && mir_set_has(set, number);
        const MirParts *const parts = is_member ? &mir_scalar_parts : NULL;
        if (old != parts)
            replace_parts(liveness, number, old, parts);
    }
    liveness->base = set;
}

static void add_tuples(MirLiveness *liveness, const MirLiveList *list) {
    for (uint32_t index = 0; index < list->count; index++) {
        const MirLive live = list->items[index];
        set_parts(
            liveness, live.number,
            mir_parts_union(liveness->function->context, mir_live_parts(liveness, live.number), live.parts));
    }
}

void mir_live_at_start(MirLiveness *liveness, const MirBlock *block) {
    move_to(liveness, liveness->ends[block->id].in);
    add_tuples(liveness, &liveness->ends[block->id].tuples_in);
}

void mir_live_at_end(MirLiveness *liveness, const MirBlock *block) {
    const MirEdges *const edges = &liveness->edges[block->id];
    move_to(liveness, liveness->ends[block->id].out);
    for (uint32_t index = 0; index < edges->count; index++) {
        add_tuples(liveness, &liveness->ends[edges->blocks[index]->id].tuples_in);
        MIR_FOR_EACH_PHI (phi, edges->blocks[index])
            touch(liveness, phi, &phi->sources[edges->places[index]], true);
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
                touch(liveness, member, result, false);
    for (const MirInstruction *member = instruction; member; member = earlier_in_bundle(member))
        if (member->opcode != MIR_PHI && member->opcode != MIR_DEBUG_VALUE)
            MIR_FOR_EACH_SOURCE (source, member)
                touch(liveness, member, source, true);
}

/* ---- Solving ---- */

/* A block's first read or write of a scalar. Nothing later in it matters to what lives before it. */
typedef struct {
    uint32_t number;
    bool is_read;
} Mention;

typedef struct {
    MirLiveness *liveness;
    MirSetMaker maker;
    VECTOR(Mention) mentions;
    uint32_t *first_mentions; /* by block index */
    uint32_t *mentioned_in;   /* by register, one more than the index of the latest block to do so */

    bool has_tuples;
} Solver;

static inline void mention(Solver *solver, const MirBlock *block, const MirOperand *operand, bool is_read) {
    const uint32_t number = operand->value;
    if (!is_followed(solver->liveness, operand) || solver->mentioned_in[number] == block->index + 1)
        return;
    solver->mentioned_in[number] = block->index + 1;
    if (is_tuple(solver->liveness, number)) {
        solver->has_tuples = true;
        return;
    }
    solver->liveness->kinds[number] |= is_read ? KIND_CROSSES : 0;
    PUSH(solver->maker.context, solver->mentions, (Mention){number, is_read});
}

static void list_mentions(Solver *solver, const MirBlock *block) {
    const MirInstruction *unwritten = block->first;
    MIR_FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode != MIR_PHI && instruction->opcode != MIR_DEBUG_VALUE)
            MIR_FOR_EACH_SOURCE (source, instruction)
                mention(solver, block, source, true);
        for (; !(instruction->flags & MIR_BUNDLED) && unwritten != instruction->next;
             unwritten = unwritten->next)
            if (!(unwritten->flags & MIR_PREDICATED))
                MIR_FOR_EACH_RESULT (result, unwritten)
                    mention(solver, block, result, false);
    }
    const MirEdges *const edges = &solver->liveness->edges[block->id];
    for (uint32_t index = 0; index < edges->count; index++)
        MIR_FOR_EACH_PHI (phi, edges->blocks[index])
            mention(solver, block, &phi->sources[edges->places[index]], true);
    solver->first_mentions[block->index + 1] = solver->mentions.count;
}

/* This and the next return whether more lives into the block than was known. */
static bool pass_scalars(Solver *solver, const MirBlock *block) {
    MirLiveEnds *const ends = solver->liveness->ends;
    const MirEdges *const edges = &solver->liveness->edges[block->id];
    const MirSet *set = NULL;
    for (uint32_t index = 0; index < edges->count; index++)
        set = mir_set_union(&solver->maker, set, ends[edges->blocks[index]->id].in);
    mir_freeze_sets(&solver->maker);
    ends[block->id].out = set;
    for (uint32_t index = solver->first_mentions[block->index];
         index < solver->first_mentions[block->index + 1]; index++) {
        const Mention first = solver->mentions.items[index];
        if (solver->liveness->kinds[first.number] & KIND_CROSSES)
            set = mir_set_put(&solver->maker, set, first.number, first.is_read);
    }
    mir_freeze_sets(&solver->maker);
    const bool has_grown = mir_set_count(set) > mir_set_count(ends[block->id].in);
    ends[block->id].in = set;
    return has_grown;
}

/* No scalar has a set yet, so `now` gets only those that the block reads. */
static bool pass_tuples(Solver *solver, const MirBlock *block) {
    MirLiveness *const liveness = solver->liveness;
    MirLiveList *const in = &liveness->ends[block->id].tuples_in;
    mir_live_at_end(liveness, block);
    for (const MirInstruction *instruction = block->last; instruction; instruction = instruction->previous)
        mir_live_step_back(liveness, instruction);
    bool has_grown = false;
    for (uint32_t index = 0; index < in->count; index++) {
        const MirLive old = in->items[index];
        has_grown |= mir_parts_union(solver->maker.context, old.parts,
                                     mir_live_parts(liveness, old.number)) != old.parts;
    }
    add_tuples(liveness, in);
    const uint32_t old_count = in->count;
    in->count = 0;
    for (uint32_t index = 0; index < liveness->now.count; index++)
        if (is_tuple(liveness, liveness->now.items[index].number))
            PUSH(solver->maker.context, *in, liveness->now.items[index]);
    return has_grown || in->count > old_count;
}

static void solve(Solver *solver, bool (*pass)(Solver *, const MirBlock *)) {
    const MirBlocks blocks = solver->liveness->function->blocks;
    bool *const is_settled = NEW_ARRAY(solver->maker.context, bool, blocks.count);
    for (bool is_done = false; !is_done;) {
        is_done = true;
        for (uint32_t index = blocks.count; index--;) {
            if (is_settled[index])
                continue;
            is_settled[index] = true;
            const MirBlock *const block = blocks.items[index];
            if (!pass(solver, block))
                continue;
            for (uint32_t place = 0; place < block->predecessors.count; place++) {
                is_settled[block->predecessors.items[place]->index] = false;
                is_done &= block->predecessors.items[place]->index < index;
            }
        }
    }
}

MirLiveness *mir_liveness_of(const MirFunction *function, MirLiveFilter filter) {
    Context *const context = function->context;
    const uint32_t count = function->registers.count;
    MirLiveness *const liveness = NEW(context, MirLiveness);
    *liveness = (MirLiveness){.function = function, .filter = filter, .edges = mir_edges(function)};
    liveness->ends = NEW_ARRAY(context, MirLiveEnds, function->blocks_by_id.count);
    liveness->places = NEW_ARRAY(context, uint32_t, count);
    liveness->used = NEW_ARRAY(context, int64_t, mir_file_count(function->target));
    RESERVE(context, liveness->now, count);
    Solver solver = {liveness, mir_set_maker(context, count), .mentioned_in = liveness->places};
    solver.first_mentions = NEW_ARRAY(context, uint32_t, function->blocks.count + 1);
    liveness->kinds = allocate(context, count);
    for (uint32_t number = 0; number < count; number++)
        liveness->kinds[number] = kind_of(liveness, number);
    MIR_FOR_EACH_BLOCK (block, function)
        list_mentions(&solver, block);
    if (solver.has_tuples)
        solve(&solver, pass_tuples);
    solve(&solver, pass_scalars);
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
    Words fresh = {0};
    const MirSet *seen = NULL;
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
            const MirLiveEnds *const ends = &liveness->ends[block->id];
            mir_set_difference(function->context, ends->in, seen, &fresh);
            seen = ends->in;
            while (fresh.count)
                expose(function, &is_exposed, POP(fresh));
            for (uint32_t index = 0; index < ends->tuples_in.count; index++)
                expose(function, &is_exposed, ends->tuples_in.items[index].number);
            MIR_FOR_EACH_PHI (phi, block)
                expose(function, &is_exposed, phi->results[0].value);
        }
    }
    return is_exposed;
}
