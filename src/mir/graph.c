/* Splitting and joining edges, and finding loops. */
#include "mir/graph.h"

MirEdges *mir_edges(const MirFunction *function) {
    MirEdges *const edges = NEW_ARRAY(function->context, MirEdges, function->blocks_by_id.count);
    MIR_FOR_EACH_BLOCK (block, function)
        edges[block->id].count = mir_successors(function, block, edges[block->id].blocks);
    MIR_FOR_EACH_BLOCK (block, function)
        for (uint32_t place = 0; place < block->predecessors.count; place++) {
            MirEdges *const from = &edges[block->predecessors.items[place]->id];
            for (uint32_t index = 0; index < from->count; index++)
                if (from->blocks[index] == block)
                    from->places[index] = place;
        }
    return edges;
}

/* Makes one of a block's edges to `old` lead to `new`. */
static void redirect(MirBlock *block, const MirBlock *old, const MirBlock *new) {
    MIR_FOR_EACH_SOURCE (source, block->last)
        if (source->kind == MIR_BLOCK && source->value == old->id) {
            source->value = new->id;
            return;
        }
}

static bool needs_splits(const MirFunction *function, const MirBlock *block, MirSplit which) {
    if (block->predecessors.count < 2)
        return false;
    MIR_FOR_EACH_PHI (phi, block)
        if (which == MIR_SPLIT_BEFORE_PHIS || mir_is_tuple(function, phi->results[0]))
            return true;
    return which == MIR_SPLIT_ALL;
}

static MirBlock *split_edge(MirFunction *function, MirBlock *from, MirBlock *to) {
    MirBlock *const middle = mir_new_block(function);
    MirInstruction *const jump = mir_new_instruction(function, MIR_JUMP, 0, 1);
    jump->sources[0] = mir_label(to);
    jump->line = from->last->line;
    mir_insert(function, middle, NULL, jump);
    PUSH(function->home, middle->predecessors, from);
    redirect(from, to, middle);
    middle->is_cold = from->is_cold || to->is_cold;
    middle->loop = to->loop;
    while (middle->loop && !mir_is_in_loop(from, middle->loop))
        middle->loop = middle->loop->outer;
    return middle;
}

/* A new block follows its predecessor, unless it leads forward out of a loop or into cold code. */
static bool goes_before_successor(const MirFunction *function, const MirBlock *middle) {
    const MirBlock *const from = middle->predecessors.items[0];
    const MirBlock *const to = mir_block(function, middle->last->sources[0]);
    return from->index < to->index && (middle->loop != from->loop || middle->is_cold != from->is_cold);
}

static void place_splits(MirFunction *function, uint32_t first_id) {
    MirBlocks layout = {0};
    MIR_FOR_EACH_BLOCK (block, function) {
        for (uint32_t place = 0; place < block->predecessors.count; place++) {
            MirBlock *const before = block->predecessors.items[place];
            if (before->id >= first_id && goes_before_successor(function, before))
                PUSH(function->home, layout, before);
        }
        PUSH(function->home, layout, block);
        MirBlock *successors[MIR_MOST_SUCCESSORS];
        const uint32_t count = mir_successors(function, block, successors);
        for (uint32_t index = 0; index < count; index++)
            if (successors[index]->id >= first_id && !goes_before_successor(function, successors[index]))
                PUSH(function->home, layout, successors[index]);
    }
    function->blocks = layout;
    mir_compact_layout(function);
}

uint32_t mir_split_critical_edges(MirFunction *function, MirSplit which) {
    const uint32_t first_id = function->blocks_by_id.count;
    MIR_FOR_EACH_BLOCK (block, function) {
        if (!needs_splits(function, block, which))
            continue;
        for (uint32_t place = 0; place < block->predecessors.count; place++) {
            MirBlock **const from = &block->predecessors.items[place];
            if ((*from)->last->opcode != MIR_JUMP)
                *from = split_edge(function, *from, block);
        }
    }
    if (function->blocks_by_id.count > first_id)
        place_splits(function, first_id);
    return first_id;
}

void mir_remove_empty_splits(MirFunction *function, uint32_t first_id) {
    MIR_FOR_EACH_BLOCK (block, function)
        for (uint32_t place = 0; block->id < first_id && place < block->predecessors.count; place++) {
            MirBlock *const middle = block->predecessors.items[place];
            if (middle->id < first_id || middle->first != middle->last)
                continue;
            redirect(middle->predecessors.items[0], middle, block);
            block->predecessors.items[place] = middle->predecessors.items[0];
            middle->first = middle->last = NULL;
        }
    mir_compact_layout(function);
}

void mir_compact_layout(MirFunction *function) {
    const uint32_t count = function->blocks.count;
    function->blocks.count = 0;
    for (uint32_t index = 0; index < count; index++) {
        MirBlock *const block = function->blocks.items[index];
        if (block->first)
            mir_place_block(function, block);
    }
}

static void push_predecessors(Context *context, MirBlocks *work, const MirBlock *block) {
    for (uint32_t place = 0; place < block->predecessors.count; place++)
        PUSH(context, *work, block->predecessors.items[place]);
}

void mir_mark_loops(MirFunction *function, const MirDominance *tree) {
    MirBlock **const order = mir_dominator_order(function, tree);
    MIR_FOR_EACH_BLOCK (block, function)
        block->loop = block->outer = NULL;
    MirBlocks work = {0};
    for (uint32_t index = function->blocks.count; index--;) { /* inner loops first */
        MirBlock *const header = order[index];
        push_predecessors(function->context, &work, header);
        while (work.count) {
            MirBlock *block = POP(work);
            if (!mir_dominates(tree, header, block))
                continue;
            header->loop = header;
            if (block->loop)
                for (block = block->loop; block->outer;)
                    block = block->outer;
            if (block == header)
                continue;
            *(block->loop ? &block->outer : &block->loop) = header;
            push_predecessors(function->context, &work, block);
        }
    }
}

uint32_t mir_loop_depth(const MirBlock *block) {
    uint32_t depth = 0;
    for (const MirBlock *loop = block->loop; loop; loop = loop->outer)
        depth++;
    return depth;
}
