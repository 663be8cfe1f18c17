/* Descriptor sets and their layouts. A set is one row of descriptors, in the order of its bindings. */
#ifndef SPRY_VULKAN_DESCRIPTORS_H
#define SPRY_VULKAN_DESCRIPTORS_H

#include "vulkan/driver.h"

/* The bytes of an inline uniform block take the place of as many as they need. */
typedef union {
    spry_memory buffer;
    struct {
        const spry_image *view; /* of an image or a texel buffer */
        const spry_sampler *sampler;
    };
} Descriptor;

typedef struct {
    uint32_t number;
    VkDescriptorType type;
    uint32_t count;         /* of elements, or of an inline block's bytes */
    uint32_t first;         /* among the set's descriptors */
    uint32_t first_dynamic; /* among the set's dynamic offsets */
    const VkSampler *immutable_samplers;
} LayoutBinding;

/* It lasts as long as any set or pipeline layout that was made from it. */
struct VkDescriptorSetLayout_T {
    Object object;
    SharedCounter holders;
    uint32_t descriptor_count, dynamic_count, binding_count;
    bool has_immutable_samplers;
    LayoutBinding bindings[]; /* by number, without the empty ones; the samplers follow */
};

struct VkPipelineLayout_T {
    Object object;
    uint32_t set_count;
    VkDescriptorSetLayout sets[MOST_SETS];
};

struct VkDescriptorSet_T {
    Object object;
    VkDescriptorSet next, *link; /* in its pool */
    VkDescriptorSetLayout layout;
    Descriptor descriptors[];
};

static inline bool is_dynamic(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

static inline bool is_buffer(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
           is_dynamic(type);
}

/* ---- layouts.c ---- */

/* The binding with this number, or else the next one, or else NULL. */
const LayoutBinding *find_layout_binding(VkDescriptorSetLayout layout, uint32_t number);

VkDescriptorSetLayout hold_layout(VkDescriptorSetLayout layout);
void release_layout(VkDevice device, VkDescriptorSetLayout layout);

/* ---- descriptors.c ---- */

void place_immutable_samplers(VkDescriptorSetLayout layout, Descriptor *descriptors);
void apply_write(VkDescriptorSetLayout layout, Descriptor *descriptors, const VkWriteDescriptorSet *write);
void apply_template(VkDescriptorSetLayout layout, Descriptor *descriptors,
                    VkDescriptorUpdateTemplate template, const void *data);

#endif
