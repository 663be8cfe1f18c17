/* Command buffers and their pools. A buffer keeps its memory from one recording to the next. */
#include "vulkan/commands.h"

#include "vulkan/pipeline.h"

/* ---- Records ---- */

static bool make_room(VkCommandBuffer commands, size_t size) {
    if (commands->size + size <= commands->capacity)
        return true;
    const size_t capacity = 2 * (commands->size + size);
    uint8_t *const records = host_resize(&commands->pool->allocator, commands->records, capacity,
                                         VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (records) {
        commands->records = records;
        commands->capacity = capacity;
    }
    return records;
}

void *record(VkCommandBuffer commands, Perform *perform, size_t size) {
    size = round_up(size, _Alignof(Command));
    if (!commands->result && !make_room(commands, size))
        commands->result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (commands->result)
        return NULL;
    Command *const command = (Command *)(commands->records + commands->size);
    *command = (Command){perform, .size = (uint32_t)size};
    commands->size += size;
    return command;
}

void *record_transfer(VkCommandBuffer commands, Perform *perform, size_t size) {
    Command *const command = record(commands, perform, size);
    if (command)
        command->is_transfer = true;
    return command;
}

bool perform_commands(VkCommandBuffer commands) {
    const VkDevice device = commands->pool->device;
    for (size_t offset = 0; offset < commands->size;) {
        const Command *const command = (const Command *)(commands->records + offset);
        const uint64_t start = command->is_transfer && is_profiling(device->instance) ? os_nanoseconds() : 0;
        if (!command->perform(device, command))
            return false;
        if (start)
            charge_account(NULL, 0, os_nanoseconds() - start);
        offset += command->size;
    }
    return !commands->result;
}

/* ---- Buffers ---- */

static void release_records(VkCommandBuffer commands) {
    host_free(&commands->pool->allocator, commands->records);
    commands->records = NULL;
    commands->capacity = 0;
}

VkResult vkResetCommandBuffer(VkCommandBuffer commands, VkCommandBufferResetFlags flags) {
    if (flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT)
        release_records(commands);
    commands->size = 0;
    return commands->result = VK_SUCCESS;
}

VkResult vkBeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info) {
    (void)info;
    memset(&commands->bound, 0, sizeof commands->bound);
    return vkResetCommandBuffer(commands, 0);
}

VkResult vkEndCommandBuffer(VkCommandBuffer commands) {
    return commands->result;
}

static void free_commands(VkCommandBuffer commands) {
    *commands->link = commands->next;
    if (commands->next)
        commands->next->link = commands->link;
    release_records(commands);
    delete_object(commands->pool->device, &commands->pool->allocator, commands);
}

void vkFreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                          const VkCommandBuffer *buffers) {
    (void)device, (void)pool;
    for (uint32_t index = 0; index < count; index++)
        if (buffers[index])
            free_commands(buffers[index]);
}

VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                  VkCommandBuffer *buffers) {
    const VkCommandPool pool = info->commandPool;
    for (uint32_t index = 0; index < info->commandBufferCount; index++) {
        const VkCommandBuffer commands = buffers[index] =
            new_object(device, &pool->allocator, sizeof *commands);
        if (!commands) {
            vkFreeCommandBuffers(device, pool, index, buffers);
            memset(buffers, 0, info->commandBufferCount * sizeof(VkCommandBuffer));
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        commands->pool = pool;
        if ((commands->next = pool->buffers))
            commands->next->link = &commands->next;
        commands->link = &pool->buffers;
        pool->buffers = commands;
    }
    return VK_SUCCESS;
}

/* ---- Pools ---- */

VkResult vkCreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    (void)info;
    if ((*pool = new_object(device, allocator, sizeof **pool))) {
        (*pool)->device = device;
        (*pool)->allocator = choose_allocator(allocator, &device->allocator);
    }
    return result_of_allocating(*pool);
}

void vkDestroyCommandPool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks *allocator) {
    for (VkCommandBuffer commands = pool ? pool->buffers : NULL, next; commands; commands = next) {
        next = commands->next;
        free_commands(commands);
    }
    delete_object(device, allocator, pool);
}

VkResult vkResetCommandPool(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    (void)device;
    const bool releases = flags & VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT;
    for (VkCommandBuffer commands = pool->buffers; commands; commands = commands->next)
        vkResetCommandBuffer(commands, releases ? VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT : 0);
    return VK_SUCCESS;
}

void vkTrimCommandPool(VkDevice device, VkCommandPool pool, VkCommandPoolTrimFlags flags) {
    (void)device, (void)flags;
    for (VkCommandBuffer commands = pool->buffers; commands; commands = commands->next)
        if (!commands->size && commands->records)
            release_records(commands);
}

/* ---- Secondary buffers ---- */

typedef struct {
    Command command;
    VkCommandBuffer secondary;
} Call;

static bool perform_call(VkDevice device, const void *data) {
    (void)device;
    return perform_commands(((const Call *)data)->secondary);
}

void vkCmdExecuteCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries) {
    for (uint32_t index = 0; index < count; index++) {
        Call *const call = record(commands, perform_call, sizeof *call);
        if (call)
            call->secondary = secondaries[index];
    }
}

/* ---- What one device that keeps to the order of commands need not record ---- */

void vkCmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags before, VkPipelineStageFlags after,
                          VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                          uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                          const VkImageMemoryBarrier *images) {
    (void)commands, (void)before, (void)after, (void)flags, (void)memory_count, (void)memory;
    (void)buffer_count, (void)buffers, (void)image_count, (void)images;
}

void vkCmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo *info) {
    (void)commands, (void)info;
}

void vkCmdSetDeviceMask(VkCommandBuffer commands, uint32_t mask) {
    (void)commands, (void)mask;
}
