/* Which elements of which virtual registers may still be read, in or out of SSA.
 *
 * A phi reads each source at the end of a predecessor. A debug value reads nothing, a predicated instruction
 * overwrites nothing, and a bundle reads before it writes. `insert` and `extract` touch only their fields.
 *
 *     MirLiveness *liveness = mir_liveness(function);
 *     mir_live_at_end(liveness, block);
 *     for (MirInstruction *instruction = block->last; instruction; instruction = instruction->previous) {
 *         ... liveness->now is what lives after the instruction ...
 *         mir_live_step_back(liveness, instruction);
 *     } */
#ifndef SPRY_MIR_LIVENESS_H
#define SPRY_MIR_LIVENESS_H

#include "mir/graph.h"
#include "mir/parts.h"
#include "mir/set.h"

typedef struct {
    uint32_t number;       /* of the register */
    const MirParts *parts; /* never empty */
} MirLive;

typedef VECTOR(MirLive) MirLiveList; /* in no order */

/* Narrows the question. Either member may be NULL. */
typedef struct {
    const bool *registers; /* by number, whether it is followed */
    /* In place of mir_touched_parts, for tuples. */
    const MirParts *(*touched_parts)(void *data, const MirInstruction *instruction,
                                     const MirOperand *operand);
    void *data;
} MirLiveFilter;

/* What lives at a block's ends, without its own phis and those that it leads to. */
typedef struct {
    const MirSet *in, *out; /* the registers that are not tuples */
    MirLiveList tuples_in;
} MirLiveEnds;

typedef struct {
    const MirFunction *function;
    MirLiveFilter filter;
    uint8_t *kinds; /* by register: how it is followed */
    const MirEdges *edges;
    MirLiveEnds *ends;  /* by block id */
    MirLiveList now;    /* at the point that a walk has reached */
    uint32_t *places;   /* by register, its place in `now`, if it is there */
    const MirSet *base; /* what `now` was last set to, */
    Words changed;      /* and the registers that have come or gone since */
    int64_t *used;      /* by file (see pressure.h), the registers that `now` takes */
} MirLiveness;

/* Holds for the registers and the graph as they are. */
MirLiveness *mir_liveness(const MirFunction *function);
MirLiveness *mir_liveness_of(const MirFunction *function, MirLiveFilter filter);

/* Sets `now` to what lives at the start of a block. This and the next take time by how much that changes,
 * which is little when blocks are taken in the order of the layout, or against it. */
void mir_live_at_start(MirLiveness *liveness, const MirBlock *block);

/* Sets `now` to what lives after a block's terminator, with the sources of the phis that it leads to. */
void mir_live_at_end(MirLiveness *liveness, const MirBlock *block);

/* Takes `now` from after an instruction to before it. A bundle is passed whole, at its last instruction. */
void mir_live_step_back(MirLiveness *liveness, const MirInstruction *instruction);

/* The elements of a register that are in `now`, or NULL. */
static inline const MirParts *mir_live_parts(const MirLiveness *liveness, uint32_t number) {
    const uint32_t place = liveness->places[number];
    return place < liveness->now.count && liveness->now.items[place].number == number
               ? liveness->now.items[place].parts
               : NULL;
}

/* The elements that a virtual source may read, or that a virtual result is sure to overwrite. */
const MirParts *mir_touched_parts(const MirFunction *function, const MirInstruction *instruction,
                                  const MirOperand *operand);

/* After a `branch` on a varying value, both ways run in turn, and a uniform register has no lanes to keep
 * them apart. This finds, by number, the uniform registers that are live into any block after such a branch:
 * for those, liveness is no proof that storage can be shared. It returns NULL if there are none. */
const bool *mir_find_exposed_uniforms(const MirLiveness *liveness);

/* Whether an `insert` or `extract` has a field that is known when compiling. */
static inline bool mir_has_fixed_field(const MirInstruction *instruction) {
    return mir_is_immediate(instruction->sources[MIR_INDEX], 0);
}

#endif
