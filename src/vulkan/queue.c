#include "vulkan/queue.h"

#include "vulkan/commands.h"

/* A program that asks again and again whether work is done takes a processor from that work. After so many
 * questions, each so soon after the last, the answer waits for a change, though not for long. */
enum { POLLS_OF_A_SPIN = 2, SPIN_NANOSECONDS = 100000, NAP_NANOSECONDS = 1000000 };

/* Falling asleep and waking take longer than a small submission, so a thread first looks on for so long. */
enum { WAITER_LINGERS = 20000, QUEUE_LINGERS = 100000 };

typedef struct {
    enum { STEP_WAIT, STEP_RUN, STEP_SIGNAL } kind;
    union {
        VkCommandBuffer commands;
        Signal *signal;
    };
    uint64_t value;
} Step;

struct VkQueue_T {
    Object object;
    VkDevice device;
    OsThread *thread;
    bool has_every_processor;

    OsLock *lock; /* over all that follows */
    OsCondition *has_work, *has_changed;
    Step *ring; /* step number N is at N % capacity */
    size_t capacity;
    uint64_t submitted, finished;
    bool is_lost; /* or about to be destroyed */
    bool waits_for_host;
    uint64_t latest_poll;
    uint32_t quick_polls;
};

/* ---- Waiting ---- */

void lock_queue(VkQueue queue) {
    os_lock(queue->lock);
}

void unlock_queue(VkQueue queue, bool has_changed) {
    if (has_changed)
        os_wake_all(queue->has_changed);
    os_unlock(queue->lock);
}

void set_signal(VkQueue queue, Signal *signal, uint64_t value) {
    lock_queue(queue);
    signal->value = value;
    unlock_queue(queue, true);
}

/* Like a wait for a condition, it lets go of the lock for a while. */
static void linger(VkQueue queue) {
    os_unlock(queue->lock);
    os_yield();
    os_lock(queue->lock);
}

/* Called for a question whose answer is "not yet". */
static void calm_spinning(VkQueue queue) {
    const uint64_t now = os_nanoseconds();
    queue->quick_polls = now - queue->latest_poll < SPIN_NANOSECONDS ? queue->quick_polls + 1 : 0;
    queue->latest_poll = now;
    if (queue->quick_polls >= POLLS_OF_A_SPIN && queue->has_every_processor &&
        queue->finished < queue->submitted && !queue->waits_for_host) {
        os_wait_until(queue->has_changed, queue->lock, now + NAP_NANOSECONDS);
        queue->latest_poll = os_nanoseconds();
    }
}

VkResult await(VkQueue queue, Awaited *has_come, const void *data, uint64_t timeout) {
    lock_queue(queue);
    if (!timeout && !has_come(data))
        calm_spinning(queue);
    const uint64_t start = os_nanoseconds(), deadline = start + smaller(timeout, UINT64_MAX - start);
    for (uint64_t now = start; !queue->is_lost && !has_come(data) && now < deadline; now = os_nanoseconds())
        if (now - start < WAITER_LINGERS)
            linger(queue);
        else
            os_wait_until(queue->has_changed, queue->lock, deadline);
    const VkResult result = queue->is_lost ? VK_ERROR_DEVICE_LOST : has_come(data) ? VK_SUCCESS : VK_TIMEOUT;
    if (result != VK_TIMEOUT)
        queue->quick_polls = 0;
    unlock_queue(queue, false);
    return result;
}

typedef struct {
    const uint64_t *counter;
    uint64_t value;
} Threshold;

static bool is_reached(const void *data) {
    const Threshold *const threshold = data;
    return *threshold->counter >= threshold->value;
}

VkResult await_signal(VkQueue queue, const Signal *signal, uint64_t value, uint64_t timeout) {
    return await(queue, is_reached, &(Threshold){&signal->value, value}, timeout);
}

static bool is_idle(const void *data) {
    const struct VkQueue_T *const queue = data;
    return queue->finished == queue->submitted;
}

VkResult vkQueueWaitIdle(VkQueue queue) {
    return await(queue, is_idle, queue, UINT64_MAX);
}

/* ---- The thread ---- */

/* With the lock held. False if the device is lost. */
static bool hold_until(VkQueue queue, const Signal *signal, uint64_t value) {
    queue->waits_for_host = true;
    while (!queue->is_lost && signal->value < value)
        os_wait(queue->has_changed, queue->lock);
    queue->waits_for_host = false;
    return !queue->is_lost;
}

bool hold_for_event(VkQueue queue, VkEvent event) {
    lock_queue(queue);
    const bool has_come = hold_until(queue, &event->signal, 1);
    unlock_queue(queue, false);
    return has_come;
}

/* With the lock held, before and after. Returns whether anybody may be waiting for what it did. */
static bool take_step(VkQueue queue, Step step) {
    if (step.kind == STEP_SIGNAL) {
        step.signal->value = step.value;
    } else if (step.kind == STEP_WAIT) {
        hold_until(queue, step.signal, step.value);
    } else {
        os_unlock(queue->lock);
        const bool is_done = perform_commands(step.commands);
        os_lock(queue->lock);
        queue->is_lost |= !is_done;
    }
    return step.kind == STEP_SIGNAL;
}

static void wait_for_work(VkQueue queue) {
    for (const uint64_t start = os_nanoseconds(); is_idle(queue) && !queue->is_lost;)
        if (os_nanoseconds() - start < QUEUE_LINGERS)
            linger(queue);
        else
            os_wait(queue->has_work, queue->lock);
}

