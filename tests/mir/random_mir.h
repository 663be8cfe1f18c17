/* Random machine IR, and an evaluator that knows which bits are defined. */
#ifndef SPRY_TESTS_MIR_RANDOM_MIR_H
#define SPRY_TESTS_MIR_RANDOM_MIR_H

#include "mir/liveness.h"
#include "mir/target.h"

static inline uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
}

typedef struct {
    MirFunction *function; /* with any control flow, and not yet in SSA */
    VECTOR(MirOperand) variables;
} RandomProgram;

RandomProgram generate_program(Context *context, const MirTarget *target, uint64_t seed);

typedef struct {
    uint64_t bits, known;
} Value;

typedef VECTOR(Value) Values;

enum { MOST_DEBUG_VALUES = 64 };

typedef struct {
    Values stored;
    Values shown[MOST_DEBUG_VALUES]; /* by the number that is each debug value's name */
} Trace;

/* Runs a function for a while. A `store` adds its data to the trace, what a `load` gives depends on how many
 * stores came before it, and an `atomic` gives the next truth value of a series that the frame size seeds. At
 * the start of each block, everything that `liveness` calls dead becomes undefined, unless that is NULL. */
Trace evaluate(const MirFunction *function, MirLiveness *liveness);

#endif
