/* Compiles a pipeline into one of the runtime's kernels. That is quick, so a cache holds only its header. */
#include "vulkan/pipeline.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- Modules ---- */

VkResult vkCreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    if ((*module = new_object(device, allocator, sizeof **module + info->codeSize))) {
        (*module)->size = info->codeSize;
        memcpy((*module)->words, info->pCode, info->codeSize);
    }
    return result_of_allocating(*module);
}

void vkDestroyShaderModule(VkDevice device, VkShaderModule module, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, module);
}

/* ---- Names ---- */

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static uint64_t mix_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = mix(hash, (uint8_t)*text);
    return hash;
}

bool is_new_warning(VkPipeline pipeline, const char *line) {
    const uint64_t hash = mix_text(0, line);
    for (uint32_t index = 0; index < pipeline->warning_count; index++)
        if (pipeline->warnings[index] == hash)
            return false;
    if (pipeline->warning_count == LENGTH(pipeline->warnings))
        return false;
    pipeline->warnings[pipeline->warning_count++] = hash;
    return true;
}

uint64_t specialization_bits(const VkSpecializationInfo *info, uint32_t entry) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)info->pData + info->pMapEntries[entry].offset,
           smaller(info->pMapEntries[entry].size, sizeof bits));
    return bits;
}

/* It only names the pipeline to the user. */
static uint64_t fingerprint_of(const VkPipelineShaderStageCreateInfo *stage) {
    const VkSpecializationInfo *const constants = stage->pSpecializationInfo;
    uint64_t hash = 0;
    for (size_t index = 0; index < stage->module->size / sizeof(uint32_t); index++)
        hash = mix(hash, stage->module->words[index]);
    hash = mix_text(hash, stage->pName);
    for (uint32_t entry = 0; constants && entry < constants->mapEntryCount; entry++)
        hash =
            mix(mix(hash, constants->pMapEntries[entry].constantID), specialization_bits(constants, entry));
    return hash;
}

PipelineLabel label_pipeline(uint64_t fingerprint, const char *name) {
    PipelineLabel label;
    snprintf(label.text, sizeof label.text,
             *name ? "pipeline %016" PRIx64 " '%s'" : "pipeline %016" PRIx64 "%s", fingerprint, name);
    return label;
}

void name_pipeline(VkDevice device, VkPipeline pipeline, const char *name) {
    os_lock(device->lock);
    snprintf(pipeline->name, sizeof pipeline->name, "%s", name);
    os_unlock(device->lock);
    if (*name && pipeline->code)
        name_account(pipeline->code, name);
    if (*name)
        dump_name(device->instance, pipeline->fingerprint, name);
}

/* ---- Compiling ---- */

typedef struct {
    VkDevice device;
    const VkComputePipelineCreateInfo *info;
    const VkAllocationCallbacks *allocator;
    spry_program *program;
    uint64_t fingerprint;
    spry_kernel *kernel;
} Compilation;

/* No array that leaves its length to the layout is longer. */
static uint32_t longest_array(VkPipelineLayout layout) {
    uint32_t longest = 1;
    for (uint32_t set = 0; set < layout->set_count; set++)
        for (uint32_t index = 0; index < layout->sets[set]->binding_count; index++) {
            const LayoutBinding *const binding = &layout->sets[set]->bindings[index];
            if (binding->type != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK && binding->count > longest)
                longest = binding->count;
        }
    return (uint32_t)smaller(longest, MOST_DESCRIPTORS);
}

static spry_status make_kernel(Compilation *compilation) {
    const VkInstance instance = compilation->device->instance;
    const Environment *const environment = &instance->environment;
    const VkPipelineShaderStageCreateInfo *const stage = &compilation->info->stage;
    const VkSpecializationInfo *const constants = stage->pSpecializationInfo;
    spry_program *const program = compilation->program;
    spry_status status = spry_program_set_options(program, environment->options, environment->option_count);
    if (!status)
        status =
            spry_program_compile(program, environment->checks ? SPRY_ENGINE_INTERPRETER : SPRY_ENGINE_NATIVE,
                                 stage->module->words, stage->module->size, stage->pName);
    dump_pipeline(instance, stage, compilation->fingerprint, status ? NULL : program);
    if (!status)
        status = spry_program_set_subgroup_size(program, SUBGROUP_SIZE);
    if (!status)
        status = spry_program_set_array_length(program, longest_array(compilation->info->layout));
    for (uint32_t entry = 0; !status && constants && entry < constants->mapEntryCount; entry++)
        status = spry_program_set_spec_constant(program, constants->pMapEntries[entry].constantID,
                                                specialization_bits(constants, entry));
    return status ? status : spry_program_make_kernel(program, &compilation->kernel);
}

static VkResult refuse(const Compilation *compilation, const char *cause) {
    tell(compilation->device->instance, SEVERITY_ERROR, "%s: %s",
         label_pipeline(compilation->fingerprint, compilation->info->stage.module->name).text, cause);
    return VK_ERROR_UNKNOWN;
}

static VkResult refuse_binding(const Compilation *compilation, const spry_binding *binding) {
    char cause[128];
    snprintf(cause, sizeof cause,
             "the shader uses set %u, binding %u, for which the layout has nothing that fits", binding->set,
             binding->binding);
    return refuse(compilation, cause);
}

