/* What invocations do together: scopes, memory semantics, barriers, atomics and group operations. */
#include "validate/scan.h"

/* Gives a scope's or a semantics' value, if that is known. */
static bool read_constant(Scan *scan, uint32_t index, uint32_t *value) {
    match_operand(scan, index, INTEGER_32);
    const Id *const id = id_operand(scan, index);
    *value = is_known_integer(id) ? (uint32_t)known_integer(id) : 0;
    REQUIRE(is_known_integer(id) || !scan->is_shader ||
                ((id->traits & ID_CONSTANT) && has_capability(scan, CapabilityCooperativeMatrixNV)),
            "in a shader, scopes and memory semantics must be OpConstant");
    return is_known_integer(id);
}

static bool read_scope(Scan *scan, uint32_t index, uint32_t *scope) {
    const bool is_known = read_constant(scan, index, scope);
    if (!entry_with_value(GROUP_SCOPE, *scope))
        reject_unknown(scan, "Scope", *scope);
    return is_known;
}

void check_execution_scope(Scan *scan, uint32_t index) {
    uint32_t scope;
    if (!read_scope(scan, index, &scope) || !scan->is_vulkan)
        return;
    REQUIRE(scope == ScopeWorkgroup || scope == ScopeSubgroup,
            "an execution scope must be Workgroup or Subgroup" VUID("None-04636"));
    if (scope == ScopeWorkgroup)
        bar_stages(scan, ALL_BUT(STAGES_WORKGROUP | STAGE_CONTROL), VUID("None-04637"));
}

void check_memory_scope(Scan *scan, uint32_t index) {
    uint32_t scope;
    if (!read_scope(scan, index, &scope))
        return;
    if (scope == ScopeQueueFamily)
        need_capability(scan, CapabilityVulkanMemoryModel);
    if (scope == ScopeDevice && has_capability(scan, CapabilityVulkanMemoryModel))
        need_capability(scan, CapabilityVulkanMemoryModelDeviceScope);
    if (!scan->is_vulkan)
        return;
    REQUIRE(scope != ScopeCrossDevice, "a memory scope cannot be CrossDevice" VUID("None-04638"));
    REQUIRE(scope != ScopeSubgroup || scan->options.environment.release > 10 ||
                has_capability(scan, CapabilitySubgroupBallotKHR) ||
                has_capability(scan, CapabilitySubgroupVoteKHR),
            "Vulkan 1.0 has no subgroups of its own" VUID("SubgroupVoteKHR-07951"));
    if (scope == ScopeShaderCallKHR)
        bar_stages(scan, ALL_BUT(STAGES_RAY), VUID("None-04640"));
    if (scope == ScopeWorkgroup)
        bar_stages(scan, ALL_BUT(STAGES_WORKGROUP | STAGE_CONTROL), VUID("None-07321"));
    if (scope == ScopeWorkgroup && scan->memory_model == MemoryModelGLSL450)
        bar_stages(scan, STAGE_CONTROL, VUID("ExecutionModel-07320"));
}

enum {
    ACQUIRES = MemorySemanticsAcquire | MemorySemanticsAcquireRelease,
    RELEASES = MemorySemanticsRelease | MemorySemanticsAcquireRelease,
    ORDERS = ACQUIRES | RELEASES | MemorySemanticsSequentiallyConsistent,
    MEMORIES = MemorySemanticsUniformMemory | MemorySemanticsWorkgroupMemory | MemorySemanticsImageMemory |
               MemorySemanticsOutputMemory,
    OF_VULKAN_MODEL = MemorySemanticsOutputMemory | MemorySemanticsMakeAvailable |
                      MemorySemanticsMakeVisible | MemorySemanticsVolatile
};

static bool follows_vulkan(const Scan *scan) {
    return scan->is_vulkan || scan->memory_model == MemoryModelVulkan;
}

static void check_unequal_semantics(Scan *scan, uint32_t bits, uint32_t equal) {
    REQUIRE(!(bits & RELEASES), "a failed exchange cannot release" VUID("UnequalMemorySemantics-10875"));
    REQUIRE(!(bits & ~equal & MemorySemanticsSequentiallyConsistent) &&
                (!(bits & ORDERS) || (equal & ORDERS)),
            "a failed exchange cannot be ordered more strongly" VUID("UnequalMemorySemantics-10876"));
    if (!follows_vulkan(scan))
        return;
    REQUIRE(!(bits & ~equal & MEMORIES),
            "a failed exchange cannot order more storage classes" VUID("UnequalMemorySemantics-10877"));
    REQUIRE(!(bits & ~equal & MemorySemanticsMakeVisible),
            "a failed exchange cannot make more visible" VUID("UnequalMemorySemantics-10878"));
    REQUIRE(!((bits ^ equal) & MemorySemanticsVolatile),
            "both semantics must be Volatile, or neither" VUID("UnequalMemorySemantics-10879"));
}

