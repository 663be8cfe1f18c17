/* What one thread keeps from dispatch to dispatch, so that a small one asks the system for nothing. */
#ifndef SPRY_RUNTIME_SCRATCH_H
#define SPRY_RUNTIME_SCRATCH_H

#include "runtime/addresses.h"

/* How long a workgroup of some code took, the last time. It is only a hint. */
typedef struct {
    uintptr_t code;
    uint64_t nanoseconds;
} Pace;

enum { PACE_BITS = 8 };

/* A zeroed one is ready. */
typedef struct Scratch {
    struct Scratch *next; /* among a device's idle ones */
    uint32_t number;      /* among all that the device has for callers */
    Context context;      /* of the dispatch that the thread has started */
    AddressView addresses;
    uint8_t *block;
    size_t block_size;
    Pace paces[1 << PACE_BITS];
    uint64_t flow_start, flow_end; /* of the latest dispatches that followed one another closely */
} Scratch;

/* So many bytes, which last until the next call. They hold zeros, or what earlier dispatches of the device
 * left. NULL if there is no memory. */
uint8_t *working_block(Scratch *scratch, uint64_t size);

/* The entry for some code, which may still be that of other code. */
Pace *pace_entry(Scratch *scratch, uintptr_t code);

/* Ends a dispatch, and returns to the system what only a large one needs. */
void tidy_scratch(Scratch *scratch);

/* Returns all of its memory. */
void empty_scratch(Scratch *scratch);

#endif
