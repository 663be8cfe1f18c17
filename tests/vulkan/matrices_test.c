/* Cooperative matrices. */
#include "harness.h"

#define MATRICES "cooperativeMatrix VK_KHR_cooperative_matrix vulkanMemoryModel shaderFloat16 shaderInt8 "

enum { LEFT = 0, RIGHT = 4096, SUM = 8192, RESULT = 12288 }; /* in words */

static const char extension[] =
    "#extension GL_KHR_cooperative_matrix : require\n#pragma use_vulkan_memory_model\n"
    "layout(local_size_x_id = 0) in;\n";

typedef struct {
    const char *name;
    uint32_t bytes;
    int64_t least, most; /* 0 for floats */
} Number;

static Number number_of(VkComponentTypeKHR type) {
    switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return (Number){"float16_t", 2};
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return (Number){"float", 4};
    case VK_COMPONENT_TYPE_SINT8_KHR: return (Number){"int8_t", 1, INT8_MIN, INT8_MAX};
    case VK_COMPONENT_TYPE_UINT8_KHR: return (Number){"uint8_t", 1, 0, UINT8_MAX};
    case VK_COMPONENT_TYPE_SINT32_KHR: return (Number){"int", 4, INT32_MIN, INT32_MAX};
    case VK_COMPONENT_TYPE_UINT32_KHR: return (Number){"uint", 4, 0, UINT32_MAX};
    default: FAIL("no test backs matrices of type %d", type);
    }
}

/* A float must be a small whole number. */
static uint32_t bits_of(Number type, int64_t value) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    if (type.most)
        return (uint32_t)value & (UINT32_MAX >> (32 - 8 * type.bytes));
    return type.bytes == 4 || !value ? bits
                                     : (bits >> 16 & 0x8000) | (((bits & INT32_MAX) >> 13) - (112 << 10));
}

static void put(uint32_t matrix, Number type, uint32_t index, int64_t value) {
    memcpy((char *)(words + matrix) + index * type.bytes, &(uint32_t){bits_of(type, value)}, type.bytes);
}

static int64_t factor_at(Number type, uint32_t index) {
    return type.most ? type.least + index * 37 % 251 : (int64_t)(index * 37 % 251 % 7) - 3;
}

/* Some sums of integers are about to overflow. */
static int64_t sum_at(Number type, uint32_t index) {
    return index % 3 || !type.most ? index % 50 : index % 2 ? type.most - 9 : type.least + 9;
}

static void multiply(const VkCooperativeMatrixPropertiesKHR *shape, uint32_t lanes) {
    const Number left = number_of(shape->AType), right = number_of(shape->BType),
                 sum = number_of(shape->CType);
    const uint32_t rows = shape->MSize, columns = shape->NSize, depth = shape->KSize;
    set_context(text_of("%u by %u by %u of %s and %s", rows, columns, depth, left.name, sum.name));
    EXPECT(shape->scope == VK_SCOPE_SUBGROUP_KHR && shape->ResultType == shape->CType);
    for (uint32_t index = 0; index < 4096; index++) {
        put(LEFT, left, index, factor_at(left, index));
        put(RIGHT, right, index, factor_at(right, index + 5));
        put(SUM, sum, index, sum_at(sum, index));
    }
    const uint32_t constants[] = {lanes, rows, columns, depth};
    RUN(text_of(
            "%s layout(constant_id = 1) const int M = 8; layout(constant_id = 2) const int N = 8; layout(constant_id = 3) const int K = 8;"
            "void main() {"
            "    coopmat<%s, gl_ScopeSubgroup, M, K, gl_MatrixUseA> a; coopMatLoad(a, w, %d, K * %u / 4, 0);"
            "    coopmat<%s, gl_ScopeSubgroup, K, N, gl_MatrixUseB> b; coopMatLoad(b, w, %d, K * %u / 4, 1);"
            "    coopmat<%s, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator> c; coopMatLoad(c, w, %d, N * %u / 4, 0);"
            "    c = coopMatMulAdd(a, b, c, %s); coopMatStore(c, w, %d, N * %u / 4, 0);"
            "}",
            extension, left.name, LEFT, left.bytes, right.name, RIGHT, right.bytes, sum.name, SUM, sum.bytes,
            shape->saturatingAccumulation ? "gl_MatrixOperandsSaturatingAccumulation" : "0", RESULT,
            sum.bytes),
        .constants = &(VkSpecializationInfo){
            4, (VkSpecializationMapEntry[]){{0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}}, 16, constants});
    for (uint32_t index = 0; index < rows * columns; index++) {
        int64_t total = sum_at(sum, index);
        for (uint32_t step = 0; step < depth; step++)
            total += factor_at(left, index / columns * depth + step) *
                     factor_at(right, index % columns * depth + step + 5);
        if (shape->saturatingAccumulation)
            total = total < sum.least ? sum.least : total > sum.most ? sum.most : total;
        uint32_t bits = 0;
        memcpy(&bits, (char *)(words + RESULT) + index * sum.bytes, sum.bytes);
        EXPECT_EQUAL(bits, bits_of(sum, total));
    }
}

static VkCooperativeMatrixPropertiesKHR *list_shapes(uint32_t *count) {
    const PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vkGetInstanceProcAddr(
            instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    OK(list(physical_device, count, NULL));
    VkCooperativeMatrixPropertiesKHR *const shapes = zeros_of(*count * sizeof *shapes);
    for (uint32_t index = 0; index < *count; index++)
        shapes[index].sType = TYPE_OF_CooperativeMatrixPropertiesKHR;
    EXPECT_EQUAL(list(physical_device, &(uint32_t){*count - 1}, shapes), VK_INCOMPLETE);
    OK(list(physical_device, count, shapes));
    return shapes;
}

TEST(every_product_that_is_listed_is_right, MATRICES "cooperativeMatrixSupportedStages subgroupSize") {
    EXPECT_EQUAL(number("cooperativeMatrixSupportedStages"), VK_SHADER_STAGE_COMPUTE_BIT);
    uint32_t count;
    const VkCooperativeMatrixPropertiesKHR *const shapes = list_shapes(&count);
    for (uint32_t index = 0; index < count; index++)
        multiply(&shapes[index], limit("subgroupSize", 64));
}

TEST(a_matrix_may_hang_over_its_buffers_end,
     MATRICES "cooperativeMatrixRobustBufferAccess robustBufferAccess subgroupSize") {
    uint32_t count;
    const VkCooperativeMatrixPropertiesKHR *const shape = list_shapes(&count);
    const uint32_t bytes = number_of(shape->CType).bytes, row = shape->NSize * bytes / 4,
                   lanes = limit("subgroupSize", 64);
    const Buffer buffer = make_series(4096, 1);
    RUN(text_of(
            "%1$s layout(binding = 1) buffer S { uint s[]; };"
            "void main() {"
            "    coopmat<%2$s, gl_ScopeSubgroup, %3$u, %4$u, gl_MatrixUseAccumulator> c;"
            "    coopMatLoad(c, s, 0, %5$u, 0); coopMatStore(c, w, 0, %5$u, 0); coopMatStore(c, s, 2 * %5$u, %5$u, 0);"
            "}",
            extension, number_of(shape->CType).name, shape->MSize, shape->NSize, row),
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {buffer.handle, 0, 4 * 3 * row}}},
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &lanes});
    for (uint32_t index = 0; index < 4096; index++) {
        EXPECT(index < 3 * row ? words[index] == index + 1 : words[index] <= 3 * row);
        EXPECT(index < 3 * row || buffer.words[index] == index + 1);
    }
}
