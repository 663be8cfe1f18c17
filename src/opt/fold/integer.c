/* Rules for integer arithmetic, bit operations and conversions. An operand may differ from the result in
 * signedness, so one that stands for the result goes through `retype`. */
#include "base/number.h"
#include "opt/fold/fold.h"

static Instruction *retype(Builder *builder, Instruction *type, Instruction *value) {
    return value->type == type ? value : build_unary(builder, OpBitcast, type, value);
}

static uint32_t width_of(Instruction *type) {
    return literal_at(lane_type(type), 0);
}

/* Whether `value` is `x op constant`, with the same constant in each lane. */
static bool has_constant(const Instruction *value, uint32_t opcode, uint64_t *bits) {
    return is_plainly(value, opcode) && splat_bits(value_at(value, 1), bits);
}

static Instruction *build_with(Builder *builder, uint32_t opcode, Instruction *type, const Instruction *left,
                               uint64_t bits) {
    return build_binary(builder, opcode, type, left, splat_constant(builder->module, type, bits));
}

/* NULL where a shader would negate an unsigned number, which WGSL cannot. */
static Instruction *negate(Builder *builder, Instruction *type, const Instruction *value) {
    const bool is_signed = literal_at(lane_type(type), 1) && value->type == type;
    return is_signed || builder->module->features.kernel ? build_unary(builder, OpSNegate, type, value)
                                                         : NULL;
}

/* x + c, where x may itself add or subtract a constant. */
static Instruction *fold_offset(Builder *builder, Instruction *type, Instruction *left, uint64_t offset) {
    uint64_t inner;
    if ((offset & width_mask(width_of(type))) == 0)
        return retype(builder, type, left);
    if (has_constant(left, OpIAdd, &inner))
        return build_with(builder, OpIAdd, type, value_at(left, 0), offset + inner);
    if (has_constant(left, OpISub, &inner))
        return build_with(builder, OpIAdd, type, value_at(left, 0), offset - inner);
    return NULL;
}

static Instruction *fold_add(Builder *builder, Instruction *type, Instruction *left, Instruction *right) {
    uint64_t bits;
    if (splat_bits(right, &bits))
        return fold_offset(builder, type, left, bits);
    for (uint32_t turn = 0; turn < 2; turn++) {
        const Instruction *const one = turn ? right : left;
        const Instruction *const other = turn ? left : right;
        if (is_plainly(one, OpISub) && value_at(one, 1) == other)
            return retype(builder, type, value_at(one, 0));
        if (is_plainly(one, OpSNegate))
            return build_binary(builder, OpISub, type, other, value_at(one, 0));
    }
    return NULL;
}

static Instruction *fold_subtract(Builder *builder, Instruction *type, Instruction *left,
                                  Instruction *right) {
    uint64_t bits;
    if (left == right)
        return splat_constant(builder->module, type, 0);
    if (splat_bits(right, &bits))
        return fold_offset(builder, type, left, 0 - bits);
    if (is_splat(left, 0))
        return negate(builder, type, right);
    if (is_plainly(right, OpSNegate))
        return build_binary(builder, OpIAdd, type, left, value_at(right, 0));
    if (is_plainly(right, OpISub) && value_at(right, 0) == left)
        return retype(builder, type, value_at(right, 1));
    for (uint32_t side = 0; side < 2 && is_plainly(left, OpIAdd); side++)
        if (value_at(left, side) == right)
            return retype(builder, type, value_at(left, !side));
    return NULL;
}

static Instruction *fold_multiply(Builder *builder, Instruction *type, Instruction *left,
                                  const Instruction *right) {
    uint64_t bits;
    uint64_t inner;
    if (!splat_bits(right, &bits))
        return NULL;
    if (bits <= 1)
        return bits ? retype(builder, type, left) : splat_constant(builder->module, type, 0);
    if (bits == width_mask(width_of(type)))
        return negate(builder, type, left);
    return has_constant(left, OpIMul, &inner)
               ? build_with(builder, OpIMul, type, value_at(left, 0), bits * inner)
               : NULL;
}

static Instruction *fold_shift(Builder *builder, const Instruction *shift, Instruction *left,
                               const Instruction *right) {
    Instruction *const type = shift->type;
    uint64_t bits;
    uint64_t inner;
    if (is_splat(left, 0) || is_splat(right, 0))
        return retype(builder, type, left);
    if (!splat_bits(right, &bits) || !has_constant(left, shift->opcode, &inner) || bits >= width_of(type) ||
        inner >= width_of(type))
        return NULL;
    if (bits + inner < width_of(type))
        return build_with(builder, shift->opcode, type, value_at(left, 0), bits + inner);
    return shift->opcode == OpShiftRightArithmetic ? NULL : splat_constant(builder->module, type, 0);
}

