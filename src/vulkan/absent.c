/* Commands that every device must have, for features that this one does not report: drawing, sparse
 * resources, conversions from Y'CbCr in a sampler, and replaying addresses. generated/drawing.c has those
 * that are recorded. */
#include "vulkan/commands.h"

VkResult cannot_draw(VkDevice device, const char *command) {
    tell(device->instance, SEVERITY_ERROR, "%s: this device only computes and copies, and cannot draw",
         command);
    return VK_ERROR_UNKNOWN;
}

void refuse_drawing(VkCommandBuffer commands, const char *command) {
    if (!commands->result)
        commands->result = cannot_draw(commands->pool->device, command);
}

VkResult vkCreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                   const VkGraphicsPipelineCreateInfo *infos,
                                   const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    (void)cache, (void)infos, (void)allocator;
    for (uint32_t index = 0; index < count; index++)
        pipelines[index] = VK_NULL_HANDLE;
    return cannot_draw(device, "vkCreateGraphicsPipelines");
}

/* ---- Sparse resources ---- */

void vkGetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice physical_device, VkFormat format,
                                                    VkImageType type, VkSampleCountFlagBits samples,
                                                    VkImageUsageFlags usage, VkImageTiling tiling,
                                                    uint32_t *count, VkSparseImageFormatProperties *answers) {
    (void)physical_device, (void)format, (void)type, (void)samples, (void)usage, (void)tiling, (void)answers;
    *count = 0;
}

void vkGetPhysicalDeviceSparseImageFormatProperties2(VkPhysicalDevice physical_device,
                                                     const VkPhysicalDeviceSparseImageFormatInfo2 *info,
                                                     uint32_t *count,
                                                     VkSparseImageFormatProperties2 *answers) {
    (void)physical_device, (void)info, (void)answers;
    *count = 0;
}

void vkGetImageSparseMemoryRequirements(VkDevice device, VkImage image, uint32_t *count,
                                        VkSparseImageMemoryRequirements *answers) {
    (void)device, (void)image, (void)answers;
    *count = 0;
}

void vkGetImageSparseMemoryRequirements2(VkDevice device, const VkImageSparseMemoryRequirementsInfo2 *info,
                                         uint32_t *count, VkSparseImageMemoryRequirements2 *answers) {
    (void)device, (void)info, (void)answers;
    *count = 0;
}

void vkGetDeviceImageSparseMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                                              uint32_t *count, VkSparseImageMemoryRequirements2 *answers) {
    (void)device, (void)info, (void)answers;
    *count = 0;
}

VkResult vkQueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos, VkFence fence) {
    (void)queue, (void)count, (void)infos, (void)fence;
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

/* ---- The rest ---- */

VkResult vkCreateSamplerYcbcrConversion(VkDevice device, const VkSamplerYcbcrConversionCreateInfo *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkSamplerYcbcrConversion *conversion) {
    (void)info, (void)allocator, (void)conversion;
    tell(device->instance, SEVERITY_ERROR,
         "vkCreateSamplerYcbcrConversion: samplers here do not convert; make a view of each plane");
    return VK_ERROR_FEATURE_NOT_PRESENT;
}

void vkDestroySamplerYcbcrConversion(VkDevice device, VkSamplerYcbcrConversion conversion,
                                     const VkAllocationCallbacks *allocator) {
    (void)device, (void)conversion, (void)allocator;
}

uint64_t vkGetBufferOpaqueCaptureAddress(VkDevice device, const VkBufferDeviceAddressInfo *info) {
    (void)device, (void)info;
    return 0;
}

uint64_t vkGetDeviceMemoryOpaqueCaptureAddress(VkDevice device,
                                               const VkDeviceMemoryOpaqueCaptureAddressInfo *info) {
    (void)device, (void)info;
    return 0;
}
