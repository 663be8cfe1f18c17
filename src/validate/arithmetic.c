/* Arithmetic, bits, comparisons and conversions. */
#include "validate/scan.h"

/* A vector's is 1, so that it counts as a matrix of one column. */
static uint32_t column_count(const Type *type) {
    return type->opcode == OpTypeMatrix ? type->length : 1;
}

static uint32_t row_count(const Type *type) {
    return type->opcode == OpTypeMatrix ? type->element->length : type->length;
}

static void check_product(Scan *scan) {
    const Type *const left = operand_type(scan, 0);
    const Type *const right = operand_type(scan, 1);
    const Type *const result = scan->type;
    bool agree;
    if (scan->opcode == OpVectorTimesMatrix)
        agree = left->length == row_count(right) && result->length == right->length;
    else if (scan->opcode == OpOuterProduct)
        agree = left->length == row_count(result) && right->length == result->length;
    else
        agree = left->length == row_count(right) && row_count(result) == row_count(left) &&
                column_count(result) == column_count(right);
    REQUIRE(agree, "the numbers of rows and columns do not agree");
}

static void check_dot(Scan *scan) {
    if (scan->type->facets & FACET_ENCODED)
        need_capability(scan, CapabilityBFloat16DotProductKHR);
}

static void check_integer_dot(Scan *scan) {
    const Type *const vector = operand_type(scan, 0);
    const bool accumulates = scan->rule->detail;
    const bool is_packed = scan->count > 2U + accumulates;
    REQUIRE(!fits(vector, SCALAR) || (is_packed && vector->width == 32),
            "scalar operands must have 32 bits and a packed format");
    REQUIRE(fits(vector, SCALAR) || scan->type->width >= vector->width,
            "the result must be as wide as the components");
}

/* The rule's detail is the pattern for the halves. */
static void check_pair(Scan *scan) {
    const Type *const type = scan->type;
    REQUIRE(type->length == 2 && type->members[0].type == type->members[1].type,
            "the result must be a struct of two members of one type");
    match_type(scan, type->members[0].type, scan->rule->detail, "the result's members", "");
    REQUIRE(operand_type(scan, 0) == type->members[0].type && operand_type(scan, 1) == type->members[0].type,
            "the operands must have the type of the result's members");
}

static void check_bit_field(Scan *scan) {
    REQUIRE(
        !scan->is_vulkan || operand_type(scan, 0)->width == 32 || relaxes(scan, RELAX_BITWISE_WIDTH),
        "its base must have 32 bits, without --allow-vulkan-32-bit-bitwise [VUID-RuntimeSpirv-None-10824]");
}

static void check_select(Scan *scan) {
    const Type *const type = scan->type;
    const Type *const condition = operand_type(scan, 0);
    if (fits(type, POINTER)) {
        check_variable_pointer(scan, type);
    } else if (type->opcode == OpTypeImage || type->opcode == OpTypeSampler ||
               type->opcode == OpTypeSampledImage) {
        need_capability(scan, CapabilityBindlessTextureNV);
    } else if (!fits(type, LANES)) {
        REQUIRE(type->opcode == OpTypeStruct || type->opcode == OpTypeArray || type->opcode == OpTypeMatrix,
                "values of this type cannot be selected");
        REQUIRE(scan->version >= 4, "before SPIR-V 1.4 only scalars, vectors and pointers can be selected");
    }
    if (fits(type, VECTOR_OF) && (scan->version < 4 || fits(condition, VECTOR_OF)))
        match_operand(scan, 0, SAME_SHAPE);
    else
        match_operand(scan, 0, ONE_BOOLEAN);
}

/* ---- Conversions ---- */

static void check_resize(Scan *scan) {
    const Type *const source = operand_type(scan, 0);
    REQUIRE(scan->opcode == OpFConvert ? source->component != scan->type->component
                                       : source->width != scan->type->width,
            "it must change the width or the encoding");
}

static void require_physical(Scan *scan, const Type *pointer) {
    REQUIRE(scan->addressing != AddressingModelLogical &&
                (scan->addressing != AddressingModelPhysicalStorageBuffer64 ||
                 pointer->storage == StorageClassPhysicalStorageBuffer),
            "a logical pointer has no address");
}

static void check_address(Scan *scan) {
    const bool gives_pointer = scan->opcode == OpConvertUToPtr;
    require_physical(scan, gives_pointer ? scan->type : operand_type(scan, 0));
    REQUIRE(!scan->is_vulkan || (gives_pointer ? operand_type(scan, 0) : scan->type)->width == 64,
            "an address must have 64 bits" VUID("PhysicalStorageBuffer64-04710"));
}

