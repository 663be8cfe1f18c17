/* Constants, and the instructions that build composites or take them apart. */
#include "validate/scan.h"

/* The type of a composite's part; `no_type` if it has no such part. */
static const Type *part_type(const Scan *scan, const Type *type, uint32_t index) {
    if (type->opcode == OpTypeStruct)
        return index < type->length ? type->members[index].type : &scan->no_type;
    const bool has_elements = fits(type, VECTOR_OF & MATRIX & COOPERATIVE) || is_array_type(type);
    return has_elements && (index < type->length || !type->length) ? type->element : &scan->no_type;
}

static bool is_composite(const Scan *scan, const Type *type) {
    return type->opcode == OpTypeStruct ||
           (type->opcode != OpTypeRuntimeArray && part_type(scan, type, 0) != &scan->no_type);
}

static void require_parts(Scan *scan) {
    const Type *const type = scan->type;
    if (type->opcode == OpTypeTensorARM)
        return;
    REQUIRE(is_composite(scan, type), "the result must be a composite");
    const uint32_t length = type->facets & FACET_COOPERATIVE ? 1 : type->length;
    REQUIRE(scan->count == length || (!length && type->opcode != OpTypeStruct),
            "its type has %u constituents, not %u", length, scan->count);
    for (uint32_t index = 0; index < scan->count; index++)
        REQUIRE(operand_type(scan, index) == part_type(scan, type, index),
                "constituent %u does not have the type of its place in the result", index + 1);
}

/* For an instruction that cannot give a logical pointer. */
static void require_no_pointer(Scan *scan, const Type *type) {
    REQUIRE(!scan->has_logical_pointers || !fits(type, POINTER) || !(type->holds & HOLDS_LOGICAL_POINTER),
            "it cannot take or give a logical pointer");
}

static void check_construct(Scan *scan) {
    const Type *const type = scan->type;
    if (!fits(type, VECTOR_OF)) {
        require_parts(scan);
        for (uint32_t index = 0; (type->holds & HOLDS_LOGICAL_POINTER) && index < scan->count; index++)
            require_no_pointer(scan, operand_type(scan, index));
        return;
    }
    uint64_t lanes = 0;
    bool is_known = type->length;
    for (uint32_t index = 0; index < scan->count; index++) {
        const Type *const part = operand_type(scan, index);
        REQUIRE(fits(part, LANES) && part->component == type->component,
                "constituent %u must be a scalar or vector of the result's component type", index + 1);
        lanes += part->length;
        is_known &= part->length != 0;
    }
    REQUIRE(!is_known || lanes == type->length, "the constituents must have %u components in all",
            type->length);
    REQUIRE(scan->count >= 2 || type->opcode != OpTypeVector || has_capability(scan, CapabilityLongVectorEXT),
            "a vector needs at least two constituents");
}

static void check_replicate(Scan *scan) {
    const Type *const type = scan->type;
    if (type->opcode == OpTypeTensorARM)
        return;
    REQUIRE(is_composite(scan, type), "the result must be a composite");
    const uint32_t count = type->opcode == OpTypeStruct ? type->length : 1;
    spend(scan, count);
    for (uint32_t index = 0; index < count; index++)
        REQUIRE(operand_type(scan, 0) == part_type(scan, type, index),
                "the value must have the type of every part of the result");
}

/* The part that the literals from `first` on pick from the operand before them. */
static const Type *picked_type(Scan *scan, uint32_t first) {
    enum { MOST_INDICES = 255 };
    REQUIRE(scan->count - first - 1 < MOST_INDICES, "it needs from 1 to %d indices", MOST_INDICES);
    const Type *type = operand_type(scan, first - 1);
    for (uint32_t index = first; index < scan->count; index++) {
        type = part_type(scan, type, scan->operands[index]);
        REQUIRE(type != &scan->no_type, "the index %u is out of bounds, or not into a composite",
                scan->operands[index]);
    }
    require_no_pointer(scan, type);
    return type;
}

static void check_extract(Scan *scan) {
    REQUIRE(picked_type(scan, 1) == scan->type, "the result must have the type of the part that it picks");
}

static void check_insert(Scan *scan) {
    REQUIRE(picked_type(scan, 2) == operand_type(scan, 0),
            "the object must have the type of the part that it replaces");
}

