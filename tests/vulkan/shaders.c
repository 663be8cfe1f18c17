/* From a shader's text to a dispatch. glslang and spirv-as make the modules, which are kept for the next run.
 */
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static const char first_lines[] = "#version 460\n"
                                  "#extension GL_EXT_buffer_reference : enable\n"
                                  "#extension GL_EXT_debug_printf : enable\n"
                                  "#extension GL_EXT_integer_dot_product : enable\n"
                                  "#extension GL_EXT_nonuniform_qualifier : enable\n"
                                  "#extension GL_EXT_null_initializer : enable\n"
                                  "#extension GL_EXT_samplerless_texture_functions : enable\n"
                                  "#extension GL_EXT_scalar_block_layout : enable\n"
                                  "#extension GL_EXT_shader_atomic_float : enable\n"
                                  "#extension GL_EXT_shader_atomic_int64 : enable\n"
                                  "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                                  "#extension GL_EXT_shader_image_load_formatted : enable\n"
                                  "#extension GL_EXT_spirv_intrinsics : enable\n"
                                  "#extension GL_KHR_memory_scope_semantics : enable\n"
                                  "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
                                  "#extension GL_KHR_shader_subgroup_ballot : enable\n"
                                  "layout(binding = 0) buffer Output { uint w[]; };\n"
                                  "#line 1\n";

/* ---- Modules ---- */

static void translate(const char *text, bool is_assembly, const char *module) {
    const char *const source = text_of("%s.%d.text", module, getpid());
    const char *const made = text_of("%s.%d", module, getpid());
    mkdir(SHADER_CACHE, 0777);
    FILE *const file = fopen(source, "w");
    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0);
    const char *const glslang[] = {"glslang", "--quiet", "--target-env", "vulkan1.2", "-S",
                                   "comp",    source,    "-o",           made,        NULL};
    const char *const assembler[] = {"spirv-as", "--target-env", "spv1.4", source, "-o", made, NULL};
    const char *const *const command = is_assembly ? assembler : glslang;
    pid_t child;
    int status;
    if (posix_spawnp(&child, *command, NULL, NULL, (char *const *)command, environ) ||
        waitpid(child, &status, 0) != child || status)
        FAIL("%s is missing, or refuses %s", *command, source);
    EXPECT(rename(made, module) == 0 && remove(source) == 0);
}

VkShaderModuleCreateInfo compile(const char *source) {
    const bool is_assembly = strncmp(source, "Op", 2) == 0;
    const char *const text = is_assembly ? source : text_of("%s%s\n", first_lines, source);
    unsigned long long hash = 0xcbf29ce484222325;
    for (const char *letter = text; *letter; letter++)
        hash = (hash ^ (uint8_t)*letter) * 0x100000001b3;
    const char *const path = text_of(SHADER_CACHE "/%016llx.spv", hash);
    if (access(path, R_OK))
        translate(text, is_assembly, path);
    struct stat facts;
    FILE *const file = fopen(path, "rb");
    EXPECT(file && stat(path, &facts) == 0);
    const size_t size = (size_t)facts.st_size;
    uint32_t *const code = zeros_of(size);
    EXPECT(fread(code, 1, size, file) == size && fclose(file) == 0);
    return *INFO(ShaderModuleCreateInfo, .codeSize = size, code);
}

/* ---- Pipelines ---- */

VkDescriptorSetLayout make_set_layout(VkDescriptorSetLayoutBinding *bindings, uint32_t count,
                                      VkDescriptorSetLayoutCreateFlags flags) {
    for (uint32_t index = 0; index < count; index++) {
        bindings[index].descriptorCount += !bindings[index].descriptorCount;
        bindings[index].stageFlags = VK_SHADER_STAGE_COMPUTE_BIT;
    }
    return CREATE(DescriptorSetLayout, .flags = flags, count, bindings);
}

VkPipelineLayout make_layout(const VkDescriptorSetLayout *sets, uint32_t count, uint32_t push_size) {
    return CREATE(PipelineLayout, .setLayoutCount = count, sets, push_size != 0,
                  &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, push_size});
}

