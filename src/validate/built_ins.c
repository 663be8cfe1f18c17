/* The chapter "Built-In Variables" of Vulkan's specification. */
#include "validate/scan.h"

#include <stdio.h>

enum {
    IN_ARRAY = 1 << 0,   /* the type is that of an array's element */
    PER_VERTEX = 1 << 1, /* a variable may be an array of these, and its type counts only where it is used */
    PER_PRIMITIVE = 1 << 2, /* in a mesh shader */
    PER_PATCH = 1 << 3
};

typedef struct {
    uint32_t built_in;
    uint32_t type; /* a Pattern */
    uint32_t input_stages, output_stages;
    /* The numbers of the VUIDs for a wrong stage, input, output and type; 0 for none. */
    uint16_t stage_rule, input_rule, output_rule, type_rule;
    uint8_t traits;
    uint8_t length; /* of the array; 0 for any */
} BuiltInRule;

enum {
    INTEGER_32_X2 = INTEGER | VECTOR_2 | BITS_32,
    INTEGER_32_X3 = INTEGER | VECTOR_3 | BITS_32,
    INTEGER_32_X4 = INTEGER | VECTOR_4 | BITS_32,
    AFTER_VERTEX = STAGES_TESSELLATION | STAGE_GEOMETRY,
    BEFORE_FRAGMENT = STAGE_VERTEX | AFTER_VERTEX | STAGES_MESH,
    LAYERING = BEFORE_FRAGMENT & ~STAGE_CONTROL,
    IN_FLIGHT = STAGES_HIT | STAGE_MISS,
    SHADING_HITS = STAGE_ANY_HIT | STAGE_CLOSEST_HIT
};

// clang-format off
/* Most built-ins go one way, and have three VUIDs in a row. */
#define INPUT(name, type, stages, vuid) {BuiltIn##name, type, stages, 0, vuid, 0, vuid + 1, vuid + 2, 0, 0}
#define OUTPUT(name, type, stages, vuid) {BuiltIn##name, type, 0, stages, vuid, vuid + 1, 0, vuid + 2, 0, 0}
#define EVERYWHERE(name, type, vuid) {BuiltIn##name, type, ALL_STAGES, 0, 0, 0, vuid, vuid + 1, 0, 0}
#define UNNUMBERED(name) {BuiltIn##name, INTEGER_32, ALL_STAGES, 0, 0, 0, 0, 0, 0, 0}

