/* What the allocator must know beforehand: where each value is live, when it is used, and the loops. */
#include "target/x86/allocate/allocator.h"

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
        facts->successor_count = mir_successors(allocator->function, block, facts->successors);
        for (uint32_t edge = 0; block->is_cold && !facts->rejoin && edge < facts->successor_count; edge++) {
            const MirBlock *const successor = facts->successors[edge];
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
            if (x86_loses_registers(instruction->opcode)) {
                facts->last_barrier = origin + 2 * count + 1;
                facts->first_barrier = facts->first_barrier ? facts->first_barrier : facts->last_barrier;
            }
            count++;
            MIR_FOR_EACH_SOURCE (source, instruction) {
                if (source->kind != MIR_VIRTUAL)
                    continue;
                ValueFacts *const value = &allocator->values[source->value];
                if (written_in[source->value] != block->index + 1 && !value->crossing_number) {
                    PUSH(allocator->context, allocator->crossing, source->value);
                    value->crossing_number = allocator->crossing.count;
                }
            }
            MIR_FOR_EACH_RESULT (result, instruction) {
                ValueFacts *const value = &allocator->values[result->value];
                value->constant =
                    !written_in[result->value] && x86_makes_constant(instruction) ? instruction : NULL;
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

static void find_live_out(const Allocator *allocator, const MirBlock *block, uint64_t *live) {
    const BlockFacts *const facts = facts_of(allocator, block);
    memset(live, 0, allocator->set_words * sizeof *live);
    for (uint32_t edge = 0; edge < facts->successor_count; edge++)
        for (uint32_t word = 0; word < allocator->set_words; word++)
            live[word] |= facts_of(allocator, facts->successors[edge])->live_in[word];
}

static void set_bit(uint64_t *set, uint32_t bit, bool is_set) {
    set[bit / 64] = (set[bit / 64] & ~(UINT64_C(1) << bit % 64)) | (uint64_t)is_set << bit % 64;
}

static void find_live_values(Allocator *allocator) {
    const uint32_t words = allocator->set_words = allocator->crossing.count / 64 + 1;
    uint64_t *const live = NEW_ARRAY(allocator->context, uint64_t, words);
    MIR_FOR_EACH_BLOCK (block, allocator->function) {
        /* What the block writes follows what is live into it. */
        uint64_t *const in = NEW_ARRAY(allocator->context, uint64_t, 2 * words);
        facts_of(allocator, block)->live_in = in;
        for (const MirInstruction *at = block->last; at; at = at->previous) {
            for (const MirOperand *operand = at->results; operand < at->sources + at->source_count;
                 operand++) {
                const uint32_t number =
                    operand->kind == MIR_VIRTUAL ? allocator->values[operand->value].crossing_number : 0;
                if (number)
                    set_bit(in, number - 1, operand >= at->sources);
                if (number && operand < at->sources)
                    set_bit(in + words, number - 1, true);
            }
        }
    }
    for (uint64_t added = 1; added;) {
        added = 0;
        for (uint32_t index = allocator->order.count; index--;) {
            uint64_t *const in = facts_of(allocator, allocator->order.items[index])->live_in;
            find_live_out(allocator, allocator->order.items[index], live);
            for (uint32_t word = 0; word < words; word++) {
                added |= live[word] & ~in[words + word] & ~in[word];
                in[word] |= live[word] & ~in[words + word];
            }
        }
    }
}

/* The values that are live at a point of a backward walk. */
typedef struct {
    uint64_t *crossing;
    bool *local; /* by value */
    uint32_t counts[BANK_COUNT];
} LiveSet;

/* Returns whether the value was live. */
static bool set_live(const Allocator *allocator, LiveSet *live, uint32_t value, bool is_live) {
    const uint32_t number = allocator->values[value].crossing_number;
    const bool was_live =
        number ? live->crossing[(number - 1) / 64] >> (number - 1) % 64 & 1 : live->local[value];
    if (number)
        set_bit(live->crossing, number - 1, is_live);
    else
        live->local[value] = is_live;
    live->counts[allocator->values[value].bank] += (uint32_t)(is_live - was_live);
    return was_live;
}

static uint16_t step_back(const Allocator *allocator, LiveSet *live, const MirInstruction *instruction) {
    uint32_t deaths = 0;
    if (instruction->result_count && !set_live(allocator, live, instruction->results[0].value, false))
        deaths = DEAD_RESULT;
    uint32_t tied = x86_tied_sources(instruction->opcode);
    for (uint32_t index = instruction->source_count; index--;) {
        const MirOperand source = instruction->sources[index];
        if (source.kind != MIR_VIRTUAL || set_live(allocator, live, source.value, true))
            continue;
        deaths |= 1U << index;
        if (tied >> index & 1) {
            allocator->values[source.value].heir = allocator->values[instruction->results[0].value].heir;
            tied = 0;
        }
    }
    return (uint16_t)deaths;
}

static void find_deaths(Allocator *allocator, uint32_t instruction_count) {
    Context *const context = allocator->context;
    LiveSet live = {NEW_ARRAY(context, uint64_t, allocator->set_words),
                    NEW_ARRAY(context, bool, allocator->function->registers.count),
                    {0}};
    uint64_t *const vectors = NEW_ARRAY(context, uint64_t, allocator->set_words);
    for (uint32_t bit = 0; bit < allocator->crossing.count; bit++)
        set_bit(vectors, bit, allocator->values[allocator->crossing.items[bit]].bank == VECTOR_BANK);
    allocator->deaths = NEW_ARRAY(context, uint16_t, instruction_count);
    for (uint32_t index = allocator->order.count; index--;) {
        const MirBlock *const block = allocator->order.items[index];
        uint32_t *const pressure = facts_of(allocator, block)->pressure;
        find_live_out(allocator, block, live.crossing);
        live.counts[GENERAL_BANK] = live.counts[VECTOR_BANK] = 0;
        for (uint32_t word = 0; word < allocator->set_words; word++) {
            if (live.crossing[word]) {
                live.counts[GENERAL_BANK] += count_ones(live.crossing[word] & ~vectors[word]);
                live.counts[VECTOR_BANK] += count_ones(live.crossing[word] & vectors[word]);
            }
        }
        for (const MirInstruction *at = block->last; at; at = at->previous) {
            allocator->deaths[--instruction_count] = step_back(allocator, &live, at);
            for (uint32_t bank = 0; bank < BANK_COUNT; bank++) {
                const uint32_t needed =
                    live.counts[bank] + (at->opcode == X86_VGATHER && bank == VECTOR_BANK ? 2 : 0);
                pressure[bank] = needed > pressure[bank] ? needed : pressure[bank];
            }
        }
    }
}

static void add_to_loops(Loop *loop, const BlockFacts *facts) {
    for (; loop; loop = loop->outer) {
        loop->first_barrier = loop->first_barrier ? loop->first_barrier : facts->first_barrier;
        loop->last_barrier = facts->last_barrier ? facts->last_barrier : loop->last_barrier;
        for (uint32_t bank = 0; bank < BANK_COUNT; bank++)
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

void x86_study_lives(Allocator *allocator) {
    const MirFunction *const function = allocator->function;
    allocator->blocks = NEW_ARRAY(allocator->context, BlockFacts, function->blocks_by_id.count);
    allocator->values = NEW_ARRAY(allocator->context, ValueFacts, function->registers.count + 1);
    for (uint32_t value = 0; value < function->registers.count; value++)
        allocator->values[value] = (ValueFacts){.heir = value,
                                                .bank = function->registers.items[value].class == X86_YMM,
                                                .place = NOWHERE,
                                                .latest = NOWHERE};
    settle_temperatures(allocator);
    const uint32_t instruction_count = survey(allocator);
    list_events(allocator);
    find_live_values(allocator);
    find_deaths(allocator, instruction_count);
    find_loops(allocator);
}

const uint32_t *x86_event_from(const Allocator *allocator, uint32_t value, uint32_t time) {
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

uint64_t x86_next_use(const Allocator *allocator, const Loop *loop, uint32_t value, uint32_t time) {
    enum { LEAVING_A_LOOP = 1 << 20 };
    const uint32_t *const next = x86_event_from(allocator, value, time);
    const uint32_t then =
        next < allocator->events + allocator->values[value + 1].first_event ? *next : UINT32_MAX;
    uint64_t distance = 0;
    for (; loop && then > loop->end; loop = loop->outer, distance += LEAVING_A_LOOP) {
        const uint32_t *const first = x86_event_from(allocator, value, loop->start);
        if (first < next && time <= loop->end)
            return distance + (loop->end - time) + (*first - loop->start);
    }
    return distance + (then - time);
}
