/* Making pipelines: specialization, caches, flags, and what is said of a shader that is refused. */
#include <stddef.h>

#include "harness.h"

static const char constant[] = "layout(constant_id = 0) const uint c = 1; void main() { w[0] = c; }";

static VkComputePipelineCreateInfo plain_info(const char *source) {
    const VkDescriptorSetLayout set = SET_LAYOUT(0, {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER});
    return pipeline_info(source, make_layout(&set, 1, 128));
}

/* Runs a pipeline of `plain_info`, and destroys it. */
static uint32_t first_word_of(VkPipeline pipeline) {
    BIND("void main() {}");
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    words[0] = 0;
    run_bound();
    vkDestroyPipeline(device, pipeline, allocator);
    return words[0];
}

TEST(constants_of_every_type_are_specialized,
     "shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64") {
    struct __attribute__((packed)) Values {
        int8_t byte;
        uint64_t wide;
        int16_t word;
        uint16_t half;
        double precise;
        float real;
        VkBool32 flag, size;
    } values = {-3, UINT64_C(5) << 40, -300, 0x4200, 1e15 + 7, 2.5F, VK_TRUE, 6};
#define ENTRY(id, field) \
    { id, offsetof(struct Values, field), sizeof values.field }
    const VkSpecializationMapEntry entries[] = {
        ENTRY(0, byte), ENTRY(1, wide),   ENTRY(2, word), ENTRY(3, half), ENTRY(4, precise),
        ENTRY(5, real), ENTRY(900, flag), ENTRY(7, size), ENTRY(8, size), ENTRY(77, wide)};
    RUN("layout(constant_id = 0) const int8_t a = int8_t(1); layout(constant_id = 1) const uint64_t b = 1;"
        "layout(constant_id = 2) const int16_t c = 1s; layout(constant_id = 3) const float16_t d = 1.0hf;"
        "layout(constant_id = 4) const double e = 1; layout(constant_id = 5) const float f = 1;"
        "layout(constant_id = 900) const bool g = false; layout(constant_id = 7) const int n = 1;"
        "layout(constant_id = 9) const int unset = 11; layout(local_size_x_id = 8) in; shared uint s[2 * n + 1];"
        "void main() {"
        "    w[0] = int(a); w[1] = uint(b >> 39); w[2] = int(c); w[3] = uint(float(d)); w[4] = uint(e - 1e15lf);"
        "    w[5] = uint(2 * f); w[6] = g ? 1 : 0; w[7] = s.length(); w[8] = unset; atomicAdd(w[9], 1);"
        "}",
        .constants = &(VkSpecializationInfo){LENGTH(entries), entries, sizeof values, &values});
    EXPECT_WORDS(-3, 10, -300, 3, 7, 5, 1, 13, 11, 6);
}

TEST(an_entry_point_is_chosen_by_name, "maintenance4 VK_KHR_spirv_1_4 VK_KHR_storage_buffer_storage_class") {
    VkComputePipelineCreateInfo info = plain_info(
        "OpCapability Shader OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint GLCompute %first \"main\" %output OpEntryPoint GLCompute %second \"the other\" %output\n"
        "OpExecutionMode %first LocalSize 2 1 1 OpExecutionModeId %second LocalSizeId %three %one %three\n"
        "OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0\n"
        "OpDecorate %output DescriptorSet 0 OpDecorate %output Binding 0\n"
        "%void = OpTypeVoid %function = OpTypeFunction %void %uint = OpTypeInt 32 0 %Block = OpTypeStruct %uint\n"
        "%to_block = OpTypePointer StorageBuffer %Block %to_uint = OpTypePointer StorageBuffer %uint\n"
        "%zero = OpConstant %uint 0 %one = OpConstant %uint 1 %three = OpSpecConstant %uint 3\n"
        "%output = OpVariable %to_block StorageBuffer\n"
        "%first = OpFunction %void None %function %1 = OpLabel %2 = OpAccessChain %to_uint %output %zero\n"
        "%3 = OpAtomicIAdd %uint %2 %one %zero %one OpReturn OpFunctionEnd\n"
        "%second = OpFunction %void None %function %4 = OpLabel %5 = OpFunctionCall %void %add OpReturn OpFunctionEnd\n"
        "%add = OpFunction %void None %function %6 = OpLabel %7 = OpAccessChain %to_uint %output %zero\n"
        "%8 = OpAtomicIAdd %uint %7 %one %zero %three OpReturn OpFunctionEnd\n");
    VkComputePipelineCreateInfo infos[] = {info, info};
    infos[0].flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
    infos[1].flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
    infos[1].basePipelineIndex = 0;
    infos[1].stage.pName = "the other";
    VkPipeline pipelines[2];
    OK(vkCreateComputePipelines(device, NULL, 2, infos, allocator, pipelines));
    EXPECT_EQUAL(first_word_of(pipelines[0]), 2);
    EXPECT_EQUAL(first_word_of(pipelines[1]), 27);
}

