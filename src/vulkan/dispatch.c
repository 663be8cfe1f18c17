/* Binding, and dispatches. No descriptor may change once it is bound, so a dispatch reads them as it is
 * recorded, and the queue's thread has only to hand its record to the runtime. */

#include "vulkan/commands.h"
#include "vulkan/images.h"
#include "vulkan/pipeline.h"

typedef struct {
    Command command;
    VkPipeline pipeline;
    uint32_t first_group[3], groups[3];
    const void *indirect; /* where the counts are instead, or NULL */

    uint8_t push_constants[MOST_PUSHED_BYTES];
    spry_binding bindings[]; /* of the pipeline's buffers; those of its images follow */
} Dispatch;

/* ---- Binding ---- */

void vkCmdBindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        commands->bound.pipeline = pipeline;
}

void vkCmdBindDescriptorSets(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout,
                             uint32_t first, uint32_t count, const VkDescriptorSet *sets,
                             uint32_t offset_count, const uint32_t *offsets) {
    (void)offset_count;
    for (uint32_t set = first; point == VK_PIPELINE_BIND_POINT_COMPUTE && set < first + count; set++) {
        commands->bound.sets[set] = sets[set - first]->descriptors;
        for (uint32_t index = 0; index < layout->sets[set]->dynamic_count; index++)
            commands->bound.dynamic_offsets[set][index] = *offsets++;
    }
}

static Descriptor *bind_pushed_set(VkCommandBuffer commands, VkPipelineLayout layout, uint32_t set) {
    commands->bound.sets[set] = commands->bound.pushed;
    place_immutable_samplers(layout->sets[set], commands->bound.pushed);
    return commands->bound.pushed;
}

void vkCmdPushDescriptorSetKHR(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipelineLayout layout,
                               uint32_t set, uint32_t count, const VkWriteDescriptorSet *writes) {
    if (point != VK_PIPELINE_BIND_POINT_COMPUTE)
        return;
    Descriptor *const descriptors = bind_pushed_set(commands, layout, set);
    for (uint32_t index = 0; index < count; index++)
        apply_write(layout->sets[set], descriptors, &writes[index]);
}

void vkCmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer commands, VkDescriptorUpdateTemplate template,
                                           VkPipelineLayout layout, uint32_t set, const void *data) {
    apply_template(layout->sets[set], bind_pushed_set(commands, layout, set), template, data);
}

void vkCmdPushConstants(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages,
                        uint32_t offset, uint32_t size, const void *bytes) {
    (void)layout;
    if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) && offset < MOST_PUSHED_BYTES)
        memcpy(commands->bound.push_constants + offset, bytes, smaller(size, MOST_PUSHED_BYTES - offset));
}

/* ---- Running ---- */

typedef struct {
    VkDevice device;
    VkPipeline pipeline;
    Code *code; /* that runs, for the profile */
    uint64_t compile_time;
} Progress;

static void pass_on_message(void *data, spry_status status, const char *line) {
    const Progress *const progress = data;
    if (!status && !is_new_warning(progress->pipeline, line))
        return;
    os_lock(progress->device->lock);
    const PipelineLabel label = label_pipeline(progress->pipeline->fingerprint, progress->pipeline->name);
    os_unlock(progress->device->lock);
    tell(progress->device->instance, status ? SEVERITY_ERROR : SEVERITY_WARNING, "%s: %s", label.text, line);
}

static void note_choice(void *data, const spry_kernel *variant, uint64_t compile_time) {
    Progress *const progress = data;
    progress->code = note_variant(progress->code, variant, compile_time);
    progress->compile_time = compile_time;
}

