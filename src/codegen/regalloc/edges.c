/* The allocator between blocks: what the registers hold where paths meet, and the code that gets them there.
 *
 * A loop's header is treated after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form
 * Programs", CC 2009: what the loop needs is loaded before it, and what it does not need makes room. */
#include <stdlib.h>

#include "codegen/regalloc/allocator.h"

/* Whether a block has a barrier before it names a value, which then must be stored in any case. */
static bool waits_for_barrier(const Allocator *allocator, const MirBlock *block, uint32_t value) {
    const BlockFacts *const facts = &allocator->blocks[block->id];
    return facts->first_barrier && regalloc_event_from(allocator, value, facts->start) ==
                                       regalloc_event_from(allocator, value, facts->first_barrier);
}

/* A value stays where the last predecessor has it. If another lacks it, and dropping it costs no store, it
 * waits in its slot until it is needed. Before a barrier, only the paths that changed it store it. */
static State meet(const Allocator *allocator, const MirBlock *block) {
    const MirBlock *last = NULL;
    for (uint32_t edge = 0; edge < block->predecessors.count; edge++) {
        const MirBlock *const predecessor = block->predecessors.items[edge];
        if (allocator->blocks[predecessor->id].is_allocated && (!last || predecessor->index > last->index))
            last = predecessor;
    }
    State state = last ? allocator->blocks[last->id].exit : (State){0};
    FOR_EACH_REGISTER (number, state.occupied)
        if (!is_live_in(allocator, block, state.values[number]))
            state.occupied &= ~REGISTER_BIT(number);
    const Registers dirty_in_last = state.dirty;
    for (uint32_t edge = 0; edge < block->predecessors.count; edge++) {
        const BlockFacts *const other = &allocator->blocks[block->predecessors.items[edge]->id];
        if (!other->is_allocated || block->predecessors.items[edge] == last)
            continue;
        FOR_EACH_REGISTER (number, state.occupied) {
            const uint32_t place = place_in(allocator, &other->exit, state.values[number]);
            const bool is_dirty = place != NOWHERE && other->exit.dirty >> place & 1;
            const bool was_dirty = dirty_in_last >> number & 1;
            state.dirty |= (Registers)is_dirty << number;
            if ((place == NOWHERE && !was_dirty) ||
                (is_dirty != was_dirty && waits_for_barrier(allocator, block, state.values[number])))
                state.occupied &= ~REGISTER_BIT(number);
        }
    }
    state.dirty &= state.occupied;
    return state;
}

/* A value that is live into a loop. */
typedef struct {
    uint32_t value;
    uint32_t place; /* before the loop */
    uint32_t uses;  /* in the loop */
    bool is_carried;
} Candidate;

typedef VECTOR(Candidate) Candidates;

static int compare_candidates(const void *left, const void *right) {
    const Candidate *const one = left;
    const Candidate *const other = right;
    if (one->is_carried != other->is_carried)
        return one->is_carried ? -1 : 1;
    if (one->uses != other->uses)
        return one->uses > other->uses ? -1 : 1;
    if (one->place != other->place)
        return one->place < other->place ? -1 : 1;
    return one->value < other->value ? -1 : 1;
}

/* Lists a value that is live into a loop, if it is worth a register at the header. A cold loop makes its
 * constants where it reads them. */
static void consider(const Allocator *allocator, const Loop *loop, const State *before, uint32_t value,
                     Candidates *by_bank) {
    ValueFacts *const facts = &allocator->values[value];
    if (!facts->crosses_blocks || facts->listed_for == loop || (facts->constant && loop->header->is_cold))
        return;
    facts->listed_for = loop;
    if (!is_live_in(allocator, loop->header, value))
        return;
    Candidate candidate = {value, place_in(allocator, before, value), 0, false};
    const uint32_t *const first = regalloc_event_from(allocator, value, loop->start);
    const uint32_t *const end = regalloc_event_from(allocator, value, loop->end + 1);
    for (const uint32_t *event = first; event < end; event++) {
        candidate.is_carried |= *event % 2;
        candidate.uses += !(*event % 2);
    }
    /* A barrier loses the registers, so only a value that is renewed after the last one gains. */
    if (loop->first_barrier
            ? candidate.is_carried && *first < loop->first_barrier && end[-1] > loop->last_barrier
            : candidate.uses || candidate.place != NOWHERE)
        PUSH(allocator->context, by_bank[facts->bank], candidate);
}

