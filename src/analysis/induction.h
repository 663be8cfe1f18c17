/* Induction variables: the phis of a loop's header that each trip moves by one amount. */
#ifndef SPRY_ANALYSIS_INDUCTION_H
#define SPRY_ANALYSIS_INDUCTION_H

#include "analysis/loops.h"
#include "analysis/trips.h"

typedef struct {
    Instruction *phi;
    Instruction *start;
    Instruction *step; /* bring_out can put it before the loop */
    Instruction *next; /* `phi + step` or `phi - step`, which the back edge passes */
} Induction;

/* Whether a value is an integer induction variable of a loop. */
bool find_induction(const LoopNest *nest, uint32_t loop, Instruction *value, Induction *induction);

/* A test that compares a phi of the header with what no trip changes. */
typedef struct {
    LoopTest test;
    Instruction *comparison;
    Instruction *phi;
    Instruction *start;
    Instruction *limit;
} Bound;

/* Whether the loop's first test is one. */
bool find_bound(const LoopNest *nest, uint32_t loop, Bound *bound);

#endif
