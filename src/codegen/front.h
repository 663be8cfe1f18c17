/* What every target's compile starts with: from a finished module to lowered machine IR. */
#ifndef SPRY_CODEGEN_FRONT_H
#define SPRY_CODEGEN_FRONT_H

#include "codegen/interface.h"
#include "ir/module.h"

typedef struct {
    Module *module;          /* optimized, and with every spec constant frozen */
    const char *entry_point; /* NULL for the only one, or else "main"; "*" for the first of all */
    uint32_t local_size[3];  /* zeros leave it to the module; one that the module contradicts is an error */
    spry_float_mode float_mode;
    const MirTarget *target;
    Words premises;        /* as in interface.h; with none, lowering guesses */
    uint32_t array_length; /* as in interface.h */
} FrontRequest;

typedef struct {
    FrontRequest request;
    const Instruction *entry_point;
    MirFunction *function; /* as lower/lower.h describes it */
    MirInterface interface;
} FrontResult;

/* Lowers one entry point. */
void run_front_end(const FrontRequest *request, FrontResult *result);

static inline bool names_every_entry_point(const char *name) {
    return name && strcmp(name, "*") == 0;
}

/* Replaces the result's function and interface by those of the module's next entry point, if there is one. */
bool lower_next_entry_point(FrontResult *result);

/* The OpEntryPoint that `name` stands for, as in a request. Fails unless it is a compute shader or a kernel.
 */
Instruction *find_compute_entry_point(const Module *module, const char *name);

#endif
