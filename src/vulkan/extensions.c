/* The lists of extensions, which tools/generate_vulkan.py has, and of layers, of which there are none. */
#include "vulkan/driver.h"

typedef struct {
    const char *name;
    uint32_t version;
    bool is_of_instance;
} ExtensionRow;

#define WANTS_EXTENSIONS
#include "vulkan/generated/tables.h"

bool enable_extensions(const char *const *names, uint32_t count, bool of_instance, ExtensionSet *set) {
    for (uint32_t index = 0; index < count; index++) {
        Extension extension = 0;
        while (extension < EXTENSION_COUNT && strcmp(extensions[extension].name, names[index]) != 0)
            extension++;
        if (extension == EXTENSION_COUNT || extensions[extension].is_of_instance != of_instance)
            return false;
        *set |= EXTENSION_BIT(extension);
    }
    return true;
}

static VkResult list_extensions(const char *layer, bool of_instance, ExtensionSet hidden, uint32_t *count,
                                VkExtensionProperties *answers) {
    if (layer)
        return VK_ERROR_LAYER_NOT_PRESENT;
    VkExtensionProperties offered[EXTENSION_COUNT] = {0};
    uint32_t offered_count = 0;
    for (const ExtensionRow *row = extensions; row < extensions + EXTENSION_COUNT; row++)
        if (row->is_of_instance == of_instance && !(hidden & EXTENSION_BIT(row - extensions))) {
            memcpy(offered[offered_count].extensionName, row->name, strlen(row->name) + 1);
            offered[offered_count++].specVersion = row->version;
        }
    return enumerate(offered, offered_count, sizeof *offered, count, answers);
}

VkResult vkEnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
                                                VkExtensionProperties *answers) {
    return list_extensions(layer, true, 0, count, answers);
}

VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice physical_device, const char *layer,
                                              uint32_t *count, VkExtensionProperties *answers) {
    return list_extensions(layer, false, hidden_extensions(physical_device->instance), count, answers);
}

VkResult vkEnumerateInstanceLayerProperties(uint32_t *count, VkLayerProperties *answers) {
    return enumerate(NULL, 0, sizeof *answers, count, answers);
}

VkResult vkEnumerateDeviceLayerProperties(VkPhysicalDevice physical_device, uint32_t *count,
                                          VkLayerProperties *answers) {
    (void)physical_device;
    return vkEnumerateInstanceLayerProperties(count, answers);
}
