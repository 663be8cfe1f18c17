/* Trip counts. A loop's test is run on constants, so any integer or float recurrence will do. */
#ifndef SPRY_ANALYSIS_TRIPS_H
#define SPRY_ANALYSIS_TRIPS_H

#include "ir/evaluate.h"
#include "ir/tree.h"

/* An if that every trip passes, and one of whose arms always leaves the loop. */
typedef struct {
    Instruction *region; /* NULL if there is none */
    uint32_t leaving_side;
    bool is_at_end; /* in the continuing block */
} LoopTest;

/* The first such if, or if `after` has a region the next one. */
LoopTest find_test(const Instruction *loop, LoopTest after);

/* What the client knows of values. */
typedef struct {
    const void *client;
    /* What stands for a local value from before the loop, or NULL to have the value worked out. May be NULL.
     */
    const Instruction *(*look_up)(const void *client, const Instruction *value);
    /* An instruction's result for these arguments, if it may be evaluated ahead of time. */
    bool (*evaluate)(const void *client, const Instruction *instruction, const Datum *arguments,
                     Datum *result);
} Evaluator;

/* Knows nothing of local values, and evaluates the core's integer and boolean instructions. */
extern const Evaluator integer_evaluator;

enum { MOST_COUNTERS = 4, MOST_EVALUATED_ARGUMENTS = 4 };

typedef struct {
    Instruction *phi;
    uint32_t place; /* among the arguments of exits to the body */
    Datum value;
} LoopCounter;

/* A loop on one of its trips. */
typedef struct Simulation {
    const Evaluator *evaluator;
    const Instruction *loop;
    struct Simulation *outer; /* a loop around it, on its first trip; or NULL */
    uint32_t repeats;         /* so far */
    uint32_t counter_count;
    LoopCounter counters[MOST_COUNTERS]; /* the phis that have been asked for */
} Simulation;

/* Puts a simulation on its loop's first trip. */
static inline void start_simulation(Simulation *simulation, const Evaluator *evaluator,
                                    const Instruction *loop, Simulation *outer) {
    simulation->evaluator = evaluator;
    simulation->loop = loop;
    simulation->outer = outer;
    simulation->repeats = simulation->counter_count = 0;
}

/* What a value is on the present trip. It must also have been asked for on the first. */
bool value_on_trip(Simulation *simulation, Instruction *value, Datum *result);

/* Takes a loop that has a back edge to its next trip. False if constants do not decide that. */
bool next_trip(Simulation *simulation);

typedef enum { TRIPS_UNKNOWN, TRIPS_TOO_MANY, TRIPS_COUNTED } TripCount;

/* Runs a loop that has a back edge until a condition has a value, for at most `most` repeats, which the
 * simulation counts. The loop's other exits may end it sooner. */
TripCount run_until(Simulation *simulation, Instruction *condition, bool value, uint32_t most);

/* The same, from the first trip, for the first of the loop's tests that constants decide. Knowing how many
 * exits name the loop spares a search for more tests. */
TripCount count_trips(Simulation *simulation, uint32_t breaks, LoopTest *test, uint32_t most);

#endif
