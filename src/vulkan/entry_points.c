/* How the loader finds the commands. The three functions of its interface are all that the library exports.
 */
#include <stdlib.h>

#include "vulkan/driver.h"

/* From version 5 on, the loader lets a driver take any version of the API that an application asks for. */
enum { NEWEST_LOADER_INTERFACE = 5 };

typedef enum { LEVEL_GLOBAL, LEVEL_INSTANCE, LEVEL_PHYSICAL_DEVICE, LEVEL_DEVICE } Level;

/* It is there from a version on, and with any of some extensions. The table is in the order of the names. */
typedef struct {
    const char *name;
    PFN_vkVoidFunction function;
    Level level;
    uint32_t version;
    ExtensionSet extensions;
} EntryPoint;

#define WANTS_ENTRY_POINTS
#include "vulkan/generated/tables.h"

static int compare_name(const void *name, const void *entry) {
    return strcmp(name, ((const EntryPoint *)entry)->name);
}

static const EntryPoint *find_entry_point(const char *name) {
    return bsearch(name, entry_points, LENGTH(entry_points), sizeof *entry_points, compare_name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    const EntryPoint *const entry = find_entry_point(name);
    return entry && (instance || entry->level == LEVEL_GLOBAL) ? entry->function : NULL;
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name) {
    const EntryPoint *const entry = find_entry_point(name);
    return entry && entry->level == LEVEL_DEVICE &&
                   (entry->version != UINT32_MAX || (entry->extensions & device->extensions))
               ? entry->function
               : NULL;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    *version = (uint32_t)smaller(*version, NEWEST_LOADER_INTERFACE);
    return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    return vkGetInstanceProcAddr(instance, name);
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
    (void)instance;
    const EntryPoint *const entry = find_entry_point(name);
    return entry && entry->level == LEVEL_PHYSICAL_DEVICE ? entry->function : NULL;
}
