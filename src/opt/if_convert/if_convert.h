/* What the parts of if-convert share.
 *
 *     if_convert.c   the order of the steps, and phis whose branch stays
 *     common.c       what all arms do alike: computations go before the branch, stores after it
 *     cost.c         whether arms may run unconditionally, and whether that pays
 *     bound.c        which descriptors are known to be bound, and how far
 *     flatten.c      running them so, and choosing among their values */
#ifndef SPRY_OPT_IF_CONVERT_H
#define SPRY_OPT_IF_CONVERT_H

#include "ir/descriptor.h"
#include "opt/builder.h"

/* The region at hand, whose inner regions are done and whose edges are chained. The `number` of each
 * instruction is its place in tree order; one that is moved or made next to a region takes that region's. */
typedef struct {
    Builder builder;
    Optimizer *optimizer;
    const Function *function;
    Instruction *previous; /* in the region's list */
    Instruction *region;
    uint32_t position;
    Instructions reads;     /* the pointers to or through descriptors that every path to here has read */
    uint32_t absorbed_arms; /* of the branches deleted so far */
    uint32_t moves;         /* instructions moved or made, and branches changed */
} Converter;

/* Whether a value that is used in the region is defined before it. */
static inline bool is_available(const Converter *converter, const Instruction *value) {
    return is_global(value) || value->number <= converter->region->number;
}

/* ---- common.c ---- */

void hoist_common_code(Converter *converter);
void merge_common_stores(Converter *converter);

/* Whether two values are computed alike, from the same inputs. */
bool have_same_value(const Instruction *left, const Instruction *right);

/* ---- cost.c ---- */

typedef struct {
    uint32_t work;
    uint32_t tests; /* the part of the work that is conditions */
    uint32_t selects;
    uint32_t limit; /* of work that is done at any rate */
    uint32_t arm_price;
    uint32_t arms;
    uint32_t blocks;
    bool is_uniform;
    bool computes;         /* the arms compute something */
    const char *objection; /* NULL while all is well */
} Estimate;

/* Starts an estimate for the region at hand, inside which `absorbed_arms` arms were flattened earlier. */
Estimate start_estimate(const Converter *converter, uint32_t absorbed_arms);

/* Adds the cost of running one instruction, or a region with all that is in it, unconditionally. */
void estimate(const Converter *converter, const Instruction *instruction, Estimate *total);

/* Adds the selects that take the place of a label's phis. */
void estimate_phis(const Converter *converter, const Instruction *label, Estimate *total);

/* Why the estimated code should not run unconditionally, or NULL if it should. */
const char *verdict(const Estimate *total);

/* ---- bound.c ---- */

/* Notes a load or a sample that runs on every path to what follows it. */
void note_read(Converter *converter, const Instruction *instruction);

/* Whether what a load or a sample reads is bound before the region at hand. */
bool is_known_bound(const Converter *converter, const Instruction *read);

/* ---- flatten.c ---- */

/* Whether an if or switch chooses its block `chosen`. */
Instruction *build_block_condition(Builder *builder, const Instruction *region, uint32_t chosen);

/* Moves an instruction to the builder's tail, where it runs unconditionally. */
void speculate(Converter *converter, Instruction *instruction);

/* Puts the region's code at the builder's tail, and replaces its phis. The caller takes it out of its list.
 */
void flatten_region(Converter *converter);

/* A value that is `values[i]` if the region chooses its block `i`. Blocks with NULL there do not matter. */
Instruction *select_by_block(Converter *converter, const Instruction *phi, Instruction *const *values);

#endif
