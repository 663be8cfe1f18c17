/* Looks for inputs on which two modules differ. docs/check.md says what counts as a difference. */
#ifndef SPRY_CHECK_CHECK_H
#define SPRY_CHECK_CHECK_H

#include "interp/world.h"

typedef struct {
    uint64_t seed;
    uint32_t effort; /* multiplies the work that is spent; at least 1 */
    FloatRules float_rules;
    bool lists_all_inputs;   /* of a difference, and not only the first */
    const SpecValue *pinned; /* spec constants that are not varied */
    uint32_t pinned_count;
} CheckSettings;

/* Memory of three lifetimes, kept from one check to the next. A zeroed one is ready. */
typedef struct {
    Context check; /* every failure ends up here */
    Context trial;
    Context run;
} CheckMemory;

/* An entry point and inputs on which two modules differ. */
typedef struct Witness Witness;

typedef struct {
    spry_verdict verdict;
    uint64_t blocks_run, block_count; /* of the first module */
    Text report;
    const Witness *witness; /* of a difference */
} Finding;

/* The finding lies in `memory->check`. */
Finding compare_modules(CheckMemory *memory, const CheckSettings *settings, const Module *first,
                        const Module *second);

/* Whether another module, in place of the second, differs there too. */
bool shows_difference(const Witness *witness, const Module *second);

#endif
