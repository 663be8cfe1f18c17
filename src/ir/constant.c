#include "ir/constant.h"

#include "ir/type.h"

bool constant_splat_bits(const Instruction *value, uint64_t *bits) {
    if (!has_shape(value->type) || value->type->opcode == OpTypeMatrix)
        return false;
    if (value->opcode != OpConstantComposite) {
        *bits = constant_bits(value);
        return true;
    }
    *bits = constant_bits(value_at(value, 0));
    for (uint32_t index = 1; index < value->count; index++)
        if (constant_bits(value_at(value, index)) != *bits)
            return false;
    return true;
}

static uint64_t *read_lanes(const Instruction *constant, uint32_t count, uint64_t *lanes) {
    if (constant->opcode == OpConstantComposite) {
        for (uint32_t index = 0; index < constant->count; index++)
            lanes = read_lanes(value_at(constant, index), count / constant->count, lanes);
        return lanes;
    }
    while (count--)
        *lanes++ = constant_bits(constant);
    return lanes;
}

bool constant_datum(const Instruction *value, Datum *datum) {
    if (!is_constant(value) || !shape_of(value->type, &datum->shape))
        return false;
    read_lanes(value, (uint32_t)datum->shape.rows * datum->shape.columns, datum->lanes);
    return true;
}

static Instruction *intern_constant(Module *module, uint32_t opcode, Instruction *type, Operand *operands,
                                    uint32_t count) {
    const Instruction draft = {.opcode = (uint16_t)opcode,
                               .count = (uint16_t)count,
                               .flags = opcode == OpUndef ? 0 : FLAG_CONSTANT,
                               .type = type,
                               .operands = operands};
    return intern_global(module, &draft);
}

Instruction *constant_member(Module *module, const Instruction *composite, uint32_t index) {
    Instruction *const type = member_type(composite->type, index);
    if (!member_count(composite->type) || !is_plain(type))
        return NULL;
    Shape shape;
    switch (composite->opcode) {
    case OpConstantComposite: return value_at(composite, index);
    case OpSpecConstantComposite:
        /* GLSL has no name for a spec constant of the workgroup's size, other than as a part of the built-in.
         */
        return is_constant(value_at(composite, index)) || !find_decoration(composite, DecorationBuiltIn)
                   ? value_at(composite, index)
                   : NULL;
    case OpUndef: return undefined_value(module, type);
    case OpConstantNull:
        if (shape_of(type, &shape) && shape.columns == 1)
            return splat_constant(module, type, 0);
        return is_pointer(type) ? NULL : intern_constant(module, OpConstantNull, type, NULL, 0);
    default: return NULL;
    }
}

uint64_t widen_literal(const Instruction *type, uint64_t bits) {
    const uint32_t width = literal_at(type, 0);
    const bool is_signed = type->opcode == OpTypeInt && literal_at(type, 1);
    return is_signed ? (uint64_t)sign_extend(bits, width) : bits & width_mask(width);
}

static Instruction *scalar_constant(Module *module, Instruction *type, uint64_t bits) {
    if (type->opcode == OpTypeBool)
        return intern_constant(module, bits & 1 ? OpConstantTrue : OpConstantFalse, type, NULL, 0);
    bits = widen_literal(type, bits);
    Operand words[] = {literal_operand((uint32_t)bits), literal_operand((uint32_t)(bits >> 32))};
    return intern_constant(module, OpConstant, type, words, literal_at(type, 0) > 32 ? 2 : 1);
}

Instruction *splat_constant(Module *module, Instruction *type, uint64_t bits) {
    Instruction *const lane = scalar_constant(module, lane_type(type), bits);
    if (!is_vector(type))
        return lane;
    Operand members[MOST_LANES];
    for (uint32_t index = 0; index < lane_count(type); index++)
        members[index] = value_operand(lane);
    return composite_constant(module, type, members, lane_count(type));
}

Instruction *bool_constant(Module *module, bool value) {
    return scalar_constant(module, bool_type(module), value);
}

Instruction *datum_constant(Module *module, Instruction *type, const uint64_t *lanes) {
    const uint32_t count = member_count(type);
    if (!count)
        return scalar_constant(module, type, lanes[0]);
    Instruction *const member = member_type(type, 0);
    Operand members[MOST_LANES];
    for (uint32_t index = 0; index < count; index++, lanes += lane_count(member))
        members[index] = value_operand(datum_constant(module, member, lanes));
    return composite_constant(module, type, members, count);
}

Instruction *composite_constant(Module *module, Instruction *type, Operand *members, uint32_t count) {
    return intern_constant(module, OpConstantComposite, type, members, count);
}

Instruction *undefined_value(Module *module, Instruction *type) {
    module->features.has_undefined_pointers |= is_pointer(type);
    return intern_constant(module, OpUndef, type, NULL, 0);
}
