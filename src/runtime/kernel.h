/* A kernel, and the engines that make and run one. */
#ifndef SPRY_RUNTIME_KERNEL_H
#define SPRY_RUNTIME_KERNEL_H

#include "runtime/build.h"
#include "runtime/device.h"

/* One dispatch, on the stack of the thread that started it. It fails in the scratch's context. */
typedef struct {
    spry_device *device;
    const spry_kernel *kernel;
    Scratch *scratch;
    Launch launch;
    Text log;                         /* lines of warnings */
    const spry_image_binding *images; /* for native code, in the order of the signature */
    spry_kernel *passing_variant;     /* that no kernel keeps, or NULL */
} Run;

typedef struct {
    const char *(*name)(void);
    uint64_t step_limit; /* by default */

    /* Gives the kernel its code and its signature, with no pointer into the build. It fails in the build's
     * context or the kernel's. */
    void (*build)(Build *build, spry_kernel *kernel);
    void (*run)(Run *run);
} Engine;

extern const Engine interpreter_engine, native_engine, simulator_engine;

/* The interpreter in place of native code, where the processor cannot run that. */
extern const Engine stand_in_engine;

enum { DEFAULT_STEP_LIMIT = 200000000 };

typedef struct Kept Kept;
typedef struct Variants Variants;

/* Once it is made, nothing writes to it, though it may gain variants. */
struct spry_kernel {
    const Engine *engine;
    const void *code; /* the engine's own description */
    Signature signature;
    uint32_t dimensions, local_size[3]; /* as they were requested */
    bool uses_addresses;
    const Statistic *statistics;
    uint32_t statistic_count;

    /* What it owns. Native code leaves the context empty, since its first chunk outweighs most kernels. */
    Kept *kept;
    const char *log;    /* what the back end said of a variant, for the dispatch that asked for it; or NULL */
    Variants *variants; /* or NULL */
    Context context;
    void *pages; /* executable, and never writable at the same time */
    size_t pages_size;
};

/* The engine that runs this input when `engine` is asked for. Fails if there is none. */
const Engine *find_engine(Context *context, spry_engine engine, spry_memory input);

/* Carries out a build that has been started. NULL if that fails, with the cause in the build's context. */
spry_kernel *build_kernel(Build *build, const Engine *engine);

/* A copy that lasts as long as the kernel, followed by `padding` zeros. */
void *keep_in_kernel(spry_kernel *kernel, const void *bytes, size_t size, size_t padding);
void keep_signature(spry_kernel *kernel, const Signature *signature);

#endif
