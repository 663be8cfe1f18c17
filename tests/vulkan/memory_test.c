/* Memory, buffers, their addresses, and the commands that copy and fill them. */
#include "harness.h"

enum { LARGEST = INT32_MAX };

TEST(the_host_sees_all_memory, "minMemoryMapAlignment nonCoherentAtomSize") {
    VkPhysicalDeviceMemoryProperties2 all = {TYPE_OF_PhysicalDeviceMemoryProperties2};
    vkGetPhysicalDeviceMemoryProperties2(physical_device, &all);
    const VkMemoryPropertyFlags flags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT |
                                        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                        VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    EXPECT_EQUAL(all.memoryProperties.memoryTypeCount, 1);
    EXPECT_EQUAL(all.memoryProperties.memoryTypes[0].propertyFlags & flags, flags);
    const uint64_t atom = number("nonCoherentAtomSize"), alignment = number("minMemoryMapAlignment");
    for (uint32_t size = 1; size < 1 << 20; size = 3 * size + 1) {
        const VkDeviceMemory memory = make_memory(size + 2 * atom, NULL);
        const VkMappedMemoryRange *const range = INFO(MappedMemoryRange, .memory = memory, atom, atom);
        uint8_t *bytes;
        OK(vkMapMemory(device, memory, atom, VK_WHOLE_SIZE, 0, (void **)&bytes));
        EXPECT_EQUAL(((uintptr_t)bytes - atom) % alignment, 0);
        bytes[size - 1] = 42;
        OK(vkFlushMappedMemoryRanges(device, 1, range));
        vkUnmapMemory(device, memory);
        OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&bytes));
        OK(vkInvalidateMappedMemoryRanges(device, 1, range));
        EXPECT_EQUAL(bytes[atom + size - 1], 42);
    }
}

TEST(buffers_share_an_allocation,
     "VK_KHR_bind_memory2 VK_KHR_get_memory_requirements2 VK_KHR_maintenance4 maintenance4") {
    const VkBufferCreateInfo *const info =
        INFO(BufferCreateInfo, .size = 20, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    Buffer buffers[3];
    for (uint32_t index = 0; index < LENGTH(buffers); index++)
        buffers[index].handle = CREATE(Buffer, .size = info->size, info->usage);
    VkMemoryRequirements2 needs = {TYPE_OF_MemoryRequirements2}, foretold = needs;
    vkGetBufferMemoryRequirements2(device, INFO(BufferMemoryRequirementsInfo2, .buffer = buffers[0].handle),
                                   &needs);
    vkGetDeviceBufferMemoryRequirements(device, INFO(DeviceBufferMemoryRequirements, .pCreateInfo = info),
                                        &foretold);
    const VkDeviceSize step = 2 * needs.memoryRequirements.alignment;
    EXPECT(needs.memoryRequirements.size >= info->size && needs.memoryRequirements.size <= step);
    EXPECT_EQUAL(foretold.memoryRequirements.size, needs.memoryRequirements.size);
    EXPECT_EQUAL(foretold.memoryRequirements.alignment, needs.memoryRequirements.alignment);

    const VkDeviceMemory memory = make_memory(3 * step, NULL);
    const VkBindBufferMemoryInfo places[] = {
        *INFO(BindBufferMemoryInfo, .buffer = buffers[0].handle, memory, step),
        *INFO(BindBufferMemoryInfo, .buffer = buffers[1].handle, memory, 2 * step),
        *INFO(BindBufferMemoryInfo, .buffer = buffers[2].handle, memory, step)};
    OK(vkBindBufferMemory2(device, LENGTH(places), places));
    const char *const source =
        "layout(binding = 1) buffer A { uint a[]; }; layout(binding = 2) buffer B { uint b[]; };"
        "void main() { a[4] = b[4] + a.length(); }";
    uint32_t *mapped;
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&mapped));
    mapped[2 * step / 4 + 4] = 100;
    RUN(source, {STORAGE(buffers[0]), STORAGE(buffers[1])});
    RUN(source, {STORAGE(buffers[1]), STORAGE(buffers[2])});
    EXPECT(mapped[step / 4 + 4] == 105 && mapped[2 * step / 4 + 4] == 110);
}

