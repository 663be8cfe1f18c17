/* Cooperative matrices and vectors, and the tensor layouts that address them. */
#include "validate/scan.h"

/* The operands of a cooperative matrix's type. */
enum { SCOPE = 1, ROWS, COLUMNS, USE };

static const Id *dimension(const Scan *scan, const Type *type, uint32_t which) {
    return scan->ids[type->operands[which]];
}

static bool agree(const Scan *scan, const Type *left, uint32_t of_left, const Type *right,
                  uint32_t of_right) {
    return may_be_equal(dimension(scan, left, of_left), dimension(scan, right, of_right));
}

static bool may_have_use(const Scan *scan, const Type *type, uint32_t use) {
    return type->opcode != OpTypeCooperativeMatrixKHR || !is_known_integer(dimension(scan, type, USE)) ||
           known_integer(dimension(scan, type, USE)) == use;
}

static void check_multiply_add(Scan *scan) {
    const Type *const left = operand_type(scan, 0);
    const Type *const right = operand_type(scan, 1);
    const Type *const addend = operand_type(scan, 2);
    REQUIRE(may_have_use(scan, left, CooperativeMatrixUseMatrixAKHR) &&
                may_have_use(scan, right, CooperativeMatrixUseMatrixBKHR) &&
                may_have_use(scan, addend, CooperativeMatrixUseMatrixAccumulatorKHR),
            "the operands must have the uses MatrixA, MatrixB and MatrixAccumulator");
    REQUIRE(agree(scan, left, SCOPE, addend, SCOPE) && agree(scan, right, SCOPE, addend, SCOPE),
            "the operands must have one scope");
    REQUIRE(agree(scan, left, ROWS, addend, ROWS) && agree(scan, right, COLUMNS, addend, COLUMNS) &&
                agree(scan, left, COLUMNS, right, ROWS),
            "the numbers of rows and columns do not agree");
}

/* The rule's detail is the index of the memory operands. */
static void check_transfer(Scan *scan) {
    const Type *const pointer = operand_type(scan, 0);
    REQUIRE(!scan->is_vulkan || IS_AMONG(pointer->storage, StorageClassPhysicalStorageBuffer,
                                         StorageClassWorkgroup, StorageClassStorageBuffer),
            "the pointer must be to Workgroup, StorageBuffer or PhysicalStorageBuffer" VUID("Pointer-08973"));
    if (scan->rule->detail < scan->count)
        check_memory_operands(scan, scan->rule->detail, pointer,
                              scan->type == &scan->no_type ? ACCESS_WRITES : ACCESS_READS);
}

static void check_strided_transfer(Scan *scan) {
    const uint32_t stride = scan->rule->detail - 1;
    const Id *const layout = id_operand(scan, stride - 1);
    REQUIRE(stride < scan->count || !is_known_integer(layout) ||
                known_integer(layout) > CooperativeMatrixLayoutColumnMajorKHR,
            "this layout needs a stride");
    check_transfer(scan);
}

static void check_length(Scan *scan) {
    match_type(scan, named_type(scan, 0), COOPERATIVE, "its operand", "");
}

static void check_function_operand(Scan *scan) {
    const Id *const id = id_operand(scan, scan->opcode == OpCooperativeMatrixReduceNV ? 2 : 1);
    REQUIRE(id->opcode == OpFunction && id->routine->type->element == scan->type->component,
            "it must name a function that returns the result's component type");
}

static void check_callback(Scan *scan) {
    postpone(scan, check_function_operand);
}

/* The first operand is a layout or a view, and the others are numbers. */
static void check_tensor_setting(Scan *scan) {
    for (uint32_t index = 1; index < scan->count; index++)
        match_operand(scan, index, INTEGER_32);
}

#define KHR TYPE_OF(OpTypeCooperativeMatrixKHR)
#define NV TYPE_OF(OpTypeCooperativeMatrixNV)
#define LAYOUT TYPE_OF(OpTypeTensorLayoutNV)
#define VIEW TYPE_OF(OpTypeTensorViewNV)

enum {
    TO_NUMBERS = POINTER_TO | NUMBER | LANES,
    CHOICE = ONE_INTEGER | CONSTANT,
    CALLS = ID_FUNCTION | ID_FORWARD
};

// clang-format off
const Rule *cooperative_rule(uint32_t opcode) {
    switch (opcode) {
    case OpCooperativeMatrixLoadKHR:
        RULE((KHR, TO_NUMBERS, CHOICE, ONE_INTEGER), .check = check_strided_transfer, .detail = 3);
    case OpCooperativeMatrixStoreKHR:
        RULE((ANY, TO_NUMBERS, KHR, CHOICE, ONE_INTEGER), .check = check_strided_transfer, .detail = 4,
             .accepts = ID_STORAGE_ONLY);
    case OpCooperativeMatrixLoadNV:
        RULE((NV, TO_NUMBERS, ONE_INTEGER, ONE_BOOLEAN | CONSTANT), .check = check_transfer, .detail = 3);
    case OpCooperativeMatrixStoreNV:
        RULE((ANY, TO_NUMBERS, NV, ONE_INTEGER, ONE_BOOLEAN | CONSTANT), .check = check_transfer, .detail = 4,
             .accepts = ID_STORAGE_ONLY);
    case OpCooperativeMatrixLoadTensorNV:
        RULE((KHR, POINTER, SAME, LAYOUT), .check = check_transfer, .detail = 3, .accepts = CALLS);
    case OpCooperativeMatrixStoreTensorNV:
        RULE((ANY, POINTER, KHR, LAYOUT), .check = check_transfer, .detail = 3);
    case OpCooperativeVectorLoadNV:
        RULE((VECTOR_OF, POINTER, ONE_INTEGER), .check = check_transfer, .detail = 2);
    case OpCooperativeVectorStoreNV:
        RULE((ANY, POINTER, ONE_INTEGER, VECTOR_OF), .check = check_transfer, .detail = 3);
    case OpCooperativeMatrixMulAddKHR: RULE((KHR, KHR, KHR, KHR | SAME_SHAPE), .check = check_multiply_add);
    case OpCooperativeMatrixMulAddNV:  RULE((NV, NV, NV, NV | SAME_SHAPE), .check = check_multiply_add);
    case OpCooperativeMatrixLengthKHR: case OpCooperativeMatrixLengthNV:
        RULE((UNSIGNED_32), .check = check_length, .accepts = ID_TYPE);
    case OpCooperativeMatrixConvertNV:      TYPES(KHR, KHR | SAME_SHAPE | SAME_COMPONENT);
    case OpCooperativeMatrixTransposeNV:    TYPES(KHR, KHR);
    case OpCooperativeMatrixReduceNV:
        RULE((KHR, KHR | SAME_COMPONENT), .check = check_callback, .accepts = CALLS);
    case OpCooperativeMatrixPerElementOpNV: RULE((KHR, SAME), .check = check_callback, .accepts = CALLS);
    case OpCreateTensorLayoutNV:            TYPES(LAYOUT);
    case OpCreateTensorViewNV:              TYPES(VIEW);
    case OpTensorLayoutSetDimensionNV: case OpTensorLayoutSetStrideNV: case OpTensorLayoutSliceNV:
    case OpTensorLayoutSetClampValueNV: case OpTensorLayoutSetBlockSizeNV:
        RULE((LAYOUT, SAME), .check = check_tensor_setting);
    case OpTensorViewSetDimensionNV: case OpTensorViewSetStrideNV: case OpTensorViewSetClipNV:
        RULE((VIEW, SAME), .check = check_tensor_setting);
    default: return NULL;
    }
}
