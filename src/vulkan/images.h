/* Images, their views, and samplers. Both tilings are linear, and each plane is one of the runtime's images.
 */
#ifndef SPRY_VULKAN_IMAGES_H
#define SPRY_VULKAN_IMAGES_H

#include "vulkan/memory.h"

enum {
    LARGEST_IMAGE = SPRY_LARGEST_IMAGE,
    LARGEST_VOLUME = 2048,
    MOST_LAYERS = 2048,
    MOST_PLANES = 3,
    MOST_COLOR_ATTACHMENTS = 8
};

struct VkImage_T {
    Object object;
    uint32_t plane_count;
    spry_image planes[MOST_PLANES];
    size_t offsets[MOST_PLANES], size;
};

struct VkImageView_T {
    Object object;
    spry_image view;
    VkImage image;
    uint32_t first_level, first_layer;
};

struct VkBufferView_T {
    Object object;
    spry_image view;
};

struct VkSampler_T {
    Object object;
    spry_sampler state;
};

static inline uint32_t level_side(uint32_t side, uint32_t level) {
    return side >> level ? side >> level : 1;
}

static inline uint32_t in_blocks(const spry_texel_format *format, uint32_t texels) {
    return (texels + format->block - 1) / format->block;
}

/* The number of the plane that has the first of these aspects. */
uint32_t plane_with(VkImage image, VkImageAspectFlags aspects);

typedef enum { TO_IMAGE, FROM_IMAGE } Direction;

/* Each records its copy, or makes it now if `commands` is NULL. */
void copy_with_memory(VkCommandBuffer commands, uint8_t *bytes, VkImage image, Direction direction,
                      VkBufferImageCopy region);
void copy_image_regions(VkCommandBuffer commands, VkImage source, VkImage target, uint32_t count,
                        const VkImageCopy2 *regions);

void describe_host_copies(VkPhysicalDeviceHostImageCopyPropertiesEXT *answer);

/* Clears those of the aspects that the image has, in an area or else all over. A color is packed as `format`.
 * The layers of a 3D image are its slices. */
void record_clear(VkCommandBuffer commands, VkImage image, const spry_texel_format *format,
                  VkImageSubresourceLayers part, const VkRect2D *area, const VkClearValue *value);

#endif