static void check_shuffle(Scan *scan) {
    const uint32_t left = operand_type(scan, 0)->length;
    const uint32_t right = operand_type(scan, 1)->length;
    REQUIRE(!scan->type->length || scan->count - 2 == scan->type->length,
            "it must pick as many components as the result has");
    for (uint32_t index = 2; left && right && index < scan->count; index++)
        REQUIRE(scan->operands[index] < (uint64_t)left + right || scan->operands[index] == UINT32_MAX,
                "the component %u is out of bounds", scan->operands[index]);
}

static void check_copy(Scan *scan) {
    scan->result->traits |= id_operand(scan, 0)->traits & (ID_IN_UNIFORM_BLOCK | ID_LOADED_HANDLE);
}

static void check_logical_copy(Scan *scan) {
    const Type *const source = operand_type(scan, 0);
    REQUIRE(source != scan->type && match_logically(scan, source, scan->type),
            "the two types must differ, but match logically");
}

static void check_transpose(Scan *scan) {
    const Type *const source = operand_type(scan, 0);
    REQUIRE(source->length == scan->type->element->length && source->element->length == scan->type->length,
            "the result must have the operand's rows as its columns");
}

/* ---- Constants ---- */

static void require_constant_operands(Scan *scan) {
    for (uint32_t index = 0; index < scan->count; index++) {
        const Id *const id = id_operand(scan, index);
        /* A kernel's constant may hold the address of a global. */
        const bool is_address = !scan->is_shader && (id->traits & ID_GLOBAL_VARIABLE);
        REQUIRE((id->traits & ID_CONSTANT) || id->opcode == OpUndef || is_address,
                "its operands must be constants or OpUndef");
        REQUIRE(!(id->traits & ID_SPECIALIZED & ~scan->result->traits),
                "only a spec constant can be made of spec constants");
    }
}

static void check_constant_composite(Scan *scan) {
    require_constant_operands(scan);
    require_parts(scan);
}

static void check_constant_replicate(Scan *scan) {
    require_constant_operands(scan);
    check_replicate(scan);
}

static void check_null(Scan *scan) {
    REQUIRE(!(scan->type->holds & HOLDS_NO_NULL), "its type has no null value");
    check_variable_pointer(scan, scan->type);
}

// clang-format off
bool may_make_spec_constant(const Scan *scan, uint32_t opcode) {
    switch (opcode) {
    case OpSConvert: case OpFConvert: case OpSNegate: case OpNot: case OpIAdd: case OpISub: case OpIMul:
    case OpUDiv: case OpSDiv: case OpUMod: case OpSRem: case OpSMod: case OpShiftRightLogical:
    case OpShiftRightArithmetic: case OpShiftLeftLogical: case OpBitwiseOr: case OpBitwiseXor:
    case OpBitwiseAnd: case OpVectorShuffle: case OpCompositeExtract: case OpCompositeInsert:
    case OpLogicalOr: case OpLogicalAnd: case OpLogicalNot: case OpLogicalEqual: case OpLogicalNotEqual:
    case OpSelect: case OpIEqual: case OpINotEqual: case OpULessThan: case OpSLessThan: case OpUGreaterThan:
    case OpSGreaterThan: case OpULessThanEqual: case OpSLessThanEqual: case OpUGreaterThanEqual:
    case OpSGreaterThanEqual: case OpCooperativeMatrixLengthKHR: case OpCooperativeMatrixLengthNV:
        return true;
    case OpUConvert:
        return scan->version >= 4 || declares_extension(scan, "SPV_AMD_gpu_shader_int16") ||
               has_capability(scan, CapabilityKernel);
    case OpQuantizeToF16:
        return scan->is_shader;
    case OpConvertFToS: case OpConvertSToF: case OpConvertFToU: case OpConvertUToF: case OpConvertPtrToU:
    case OpConvertUToPtr: case OpGenericCastToPtr: case OpPtrCastToGeneric: case OpBitcast: case OpFNegate:
    case OpFAdd: case OpFSub: case OpFMul: case OpFDiv: case OpFRem: case OpFMod: case OpAccessChain:
    case OpInBoundsAccessChain: case OpPtrAccessChain: case OpInBoundsPtrAccessChain:
    case OpUntypedAccessChainKHR: case OpUntypedInBoundsAccessChainKHR: case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
        return has_capability(scan, CapabilityKernel);
    default:
        return false;
    }
}
// clang-format on

