/* The dominator tree. */
#ifndef SPRY_MIR_DOMINANCE_H
#define SPRY_MIR_DOMINANCE_H

#include "mir/mir.h"

typedef struct {
    MirBlock *parent;     /* NULL for the entry, and for a block that cannot be reached */
    uint32_t enter, exit; /* when a walk of the tree reaches and leaves the block */
} MirDominance;

/* An array by block id, which holds until the graph changes. */
MirDominance *mir_dominance(const MirFunction *function);

/* A block dominates itself. */
static inline bool mir_dominates(const MirDominance *tree, const MirBlock *above, const MirBlock *below) {
    return tree[above->id].enter <= tree[below->id].enter && tree[below->id].exit <= tree[above->id].exit;
}

#endif
