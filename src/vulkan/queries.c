/* Timestamps, which are the host's monotonic nanoseconds. Nothing is drawn, so an occlusion query gives 0. */
#include "vulkan/commands.h"
#include "vulkan/memory.h"
#include "vulkan/queue.h"

typedef struct {
    uint64_t value;
    bool is_available;
} Query;

struct VkQueryPool_T {
    Object object;
    VkQueryType type;
    Query queries[];
};

/* Some of a pool's queries, and for copying their results, where those go. */
typedef struct {
    Command command;
    VkQueryPool pool;
    uint32_t first, count;
    uint8_t *target;
    VkDeviceSize stride;
    VkQueryResultFlags flags;
} QueryRange;

VkResult vkCreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkQueryPool *pool) {
    if ((*pool = new_object(device, allocator, sizeof **pool + info->queryCount * sizeof(Query))))
        (*pool)->type = info->queryType;
    return result_of_allocating(*pool);
}

void vkDestroyQueryPool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, pool);
}

void vkResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
    lock_queue(device->queue);
    memset(&pool->queries[first], 0, count * sizeof(Query));
    unlock_queue(device->queue, false);
}

static void write_result(const QueryRange *range, uint32_t query, uint32_t place, uint64_t value) {
    uint8_t *const target = range->target + query * range->stride;
    if (range->flags & VK_QUERY_RESULT_64_BIT)
        memcpy(target + place * sizeof value, &value, sizeof value);
    else
        memcpy(target + place * sizeof(uint32_t), &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

/* Returns whether all were available. */
static bool write_results(const void *data) {
    const QueryRange *const range = data;
    bool has_all = true;
    for (uint32_t index = 0; index < range->count; index++) {
        const Query query = range->pool->queries[range->first + index];
        has_all &= query.is_available;
        if (query.is_available || (range->flags & VK_QUERY_RESULT_PARTIAL_BIT))
            write_result(range, index, 0, query.value);
        if (range->flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            write_result(range, index, 1, query.is_available);
    }
    return has_all;
}

VkResult vkGetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                               void *data, VkDeviceSize stride, VkQueryResultFlags flags) {
    (void)size;
    const QueryRange range = {.pool = pool, first, count, data, stride, flags};
    const VkResult result =
        await(device->queue, write_results, &range, flags & VK_QUERY_RESULT_WAIT_BIT ? UINT64_MAX : 0);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

/* ---- Commands ---- */

static bool perform_reset(VkDevice device, const void *data) {
    const QueryRange *const range = data;
    vkResetQueryPool(device, range->pool, range->first, range->count);
    return true;
}

static bool perform_write(VkDevice device, const void *data) {
    const QueryRange *const range = data;
    const Query query = {range->pool->type == VK_QUERY_TYPE_TIMESTAMP ? os_nanoseconds() : 0, true};
    lock_queue(device->queue);
    range->pool->queries[range->first] = query;
    unlock_queue(device->queue, true);
    return true;
}

/* Whatever could make a query available has run by now, so there is nothing to wait for. */
static bool perform_copy(VkDevice device, const void *data) {
    lock_queue(device->queue);
    write_results(data);
    unlock_queue(device->queue, false);
    return true;
}

static void record_range(VkCommandBuffer commands, Perform *perform, QueryRange range) {
    QueryRange *const recorded = record(commands, perform, sizeof range);
    if (recorded) {
        range.command = recorded->command;
        *recorded = range;
    }
}

void vkCmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count) {
    record_range(commands, perform_reset, (QueryRange){.pool = pool, .first = first, .count = count});
}

void vkCmdBeginQuery(VkCommandBuffer commands, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags) {
    (void)commands, (void)pool, (void)query, (void)flags;
}

void vkCmdEndQuery(VkCommandBuffer commands, VkQueryPool pool, uint32_t query) {
    record_range(commands, perform_write, (QueryRange){.pool = pool, .first = query});
}

void vkCmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool,
                         uint32_t query) {
    (void)stage;
    vkCmdEndQuery(commands, pool, query);
}

void vkCmdWriteTimestamp2(VkCommandBuffer commands, VkPipelineStageFlags2 stage, VkQueryPool pool,
                          uint32_t query) {
    (void)stage;
    vkCmdEndQuery(commands, pool, query);
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count,
                               VkBuffer buffer, VkDeviceSize offset, VkDeviceSize stride,
                               VkQueryResultFlags flags) {
    record_range(commands, perform_copy,
                 (QueryRange){.pool = pool, first, count, buffer->bytes + offset, stride, flags});
}