/* Once the device is lost, waits return at once, and the program may free what the steps point at. */
static void serve(void *data) {
    const VkQueue queue = data;
    os_lock(queue->lock);
    while (!queue->is_lost) {
        if (is_idle(queue)) {
            wait_for_work(queue);
            continue;
        }
        const bool has_signaled = take_step(queue, queue->ring[queue->finished % queue->capacity]);
        queue->finished++;
        if (has_signaled || is_idle(queue) || queue->is_lost)
            os_wake_all(queue->has_changed);
    }
    os_unlock(queue->lock);
}

bool start_queue(VkDevice device) {
    const VkQueue queue = device->queue = new_object(device, NULL, sizeof *queue);
    if (!queue)
        return false;
    const uint32_t threads = device->instance->environment.threads;
    queue->device = device;
    queue->has_every_processor = !threads || threads >= os_processor_count();
    queue->lock = os_create_lock();
    queue->has_work = os_create_condition();
    queue->has_changed = os_create_condition();
    return queue->lock && queue->has_work && queue->has_changed &&
           (queue->thread = os_start_thread(serve, queue));
}

void end_queue(VkDevice device) {
    const VkQueue queue = device->queue;
    if (!queue)
        return;
    if (queue->thread) {
        lock_queue(queue);
        queue->is_lost = true;
        os_wake_all(queue->has_work);
        unlock_queue(queue, true);
        os_join_thread(queue->thread);
    }
    os_destroy_condition(queue->has_changed);
    os_destroy_condition(queue->has_work);
    os_destroy_lock(queue->lock);
    host_free(&device->allocator, queue->ring);
    delete_object(device, NULL, queue);
}

/* ---- Submitting ---- */

/* Takes the lock, and makes room for so many steps and a fence, unless it fails. */
static VkResult begin_submission(VkQueue queue, size_t step_count) {
    lock_queue(queue);
    const size_t needed = queue->submitted - queue->finished + step_count + 1;
    if (queue->is_lost || needed <= queue->capacity)
        return queue->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    const VkAllocationCallbacks *const allocator = &queue->device->allocator;
    const size_t capacity = 2 * needed;
    Step *const ring =
        host_resize(allocator, NULL, capacity * sizeof *ring, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
    if (!ring)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint64_t number = queue->finished; number < queue->submitted; number++)
        ring[number % capacity] = queue->ring[number % queue->capacity];
    host_free(allocator, queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    return VK_SUCCESS;
}

static void add_step(VkQueue queue, Step step) {
    queue->ring[queue->submitted++ % queue->capacity] = step;
}

static VkResult end_submission(VkQueue queue, VkFence fence, VkResult result) {
    if (fence && !result)
        add_step(queue, (Step){STEP_SIGNAL, .signal = &fence->signal, 1});
    queue->latest_poll = 0; /* whoever submits is not spinning */
    unlock_queue(queue, false);
    os_wake_all(queue->has_work);
    return result;
}

static void add_batch(VkQueue queue, const VkSubmitInfo *batch) {
    const VkTimelineSemaphoreSubmitInfo *const values =
        find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    for (uint32_t index = 0; index < batch->waitSemaphoreCount; index++)
        if (batch->pWaitSemaphores[index]->is_timeline)
            add_step(queue, (Step){STEP_WAIT, .signal = &batch->pWaitSemaphores[index]->signal,
                                   values->pWaitSemaphoreValues[index]});
    for (uint32_t index = 0; index < batch->commandBufferCount; index++)
        add_step(queue, (Step){STEP_RUN, .commands = batch->pCommandBuffers[index]});
    for (uint32_t index = 0; index < batch->signalSemaphoreCount; index++)
        if (batch->pSignalSemaphores[index]->is_timeline)
            add_step(queue, (Step){STEP_SIGNAL, .signal = &batch->pSignalSemaphores[index]->signal,
                                   values->pSignalSemaphoreValues[index]});
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    size_t step_count = 0;
    for (uint32_t index = 0; index < count; index++)
        step_count += (size_t)batches[index].waitSemaphoreCount + batches[index].commandBufferCount +
                      batches[index].signalSemaphoreCount;
    const VkResult result = begin_submission(queue, step_count);
    for (uint32_t index = 0; !result && index < count; index++)
        add_batch(queue, &batches[index]);
    return end_submission(queue, fence, result);
}

static void add_semaphores(VkQueue queue, Step step, const VkSemaphoreSubmitInfo *infos, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        step.signal = &infos[index].semaphore->signal;
        step.value = infos[index].value;
        if (infos[index].semaphore->is_timeline)
            add_step(queue, step);
    }
}

static void add_batch2(VkQueue queue, const VkSubmitInfo2 *batch) {
    add_semaphores(queue, (Step){.kind = STEP_WAIT}, batch->pWaitSemaphoreInfos,
                   batch->waitSemaphoreInfoCount);
    for (uint32_t index = 0; index < batch->commandBufferInfoCount; index++)
        add_step(queue, (Step){STEP_RUN, .commands = batch->pCommandBufferInfos[index].commandBuffer});
    add_semaphores(queue, (Step){.kind = STEP_SIGNAL}, batch->pSignalSemaphoreInfos,
                   batch->signalSemaphoreInfoCount);
}

VkResult vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence) {
    size_t step_count = 0;
    for (uint32_t index = 0; index < count; index++)
        step_count += (size_t)batches[index].waitSemaphoreInfoCount + batches[index].commandBufferInfoCount +
                      batches[index].signalSemaphoreInfoCount;
    const VkResult result = begin_submission(queue, step_count);
    for (uint32_t index = 0; !result && index < count; index++)
        add_batch2(queue, &batches[index]);
    return end_submission(queue, fence, result);
}
