/* What the driver has to say, and VK_EXT_debug_utils. */
#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"
#include "vulkan/pipeline.h"

enum { LONGEST_MESSAGE = 2000 };

struct VkDebugUtilsMessengerEXT_T {
    VkDebugUtilsMessengerEXT next;
    VkDebugUtilsMessengerCreateInfoEXT info;
};

/* Returns whether any messenger took it. */
static bool deliver(VkInstance instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                    VkDebugUtilsMessageTypeFlagsEXT types, const VkDebugUtilsMessengerCallbackDataEXT *data) {
    bool is_taken = false;
    os_lock(instance->lock);
    for (VkDebugUtilsMessengerEXT each = instance->messengers; each; each = each->next)
        if ((each->info.messageSeverity & severity) && (each->info.messageType & types)) {
            each->info.pfnUserCallback(severity, types, data, each->info.pUserData);
            is_taken = true;
        }
    os_unlock(instance->lock);
    return is_taken;
}

void tell(VkInstance instance, Severity severity, const char *format, ...) {
    char line[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const VkDebugUtilsMessengerCallbackDataEXT data = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT, .pMessageIdName = "Spry",
        .pMessage = make_printable(line)};
    if (!deliver(instance, (VkDebugUtilsMessageSeverityFlagBitsEXT)severity,
                 VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT, &data) ||
        instance->environment.checks)
        fprintf(stderr, "spry: %s\n", line);
}

VkResult vkCreateDebugUtilsMessengerEXT(VkInstance instance, const VkDebugUtilsMessengerCreateInfoEXT *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkDebugUtilsMessengerEXT *messenger) {
    *messenger = host_resize(allocator ? allocator : &instance->allocator, NULL, sizeof **messenger,
                             VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!*messenger)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    os_lock(instance->lock);
    **messenger = (struct VkDebugUtilsMessengerEXT_T){instance->messengers, *info};
    instance->messengers = *messenger;
    os_unlock(instance->lock);
    return VK_SUCCESS;
}

void vkDestroyDebugUtilsMessengerEXT(VkInstance instance, VkDebugUtilsMessengerEXT messenger,
                                     const VkAllocationCallbacks *allocator) {
    if (!messenger)
        return;
    os_lock(instance->lock);
    VkDebugUtilsMessengerEXT *link = &instance->messengers;
    while (*link != messenger)
        link = &(*link)->next;
    *link = messenger->next;
    os_unlock(instance->lock);
    host_free(allocator ? allocator : &instance->allocator, messenger);
}

void vkSubmitDebugUtilsMessageEXT(VkInstance instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                  VkDebugUtilsMessageTypeFlagsEXT types,
                                  const VkDebugUtilsMessengerCallbackDataEXT *data) {
    deliver(instance, severity, types, data);
}

/* Only what messages and profiles speak of keeps its name. */
VkResult vkSetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info) {
    void *const object = (void *)(uintptr_t)info->objectHandle;
    const char *const name = info->pObjectName ? info->pObjectName : "";
    if (info->objectType == VK_OBJECT_TYPE_PIPELINE)
        name_pipeline(device, object, name);
    else if (info->objectType == VK_OBJECT_TYPE_SHADER_MODULE)
        snprintf(((VkShaderModule)object)->name, NAME_SIZE, "%s", name);
    return VK_SUCCESS;
}

/* ---- Tags and labels, which are for layers and debuggers ---- */

VkResult vkSetDebugUtilsObjectTagEXT(VkDevice device, const VkDebugUtilsObjectTagInfoEXT *info) {
    (void)device, (void)info;
    return VK_SUCCESS;
}

void vkQueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label) {
    (void)queue, (void)label;
}

void vkQueueInsertDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label) {
    (void)queue, (void)label;
}

void vkQueueEndDebugUtilsLabelEXT(VkQueue queue) {
    (void)queue;
}

void vkCmdBeginDebugUtilsLabelEXT(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label) {
    (void)commands, (void)label;
}

void vkCmdInsertDebugUtilsLabelEXT(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label) {
    (void)commands, (void)label;
}

void vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer commands) {
    (void)commands;
}