TEST(an_allocation_may_be_dedicated, "VK_KHR_dedicated_allocation") {
    const Buffer buffer = {CREATE(Buffer, .size = 64, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)};
    VkMemoryDedicatedRequirements dedicated = {TYPE_OF_MemoryDedicatedRequirements, NULL, 7, 7};
    VkMemoryRequirements2 needs = {TYPE_OF_MemoryRequirements2, &dedicated};
    vkGetBufferMemoryRequirements2(device, INFO(BufferMemoryRequirementsInfo2, .buffer = buffer.handle),
                                   &needs);
    EXPECT(dedicated.prefersDedicatedAllocation <= 1 && !dedicated.requiresDedicatedAllocation);
    OK(vkBindBufferMemory(device, buffer.handle,
                          make_memory(needs.memoryRequirements.size,
                                      INFO(MemoryDedicatedAllocateInfo, .buffer = buffer.handle)),
                          0));
    RUN("layout(binding = 1) coherent buffer A { uint a[]; }; void main() { a[15] = 3; w[0] = a[15 - w[1]]; }",
        {STORAGE(buffer)});
    EXPECT_WORDS(3);
}

TEST(the_hosts_memory_is_imported, "VK_EXT_external_memory_host VK_KHR_external_memory "
                                   "VK_KHR_external_memory_capabilities minImportedHostPointerAlignment") {
    const VkExternalMemoryHandleTypeFlagBits type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
    VkExternalBufferProperties answer = {TYPE_OF_ExternalBufferProperties};
    vkGetPhysicalDeviceExternalBufferProperties(
        physical_device,
        INFO(PhysicalDeviceExternalBufferInfo, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, type), &answer);
    EXPECT(answer.externalMemoryProperties.externalMemoryFeatures &
           VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT);
    const size_t size = number("minImportedHostPointerAlignment");
    char *const block = zeros_of(2 * size);
    uint32_t *const own = (uint32_t *)(block + size - (uintptr_t)block % size);
    VkMemoryHostPointerPropertiesEXT types = {TYPE_OF_MemoryHostPointerPropertiesEXT};
    OK(COMMAND(vkGetMemoryHostPointerPropertiesEXT)(device, type, own, &types));
    EXPECT(types.memoryTypeBits & 1);
    const Buffer buffer = {CREATE(Buffer, INFO(ExternalMemoryBufferCreateInfo, .handleTypes = type),
                                  .size = size, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)};
    OK(vkBindBufferMemory(device, buffer.handle,
                          make_memory(size, INFO(ImportMemoryHostPointerInfoEXT, .handleType = type, own)),
                          0));
    own[0] = 5;
    RUN("layout(binding = 1) buffer A { uint a[]; }; void main() { a[a.length() - 1] = a[0]; }",
        {STORAGE(buffer)});
    end_session();
    EXPECT_EQUAL(own[size / 4 - 1], 5);
    start_session(NULL);
}

TEST(the_largest_buffer_is_reached_to_its_end,
     "maxMemoryAllocationSize maxBufferSize maxStorageBufferRange maxUniformBufferRange") {
    const uint32_t size = limit("maxMemoryAllocationSize", is_spry ? LARGEST : 1 << 27);
    EXPECT(size >= limit("maxBufferSize", size));
    const uint32_t stored = limit("maxStorageBufferRange", size),
                   uniform = limit("maxUniformBufferRange", size);
    const Buffer buffer = make_buffer(size);
    buffer.words[uniform / 4 - 1] = 9;
    words[0] = uniform / 16 - 1;
    RUN(text_of("layout(binding = 1) buffer A { uint a[]; }; layout(binding = 2) uniform B { uvec4 b[%u]; };"
                "void main() { w[0] = b[w[0]].w; w[1] = a.length(); a[a.length() - 2] = 11; }",
                uniform / 16),
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {buffer.handle, 0, stored}},
         {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {buffer.handle, 0, uniform}}});
    vkCmdFillBuffer(commands, buffer.handle, size - 4, VK_WHOLE_SIZE, 12);
    finish();
    EXPECT_WORDS(9, stored / 4);
    EXPECT(buffer.words[stored / 4 - 2] == 11 && buffer.words[size / 4 - 1] == 12);
}