/* ---- Caches ---- */

static VkPipelineCache use_cache(const void *bytes, size_t size, uint32_t value) {
    const VkPipelineCache cache = CREATE(PipelineCache, .initialDataSize = size, bytes);
    VkComputePipelineCreateInfo info = plain_info(constant);
    info.stage.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &value};
    VkPipeline pipeline;
    OK(vkCreateComputePipelines(device, cache, 1, &info, allocator, &pipeline));
    EXPECT_EQUAL(first_word_of(pipeline), value);
    return cache;
}

TEST(a_cache_is_saved_and_merged, "pipelineCacheUUID vendorID deviceID") {
    const VkPipelineCache cache = use_cache(NULL, 0, 5), other = use_cache(NULL, 0, 6);
    OK(vkMergePipelineCaches(device, cache, 1, &other));
    size_t size;
    OK(vkGetPipelineCacheData(device, cache, &size, NULL));
    VkPipelineCacheHeaderVersionOne *const header = zeros_of(size);
    size_t too_small = sizeof *header - 1;
    EXPECT_EQUAL(vkGetPipelineCacheData(device, cache, &too_small, header), VK_INCOMPLETE);
    EXPECT(too_small == 0 && header->headerSize == 0);
    OK(vkGetPipelineCacheData(device, cache, &size, header));
    EXPECT_WORDS_AT(&header->headerSize, 32);
    EXPECT_EQUAL(header->headerVersion, VK_PIPELINE_CACHE_HEADER_VERSION_ONE);
    EXPECT(header->vendorID == number("vendorID") && header->deviceID == number("deviceID"));
    EXPECT(memcmp(header->pipelineCacheUUID, property("pipelineCacheUUID"), VK_UUID_SIZE) == 0);
    use_cache(header, size, 7);
}

TEST(a_damaged_or_foreign_cache_is_ignored, "") {
    enum { TAIL = 64 };
    const VkPipelineCache cache = use_cache(NULL, 0, 5);
    size_t size;
    OK(vkGetPipelineCacheData(device, cache, &size, NULL));
    uint8_t *const bytes = memset(zeros_of(size + TAIL), UINT8_MAX, size + TAIL);
    OK(vkGetPipelineCacheData(device, cache, &size, bytes));
    use_cache(memcpy(zeros_of(9), bytes, 9), 9, 6);
    use_cache(bytes, size + TAIL, 7);
    /* The header's size, its version, the vendor, the device and the UUID. */
    for (uint32_t place = 3; place < 20; place += 4) {
        bytes[place] ^= 0x80;
        use_cache(bytes, size + TAIL, place);
        bytes[place] ^= 0x80;
    }
}

TEST(a_pipeline_may_ask_not_to_be_compiled,
     "pipelineCreationCacheControl VK_EXT_pipeline_creation_cache_control") {
    only_on_spry();
    const VkComputePipelineCreateInfo info = plain_info(constant);
    VkComputePipelineCreateInfo infos[] = {info, info, info};
    for (uint32_t is_early = 0; is_early < 2; is_early++) {
        infos[1].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |
                         (is_early ? VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT : 0);
        VkPipeline pipelines[3];
        memset(pipelines, 1, sizeof pipelines);
        EXPECT_EQUAL(vkCreateComputePipelines(
                         device,
                         CREATE(PipelineCache, .flags = VK_PIPELINE_CACHE_CREATE_EXTERNALLY_SYNCHRONIZED_BIT),
                         3, infos, allocator, pipelines),
                     VK_PIPELINE_COMPILE_REQUIRED);
        EXPECT(!pipelines[1] && (pipelines[2] == NULL) == is_early);
        EXPECT_EQUAL(first_word_of(pipelines[0]), 1);
        vkDestroyPipeline(device, pipelines[2], allocator);
    }
}