static void check_generic_cast(Scan *scan) {
    const bool gives_generic = scan->opcode == OpPtrCastToGeneric;
    const Type *const generic = gives_generic ? scan->type : operand_type(scan, 0);
    const Type *const specific = gives_generic ? operand_type(scan, 0) : scan->type;
    REQUIRE(generic->storage == StorageClassGeneric && (specific->storage == StorageClassWorkgroup ||
                                                        specific->storage == StorageClassCrossWorkgroup ||
                                                        specific->storage == StorageClassFunction ||
                                                        specific->storage == StorageClassCodeSectionINTEL),
            "it casts between Generic and one of Workgroup, CrossWorkgroup and Function");
    REQUIRE(generic->element == specific->element, "both pointers must point to the same type");
    REQUIRE(scan->count == 1 || scan->operands[1] == specific->storage,
            "the result must have the storage class that it names");
}

static void check_bitcast_side(Scan *scan, const Type *type, const Type *other) {
    if (!fits(type, POINTER)) {
        REQUIRE(fits(type, NUMBER | ELEMENTS), "it casts only numbers and pointers");
        return;
    }
    if (scan->has_logical_pointers)
        require_physical(scan, type);
    const bool takes_halves = scan->version >= 5 ||
                              declares_extension(scan, "SPV_KHR_physical_storage_buffer") ||
                              declares_extension(scan, "SPV_EXT_physical_storage_buffer");
    REQUIRE(fits(other, POINTER) || fits(other, ONE_INTEGER) ||
                (takes_halves && fits(other, INTEGER | VECTOR_OF | BITS_32)),
            "a pointer is cast only to or from a pointer, an integer or a vector of 32-bit integers");
}

static void check_bitcast(Scan *scan) {
    const Type *const source = operand_type(scan, 0);
    const Type *const result = scan->type;
    check_bitcast_side(scan, source, result);
    check_bitcast_side(scan, result, source);
    const uint32_t facets = source->facets | result->facets;
    if (facets & FACET_COOPERATIVE)
        match_operand(scan, 0, ALIKE);
    else if (!(facets & FACET_POINTER) && source->length && result->length)
        REQUIRE((uint64_t)source->width * source->length == (uint64_t)result->width * result->length,
                "the operand must have as many bits as the result");
}

enum {
    LIKE_INTEGERS = INTEGER | ELEMENTS | ALIKE,
    ROWS = ANY_FLOAT | VECTOR_OF | SAME_COMPONENT,
    COLUMNS = MATRIX | SAME_COMPONENT,
    SECOND_VECTOR = INTEGERS | ALIKE | AS_PREVIOUS
};

#define CONVERTS(to, from) RULE((to | ELEMENTS, from | ELEMENTS | SAME_SHAPE), .needs_arithmetic = true)
#define RESIZES(to, from) \
    RULE((to | ELEMENTS, from | ELEMENTS | SAME_SHAPE), .check = check_resize, .accepts = ID_STORAGE_ONLY)

