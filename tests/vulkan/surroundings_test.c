/* What a program's own habits must not disturb: its floats' settings, its polling, and its greed. */
#include <fenv.h>
#include <sys/resource.h>

#include "harness.h"

enum { THIRD = 0x3eaaaaab, ONE = 0x3f800000, INFINITE = 0x7f800000 };

static void compute_with_odd_floats(void) {
    only_without_validation();
    const char *const source =
        "layout(constant_id = 0) const float one = 1; void main() {"
        "float sum = one / 3.0 + 1e-12, other = uintBitsToFloat(w[0]) + 1e-9, large = one * 1e30;"
        "w[0] = floatBitsToUint(sum); w[1] = floatBitsToUint(other); w[2] = floatBitsToUint(large * 1e30); }";
    end_session();
    fesetround(FE_UPWARD);
    feenableexcept(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO);
    start_session(NULL);
    words[0] = ONE;
    RUN(source);
    EXPECT_WORDS(THIRD, ONE, INFINITE);
    EXPECT_EQUAL(fegetround(), FE_UPWARD);
}

TEST(the_programs_rounding_and_traps_are_its_own, "") {
    only_on_spry();
    compute_with_odd_floats();
}

TEST(nor_do_they_reach_the_interpreter, "") {
    only_on_spry();
    setenv("SPRY_VULKAN_CHECK", "1", true);
    compute_with_odd_floats();
}

static long count_naps(void) {
    struct rusage usage;
    EXPECT(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_nvcsw;
}

TEST(a_question_does_not_sleep_while_the_queue_waits_for_the_asker, "") {
    enum { QUESTIONS = 3000 };
    only_on_spry();
    only_without_validation();
    const VkEvent reached = CREATE(Event), awaited = CREATE(Event);
    const VkFence fence = CREATE(Fence);
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdSetEvent(commands, reached, all);
    vkCmdWaitEvents(commands, 1, &awaited, VK_PIPELINE_STAGE_HOST_BIT, all, 0, NULL, 0, NULL, 0, NULL);
    OK(vkEndCommandBuffer(commands));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &commands), fence));
    while (vkGetEventStatus(device, reached) == VK_EVENT_RESET)
        ;
    const long before = count_naps();
    for (uint32_t question = 0; question < QUESTIONS; question++)
        EXPECT_EQUAL(vkGetFenceStatus(device, fence), VK_NOT_READY);
    EXPECT(count_naps() - before < QUESTIONS / 4);
    OK(vkSetEvent(device, awaited));
    OK(vkWaitForFences(device, 1, &fence, true, FOREVER));
}

TEST(allocations_end_with_the_heap, "") {
    enum { SIZE = 1 << 28 };
    only_on_spry();
    only_without_validation();
    if (IS_SANITIZED) /* whose shadows of so much memory are real */
        return;
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(physical_device, &properties);
    const uint64_t room = (properties.memoryHeaps[0].size - OUTPUT_BYTES) / SIZE;
    const VkMemoryAllocateInfo *const info = INFO(MemoryAllocateInfo, .allocationSize = SIZE);
    VkDeviceMemory *const all = zeros_of((room + 1) * sizeof(VkDeviceMemory));
    for (uint32_t round = 0; round < 2; round++) {
        for (uint64_t index = 0; index < room; index++)
            OK(vkAllocateMemory(device, info, allocator, &all[index]));
        EXPECT_EQUAL(vkAllocateMemory(device, info, allocator, &all[room]), VK_ERROR_OUT_OF_DEVICE_MEMORY);
        for (uint64_t index = 0; index < room; index++)
            vkFreeMemory(device, all[index], allocator);
    }
}
