/* Names, decorations, capabilities and modes: everything that qualifies other instructions. */
#include "ir/reader.h"
#include "spirv/operands.h"

static inline void note_decoration(Features *features, Instruction *target, const uint32_t *decoration,
                                   uint32_t count) {
    switch (decoration[0]) {
    case DecorationInvariant: features->exact_floats = true; return;
    case DecorationFPFastMathMode: features->has_float_modes = true; return;
    case DecorationRelaxedPrecision: features->has_relaxed_members = true; return;
    case DecorationLinkageAttributes: features->has_linkage = true; return;
    case DecorationBuiltIn:
        /* Demotion changes HelperInvocation, and before SPIR-V 1.6 nothing has to say so. */
        if (count < 2 || decoration[1] != BuiltInHelperInvocation)
            return;
        break;
    case DecorationVolatile:
    case DecorationCoherent: break;
    default: return;
    }
    target->flags |= FLAG_VOLATILE;
    features->has_volatile = true;
}

static bool has_annotation(const Instruction *target, Annotation wanted) {
    for (const Annotation *annotation = target->annotations; annotation; annotation = annotation->next)
        if (annotation->opcode == wanted.opcode && annotation->count == wanted.count &&
            annotation->operands[0] == wanted.operands[0] &&
            memcmp(annotation->operands, wanted.operands, wanted.count * sizeof(uint32_t)) == 0)
            return true;
    return false;
}

static ALWAYS_INLINE void annotate(Reader *reader, Instruction *target, uint32_t opcode,
                                   const uint32_t *operands, uint32_t count) {
    if (opcode == OpDecorate) {
#pragma GCC unroll 8
        for (uint32_t bit = 0; bit < DECORATION_FLAG_COUNT; bit++) {
            if (operands[0] == flag_decorations[bit]) {
                target->flags |= (uint16_t)(1U << bit);
                return;
            }
        }
        /* A group may repeat a decoration, but the output, which has no groups, may not. */
        if (has_annotation(target, (Annotation){NULL, operands, (uint16_t)count, OpDecorate}))
            return;
        note_decoration(&reader->module->features, target, operands, count);
        target->flags |= operands[0] == DecorationBlock ? FLAG_BLOCK : 0;
    } else if (opcode == OpMemberDecorate) {
        note_decoration(&reader->module->features, target, operands + 1, count - 1);
    }
    if (opcode != OpName && opcode != OpMemberName)
        target->flags |= FLAG_DECORATED;
    Annotation *const annotation = allocate(reader->module->context, sizeof(Annotation));
    *annotation = (Annotation){target->annotations, operands, (uint16_t)count, (uint16_t)opcode};
    target->annotations = annotation;
}

static void annotate_any(Reader *reader, Instruction *target, uint32_t opcode, const uint32_t *operands,
                         uint32_t count) {
    annotate(reader, target, opcode, operands, count);
}

/* Applies one of a group's decorations to a target, or to one of its members. */
static void apply(Reader *reader, Instruction *target, const uint32_t *member, Annotation decoration) {
    if (!member) {
        annotate_any(reader, target, decoration.opcode, decoration.operands, decoration.count);
        return;
    }
    uint32_t *const operands = NEW_ARRAY(reader->module->context, uint32_t, decoration.count + 1);
    operands[0] = *member;
    memcpy(operands + 1, decoration.operands, decoration.count * sizeof(uint32_t));
    const uint32_t opcode = decoration.opcode == OpDecorateString ? OpMemberDecorateString
                            : decoration.opcode == OpDecorateId   ? OpMemberDecorateIdEXT
                                                                  : OpMemberDecorate;
    annotate_any(reader, target, opcode, operands, decoration.count + 1U);
}

static NEVER_INLINE void apply_group(Reader *reader, bool to_members, const uint32_t *operands,
                                     uint32_t count) {
    Instruction *const group = reference(reader, operands[0]);
    if (group->opcode != OpDecorationGroup || (to_members && count % 2 == 0))
        refuse(reader, reader->position, "it needs a decoration group and its targets");
    for (uint32_t index = 1; index < count; index += to_members ? 2 : 1) {
        Instruction *const target = reference(reader, operands[index]);
        if (target->opcode == OpDecorationGroup)
            refuse(reader, reader->position, "its target is a decoration group");
        if (target->opcode == IrForward)
            target->link = group; /* so that it cannot turn out to be a group either */
        const uint32_t *const member = to_members ? &operands[index + 1] : NULL;
        for (uint32_t bit = 0; bit < DECORATION_FLAG_COUNT; bit++)
            if (group->flags >> bit & 1)
                apply(reader, target, member, (Annotation){NULL, &flag_decorations[bit], 1, OpDecorate});
        for (const Annotation *annotation = group->annotations; annotation; annotation = annotation->next)
            if (annotation->opcode != OpName)
                apply(reader, target, member, *annotation);
    }
}

