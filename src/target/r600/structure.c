/* Finds an order of the blocks, within nested ifs and loops, in which every lane runs its own path.
 *
 * A block with one way in follows that branch. Any other follows the construct of its dominator, or the loop
 * that its lanes have left, as in Ramsey, "Beyond Relooper", 2022. But the chip can only leave one loop, and
 * cannot leave an if. So lanes that are bound for different blocks may meet, and then a register holds each
 * lane's destination, and a guard lets in those that have arrived:
 *
 *     a: branch b, j          a; IF  b; IF  d = k  ELSE  d = j  END  ELSE  d = j  END
 *     b: branch k, j    ->    GUARD d == j   j; d = k  END
 *     j: jump k               k
 *
 * The graph stays as it is, since it is what each lane does, and so what registers are allocated on. */
#include "mir/graph.h"
#include "target/r600/steps.h"

enum { DEEPEST_NESTING = 1024 };

typedef struct {
    Context *context;
    MirFunction *function;
    const R600Kernel *kernel;
    R600Flow flow;
    /* By block id: what follows a block's construct, and what follows a header's loop, in layout order. */
    MirBlocks *joins, *sequels;
    bool *is_inline;
    bool *is_named; /* the lanes that are bound for it say so; the last entry is for a return */
    uint32_t end;   /* that entry */
    Words waiting;  /* where the active lanes are bound, once their code so far has run */
    Words exits;    /* where the lanes that have left the open loops are bound */
    uint32_t depth;
} Structurer;

static void add(Structurer *structurer, R600FlowKind kind, uint32_t value) {
    PUSH(structurer->context, structurer->flow.items, (R600FlowItem){kind, value});
}

static bool is_back_edge(const MirBlock *from, const MirBlock *to) {
    return to->loop == to && mir_is_in_loop(from, to);
}

/* The loop that a block's lanes are in just before it. */
static const MirBlock *loop_around(const MirBlock *block) {
    return block->loop == block ? block->outer : block->loop;
}

static bool is_outside(const Structurer *structurer, uint32_t target, const MirBlock *loop) {
    return loop && (target == structurer->end ||
                    !mir_is_in_loop(structurer->function->blocks_by_id.items[target], loop));
}

static void place_blocks(Structurer *structurer) {
    const MirDominance *const tree = mir_dominance(structurer->function);
    MIR_FOR_EACH_BLOCK (block, structurer->function) {
        const MirBlock *const dominator = tree[block->id].parent;
        uint32_t ways_in = 0;
        for (uint32_t place = 0; place < block->predecessors.count; place++) {
            const MirBlock *const from = block->predecessors.items[place];
            if (is_back_edge(from, block))
                continue;
            if (from->index >= block->index)
                fail(structurer->context, SPRY_UNSUPPORTED,
                     "%.100s: r600 does not support a backward jump that does not repeat a loop",
                     structurer->kernel->name);
            ways_in++;
        }
        if (!dominator)
            continue;
        const MirBlock *left = NULL;
        for (const MirBlock *loop = dominator->loop; loop && loop != loop_around(block); loop = loop->outer)
            left = loop;
        if (left)
            PUSH(structurer->context, structurer->sequels[left->id], block);
        else if (ways_in > 1)
            PUSH(structurer->context, structurer->joins[dominator->id], block);
        else
            structurer->is_inline[block->id] = true;
    }
}

/* Adds a destination to those from `first` on. */
static void add_target(Structurer *structurer, Words *targets, uint32_t first, uint32_t target) {
    for (uint32_t index = first; index < targets->count; index++)
        if (targets->items[index] == target)
            return;
    PUSH(structurer->context, *targets, target);
}

/* Takes a destination from the waiting lanes from `first` on. If others remain, opens a guard and says so. */
static bool admit(Structurer *structurer, uint32_t first, uint32_t target) {
    Words *const waiting = &structurer->waiting;
    const uint32_t count = waiting->count;
    waiting->count = first;
    for (uint32_t index = first; index < count; index++)
        if (waiting->items[index] != target)
            add_target(structurer, waiting, first, waiting->items[index]);
    if (waiting->count == first)
        return false;
    for (uint32_t index = first; index < waiting->count; index++)
        structurer->is_named[waiting->items[index]] = true;
    structurer->is_named[target] = true;
    add(structurer, R600_FLOW_GUARD, target);
    return true;
}

