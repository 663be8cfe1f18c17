/* Fences, semaphores, events, barriers and timestamps. */
#include <pthread.h>
#include <time.h>

#include "harness.h"

#define ALL_COMMANDS VK_PIPELINE_STAGE_ALL_COMMANDS_BIT

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND + (uint64_t)time.tv_nsec;
}

static void pause_for(uint64_t nanoseconds) {
    for (const uint64_t end = now() + nanoseconds; now() < end;)
        nanosleep(&(struct timespec){0, (long)nanoseconds}, NULL);
}

static VkSemaphore make_timeline(uint64_t value) {
    return CREATE(Semaphore,
                  INFO(SemaphoreTypeCreateInfo, .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE, value));
}

static void signal_from_host(VkSemaphore semaphore, uint64_t value) {
    OK(vkSignalSemaphore(device, INFO(SemaphoreSignalInfo, .semaphore = semaphore, value)));
}

static VkResult wait_on_host(VkSemaphore semaphore, uint64_t value, uint64_t timeout) {
    return vkWaitSemaphores(device, INFO(SemaphoreWaitInfo, .semaphoreCount = 1, &semaphore, &value),
                            timeout);
}

static uint64_t value_now(VkSemaphore semaphore) {
    uint64_t value;
    OK(vkGetSemaphoreCounterValue(device, semaphore, &value));
    return value;
}

/* Submits a buffer, if there is one, between a wait and a signal. */
static void submit_between(VkSemaphore semaphore, uint64_t awaited, VkCommandBuffer buffer, uint64_t signaled,
                           VkFence fence) {
    OK(vkQueueSubmit(
        queue, 1,
        INFO(SubmitInfo,
             INFO(TimelineSemaphoreSubmitInfo, .waitSemaphoreValueCount = 1, &awaited, 1, &signaled), 1,
             &semaphore, &(VkPipelineStageFlags){ALL_COMMANDS}, buffer != NULL, &buffer, 1, &semaphore),
        fence));
}

static VkCommandBuffer make_doubler(void) {
    const VkCommandBuffer buffer =
        begin_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    const Job job = {"void main() { w[0] *= 2; }"};
    bind_kernel(buffer, make_kernel(&job), &job);
    vkCmdDispatch(buffer, 1, 1, 1);
    barrier(buffer);
    OK(vkEndCommandBuffer(buffer));
    return buffer;
}

/* ---- Fences ---- */

TEST(fences_are_waited_for_and_reset, "") {
    const VkFence fences[] = {CREATE(Fence), CREATE(Fence, .flags = VK_FENCE_CREATE_SIGNALED_BIT)};
    EXPECT_EQUAL(vkGetFenceStatus(device, fences[0]), VK_NOT_READY);
    OK(vkGetFenceStatus(device, fences[1]));
    OK(vkWaitForFences(device, 2, fences, false, FOREVER));
    EXPECT_EQUAL(vkWaitForFences(device, 2, fences, true, 0), VK_TIMEOUT);
    const uint64_t start = now();
    EXPECT_EQUAL(vkWaitForFences(device, 2, fences, true, 5 * MILLISECOND), VK_TIMEOUT);
    EXPECT(now() - start >= 5 * MILLISECOND);

    words[0] = 3;
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &(VkCommandBuffer){make_doubler()}),
                     NULL));
    OK(vkQueueSubmit(queue, 0, NULL, fences[0]));
    OK(vkWaitForFences(device, 2, fences, true, FOREVER - 1));
    EXPECT_WORDS(6);
    OK(vkResetFences(device, 2, fences));
    EXPECT_EQUAL(vkWaitForFences(device, 2, fences, false, 0), VK_TIMEOUT);
}

/* The shader cannot end before the host, which is past vkQueueSubmit, lets it. Vulkan does not promise that.
 */
TEST(submitting_returns_while_the_work_runs, "") {
    only_on_spry();
    const VkFence fence = CREATE(Fence);
    BIND("void main() { atomicExchange(w[0], 1); while (atomicOr(w[1], 0) == 0) {} w[2] = 5; }");
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    OK(vkEndCommandBuffer(commands));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &commands), fence));
    while (!__atomic_load_n(&words[0], __ATOMIC_ACQUIRE))
        pause_for(MILLISECOND);
    EXPECT_EQUAL(vkGetFenceStatus(device, fence), VK_NOT_READY);
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo), NULL));
    make_kernel(&(Job){"void main() {}"});
    __atomic_store_n(&words[1], 1, __ATOMIC_RELEASE);
    while (vkGetFenceStatus(device, fence) == VK_NOT_READY)
        continue;
    EXPECT_WORDS(1, 1, 5);
}

