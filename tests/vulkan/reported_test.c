/* What the instance and the device say of themselves, and that a test backs every word of it. */
#include <dlfcn.h>

#include "harness.h"

static bool is_backed(const char *name) {
    for (const Test *test = all_tests; test; test = test->next)
        if (has_word(test->backs, name))
            return true;
    return false;
}

static bool is_zero(const char *bytes, size_t size) {
    while (size && !bytes[size - 1])
        size--;
    return !size;
}

static const char *unbacked_among(const VkExtensionProperties *extensions, uint32_t count) {
    const char *names = "";
    for (uint32_t index = 0; index < count; index++)
        if (!is_backed(extensions[index].extensionName))
            names = text_of("%s %s", names, extensions[index].extensionName);
    return names;
}

/* The loader adds extensions of its own to an instance's, so the driver is asked itself. */
static PFN_vkEnumerateInstanceExtensionProperties own_list_of_extensions(void) {
    const char *const manifest = getenv("VK_DRIVER_FILES");
    EXPECT(manifest);
    const int folder_length = (int)(strrchr(manifest, '/') - manifest);
    void *const library = dlopen(text_of("%.*s/libvulkan_spry.so", folder_length, manifest), RTLD_NOW);
    EXPECT(library);
    const PFN_vkGetInstanceProcAddr find =
        (PFN_vkGetInstanceProcAddr)dlsym(library, "vk_icdGetInstanceProcAddr");
    return (PFN_vkEnumerateInstanceExtensionProperties)find(NULL, "vkEnumerateInstanceExtensionProperties");
}

TEST(all_that_is_reported_is_backed, "") {
    only_on_spry();
    only_without_validation();
    static VkExtensionProperties extensions[512];
    uint32_t count = LENGTH(extensions);
    OK(own_list_of_extensions()(NULL, &count, extensions));
    const char *names = unbacked_among(extensions, count);
    count = LENGTH(extensions);
    OK(vkEnumerateDeviceExtensionProperties(physical_device, NULL, &count, extensions));
    names = text_of("%s%s", names, unbacked_among(extensions, count));
    /* These three have a second name, in a struct of Vulkan 1.1's. */
    for (const Member *member = members; member < members + member_count; member++)
        if (!is_zero(value_of(member), member->size) && !is_backed(member->name) &&
            !has_word(names, member->name) &&
            !(member->type == TYPE_OF_PhysicalDeviceSubgroupProperties &&
              has_word("supportedStages supportedOperations quadOperationsInAllStages", member->name)))
            names = text_of("%s %s", names, member->name);
    if (*names)
        FAIL("no test backs%s", names);
}

TEST(each_struct_says_the_same, "") {
    only_on_spry();
    only_without_validation();
    static VkExtensionProperties extensions[512];
    uint32_t count = LENGTH(extensions);
    OK(vkEnumerateDeviceExtensionProperties(physical_device, NULL, &count, extensions));
    for (const Member *member = members; member < members + member_count; member++) {
        bool is_offered = member->extensions && !*member->extensions;
        for (uint32_t index = 0; member->extensions && index < count; index++)
            is_offered |= has_word(member->extensions, extensions[index].extensionName);
        const Member *const core = is_offered ? find_member(member->name) : NULL;
        if (!core)
            continue;
        const void *const value = memcpy(zeros_of(member->size), value_of(member), member->size);
        if (memcmp(value, value_of(core), member->size) != 0)
            FAIL("%s differs in the struct of type %d", member->name, member->type);
    }
}

