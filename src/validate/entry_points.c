/* Entry points: their execution modes, and what the functions that they reach may do. */
#include "validate/scan.h"

/* In the order of Stage's bits. */
static const uint32_t models[] = {ExecutionModelVertex,
                                  ExecutionModelTessellationControl,
                                  ExecutionModelTessellationEvaluation,
                                  ExecutionModelGeometry,
                                  ExecutionModelFragment,
                                  ExecutionModelGLCompute,
                                  ExecutionModelKernel,
                                  ExecutionModelTaskNV,
                                  ExecutionModelMeshNV,
                                  ExecutionModelRayGenerationKHR,
                                  ExecutionModelIntersectionKHR,
                                  ExecutionModelAnyHitKHR,
                                  ExecutionModelClosestHitKHR,
                                  ExecutionModelMissKHR,
                                  ExecutionModelCallableKHR,
                                  ExecutionModelTaskEXT,
                                  ExecutionModelMeshEXT};

static uint32_t stage_of(Scan *scan, uint32_t model) {
    for (uint32_t index = 0; index < COUNT_OF(models); index++)
        if (models[index] == model)
            return 1U << index;
    stop_checking(scan, "Spry has no rules for the execution model %u", model);
}

const char *stage_name(uint32_t stage) {
    return enumerant_name(GROUP_EXECUTION_MODEL, models[lowest_one(stage)]);
}

/* ---- Modes ---- */

/* Of each of these groups an entry point has at most one mode. */
typedef enum {
    ORIGIN = 1 << 0,
    DEPTH = 1 << 1,
    INTERLOCK = 1 << 2,
    FRONT_STENCIL = 1 << 3,
    BACK_STENCIL = 1 << 4,
    SPACING = 1 << 5,
    WINDING = 1 << 6,
    INPUT_PRIMITIVE = 1 << 7,
    OUTPUT_PRIMITIVE = 1 << 8,
    VERTEX_COUNT = 1 << 9,
    PRIMITIVE_COUNT = 1 << 10,
    EXCLUSIVE = (1 << 11) - 1,

    SIZES = 1 << 11, /* the workgroup */
    DERIVES = 1 << 12,
    TAKES_IDS = 1 << 13,
    REPEATS = 1 << 14 /* for each type of float */
} ModeTrait;

typedef struct {
    uint32_t stages;
    uint32_t traits;
} Mode;

