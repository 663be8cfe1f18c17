/* The layouts of descriptor sets and of pipelines. */
#include <stdlib.h>

#include "vulkan/descriptors.h"

enum { LARGEST_SET = 1 << 20 };

static int compare_bindings(const void *left, const void *right) {
    const uint32_t first = ((const LayoutBinding *)left)->number,
                   second = ((const LayoutBinding *)right)->number;
    return (first > second) - (first < second);
}

static uint32_t immutable_sampler_count(const VkDescriptorSetLayoutBinding *binding) {
    const bool takes_samplers = binding->descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
                                binding->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    return takes_samplers && binding->pImmutableSamplers ? binding->descriptorCount : 0;
}

static uint64_t descriptors_needed(VkDescriptorType type, uint32_t count) {
    return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK
               ? round_up(count, sizeof(Descriptor)) / sizeof(Descriptor)
               : count;
}

static bool is_supported(const VkDescriptorSetLayoutCreateInfo *info) {

    uint64_t total = 0;
    for (uint32_t index = 0; index < info->bindingCount; index++)
        total +=
            descriptors_needed(info->pBindings[index].descriptorType, info->pBindings[index].descriptorCount);
    const bool is_pushed = info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    return total <= (is_pushed ? MOST_PUSHED_DESCRIPTORS : LARGEST_SET);
}

static void place_bindings(VkDescriptorSetLayout layout) {
    qsort(layout->bindings, layout->binding_count, sizeof *layout->bindings, compare_bindings);
    for (LayoutBinding *binding = layout->bindings; binding < layout->bindings + layout->binding_count;
         binding++) {
        binding->first = layout->descriptor_count;
        binding->first_dynamic = layout->dynamic_count;
        layout->descriptor_count += (uint32_t)descriptors_needed(binding->type, binding->count);
        layout->dynamic_count += is_dynamic(binding->type) ? binding->count : 0;
    }
}

/* It may outlive its handle, and the callbacks that came with that, so it takes the device's. */
VkResult vkCreateDescriptorSetLayout(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                     const VkAllocationCallbacks *allocator, VkDescriptorSetLayout *created) {
    (void)allocator;
    if (!is_supported(info)) {
        tell(device->instance, SEVERITY_ERROR,
             "vkCreateDescriptorSetLayout: a set has up to %d descriptors, or %d if they are pushed",
             LARGEST_SET, MOST_PUSHED_DESCRIPTORS);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    size_t sampler_count = 0;
    for (uint32_t index = 0; index < info->bindingCount; index++)
        sampler_count += immutable_sampler_count(&info->pBindings[index]);
    const VkDescriptorSetLayout layout = new_object(
        device, NULL,
        sizeof *layout + info->bindingCount * sizeof(LayoutBinding) + sampler_count * sizeof(VkSampler));
    if (!layout)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    layout->has_immutable_samplers = sampler_count;
    VkSampler *samplers = (VkSampler *)(layout->bindings + info->bindingCount);
    for (uint32_t index = 0; index < info->bindingCount; index++) {
        const VkDescriptorSetLayoutBinding *const given = &info->pBindings[index];
        const uint32_t count = immutable_sampler_count(given);
        if (given->descriptorCount)
            layout->bindings[layout->binding_count++] = (LayoutBinding){
                given->binding, given->descriptorType, given->descriptorCount,
                .immutable_samplers =
                    count ? memcpy(samplers, given->pImmutableSamplers, count * sizeof(VkSampler)) : NULL};
        samplers += count;
    }
    place_bindings(layout);
    *created = hold_layout(layout);
    return VK_SUCCESS;
}

void vkDestroyDescriptorSetLayout(VkDevice device, VkDescriptorSetLayout layout,
                                  const VkAllocationCallbacks *allocator) {
    (void)allocator;
    if (layout)
        release_layout(device, layout);
}

void vkGetDescriptorSetLayoutSupport(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                                     VkDescriptorSetLayoutSupport *support) {
    (void)device;
    support->supported = is_supported(info);
    VkDescriptorSetVariableDescriptorCountLayoutSupport *const variable = find_in_chain(
        support->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
    if (variable)
        variable->maxVariableDescriptorCount = 0;
}

VkDescriptorSetLayout hold_layout(VkDescriptorSetLayout layout) {
    fetch_and_add(&layout->holders, 1);
    return layout;
}

void release_layout(VkDevice device, VkDescriptorSetLayout layout) {
    if (fetch_and_add(&layout->holders, UINT64_MAX) == 1)
        delete_object(device, NULL, layout);
}

const LayoutBinding *find_layout_binding(VkDescriptorSetLayout layout, uint32_t number) {
    uint32_t low = 0, high = layout->binding_count;
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (layout->bindings[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < layout->binding_count ? &layout->bindings[low] : NULL;
}

VkResult vkCreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipelineLayout *created) {
    uint32_t dynamic_count = 0;
    for (uint32_t set = 0; set < info->setLayoutCount; set++)
        dynamic_count += info->pSetLayouts[set]->dynamic_count;
    if (info->setLayoutCount > MOST_SETS || dynamic_count > 2 * MOST_DYNAMIC_BUFFERS) {
        tell(device->instance, SEVERITY_ERROR,
             "vkCreatePipelineLayout: a layout has up to %d sets and %d dynamic buffers of each kind",
             MOST_SETS, MOST_DYNAMIC_BUFFERS);
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    const VkPipelineLayout layout = *created = new_object(device, allocator, sizeof *layout);
    for (; layout && layout->set_count < info->setLayoutCount; layout->set_count++)
        layout->sets[layout->set_count] = hold_layout(info->pSetLayouts[layout->set_count]);
    return result_of_allocating(layout);
}

void vkDestroyPipelineLayout(VkDevice device, VkPipelineLayout layout,
                             const VkAllocationCallbacks *allocator) {
    for (uint32_t set = 0; layout && set < layout->set_count; set++)
        release_layout(device, layout->sets[set]);
    delete_object(device, allocator, layout);
}
