/* Running programs on lavapipe. They all have one interface, so only the pipeline is made for each. */
#include "judges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_VULKAN
#include <vulkan/vulkan.h>

/* The choices, as the last binding, have room for their second element. */
enum { BUFFER_BYTES = 4096, BUFFER_COUNT = BINDING_CHOICES + CHOICES };
_Static_assert(4 * INPUT_WORDS <= BUFFER_BYTES && 4 * MOST_OUTPUT_WORDS <= BUFFER_BYTES, "buffers must fit");

#define TRY(call)                                                                        \
    do {                                                                                 \
        const VkResult result = (call);                                                  \
        if (result < 0) {                                                                \
            const int length = (int)strcspn(#call, "(");                                 \
            snprintf(message, MESSAGE_SIZE, "%.*s gave %d", length, #call, (int)result); \
            return false;                                                                \
        }                                                                                \
    } while (0)

static struct {
    VkDevice device;
    VkQueue queue;
    VkBuffer buffer; /* holds every binding, each BUFFER_BYTES after the last */
    char *memory;
    VkPipelineLayout layout;
    VkDescriptorSet set;
    VkCommandBuffer commands;
} vulkan;

static bool create_device(char message[MESSAGE_SIZE]) {
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                .pApplicationInfo = &application};
    VkInstance instance;
    TRY(vkCreateInstance(&instance_info, NULL, &instance));
    VkPhysicalDevice devices[16], physical = VK_NULL_HANDLE;
    uint32_t count = COUNT_OF(devices);
    TRY(vkEnumeratePhysicalDevices(instance, &count, devices));
    for (uint32_t index = 0; index < count && !physical; index++) {
        VkPhysicalDeviceVulkan11Properties groups = {
            .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
        VkPhysicalDeviceVulkan12Properties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES,
                                                     .pNext = &groups};
        VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
        vkGetPhysicalDeviceProperties2(devices[index], &all);
        if (driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE && groups.subgroupSize == SUBGROUP_SIZE)
            physical = devices[index];
    }
    if (!physical) {
        snprintf(message, MESSAGE_SIZE, "there is no lavapipe with subgroups of %d", SUBGROUP_SIZE);
        return false;
    }
    VkPhysicalDeviceShaderIntegerDotProductFeatures dots = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
    VkPhysicalDeviceVulkan12Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              .pNext = &dots};
    VkPhysicalDeviceVulkan11Features older = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                              .pNext = &newer};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &older};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    features.features.robustBufferAccess = VK_FALSE;
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const char *const extension = VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME;
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &extension};
    TRY(vkCreateDevice(physical, &info, NULL, &vulkan.device));
    vkGetDeviceQueue(vulkan.device, 0, 0, &vulkan.queue);
    return true;
}

/* lavapipe has one type of memory, which the host sees. */
static bool create_buffer(char message[MESSAGE_SIZE]) {
    const VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_COUNT * BUFFER_BYTES,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    TRY(vkCreateBuffer(vulkan.device, &info, NULL, &vulkan.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(vulkan.device, vulkan.buffer, &needs);
    const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                             .allocationSize = needs.size};
    VkDeviceMemory memory;
    void *mapped;
    TRY(vkAllocateMemory(vulkan.device, &allocation, NULL, &memory));
    TRY(vkBindBufferMemory(vulkan.device, vulkan.buffer, memory, 0));
    TRY(vkMapMemory(vulkan.device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    vulkan.memory = mapped;
    return true;
}

static bool create_descriptors(char message[MESSAGE_SIZE]) {
    VkDescriptorSetLayoutBinding bindings[BINDING_COUNT];
    VkDescriptorPoolSize sizes[BINDING_COUNT];
    for (uint32_t index = 0; index < BINDING_COUNT; index++) {
        const VkDescriptorType type =
            index >= BINDING_UNIFORMS ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        const uint32_t count = index == BINDING_CHOICES ? CHOICES : 1;
        bindings[index] =
            (VkDescriptorSetLayoutBinding){index, type, count, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        sizes[index] = (VkDescriptorPoolSize){type, count};
    }
    const VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                      .bindingCount = BINDING_COUNT, .pBindings = bindings};
    VkDescriptorSetLayout set_layout;
    TRY(vkCreateDescriptorSetLayout(vulkan.device, &set_info, NULL, &set_layout));
    const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Constants)};
    const VkPipelineLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout,
        .pushConstantRangeCount = 1, .pPushConstantRanges = &push};
    TRY(vkCreatePipelineLayout(vulkan.device, &layout_info, NULL, &vulkan.layout));
    const VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                                  .poolSizeCount = BINDING_COUNT, .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo allocation = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              .descriptorSetCount = 1, .pSetLayouts = &set_layout};
    TRY(vkCreateDescriptorPool(vulkan.device, &pool_info, NULL, &allocation.descriptorPool));
    TRY(vkAllocateDescriptorSets(vulkan.device, &allocation, &vulkan.set));
    for (uint32_t index = 0; index < BUFFER_COUNT; index++) {
        const uint32_t binding = index < BINDING_CHOICES ? index : BINDING_CHOICES;
        const VkDescriptorBufferInfo range = {vulkan.buffer, index * BUFFER_BYTES, BUFFER_BYTES};
        const VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                            .dstSet = vulkan.set,
                                            .dstBinding = binding,
                                            .dstArrayElement = index - binding,
                                            .descriptorCount = 1,
                                            .descriptorType = bindings[binding].descriptorType,
                                            .pBufferInfo = &range};
        vkUpdateDescriptorSets(vulkan.device, 1, &write, 0, NULL);
    }
    return true;
}

