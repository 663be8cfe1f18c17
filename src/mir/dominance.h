/* The dominator tree. */
#ifndef SPRY_MIR_DOMINANCE_H
#define SPRY_MIR_DOMINANCE_H

#include "mir/mir.h"

typedef struct {
    MirBlock *parent;     /* NULL for the entry, and for a block that cannot be reached */
    uint32_t enter, exit; /* its place in a preorder of the tree, and that of the last block below it */
} MirDominance;

/* An array by block id, which holds until the graph changes. */
MirDominance *mir_dominance(const MirFunction *function);

/* The blocks of the layout in preorder, with siblings in layout order. Those that cannot be reached are last.
 */
MirBlock **mir_dominator_order(const MirFunction *function, const MirDominance *tree);

/* A block dominates itself. */
static inline bool mir_dominates(const MirDominance *tree, const MirBlock *above, const MirBlock *below) {
    return tree[above->id].enter <= tree[below->id].enter && tree[below->id].exit <= tree[above->id].exit;
}

#endif
