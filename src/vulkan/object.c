/* The host's memory, the objects made of it, and their private data. */
#include <stdlib.h>

#include "vulkan/driver.h"

enum { HOST_ALIGNMENT = 16 };

VkAllocationCallbacks choose_allocator(const VkAllocationCallbacks *given,
                                       const VkAllocationCallbacks *parent) {
    return given ? *given : parent ? *parent : (VkAllocationCallbacks){0};
}

void *host_resize(const VkAllocationCallbacks *allocator, void *memory, size_t size,
                  VkSystemAllocationScope scope) {
    if (!allocator->pfnAllocation)
        return realloc(memory, size);
    return memory ? allocator->pfnReallocation(allocator->pUserData, memory, size, HOST_ALIGNMENT, scope)
                  : allocator->pfnAllocation(allocator->pUserData, size, HOST_ALIGNMENT, scope);
}

void host_free(const VkAllocationCallbacks *allocator, void *memory) {
    if (!allocator->pfnFree)
        free(memory);
    else if (memory)
        allocator->pfnFree(allocator->pUserData, memory);
}

void *new_object(VkDevice device, const VkAllocationCallbacks *given, size_t size) {
    Object *const object =
        host_resize(given ? given : &device->allocator, NULL, size, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (object)
        set_loader_magic_value(memset(object, 0, size));
    return object;
}

void delete_object(VkDevice device, const VkAllocationCallbacks *given, void *object) {
    if (!object)
        return;
    forget_private_values(device, object);
    host_free(given ? given : &device->allocator, object);
}

void *find_in_chain(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return (void *)link;
}

VkResult enumerate(const void *items, uint32_t item_count, size_t item_size, uint32_t *count, void *answers) {
    *count = answers ? (uint32_t)smaller(*count, item_count) : item_count;
    if (answers && *count)
        memcpy(answers, items, *count * item_size);
    return *count < item_count ? VK_INCOMPLETE : VK_SUCCESS;
}

/* ---- Private data ---- */

/* No two of a device's slots ever have one number, so the values of a destroyed one need not be found. */
struct VkPrivateDataSlot_T {
    Object object;
    uint64_t number;
};

struct PrivateValue {
    PrivateValue *next;
    uint64_t slot, value;
};

void forget_private_values(VkDevice device, Object *object) {
    while (object->private_values) {
        PrivateValue *const first = object->private_values;
        object->private_values = first->next;
        host_free(&device->allocator, first);
    }
}

VkResult vkCreatePrivateDataSlot(VkDevice device, const VkPrivateDataSlotCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkPrivateDataSlot *slot) {
    (void)info;
    if ((*slot = new_object(device, allocator, sizeof **slot)))
        (*slot)->number = fetch_and_add(&device->slot_count, 1);
    return result_of_allocating(*slot);
}

void vkDestroyPrivateDataSlot(VkDevice device, VkPrivateDataSlot slot,
                              const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, slot);
}

/* What points at an object's value for the slot, or else the end of its list. */
static PrivateValue **link_to_value(uint64_t handle, VkPrivateDataSlot slot) {
    PrivateValue **link = &((Object *)(uintptr_t)handle)->private_values;
    while (*link && (*link)->slot != slot->number)
        link = &(*link)->next;
    return link;
}

VkResult vkSetPrivateData(VkDevice device, VkObjectType type, uint64_t handle, VkPrivateDataSlot slot,
                          uint64_t value) {
    (void)type;
    os_lock(device->lock);
    PrivateValue **const link = link_to_value(handle, slot);
    if (*link)
        (*link)->value = value;
    else if ((*link =
                  host_resize(&device->allocator, NULL, sizeof **link, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE)))
        **link = (PrivateValue){NULL, slot->number, value};
    const VkResult result = result_of_allocating(*link);
    os_unlock(device->lock);
    return result;
}

void vkGetPrivateData(VkDevice device, VkObjectType type, uint64_t handle, VkPrivateDataSlot slot,
                      uint64_t *value) {
    (void)type;
    os_lock(device->lock);
    const PrivateValue *const found = *link_to_value(handle, slot);
    *value = found ? found->value : 0;
    os_unlock(device->lock);
}
