/* The one exception to the truth: Dawn and wgpu are told that the queue draws, and still cannot. */
#include "harness.h"

static VkQueueFlags queue_flags_for(const char *engine) {
    end_session();
    start_session(engine);
    VkQueueFamilyProperties family;
    vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &(uint32_t){1}, &family);
    return family.queueFlags;
}

TEST(only_two_engines_are_told_of_graphics, "") {
    only_on_spry();
    const VkQueueFlags usual = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
    const char *const others[] = {NULL, "", "dawn", "Dawn of War", "wgpu", "ANGLE"};
    for (uint32_t index = 0; index < LENGTH(others); index++)
        EXPECT_EQUAL(queue_flags_for(others[index]), usual);
    EXPECT_EQUAL(queue_flags_for("wgpu-hal"), usual | VK_QUEUE_GRAPHICS_BIT);
    EXPECT_EQUAL(queue_flags_for("Dawn"), usual | VK_QUEUE_GRAPHICS_BIT);
}

TEST(drawing_fails_with_a_message, "") {
    only_on_spry();
    only_without_validation();
    queue_flags_for("Dawn");
    VkPipeline pipeline = (VkPipeline)words;
    EXPECT(vkCreateGraphicsPipelines(device, NULL, 1, INFO(GraphicsPipelineCreateInfo), allocator,
                                     &pipeline) < 0 &&
           !pipeline);
    expect_message("^vkCreateGraphicsPipelines: .*cannot draw");
    vkCmdDraw(commands, 3, 1, 0, 0);
    expect_message("^vkCmdDraw: .*cannot draw");
    EXPECT(vkEndCommandBuffer(commands) < 0);
    OK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo)));
    RUN("void main() { w[0] = 1; }");
    EXPECT_WORDS(1);
}

/* That is how both engines give a texture its first zeros. */
TEST(an_empty_render_pass_clears_its_area, "") {
    queue_flags_for("Dawn");
    const VkFormat format = VK_FORMAT_R32_UINT;
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    const VkImage image = IMAGE(.format = format, {3, 2}, 1, 2, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    const VkBufferImageCopy whole = {.imageSubresource.layerCount = 2, .imageExtent = {3, 2}};
    upload(image, whole, make_series(12, 0).words, 48);
    const VkRenderPass pass =
        CREATE(RenderPass, .attachmentCount = 1,
               &(VkAttachmentDescription){0, format, VK_SAMPLE_COUNT_1_BIT, VK_ATTACHMENT_LOAD_OP_CLEAR,
                                          .initialLayout = general, general},
               1, &(VkSubpassDescription){.colorAttachmentCount = 1, &(VkAttachmentReference){0, general}});
    const VkImageView view = CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_2D, format,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1, 1});
    const VkFramebuffer framebuffer = CREATE(Framebuffer, .renderPass = pass, 1, &view, 3, 2, 1);
    vkCmdBeginRenderPass(commands,
                         INFO(RenderPassBeginInfo, .renderPass = pass, framebuffer, {{1, 1}, {2, 1}}, 1,
                              &(VkClearValue){.color.uint32 = {50}}),
                         VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    EXPECT_WORDS_AT(download(image, whole, 48), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 50, 50);
}

TEST(depth_and_stencil_are_cleared_apart, "") {
    queue_flags_for("Dawn");
    const VkImage image = IMAGE(.format = VK_FORMAT_D32_SFLOAT_S8_UINT);
    VkImageSubresourceRange range = {VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT, 0, 1, 0, 1};
    vkCmdClearDepthStencilImage(commands, image, VK_IMAGE_LAYOUT_GENERAL,
                                &(VkClearDepthStencilValue){0.5F, 3}, 1, &range);
    barrier(commands);
    range.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
    vkCmdClearDepthStencilImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, &(VkClearDepthStencilValue){1, 4},
                                1, &range);
    EXPECT_WORDS_AT(download(image, (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_DEPTH_BIT}}, 4),
                    0x3F000000);
    EXPECT_WORDS_AT(
        download(image, (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_STENCIL_BIT}}, 4), 4);
}
