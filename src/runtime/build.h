/* One compilation: from a module's bytes to lowered code that a target takes on. */
#ifndef SPRY_RUNTIME_BUILD_H
#define SPRY_RUNTIME_BUILD_H

#include "ir/spec_value.h"
#include "opt/optimizer.h"
#include "spirv/assembly.h"
#include "target/targets.h"

enum { LONGEST_NAME = 100 };

typedef struct {
    Settings optimizer;
    CodegenSettings codegen;
    bool has_level;              /* one was asked for by name */
    char name[LONGEST_NAME + 1]; /* for an object's symbols, or "" */
} BuildOptions;

/* All that the code depends on. */
typedef struct {
    spry_memory input;
    const char *entry_name; /* or NULL */
    const BuildOptions *options;
    VECTOR(SpecValue) specializations;
    uint32_t dimensions; /* 0 leaves the local size to the module */
    uint32_t local_size[3];
    uint32_t subgroup_size;     /* 0 leaves it to the engine or the target */
    uint32_t array_length;      /* of an array of descriptors that states none */
    Words premises;             /* of a variant, as codegen/interface.h has them */
    MirAssumptions assumptions; /* likewise */
} BuildRequest;

/* All that it makes lives in its context, where it also fails. Even then the two logs have what was said. */
typedef struct {
    Context context;
    const BuildRequest *request;
    Optimizer optimizer; /* its counters and its log */
    FrontResult front;
    Codegen codegen;
    MirAssumptions assumptions; /* that native code makes */
    VECTOR(Statistic) statistics;
} Build;

/* Forgets the last one, and keeps its memory. */
void start_build(Build *build, const BuildRequest *request);

/* Fails if the request is for all entry points. */
void require_one_entry_point(Build *build);

/* Fails where it is beyond the reader too. */
Module *read_whole_module(Context *context, const Binary *binary);

/* Whether the module can make a pointer from a buffer address. */
bool can_use_addresses(const Module *module);

/* The module as it is given, or if a level was named as `spry opt` would write it. */
Binary build_for_interpreter(Build *build);

CpuRoutine build_routine(Build *build, const CpuTarget *cpu);
Text build_file(Build *build, const Target *target, spry_file file);

#endif
