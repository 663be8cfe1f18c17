/* The device's one queue: a thread that takes steps in the order of their submission.
 *
 * Its lock is also over every fence, semaphore, event and query, and whoever waits for any of them sleeps on
 * its one condition. */
#ifndef SPRY_VULKAN_QUEUE_H
#define SPRY_VULKAN_QUEUE_H

#include "vulkan/driver.h"

/* A timeline semaphore's value; 0 or 1 for a fence or an event. A binary semaphore needs none, since what
 * signals it is always earlier in the queue than what waits for it. */
typedef struct {
    Object object;
    uint64_t value;
} Signal;

struct VkFence_T {
    Signal signal;
};

struct VkEvent_T {
    Signal signal;
};

struct VkSemaphore_T {
    Signal signal;
    bool is_timeline;
};

/* Whether what is waited for has come. It is called with the lock held. */
typedef bool Awaited(const void *data);

/* Sets `device->queue`, even where that then fails for lack of memory. */
bool start_queue(VkDevice device);

/* Drops the work that has not started. There may be no queue. */
void end_queue(VkDevice device);

void lock_queue(VkQueue queue);

/* With `has_changed`, those that wait look again. */
void unlock_queue(VkQueue queue, bool has_changed);

void set_signal(VkQueue queue, Signal *signal, uint64_t value);

/* VK_SUCCESS, VK_TIMEOUT or VK_ERROR_DEVICE_LOST. `timeout` is in nanoseconds. */
VkResult await(VkQueue queue, Awaited *has_come, const void *data, uint64_t timeout);

/* The same, until the signal has at least this value. */
VkResult await_signal(VkQueue queue, const Signal *signal, uint64_t value, uint64_t timeout);

/* For the queue's own thread. False if the device is lost before the event is set. */
bool hold_for_event(VkQueue queue, VkEvent event);

#endif
