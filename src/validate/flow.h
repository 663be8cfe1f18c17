/* The control flow of the function that is being scanned. functions.c collects it, dominance.c orders it and
 * constructs.c holds a shader's to the rules of structure. */
#ifndef SPRY_VALIDATE_FLOW_H
#define SPRY_VALIDATE_FLOW_H

#include "validate/scan.h"

/* Blocks and edges are numbered from 0 in each function. */
#define NOWHERE UINT32_MAX

/* Structural dominance also counts edges from a header to its merge block and continue target. */
typedef enum { BY_BRANCHES, BY_STRUCTURE, TREE_COUNT } Tree;

typedef struct {
    uint32_t parent; /* NOWHERE if the block is never reached; the first block is its own */
    uint32_t first;  /* in preorder; this and the next only BY_BRANCHES */
    uint32_t size;
} Dominance;

typedef struct {
    const uint32_t *label;
    const uint32_t *merge; /* or NULL */
    const uint32_t *terminator;
    uint32_t first_edge, edge_count; /* to different blocks */
    uint32_t latest_source, source_count;
    uint32_t merge_block, continue_block; /* of a header */
    uint32_t merge_of, continue_of;       /* the reverse */
    uint32_t rank;                        /* in reverse postorder */
    uint32_t mark;
    Dominance trees[TREE_COUNT];
} Block;

typedef struct {
    uint32_t from, to;
    uint32_t previous_source; /* of `to` */
} Edge;

typedef struct {
    const uint32_t *instruction;
    uint32_t block;
    uint32_t defining_block; /* of the operand; unused for a phi */
} BlockUse;

struct Flow {
    uint32_t numbered; /* blocks of the whole module so far */
    VECTOR(Block) blocks;
    VECTOR(Edge) edges;
    VECTOR(BlockUse) uses;
    VECTOR(BlockUse) phis;
    Words order; /* of the blocks that are structurally reached, by rank */
    Words stack;
};

/* The words of a case's literal and label. */
static inline uint32_t case_size(const Scan *scan, const uint32_t *switch_instruction) {
    return (scan->ids[switch_instruction[1]]->type->width - 1) / 32 + 2;
}

/* The block of a label that has been found to be one of this function's. */
static inline uint32_t block_of(const Scan *scan, uint32_t label) {
    return scan->ids[label]->block - scan->entry_block;
}

static inline bool dominates(const Flow *flow, uint32_t upper, uint32_t lower) {
    const Dominance *const above = &flow->blocks.items[upper].trees[BY_BRANCHES];
    return flow->blocks.items[lower].trees[BY_BRANCHES].first - above->first < above->size;
}

/* For an operand that is defined in another block. */
void note_distant_use(Scan *scan, const Id *id);

/* Fills in the order and both trees, from the edges. */
void find_dominators(Scan *scan);

void check_constructs(Scan *scan);

#endif
