/* Operations on floats, their vectors and matrices. Each takes whole numbers within a limit so small that a
 * sum of four products is exact, and gives such numbers again. */
#include "generator/generator.h"

uint32_t float_limit(const Type *type) {
    return lane_type(type)->width == 16 ? 16 : 256;
}

static Id scaled(Generator *generator, const Type *type, Id value, float factor) {
    return EMIT(generator, OpFMul, type, value, float_constant(&generator->module, type, factor));
}

Id wrap_float(Generator *generator, const Type *type, Id value) {
    if (type->kind == MATRIX) {
        const Type *const column = member_type(type, 0);
        Id columns[4];
        for (uint32_t index = 0; index < type->count; index++)
            columns[index] =
                wrap_float(generator, column, EMIT(generator, OpCompositeExtract, column, value, index));
        return emit(generator, OpCompositeConstruct, type, columns, type->count);
    }
    const float limit = (float)float_limit(type);
    if (chance(generator, 60)) {
        const Id low = float_constant(&generator->module, type, -limit);
        const Id high = float_constant(&generator->module, type, limit);
        return EMIT_GLSL(generator, GlslFClamp, type, value, low, high);
    }
    const Id turns = scaled(generator, type, value, 1 / limit);
    return scaled(generator, type, EMIT_GLSL(generator, GlslFract, type, turns), limit);
}

static Id binary(Generator *generator, uint32_t opcode, const Type *type, const Type *left_type,
                 const Type *right_type, uint32_t depth) {
    const Id left = expression(generator, left_type, depth), right = expression(generator, right_type, depth);
    return EMIT(generator, opcode, type, left, right);
}

/* A product that involves vectors or matrices, or else a plain one. */
static Id product(Generator *generator, const Type *type, uint32_t depth) {
    Module *const module = &generator->module;
    const Type *const lane = lane_type(type);
    const Type *const other = sequence_type(module, VECTOR, lane, 2 + below(generator, 3));
    const uint32_t roll = below(generator, 100);
    if (type->count ? roll < 20 : roll < 55 || !has(generator, FEATURE_VECTORS))
        return binary(generator, OpFMul, type, type, type, depth);
    if (!type->count)
        return binary(generator, OpDot, type, other, other, depth);
    if (roll < 35 && type->count == 3) {
        const Id left = expression(generator, type, depth), right = expression(generator, type, depth);
        return EMIT_GLSL(generator, GlslCross, type, left, right);
    }
    if (roll < 50 || !has(generator, FEATURE_MATRICES) || lane->width != 32)
        return binary(generator, OpVectorTimesScalar, type, type, lane, depth);
    if (roll < 75)
        return binary(generator, OpMatrixTimesVector, type, sequence_type(module, MATRIX, type, other->count),
                      other, 0);
    return binary(generator, OpVectorTimesMatrix, type, other,
                  sequence_type(module, MATRIX, other, type->count), 0);
}

/* Its result may pass the limit. */
static Id growing_operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100), add = PICK(generator, OpFAdd, OpFSub);
    if (roll < 30)
        return binary(generator, add, type, type, type, depth);
    if (roll < 50)
        return product(generator, type, depth);
    const Id last = expression(generator, type, depth);
    if (roll < 80)
        return EMIT(generator, add, type, product(generator, type, depth), last);
    const Id first = expression(generator, type, depth), second = expression(generator, type, 0);
    const uint32_t name = PICK(generator, GlslFma, GlslFma, GlslFMix);
    return EMIT_GLSL(generator, name, type, first, second, last);
}

Id float_operation(Generator *generator, const Type *type, uint32_t depth) {
    const uint32_t roll = below(generator, 100);
    if (roll < 25 && type->count)
        return wrap_float(generator, type, product(generator, type, depth));
    if (roll < 60)
        return wrap_float(generator, type, growing_operation(generator, type, depth));
    const Id value = expression(generator, type, depth);
    if (roll < 68)
        return EMIT(generator, OpFNegate, type, value);
    if (roll < 76) {
        const uint32_t name = PICK(generator, GlslFAbs, GlslFAbs, GlslFSign);
        return EMIT_GLSL(generator, name, type, value);
    }
    if (roll < 88) {
        const bool has_ties = lane_type(type)->width < 64 || has(generator, FEATURE_DOUBLE_TIES);
        const uint32_t name =
            PICK(generator, GlslFloor, GlslCeil, GlslTrunc, has_ties ? GlslRoundEven : GlslFloor);
        const Id fraction = scaled(generator, type, value, chance(generator, 50) ? 0.25F : -0.5F);
        return EMIT_GLSL(generator, name, type, fraction);
    }
    const Id other = expression(generator, type, depth);
    const uint32_t name = PICK(generator, GlslFMin, GlslFMax, GlslNMin, GlslNMax, GlslStep);
    return EMIT_GLSL(generator, name, type, value, other);
}

Id matrix_operation(Generator *generator, const Type *type, uint32_t depth) {
    Module *const module = &generator->module;
    const Type *const column = member_type(type, 0), *const lane = lane_type(column);
    const Type *const row = sequence_type(module, VECTOR, lane, type->count);
    Id value;
    switch (below(generator, 4)) {
    case 0:
        return EMIT(generator, OpTranspose, type,
                    expression(generator, sequence_type(module, MATRIX, row, column->count), depth));
    case 1: value = binary(generator, OpMatrixTimesScalar, type, type, lane, depth); break;
    case 2: value = binary(generator, OpOuterProduct, type, column, row, depth); break;
    default:
        value = binary(generator, OpMatrixTimesMatrix, type, type,
                       sequence_type(module, MATRIX, row, type->count), 0);
        break;
    }
    return wrap_float(generator, type, value);
}
