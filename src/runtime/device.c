#include "runtime/device.h"

#include <stdlib.h>

enum { BUFFER_SIZE_BITS = 40, MOST_SLOTS = 1 << 24 };

spry_device *spry_device_create(uint32_t threads) {
    spry_device *const device = threads <= MOST_THREADS ? calloc(1, sizeof *device) : NULL;
    if (!device)
        return NULL;
    device->threads = threads ? threads : os_processor_count();
    device->pool = create_pool();
    device->lock = os_create_lock();
    if (device->pool && device->lock)
        return device;
    spry_device_destroy(device);
    return NULL;
}

void spry_device_destroy(spry_device *device) {
    if (!device)
        return;
    destroy_pool(device->pool);
    while (device->idle) {
        Scratch *const scratch = device->idle;
        device->idle = scratch->next;
        empty_scratch(scratch);
        free(scratch);
    }
    os_destroy_lock(device->lock);
    free(device->slots);
    free(device);
}

/* ---- Scratch memory ---- */

Scratch *borrow_scratch(spry_device *device) {
    os_lock(device->lock);
    Scratch *const scratch = device->idle;
    if (scratch)
        device->idle = scratch->next;
    os_unlock(device->lock);
    return scratch ? scratch : calloc(1, sizeof *scratch);
}

void return_scratch(spry_device *device, Scratch *scratch) {
    tidy_scratch(scratch);
    os_lock(device->lock);
    scratch->next = device->idle;
    device->idle = scratch;
    os_unlock(device->lock);
}

/* ---- Addresses ---- */

bool can_be_buffer(spry_memory memory) {
    return (memory.bytes || !memory.size) && !((uint64_t)memory.size >> BUFFER_SIZE_BITS);
}

/* The address just past the end is still the mapping's own. */
static uint32_t slots_needed(spry_memory memory) {
    return (uint32_t)((uint64_t)memory.size >> SLOT_SHIFT) + 1;
}

/* The slot at which a mapping with this address starts, or NULL. */
static AddressSlot *first_slot(const spry_device *device, uint64_t address) {
    const uint64_t index = (address >> SLOT_SHIFT) - FIRST_MAPPED_SLOT;
    return index < device->slot_count && address == mapping_address((uint32_t)index) &&
                   device->slots[index].use == SLOT_FIRST
               ? &device->slots[index]
               : NULL;
}

/* The first of so many free slots in a row. Those past the last are all free. */
static uint32_t find_free_slots(const spry_device *device, uint32_t count) {
    uint32_t first = 0;
    for (uint32_t index = 0; index < device->slot_count && index < first + count; index++)
        if (device->slots[index].use != SLOT_FREE)
            first = index + 1;
    return first;
}

static bool reserve_slots(spry_device *device, uint32_t count) {
    if (count <= device->slot_capacity)
        return true;
    AddressSlot *const slots =
        count <= MOST_SLOTS ? realloc(device->slots, 2 * sizeof(AddressSlot) * count) : NULL;
    if (slots) {
        device->slots = slots;
        device->slot_capacity = 2 * count;
    }
    return slots;
}

spry_status spry_device_map_memory(spry_device *device, void *memory, size_t size, uint64_t *address) {
    const spry_memory mapped = {memory, size};
    if (!can_be_buffer(mapped))
        return SPRY_INVALID_OPTION;
    os_lock(device->lock);
    const uint32_t first = find_free_slots(device, slots_needed(mapped));
    const uint32_t end = first + slots_needed(mapped);
    const bool has_room = reserve_slots(device, end);
    if (has_room) {
        device->slots[first] = (AddressSlot){mapped, SLOT_FIRST};
        for (uint32_t index = first + 1; index < end; index++)
            device->slots[index] = (AddressSlot){.use = SLOT_LATER};
        device->slot_count = end > device->slot_count ? end : device->slot_count;
        *address = mapping_address(first);
    }
    os_unlock(device->lock);
    return has_room ? SPRY_OK : SPRY_OUT_OF_MEMORY;
}

void spry_device_unmap_memory(spry_device *device, uint64_t address) {
    os_lock(device->lock);
    AddressSlot *slot = first_slot(device, address);
    if (slot) {
        do
            *slot++ = (AddressSlot){.use = SLOT_FREE};
        while (slot < device->slots + device->slot_count && slot->use == SLOT_LATER);
        while (device->slot_count && device->slots[device->slot_count - 1].use == SLOT_FREE)
            device->slot_count--;
    }
    os_unlock(device->lock);
}

spry_status remap_memory(spry_device *device, spry_memory memory, uint64_t *address) {
    const uint64_t earlier = *address;
    os_lock(device->lock);
    AddressSlot *const slot = first_slot(device, earlier);
    const bool fits = slot && slots_needed(memory) <= slots_needed(slot->memory);
    if (fits)
        slot->memory = memory;
    os_unlock(device->lock);
    const spry_status status =
        fits ? SPRY_OK : spry_device_map_memory(device, memory.bytes, memory.size, address);
    if (*address != earlier)
        spry_device_unmap_memory(device, earlier);
    return status;
}

/* Allocating may fail, and so is done without the lock. What is mapped meanwhile is no concern of this
 * launch. */
void copy_mappings(Context *context, spry_device *device, Launch *launch) {
    os_lock(device->lock);
    uint32_t count = device->slot_count;
    os_unlock(device->lock);
    RESERVE(context, launch->mappings, count);
    os_lock(device->lock);
    count = count < device->slot_count ? count : device->slot_count;
    for (uint32_t index = 0; index < count; index++)
        launch->mappings.items[index] = device->slots[index].memory;
    os_unlock(device->lock);
    launch->mappings.count = count;
}
