/* A dispatch as an engine is given it, and the checks of it against a signature. */
#ifndef SPRY_IR_LAUNCH_H
#define SPRY_IR_LAUNCH_H

#include "ir/signature.h"

/* Buffer addresses are made of slots of 4 GiB. Those before the first for mappings are an engine's own. */
enum { SLOT_SHIFT = 32, FIRST_MAPPED_SLOT = 1 << 15 };

static inline uint64_t mapping_address(uint32_t index) {
    return ((uint64_t)FIRST_MAPPED_SLOT + index) << SLOT_SHIFT;
}

typedef struct {
    spry_dispatch dispatch; /* with its defaults filled in */
    uint32_t dimensions;    /* 0 leaves the local size to the code */
    uint32_t local_size[3];
    VECTOR(spry_memory) mappings; /* by slot; empty where none starts */
} Launch;

/* What is bound there, or NULL. The search starts at `*cursor`, which is at first 0, and leaves it after the
 * find. */
const spry_binding *find_binding(const spry_dispatch *dispatch, const KernelBinding *wanted, size_t *cursor);

/* Each gives what the code wants, or fails with SPRY_INVALID_OPTION and the name of what is missing or does
 * not fit. */
spry_memory bound_memory(Context *context, const spry_dispatch *dispatch, const KernelBinding *wanted,
                         size_t *cursor);
spry_memory given_argument(Context *context, const spry_dispatch *dispatch, uint32_t index,
                           const KernelArgument *wanted);
const void *pushed_constants(Context *context, const spry_dispatch *dispatch, uint32_t size);

/* How many arguments there are, without those at the end that are missing. Fails if they are over `most`. */
uint32_t count_arguments(Context *context, const spry_dispatch *dispatch, uint32_t most);

#endif
