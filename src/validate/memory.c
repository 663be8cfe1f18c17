/* Loads, stores, copies and access chains. */
#include "validate/scan.h"

void check_variable_pointer(Scan *scan, const Type *type) {
    if (!scan->has_logical_pointers || !fits(type, POINTER) || !(type->holds & HOLDS_LOGICAL_POINTER))
        return;
    REQUIRE(type->storage == StorageClassStorageBuffer || type->storage == StorageClassWorkgroup,
            "a logical pointer that is chosen at run time must be to StorageBuffer or Workgroup");
    need_capability(scan, type->storage == StorageClassWorkgroup ? CapabilityVariablePointers
                                                                 : CapabilityVariablePointersStorageBuffer);
    REQUIRE(!(type->element->holds & HOLDS_MATRIX), "a variable pointer cannot point to a matrix");
    REQUIRE(!is_array_type(type->element) || !is_block_type(type->element->element),
            "a variable pointer cannot point to an array of blocks");
}

static bool is_shared(uint32_t storage) {
    return IS_AMONG(storage, StorageClassUniform, StorageClassCrossWorkgroup, StorageClassGeneric,
                    StorageClassImage, StorageClassPhysicalStorageBuffer, StorageClassTaskPayloadWorkgroupEXT,
                    StorageClassWorkgroup, StorageClassStorageBuffer);
}

/* In bytes; 0 for what is not made of one kind of scalar. */
static uint32_t scalar_size(const Type *type) {
    return type->opcode == OpTypePointer ? 8 : type->width / 8;
}

uint32_t check_memory_operands(Scan *scan, uint32_t index, const Type *pointer, uint32_t access) {
    const uint32_t mask = index < scan->count ? scan->operands[index++] : 0;
    const bool is_address = pointer->storage == StorageClassPhysicalStorageBuffer;
    if (mask & MemoryAccessAligned) {
        const uint32_t alignment = scan->operands[index++];
        REQUIRE(count_ones(alignment) == 1, "the alignment must be a power of two");
        REQUIRE(!is_address || alignment >= scalar_size(pointer->element),
                "the alignment must be at least a scalar's size" VUID("PhysicalStorageBuffer64-06314"));
    } else {
        REQUIRE(!is_address,
                "an access to PhysicalStorageBuffer must be Aligned" VUID("PhysicalStorageBuffer64-04708"));
    }
    if (mask & MemoryAccessMakePointerAvailable) {
        REQUIRE(access & ACCESS_WRITES, "MakePointerAvailable is only for what is written");
        check_memory_scope(scan, index++);
    }
    if (mask & MemoryAccessMakePointerVisible) {
        REQUIRE(access & ACCESS_READS, "MakePointerVisible is only for what is read");
        check_memory_scope(scan, index++);
    }
    if (mask & MemoryAccessNonPrivatePointer)
        REQUIRE(is_shared(pointer->storage), "NonPrivatePointer needs memory that invocations share");
    else
        REQUIRE(!(mask & (MemoryAccessMakePointerAvailable | MemoryAccessMakePointerVisible)),
                "making a pointer available or visible needs NonPrivatePointer");
    return index + count_ones(mask & (MemoryAccessAliasScopeINTELMask | MemoryAccessNoAliasINTELMask));
}

static const Type *pointer_operand(Scan *scan, uint32_t index) {
    const Type *const type = operand_type(scan, index);
    if (UNLIKELY(!fits(type, POINTER)))
        match_operand(scan, index, POINTER);
    return type;
}

static bool has_memory_operands(const Scan *scan, uint32_t index, const Type *pointer) {
    return index < scan->count || pointer->storage == StorageClassPhysicalStorageBuffer;
}

static NEVER_INLINE void check_unusual_load(Scan *scan) {
    const Type *const type = scan->type;
    REQUIRE(!(type->holds & HOLDS_RUNTIME_ARRAY) || relaxes(scan, RELAX_BEFORE_LEGALIZATION),
            "a runtime array cannot be loaded");
    REQUIRE(!(type->holds & HOLDS_STORAGE_ONLY) || fits(type, LANES & MATRIX),
            "without Int8, Int16 or Float16, no array or struct of that type can be loaded");
    check_variable_pointer(scan, type);
    if (scan->is_shader && !has_capability(scan, CapabilityBindlessTextureNV) &&
        (type->opcode == OpTypeImage || type->opcode == OpTypeSampler || type->opcode == OpTypeSampledImage))
        scan->result->traits |= ID_LOADED_HANDLE;
}

