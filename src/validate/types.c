/* The declarations of types. Each Type gets its facets and holdings here, from those of its parts, so that no
 * later rule needs to walk into one. */
#include "validate/scan.h"

/* The walks that remain are recursive. */
enum { DEEPEST_TYPE = 1023 };

static Type *new_type(Scan *scan, uint32_t opcode) {
    Type *const type = allocate(scan->context, sizeof(Type));
    *type = scan->no_type;
    type->facets = FACET_OTHER_KIND | FACET_OTHER_WIDTH | FACET_OTHER_LANES | FACET_OTHER_FORM;
    type->opcode = (uint16_t)opcode;
    return type;
}

static void require_unique(Scan *scan, Type *type) {
    const Span operands = {(const char *)scan->operands, scan->count * (uint32_t)sizeof(uint32_t)};
    uint32_t *const latest = name_table_entry(scan->context, &scan->unique_types, operands);
    type->twin = *latest ? scan->ids[*latest]->declared : NULL;
    *latest = scan->instruction[1];
    for (const Type *twin = type->twin; twin; twin = twin->twin)
        REQUIRE(twin->opcode != type->opcode, "the same type is already declared");
}

void declare_type(Scan *scan) {
    Id *const id = scan->result;
    const uint32_t opcode = scan->opcode;
    const bool was_announced = id->declared && opcode == OpTypePointer;
    Type *const type = id->declared = was_announced ? id->declared : new_type(scan, opcode);
    id->traits = ID_TYPE;
    type->notes = id->notes;
    type->operands = scan->operands;
    if (!is_array_type(type) && opcode != OpTypeStruct && opcode != OpTypePointer &&
        opcode != OpTypeUntypedPointerKHR && opcode != OpTypeNodePayloadArrayAMDX)
        require_unique(scan, type);
}

Type *named_type(Scan *scan, uint32_t index) {
    const Id *const id = id_operand(scan, index);
    const bool is_announced = (id->traits & ID_FORWARD) && id->declared;
    REQUIRE(((id->traits & ID_TYPE) && id->instruction != scan->instruction) || is_announced,
            "an operand must be a type that is declared before it");
    return id->declared;
}

static Type *declared_type(const Scan *scan) {
    return scan->result->declared;
}

static void set_facet(Type *type, uint32_t group, uint32_t facet) {
    type->facets = (type->facets & ~group) | facet;
}

static void include_part(Scan *scan, Type *type, const Type *part) {
    REQUIRE(part->opcode != OpTypeVoid && part->opcode != OpTypeFunction,
            "a part of it is void or a function");
    if (part->depth >= DEEPEST_TYPE)
        stop_checking(scan, "its types are nested more than %d deep", DEEPEST_TYPE);
    type->holds |= part->holds;
    type->depth = part->depth < type->depth ? type->depth : part->depth + 1;
}

/* ---- Scalars, vectors and matrices ---- */

static void declare_scalar(Scan *scan, uint32_t kind, uint32_t width) {
    Type *const type = declared_type(scan);
    const uint32_t size = width == 16   ? FACET_16_BITS
                          : width == 32 ? FACET_32_BITS
                          : width == 64 ? FACET_64_BITS
                                        : FACET_OTHER_WIDTH;
    type->facets = kind | size | FACET_OTHER_LANES | FACET_SCALAR;
    type->width = width;
    type->length = 1;
    type->component = type;
}

static void declare_void(Scan *scan) {
    set_facet(declared_type(scan), FACETS_FORM, FACET_VOID);
    declared_type(scan)->holds = HOLDS_NO_NULL;
}

static void declare_boolean(Scan *scan) {
    declare_scalar(scan, FACET_BOOL, 1);
    declared_type(scan)->holds = HOLDS_BOOLEAN;
}

