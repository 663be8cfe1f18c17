/* The device's features, properties and limits, each stated once for all the structs that ask for it. */
#include <stddef.h>

#include "vulkan/images.h"

/* Where a member of one of Vulkan's structs is in `Features` or `Properties`. */
typedef struct {
    VkStructureType type;
    uint16_t offset, source, size;
} Member;

#define MEMBER(type, Struct, name, Flat, source) \
    { type, offsetof(Struct, name), offsetof(Flat, source), sizeof((Struct *)0)->name }
#define WANTS_MEMBERS
#include "vulkan/generated/tables.h"

const uint8_t cache_uuid[VK_UUID_SIZE] = "Spry keeps none";

static const Features features = {
    .core = {.robustBufferAccess = true,
             .imageCubeArray = true,
             .textureCompressionBC = true,
             .shaderImageGatherExtended = true,
             .shaderStorageImageExtendedFormats = true,
             .shaderStorageImageReadWithoutFormat = true,
             .shaderStorageImageWriteWithoutFormat = true,
             .shaderUniformBufferArrayDynamicIndexing = true,
             .shaderSampledImageArrayDynamicIndexing = true,
             .shaderStorageImageArrayDynamicIndexing = true,
             .shaderStorageBufferArrayDynamicIndexing = true,
             .shaderFloat64 = true,
             .shaderInt64 = true,
             .shaderInt16 = true},

    /* Vulkan 1.1 */
    .storageBuffer16BitAccess = true,
    .uniformAndStorageBuffer16BitAccess = true,
    .storagePushConstant16 = true,
    .variablePointersStorageBuffer = true,
    .variablePointers = true,

    /* Vulkan 1.2 */
    .samplerMirrorClampToEdge = true,
    .storageBuffer8BitAccess = true,
    .uniformAndStorageBuffer8BitAccess = true,
    .storagePushConstant8 = true,
    .shaderBufferInt64Atomics = true,
    .shaderSharedInt64Atomics = true,
    .shaderFloat16 = true,
    .shaderInt8 = true,
    .shaderUniformTexelBufferArrayDynamicIndexing = true,
    .shaderStorageTexelBufferArrayDynamicIndexing = true,
    .shaderUniformBufferArrayNonUniformIndexing = true,
    .shaderSampledImageArrayNonUniformIndexing = true,
    .shaderStorageBufferArrayNonUniformIndexing = true,
    .shaderStorageImageArrayNonUniformIndexing = true,
    .shaderUniformTexelBufferArrayNonUniformIndexing = true,
    .shaderStorageTexelBufferArrayNonUniformIndexing = true,

    .runtimeDescriptorArray = true,
    .scalarBlockLayout = true,
    .uniformBufferStandardLayout = true,
    .shaderSubgroupExtendedTypes = true,
    .hostQueryReset = true,
    .timelineSemaphore = true,
    .bufferDeviceAddress = true,
    .vulkanMemoryModel = true,
    .vulkanMemoryModelDeviceScope = true,
    .subgroupBroadcastDynamicId = true,

    /* Vulkan 1.3 */
    .robustImageAccess = true,
    .inlineUniformBlock = true,
    .pipelineCreationCacheControl = true,
    .privateData = true,
    .subgroupSizeControl = true,
    .computeFullSubgroups = true,
    .synchronization2 = true,
    .shaderZeroInitializeWorkgroupMemory = true,
    .shaderIntegerDotProduct = true,
    .maintenance4 = true,

    /* Extensions */
    .hostImageCopy = true,
    .shaderBufferFloat32Atomics = true,
    .shaderBufferFloat32AtomicAdd = true,
    .shaderBufferFloat64Atomics = true,
    .shaderBufferFloat64AtomicAdd = true,
    .shaderSharedFloat32Atomics = true,
    .shaderSharedFloat32AtomicAdd = true,
    .shaderSharedFloat64Atomics = true,
    .shaderSharedFloat64AtomicAdd = true,
    .shaderImageFloat32Atomics = true,
    .shaderImageFloat32AtomicAdd = true,
    .shaderSubgroupUniformControlFlow = true,
    .workgroupMemoryExplicitLayout = true,
    .workgroupMemoryExplicitLayoutScalarBlockLayout = true,
    .workgroupMemoryExplicitLayout8BitAccess = true,
    .workgroupMemoryExplicitLayout16BitAccess = true,

    .cooperativeMatrix = true,
    .cooperativeMatrixRobustBufferAccess = true,
};

enum { MOST_OBJECTS = 1 << 15, MOST_INVOCATIONS = 1024 };

