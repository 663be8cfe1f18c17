#include "vulkan/images.h"

/* ---- Images ---- */

static uint32_t shift_rounding_up(uint32_t side, uint32_t shift) {
    return (side + (1U << shift) - 1) >> shift;
}

/* Leaves the size at 0 if the format is unknown or the image too large. */
static void lay_out(VkImage image, const VkImageCreateInfo *info) {
    const spry_texel_format *const format = spry_format_numbered(info->format);
    if (!format)
        return;
    size_t size = 0;
    image->plane_count = format->plane_count ? format->plane_count : 1;
    for (uint32_t index = 0; index < image->plane_count; index++) {
        spry_image *const plane = &image->planes[index];
        *plane =
            (spry_image){format->plane_count ? spry_format_numbered(format->planes[index]) : format,
                         .width = shift_rounding_up(info->extent.width, index ? format->plane_shift_x : 0),
                         .height = shift_rounding_up(info->extent.height, index ? format->plane_shift_y : 0),
                         .depth = info->extent.depth,
                         .layers = info->arrayLayers,
                         .samples = info->samples,
                         .level_count = info->mipLevels};
        if (!(plane->memory.size = spry_image_lay_out(plane)))
            return;
        image->offsets[index] = round_up(size, MEMORY_ALIGNMENT);
        size = image->offsets[index] + plane->memory.size;
    }
    image->size = size;
}

VkResult vkCreateImage(VkDevice device, const VkImageCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkImage *created) {
    if (!spry_format_numbered(info->format)) {
        tell(device->instance, SEVERITY_ERROR, "vkCreateImage: format %d is not supported",
             (int)info->format);
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    }
    const VkImage image = new_object(device, allocator, sizeof *image);
    if (!image)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    lay_out(image, info);
    if (!image->size || image->size > LARGEST_ALLOCATION) {
        delete_object(device, allocator, image);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    *created = image;
    return VK_SUCCESS;
}

void vkDestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, image);
}

void vkGetImageMemoryRequirements(VkDevice device, VkImage image, VkMemoryRequirements *answer) {
    (void)device;
    *answer = memory_requirements(image->size);
}

void vkGetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
                                   VkMemoryRequirements2 *answer) {
    (void)device;
    answer_requirements(info->image->size, answer);
}

void vkGetDeviceImageMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                                        VkMemoryRequirements2 *answer) {
    (void)device;
    struct VkImage_T image = {0};
    lay_out(&image, info->pCreateInfo);
    answer_requirements(image.size, answer);
}

VkResult vkBindImageMemory(VkDevice device, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
    (void)device;
    for (uint32_t index = 0; index < image->plane_count; index++)
        image->planes[index].memory.bytes = memory->bytes + offset + image->offsets[index];
    return VK_SUCCESS;
}

VkResult vkBindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos) {
    for (const VkBindImageMemoryInfo *info = infos; info < infos + count; info++)
        vkBindImageMemory(device, info->image, info->memory, info->memoryOffset);
    return VK_SUCCESS;
}

uint32_t plane_with(VkImage image, VkImageAspectFlags aspects) {
    const uint32_t plane = aspects == VK_IMAGE_ASPECT_PLANE_2_BIT ? 2
                           : aspects == VK_IMAGE_ASPECT_PLANE_1_BIT || aspects == VK_IMAGE_ASPECT_STENCIL_BIT
                               ? 1
                               : 0;
    return plane < image->plane_count ? plane : 0;
}

void vkGetImageSubresourceLayout(VkDevice device, VkImage image, const VkImageSubresource *subresource,
                                 VkSubresourceLayout *layout) {
    (void)device;
    const uint32_t index = plane_with(image, subresource->aspectMask);
    const spry_image *const plane = &image->planes[index];
    const spry_image_level level = plane->levels[subresource->mipLevel];
    *layout = (VkSubresourceLayout){
        .offset = image->offsets[index] + level.offset + subresource->arrayLayer * level.slice_pitch,
        .size = level.slice_pitch * level_side(plane->depth, subresource->mipLevel),
        .rowPitch = level.row_pitch,
        .arrayPitch = level.slice_pitch,
        .depthPitch = level.slice_pitch};
}

