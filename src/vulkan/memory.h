/* The device's memory, which is the host's, and buffers. */
#ifndef SPRY_VULKAN_MEMORY_H
#define SPRY_VULKAN_MEMORY_H

#include "vulkan/driver.h"

struct VkDeviceMemory_T {
    Object object;
    uint8_t *bytes;
    size_t size;
    uint64_t address; /* or 0 if none was asked for */
    bool is_imported;
};

struct VkBuffer_T {
    Object object;
    uint8_t *bytes; /* once it is bound */
    size_t size;
    uint64_t address;
    bool is_imported;
};

/* `size` may be VK_WHOLE_SIZE. What is past the buffer's end is left out. */
static inline spry_memory buffer_range(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
    offset = smaller(offset, buffer->size);
    return (spry_memory){buffer->bytes + offset, smaller(size, buffer->size - offset)};
}

/* Repeats the pattern all over the target. */
void fill_with_pattern(spry_memory target, const void *pattern, size_t pattern_size);

/* What a buffer or an image of so many bytes needs. */
VkMemoryRequirements memory_requirements(VkDeviceSize size);

/* The same, with the answers to what is chained. */
void answer_requirements(VkDeviceSize size, VkMemoryRequirements2 *answer);

#endif
