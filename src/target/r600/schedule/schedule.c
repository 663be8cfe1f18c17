/* A list scheduler for five slots, which also chooses each value's channel and ends clauses.
 *
 *     %a = ADD %p, %q               %a:y = ADD %p, %q
 *     %b = SQRT_IEEE %r     ->   || trans(%b:z) = SQRT_IEEE %r
 *     %c = MUL_IEEE %a, %b          %c:y = MUL_IEEE %a, %b
 *
 * It fills a bundle at a time, longest path first. Values that are alive together in one channel will be in
 * different GPRs, so ports can be judged exactly before allocation. The function has a budget of GPRs, a
 * little over what its own order needs, and an instruction runs early only if all that it overtakes can still
 * run in order within that. After Goodman and Hsu, "Code scheduling and register allocation in large basic
 * blocks", 1988. */
#include "mir/text.h"
#include "target/r600/schedule/scheduler.h"

enum {
    WINDOW = 192,   /* how many instructions one may overtake */
    LOOKAHEAD = 12, /* how many have room kept in the channels that they must write */
    LARGEST_BUNDLE = R600_SLOT_COUNT + R600_MOST_LITERALS / R600_SLOT_WORDS
};

typedef struct {
    MirFunction *function;
    const R600Chip *chip;
    R600PortRule rule;
    int32_t budget; /* of GPRs */
    int32_t columns[R600_CHANNELS];

    /* The block. */
    MirInstruction *end;
    R600Node *oldest;       /* that is not done */
    const R600Node *forced; /* may exceed the budget */
    int32_t alive[R600_CHANNELS];
    uint32_t now;

    /* The clause. */
    uint32_t clause_size;
    R600Node *queued;        /* an LDS operation whose value is still to be popped */
    const R600Node *indexer; /* that for which AR was loaded */
    uint32_t indexed_from;   /* the time from which AR has it */

    /* The bundle. */
    R600Bundle bundle;
    bool is_empty, uses_index;
    R600Node *ready[WINDOW]; /* the most urgent first */
    uint32_t ready_count;
    int32_t kept[R600_CHANNELS];    /* GPRs, for results that have no choice of channel */
    uint32_t wanted[R600_CHANNELS]; /* slots, by such results of ready instructions */
} Scheduler;

static uint32_t channel_of(const Scheduler *scheduler, MirOperand operand) {
    return r600_channel_of(scheduler->function, operand);
}

static void set_channel(const Scheduler *scheduler, MirOperand operand, uint32_t channel) {
    if (operand.kind == MIR_VIRTUAL && channel_of(scheduler, operand) == R600_NO_CHANNEL)
        mir_register(scheduler->function, operand)->class = (uint8_t)(R600_CLASS_X + channel);
}

/* ---- Register pressure ---- */

static bool is_needed(const R600Value *value) {
    return value && (value->reads_left || value->outlives_block);
}

/* What running a node would do to the values that are alive. */
typedef struct {
    int32_t freed[R600_CHANNELS];
    int32_t growth;
} Effect;

static Effect effect_of(const Scheduler *scheduler, const R600Node *node) {
    const MirInstruction *const instruction = node->instruction;
    const uint32_t first = instruction->result_count;
    Effect effect = {0};
    for (uint32_t index = 0; index < first; index++)
        effect.growth += is_needed(node->values[index]);
    for (uint32_t index = first; index < first + instruction->source_count; index++) {
        const R600Value *const value = node->values[index];
        if (!value || value->outlives_block)
            continue;
        uint32_t reads = 0;
        for (uint32_t other = first; other <= index; other++)
            reads += node->values[other] == value;
        if (reads == value->reads_left) {
            effect.freed[channel_of(scheduler, instruction->results[index])]++;
            effect.growth--;
        }
    }
    return effect;
}

static bool may_overtake(const Scheduler *scheduler, const R600Node *node, int32_t growth) {
    int32_t limit = R600_CHANNELS * scheduler->budget - growth;
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        limit -= scheduler->columns[channel];
    for (const R600Node *other = node->earlier; other && growth > 0; other = other->earlier)
        if (other->pressure > limit)
            return false;
    return true;
}

