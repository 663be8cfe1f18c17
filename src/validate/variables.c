/* Variables and storage classes. */
#include "validate/scan.h"

typedef enum {
    IN_VULKAN = 1 << 0,
    HIDDEN = 1 << 1,      /* the host cannot see it, so it may hold booleans */
    INITIALIZED = 1 << 2, /* in Vulkan */
    NEVER_INITIALIZED = 1 << 3,
    DESCRIBED = 1 << 4, /* by a descriptor */
    BLOCKED = 1 << 5    /* its variables are blocks with an explicit layout */
} StorageTrait;

typedef struct {
    uint32_t traits;
    uint32_t barred; /* Stage */
    const char *vuid;
} Storage;

// clang-format off
static Storage storage_of(uint32_t storage) {
    enum { RAY = IN_VULKAN | HIDDEN, UNSET = IN_VULKAN | HIDDEN | NEVER_INITIALIZED };
    switch (storage) {
    case StorageClassFunction:
    case StorageClassPrivate:         return (Storage){IN_VULKAN | HIDDEN | INITIALIZED, 0, ""};
    case StorageClassInput:           return (Storage){IN_VULKAN | NEVER_INITIALIZED, 0, ""};
    case StorageClassUniformConstant: return (Storage){IN_VULKAN | HIDDEN | DESCRIBED, 0, ""};
    case StorageClassUniform:
    case StorageClassStorageBuffer:   return (Storage){IN_VULKAN | DESCRIBED | BLOCKED, 0, ""};
    case StorageClassPushConstant:    return (Storage){IN_VULKAN | BLOCKED, 0, ""};
    case StorageClassCrossWorkgroup:  return (Storage){HIDDEN, 0, ""};
    case StorageClassNodePayloadAMDX: return (Storage){IN_VULKAN | HIDDEN, 0, ""};
    case StorageClassImage: case StorageClassPhysicalStorageBuffer: case StorageClassTileAttachmentQCOM:
        return (Storage){IN_VULKAN, 0, ""};
    case StorageClassOutput:
        return (Storage){IN_VULKAN | INITIALIZED, STAGE_COMPUTE | STAGES_RAY, VUID("None-04644")};
    case StorageClassWorkgroup:
        return (Storage){IN_VULKAN | HIDDEN | INITIALIZED, ALL_BUT(STAGES_WORKGROUP), VUID("None-04645")};
    case StorageClassTileImageEXT:
        return (Storage){IN_VULKAN, ALL_BUT(STAGE_FRAGMENT), VUID("None-08720")};
    case StorageClassRayPayloadKHR:
        return (Storage){RAY, ALL_BUT(STAGES_TRACING), VUID("RayPayloadKHR-04698")};
    case StorageClassIncomingRayPayloadKHR:
        return (Storage){RAY, ALL_BUT(STAGE_ANY_HIT | STAGE_CLOSEST_HIT | STAGE_MISS),
                         VUID("IncomingRayPayloadKHR-04699")};
    case StorageClassHitAttributeKHR:
        return (Storage){RAY, ALL_BUT(STAGES_HIT), VUID("HitAttributeKHR-04701")};
    case StorageClassCallableDataKHR:
        return (Storage){RAY, ALL_BUT(STAGES_TRACING | STAGE_CALLABLE), VUID("CallableDataKHR-04704")};
    case StorageClassIncomingCallableDataKHR:
        return (Storage){RAY, ALL_BUT(STAGE_CALLABLE), VUID("IncomingCallableDataKHR-04705")};
    case StorageClassShaderRecordBufferKHR:
        return (Storage){IN_VULKAN, ALL_BUT(STAGES_RAY), VUID("ShaderRecordBufferKHR-07119")};
    case StorageClassHitObjectAttributeNV: case StorageClassHitObjectAttributeEXT:
        return (Storage){UNSET, ALL_BUT(STAGES_TRACING), ""};
    case StorageClassTaskPayloadWorkgroupEXT:
        return (Storage){UNSET, ALL_BUT(STAGE_TASK | STAGE_MESH), ""};
    default: return (Storage){0, 0, ""};
    }
}
// clang-format on

void check_storage_class(Scan *scan, uint32_t storage) {
    REQUIRE(!scan->is_vulkan || (storage_of(storage).traits & IN_VULKAN),
            "Vulkan does not have this storage class" VUID("None-04643"));
}

void check_storage_use(Scan *scan, const Id *variable, uint32_t stage) {
    const uint32_t storage = variable->type->storage;
    const bool is_core = storage == StorageClassOutput || storage == StorageClassWorkgroup;
    REQUIRE(!(storage_of(storage).barred & stage) || (is_core && !scan->is_vulkan),
            "the storage class %s cannot be used in the stage %s%s",
            enumerant_name(GROUP_STORAGE_CLASS, storage), stage_name(stage), storage_of(storage).vuid);
}

