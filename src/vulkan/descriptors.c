/* Descriptor sets, their pools, and the ways to update them. */
#include "vulkan/descriptors.h"

#include "vulkan/images.h"

/* It sets no memory aside, so it runs out only when the host does. */
struct VkDescriptorPool_T {
    Object object;
    VkAllocationCallbacks allocator;
    VkDescriptorSet sets;
};

struct VkDescriptorUpdateTemplate_T {
    Object object;
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry entries[];
};

/* ---- Pools ---- */

VkResult vkCreateDescriptorPool(VkDevice device, const VkDescriptorPoolCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDescriptorPool *pool) {
    (void)info;
    if ((*pool = new_object(device, allocator, sizeof **pool)))
        (*pool)->allocator = choose_allocator(allocator, &device->allocator);
    return result_of_allocating(*pool);
}

static void free_set(VkDevice device, VkDescriptorPool pool, VkDescriptorSet set) {
    *set->link = set->next;
    if (set->next)
        set->next->link = set->link;
    release_layout(device, set->layout);
    delete_object(device, &pool->allocator, set);
}

VkResult vkResetDescriptorPool(VkDevice device, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) {
    (void)flags;
    for (VkDescriptorSet set = pool->sets, next; set; set = next) {
        next = set->next;
        free_set(device, pool, set);
    }
    return VK_SUCCESS;
}

void vkDestroyDescriptorPool(VkDevice device, VkDescriptorPool pool, const VkAllocationCallbacks *allocator) {
    if (pool)
        vkResetDescriptorPool(device, pool, 0);
    delete_object(device, allocator, pool);
}

VkResult vkFreeDescriptorSets(VkDevice device, VkDescriptorPool pool, uint32_t count,
                              const VkDescriptorSet *sets) {
    for (uint32_t index = 0; index < count; index++)
        if (sets[index])
            free_set(device, pool, sets[index]);
    return VK_SUCCESS;
}

void place_immutable_samplers(VkDescriptorSetLayout layout, Descriptor *descriptors) {
    for (uint32_t index = 0; layout->has_immutable_samplers && index < layout->binding_count; index++) {
        const LayoutBinding *const binding = &layout->bindings[index];
        for (uint32_t element = 0; binding->immutable_samplers && element < binding->count; element++)
            descriptors[binding->first + element].sampler = &binding->immutable_samplers[element]->state;
    }
}

static VkDescriptorSet new_set(VkDevice device, VkDescriptorPool pool, VkDescriptorSetLayout layout) {
    const VkDescriptorSet set =
        new_object(device, &pool->allocator, sizeof *set + layout->descriptor_count * sizeof(Descriptor));
    if (!set)
        return NULL;
    set->layout = hold_layout(layout);
    place_immutable_samplers(layout, set->descriptors);
    if ((set->next = pool->sets))
        set->next->link = &set->next;
    set->link = &pool->sets;
    return pool->sets = set;
}

VkResult vkAllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info,
                                  VkDescriptorSet *sets) {
    for (uint32_t index = 0; index < info->descriptorSetCount; index++)
        if (!(sets[index] = new_set(device, info->descriptorPool, info->pSetLayouts[index]))) {
            vkFreeDescriptorSets(device, info->descriptorPool, index, sets);
            memset(sets, 0, info->descriptorSetCount * sizeof(VkDescriptorSet));
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    return VK_SUCCESS;
}

/* ---- Updates ---- */

/* A place in a set. An update that passes the end of one binding goes on in the next. */
typedef struct {
    const LayoutBinding *binding;
    uint32_t element;
    Descriptor *descriptors;
} Cursor;

static Cursor cursor_at(VkDescriptorSetLayout layout, Descriptor *descriptors, uint32_t binding,
                        uint32_t element) {
    return (Cursor){find_layout_binding(layout, binding), element, descriptors};
}

/* Returns the next descriptor, or the next byte of an inline block. */
static void *advance(Cursor *cursor) {
    while (cursor->element >= cursor->binding->count)
        cursor->element -= cursor->binding++->count;
    Descriptor *const first = &cursor->descriptors[cursor->binding->first];
    const bool is_inline = cursor->binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    return (char *)first + cursor->element++ * (is_inline ? 1 : sizeof(Descriptor));
}

static void write_next(Cursor *cursor, VkDescriptorType type, const void *source) {
    if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
        memcpy(advance(cursor), source, 1);
        return;
    }
    Descriptor *const descriptor = advance(cursor);
    if (is_buffer(type)) {
        const VkDescriptorBufferInfo *const info = source;
        descriptor->buffer =
            info->buffer ? buffer_range(info->buffer, info->offset, info->range) : (spry_memory){0};
    } else if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
               type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        const VkBufferView view = *(const VkBufferView *)source;
        descriptor->view = view ? &view->view : NULL;
    } else {
        const VkDescriptorImageInfo *const info = source;
        if (type != VK_DESCRIPTOR_TYPE_SAMPLER)
            descriptor->view = info->imageView ? &info->imageView->view : NULL;
        if ((type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
            !cursor->binding->immutable_samplers)
            descriptor->sampler = info->sampler ? &info->sampler->state : NULL;
    }
}

