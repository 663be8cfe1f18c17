/* What shaders may do. Operands come from memory, so that the compiler cannot fold them. */
#include "harness.h"

/* ---- Numbers ---- */

TEST(narrow_numbers_wrap_and_round, "shaderInt8 shaderInt16 shaderFloat16 VK_KHR_shader_float16_int8") {
    words[0] = 200, words[1] = 2049;
    RUN("void main() {"
        "    uint8_t a = uint8_t(w[0]); int16_t b = int16_t(w[0]); float16_t c = float16_t(float(w[1]));"
        "    w[2] = uint8_t(a + a); w[3] = int(int8_t(a) >> 2); w[4] = int(b * b); w[5] = float16BitsToUint16(c);"
        "    precise float16_t d = uint16BitsToFloat16(uint16_t(w[0] + 0x6738)) + 3.0hf; w[6] = float16BitsToUint16(d);"
        "}");
    EXPECT_WORDS(200, 2049, 144, -14, -25536, 0x6800, 0x6802);
}

TEST(wide_numbers_keep_their_bits, "shaderInt64 shaderFloat64") {
    words[0] = 4000000000U;
    RUN("void main() {"
        "    uint64_t a = uint64_t(w[0]) * w[0] + 5; w[1] = uint(a >> 32); w[2] = uint(a % 1000003);"
        "    w[3] = uint((double(w[0]) * 1024 + 1) - double(w[0] - 1) * 1024); w[4] = uint(-int64_t(w[0]) / 7 >> 32);"
        "}");
    const uint64_t product = UINT64_C(4000000000) * 4000000000U + 5;
    EXPECT_WORDS(4000000000U, product >> 32, product % 1000003, 1025, -1);
}

/* A mode for each float control, and then for each width: a denormal, a signed zero, infinity, NaN and two
 * ties. */
TEST(
    float_controls_are_kept,
    "VK_KHR_shader_float_controls shaderFloat16 shaderFloat64 shaderInt16 shaderInt64 "
    "denormBehaviorIndependence roundingModeIndependence "
    "shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat64 "
    "shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 shaderDenormPreserveFloat64 "
    "shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64") {
    const char *modes = "";
    for (uint32_t width = 16; width <= 64; width *= 2) {
        need(text_of("shaderSignedZeroInfNanPreserveFloat%u", width));
        need(text_of("shaderDenormPreserveFloat%u", width));
        need(text_of("shaderRoundingModeRTEFloat%u", width));
        modes = text_of("%1$s spirv_execution_mode(capabilities = [4464, 4466, 4467], 4459, %2$u);"
                        "spirv_execution_mode(4461, %2$u); spirv_execution_mode(4462, %2$u);",
                        modes, width);
    }
    EXPECT(number("denormBehaviorIndependence") == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE || !is_spry);
    EXPECT(number("roundingModeIndependence") == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE || !is_spry);
    words[0] = 1;
    RUN(text_of(
        "#define CHECK(T, U, to_float, to_bits, width, digits) {"
        "    T tiny = to_float(U(w[0])), one = T(w[0]), big = T(double(1ul << digits)) * one;"
        "    T minus_zero = to_float(U(uint64_t(w[0]) << (width - 1))), infinity = big / tiny / tiny;"
        "    w[++n] = uint(to_bits(tiny * T(3))); w[++n] = uint(uint64_t(to_bits(minus_zero + T(0))) >> (width - 1));"
        "    w[++n] = uint(isinf(infinity)); w[++n] = uint(isnan(infinity * T(0)));"
        "    w[++n] = uint(to_bits(big + one)) & 3; w[++n] = uint(to_bits(big + T(w[0] + 2))) & 3;"
        "}\n"
        "%s void main() {"
        "    uint n = 0;"
        "    CHECK(float16_t, uint16_t, uint16BitsToFloat16, float16BitsToUint16, 16, 11)"
        "    CHECK(float, uint, uintBitsToFloat, floatBitsToUint, 32, 24)"
        "    CHECK(double, uint64_t, uint64BitsToDouble, doubleBitsToUint64, 64, 53)"
        "}",
        modes));
    for (uint32_t width = 0; width < 3; width++)
        EXPECT_WORDS_AT(words + 1 + 6 * width, 3, 0, 1, 1, 0, 2);
}

