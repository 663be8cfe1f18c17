/* The dominator tree, by the Semi-NCA algorithm (Georgiadis, "Linear-Time Algorithms for Dominators and
 * Related Problems", 2005). Vertices are numbered from 1 in depth-first order. */
#include "mir/dominance.h"

typedef struct {
    MirBlock *block;
    uint32_t dominator; /* at first the parent in the search */
    uint32_t ancestor;  /* the same, as paths are compressed */
    uint32_t semi;
    uint32_t least; /* the least semidominator on the path to `ancestor` */
    uint32_t size;  /* of its subtree of dominators */
} Vertex;

typedef struct {
    Vertex *vertices;
    uint32_t count;
    uint32_t *numbers; /* by block id; 0 for a block that cannot be reached */
    uint32_t *path;
} Search;

static void search_depth_first(Search *search, const MirFunction *function) {
    MirBlock *block = function->blocks.items[0];
    uint32_t current = 0;
    while (block) {
        const uint32_t number = search->numbers[block->id] = ++search->count;
        search->vertices[number] = (Vertex){block, current, current, number, number, 1};
        block = NULL;
        for (current = number; current; current = search->vertices[current].dominator) {
            MirBlock *successors[MIR_MOST_SUCCESSORS];
            for (uint32_t left = mir_successors(function, search->vertices[current].block, successors);
                 left--;)
                if (!search->numbers[successors[left]->id])
                    block = successors[left];
            if (block)
                break;
        }
    }
}

/* The least semidominator on the way up from a vertex, through those after `limit`. */
static uint32_t least_on_path(Search *search, uint32_t start, uint32_t limit) {
    Vertex *const vertices = search->vertices;
    if (start <= limit)
        return start;
    uint32_t length = 0;
    for (uint32_t number = start; vertices[number].ancestor > limit; number = vertices[number].ancestor)
        search->path[length++] = number;
    while (length) {
        Vertex *const vertex = &vertices[search->path[--length]];
        const Vertex *const above = &vertices[vertex->ancestor];
        if (above->least < vertex->least)
            vertex->least = above->least;
        vertex->ancestor = above->ancestor;
    }
    return vertices[start].least;
}

static void find_dominators(Search *search) {
    Vertex *const vertices = search->vertices;
    for (uint32_t number = search->count; number > 1; number--) {
        const MirBlocks *const predecessors = &vertices[number].block->predecessors;
        for (uint32_t index = 0; index < predecessors->count; index++) {
            const uint32_t from = search->numbers[predecessors->items[index]->id];
            const uint32_t least = from ? least_on_path(search, from, number) : number;
            if (least < vertices[number].semi)
                vertices[number].semi = least;
        }
        vertices[number].least = vertices[number].semi;
    }
    for (uint32_t number = 2; number <= search->count; number++)
        while (vertices[number].dominator > vertices[number].semi)
            vertices[number].dominator = vertices[vertices[number].dominator].dominator;
    for (uint32_t number = search->count; number > 1; number--)
        vertices[vertices[number].dominator].size += vertices[number].size;
}

MirDominance *mir_dominance(const MirFunction *function) {
    Context *const context = function->context;
    const uint32_t count = function->blocks_by_id.count;
    Search search = {.vertices = NEW_ARRAY(context, Vertex, count + 1),
                     .numbers = NEW_ARRAY(context, uint32_t, count),
                     .path = NEW_ARRAY(context, uint32_t, count)};
    search_depth_first(&search, function);
    find_dominators(&search);

    /* First each block's distance from its parent in the preorder, with `exit` counting what is below. */
    MirDominance *const tree = NEW_ARRAY(context, MirDominance, count);
    uint32_t unreached = search.count;
    MIR_FOR_EACH_BLOCK (block, function) {
        const Vertex *const vertex = &search.vertices[search.numbers[block->id]];
        if (!vertex->block) {
            tree[block->id].enter = tree[block->id].exit = unreached++;
        } else if (vertex->dominator) {
            MirBlock *const parent = tree[block->id].parent = search.vertices[vertex->dominator].block;
            tree[block->id].enter = tree[parent->id].exit + 1;
            tree[parent->id].exit += vertex->size;
        }
    }
    for (uint32_t number = 2; number <= search.count; number++) {
        MirDominance *const node = &tree[search.vertices[number].block->id];
        node->enter += tree[node->parent->id].enter;
        node->exit += node->enter;
    }
    return tree;
}

MirBlock **mir_dominator_order(const MirFunction *function, const MirDominance *tree) {
    MirBlock **const order = NEW_ARRAY(function->context, MirBlock *, function->blocks.count);
    MIR_FOR_EACH_BLOCK (block, function)
        order[tree[block->id].enter] = block;
    return order;
}
