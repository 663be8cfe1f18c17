/* Running many kernels on one set of threads, and one kernel from many threads.
 *
 * A program compiles a kernel, which any device then runs. Kernels and devices may be shared between threads
 * without locking, until they are destroyed. */
#ifndef SPRY_DEVICE_H
#define SPRY_DEVICE_H

#include "spry/program.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Threads, their working memory, and one space of buffer addresses. */
typedef struct spry_device spry_device;

/* The code of one entry point for one engine. It never changes, and holds nothing of the compiler. */
typedef struct spry_kernel spry_kernel;

/* A storage or uniform buffer; `element` is 0 outside arrays of buffers. */
typedef struct {
    uint32_t set, binding, element;
    spry_memory memory;
} spry_binding;

typedef enum {
    SPRY_ARGUMENT_MISSING = 0,
    SPRY_ARGUMENT_VALUE = 1,
    SPRY_ARGUMENT_BUFFER = 2, /* global or constant memory, or NULL */
    SPRY_ARGUMENT_LOCAL = 3   /* has a size alone */
} spry_argument_kind;

/* One of an OpenCL kernel's. */
typedef struct {
    spry_argument_kind kind;
    spry_memory memory;
} spry_argument;

/* One run. Start from zeros, and set what is needed. Nothing of it is kept afterwards. */
typedef struct {
    uint32_t groups[3];      /* how many workgroups */
    uint32_t first_group[3]; /* the id of the first, as in vkCmdDispatchBase */

    /* Each at most once, in any order; that of `spry_kernel_binding` is the quickest. Spare ones are ignored.
     */
    const spry_binding *bindings;
    size_t binding_count;
    const void *push_constants;
    size_t push_size;

    const spry_argument *arguments;
    size_t argument_count;
    uint64_t global_offset[3];

    uint32_t threads;    /* as for `spry_program_set_threads`; 0 takes the device's number */
    uint64_t step_limit; /* as for `spry_program_set_step_limit`; 0 takes the default */

    /* Called on the dispatching thread with each warning and SPRY_OK, and last with the cause of a failure
     * and its status. The line has no newline, and lasts for the call. It may be NULL. */
    void (*on_message)(void *data, spry_status status, const char *line);
    void *message_data;

    /* Like `bindings`, in the order of `spry_kernel_image`. */
    const spry_image_binding *images;
    size_t image_count;

    /* A buffer may be shorter than its block, as in Vulkan. What it lacks is out of range. */
    bool takes_short_buffers;

    /* As with Vulkan's robustBufferAccess: the interpreter only warns of an access outside a buffer, and goes
     * on as native code does. */
    bool has_robust_buffers;

    /* The simulator adds to this the instructions that it runs, over all invocations. It may be NULL. */
    uint64_t *executed;

    /* Called on the dispatching thread, with `message_data`, before a variant runs in place of the kernel's
     * own code. The time is 0 unless this dispatch had to compile it. The variant lasts for the call. It may
     * be NULL. */
    void (*on_variant)(void *data, const spry_kernel *variant, uint64_t compile_nanoseconds);
} spry_dispatch;

/* A dispatch runs on up to `threads`, the caller's included, unless it says otherwise; 0 is one for each
 * processor that the process may keep busy. They start when first needed. Returns NULL when memory runs out,
 * or for over 1,024 threads. */
spry_device *spry_device_create(uint32_t threads);

/* No dispatch may be running on it, and no program may still have it. Destroying NULL does nothing. */
void spry_device_destroy(spry_device *device);

/* Lets every kernel that runs on the device reach `memory` by a buffer address, and gives that address, which
 * is the same for all engines. SPRY_INVALID_OPTION for a size at NULL, or of 1 TiB or more. */
spry_status spry_device_map_memory(spry_device *device, void *memory, size_t size, uint64_t *address);

/* Later dispatches no longer reach the memory, and its address may be given out again. An address that
 * `spry_device_map_memory` did not give is ignored. */
void spry_device_unmap_memory(spry_device *device, uint64_t address);

/* Runs the workgroups, and returns when they are done. After a failure, memory holds what was written until
 * then. */
spry_status spry_device_dispatch(spry_device *device, const spry_kernel *kernel,
                                 const spry_dispatch *dispatch);

/* Has the program run on this device, and map memory there, in place of one of its own; NULL goes back to
 * that. It lasts over `spry_program_compile`, and fails while the program has mapped memory. */
spry_status spry_program_set_device(spry_program *program, spry_device *device);

/* Prepares the program, and hands its code to the caller. The kernel has the program's options, spec
 * constants, local size and subgroup size, and nothing else of it: the program may be destroyed, or compile
 * another module. */
spry_status spry_program_make_kernel(spry_program *program, spry_kernel **kernel);

/* No dispatch may be running it. Destroying NULL does nothing. */
void spry_kernel_destroy(spry_kernel *kernel);

/* Buffer number `index` of those that the code uses, with the least size that it takes and NULL for its
 * bytes; false past the last. Variables that share a buffer may each list it. An array of unknown length has
 * the elements of `spry_program_set_array_length`, of which only the first must be bound. */
bool spry_kernel_binding(const spry_kernel *kernel, size_t index, spry_binding *binding);

/* The same for images, texel buffers and samplers, with NULL for both pointers. */
bool spry_kernel_image(const spry_kernel *kernel, size_t index, spry_image_binding *binding);

/* As `spry_program_statistic`, for this code and none of its variants. */
bool spry_kernel_statistic(const spry_kernel *kernel, size_t index, const char **name, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
