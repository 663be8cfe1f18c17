/* Allocations and buffers. There is one type of memory, which the host sees as the device does. */
#include "vulkan/memory.h"

/* ---- Allocations ---- */

static bool needs_address(const VkMemoryAllocateInfo *info) {
    const VkMemoryAllocateFlagsInfo *const more =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
    return more && (more->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
}

/* The system promises more pages than it has, and kills the process that then uses them. So the heap is
 * counted. */
static void *take_from_heap(VkDevice device, size_t size) {
    const VkPhysicalDevice owner = &device->instance->physical_device;
    void *const bytes =
        fetch_and_add(&owner->heap_used, size) + size <= owner->heap_size ? os_map_zeros(size) : NULL;
    if (!bytes)
        fetch_and_add(&owner->heap_used, 0 - (uint64_t)size);
    return bytes;
}

static void return_to_heap(VkDevice device, void *bytes, size_t size) {
    os_unmap_zeros(bytes, size);
    fetch_and_add(&device->instance->physical_device.heap_used, 0 - (uint64_t)size);
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                          const VkAllocationCallbacks *allocator, VkDeviceMemory *created) {
    if (info->allocationSize > LARGEST_ALLOCATION)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    const VkDeviceMemory memory = new_object(device, allocator, sizeof *memory);
    if (!memory)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkImportMemoryHostPointerInfoEXT *const import =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    memory->is_imported = import && import->handleType;
    memory->size = info->allocationSize;
    memory->bytes = memory->is_imported ? import->pHostPointer : take_from_heap(device, memory->size);
    if (!memory->bytes || (needs_address(info) && spry_device_map_memory(device->runtime, memory->bytes,
                                                                         memory->size, &memory->address))) {
        vkFreeMemory(device, memory, allocator);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *created = memory;
    return VK_SUCCESS;
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
    if (memory && memory->address)
        spry_device_unmap_memory(device->runtime, memory->address);
    if (memory && memory->bytes && !memory->is_imported)
        return_to_heap(device, memory->bytes, memory->size);
    delete_object(device, allocator, memory);
}

VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                     VkMemoryMapFlags flags, void **bytes) {
    (void)device, (void)size, (void)flags;
    *bytes = memory->bytes + offset;
    return VK_SUCCESS;
}

void vkUnmapMemory(VkDevice device, VkDeviceMemory memory) {
    (void)device, (void)memory;
}

VkResult vkFlushMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    (void)device, (void)count, (void)ranges;
    return VK_SUCCESS;
}

VkResult vkInvalidateMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    (void)device, (void)count, (void)ranges;
    return VK_SUCCESS;
}

void vkGetDeviceMemoryCommitment(VkDevice device, VkDeviceMemory memory, VkDeviceSize *size) {
    (void)device;
    *size = memory->size;
}

VkResult vkGetMemoryHostPointerPropertiesEXT(VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
                                             const void *pointer, VkMemoryHostPointerPropertiesEXT *answer) {
    (void)device, (void)pointer;
    answer->memoryTypeBits = 1;
    return type == VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT ? VK_SUCCESS
                                                                          : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VkMemoryRequirements memory_requirements(VkDeviceSize size) {
    return (VkMemoryRequirements){round_up(size, MEMORY_ALIGNMENT), MEMORY_ALIGNMENT, .memoryTypeBits = 1};
}

void answer_requirements(VkDeviceSize size, VkMemoryRequirements2 *answer) {
    answer->memoryRequirements = memory_requirements(size);
    VkMemoryDedicatedRequirements *const dedicated =
        find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS);
    if (dedicated)
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = false;
}

/* ---- Buffers ---- */

VkResult vkCreateBuffer(VkDevice device, const VkBufferCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    if (info->size > LARGEST_ALLOCATION)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if ((*buffer = new_object(device, allocator, sizeof **buffer)))
        (*buffer)->size = info->size;
    return result_of_allocating(*buffer);
}

void vkDestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, buffer);
}

void vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *answer) {
    (void)device;
    *answer = memory_requirements(buffer->size);
}

void vkGetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                                    VkMemoryRequirements2 *answer) {
    (void)device;
    answer_requirements(info->buffer->size, answer);
}

void vkGetDeviceBufferMemoryRequirements(VkDevice device, const VkDeviceBufferMemoryRequirements *info,
                                         VkMemoryRequirements2 *answer) {
    (void)device;
    answer_requirements(info->pCreateInfo->size, answer);
}

VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    (void)device;
    buffer->bytes = memory->bytes + offset;
    buffer->address = memory->address + offset;
    buffer->is_imported = memory->is_imported;
    return VK_SUCCESS;
}

VkResult vkBindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *infos) {
    for (const VkBindBufferMemoryInfo *info = infos; info < infos + count; info++)
        vkBindBufferMemory(device, info->buffer, info->memory, info->memoryOffset);
    return VK_SUCCESS;
}

VkDeviceAddress vkGetBufferDeviceAddress(VkDevice device, const VkBufferDeviceAddressInfo *info) {
    (void)device;
    return info->buffer->address;
}