static const Properties properties = {
    .core = {.driverVersion = SPRY_DRIVER_VERSION,
             .deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU,
             .deviceName = "Spry",
             .limits = {.maxImageDimension1D = LARGEST_IMAGE,
                        .maxImageDimension2D = LARGEST_IMAGE,
                        .maxImageDimension3D = LARGEST_VOLUME,
                        .maxImageDimensionCube = LARGEST_IMAGE,
                        .maxImageArrayLayers = MOST_LAYERS,
                        .maxTexelBufferElements = 1 << 26,
                        .maxUniformBufferRange = LARGEST_ALLOCATION,
                        .maxStorageBufferRange = LARGEST_ALLOCATION,
                        .maxPushConstantsSize = MOST_PUSHED_BYTES,
                        .maxMemoryAllocationCount = MOST_OBJECTS,
                        .maxSamplerAllocationCount = MOST_OBJECTS,
                        .bufferImageGranularity = 1,
                        .maxBoundDescriptorSets = MOST_SETS,
                        .maxPerStageDescriptorSamplers = MOST_DESCRIPTORS,
                        .maxPerStageDescriptorUniformBuffers = MOST_DESCRIPTORS,
                        .maxPerStageDescriptorStorageBuffers = MOST_DESCRIPTORS,
                        .maxPerStageDescriptorSampledImages = MOST_DESCRIPTORS,
                        .maxPerStageDescriptorStorageImages = MOST_DESCRIPTORS,
                        .maxPerStageResources = MOST_DESCRIPTORS,
                        .maxDescriptorSetSamplers = MOST_DESCRIPTORS,
                        .maxDescriptorSetUniformBuffers = MOST_DESCRIPTORS,
                        .maxDescriptorSetUniformBuffersDynamic = MOST_DYNAMIC_BUFFERS,
                        .maxDescriptorSetStorageBuffers = MOST_DESCRIPTORS,
                        .maxDescriptorSetStorageBuffersDynamic = MOST_DYNAMIC_BUFFERS,
                        .maxDescriptorSetSampledImages = MOST_DESCRIPTORS,
                        .maxDescriptorSetStorageImages = MOST_DESCRIPTORS,
                        .maxComputeSharedMemorySize = 1 << 16,
                        .maxComputeWorkGroupCount = {(1 << 22) - 1, (1 << 22) - 1, UINT16_MAX},
                        .maxComputeWorkGroupInvocations = MOST_INVOCATIONS,
                        .maxComputeWorkGroupSize = {MOST_INVOCATIONS, MOST_INVOCATIONS, MOST_INVOCATIONS},
                        .subTexelPrecisionBits = 8,
                        .mipmapPrecisionBits = 8,
                        .maxSamplerLodBias = 16,
                        .maxSamplerAnisotropy = 1,
                        .minMemoryMapAlignment = MEMORY_ALIGNMENT,
                        .minTexelBufferOffsetAlignment = 16,
                        .minUniformBufferOffsetAlignment = 16,
                        .minStorageBufferOffsetAlignment = 16,
                        .minTexelOffset = -8,
                        .maxTexelOffset = 7,
                        .minTexelGatherOffset = -8,
                        .maxTexelGatherOffset = 7,
                        .sampledImageColorSampleCounts = VK_SAMPLE_COUNT_1_BIT,
                        .sampledImageIntegerSampleCounts = VK_SAMPLE_COUNT_1_BIT,
                        .sampledImageDepthSampleCounts = VK_SAMPLE_COUNT_1_BIT,
                        .sampledImageStencilSampleCounts = VK_SAMPLE_COUNT_1_BIT,
                        .storageImageSampleCounts = VK_SAMPLE_COUNT_1_BIT,
                        .timestampComputeAndGraphics = true,
                        .timestampPeriod = 1,
                        .discreteQueuePriorities = 2,
                        .optimalBufferCopyOffsetAlignment = 1,
                        .optimalBufferCopyRowPitchAlignment = 1,
                        .nonCoherentAtomSize = 1}},

    /* Vulkan 1.1 */
    .deviceUUID = "Spry on the CPU",
    .driverUUID = "Spry " SPRY_VERSION,
    .subgroupSize = SUBGROUP_SIZE,
    .subgroupSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT,
    .subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                   VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                   VK_SUBGROUP_FEATURE_SHUFFLE_BIT |
                                   VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                   VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT,
    .maxPerSetDescriptors = 1024,
    .maxMemoryAllocationSize = LARGEST_ALLOCATION,

    /* Vulkan 1.2 */
    .driverName = "Spry",
    .driverInfo = SPRY_VERSION,
    .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
    .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
    .shaderSignedZeroInfNanPreserveFloat16 = true,
    .shaderSignedZeroInfNanPreserveFloat32 = true,
    .shaderSignedZeroInfNanPreserveFloat64 = true,
    .shaderDenormPreserveFloat16 = true,
    .shaderDenormPreserveFloat32 = true,
    .shaderDenormPreserveFloat64 = true,
    .shaderRoundingModeRTEFloat16 = true,
    .shaderRoundingModeRTEFloat32 = true,
    .shaderRoundingModeRTEFloat64 = true,
    .maxTimelineSemaphoreValueDifference = UINT64_MAX,

    /* Vulkan 1.3 */
    .minSubgroupSize = SUBGROUP_SIZE,
    .maxSubgroupSize = SUBGROUP_SIZE,
    .maxComputeWorkgroupSubgroups = MOST_INVOCATIONS / SUBGROUP_SIZE,
    .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT,
    .maxInlineUniformBlockSize = LARGEST_INLINE_BLOCK,
    .maxPerStageDescriptorInlineUniformBlocks = MOST_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = MOST_DESCRIPTORS,
    .maxDescriptorSetInlineUniformBlocks = MOST_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = MOST_DESCRIPTORS,
    .maxInlineUniformTotalSize = MOST_DESCRIPTORS * LARGEST_INLINE_BLOCK,
    .integerDotProduct8BitUnsignedAccelerated = true,
    .integerDotProduct8BitSignedAccelerated = true,
    .integerDotProduct8BitMixedSignednessAccelerated = true,
    .integerDotProduct4x8BitPackedUnsignedAccelerated = true,
    .integerDotProduct4x8BitPackedSignedAccelerated = true,
    .integerDotProduct4x8BitPackedMixedSignednessAccelerated = true,
    .storageTexelBufferOffsetAlignmentBytes = 16,
    .uniformTexelBufferOffsetAlignmentBytes = 16,
    .maxBufferSize = LARGEST_ALLOCATION,

    /* Extensions */
    .maxPushDescriptors = MOST_PUSHED_DESCRIPTORS,
    .minImportedHostPointerAlignment = PAGE_ALIGNMENT,
    .cooperativeMatrixSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT,
};

