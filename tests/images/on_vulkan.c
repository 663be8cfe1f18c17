/* probe_vulkan NAME CASE... runs cases on the first Vulkan device, but for formats that it lacks. What a case
 * makes is left for the end of the process to free. */
#include <string.h>
#include <vulkan/vulkan.h>

#include "cases.h"

#define MUST(call) insist((call) == VK_SUCCESS, #call)
#define INFO(Type, TYPE, ...)                                 \
    &(Vk##Type##Info) {                                       \
        .sType = VK_STRUCTURE_TYPE_##TYPE##_INFO, __VA_ARGS__ \
    }

static VkPhysicalDevice physical;
static VkDevice device;

typedef struct {
    VkBuffer buffer;
    void *bytes;
} Buffer;

/* On a CPU the first kind of memory is the host's. */
static VkDeviceMemory new_memory(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    MUST(vkAllocateMemory(device, INFO(MemoryAllocate, MEMORY_ALLOCATE, .allocationSize = needs.size), NULL,
                          &memory));
    return memory;
}

static Buffer new_buffer(const void *bytes, size_t size) {
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                     VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                     VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
    Buffer made;
    VkMemoryRequirements needs;
    MUST(vkCreateBuffer(device, INFO(BufferCreate, BUFFER_CREATE, .size = size, .usage = usage), NULL,
                        &made.buffer));
    vkGetBufferMemoryRequirements(device, made.buffer, &needs);
    VkDeviceMemory memory = new_memory(needs);
    MUST(vkBindBufferMemory(device, made.buffer, memory, 0));
    MUST(vkMapMemory(device, memory, 0, size, 0, &made.bytes));
    memcpy(made.bytes, bytes, size);
    return made;
}