/* ---- Semaphores ---- */

TEST(binary_semaphores_chain_batches, "") {
    const VkSemaphore semaphore = CREATE(Semaphore);
    const VkCommandBuffer doubler = make_doubler();
    const VkPipelineStageFlags stages = ALL_COMMANDS;
    const VkFence fence = CREATE(Fence);
    words[0] = 1;
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .signalSemaphoreCount = 1, &semaphore), NULL));
    for (uint32_t round = 0; round < 4; round++)
        OK(vkQueueSubmit(
            queue, 1,
            INFO(SubmitInfo, .waitSemaphoreCount = 1, &semaphore, &stages, 1, &doubler, 1, &semaphore),
            NULL));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .waitSemaphoreCount = 1, &semaphore, &stages), fence));
    OK(vkWaitForFences(device, 1, &fence, true, FOREVER));
    EXPECT_WORDS(16);
}

TEST(work_waits_for_a_signal_that_comes_later, "timelineSemaphore VK_KHR_timeline_semaphore") {
    enum { ROUNDS = 100 };
    const VkSemaphore semaphore = make_timeline(0);
    const VkCommandBuffer doubler = make_doubler();
    const VkFence fence = CREATE(Fence);
    for (uint64_t round = 0; round < ROUNDS; round++)
        submit_between(semaphore, 2 * round + 1, doubler, 2 * round + 2, round ? NULL : fence);
    EXPECT_EQUAL(vkWaitForFences(device, 1, &fence, true, 5 * MILLISECOND), VK_TIMEOUT);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        EXPECT_EQUAL(value_now(semaphore), 2 * round);
        EXPECT_EQUAL(wait_on_host(semaphore, 2 * round + 2, 0), VK_TIMEOUT);
        words[0] = round;
        signal_from_host(semaphore, 2 * round + 1);
        OK(wait_on_host(semaphore, 2 * round + 2, FOREVER));
        EXPECT_WORDS(2 * round);
    }
}

TEST(the_host_waits_for_all_or_for_any, "timelineSemaphore maxTimelineSemaphoreValueDifference") {
    const uint64_t far = number("maxTimelineSemaphoreValueDifference");
    const VkSemaphore semaphores[] = {make_timeline(7), make_timeline(0)};
    VkSemaphoreWaitInfo *const wait =
        INFO(SemaphoreWaitInfo, .semaphoreCount = 2, semaphores, (uint64_t[]){6, far});
    EXPECT_EQUAL(vkWaitSemaphores(device, wait, MILLISECOND), VK_TIMEOUT);
    wait->flags = VK_SEMAPHORE_WAIT_ANY_BIT;
    OK(vkWaitSemaphores(device, wait, 0));
    wait->flags = 0;
    submit_between(semaphores[1], far - 1, NULL, far, NULL);
    signal_from_host(semaphores[1], far - 1);
    OK(vkWaitSemaphores(device, wait, FOREVER));
    EXPECT_EQUAL(value_now(semaphores[1]), far);
}

static void *wait_then_signal(void *semaphore) {
    is_own_thread = true;
    OK(wait_on_host(semaphore, 2, FOREVER));
    words[0]++;
    signal_from_host(semaphore, 3);
    return NULL;
}

static void *wait_to_the_end(void *semaphore) {
    is_own_thread = true;
    OK(wait_on_host(semaphore, 4, FOREVER));
    EXPECT_WORDS(22);
    return NULL;
}

TEST(threads_wait_before_the_work_is_submitted, "timelineSemaphore") {
    const VkSemaphore semaphore = make_timeline(1);
    const VkCommandBuffer doubler = make_doubler();
    words[0] = 5;
    pthread_t threads[3];
    for (uint32_t index = 0; index < LENGTH(threads); index++)
        EXPECT(pthread_create(&threads[index], NULL, index ? wait_to_the_end : wait_then_signal, semaphore) ==
               0);
    pause_for(5 * MILLISECOND);
    submit_between(semaphore, 1, doubler, 2, NULL);
    submit_between(semaphore, 3, doubler, 4, NULL);
    for (uint32_t index = 0; index < LENGTH(threads); index++)
        pthread_join(threads[index], NULL);
}