static void check_initializer(Scan *scan, const Id *initializer, const Type *contents, uint32_t storage) {
    REQUIRE(initializer->traits & (ID_CONSTANT | ID_GLOBAL_VARIABLE),
            "the initializer must be a constant or a global variable");
    REQUIRE(initializer->type == contents, "the initializer must have the type that the variable holds");
    const uint32_t traits = storage_of(storage).traits;
    REQUIRE(!(traits & NEVER_INITIALIZED) && (!scan->is_vulkan || (traits & INITIALIZED)),
            "a variable of this storage class cannot have an initializer" VUID("OpVariable-04651"));
    REQUIRE(!scan->is_vulkan || storage != StorageClassWorkgroup || initializer->opcode == OpConstantNull,
            "a Workgroup variable's initializer must be OpConstantNull" VUID("OpVariable-04734"));
}

/* The capability with which a storage class holds a type that has no arithmetic. */
static uint32_t storage_capability(uint32_t storage, Type *contents, bool is_8_bit) {
    if (storage == StorageClassUniform && !is_noted(without_array(contents)->notes, DecorationBufferBlock))
        return is_8_bit ? CapabilityUniformAndStorageBuffer8BitAccess
                        : CapabilityUniformAndStorageBuffer16BitAccess;
    switch (storage) {
    case StorageClassUniform:
    case StorageClassStorageBuffer:
        return is_8_bit ? CapabilityStorageBuffer8BitAccess : CapabilityStorageBuffer16BitAccess;
    case StorageClassPushConstant:
        return is_8_bit ? CapabilityStoragePushConstant8 : CapabilityStoragePushConstant16;
    case StorageClassInput:
    case StorageClassOutput: return is_8_bit ? CapabilityInt8 : CapabilityStorageInputOutput16;
    case StorageClassWorkgroup:
        return is_8_bit ? CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
                        : CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR;
    default: return 0;
    }
}

static void check_narrow_contents(Scan *scan, Type *contents, uint32_t storage, bool is_8_bit) {
    const uint32_t capability = storage_capability(storage, contents, is_8_bit);
    REQUIRE(capability, "a variable of this type and storage class needs Int8, Int16 or Float16");
    need_capability(scan, capability);
}

static void check_contents(Scan *scan, Type *contents, uint32_t storage) {
    const uint32_t holds = contents->holds;
    const bool is_own = storage == StorageClassFunction || storage == StorageClassPrivate;
    REQUIRE(!(holds & HOLDS_BOOLEAN) || (storage_of(storage).traits & HIDDEN) ||
                is_noted(scan->result->notes, DecorationBuiltIn),
            "a boolean has no size, so only a built-in of this storage class can hold one%s",
            storage == StorageClassInput || storage == StorageClassOutput ? VUID("Input-07290") : "");
    REQUIRE(!(holds & HOLDS_COOPERATIVE) || is_own,
            "only Function and Private variables can hold cooperative types");
    if ((holds & HOLDS_LOGICAL_POINTER) && scan->has_logical_pointers) {
        REQUIRE(is_own, "only Function and Private variables can hold logical pointers");
        need_capability(scan, CapabilityVariablePointersStorageBuffer);
        check_variable_pointer(scan, without_arrays(contents));
    }
    if (holds & HOLDS_STORAGE_8)
        check_narrow_contents(scan, contents, storage, true);
    if (holds & HOLDS_STORAGE_16)
        check_narrow_contents(scan, contents, storage, false);
}

static void check_block(Scan *scan, Type *block, uint32_t storage) {
    if (storage == StorageClassUniform ? !is_block_type(block) : !is_noted(block->notes, DecorationBlock))
        return;
    REQUIRE(!(block->holds & HOLDS_NO_OFFSET), "every member in a block needs an Offset");
    REQUIRE(!(block->holds & HOLDS_NO_STRIDE),
            "in a block arrays need an ArrayStride, and matrices a MatrixStride and RowMajor or ColMajor");
    if (scan->is_vulkan)
        check_layout(scan, block, storage);
}

static void check_vulkan_resource(Scan *scan, Type *contents, uint32_t storage) {
    const Type *const one = without_array(contents);
    const bool is_plain_block = is_noted(one->notes, DecorationBlock);
    switch (storage) {
    case StorageClassUniformConstant:
        REQUIRE(IS_AMONG(one->opcode, OpTypeTensorARM, OpTypeAccelerationStructureKHR, OpTypeSampler,
                         OpTypeImage, OpTypeSampledImage),
                "UniformConstant holds only opaque types, or one level of arrays of them" VUID(
                    "UniformConstant-04655"));
        break;
    case StorageClassPushConstant:
        REQUIRE(contents->opcode == OpTypeStruct,
                "PushConstant holds only structs" VUID("PushConstant-06808"));
        REQUIRE(is_plain_block, "its struct must be a Block" VUID("PushConstant-06675"));
        break;
    case StorageClassUniform:
    case StorageClassStorageBuffer:
        REQUIRE(one->opcode == OpTypeStruct,
                "a buffer is a struct, or one level of arrays of them" VUID("Uniform-06807"));
        if (storage == StorageClassUniform)
            REQUIRE(is_block_type(one), "its struct must be a Block or a BufferBlock" VUID("Uniform-06676"));
        else
            REQUIRE(is_plain_block, "its struct must be a Block" VUID("PushConstant-06675"));
        if (storage == StorageClassUniform && is_plain_block)
            scan->result->traits |= ID_IN_UNIFORM_BLOCK;
        break;
    default: break;
    }
}