static bool is_buffer(const Header *header) {
    return header->descriptor == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
           header->descriptor == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

static bool is_supported(const Header *header) {
    static const VkFormatFeatureFlags needed[] = {
        [VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER] = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT,
        [VK_DESCRIPTOR_TYPE_STORAGE_IMAGE] = VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT,
        [VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER] = VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
        [VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER] = VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT};
    VkFormatProperties has;
    vkGetPhysicalDeviceFormatProperties(physical, header->format, &has);
    return needed[header->descriptor] & (is_buffer(header) ? has.bufferFeatures : has.optimalTilingFeatures);
}

static VkImageSubresourceRange all_of(const Header *header) {
    const VkImageAspectFlags aspect = header->features & SPRY_FEATURE_DEPTH     ? VK_IMAGE_ASPECT_DEPTH_BIT
                                      : header->features & SPRY_FEATURE_STENCIL ? VK_IMAGE_ASPECT_STENCIL_BIT
                                                                                : VK_IMAGE_ASPECT_COLOR_BIT;
    return (VkImageSubresourceRange){aspect, 0, header->levels, 0, header->layers};
}

static VkImage new_image(const Header *header) {
    static const VkImageType types[] = {[VK_IMAGE_VIEW_TYPE_2D] = VK_IMAGE_TYPE_2D,
                                        [VK_IMAGE_VIEW_TYPE_3D] = VK_IMAGE_TYPE_3D,
                                        [VK_IMAGE_VIEW_TYPE_CUBE] = VK_IMAGE_TYPE_2D,
                                        [VK_IMAGE_VIEW_TYPE_2D_ARRAY] = VK_IMAGE_TYPE_2D,
                                        [VK_IMAGE_VIEW_TYPE_CUBE_ARRAY] = VK_IMAGE_TYPE_2D};
    const bool is_cube =
        header->view == VK_IMAGE_VIEW_TYPE_CUBE || header->view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    const VkImageUsageFlags usage = header->descriptor == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                                        ? VK_IMAGE_USAGE_STORAGE_BIT
                                        : VK_IMAGE_USAGE_SAMPLED_BIT;
    VkImage image;
    VkMemoryRequirements needs;
    MUST(vkCreateImage(
        device,
        INFO(ImageCreate, IMAGE_CREATE, .flags = is_cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
             .imageType = types[header->view], .format = header->format,
             .extent = {header->size[0], header->size[1], header->size[2]}, .mipLevels = header->levels,
             .arrayLayers = header->layers, .samples = VK_SAMPLE_COUNT_1_BIT,
             .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT),
        NULL, &image));
    vkGetImageMemoryRequirements(device, image, &needs);
    MUST(vkBindImageMemory(device, image, new_memory(needs), 0));
    return image;
}

static VkDescriptorImageInfo describe_image(const Header *header, VkImage image) {
    const bool is_integer = !(header->features & SPRY_FEATURE_FILTERED);
    VkDescriptorImageInfo described = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    MUST(vkCreateImageView(
        device,
        INFO(ImageViewCreate, IMAGE_VIEW_CREATE, .image = image, .viewType = header->view,
             .format = header->format,
             .components = {header->swizzle[0], header->swizzle[1], header->swizzle[2], header->swizzle[3]},
             .subresourceRange = all_of(header)),
        NULL, &described.imageView));
    MUST(vkCreateSampler(
        device,
        INFO(SamplerCreate, SAMPLER_CREATE, .magFilter = header->magnify, .minFilter = header->minify,
             .mipmapMode = header->between_levels, .addressModeU = header->address[0],
             .addressModeV = header->address[1], .addressModeW = header->address[2],
             .mipLodBias = header->lod_bias, .compareEnable = header->compares,
             .compareOp = header->comparison, .minLod = header->min_lod, .maxLod = header->max_lod,
             .borderColor = 2 * header->border + is_integer, .unnormalizedCoordinates = header->unnormalized),
        NULL, &described.sampler));
    return described;
}

static void describe_copies(const Header *header, VkBufferImageCopy copies[SPRY_MOST_LEVELS]) {
    VkDeviceSize offset = 0;
    for (uint32_t level = 0; level < header->levels; level++) {
        uint32_t size[3];
        for (int axis = 0; axis < 3; axis++)
            size[axis] = header->size[axis] >> level ? header->size[axis] >> level : 1;
        copies[level] = (VkBufferImageCopy){
            offset, .imageSubresource = {all_of(header).aspectMask, level, 0, header->layers},
            .imageExtent = {size[0], size[1], size[2]}};
        offset += ((size[0] - 1) / header->block + 1) * ((size[1] - 1) / header->block + 1) * size[2] *
                  header->layers * header->bytes;
    }
}

static void bind_pipeline(VkCommandBuffer commands, const Case *given, VkWriteDescriptorSet writes[3]) {
    VkDescriptorSetLayoutBinding bindings[3];
    VkDescriptorPoolSize sizes[3];
    for (uint32_t index = 0; index < 3; index++) {
        bindings[index] = (VkDescriptorSetLayoutBinding){index, writes[index].descriptorType, 1,
                                                         VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        sizes[index] = (VkDescriptorPoolSize){writes[index].descriptorType, 1};
    }
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkShaderModule module;
    VkPipeline pipeline;
    MUST(vkCreateDescriptorSetLayout(device,
                                     INFO(DescriptorSetLayoutCreate, DESCRIPTOR_SET_LAYOUT_CREATE,
                                          .bindingCount = 3, .pBindings = bindings),
                                     NULL, &set_layout));
    MUST(vkCreateDescriptorPool(device,
                                INFO(DescriptorPoolCreate, DESCRIPTOR_POOL_CREATE, .maxSets = 1,
                                     .poolSizeCount = 3, .pPoolSizes = sizes),
                                NULL, &pool));
    MUST(vkAllocateDescriptorSets(device,
                                  INFO(DescriptorSetAllocate, DESCRIPTOR_SET_ALLOCATE, .descriptorPool = pool,
                                       .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                                  &set));
    MUST(vkCreatePipelineLayout(
        device,
        INFO(PipelineLayoutCreate, PIPELINE_LAYOUT_CREATE, .setLayoutCount = 1, .pSetLayouts = &set_layout),
        NULL, &layout));
    MUST(vkCreateShaderModule(device,
                              INFO(ShaderModuleCreate, SHADER_MODULE_CREATE,
                                   .codeSize = given->header.module_size, .pCode = given->module),
                              NULL, &module));
    const VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
                                                   .pName = "main"};
    MUST(vkCreateComputePipelines(
        device, VK_NULL_HANDLE, 1,
        INFO(ComputePipelineCreate, COMPUTE_PIPELINE_CREATE, .stage = stage, .layout = layout), NULL,
        &pipeline));
    for (uint32_t index = 0; index < 3; index++) {
        writes[index].sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
        writes[index].dstSet = set;
        writes[index].dstBinding = index;
        writes[index].descriptorCount = 1;
    }
    vkUpdateDescriptorSets(device, 3, writes, 0, NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
}

static void wait_for_all(VkCommandBuffer commands, const VkImageMemoryBarrier *transition) {
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         1, &barrier, 0, NULL, transition != NULL, transition);
}

static void record(VkCommandBuffer commands, const Case *given, VkBuffer texels, VkBuffer results) {
    const Header *const header = &given->header;
    VkImage image = is_buffer(header) ? VK_NULL_HANDLE : new_image(header);
    VkBufferImageCopy copies[SPRY_MOST_LEVELS];
    VkDescriptorImageInfo described = {0};
    VkBufferView view = VK_NULL_HANDLE;
    if (image) {
        described = describe_image(header, image);
        describe_copies(header, copies);
        wait_for_all(commands, &(VkImageMemoryBarrier){VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                                       .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image,
                                                       .subresourceRange = all_of(header)});
        vkCmdCopyBufferToImage(commands, texels, image, VK_IMAGE_LAYOUT_GENERAL, header->levels, copies);
        wait_for_all(commands, NULL);
    } else {
        MUST(vkCreateBufferView(device,
                                INFO(BufferViewCreate, BUFFER_VIEW_CREATE, .buffer = texels,
                                     .format = header->format, .range = VK_WHOLE_SIZE),
                                NULL, &view));
    }
    const VkDescriptorBufferInfo buffers[] = {
        {new_buffer(given->queries, header->queries_size).buffer, 0, VK_WHOLE_SIZE},
        {results, 0, VK_WHOLE_SIZE}};
    VkWriteDescriptorSet writes[] = {
        {.descriptorType = header->descriptor, .pImageInfo = &described, .pTexelBufferView = &view},
        {.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = &buffers[0]},
        {.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = &buffers[1]}};
    bind_pipeline(commands, given, writes);
    vkCmdDispatch(commands, header->groups, 1, 1);
    wait_for_all(commands, NULL);
    if (header->descriptor == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
        vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, texels, header->levels, copies);
}

static bool run(const Case *given) {
    const Header *const header = &given->header;
    if (!is_supported(header))
        return false;
    const Buffer texels = new_buffer(given->texels, header->texels_size),
                 results = new_buffer(given->results, header->results_size);
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkQueue queue;
    MUST(vkCreateCommandPool(device, INFO(CommandPoolCreate, COMMAND_POOL_CREATE, .queueFamilyIndex = 0),
                             NULL, &pool));
    MUST(vkAllocateCommandBuffers(
        device,
        INFO(CommandBufferAllocate, COMMAND_BUFFER_ALLOCATE, .commandPool = pool, .commandBufferCount = 1),
        &commands));
    MUST(vkBeginCommandBuffer(commands, INFO(CommandBufferBegin, COMMAND_BUFFER_BEGIN, .flags = 0)));
    record(commands, given, texels.buffer, results.buffer);
    MUST(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, 0, 0, &queue);
    MUST(vkQueueSubmit(queue, 1, INFO(Submit, SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &commands),
                       VK_NULL_HANDLE));
    MUST(vkQueueWaitIdle(queue));
    memcpy(given->texels, texels.bytes, header->texels_size);
    memcpy(given->results, results.bytes, header->results_size);
    return true;
}

int main(int count, char **arguments) {
    insist(count > 1, "usage: probe_vulkan NAME CASE...");
    VkInstance instance;
    MUST(vkCreateInstance(
        INFO(InstanceCreate, INSTANCE_CREATE,
             .pApplicationInfo = INFO(Application, APPLICATION, .apiVersion = VK_API_VERSION_1_3)),
        NULL, &instance));
    insist(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= VK_SUCCESS && physical,
           "there is no device");
    VkPhysicalDeviceVulkan13Features newest = {.sType =
                                                   VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              .pNext = &newest};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &newer};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    MUST(vkCreateDevice(physical,
                        INFO(DeviceCreate, DEVICE_CREATE, .pNext = &features, .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = INFO(DeviceQueueCreate, DEVICE_QUEUE_CREATE,
                                                       .queueCount = 1, .pQueuePriorities = &(float){1})),
                        NULL, &device));
    run_cases(arguments[1], count - 2, arguments + 2, run);
    return 0;
}