static void check_load(Scan *scan) {
    const Type *const pointer = pointer_operand(scan, 0);
    REQUIRE(pointer->element == scan->type || pointer->opcode == OpTypeUntypedPointerKHR,
            "the result must have the type that the pointer points to");
    if (has_memory_operands(scan, 1, pointer))
        check_memory_operands(scan, 1, pointer, ACCESS_READS);
    if (scan->type->holds & (HOLDS_RUNTIME_ARRAY | HOLDS_STORAGE_ONLY | HOLDS_LOGICAL_POINTER | HOLDS_HANDLE))
        check_unusual_load(scan);
    if (pointer->storage == StorageClassOutput)
        bar_stages(scan, STAGE_MESH, VUID("MeshEXT-07107"));
}

/* Whether two structs differ only in ways that --relax-struct-store allows. */
static bool have_same_layout(Scan *scan, const Type *left, const Type *right) {
    if (left->opcode != OpTypeStruct || right->opcode != OpTypeStruct || left->length != right->length)
        return false;
    spend(scan, left->length);
    for (uint32_t index = 0; index < left->length; index++) {
        const Member *const one = &left->members[index];
        const Member *const other = &right->members[index];
        if (is_noted(&one->notes, DecorationOffset) && is_noted(&other->notes, DecorationOffset) &&
            one->notes.offset != other->notes.offset)
            return false;
        if (one->type != other->type && !have_same_layout(scan, one->type, other->type))
            return false;
    }
    return true;
}

static NEVER_INLINE void check_writable(Scan *scan, uint32_t storage) {
    REQUIRE(storage != StorageClassUniformConstant && storage != StorageClassInput &&
                storage != StorageClassPushConstant && storage != StorageClassShaderRecordBufferKHR,
            "the storage class %s is read-only", enumerant_name(GROUP_STORAGE_CLASS, storage));
    REQUIRE(!(id_operand(scan, 0)->traits & ID_IN_UNIFORM_BLOCK),
            "a uniform block is read-only" VUID("Uniform-06925"));
    if (storage == StorageClassHitAttributeKHR)
        bar_stages(scan, STAGE_ANY_HIT | STAGE_CLOSEST_HIT, VUID("HitAttributeKHR-04703"));
}

static void check_store(Scan *scan) {
    const Type *const pointer = pointer_operand(scan, 0);
    const Type *const type = operand_type(scan, 1);
    if (UNLIKELY(type != pointer->element || !fits(type, NOT_VOID))) {
        match_operand(scan, 1, NOT_VOID);
        REQUIRE(pointer->opcode == OpTypeUntypedPointerKHR ||
                    (relaxes(scan, RELAX_STRUCT_STORE) && have_same_layout(scan, type, pointer->element)),
                "the object must have the type that the pointer points to");
    }
    if (pointer->storage != StorageClassFunction)
        check_writable(scan, pointer->storage);
    if (has_memory_operands(scan, 2, pointer))
        check_memory_operands(scan, 2, pointer, ACCESS_WRITES);
    REQUIRE(!(type->holds & (HOLDS_HANDLE | HOLDS_ACCELERATION)) || !scan->is_vulkan ||
                relaxes(scan, RELAX_BEFORE_LEGALIZATION) || has_capability(scan, CapabilityBindlessTextureNV),
            "an image, a sampler or an acceleration structure cannot be stored" VUID("OpTypeImage-06924"));
}

static void check_copy_memory(Scan *scan) {
    const Type *const target = operand_type(scan, 0);
    const Type *const source = operand_type(scan, 1);
    uint32_t first = 2;
    if (scan->opcode == OpCopyMemorySized) {
        const Id *const size = id_operand(scan, first++);
        REQUIRE(!is_known_integer(size) || (known_integer(size) && !is_known_negative(size)),
                "the size must be at least 1");
    } else {
        const bool are_typed = target->opcode == OpTypePointer && source->opcode == OpTypePointer;
        REQUIRE(are_typed ? target->element == source->element : target->opcode != source->opcode,
                "the pointers must point to the same type, and one at least must be typed");
        REQUIRE(target->element->opcode != OpTypeVoid && source->element->opcode != OpTypeVoid,
                "it cannot copy void");
    }
    REQUIRE(!(target->element->holds & HOLDS_STORAGE_ONLY),
            "without Int8, Int16 or Float16, memory of that type cannot be copied");
    const uint32_t second = check_memory_operands(scan, first, target, ACCESS_READS | ACCESS_WRITES);
    const bool has_second = second < scan->count;
    REQUIRE(!has_second || scan->version >= 4, "a second set of memory operands needs SPIR-V 1.4");
    if (has_second)
        check_memory_operands(scan, first, target, ACCESS_WRITES);
    check_memory_operands(scan, has_second ? second : first, source,
                          has_second ? ACCESS_READS : ACCESS_READS | ACCESS_WRITES);
}

