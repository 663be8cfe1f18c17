/* Spry: a small, fast SPIR-V compiler. This is its only public header.
 *
 *     spry_optimizer *optimizer = spry_optimizer_create();
 *     if (spry_optimize(optimizer, bytes, byte_count) == SPRY_OK) {
 *         size_t size;
 *         const void *better = spry_output(optimizer, &size);
 *     }
 *     spry_optimizer_destroy(optimizer);
 *
 * The library has no global state, and never prints, exits or aborts on any input. */
#ifndef SPRY_SPRY_H
#define SPRY_SPRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Settings, working memory and the latest result. Use each from one thread at a time, and reuse it:
 * it keeps its memory between modules. */
typedef struct spry_optimizer spry_optimizer;

typedef enum {
    SPRY_OK = 0,
    SPRY_INVALID_INPUT = 1,  /* not a well-formed module */
    SPRY_UNSUPPORTED = 2,    /* well formed, but beyond a documented limit */
    SPRY_INVALID_OPTION = 3, /* an unknown name, or a missing or unfit buffer or argument */
    SPRY_OUT_OF_MEMORY = 4,
    SPRY_INTERNAL_ERROR = 5, /* a bug in Spry, caught before it wrote anything */
    SPRY_FAULT = 6           /* a running module did what is undefined, or passed the step limit */
} spry_status;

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

/* The library's version, as "MAJOR.MINOR.PATCH". */
const char *spry_version(void);

/* The name and one-line summary of pass number `index`, or NULL past the last. */
const char *spry_pass_name(size_t index);
const char *spry_pass_summary(size_t index);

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

/* Optimizes one module: binary in either byte order, or assembly text. `input` needs no alignment.
 * What the functions below return stays valid until the next call of this one, and must not be
 * passed to it as `input` without a copy. */
spry_status spry_optimize(spry_optimizer *optimizer, const void *input, size_t size);

/* The result and its size in bytes; NULL and 0 after a failure. */
const void *spry_output(const spry_optimizer *optimizer, size_t *size);

/* One line, "PLACE: CAUSE" without a newline, on the latest failure; "" if there was none. */
const char *spry_error(const spry_optimizer *optimizer);

/* Whole lines of text, or "": those starting "warning: " or "remark: ", and printed modules. */
const char *spry_log(const spry_optimizer *optimizer);

/* Statistic number `index` of the latest result; false past the last. For given settings the names
 * and their order are the same for every module, so values can be added up by index. The first are
 * "input.bytes", "input.instructions", "input.branches" and the same for "output"; instructions are
 * those in functions. The rest are "PASS.COUNTER" and "time.STEP". Names are static strings. */
bool spry_statistic(const spry_optimizer *optimizer, size_t index, const char **name, uint64_t *value);

/* ---- Running compute shaders and OpenCL kernels ----
 *
 *     spry_program *program = spry_program_create();
 *     if (spry_program_compile(program, SPRY_ENGINE_INTERPRETER, bytes, byte_count, "main") ||
 *         spry_program_bind_buffer(program, 0, 0, 0, numbers, sizeof numbers) ||
 *         spry_program_dispatch(program, 4, 1, 1))
 *         puts(spry_program_error(program));
 *     spry_program_destroy(program); */

/* One entry point of a module, and what it is to run on. Use each from one thread at a time. */
typedef struct spry_program spry_program;

typedef enum {
    SPRY_ENGINE_INTERPRETER = 0 /* slow, and checks every access */
} spry_engine;

/* Returns NULL when memory runs out. Destroying NULL does nothing. */
spry_program *spry_program_create(void);
void spry_program_destroy(spry_program *program);

/* Takes a module in any form that `spry_optimize` does, and keeps no pointer to it. The module is not
 * optimized. A NULL `entry_point` means the only one, or else "main". This forgets all that the functions
 * below have set; what they set lasts over any number of dispatches. */
spry_status spry_program_compile(spry_program *program, spry_engine engine, const void *input, size_t size,
                                 const char *entry_point);

/* Where the buffer variable of this name, or a nameless one with a block of this name, is bound. */
spry_status spry_program_find_buffer(spry_program *program, const char *name, uint32_t *set,
                                     uint32_t *binding);

/* Binds a storage or uniform buffer; `element` is 0 outside arrays of buffers. Here and below, `memory`
 * is used in place, and must last as long as dispatches use it. */
spry_status spry_program_bind_buffer(spry_program *program, uint32_t set, uint32_t binding, uint32_t element,
                                     void *memory, size_t size);

/* Lets the module reach `memory` by a buffer address, and gives that address. */
spry_status spry_program_map_memory(spry_program *program, void *memory, size_t size, uint64_t *address);

/* The bytes are copied. */
spry_status spry_program_set_push_constants(spry_program *program, const void *bytes, size_t size);

/* The constant takes as many of the low bits as it is wide. An id that the module lacks is ignored. */
spry_status spry_program_set_spec_constant(spry_program *program, uint32_t id, uint64_t bits);

/* A kernel's arguments: a value, which is copied; global or constant memory, or NULL; or local memory. */
spry_status spry_program_set_value_argument(spry_program *program, uint32_t index, const void *bytes,
                                            size_t size);
spry_status spry_program_set_buffer_argument(spry_program *program, uint32_t index, void *memory,
                                             size_t size);
spry_status spry_program_set_local_argument(spry_program *program, uint32_t index, size_t size);

/* A kernel's local size and global offset, each of 1 to 3 `dimensions`. A NULL offset is zero. */
spry_status spry_program_set_range(spry_program *program, uint32_t dimensions, const uint32_t *local_size,
                                   const uint64_t *global_offset);

/* A power of two up to 64. The interpreter's default is 32. */
spry_status spry_program_set_subgroup_size(spry_program *program, uint32_t size);

/* The most instructions that the interpreter lets one workgroup run, added up over its invocations.
 * The default is 200 million. */
spry_status spry_program_set_step_limit(spry_program *program, uint64_t steps);

/* Runs so many workgroups, and returns when they are done. After a failure, memory holds what was written
 * until then. */
spry_status spry_program_dispatch(spry_program *program, uint32_t x, uint32_t y, uint32_t z);

/* One line, "PLACE: CAUSE" without a newline, if the latest call failed; else "". */
const char *spry_program_error(const spry_program *program);

/* Whole lines starting "warning: " on the latest dispatch, or "". Valid until the next dispatch or
 * compile. */
const char *spry_program_log(const spry_program *program);

#ifdef __cplusplus
}
#endif

#endif
