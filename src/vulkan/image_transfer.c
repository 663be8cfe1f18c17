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
    Corner target;
    BoxSize size;
    uint8_t texel[LARGEST_TEXEL];
    uint32_t texel_size;
} Clear;

/* For slices whose rows have no gaps between them. */
static BoxSize as_one_row(BoxSize size) {
    return (BoxSize){size.row_bytes * size.rows, 1, size.slices};
}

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

static void copy_box(VkCommandBuffer commands, Corner source, Corner target, BoxSize size) {
    if (size.row_bytes == source.row_pitch && size.row_bytes == target.row_pitch)
        size = as_one_row(size);
    if (!commands) {
        perform_box_copy(NULL, &(BoxCopy){.source = source, target, size});
        return;
    }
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
        copy_box(commands, corner_in(from, region.srcSubresource, region.srcOffset),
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

void copy_image_regions(VkCommandBuffer commands, VkImage source, VkImage target, uint32_t count,
                        const VkImageCopy2 *regions) {
    for (const VkImageCopy2 *region = regions; region < regions + count; region++)
        copy_between_images(commands, source, target,
                            (VkImageCopy){region->srcSubresource, region->srcOffset, region->dstSubresource,
                                          region->dstOffset, region->extent});
}

void vkCmdCopyImage2(VkCommandBuffer commands, const VkCopyImageInfo2 *info) {
    copy_image_regions(commands, info->srcImage, info->dstImage, info->regionCount, info->pRegions);
}

void copy_with_memory(VkCommandBuffer commands, uint8_t *bytes, VkImage image, Direction direction,
                      VkBufferImageCopy region) {
    const spry_image *const plane = &image->planes[plane_with(image, region.imageSubresource.aspectMask)];
    const VkExtent3D whole = {region.bufferRowLength ? region.bufferRowLength : region.imageExtent.width,
                              region.bufferImageHeight ? region.bufferImageHeight : region.imageExtent.height,
                              1};
    const BoxSize pitches = size_in(plane, region.imageSubresource, whole);
    const Corner in_memory = {bytes + region.bufferOffset, pitches.row_bytes,
                              pitches.row_bytes * pitches.rows};
    const Corner in_image = corner_in(plane, region.imageSubresource, region.imageOffset);
    copy_box(commands, direction == TO_IMAGE ? in_memory : in_image,
             direction == TO_IMAGE ? in_image : in_memory,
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
        copy_with_memory(commands, buffer->bytes, image, TO_IMAGE, regions[index]);
}

void vkCmdCopyImageToBuffer(VkCommandBuffer commands, VkImage image, VkImageLayout layout, VkBuffer buffer,
                            uint32_t count, const VkBufferImageCopy *regions) {
    (void)layout;
    for (uint32_t index = 0; index < count; index++)
        copy_with_memory(commands, buffer->bytes, image, FROM_IMAGE, regions[index]);
}

void vkCmdCopyBufferToImage2(VkCommandBuffer commands, const VkCopyBufferToImageInfo2 *info) {
    for (uint32_t index = 0; index < info->regionCount; index++)
        copy_with_memory(commands, info->srcBuffer->bytes, info->dstImage, TO_IMAGE,
                         plain_region(&info->pRegions[index]));
}

void vkCmdCopyImageToBuffer2(VkCommandBuffer commands, const VkCopyImageToBufferInfo2 *info) {
    for (uint32_t index = 0; index < info->regionCount; index++)
        copy_with_memory(commands, info->dstBuffer->bytes, info->srcImage, FROM_IMAGE,
                         plain_region(&info->pRegions[index]));
}

/* ---- Clears ---- */

static bool perform_clear(VkDevice device, const void *data) {
    (void)device;
    const Clear *const clear = data;
    const Corner to = clear->target;
    for (size_t slice = 0; slice < clear->size.slices; slice++)
        for (size_t row = 0; row < clear->size.rows; row++)
            fill_with_pattern(
                (spry_memory){to.bytes + slice * to.slice_pitch + row * to.row_pitch, clear->size.row_bytes},
                clear->texel, clear->texel_size);
    return true;
}

static VkImageAspectFlags aspect_of(const spry_texel_format *format) {
    return format->features & SPRY_FEATURE_DEPTH     ? VK_IMAGE_ASPECT_DEPTH_BIT
           : format->features & SPRY_FEATURE_STENCIL ? VK_IMAGE_ASPECT_STENCIL_BIT
                                                     : VK_IMAGE_ASPECT_COLOR_BIT;
}

static void pack_clear_value(const spry_image *plane, const spry_texel_format *color_format,
                             const VkClearValue *value, uint8_t *texel) {
    const VkImageAspectFlags aspect = aspect_of(plane->format);
    spry_color color = {0};
    if (aspect == VK_IMAGE_ASPECT_COLOR_BIT)
        memcpy(&color, &value->color, sizeof color);
    else if (aspect == VK_IMAGE_ASPECT_DEPTH_BIT)
        color.floats[0] = value->depthStencil.depth;
    else
        color.words[0] = value->depthStencil.stencil;
    spry_pack_texel(aspect == VK_IMAGE_ASPECT_COLOR_BIT ? color_format : plane->format, &color, texel);
}

void record_clear(VkCommandBuffer commands, VkImage image, const spry_texel_format *format,
                  VkImageSubresourceLayers part, const VkRect2D *area, const VkClearValue *value) {
    for (const spry_image *plane = image->planes; plane < image->planes + image->plane_count; plane++) {
        Clear *const clear = part.aspectMask & aspect_of(plane->format)
                                 ? record_transfer(commands, perform_clear, sizeof *clear)
                                 : NULL;
        if (!clear)
            continue;
        const VkRect2D whole = {
            .extent = {level_side(plane->width, part.mipLevel), level_side(plane->height, part.mipLevel)}};
        const VkRect2D cleared = area ? *area : whole;
        clear->target = corner_in(plane, part, (VkOffset3D){cleared.offset.x, cleared.offset.y, 0});
        clear->size = size_in(plane, part, (VkExtent3D){cleared.extent.width, cleared.extent.height, 1});
        if (clear->size.row_bytes == clear->target.row_pitch)
            clear->size = as_one_row(clear->size);
        clear->texel_size = plane->format->bytes;
        pack_clear_value(plane, format, value, clear->texel);
    }
}

static void clear_ranges(VkCommandBuffer commands, VkImage image, VkClearValue value, uint32_t count,
                         const VkImageSubresourceRange *ranges) {
    const spry_image *const first = &image->planes[0];
    for (const VkImageSubresourceRange *range = ranges; range < ranges + count; range++) {
        const uint64_t end = smaller((uint64_t)range->baseMipLevel + range->levelCount, first->level_count);
        const uint32_t layers = (uint32_t)smaller(range->layerCount, first->layers - range->baseArrayLayer);
        for (uint32_t level = range->baseMipLevel; level < end; level++) {
            const VkImageSubresourceLayers part = {range->aspectMask, level, range->baseArrayLayer,
                                                   layers * level_side(first->depth, level)};
            record_clear(commands, image, first->format, part, NULL, &value);
        }
    }
}

void vkCmdClearColorImage(VkCommandBuffer commands, VkImage image, VkImageLayout layout,
                          const VkClearColorValue *value, uint32_t count,
                          const VkImageSubresourceRange *ranges) {
    (void)layout;
    clear_ranges(commands, image, (VkClearValue){.color = *value}, count, ranges);
}

void vkCmdClearDepthStencilImage(VkCommandBuffer commands, VkImage image, VkImageLayout layout,
                                 const VkClearDepthStencilValue *value, uint32_t count,
                                 const VkImageSubresourceRange *ranges) {
    (void)layout;
    clear_ranges(commands, image, (VkClearValue){.depthStencil = *value}, count, ranges);
}