static void check_vulkan_semantics(Scan *scan, uint32_t bits, const Id *scope) {
    REQUIRE(!(bits & MemorySemanticsSequentiallyConsistent),
            "Vulkan has no SequentiallyConsistent" VUID("MemorySemantics-10866"));
    REQUIRE((bits & ORDERS) || scan->opcode != OpMemoryBarrier,
            "it needs an order" VUID("MemorySemantics-10869"));
    REQUIRE(!(bits & ORDERS) || (bits & MEMORIES),
            "an order needs a storage class" VUID("MemorySemantics-10870"));
    REQUIRE((bits & ORDERS) || !(bits & MEMORIES),
            "a storage class needs an order" VUID("MemorySemantics-10871"));
    REQUIRE(!(bits & ORDERS) || !is_known_integer(scope) || known_integer(scope) != ScopeInvocation,
            "the scope Invocation takes no order" VUID("None-04641"));
}

void check_semantics(Scan *scan, uint32_t index) {
    uint32_t bits;
    if (!read_constant(scan, index, &bits))
        return;
    const uint32_t opcode = scan->opcode;
    const bool is_unequal =
        (opcode == OpAtomicCompareExchange || opcode == OpAtomicCompareExchangeWeak) && index == 3;
    if (bits & MemorySemanticsUniformMemory)
        need_capability(scan, CapabilityShader);
    if (bits & OF_VULKAN_MODEL)
        need_capability(scan, CapabilityVulkanMemoryModel);
    REQUIRE(count_ones(bits & ORDERS) <= 1, "semantics have at most one order" VUID("MemorySemantics-10865"));
    REQUIRE(!(bits & ACQUIRES) || (opcode != OpAtomicStore && opcode != OpAtomicFlagClear),
            "a store cannot acquire" VUID("MemorySemantics-10867"));
    REQUIRE(!(bits & RELEASES) || opcode != OpAtomicLoad,
            "a load cannot release" VUID("MemorySemantics-10868"));
    REQUIRE(!(bits & MemorySemanticsMakeAvailable) || (bits & RELEASES),
            "MakeAvailable needs a release" VUID("MemorySemantics-10872"));
    REQUIRE(!(bits & MemorySemanticsMakeVisible) || (bits & ACQUIRES),
            "MakeVisible needs an acquire" VUID("MemorySemantics-10873"));
    REQUIRE(!(bits & MemorySemanticsVolatile) || (opcode != OpControlBarrier && opcode != OpMemoryBarrier),
            "only an atomic can be Volatile" VUID("MemorySemantics-10874"));
    if (follows_vulkan(scan))
        check_vulkan_semantics(scan, bits, id_operand(scan, index - 1 - is_unequal));
    uint32_t equal;
    if (is_unequal && read_constant(scan, index - 1, &equal))
        check_unequal_semantics(scan, bits, equal);
}

static void check_control_barrier(Scan *scan) {
    if (scan->version < 3)
        bar_stages(scan, ALL_BUT(STAGES_WORKGROUP | STAGE_CONTROL | STAGE_KERNEL), "");
}

static void check_clock(Scan *scan) {
    uint32_t scope;
    REQUIRE(!read_scope(scan, 0, &scope) || !scan->is_vulkan || scope == ScopeSubgroup ||
                scope == ScopeDevice,
            "its scope must be Subgroup or Device" VUID("OpReadClockKHR-04652"));
    REQUIRE(fits(scan->type, ONE_UNSIGNED | BITS_64) || fits(scan->type, UNSIGNED | VECTOR_2 | BITS_32),
            "the result must be a 64-bit unsigned integer, or two of 32 bits");
}

/* ---- Atomics ---- */

static void require_float_atomics(Scan *scan, const Type *type) {
    static const uint32_t capabilities[2][3] = {
        {CapabilityAtomicFloat16MinMaxEXT, CapabilityAtomicFloat32MinMaxEXT,
         CapabilityAtomicFloat64MinMaxEXT},
        {CapabilityAtomicFloat16AddEXT, CapabilityAtomicFloat32AddEXT, CapabilityAtomicFloat64AddEXT}};
    if (scan->is_shader && fits(type, SCALAR))
        need_capability(scan, capabilities[scan->opcode == OpAtomicFAddEXT][type->width / 32]);
}