// clang-format off
static Mode mode_of(uint32_t mode) {
    switch (mode) {
    case ExecutionModeLocalSize:           return (Mode){STAGES_WORKGROUP | STAGE_KERNEL, SIZES};
    case ExecutionModeLocalSizeId:         return (Mode){STAGES_WORKGROUP | STAGE_KERNEL, SIZES | TAKES_IDS};
    case ExecutionModeTileShadingRateQCOM: return (Mode){STAGE_COMPUTE, SIZES};
    case ExecutionModeInvocations:         return (Mode){STAGE_GEOMETRY, 0};
    case ExecutionModeTriangles:
        return (Mode){STAGE_GEOMETRY | STAGES_TESSELLATION, INPUT_PRIMITIVE};
    case ExecutionModePointMode:           return (Mode){STAGES_TESSELLATION, 0};
    case ExecutionModeOutputPoints:        return (Mode){STAGE_GEOMETRY | STAGES_MESH, OUTPUT_PRIMITIVE};
    case ExecutionModeOutputPrimitivesEXT: return (Mode){STAGES_MESH, PRIMITIVE_COUNT};
    case ExecutionModeQuadDerivativesKHR:  return (Mode){STAGE_FRAGMENT | STAGE_COMPUTE, 0};
    case ExecutionModeLocalSizeHintId:     return (Mode){STAGE_KERNEL, TAKES_IDS};
    case ExecutionModeFPFastMathDefault:   return (Mode){ALL_STAGES, TAKES_IDS | REPEATS};
    case ExecutionModeOutputVertices:
        return (Mode){STAGE_GEOMETRY | STAGES_TESSELLATION | STAGES_MESH, VERTEX_COUNT};
    case ExecutionModeInputPoints: case ExecutionModeInputLines: case ExecutionModeInputLinesAdjacency:
    case ExecutionModeInputTrianglesAdjacency:
        return (Mode){STAGE_GEOMETRY, INPUT_PRIMITIVE};
    case ExecutionModeOutputLineStrip: case ExecutionModeOutputTriangleStrip:
        return (Mode){STAGE_GEOMETRY, OUTPUT_PRIMITIVE};
    case ExecutionModeOutputLinesEXT: case ExecutionModeOutputTrianglesEXT:
        return (Mode){STAGES_MESH, OUTPUT_PRIMITIVE};
    case ExecutionModeQuads: case ExecutionModeIsolines:
        return (Mode){STAGES_TESSELLATION, INPUT_PRIMITIVE};
    case ExecutionModeSpacingEqual: case ExecutionModeSpacingFractionalEven:
    case ExecutionModeSpacingFractionalOdd:
        return (Mode){STAGES_TESSELLATION, SPACING};
    case ExecutionModeVertexOrderCw: case ExecutionModeVertexOrderCcw:
        return (Mode){STAGES_TESSELLATION, WINDING};
    case ExecutionModeOriginUpperLeft: case ExecutionModeOriginLowerLeft:
        return (Mode){STAGE_FRAGMENT, ORIGIN};
    case ExecutionModeDepthGreater: case ExecutionModeDepthLess: case ExecutionModeDepthUnchanged:
        return (Mode){STAGE_FRAGMENT, DEPTH};
    case ExecutionModePixelInterlockOrderedEXT: case ExecutionModePixelInterlockUnorderedEXT:
    case ExecutionModeSampleInterlockOrderedEXT: case ExecutionModeSampleInterlockUnorderedEXT:
    case ExecutionModeShadingRateInterlockOrderedEXT: case ExecutionModeShadingRateInterlockUnorderedEXT:
        return (Mode){STAGE_FRAGMENT, INTERLOCK};
    case ExecutionModeStencilRefUnchangedFrontAMD: case ExecutionModeStencilRefGreaterFrontAMD:
    case ExecutionModeStencilRefLessFrontAMD:
        return (Mode){STAGE_FRAGMENT, FRONT_STENCIL};
    case ExecutionModeStencilRefUnchangedBackAMD: case ExecutionModeStencilRefGreaterBackAMD:
    case ExecutionModeStencilRefLessBackAMD:
        return (Mode){STAGE_FRAGMENT, BACK_STENCIL};
    case ExecutionModePixelCenterInteger: case ExecutionModeEarlyFragmentTests:
    case ExecutionModeDepthReplacing: case ExecutionModeStencilRefReplacingEXT:
    case ExecutionModeNonCoherentColorAttachmentReadEXT: case ExecutionModeNonCoherentDepthAttachmentReadEXT:
    case ExecutionModeNonCoherentStencilAttachmentReadEXT: case ExecutionModePostDepthCoverage:
    case ExecutionModeEarlyAndLateFragmentTestsAMD: case ExecutionModeRequireFullQuadsKHR:
        return (Mode){STAGE_FRAGMENT, 0};
    case ExecutionModeLocalSizeHint: case ExecutionModeVecTypeHint: case ExecutionModeContractionOff:
        return (Mode){STAGE_KERNEL, 0};
    case ExecutionModeDerivativeGroupQuadsKHR: case ExecutionModeDerivativeGroupLinearKHR:
        return (Mode){ALL_STAGES, DERIVES};
    case ExecutionModeSubgroupsPerWorkgroupId: case ExecutionModeMaximumRegistersIdINTEL:
    case ExecutionModeIsApiEntryAMDX: case ExecutionModeMaxNodeRecursionAMDX:
    case ExecutionModeMaxNumWorkgroupsAMDX: case ExecutionModeShaderIndexAMDX:
    case ExecutionModeSharesInputWithAMDX: case ExecutionModeStaticNumWorkgroupsAMDX:
        return (Mode){ALL_STAGES, TAKES_IDS};
    case ExecutionModeDenormPreserve: case ExecutionModeDenormFlushToZero:
    case ExecutionModeSignedZeroInfNanPreserve: case ExecutionModeRoundingModeRTE:
    case ExecutionModeRoundingModeRTZ: case ExecutionModeRoundingModeRTPINTEL:
    case ExecutionModeRoundingModeRTNINTEL: case ExecutionModeFloatingPointModeALTINTEL:
    case ExecutionModeFloatingPointModeIEEEINTEL:
        return (Mode){ALL_STAGES, REPEATS};
    default:
        return (Mode){ALL_STAGES, 0};
    }
}
// clang-format on