/* ---- Access chains ---- */

enum { CHAIN_UNTYPED = 1, CHAIN_HAS_ELEMENT = 2 };

static bool has_explicit_layout(const Scan *scan, uint32_t storage) {
    return storage == StorageClassUniform || storage == StorageClassStorageBuffer ||
           storage == StorageClassPhysicalStorageBuffer || storage == StorageClassPushConstant ||
           (storage == StorageClassWorkgroup &&
            has_capability(scan, CapabilityWorkgroupMemoryExplicitLayoutKHR));
}

static void check_element(Scan *scan, uint32_t index, const Type *base, const Type *pointee) {
    match_operand(scan, index, ONE_INTEGER);
    const Id *const element = id_operand(scan, index);
    REQUIRE(!is_block_type(pointee) || !is_known_integer(element) || !known_integer(element),
            "the element of a pointer to a block must be 0");
    REQUIRE(!scan->is_shader || !has_explicit_layout(scan, base->storage) ||
                is_noted(base->notes, DecorationArrayStride) ||
                is_noted(base->notes, DecorationArrayStrideIdEXT),
            "the base's pointer type must have an ArrayStride");
    check_variable_pointer(scan, scan->type);
}

static Type *untyped_base(Scan *scan) {
    Type *const type = named_type(scan, 0);
    match_type(scan, scan->type, TYPE_OF(OpTypeUntypedPointerKHR), "the result", "");
    REQUIRE(!fits(type, POINTER), "the base type cannot be a pointer");
    Type *const block = is_block_type(without_array(type)) ? without_array(type) : type;
    if (scan->is_vulkan && has_explicit_layout(scan, scan->type->storage))
        check_layout(scan, block, scan->type->storage);
    return type;
}

static ALWAYS_INLINE const Type *index_into(Scan *scan, const Type *type, uint32_t index) {
    const Id *const id = id_operand(scan, index);
    if (UNLIKELY(!fits(id->type, ONE_INTEGER)))
        match_operand(scan, index, ONE_INTEGER);
    if (type->opcode == OpTypeStruct) {
        REQUIRE(is_known_integer(id) && known_integer(id) < type->length,
                "an index into a struct must be an OpConstant below its %u members", type->length);
        return type->members[known_integer(id)].type;
    }
    REQUIRE(is_array_type(type) || fits(type, VECTOR_OF & MATRIX & COOPERATIVE) ||
                type->opcode == OpTypeNodePayloadArrayAMDX,
            "it has more indices than the type has levels");
    REQUIRE(!is_known_negative(id) || !scan->has_logical_pointers ||
                !(scan->type->holds & HOLDS_LOGICAL_POINTER),
            "an index of a logical pointer cannot be negative");
    return type->element;
}

static void check_chain(Scan *scan) {
    const bool is_untyped = scan->rule->detail & CHAIN_UNTYPED;
    const Type *const base = pointer_operand(scan, is_untyped);
    const Type *type = is_untyped ? untyped_base(scan) : base->element;
    REQUIRE(is_untyped || (base->opcode == OpTypePointer && scan->type->opcode == OpTypePointer),
            "the base and the result must be typed pointers");
    REQUIRE(scan->type->storage == base->storage, "the result must have the base's storage class");
    uint32_t index = is_untyped + 1;
    if (scan->rule->detail & CHAIN_HAS_ELEMENT)
        check_element(scan, index++, base, type);
    if (UNLIKELY(scan->options.given_limits || scan->count > UINT8_MAX))
        require_within(scan, LIMIT_CHAIN_INDICES, scan->count - index);
    for (; index < scan->count; index++)
        type = index_into(scan, type, index);
    REQUIRE(is_untyped || scan->type->element == type,
            "the result must point to the type that the indices lead to");
    scan->result->traits |= id_operand(scan, 0)->traits & ID_IN_UNIFORM_BLOCK;
}