TEST(the_second_form_of_submission_mixes_semaphores,
     "synchronization2 VK_KHR_synchronization2 timelineSemaphore") {
    const VkSemaphore timeline = make_timeline(0), other = make_timeline(0), binary = CREATE(Semaphore);
    const VkCommandBufferSubmitInfo *const work =
        INFO(CommandBufferSubmitInfo, .commandBuffer = make_doubler());
#define AT(which, value) *INFO(SemaphoreSubmitInfo, .semaphore = which, value, ALL_COMMANDS)
    const VkSubmitInfo2 batches[] = {
        *INFO(SubmitInfo2, .waitSemaphoreInfoCount = 1, (VkSemaphoreSubmitInfo[]){AT(timeline, 1)}, 1, work,
              2, (VkSemaphoreSubmitInfo[]){AT(binary, 99), AT(other, 5)}),
        *INFO(SubmitInfo2, .waitSemaphoreInfoCount = 2,
              (VkSemaphoreSubmitInfo[]){AT(binary, 1000), AT(timeline, 2)}, 1, work)};
    const VkFence fence = CREATE(Fence);
    words[0] = 1;
    signal_from_host(timeline, 1);
    OK(COMMAND(vkQueueSubmit2KHR)(queue, 2, batches, fence));
    OK(wait_on_host(other, 5, FOREVER));
    EXPECT_EQUAL(vkWaitForFences(device, 1, &fence, true, MILLISECOND), VK_TIMEOUT);
    EXPECT_WORDS(2);
    signal_from_host(timeline, 2);
    OK(vkWaitForFences(device, 1, &fence, true, FOREVER));
    EXPECT_WORDS(4);
}

/* ---- Events and barriers ---- */

TEST(events_pass_between_the_host_and_commands, "") {
    const VkEvent given = CREATE(Event), inner = CREATE(Event), done = CREATE(Event);
    EXPECT_EQUAL(vkGetEventStatus(device, given), VK_EVENT_RESET);
    OK(vkSetEvent(device, given));
    EXPECT_EQUAL(vkGetEventStatus(device, given), VK_EVENT_SET);
    const VkMemoryBarrier *const all = INFO(MemoryBarrier, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    vkCmdWaitEvents(commands, 1, &given, VK_PIPELINE_STAGE_HOST_BIT, ALL_COMMANDS, 1, all, 0, NULL, 0, NULL);
    vkCmdFillBuffer(commands, output.handle, 0, 4, 4);
    vkCmdSetEvent(commands, inner, VK_PIPELINE_STAGE_TRANSFER_BIT);
    vkCmdWaitEvents(commands, 1, &inner, VK_PIPELINE_STAGE_TRANSFER_BIT, ALL_COMMANDS, 1, all, 0, NULL, 0,
                    NULL);
    BIND("void main() { w[0] *= 2; }");
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdResetEvent(commands, given, ALL_COMMANDS);
    vkCmdSetEvent(commands, done, ALL_COMMANDS);
    finish();
    EXPECT_WORDS(8);
    EXPECT(vkGetEventStatus(device, given) == VK_EVENT_RESET &&
           vkGetEventStatus(device, done) == VK_EVENT_SET);
    OK(vkResetEvent(device, done));
    EXPECT_EQUAL(vkGetEventStatus(device, done), VK_EVENT_RESET);
}

/* Earlier versions of the specification allowed this, and programs do it. */
TEST(commands_wait_for_an_event_that_the_host_sets_later, "") {
    only_without_validation();
    const VkEvent event = CREATE(Event);
    const VkFence fence = CREATE(Fence);
    vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, ALL_COMMANDS, 0, NULL, 0, NULL, 0, NULL);
    vkCmdCopyBuffer(commands, output.handle, output.handle, 1, &(VkBufferCopy){0, 4, 4});
    OK(vkEndCommandBuffer(commands));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &commands), fence));
    EXPECT_EQUAL(vkWaitForFences(device, 1, &fence, true, 5 * MILLISECOND), VK_TIMEOUT);
    words[0] = 9;
    OK(vkSetEvent(device, event));
    OK(vkWaitForFences(device, 1, &fence, true, FOREVER));
    EXPECT_WORDS(9, 9);
}

