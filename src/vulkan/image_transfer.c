/* Copies to, from and between images, and clears. Each is recorded as boxes of bytes. */
#include "vulkan/commands.h"
#include "vulkan/images.h"

enum { LARGEST_TEXEL = 32 };

/* The corner of a box, in an image or a buffer. */
typedef struct {
    uint8_t *bytes;
    size_t row_pitch, slice_pitch;
} Corner;

typedef struct {
    size_t row_bytes;
    uint32_t rows, slices;
} BoxSize;

typedef struct {
    Command command;
    Corner source, target;
    BoxSize size;
} BoxCopy;

typedef struct {
    Command command;
    spry_memory target;
    uint8_t texel[LARGEST_TEXEL];
    uint32_t texel_size;
} Clear;

/* ---- Copies ---- */

static bool perform_box_copy(VkDevice device, const void *data) {
    (void)device;
    const BoxCopy *const copy = data;
    const Corner from = copy->source, to = copy->target;
    for (size_t slice = 0; slice < copy->size.slices; slice++)
        for (size_t row = 0; row < copy->size.rows; row++)
            memcpy(to.bytes + slice * to.slice_pitch + row * to.row_pitch,
                   from.bytes + slice * from.slice_pitch + row * from.row_pitch, copy->size.row_bytes);
    return true;
}

static void record_box_copy(VkCommandBuffer commands, Corner source, Corner target, BoxSize size) {
    if (size.row_bytes == source.row_pitch && size.row_bytes == target.row_pitch)
        size = (BoxSize){size.row_bytes * size.rows, 1, size.slices};
    BoxCopy *const copy = record_transfer(commands, perform_box_copy, sizeof *copy);
    if (copy)
        *copy = (BoxCopy){copy->command, source, target, size};
}

static Corner corner_in(const spry_image *plane, VkImageSubresourceLayers part, VkOffset3D offset) {
    const spry_texel_format *const format = plane->format;
    const spry_image_level level = plane->levels[part.mipLevel];
    const size_t slice = (size_t)part.baseArrayLayer * plane->samples + (uint32_t)offset.z;
    return (Corner){(uint8_t *)plane->memory.bytes + level.offset + slice * level.slice_pitch +
                        (uint32_t)offset.y / format->block * level.row_pitch +
                        (size_t)((uint32_t)offset.x / format->block) * format->bytes,
                    level.row_pitch, level.slice_pitch};
}

/* Between an array and a 3D image, the depth is the number of layers. */
static BoxSize size_in(const spry_image *plane, VkImageSubresourceLayers part, VkExtent3D extent) {
    return (BoxSize){(size_t)in_blocks(plane->format, extent.width) * plane->format->bytes,
                     in_blocks(plane->format, extent.height),
                     (extent.depth > 1 ? extent.depth : part.layerCount) * plane->samples};
}

/* Depth and stencil may come together, and are a plane each. */
static void copy_between_images(VkCommandBuffer commands, VkImage source, VkImage target,
                                VkImageCopy region) {
    for (VkImageAspectFlags left = region.srcSubresource.aspectMask; left; left &= left - 1) {
        const VkImageAspectFlags aspect = left & (0 - left), wanted = region.dstSubresource.aspectMask;
        const spry_image *const from = &source->planes[plane_with(source, aspect)];
        const spry_image *const to = &target->planes[plane_with(target, wanted & aspect ? aspect : wanted)];
        record_box_copy(commands, corner_in(from, region.srcSubresource, region.srcOffset),
                        corner_in(to, region.dstSubresource, region.dstOffset),
                        size_in(from, region.srcSubresource, region.extent));
    }
}

void vkCmdCopyImage(VkCommandBuffer commands, VkImage source, VkImageLayout source_layout, VkImage target,
                    VkImageLayout target_layout, uint32_t count, const VkImageCopy *regions) {
    (void)source_layout, (void)target_layout;
    for (uint32_t index = 0; index < count; index++)
        copy_between_images(commands, source, target, regions[index]);
}

void vkCmdCopyImage2(VkCommandBuffer commands, const VkCopyImageInfo2 *info) {
    for (const VkImageCopy2 *region = info->pRegions; region < info->pRegions + info->regionCount; region++)
        copy_between_images(commands, info->srcImage, info->dstImage,
                            (VkImageCopy){region->srcSubresource, region->srcOffset, region->dstSubresource,
                                          region->dstOffset, region->extent});
}