/* The channels, as bits, that have a GPR for a result of a node. */
static uint32_t roomy_channels(const Scheduler *scheduler, const R600Node *node, const Effect *effect,
                               uint32_t result) {
    const uint32_t own = channel_of(scheduler, node->instruction->results[result]);
    uint32_t roomy = 0;
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        const int32_t taken = scheduler->alive[channel] - effect->freed[channel] +
                              (own == R600_NO_CHANNEL ? scheduler->kept[channel] : 0);
        const bool is_free = node == scheduler->forced || !is_needed(node->values[result]);
        if ((own == R600_NO_CHANNEL || own == channel) && (is_free || taken < scheduler->budget))
            roomy |= 1U << channel;
    }
    return roomy;
}

/* The best of some channels: one whose slot nothing else needs, and then the emptiest. */
static uint32_t best_channel(const Scheduler *scheduler, uint32_t channels, const Effect *effect,
                             bool takes_slot) {
    enum { TAKEN = 1 << 12, WANTED = 1 << 10 };
    uint32_t best = R600_NO_CHANNEL;
    int32_t least = INT32_MAX;
    for (uint32_t channel = R600_CHANNELS; channel--;) {
        int32_t cost = scheduler->alive[channel] - effect->freed[channel] + scheduler->kept[channel];
        if (takes_slot)
            cost += scheduler->bundle.slots[channel] ? TAKEN : scheduler->wanted[channel] ? WANTED : 0;
        if ((channels >> channel & 1) && cost < least) {
            best = channel;
            least = cost;
        }
    }
    return best;
}

/* Values that a node reads now end at their latest other reader, and those that it writes start here. */
static void account(Scheduler *scheduler, R600Node *node) {
    const MirInstruction *const instruction = node->instruction;
    int32_t born = 0;
    for (uint32_t index = instruction->result_count + instruction->source_count; index--;) {
        R600Value *const value = node->values[index];
        if (!value)
            continue;
        int32_t *const alive = &scheduler->alive[channel_of(scheduler, instruction->results[index])];
        if (index < instruction->result_count) {
            born += is_needed(value);
            *alive += is_needed(value);
            scheduler->budget = *alive > scheduler->budget ? *alive : scheduler->budget;
            continue;
        }
        *alive -= !--value->reads_left && !value->outlives_block;
        if (value->outlives_block || !value->readers || value->readers->node != node)
            continue;
        while (value->readers && value->readers->node->is_done)
            value->readers = value->readers->next;
        const R600Node *const last = value->readers ? value->readers->node : scheduler->oldest;
        for (R600Node *other = node->earlier; other && other >= last; other = other->earlier)
            other->pressure--;
    }
    for (R600Node *other = node->earlier; other && born; other = other->earlier)
        other->pressure += born;
}

/* ---- The nodes that are ready ---- */

static void add_ready(Scheduler *scheduler, R600Node *node, uint32_t first) {
    uint32_t place = scheduler->ready_count++;
    for (; place > first && scheduler->ready[place - 1]->height < node->height; place--)
        scheduler->ready[place] = scheduler->ready[place - 1];
    scheduler->ready[place] = node;
}

static void survey(Scheduler *scheduler) {
    enum { MOST_KEPT = 2 };
    memset(scheduler->kept, 0, sizeof scheduler->kept);
    memset(scheduler->wanted, 0, sizeof scheduler->wanted);
    scheduler->ready_count = 0;
    uint32_t count = 0;
    for (R600Node *node = scheduler->oldest; node && count < WINDOW; node = node->later, count++) {
        const MirInstruction *const instruction = node->instruction;
        const bool is_ready = !node->blockers && node != scheduler->queued;
        if (is_ready)
            add_ready(scheduler, node, 0);
        for (uint32_t index = 0; (is_ready || count < LOOKAHEAD) && index < instruction->result_count;
             index++) {
            const uint32_t channel = channel_of(scheduler, instruction->results[index]);
            if (channel == R600_NO_CHANNEL)
                continue;
            scheduler->wanted[channel] += is_ready && node->kind == R600_NODE_ALU;
            scheduler->kept[channel] +=
                count < LOOKAHEAD && node->values[index] && scheduler->kept[channel] < MOST_KEPT;
        }
        /* Only what is undefined is read before it has a channel. */
        MIR_FOR_EACH_SOURCE (source, instruction)
            if (is_ready)
                set_channel(scheduler, *source, R600_SLOT_W);
    }
}

