#include "ir/decorations.h"

#include "ir/effect.h"
#include "ir/type.h"

static const uint32_t no_freedom[] = {DecorationFPFastMathMode, 0};
const Annotation strictest_mode = {NULL, no_freedom, COUNT_OF(no_freedom), OpDecorate};

static const Annotation *prepend(Module *module, Annotation annotation, const Annotation *list) {
    annotation.next = list;
    return memcpy(NEW(module->context, Annotation), &annotation, sizeof annotation);
}

const Annotation *mode_of(Module *module, const Instruction *value) {
    const uint32_t *const mode =
        value->flags & FLAG_DECORATED ? find_decoration(value, DecorationFPFastMathMode) : NULL;
    if (!mode || !*mode)
        return mode ? &strictest_mode : NULL;
    return prepend(module, (Annotation){NULL, mode - 1, 2, OpDecorate}, NULL);
}

void give_mode(Instruction *instruction, const Annotation *mode) {
    Instruction *const type = instruction->type;
    if (!type || lane_type(type)->opcode == OpTypeBool || lane_type(type)->opcode == OpTypeInt ||
        is_pointer(type) || !is_plain(type))
        return;
    instruction->annotations = mode;
    instruction->flags |= FLAG_DECORATED;
}

Instruction *new_phi_for(Module *module, const Instruction *model) {
    Instruction *const phi = new_instruction(module, OpPhi, model->type, 0);
    phi->flags = model->flags & FLAGS_PASSED_ON;
    set_mode(phi, module->features.kernel ? NULL : mode_of(module, model));
    return phi;
}

uint16_t precision_of_member(const Module *module, const Instruction *type, uint32_t index) {
    const bool is_relaxed = module->features.has_relaxed_members && type->opcode == OpTypeStruct &&
                            find_member_decoration(type, index, DecorationRelaxedPrecision);
    return is_relaxed ? FLAG_RELAXED_PRECISION : 0;
}

uint16_t precision_of_memory(const Module *module, const Instruction *pointer) {
    uint16_t flags = 0;
    for (; is_access_chain(pointer); pointer = value_at(pointer, 0)) {
        const Instruction *type = pointee(value_at(pointer, 0)->type);
        for (uint32_t position = 1; type && position < pointer->count; position++) {
            uint32_t index = 0;
            if (constant_index(value_at(pointer, position), &index))
                flags |= precision_of_member(module, type, index);
            type = member_type(type, type->opcode == OpTypeStruct ? index : 0);
        }
    }
    return flags | (pointer->flags & FLAG_RELAXED_PRECISION);
}

static bool is_assumption(const Annotation *annotation) {
    if (annotation->opcode != OpDecorate && annotation->opcode != OpDecorateId)
        return false;
    switch (annotation->operands[0]) {
    case DecorationUniform:
    case DecorationUniformId:
    case DecorationAlignment:
    case DecorationAlignmentId:
    case DecorationMaxByteOffset:
    case DecorationMaxByteOffsetId: return true;
    default: return false;
    }
}

void drop_assumptions(Module *module, Instruction *instruction) {
    instruction->flags &= ~FLAGS_NO_WRAP;
    if (!(instruction->flags & FLAG_DECORATED))
        return;
    const Annotation *kept = NULL;
    bool has_dropped = false;
    bool is_decorated = false;
    for (const Annotation *each = instruction->annotations; each; each = each->next) {
        has_dropped |= is_assumption(each);
        is_decorated |= !is_assumption(each) && each->opcode != OpName;
        kept = is_assumption(each) ? kept : prepend(module, *each, kept);
    }
    if (!has_dropped)
        return;
    instruction->annotations = kept;
    instruction->flags &= is_decorated ? UINT16_MAX : ~FLAG_DECORATED;
}