const uint32_t *find_mode(Scan *scan, const Routine *routine, uint32_t mode) {
    spend(scan, routine->modes.count);
    for (uint32_t index = 0; index < routine->modes.count; index++)
        if (routine->modes.items[index][2] == mode)
            return routine->modes.items[index];
    return NULL;
}

static void check_mode_operands(Scan *scan, uint32_t mode) {
    if (mode == ExecutionModeFPFastMathDefault) {
        match_type(scan, named_type(scan, 2), ANY_FLOAT | SCALAR, "its type", "");
        match_operand(scan, 3, INTEGER_32 | CONSTANT);
        return;
    }
    for (uint32_t index = 2; scan->opcode == OpExecutionModeId && index < scan->count; index++)
        match_operand(scan, index, CONSTANT);
    REQUIRE(mode != ExecutionModeLocalSizeId || relaxes(scan, RELAX_LOCAL_SIZE_ID),
            "before Vulkan 1.3, LocalSizeId needs --allow-localsizeid");
    if (!scan->is_vulkan)
        return;
    REQUIRE(mode != ExecutionModeOriginLowerLeft, "Vulkan does not have it" VUID("OriginLowerLeft-04653"));
    REQUIRE(mode != ExecutionModePixelCenterInteger,
            "Vulkan does not have it" VUID("PixelCenterInteger-04654"));
    if (has_capability(scan, CapabilityMeshShadingEXT) &&
        (mode_of(mode).traits & (VERTEX_COUNT | PRIMITIVE_COUNT)))
        REQUIRE(scan->operands[2], "a mesh cannot be empty%s",
                mode == ExecutionModeOutputVertices ? VUID("MeshEXT-07330") : VUID("MeshEXT-07331"));
}

static void attach_mode(Scan *scan) {
    const Id *const id = id_operand(scan, 0);
    REQUIRE(id->opcode == OpFunction && id->routine->stages, "it must name an entry point");
    Routine *const routine = id->routine;
    const Mode mode = mode_of(scan->operands[1]);
    REQUIRE((scan->opcode == OpExecutionModeId) == !!(mode.traits & TAKES_IDS),
            "OpExecutionModeId is for the modes that take ids, and only for those");
    REQUIRE(!(routine->stages & ~mode.stages), "the stage %s does not have this mode",
            stage_name(routine->stages & ~mode.stages));
    spend(scan, routine->modes.count);
    for (uint32_t index = 0; index < routine->modes.count; index++) {
        const uint32_t *const other = routine->modes.items[index];
        const bool is_same =
            other[2] == scan->operands[1] && (!(mode.traits & REPEATS) || other[3] == scan->operands[2]);
        REQUIRE(!is_same && !(mode_of(other[2]).traits & mode.traits & EXCLUSIVE),
                "the entry point already has the mode %s", enumerant_name(GROUP_EXECUTION_MODE, other[2]));
    }
    check_mode_operands(scan, scan->operands[1]);
    PUSH(scan->context, routine->modes, scan->instruction);
    routine->mode_traits |= mode.traits;
}

