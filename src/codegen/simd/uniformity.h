/* Uniformity analysis, for a target that runs several invocations in the lanes of one register.
 *
 * It finds how each value differs between lanes, and with that, in which order to run blocks when lanes part
 * ways: a branch that they agree on stays a branch, and after any other the lanes for the later block wait
 * until the earlier has run. After Moll and Hack, "Partial control-flow linearization" (PLDI 2018). */
#ifndef SPRY_CODEGEN_SIMD_UNIFORMITY_H
#define SPRY_CODEGEN_SIMD_UNIFORMITY_H

#include "mir/mir.h"

/* Invocations that run together: `parts` registers side by side, each of 1 << `lane_bits` lanes. If the
 * function has subgroup operations, they are one subgroup. */
typedef struct {
    uint32_t lane_bits;
    uint32_t parts;
} LaneGroup;

typedef enum {
    SHAPE_UNKNOWN, /* undefined, and so whatever suits */
    SHAPE_UNIFORM,
    SHAPE_AFFINE, /* base + stride * lane, with a base for each part; the stride may be 0 */
    SHAPE_VARYING
} ShapeKind;

/* A uniform or affine shape holds in every lane, active or not. */
typedef struct {
    uint8_t kind;      /* ShapeKind */
    uint8_t low_zeros; /* so many low bits of the base are clear */
    uint32_t stride;
} Shape;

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
    Shape *shapes; /* by register */
    Step *steps;
    uint32_t step_count;
    uint32_t *step_of; /* by block id */
} Uniformity;

/* Analyses a function in the form that lowering gives it. Of the builtins, only MIR_LOCAL_INDEX may differ
 * between lanes. */
Uniformity analyse_uniformity(const MirFunction *function, LaneGroup group);

/* The shape of any source operand. */
Shape operand_shape(const Uniformity *uniformity, MirOperand operand);

/* Whether the lanes of each part agree on a value. */
static inline bool lanes_agree(Shape shape) {
    return shape.kind != SHAPE_VARYING && !shape.stride;
}

/* The step that the lanes of step `from` go to by its successor number `index`; a return has one. */
uint32_t successor_step(const MirFunction *function, const Uniformity *uniformity, uint32_t from,
                        uint32_t index);

/* Whether lanes are waiting at a step. */
bool is_waiting(const Waiting *waiting, uint32_t step);

/* The step to run next: `wanted`, unless lanes wait at an earlier one. */
static inline uint32_t next_step(const Waiting *waiting, uint32_t wanted) {
    return waiting && waiting->step < wanted ? waiting->step : wanted;
}

/* The parts of the analysis. */
void order_steps(const MirFunction *function, Uniformity *uniformity);
Shape meet_shapes(Shape left, Shape right);
Shape result_shape(const MirFunction *function, const Uniformity *uniformity, LaneGroup group,
                   const MirInstruction *instruction);

#endif
