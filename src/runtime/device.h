/* A device: a pool of threads, scratch memory for those that call, and the space of buffer addresses. */
#ifndef SPRY_RUNTIME_DEVICE_H
#define SPRY_RUNTIME_DEVICE_H

#include "runtime/pool.h"

struct spry_device {
    uint32_t threads; /* of a dispatch that does not say */
    Pool *pool;

    AddressSpace addresses;

    OsLock *lock; /* over all that follows */
    Scratch *idle;
    uint32_t scratch_count;
};

/* For the calling thread alone, until it is returned. NULL if there is no memory. */
Scratch *borrow_scratch(spry_device *device);
void return_scratch(spry_device *device, Scratch *scratch);

#endif