static bool allows_layout(const Scan *scan, uint32_t storage) {
    switch (storage) {
    case StorageClassWorkgroup: return has_capability(scan, CapabilityWorkgroupMemoryExplicitLayoutKHR);
    case StorageClassFunction:
    case StorageClassPrivate: return scan->version <= 4;
    case StorageClassUniformConstant: return has_capability(scan, CapabilityDescriptorHeapEXT);
    default: return true;
    }
}

static void check_vulkan_variable(Scan *scan, Type *contents, uint32_t storage) {
    const Notes *const notes = scan->result->notes;
    const uint32_t traits = storage_of(storage).traits;
    REQUIRE(!(contents->holds & HOLDS_LAYOUT) || allows_layout(scan, storage),
            "a type with layout decorations cannot be in this storage class" VUID("None-10684"));
    if (is_noted(notes, DecorationBuiltIn) || (contents->holds & HOLDS_BUILT_IN))
        check_built_ins(scan, scan->result, NULL, 0);
    if (contents->opcode == OpTypeRuntimeArray)
        REQUIRE((traits & DESCRIBED) && has_capability(scan, CapabilityRuntimeDescriptorArray),
                "a variable is a runtime array only of descriptors, with RuntimeDescriptorArray" VUID(
                    "OpTypeRuntimeArray-04680"));
    else if (contents->opcode == OpTypeStruct && (contents->holds & HOLDS_RUNTIME_ARRAY))
        REQUIRE(traits & DESCRIBED,
                "only a buffer can end in a runtime array" VUID("OpTypeRuntimeArray-04680"));
    if (storage == StorageClassInput || storage == StorageClassOutput)
        REQUIRE(!(contents->holds & HOLDS_BUFFER_ADDRESS),
                "an input or output cannot hold a pointer" VUID("Input-09557"));
    check_vulkan_resource(scan, contents, storage);
    if ((traits & DESCRIBED) && !relaxes(scan, RELAX_BEFORE_LEGALIZATION) &&
        !is_noted(notes, DecorationBuiltIn))
        REQUIRE(is_noted(notes, DecorationDescriptorSet) && is_noted(notes, DecorationBinding),
                "it needs a DescriptorSet and a Binding" VUID("UniformConstant-06677"));
}

static void check_variable(Scan *scan) {
    const bool is_untyped = scan->opcode == OpUntypedVariableKHR;
    const uint32_t storage = scan->operands[0];
    Id *const variable = scan->result;
    REQUIRE(storage == scan->type->storage, "its storage class must be that of its pointer type");
    REQUIRE((storage == StorageClassFunction) == (scan->routine != NULL),
            "the storage class Function is for the variables in functions, and only for those");
    REQUIRE(storage != StorageClassGeneric && storage != StorageClassPhysicalStorageBuffer,
            "no variable can have this storage class");
    if (scan->routine) {
        require_within(scan, LIMIT_LOCAL_VARIABLES, ++scan->routine->variable_count);
    } else {
        require_within(scan, LIMIT_GLOBAL_VARIABLES, ++scan->global_count);
        variable->traits |= ID_GLOBAL_VARIABLE;
    }
    Type *const contents = variable->declared =
        is_untyped && scan->count > 1 ? named_type(scan, 1) : scan->type->element;
    if (contents == &scan->no_type) {
        REQUIRE(storage != StorageClassFunction && storage != StorageClassPrivate &&
                    storage != StorageClassWorkgroup &&
                    (!scan->is_vulkan || is_noted(variable->notes, DecorationBuiltIn)),
                "it needs a data type" VUID("OpUntypedVariableKHR-11167"));
        return;
    }
    if (scan->count > 1U + is_untyped)
        check_initializer(scan, id_operand(scan, 1U + is_untyped), contents, storage);
    if (storage == StorageClassFunction && !contents->holds && variable->notes == &scan->no_notes)
        return;
    check_contents(scan, contents, storage);
    if (scan->is_vulkan)
        check_vulkan_variable(scan, contents, storage);
    if (storage_of(storage).traits & BLOCKED)
        check_block(scan, without_array(contents), storage);
    else if (storage == StorageClassWorkgroup &&
             has_capability(scan, CapabilityWorkgroupMemoryExplicitLayoutKHR))
        check_block(scan, contents, storage);
}

// clang-format off
const Rule *variable_rule(uint32_t opcode) {
    switch (opcode) {
    case OpVariable:
        RULE((TYPE_OF(OpTypePointer)), .check = check_variable, .places = IN_GLOBALS | IN_VARIABLES);
    case OpUntypedVariableKHR:
        RULE((TYPE_OF(OpTypeUntypedPointerKHR)), .check = check_variable, .places = IN_GLOBALS | IN_VARIABLES,
             .accepts = ID_TYPE);
    default: return NULL;
    }
}
