/* From a module's bytes to the IR that an engine takes, by the same way into the pipeline as `spry opt`. */
#ifndef SPRY_SPECIALIZE_FINISH_H
#define SPRY_SPECIALIZE_FINISH_H

#include "ir/spec_value.h"
#include "opt/optimizer.h"
#include "spirv/assembly.h"

typedef struct {
    Context *context;
    const void *input; /* in any form that load_binary takes; it must last as long as the result */
    size_t size;
    const Settings *settings;
    Optimizer *report; /* is given the optimizer's counters and log */
} FinishRequest;

/* Freezes every spec constant, at one of `values` or else at its default, and optimizes for a compiler that
 * no driver follows. */
Module *finish_for_back_end(FinishRequest request, const Costs *costs, const SpecValue *values,
                            uint32_t count);

/* What `spry opt` would write. Spec constants stay. */
Binary finish_for_interpreter(FinishRequest request);

#endif