/* An array of unknown length lists more elements than a layout may have, and those are left out. */
static VkResult add_use(const Compilation *compilation, VkPipeline pipeline, spry_binding wanted,
                        bool is_image) {
    const VkPipelineLayout layout = compilation->info->layout;
    const LayoutBinding *const found =
        wanted.set < layout->set_count ? find_layout_binding(layout->sets[wanted.set], wanted.binding) : NULL;
    const bool is_inline = found && found->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    if (!found || found->number != wanted.binding || is_image == (is_inline || is_buffer(found->type)))
        return refuse_binding(compilation, &wanted);
    if (wanted.element < (is_inline ? 1 : found->count)) {
        pipeline->uses[pipeline->buffer_count + pipeline->image_count] =
            (Use){wanted.set,
                  wanted.binding,
                  wanted.element,
                  found->type,
                  found->first + wanted.element,
                  found->first_dynamic + wanted.element,
                  found->count};
        ++*(is_image ? &pipeline->image_count : &pipeline->buffer_count);
    }
    return VK_SUCCESS;
}

static VkResult find_uses(const Compilation *compilation, VkPipeline pipeline) {
    VkResult result = VK_SUCCESS;
    spry_binding buffer;
    for (size_t index = 0; !result && spry_kernel_binding(pipeline->kernel, index, &buffer); index++)
        result = add_use(compilation, pipeline, buffer, false);
    spry_image_binding image;
    for (size_t index = 0; !result && spry_kernel_image(pipeline->kernel, index, &image); index++)
        result = add_use(compilation, pipeline,
                         (spry_binding){image.set, image.binding, .element = image.element}, true);
    return result;
}

static size_t count_uses(const spry_kernel *kernel) {
    size_t buffers = 0, images = 0;
    while (spry_kernel_binding(kernel, buffers, &(spry_binding){0}))
        buffers++;
    while (spry_kernel_image(kernel, images, &(spry_image_binding){0}))
        images++;
    return buffers + images;
}

static VkResult compile(Compilation *compilation, VkPipeline *created) {
    const VkDevice device = compilation->device;
    const uint64_t start = os_nanoseconds();
    const spry_status status = make_kernel(compilation);
    const uint64_t time = os_nanoseconds() - start;
    fputs(spry_program_log(compilation->program), stderr);
    if (status)
        return status == SPRY_OUT_OF_MEMORY ? VK_ERROR_OUT_OF_HOST_MEMORY
                                            : refuse(compilation, spry_program_error(compilation->program));
    const VkPipeline pipeline = new_object(device, compilation->allocator,
                                           sizeof *pipeline + count_uses(compilation->kernel) * sizeof(Use));
    if (!pipeline) {
        spry_kernel_destroy(compilation->kernel);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    pipeline->kernel = compilation->kernel;
    pipeline->fingerprint = compilation->fingerprint;
    VkResult result = find_uses(compilation, pipeline);
    if (!result && is_profiling(device->instance) && !open_account(device->instance, pipeline, time))
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result) {
        vkDestroyPipeline(device, pipeline, compilation->allocator);
        return result;
    }
    name_pipeline(device, pipeline, compilation->info->stage.module->name);
    *created = pipeline;
    return VK_SUCCESS;
}

static void give_feedback(const VkComputePipelineCreateInfo *info, bool is_made, uint64_t nanoseconds) {
    const VkPipelineCreationFeedbackCreateInfo *const request =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (!request)
        return;
    *request->pPipelineCreationFeedback =
        (VkPipelineCreationFeedback){is_made ? VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT : 0, nanoseconds};
    if (request->pipelineStageCreationFeedbackCount)
        *request->pPipelineStageCreationFeedbacks = *request->pPipelineCreationFeedback;
}

static VkResult create_pipeline(VkDevice device, const VkComputePipelineCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkPipeline *pipeline) {
    if (info->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
        return VK_PIPELINE_COMPILE_REQUIRED;
    Compilation compilation = {device, info, allocator, spry_program_create(),
                               .fingerprint = fingerprint_of(&info->stage)};
    const VkResult result =
        compilation.program ? compile(&compilation, pipeline) : VK_ERROR_OUT_OF_HOST_MEMORY;
    spry_program_destroy(compilation.program);
    return result;
}

VkResult vkCreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                  const VkComputePipelineCreateInfo *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    (void)cache;
    VkResult worst = VK_SUCCESS;
    memset(pipelines, 0, count * sizeof(VkPipeline));
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t start = os_nanoseconds();
        const VkResult result = create_pipeline(device, &infos[index], allocator, &pipelines[index]);
        give_feedback(&infos[index], !result, os_nanoseconds() - start);
        if (result && worst >= VK_SUCCESS)
            worst = result;
        if (result && (infos[index].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT))
            break;
    }
    return worst;
}

void vkDestroyPipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks *allocator) {
    if (pipeline)
        spry_kernel_destroy(pipeline->kernel);
    delete_object(device, allocator, pipeline);
}

/* ---- Caches. What one is given to start from is never read. ---- */

VkResult vkCreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkPipelineCache *cache) {
    (void)info;
    return result_of_allocating(*cache = new_object(device, allocator, sizeof(Object)));
}

void vkDestroyPipelineCache(VkDevice device, VkPipelineCache cache, const VkAllocationCallbacks *allocator) {
    delete_object(device, allocator, cache);
}

VkResult vkGetPipelineCacheData(VkDevice device, VkPipelineCache cache, size_t *size, void *data) {
    (void)device, (void)cache;
    VkPipelineCacheHeaderVersionOne header = {sizeof header,
                                              .headerVersion = VK_PIPELINE_CACHE_HEADER_VERSION_ONE};
    memcpy(header.pipelineCacheUUID, cache_uuid, VK_UUID_SIZE);
    const bool fits = !data || *size >= sizeof header;
    *size = fits ? sizeof header : 0;
    if (data)
        memcpy(data, &header, *size);
    return fits ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult vkMergePipelineCaches(VkDevice device, VkPipelineCache target, uint32_t count,
                               const VkPipelineCache *sources) {
    (void)device, (void)target, (void)count, (void)sources;
    return VK_SUCCESS;
}