static const BuiltInRule rules[] = {
    {BuiltInPosition, FLOAT_32_X4, AFTER_VERTEX, BEFORE_FRAGMENT, 4318, 4319, 4320, 4321, PER_VERTEX, 0},
    {BuiltInPointSize, FLOAT_32, AFTER_VERTEX | STAGES_MESH, BEFORE_FRAGMENT, 4314, 4315, 4316, 4317,
     PER_VERTEX, 0},
    {BuiltInClipDistance, FLOAT_32, AFTER_VERTEX | STAGE_FRAGMENT, BEFORE_FRAGMENT, 4187, 4188, 4189, 4191,
     PER_VERTEX | IN_ARRAY, 0},
    {BuiltInCullDistance, FLOAT_32, AFTER_VERTEX | STAGE_FRAGMENT, BEFORE_FRAGMENT, 4196, 4197, 4198, 4200,
     PER_VERTEX | IN_ARRAY, 0},
    INPUT(GlobalInvocationId, INTEGER_32_X3, STAGES_WORKGROUP, 4236),
    INPUT(LocalInvocationId, INTEGER_32_X3, STAGES_WORKGROUP, 4281),
    INPUT(WorkgroupId, INTEGER_32_X3, STAGES_WORKGROUP, 4422),
    INPUT(NumWorkgroups, INTEGER_32_X3, STAGES_WORKGROUP, 4296),
    INPUT(LocalInvocationIndex, INTEGER_32, STAGES_WORKGROUP, 4284),
    INPUT(NumSubgroups, INTEGER_32, STAGES_WORKGROUP, 4293),
    INPUT(SubgroupId, INTEGER_32, STAGES_WORKGROUP, 4367),
    EVERYWHERE(SubgroupLocalInvocationId, INTEGER_32, 4380),
    EVERYWHERE(SubgroupSize, INTEGER_32, 4382),
    EVERYWHERE(SubgroupEqMask, INTEGER_32_X4, 4370),
    EVERYWHERE(SubgroupGeMask, INTEGER_32_X4, 4372),
    EVERYWHERE(SubgroupGtMask, INTEGER_32_X4, 4374),
    EVERYWHERE(SubgroupLeMask, INTEGER_32_X4, 4376),
    EVERYWHERE(SubgroupLtMask, INTEGER_32_X4, 4378),
    EVERYWHERE(DeviceIndex, INTEGER_32, 4205),
    UNNUMBERED(WarpsPerSMNV), UNNUMBERED(SMCountNV), UNNUMBERED(WarpIDNV), UNNUMBERED(SMIDNV),
    UNNUMBERED(CoreIDARM), UNNUMBERED(CoreCountARM), UNNUMBERED(CoreMaxIDARM), UNNUMBERED(WarpIDARM),
    UNNUMBERED(WarpMaxIDARM),
    INPUT(ViewIndex, INTEGER_32, ALL_BUT(STAGE_COMPUTE), 4401),

    INPUT(VertexIndex, INTEGER_32, STAGE_VERTEX, 4398),
    INPUT(InstanceIndex, INTEGER_32, STAGE_VERTEX, 4263),
    INPUT(BaseInstance, INTEGER_32, STAGE_VERTEX, 4181),
    INPUT(BaseVertex, INTEGER_32, STAGE_VERTEX, 4184),
    INPUT(DrawIndex, INTEGER_32, STAGE_VERTEX | (STAGES_WORKGROUP & ~STAGE_COMPUTE), 4207),
    INPUT(InvocationId, INTEGER_32, STAGE_CONTROL | STAGE_GEOMETRY, 4257),
    INPUT(PatchVertices, INTEGER_32, STAGES_TESSELLATION, 4308),
    INPUT(TessCoord, FLOAT_32_X3, STAGE_EVALUATION, 4387),
    {BuiltInTessLevelOuter, FLOAT_32, STAGE_EVALUATION, STAGE_CONTROL, 4390, 4391, 4392, 4393,
     IN_ARRAY | PER_PATCH, 4},
    {BuiltInTessLevelInner, FLOAT_32, STAGE_EVALUATION, STAGE_CONTROL, 4394, 4395, 4396, 4397,
     IN_ARRAY | PER_PATCH, 2},
    {BuiltInPrimitiveId, INTEGER_32, AFTER_VERTEX | STAGE_FRAGMENT | STAGES_HIT | STAGES_MESH,
     STAGE_GEOMETRY | STAGES_MESH, 4330, 0, 4334, 4337, PER_VERTEX | PER_PRIMITIVE, 0},
    {BuiltInLayer, INTEGER_32, STAGE_FRAGMENT, LAYERING, 4272, 4274, 4275, 4276, PER_VERTEX | PER_PRIMITIVE,
     0},
    {BuiltInViewportIndex, INTEGER_32, STAGE_FRAGMENT, LAYERING, 4404, 4406, 4407, 4408,
     PER_VERTEX | PER_PRIMITIVE, 0},
    {BuiltInPrimitiveShadingRateKHR, INTEGER_32, 0, STAGE_VERTEX | STAGE_GEOMETRY | STAGES_MESH, 4484, 4485,
     0, 4486,
     PER_VERTEX | PER_PRIMITIVE, 0},
    {BuiltInCullPrimitiveEXT, ONE_BOOLEAN, 0, STAGE_MESH, 7034, 7035, 0, 7036, PER_VERTEX | PER_PRIMITIVE, 0},
    {BuiltInPrimitivePointIndicesEXT, INTEGER_32, 0, STAGE_MESH, 7041, 7043, 0, 7044, IN_ARRAY, 0},
    {BuiltInPrimitiveLineIndicesEXT, INTEGER_32_X2, 0, STAGE_MESH, 7047, 7049, 0, 7050, IN_ARRAY, 0},
    {BuiltInPrimitiveTriangleIndicesEXT, INTEGER_32_X3, 0, STAGE_MESH, 7053, 7055, 0, 7056, IN_ARRAY, 0},

    INPUT(FragCoord, FLOAT_32_X4, STAGE_FRAGMENT, 4210),
    INPUT(FrontFacing, ONE_BOOLEAN, STAGE_FRAGMENT, 4229),
    INPUT(HelperInvocation, ONE_BOOLEAN, STAGE_FRAGMENT, 4239),
    INPUT(PointCoord, FLOAT_32_X2, STAGE_FRAGMENT, 4311),
    INPUT(SampleId, INTEGER_32, STAGE_FRAGMENT, 4354),
    INPUT(SamplePosition, FLOAT_32_X2, STAGE_FRAGMENT, 4360),
    INPUT(FragInvocationCountEXT, INTEGER_32, STAGE_FRAGMENT, 4217),
    INPUT(FragSizeEXT, INTEGER_32_X2, STAGE_FRAGMENT, 4220),
    INPUT(FullyCoveredEXT, ONE_BOOLEAN, STAGE_FRAGMENT, 4232),
    INPUT(BaryCoordKHR, FLOAT_32_X3, STAGE_FRAGMENT, 4154),
    INPUT(BaryCoordNoPerspKHR, FLOAT_32_X3, STAGE_FRAGMENT, 4160),
    INPUT(ShadingRateKHR, INTEGER_32, STAGE_FRAGMENT, 4490),
    OUTPUT(FragDepth, FLOAT_32, STAGE_FRAGMENT, 4213),
    OUTPUT(FragStencilRefEXT, ONE_INTEGER, STAGE_FRAGMENT, 4223),
    {BuiltInSampleMask, INTEGER_32, STAGE_FRAGMENT, STAGE_FRAGMENT, 4357, 4358, 4358, 4359, IN_ARRAY, 0},

    INPUT(LaunchIdKHR, INTEGER_32_X3, STAGES_RAY, 4266),
    INPUT(LaunchSizeKHR, INTEGER_32_X3, STAGES_RAY, 4269),
    INPUT(WorldRayOriginKHR, FLOAT_32_X3, IN_FLIGHT, 4431),
    INPUT(WorldRayDirectionKHR, FLOAT_32_X3, IN_FLIGHT, 4428),
    INPUT(RayTminKHR, FLOAT_32, IN_FLIGHT, 4351),
    INPUT(RayTmaxKHR, FLOAT_32, IN_FLIGHT, 4348),
    INPUT(IncomingRayFlagsKHR, INTEGER_32, IN_FLIGHT, 4248),
    INPUT(CullMaskKHR, INTEGER_32, IN_FLIGHT, 6735),
    INPUT(InstanceId, INTEGER_32, STAGES_HIT, 4254),
    INPUT(InstanceCustomIndexKHR, INTEGER_32, STAGES_HIT, 4251),
    INPUT(RayGeometryIndexKHR, INTEGER_32, STAGES_HIT, 4345),
    INPUT(ObjectRayOriginKHR, FLOAT_32_X3, STAGES_HIT, 4302),
    INPUT(ObjectRayDirectionKHR, FLOAT_32_X3, STAGES_HIT, 4299),
    INPUT(ObjectToWorldKHR, TRANSFORM, STAGES_HIT, 4305),
    INPUT(WorldToObjectKHR, TRANSFORM, STAGES_HIT, 4434),
    INPUT(HitKindKHR, INTEGER_32, SHADING_HITS, 4242),
    INPUT(HitTNV, FLOAT_32, SHADING_HITS, 4245),
    {BuiltInHitTriangleVertexPositionsKHR, FLOAT_32_X3, SHADING_HITS, 0, 8747, 0, 8748, 8749, IN_ARRAY, 3},
};
// clang-format on

