/* `spry vulkan --check`. tests/vulkan_test.py has the lines of sources. */
#include "harness.h"

static void start_checking(void) {
    only_on_spry();
    only_without_validation();
    setenv("SPRY_VULKAN_CHECK", "1", true);
    end_session();
    start_session(NULL);
}

TEST(a_fault_loses_the_device, "timelineSemaphore") {
    start_checking();
    const VkFence fence = CREATE(Fence);
    const VkSemaphore semaphore =
        CREATE(Semaphore, INFO(SemaphoreTypeCreateInfo, .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE));
    const Kernel kernel =
        BIND("layout(binding = 1) buffer B { uint b[9]; } few; void main() { few.b[4] = 1; }",
             {STORAGE(make_series(4, 0))});
    OK(COMMAND(vkSetDebugUtilsObjectNameEXT)(device, INFO(DebugUtilsObjectNameInfoEXT,
                                                          .objectType = VK_OBJECT_TYPE_PIPELINE,
                                                          (uintptr_t)kernel.pipeline, "faulty")));
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdFillBuffer(commands, output.handle, 0, 4, 9);
    OK(vkEndCommandBuffer(commands));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &commands), fence));
    EXPECT_EQUAL(vkWaitForFences(device, 1, &fence, true, FOREVER), VK_ERROR_DEVICE_LOST);
    expect_message("'faulty': .*out of range: 4 bytes at offset 16 of 'few', which has 16");
    EXPECT_EQUAL(vkWaitSemaphores(device,
                                  INFO(SemaphoreWaitInfo, .semaphoreCount = 1, &semaphore, &(uint64_t){1}),
                                  FOREVER),
                 VK_ERROR_DEVICE_LOST);
    EXPECT_EQUAL(vkQueueSubmit(queue, 0, NULL, NULL), VK_ERROR_DEVICE_LOST);
    EXPECT_WORDS(0);
}

TEST(robust_access_is_named_and_goes_on, "robustBufferAccess") {
    start_checking();
    const Buffer buffer = make_series(8, 1);
    BIND("layout(binding = 1) buffer B { uint b[]; } few; layout(local_size_x = 6) in;"
         "void main() { uint i = gl_LocalInvocationIndex; w[i] = few.b[i] + 10; few.b[i] = 0; }",
         {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {buffer.handle, 0, 16}}});
    run_bound();
    expect_message("warning: .*OpLoad: out of range: 4 bytes at offset 16 of 'few', which has 16");
    expect_message("warning: .*OpStore: out of range: 4 bytes at offset 16 of 'few', which has 16");
    EXPECT_WORDS(11, 12, 13, 14, 10, 10);
    EXPECT_WORDS_AT(buffer.words, 0, 0, 0, 0, 5, 6);
}

TEST(a_robust_load_from_an_undefined_place_is_named, "robustBufferAccess") {
    start_checking();
    RUN("shared uint unset; void main() { w[0] = (w[unset] & w[1]) + 1; }");
    expect_message("warning: .*OpLoad: the address depends on an undefined value");
    EXPECT_WORDS(1);
}

TEST(a_texel_outside_its_image_is_named, "") {
    start_checking();
    const VkImage image = IMAGE(.format = VK_FORMAT_R32_UINT, {2}, .usage = VK_IMAGE_USAGE_STORAGE_BIT);
    RUN("layout(binding = 1, r32ui) uniform uimage2D s; layout(local_size_x = 4) in;"
        "void main() { imageStore(s, ivec2(gl_LocalInvocationID), uvec4(1)); }",
        {STORED(make_view(image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R32_UINT))});
    expect_message("OpImageWrite: out of range: .* outside its image .invocation 2 ");
}

TEST(a_warning_comes_once, "") {
    start_checking();
    BIND(
        "layout(local_size_x = 2) in; shared uint s; void main() { s = gl_LocalInvocationIndex; barrier(); w[0] = 1 + s / 2; }");
    vkCmdDispatch(commands, 3, 1, 1);
    run_bound();
    expect_message("data race at offset 0 of 's'");
    EXPECT_WORDS(1);
}