/* The bits that a value may have set, as far as its own instruction tells. */
static uint64_t possible_bits(const Instruction *value) {
    const uint32_t width = width_of(value->type);
    uint64_t bits;
    if (has_constant(value, OpBitwiseAnd, &bits))
        return bits;
    if (has_constant(value, OpShiftRightLogical, &bits) && bits < width)
        return width_mask(width) >> bits;
    if (is_plainly(value, OpUConvert) && width_of(value_at(value, 0)->type) < width)
        return width_mask(width_of(value_at(value, 0)->type));
    return width_mask(width);
}

static Instruction *fold_bitwise(Builder *builder, const Instruction *instruction, Instruction *left,
                                 const Instruction *right) {
    Instruction *const type = instruction->type;
    const uint32_t opcode = instruction->opcode;
    const uint64_t ones = width_mask(width_of(type));
    uint64_t bits;
    uint64_t inner;
    if (left == right)
        return opcode == OpBitwiseXor ? splat_constant(builder->module, type, 0)
                                      : retype(builder, type, left);
    if (!splat_bits(right, &bits))
        return NULL;
    if (opcode == OpBitwiseAnd ? !(possible_bits(left) & ~bits) : bits == 0)
        return retype(builder, type, left);
    if (opcode == OpBitwiseAnd && !(possible_bits(left) & bits))
        return splat_constant(builder->module, type, 0);
    if (bits == ones)
        return opcode == OpBitwiseOr ? splat_constant(builder->module, type, ones)
                                     : build_unary(builder, OpNot, type, left);
    if (!has_constant(left, opcode, &inner))
        return NULL;
    bits = opcode == OpBitwiseAnd ? bits & inner : opcode == OpBitwiseOr ? bits | inner : bits ^ inner;
    return build_with(builder, opcode, type, value_at(left, 0), bits);
}

Instruction *fold_integer(Builder *builder, Instruction *instruction) {
    Instruction *const type = instruction->type;
    Instruction *const left = value_at(instruction, 0);
    look_through(builder, left);
    if (instruction->opcode == OpSNegate || instruction->opcode == OpNot)
        return is_plainly(left, instruction->opcode) ? retype(builder, type, value_at(left, 0)) : NULL;
    Instruction *const right = value_at(instruction, 1);
    switch (instruction->opcode) {
    case OpIAdd: return fold_add(builder, type, left, right);
    case OpISub: return fold_subtract(builder, type, left, right);
    case OpIMul: return fold_multiply(builder, type, left, right);
    case OpUDiv:
    case OpSDiv: return is_splat(right, 1) ? retype(builder, type, left) : NULL;
    case OpUMod:
    case OpSMod:
    case OpSRem: return is_splat(right, 1) ? splat_constant(builder->module, type, 0) : NULL;
    case OpShiftLeftLogical:
    case OpShiftRightLogical:
    case OpShiftRightArithmetic: return fold_shift(builder, instruction, left, right);
    default: return fold_bitwise(builder, instruction, left, right);
    }
}

Instruction *fold_conversion(Builder *builder, Instruction *instruction) {
    Instruction *const type = instruction->type;
    Instruction *const value = value_at(instruction, 0);
    look_through(builder, value);
    if (instruction->opcode == OpBitcast && value->type == type)
        return value;
    const bool is_resize = is_plainly(value, OpUConvert) || is_plainly(value, OpSConvert);
    if (!is_plainly(value, instruction->opcode) && (!is_resize || instruction->opcode == OpBitcast))
        return NULL;
    Instruction *const source = value_at(value, 0);
    Shape from;
    Shape between;
    if (!shape_of(source->type, &from) || !shape_of(value->type, &between))
        return NULL;
    if (instruction->opcode == OpBitcast) {
        /* A bitcast needs one lane count to divide the other. */
        const uint32_t lanes = lane_count(type);
        return lanes % from.rows == 0 || from.rows % lanes == 0 ? retype(builder, type, source) : NULL;
    }
    /* Only widening loses nothing. */
    if (between.width < from.width)
        return NULL;
    if (instruction->opcode == OpFConvert)
        return source->type == type && float_freedom(builder->optimizer, instruction) != FLOATS_EXACT ? source
                                                                                                      : NULL;
    if (width_of(type) == from.width)
        return retype(builder, type, source);
    return value->opcode == instruction->opcode ? build_unary(builder, instruction->opcode, type, source)
                                                : NULL;
}