/* One built-in of a variable, which is the whole of it or a member of its block. */
typedef struct {
    Scan *scan;
    const Id *variable;
    const BuiltInRule *rule;
    const Notes *notes;
    Type *type;
    const Routine *entry;
    uint32_t stage; /* 0 at the definition */
} Subject;

static const char *name_of(const Subject *subject) {
    return enumerant_name(GROUP_BUILT_IN, subject->rule->built_in);
}

static const char *vuid_of(const Subject *subject, uint32_t number) {
    Text text = {0};
    if (number)
        text_print(subject->scan->context, &text, " [VUID-%s-%s-%05u]", name_of(subject), name_of(subject),
                   number);
    return number ? text.items : "";
}

static void check_type(const Subject *subject) {
    Scan *const scan = subject->scan;
    const BuiltInRule *const rule = subject->rule;
    const bool is_in_array = rule->traits & IN_ARRAY;
    const Type *type = subject->type;
    if ((rule->traits & PER_VERTEX) && type == subject->variable->declared && type->opcode == OpTypeArray &&
        (!is_in_array || type->element->opcode == OpTypeArray))
        type = type->element;
    if (is_in_array) {
        REQUIRE(type->opcode == OpTypeArray && (!rule->length || type->length == rule->length),
                "%s must be an array%s%s", name_of(subject), rule->length ? " of its fixed length" : "",
                vuid_of(subject, rule->type_rule));
        type = type->element;
    }
    if (fits(type, rule->type))
        return;
    char what[64];
    snprintf(what, sizeof what, "%s%s", is_in_array ? "an element of " : "", name_of(subject));
    match_type(scan, type, rule->type, what, vuid_of(subject, rule->type_rule));
}

