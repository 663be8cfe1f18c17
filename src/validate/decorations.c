/* Decorations. They come before their targets, so each is noted at once, and held to its target at the end.
 */
#include "validate/scan.h"

uint64_t extended_decoration_bit(uint32_t decoration) {
    static const uint32_t known[] = {DecorationPerPrimitiveEXT,  DecorationPerVertexKHR,
                                     DecorationRestrictPointer,  DecorationAliasedPointer,
                                     DecorationArrayStrideIdEXT, DecorationOffsetIdEXT,
                                     DecorationNonUniform};
    for (uint32_t index = 0; index < COUNT_OF(known); index++)
        if (known[index] == decoration)
            return (uint64_t)1 << (CORE_DECORATION_COUNT + index);
    return 0;
}

typedef enum {
    ON_MEMBER = 1 << 0,
    ON_VARIABLE = 1 << 1,
    ON_POINTER_PARAMETER = 1 << 2, /* or on another declaration of memory that is no variable */
    ON_STRUCT = 1 << 3,
    ON_STRIDED_TYPE = 1 << 4,
    ON_OTHER_TYPE = 1 << 5,
    ON_SPEC_SCALAR = 1 << 6,
    ON_OTHER_CONSTANT = 1 << 7,
    ON_OTHER_VALUE = 1 << 8,
    ON_OTHER_ID = 1 << 9,
    ON_MEMORY = ON_VARIABLE | ON_POINTER_PARAMETER,
    ON_VALUE = ON_MEMORY | ON_SPEC_SCALAR | ON_OTHER_CONSTANT | ON_OTHER_VALUE,
    ON_ID = (1 << 10) - 1 - ON_MEMBER,
    WITH_IDS = 1 << 10 /* as its parameters */
} Target;

typedef struct {
    uint32_t targets;
    uint32_t rival; /* which cannot be on the same target; 0 for none */
} Usage;

// clang-format off
static Usage usage_of(uint32_t decoration) {
    switch (decoration) {
    case DecorationRelaxedPrecision: return (Usage){ON_MEMBER | ON_VALUE | ON_OTHER_ID, 0};
    case DecorationSpecId:           return (Usage){ON_SPEC_SCALAR, 0};
    case DecorationBlock:            return (Usage){ON_STRUCT, DecorationBufferBlock};
    case DecorationBufferBlock:      return (Usage){ON_STRUCT, DecorationBlock};
    case DecorationRowMajor:         return (Usage){ON_MEMBER, DecorationColMajor};
    case DecorationColMajor:         return (Usage){ON_MEMBER, DecorationRowMajor};
    case DecorationMatrixStride:     return (Usage){ON_MEMBER, 0};
    case DecorationArrayStride:      return (Usage){ON_STRIDED_TYPE, 0};
    case DecorationBuiltIn:
        return (Usage){ON_MEMBER | ON_VARIABLE | ON_SPEC_SCALAR | ON_OTHER_CONSTANT, 0};
    case DecorationRestrict:         return (Usage){ON_MEMBER | ON_MEMORY, DecorationAliased};
    case DecorationAliased:          return (Usage){ON_MEMORY, DecorationRestrict};
    case DecorationRestrictPointer:  return (Usage){ON_MEMORY, DecorationAliasedPointer};
    case DecorationAliasedPointer:   return (Usage){ON_MEMORY, DecorationRestrictPointer};
    case DecorationFPFastMathMode:   return (Usage){ON_ID, DecorationNoContraction};
    case DecorationNoContraction:    return (Usage){ON_ID, DecorationFPFastMathMode};
    case DecorationUniform:          return (Usage){ON_VALUE, 0};
    case DecorationUniformId:        return (Usage){ON_VALUE | WITH_IDS, 0};
    case DecorationOffsetIdEXT:      return (Usage){ON_MEMBER | WITH_IDS, DecorationOffset};
    case DecorationArrayStrideIdEXT: return (Usage){ON_STRIDED_TYPE | WITH_IDS, 0};
    case DecorationGLSLShared: case DecorationGLSLPacked: case DecorationCPacked:
        return (Usage){ON_STRUCT, 0};
    case DecorationNoPerspective: case DecorationFlat: case DecorationPatch: case DecorationCentroid:
    case DecorationSample: case DecorationVolatile: case DecorationCoherent: case DecorationNonWritable:
    case DecorationNonReadable: case DecorationXfbBuffer: case DecorationXfbStride: case DecorationComponent:
    case DecorationStream: case DecorationPerPrimitiveEXT:
        return (Usage){ON_MEMBER | ON_MEMORY, 0};
    case DecorationInvariant: case DecorationLocation:
        return (Usage){ON_MEMBER | ON_VARIABLE, 0};
    case DecorationConstant: case DecorationIndex: case DecorationBinding: case DecorationDescriptorSet:
    case DecorationInputAttachmentIndex:
        return (Usage){ON_VARIABLE, 0};
    case DecorationSaturatedConversion: case DecorationFuncParamAttr: case DecorationFPRoundingMode:
    case DecorationLinkageAttributes: case DecorationAlignment: case DecorationMaxByteOffset:
    case DecorationNoSignedWrap: case DecorationNoUnsignedWrap: case DecorationNonUniform:
        return (Usage){ON_ID, 0};
    case DecorationAlignmentId: case DecorationMaxByteOffsetId: case DecorationCounterBuffer:
    case DecorationNodeMaxPayloadsAMDX: case DecorationNodeSharesPayloadLimitsWithAMDX:
    case DecorationPayloadNodeArraySizeAMDX: case DecorationPayloadNodeNameAMDX:
    case DecorationPayloadNodeBaseIndexAMDX: case DecorationAliasScopeINTEL: case DecorationNoAliasINTEL:
        return (Usage){ON_ID | WITH_IDS, 0};
    default:
        return (Usage){ON_MEMBER | ON_ID, 0};
    }
}
// clang-format on

