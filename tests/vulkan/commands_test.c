/* Command buffers and dispatches. */
#include "harness.h"

static const char counting[] =
    "layout(push_constant) uniform Push { uint digit; }; void main() { w[0] = 10 * w[0] + digit; }";

static void record_digit(VkCommandBuffer buffer, Kernel kernel, uint32_t digit) {
    bind_kernel(buffer, kernel, &(Job){counting});
    vkCmdPushConstants(buffer, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof digit, &digit);
    vkCmdDispatch(buffer, 1, 1, 1);
    barrier(buffer);
}

static VkCommandBuffer buffer_for_digit(VkCommandBufferLevel level, Kernel kernel, uint32_t digit) {
    const VkCommandBuffer buffer = begin_commands(level, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    record_digit(buffer, kernel, digit);
    OK(vkEndCommandBuffer(buffer));
    return buffer;
}

TEST(secondary_buffers_run_in_their_place, "") {
    const Kernel kernel = make_kernel(&(Job){counting});
    const VkCommandBuffer two = buffer_for_digit(VK_COMMAND_BUFFER_LEVEL_SECONDARY, kernel, 2);
    const VkCommandBuffer three = buffer_for_digit(VK_COMMAND_BUFFER_LEVEL_SECONDARY, kernel, 3);
    const VkCommandBuffer empty = begin_commands(VK_COMMAND_BUFFER_LEVEL_SECONDARY, 0);
    OK(vkEndCommandBuffer(empty));
    record_digit(commands, kernel, 1);
    vkCmdExecuteCommands(commands, 4, (VkCommandBuffer[]){two, three, empty, two});
    record_digit(commands, kernel, 4);
    finish();
    vkCmdExecuteCommands(commands, 1, &three);
    finish();
    EXPECT_WORDS(123243);
}

TEST(buffers_run_in_the_order_of_submission, "") {
    const Kernel kernel = make_kernel(&(Job){counting});
    const VkCommandBuffer one = buffer_for_digit(VK_COMMAND_BUFFER_LEVEL_PRIMARY, kernel, 1);
    const VkCommandBuffer two = buffer_for_digit(VK_COMMAND_BUFFER_LEVEL_PRIMARY, kernel, 2);
    const VkSubmitInfo batches[] = {
        *INFO(SubmitInfo, .commandBufferCount = 3, (VkCommandBuffer[]){two, one, one}), *INFO(SubmitInfo),
        *INFO(SubmitInfo, .commandBufferCount = 1, &two)};
    OK(vkQueueSubmit(queue, 3, batches, NULL));
    OK(vkQueueSubmit(queue, 1, batches, NULL));
    OK(vkDeviceWaitIdle(device));
    EXPECT_WORDS(2112211);
}

TEST(a_reset_forgets_what_was_recorded, "VK_KHR_maintenance1") {
    const Kernel kernel = make_kernel(&(Job){counting});
    for (uint32_t way = 0; way < 5; way++) {
        record_digit(commands, kernel, 9);
        OK(vkEndCommandBuffer(commands));
        if (way < 2)
            OK(vkResetCommandBuffer(commands, way ? VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT : 0));
        else if (way < 4)
            OK(vkResetCommandPool(device, command_pool,
                                  way % 2 ? VK_COMMAND_POOL_RESET_RELEASE_RESOURCES_BIT : 0));
        OK(vkBeginCommandBuffer(
            commands, INFO(CommandBufferBeginInfo, .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)));
        COMMAND(vkTrimCommandPoolKHR)(device, command_pool, 0);
        record_digit(commands, kernel, way + 1);
        vkTrimCommandPool(device, command_pool, 0);
        finish();
    }
    EXPECT_WORDS(12345);
}

TEST(freeing_a_buffer_leaves_the_others, "") {
    const Kernel kernel = make_kernel(&(Job){counting});
    VkCommandBuffer buffers[5];
    for (uint32_t index = 0; index < LENGTH(buffers); index++)
        buffers[index] = buffer_for_digit(VK_COMMAND_BUFFER_LEVEL_SECONDARY, kernel, index);
    vkFreeCommandBuffers(device, command_pool, 3, (VkCommandBuffer[]){buffers[2], buffers[4], buffers[0]});
    vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){buffers[3], buffers[1]});
    finish();
    EXPECT_WORDS(31);
}