/* "Accelerated" promises no more than that these are no slower than what a shader could write out. */
TEST(
    bytes_are_multiplied_and_summed,
    "shaderIntegerDotProduct VK_KHR_shader_integer_dot_product shaderInt8 shaderInt16 "
    "integerDotProduct8BitUnsignedAccelerated integerDotProduct8BitSignedAccelerated "
    "integerDotProduct8BitMixedSignednessAccelerated integerDotProduct4x8BitPackedUnsignedAccelerated "
    "integerDotProduct4x8BitPackedSignedAccelerated integerDotProduct4x8BitPackedMixedSignednessAccelerated") {
    const char *const kinds[] = {"Unsigned", "Signed", "MixedSignedness"};
    for (uint32_t index = 0; index < 2 * LENGTH(kinds); index++)
        EXPECT(number(text_of("integerDotProduct%s%sAccelerated", index % 2 ? "8Bit" : "4x8BitPacked",
                              kinds[index / 2])) <= 1);
    words[0] = 0x80FF0280, words[1] = 0xFF7F03FF;
    RUN("void main() {"
        "    uint a = w[0], b = w[1];"
        "    w[0] = dotPacked4x8EXT(a, b); w[1] = dotPacked4x8EXT(int(a), int(b)); w[2] = dotPacked4x8EXT(int(a), b);"
        "    w[3] = dotEXT(unpack8(a), unpack8(b)); w[4] = dotEXT(unpack8(int(a)), unpack8(int(b)));"
        "    w[5] = dotEXT(unpack8(int(a)), unpack8(b));"
        "    w[6] = dotPacked4x8AccSatEXT(a, b, 0xFFFFFF00u); w[7] = dotPacked4x8AccSatEXT(int(a), b, -0x7FFFFF00);"
        "    w[8] = dotEXT(unpack16(int(a)), unpack16(int(b)));"
        "}");
    const uint32_t plain = 128 * 255 * 2 + 6 + 255 * 127, with_signs = 128 * 2 + 6 - 127,
                   mixed = -128 * 255 * 2 + 6 - 127;
    EXPECT_WORDS(plain, with_signs, mixed, plain, with_signs, mixed, UINT32_MAX, INT32_MIN,
                 0x280 * 0x3FF + (int16_t)0x80FF * (int16_t)0xFF7F);
}

/* ---- Storage ---- */

static void move_narrow(uint32_t width) {
    const Buffer buffer = make_buffer(16);
    memcpy(buffer.words, "ABCDEFGHIJKLMNOP", 16);
    const Kernel kernel =
        BIND(text_of("#define T uint%u_t\n"
                     "layout(binding = 1) buffer S { T s[]; }; layout(binding = 2) uniform U { T u0, u1; };"
                     "layout(push_constant) uniform P { T p0, p1; }; layout(local_size_x = 2) in;"
                     "void main() {"
                     "    uint i = gl_LocalInvocationIndex;"
                     "    w[0] = uint(u1); w[1] = uint(p1); s[3 + 2 * i] = T(uint(s[2 + 2 * i]) + 32);"
                     "}",
                     width),
             {STORAGE(buffer), UNIFORM(make_series(4, 0x04030201))});
    vkCmdPushConstants(commands, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, "\5\6\7\10");
    run_bound();
    EXPECT_WORDS(width == 8 ? 2 : 0x0403, width == 8 ? 6 : 0x0807);
    EXPECT(memcmp(buffer.words, width == 8 ? "ABCcEeGHIJKLMNOP" : "ABCDEFeFIJiJMNOP", 16) == 0);
}

TEST(bytes_are_stored, "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8 "
                       "VK_KHR_8bit_storage shaderInt8") {
    move_narrow(8);
}

TEST(halves_are_stored, "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 "
                        "VK_KHR_16bit_storage shaderInt16") {
    move_narrow(16);
}

