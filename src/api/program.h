/* What the files behind spry/program.h share. A program is a device, a kernel and a dispatch. */
#ifndef SPRY_API_PROGRAM_H
#define SPRY_API_PROGRAM_H

#include "runtime/kernel.h"

typedef struct {
    const char *name; /* or NULL */
    uint32_t set, binding;
    const spry_texel_format *format; /* that an image declares, or NULL */
} Declaration;

/* What a spry_image_binding points at. */
typedef struct {
    spry_image image;
    spry_sampler sampler;
} KeptImage;

typedef struct {
    const void *bytes;
    uint64_t address;
} Mapping;

/* All that `spry_program_compile` forgets. */
typedef struct {
    const Engine *engine; /* NULL until a module is compiled */
    BuildRequest request;

    /* What the module declares, since it is not kept as IR. */
    bool is_object;
    VECTOR(Declaration) variables;
    Words spec_ids;

    /* The next dispatch. */
    spry_dispatch dispatch;
    VECTOR(spry_binding) bindings;
    VECTOR(spry_image_binding) images;
    VECTOR(KeptImage *) kept_images;
    spry_memory push_constants;
    spry_argument *arguments;
    VECTOR(Mapping) mappings;

    VECTOR(Statistic) statistics;
    uint64_t executed; /* by the latest dispatch, if it was simulated */
    Text log;
} Loaded;

struct spry_program {
    BuildOptions options;
    uint32_t threads;
    spry_device *shared_device, *own_device; /* either may be NULL */

    Context context; /* holds what is loaded, and the latest failure */
    Loaded loaded;
    spry_kernel *kernel; /* NULL unless it fits the settings as they are */
    Build build;         /* has no memory once a kernel is made */
};

/* Starts a function that may fail. */
#define BEGIN_ANY_TIME(program)                         \
    do {                                                \
        (program)->context.error[0] = '\0';             \
        if (setjmp((program)->context.on_failure) != 0) \
            return (program)->context.status;           \
    } while (false)

/* The same, if it needs a compiled module. */
#define BEGIN(program)                                                                        \
    do {                                                                                      \
        BEGIN_ANY_TIME(program);                                                              \
        if (!(program)->loaded.engine)                                                        \
            fail(&(program)->context, SPRY_INVALID_OPTION, "program: no module is compiled"); \
    } while (false)

/* Replaces all the options. */
void parse_program_options(Context *context, const char *const *words, size_t count, BuildOptions *options);

/* Copies bytes, into the memory of an earlier copy if they fit. */
spry_memory keep_in_program(spry_program *program, spry_memory earlier, const void *bytes, size_t size);

/* Makes the kernel unless there is one, and starts a new log. */
void prepare_program(spry_program *program);

/* Takes what the program has mapped off its device. */
void unmap_program(spry_program *program);

#endif
