/* The order in which uniformity analysis, and code that runs many lanes, take blocks. */
#include "codegen/simd/uniformity.h"
#include "mir/dominance.h"

typedef struct {
    const MirBlock *parent;
    uint32_t size; /* in steps, of all that hangs from it */
    uint32_t next; /* the step for its next child */
} Node;

static const MirBlock *parent_outside_loops(const MirDominance *tree, const MirBlock *block) {
    const MirBlock *parent = tree[block->id].parent;
    while (parent->loop && !mir_is_in_loop(block, parent->loop))
        parent = parent->loop->predecessors.items[0];
    return parent;
}

static void add_child(Uniformity *uniformity, Node *nodes, MirBlock *block) {
    if (uniformity->step_of[block->id])
        return;
    Node *const node = &nodes[block->id];
    const uint32_t number = nodes[node->parent->id].next;
    nodes[node->parent->id].next += node->size;
    node->next = number + 1;
    uniformity->step_of[block->id] = number;
    uniformity->steps[number] =
        (Step){STEP_BLOCK, block, uniformity->step_of[node->parent->id], .end = number + node->size};
    if (block->loop == block)
        uniformity->steps[number + node->size - 1] =
            (Step){STEP_REPEAT, block, number, .end = number + node->size};
}

static bool is_bare(const Node *nodes, const MirBlock *block) {
    return nodes[block->id].size == 1 && block->first == block->last;
}

/* The slighter arm goes first. It needs no test then, and the other can be skipped along with its blends. */
static void add_arms(const MirFunction *function, Uniformity *uniformity, Node *nodes,
                     const MirBlock *block) {
    MirBlock *arms[MIR_MOST_SUCCESSORS];
    if (mir_successors(function, block, arms) < 2)
        return;
    const bool swap =
        is_bare(nodes, arms[1]) || (nodes[arms[1]->id].size == 1 && nodes[arms[0]->id].size > 1);
    add_child(uniformity, nodes, arms[swap]);
    add_child(uniformity, nodes, arms[!swap]);
}

void order_steps(const MirFunction *function, Uniformity *uniformity) {
    Context *const context = function->context;
    const MirDominance *const tree = mir_dominance(function);
    Node *const nodes = NEW_ARRAY(context, Node, function->blocks_by_id.count);
    for (uint32_t index = function->blocks.count - 1; index > 0; index--) {
        const MirBlock *const block = function->blocks.items[index];
        Node *const node = &nodes[block->id];
        node->parent = parent_outside_loops(tree, block);
        node->size += block->loop == block ? 2 : 1;
        nodes[node->parent->id].size += node->size;
    }

    MirBlock *const entry = function->blocks.items[0];
    const uint32_t count = nodes[entry->id].size + 2;
    uniformity->step_count = count;
    uniformity->steps = NEW_ARRAY(context, Step, count);
    uniformity->step_of = NEW_ARRAY(context, uint32_t, function->blocks_by_id.count);
    uniformity->steps[0] = (Step){STEP_BLOCK, entry, .end = count};
    uniformity->steps[count - 1] = (Step){STEP_FINISH, .end = count};
    nodes[entry->id].next = 1;
    MIR_FOR_EACH_BLOCK (block, function) {
        if (block != entry)
            add_child(uniformity, nodes, block);
        add_arms(function, uniformity, nodes, block);
    }
}

uint32_t successor_step(const MirFunction *function, const Uniformity *uniformity, uint32_t from,
                        uint32_t index) {
    MirBlock *successors[MIR_MOST_SUCCESSORS];
    if (index >= mir_successors(function, uniformity->steps[from].block, successors))
        return uniformity->step_count - 1;
    const uint32_t step = uniformity->step_of[successors[index]->id];
    return step > from ? step : uniformity->steps[step].end - 1;
}