/* Only what is in a register, or what the loop names, can be one. Very many other values may be live. */
static void find_candidates(const Allocator *allocator, const Loop *loop, const State *before,
                            Candidates *by_bank) {
    FOR_EACH_REGISTER (number, before->occupied)
        consider(allocator, loop, before, before->values[number], by_bank);
    for (uint32_t index = loop->header->index; index < allocator->order.count; index++) {
        const MirBlock *const block = allocator->order.items[index];
        if (allocator->blocks[block->id].start % COLD_TIME > loop->end % COLD_TIME)
            break;
        if (block->is_cold != loop->header->is_cold)
            continue;
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL)
                    consider(allocator, loop, before, source->value, by_bank);
    }
}

static void fill_header(const Allocator *allocator, const Loop *loop, const State *before, uint32_t bank,
                        Candidates candidates) {
    BlockFacts *const header = &allocator->blocks[loop->header->id];
    State *const state = &header->entry;
    const uint32_t temporaries = loop->pressure[bank] - header->live_in[bank];
    const uint32_t registers = count_ones(allocatable(allocator, bank));
    const uint32_t room = temporaries < registers ? registers - temporaries : 0;
    if (!candidates.count || !room)
        return;
    qsort(candidates.items, candidates.count, sizeof(Candidate), compare_candidates);
    const bool is_tight = candidates.count > room && candidates.items[room].uses;
    const Candidate *const end = candidates.items + (candidates.count < room ? candidates.count : room);
    for (const Candidate *candidate = candidates.items; candidate < end; candidate++)
        state->occupied |= candidate->place == NOWHERE ? 0 : REGISTER_BIT(candidate->place);
    for (const Candidate *candidate = candidates.items; candidate < end; candidate++) {
        const uint32_t place = candidate->place != NOWHERE
                                   ? candidate->place
                                   : lowest_one(allocatable(allocator, bank) & ~state->occupied);
        state->values[place] = candidate->value;
        state->occupied |= REGISTER_BIT(place);
        /* An invariant that the loop may evict is stored once, before it. */
        if (!allocator->values[candidate->value].constant &&
            (candidate->is_carried ||
             (!is_tight && candidate->place != NOWHERE && before->dirty & REGISTER_BIT(place))))
            state->dirty |= REGISTER_BIT(place);
    }
}

void regalloc_choose_entry_state(Allocator *allocator, const MirBlock *block) {
    BlockFacts *const facts = &allocator->blocks[block->id];
    const State before = meet(allocator, block);
    if (facts->loop && facts->loop->header == block) {
        Candidates by_bank[MOST_BANKS] = {0};
        find_candidates(allocator, facts->loop, &before, by_bank);
        for (uint32_t bank = 0; bank < allocator->bank_count; bank++)
            fill_header(allocator, facts->loop, &before, bank, by_bank[bank]);
    } else {
        facts->entry = before;
    }
}

/* ---- From one state to another ---- */

typedef struct {
    const State *from, *to;
    Registers spills; /* of `from` */
    Registers moves;  /* these two are of `to` */
    Registers reloads;
    uint8_t sources[MOST_REGISTERS]; /* of each move */
} Transfer;

static Transfer plan_transfer(const Allocator *allocator, const MirBlock *from, const MirBlock *to) {
    Transfer transfer = {.from = &allocator->blocks[from->id].exit, .to = &allocator->blocks[to->id].entry};
    transfer.spills = transfer.from->dirty;
    FOR_EACH_REGISTER (number, transfer.to->occupied) {
        const uint32_t value = transfer.to->values[number];
        const bool stays =
            transfer.from->occupied & REGISTER_BIT(number) && transfer.from->values[number] == value;
        const uint32_t source = stays ? number : place_in(allocator, transfer.from, value);
        transfer.sources[number] = (uint8_t)source;
        if (source >= NOWHERE)
            transfer.reloads |= REGISTER_BIT(number);
        else if (!stays)
            transfer.moves |= REGISTER_BIT(number);
        if (source < NOWHERE && transfer.to->dirty & REGISTER_BIT(number))
            transfer.spills &= ~REGISTER_BIT(source);
    }
    FOR_EACH_REGISTER (number, transfer.spills)
        if (!is_live_in(allocator, to, transfer.from->values[number]))
            transfer.spills &= ~REGISTER_BIT(number);
    return transfer;
}