TEST(each_kind_of_barrier_orders_wide_dispatches, "synchronization2") {
    enum { COUNT = 4096, ROUNDS = 12 };
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkAccessFlags access = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    const VkDependencyInfo *const dependency =
        INFO(DependencyInfo, .memoryBarrierCount = 1,
             INFO(MemoryBarrier2, .srcStageMask = stage, access, stage, access));
    const Kernel kernel = BIND(
        "layout(local_size_x = 16) in; layout(push_constant) uniform Push { uint side; };"
        "void main() { uint i = gl_GlobalInvocationID.x; w[(side ^ 4096) + i] = w[side + 4095 - i] + i; }");
    for (uint32_t round = 0; round < ROUNDS; round++) {
        vkCmdPushConstants(commands, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4,
                           &(uint32_t){round % 2 * COUNT});
        vkCmdDispatch(commands, COUNT / 16, 1, 1);
        const VkEvent event = CREATE(Event, .flags = VK_EVENT_CREATE_DEVICE_ONLY_BIT);
        if (round % 3 == 0) {
            vkCmdPipelineBarrier(commands, stage, stage, 0, 0, NULL, 1,
                                 INFO(BufferMemoryBarrier, .srcAccessMask = access, access,
                                      .buffer = output.handle, 0, VK_WHOLE_SIZE),
                                 0, NULL);
        } else if (round % 3 == 1) {
            vkCmdPipelineBarrier2(commands, dependency);
        } else {
            vkCmdSetEvent2(commands, event, dependency);
            vkCmdWaitEvents2(commands, 1, &event, dependency);
            vkCmdResetEvent2(commands, event, stage);
        }
    }
    finish();
    for (uint32_t index = 0; index < COUNT; index++)
        EXPECT_EQUAL(words[index], ROUNDS / 2 * (COUNT - 1));
}

/* ---- Timestamps ---- */

TEST(timestamps_keep_the_hosts_pace, "timestampPeriod timestampComputeAndGraphics synchronization2") {
    need("timestampComputeAndGraphics");
    const VkQueryPool pool = CREATE(QueryPool, .queryType = VK_QUERY_TYPE_TIMESTAMP, 2);
    const uint64_t start = now();
    vkCmdResetQueryPool(commands, pool, 0, 2);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    finish();
    pause_for(20 * MILLISECOND);
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool, 1);
    OK(vkEndCommandBuffer(commands));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &commands), NULL));
    uint64_t stamps[2];
    OK(vkGetQueryPoolResults(device, pool, 0, 2, sizeof stamps, stamps, 8,
                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    const double between = (double)(stamps[1] - stamps[0]) * *(const float *)property("timestampPeriod");
    EXPECT(between >= 20 * MILLISECOND && between <= (double)(now() - start));
}

TEST(results_say_whether_they_are_available, "hostQueryReset VK_EXT_host_query_reset") {
    const VkQueryPool pool = CREATE(QueryPool, .queryType = VK_QUERY_TYPE_TIMESTAMP, 4);
    const VkQueryResultFlags flags = VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;
    vkResetQueryPool(device, pool, 0, 4);
    vkCmdWriteTimestamp(commands, ALL_COMMANDS, pool, 1);
    vkCmdWriteTimestamp(commands, ALL_COMMANDS, pool, 2);
    vkCmdCopyQueryPoolResults(commands, pool, 1, 2, output.handle, 8, 24,
                              flags | VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    finish();
    const uint64_t *const copied = (const uint64_t *)words;
    EXPECT(!copied[0] && copied[1] && copied[2] == 1 && !copied[3] && copied[4] >= copied[1] &&
           copied[5] == 1 && !copied[6]);

    COMMAND(vkResetQueryPoolEXT)(device, pool, 2, 1);
    uint64_t wide[] = {7, 7, 7, 7};
    EXPECT_EQUAL(
        vkGetQueryPoolResults(device, pool, 1, 2, sizeof wide, wide, 16, flags | VK_QUERY_RESULT_64_BIT),
        VK_NOT_READY);
    EXPECT(wide[0] == copied[1] && wide[1] == 1 && wide[2] == 7 && wide[3] == 0);
    uint32_t narrow[] = {7, 7, 7};
    OK(vkGetQueryPoolResults(device, pool, 1, 1, sizeof narrow, narrow, 8, flags));
    EXPECT((narrow[0] == (uint32_t)copied[1] || narrow[0] == UINT32_MAX) && narrow[1] == 1 && narrow[2] == 7);
}