TEST(blocks_have_any_layout, "scalarBlockLayout VK_EXT_scalar_block_layout uniformBufferStandardLayout "
                             "VK_KHR_uniform_buffer_standard_layout VK_KHR_relaxed_block_layout") {
    const Buffer buffer = make_series(64, 0);
    RUN("layout(binding = 1, scalar) readonly buffer A { uint a0; uvec3 a1[3]; uvec2 a2; };"
        "layout(binding = 2, std430) uniform B { uint b[5]; };"
        "layout(binding = 3, scalar) uniform C { uint c0; uvec3 c1; };"
        "void main() { uint i = w[0] + 2; w[1] = a1[i].y; w[2] = a2.y; w[3] = b[i]; w[4] = c1[i]; }",
        {STORAGE(buffer), UNIFORM(buffer), UNIFORM(buffer)});
    EXPECT_WORDS(0, 8, 11, 2, 3);
}

TEST(a_pointer_is_chosen_at_run_time,
     "variablePointers variablePointersStorageBuffer VK_KHR_variable_pointers") {
    const Buffer other = make_series(4, 50);
    RUN("OpCapability Shader OpCapability VariablePointers OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint GLCompute %main \"main\" %a %b %s %t %index OpExecutionMode %main LocalSize 2 1 1\n"
        "OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0\n"
        "OpDecorate %row ArrayStride 4 OpDecorate %to_word ArrayStride 4\n"
        "OpDecorate %a DescriptorSet 0 OpDecorate %a Binding 0 OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 1\n"
        "%void = OpTypeVoid %function = OpTypeFunction %void %uint = OpTypeInt 32 0 %bool = OpTypeBool\n"
        "%row = OpTypeRuntimeArray %uint %Block = OpTypeStruct %row %to_block = OpTypePointer StorageBuffer %Block\n"
        "%to_word = OpTypePointer StorageBuffer %uint %to_shared = OpTypePointer Workgroup %uint\n"
        "%to_input = OpTypePointer Input %uint %zero = OpConstant %uint 0 %two = OpConstant %uint 2\n"
        "%seven = OpConstant %uint 7 %semantics = OpConstant %uint 264\n"
        "%a = OpVariable %to_block StorageBuffer %b = OpVariable %to_block StorageBuffer\n"
        "%s = OpVariable %to_shared Workgroup %t = OpVariable %to_shared Workgroup %index = OpVariable %to_input Input\n"
        "%main = OpFunction %void None %function %1 = OpLabel\n"
        "%i = OpLoad %uint %index %is_first = OpIEqual %bool %i %zero\n"
        "%own = OpSelect %to_shared %is_first %s %t %others = OpSelect %to_shared %is_first %t %s\n"
        "%2 = OpIAdd %uint %i %seven OpStore %own %2 OpControlBarrier %two %two %semantics %3 = OpLoad %uint %others\n"
        "%in_a = OpAccessChain %to_word %a %zero %zero %in_b = OpAccessChain %to_word %b %zero %zero\n"
        "%chosen = OpSelect %to_word %is_first %in_a %in_b %moved = OpPtrAccessChain %to_word %chosen %two\n"
        "OpStore %moved %3 OpReturn OpFunctionEnd\n",
        {STORAGE(other)});
    EXPECT_WORDS(0, 0, 8, 0);
    EXPECT_WORDS_AT(other.words, 50, 51, 7, 53);
}

TEST(shared_memory_starts_as_zeros,
     "shaderZeroInitializeWorkgroupMemory VK_KHR_zero_initialize_workgroup_memory") {
    BIND(
        "layout(local_size_x = 40) in; shared uint s[40] = {};"
        "void main() { uint i = gl_LocalInvocationIndex; atomicAdd(w[0], s[39 - i] + 1); barrier(); s[i] = 9; barrier(); w[1] = s[0]; }");
    vkCmdDispatch(commands, 50, 1, 1);
    finish();
    EXPECT_WORDS(2000, 9);
}