/* Only cycles are left, so one value steps aside: to a spare register, or else to its slot. */
static void break_cycle(Allocator *allocator, Cursor cursor, Transfer *transfer) {
    const uint32_t number = lowest_one(transfer->moves);
    const uint32_t value = transfer->to->values[number];
    const Registers spare =
        allocatable(allocator, allocator->values[value].bank) & (~transfer->to->occupied | transfer->reloads);
    if (spare) {
        regalloc_insert_move(allocator, cursor, lowest_one(spare), transfer->sources[number]);
        transfer->sources[number] = (uint8_t)lowest_one(spare);
        return;
    }
    if (!allocator->values[value].constant)
        regalloc_insert_spill(allocator, cursor, value, transfer->sources[number]);
    transfer->moves &= ~REGISTER_BIT(number);
    transfer->reloads |= REGISTER_BIT(number);
}

static void insert_transfer(Allocator *allocator, Cursor cursor, Transfer *transfer) {
    FOR_EACH_REGISTER (number, transfer->spills)
        regalloc_insert_spill(allocator, cursor, transfer->from->values[number], number);
    while (transfer->moves) {
        Registers ready = transfer->moves;
        FOR_EACH_REGISTER (number, transfer->moves)
            ready &= ~REGISTER_BIT(transfer->sources[number]);
        FOR_EACH_REGISTER (number, ready)
            regalloc_insert_move(allocator, cursor, number, transfer->sources[number]);
        transfer->moves &= ~ready;
        if (!ready)
            break_cycle(allocator, cursor, transfer);
    }
    FOR_EACH_REGISTER (number, transfer->reloads)
        regalloc_insert_reload(allocator, cursor, transfer->to->values[number], number);
}

/* A new block on the edge that `label` stands for, not yet in the layout. `place` is likely to be
 * that of the edge among those that lead to its end. */
static MirBlock *split_edge(MirFunction *function, MirBlock *from, MirOperand *label, uint32_t place) {
    MirBlock *const to = mir_block(function, *label);
    MirBlock *const middle = mir_new_block(function);
    MirInstruction *const jump = mir_new_instruction(function, MIR_JUMP, 0, 1);
    jump->sources[0] = *label;
    mir_insert(function, middle, NULL, jump);
    *label = mir_label(middle);
    to->predecessors.items[to->predecessors.items[place] == from ? place : mir_predecessor_index(to, from)] =
        middle;
    PUSH(function->home, middle->predecessors, from);
    return middle;
}

/* Code on an edge follows its block if the edge goes back or to the next, and is otherwise put `aside`. */
static void join_block(Allocator *allocator, MirBlock *block, const MirBlock *next, MirBlocks *aside) {
    MirFunction *const function = allocator->function;
    const MirEdges *const edges = &allocator->liveness->edges[block->id];
    mir_place_block(function, block);
    MIR_FOR_EACH_SOURCE (label, block->last) {
        if (label->kind != MIR_BLOCK)
            continue;
        const MirBlock *const to = mir_block(function, *label);
        Transfer transfer = plan_transfer(allocator, block, to);
        if (!(transfer.spills | transfer.moves | transfer.reloads))
            continue;
        const uint32_t place = edges->places[to != edges->blocks[0]];
        MirBlock *const holder =
            block->last->opcode == MIR_JUMP ? block : split_edge(function, block, label, place);
        insert_transfer(allocator, (Cursor){holder, holder->last}, &transfer);
        if (holder == block)
            continue;
        if (block->is_cold || to == next ||
            allocator->blocks[to->id].start <= allocator->blocks[block->id].start) {
            holder->is_cold = block->is_cold;
            mir_place_block(function, holder);
        } else {
            holder->is_cold = true;
            PUSH(allocator->context, *aside, holder);
        }
    }
}

void regalloc_join_states(Allocator *allocator) {
    MirBlocks aside = {0};
    allocator->function->blocks = (MirBlocks){0};
    for (uint32_t is_cold = 0; is_cold < 2; is_cold++) {
        MirBlock *waiting = NULL;
        for (uint32_t index = 0; index <= allocator->order.count; index++) {
            MirBlock *const next = index < allocator->order.count ? allocator->order.items[index] : NULL;
            if (next && next->is_cold != is_cold)
                continue;
            if (waiting)
                join_block(allocator, waiting, next, &aside);
            waiting = next;
        }
        for (uint32_t index = 0; !is_cold && index < aside.count; index++)
            mir_place_block(allocator->function, aside.items[index]);
    }
}