/* Successors that may share its bundle join the ready nodes. */
static void finish(Scheduler *scheduler, R600Node *node) {
    node->is_done = true;
    account(scheduler, node);
    *(node->earlier ? &node->earlier->later : &scheduler->oldest) = node->later;
    if (node->later)
        node->later->earlier = node->earlier;
    for (uint32_t index = 0; node->kind <= R600_NODE_FOUR_SLOTS && index < node->instruction->result_count;
         index++)
        if (node->values[index])
            node->values[index]->forwarded_at = scheduler->now + 1;
    for (const R600Link *link = node->successors; link; link = link->next) {
        R600Node *const successor = link->node;
        if (scheduler->now + link->delay > successor->earliest)
            successor->earliest = scheduler->now + link->delay;
        if (--successor->blockers || successor->earliest > scheduler->now || scheduler->ready_count == WINDOW)
            continue;
        MIR_FOR_EACH_SOURCE (source, successor->instruction)
            set_channel(scheduler, *source, R600_SLOT_W);
        add_ready(scheduler, successor, scheduler->ready_count);
    }
}

/* ---- Bundles ---- */

static R600Read read_of(const Scheduler *scheduler, const R600Node *node, const MirOperand *source) {
    const R600Value *const value = node->values[source - node->instruction->results];
    if (value && value->forwarded_at == scheduler->now && scheduler->clause_size)
        return (R600Read){.kind = R600_SOURCE_PREVIOUS};
    R600Read read = r600_read_of(scheduler->function, *source);
    if (node->instruction->opcode == MIR_EXTRACT && source == node->instruction->sources)
        read.value = ~(source->value * R600_MOST_GPRS + source[MIR_FIRST].value);
    return read;
}

static MirInstruction *new_alu(const Scheduler *scheduler, const MirInstruction *model, uint32_t opcode,
                               MirOperand result, const MirOperand *sources, uint32_t count) {
    MirInstruction *const instruction = mir_new_instruction(scheduler->function, opcode, 1, count);
    instruction->line = model->line;
    instruction->results[0] = result;
    memcpy(instruction->sources, sources, count * sizeof *sources);
    return instruction;
}

/* Puts an instruction in the bundle, with its result in one of `channels`. */
static bool place(Scheduler *scheduler, MirInstruction *instruction, const R600Read *reads, uint32_t channels,
                  const Effect *effect) {
    const bool is_trans = scheduler->chip->opcodes[r600_opcode_of(instruction)].slots == R600_IN_TRANS_SLOT;
    const uint32_t channel = best_channel(scheduler, channels, effect, !is_trans);
    if (channel == R600_NO_CHANNEL ||
        !r600_join_bundle(scheduler->chip, scheduler->rule, &scheduler->bundle, instruction, reads, channel))
        return false;
    set_channel(scheduler, instruction->results[0], channel);
    scheduler->is_empty = false;
    return true;
}

static bool has_index(const Scheduler *scheduler, const R600Node *node) {
    const R600Node *const indexer = scheduler->indexer;
    if (!indexer)
        return false;
    const MirOperand index = node->instruction->sources[MIR_INDEX];
    const R600Value *const value = node->values[1 + MIR_INDEX];
    return indexer == node || (value && value == indexer->values[1 + MIR_INDEX]) ||
           (index.kind == MIR_POOL && mir_same_operand(index, indexer->instruction->sources[MIR_INDEX]));
}

static void load_index(Scheduler *scheduler, const R600Node *node) {
    const MirOperand *const index = &node->instruction->sources[MIR_INDEX];
    if (scheduler->uses_index || (scheduler->indexer && !scheduler->indexer->is_done))
        return;
    MirInstruction *const load =
        new_alu(scheduler, node->instruction, R600_OP(MOVA_INT), mir_none(), index, 1);
    const R600Read read = read_of(scheduler, node, index);
    const uint32_t channels =
        r600_open_channels(scheduler->chip, &scheduler->bundle, load) & 1 << R600_SLOT_X;
    if (place(scheduler, load, &read, channels, &(Effect){0})) {
        scheduler->indexer = node;
        scheduler->indexed_from = scheduler->now + 1;
    }
}