VkComputePipelineCreateInfo pipeline_info(const char *source, VkPipelineLayout layout) {
    const VkShaderModuleCreateInfo code = compile(source);
    const VkShaderModule module = CREATE(ShaderModule, .codeSize = code.codeSize, code.pCode);
    return *INFO(
        ComputePipelineCreateInfo,
        .stage = *INFO(PipelineShaderStageCreateInfo, .stage = VK_SHADER_STAGE_COMPUTE_BIT, module, "main"),
        layout, .basePipelineIndex = -1);
}

VkPipeline make_pipeline(VkComputePipelineCreateInfo info) {
    VkPipeline pipeline;
    if (vkCreateComputePipelines(device, NULL, 1, &info, allocator, &pipeline)) {
        expect_message("^$");
        FAIL("there is no pipeline");
    }
    destroy_later((Destroyer *)vkDestroyPipeline, pipeline);
    return pipeline;
}

/* ---- Descriptors ---- */

VkDescriptorSet make_set(VkDescriptorSetLayout layout, uint32_t most) {
    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 1];
    uint32_t count = 0;
    for (; count < VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT; count++)
        sizes[count] = (VkDescriptorPoolSize){count, most};
    const bool has_blocks = has_word(current_test->backs, "inlineUniformBlock");
    if (has_blocks)
        sizes[count++] = (VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 4 * most};
    const VkDescriptorPool pool = CREATE(
        DescriptorPool,
        has_blocks ? INFO(DescriptorPoolInlineUniformBlockCreateInfo, .maxInlineUniformBlockBindings = most)
                   : NULL,
        .maxSets = 1, count, sizes);
    VkDescriptorSet set;
    OK(vkAllocateDescriptorSets(device, INFO(DescriptorSetAllocateInfo, .descriptorPool = pool, 1, &layout),
                                &set));
    return set;
}

VkWriteDescriptorSet write_of(VkDescriptorSet set, uint32_t binding, uint32_t element,
                              const Resource *resource) {
    return *INFO(WriteDescriptorSet, .dstSet = set, binding, element, 1, resource->type, &resource->image,
                 &resource->buffer, &resource->view);
}

void write_set(VkDescriptorSet set, uint32_t binding, uint32_t element, Resource resource) {
    const VkWriteDescriptorSet write = write_of(set, binding, element, &resource);
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

/* ---- Jobs ---- */

static uint32_t count_resources(const Job *job) {
    uint32_t count = 0;
    while (count < LENGTH(job->resources) &&
           (job->resources[count].type || job->resources[count].image.sampler))
        count++;
    return count;
}

Kernel make_kernel(const Job *job) {
    VkDescriptorSetLayoutBinding bindings[1 + LENGTH(job->resources)] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}};
    for (uint32_t index = 0; index < count_resources(job); index++)
        bindings[1 + index] = (VkDescriptorSetLayoutBinding){1 + index, job->resources[index].type};
    Kernel kernel = {.set_layout = make_set_layout(bindings, 1 + count_resources(job), 0)};
    kernel.layout = make_layout(&kernel.set_layout, 1, 128);
    VkComputePipelineCreateInfo info = pipeline_info(job->source, kernel.layout);
    info.flags = job->flags;
    info.stage.pNext = job->stage_next;
    info.stage.flags = job->stage_flags;
    info.stage.pSpecializationInfo = job->constants;
    kernel.pipeline = make_pipeline(info);
    return kernel;
}

void bind_kernel(VkCommandBuffer buffer, Kernel kernel, const Job *job) {
    const VkDescriptorSet set = make_set(kernel.set_layout, 1 + LENGTH(job->resources));
    write_set(set, 0, 0, (Resource)STORAGE(output));
    for (uint32_t index = 0; index < count_resources(job); index++)
        write_set(set, 1 + index, 0, job->resources[index]);
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.pipeline);
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout, 0, 1, &set, 0, NULL);
}

Kernel bind_job(const Job *job) {
    const Kernel kernel = make_kernel(job);
    bind_kernel(commands, kernel, job);
    return kernel;
}

void run_bound(void) {
    vkCmdDispatch(commands, 1, 1, 1);
    finish();
}