static void check_workgroup_size(Scan *scan, const Routine *routine) {
    const uint32_t *const size = find_mode(scan, routine, ExecutionModeLocalSize);
    if (!size || scan->has_workgroup_size)
        return;
    REQUIRE(size[3] && size[4] && size[5], "its workgroup cannot be empty");
    REQUIRE((size[3] | size[4]) % 2 == 0 || !find_mode(scan, routine, ExecutionModeDerivativeGroupQuadsKHR),
            "quads need a workgroup of even width and height" VUID("DerivativeGroupQuadsKHR-10151"));
    REQUIRE(size[3] * size[4] * size[5] % 4 == 0 ||
                !find_mode(scan, routine, ExecutionModeDerivativeGroupLinearKHR),
            "derivatives need a multiple of four invocations" VUID("DerivativeGroupLinearKHR-10152"));
}

static void require_modes(Scan *scan, const Routine *routine, uint32_t stage) {
    const uint32_t missing = ~routine->mode_traits;
    REQUIRE(stage != STAGE_FRAGMENT || !(missing & ORIGIN), "it needs OriginUpperLeft or OriginLowerLeft");
    REQUIRE(stage != STAGE_GEOMETRY || !(missing & (INPUT_PRIMITIVE | OUTPUT_PRIMITIVE)),
            "it needs modes for its input and output primitives");
    REQUIRE(stage != STAGE_MESH || !(missing & (OUTPUT_PRIMITIVE | VERTEX_COUNT | PRIMITIVE_COUNT)),
            "it needs OutputVertices, OutputPrimitivesEXT and a mode for its primitive");
    REQUIRE(!scan->is_vulkan || !(stage & STAGES_WORKGROUP) || !(missing & SIZES) || scan->has_workgroup_size,
            "it needs LocalSize, LocalSizeId or a WorkgroupSize" VUID("None-10685"));
    check_workgroup_size(scan, routine);
}

/* ---- What an entry point reaches ---- */

typedef struct {
    const Routine *entry;
    uint32_t stage;
    uint32_t lacks; /* WITHOUT_ bits */
    uint32_t mark;  /* on the listed variables and the functions reached; the next is on the variables used */
    uint32_t push_constant_count;
} Reach;

static void check_global_use(Scan *scan, Reach *reach, Id *variable) {
    if (variable->mark == reach->mark + 1)
        return;
    const uint32_t storage = variable->type->storage;
    REQUIRE(variable->mark == reach->mark ||
                (scan->version < 4 && storage != StorageClassInput && storage != StorageClassOutput),
            "it uses a variable that its entry point does not list");
    variable->mark = reach->mark + 1;
    check_storage_use(scan, variable, reach->stage);
    if (!scan->is_vulkan)
        return;
    reach->push_constant_count += storage == StorageClassPushConstant;
    REQUIRE(reach->push_constant_count <= 1 || has_capability(scan, CapabilityPushConstantBanksNV),
            "an entry point can use only one block of push constants" VUID("OpEntryPoint-06674"));
    if (storage == StorageClassInput || storage == StorageClassOutput)
        check_built_ins(scan, variable, reach->entry, reach->stage);
}

static void check_reached(Scan *scan, Reach *reach, Routine *routine) {
    routine->mark = reach->mark;
    routine->next_call = 0;
    spend(scan, 1 + routine->bars.count + routine->globals.count + routine->calls.count);
    for (uint32_t index = 0; index < routine->bars.count; index++) {
        const Bar bar = routine->bars.items[index];
        scan->instruction = bar.instruction;
        REQUIRE(!(bar.stages & reach->stage), "it cannot be used so in the stage %s%s",
                stage_name(reach->stage), bar.vuid);
        REQUIRE(!(bar.stages & reach->lacks), "its entry point needs a mode for %s",
                bar.stages & WITHOUT_INTERLOCK ? "interlocks" : "derivative groups");
    }
    for (uint32_t index = 0; index < routine->globals.count; index++) {
        scan->instruction = routine->globals.items[index].instruction;
        check_global_use(scan, reach, routine->globals.items[index].id);
    }
}