TEST(making_a_pipeline_is_timed, "VK_EXT_pipeline_creation_feedback") {
    VkPipelineCreationFeedback whole = {0}, stage = {UINT32_MAX};
    VkComputePipelineCreateInfo info = plain_info(constant);
    info.pNext = INFO(PipelineCreationFeedbackCreateInfo, .pPipelineCreationFeedback = &whole, 1, &stage);
    make_pipeline(info);
    EXPECT_EQUAL(whole.flags, VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
    EXPECT(whole.duration > 0 && stage.flags <= VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT &&
           stage.duration <= whole.duration);
}

/* ---- Refusals ---- */

static void expect_refusal(VkComputePipelineCreateInfo refused, const char *message) {
    const VkComputePipelineCreateInfo infos[] = {refused, plain_info(constant)};
    VkPipeline pipelines[2];
    EXPECT_EQUAL(vkCreateComputePipelines(device, NULL, 2, infos, allocator, pipelines), VK_ERROR_UNKNOWN);
    expect_message(message);
    EXPECT(!pipelines[0]);
    EXPECT_EQUAL(first_word_of(pipelines[1]), 1);
}

TEST(a_refusal_names_its_cause, "VK_EXT_debug_utils") {
    only_on_spry();
    only_without_validation();
    VkComputePipelineCreateInfo info = plain_info("#extension GL_KHR_shader_subgroup_basic : require\n"
                                                  "#extension GL_NV_shader_subgroup_partitioned : require\n"
                                                  "void main() { w[0] = subgroupPartitionNV(w[1]).x; }");
    OK(COMMAND(vkSetDebugUtilsObjectNameEXT)(device, INFO(DebugUtilsObjectNameInfoEXT,
                                                          .objectType = VK_OBJECT_TYPE_SHADER_MODULE,
                                                          (uintptr_t)info.stage.module, "my\033[2J shader")));
    expect_refusal(info, "^pipeline [0-9a-f]{16} 'my[^\033]*2J shader': .*OpGroupNonUniformPartition");

    info = plain_info(constant);
    info.stage.pName = "other";
    expect_refusal(info, "'other'");
    expect_refusal(plain_info("layout(binding = 3) buffer B { uint b; }; void main() { b = 1; }"),
                   "set 0, binding 3");
    expect_refusal(plain_info("layout(local_size_x = 1024, local_size_y = 64) in; void main() { w[0] = 1; }"),
                   "invocations");

    const VkShaderModuleCreateInfo whole = compile(constant);
    info = plain_info(constant);
    for (size_t size = 4; size < whole.codeSize; size *= 3) {
        info.stage.module = CREATE(ShaderModule, .codeSize = size, whole.pCode);
        expect_refusal(info, "^pipeline [0-9a-f]{16}: .");
    }
}

TEST(labels_and_messages_are_taken, "VK_EXT_debug_utils") {
    const VkDebugUtilsLabelEXT *const label = INFO(DebugUtilsLabelEXT, .pLabelName = "label");
    COMMAND(vkQueueBeginDebugUtilsLabelEXT)(queue, label);
    COMMAND(vkQueueInsertDebugUtilsLabelEXT)(queue, label);
    COMMAND(vkCmdBeginDebugUtilsLabelEXT)(commands, label);
    COMMAND(vkCmdInsertDebugUtilsLabelEXT)(commands, label);
    COMMAND(vkCmdEndDebugUtilsLabelEXT)(commands);
    OK(COMMAND(vkSetDebugUtilsObjectTagEXT)(device, INFO(DebugUtilsObjectTagInfoEXT,
                                                         .objectType = VK_OBJECT_TYPE_BUFFER,
                                                         (uintptr_t)output.handle, 1, 3, "tag")));
    RUN(constant);
    COMMAND(vkQueueEndDebugUtilsLabelEXT)(queue);
    EXPECT_WORDS(1);
    ((PFN_vkSubmitDebugUtilsMessageEXT)vkGetInstanceProcAddr(instance, "vkSubmitDebugUtilsMessageEXT"))(
        instance, VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
        INFO(DebugUtilsMessengerCallbackDataEXT, .pMessageIdName = "Spry", .pMessage = "once"));
    expect_message("^once$");
}
