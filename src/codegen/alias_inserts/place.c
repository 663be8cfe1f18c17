/* The second step of alias-inserts: putting registers in one storage, so that transfers vanish.
 *
 * Two registers clash where one is written while elements of the other are live. Whether a clash matters
 * depends on how the two come to lie, and on whether the write is a transfer that vanishes. Only registers
 * that transfers connect, a web, can come together, so only their clashes are recorded. */
#include <stdlib.h>

#include "codegen/alias_inserts/aliasing.h"

/* Past this many clashes, a register that is written while over MOST_NEIGHBORS of its web live stays alone.
 */
enum { MANY_CLASHES = 1 << 19, MOST_NEIGHBORS = 16 };

typedef struct {
    uint32_t written, live; /* registers */
    const MirParts *written_parts, *live_parts;
    MirTransfer *transfer; /* that does the writing, or NULL */
} Clash;

typedef struct {
    uint32_t web; /* towards the register that speaks for it */
    bool is_listed;
    const char *pin; /* why it must stay alone, or NULL */
    Words listed;    /* of a web: its registers that may be live at the point at hand */
    Words clashes;   /* of a storage: those of all its registers */
    bool is_shared;  /* of a storage */
} Member;

typedef struct {
    MirAliasing *aliasing;
    Context *context;
    Member *members; /* by register */
    bool *is_followed;
    MirLiveness *liveness;
    VECTOR(Clash) clashes;
    VECTOR(MirOperand *) dead_debug_values;
} Placer;

static Member *web_of(const Placer *placer, uint32_t number) {
    Member *const members = placer->members;
    while (members[number].web != number)
        number = members[number].web = members[members[number].web].web;
    return &members[number];
}

static MirPlace place_of(const Placer *placer, uint32_t number) {
    MirPlace *const places = placer->aliasing->places;
    MirPlace found = {number, 0};
    while (places[found.storage].storage != found.storage) {
        MirPlace *const step = &places[found.storage];
        *step = (MirPlace){places[step->storage].storage, step->offset + places[step->storage].offset};
        found = (MirPlace){step->storage, found.offset + step->offset};
    }
    return found;
}

/* ---- Clashes ---- */

static bool has_own_parts(const MirInstruction *instruction) {
    return instruction->number && (instruction->opcode == MIR_COPY || instruction->opcode == MIR_UNDEF);
}

static const MirParts *touched_parts(void *data, const MirInstruction *instruction,
                                     const MirOperand *operand) {
    const MirAliasing *const aliasing = data;
    Context *const context = aliasing->function->context;
    const bool is_result = operand < instruction->sources;
    if (has_own_parts(instruction)) {
        const MirTransfer *const transfer = mir_transfer_of(aliasing, instruction);
        if (is_result) /* a value starts here, so nothing earlier matters */
            return mir_parts(context, 0, mir_register(aliasing->function, *operand)->count);
        const MirParts *const read = mir_parts_shifted(context, transfer->parts, -transfer->distance);
        return mir_parts_common(context, read, aliasing->facts[operand->value].defined);
    }
    const MirParts *const parts = mir_touched_parts(aliasing->function, instruction, operand);
    return is_result ? parts : mir_parts_common(context, parts, aliasing->facts[operand->value].defined);
}

/* The elements that a result may overwrite. */
static const MirParts *written_parts(const MirAliasing *aliasing, const MirInstruction *instruction,
                                     const MirOperand *result) {
    const MirOperand *const sources = instruction->sources;
    if (has_own_parts(instruction))
        return mir_transfer_of(aliasing, instruction)->parts;
    if (instruction->opcode == MIR_INSERT)
        return mir_parts(aliasing->function->context, sources[MIR_FIRST].value, sources[MIR_SPAN].value);
    return mir_touched_parts(aliasing->function, instruction, result);
}

static bool is_followed(const Placer *placer, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && placer->is_followed[operand.value];
}

static void list_as_live(Placer *placer, uint32_t number) {
    if (placer->members[number].is_listed)
        return;
    placer->members[number].is_listed = true;
    Words *const listed = &web_of(placer, number)->listed;
    PUSH(placer->context, *listed, number);
}

