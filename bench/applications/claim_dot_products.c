/* Preloaded into llama.cpp, it says that the device's integer dot products are fast. lavapipe has them and
 * does not say so, though it reads a prompt much faster with them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#include <vulkan/vulkan.h>

static PFN_vkGetPhysicalDeviceProperties2 true_properties;

static void VKAPI_CALL claimed_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties) {
    true_properties(device, properties);
    for (VkBaseOutStructure *part = properties->pNext; part; part = part->pNext)
        if (part->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES)
            ((VkPhysicalDeviceShaderIntegerDotProductProperties *)part)
                ->integerDotProduct4x8BitPackedSignedAccelerated = VK_TRUE;
}

__attribute__((visibility("default"))) PFN_vkVoidFunction VKAPI_CALL
vkGetInstanceProcAddr(VkInstance instance, const char *pName) {
    PFN_vkGetInstanceProcAddr loader;
    *(void **)&loader = dlsym(RTLD_NEXT, "vkGetInstanceProcAddr");
    const PFN_vkVoidFunction function = loader(instance, pName);
    if (!function || strcmp(pName, "vkGetPhysicalDeviceProperties2") != 0)
        return function;
    true_properties = (PFN_vkGetPhysicalDeviceProperties2)function;
    return (PFN_vkVoidFunction)claimed_properties;
}