TEST(more_memory_than_that_is_refused, "") {
    only_on_spry();
    only_without_validation();
    for (uint32_t bit = 32; bit < 64; bit++)
        EXPECT_EQUAL(vkAllocateMemory(device,
                                      INFO(MemoryAllocateInfo, .allocationSize = (UINT64_C(1) << bit) + 64),
                                      allocator, &(VkDeviceMemory){0}),
                     VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST(the_most_allocations_exist_at_once, "maxMemoryAllocationCount bufferDeviceAddress") {
    const uint32_t count = limit("maxMemoryAllocationCount", is_spry ? 1 << 15 : 1024);
    for (uint32_t made = 1; made < count - 1; made++)
        make_memory(64, made % 8
                            ? NULL
                            : INFO(MemoryAllocateFlagsInfo, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT));
    const Buffer last = make_series(1, 77);
    const VkDeviceAddress address =
        vkGetBufferDeviceAddress(device, INFO(BufferDeviceAddressInfo, .buffer = last.handle));
    memcpy(words + 2, &address, sizeof address);
    RUN("#extension GL_EXT_buffer_reference_uvec2 : require\n"
        "layout(buffer_reference) buffer Word { uint v; }; void main() { w[0] = Word(uvec2(w[2], w[3])).v; }");
    EXPECT_WORDS(77);
}

TEST(addresses_are_followed, "bufferDeviceAddress VK_KHR_buffer_device_address") {
    const Buffer nodes[] = {make_series(64, 0), make_series(64, 100), make_series(64, 200)};
    const Buffer inner = {CREATE(Buffer, .size = 64, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)};
    OK(vkBindBufferMemory(device, inner.handle, nodes[2].memory, 128));
    const VkBuffer order[] = {nodes[0].handle, nodes[1].handle, inner.handle};
    VkDeviceAddress addresses[LENGTH(order)];
    for (uint32_t index = 0; index < LENGTH(order); index++)
        addresses[index] = COMMAND(vkGetBufferDeviceAddressKHR)(
            device, INFO(BufferDeviceAddressInfo, .buffer = order[index]));
    addresses[1] += 16;
    memcpy(nodes[0].words, &addresses[1], 8);
    memcpy(nodes[1].words + 4, &addresses[2], 8);
    memcpy(nodes[2].words + 32, &addresses[0], 8);
    const Kernel kernel = BIND(
        "layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node { Node next; uint v; };"
        "layout(push_constant) uniform Push { Node first; };"
        "void main() { for (Node n = first; w[0] < 3; n = n.next) w[++w[0]] = n.v++; }");
    vkCmdPushConstants(commands, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 8, addresses);
    run_bound();
    EXPECT_WORDS(3, 2, 106, 234);
    EXPECT_EQUAL(nodes[2].words[34], 235);
}

/* ---- Transfers ---- */

TEST(buffers_are_copied_by_bytes, "VK_KHR_copy_commands2") {
    const Buffer source = make_buffer(16);
    memcpy(source.words, "0123456789abcdef", 16);
    memset(words, '.', 16);
    vkCmdCopyBuffer(commands, source.handle, output.handle, 2, (VkBufferCopy[]){{1, 2, 3}, {15, 0, 1}});
    barrier(commands);
    vkCmdCopyBuffer(commands, output.handle, output.handle, 1, &(VkBufferCopy){2, 13, 3});
    const VkBufferCopy2 regions[] = {*INFO(BufferCopy2, .srcOffset = 10, 6, 2),
                                     *INFO(BufferCopy2, .srcOffset = 0, 9, 1)};
    COMMAND(vkCmdCopyBuffer2KHR)
    (commands, INFO(CopyBufferInfo2, .srcBuffer = source.handle, output.handle, 2, regions));
    finish();
    EXPECT(strcmp((char *)words, "f.123.ab.0...123") == 0);
}

TEST(buffers_are_filled_by_words, "VK_KHR_maintenance1") {
    const uint32_t sizes[] = {4, 12, 4096, 4100, 8196, 40000};
    for (uint32_t index = 0; index < 2 * LENGTH(sizes); index++) {
        const uint32_t size = sizes[index / 2], word = index % 2 ? 0x01020304 : 0;
        memset(words, UINT8_MAX, OUTPUT_BYTES);
        vkCmdFillBuffer(commands, output.handle, 4, size, word);
        finish();
        for (uint32_t place = 0; place < size / 4 + 9; place++)
            EXPECT_EQUAL(words[place], place && place <= size / 4 ? word : UINT32_MAX);
    }
    const Buffer odd = make_buffer(14);
    memset(odd.words, 1, 14);
    vkCmdFillBuffer(commands, odd.handle, 4, VK_WHOLE_SIZE, 0x02020202);
    finish();
    EXPECT(memcmp(odd.words, "\1\1\1\1\2\2\2\2\2\2\2\2\1\1", 14) == 0);
}

TEST(an_update_keeps_its_bytes_from_when_it_was_recorded, "") {
    uint32_t *const given = zeros_of(OUTPUT_BYTES);
    given[0] = 1, given[OUTPUT_BYTES / 4 - 1] = 2;
    vkCmdUpdateBuffer(commands, output.handle, 0, OUTPUT_BYTES, given);
    barrier(commands);
    given[0] = 3;
    vkCmdUpdateBuffer(commands, output.handle, 8, 4, given);
    given[0] = 4;
    finish();
    EXPECT_WORDS(1, 0, 3, 0);
    EXPECT_EQUAL(words[OUTPUT_BYTES / 4 - 1], 2);
}
