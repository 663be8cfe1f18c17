/* Running the back end's shared passes on machine IR text, which docs/mir.md describes. */
#ifndef SPRY_MIR_H
#define SPRY_MIR_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Settings, working memory and the latest result. Use each from one thread at a time. */
typedef struct spry_mir spry_mir;

/* Returns NULL when memory runs out. Destroying NULL does nothing. */
spry_mir *spry_mir_create(void);
void spry_mir_destroy(spry_mir *mir);

/* Replaces the options, which are spelled as for `spry mir`: --passes=A,B, --disable=A,B, --print-before=A,B,
 * --print-after=A,B, --compile, --remarks, --aggressive-ext-opt and --paired-ports. After a failure the
 * earlier ones still hold. */
spry_status spry_mir_set_options(spry_mir *mir, const char *const *options, size_t count);

/* Reads a function, runs the passes in their order, verifying after each, and prints it. `name` is the
 * file's, for remarks, or NULL. What the functions below return stays valid until the next call of this one,
 * and must not be passed to it without a copy. */
spry_status spry_mir_run(spry_mir *mir, const char *name, const char *text, size_t size);

/* The printed function, or "" after a failure. */
const char *spry_mir_output(const spry_mir *mir);

/* One line, "PLACE: CAUSE" without a newline, if the latest call failed; else "". */
const char *spry_mir_error(const spry_mir *mir);

/* Whole lines of text, or "": remarks, and functions printed before and after passes. */
const char *spry_mir_log(const spry_mir *mir);

/* Counter number `index` of the latest result, named "PASS.COUNTER" by a static string; false past the last.
 */
bool spry_mir_statistic(const spry_mir *mir, size_t index, const char **name, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