TEST(shared_blocks_overlap,
     "VK_KHR_workgroup_memory_explicit_layout workgroupMemoryExplicitLayout "
     "workgroupMemoryExplicitLayoutScalarBlockLayout workgroupMemoryExplicitLayout8BitAccess "
     "workgroupMemoryExplicitLayout16BitAccess scalarBlockLayout shaderInt8 shaderInt16") {
    RUN("#extension GL_EXT_shared_memory_block : require\n"
        "shared Bytes { uint8_t bytes[16]; }; shared Halves { uint16_t halves[8]; };"
        "layout(scalar) shared Words { uint first; uvec3 rest; }; layout(local_size_x = 16) in;"
        "void main() {"
        "    uint i = gl_LocalInvocationIndex; bytes[i] = uint8_t(i + 1); barrier();"
        "    w[0] = first; w[1] = rest.z; w[2] = halves[3];"
        "}");
    EXPECT_WORDS(0x04030201, 0x100F0E0D, 0x0807);
}

TEST(a_subgroup_meets_again_after_a_branch,
     "VK_KHR_shader_subgroup_uniform_control_flow shaderSubgroupUniformControlFlow") {
    RUN("#extension GL_EXT_subgroup_uniform_control_flow : require\n"
        "layout(local_size_x = 64) in;"
        "void main() [[subgroup_uniform_control_flow]] {"
        "    if (gl_SubgroupID % 2 == 1) return;"
        "    for (uint i = 0; i < gl_SubgroupInvocationID; i++) if (atomicAdd(w[2], 1) % 5 == 0) break;"
        "    atomicAdd(w[subgroupAdd(1u) == gl_SubgroupSize ? 0 : 1], 1);"
        "}");
    EXPECT_WORDS(32, 0);
}

TEST(instructions_without_meaning_are_passed_over, "VK_KHR_shader_non_semantic_info") {
    RUN("void main() { debugPrintfEXT(\"%u\", w[0]); w[0] = 1; }");
    EXPECT_WORDS(1);
}

/* A load may give zero or anything from the range that is bound, and a store may go anywhere in it. */
TEST(access_out_of_range_stays_in_the_buffer, "robustBufferAccess") {
    const Buffer buffer = make_series(256, 1000);
    const VkDescriptorBufferInfo middle = {buffer.handle, 256, 32};
    const uint32_t indices[] = {8, 9, 63, 1 << 20, (1 << 30) + 8, UINT32_MAX};
    const char *const lengths[] = {"", "4096"};
    for (uint32_t round = 0; round < LENGTH(lengths); round++) {
        memcpy(words, indices, sizeof indices);
        RUN(text_of(
                "layout(binding = 1) buffer S { uint s[%s]; }; layout(binding = 2) uniform U { uvec4 u[1024]; };"
                "layout(local_size_x = 6) in;"
                "void main() {"
                "    uint n = gl_LocalInvocationIndex, i = w[n];"
                "    w[6 + n] = s[i]; w[12 + n] = u[i].x; barrier(); w[18 + n] = atomicOr(s[i], 0); s[i] = 1064; w[24] = s[7];"
                "}",
                lengths[round]),
            {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, middle}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, middle}});
        for (uint32_t index = 6; index < 18; index++)
            EXPECT(words[index] == 0 || words[index] - 1064 < 8);
        EXPECT(words[24] == 1071 || words[24] == 1064);
        for (uint32_t index = 0; index < 256; index++)
            EXPECT(buffer.words[index] == 1000 + index || index - 64 < 8);
    }
}

TEST(a_buffer_that_is_shorter_than_its_block_is_one_buffer, "") {
    const Buffer buffer = make_series(4, 1);
    RUN("layout(binding = 1) coherent buffer A { uint a[100]; }; layout(binding = 2) coherent buffer B { uint b[200]; };"
        "void main() { atomicAdd(a[1], 10); atomicAdd(b[1], 100); a[2] = 7; memoryBarrierBuffer(); w[0] = atomicOr(b[2], 0); }",
        {STORAGE(buffer), STORAGE(buffer)});
    EXPECT_WORDS(7);
    EXPECT_WORDS_AT(buffer.words, 1, 112, 7, 4);
}

/* ---- Invocations together ---- */

