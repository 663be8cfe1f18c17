/* Copies, fills and updates of buffers. */
#include "vulkan/commands.h"
#include "vulkan/memory.h"

typedef struct {
    Command command;
    spry_memory target;
    const void *source; /* or NULL for the bytes that follow */
    uint8_t bytes[];
} Copy;

typedef struct {
    Command command;
    spry_memory target;
    uint32_t word;
    bool is_imported;
} Fill;

static bool perform_copy(VkDevice device, const void *data) {
    (void)device;
    const Copy *const copy = data;
    memmove(copy->target.bytes, copy->source ? copy->source : copy->bytes, copy->target.size);
    return true;
}

static void record_copy(VkCommandBuffer commands, VkBuffer source, VkBuffer target, VkBufferCopy region) {
    Copy *const copy = record_transfer(commands, perform_copy, sizeof *copy);
    if (!copy)
        return;
    const spry_memory from = buffer_range(source, region.srcOffset, region.size);
    copy->source = from.bytes;
    copy->target = buffer_range(target, region.dstOffset, from.size);
}

void vkCmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target, uint32_t count,
                     const VkBufferCopy *regions) {
    for (uint32_t index = 0; index < count; index++)
        record_copy(commands, source, target, regions[index]);
}

void vkCmdCopyBuffer2(VkCommandBuffer commands, const VkCopyBufferInfo2 *info) {
    for (const VkBufferCopy2 *region = info->pRegions; region < info->pRegions + info->regionCount; region++)
        record_copy(commands, info->srcBuffer, info->dstBuffer,
                    (VkBufferCopy){region->srcOffset, region->dstOffset, region->size});
}

void vkCmdUpdateBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                       const void *bytes) {
    const spry_memory target = buffer_range(buffer, offset, size);
    Copy *const copy = record_transfer(commands, perform_copy, sizeof *copy + target.size);
    if (!copy)
        return;
    copy->source = NULL;
    copy->target = target;
    memcpy(copy->bytes, bytes, target.size);
}

void fill_with_pattern(spry_memory target, const void *pattern, size_t pattern_size) {
    enum { LARGEST_STEP = 4096 };
    uint8_t *const bytes = target.bytes;
    size_t step = smaller(pattern_size, target.size);
    memcpy(bytes, pattern, step);
    for (size_t done = step; done < target.size; step = done <= LARGEST_STEP ? done : step) {
        const size_t size = smaller(step, target.size - done);
        memcpy(bytes + done, bytes, size);
        done += size;
    }
}

/* Programs clear whole buffers of which they then use little. */
static bool perform_fill(VkDevice device, const void *data) {
    (void)device;
    const Fill *const fill = data;
    if (fill->word || fill->is_imported)
        fill_with_pattern(fill->target, &fill->word, sizeof fill->word);
    else
        os_restore_zeros(fill->target.bytes, fill->target.size);
    return true;
}

void vkCmdFillBuffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                     uint32_t word) {
    Fill *const fill = record_transfer(commands, perform_fill, sizeof *fill);
    if (!fill)
        return;
    fill->target = buffer_range(buffer, offset, size);
    fill->target.size -= fill->target.size % sizeof word;
    fill->word = word;
    fill->is_imported = buffer->is_imported;
}
