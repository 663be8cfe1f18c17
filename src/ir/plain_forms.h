/* The plainest forms of the commonest instructions, which are most of any module. The reader knows their
 * types to fit, and their effects, without check_types and effect_of, which agree with it and decide all
 * other cases. */
#ifndef SPRY_IR_PLAIN_FORMS_H
#define SPRY_IR_PLAIN_FORMS_H

#include "ir/check_operands.h"

static ALWAYS_INLINE bool has_type(const Instruction *operand, const Instruction *type) {
    return operand->type == type && operand->opcode != OpFunction;
}

static ALWAYS_INLINE bool is_pointer_to(const Instruction *operand, const Instruction *type) {
    return operand->type && operand->type->opcode == OpTypePointer && pointee(operand->type) == type &&
           operand->opcode != OpFunction;
}

static ALWAYS_INLINE bool combines_two(const Instruction *instruction, uint32_t lane_opcode) {
    return lane_type(instruction->type)->opcode == lane_opcode &&
           has_type(value_at(instruction, 0), instruction->type) &&
           has_type(value_at(instruction, 1), instruction->type);
}

static ALWAYS_INLINE bool extracts_lane(const Instruction *extract) {
    const Instruction *const whole = type_at(extract, 0);
    return extract->count == 2 && whole && has_shape(whole) && is_vector(whole) &&
           value_at(whole, 0) == extract->type && literal_at(extract, 1) < lane_count(whole) &&
           has_type(value_at(extract, 0), whole);
}

static ALWAYS_INLINE bool gathers_lanes(const Instruction *construct) {
    const Instruction *const type = construct->type;
    if (!is_vector(type) || !has_shape(type) || construct->count != lane_count(type))
        return false;
    for (uint32_t index = 0; index < construct->count; index++)
        if (!has_type(value_at(construct, index), value_at(type, 0)))
            return false;
    return true;
}

/* The effect of an instruction with this opcode, whose operands are all defined, unless something is
 * volatile; EFFECT_CONTROL if it has none of the plain forms. */
static ALWAYS_INLINE Effect plain_effect(uint32_t opcode, const Instruction *instruction) {
    bool fits = false;
    switch (opcode) {
    case OpLoad:
        fits = instruction->count == 1 && is_pointer_to(value_at(instruction, 0), instruction->type) &&
               is_type(instruction->type);
        return fits ? EFFECT_READS : EFFECT_CONTROL;
    case OpStore:
        fits = instruction->count == 2 && is_datum(value_at(instruction, 1)) &&
               is_pointer_to(value_at(instruction, 0), type_at(instruction, 1));
        return fits ? EFFECT_WRITES : EFFECT_CONTROL;
    case OpIAdd:
    case OpISub:
    case OpIMul:
    case OpBitwiseOr:
    case OpBitwiseAnd: fits = combines_two(instruction, OpTypeInt); break;
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv: fits = combines_two(instruction, OpTypeFloat); break;
    case OpCompositeExtract: fits = extracts_lane(instruction); break;
    case OpCompositeConstruct: fits = gathers_lanes(instruction); break;
    default: break;
    }
    return fits ? EFFECT_SAFE : EFFECT_CONTROL;
}

#endif