static bool has_room(const Scheduler *scheduler, uint32_t bundles) {
    return scheduler->clause_size + bundles * LARGEST_BUNDLE <= scheduler->chip->alu_clause_slots;
}

/* A test changes the mask when its clause ends, so that must be the end of the block. */
static bool is_test(const Scheduler *scheduler, const R600Node *node) {
    return scheduler->end->opcode == MIR_BRANCH && !node->later;
}

static void try_alu(Scheduler *scheduler, R600Node *node) {
    MirInstruction *instruction = node->instruction;
    const bool returns = scheduler->chip->opcodes[r600_opcode_of(instruction)].returns;
    if ((is_test(scheduler, node) && node->earlier) || (returns && !has_room(scheduler, 2)))
        return;
    if (returns)
        instruction = new_alu(scheduler, instruction, instruction->opcode, mir_none(), instruction->sources,
                              instruction->source_count);
    const uint32_t open = r600_open_channels(scheduler->chip, &scheduler->bundle, instruction);
    if (!open)
        return;
    const Effect effect = effect_of(scheduler, node);
    const uint32_t roomy = roomy_channels(scheduler, node, &effect, 0);
    if (!roomy || !may_overtake(scheduler, node, effect.growth))
        return;
    const bool is_indexed = r600_is_indexed(instruction);
    if (is_indexed && !has_index(scheduler, node)) {
        load_index(scheduler, node);
        return;
    }
    if (is_indexed && scheduler->indexed_from > scheduler->now)
        return;
    uint32_t count;
    const MirOperand *const sources = r600_alu_sources(node->instruction, &count);
    R600Read reads[R600_MOST_SOURCES];
    for (uint32_t index = 0; index < count; index++)
        reads[index] = read_of(scheduler, node, &sources[index]);
    if (!place(scheduler, instruction, reads, returns ? open : open & roomy, &effect))
        return;
    scheduler->uses_index |= is_indexed;
    if (returns)
        scheduler->queued = node;
    else
        finish(scheduler, node);
}

static void pop_queue(Scheduler *scheduler) {
    R600Node *const node = scheduler->queued;
    const MirOperand queue = mir_physical(R600_QUEUE), result = node->instruction->results[0];
    const R600Read read = r600_read_of(scheduler->function, queue);
    const Effect effect = effect_of(scheduler, node);
    scheduler->forced = node;
    place(scheduler, new_alu(scheduler, node->instruction, R600_OP(MOV), result, &queue, 1), &read,
          roomy_channels(scheduler, node, &effect, 0), &effect);
    scheduler->queued = NULL;
    finish(scheduler, node);
}

/* Whether all of a node's results fit the budget. If so, `first` gets the channel of the first. */
static bool admits(const Scheduler *scheduler, const R600Node *node, uint32_t *first) {
    const Effect effect = effect_of(scheduler, node);
    for (uint32_t index = node->instruction->result_count; index--;) {
        *first = best_channel(scheduler, roomy_channels(scheduler, node, &effect, index), &effect, false);
        if (*first == R600_NO_CHANNEL)
            return false;
    }
    return may_overtake(scheduler, node, effect.growth);
}

static void try_four_slots(Scheduler *scheduler, R600Node *node) {
    const MirInstruction *const whole = node->instruction;
    R600Bundle bundle = scheduler->bundle;
    uint32_t channel = 0;
    if (bundle.slots[R600_SLOT_X] || bundle.slots[R600_SLOT_Y] || bundle.slots[R600_SLOT_Z] ||
        bundle.slots[R600_SLOT_W] || !admits(scheduler, node, &channel))
        return;
    for (uint32_t slot = 0; slot < R600_CHANNELS; slot++) {
        const MirOperand *const first = &whole->sources[slot], *const second = first + R600_CHANNELS;
        const MirOperand result = whole->result_count > 1 ? whole->results[slot]
                                  : slot == channel       ? whole->results[0]
                                                          : mir_none();
        const R600Read reads[] = {read_of(scheduler, node, first), read_of(scheduler, node, second)};
        MirInstruction *const part =
            new_alu(scheduler, whole, whole->opcode, result, (MirOperand[]){*first, *second}, 2);
        if (!r600_join_bundle(scheduler->chip, scheduler->rule, &bundle, part, reads, slot))
            return;
    }
    set_channel(scheduler, whole->results[0], channel);
    scheduler->bundle = bundle;
    scheduler->is_empty = false;
    finish(scheduler, node);
}

