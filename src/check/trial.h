/* What the files of the check share. The first module is called A, and the second B. */
#ifndef SPRY_CHECK_TRIAL_H
#define SPRY_CHECK_TRIAL_H

#include "check/check.h"

enum { A, B, SIDES };

typedef struct {
    const Module *module;
    const Instruction *entry_point;
} Side;

/* The spec constants of A that have one id. */
typedef struct {
    Scalar scalar;
    uint64_t usual;            /* the largest of their defaults */
    bool is_torn;              /* their defaults differ */
    VECTOR(uint64_t) compared; /* what either module compares them with outside functions */
} SpecConstant;

/* Two entry points that are being compared. */
typedef struct {
    CheckMemory *memory;
    const CheckSettings *settings;
    Side sides[SIDES];
    VECTOR(SpecConstant) spec_constants;
    VECTOR(double) numbers; /* that either module compares with */
} Pair;

/* ---- recipe.c ---- */

typedef struct Override {
    const struct Override *next;
    Site site;
    uint64_t bits;
} Override;

/* Decides every input. */
typedef struct {
    uint64_t settings_seed, data_seed;
    const Override *overrides;
    bool is_modest;      /* integer settings are small, unless they are overridden */
    uint64_t step_limit; /* of A */
} Recipe;

struct Witness {
    Pair pair;
    Recipe recipe; /* all zeros if no run is needed to see the difference */
};

/* An input, and the value that it had. */
typedef struct {
    Scalar scalar;
    uint64_t bits;
} Reading;

/* Finds a pair's spec constants and numbers. */
void survey_pair(Pair *pair);

uint64_t choose_input(const Pair *pair, const Recipe *recipe, const Scalar *scalar);

/* A value from a wider range than that, for changing one input. */
uint64_t redraw_input(const Pair *pair, const Scalar *scalar, uint64_t random);

/* Between a scalar's bits and its number. Integers are taken as signed. */
double number_of(const Scalar *scalar, uint64_t bits);
uint64_t bits_of(const Scalar *scalar, double number);

/* ---- trial.c ---- */

typedef enum {
    TRIAL_VOID,        /* A did not run to a defined end, or its outputs depend on too much to judge */
    TRIAL_UNSUPPORTED, /* B cannot be run */
    TRIAL_AGREES,
    TRIAL_FAULTS,      /* B alone did not run to a defined end */
    TRIAL_ADDS_OUTPUT, /* B gives `output`, which A does not have */
    TRIAL_OVERREACHES, /* B touches `output` through a descriptor that A does not use that far */
    TRIAL_DIFFERS      /* at `output` */
} TrialResult;

/* Both modules on one set of inputs. All of it lies in the trial's context. */
typedef struct {
    const Pair *pair;
    Recipe recipe;
    Inputs inputs;
    World worlds[SIDES]; /* B's has no `seen` unless it ran */
    Demands demands[SIDES];
    uint64_t steps; /* of all runs */
    TrialResult result;
    bool is_refused;              /* A has something that the interpreter does not support */
    const char *cause;            /* of the first two results, a fault and an overreach */
    uint64_t agreeing, unsettled; /* outputs that were compared, and those too sensitive for that */
    Scalar output;
    Content contents[SIDES];
    double tolerance;
} Trial;

static inline bool is_difference(const Trial *trial) {
    return trial->result >= TRIAL_FAULTS;
}

/* Forgets the trial before. */
Trial *run_trial(const Pair *pair, Recipe recipe);

/* ---- search.c ---- */

/* Runs trials until one differs or no more seem worth it, and adds to the finding's report and counts.
 * For a difference, sets the witness's recipe. */
spry_verdict search(const Pair *pair, Finding *finding, Witness *witness);

/* ---- describe.c ---- */

/* Appends what differs in a trial, and the inputs. */
void describe_difference(Trial *trial, Text *text);

#endif
