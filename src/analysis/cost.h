/* Cost: what a target pays to run an instruction, and what it saves when a branch goes. The unit is one
 * full-rate operation on one component. */
#ifndef SPRY_ANALYSIS_COST_H
#define SPRY_ANALYSIS_COST_H

#include "ir/instruction.h"

typedef struct Costs {
    uint16_t work[WORK_COUNT]; /* for each component; a sample counts once */
    /* What each arm of a branch is worth: so much may run needlessly, to be rid of it. */
    uint16_t divergent_arm;
    uint16_t uniform_arm;
    bool joins_conditions; /* one branch on two conditions is better than a branch in a branch */
} Costs;

/* For a module that a GPU's driver will compile. */
extern const Costs gpu_costs;

/* So much for a sample that it is never run needlessly. */
enum { COST_OF_SAMPLE = 1 << 11 };

/* How many scalars a type holds, up to 65,536. Anything but a composite is one. */
uint32_t component_count(const Instruction *type);

/* Of an instruction that has a result. */
uint32_t cost_of(const Costs *costs, const Instruction *instruction);

/* Of choosing between two values of a type. */
uint32_t cost_of_select(const Costs *costs, Instruction *type);

#endif