static void check_direction(const Subject *subject, uint32_t stages) {
    Scan *const scan = subject->scan;
    const BuiltInRule *const rule = subject->rule;
    const uint32_t storage = subject->variable->type->storage;
    const uint32_t allowed = storage == StorageClassInput    ? rule->input_stages
                             : storage == StorageClassOutput ? rule->output_stages
                                                             : 0;
    const uint32_t number =
        storage == StorageClassInput || !rule->input_stages ? rule->input_rule : rule->output_rule;
    REQUIRE(allowed & stages, "%s cannot be in the storage class %s here%s", name_of(subject),
            enumerant_name(GROUP_STORAGE_CLASS, storage), vuid_of(subject, number));
}

static void check_definition(const Subject *subject) {
    Scan *const scan = subject->scan;
    check_direction(subject, ALL_STAGES);
    if (!(subject->rule->traits & PER_VERTEX))
        check_type(subject);
    REQUIRE(!(subject->rule->traits & PER_PATCH) || subject->notes != subject->variable->notes ||
                is_noted(subject->notes, DecorationPatch),
            "%s must be decorated with Patch" VUID("TessLevelInner-10880"), name_of(subject));
}

static void check_mesh_output(const Subject *subject) {
    Scan *const scan = subject->scan;
    const uint32_t built_in = subject->rule->built_in;
    const uint32_t mode = built_in == BuiltInPrimitivePointIndicesEXT      ? ExecutionModeOutputPoints
                          : built_in == BuiltInPrimitiveLineIndicesEXT     ? ExecutionModeOutputLinesEXT
                          : built_in == BuiltInPrimitiveTriangleIndicesEXT ? ExecutionModeOutputTrianglesEXT
                                                                           : 0;
    if (!mode && !(subject->rule->traits & PER_PRIMITIVE))
        return;
    REQUIRE(!mode || find_mode(scan, subject->entry, mode), "%s needs the mode %s%s", name_of(subject),
            enumerant_name(GROUP_EXECUTION_MODE, mode), vuid_of(subject, subject->rule->stage_rule + 1U));
    const uint32_t length = subject->variable->declared->length;
    REQUIRE(!length || length == find_mode(scan, subject->entry, ExecutionModeOutputPrimitivesEXT)[3],
            "%s must be in an array with an element for each primitive", name_of(subject));
}

static void check_use(const Subject *subject) {
    Scan *const scan = subject->scan;
    const BuiltInRule *const rule = subject->rule;
    REQUIRE((rule->input_stages | rule->output_stages) & subject->stage, "the stage %s does not have %s%s",
            stage_name(subject->stage), name_of(subject), vuid_of(subject, rule->stage_rule));
    check_direction(subject, subject->stage);
    if (rule->traits & PER_VERTEX)
        check_type(subject);
    if (subject->stage == STAGE_MESH)
        check_mesh_output(subject);
    REQUIRE(rule->built_in != BuiltInFragDepth ||
                find_mode(scan, subject->entry, ExecutionModeDepthReplacing),
            "FragDepth needs the mode DepthReplacing%s", vuid_of(subject, 4216));
    const bool is_layer = rule->built_in == BuiltInLayer;
    if ((is_layer || rule->built_in == BuiltInViewportIndex) &&
        (subject->stage & (STAGE_VERTEX | STAGE_EVALUATION)))
        REQUIRE(has_capability(scan, CapabilityShaderViewportIndexLayerEXT) ||
                    has_capability(scan, is_layer ? CapabilityShaderLayer : CapabilityShaderViewportIndex),
                "in this stage %s needs a capability of its own%s", name_of(subject),
                vuid_of(subject, rule->stage_rule + 1U));
}

static void visit(Subject subject, const Notes *notes, Type *type) {
    Scan *const scan = subject.scan;
    REQUIRE(notes->built_in != BuiltInVertexId, "Vulkan has VertexIndex, and no VertexId");
    subject.notes = notes;
    subject.type = type;
    for (subject.rule = rules; subject.rule < rules + COUNT_OF(rules); subject.rule++) {
        if (subject.rule->built_in == notes->built_in) {
            (subject.stage ? check_use : check_definition)(&subject);
            return;
        }
    }
}

void check_built_ins(Scan *scan, const Id *variable, const Routine *entry, uint32_t stage) {
    const Subject subject = {.scan = scan, .variable = variable, .entry = entry, .stage = stage};
    if (is_noted(variable->notes, DecorationBuiltIn))
        visit(subject, variable->notes, variable->declared);
    if (!(variable->declared->holds & HOLDS_BUILT_IN))
        return;
    const Type *const block = without_arrays(variable->declared);
    spend(scan, block->length + variable->declared->depth);
    for (uint32_t index = 0; index < block->length; index++)
        if (is_noted(&block->members[index].notes, DecorationBuiltIn))
            visit(subject, &block->members[index].notes, block->members[index].type);
}
