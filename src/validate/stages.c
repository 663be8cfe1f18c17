/* The instructions of particular stages: primitives, meshes, fragments and rays. */
#include "validate/scan.h"

/* The rule's detail is the storage class of the last operand, for a caller. */
static void check_payload(Scan *scan) {
    const Id *const payload = id_operand(scan, scan->count - 1);
    const uint32_t own = scan->rule->detail;
    const uint32_t incoming = own == StorageClassRayPayloadKHR ? StorageClassIncomingRayPayloadKHR
                                                               : StorageClassIncomingCallableDataKHR;
    REQUIRE(payload->opcode == OpVariable &&
                (payload->type->storage == own || payload->type->storage == incoming),
            "its last operand must be a variable in %s or %s", enumerant_name(GROUP_STORAGE_CLASS, own),
            enumerant_name(GROUP_STORAGE_CLASS, incoming));
}

static void check_mesh_tasks(Scan *scan) {
    REQUIRE(scan->count == 3 || (id_operand(scan, 3)->opcode == OpVariable &&
                                 operand_type(scan, 3)->storage == StorageClassTaskPayloadWorkgroupEXT),
            "its payload must be a variable in TaskPayloadWorkgroupEXT");
    end_block(scan);
}

static void check_handle(Scan *scan) {
    const Type *const type = operand_type(scan, 0);
    REQUIRE(fits(type, ONE_UNSIGNED | BITS_64) || fits(type, UNSIGNED | VECTOR_2 | BITS_32),
            "its operand must be a 64-bit unsigned integer, or two of 32 bits");
}

#define SCENE TYPE_OF(OpTypeAccelerationStructureKHR)
#define QUERY (POINTER_TO | TYPE_OF(OpTypeRayQueryKHR))
#define RAY FLOAT_32_X3, FLOAT_32, FLOAT_32_X3, FLOAT_32
#define TRACE SCENE, INTEGER_32, INTEGER_32, INTEGER_32, INTEGER_32, INTEGER_32, RAY
#define ONLY_IN(stages, ...) RULE((__VA_ARGS__), .barred = ALL_BUT(stages))
#define ASKS_QUERY(type) TYPES(type, QUERY, INTEGER_32 | CONSTANT)
#define ASKS_HIT(type) ONLY_IN(STAGES_TRACING, type, POINTER)

