/* The products of cooperative matrices that the device offers. The compiler takes more: docs/matrices.md. */
#include "vulkan/driver.h"

typedef struct {
    uint32_t rows, columns, depth;
    VkComponentTypeKHR factor, sum;
    bool saturates;
} Product;

#define HALVES VK_COMPONENT_TYPE_FLOAT16_KHR
#define FLOATS VK_COMPONENT_TYPE_FLOAT32_KHR
#define SIGNED_BYTES VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR
#define UNSIGNED_BYTES VK_COMPONENT_TYPE_UINT8_KHR, VK_COMPONENT_TYPE_UINT32_KHR

/* Programs take the first that has their types, and many then give each invocation of a subgroup a row. So
 * the first has as many rows as that, and is wide and deep enough to repay loading its sums. Sums of halves
 * gain nothing on a CPU, and come only in the shapes that programs written for GPUs ask for by name. */
static const Product products[] = {
    {8, 32, 32, HALVES, FLOATS, false},  {16, 16, 16, HALVES, FLOATS, false},
    {16, 8, 16, HALVES, FLOATS, false},  {8, 8, 16, HALVES, FLOATS, false},
    {16, 16, 16, HALVES, HALVES, false}, {16, 8, 16, HALVES, HALVES, false},
    {16, 16, 16, FLOATS, FLOATS, false}, {8, 8, 8, FLOATS, FLOATS, false},
    {16, 16, 32, SIGNED_BYTES, false},   {16, 16, 32, SIGNED_BYTES, true},
    {8, 8, 32, SIGNED_BYTES, false},     {16, 16, 32, UNSIGNED_BYTES, false},
    {16, 16, 32, UNSIGNED_BYTES, true},  {8, 8, 32, UNSIGNED_BYTES, false},
};

VkResult vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(VkPhysicalDevice physical_device, uint32_t *count,
                                                           VkCooperativeMatrixPropertiesKHR *answers) {
    (void)physical_device;
    if (!answers || *count > LENGTH(products))
        *count = LENGTH(products);
    for (uint32_t index = 0; answers && index < *count; index++) {
        const Product *const product = &products[index];
        VkCooperativeMatrixPropertiesKHR *const answer = &answers[index];
        answer->MSize = product->rows;
        answer->NSize = product->columns;
        answer->KSize = product->depth;
        answer->AType = answer->BType = product->factor;
        answer->CType = answer->ResultType = product->sum;
        answer->saturatingAccumulation = product->saturates;
        answer->scope = VK_SCOPE_SUBGROUP_KHR;
    }
    return *count < LENGTH(products) ? VK_INCOMPLETE : VK_SUCCESS;
}