static void check_spec_operation(Scan *scan) {
    scan->opcode = *scan->operands++;
    scan->count--;
    const Rule *const rule = find_rule(scan->opcode);
    const uint32_t id_count = grammar_opcode(scan->opcode)->leading_ids;
    inspect_operands(scan, 0, id_count < scan->count ? id_count : scan->count, ID_TYPE & ~rule->accepts);
    if (!fits(scan->type, POINTER))
        apply_rule(scan, rule);
}

enum { FIXED = ID_CONSTANT, SPECIALIZED = ID_CONSTANT | ID_SPECIALIZED };

#define MAKES(list, function) RULE(list, .check = function, .needs_arithmetic = true)
#define GIVES(traits, type, function, ...)                                                           \
    RULE((type), .check = function, .gives = traits, .places = IN_GLOBALS, .needs_arithmetic = true, \
         __VA_ARGS__)

// clang-format off
const Rule *composite_rule(uint32_t opcode) {
    switch (opcode) {
    case OpConstantTrue: case OpConstantFalse:         GIVES(FIXED, ONE_BOOLEAN, NULL, );
    case OpSpecConstantTrue: case OpSpecConstantFalse: GIVES(SPECIALIZED, ONE_BOOLEAN, NULL, );
    case OpConstant:                                   GIVES(FIXED, ANY, NULL, );
    case OpSpecConstant:                               GIVES(SPECIALIZED, ANY, NULL, );
    case OpConstantComposite:                          GIVES(FIXED, ANY, check_constant_composite, );
    case OpSpecConstantComposite:                      GIVES(SPECIALIZED, ANY, check_constant_composite, );
    case OpConstantCompositeReplicateEXT:              GIVES(FIXED, ANY, check_constant_replicate, );
    case OpSpecConstantCompositeReplicateEXT:          GIVES(SPECIALIZED, ANY, check_constant_replicate, );
    case OpConstantSampler:                            GIVES(FIXED, TYPE_OF(OpTypeSampler), NULL, );
    case OpConstantNull:                               GIVES(FIXED, ANY, check_null, );
    case OpSpecConstantOp:      GIVES(SPECIALIZED, ANY, check_spec_operation, .accepts = ID_TYPE);
    case OpConstantSizeOfEXT:   GIVES(SPECIALIZED, ONE_INTEGER | BITS_32_OR_64, NULL, .accepts = ID_TYPE);
    case OpConstantDataKHR:     GIVES(FIXED, TYPE_OF(OpTypeArray), NULL, );
    case OpSpecConstantDataKHR: GIVES(SPECIALIZED, TYPE_OF(OpTypeArray), NULL, );
    case OpConstantFunctionPointerINTEL: case OpConstantStringAMDX: case OpSpecConstantStringAMDX:
        GIVES(FIXED, ANY, NULL, .accepts = ID_FORWARD);
    case OpUndef: RULE((NOT_VOID), .places = IN_GLOBALS | IN_BODY, .needs_arithmetic = true);

    case OpCompositeConstruct:             MAKES((ANY), check_construct);
    case OpCompositeConstructReplicateEXT: MAKES((ANY), check_replicate);
    case OpCompositeExtract:               MAKES((ANY), check_extract);
    case OpCompositeInsert:                MAKES((ANY, ANY, SAME), check_insert);
    case OpVectorExtractDynamic:           MAKES((SCALAR, VECTOR_OF | SAME_COMPONENT, ONE_INTEGER), NULL);
    case OpVectorInsertDynamic:
        MAKES((VECTOR_OF, SAME, SCALAR | SAME_COMPONENT, ONE_INTEGER), NULL);
    case OpVectorShuffle:
        MAKES((VECTOR_OF, VECTOR_OF | SAME_COMPONENT, VECTOR_OF | SAME_COMPONENT), check_shuffle);
    case OpTranspose:     MAKES((MATRIX, MATRIX | SAME_COMPONENT), check_transpose);
    case OpCopyLogical:   MAKES((ANY), check_logical_copy);
    case OpCopyObject:    RULE((NOT_VOID, SAME), .check = check_copy, .accepts = ID_STORAGE_ONLY);
    default: return NULL;
    }
}
