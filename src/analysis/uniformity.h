/* Uniformity: how far apart invocations that run an instruction together must be before they may differ on a
 * value. That is a fact about a value at a place: a loop's counter is the same across a wave on each trip,
 * but not after the loop if the invocations left it on different trips. */
#ifndef SPRY_ANALYSIS_UNIFORMITY_H
#define SPRY_ANALYSIS_UNIFORMITY_H

#include <assert.h>

#include "ir/tree.h"

/* From least to most. */
typedef enum {
    SAME_ALWAYS,      /* it follows from constants and spec constants, so the driver knows it */
    SAME_IN_DISPATCH, /* or in a draw */
    SAME_IN_WORKGROUP,
    SAME_IN_WAVE,
    VARYING
} Variation;

/* In place of a Variation, for what was made after the analysis. */
enum { UNJUDGED = VARYING + 1 };

/* Loops are numbered from 1 in tree order, and 0 stands for none. */
typedef struct {
    uint32_t loop;     /* the innermost one on whose trip a value depends; for a region, the one around it */
    uint16_t depth;    /* of an open label */
    uint8_t variation; /* Variation: of a value inside that loop */
} Verdict;

typedef struct {
    uint32_t parent;
    uint32_t end;  /* the number after those of the loops in it */
    uint8_t trips; /* Variation: of the trip on which invocations leave it */
} LoopVerdict;

/* It is kept beside the IR, so `number`, `link` and the flags stay the running pass's. */
typedef struct {
    VECTOR(Verdict) verdicts; /* by `order` */
    VECTOR(LoopVerdict) loops;
} Uniformity;

/* Replaces what was known by the verdicts on these functions. */
void find_uniformity(Uniformity *uniformity, const Module *module, Functions functions);

/* How a value varies just before a region that was analysed. A value that was made since is judged by its
 * operands, so a pass may go on asking while it builds. */
Variation variation_at(const Uniformity *uniformity, Instruction *value, const Instruction *region);

/* Whether an instruction has a verdict of its own. */
static inline bool is_judged(const Uniformity *uniformity, const Instruction *instruction) {
    assert(instruction->order >= uniformity->verdicts.count ||
           uniformity->verdicts.items[instruction->order].variation <= UNJUDGED);
    return instruction->order < uniformity->verdicts.count &&
           uniformity->verdicts.items[instruction->order].variation != UNJUDGED;
}

/* How a value varies where it stands. One that has no verdict counts as varying. */
static inline Variation variation_of(const Uniformity *uniformity, const Instruction *value) {
    if (is_global(value))
        return SAME_ALWAYS;
    return is_judged(uniformity, value) ? (Variation)uniformity->verdicts.items[value->order].variation
                                        : VARYING;
}

/* Gives a verdict to the latest instruction, which stands in a loop that was analysed. */
void judge_new_value(Uniformity *uniformity, Context *context, Instruction *value, const Instruction *loop);

/* How the choice of an if or a switch varies. */
static inline Variation branch_variation(const Uniformity *uniformity, const Instruction *region) {
    return variation_at(uniformity, value_at(region, REGION_CONDITION), region);
}

/* Words for remarks, such as "the same across a wave". */
const char *variation_name(Variation variation);

#endif