TEST(
    the_device_says_what_it_is,
    "apiVersion driverVersion deviceType deviceName pipelineCacheUUID deviceUUID driverUUID driverName driverInfo "
    "conformanceVersion VK_KHR_driver_properties VK_KHR_get_physical_device_properties2") {
    only_on_spry();
    EXPECT_EQUAL(number("apiVersion") & ~UINT64_C(0xFFF), VK_API_VERSION_1_3);
    EXPECT_EQUAL(number("deviceType"), VK_PHYSICAL_DEVICE_TYPE_CPU);
    EXPECT_EQUAL(number("conformanceVersion"), 0);
    const uint32_t version = (uint32_t)number("driverVersion");
    EXPECT(strcmp(property("driverInfo"),
                  text_of("%u.%u.%u", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version),
                          VK_API_VERSION_PATCH(version))) == 0);
    EXPECT(strcmp(property("driverName"), "Spry") == 0 && strstr(property("deviceName"), "Spry"));

    const char *const identifiers[] = {"pipelineCacheUUID", "deviceUUID", "driverUUID"};
    const void *before[LENGTH(identifiers)];
    for (uint32_t index = 0; index < LENGTH(identifiers); index++)
        before[index] = property(identifiers[index]);
    end_session();
    start_session(NULL);
    for (uint32_t index = 0; index < LENGTH(identifiers); index++)
        EXPECT(memcmp(before[index], property(identifiers[index]), VK_UUID_SIZE) == 0);

    VkQueueFamilyProperties2 family = {TYPE_OF_QueueFamilyProperties2};
    uint32_t count = 1;
    vkGetPhysicalDeviceQueueFamilyProperties2(physical_device, &count, &family);
    EXPECT_EQUAL(family.queueFamilyProperties.queueFlags, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
    EXPECT_EQUAL(family.queueFamilyProperties.queueCount, 1);
}

TEST(a_list_that_does_not_fit_is_cut, "") {
    VkExtensionProperties extensions[3] = {0};
    uint32_t count = 2;
    EXPECT_EQUAL(vkEnumerateDeviceExtensionProperties(physical_device, NULL, &count, extensions),
                 VK_INCOMPLETE);
    EXPECT(count == 2 && *extensions[1].extensionName && !*extensions[2].extensionName);
    count = 0;
    EXPECT_EQUAL(vkEnumeratePhysicalDevices(instance, &count, &(VkPhysicalDevice){0}), VK_INCOMPLETE);
    VkQueueFamilyProperties family = {0};
    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &count, &family);
    EXPECT(count == 0 && !family.queueCount);
}

static VkResult try_device(const void *next, const char *extension, float priority, VkDevice *made) {
    return vkCreateDevice(physical_device,
                          INFO(DeviceCreateInfo, next, .queueCreateInfoCount = 1,
                               INFO(DeviceQueueCreateInfo, .queueCount = 1, &priority),
                               .enabledExtensionCount = extension != NULL, &extension),
                          allocator, made);
}

TEST(what_is_not_offered_is_refused, "") {
    only_on_spry();
    only_without_validation();
    VkDevice other;
    EXPECT_EQUAL(try_device(NULL, VK_KHR_SWAPCHAIN_EXTENSION_NAME, 1, &other),
                 VK_ERROR_EXTENSION_NOT_PRESENT);
    for (const Member *member = members; member < members + member_count; member++) {
        if (!member->is_feature || member->extensions || *(const VkBool32 *)value_of(member))
            continue;
        set_context(member->name);
        VkBaseOutStructure *const wanted = zeros_of(member->struct_size);
        wanted->sType = member->type;
        *(VkBool32 *)((char *)wanted + member->offset) = true;
        EXPECT_EQUAL(try_device(wanted, NULL, 1, &other), VK_ERROR_FEATURE_NOT_PRESENT);
    }
}