static void end_clause(Scheduler *scheduler) {
    scheduler->clause_size = 0;
    scheduler->bundle.lines = (R600Lines){0};
    scheduler->indexer = NULL;
}

static void mark_new_clause(Scheduler *scheduler) {
    MirInstruction *const mark = mir_new_instruction(scheduler->function, R600_OP(NEW_CLAUSE), 0, 0);
    mir_insert(scheduler->function, scheduler->end->block, scheduler->end, mark);
    end_clause(scheduler);
}

static bool issue_bundle(Scheduler *scheduler) {
    if (!scheduler->queued && !has_room(scheduler, 2))
        mark_new_clause(scheduler);
    scheduler->bundle = (R600Bundle){.lines = scheduler->bundle.lines};
    scheduler->is_empty = true;
    scheduler->uses_index = false;
    if (scheduler->queued)
        pop_queue(scheduler);
    for (uint32_t index = 0; index < scheduler->ready_count; index++) {
        R600Node *const node = scheduler->ready[index];
        if (node->kind == R600_NODE_ALU)
            try_alu(scheduler, node);
        else if (node->kind == R600_NODE_FOUR_SLOTS)
            try_four_slots(scheduler, node);
    }
    R600Node *const last = scheduler->oldest;
    if (last && is_test(scheduler, last) && !last->blockers && last->earliest <= scheduler->now)
        try_alu(scheduler, last);
    if (scheduler->is_empty)
        return false;
    scheduler->clause_size += r600_close_bundle(scheduler->function, &scheduler->bundle, scheduler->end);
    return true;
}

/* ---- Fetches and outputs ---- */

/* Issues all of one kind that are ready. No fetch may read what another in its clause writes. */
static bool issue_memory(Scheduler *scheduler, R600NodeKind kind) {
    bool has_issued = false;
    for (uint32_t index = 0; index < scheduler->ready_count; index++) {
        R600Node *const node = scheduler->ready[index];
        uint32_t channel = 0;
        if (node->kind != kind || !admits(scheduler, node, &channel))
            continue;
        const MirInstruction *const before = scheduler->end->previous;
        if (!has_issued && kind == R600_NODE_FETCH && before && before->opcode == R600_OP(VTX_FETCH))
            mark_new_clause(scheduler);
        if (node->instruction->result_count)
            set_channel(scheduler, node->instruction->results[0], channel);
        mir_insert(scheduler->function, scheduler->end->block, scheduler->end, node->instruction);
        finish(scheduler, node);
        end_clause(scheduler);
        has_issued = true;
    }
    return has_issued;
}

/* Whether the most urgent node is of this kind, or one of this kind is as urgent. */
static bool is_urgent(const Scheduler *scheduler, R600NodeKind kind) {
    for (uint32_t index = 0;
         index < scheduler->ready_count && scheduler->ready[index]->height == scheduler->ready[0]->height;
         index++)
        if (scheduler->ready[index]->kind == kind)
            return true;
    return false;
}

static bool is_tight(const Scheduler *scheduler) {
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        if (scheduler->alive[channel] >= scheduler->budget)
            return true;
    return false;
}

/* Leaving an ALU clause is slow, so that waits until it would otherwise cost a bundle. */
static bool issue(Scheduler *scheduler) {
    survey(scheduler);
    if (scheduler->queued || (scheduler->indexer && !scheduler->indexer->is_done)) {
        if (issue_bundle(scheduler))
            return true;
    }
    if (is_urgent(scheduler, R600_NODE_FETCH) && issue_memory(scheduler, R600_NODE_FETCH))
        return true;
    const bool holds_up = is_urgent(scheduler, R600_NODE_OUTPUT) && scheduler->ready[0]->height;
    if ((holds_up || is_tight(scheduler) || scheduler->end->opcode == MIR_BRANCH) &&
        issue_memory(scheduler, R600_NODE_OUTPUT))
        return true;
    return issue_bundle(scheduler) || issue_memory(scheduler, R600_NODE_OUTPUT) ||
           issue_memory(scheduler, R600_NODE_FETCH);
}