TEST(wide_atomics_carry,
     "shaderInt64 shaderBufferInt64Atomics shaderSharedInt64Atomics VK_KHR_shader_atomic_int64") {
    BIND(
        "layout(binding = 1) buffer B { uint64_t sum, most; }; shared uint64_t own; layout(local_size_x = 20) in;"
        "void main() {"
        "    own = 0; barrier(); atomicAdd(own, 0x80000000ul); barrier();"
        "    atomicAdd(sum, own + 1); atomicMax(most, uint64_t(gl_GlobalInvocationID.x) << 32);"
        "}",
        {STORAGE(output)});
    vkCmdDispatch(commands, 500, 1, 1);
    finish();
    EXPECT_WORDS(10000, 100000, 0, 9999);
}

TEST(
    floats_are_added_atomically,
    "VK_EXT_shader_atomic_float shaderFloat64 "
    "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd "
    "shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd") {
    BIND(
        "layout(binding = 1) buffer B { double d, last_d; float f, last_f; }; shared double own_d; shared float own_f;"
        "layout(local_size_x = 20) in;"
        "void main() {"
        "    atomicExchange(own_d, 1e9lf); atomicExchange(own_f, 1.0); barrier();"
        "    atomicAdd(own_d, 0.25lf); atomicAdd(own_f, 0.5); barrier();"
        "    atomicAdd(d, own_d); atomicAdd(f, own_f); atomicExchange(last_d, 2.0lf); atomicExchange(last_f, 3.0);"
        "}",
        {STORAGE(output)});
    vkCmdDispatch(commands, 500, 1, 1);
    finish();
    double wide[2];
    memcpy(wide, words, sizeof wide);
    EXPECT(wide[0] == 10000 * (1e9 + 5) && wide[1] == 2 && float_at(4) == 110000 && float_at(5) == 3);
}

TEST(the_last_workgroup_sees_what_all_released,
     "vulkanMemoryModel vulkanMemoryModelDeviceScope VK_KHR_vulkan_memory_model") {
    BIND(
        "#pragma use_vulkan_memory_model\n"
        "layout(binding = 1) nonprivate buffer D { uint d[]; };"
        "void main() {"
        "    d[gl_WorkGroupID.x] = 2;"
        "    if (atomicAdd(w[0], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer,"
        "                  gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible) == 1999)"
        "        for (uint i = 0; i < 2000; i++) w[1] += d[i];"
        "}",
        {STORAGE(make_series(2000, 100))});
    vkCmdDispatch(commands, 2000, 1, 1);
    finish();
    EXPECT_WORDS(2000, 4000);
}

static const char lanes[] =
    "layout(local_size_x_id = 0) in;"
    "void main() {"
    "    w[0] = gl_SubgroupSize; w[1] = gl_NumSubgroups; atomicMax(w[2], gl_SubgroupID);"
    "    atomicOr(w[3], subgroupAdd(1u)); atomicMax(w[4], gl_SubgroupInvocationID);"
    "}";

TEST(
    subgroups_have_the_size_that_is_asked_for,
    "subgroupSizeControl computeFullSubgroups VK_EXT_subgroup_size_control subgroupSize minSubgroupSize maxSubgroupSize "
    "maxComputeWorkgroupSubgroups requiredSubgroupSizeStages subgroupSupportedStages") {
    EXPECT(is_spry ? number("requiredSubgroupSizeStages") == VK_SHADER_STAGE_COMPUTE_BIT
                   : number("requiredSubgroupSizeStages"));
    EXPECT(is_spry ? number("subgroupSupportedStages") == VK_SHADER_STAGE_COMPUTE_BIT
                   : number("subgroupSupportedStages"));
    const uint32_t usual = limit("subgroupSize", 64), count = limit("maxComputeWorkgroupSubgroups", 128);
    uint32_t invocations = 2 * usual;
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &invocations};
    RUN(lanes, .constants = &constants,
        .stage_flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT);
    EXPECT_WORDS(usual, 2, 1, usual, usual - 1);
    for (uint32_t size = limit("minSubgroupSize", usual); size <= limit("maxSubgroupSize", 64); size *= 2) {
        memset(words, 0, 20);
        invocations = count * size;
        RUN(lanes, .constants = &constants,
            .stage_flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
            INFO(PipelineShaderStageRequiredSubgroupSizeCreateInfo, .requiredSubgroupSize = size));
        EXPECT_WORDS(size, count, count - 1, size, size - 1);
    }
}