TEST(each_command_comes_with_its_version_or_extension, "") {
    only_on_spry();
    only_without_validation();
    static const struct {
        const char *name, *extension;
    } rows[] = {
#include "commands.inc"
    };
    static VkExtensionProperties extensions[512];
    uint32_t count = LENGTH(extensions);
    OK(vkEnumerateDeviceExtensionProperties(physical_device, NULL, &count, extensions));
    for (uint32_t row = 0; row < LENGTH(rows); row++) {
        set_context(rows[row].name);
        const bool is_of_debugging =
            rows[row].extension && strcmp(rows[row].extension, "VK_EXT_debug_utils") == 0;
        EXPECT_EQUAL(vkGetDeviceProcAddr(device, rows[row].name) != NULL,
                     !rows[row].extension || is_of_debugging);
    }
    for (const VkExtensionProperties *each = extensions; each < extensions + count; each++) {
        VkDevice other;
        OK(try_device(NULL, each->extensionName, 1, &other));
        for (uint32_t row = 0; row < LENGTH(rows); row++)
            if (rows[row].extension && strcmp(rows[row].extension, each->extensionName) == 0 &&
                !vkGetDeviceProcAddr(other, rows[row].name))
                FAIL("%s lacks %s", each->extensionName, rows[row].name);
        vkDestroyDevice(other, allocator);
    }
}

TEST(devices_of_either_priority_exist_at_once, "discreteQueuePriorities") {
    EXPECT_EQUAL(number("discreteQueuePriorities"), 2);
    VkDevice low;
    VkQueue its_queue;
    OK(try_device(NULL, NULL, 0, &low));
    vkGetDeviceQueue2(low, INFO(DeviceQueueInfo2), &its_queue);
    EXPECT(its_queue && its_queue != queue);
    OK(vkQueueSubmit(its_queue, 0, NULL, NULL));
    OK(vkDeviceWaitIdle(low));
    vkDestroyDevice(low, allocator);
    RUN("void main() { w[0] = 1; }");
    EXPECT_WORDS(1);
}

TEST(the_device_is_a_group_of_one, "VK_KHR_device_group_creation VK_KHR_device_group") {
    VkPhysicalDeviceGroupProperties group = {TYPE_OF_PhysicalDeviceGroupProperties};
    uint32_t count = 1;
    OK(vkEnumeratePhysicalDeviceGroups(instance, &count, &group));
    EXPECT(group.physicalDeviceCount == 1 && group.physicalDevices[0] == physical_device);
    VkDevice other;
    OK(try_device(INFO(DeviceGroupDeviceCreateInfo, .physicalDeviceCount = 1, &physical_device), NULL, 1,
                  &other));
    vkDestroyDevice(other, allocator);

    vkCmdSetDeviceMask(commands, 1);
    BIND("#extension GL_EXT_device_group : require\n"
         "void main() {"
         "    uvec3 id = gl_WorkGroupID;"
         "    atomicAdd(w[0], id.x); atomicAdd(w[1], id.y); atomicAdd(w[2], gl_GlobalInvocationID.z);"
         "    w[3] = 7 + gl_DeviceIndex;"
         "}",
         .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT);
    COMMAND(vkCmdDispatchBaseKHR)(commands, 10, 200, 3000, 2, 1, 1);
    finish();
    EXPECT_WORDS(21, 400, 6000, 7);
}

TEST(no_fence_or_semaphore_is_shared,
     "VK_KHR_external_fence_capabilities VK_KHR_external_semaphore_capabilities") {
    only_on_spry();
    VkExternalFenceProperties fence = {TYPE_OF_ExternalFenceProperties, .externalFenceFeatures = 1};
    vkGetPhysicalDeviceExternalFenceProperties(
        physical_device,
        INFO(PhysicalDeviceExternalFenceInfo, .handleType = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT),
        &fence);
    VkExternalSemaphoreProperties semaphore = {TYPE_OF_ExternalSemaphoreProperties,
                                               .externalSemaphoreFeatures = 1};
    vkGetPhysicalDeviceExternalSemaphoreProperties(
        physical_device,
        INFO(PhysicalDeviceExternalSemaphoreInfo,
             .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT),
        &semaphore);
    EXPECT(!fence.externalFenceFeatures && !semaphore.externalSemaphoreFeatures);
}