static bool can_store(const Scan *scan, uint32_t width) {
    if (width == 8)
        return has_capability(scan, CapabilityStorageBuffer8BitAccess) ||
               has_capability(scan, CapabilityStoragePushConstant8) ||
               has_capability(scan, CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR);
    return has_capability(scan, CapabilityStorageBuffer16BitAccess) ||
           has_capability(scan, CapabilityStoragePushConstant16) ||
           has_capability(scan, CapabilityStorageInputOutput16) ||
           has_capability(scan, CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
}

/* Without the capability for its arithmetic, a shader's narrow type is for storage only. */
static void require_narrow(Scan *scan, uint32_t width, uint32_t capability, bool is_declarable) {
    if (!is_declarable && !can_store(scan, width))
        need_capability(scan, capability);
    if (scan->is_shader && !has_capability(scan, capability))
        declared_type(scan)->holds = width == 8 ? HOLDS_STORAGE_8 : HOLDS_STORAGE_16;
}

static void declare_integer(Scan *scan) {
    const uint32_t width = scan->operands[0];
    const uint32_t signedness = scan->operands[1];
    const bool takes_any_width = has_capability(scan, CapabilityArbitraryPrecisionIntegersINTEL);
    if (width == 8 || width == 16)
        require_narrow(scan, width, width == 8 ? CapabilityInt8 : CapabilityInt16, takes_any_width);
    else if (width == 64)
        need_capability(scan, CapabilityInt64);
    else
        REQUIRE(width == 32 || (width && takes_any_width) ||
                    (width == 4 && has_capability(scan, CapabilityInt4TypeINTEL)),
                "an integer cannot have %u bits", width);
    REQUIRE(signedness <= !has_capability(scan, CapabilityKernel),
            "the signedness must be 0, or 1 outside kernels");
    declare_scalar(scan, signedness ? FACET_SIGNED : FACET_UNSIGNED, width);
}

static void declare_float(Scan *scan) {
    const uint32_t width = scan->operands[0];
    if (scan->count > 1) {
        REQUIRE(width == (scan->operands[1] == FPEncodingBFloat16KHR ? 16U : 8U),
                "the encoding is not for floats of %u bits", width);
        declared_type(scan)->holds = HOLDS_ENCODED_FLOAT;
    } else if (width == 16) {
        require_narrow(scan, width, CapabilityFloat16,
                       has_capability(scan, CapabilityFloat16Buffer) ||
                           declares_extension(scan, "SPV_AMD_gpu_shader_half_float") ||
                           declares_extension(scan, "SPV_AMD_gpu_shader_half_float_fetch"));
    } else if (width == 64) {
        need_capability(scan, CapabilityFloat64);
    } else {
        REQUIRE(width == 32, "a float without an encoding cannot have %u bits", width);
    }
    declare_scalar(scan, scan->count > 1 ? FACET_ENCODED : FACET_FLOAT, width);
}

/* Declares `length` elements of the first operand's type. */
static Type *declare_elements(Scan *scan, Pattern pattern, uint32_t form, uint32_t length) {
    Type *const type = declared_type(scan);
    Type *const element = type->element = named_type(scan, 0);
    match_type(scan, element, pattern, "its element", "");
    include_part(scan, type, element);
    const uint32_t lanes = length == 2   ? FACET_2_LANES
                           : length == 3 ? FACET_3_LANES
                           : length == 4 ? FACET_4_LANES
                           : length      ? FACET_OTHER_LANES
                                         : 0;
    type->facets = (element->facets & (FACETS_KIND | FACETS_WIDTH)) | lanes | form;
    type->component = element->component;
    type->width = element->width;
    type->length = length;
    return type;
}

static void declare_vector(Scan *scan) {
    const uint32_t lanes = scan->operands[1];
    REQUIRE((lanes >= 2 && lanes <= 4) || (lanes && has_capability(scan, CapabilityLongVectorEXT)) ||
                ((lanes == 8 || lanes == 16) && has_capability(scan, CapabilityVector16)),
            "the module's capabilities allow no vector of %u components" VUID("None-12295"), lanes);
    declare_elements(scan, SCALAR, FACET_VECTOR, lanes);
}

/* The length that the second operand gives; 0 if it is not known. */
static uint32_t length_operand(Scan *scan) {
    const Id *const length = id_operand(scan, 1);
    if (!is_known_integer(length))
        return 0;
    REQUIRE(known_integer(length) && !is_known_negative(length), "its length must be at least 1");
    return known_integer(length) > UINT32_MAX ? 0 : (uint32_t)known_integer(length);
}

static void declare_vector_by_id(Scan *scan) {
    const bool is_long = has_capability(scan, CapabilityLongVectorEXT);
    Type *const type =
        declare_elements(scan, is_long ? SCALAR : NUMBER | SCALAR, FACET_VECTOR, length_operand(scan));
    type->holds |= is_long ? 0 : HOLDS_COOPERATIVE;
}

static void declare_matrix(Scan *scan) {
    REQUIRE(scan->operands[1] >= 2 && scan->operands[1] <= 4, "a matrix has 2, 3 or 4 columns");
    declare_elements(scan, ANY_FLOAT | VECTOR_OF, FACET_MATRIX, scan->operands[1])->holds |= HOLDS_MATRIX;
}

static void declare_cooperative_matrix(Scan *scan) {
    Type *const type = declare_elements(scan, NUMBER | SCALAR, FACET_COOPERATIVE, 0);
    type->holds |= HOLDS_COOPERATIVE;
    if (type->facets & FACET_ENCODED)
        need_capability(scan, type->width == 8 ? CapabilityFloat8CooperativeMatrixEXT
                                               : CapabilityBFloat16CooperativeMatrixKHR);
    const Id *const scope = id_operand(scan, 1);
    REQUIRE(!is_known_integer(scope) || known_integer(scope) == ScopeSubgroup ||
                known_integer(scope) == ScopeWorkgroup,
            "its scope must be Subgroup or Workgroup" VUID("Scope-12243"));
}

/* ---- Arrays and structs ---- */

static bool has_array_stride(const Type *type) {
    return is_noted(type->notes, DecorationArrayStride) || is_noted(type->notes, DecorationArrayStrideIdEXT);
}

static void declare_array(Scan *scan) {
    Type *const type = declared_type(scan);
    const Type *const element = type->element = named_type(scan, 0);
    include_part(scan, type, element);
    type->holds &= ~HOLDS_NO_STRIDE;
    type->holds |= is_noted(type->notes, DecorationArrayStride) ? HOLDS_LAYOUT : 0;
    if (scan->opcode == OpTypeArray)
        type->length = length_operand(scan);
    else
        type->holds |= HOLDS_RUNTIME_ARRAY | HOLDS_NO_NULL;
    REQUIRE(!scan->is_shader || !is_block_type(element) || !has_array_stride(type),
            "an array of blocks cannot have an ArrayStride");
    REQUIRE(!scan->is_vulkan || element->opcode != OpTypeRuntimeArray,
            "its element cannot be a runtime array" VUID("OpTypeRuntimeArray-04680"));
}

static void declare_payload_array(Scan *scan) {
    declared_type(scan)->element = named_type(scan, 0);
}

static uint32_t layout_holdings(const Member *member) {
    const Notes *const notes = &member->notes;
    uint32_t holds = 0;
    if (is_noted(notes, DecorationOffset) || is_noted(notes, DecorationMatrixStride))
        holds |= HOLDS_LAYOUT;
    if (is_noted(notes, DecorationOffset) ? notes->offset == UINT32_MAX
                                          : !is_noted(notes, DecorationOffsetIdEXT))
        holds |= HOLDS_NO_OFFSET;
    if (member->type->opcode == OpTypeArray && !has_array_stride(member->type))
        holds |= HOLDS_NO_STRIDE;
    if ((member->type->holds & HOLDS_MATRIX) && without_arrays(member->type)->opcode == OpTypeMatrix &&
        !(is_noted(notes, DecorationMatrixStride) &&
          (is_noted(notes, DecorationRowMajor) || is_noted(notes, DecorationColMajor))))
        holds |= HOLDS_NO_STRIDE;
    return holds;
}

static void add_member(Scan *scan, Type *type, uint32_t index) {
    Member *const member = &type->members[index];
    const Type *const part = member->type = named_type(scan, index);
    include_part(scan, type, part);
    spend(scan, part->depth);
    type->holds |= layout_holdings(member);
    type->struct_depth = part->struct_depth > type->struct_depth ? part->struct_depth : type->struct_depth;
    REQUIRE(part->opcode != OpTypeStruct || !(part->holds & HOLDS_BUILT_IN),
            "a struct of built-ins cannot be a member");
    REQUIRE(!scan->is_vulkan || part->opcode != OpTypeRuntimeArray ||
                (index + 1 == type->length && is_block_type(type)),
            "a runtime array can only be the last member of a block" VUID("OpTypeRuntimeArray-04680"));
}

static void declare_struct(Scan *scan) {
    Type *const type = declared_type(scan);
    require_within(scan, LIMIT_STRUCT_MEMBERS, scan->count);
    type->length = scan->count;
    type->members = NEW_ARRAY(scan->context, Member, scan->count);
    note_members(scan, type);
    uint32_t built_in_count = 0;
    for (uint32_t index = 0; index < scan->count; index++) {
        add_member(scan, type, index);
        built_in_count += is_noted(&type->members[index].notes, DecorationBuiltIn);
    }
    require_within(scan, LIMIT_STRUCT_DEPTH, ++type->struct_depth);
    REQUIRE(!built_in_count || built_in_count == scan->count, "all members must be built-ins, or none");
    if (built_in_count)
        type->holds = (type->holds & ~HOLDS_BOOLEAN) | HOLDS_BUILT_IN;
    if (is_block_type(type)) {
        REQUIRE(!(type->holds & HOLDS_BLOCK), "a block cannot contain another");
        type->holds |= HOLDS_BLOCK | HOLDS_LAYOUT;
    }
    REQUIRE(!scan->is_vulkan || !(type->holds & HOLDS_HANDLE) || relaxes(scan, RELAX_BEFORE_LEGALIZATION) ||
                has_capability(scan, CapabilityDescriptorHeapEXT) ||
                has_capability(scan, CapabilityBindlessTextureNV),
            "a struct cannot contain an opaque type" VUID("None-04667"));
}

bool match_logically(Scan *scan, const Type *left, const Type *right) {
    spend(scan, 1);
    if (left == right)
        return true;
    if (left->opcode != right->opcode || left->length != right->length)
        return false;
    if (left->opcode == OpTypeArray)
        return (left->length || left->operands[1] == right->operands[1]) &&
               match_logically(scan, left->element, right->element);
    if (left->opcode != OpTypeStruct)
        return false;
    for (uint32_t index = 0; index < left->length; index++)
        if (!match_logically(scan, left->members[index].type, right->members[index].type))
            return false;
    return true;
}

/* ---- Pointers and functions ---- */

static void make_pointer(Scan *scan, Type *type, uint32_t storage) {
    check_storage_class(scan, storage);
    set_facet(type, FACETS_FORM, FACET_POINTER);
    type->storage = storage;
    type->holds = storage == StorageClassPhysicalStorageBuffer ? HOLDS_BUFFER_ADDRESS | HOLDS_NO_NULL
                                                               : HOLDS_LOGICAL_POINTER;
}

static void declare_pointer(Scan *scan) {
    Type *const type = declared_type(scan);
    type->element = named_type(scan, 1);
    REQUIRE(type->element->opcode != OpTypeFunction || has_capability(scan, CapabilityFunctionPointersINTEL),
            "it cannot point to a function");
    make_pointer(scan, type, scan->operands[0]);
    type->awaits_layout_check = type->storage == StorageClassPhysicalStorageBuffer;
}

static void declare_untyped_pointer(Scan *scan) {
    const uint32_t storage = scan->operands[0];
    make_pointer(scan, declared_type(scan), storage);
    if (!scan->is_vulkan)
        return;
    if (storage == StorageClassWorkgroup)
        need_capability(scan, CapabilityWorkgroupMemoryExplicitLayoutKHR);
    else if (storage == StorageClassUniformConstant || storage == StorageClassImage)
        need_capability(scan, CapabilityDescriptorHeapEXT);
    else
        REQUIRE(storage == StorageClassStorageBuffer || storage == StorageClassPhysicalStorageBuffer ||
                    storage == StorageClassUniform || storage == StorageClassPushConstant,
                "its storage class must have an explicit layout" VUID("OpTypeUntypedPointerKHR-11417"));
}

static void check_announced(Scan *scan) {
    const Id *const id = id_operand(scan, 0);
    REQUIRE(id->opcode == OpTypePointer && id->declared->storage == scan->operands[1] &&
                id->declared->element->opcode == OpTypeStruct,
            "it must name a pointer to a struct, in the same storage class");
}

static void announce_pointer(Scan *scan) {
    Id *const id = id_operand(scan, 0);
    REQUIRE(!scan->is_vulkan || scan->operands[1] == StorageClassPhysicalStorageBuffer,
            "its storage class must be PhysicalStorageBuffer" VUID("OpTypeForwardPointer-04711"));
    if ((id->traits & ID_FORWARD) && !id->declared) {
        id->declared = new_type(scan, OpTypePointer);
        make_pointer(scan, id->declared, scan->operands[1]);
    }
    postpone(scan, check_announced);
}

static void declare_function(Scan *scan) {
    Type *const type = declared_type(scan);
    type->holds = HOLDS_NO_NULL;
    type->element = named_type(scan, 0);
    type->length = scan->count - 1;
    require_within(scan, LIMIT_FUNCTION_ARGUMENTS, type->length);
    type->members = NEW_ARRAY(scan->context, Member, type->length);
    for (uint32_t index = 0; index < type->length; index++) {
        const Type *const parameter = type->members[index].type = named_type(scan, index + 1);
        REQUIRE(parameter->opcode != OpTypeVoid && parameter->opcode != OpTypeFunction,
                "a parameter is void or a function");
    }
}

/* The rule's detail is what the type holds. */
static void declare_opaque(Scan *scan) {
    declared_type(scan)->holds = scan->rule->detail | HOLDS_NO_NULL;
}

#define DECLARES(list, function) \
    RULE(list, .check = function, .places = IN_GLOBALS, .accepts = ID_TYPE | ID_FORWARD)
#define OPAQUE(holds) CHECKED_BY(declare_opaque, .places = IN_GLOBALS, .detail = holds)
#define SIZE (ONE_INTEGER | CONSTANT)

// clang-format off
const Rule *type_rule(uint32_t opcode) {
    switch (opcode) {
    case OpTypeVoid:                 DECLARES((ANY), declare_void);
    case OpTypeBool:                 DECLARES((ANY), declare_boolean);
    case OpTypeInt:                  DECLARES((ANY), declare_integer);
    case OpTypeFloat:                DECLARES((ANY), declare_float);
    case OpTypeVector:               DECLARES((ANY), declare_vector);
    case OpTypeVectorIdEXT:          DECLARES((ANY, ANY, SIZE | BITS_32), declare_vector_by_id);
    case OpTypeMatrix:               DECLARES((ANY), declare_matrix);
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:  DECLARES((ANY, ANY, SIZE, SIZE, SIZE, SIZE), declare_cooperative_matrix);
    case OpTypeArray:
    case OpTypeRuntimeArray:         DECLARES((ANY, ANY, SIZE), declare_array);
    case OpTypeStruct:               DECLARES((ANY), declare_struct);
    case OpTypePointer:              DECLARES((ANY), declare_pointer);
    case OpTypeUntypedPointerKHR:    DECLARES((ANY), declare_untyped_pointer);
    case OpTypeForwardPointer:       DECLARES((ANY), announce_pointer);
    case OpTypeFunction:             DECLARES((ANY), declare_function);
    case OpTypeTensorLayoutNV:       DECLARES((ANY, INTEGER_32, INTEGER_32), NULL);
    case OpTypeTensorViewNV:         DECLARES((ANY, INTEGER_32, ONE_BOOLEAN, INTEGER_32, INTEGER_32), NULL);
    case OpTypeNodePayloadArrayAMDX: DECLARES((ANY), declare_payload_array);
    case OpTypeSampler:                  OPAQUE(HOLDS_HANDLE);
    case OpTypeAccelerationStructureKHR: OPAQUE(HOLDS_ACCELERATION);
    case OpTypeOpaque: case OpTypePipe: case OpTypeRayQueryKHR: case OpTypeHitObjectEXT:
    case OpTypeHitObjectNV:
        OPAQUE(0);
    default: return NULL;
    }
}
