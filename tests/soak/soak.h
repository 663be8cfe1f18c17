/* The runner. Each configuration must do with a program what the interpreter does with it as generated.
 *
 * Programs run only in child processes, which say in shared memory where they are. So a crash or a hang is a
 * failure like any other, and can be shrunk. */
#ifndef SOAK_SOAK_H
#define SOAK_SOAK_H

#include "judges.h"
#include "spry/spry.h"

typedef enum {
    FORM_GENERATED,
    FORM_OPTIMIZED, /* -O */
    FORM_VARIED,    /* by seed: -Os, another float mode, or a pass disabled */
    FORM_FLAGGED    /* by seed: a few of spirv-opt's flags */
} Form;

/* JUDGE_CHECK, which is `spry check`, takes the programs with images, and those that run them take the rest.
 */
typedef enum { JUDGE_SPRY, JUDGE_LAVAPIPE, JUDGE_VALIDATOR, JUDGE_CHECK } Judge;

typedef struct {
    const char *name;
    Form form;
    Judge judge;
    uint32_t default_period; /* it takes one seed in so many; 0 for none */
    spry_engine engine;
    const char *run_options; /* those of `spry run` that choose the same engine */
    uint32_t lacks;          /* the features that programs may not use when it is chosen */
    const char *option;      /* for spry_program_set_options; may be NULL */
} Configuration;

/* The first is the reference. */
enum { MOST_CONFIGURATIONS = 32 };
extern const Configuration CONFIGURATIONS[];
extern const uint32_t CONFIGURATION_COUNT;

/* Bugs put in on purpose after the optimizer, to test the runner. Each strikes modules with an OpISub. */
typedef enum { SABOTAGE_NONE, SABOTAGE_RESULT, SABOTAGE_CRASH, SABOTAGE_HANG } Sabotage;

typedef struct {
    Recipe recipe; /* of the first program */
    uint64_t count;
    uint32_t seconds, most_findings;
    uint32_t periods[MOST_CONFIGURATIONS];
    uint32_t time_limit_ms, shrink_seconds;
    Sabotage sabotage;
    const char *folder;
} Options;

typedef enum { PASSED, WRONG_RESULT, REFUSED, CRASHED, HUNG } Verdict;

typedef struct {
    Verdict verdict;
    uint64_t seed;
    uint32_t configuration;
    bool in_optimizer;
    char message[MESSAGE_SIZE];
} Outcome;

typedef struct {
    uint64_t programs, instructions, generator_nanoseconds;
    struct {
        uint64_t runs, nanoseconds;
    } configurations[MOST_CONFIGURATIONS];
} Totals;

/* ---- trial.c ---- */

/* Tries `count` programs from `recipe` on, each under the configurations whose turn it is, and adds to
 * `totals`. Returns the first failure. */
Outcome try_programs(const Options *options, Recipe recipe, uint64_t count, Totals *totals);

/* Tries one program under the reference and one other configuration. */
Outcome try_program(const Options *options, Recipe recipe, uint32_t configuration);

/* Whether lavapipe starts. */
Outcome try_lavapipe(void);

/* Sets `optimizer` for a form, and writes the options that do the same: those of `spry-opt` for FORM_FLAGGED,
 * and else of `spry opt`. */
void choose_form(spry_optimizer *optimizer, Form form, uint64_t seed, char flags[MESSAGE_SIZE]);

uint32_t count_instructions(Binary binary);
double wall_seconds(void);

/* ---- finding.c ---- */

/* Shrinks a failure, saves it and prints it. Returns false if it is lavapipe's own. */
bool report_failure(const Options *options, Outcome failure);

/* Writes a program and its inputs to `folder`, which it makes. Exits if it cannot. */
void save_program(const Program *program, const char *folder);

#endif
