/* What one thread keeps from dispatch to dispatch, so that a small one asks the system for nothing. */
#ifndef SPRY_RUNTIME_SCRATCH_H
#define SPRY_RUNTIME_SCRATCH_H

#include "base/context.h"

/* How long a workgroup of some code took, the last time. It is only a hint. */
typedef struct {
    uintptr_t code;
    uint64_t nanoseconds;
} Pace;

enum { PACE_BITS = 8 };

/* A zeroed one is ready. */
typedef struct Scratch {
    struct Scratch *next; /* among a device's idle ones */
    Context context;      /* of the dispatch that the thread has started */
    uint8_t *block;
    size_t block_size;
    Pace paces[1 << PACE_BITS];
} Scratch;

/* So many zeros, which last until the next call. NULL if there is no memory. */
uint8_t *zeroed_block(Scratch *scratch, uint64_t size);

/* The entry for some code, which may still be that of other code. */
Pace *pace_entry(Scratch *scratch, uintptr_t code);

/* Ends a dispatch, and returns to the system what only a large one needs. */
void tidy_scratch(Scratch *scratch);

/* Returns all of its memory. */
void empty_scratch(Scratch *scratch);

#endif