static void add_clash(Placer *placer, Clash clash) {
    if (clash.written == clash.live || !clash.written_parts || !clash.live_parts)
        return;
    if (!clash.transfer || clash.transfer->instruction->opcode != MIR_UNDEF) {
        PUSH(placer->context, placer->members[clash.written].clashes, placer->clashes.count);
        PUSH(placer->context, placer->members[clash.live].clashes, placer->clashes.count);
    }
    PUSH(placer->context, placer->clashes, clash);
}

static void clash_with_live(Placer *placer, Clash clash) {
    Words *const listed = &web_of(placer, clash.written)->listed;
    uint32_t index = 0;
    while (index < listed->count) {
        clash.live = listed->items[index];
        clash.live_parts = mir_live_parts(placer->liveness, clash.live);
        if (!clash.live_parts) {
            placer->members[clash.live].is_listed = false;
            listed->items[index] = POP(*listed);
        } else if (++index > MOST_NEIGHBORS && placer->clashes.count > MANY_CLASHES) {
            placer->members[clash.written].pin = "too many related tuples are live";
            return;
        } else {
            add_clash(placer, clash);
        }
    }
}

/* Several elements are moved one after another, so a move must not overlap what it reads either. */
static void clash_with_sources(Placer *placer, const MirInstruction *instruction, Clash clash) {
    const MirFunction *const function = placer->aliasing->function;
    const uint32_t opcode = instruction->opcode;
    if ((opcode != MIR_COPY && opcode != MIR_INSERT && opcode != MIR_EXTRACT) ||
        mir_element_count(function, opcode == MIR_INSERT ? instruction->sources[MIR_INSERTED]
                                                         : instruction->results[0]) == 1)
        return;
    MIR_FOR_EACH_SOURCE (source, instruction) {
        if (!is_followed(placer, *source))
            continue;
        clash.live = source->value;
        clash.live_parts =
            has_own_parts(instruction)
                ? mir_parts_shifted(placer->context, clash.written_parts, -clash.transfer->distance)
                : mir_touched_parts(function, instruction, source);
        add_clash(placer, clash);
    }
}

static void note_writes(Placer *placer, const MirInstruction *instruction) {
    MIR_FOR_EACH_RESULT (result, instruction) {
        if (!is_followed(placer, *result))
            continue;
        const Clash clash = {.written = result->value,
                             .written_parts = written_parts(placer->aliasing, instruction, result),
                             .transfer = mir_transfer_of(placer->aliasing, instruction)};
        clash_with_live(placer, clash);
        clash_with_sources(placer, instruction, clash);
        if ((instruction->flags & MIR_PREDICATED) || mir_is_in_bundle(instruction))
            placer->members[result->value].pin = "one is written in a bundle, or under a predicate";
    }
}

static void note_debug_value(Placer *placer, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (is_followed(placer, *source) &&
            (!placer->aliasing->facts[source->value].defined ||
             mir_parts_without(placer->context, touched_parts(placer->aliasing, instruction, source),
                               mir_live_parts(placer->liveness, source->value))))
            PUSH(placer->context, placer->dead_debug_values, source);
}

static void find_clashes(Placer *placer, const MirBlock *block) {
    mir_live_at_end(placer->liveness, block);
    for (uint32_t index = 0; index < placer->liveness->now.count; index++)
        list_as_live(placer, placer->liveness->now.items[index].number);
    for (const MirInstruction *instruction = block->last; instruction; instruction = instruction->previous) {
        if (instruction->opcode == MIR_DEBUG_VALUE)
            note_debug_value(placer, instruction);
        note_writes(placer, instruction);
        mir_live_step_back(placer->liveness, instruction);
        MIR_FOR_EACH_SOURCE (source, instruction)
            if (is_followed(placer, *source))
                list_as_live(placer, source->value);
    }
}

/* ---- Merging ---- */

/* Storage `inner` would lie in `outer` from element `offset`. */
typedef struct {
    uint32_t outer, inner;
    int64_t offset;
} Proposal;

static MirPlace proposed_place(const Placer *placer, Proposal proposal, uint32_t number) {
    const MirPlace place = place_of(placer, number);
    return place.storage == proposal.inner
               ? (MirPlace){proposal.outer, place.offset + (uint32_t)proposal.offset}
               : place;
}