static void walk_calls(Scan *scan, Reach *reach, Routine *entry) {
    check_reached(scan, reach, entry);
    for (Routine *routine = entry; routine;) {
        if (routine->next_call == routine->calls.count) {
            routine->next_call++; /* which says that it has returned */
            routine = routine->caller;
            continue;
        }
        const Use call = routine->calls.items[routine->next_call++];
        Routine *const callee = call.id->routine;
        if (callee->mark != reach->mark) {
            check_reached(scan, reach, callee);
            callee->caller = routine;
            routine = callee;
        } else {
            scan->instruction = call.instruction;
            REQUIRE(!scan->is_vulkan || callee->next_call > callee->calls.count,
                    "a function cannot call itself, directly or through others" VUID("None-04634"));
        }
    }
}

void check_entry_points(Scan *scan) {
    scan->instruction = NULL;
    REQUIRE(scan->entry_points.count || has_capability(scan, CapabilityLinkage),
            "it needs an OpEntryPoint, or the capability Linkage");
    NameTable names = {0};
    uint32_t all_stages = 0;
    for (uint32_t index = 0; index < scan->entry_points.count; index++) {
        revisit(scan, scan->entry_points.items[index]);
        Routine *const routine = id_operand(scan, 1)->routine;
        const uint32_t stage = stage_of(scan, scan->operands[0]);
        const uint32_t name_size = string_word_count(&scan->operands[2], scan->count - 2);
        if (scan->entry_points.count > 1) {
            const Span name = {(const char *)&scan->operands[2], name_size * (uint32_t)sizeof(uint32_t)};
            uint32_t *const stages = name_table_entry(scan->context, &names, name);
            REQUIRE(!(*stages & stage), "another entry point has the same name and stage");
            *stages |= stage;
        }
        all_stages |= stage;
        REQUIRE(!(all_stages & (STAGE_TASK | STAGE_MESH)) || !(all_stages & (STAGE_TASK_NV | STAGE_MESH_NV)),
                "the mesh stages of NV and of EXT cannot be mixed" VUID("MeshEXT-07102"));
        require_modes(scan, routine, stage);
        Reach reach = {.entry = routine, .stage = stage, .mark = scan->mark + 1};
        scan->mark += 2;
        reach.lacks |=
            (stage & STAGES_WORKGROUP) && !(routine->mode_traits & DERIVES) ? WITHOUT_DERIVATIVES : 0;
        reach.lacks |= routine->mode_traits & INTERLOCK ? 0 : WITHOUT_INTERLOCK;
        check_interface(scan, 2 + name_size, stage, reach.mark);
        walk_calls(scan, &reach, routine);
    }
}

static void attach_entry_point(Scan *scan) {
    const Id *const id = id_operand(scan, 1);
    REQUIRE(id->opcode == OpFunction, "it must name a function");
    const Type *const type = id->routine->type;
    const uint32_t stage = stage_of(scan, scan->operands[0]);
    REQUIRE(type->element->opcode == OpTypeVoid && (stage == STAGE_KERNEL || !type->length),
            "an entry point returns nothing, and only a kernel has parameters" VUID("None-04633"));
    id->routine->stages |= stage;
}

static void note_entry_point(Scan *scan) {
    PUSH(scan->context, scan->entry_points, scan->instruction);
    postpone(scan, attach_entry_point);
}

static void note_mode(Scan *scan) {
    postpone(scan, attach_mode);
}

// clang-format off
const Rule *entry_point_rule(uint32_t opcode) {
    switch (opcode) {
    case OpEntryPoint:      CHECKED_BY(note_entry_point, .places = IN_ENTRY_POINTS, .accepts = ANY_ID);
    case OpExecutionMode:
    case OpExecutionModeId: CHECKED_BY(note_mode, .places = IN_MODES, .accepts = ANY_ID);
    default:                return NULL;
    }
}
