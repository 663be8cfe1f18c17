/* An instance, and what its one physical device says of its queue, its memory and its place among others. */
#include "base/quota.h"
#include "vulkan/driver.h"

VkResult vkEnumerateInstanceVersion(uint32_t *version) {
    *version = VK_API_VERSION_1_3;
    return VK_SUCCESS;
}

VkResult vkCreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *given,
                          VkInstance *created) {
    ExtensionSet extensions = 0;
    if (!enable_extensions(info->ppEnabledExtensionNames, info->enabledExtensionCount, true, &extensions))
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    const VkAllocationCallbacks allocator = choose_allocator(given, NULL);
    const VkInstance instance =
        host_resize(&allocator, NULL, sizeof *instance, VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *instance = (struct VkInstance_T){
        .allocator = allocator,
        .extensions = extensions,
        .engine = recognize_engine(info->pApplicationInfo),
        .physical_device = {.instance = instance,
                            .heap_size = smaller(os_physical_memory(), memory_quota(""))},
        .lock = os_create_lock()};
    set_loader_magic_value(instance);
    set_loader_magic_value(&instance->physical_device);
    const VkResult result = instance->lock ? read_environment(instance) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result)
        vkDestroyInstance(instance, given);
    else
        *created = instance;
    return result;
}

void vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks *given) {
    (void)given;
    if (!instance)
        return;
    const VkAllocationCallbacks allocator = instance->allocator;
    free_environment(instance);
    os_destroy_lock(instance->lock);
    host_free(&allocator, instance);
}

VkResult vkEnumeratePhysicalDevices(VkInstance instance, uint32_t *count, VkPhysicalDevice *answers) {
    const VkPhysicalDevice only = &instance->physical_device;
    return enumerate(&only, 1, sizeof only, count, answers);
}

VkResult vkEnumeratePhysicalDeviceGroups(VkInstance instance, uint32_t *count,
                                         VkPhysicalDeviceGroupProperties *groups) {
    if (groups && !*count)
        return VK_INCOMPLETE;
    *count = 1;
    if (groups)
        *groups = (VkPhysicalDeviceGroupProperties){groups->sType, groups->pNext, .physicalDeviceCount = 1,
                                                    .physicalDevices = {&instance->physical_device}};
    return VK_SUCCESS;
}

void vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical_device, uint32_t *count,
                                              VkQueueFamilyProperties *answers) {
    const VkQueueFamilyProperties family = {
        VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT |
            (claims_graphics(physical_device->instance) ? VK_QUEUE_GRAPHICS_BIT : 0),
        .queueCount = 1, .timestampValidBits = 64, .minImageTransferGranularity = {1, 1, 1}};
    enumerate(&family, 1, sizeof family, count, answers);
}

void vkGetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice physical_device, uint32_t *count,
                                               VkQueueFamilyProperties2 *answers) {
    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, count,
                                             answers ? &answers->queueFamilyProperties : NULL);
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical_device,
                                         VkPhysicalDeviceMemoryProperties *properties) {
    *properties = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = 1,
        .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                             VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                         0}},
        .memoryHeapCount = 1,
        .memoryHeaps = {{physical_device->heap_size, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

void vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice physical_device,
                                          VkPhysicalDeviceMemoryProperties2 *properties) {
    vkGetPhysicalDeviceMemoryProperties(physical_device, &properties->memoryProperties);
}

/* ---- Nothing is shared with another process or API, but for the application's own memory ---- */

void vkGetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice physical_device,
                                                 const VkPhysicalDeviceExternalBufferInfo *info,
                                                 VkExternalBufferProperties *properties) {
    (void)physical_device;
    const bool is_host = info->handleType == VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
    properties->externalMemoryProperties = (VkExternalMemoryProperties){
        is_host ? VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT : 0, .compatibleHandleTypes = info->handleType};
}

void vkGetPhysicalDeviceExternalFenceProperties(VkPhysicalDevice physical_device,
                                                const VkPhysicalDeviceExternalFenceInfo *info,
                                                VkExternalFenceProperties *properties) {
    (void)physical_device, (void)info;
    *properties = (VkExternalFenceProperties){properties->sType, .pNext = properties->pNext};
}

void vkGetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice physical_device,
                                                    const VkPhysicalDeviceExternalSemaphoreInfo *info,
                                                    VkExternalSemaphoreProperties *properties) {
    (void)physical_device, (void)info;
    *properties = (VkExternalSemaphoreProperties){properties->sType, .pNext = properties->pNext};
}

VkResult vkGetPhysicalDeviceToolProperties(VkPhysicalDevice physical_device, uint32_t *count,
                                           VkPhysicalDeviceToolProperties *answers) {
    (void)physical_device;
    return enumerate(NULL, 0, sizeof *answers, count, answers);
}