static const char census[] =
    "layout(local_size_x = 3, local_size_y = 2) in;"
    "void main() { atomicAdd(w[0], 1); for (int i = 0; i < 3; i++) w[1 + i] = gl_NumWorkGroups[i]; }";

TEST(indirect_counts_are_read_when_the_dispatch_runs, "") {
    const Buffer counts = make_series(8, 9);
    BIND(
        "layout(binding = 1) buffer C { uint c[]; }; void main() { c[1] = 4; c[2] = 3; c[3] = 2; c[5] = 0; }",
        {STORAGE(counts)});
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    BIND(census);
    vkCmdDispatchIndirect(commands, counts.handle, 4);
    barrier(commands);
    vkCmdDispatchIndirect(commands, counts.handle, 16);
    finish();
    EXPECT_WORDS(144, 4, 3, 2);
}

TEST(a_dispatch_of_no_workgroups_does_nothing, "") {
    BIND(census);
    vkCmdDispatch(commands, 0, 1, 1);
    vkCmdDispatch(commands, 5, 0, 5);
    vkCmdDispatch(commands, 1, 1, 0);
    finish();
    EXPECT_WORDS(0, 0, 0, 0);
}

TEST(the_most_workgroups_run_along_each_axis, "maxComputeWorkGroupCount") {
    const uint32_t *const most = property("maxComputeWorkGroupCount");
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t counts[] = {1, 1, 1};
        counts[axis] = most[axis];
        words[0] = 0;
        BIND("void main() {"
             "    uint id = gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z;"
             "    if (id % 1024 == 0) atomicAdd(w[0], 1);"
             "    if (gl_WorkGroupID + 1 == gl_NumWorkGroups) w[1] = id + 1;"
             "}");
        vkCmdDispatch(commands, counts[0], counts[1], counts[2]);
        finish();
        EXPECT_WORDS((most[axis] + 1023) / 1024, most[axis]);
    }
}

TEST(the_largest_workgroups_share_the_most_memory,
     "maxComputeWorkGroupSize maxComputeWorkGroupInvocations maxComputeSharedMemorySize") {
    const uint32_t *const sides = property("maxComputeWorkGroupSize");
    const uint32_t all = limit("maxComputeWorkGroupInvocations", 1024),
                   count = limit("maxComputeSharedMemorySize", 1 << 20) / 4;
    const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t values[] = {1, 1, 1, count};
        values[axis] = sides[axis];
        values[(axis + 1) % 3] = all / sides[axis];
        memset(words, 0, OUTPUT_BYTES);
        BIND(
            "layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;"
            "layout(constant_id = 3) const uint count = 1; shared uint s[count];"
            "void main() {"
            "    uint size = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z, group = gl_WorkGroupID.x, wrong = 0;"
            "    for (uint i = gl_LocalInvocationIndex; i < count; i += size) s[i] = i + group;"
            "    barrier();"
            "    for (uint i = gl_LocalInvocationIndex; i < count; i += size) wrong |= s[count - 1 - i] + i + 1 - count - group;"
            "    atomicOr(w[0], wrong); atomicAdd(w[1], 1);"
            "    for (int i = 0; i < 3; i++) atomicMax(w[2 + i], gl_LocalInvocationID[i] + 1);"
            "}",
            .constants = &(VkSpecializationInfo){4, entries, sizeof values, values});
        vkCmdDispatch(commands, 5, 1, 1);
        finish();
        EXPECT_WORDS(0, 5 * all, values[0], values[1], values[2]);
    }
}