/* Sends the active lanes towards a block that does not come next. */
static void depart(Structurer *structurer, const MirBlock *loop, uint32_t target) {
    const bool leaves = is_outside(structurer, target, loop);
    if (leaves)
        add(structurer, R600_FLOW_BREAK, 0);
    PUSH(structurer->context, *(leaves ? &structurer->exits : &structurer->waiting), target);
}

/* The successor, if it comes next. */
static MirBlock *follow(Structurer *structurer, const MirBlock *from, MirBlock *to) {
    if (structurer->is_inline[to->id] && !is_back_edge(from, to))
        return to;
    depart(structurer, from->loop, to->id);
    return NULL;
}

static void emit_from(Structurer *structurer, MirBlock *block, const MirBlock *open_loop);

/* Emits the blocks for which the lanes from `first` on are waiting. The last is returned instead, if it needs
 * no guard. */
static MirBlock *emit_joins(Structurer *structurer, uint32_t first, const MirBlocks *blocks) {
    for (uint32_t index = 0; index < blocks->count; index++) {
        MirBlock *const block = blocks->items[index];
        const bool is_guarded = admit(structurer, first, block->id);
        if (!is_guarded && index + 1 == blocks->count)
            return block;
        emit_from(structurer, block, NULL);
        if (is_guarded)
            add(structurer, R600_FLOW_END_IF, 0);
    }
    return NULL;
}

/* Makes a test give the opposite answer, if the chip has one that does. */
static bool invert(MirInstruction *test) {
    static const uint8_t opposites[][2] = {{R600_PRED_SETE, R600_PRED_SETNE},
                                           {R600_PRED_SETE_INT, R600_PRED_SETNE_INT},
                                           {R600_PRED_SETGT_INT, R600_PRED_SETGE_INT},
                                           {R600_PRED_SETGT_UINT, R600_PRED_SETGE_UINT}};
    for (uint32_t row = 0; row < COUNT_OF(opposites); row++)
        for (uint32_t side = 0; side < 2; side++) {
            if (r600_opcode_of(test) != opposites[row][side])
                continue;
            const MirOperand first = test->sources[0];
            test->opcode = MIR_FIRST_TARGET_OPCODE + opposites[row][!side];
            test->sources[0] = test->sources[1];
            test->sources[1] = first;
            return true;
        }
    return false;
}

/* An arm that only breaks is best first, since what follows it needs no nesting. An empty one is best last.
 */
static int urgency(const Structurer *structurer, const MirBlock *from, const MirBlock *arm) {
    if (!structurer->is_inline[arm->id])
        return is_outside(structurer, arm->id, from->loop) ? 1 : -1;
    if (arm->last->opcode != MIR_JUMP)
        return 0;
    const uint32_t target = arm->last->sources[0].value;
    if (is_outside(structurer, target, from->loop))
        return 1;
    return arm->first == arm->last && !structurer->is_inline[target] ? -1 : 0;
}

static MirBlock *emit_branch(Structurer *structurer, MirBlock *block) {
    MirFunction *const function = structurer->function;
    MirOperand *const labels = block->last->sources + 1;
    MirBlock *arms[] = {mir_block(function, labels[0]), mir_block(function, labels[1])};
    const bool swaps = urgency(structurer, block, arms[1]) > urgency(structurer, block, arms[0]) &&
                       invert(block->last->previous);
    labels[0] = mir_label(arms[swaps]);
    labels[1] = mir_label(arms[!swaps]);

    const uint32_t first = structurer->waiting.count;
    const MirBlocks *const joins = &structurer->joins[block->id];
    add(structurer, R600_FLOW_IF, 0);
    emit_from(structurer, follow(structurer, block, arms[swaps]), NULL);
    const bool all_have_left = structurer->waiting.count == first;
    add(structurer, all_have_left ? R600_FLOW_END_IF : R600_FLOW_ELSE, 0);
    MirBlock *const second = follow(structurer, block, arms[!swaps]);
    if (all_have_left && !joins->count)
        return second;
    emit_from(structurer, second, NULL);
    if (!all_have_left)
        add(structurer, R600_FLOW_END_IF, 0);
    return emit_joins(structurer, first, joins);
}

