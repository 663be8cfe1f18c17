/* What the allocator must know beforehand: where each value is live, when it is used, and the loops. */
#include "codegen/regalloc/allocator.h"

static BlockFacts *facts_of(const Allocator *allocator, const MirBlock *block) {
    return &allocator->blocks[block->id];
}

/* Hot blocks are allocated first, so each needs a hot predecessor before it. */
static void settle_temperatures(const Allocator *allocator) {
    allocator->order.items[0]->is_cold = false;
    for (uint32_t index = allocator->order.count; --index;) {
        const MirBlock *const block = allocator->order.items[index];
        MirBlock *chosen = NULL;
        for (uint32_t edge = 0; !block->is_cold && edge < block->predecessors.count; edge++) {
            MirBlock *const predecessor = block->predecessors.items[edge];
            if (predecessor->index < index && (!chosen || !predecessor->is_cold))
                chosen = predecessor;
        }
        if (chosen)
            chosen->is_cold = false;
    }
    for (uint32_t index = allocator->order.count; index--;) {
        const MirBlock *const block = allocator->order.items[index];
        BlockFacts *const facts = facts_of(allocator, block);
        const MirEdges *const edges = &allocator->liveness->edges[block->id];
        for (uint32_t edge = 0; block->is_cold && !facts->rejoin && edge < edges->count; edge++) {
            const MirBlock *const successor = edges->blocks[edge];
            facts->rejoin = successor->is_cold ? facts_of(allocator, successor)->rejoin : successor;
        }
    }
}

/* Numbers the instructions, and finds the constants and the values that cross
 * from block to block. Returns the number of instructions. */
static uint32_t survey(Allocator *allocator) {
    uint32_t *const written_in =
        NEW_ARRAY(allocator->context, uint32_t, allocator->function->registers.count);
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, allocator->function) {
        BlockFacts *const facts = facts_of(allocator, block);
        const uint32_t origin = block->is_cold ? COLD_TIME : 0;
        facts->start = origin + 2 * count;
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_DEBUG_VALUE) {
                mir_remove(instruction);
                continue;
            }
            if (loses_registers(allocator->file, instruction)) {
                facts->last_barrier = origin + 2 * count + 1;
                facts->first_barrier = facts->first_barrier ? facts->first_barrier : facts->last_barrier;
            }
            count++;
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && written_in[source->value] != block->index + 1)
                    allocator->values[source->value].crosses_blocks = true;
            MIR_FOR_EACH_RESULT (result, instruction) {
                ValueFacts *const value = &allocator->values[result->value];
                value->constant = !written_in[result->value] && makes_constant(allocator->file, instruction)
                                      ? instruction
                                      : NULL;
                value->is_variable |=
                    written_in[result->value] && written_in[result->value] != block->index + 1;
                written_in[result->value] = block->index + 1;
            }
        }
        facts->end = origin + 2 * count - 1;
    }
    if (count >= COLD_TIME / 2)
        fail(allocator->context, SPRY_UNSUPPORTED, "module: it needs over %d instructions", COLD_TIME / 2);
    return count;
}

/* Steps back the `first_event` of each value that a block reads or writes, and fills in `events` if there are
 * any yet. A copy makes a constant anew, which is no reason to keep it in a register. */
static void add_events(const Allocator *allocator, const MirBlock *block) {
    uint32_t time = facts_of(allocator, block)->end;
    for (const MirInstruction *at = block->last; at; at = at->previous, time -= 2) {
        for (const MirOperand *operand = at->results; operand < at->sources + at->source_count; operand++) {
            const bool is_read = operand >= at->sources;
            if (operand->kind != MIR_VIRTUAL ||
                (is_read && at->opcode == MIR_COPY && allocator->values[operand->value].constant))
                continue;
            const uint32_t event = --allocator->values[operand->value].first_event;
            if (allocator->events)
                allocator->events[event] = time - is_read;
        }
    }
}

/* Counts the events, and then fills them in from the back. */
static void list_events(Allocator *allocator) {
    MIR_FOR_EACH_BLOCK (block, allocator->function)
        add_events(allocator, block);
    uint32_t total = 0;
    for (uint32_t value = 0; value <= allocator->function->registers.count; value++)
        allocator->values[value].first_event = total -= allocator->values[value].first_event;
    allocator->events = allocate(allocator->context, total * sizeof(uint32_t));
    for (uint32_t is_cold = 2; is_cold--;)
        for (uint32_t index = allocator->order.count; index--;)
            if (allocator->order.items[index]->is_cold == is_cold)
                add_events(allocator, allocator->order.items[index]);
}

/* Judges an instruction by what lives after it. Only the last mention of a value is its death. */
static uint16_t deaths_at(const Allocator *allocator, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const uint32_t result = instruction->result_count ? instruction->results[0].value : UINT32_MAX;
    uint32_t deaths = result != UINT32_MAX && !mir_live_parts(allocator->liveness, result) ? DEAD_RESULT : 0;
    uint32_t tied = constraints_of(allocator, instruction)->tied_sources;
    for (uint32_t index = instruction->source_count; index--;) {
        const uint32_t value = sources[index].value;
        bool dies = sources[index].kind == MIR_VIRTUAL &&
                    (value == result || !mir_live_parts(allocator->liveness, value));
        for (uint32_t later = index + 1; dies && later < instruction->source_count; later++)
            dies = !(deaths >> later & 1) || sources[later].value != value;
        deaths |= (uint32_t)dies << index;
        if (dies && tied >> index & 1) {
            allocator->values[value].heir = allocator->values[result].heir;
            tied = 0;
        }
    }
    return (uint16_t)deaths;
}