/* ---- Noting ---- */

static void take_note(Scan *scan, Notes *notes, const Applied *applied) {
    const uint32_t decoration = applied->words[0];
    const uint64_t bit = decoration_bit(decoration);
    notes->present |= bit;
    const uint32_t opcode = encoded_opcode(applied->instruction);
    if ((opcode == OpDecorate || opcode == OpMemberDecorate) && decoration != DecorationFuncParamAttr) {
        if (notes->stated & bit) {
            scan->instruction = applied->instruction;
            reject_module(scan, "its target already has this decoration");
        }
        notes->stated |= bit;
    }
    switch (decoration) {
    case DecorationBuiltIn:
        notes->built_in = applied->words[1];
        scan->has_workgroup_size |= notes->built_in == BuiltInWorkgroupSize;
        break;
    case DecorationLocation: notes->location = applied->words[1]; break;
    case DecorationComponent: notes->component = applied->words[1]; break;
    case DecorationIndex: notes->index = applied->words[1]; break;
    case DecorationStream: notes->stream = applied->words[1]; break;
    case DecorationOffset: notes->offset = applied->words[1]; break;
    case DecorationArrayStride:
    case DecorationMatrixStride: notes->stride = applied->words[1]; break;
    case DecorationLinkageAttributes:
        notes->is_imported =
            applied->words[1 + string_word_count(&applied->words[1], UINT16_MAX)] == LinkageTypeImport;
        break;
    default: break;
    }
}

static void decorate(Scan *scan, Id *target, uint32_t member, const uint32_t *words) {
    if (target->notes == &scan->no_notes)
        target->notes = NEW(scan->context, Notes);
    PUSH(scan->context, scan->decorations,
         (Applied){scan->instruction, words, target, member, target->notes->latest});
    target->notes->latest = scan->decorations.count;
    if (member == NO_MEMBER)
        take_note(scan, target->notes, &LAST(scan->decorations));
}

void note_members(Scan *scan, Type *type) {
    for (uint32_t number = type->notes->latest; number;) {
        const Applied *const applied = &scan->decorations.items[number - 1];
        if (applied->member < type->length)
            take_note(scan, &type->members[applied->member].notes, applied);
        number = applied->previous;
    }
}

