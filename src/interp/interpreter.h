/* The reference interpreter: runs a compute shader or an OpenCL kernel straight from the IR, and in a
 * made-up world (world.h) an entry point of any stage. */
#ifndef SPRY_INTERP_INTERPRETER_H
#define SPRY_INTERP_INTERPRETER_H

#include "base/text.h"
#include "ir/launch.h"
#include "ir/names.h"
#include "ir/spec_value.h"

enum {
    MOST_INVOCATIONS = 1024, /* in a workgroup */
    LARGEST_SUBGROUP = 64
};

typedef struct World World;

/* What is interpreted. Nothing of it is changed but the world. */
typedef struct {
    const Module *module;
    const Instruction *entry_point; /* OpEntryPoint */
    VECTOR(SpecValue) specializations;
    uint32_t subgroup_size;
    uint32_t array_length; /* in the signature, of an array of descriptors that states none */
    bool finds_races;      /* on workgroup memory, as warnings */
    World *world; /* if not NULL, it takes the place of all memory of a launch, and one workgroup runs */
} Interpreted;

/* Runs every workgroup, and appends warnings to `log`. */
void interpret(Context *context, const Interpreted *code, const Launch *launch, Text *log);

/* What a launch must give to code that has no world. */
Signature interpreted_signature(Context *context, const Interpreted *code);

#endif
