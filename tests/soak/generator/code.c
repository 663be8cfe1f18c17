/* Writing a function's instructions, blocks and phis. */
#include "generator/generator.h"

Id emit_with_type_id(Generator *generator, uint32_t opcode, Id type, const uint32_t *operands, size_t count) {
    const Id id = new_id(&generator->module);
    append(&generator->code, WORDS((count + 3) << 16 | opcode, type, id));
    append(&generator->code, operands, count);
    return id;
}

Id emit(Generator *generator, uint32_t opcode, const Type *type, const uint32_t *operands, size_t count) {
    return emit_with_type_id(generator, opcode, type_id(&generator->module, type), operands, count);
}

Id emit_with_constant(Generator *generator, uint32_t opcode, const Type *type, Id left, uint64_t right) {
    return EMIT(generator, opcode, type, left, integer_constant(&generator->module, type, right));
}

Id compare_word(Generator *generator, uint32_t opcode, Id left, uint32_t right) {
    return EMIT(generator, opcode, generator->boolean, left, word_constant(generator, right));
}

Id emit_access(Generator *generator, uint32_t storage, const Type *type, const Id *operands, size_t count) {
    const Id pointer = pointer_id(&generator->module, storage, type_id(&generator->module, type));
    return emit_with_type_id(generator, OpAccessChain, pointer, operands, count);
}

Id glsl_set(Generator *generator) {
    if (!generator->module.glsl)
        generator->module.glsl = new_id(&generator->module);
    return generator->module.glsl;
}

Id word_constant(Generator *generator, uint32_t value) {
    return integer_constant(&generator->module, generator->word, value);
}

/* ---- Conversions ---- */

static Id resize_integer(Generator *generator, Id value, const Type *from, const Type *to) {
    const Type *const lane = lane_type(to);
    if (lane_type(from)->width == lane->width)
        return EMIT(generator, OpBitcast, to, value);
    if (chance(generator, 50))
        return EMIT(generator, OpSConvert, to, value);
    const Type *const plain =
        with_lanes(generator, to, scalar_type(&generator->module, INTEGER, lane->width, false));
    return convert(generator, EMIT(generator, OpUConvert, plain, value), plain, to);
}

static Id integer_to_float(Generator *generator, Id value, const Type *from, const Type *to) {
    const uint32_t mask = (float_limit(to) - 1) & INT8_MAX;
    value = emit_with_constant(generator, OpBitwiseAnd, from, value, mask);
    if (chance(generator, 50))
        return EMIT(generator, OpConvertUToF, to, value);
    return EMIT(generator, OpConvertSToF, to, emit_with_constant(generator, OpISub, from, value, mask / 2));
}

static Id float_to_integer(Generator *generator, Id value, const Type *from, const Type *to) {
    if (lane_type(to)->width == 8) {
        const Type *const wide = with_lanes(generator, to, generator->word);
        return convert(generator, float_to_integer(generator, value, from, wide), wide, to);
    }
    if (!lane_type(to)->is_signed && chance(generator, 20))
        return EMIT(generator, OpConvertFToU, to, EMIT_GLSL(generator, GlslFAbs, from, value));
    return EMIT(generator, OpConvertFToS, to, value);
}

Id convert(Generator *generator, Id value, const Type *from, const Type *to) {
    Module *const module = &generator->module;
    const TypeKind source = lane_type(from)->kind, target = lane_type(to)->kind;
    if (from == to)
        return value;
    if (source == BOOLEAN) {
        const Id one = target == FLOAT ? float_constant(module, to, 1) : integer_constant(module, to, 1);
        return EMIT(generator, OpSelect, to, value, one, integer_constant(module, to, 0));
    }
    if (target == BOOLEAN) {
        if (source == INTEGER)
            value = emit_with_constant(generator, OpBitwiseAnd, from, value, 1 << below(generator, 3));
        return EMIT(generator, source == FLOAT ? OpFOrdGreaterThan : OpINotEqual, to, value,
                    integer_constant(module, from, 0));
    }
    if (source == INTEGER)
        return (target == INTEGER ? resize_integer : integer_to_float)(generator, value, from, to);
    if (target == INTEGER)
        return float_to_integer(generator, value, from, to);
    value = EMIT(generator, OpFConvert, to, value);
    return float_limit(from) > float_limit(to) ? wrap_float(generator, to, value) : value;
}

/* ---- Blocks ---- */

void start_block(Generator *generator, Id label) {
    EMIT_EFFECT(generator, OpLabel, label);
    generator->block = label;
}

void open_join(Generator *generator, Join *join) {
    join->label = new_id(&generator->module);
    join->variable_count = generator->variable_count;
    join->edge_count = 0;
}

void add_edge(Generator *generator, Join *join) {
    join->edges[join->edge_count].block = generator->block;
    for (uint32_t index = 0; index < join->variable_count; index++)
        join->edges[join->edge_count].values[index] = generator->variables[index].id;
    join->edge_count++;
}

void jump(Generator *generator, Join *join) {
    if (!generator->block)
        return;
    add_edge(generator, join);
    EMIT_EFFECT(generator, OpBranch, join->label);
    generator->block = 0;
}

void arrive(Generator *generator, const Join *join) {
    start_block(generator, join->label);
    if (!join->edge_count) {
        append_instruction(&generator->code, OpUnreachable, NULL, 0);
        generator->block = 0;
        return;
    }
    for (uint32_t index = 0; index < join->variable_count; index++) {
        Id operands[2 * MOST_EDGES];
        bool differs = false;
        for (uint32_t edge = 0; edge < join->edge_count; edge++) {
            operands[2 * edge] = join->edges[edge].values[index];
            operands[2 * edge + 1] = join->edges[edge].block;
            differs |= operands[2 * edge] != operands[0];
        }
        Variable *const variable = &generator->variables[index];
        variable->id =
            differs ? emit(generator, OpPhi, variable->type, operands, 2 * join->edge_count) : operands[0];
    }
}

void start_arm(Generator *generator, const Join *fork, Id label) {
    start_block(generator, label);
    for (uint32_t index = 0; index < fork->variable_count; index++)
        generator->variables[index].id = fork->edges[0].values[index];
}
