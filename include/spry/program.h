/* Running compute shaders and OpenCL kernels, and compiling them to files.
 *
 *     spry_program *program = spry_program_create();
 *     if (spry_program_compile(program, SPRY_ENGINE_NATIVE, bytes, byte_count, "main") ||
 *         spry_program_bind_buffer(program, 0, 0, 0, numbers, sizeof numbers) ||
 *         spry_program_dispatch(program, 4, 1, 1))
 *         puts(spry_program_error(program));
 *     spry_program_destroy(program); */
#ifndef SPRY_PROGRAM_H
#define SPRY_PROGRAM_H

#include "spry/image.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One entry point of a module, and what it is to run on. Use each from one thread at a time. */
typedef struct spry_program spry_program;

typedef enum {
    SPRY_ENGINE_INTERPRETER = 0, /* slow, and reports whatever is undefined */
    SPRY_ENGINE_NATIVE = 1,      /* x86-64 with AVX2, or AArch64; else the interpreter, with a warning */
    SPRY_ENGINE_R600 = 2         /* a simulator of AMD's Evergreen, which also takes an ELF object */
} spry_engine;

typedef enum {
    SPRY_FILE_OBJECT = 0, /* ELF */
    SPRY_FILE_HEADER = 1, /* C, for calling the object */
    SPRY_FILE_LISTING = 2
} spry_file;

/* Returns NULL when memory runs out. Destroying NULL does nothing. */
spry_program *spry_program_create(void);
void spry_program_destroy(spry_program *program);

/* Replaces the options, which are spelled as for `spry run`: -O, -Os, -O0, --fast-math, --strict-float,
 * --unchecked, --aggressive-ext-opt, --paired-ports, --remarks, --verify, --disable=A,B, --print-before=A,B,
 * --print-after=A,B and, for an object's symbols, --name=NAME. The interpreter runs a module as it is given
 * unless a level is named; for all else the default is -O. With --unchecked, a buffer access out of
 * range may corrupt or crash the process. */
spry_status spry_program_set_options(spry_program *program, const char *const *options, size_t count);

/* The most threads that native code runs on, the caller's included. The default, 0, is one a processor. */
spry_status spry_program_set_threads(spry_program *program, uint32_t count);

/* Reads a module in any form that `spry_optimize` does, and keeps no pointer to it. A NULL `entry_point`
 * means the only one, or else "main"; "*" means all, and is only for emitting r600 code. This forgets all
 * that the functions below have set; what they set lasts over any number of dispatches. Code is made when it
 * is first needed, and again after a change to the options, a spec constant or the local size. */
spry_status spry_program_compile(spry_program *program, spry_engine engine, const void *input, size_t size,
                                 const char *entry_point);

/* Where the buffer variable of this name, or a nameless one with a block of this name, is bound. */
spry_status spry_program_find_buffer(spry_program *program, const char *name, uint32_t *set,
                                     uint32_t *binding);

/* Binds a storage or uniform buffer; `element` is 0 outside arrays of buffers. Here and below, `memory`
 * is used in place, and must last as long as dispatches use it. */
spry_status spry_program_bind_buffer(spry_program *program, uint32_t set, uint32_t binding, uint32_t element,
                                     void *memory, size_t size);

/* Binds an image, a texel buffer, a sampler, or an image with its sampler. The two descriptions are copied,
 * and the texels are not. `spry_program_find_buffer` finds these variables by name too. */
spry_status spry_program_bind_image(spry_program *program, const spry_image_binding *binding);

/* The format that the module declares for the image variable there, or NULL. */
const spry_texel_format *spry_program_image_format(const spry_program *program, uint32_t set,
                                                   uint32_t binding);

/* Lets the module reach `memory` by a buffer address, and gives that address. */
spry_status spry_program_map_memory(spry_program *program, void *memory, size_t size, uint64_t *address);

/* The bytes are copied. */
spry_status spry_program_set_push_constants(spry_program *program, const void *bytes, size_t size);

/* The constant takes as many of the low bits as it is wide. An id that the module lacks is ignored. */
spry_status spry_program_set_spec_constant(spry_program *program, uint32_t id, uint64_t bits);

/* SPRY_INVALID_OPTION if the module lacks a spec constant with this id. */
spry_status spry_program_find_spec_constant(spry_program *program, uint32_t id);

/* A kernel's arguments: a value, which is copied; global or constant memory, or NULL; or local memory. */
spry_status spry_program_set_value_argument(spry_program *program, uint32_t index, const void *bytes,
                                            size_t size);
spry_status spry_program_set_buffer_argument(spry_program *program, uint32_t index, void *memory,
                                             size_t size);
spry_status spry_program_set_local_argument(spry_program *program, uint32_t index, size_t size);

/* A kernel's local size and global offset, each of 1 to 3 `dimensions`. A NULL offset is zero. */
spry_status spry_program_set_range(spry_program *program, uint32_t dimensions, const uint32_t *local_size,
                                   const uint64_t *global_offset);

/* A power of two up to 64. The interpreter's default is 32, and native code has only 8. */
spry_status spry_program_set_subgroup_size(spry_program *program, uint32_t size);

/* How many elements an array of buffers, images or samplers has where the module does not say: up to 4,096,
 * and by default 64. */
spry_status spry_program_set_array_length(spry_program *program, uint32_t length);

/* The most instructions that the interpreter or the simulator lets one workgroup run, added up over its
 * invocations. The default is 200 million. Native code has no limit. */
spry_status spry_program_set_step_limit(spry_program *program, uint64_t steps);

/* Makes the code now, which the next dispatch would otherwise do. */
spry_status spry_program_prepare(spry_program *program);

/* Runs so many workgroups, and returns when they are done. After a failure, memory holds what was written
 * until then. */
spry_status spry_program_dispatch(spry_program *program, uint32_t x, uint32_t y, uint32_t z);

/* The name of target number `index`, such as "x86-64", or NULL past the last. */
const char *spry_target_name(size_t index);

/* Compiles for a target, whatever the engine and this machine are. The file's bytes, like the log, are valid
 * until the next call that compiles, prepares, dispatches or emits. */
spry_status spry_program_emit(spry_program *program, const char *target, spry_file file, const void **bytes,
                              size_t *size);

/* What dispatches run on: "interpreter", "x86-64", "aarch64" or "Evergreen simulator". It is "" without a
 * module. */
const char *spry_program_device(const spry_program *program);

/* Statistic number `index` of the code that was made last; false past the last. Names are static strings:
 * "PASS.COUNTER" for what a pass did, and "code.COUNTER" for what the result holds. After a dispatch on the
 * simulator the last is "run.instructions", those that it ran, over all invocations. */
bool spry_program_statistic(const spry_program *program, size_t index, const char **name, uint64_t *value);

/* One line, "PLACE: CAUSE" without a newline, if the latest call failed; else "". */
const char *spry_program_error(const spry_program *program);

/* Whole lines of text on the latest call that prepared, dispatched or emitted, or "": those starting
 * "warning: " or "remark: ", and printed code. */
const char *spry_program_log(const spry_program *program);

#ifdef __cplusplus
}
#endif

#endif