/* ---- Views ---- */

static spry_image view_of(const VkImageViewCreateInfo *info) {
    const VkImageSubresourceRange range = info->subresourceRange;
    const spry_image *const plane = &info->image->planes[plane_with(info->image, range.aspectMask)];
    const spry_texel_format *const format = spry_format_numbered(info->format);
    const VkComponentMapping mapping = info->components;
    spry_image view = {format && !format->plane_count ? format : plane->format,
                       plane->memory,
                       .width = level_side(plane->width, range.baseMipLevel),
                       .height = level_side(plane->height, range.baseMipLevel),
                       .depth = level_side(plane->depth, range.baseMipLevel),
                       .layers = (uint32_t)smaller(range.layerCount, plane->layers - range.baseArrayLayer),
                       .samples = plane->samples,
                       .level_count =
                           (uint32_t)smaller(range.levelCount, plane->level_count - range.baseMipLevel),
                       .swizzle = {(spry_swizzle)mapping.r, (spry_swizzle)mapping.g, (spry_swizzle)mapping.b,
                                   (spry_swizzle)mapping.a}};
    if (view.format->block < plane->format->block) {
        view.width = in_blocks(plane->format, view.width);
        view.height = in_blocks(plane->format, view.height);
    }
    for (uint32_t level = 0; level < view.level_count; level++) {
        view.levels[level] = plane->levels[range.baseMipLevel + level];
        view.levels[level].offset += view.levels[level].slice_pitch * range.baseArrayLayer * plane->samples;
    }
    return view;
}

VkResult vkCreateImageView(VkDevice device, const VkImageViewCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkImageView *view) {
    if ((*view = new_object(device, allocator, sizeof **view)))
        **view = (struct VkImageView_T){(*view)->object, view_of(info), info->image,
                                        info->subresourceRange.baseMipLevel,
                                        info->subresourceRange.baseArrayLayer};
    return result_of_allocating(*view);
}

void vkDestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, view);
}

VkResult vkCreateBufferView(VkDevice device, const VkBufferViewCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkBufferView *view) {
    const spry_texel_format *const format = spry_format_numbered(info->format);
    if (!format || !(format->features & SPRY_FEATURE_BUFFER)) {
        tell(device->instance, SEVERITY_ERROR, "vkCreateBufferView: format %d is not supported",
             (int)info->format);
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    }
    const spry_memory memory = buffer_range(info->buffer, info->offset, info->range);
    if ((*view = new_object(device, allocator, sizeof **view)))
        (*view)->view = (spry_image){format, memory, .width = (uint32_t)(memory.size / format->bytes)};
    return result_of_allocating(*view);
}

void vkDestroyBufferView(VkDevice device, VkBufferView view, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, view);
}

/* ---- Samplers ---- */

VkResult vkCreateSampler(VkDevice device, const VkSamplerCreateInfo *info,
                         const VkAllocationCallbacks *allocator, VkSampler *sampler) {
    const VkSamplerAddressMode modes[] = {info->addressModeU, info->addressModeV, info->addressModeW};
    spry_sampler state = {.magnify = (spry_filter)info->magFilter,
                          .minify = (spry_filter)info->minFilter,
                          .between_levels = (spry_filter)info->mipmapMode,
                          .comparison =
                              info->compareEnable ? (spry_comparison)info->compareOp : SPRY_COMPARE_NEVER,
                          .unnormalized = info->unnormalizedCoordinates,
                          .lod_bias = info->mipLodBias,
                          .min_lod = info->minLod,
                          .max_lod = info->maxLod};
    /* A border's color may be anything where no mode needs it. */
    for (uint32_t axis = 0; axis < 3; axis++)
        if ((state.address[axis] = (spry_address_mode)modes[axis]) == SPRY_ADDRESS_CLAMP_TO_BORDER)
            state.border = (spry_border)(info->borderColor / 2);
    if ((*sampler = new_object(device, allocator, sizeof **sampler)))
        (*sampler)->state = state;
    return result_of_allocating(*sampler);
}

void vkDestroySampler(VkDevice device, VkSampler sampler, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, sampler);
}
