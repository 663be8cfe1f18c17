/* Fences, semaphores and events. */
#include "vulkan/commands.h"
#include "vulkan/queue.h"

static VkResult not_ready_for_timeout(VkResult result) {
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

/* ---- Fences ---- */

VkResult vkCreateFence(VkDevice device, const VkFenceCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkFence *fence) {
    if ((*fence = new_object(device, allocator, sizeof **fence)))
        (*fence)->signal.value = (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0;
    return result_of_allocating(*fence);
}

void vkDestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, fence);
}

VkResult vkResetFences(VkDevice device, uint32_t count, const VkFence *fences) {
    lock_queue(device->queue);
    for (uint32_t index = 0; index < count; index++)
        fences[index]->signal.value = 0;
    unlock_queue(device->queue, false);
    return VK_SUCCESS;
}

VkResult vkGetFenceStatus(VkDevice device, VkFence fence) {
    return not_ready_for_timeout(await_signal(device->queue, &fence->signal, 1, 0));
}

typedef struct {
    const VkFence *fences;
    uint32_t count, needed;
} FenceWait;

static bool are_fences_signaled(const void *data) {
    const FenceWait *const wait = data;
    uint64_t signaled = 0;
    for (uint32_t index = 0; index < wait->count; index++)
        signaled += wait->fences[index]->signal.value;
    return signaled >= wait->needed;
}

VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 needs_all,
                         uint64_t timeout) {
    return await(device->queue, are_fences_signaled, &(FenceWait){fences, count, needs_all ? count : 1},
                 timeout);
}

/* ---- Semaphores ---- */

VkResult vkCreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkSemaphore *semaphore) {
    const VkSemaphoreTypeCreateInfo *const type =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    if ((*semaphore = new_object(device, allocator, sizeof **semaphore)) && type) {
        (*semaphore)->is_timeline = type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
        (*semaphore)->signal.value = type->initialValue;
    }
    return result_of_allocating(*semaphore);
}

void vkDestroySemaphore(VkDevice device, VkSemaphore semaphore, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, semaphore);
}

typedef struct {
    const Signal *signal;
    uint64_t *value;
} Reading;

static bool read_signal(const void *data) {
    const Reading *const reading = data;
    *reading->value = reading->signal->value;
    return true;
}

VkResult vkGetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
    return await(device->queue, read_signal, &(Reading){&semaphore->signal, value}, 0);
}

VkResult vkSignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo *info) {
    set_signal(device->queue, &info->semaphore->signal, info->value);
    return VK_SUCCESS;
}

static bool are_semaphores_signaled(const void *data) {
    const VkSemaphoreWaitInfo *const info = data;
    uint32_t signaled = 0;
    for (uint32_t index = 0; index < info->semaphoreCount; index++)
        signaled += info->pSemaphores[index]->signal.value >= info->pValues[index];
    return signaled >= (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : info->semaphoreCount);
}

VkResult vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    return await(device->queue, are_semaphores_signaled, info, timeout);
}

/* ---- Events ---- */

VkResult vkCreateEvent(VkDevice device, const VkEventCreateInfo *info, const VkAllocationCallbacks *allocator,
                       VkEvent *event) {
    (void)info;
    return result_of_allocating(*event = new_object(device, allocator, sizeof **event));
}

void vkDestroyEvent(VkDevice device, VkEvent event, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, event);
}

VkResult vkGetEventStatus(VkDevice device, VkEvent event) {
    const VkResult result = await_signal(device->queue, &event->signal, 1, 0);
    return result == VK_SUCCESS ? VK_EVENT_SET : result == VK_TIMEOUT ? VK_EVENT_RESET : result;
}

VkResult vkSetEvent(VkDevice device, VkEvent event) {
    set_signal(device->queue, &event->signal, 1);
    return VK_SUCCESS;
}

VkResult vkResetEvent(VkDevice device, VkEvent event) {
    set_signal(device->queue, &event->signal, 0);
    return VK_SUCCESS;
}

typedef struct {
    Command command;
    VkEvent event;
} EventCommand;

static bool perform_set(VkDevice device, const void *data) {
    return vkSetEvent(device, ((const EventCommand *)data)->event) == VK_SUCCESS;
}

static bool perform_reset(VkDevice device, const void *data) {
    return vkResetEvent(device, ((const EventCommand *)data)->event) == VK_SUCCESS;
}

static bool perform_wait(VkDevice device, const void *data) {
    return hold_for_event(device->queue, ((const EventCommand *)data)->event);
}

static void record_events(VkCommandBuffer commands, Perform *perform, const VkEvent *events, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        EventCommand *const command = record(commands, perform, sizeof *command);
        if (command)
            command->event = events[index];
    }
}

void vkCmdSetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
    (void)stages;
    record_events(commands, perform_set, &event, 1);
}

void vkCmdSetEvent2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo *info) {
    (void)info;
    record_events(commands, perform_set, &event, 1);
}

void vkCmdResetEvent(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
    (void)stages;
    record_events(commands, perform_reset, &event, 1);
}

void vkCmdResetEvent2(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2 stages) {
    (void)stages;
    record_events(commands, perform_reset, &event, 1);
}

void vkCmdWaitEvents(VkCommandBuffer commands, uint32_t count, const VkEvent *events,
                     VkPipelineStageFlags before, VkPipelineStageFlags after, uint32_t memory_count,
                     const VkMemoryBarrier *memory, uint32_t buffer_count,
                     const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                     const VkImageMemoryBarrier *images) {
    (void)before, (void)after, (void)memory_count, (void)memory, (void)buffer_count, (void)buffers;
    (void)image_count, (void)images;
    record_events(commands, perform_wait, events, count);
}

void vkCmdWaitEvents2(VkCommandBuffer commands, uint32_t count, const VkEvent *events,
                      const VkDependencyInfo *infos) {
    (void)infos;
    record_events(commands, perform_wait, events, count);
}
