/* A device's space of buffer addresses, and the views of it that dispatches read without a lock.
 *
 * Each calling thread has a view of its own, which stays as it is while its dispatch runs. Before the next
 * one it catches up from a log of the slots that have changed. So neither mapping nor dispatching costs more
 * as mappings grow in number. */
#ifndef SPRY_RUNTIME_ADDRESSES_H
#define SPRY_RUNTIME_ADDRESSES_H

#include "base/os.h"
#include "codegen/simd/abi.h"
#include "ir/launch.h"

/* 4 GiB of addresses. A larger mapping takes several in a row, and the first has all of its memory. */
typedef struct {
    spry_memory memory;
    enum { SLOT_FREE, SLOT_FIRST, SLOT_LATER } use;
    uint32_t next_free; /* 1 + a slot, or 0 */
} AddressSlot;

typedef struct {
    OsLock *lock;       /* over all that follows */
    AddressSlot *slots; /* from FIRST_MAPPED_SLOT */
    uint32_t count, capacity;
    uint32_t first_free; /* 1 + a slot, or 0 */
    uint64_t version;    /* the number of changes so far */
    uint32_t *changes;   /* the slot of each of the latest `capacity`, as a ring */
} AddressSpace;

/* A zeroed one is ready. */
typedef struct {
    spry_memory *mappings; /* by slot; empty where none starts */
    SimdRegion *regions;   /* the same as SimdWorker.mappings wants it */
    uint32_t count, capacity;
    uint32_t large_count; /* of the slots that native code cannot reach */
    uint64_t version;
} AddressView;

/* Whether there can be a buffer of this place and size. */
bool can_be_buffer(spry_memory memory);

/* As spry_device_map_memory and spry_device_unmap_memory. */
spry_status map_memory(AddressSpace *space, spry_memory memory, uint64_t *address);
void unmap_memory(AddressSpace *space, uint64_t address);

/* Changes the memory at an address that is mapped. It keeps the address unless it needs more slots. */
spry_status remap_memory(AddressSpace *space, spry_memory memory, uint64_t *address);

/* Makes the view show what is mapped now. False if there is no memory. */
bool update_view(AddressView *view, AddressSpace *space);

void free_view(AddressView *view);
void free_address_space(AddressSpace *space);

#endif