static uint32_t member_operand(Scan *scan, uint32_t index) {
    REQUIRE(scan->operands[index] != NO_MEMBER, "it must name a member of a struct");
    return scan->operands[index];
}

static void note_decoration(Scan *scan) {
    const bool is_on_member = scan->rule->detail & ON_MEMBER;
    const uint32_t *const words = &scan->operands[1 + is_on_member];
    const bool is_string = scan->opcode == OpDecorateString || scan->opcode == OpMemberDecorateString;
    REQUIRE(is_string || (usage_of(words[0]).targets & WITH_IDS) == (scan->rule->detail & WITH_IDS),
            "OpDecorateId is for the decorations that take ids, and only for those");
    decorate(scan, id_operand(scan, 0), is_on_member ? member_operand(scan, 1) : NO_MEMBER, words);
}

static void apply_group(Scan *scan) {
    const Id *const group = id_operand(scan, 0);
    const bool is_on_members = scan->opcode == OpGroupMemberDecorate;
    REQUIRE(group->opcode == OpDecorationGroup, "its first operand must be an OpDecorationGroup");
    for (uint32_t index = 1; index < scan->count; index += 1 + is_on_members) {
        Id *const target = id_operand(scan, index);
        REQUIRE(target->opcode != OpDecorationGroup, "a group cannot be applied to a group");
        const uint32_t member = is_on_members ? member_operand(scan, index + 1) : NO_MEMBER;
        for (uint32_t number = group->notes->latest; number;
             number = scan->decorations.items[number - 1].previous) {
            spend(scan, sizeof(Applied));
            decorate(scan, target, member, scan->decorations.items[number - 1].words);
        }
    }
}

/* ---- Checking ---- */

static Target kind_of_target(const Id *id) {
    if (id->traits & ID_TYPE)
        return id->opcode == OpTypeStruct                                   ? ON_STRUCT
               : is_array_type(id->declared) || fits(id->declared, POINTER) ? ON_STRIDED_TYPE
                                                                            : ON_OTHER_TYPE;
    if (id->traits & ID_CONSTANT)
        return IS_AMONG(id->opcode, OpSpecConstantTrue, OpSpecConstantFalse, OpSpecConstantDataKHR,
                        OpSpecConstant)
                   ? ON_SPEC_SCALAR
                   : ON_OTHER_CONSTANT;
    if (id->opcode == OpVariable || id->opcode == OpUntypedVariableKHR)
        return ON_VARIABLE;
    if (fits(id->type, POINTER) &&
        IS_AMONG(id->opcode, OpFunctionParameter, OpRawAccessChainNV, OpBufferPointerEXT))
        return ON_POINTER_PARAMETER;
    return id->traits & ID_VALUE ? ON_OTHER_VALUE : ON_OTHER_ID;
}

static void check_component(Scan *scan, Type *type, uint32_t component) {
    type = without_arrays(type);
    match_type(scan, type, NUMBER | LANES, "its target", VUID("Component-10583"));
    REQUIRE(component <= 3, "a component is at most 3" VUID("Component-04920"));
    if (type->width == 64)
        REQUIRE(component % 2 == 0 && component + 2 * type->length <= 4,
                "64-bit components must be aligned, and fit in one location" VUID("Component-04922"));
    else
        REQUIRE(component + type->length <= 4,
                "its components must fit in one location" VUID("Component-04921"));
}

static void check_access_limit(Scan *scan, const Id *variable, bool is_non_writable) {
    const uint32_t storage = variable->type->storage;
    const Type *const type = without_array(variable->declared);
    const bool is_own = storage == StorageClassFunction || storage == StorageClassPrivate;
    const bool is_storage_image = type->opcode == OpTypeImage && type->operands[5] != 1;
    REQUIRE(storage == StorageClassUniform || storage == StorageClassStorageBuffer ||
                storage == StorageClassTileAttachmentQCOM ||
                (is_own && is_non_writable && scan->version >= 4) || is_storage_image ||
                type->opcode == OpTypeTensorARM || variable->opcode == OpUntypedVariableKHR,
            "its target must be a buffer, a storage image or, from SPIR-V 1.4 on, the shader's own constant");
}