/* Each condition holds in every lane `i` of `n`, where `x` is 3 * i. */
TEST(each_class_of_subgroup_operation_works, "subgroupSupportedOperations subgroupBroadcastDynamicId") {
    static const struct {
        VkSubgroupFeatureFlags bit;
        const char *extension, *condition;
    } classes[] = {
        {VK_SUBGROUP_FEATURE_BASIC_BIT, "basic", "subgroupElect() == (i == 0)"},
        {VK_SUBGROUP_FEATURE_VOTE_BIT, "vote",
         "all(bvec3(subgroupAny(x == 9), !subgroupAll(x > 0), subgroupAllEqual(x % 3)))"},
        {VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "arithmetic",
         "uvec2(subgroupInclusiveAdd(x), subgroupMax(x)) == uvec2(x * (i + 1) / 2, 3 * n - 3)"},
        {VK_SUBGROUP_FEATURE_BALLOT_BIT, "ballot",
         "uvec2(subgroupBallot(x < 7).x, subgroupBroadcast(x, w[2] + 2)) == uvec2(7, 6)"},
        {VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "shuffle",
         "uvec2(subgroupShuffle(x, n - 1 - i) + x, subgroupShuffleXor(x, 2)) == 3 * uvec2(n - 1, i ^ 2)"},
        {VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, "shuffle_relative",
         "any(bvec2(i == 0, subgroupShuffleUp(x, 1) == x - 3))"},
        {VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "clustered", "subgroupClusteredAdd(x, 2) == 6 * (i & ~1) + 3"},
        {VK_SUBGROUP_FEATURE_QUAD_BIT, "quad",
         "uvec2(subgroupQuadSwapDiagonal(x), subgroupQuadBroadcast(x, 1)) == 3 * uvec2(i ^ 3, i / 4 * 4 + 1)"},
    };
    uint64_t untested = number("subgroupSupportedOperations");
    const char *extensions = "", *statements = "";
    for (uint32_t index = 0; index < LENGTH(classes); index++) {
        if (!(untested & classes[index].bit))
            continue;
        untested &= ~(uint64_t)classes[index].bit;
        extensions = text_of("%s#extension GL_KHR_shader_subgroup_%s : require\n", extensions,
                             classes[index].extension);
        statements = text_of("%s if (!(%s)) atomicOr(w[0], %u);", statements, classes[index].condition,
                             classes[index].bit);
    }
    EXPECT(!untested || !is_spry);
    RUN(text_of(
        "%s layout(local_size_x = 64) in;"
        "void main() { uint i = gl_SubgroupInvocationID, n = gl_SubgroupSize, x = 3 * i + w[2]; %s atomicAdd(w[1], 1); }",
        extensions, statements));
    EXPECT_WORDS(0, 64);
}

TEST(
    subgroups_take_numbers_of_every_width,
    "shaderSubgroupExtendedTypes VK_KHR_shader_subgroup_extended_types shaderInt8 shaderInt16 shaderInt64 shaderFloat16") {
    words[0] = 100;
    RUN("#extension GL_EXT_shader_subgroup_extended_types_int8 : require\n"
        "#extension GL_EXT_shader_subgroup_extended_types_int16 : require\n"
        "#extension GL_EXT_shader_subgroup_extended_types_int64 : require\n"
        "#extension GL_EXT_shader_subgroup_extended_types_float16 : require\n"
        "layout(local_size_x = 4) in;"
        "void main() {"
        "    uint x = w[0] + gl_LocalInvocationIndex;"
        "    w[1] = subgroupAdd(uint8_t(x)); w[2] = int(subgroupMin(-int16_t(x)));"
        "    w[3] = uint(subgroupAdd(uint64_t(x) << 31) >> 32); w[4] = uint(float(subgroupAdd(float16_t(x))));"
        "}");
    EXPECT_WORDS(100, 150, -103, 203, 406);
}
