/* What every target's compile starts with: from a module's bytes to lowered machine IR. */
#ifndef SPRY_CODEGEN_FRONT_H
#define SPRY_CODEGEN_FRONT_H

#include "codegen/interface.h"
#include "opt/optimizer.h"
#include "specialize/specialize.h"

typedef struct {
    const void *input; /* in any form that load_binary takes; it must last as long as the result */
    size_t size;
    const char *entry_point; /* NULL for the only one, or else "main"; "*" for the first of all */
    const SpecValue *spec_values;
    uint32_t spec_count;
    uint32_t local_size[3];   /* zeros leave it to the module; one that the module contradicts is an error */
    const Settings *settings; /* the optimizer's */
    const MirTarget *target;
} FrontRequest;

typedef struct {
    MirFunction *function; /* as lower/lower.h describes it */
    MirInterface interface;
    Optimizer optimizer; /* its counters and its log */
    const Instruction *entry_point;
    uint32_t local_size[3]; /* as requested */
} FrontResult;

/* Reads, specializes, optimizes and lowers one entry point. After a failure the optimizer's log still holds
 * what was written until then. */
void run_front_end(Context *context, const FrontRequest *request, FrontResult *result);

static inline bool names_every_entry_point(const char *name) {
    return name && strcmp(name, "*") == 0;
}

/* Replaces the result's function and interface by those of the module's next entry point, if there is one. */
bool lower_next_entry_point(FrontResult *result);

/* The OpEntryPoint that `name` stands for, as in a request. Fails unless it is a compute shader or a kernel.
 */
Instruction *find_compute_entry_point(const Module *module, const char *name);

#endif