static bool would_vanish(const Placer *placer, Proposal proposal, const MirTransfer *transfer) {
    if (!transfer || !transfer->can_vanish)
        return false;
    const MirPlace result = proposed_place(placer, proposal, transfer->result);
    const MirPlace source = proposed_place(placer, proposal, transfer->source);
    return result.storage == source.storage && source.offset == result.offset + transfer->distance;
}

static bool would_matter(const Placer *placer, Proposal proposal, const Clash *clash) {
    const MirPlace written = proposed_place(placer, proposal, clash->written);
    const MirPlace live = proposed_place(placer, proposal, clash->live);
    return written.storage == live.storage &&
           mir_parts_overlap(clash->written_parts, clash->live_parts,
                             (int64_t)live.offset - written.offset) &&
           !would_vanish(placer, proposal, clash->transfer);
}

/* Returns what stands in the way, or NULL. */
static const char *carry_out(Placer *placer, Proposal proposal) {
    const MirRegister *const registers = placer->aliasing->function->registers.items;
    Member *const outer = &placer->members[proposal.outer];
    Member *const inner = &placer->members[proposal.inner];
    if (proposal.outer == proposal.inner)
        return proposal.offset ? "it already lies elsewhere in that storage" : NULL;
    if (outer->pin || inner->pin)
        return outer->pin ? outer->pin : inner->pin;
    if (proposal.offset < 0 ||
        proposal.offset + registers[proposal.inner].count > registers[proposal.outer].count)
        return "neither storage would hold the other";
    const bool is_inner_fewer = inner->clashes.count < outer->clashes.count;
    const Words fewer = is_inner_fewer ? inner->clashes : outer->clashes;
    for (uint32_t index = 0; index < fewer.count; index++) {
        const uint32_t clash = fewer.items[index];
        if (would_matter(placer, proposal, &placer->clashes.items[clash])) {
            fewer.items[index] = fewer.items[0]; /* it is likely to stop the next proposal too */
            fewer.items[0] = clash;
            return "a field would be overwritten while it is still needed";
        }
    }
    placer->aliasing->places[proposal.inner] = (MirPlace){proposal.outer, (uint32_t)proposal.offset};
    outer->is_shared = true;
    outer->clashes = is_inner_fewer ? outer->clashes : inner->clashes;
    for (uint32_t index = 0; index < fewer.count; index++)
        PUSH(placer->context, outer->clashes, fewer.items[index]);
    return NULL;
}

/* The larger storage takes in the other, and of two that are alike, the earlier register. */
static const char *try_transfer(Placer *placer, const MirTransfer *transfer) {
    const MirRegister *const registers = placer->aliasing->function->registers.items;
    const MirPlace result = place_of(placer, transfer->result);
    const MirPlace source = place_of(placer, transfer->source);
    const int64_t offset = result.offset + transfer->distance - source.offset;
    const int64_t surplus = (int64_t)registers[result.storage].count - registers[source.storage].count;
    return carry_out(placer, surplus > 0 || (surplus == 0 && result.storage < source.storage)
                                 ? (Proposal){result.storage, source.storage, offset}
                                 : (Proposal){source.storage, result.storage, -offset});
}

typedef struct {
    uint64_t rank; /* the lowest first */
    MirTransfer *transfer;
} Candidate;

/* By kind; then the hottest; then links of a plain chain before the branches of a tree; then in order. */
static uint64_t rank_of(const MirAliasing *aliasing, const MirTransfer *transfer) {
    const bool is_empty = transfer->instruction->opcode == MIR_COPY && !transfer->parts;
    const bool is_at_join = transfer->source >= aliasing->first_carrier; /* hotter than any one way there */
    const uint32_t weight =
        is_empty ? 0 : 2 * mir_block_weight(transfer->instruction->block) + 1 + is_at_join;
    const uint64_t coldness = weight < UINT16_MAX ? UINT16_MAX - weight : 0;
    const uint64_t branches = aliasing->facts[transfer->source].use_count > 1;
    return (uint64_t)transfer->kind << 49 | coldness << 33 | branches << 32 | transfer->instruction->number;
}

static int compare_candidates(const void *left, const void *right) {
    return ((const Candidate *)left)->rank < ((const Candidate *)right)->rank ? -1 : 1;
}