static bool create_commands(char message[MESSAGE_SIZE]) {
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandBufferCount = 1};
    TRY(vkCreateCommandPool(vulkan.device, &pool, NULL, &allocation.commandPool));
    TRY(vkAllocateCommandBuffers(vulkan.device, &allocation, &vulkan.commands));
    return true;
}

bool open_lavapipe(char message[MESSAGE_SIZE]) {
    if (vulkan.commands)
        return true;
    /* Compiling is nearly all of the cost, and no program comes twice. */
    setenv("MESA_SHADER_CACHE_DISABLE", "true", false);
    setenv("GALLIVM_PERF", "nopt", false);
    setenv("LP_NUM_THREADS", "0", false);
    return create_device(message) && create_buffer(message) && create_descriptors(message) &&
           create_commands(message);
}

static bool create_pipeline(const Program *program, Binary binary, VkPipeline *pipeline,
                            char message[MESSAGE_SIZE]) {
    const VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = 4 * binary.count, .pCode = binary.words};
    const VkSpecializationMapEntry entry = {0, 0, sizeof program->spec_constant};
    const VkSpecializationInfo constants = {1, &entry, entry.size, &program->spec_constant};
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                                                  .pSpecializationInfo = &constants},
                                        .layout = vulkan.layout};
    TRY(vkCreateShaderModule(vulkan.device, &module, NULL, &info.stage.module));
    TRY(vkCreateComputePipelines(vulkan.device, VK_NULL_HANDLE, 1, &info, NULL, pipeline));
    vkDestroyShaderModule(vulkan.device, info.stage.module, NULL);
    return true;
}

static bool dispatch(const Program *program, VkPipeline pipeline, char message[MESSAGE_SIZE]) {
    VkCommandBuffer commands = vulkan.commands;
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    TRY(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, vulkan.layout, 0, 1, &vulkan.set, 0,
                            NULL);
    vkCmdPushConstants(commands, vulkan.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof program->push,
                       &program->push);
    vkCmdDispatch(commands, program->groups, 1, 1);
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, NULL, 0, NULL);
    TRY(vkEndCommandBuffer(commands));
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                 .pCommandBuffers = &commands};
    TRY(vkQueueSubmit(vulkan.queue, 1, &submit, VK_NULL_HANDLE));
    TRY(vkQueueWaitIdle(vulkan.queue));
    return true;
}

bool run_on_lavapipe(const Program *program, Binary binary, uint32_t *output, char message[MESSAGE_SIZE]) {
    VkPipeline pipeline;
    if (!open_lavapipe(message) || !create_pipeline(program, binary, &pipeline, message))
        return false;
    char *const own_output = vulkan.memory + BINDING_OUTPUT * BUFFER_BYTES;
    memcpy(vulkan.memory + BINDING_INPUT * BUFFER_BYTES, program->input, sizeof program->input);
    memcpy(vulkan.memory + BINDING_UNIFORMS * BUFFER_BYTES, &program->uniforms, sizeof program->uniforms);
    memcpy(vulkan.memory + BINDING_CHOICES * BUFFER_BYTES, &program->uniforms, sizeof program->uniforms);
    memcpy(vulkan.memory + (BINDING_CHOICES + 1) * BUFFER_BYTES, &program->push, sizeof program->push);
    memcpy(own_output, output, 4 * program->output_words);
    const bool ran = dispatch(program, pipeline, message);
    memcpy(output, own_output, 4 * program->output_words);
    vkDestroyPipeline(vulkan.device, pipeline, NULL);
    return ran;
}

#else

bool open_lavapipe(char message[MESSAGE_SIZE]) {
    snprintf(message, MESSAGE_SIZE, "built without Vulkan");
    return false;
}

bool run_on_lavapipe(const Program *program, Binary binary, uint32_t *output, char message[MESSAGE_SIZE]) {
    (void)program, (void)binary, (void)output;
    return open_lavapipe(message);
}

#endif
