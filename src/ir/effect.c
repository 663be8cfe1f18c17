/* An instruction has its opcode's effect, unless its operands make that more or less. */
#include "ir/effect.h"

#include "base/number.h"
#include "ir/constant.h"
#include "ir/descriptor.h"
#include "ir/type.h"

/* A division traps on zero, and a signed one on the lowest number over -1. */
static Effect division_effect(const Instruction *division, bool is_signed) {
    Datum divisor;
    if (!constant_datum(value_at(division, 1), &divisor))
        return EFFECT_PURE;
    for (uint32_t lane = 0; lane < divisor.shape.rows; lane++)
        if (divisor.lanes[lane] == 0 || (is_signed && divisor.lanes[lane] == width_mask(divisor.shape.width)))
            return EFFECT_PURE;
    return EFFECT_SAFE;
}

static bool may_be_volatile(const Module *module, Instruction *pointer) {
    if (!module->features.has_volatile)
        return false;
    const Instruction *const root = pointer_root(pointer);
    if ((root->flags | root->type->flags | pointer->flags) & FLAG_VOLATILE)
        return true;
    return root->opcode != OpVariable && storage_class(root->type) != StorageClassFunction;
}

static Effect access_effect(const Module *module, const Instruction *access, uint32_t mask_index,
                            Effect plain) {
    const uint32_t harmless = MemoryAccessAligned | MemoryAccessNontemporal;
    if (access->count > mask_index && (literal_at(access, mask_index) & ~harmless))
        return EFFECT_OPAQUE;
    return may_be_volatile(module, value_at(access, 0)) ? EFFECT_OPAQUE : plain;
}

/* An image instruction's one literal is its mask of image operands, which may make it more than `plain`. A
 * texel that is not private is ordered with other invocations' accesses, as an atomic is. */
static Effect image_effect(const Instruction *instruction, Effect plain) {
    uint32_t index = 0;
    while (index < instruction->count && is_value(instruction->operands[index]))
        index++;
    const uint32_t mask = index < instruction->count ? literal_at(instruction, index) : 0;
    if (mask & (ImageOperandsVolatileTexel | ImageOperandsMakeTexelVisible | ImageOperandsNonPrivateTexel))
        return EFFECT_OPAQUE;
    /* A bias is added to a level of detail that comes from derivatives. */
    return (mask & ImageOperandsBias) && plain == EFFECT_PURE ? EFFECT_CONVERGENT : plain;
}

static bool has_pointer_operand(const Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const type = value_at(instruction, index)->type;
        if (type && is_pointer(type))
            return true;
    }
    return false;
}

static Effect extended_effect(const Instruction *instruction) {
    if (is_debug_information(instruction))
        return EFFECT_DEBUG;
    const uint32_t number = literal_at(instruction, 1);
    switch (instruction->set) {
    case SET_GLSL:
        if (number == GlslInterpolateAtCentroid || number == GlslInterpolateAtSample ||
            number == GlslInterpolateAtOffset)
            return EFFECT_CONVERGENT;
        return has_pointer_operand(instruction) ? EFFECT_OPAQUE : EFFECT_SAFE;
    case SET_OPENCL: return has_pointer_operand(instruction) ? EFFECT_OPAQUE : EFFECT_SAFE;
    default: return EFFECT_OPAQUE;
    }
}

static Effect effect_by_opcode(const Module *module, const Instruction *instruction) {
    const OpcodeRow row = opcode_row(instruction->opcode);
    if (!(row.kind & (KIND_ACCESS | KIND_DIVISION | KIND_SAMPLE | KIND_TEXEL))) {
        if (row.kind)
            return row.effect;
        if (instruction->opcode == OpExtInst || instruction->opcode == OpExtInstWithForwardRefsKHR)
            return extended_effect(instruction);
        return is_internal_opcode(instruction->opcode) ? EFFECT_CONTROL : EFFECT_OPAQUE;
    }
    switch (row.kind) {
    case KIND_ACCESS:
        return access_effect(module, instruction, 1 + (instruction->opcode == OpStore), row.effect);
    case KIND_DIVISION: return division_effect(instruction, row.traits & IS_SIGNED);
    default:
        return row.effect == EFFECT_READS && module->features.has_volatile
                   ? EFFECT_OPAQUE
                   : image_effect(instruction, row.effect);
    }
}

Effect effect_of(const Module *module, const Instruction *instruction) {
    const Effect effect = effect_by_opcode(module, instruction);
    /* A cooperative matrix is spread over the subgroup, whatever the opcode that makes it. */
    if (effect <= EFFECT_PURE && instruction->type &&
        (instruction->type->opcode == OpTypeCooperativeMatrixKHR ||
         instruction->type->opcode == OpTypeCooperativeMatrixNV))
        return EFFECT_CONVERGENT;
    return effect;
}

bool has_constant_path(const Instruction *chain) {
    const Instruction *type = pointee(value_at(chain, 0)->type);
    for (uint32_t position = 1; position < chain->count; position++) {
        uint32_t index;
        if (!constant_index(value_at(chain, position), &index) || index >= member_count(type))
            return false;
        type = member_type(type, index);
    }
    return true;
}

bool has_constant_address(const Instruction *pointer) {
    while (is_access_chain(pointer) && has_constant_path(pointer))
        pointer = value_at(pointer, 0);
    return pointer->opcode == OpVariable;
}

bool is_always_readable(const Module *module, Instruction *pointer) {
    const Instruction *const root = pointer_root(pointer);
    if (!has_constant_address(pointer))
        return false;
    switch (storage_class(root->type)) {
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassPushConstant: return true;
    /* Loading an image or a sampler reads nothing yet. */
    case StorageClassUniformConstant:
        return module->features.kernel || is_image_or_sampler(pointee(pointer->type));
    /* An element of an array of vertices may be absent. */
    case StorageClassInput: return module->features.kernel || pointee(root->type)->opcode != OpTypeArray;
    default: return false;
    }
}

bool may_speculate(const Module *module, const Instruction *instruction) {
    if (instruction->opcode == OpLoad)
        return instruction->effect == EFFECT_READS && is_always_readable(module, value_at(instruction, 0));
    /* An index out of range is undefined behaviour even if the pointer is not used. */
    if (instruction->opcode == OpAccessChain)
        return has_constant_path(instruction);
    return instruction->effect == EFFECT_SAFE &&
           !(is_kind(instruction->opcode, KIND_HANDLE) && needs_uniform_operand(instruction));
}