static void merge_all(Placer *placer) {
    const MirAliasing *const aliasing = placer->aliasing;
    Candidate *const candidates = NEW_ARRAY(placer->context, Candidate, aliasing->transfers.count);
    uint32_t count = 0;
    for (uint32_t index = 0; index < aliasing->transfers.count; index++)
        if (aliasing->transfers.items[index].can_vanish)
            candidates[count++] = (Candidate){rank_of(aliasing, &aliasing->transfers.items[index]),
                                              &aliasing->transfers.items[index]};
    qsort(candidates, count, sizeof *candidates, compare_candidates);
    /* A copy that stood in the way may vanish later, so each kind gets more chances. */
    enum { MOST_ROUNDS = 4 };
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && candidates[end].transfer->kind == candidates[first].transfer->kind)
            end++;
        bool has_merged = true;
        for (uint32_t round = 0; has_merged && round < MOST_ROUNDS; round++) {
            has_merged = false;
            for (uint32_t index = first; index < end; index++) {
                MirTransfer *const transfer = candidates[index].transfer;
                if (round == 0 || transfer->obstacle) {
                    transfer->obstacle = try_transfer(placer, transfer);
                    has_merged |= !transfer->obstacle;
                }
            }
        }
    }
}

/* ---- The whole step ---- */

static void find_webs(Placer *placer) {
    MirAliasing *const aliasing = placer->aliasing;
    const MirFunction *const function = aliasing->function;
    for (uint32_t number = 0; number < function->registers.count; number++) {
        aliasing->places[number].storage = placer->members[number].web = number;
        placer->is_followed[number] = function->registers.items[number].count > 1;
    }
    for (uint32_t index = 0; index < aliasing->transfers.count; index++) {
        const MirTransfer *const transfer = &aliasing->transfers.items[index];
        if (!transfer->can_vanish)
            continue;
        placer->is_followed[transfer->result] = placer->is_followed[transfer->source] = true;
        const uint32_t web = web_of(placer, transfer->source)->web;
        web_of(placer, transfer->result)->web = web;
    }
}

static void settle(Placer *placer) {
    MirAliasing *const aliasing = placer->aliasing;
    const Proposal as_it_is = {.inner = UINT32_MAX};
    for (uint32_t number = 0; number < aliasing->function->registers.count; number++)
        aliasing->places[number] = place_of(placer, number);
    for (uint32_t index = 0; index < aliasing->transfers.count; index++)
        if (would_vanish(placer, as_it_is, &aliasing->transfers.items[index]))
            aliasing->transfers.items[index].obstacle = NULL;
    for (uint32_t index = 0; index < placer->clashes.count; index++) {
        const Clash *const clash = &placer->clashes.items[index];
        if (clash->transfer && clash->transfer->instruction->opcode == MIR_UNDEF &&
            would_matter(placer, as_it_is, clash))
            clash->transfer->obstacle = "the storage is in use";
    }
    for (uint32_t index = 0; index < placer->dead_debug_values.count; index++) {
        MirOperand *const value = placer->dead_debug_values.items[index];
        if (mir_is_tuple(aliasing->function, *value) ||
            placer->members[aliasing->places[value->value].storage].is_shared)
            *value = mir_none();
    }
}

void mir_place_tuples(MirAliasing *aliasing) {
    const MirFunction *const function = aliasing->function;
    Context *const context = function->context;
    aliasing->places = NEW_ARRAY(context, MirPlace, function->registers.count);
    Placer placer = {.aliasing = aliasing,
                     .context = context,
                     .members = NEW_ARRAY(context, Member, function->registers.count),
                     .is_followed = NEW_ARRAY(context, bool, function->registers.count)};
    RESERVE(context, placer.clashes, aliasing->transfers.count + 1);
    find_webs(&placer);
    placer.liveness = mir_liveness_of(function, (MirLiveFilter){placer.is_followed, touched_parts, aliasing});
    MIR_FOR_EACH_BLOCK (block, function)
        find_clashes(&placer, block);
    const bool *const is_exposed = mir_find_exposed_uniforms(placer.liveness);
    for (uint32_t number = 0; is_exposed && number < function->registers.count; number++)
        if (is_exposed[number])
            placer.members[number].pin = "one is uniform where lanes have parted";
    merge_all(&placer);
    settle(&placer);
}