static void fill_chain(void *chain, const Member *members, size_t count, const void *source) {
    for (VkBaseOutStructure *link = chain; link; link = link->pNext)
        for (const Member *member = members; member < members + count; member++)
            if (member->type == link->sType)
                memcpy((char *)link + member->offset, (const char *)source + member->source, member->size);
}

void vkGetPhysicalDeviceFeatures(VkPhysicalDevice physical_device, VkPhysicalDeviceFeatures *answer) {
    *answer = features.core;
    if (claims_graphics(physical_device->instance))
        claim_drawing_features(answer);
}

void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice physical_device, VkPhysicalDeviceFeatures2 *answer) {
    vkGetPhysicalDeviceFeatures(physical_device, &answer->features);
    fill_chain(answer->pNext, feature_members, LENGTH(feature_members), &features);
}

static Properties shown_properties(VkInstance instance) {
    Properties shown = properties;
    shown.core.apiVersion = shown_version(instance);
    memcpy(shown.core.pipelineCacheUUID, cache_uuid, VK_UUID_SIZE);
    if (claims_graphics(instance))
        claim_drawing_properties(&shown);
    return shown;
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice physical_device, VkPhysicalDeviceProperties *answer) {
    *answer = shown_properties(physical_device->instance).core;
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice physical_device, VkPhysicalDeviceProperties2 *answer) {
    const Properties shown = shown_properties(physical_device->instance);
    answer->properties = shown.core;
    fill_chain(answer->pNext, property_members, LENGTH(property_members), &shown);
    VkPhysicalDeviceHostImageCopyPropertiesEXT *const host_copies =
        find_in_chain(answer->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_IMAGE_COPY_PROPERTIES_EXT);
    if (host_copies)
        describe_host_copies(host_copies);
}

/* Both are rows of VkBool32, `size` bytes long. */
static bool is_subset(const void *wanted, const void *offered, size_t size) {
    for (size_t index = 0; index < size / sizeof(VkBool32); index++)
        if (((const VkBool32 *)wanted)[index] && !((const VkBool32 *)offered)[index])
            return false;
    return true;
}

const VkPhysicalDeviceFeatures *wanted_features(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceFeatures2 *const second =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    return second ? &second->features : info->pEnabledFeatures;
}

bool has_features(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceFeatures *const wanted = wanted_features(info);
    VkPhysicalDeviceFeatures offered;
    vkGetPhysicalDeviceFeatures(physical_device, &offered);
    for (const Member *member = feature_members; member < feature_members + LENGTH(feature_members);
         member++) {
        const char *const link = find_in_chain(info->pNext, member->type);
        if (link && !is_subset(link + member->offset, (const char *)&features + member->source, member->size))
            return false;
    }
    return !wanted || is_subset(wanted, &offered, sizeof offered);
}
