/* Optimizing a module.
 *
 *     spry_optimizer *optimizer = spry_optimizer_create();
 *     if (spry_optimize(optimizer, bytes, byte_count) == SPRY_OK) {
 *         size_t size;
 *         const void *better = spry_output(optimizer, &size);
 *     }
 *     spry_optimizer_destroy(optimizer); */
#ifndef SPRY_OPTIMIZER_H
#define SPRY_OPTIMIZER_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Settings, working memory and the latest result. Use each from one thread at a time, and reuse it:
 * it keeps its memory between modules. */
typedef struct spry_optimizer spry_optimizer;

typedef enum {
    SPRY_LEVEL_NONE = 0,  /* -O0: read and write */
    SPRY_LEVEL_SPEED = 1, /* -O, the default */
    SPRY_LEVEL_SIZE = 2   /* -Os */
} spry_level;

typedef enum {
    SPRY_FLOAT_DEFAULT = 0, /* the identities that the module's environment allows */
    SPRY_FLOAT_STRICT = 1,  /* keep every bit */
    SPRY_FLOAT_FAST = 2     /* also reassociate */
} spry_float_mode;

typedef enum {
    SPRY_FORMAT_BINARY = 0, /* words in the host's byte order, the default */
    SPRY_FORMAT_TEXT = 1,   /* assembly text */
    SPRY_FORMAT_DOT = 2     /* the control flow, for Graphviz */
} spry_format;

/* Extra work that is off by default. Combine with `|`. */
typedef enum {
    SPRY_REPORT_REMARKS = 1, /* log what the passes did, and why they declined */
    SPRY_REPORT_TIMES = 2,   /* add a "time.STEP" statistic, in nanoseconds, for each step */
    SPRY_REPORT_VERIFY = 4   /* check the IR after each pass */
} spry_report;

/* The name and one-line summary of pass number `index`, or NULL past the last. */
const char *spry_pass_name(size_t index);
const char *spry_pass_summary(size_t index);

/* The same for the flags that spry_add_flag knows. The summary of one that it refuses is "refused". */
const char *spry_flag_name(size_t index);
const char *spry_flag_summary(size_t index);

/* Returns NULL when memory runs out. Destroying NULL does nothing. */
spry_optimizer *spry_optimizer_create(void);
void spry_optimizer_destroy(spry_optimizer *optimizer);

/* Settings last until they are changed. */
void spry_set_level(spry_optimizer *optimizer, spry_level level);
void spry_set_float_mode(spry_optimizer *optimizer, spry_float_mode mode);
void spry_set_format(spry_optimizer *optimizer, spry_format format);
void spry_set_reports(spry_optimizer *optimizer, uint32_t reports);

/* Takes spirv-opt's names, such as "vulkan1.2" or "spv1.4". Assembly text gets its version from it,
 * and a binary that is too new for it is refused. */
spry_status spry_set_target_env(spry_optimizer *optimizer, const char *name);

/* Each takes pass names separated by commas. The first runs exactly those passes, in that order, in
 * place of the level's pipeline; the others add to what earlier calls named. */
spry_status spry_set_passes(spry_optimizer *optimizer, const char *names);
spry_status spry_disable_passes(spry_optimizer *optimizer, const char *names);
spry_status spry_print_before(spry_optimizer *optimizer, const char *names);
spry_status spry_print_after(spry_optimizer *optimizer, const char *names);

/* Adds a flag of spirv-opt's, as "--strip-debug" or "--set-spec-const-default-value=1:2", or one of Spry's
 * own, as "--spec=NAME=VALUE". Flags run in the order they were added. The level's pipeline runs after those
 * that legalize or specialize, and before the rest; with SPRY_LEVEL_NONE the flags alone run, as in
 * spirv-opt. A flag that Spry knows but cannot do gives SPRY_UNSUPPORTED. A failure changes nothing. */
spry_status spry_add_flag(spry_optimizer *optimizer, const char *flag);

/* Optimizes one module: binary in either byte order, or assembly text. `input` needs no alignment.
 * What the functions below return stays valid until the next call of this one, or of one in specializer.h,
 * with this optimizer, and must not be passed to those as `input` without a copy. */
spry_status spry_optimize(spry_optimizer *optimizer, const void *input, size_t size);

/* The result and its size in bytes; NULL and 0 after a failure. */
const void *spry_output(const spry_optimizer *optimizer, size_t *size);

/* One line, "PLACE: CAUSE" without a newline, on the latest failure; "" if there was none. */
const char *spry_error(const spry_optimizer *optimizer);

/* Whole lines of text, or "": those starting "warning: " or "remark: ", printed modules and times. */
const char *spry_log(const spry_optimizer *optimizer);

/* Statistic number `index` of the latest result; false past the last. For given settings the names
 * and their order are the same for every module, so values can be added up by index. The first are
 * "input.bytes", "input.instructions", "input.branches" and the same for "output"; instructions are
 * those in functions. The rest are "PASS.COUNTER" and "time.STEP". Names are static strings. */
bool spry_statistic(const spry_optimizer *optimizer, size_t index, const char **name, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
