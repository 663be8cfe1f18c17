/* A device: a pool of threads, scratch memory for those that call, and the space of buffer addresses. */
#ifndef SPRY_RUNTIME_DEVICE_H
#define SPRY_RUNTIME_DEVICE_H

#include "base/os.h"
#include "ir/launch.h"
#include "runtime/pool.h"

enum { MOST_THREADS = 1024 };

/* 4 GiB of addresses. A larger mapping takes several in a row, and the first has all of its memory. */
typedef struct {
    spry_memory memory;
    enum { SLOT_FREE, SLOT_FIRST, SLOT_LATER } use;
} AddressSlot;

struct spry_device {
    uint32_t threads; /* of a dispatch that does not say */
    Pool *pool;

    OsLock *lock; /* over all that follows */
    Scratch *idle;
    AddressSlot *slots; /* from FIRST_MAPPED_SLOT, up to the last in use */
    uint32_t slot_count, slot_capacity;
};

/* For the calling thread alone, until it is returned. NULL if there is no memory. */
Scratch *borrow_scratch(spry_device *device);
void return_scratch(spry_device *device, Scratch *scratch);

/* Whether there can be a buffer of this place and size. */
bool can_be_buffer(spry_memory memory);

/* Changes the memory at an address that is mapped. It keeps the address unless it needs more slots. */
spry_status remap_memory(spry_device *device, spry_memory memory, uint64_t *address);

/* Gives the launch a copy of what is mapped now. */
void copy_mappings(Context *context, spry_device *device, Launch *launch);

#endif
