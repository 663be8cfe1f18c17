/* Buffers, images and command buffers, with the usual choices made. */
#include "harness.h"

Buffer output;
uint32_t *words;

const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                                             VK_REMAINING_ARRAY_LAYERS};

/* ---- Buffers ---- */

VkDeviceMemory make_memory(VkDeviceSize size, const void *next) {
    VkDeviceMemory memory;
    OK(vkAllocateMemory(device, INFO(MemoryAllocateInfo, next, size), allocator, &memory));
    destroy_later((Destroyer *)vkFreeMemory, memory);
    return memory;
}

Buffer make_buffer(VkDeviceSize size) {
    const bool has_address = has_word(current_test->backs, "bufferDeviceAddress");
    Buffer buffer = {CREATE(Buffer, .size = size,
                            .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                     VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                     VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                                     VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                     (has_address ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0))};
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    buffer.memory = make_memory(
        needs.size,
        has_address ? INFO(MemoryAllocateFlagsInfo, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT) : NULL);
    OK(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
    OK(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer.words));
    return buffer;
}

Buffer make_series(uint32_t count, uint32_t first) {
    const Buffer buffer = make_buffer(count * sizeof(uint32_t));
    for (uint32_t index = 0; index < count; index++)
        buffer.words[index] = first + index;
    return buffer;
}

/* ---- Images ---- */

static uint32_t or_else(uint32_t given, uint32_t usual) {
    return given ? given : usual;
}

static VkExtent3D filled(VkExtent3D extent) {
    return (VkExtent3D){or_else(extent.width, 1), or_else(extent.height, 1), or_else(extent.depth, 1)};
}

static VkImageAspectFlags aspects_of(VkFormat format) {
    switch (format) {
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_X8_D24_UNORM_PACK32:
    case VK_FORMAT_D32_SFLOAT: return VK_IMAGE_ASPECT_DEPTH_BIT;
    case VK_FORMAT_S8_UINT: return VK_IMAGE_ASPECT_STENCIL_BIT;
    case VK_FORMAT_D16_UNORM_S8_UINT:
    case VK_FORMAT_D24_UNORM_S8_UINT:
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
    default: return VK_IMAGE_ASPECT_COLOR_BIT;
    }
}

VkImage make_image(VkImageCreateInfo info, VkDeviceMemory *memory) {
    info.sType = TYPE_OF_ImageCreateInfo;
    info.extent = filled(info.extent);
    info.mipLevels = or_else(info.mipLevels, 1);
    info.arrayLayers = or_else(info.arrayLayers, 1);
    info.samples = or_else(info.samples, VK_SAMPLE_COUNT_1_BIT);
    info.usage = or_else(info.usage, VK_IMAGE_USAGE_SAMPLED_BIT) | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                 VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkImage image;
    OK(vkCreateImage(device, &info, allocator, &image));
    destroy_later((Destroyer *)vkDestroyImage, image);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    const VkDeviceMemory own = make_memory(needs.size, NULL);
    OK(vkBindImageMemory(device, image, own, 0));
    if (memory)
        *memory = own;
    VkImageSubresourceRange range = whole_image;
    range.aspectMask = aspects_of(info.format);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         0, NULL, 0, NULL, 1,
                         INFO(ImageMemoryBarrier,
                              .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                              .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image, range));
    return image;
}

VkImageView make_view(VkImage image, VkImageViewType type, VkFormat format) {
    return CREATE(ImageView, .image = image, type, format, .subresourceRange = whole_image);
}

static VkBufferImageCopy filled_region(VkBufferImageCopy region) {
    region.imageSubresource.aspectMask =
        or_else(region.imageSubresource.aspectMask, VK_IMAGE_ASPECT_COLOR_BIT);
    region.imageSubresource.layerCount = or_else(region.imageSubresource.layerCount, 1);
    region.imageExtent = filled(region.imageExtent);
    return region;
}

void upload(VkImage image, VkBufferImageCopy region, const void *bytes, size_t size) {
    const Buffer staging = make_buffer(size);
    memcpy(staging.words, bytes, size);
    region = filled_region(region);
    vkCmdCopyBufferToImage(commands, staging.handle, image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    barrier(commands);
}

void *download(VkImage image, VkBufferImageCopy region, size_t size) {
    const Buffer staging = make_buffer(size);
    memset(staging.words, 0, size);
    region = filled_region(region);
    barrier(commands);
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, staging.handle, 1, &region);
    finish();
    return staging.words;
}

/* ---- Commands ---- */

VkCommandBuffer begin_commands(VkCommandBufferLevel level, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer buffer;
    OK(vkAllocateCommandBuffers(
        device, INFO(CommandBufferAllocateInfo, .commandPool = command_pool, level, 1), &buffer));
    OK(vkBeginCommandBuffer(
        buffer, INFO(CommandBufferBeginInfo, .flags = usage, INFO(CommandBufferInheritanceInfo))));
    return buffer;
}

void barrier(VkCommandBuffer buffer) {
    vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         INFO(MemoryBarrier, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT),
                         0, NULL, 0, NULL);
}

void finish(void) {
    barrier(commands);
    OK(vkEndCommandBuffer(commands));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &commands), NULL));
    OK(vkQueueWaitIdle(queue));
    OK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo)));
}
