/* The reference interpreter: runs a compute shader or an OpenCL kernel straight from the IR. */
#ifndef SPRY_INTERP_INTERPRETER_H
#define SPRY_INTERP_INTERPRETER_H

#include "base/text.h"
#include "ir/module.h"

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

typedef struct {
    uint32_t id;
    uint64_t bits;
} Specialization;

typedef enum { ARGUMENT_MISSING, ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL } ArgumentKind;

typedef struct {
    ArgumentKind kind;
    Span memory; /* local memory has a size alone */
} KernelArgument;

/* All that one dispatch depends on. */
typedef struct {
    const Module *module;
    const Instruction *entry_point; /* OpEntryPoint */
    VECTOR(Binding) bindings;
    VECTOR(Specialization) specializations;
    VECTOR(Span) mappings; /* memory that is reached by its address */
    Span push_constants;
    KernelArgument *arguments; /* one for each parameter of the entry point */
    uint32_t dimensions;       /* 0 leaves the local size to the module */
    uint32_t local_size[3];
    uint64_t global_offset[3];
    uint32_t groups[3];
    uint32_t subgroup_size;
    uint64_t step_limit;
} Launch;

enum { ENTRY_POINT_MODEL, ENTRY_POINT_FUNCTION, ENTRY_POINT_NAME };

/* Runs every workgroup, and appends warnings to `log`. The module is not changed. */
void interpret(Context *context, const Launch *launch, Text *log);

/* A copy of an instruction's OpName, or NULL if it has none or an empty one. */
const char *given_name(Context *context, const Instruction *instruction);

/* The OpName of a variable, or else that of the block it holds, or NULL. */
const char *variable_name(Context *context, const Instruction *variable);

#endif