static void check_atomic(Scan *scan) {
    const Type *const pointer = operand_type(scan, 0);
    const Type *const type = scan->opcode == OpAtomicStore ? operand_type(scan, 3) : scan->type;
    const uint32_t storage = pointer->storage;
    if (scan->opcode == OpAtomicFlagTestAndSet || scan->opcode == OpAtomicFlagClear)
        match_type(scan, pointer->element, INTEGER_32, "a flag", "");
    else
        REQUIRE(pointer->element == type || pointer->opcode == OpTypeUntypedPointerKHR,
                "the pointer must point to the value's type");
    if (fits(type, INTEGER | BITS_64))
        need_capability(scan, CapabilityInt64Atomics);
    REQUIRE(!fits(type, VECTOR_OF) || (fits(type, FLOAT) && type->width == 16 && type->length != 3 &&
                                       has_capability(scan, CapabilityAtomicFloat16VectorNV)),
            "the value must be a scalar");
    if (IS_AMONG(scan->opcode, OpAtomicFAddEXT, OpAtomicFMinEXT, OpAtomicFMaxEXT))
        require_float_atomics(scan, type);
    const bool is_of_kernels =
        IS_AMONG(storage, StorageClassCrossWorkgroup, StorageClassGeneric, StorageClassAtomicCounter);
    REQUIRE(IS_AMONG(storage, StorageClassUniform, StorageClassImage, StorageClassPhysicalStorageBuffer,
                     StorageClassTaskPayloadWorkgroupEXT, StorageClassWorkgroup, StorageClassStorageBuffer) ||
                (is_of_kernels && !scan->is_vulkan) || (storage == StorageClassFunction && !scan->is_shader),
            "the storage class %s has no atomics here" VUID("None-04686"),
            enumerant_name(GROUP_STORAGE_CLASS, storage));
}

/* ---- Groups ---- */

static void check_subgroup(Scan *scan) {
    const Id *const scope = id_operand(scan, 0);
    if (is_known_integer(scope) && known_integer(scope) != ScopeSubgroup)
        REQUIRE(known_integer(scope) == ScopeWorkgroup && !scan->is_vulkan, "its scope must be Subgroup%s",
                scan->is_vulkan ? VUID("None-04642") : " or Workgroup");
}

static void check_broadcast(Scan *scan) {
    check_subgroup(scan);
    if (scan->version < 5)
        match_operand(scan, 2, CONSTANT);
}

static void check_reduction(Scan *scan) {
    check_subgroup(scan);
    const uint32_t operation = scan->operands[1];
    const bool is_plain =
        IS_AMONG(operation, GroupOperationReduce, GroupOperationInclusiveScan, GroupOperationExclusiveScan);
    if (scan->opcode == OpGroupNonUniformBallotBitCount)
        REQUIRE(is_plain || !scan->is_vulkan,
                "its operation must be a reduction or a scan" VUID("OpGroupNonUniformBallotBitCount-04685"));
    else if (scan->count == 3)
        REQUIRE(is_plain, "this operation needs a cluster size or a ballot");
    else
        match_operand(scan, 3,
                      is_plain || operation == GroupOperationClusteredReduce ? ONE_UNSIGNED | CONSTANT
                                                                             : INTEGER | VECTOR_4);
}

enum { VALUES = (NUMBER_OR_BOOLEAN | FACET_ENCODED) | LANES, BALLOT = UNSIGNED | VECTOR_4 };

#define ATOMIC(type, ...) RULE((type, POINTER, MEMORY_SCOPE, SEMANTICS, __VA_ARGS__), .check = check_atomic)
#define IN_SUBGROUP(type, ...) RULE((type, EXECUTION_SCOPE, __VA_ARGS__), .check = check_subgroup)
#define REDUCES(type) RULE((type, EXECUTION_SCOPE, ANY, SAME), .check = check_reduction)

