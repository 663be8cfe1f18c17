/* What the files behind spry/program.h share. */
#ifndef SPRY_API_PROGRAM_H
#define SPRY_API_PROGRAM_H

#include "codegen/codegen.h"
#include "codegen/front.h"
#include "opt/optimizer.h"
#include "runtime/native.h"
#include "target/r600/decode.h"
#include "target/targets.h"

enum { LONGEST_NAME = 100 };

typedef struct {
    Settings optimizer;
    CodegenSettings codegen;
    bool has_level;              /* one was asked for by name */
    char name[LONGEST_NAME + 1]; /* for an object's symbols, or "" */
} ProgramOptions;

/* One compilation, and all that it made. */
typedef struct {
    Context context;
    bool is_ready;       /* to be dispatched, with the settings as they are */
    Optimizer optimizer; /* its counters and its log */
    FrontResult front;
    Codegen codegen;
    VECTOR(Statistic) statistics;

    /* What is run, by engine. */
    const Module *module;
    const Instruction *entry_point;
    NativeCode native;
    const R600Decoded *r600;
} Build;

typedef struct {
    const char *device;                                /* NULL for the host's processor */
    bool (*is_object)(const void *input, size_t size); /* NULL if it takes only SPIR-V */
    uint64_t first_address, address_step;              /* of mapped memory */
    void (*prepare)(spry_program *program);            /* fails in the build's context */
    void (*dispatch)(spry_program *program);           /* fails in `scratch` */
} Engine;

struct spry_program {
    ProgramOptions options;
    uint32_t threads;
    Pool *pool;

    Context context;      /* holds the input and the launch, and the latest failure */
    const Engine *engine; /* NULL until a module is compiled */
    bool lacks_processor; /* the engine stands in for the native one */
    Span input;
    const char *entry_name; /* or NULL */
    Launch launch;          /* has no module if the input is an object file */
    uint32_t argument_count;
    bool has_subgroup_size;

    Build build;
    Context scratch; /* of one call that prepares, dispatches or emits */
    Text log;
};

/* Replaces all the options. */
void parse_program_options(Context *context, const char *const *words, size_t count, ProgramOptions *options);

/* The engine that runs this input when `engine` is asked for. Fails if there is none. */
const Engine *find_engine(spry_program *program, spry_engine engine);

/* Compiles for a target, in the build's context. */
Span emit_for_target(spry_program *program, const char *target, spry_file file);

#endif
