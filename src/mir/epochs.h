/* Which loads see the same memory. */
#ifndef SPRY_MIR_EPOCHS_H
#define SPRY_MIR_EPOCHS_H

#include "mir/target.h"

/* An epoch of memory ends at each instruction that has an effect, and where paths from different epochs meet.
 * If one place dominates another of the same epoch, nothing is written on any way between them. */
typedef struct {
    uint32_t *at_ends; /* by block id, or 0 until it is reached */
    uint32_t now, count;
} MirEpochs;

/* For a walk through the blocks in any order. It is most exact if predecessors come first. */
static inline MirEpochs mir_new_epochs(const MirFunction *function) {
    return (MirEpochs){.at_ends = NEW_ARRAY(function->context, uint32_t, function->blocks_by_id.count)};
}

/* Returns the epoch just before an instruction, and steps over it. */
static inline uint32_t mir_pass_epoch(MirEpochs *epochs, const MirTarget *target,
                                      const MirInstruction *instruction) {
    if (!instruction->previous) {
        const MirBlocks *const ways = &instruction->block->predecessors;
        epochs->now = ways->count ? epochs->at_ends[ways->items[0]->id] : 0;
        for (uint32_t index = 1; index < ways->count; index++)
            epochs->now = epochs->at_ends[ways->items[index]->id] == epochs->now ? epochs->now : 0;
        epochs->now = epochs->now ? epochs->now : ++epochs->count;
    }
    const uint32_t before = epochs->now;
    if (mir_facts(target, instruction->opcode)->properties & MIR_WRITES)
        epochs->now = ++epochs->count;
    if (!instruction->next)
        epochs->at_ends[instruction->block->id] = epochs->now;
    return before;
}

/* Whether an instruction's results depend on its operands and the epoch alone. */
static inline bool mir_is_plain_load(const MirTarget *target, const MirInstruction *instruction) {
    return mir_facts(target, instruction->opcode)->properties == MIR_READS &&
           !(instruction->flags & (MIR_BUNDLED | MIR_PREDICATED | MIR_ORDERS));
}

#endif
