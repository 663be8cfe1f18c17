/* The reference interpreter: runs a compute shader or an OpenCL kernel straight from the IR, and in a
 * made-up world (world.h) an entry point of any stage. */
#ifndef SPRY_INTERP_INTERPRETER_H
#define SPRY_INTERP_INTERPRETER_H

#include "base/text.h"
#include "ir/names.h"
#include "ir/spec_value.h"

enum {
    MOST_INVOCATIONS = 1024, /* in a workgroup */
    LARGEST_SUBGROUP = 64,
    MAPPING_SHIFT = 40 /* mapping number N has the address (N + 1) << MAPPING_SHIFT */
};

typedef struct {
    void *bytes;
    size_t size;
} Span;

typedef struct {
    uint32_t set, binding, element;
    Span memory;
} Binding;

typedef enum { ARGUMENT_MISSING, ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL } ArgumentKind;

typedef struct {
    ArgumentKind kind;
    Span memory; /* local memory has a size alone */
} KernelArgument;

typedef struct World World;

/* All that one dispatch depends on. */
typedef struct {
    const Module *module;
    const Instruction *entry_point; /* OpEntryPoint */
    VECTOR(Binding) bindings;
    VECTOR(SpecValue) specializations;
    VECTOR(Span) mappings; /* memory that is reached by its address */
    Span push_constants;
    KernelArgument *arguments; /* one for each parameter of the entry point */
    uint32_t dimensions;       /* 0 leaves the local size to the module */
    uint32_t local_size[3];
    uint64_t global_offset[3];
    uint32_t groups[3];
    uint32_t subgroup_size;
    uint64_t step_limit;
    World *world; /* if not NULL, it takes the place of all memory above, and one workgroup runs */
} Launch;

/* Runs every workgroup, and appends warnings to `log`. The module is not changed. */
void interpret(Context *context, const Launch *launch, Text *log);

#endif
