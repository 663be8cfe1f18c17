/* Operations on integers and their vectors, with operands kept where the result is defined. */
#include "generator/generator.h"

static Id masked(Generator *generator, const Type *type, uint32_t depth, uint64_t mask) {
    if (chance(generator, 50))
        return integer_constant(&generator->module, type, interesting_bits(generator) & mask);
    return emit_with_constant(generator, OpBitwiseAnd, type, expression(generator, type, depth), mask);
}

static Id shift(Generator *generator, const Type *type, Id value, uint32_t depth) {
    const Type *const amount_type =
        chance(generator, 70) ? type : with_lanes(generator, type, generator->word);
    const Id amount = masked(generator, amount_type, depth, lane_type(type)->width - 1);
    return EMIT(generator, PICK(generator, OpShiftLeftLogical, OpShiftRightLogical, OpShiftRightArithmetic),
                type, value, amount);
}

/* Vulkan leaves a signed remainder undefined if either operand is negative. */
static Id division(Generator *generator, const Type *type, Id dividend, uint32_t depth) {
    const uint64_t largest = UINT64_MAX >> (65 - lane_type(type)->width);
    const uint32_t opcode = lane_type(type)->is_signed ? PICK(generator, OpSDiv, OpSDiv, OpSRem, OpSMod)
                                                       : PICK(generator, OpUDiv, OpUMod);
    if (opcode == OpSRem || opcode == OpSMod)
        dividend = emit_with_constant(generator, OpBitwiseAnd, type, dividend, largest);
    if (chance(generator, 40)) {
        const uint64_t divisor = PICK(generator, 2, 3, 4, 7, 10, 16, 100);
        const bool negate = opcode != OpSRem && opcode != OpSMod && chance(generator, 25);
        return emit_with_constant(generator, opcode, type, dividend, negate ? -divisor : divisor);
    }
    Id divisor = masked(generator, type, depth, chance(generator, 60) ? 15 : largest - 1);
    divisor = emit_with_constant(generator, OpIAdd, type, divisor, 1);
    if (opcode == OpSDiv && chance(generator, 30))
        divisor = EMIT(generator, OpNot, type, divisor);
    return EMIT(generator, opcode, type, dividend, divisor);
}

/* A division that only a branch keeps from dividing by zero. */
static Id guarded_division(Generator *generator, const Type *type, Id dividend, uint32_t depth) {
    Module *const module = &generator->module;
    const Id divisor = masked(generator, type, depth, 3), from = generator->block;
    const Id is_safe =
        EMIT(generator, OpINotEqual, generator->boolean, divisor, integer_constant(module, type, 0));
    const Id divide = new_id(module), end = new_id(module);
    EMIT_EFFECT(generator, OpSelectionMerge, end, selection_control(generator));
    EMIT_EFFECT(generator, OpBranchConditional, is_safe, divide, end);
    start_block(generator, divide);
    const Id quotient = EMIT(generator, type->is_signed ? OpSDiv : OpUDiv, type, dividend, divisor);
    EMIT_EFFECT(generator, OpBranch, end);
    start_block(generator, end);
    return EMIT(generator, OpPhi, type, dividend, from, quotient, divide);
}

/* An operation on 32 bits that gives two results, of which one is taken. */
static Id extended(Generator *generator, const Type *type, Id left, uint32_t depth) {
    const Type *const pair =
        intern_type(&generator->module, (Type){STRUCT, .count = 2, .members = {type, type}});
    const Id right = expression(generator, type, depth);
    const uint32_t opcode = lane_type(type)->is_signed
                                ? OpSMulExtended
                                : PICK(generator, OpIAddCarry, OpISubBorrow, OpUMulExtended);
    const Id both = EMIT(generator, opcode, pair, left, right);
    return EMIT(generator, OpCompositeExtract, type, both, chance(generator, 75));
}

/* A few products of packed bytes, of which the first operand's may be known to be small. */
static Id sum_of_dots(Generator *generator, const Type *type, Id value, uint32_t depth) {
    Module *const module = &generator->module;
    require_capability(module, CapabilityDotProduct);
    require_capability(module, CapabilityDotProductInput4x8BitPacked);
    const uint32_t opcode = PICK(generator, OpSDot, OpSUDot, type->is_signed ? OpSDot : OpUDot);
    const Id mask =
        integer_constant(module, type, PICK(generator, 0x0F0F0F0F, 0x3F3F3F3F, 0x7F7F7F7F, UINT32_MAX));
    for (uint32_t left = 1 + below(generator, 3); left; left--) {
        const Id first = EMIT(generator, OpBitwiseAnd, type, expression(generator, type, 0), mask);
        const Id second = expression(generator, type, left == 1 ? depth : 0);
        const Id dot =
            EMIT(generator, opcode, type, first, second, PackedVectorFormatPackedVectorFormat4x8Bit);
        value = EMIT(generator, OpIAdd, type, value, dot);
    }
    return value;
}