static void check_built_in(Scan *scan, const Id *target, uint32_t built_in) {
    const bool needs_constant = scan->is_shader && built_in == BuiltInWorkgroupSize;
    REQUIRE(needs_constant == !!(target->traits & ID_CONSTANT),
            "a shader's WorkgroupSize must be a constant, and any other built-in a variable");
    if (!needs_constant)
        return;
    if (scan->is_vulkan)
        match_type(scan, target->type, INTEGER | VECTOR_3 | BITS_32, "WorkgroupSize",
                   " [VUID-WorkgroupSize-WorkgroupSize-04427]");
    for (uint32_t index = 3;
         target->opcode == OpConstantComposite && index < encoded_size(target->instruction); index++) {
        const Id *const size = scan->ids[target->instruction[index]];
        REQUIRE(!is_known_integer(size) || known_integer(size), "a workgroup cannot be empty");
    }
}

static void check_vulkan_storage(Scan *scan, uint32_t decoration, uint32_t storage) {
    const bool is_varying = storage == StorageClassInput || storage == StorageClassOutput;
    switch (decoration) {
    case DecorationLocation:
        REQUIRE(is_varying || IS_AMONG(storage, StorageClassRayPayloadKHR, StorageClassIncomingRayPayloadKHR,
                                       StorageClassHitAttributeKHR, StorageClassCallableDataKHR,
                                       StorageClassIncomingCallableDataKHR, StorageClassShaderRecordBufferKHR,
                                       StorageClassHitObjectAttributeNV, StorageClassHitObjectAttributeEXT,
                                       StorageClassTileImageEXT),
                "a variable of this storage class has no location" VUID("Location-06672"));
        break;
    case DecorationBinding:
    case DecorationDescriptorSet:
        REQUIRE(IS_AMONG(storage, StorageClassTileAttachmentQCOM, StorageClassUniformConstant,
                         StorageClassUniform, StorageClassStorageBuffer),
                "a variable of this storage class has no descriptor" VUID("DescriptorSet-06491"));
        break;
    case DecorationInputAttachmentIndex:
        REQUIRE(storage == StorageClassUniformConstant,
                "its target must be UniformConstant" VUID("InputAttachmentIndex-06678"));
        break;
    case DecorationFlat:
    case DecorationNoPerspective:
    case DecorationCentroid:
    case DecorationSample:
        REQUIRE(is_varying, "its target must be an input or output" VUID("Flat-04670"));
        break;
    case DecorationInvariant:
        REQUIRE(is_varying, "its target must be an input or output" VUID("Invariant-04677"));
        break;
    case DecorationIndex: REQUIRE(storage == StorageClassOutput, "its target must be an output"); break;
    case DecorationPerVertexKHR:
        REQUIRE(storage == StorageClassInput, "its target must be an input" VUID("PerVertexKHR-06777"));
        break;
    default: break;
    }
}

