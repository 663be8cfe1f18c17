/* VK_EXT_host_image_copy. Images are linear and have no gaps, so a copy that keeps to the image's own layout
 * is like any other. */
#include "vulkan/images.h"

/* The layout of an image makes no difference to its bytes. */
static const VkImageLayout layouts[] = {
    VK_IMAGE_LAYOUT_GENERAL,
    VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
    VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
    VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
};

void describe_host_copies(VkPhysicalDeviceHostImageCopyPropertiesEXT *answer) {
    enumerate(layouts, LENGTH(layouts), sizeof *layouts, &answer->copySrcLayoutCount,
              answer->pCopySrcLayouts);
    enumerate(layouts, LENGTH(layouts), sizeof *layouts, &answer->copyDstLayoutCount,
              answer->pCopyDstLayouts);
    memcpy(answer->optimalTilingLayoutUUID, "Spry, in rows  ", VK_UUID_SIZE);
    answer->identicalMemoryTypeRequirements = true;
}

VkResult vkTransitionImageLayoutEXT(VkDevice device, uint32_t count,
                                    const VkHostImageLayoutTransitionInfoEXT *infos) {
    (void)device, (void)count, (void)infos;
    return VK_SUCCESS;
}

VkResult vkCopyMemoryToImageEXT(VkDevice device, const VkCopyMemoryToImageInfoEXT *info) {
    (void)device;
    for (const VkMemoryToImageCopyEXT *region = info->pRegions; region < info->pRegions + info->regionCount;
         region++)
        copy_with_memory(NULL, (void *)region->pHostPointer, info->dstImage, TO_IMAGE,
                         (VkBufferImageCopy){0, region->memoryRowLength, region->memoryImageHeight,
                                             region->imageSubresource, region->imageOffset,
                                             region->imageExtent});
    return VK_SUCCESS;
}

VkResult vkCopyImageToMemoryEXT(VkDevice device, const VkCopyImageToMemoryInfoEXT *info) {
    (void)device;
    for (const VkImageToMemoryCopyEXT *region = info->pRegions; region < info->pRegions + info->regionCount;
         region++)
        copy_with_memory(NULL, region->pHostPointer, info->srcImage, FROM_IMAGE,
                         (VkBufferImageCopy){0, region->memoryRowLength, region->memoryImageHeight,
                                             region->imageSubresource, region->imageOffset,
                                             region->imageExtent});
    return VK_SUCCESS;
}

VkResult vkCopyImageToImageEXT(VkDevice device, const VkCopyImageToImageInfoEXT *info) {
    (void)device;
    copy_image_regions(NULL, info->srcImage, info->dstImage, info->regionCount, info->pRegions);
    return VK_SUCCESS;
}

void vkGetImageSubresourceLayout2EXT(VkDevice device, VkImage image,
                                     const VkImageSubresource2EXT *subresource,
                                     VkSubresourceLayout2EXT *answer) {
    vkGetImageSubresourceLayout(device, image, &subresource->imageSubresource, &answer->subresourceLayout);
    VkSubresourceHostMemcpySizeEXT *const copied =
        find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_SUBRESOURCE_HOST_MEMCPY_SIZE_EXT);
    if (copied)
        copied->size = answer->subresourceLayout.size;
}
