/* A logical device: one of the runtime's, and a queue. */
#include "vulkan/queue.h"

VkResult vkCreateDevice(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                        const VkAllocationCallbacks *given, VkDevice *created) {
    const VkInstance instance = physical_device->instance;
    ExtensionSet extensions = instance->extensions;
    if (!enable_extensions(info->ppEnabledExtensionNames, info->enabledExtensionCount, false, &extensions))
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    if (!has_features(physical_device, info))
        return VK_ERROR_FEATURE_NOT_PRESENT;
    const VkPhysicalDeviceFeatures *const wanted = wanted_features(info);
    const VkAllocationCallbacks allocator = choose_allocator(given, &instance->allocator);
    const VkDevice device = host_resize(&allocator, NULL, sizeof *device, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *device = (struct VkDevice_T){.allocator = allocator,
                                  .instance = instance,
                                  .extensions = extensions,
                                  .has_robust_buffers = wanted && wanted->robustBufferAccess,
                                  .runtime = spry_device_create(instance->environment.threads),
                                  .lock = os_create_lock()};
    set_loader_magic_value(device);
    if (!device->runtime || !device->lock || !start_queue(device)) {
        vkDestroyDevice(device, given);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    *created = device;
    return VK_SUCCESS;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *given) {
    (void)given;
    if (!device)
        return;
    const VkAllocationCallbacks allocator = device->allocator;
    end_queue(device);
    spry_device_destroy(device->runtime);
    os_destroy_lock(device->lock);
    delete_object(device, &allocator, device);
}

void vkGetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    (void)family, (void)index;
    *queue = device->queue;
}

void vkGetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *queue) {
    *queue = info->flags ? VK_NULL_HANDLE : device->queue;
}

VkResult vkDeviceWaitIdle(VkDevice device) {
    return vkQueueWaitIdle(device->queue);
}

void vkGetDeviceGroupPeerMemoryFeatures(VkDevice device, uint32_t heap, uint32_t local, uint32_t remote,
                                        VkPeerMemoryFeatureFlags *features) {
    (void)device, (void)heap, (void)local, (void)remote;
    *features = VK_PEER_MEMORY_FEATURE_COPY_SRC_BIT | VK_PEER_MEMORY_FEATURE_COPY_DST_BIT |
                VK_PEER_MEMORY_FEATURE_GENERIC_SRC_BIT | VK_PEER_MEMORY_FEATURE_GENERIC_DST_BIT;
}