typedef enum { TO_IMAGE, TO_BUFFER } Direction;

static void copy_with_buffer(VkCommandBuffer commands, VkBuffer buffer, VkImage image, Direction direction,
                             VkBufferImageCopy region) {
    const spry_image *const plane = &image->planes[plane_with(image, region.imageSubresource.aspectMask)];
    const VkExtent3D whole = {region.bufferRowLength ? region.bufferRowLength : region.imageExtent.width,
                              region.bufferImageHeight ? region.bufferImageHeight : region.imageExtent.height,
                              1};
    const BoxSize pitches = size_in(plane, region.imageSubresource, whole);
    const Corner in_buffer = {buffer->bytes + region.bufferOffset, pitches.row_bytes,
                              pitches.row_bytes * pitches.rows};
    const Corner in_image = corner_in(plane, region.imageSubresource, region.imageOffset);
    record_box_copy(commands, direction == TO_IMAGE ? in_buffer : in_image,
                    direction == TO_IMAGE ? in_image : in_buffer,
                    size_in(plane, region.imageSubresource, region.imageExtent));
}

static VkBufferImageCopy plain_region(const VkBufferImageCopy2 *region) {
    return (VkBufferImageCopy){region->bufferOffset,     region->bufferRowLength, region->bufferImageHeight,
                               region->imageSubresource, region->imageOffset,     region->imageExtent};
}

void vkCmdCopyBufferToImage(VkCommandBuffer commands, VkBuffer buffer, VkImage image, VkImageLayout layout,
                            uint32_t count, const VkBufferImageCopy *regions) {
    (void)layout;
    for (uint32_t index = 0; index < count; index++)
        copy_with_buffer(commands, buffer, image, TO_IMAGE, regions[index]);
}

void vkCmdCopyImageToBuffer(VkCommandBuffer commands, VkImage image, VkImageLayout layout, VkBuffer buffer,
                            uint32_t count, const VkBufferImageCopy *regions) {
    (void)layout;
    for (uint32_t index = 0; index < count; index++)
        copy_with_buffer(commands, buffer, image, TO_BUFFER, regions[index]);
}

void vkCmdCopyBufferToImage2(VkCommandBuffer commands, const VkCopyBufferToImageInfo2 *info) {
    for (uint32_t index = 0; index < info->regionCount; index++)
        copy_with_buffer(commands, info->srcBuffer, info->dstImage, TO_IMAGE,
                         plain_region(&info->pRegions[index]));
}

void vkCmdCopyImageToBuffer2(VkCommandBuffer commands, const VkCopyImageToBufferInfo2 *info) {
    for (uint32_t index = 0; index < info->regionCount; index++)
        copy_with_buffer(commands, info->dstBuffer, info->srcImage, TO_BUFFER,
                         plain_region(&info->pRegions[index]));
}

/* ---- Clears ---- */

static bool perform_clear(VkDevice device, const void *data) {
    (void)device;
    const Clear *const clear = data;
    fill_with_pattern(clear->target, clear->texel, clear->texel_size);
    return true;
}

static void clear_range(VkCommandBuffer commands, const spry_image *plane,
                        const VkImageSubresourceRange *range, const spry_color *color) {
    const size_t end = smaller((size_t)range->baseMipLevel + range->levelCount, plane->level_count);
    const size_t layers = smaller(range->layerCount, plane->layers - range->baseArrayLayer);
    for (uint32_t number = range->baseMipLevel; number < end; number++) {
        Clear *const clear = record_transfer(commands, perform_clear, sizeof *clear);
        if (!clear)
            return;
        const spry_image_level level = plane->levels[number];
        const size_t layer_size = level.slice_pitch * plane->samples * level_side(plane->depth, number);
        clear->target =
            (spry_memory){(uint8_t *)plane->memory.bytes + level.offset + range->baseArrayLayer * layer_size,
                          layers * layer_size};
        clear->texel_size = plane->format->bytes;
        spry_pack_texel(plane->format, color, clear->texel);
    }
}

void vkCmdClearColorImage(VkCommandBuffer commands, VkImage image, VkImageLayout layout,
                          const VkClearColorValue *value, uint32_t count,
                          const VkImageSubresourceRange *ranges) {
    (void)layout;
    spry_color color;
    memcpy(&color, value, sizeof color);
    for (uint32_t index = 0; index < count; index++)
        clear_range(commands, &image->planes[0], &ranges[index], &color);
}