static void check_on_id(Scan *scan, const Id *target, const uint32_t *words) {
    const bool is_variable = kind_of_target(target) == ON_VARIABLE;
    if (is_variable && scan->is_vulkan)
        check_vulkan_storage(scan, words[0], target->type->storage);
    switch (words[0]) {
    case DecorationBuiltIn: check_built_in(scan, target, words[1]); break;
    case DecorationComponent:
        REQUIRE(!is_variable || IS_AMONG(target->type->storage, StorageClassInput, StorageClassOutput),
                "its target must be an input or output");
        if (scan->is_vulkan)
            check_component(scan, target->type->element, words[1]);
        break;
    case DecorationNonReadable:
    case DecorationNonWritable:
        if (is_variable)
            check_access_limit(scan, target, words[0] == DecorationNonWritable);
        break;
    case DecorationNoSignedWrap:
    case DecorationNoUnsignedWrap:
        REQUIRE(IS_AMONG(target->opcode, OpIAdd, OpISub, OpIMul, OpShiftLeftLogical, OpSNegate, OpExtInst),
                "its target is no instruction that can wrap");
        break;
    case DecorationFPRoundingMode:
        REQUIRE(!scan->is_shader || target->opcode == OpFConvert,
                "in a shader its target must be OpFConvert");
        REQUIRE(!scan->is_vulkan || IS_AMONG(words[1], FPRoundingModeRTE, FPRoundingModeRTZ),
                "the mode must be RTE or RTZ" VUID("FPRoundingMode-04675"));
        break;
    case DecorationFPFastMathMode:
        REQUIRE(!(words[1] & FPFastMathModeAllowTransform) ||
                    !(~words[1] & (FPFastMathModeAllowContract | FPFastMathModeAllowReassoc)),
                "AllowTransform needs AllowContract and AllowReassoc");
        break;
    case DecorationGLSLShared:
    case DecorationGLSLPacked:
        REQUIRE(!scan->is_vulkan, "Vulkan does not have this decoration" VUID("GLSLShared-04669"));
        break;
    case DecorationLinkageAttributes:
        REQUIRE(!target->notes->is_imported || target->opcode != OpVariable ||
                    encoded_size(target->instruction) == 4,
                "an imported variable cannot have an initializer");
        REQUIRE(target->opcode != OpFunction || !target->routine->stages, "an entry point cannot be linked");
        break;
    default: break;
    }
}

static void check_decoration(Scan *scan, const Applied *applied) {
    const Id *const target = applied->target;
    const uint32_t decoration = applied->words[0];
    const Usage usage = usage_of(decoration);
    const Notes *notes = target->notes;
    if (applied->member != NO_MEMBER) {
        REQUIRE(target->opcode == OpTypeStruct && applied->member < target->declared->length,
                "it must name a member of a struct");
        REQUIRE(usage.targets & ON_MEMBER, "%s cannot decorate a member",
                enumerant_name(GROUP_DECORATION, decoration));
        const Member *const member = &target->declared->members[applied->member];
        notes = &member->notes;
        if (decoration == DecorationComponent && scan->is_vulkan)
            check_component(scan, member->type, applied->words[1]);
    } else if (target->opcode != OpDecorationGroup &&
               encoded_opcode(applied->instruction) != OpGroupDecorate) {
        REQUIRE(usage.targets & kind_of_target(target), "%s cannot decorate this %s",
                enumerant_name(GROUP_DECORATION, decoration), grammar_opcode_name(target->opcode));
        check_on_id(scan, target, applied->words);
    }
    REQUIRE(!usage.rival || !is_noted(notes, usage.rival), "its target cannot also be %s",
            enumerant_name(GROUP_DECORATION, usage.rival));
    REQUIRE(scan->memory_model != MemoryModelVulkan ||
                (decoration != DecorationCoherent && decoration != DecorationVolatile),
            "the Vulkan memory model does not have this decoration");
}

void check_decorations(Scan *scan) {
    for (uint32_t index = 0; index < scan->decorations.count; index++) {
        scan->instruction = scan->decorations.items[index].instruction;
        check_decoration(scan, &scan->decorations.items[index]);
    }
}

#define ANNOTATES(function, form) \
    CHECKED_BY(function, .places = IN_ANNOTATIONS, .accepts = ANY_ID, .detail = form)

// clang-format off
const Rule *decoration_rule(uint32_t opcode) {
    switch (opcode) {
    case OpDecorate: case OpDecorateString:             ANNOTATES(note_decoration, 0);
    case OpDecorateId:                                  ANNOTATES(note_decoration, WITH_IDS);
    case OpMemberDecorate: case OpMemberDecorateString: ANNOTATES(note_decoration, ON_MEMBER);
    case OpMemberDecorateIdEXT:                         ANNOTATES(note_decoration, ON_MEMBER | WITH_IDS);
    case OpGroupDecorate: case OpGroupMemberDecorate:   ANNOTATES(apply_group, 0);
    case OpDecorationGroup:
        CHECKED_BY(NULL, .places = IN_ANNOTATIONS, .gives = ID_OTHER);
    default: return NULL;
    }
}