/* ---- Blocks ---- */

static void count_alive(Scheduler *scheduler, const MirLiveList *live) {
    memcpy(scheduler->alive, scheduler->columns, sizeof scheduler->alive);
    for (const MirLive *entry = live->items; entry < live->items + live->count; entry++) {
        const MirRegister *const named = &scheduler->function->registers.items[entry->number];
        const MirParts *const parts = entry->parts;
        if (named->count == 1) {
            set_channel(scheduler, mir_virtual(entry->number), R600_SLOT_W);
            scheduler->alive[named->class - R600_CLASS_X]++;
        }
        for (uint32_t index = 0; named->class == MIR_B32 && index < parts->count; index++)
            for (uint32_t element = parts->ranges[index].first; element < parts->ranges[index].end; element++)
                scheduler->alive[element]++;
    }
}

static void schedule_block(Scheduler *scheduler, MirBlock *block, const R600Graph *graph) {
    MirInstruction *const before = block->last->previous;
    const bool ends_with_arrival =
        block->last->opcode == MIR_RETURN && before && before->opcode == R600_OP(ARRIVE);
    scheduler->end = ends_with_arrival ? before : block->last;
    scheduler->oldest = graph->count ? graph->nodes : NULL;
    MIR_FOR_EACH_INSTRUCTION (instruction, block)
        if (instruction->opcode == R600_OP(INPUT))
            scheduler->alive[channel_of(scheduler, instruction->results[0])]++;
    end_clause(scheduler);
    while (scheduler->oldest) {
        if (issue(scheduler)) {
            scheduler->now++;
        } else if (scheduler->forced != scheduler->oldest) {
            scheduler->forced = scheduler->oldest;
        } else if (scheduler->clause_size) {
            mark_new_clause(scheduler);
        } else {
            fail(scheduler->function->context, SPRY_UNSUPPORTED, "module: no bundle can hold %s",
                 mir_instruction_text(scheduler->function, scheduler->oldest->instruction));
        }
    }
}

static void set_budget(Scheduler *scheduler, const R600Graph *graphs) {
    enum { LEAST_BUDGET = 2, SPARE_VALUES = 4, SPARE_SHARE = 4 };
    const MirFunction *const function = scheduler->function;
    int32_t peak = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        peak = graphs[block->id].peak > peak ? graphs[block->id].peak : peak;
    int32_t values = peak + peak / SPARE_SHARE + SPARE_VALUES;
    scheduler->budget = LEAST_BUDGET;
    for (uint32_t number = 0; number < function->registers.count; number++) {
        const MirRegister *const named = &function->registers.items[number];
        int32_t *const height =
            r600_is_column(named) ? &scheduler->columns[named->class - R600_CLASS_X] : NULL;
        if (height && (int32_t)named->count > *height) {
            values += (int32_t)named->count - *height;
            *height = (int32_t)named->count;
            scheduler->budget = *height > scheduler->budget ? *height : scheduler->budget;
        }
    }
    if (values > scheduler->budget * R600_CHANNELS)
        scheduler->budget = (values + R600_CHANNELS - 1) / R600_CHANNELS;
    /* Allocation is not perfect, so near the chip's limit nothing is spent on speed. */
    const int32_t most = (int32_t)(scheduler->chip->gpr_count - scheduler->chip->gpr_count / SPARE_SHARE);
    scheduler->budget = scheduler->budget < most ? scheduler->budget : most;
}

void r600_schedule(MirFunction *function, const R600Kernel *kernel, R600PortRule rule) {
    Scheduler scheduler = {.function = function, .chip = r600_chip_of(function), .rule = rule, .now = 1};
    MirLiveness *const liveness = mir_liveness(function);
    const R600Graph *const graphs = r600_dependences(function, kernel, liveness);
    set_budget(&scheduler, graphs);
    MIR_FOR_EACH_BLOCK (block, function) {
        mir_live_at_start(liveness, block);
        count_alive(&scheduler, &liveness->now);
        schedule_block(&scheduler, block, &graphs[block->id]);
    }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (r600_is_indexed(instruction))
                instruction->sources[MIR_INDEX] = mir_physical(R600_AR);
}
