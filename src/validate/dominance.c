/* Both dominator trees of a function, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm",
 * 2001. One order serves both, and one pass is enough unless the graph is irreducible. */
#include "validate/flow.h"

#define ON_STACK (NOWHERE - 1)

/* Successor number `index`, counting a shader's merge block and continue target; NOWHERE after the last. */
static uint32_t successor(const Scan *scan, const Block *block, uint32_t index) {
    if (index < block->edge_count)
        return scan->flow->edges.items[block->first_edge + index].to;
    if (!scan->is_shader)
        return NOWHERE;
    index -= block->edge_count;
    return index == 0 ? block->merge_block : index == 1 ? block->continue_block : NOWHERE;
}

static void find_order(Scan *scan) {
    Flow *const flow = scan->flow;
    Block *const blocks = flow->blocks.items;
    flow->order.count = flow->stack.count = 0;
    RESERVE(scan->context, flow->order, flow->blocks.count);
    RESERVE(scan->context, flow->stack, flow->blocks.count);
    flow->stack.items[flow->stack.count++] = 0;
    blocks[0].rank = ON_STACK;
    while (flow->stack.count) {
        Block *const block = &blocks[LAST(flow->stack)];
        const uint32_t next = successor(scan, block, block->mark++);
        if (next == NOWHERE) {
            block->mark = 0;
            flow->order.items[flow->order.count++] = POP(flow->stack);
        } else if (blocks[next].rank == NOWHERE) {
            blocks[next].rank = ON_STACK;
            flow->stack.items[flow->stack.count++] = next;
        }
    }
    uint32_t *const order = flow->order.items;
    for (uint32_t low = 0, high = flow->order.count - 1; low < high; low++, high--) {
        const uint32_t swapped = order[low];
        order[low] = order[high];
        order[high] = swapped;
    }
    for (uint32_t rank = 0; rank < flow->order.count; rank++)
        blocks[order[rank]].rank = rank;
}

/* The nearest dominator of both. `source` counts only if it has been reached. */
static ALWAYS_INLINE uint32_t meet(Scan *scan, Tree tree, uint32_t dominator, uint32_t source) {
    const Block *const blocks = scan->flow->blocks.items;
    if (source == NOWHERE || blocks[source].trees[tree].parent == NOWHERE)
        return dominator;
    if (dominator == NOWHERE)
        return source;
    uint32_t steps = 0;
    for (; dominator != source; steps++) {
        if (blocks[dominator].rank > blocks[source].rank)
            dominator = blocks[dominator].trees[tree].parent;
        else
            source = blocks[source].trees[tree].parent;
    }
    spend(scan, steps);
    return dominator;
}

/* Later sources are taken first, so that many exits from one chain climb it only once. Returns whether
 * anything changed. */
static ALWAYS_INLINE bool refine_parents(Scan *scan, Tree tree) {
    const Flow *const flow = scan->flow;
    bool has_changed = false;
    for (uint32_t rank = 1; rank < flow->order.count; rank++) {
        Block *const block = &flow->blocks.items[flow->order.items[rank]];
        uint32_t parent = NOWHERE;
        for (uint32_t edge = block->latest_source; edge != NOWHERE;
             edge = flow->edges.items[edge].previous_source)
            parent = meet(scan, tree, parent, flow->edges.items[edge].from);
        if (tree == BY_STRUCTURE)
            parent = meet(scan, tree, meet(scan, tree, parent, block->merge_of), block->continue_of);
        has_changed |= block->trees[tree].parent != parent;
        block->trees[tree].parent = parent;
    }
    return has_changed;
}

static void number_tree(const Flow *flow) {
    Block *const blocks = flow->blocks.items;
    for (uint32_t rank = flow->order.count; rank--;) {
        Dominance *const node = &blocks[flow->order.items[rank]].trees[BY_BRANCHES];
        if (node->parent == NOWHERE)
            continue;
        node->size++;
        if (rank) {
            Dominance *const parent = &blocks[node->parent].trees[BY_BRANCHES];
            node->first = parent->size + 1; /* from the parent's, so far */
            parent->size += node->size;
        }
    }
    for (uint32_t rank = 1; rank < flow->order.count; rank++) {
        Dominance *const node = &blocks[flow->order.items[rank]].trees[BY_BRANCHES];
        if (node->parent != NOWHERE)
            node->first += blocks[node->parent].trees[BY_BRANCHES].first;
    }
}

void find_dominators(Scan *scan) {
    Flow *const flow = scan->flow;
    find_order(scan);
    flow->blocks.items[0].trees[BY_BRANCHES].parent = flow->blocks.items[0].trees[BY_STRUCTURE].parent = 0;
    /* check_constructs refuses an irreducible shader. */
    if (scan->is_shader) {
        refine_parents(scan, BY_STRUCTURE);
        refine_parents(scan, BY_BRANCHES);
    } else {
        while (refine_parents(scan, BY_BRANCHES))
            spend(scan, flow->blocks.count + flow->edges.count);
    }
    number_tree(flow);
}