static void find_deaths(Allocator *allocator, uint32_t instruction_count) {
    MirLiveness *const liveness = allocator->liveness;
    allocator->deaths = NEW_ARRAY(allocator->context, uint16_t, instruction_count);
    for (uint32_t index = allocator->order.count; index--;) {
        const MirBlock *const block = allocator->order.items[index];
        BlockFacts *const facts = facts_of(allocator, block);
        mir_live_at_end(liveness, block);
        for (const MirInstruction *at = block->last; at; at = at->previous) {
            allocator->deaths[--instruction_count] = deaths_at(allocator, at);
            mir_live_step_back(liveness, at);
            /* A scratch register and the result come on top of the sources. */
            const uint32_t crowded = constraints_of(allocator, at)->consumed_source
                                         ? allocator->values[at->results[0].value].bank
                                         : MOST_BANKS;
            for (uint32_t bank = 0; bank < allocator->bank_count; bank++) {
                const uint32_t needed = (uint32_t)liveness->used[bank] + (bank == crowded ? 2 : 0);
                facts->pressure[bank] = needed > facts->pressure[bank] ? needed : facts->pressure[bank];
            }
        }
        for (uint32_t bank = 0; bank < allocator->bank_count; bank++)
            facts->live_in[bank] = (uint32_t)liveness->used[bank];
    }
}

static void add_to_loops(Loop *loop, const BlockFacts *facts) {
    for (; loop; loop = loop->outer) {
        loop->first_barrier = loop->first_barrier ? loop->first_barrier : facts->first_barrier;
        loop->last_barrier = facts->last_barrier ? facts->last_barrier : loop->last_barrier;
        for (uint32_t bank = 0; bank < MOST_BANKS; bank++)
            if (facts->pressure[bank] > loop->pressure[bank])
                loop->pressure[bank] = facts->pressure[bank];
    }
}

/* A loop is taken to be all from a header to its last back edge. That only guides choices. */
static void find_loops(const Allocator *allocator) {
    Loop *open[2] = {NULL, NULL}; /* hot and cold */
    MIR_FOR_EACH_BLOCK (block, allocator->function) {
        BlockFacts *const facts = facts_of(allocator, block);
        Loop **const loop = &open[block->is_cold];
        while (*loop && (*loop)->end < facts->start)
            *loop = (*loop)->outer;
        const MirBlock *latch = NULL;
        for (uint32_t edge = 0; edge < block->predecessors.count; edge++)
            if (block->predecessors.items[edge]->index >= (latch ? latch : block)->index)
                latch = block->predecessors.items[edge];
        if (latch) {
            Loop *const inner = NEW(allocator->context, Loop);
            *inner = (Loop){block, *loop, facts->start,
                            .end = facts_of(allocator, latch)->end % COLD_TIME + (facts->start & COLD_TIME)};
            *loop = inner;
        }
        facts->loop = *loop;
        add_to_loops(*loop, facts);
    }
}

void regalloc_study_lives(Allocator *allocator) {
    const MirFunction *const function = allocator->function;
    allocator->blocks = NEW_ARRAY(allocator->context, BlockFacts, function->blocks_by_id.count);
    allocator->values = NEW_ARRAY(allocator->context, ValueFacts, function->registers.count + 1);
    for (uint32_t value = 0; value < function->registers.count; value++)
        allocator->values[value] =
            (ValueFacts){.heir = value,
                         .bank = (uint8_t)mir_file_of(&function->registers.items[value]),
                         .place = NOWHERE,
                         .latest = NOWHERE};
    allocator->liveness = mir_liveness(function);
    settle_temperatures(allocator);
    const uint32_t instruction_count = survey(allocator);
    list_events(allocator);
    find_deaths(allocator, instruction_count);
    find_loops(allocator);
}

const uint32_t *regalloc_event_from(const Allocator *allocator, uint32_t value, uint32_t time) {
    uint32_t low = allocator->values[value].first_event;
    uint32_t high = allocator->values[value + 1].first_event;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (allocator->events[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return allocator->events + low;
}

uint64_t regalloc_next_use(const Allocator *allocator, const Loop *loop, uint32_t value, uint32_t time) {
    enum { LEAVING_A_LOOP = 1 << 20 };
    const uint32_t *const next = regalloc_event_from(allocator, value, time);
    const uint32_t then =
        next < allocator->events + allocator->values[value + 1].first_event ? *next : UINT32_MAX;
    uint64_t distance = 0;
    for (; loop && then > loop->end; loop = loop->outer, distance += LEAVING_A_LOOP) {
        const uint32_t *const first = regalloc_event_from(allocator, value, loop->start);
        if (first < next && time <= loop->end)
            return distance + (loop->end - time) + (*first - loop->start);
    }
    return distance + (then - time);
}
