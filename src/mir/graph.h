/* Edges and loops. */
#ifndef SPRY_MIR_GRAPH_H
#define SPRY_MIR_GRAPH_H

#include "mir/dominance.h"

/* A block's successors, and its place among the predecessors of each. */
typedef struct {
    uint32_t count;
    uint32_t places[MIR_MOST_SUCCESSORS];
    MirBlock *blocks[MIR_MOST_SUCCESSORS];
} MirEdges;

/* An array by block id, which holds until the graph changes. */
MirEdges *mir_edges(const MirFunction *function);

typedef enum { MIR_SPLIT_ALL, MIR_SPLIT_BEFORE_PHIS, MIR_SPLIT_BEFORE_TUPLE_PHIS } MirSplit;

/* Puts a block on edges from a block with two successors to one with several predecessors. It is cold if
 * either end is, and in the loops that hold both. A topological layout stays one. Returns the id of the first
 * new block. */
uint32_t mir_split_critical_edges(MirFunction *function, MirSplit which);

/* Removes those of the blocks that splitting made, from `first_id` on, that still hold only their jump. */
void mir_remove_empty_splits(MirFunction *function, uint32_t first_id);

/* Drops from the layout each block that has no instruction. */
void mir_compact_layout(MirFunction *function);

/* Sets `loop` and `outer` of each block by the natural loops. */
void mir_mark_loops(MirFunction *function, const MirDominance *tree);

/* How many loops hold a block. */
uint32_t mir_loop_depth(const MirBlock *block);

/* Orders blocks by how often they are likely to run: cold ones are 0, and the rest go by their depth. */
static inline uint32_t mir_block_weight(const MirBlock *block) {
    return block->is_cold ? 0 : 1 + mir_loop_depth(block);
}

/* Whether every loop that holds `home` also holds `block`. */
static inline bool mir_stays_in_loop(const MirBlock *home, const MirBlock *block) {
    return !home->loop || mir_is_in_loop(block, home->loop);
}

#endif