static bool perform_dispatch(VkDevice device, const void *data) {
    const Dispatch *const recorded = data;
    const VkPipeline pipeline = recorded->pipeline;
    Progress progress = {device, pipeline, .code = pipeline->code};
    spry_dispatch dispatch = {.bindings = recorded->bindings,
                              .binding_count = pipeline->buffer_count,
                              .images =
                                  (const spry_image_binding *)(recorded->bindings + pipeline->buffer_count),
                              .image_count = pipeline->image_count,
                              .push_constants = recorded->push_constants,
                              .push_size = sizeof recorded->push_constants,
                              .on_message = pass_on_message,
                              .on_variant = pipeline->code ? note_choice : NULL,
                              .message_data = &progress,
                              .takes_short_buffers = true,
                              .has_robust_buffers = device->has_robust_buffers};
    memcpy(dispatch.first_group, recorded->first_group, sizeof dispatch.first_group);
    memcpy(dispatch.groups, recorded->indirect ? recorded->indirect : recorded->groups,
           sizeof dispatch.groups);
    const uint64_t start = pipeline->code ? os_nanoseconds() : 0;
    const spry_status status = spry_device_dispatch(device->runtime, pipeline->kernel, &dispatch);
    if (pipeline->code)
        charge_account(progress.code, (uint64_t)dispatch.groups[0] * dispatch.groups[1] * dispatch.groups[2],
                       os_nanoseconds() - start - progress.compile_time);
    return status == SPRY_OK;
}

/* ---- Recording ---- */

static spry_binding resolve(const Bound *bound, const Use *use) {
    spry_binding binding = {use->set, use->binding, .element = use->element};
    const Descriptor *const set = bound->sets[use->set];
    if (!set)
        return binding;
    if (use->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        binding.memory = (spry_memory){(void *)&set[use->descriptor], use->inline_size};
    else
        binding.memory = set[use->descriptor].buffer;
    if (is_dynamic(use->type) && binding.memory.bytes)
        binding.memory.bytes =
            (uint8_t *)binding.memory.bytes + bound->dynamic_offsets[use->set][use->dynamic_offset];
    return binding;
}

static spry_image_binding resolve_image(const Bound *bound, const Use *use) {
    const Descriptor *const set = bound->sets[use->set];
    const Descriptor descriptor = set ? set[use->descriptor] : (Descriptor){0};
    return (spry_image_binding){use->set, use->binding, use->element, descriptor.view, descriptor.sampler};
}

static void record_dispatch(VkCommandBuffer commands, const uint32_t first_group[3], const uint32_t groups[3],
                            const void *indirect) {
    const Bound *const bound = &commands->bound;
    const VkPipeline pipeline = bound->pipeline;
    Dispatch *const dispatch = record(commands, perform_dispatch,
                                      sizeof *dispatch + pipeline->buffer_count * sizeof(spry_binding) +
                                          pipeline->image_count * sizeof(spry_image_binding));
    if (!dispatch)
        return;
    dispatch->pipeline = pipeline;
    dispatch->indirect = indirect;

    memcpy(dispatch->first_group, first_group, sizeof dispatch->first_group);
    memcpy(dispatch->groups, groups, sizeof dispatch->groups);
    memcpy(dispatch->push_constants, bound->push_constants, sizeof dispatch->push_constants);
    for (uint32_t index = 0; index < pipeline->buffer_count; index++)
        dispatch->bindings[index] = resolve(bound, &pipeline->uses[index]);
    spry_image_binding *const images = (spry_image_binding *)(dispatch->bindings + pipeline->buffer_count);
    for (uint32_t index = 0; index < pipeline->image_count; index++)
        images[index] = resolve_image(bound, &pipeline->uses[pipeline->buffer_count + index]);
}

static const uint32_t zeros[3];

void vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    record_dispatch(commands, zeros, (uint32_t[]){x, y, z}, NULL);
}

void vkCmdDispatchBase(VkCommandBuffer commands, uint32_t first_x, uint32_t first_y, uint32_t first_z,
                       uint32_t x, uint32_t y, uint32_t z) {
    record_dispatch(commands, (uint32_t[]){first_x, first_y, first_z}, (uint32_t[]){x, y, z}, NULL);
}

void vkCmdDispatchIndirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset) {
    record_dispatch(commands, zeros, zeros, buffer->bytes + offset);
}
