/* Rules for float arithmetic and GLSL.std.450. Each says by its FloatFreedom what it needs: identities may
 * change the sign of a zero, a NaN or an infinity, and reassociation the rounding too. */
#include "base/number.h"
#include "opt/fold/fold.h"

static bool is_number(const Instruction *value, double number) {
    uint64_t bits;
    return splat_bits(value, &bits) && lane_type(value->type)->opcode == OpTypeFloat &&
           float_from_bits(bits, literal_at(lane_type(value->type), 0)) == number;
}

static bool allows(const Builder *builder, const Instruction *instruction, FloatFreedom needed) {
    return float_freedom(builder->optimizer, instruction) >= needed;
}

Instruction *splatted(const Instruction *vector) {
    if (!is_plainly(vector, OpCompositeConstruct) || vector->count != lane_count(vector->type))
        return NULL;
    for (uint32_t lane = 1; lane < vector->count; lane++)
        if (value_at(vector, lane) != value_at(vector, 0))
            return NULL;
    return value_at(vector, 0);
}

/* (x op a) op b => x op (a combined with b) */
static Instruction *reassociate(Builder *builder, const Instruction *instruction, uint32_t combine) {
    const Instruction *const left = value_at(instruction, 0);
    const Instruction *const right = value_at(instruction, 1);
    if (!is_constant(right) || left->opcode != instruction->opcode || !is_constant(value_at(left, 1)) ||
        !allows(builder, instruction, FLOATS_REASSOCIATE) || !allows(builder, left, FLOATS_REASSOCIATE))
        return NULL;
    look_through(builder, left);
    const Operand constants[] = {left->operands[1], instruction->operands[1]};
    const Instruction *const combined =
        fold_to_constant(builder->optimizer, draft(builder, combine, right->type, constants, 2), constants);
    return combined
               ? build_binary(builder, instruction->opcode, instruction->type, value_at(left, 0), combined)
               : NULL;
}

static Instruction *fold_sum(Builder *builder, const Instruction *instruction, Instruction *left,
                             const Instruction *right) {
    Instruction *const type = instruction->type;
    const bool adds = instruction->opcode == OpFAdd;
    if (is_number(right, 0))
        return left;
    if (!adds && is_number(left, 0))
        return build_unary(builder, OpFNegate, type, right);
    if (is_plainly(right, OpFNegate))
        return build_binary(builder, adds ? OpFSub : OpFAdd, type, left, value_at(right, 0));
    if (adds && is_plainly(left, OpFNegate))
        return build_binary(builder, OpFSub, type, right, value_at(left, 0));
    if (!adds && left == right && allows(builder, instruction, FLOATS_REASSOCIATE))
        return splat_constant(builder->module, type, 0);
    return reassociate(builder, instruction, OpFAdd);
}

static Instruction *fold_product(Builder *builder, const Instruction *instruction, Instruction *left,
                                 const Instruction *right) {
    Instruction *const type = instruction->type;
    if (is_number(right, 1))
        return left;
    /* A factor of -1 stays: drivers fold it into other constant factors, which they do not with a negation.
     */
    if (is_number(left, 0) || (instruction->opcode != OpFDiv && is_number(right, 0)))
        return splat_constant(builder->module, type, 0);
    if (is_plainly(left, OpFNegate) && is_plainly(right, OpFNegate))
        return build_binary(builder, instruction->opcode, type, value_at(left, 0), value_at(right, 0));
    if (instruction->opcode == OpFMul && is_vector(type)) {
        if (splatted(right))
            return build_binary(builder, OpVectorTimesScalar, type, left, splatted(right));
        if (splatted(left))
            return build_binary(builder, OpVectorTimesScalar, type, right, splatted(left));
    }
    return reassociate(builder, instruction, OpFMul);
}

Instruction *fold_float(Builder *builder, Instruction *instruction) {
    Instruction *const left = value_at(instruction, 0);
    if (!allows(builder, instruction, FLOATS_IDENTITIES))
        return NULL;
    switch (instruction->opcode) {
    case OpFNegate: return is_plainly(left, OpFNegate) ? value_at(left, 0) : NULL;
    case OpFAdd:
    case OpFSub: return fold_sum(builder, instruction, left, value_at(instruction, 1));
    default: return fold_product(builder, instruction, left, value_at(instruction, 1));
    }
}

static Instruction *argument(const Instruction *instruction, uint32_t index) {
    return value_at(instruction, FIRST_EXTENDED_ARGUMENT + index);
}

/* The argument that an instruction gives back unchanged, or NULL. */
static Instruction *unchanged_argument(const Builder *builder, const Instruction *instruction) {
    const uint32_t number = literal_at(instruction, 1);
    Instruction *const first = argument(instruction, 0);
    const bool repeats = is_extended(first, SET_GLSL, number);
    switch (number) {
    case GlslUMin:
    case GlslUMax:
    case GlslSMin:
    case GlslSMax: return first == argument(instruction, 1) ? first : NULL;
    case GlslSAbs:
    case GlslSSign: return repeats ? first : NULL;
    default: break;
    }
    if (!allows(builder, instruction, FLOATS_IDENTITIES))
        return NULL;
    switch (number) {
    case GlslFMin:
    case GlslFMax:
    case GlslNMin:
    case GlslNMax: return first == argument(instruction, 1) ? first : NULL;
    case GlslFAbs:
    case GlslFSign:
    case GlslFloor:
    case GlslCeil:
    case GlslTrunc:
    case GlslRound:
    case GlslRoundEven: return repeats ? first : NULL;
    case GlslFClamp:
        return repeats && argument(first, 1) == argument(instruction, 1) &&
                       argument(first, 2) == argument(instruction, 2)
                   ? first
                   : NULL;
    case GlslPow: return is_number(argument(instruction, 1), 1) ? first : NULL;
    case GlslFMix:
        return is_number(argument(instruction, 2), 0)   ? first
               : is_number(argument(instruction, 2), 1) ? argument(instruction, 1)
                                                        : NULL;
    case GlslFma:
        return is_number(first, 0) || is_number(argument(instruction, 1), 0) ? argument(instruction, 2)
                                                                             : NULL;
    default: return NULL;
    }
}

Instruction *fold_glsl(Builder *builder, Instruction *instruction) {
    if (instruction->set != SET_GLSL)
        return NULL;
    if (literal_at(instruction, 1) == GlslFma && is_number(argument(instruction, 2), 0) &&
        allows(builder, instruction, FLOATS_IDENTITIES))
        return build_binary(builder, OpFMul, instruction->type, argument(instruction, 0),
                            argument(instruction, 1));
    Instruction *const unchanged = unchanged_argument(builder, instruction);
    return unchanged && unchanged->type == instruction->type ? unchanged : NULL;
}