TEST(each_object_keeps_private_data, "privateData VK_EXT_private_data") {
    const Kernel kernel = BIND("void main() { w[0] = 1; }");
    const VkImage image = IMAGE(.format = VK_FORMAT_R8_UNORM);
    const struct {
        VkObjectType type;
        void *handle;
    } objects[] = {
        {VK_OBJECT_TYPE_DEVICE, device},
        {VK_OBJECT_TYPE_QUEUE, queue},
        {VK_OBJECT_TYPE_COMMAND_POOL, command_pool},
        {VK_OBJECT_TYPE_COMMAND_BUFFER, commands},
        {VK_OBJECT_TYPE_BUFFER, output.handle},
        {VK_OBJECT_TYPE_DEVICE_MEMORY, output.memory},
        {VK_OBJECT_TYPE_PIPELINE, kernel.pipeline},
        {VK_OBJECT_TYPE_PIPELINE_LAYOUT, kernel.layout},
        {VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, kernel.set_layout},
        {VK_OBJECT_TYPE_DESCRIPTOR_SET, make_set(kernel.set_layout, 1)},
        {VK_OBJECT_TYPE_IMAGE, image},
        {VK_OBJECT_TYPE_IMAGE_VIEW, make_view(image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R8_UNORM)},
        {VK_OBJECT_TYPE_SAMPLER, CREATE(Sampler)},
        {VK_OBJECT_TYPE_FENCE, CREATE(Fence)},
        {VK_OBJECT_TYPE_SEMAPHORE, CREATE(Semaphore)},
        {VK_OBJECT_TYPE_EVENT, CREATE(Event)},
        {VK_OBJECT_TYPE_PIPELINE_CACHE, CREATE(PipelineCache)},
        {VK_OBJECT_TYPE_QUERY_POOL, CREATE(QueryPool, .queryType = VK_QUERY_TYPE_TIMESTAMP, 1)},
    };
    const VkPrivateDataSlot kept = CREATE(PrivateDataSlot);
    for (uint64_t round = 0; round < 2; round++) {
        VkPrivateDataSlot passing;
        OK(vkCreatePrivateDataSlot(device, INFO(PrivateDataSlotCreateInfo), allocator, &passing));
        for (uint32_t index = 0; index < LENGTH(objects); index++) {
            const VkObjectType type = objects[index].type;
            const uint64_t handle = (uintptr_t)objects[index].handle;
            uint64_t value = 1;
            vkGetPrivateData(device, type, handle, passing, &value);
            EXPECT_EQUAL(value, 0);
            OK(vkSetPrivateData(device, type, handle, passing, UINT64_MAX));
            vkGetPrivateData(device, type, handle, kept, &value);
            EXPECT_EQUAL(value, round * handle);
            OK(vkSetPrivateData(device, type, handle, kept, handle));
        }
        vkDestroyPrivateDataSlot(device, passing, allocator);
    }
    run_bound();
    EXPECT_WORDS(1);
}

TEST(destroying_nothing_does_nothing, "") {
    Destroyer *const destroyers[] = {
#define DESTROYER(Name) (Destroyer *)vkDestroy##Name
        DESTROYER(Buffer),
        DESTROYER(BufferView),
        DESTROYER(CommandPool),
        DESTROYER(DescriptorPool),
        DESTROYER(DescriptorSetLayout),
        DESTROYER(DescriptorUpdateTemplate),
        DESTROYER(Event),
        DESTROYER(Fence),
        DESTROYER(Framebuffer),
        DESTROYER(Image),
        DESTROYER(ImageView),
        DESTROYER(Pipeline),
        DESTROYER(PipelineCache),
        DESTROYER(PipelineLayout),
        DESTROYER(PrivateDataSlot),
        DESTROYER(QueryPool),
        DESTROYER(RenderPass),
        DESTROYER(Sampler),
        DESTROYER(Semaphore),
        DESTROYER(ShaderModule),
        (Destroyer *)vkFreeMemory};
    const size_t before = live_allocations();
    for (uint32_t index = 0; index < LENGTH(destroyers); index++)
        destroyers[index](device, NULL, allocator);
    vkFreeCommandBuffers(device, command_pool, 1, &(VkCommandBuffer){NULL});
    EXPECT_EQUAL(live_allocations(), before);
}
