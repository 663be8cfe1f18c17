/* Uniformity analysis, for a target that runs several invocations in the lanes of one register.
 *
 * It finds how each value differs between lanes, and with that, in which order to run blocks when lanes part
 * ways: a branch that they agree on stays a branch, and after any other the lanes for the later block wait
 * until the earlier has run. After Moll and Hack, "Partial control-flow linearization" (PLDI 2018). */
#ifndef SPRY_CODEGEN_SIMD_UNIFORMITY_H
#define SPRY_CODEGEN_SIMD_UNIFORMITY_H

#include "codegen/simd/shape.h"

/* Steps at which lanes may be waiting, by rising number. Lists share their tails. */
typedef struct Waiting {
    uint32_t step;
    const struct Waiting *next;
} Waiting;

typedef enum {
    STEP_BLOCK,
    STEP_REPEAT, /* where a loop's back edge leads, after all else in the loop */
    STEP_FINISH  /* where a return leads, after everything */
} StepKind;

/* Steps are the dominator tree in preorder, but with the blocks after a loop hanging from the way into it. So
 * what a step dominates follows it directly, and is skipped with it. */
typedef struct {
    StepKind kind;
    MirBlock *block; /* for STEP_REPEAT, the header */
    uint32_t parent;
    uint32_t end; /* the first step that it does not dominate */
    const Waiting *waiting;
    bool is_join;           /* lanes may come by several edges, or on several trips of a loop */
    bool has_parents_lanes; /* exactly those that ran the parent run it */
    bool needs_test;        /* perhaps no lane has come, and then it must be skipped */
} Step;

typedef struct {
    LaneGroup group;
    Shape *shapes; /* by register */
    Step *steps;
    uint32_t step_count;
    uint32_t *step_of; /* by block id */
} Uniformity;

/* Analyses a function in the form that lowering gives it. Of the builtins, only MIR_LOCAL_INDEX may differ
 * between lanes. To see what assumptions might gain, `hoped_zeros` low bits are taken to be clear in every
 * word that one could be made about. */
Uniformity analyse_uniformity(const MirFunction *function, LaneGroup group, uint32_t hoped_zeros);

/* Whether an instruction loads words that are fixed, and may be read, before a dispatch starts. */
bool loads_parameters(const MirInstruction *instruction);

/* The shape of any source operand. */
static inline Shape operand_shape(const Uniformity *uniformity, MirOperand operand) {
    return shape_among(uniformity->shapes, uniformity->group, operand);
}

/* Whether all of an instruction's sources are the same in the whole lane group. */
bool has_uniform_sources(const Uniformity *uniformity, const MirInstruction *instruction);

/* The step that the lanes of step `from` go to by its successor number `index`; a return has one. */
uint32_t successor_step(const MirFunction *function, const Uniformity *uniformity, uint32_t from,
                        uint32_t index);

/* Whether lanes are waiting at a step. */
bool is_waiting(const Waiting *waiting, uint32_t step);

/* The step to run next: `wanted`, unless lanes wait at an earlier one. */
static inline uint32_t next_step(const Waiting *waiting, uint32_t wanted) {
    return waiting && waiting->step < wanted ? waiting->step : wanted;
}

/* The part of the analysis that fills in the order of the steps. */
void order_steps(const MirFunction *function, Uniformity *uniformity);

#endif
