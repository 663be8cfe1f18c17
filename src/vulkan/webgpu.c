/* The one exception to reporting only what is true. Dawn and wgpu refuse a device that cannot draw, even to
 * compute, so they are told of the least that WebGPU needs for drawing. No pipeline can use any of it. */
#include "vulkan/images.h"

Engine recognize_engine(const VkApplicationInfo *application) {
    const char *const name = application && application->pEngineName ? application->pEngineName : "";
    return strcmp(name, "Dawn") == 0       ? ENGINE_DAWN
           : strcmp(name, "wgpu-hal") == 0 ? ENGINE_WGPU
                                           : ENGINE_OTHER;
}

/* wgpu passes over a device whose conformance version is 0. So it is shown Vulkan 1.1 without
 * VK_KHR_driver_properties, where a device states none. Below 1.3 it would use zeroed workgroup memory
 * without enabling it. */
uint32_t shown_version(VkInstance instance) {
    return instance->engine == ENGINE_WGPU ? VK_API_VERSION_1_1 : VK_API_VERSION_1_3;
}

ExtensionSet hidden_extensions(VkInstance instance) {
    return instance->engine == ENGINE_WGPU ? EXTENSION_BIT(EXTENSION_KHR_DRIVER_PROPERTIES) |
                                                 EXTENSION_BIT(EXTENSION_KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY)
                                           : 0;
}

void claim_drawing_features(VkPhysicalDeviceFeatures *features) {
    features->depthBiasClamp = true;
    features->fragmentStoresAndAtomics = true;
    features->fullDrawIndexUint32 = true;
    features->independentBlend = true;
    features->sampleRateShading = true;
}

void claim_drawing_properties(Properties *properties) {
    VkPhysicalDeviceLimits *const limits = &properties->core.limits;
    properties->subgroupSupportedStages |= VK_SHADER_STAGE_FRAGMENT_BIT;
    limits->maxFramebufferWidth = limits->maxFramebufferHeight = LARGEST_IMAGE;
    limits->maxFramebufferLayers = MOST_LAYERS;
    limits->maxViewports = 1;
    limits->maxViewportDimensions[0] = limits->maxViewportDimensions[1] = LARGEST_IMAGE;
    limits->viewportBoundsRange[0] = -2 * LARGEST_IMAGE;
    limits->viewportBoundsRange[1] = 2 * LARGEST_IMAGE - 1;
    limits->maxColorAttachments = limits->maxFragmentOutputAttachments = MOST_COLOR_ATTACHMENTS;
    limits->maxFragmentCombinedOutputResources = 2 * MOST_DESCRIPTORS + MOST_COLOR_ATTACHMENTS;
    limits->maxVertexInputBindings = limits->maxVertexInputAttributes = 16;
    limits->maxVertexInputBindingStride = 2048;
    limits->maxVertexInputAttributeOffset = 2047;
    limits->maxVertexOutputComponents = limits->maxFragmentInputComponents = 128;
    limits->framebufferColorSampleCounts = limits->framebufferDepthSampleCounts =
        limits->framebufferStencilSampleCounts = VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT;
}