// clang-format off
const Rule *arithmetic_rule(uint32_t opcode) {
    switch (opcode) {
    case OpFNegate: case OpFAdd: case OpFSub: case OpFMul: case OpFDiv:
        TYPES(FLOAT | ELEMENTS, SAME, SAME);
    case OpFRem: case OpFMod: case OpFmaKHR:
        TYPES(FLOATS, SAME, SAME, SAME);
    case OpSNegate: case OpIAdd: case OpISub: case OpIMul: case OpSDiv:
        TYPES(INTEGER | ELEMENTS, LIKE_INTEGERS, LIKE_INTEGERS);
    case OpSRem: case OpSMod: case OpNot: case OpBitwiseOr: case OpBitwiseXor: case OpBitwiseAnd:
        TYPES(INTEGERS, LIKE_INTEGERS, LIKE_INTEGERS);
    case OpUDiv:              TYPES(UNSIGNED | ELEMENTS, SAME, SAME);
    case OpUMod:              TYPES(UNSIGNED | LANES, SAME, SAME);
    case OpVectorTimesScalar: TYPES(ANY_FLOAT | VECTOR_OF, SAME, SCALAR | SAME_COMPONENT);
    case OpMatrixTimesScalar: TYPES(MATRIX & COOPERATIVE, SAME, SCALAR | SAME_COMPONENT);
    case OpVectorTimesMatrix: RULE((ANY_FLOAT | VECTOR_OF, ROWS, COLUMNS), .check = check_product);
    case OpMatrixTimesVector: RULE((ANY_FLOAT | VECTOR_OF, COLUMNS, ROWS), .check = check_product);
    case OpMatrixTimesMatrix: RULE((FLOAT | MATRIX, COLUMNS, COLUMNS), .check = check_product);
    case OpOuterProduct:      RULE((MATRIX, ROWS, ROWS), .check = check_product);
    case OpDot:
        RULE((ANY_FLOAT | SCALAR, ROWS, ROWS | SAME_SHAPE | AS_PREVIOUS), .check = check_dot);
    case OpSDot: case OpSUDot:
        RULE((ONE_INTEGER, INTEGERS, SECOND_VECTOR), .check = check_integer_dot);
    case OpUDot:
        RULE((ONE_UNSIGNED, INTEGERS, SECOND_VECTOR), .check = check_integer_dot);
    case OpSDotAccSat: case OpSUDotAccSat:
        RULE((ONE_INTEGER, INTEGERS, SECOND_VECTOR, SAME), .check = check_integer_dot, .detail = true);
    case OpUDotAccSat:
        RULE((ONE_UNSIGNED, INTEGERS, SECOND_VECTOR, SAME), .check = check_integer_dot, .detail = true);
    case OpIAddCarry: case OpISubBorrow: case OpUMulExtended:
        RULE((TYPE_OF(OpTypeStruct)), .check = check_pair, .detail = UNSIGNED | LANES);
    case OpSMulExtended:
        RULE((TYPE_OF(OpTypeStruct)), .check = check_pair, .detail = INTEGERS);
    case OpDPdx: case OpDPdy: case OpFwidth: case OpDPdxFine: case OpDPdyFine: case OpFwidthFine:
    case OpDPdxCoarse: case OpDPdyCoarse: case OpFwidthCoarse:
        RULE((FLOATS | BITS_32, SAME), .barred = NO_DERIVATIVES);

    case OpShiftRightLogical: case OpShiftRightArithmetic: case OpShiftLeftLogical:
        TYPES(INTEGERS, LIKE_INTEGERS, INTEGERS | SAME_SHAPE);
    case OpBitFieldInsert:
        RULE((INTEGERS, SAME, SAME, ONE_INTEGER, ONE_INTEGER), .check = check_bit_field);
    case OpBitFieldSExtract: case OpBitFieldUExtract: case OpBitReverse:
        RULE((INTEGERS, SAME, ONE_INTEGER, ONE_INTEGER), .check = check_bit_field);
    case OpBitCount:
        RULE((INTEGERS, INTEGERS | SAME_SHAPE), .check = check_bit_field);

    case OpAny: case OpAll:
        TYPES(ONE_BOOLEAN, BOOLEAN | VECTOR_OF);
    case OpLogicalEqual: case OpLogicalNotEqual: case OpLogicalOr: case OpLogicalAnd: case OpLogicalNot:
        TYPES(BOOLEANS, SAME, SAME);
    case OpIEqual: case OpINotEqual: case OpUGreaterThan: case OpSGreaterThan: case OpUGreaterThanEqual:
    case OpSGreaterThanEqual: case OpULessThan: case OpSLessThan: case OpULessThanEqual:
    case OpSLessThanEqual:
        TYPES(BOOLEANS, INTEGERS | SAME_SHAPE, SECOND_VECTOR);
    case OpIsNan: case OpIsInf: case OpIsFinite: case OpIsNormal: case OpSignBitSet: case OpLessOrGreater:
    case OpOrdered: case OpUnordered: case OpFOrdEqual: case OpFUnordEqual: case OpFOrdNotEqual:
    case OpFUnordNotEqual: case OpFOrdLessThan: case OpFUnordLessThan: case OpFOrdGreaterThan:
    case OpFUnordGreaterThan: case OpFOrdLessThanEqual: case OpFUnordLessThanEqual:
    case OpFOrdGreaterThanEqual: case OpFUnordGreaterThanEqual:
        TYPES(BOOLEANS, FLOATS | SAME_SHAPE, SAME | AS_PREVIOUS);
    case OpSelect:        RULE((ANY, BOOLEANS, SAME, SAME), .check = check_select);
    case OpExpectKHR:     TYPES((INTEGER & BOOLEAN) | LANES, SAME, SAME);
    case OpAssumeTrueKHR: TYPES(ANY, ONE_BOOLEAN);

    case OpConvertFToU:   CONVERTS(UNSIGNED, ANY_FLOAT);
    case OpConvertFToS:   CONVERTS(INTEGER, ANY_FLOAT);
    case OpConvertSToF:
    case OpConvertUToF:   CONVERTS(ANY_FLOAT, INTEGER);
    case OpUConvert:      RESIZES(UNSIGNED, INTEGER);
    case OpSConvert:      RESIZES(INTEGER, INTEGER);
    case OpFConvert:      RESIZES(ANY_FLOAT, ANY_FLOAT);
    case OpQuantizeToF16: TYPES(FLOATS | BITS_32, SAME);
    case OpSatConvertSToU: case OpSatConvertUToS:
        TYPES(INTEGERS, INTEGERS | SAME_SHAPE);
    case OpConvertPtrToU: RULE((ONE_UNSIGNED, POINTER), .check = check_address);
    case OpConvertUToPtr: RULE((POINTER, ONE_INTEGER), .check = check_address);
    case OpPtrCastToGeneric: case OpGenericCastToPtr: case OpGenericCastToPtrExplicit:
        RULE((POINTER, POINTER), .check = check_generic_cast);
    case OpBitcast:       CHECKED_BY(check_bitcast, .needs_arithmetic = true);
    default: return NULL;
    }
}