static MirBlock *emit_loop(Structurer *structurer, MirBlock *header) {
    Words *const waiting = &structurer->waiting, *const exits = &structurer->exits;
    const uint32_t first = waiting->count, first_exit = exits->count;
    add(structurer, R600_FLOW_LOOP, 0);
    emit_from(structurer, header, header);
    add(structurer, R600_FLOW_END_LOOP, 0);

    waiting->count = first;
    for (uint32_t index = first_exit; index < exits->count; index++)
        add_target(structurer, waiting, first, exits->items[index]);
    exits->count = first_exit;
    for (uint32_t index = first; index < waiting->count;) {
        const uint32_t target = waiting->items[index];
        if (!is_outside(structurer, target, header->outer)) {
            index++;
            continue;
        }
        const bool is_guarded = admit(structurer, first, target);
        depart(structurer, header->outer, target);
        if (is_guarded)
            add(structurer, R600_FLOW_END_IF, 0);
    }
    return emit_joins(structurer, first, &structurer->sequels[header->id]);
}

/* Emits a block, which may be NULL, and all that it dominates in its loop. */
static void emit_from(Structurer *structurer, MirBlock *block, const MirBlock *open_loop) {
    if (++structurer->depth > DEEPEST_NESTING)
        fail(structurer->context, SPRY_UNSUPPORTED, "%.100s: its control flow nests too deeply for the stack",
             structurer->kernel->name);
    while (block) {
        if (block->loop == block && block != open_loop) {
            block = emit_loop(structurer, block);
            continue;
        }
        add(structurer, R600_FLOW_BLOCK, block->id);
        if (block->last->opcode == MIR_BRANCH) {
            block = emit_branch(structurer, block);
        } else if (block->last->opcode == MIR_JUMP) {
            block = follow(structurer, block, mir_block(structurer->function, block->last->sources[0]));
        } else {
            depart(structurer, block->loop, structurer->end);
            block = NULL;
        }
    }
    structurer->depth--;
}

static void add_arrival(Structurer *structurer, MirInstruction *place, MirOperand destination) {
    MirInstruction *const arrival = mir_new_instruction(structurer->function, R600_OP(ARRIVE), 0, 1);
    arrival->sources[0] = destination;
    mir_insert(structurer->function, place->block, place, arrival);
    structurer->flow.destination = arrival->sources;
}

static void name_destinations(Structurer *structurer) {
    MirFunction *const function = structurer->function;
    const MirOperand destination = mir_new_register(function, MIR_B32, 1);
    MIR_FOR_EACH_BLOCK (block, function) {
        if (block->last->opcode == MIR_RETURN && structurer->is_named[structurer->end]) {
            mir_insert_copy(function, block->last, destination, mir_immediate(structurer->end));
            add_arrival(structurer, block->last, destination);
        }
        if (!structurer->is_named[block->id])
            continue;
        add_arrival(structurer, block->first, destination);
        for (uint32_t place = 0; place < block->predecessors.count; place++) {
            MirInstruction *const last = block->predecessors.items[place]->last;
            mir_insert_copy(function, last->opcode == MIR_BRANCH ? last->previous : last, destination,
                            mir_immediate(block->id));
        }
    }
}

R600Flow r600_structure(MirFunction *function, const R600Kernel *kernel) {
    Context *const context = function->context;
    mir_split_critical_edges(function, MIR_SPLIT_ALL);
    const uint32_t count = function->blocks_by_id.count;
    Structurer structurer = {.context = context,
                             .function = function,
                             .kernel = kernel,
                             .joins = NEW_ARRAY(context, MirBlocks, count),
                             .sequels = NEW_ARRAY(context, MirBlocks, count),
                             .is_inline = NEW_ARRAY(context, bool, count),
                             .is_named = NEW_ARRAY(context, bool, count + 1),
                             .end = count};
    place_blocks(&structurer);
    emit_from(&structurer, function->blocks.items[0], NULL);
    name_destinations(&structurer);
    return structurer.flow;
}