static Id bit_field(Generator *generator, const Type *type, Id value, uint32_t depth) {
    if (!type->count && chance(generator, 15))
        return sum_of_dots(generator, type, value, depth);
    switch (below(generator, 6)) {
    case 0: return EMIT(generator, PICK(generator, OpBitCount, OpBitReverse), type, value);
    case 1: {
        const uint32_t name = PICK(generator, GlslFindILsb, GlslFindSMsb, GlslFindUMsb);
        return EMIT_GLSL(generator, name, type, value);
    }
    case 2: return extended(generator, type, value, depth);
    default: break;
    }
    const bool is_full = chance(generator, 10);
    const Id offset = is_full ? word_constant(generator, 0) : masked(generator, generator->word, 0, 15);
    const Id count = is_full ? word_constant(generator, 32) : masked(generator, generator->word, 0, 15);
    if (chance(generator, 35))
        return EMIT(generator, OpBitFieldInsert, type, value, expression(generator, type, depth), offset,
                    count);
    return EMIT(generator, PICK(generator, OpBitFieldUExtract, OpBitFieldSExtract), type, value, offset,
                count);
}

/* Goes to another width and back, with the narrower value still in use after the wider is made. */
static Id through_other_width(Generator *generator, const Type *type, Id value, uint32_t depth) {
    const Type *const other = with_lanes(generator, type, some_scalar(generator, INTEGER));
    Id resized = convert(generator, value, type, other);
    if (chance(generator, 70)) {
        const Id right = expression(generator, other, depth);
        resized = EMIT(generator, PICK(generator, OpIAdd, OpIMul, OpBitwiseXor), other, resized, right);
    }
    if (chance(generator, 50))
        resized = shift(generator, other, resized, 0);
    const Id back = convert(generator, resized, other, type);
    return chance(generator, 60) ? EMIT(generator, OpIAdd, type, back, value) : back;
}

/* The same bits as lanes of another width, if the program has one that fits. */
static Id reinterpreted(Generator *generator, const Type *type, uint32_t depth) {
    const Type *const lane = some_scalar(generator, INTEGER);
    const uint32_t bits = lane_count(type) * lane_type(type)->width, count = bits / lane->width;
    if (bits % lane->width || count > 4 || lane == lane_type(type))
        return expression(generator, type, depth);
    const Type *const from = sequence_type(&generator->module, VECTOR, lane, count);
    return EMIT(generator, OpBitcast, type, expression(generator, from, depth));
}

static Id clamped(Generator *generator, const Type *type, Id value) {
    const bool is_signed = chance(generator, 50);
    const Id low =
        integer_constant(&generator->module, type, is_signed ? -(uint64_t)below(generator, 99) : 3);
    const Id high = integer_constant(&generator->module, type, 3 + below(generator, 120));
    return EMIT_GLSL(generator, is_signed ? GlslSClamp : GlslUClamp, type, value, low, high);
}

Id integer_operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100);
    if (roll < 4 && has(generator, FEATURE_VECTORS))
        return reinterpreted(generator, type, depth);
    const Id left = expression(generator, type, depth);
    if (roll < 14)
        return through_other_width(generator, type, left, depth);
    if (roll < 26)
        return shift(generator, type, left, depth);
    if (roll < 30)
        return EMIT(generator, PICK(generator, OpNot, OpSNegate), type, left);
    if (roll < 32) {
        const uint32_t name = PICK(generator, GlslSAbs, GlslSSign);
        const Id not_least = emit_with_constant(generator, OpBitwiseOr, type, left, name == GlslSAbs);
        return EMIT_GLSL(generator, name, type, not_least);
    }
    if (roll < 34)
        return clamped(generator, type, left);
    if (roll >= 92 && has(generator, FEATURE_DIVISION))
        return (roll < 98 || type->count || generator->flow.is_straight ? division : guarded_division)(
            generator, type, left, depth);
    if (roll >= 84 && has(generator, FEATURE_BIT_FIELDS) && lane_type(type)->width == 32)
        return bit_field(generator, type, left, depth);
    const Id right =
        chance(generator, 25) ? some_constant(generator, type) : expression(generator, type, depth);
    if (roll < 40) {
        const uint32_t name = PICK(generator, GlslUMin, GlslUMax, GlslSMin, GlslSMax);
        return EMIT_GLSL(generator, name, type, left, right);
    }
    const uint32_t opcode = PICK(generator, OpIAdd, OpIAdd, OpIAdd, OpISub, OpISub, OpIMul, OpBitwiseXor,
                                 OpBitwiseXor, OpBitwiseAnd, OpBitwiseOr);
    return EMIT(generator, opcode, type, left, right);
}