void read_name(Reader *reader, uint32_t opcode, const uint32_t *operands, uint32_t count) {
    const uint32_t first = opcode == OpName ? 1 : 2;
    if (string_word_count(operands + first, count - first) != count - first)
        refuse(reader, reader->position, "its operands do not match the grammar");
    annotate(reader, reference(reader, operands[0]), opcode == OpName ? OpName : OpMemberName, operands + 1,
             count - 1);
}

/* How many operands follow one of the commonest decorations, which need no look at the grammar. */
static inline uint32_t usual_operand_count(uint32_t decoration) {
    switch (decoration) {
    case DecorationRelaxedPrecision:
    case DecorationBlock:
    case DecorationColMajor:
    case DecorationRowMajor:
    case DecorationNonWritable: return 0;
    case DecorationArrayStride:
    case DecorationMatrixStride:
    case DecorationBuiltIn:
    case DecorationLocation:
    case DecorationBinding:
    case DecorationDescriptorSet:
    case DecorationOffset: return 1;
    default: return ANY_NUMBER;
    }
}

void read_decoration(Reader *reader, uint32_t opcode, const uint32_t *operands, uint32_t count) {
    if (opcode == OpGroupDecorate || opcode == OpGroupMemberDecorate) {
        apply_group(reader, opcode == OpGroupMemberDecorate, operands, count);
        return;
    }
    const uint32_t place = opcode == OpMemberDecorate ? 2 : 1;
    if ((opcode != OpDecorate && opcode != OpMemberDecorate) ||
        count != place + 1 + usual_operand_count(operands[place]))
        find_ids(reader, opcode, SET_UNKNOWN, operands, count);
    for (uint32_t index = first_annotation_id(opcode); index < count - 1; index++) {
        reference(reader, operands[index + 1]);
        reader->module->features.has_id_decorations = true;
    }
    annotate(reader, reference(reader, operands[0]), opcode, operands + 1, count - 1);
}

static void note_capability(Features *features, uint32_t capability) {
    switch (capability) {
    case CapabilityShader: features->structured = true; break;
    case CapabilityKernel: features->kernel = true; break;
    case CapabilityInt8: features->int8 = true; break;
    case CapabilityInt16: features->int16 = true; break;
    case CapabilityFloat16: features->float16 = true; break;
    case CapabilityVariablePointers:
        features->variable_pointers = features->variable_storage_buffer_pointers = true;
        break;
    case CapabilityVariablePointersStorageBuffer: features->variable_storage_buffer_pointers = true; break;
    case CapabilityWorkgroupMemoryExplicitLayoutKHR:
    case CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR:
    case CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR:
        features->aliased_workgroup_memory = true;
        break;
    default: break;
    }
}

static void note_execution_mode(Features *features, uint32_t mode) {
    switch (mode) {
    case ExecutionModeDenormFlushToZero:
    case ExecutionModeRoundingModeRTZ:
    case ExecutionModeRoundingModeRTPINTEL:
    case ExecutionModeRoundingModeRTNINTEL:
    case ExecutionModeFloatingPointModeALTINTEL:
        features->custom_floats = features->exact_floats = true;
        break;
    /* DenormPreserve and RoundingModeRTE say how one operation rounds, as Spry's do anyway. */
    case ExecutionModeSignedZeroInfNanPreserve:
    case ExecutionModeFPFastMathDefault: features->exact_floats = true; break;
    default: break;
    }
}

void note_features(Features *features, const Instruction *instruction) {
    if (instruction->opcode == OpCapability) {
        note_capability(features, literal_at(instruction, 0));
    } else if (instruction->opcode == OpExecutionMode || instruction->opcode == OpExecutionModeId) {
        note_execution_mode(features, literal_at(instruction, 1));
    } else if (instruction->opcode == OpMemoryModel) {
        const uint32_t addressing = literal_at(instruction, 0);
        features->physical_addressing =
            addressing == AddressingModelPhysical32 || addressing == AddressingModelPhysical64;
        /* The other memory models need Shader, which a module may declare through another capability. */
        features->structured |= literal_at(instruction, 1) != MemoryModelOpenCL;
    }
}