// clang-format off
const Rule *group_rule(uint32_t opcode) {
    switch (opcode) {
    case OpControlBarrier:
        RULE((ANY, EXECUTION_SCOPE, MEMORY_SCOPE, SEMANTICS), .check = check_control_barrier);
    case OpMemoryBarrier:          TYPES(ANY, MEMORY_SCOPE, SEMANTICS);
    case OpMemoryNamedBarrier:     TYPES(ANY, TYPE_OF(OpTypeNamedBarrier), MEMORY_SCOPE, SEMANTICS);
    case OpNamedBarrierInitialize: TYPES(TYPE_OF(OpTypeNamedBarrier), INTEGER_32);
    case OpReadClockKHR:           CHECKED_BY(check_clock, );

    case OpAtomicLoad: case OpAtomicExchange: ATOMIC((INTEGER & FLOAT) | LANES, SAME);
    case OpAtomicStore:                       ATOMIC(ANY, NUMBER | SCALAR);
    case OpAtomicFlagTestAndSet:              ATOMIC(ONE_BOOLEAN, ANY);
    case OpAtomicFlagClear:                   ATOMIC(ANY, ANY);
    case OpAtomicCompareExchange: case OpAtomicCompareExchangeWeak:
        ATOMIC(ONE_INTEGER, SEMANTICS, SAME, SAME);
    case OpAtomicIIncrement: case OpAtomicIDecrement: case OpAtomicIAdd: case OpAtomicISub: case OpAtomicSMin:
    case OpAtomicUMin: case OpAtomicSMax: case OpAtomicUMax: case OpAtomicAnd: case OpAtomicOr:
    case OpAtomicXor:
        ATOMIC(ONE_INTEGER, SAME);
    case OpAtomicFAddEXT: case OpAtomicFMinEXT: case OpAtomicFMaxEXT:
        ATOMIC(FLOATS, SAME);

    case OpGroupNonUniformElect: case OpGroupNonUniformAll: case OpGroupNonUniformAny:
        IN_SUBGROUP(ONE_BOOLEAN, ONE_BOOLEAN);
    case OpGroupNonUniformAllEqual: IN_SUBGROUP(ONE_BOOLEAN, VALUES);
    case OpGroupNonUniformBallot:   IN_SUBGROUP(BALLOT, ONE_BOOLEAN);
    case OpGroupNonUniformQuadSwap: IN_SUBGROUP(VALUES, SAME, ONE_UNSIGNED | CONSTANT);
    case OpGroupNonUniformBroadcast: case OpGroupNonUniformQuadBroadcast:
        RULE((VALUES, EXECUTION_SCOPE, SAME, ONE_UNSIGNED), .check = check_broadcast);
    case OpGroupNonUniformBroadcastFirst: case OpGroupNonUniformShuffle: case OpGroupNonUniformShuffleXor:
    case OpGroupNonUniformShuffleUp: case OpGroupNonUniformShuffleDown: case OpGroupNonUniformRotateKHR:
        IN_SUBGROUP(VALUES, SAME, ONE_UNSIGNED, ONE_UNSIGNED | CONSTANT);
    case OpGroupNonUniformInverseBallot: case OpGroupNonUniformBallotBitExtract:
        IN_SUBGROUP(ONE_BOOLEAN, BALLOT, ONE_UNSIGNED);
    case OpGroupNonUniformBallotFindLSB: case OpGroupNonUniformBallotFindMSB:
        IN_SUBGROUP(ONE_UNSIGNED, BALLOT);
    case OpGroupNonUniformBallotBitCount:
        RULE((ONE_UNSIGNED, EXECUTION_SCOPE, ANY, BALLOT), .check = check_reduction);
    case OpGroupNonUniformIAdd: case OpGroupNonUniformIMul: case OpGroupNonUniformSMin:
    case OpGroupNonUniformSMax: case OpGroupNonUniformBitwiseAnd: case OpGroupNonUniformBitwiseOr:
    case OpGroupNonUniformBitwiseXor:
        REDUCES(INTEGERS);
    case OpGroupNonUniformUMin: case OpGroupNonUniformUMax:
        REDUCES(UNSIGNED | LANES);
    case OpGroupNonUniformFAdd: case OpGroupNonUniformFMul: case OpGroupNonUniformFMin:
    case OpGroupNonUniformFMax:
        REDUCES(FLOATS);
    case OpGroupNonUniformLogicalAnd: case OpGroupNonUniformLogicalOr: case OpGroupNonUniformLogicalXor:
        REDUCES(BOOLEANS);
    case OpGroupNonUniformQuadAllKHR: case OpGroupNonUniformQuadAnyKHR: case OpSubgroupAllKHR:
    case OpSubgroupAnyKHR:
        TYPES(ONE_BOOLEAN, ONE_BOOLEAN);
    case OpSubgroupBallotKHR: TYPES(INTEGERS, ONE_BOOLEAN);
    case OpSubgroupFirstInvocationKHR: case OpSubgroupReadInvocationKHR:
        TYPES(NOT_VOID, SAME, ONE_INTEGER);

    case OpGroupAll: case OpGroupAny: TYPES(ONE_BOOLEAN, INTEGER_32, ONE_BOOLEAN);
    case OpGroupBroadcast:            TYPES(VALUES, INTEGER_32, SAME, INTEGERS);
    case OpGroupIAdd: case OpGroupUMin: case OpGroupSMin: case OpGroupUMax: case OpGroupSMax:
        TYPES(INTEGERS, INTEGER_32, ANY, SAME);
    case OpGroupFAdd: case OpGroupFMin: case OpGroupFMax:
        TYPES(FLOATS, INTEGER_32, ANY, SAME);
    default: return NULL;
    }
}
