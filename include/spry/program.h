/* Running compute shaders and OpenCL kernels.
 *
 *     spry_program *program = spry_program_create();
 *     if (spry_program_compile(program, SPRY_ENGINE_INTERPRETER, bytes, byte_count, "main") ||
 *         spry_program_bind_buffer(program, 0, 0, 0, numbers, sizeof numbers) ||
 *         spry_program_dispatch(program, 4, 1, 1))
 *         puts(spry_program_error(program));
 *     spry_program_destroy(program); */
#ifndef SPRY_PROGRAM_H
#define SPRY_PROGRAM_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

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
