/* Comparing what two modules do, by running both on made-up inputs.
 *
 *     spry_checker *checker = spry_checker_create();
 *     if (spry_check(checker, before, before_size, after, after_size) != SPRY_VERDICT_SAME)
 *         fputs(spry_checker_report(checker), stderr);
 *     spry_checker_destroy(checker); */
#ifndef SPRY_CHECK_H
#define SPRY_CHECK_H

#include "spry/optimizer.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Settings, working memory and the latest report. Use each from one thread at a time, and reuse it. */
typedef struct spry_checker spry_checker;

typedef enum {
    SPRY_VERDICT_SAME = 0,      /* outputs were compared and none differed: evidence, not proof */
    SPRY_VERDICT_DIFFERENT = 1, /* on some inputs */
    SPRY_VERDICT_UNKNOWN = 2    /* also when a module cannot be read, or memory runs out */
} spry_verdict;

/* Returns NULL when memory runs out. Destroying NULL does nothing. */
spry_checker *spry_checker_create(void);
void spry_checker_destroy(spry_checker *checker);

/* Settings last until they are changed. The same settings and modules give the same report. The seed is 0 by
 * default; the effort, from 1 to 1,000, multiplies the work that is spent. */
void spry_checker_set_seed(spry_checker *checker, uint64_t seed);
spry_status spry_checker_set_effort(spry_checker *checker, uint32_t effort);

/* What the second module may have done to floats. The default is all that the environment allows. */
void spry_checker_set_float_mode(spry_checker *checker, spry_float_mode mode);

/* Gives a spec constant this value in both modules. Those that are not set are varied. */
spry_status spry_checker_set_spec_constant(spry_checker *checker, uint32_t id, uint64_t bits);

/* Whether the report of a difference lists every input that was read, or only the first few dozen lines. */
void spry_checker_set_full_report(spry_checker *checker, bool is_full);

/* Whether module B does all that module A does, wherever what A does is defined. Each may be in any form that
 * `spry_optimize` takes. */
spry_verdict spry_check(spry_checker *checker, const void *a, size_t a_size, const void *b, size_t b_size);

/* The same for the input and the result of an optimizer's latest run, which must have succeeded and whose
 * input must still be there. The report of a difference also names the first pass that caused it. The
 * optimizer is not changed. Floats are judged by the checker's mode, so set it to the optimizer's. */
spry_verdict spry_check_optimization(spry_checker *checker, const spry_optimizer *optimizer);

/* Whole lines on the latest check, for people to read; "" before the first. Valid until the next. */
const char *spry_checker_report(const spry_checker *checker);

/* How many of A's blocks ran in the latest check, and how many its entry points reach. */
void spry_checker_coverage(const spry_checker *checker, uint64_t *blocks_run, uint64_t *block_count);

#ifdef __cplusplus
}
#endif

#endif
