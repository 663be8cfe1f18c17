/* What the device says of a format, from the runtime's one table. */
#include "vulkan/images.h"

/* A use of an image, and the feature that it takes. */
typedef struct {
    VkImageUsageFlags usage;
    VkFormatFeatureFlags2 feature;
} Need;

static const Need needs[] = {
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT},
    {VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT},
    {VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT, VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT_EXT},
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT},
};

static const VkFormatFeatureFlags2 without_format = VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT |
                                                    VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;

static VkFormatFeatureFlags2 where(const spry_texel_format *format, uint32_t own,
                                   VkFormatFeatureFlags2 features) {
    return (format->features & own) == own ? features : 0;
}

static bool is_yuv(const spry_texel_format *format) {
    return format->plane_count && !(format->features & SPRY_FEATURE_DEPTH);
}

/* What a render pass can clear. */
static VkFormatFeatureFlags2 attachment_features(const spry_texel_format *format) {
    if (format->features & (SPRY_FEATURE_DEPTH | SPRY_FEATURE_STENCIL))
        return VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
    return is_yuv(format) || format->block > 1 ? 0 : VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
}

/* A YUV image is used through views of its planes, which have formats of their own. */
static VkFormatFeatureFlags2 image_features(VkInstance instance, const spry_texel_format *format) {
    if (!format)
        return 0;
    return VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT |
           VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT_EXT |
           (claims_graphics(instance) ? attachment_features(format) : 0) |
           where(format, SPRY_FEATURE_SAMPLED, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT) |
           where(format, SPRY_FEATURE_FILTERED, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT) |
           where(format, SPRY_FEATURE_SAMPLED | SPRY_FEATURE_DEPTH,
                 VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT) |
           where(format, SPRY_FEATURE_STORAGE, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | without_format) |
           where(format, SPRY_FEATURE_ATOMIC, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT);
}

static VkFormatFeatureFlags2 buffer_features(const spry_texel_format *format) {
    if (!format || !(format->features & SPRY_FEATURE_BUFFER))
        return 0;
    return where(format, SPRY_FEATURE_SAMPLED, VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT) |
           where(format, SPRY_FEATURE_STORAGE,
                 VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | without_format) |
           where(format, SPRY_FEATURE_ATOMIC, VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT);
}

void vkGetPhysicalDeviceFormatProperties(VkPhysicalDevice physical_device, VkFormat number,
                                         VkFormatProperties *answer) {
    const VkInstance instance = physical_device->instance;
    const spry_texel_format *const format = spry_format_numbered(number);
    answer->linearTilingFeatures = answer->optimalTilingFeatures =
        image_features(instance, format) & INT32_MAX;
    answer->bufferFeatures = buffer_features(format) & INT32_MAX;
}

void vkGetPhysicalDeviceFormatProperties2(VkPhysicalDevice physical_device, VkFormat number,
                                          VkFormatProperties2 *answer) {
    vkGetPhysicalDeviceFormatProperties(physical_device, number, &answer->formatProperties);
    VkFormatProperties3 *const wide = find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3);
    if (wide) {
        wide->linearTilingFeatures = wide->optimalTilingFeatures =
            image_features(physical_device->instance, spry_format_numbered(number));
        wide->bufferFeatures = buffer_features(spry_format_numbered(number));
    }
}

/* With extended usage, any format of a view may be the one that has a feature. */
static VkImageUsageFlags possible_usage(VkInstance instance, const spry_texel_format *format,
                                        VkImageCreateFlags flags) {
    VkFormatFeatureFlags2 features = image_features(instance, format);
    if (flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) {
        const spry_texel_format *const first =
            is_yuv(format) ? spry_format_numbered(format->planes[0]) : format;
        const spry_texel_format *other;
        for (size_t index = 0; (other = spry_format_at(index)); index++)
            if (other->bytes == first->bytes &&
                !((format->features | other->features) & (SPRY_FEATURE_DEPTH | SPRY_FEATURE_STENCIL)))
                features |= image_features(instance, other);
    }
    VkImageUsageFlags usage = 0;
    for (const Need *need = needs; need < needs + LENGTH(needs); need++)
        usage |= features & need->feature ? need->usage : 0;
    return usage;
}

VkResult vkGetPhysicalDeviceImageFormatProperties(VkPhysicalDevice physical_device, VkFormat number,
                                                  VkImageType type, VkImageTiling tiling,
                                                  VkImageUsageFlags usage, VkImageCreateFlags flags,
                                                  VkImageFormatProperties *answer) {
    (void)tiling;
    const VkImageCreateFlags possible_flags =
        VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_ALIAS_BIT |
        VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT |
        VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    const spry_texel_format *const format = spry_format_numbered(number);
    *answer = (VkImageFormatProperties){0};
    if (!format || (flags & ~possible_flags) ||
        (usage & ~possible_usage(physical_device->instance, format, flags)) ||
        (is_yuv(format) && type != VK_IMAGE_TYPE_2D) || (format->block > 1 && type == VK_IMAGE_TYPE_1D))
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    const bool is_volume = type == VK_IMAGE_TYPE_3D;
    const uint32_t side = is_volume ? LARGEST_VOLUME : LARGEST_IMAGE;
    *answer = (VkImageFormatProperties){
        .maxExtent = {side, type == VK_IMAGE_TYPE_1D ? 1 : side, is_volume ? side : 1},
        .maxMipLevels = is_yuv(format) ? 1 : highest_one(side) + 1,
        .maxArrayLayers = is_volume || is_yuv(format) ? 1 : MOST_LAYERS,
        .sampleCounts = VK_SAMPLE_COUNT_1_BIT,
        .maxResourceSize = LARGEST_ALLOCATION};
    return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice physical_device,
                                                   const VkPhysicalDeviceImageFormatInfo2 *info,
                                                   VkImageFormatProperties2 *answer) {
    const VkPhysicalDeviceExternalImageFormatInfo *const external =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
    VkHostImageCopyDevicePerformanceQueryEXT *const speed =
        find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_HOST_IMAGE_COPY_DEVICE_PERFORMANCE_QUERY_EXT);
    if (speed)
        speed->optimalDeviceAccess = speed->identicalMemoryLayout = true;
    if (external && external->handleType) {
        answer->imageFormatProperties = (VkImageFormatProperties){0};
        return VK_ERROR_FORMAT_NOT_SUPPORTED;
    }
    return vkGetPhysicalDeviceImageFormatProperties(physical_device, info->format, info->type, info->tiling,
                                                    info->usage, info->flags, &answer->imageFormatProperties);
}
