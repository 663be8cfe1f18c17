#include "runtime/device.h"

#include <stdlib.h>

spry_device *spry_device_create(uint32_t threads) {
    spry_device *const device = threads <= MOST_THREADS ? calloc(1, sizeof *device) : NULL;
    if (!device)
        return NULL;
    device->threads = threads ? threads : os_processor_count();
    device->pool = create_pool();
    device->lock = os_create_lock();
    device->addresses.lock = os_create_lock();
    if (device->pool && device->lock && device->addresses.lock)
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
    free_address_space(&device->addresses);
    free(device);
}

/* ---- Scratch memory ---- */

Scratch *borrow_scratch(spry_device *device) {
    os_lock(device->lock);
    Scratch *scratch = device->idle;
    if (scratch)
        device->idle = scratch->next;
    else if ((scratch = calloc(1, sizeof *scratch)))
        scratch->number = device->scratch_count++;
    os_unlock(device->lock);
    return scratch;
}

void return_scratch(spry_device *device, Scratch *scratch) {
    tidy_scratch(scratch);
    os_lock(device->lock);
    scratch->next = device->idle;
    device->idle = scratch;
    os_unlock(device->lock);
}

/* ---- Addresses ---- */

spry_status spry_device_map_memory(spry_device *device, void *memory, size_t size, uint64_t *address) {
    return map_memory(&device->addresses, (spry_memory){memory, size}, address);
}

void spry_device_unmap_memory(spry_device *device, uint64_t address) {
    unmap_memory(&device->addresses, address);
}