static void check_array_length(Scan *scan) {
    const bool is_untyped = scan->opcode == OpUntypedArrayLengthKHR;
    const Type *const pointer = operand_type(scan, is_untyped);
    const Type *const type = is_untyped ? named_type(scan, 0) : pointer->element;
    REQUIRE(type->opcode == OpTypeStruct && type->length &&
                scan->operands[is_untyped + 1] == type->length - 1 &&
                type->members[type->length - 1].type->opcode == OpTypeRuntimeArray,
            "it must name a runtime array that is a struct's last member");
    REQUIRE(!scan->is_vulkan || pointer->storage != StorageClassUniform ||
                !is_noted(type->notes, DecorationBlock),
            "an array in a uniform block has no length" VUID("OpArrayLength-11805"));
}

static void check_pointer_comparison(Scan *scan) {
    const Type *const left = operand_type(scan, 0);
    const Type *const right = operand_type(scan, 1);
    const bool may_differ = scan->opcode != OpPtrDiff && left->storage == right->storage &&
                            (left->opcode != OpTypePointer || right->opcode != OpTypePointer);
    REQUIRE(left == right || may_differ, "the pointers must have the same type");
    REQUIRE(left->storage != StorageClassPhysicalStorageBuffer,
            "pointers to PhysicalStorageBuffer cannot be compared");
    if (scan->has_logical_pointers) {
        REQUIRE(left->storage == StorageClassStorageBuffer || left->storage == StorageClassWorkgroup,
                "logical pointers can be compared only in StorageBuffer and Workgroup");
        need_capability(scan, left->storage == StorageClassWorkgroup
                                  ? CapabilityVariablePointers
                                  : CapabilityVariablePointersStorageBuffer);
    }
}

static void check_lifetime(Scan *scan) {
    REQUIRE(operand_type(scan, 0)->storage == StorageClassFunction, "its storage class must be Function");
    if (scan->operands[1])
        need_capability(scan, CapabilityAddresses);
}

enum { LENGTH = ONE_UNSIGNED | BITS_32_OR_64 };

// clang-format off
const Rule *memory_rule(uint32_t opcode) {
    switch (opcode) {
    case OpLoad:            CHECKED_BY(check_load, );
    case OpStore:           CHECKED_BY(check_store, .accepts = ID_STORAGE_ONLY);
    case OpCopyMemory:      RULE((ANY, POINTER, POINTER), .check = check_copy_memory);
    case OpCopyMemorySized: RULE((ANY, POINTER, POINTER, ONE_INTEGER), .check = check_copy_memory);
    case OpAccessChain: case OpInBoundsAccessChain:
        CHECKED_BY(check_chain, );
    case OpPtrAccessChain: case OpInBoundsPtrAccessChain:
        CHECKED_BY(check_chain, .detail = CHAIN_HAS_ELEMENT);
    case OpUntypedAccessChainKHR: case OpUntypedInBoundsAccessChainKHR:
        CHECKED_BY(check_chain, .detail = CHAIN_UNTYPED, .accepts = ID_TYPE);
    case OpUntypedPtrAccessChainKHR: case OpUntypedInBoundsPtrAccessChainKHR:
        CHECKED_BY(check_chain, .detail = CHAIN_UNTYPED | CHAIN_HAS_ELEMENT, .accepts = ID_TYPE);
    case OpRawAccessChainNV:
        TYPES(TYPE_OF(OpTypePointer), POINTER, ONE_INTEGER | CONSTANT, INTEGER_32, INTEGER_32);
    case OpArrayLength:
        RULE((LENGTH, TYPE_OF(OpTypePointer)), .check = check_array_length);
    case OpUntypedArrayLengthKHR:
        RULE((LENGTH, ANY, TYPE_OF(OpTypeUntypedPointerKHR)), .check = check_array_length,
             .accepts = ID_TYPE);
    case OpBufferPointerEXT:             TYPES(POINTER, POINTER);
    case OpPtrEqual: case OpPtrNotEqual:
        RULE((ONE_BOOLEAN, POINTER, POINTER), .check = check_pointer_comparison);
    case OpPtrDiff:
        RULE((ONE_INTEGER, POINTER, POINTER), .check = check_pointer_comparison);
    case OpLifetimeStart: case OpLifetimeStop:
        RULE((ANY, POINTER), .check = check_lifetime);
    case OpGenericPtrMemSemantics:       TYPES(INTEGER_32, POINTER);
    case OpSizeOf:                       RULE((INTEGER_32), .accepts = ID_TYPE);
    default: return NULL;
    }
}