// clang-format off
const Rule *stage_rule(uint32_t opcode) {
    switch (opcode) {
    case OpEmitVertex: case OpEndPrimitive: case OpEmitStreamVertex: case OpEndStreamPrimitive:
        ONLY_IN(STAGE_GEOMETRY, ANY, ONE_INTEGER | CONSTANT);
    case OpSetMeshOutputsEXT:        ONLY_IN(STAGE_MESH, ANY, UNSIGNED_32, UNSIGNED_32);
    case OpDemoteToHelperInvocation: ONLY_IN(STAGE_FRAGMENT, ANY);
    case OpIsHelperInvocationEXT:    ONLY_IN(STAGE_FRAGMENT, ONE_BOOLEAN);
    case OpBeginInvocationInterlockEXT: case OpEndInvocationInterlockEXT:
        CHECKED_BY(NULL, .barred = ALL_BUT(STAGE_FRAGMENT) | WITHOUT_INTERLOCK);
    case OpEmitMeshTasksEXT:
        RULE((ANY, UNSIGNED_32, UNSIGNED_32, UNSIGNED_32), .check = check_mesh_tasks,
             .barred = ALL_BUT(STAGE_TASK));

    case OpTraceRayKHR:
        RULE((ANY, TRACE), .check = check_payload, .detail = StorageClassRayPayloadKHR,
             .barred = ALL_BUT(STAGES_TRACING));
    case OpExecuteCallableKHR:
        RULE((ANY, UNSIGNED_32), .check = check_payload, .detail = StorageClassCallableDataKHR,
             .barred = ALL_BUT(STAGES_TRACING | STAGE_CALLABLE));
    case OpReportIntersectionKHR: ONLY_IN(STAGE_INTERSECTION, ONE_BOOLEAN, FLOAT_32, UNSIGNED_32);
    case OpIgnoreIntersectionKHR: case OpTerminateRayKHR:
        CHECKED_BY(end_block, .barred = ALL_BUT(STAGE_ANY_HIT));
    case OpConvertUToAccelerationStructureKHR: RULE((SCENE), .check = check_handle);

    case OpRayQueryInitializeKHR: TYPES(ANY, QUERY, SCENE, INTEGER_32, INTEGER_32, RAY);
    case OpRayQueryTerminateKHR: case OpRayQueryConfirmIntersectionKHR:
    case OpRayQueryGenerateIntersectionKHR:
        TYPES(ANY, QUERY, FLOAT_32);
    case OpRayQueryProceedKHR: case OpRayQueryGetIntersectionFrontFaceKHR:
    case OpRayQueryGetIntersectionCandidateAABBOpaqueKHR:
        ASKS_QUERY(ONE_BOOLEAN);
    case OpRayQueryGetIntersectionTypeKHR: case OpRayQueryGetRayFlagsKHR:
    case OpRayQueryGetIntersectionInstanceCustomIndexKHR: case OpRayQueryGetIntersectionInstanceIdKHR:
    case OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR:
    case OpRayQueryGetIntersectionGeometryIndexKHR: case OpRayQueryGetIntersectionPrimitiveIndexKHR:
        ASKS_QUERY(INTEGER_32);
    case OpRayQueryGetRayTMinKHR: case OpRayQueryGetIntersectionTKHR:
        ASKS_QUERY(FLOAT_32);
    case OpRayQueryGetIntersectionBarycentricsKHR:
        ASKS_QUERY(FLOAT_32_X2);
    case OpRayQueryGetIntersectionObjectRayDirectionKHR: case OpRayQueryGetIntersectionObjectRayOriginKHR:
    case OpRayQueryGetWorldRayDirectionKHR: case OpRayQueryGetWorldRayOriginKHR:
        ASKS_QUERY(FLOAT_32_X3);
    case OpRayQueryGetIntersectionObjectToWorldKHR: case OpRayQueryGetIntersectionWorldToObjectKHR:
        ASKS_QUERY(TRANSFORM);
    case OpRayQueryGetIntersectionTriangleVertexPositionsKHR:
        ASKS_QUERY(TYPE_OF(OpTypeArray));

    case OpHitObjectTraceRayEXT: case OpHitObjectTraceRayMotionEXT: case OpHitObjectTraceRayNV:
    case OpHitObjectTraceRayMotionNV:
        RULE((ANY, POINTER, TRACE), .check = check_payload, .detail = StorageClassRayPayloadKHR,
             .barred = ALL_BUT(STAGES_TRACING));
    case OpHitObjectExecuteShaderEXT: case OpHitObjectExecuteShaderNV:
        RULE((ANY, POINTER), .check = check_payload, .detail = StorageClassRayPayloadKHR,
             .barred = ALL_BUT(STAGES_TRACING));
    case OpReorderThreadWithHitObjectEXT: case OpReorderThreadWithHitObjectNV:
        ONLY_IN(STAGE_RAY_GENERATION, ANY, POINTER, INTEGER_32, INTEGER_32);
    case OpReorderThreadWithHintEXT: case OpReorderThreadWithHintNV:
        ONLY_IN(STAGE_RAY_GENERATION, ANY, INTEGER_32, INTEGER_32);
    case OpHitObjectIsEmptyEXT: case OpHitObjectIsHitEXT: case OpHitObjectIsMissEXT:
    case OpHitObjectIsEmptyNV: case OpHitObjectIsHitNV: case OpHitObjectIsMissNV:
        ASKS_HIT(ONE_BOOLEAN);
    default: return NULL;
    }
}
