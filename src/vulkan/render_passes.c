/* Render passes that draw nothing, which is how Dawn and wgpu clear a texture before a shader first uses it.
 */
#include "vulkan/commands.h"
#include "vulkan/images.h"

struct VkRenderPass_T {
    Object object;
    uint32_t count;
    VkImageAspectFlags cleared[]; /* of each attachment */
};

struct VkFramebuffer_T {
    Object object;
    uint32_t layers;
    VkImageView views[];
};

static VkResult create_pass(VkDevice device, bool only_clears, uint32_t count,
                            const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    if (!only_clears || !claims_graphics(device->instance))
        return cannot_draw(device, "vkCreateRenderPass");
    if ((*pass = new_object(device, allocator, sizeof **pass + count * sizeof(VkImageAspectFlags))))
        (*pass)->count = count;
    return result_of_allocating(*pass);
}

static VkImageAspectFlags aspects_to_clear(VkAttachmentLoadOp load, VkAttachmentLoadOp stencil_load) {
    return (load == VK_ATTACHMENT_LOAD_OP_CLEAR ? VK_IMAGE_ASPECT_COLOR_BIT | VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
           (stencil_load == VK_ATTACHMENT_LOAD_OP_CLEAR ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

/* Only an attachment of several samples can be resolved. */
VkResult vkCreateRenderPass(VkDevice device, const VkRenderPassCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    const VkAttachmentDescription *const given = info->pAttachments;
    bool only_clears = info->subpassCount == 1;
    for (uint32_t index = 0; index < info->attachmentCount; index++)
        only_clears &= given[index].samples == VK_SAMPLE_COUNT_1_BIT;
    const VkResult result = create_pass(device, only_clears, info->attachmentCount, allocator, pass);
    for (uint32_t index = 0; !result && index < info->attachmentCount; index++)
        (*pass)->cleared[index] = aspects_to_clear(given[index].loadOp, given[index].stencilLoadOp);
    return result;
}

VkResult vkCreateRenderPass2(VkDevice device, const VkRenderPassCreateInfo2 *info,
                             const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    const VkAttachmentDescription2 *const given = info->pAttachments;
    bool only_clears = info->subpassCount == 1;
    for (uint32_t index = 0; index < info->attachmentCount; index++)
        only_clears &= given[index].samples == VK_SAMPLE_COUNT_1_BIT;
    const VkResult result = create_pass(device, only_clears, info->attachmentCount, allocator, pass);
    for (uint32_t index = 0; !result && index < info->attachmentCount; index++)
        (*pass)->cleared[index] = aspects_to_clear(given[index].loadOp, given[index].stencilLoadOp);
    return result;
}

void vkDestroyRenderPass(VkDevice device, VkRenderPass pass, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, pass);
}

void vkGetRenderAreaGranularity(VkDevice device, VkRenderPass pass, VkExtent2D *granularity) {
    (void)device, (void)pass;
    *granularity = (VkExtent2D){1, 1};
}

VkResult vkCreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFramebuffer *created) {
    const VkFramebuffer framebuffer = *created =
        new_object(device, allocator, sizeof *framebuffer + info->attachmentCount * sizeof(VkImageView));
    if (!framebuffer)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    framebuffer->layers = info->layers;
    for (uint32_t index = 0; index < info->attachmentCount; index++)
        framebuffer->views[index] = info->pAttachments[index];
    return VK_SUCCESS;
}

void vkDestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer,
                          const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, framebuffer);
}

void vkCmdBeginRenderPass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                          VkSubpassContents contents) {
    (void)contents;
    const VkRect2D area = info->renderArea;
    for (uint32_t index = 0; index < info->renderPass->count && index < info->clearValueCount; index++) {
        const VkImageView view = info->framebuffer->views[index];
        const VkImageSubresourceLayers part = {info->renderPass->cleared[index], view->first_level,
                                               view->first_layer, info->framebuffer->layers};
        record_clear(commands, view->image, view->view.format, part, &area, &info->pClearValues[index]);
    }
}

void vkCmdBeginRenderPass2(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                           const VkSubpassBeginInfo *subpass) {
    vkCmdBeginRenderPass(commands, info, subpass->contents);
}