static void apply_entry(VkDescriptorSetLayout layout, Descriptor *descriptors,
                        const VkDescriptorUpdateTemplateEntry *entry, const void *data) {
    Cursor cursor = cursor_at(layout, descriptors, entry->dstBinding, entry->dstArrayElement);
    const size_t stride =
        entry->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : entry->stride;
    for (uint32_t index = 0; index < entry->descriptorCount; index++)
        write_next(&cursor, entry->descriptorType, (const char *)data + entry->offset + index * stride);
}

void apply_write(VkDescriptorSetLayout layout, Descriptor *descriptors, const VkWriteDescriptorSet *write) {
    const VkDescriptorType type = write->descriptorType;
    VkDescriptorUpdateTemplateEntry entry = {write->dstBinding, write->dstArrayElement,
                                             write->descriptorCount, .descriptorType = type,
                                             .stride = sizeof *write->pImageInfo};
    const void *data = write->pImageInfo;
    if (is_buffer(type)) {
        data = write->pBufferInfo;
        entry.stride = sizeof *write->pBufferInfo;
    } else if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
               type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        data = write->pTexelBufferView;
        entry.stride = sizeof(VkBufferView);
    } else if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
        const VkWriteDescriptorSetInlineUniformBlock *const block =
            find_in_chain(write->pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
        data = block->pData;
    }
    apply_entry(layout, descriptors, &entry, data);
}

static void apply_copy(const VkCopyDescriptorSet *copy) {
    Cursor from =
        cursor_at(copy->srcSet->layout, copy->srcSet->descriptors, copy->srcBinding, copy->srcArrayElement);
    Cursor to =
        cursor_at(copy->dstSet->layout, copy->dstSet->descriptors, copy->dstBinding, copy->dstArrayElement);
    const size_t size = to.binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : sizeof(Descriptor);
    for (uint32_t index = 0; index < copy->descriptorCount; index++)
        memcpy(advance(&to), advance(&from), size);
    place_immutable_samplers(copy->dstSet->layout, copy->dstSet->descriptors);
}

void vkUpdateDescriptorSets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                            uint32_t copy_count, const VkCopyDescriptorSet *copies) {
    (void)device;
    for (uint32_t index = 0; index < write_count; index++)
        apply_write(writes[index].dstSet->layout, writes[index].dstSet->descriptors, &writes[index]);
    for (uint32_t index = 0; index < copy_count; index++)
        apply_copy(&copies[index]);
}

/* ---- Templates ---- */

VkResult vkCreateDescriptorUpdateTemplate(VkDevice device, const VkDescriptorUpdateTemplateCreateInfo *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkDescriptorUpdateTemplate *template) {
    const size_t size = info->descriptorUpdateEntryCount * sizeof *info->pDescriptorUpdateEntries;
    if ((*template = new_object(device, allocator, sizeof **template + size)) && size) {
        (*template)->entry_count = info->descriptorUpdateEntryCount;
        memcpy((*template)->entries, info->pDescriptorUpdateEntries, size);
    }
    return result_of_allocating(*template);
}

void vkDestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate template,
                                       const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, template);
}

void apply_template(VkDescriptorSetLayout layout, Descriptor *descriptors,
                    VkDescriptorUpdateTemplate template, const void *data) {
    for (uint32_t index = 0; index < template->entry_count; index++)
        apply_entry(layout, descriptors, &template->entries[index], data);
}

void vkUpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                       VkDescriptorUpdateTemplate template, const void *data) {
    (void)device;
    apply_template(set->layout, set->descriptors, template, data);
}
