/* Building vector machine IR: instructions, blocks, constants and masks. */
#include "codegen/simd/builder.h"

#include "codegen/cleanup.h"

enum { MOST_INSTRUCTIONS = 1 << 21 };

static void append(SimdBuilder *out, uint32_t opcode, MirOperand result, const MirOperand *sources,
                   uint32_t count) {
    if (++out->instruction_count > MOST_INSTRUCTIONS)
        fail(out->function->context, SPRY_UNSUPPORTED, "module: its code needs over %d vector instructions",
             MOST_INSTRUCTIONS);
    MirInstruction *const instruction =
        mir_new_instruction(out->function, opcode, result.kind != MIR_NONE, count);
    if (result.kind != MIR_NONE)
        instruction->results[0] = result;
    for (uint32_t index = 0; index < count; index++)
        instruction->sources[index] = sources[index];
    instruction->line = out->line;
    mir_insert(out->function, out->block, out->place, instruction);
    if (!out->place && mir_facts(&simd_target, opcode)->properties & MIR_TERMINATOR)
        mir_add_edges(out->function, out->block);
}

MirOperand simd_emit(SimdBuilder *out, uint32_t opcode, uint32_t class, const MirOperand *sources,
                     uint32_t count) {
    const MirOperand result =
        class == SIMD_NO_RESULT ? mir_none() : mir_new_register(out->function, class, 1);
    append(out, opcode, result, sources, count);
    return result;
}

MirOperand simd_load_invariant(SimdBuilder *out, uint32_t opcode, uint32_t class, SimdAddress address) {
    const MirOperand result = EMIT_VALUE(out, opcode, class, ADDRESS_SOURCES(address));
    out->block->last->flags |= MIR_INVARIANT;
    return result;
}

MirOperand simd_new_variable(SimdBuilder *out, uint32_t class) {
    const MirOperand variable = mir_new_register(out->function, class, 1);
    PUSH(out->function->context, out->variables, variable);
    return variable;
}

void simd_assign(SimdBuilder *out, MirOperand variable, MirOperand value) {
    if (value.kind == MIR_NONE)
        append(out, MIR_UNDEF, variable, NULL, 0);
    else
        append(out, MIR_COPY, variable, &value, 1);
}

void simd_clear_before(SimdBuilder *out, MirBlock *block, MirOperand variable) {
    mir_insert_copy(out->function, block->last, variable, mir_none());
}

void simd_begin_block(SimdBuilder *out, MirBlock *block) {
    mir_place_block(out->function, block);
    block->loop = out->loop;
    block->is_cold = out->is_cold;
    out->block = block;
}

void simd_jump(SimdBuilder *out, const MirBlock *target) {
    EMIT_EFFECT(out, MIR_JUMP, mir_label(target));
}

void simd_jump_if(SimdBuilder *out, SimdComparison comparison, const MirBlock *taken, const MirBlock *other) {
    EMIT_EFFECT(out, SIMD_JUMP_IF, COMPARISON_SOURCES(comparison), mir_label(taken), mir_label(other));
}

void simd_go_on_if(SimdBuilder *out, SimdComparison comparison, const MirBlock *other) {
    MirBlock *const next = mir_new_block(out->function);
    simd_jump_if(out, comparison, next, other);
    simd_begin_block(out, next);
}

MirBlock *simd_begin_loop(SimdBuilder *out) {
    MirBlock *const header = mir_new_block(out->function);
    simd_jump(out, header);
    header->outer = out->loop;
    out->loop = header;
    simd_begin_block(out, header);
    return header;
}

void simd_end_loop(SimdBuilder *out, MirBlock *header, SimdComparison repeats) {
    MirBlock *const after = mir_new_block(out->function);
    simd_jump_if(out, repeats, header, after);
    out->loop = header->outer;
    simd_begin_block(out, after);
}

void simd_finish(SimdBuilder *out) {
    mir_join_blocks(out->function);
    mir_construct_ssa(out->function, out->variables.items, out->variables.count);
    mir_number_values(out->function);
    mir_remove_dead_code(out->function);
    simd_sink_into_slow_paths(out->function);
}

/* The row of the table that has these words, or else the empty one where they belong. */
static SimdConstant *find_constant(const SimdBuilder *out, const uint32_t *words) {
    const MirFunction *const function = out->function;
    uint32_t row = (words[0] + 3 * words[1]) * 0x9E3779B1U;
    for (row ^= row >> 15;; row++) {
        SimdConstant *const constant = &out->constants.items[row & (out->constants.capacity - 1)];
        if (!constant->place ||
            memcmp(&function->pool.items[constant->place - 1], words, function->lanes * sizeof *words) == 0)
            return constant;
    }
}

static void grow_constants(SimdBuilder *out) {
    enum { FIRST_CAPACITY = 32 };
    const SimdConstant *const old = out->constants.items;
    const uint32_t old_capacity = out->constants.capacity;
    out->constants.capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    out->constants.items = NEW_ARRAY(out->function->context, SimdConstant, out->constants.capacity);
    for (uint32_t row = 0; row < old_capacity; row++)
        if (old[row].place)
            *find_constant(out, &out->function->pool.items[old[row].place - 1]) = old[row];
}

static bool is_filled_with(const SimdBuilder *out, const uint32_t *words, uint32_t word) {
    for (uint32_t lane = 0; lane < out->function->lanes; lane++)
        if (words[lane] != word)
            return false;
    return true;
}

MirOperand simd_constant(SimdBuilder *out, const uint32_t *words) {
    MirFunction *const function = out->function;
    if (is_filled_with(out, words, 0) || is_filled_with(out, words, UINT32_MAX))
        return simd_emit(out, words[0] ? SIMD_VONES : SIMD_VZERO, SIMD_VECTOR, NULL, 0);
    if (2 * out->constants.count >= out->constants.capacity)
        grow_constants(out);
    SimdConstant *const constant = find_constant(out, words);
    if (!constant->place) {
        constant->place = function->pool.count + 1;
        out->constants.count++;
        for (uint32_t lane = 0; lane < function->lanes; lane++)
            PUSH(function->context, function->pool, words[lane]);
    }
    if (simd_is_at_hand(out, constant->loaded))
        return constant->loaded.operand;
    const MirOperand in_pool = {.kind = MIR_POOL, .value = constant->place - 1};
    return simd_remember(out, &constant->loaded, EMIT_VECTOR(out, MIR_CONSTANT, in_pool));
}

MirOperand simd_splat_pair(SimdBuilder *out, uint32_t low, uint32_t high) {
    uint32_t words[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < SIMD_MOST_LANES; lane++)
        words[lane] = lane % 2 ? high : low;
    return simd_constant(out, words);
}

MirOperand simd_splat(SimdBuilder *out, uint32_t word) {
    return simd_splat_pair(out, word, word);
}

MirOperand simd_ramp(SimdBuilder *out, uint32_t first, uint32_t stride) {
    uint32_t words[SIMD_MOST_LANES];
    for (uint32_t lane = 0; lane < SIMD_MOST_LANES; lane++)
        words[lane] = first + lane * stride;
    return simd_constant(out, words);
}

MirOperand simd_permute(SimdBuilder *out, MirOperand vector, const uint32_t *lanes) {
    const uint32_t count = out->function->lanes;
    if (count == SIMD_MOST_LANES)
        return EMIT_VECTOR(out, SIMD_VSHUFFLE, vector, simd_constant(out, lanes));
    uint32_t order = 0;
    bool moves = false;
    for (uint32_t lane = 0; lane < count; lane++) {
        order |= lanes[lane] % count << 4 * lane;
        moves |= lanes[lane] % count != lane;
    }
    return moves ? EMIT_VECTOR(out, SIMD_VPERMUTE, vector, mir_immediate(order)) : vector;
}

MirOperand simd_add_constant(SimdBuilder *out, MirOperand vector, const uint32_t *words) {
    return is_filled_with(out, words, 0) ? vector
                                         : EMIT_VECTOR(out, SIMD_VADD, vector, simd_constant(out, words));
}

MirOperand simd_with_word(SimdBuilder *out, uint32_t opcode, MirOperand vector, uint32_t word) {
    const MirOperand words = simd_splat(out, word);
    return EMIT_VECTOR(out, opcode, vector, words);
}

MirOperand simd_in_register(SimdBuilder *out, MirOperand word, uint32_t class) {
    if (word.kind == MIR_IMMEDIATE)
        word = EMIT_WORD(out, MIR_COPY, word);
    return class == MIR_B64 ? EMIT_LONG(out, MIR_ZEXT, word) : word;
}

MirOperand simd_plus(SimdBuilder *out, MirOperand word, uint32_t constant) {
    if (word.kind == MIR_IMMEDIATE)
        return mir_immediate(word.value + constant);
    return constant ? EMIT_WORD(out, MIR_ADD, word, mir_immediate(constant)) : word;
}

MirOperand simd_scale(SimdBuilder *out, MirOperand value, uint32_t factor) {
    const uint32_t class = mir_register(out->function, value)->class;
    if (factor == 1)
        return value;
    if (factor && !(factor & (factor - 1)))
        return EMIT_VALUE(out, class == SIMD_VECTOR ? SIMD_VSHL : MIR_SHL, class, value,
                          mir_immediate(lowest_one(factor)));
    if (class != SIMD_VECTOR)
        return EMIT_VALUE(out, MIR_MUL, class, value, mir_immediate(factor));
    return simd_with_word(out, SIMD_VMUL, value, factor);
}

static bool is_made_by(const SimdBuilder *out, MirOperand operand, uint32_t opcode) {
    const MirInstruction *const definition = mir_definition(out->function, operand);
    return definition && definition->opcode == opcode;
}

/* What a vector is the negation of, or none. */
static MirOperand negated(const SimdBuilder *out, MirOperand vector) {
    if (is_made_by(out, vector, SIMD_VNOT))
        return mir_definition(out->function, vector)->sources[0];
    if (!is_made_by(out, vector, SIMD_VXOR))
        return mir_none();
    const MirOperand *const sources = mir_definition(out->function, vector)->sources;
    return is_made_by(out, sources[1], SIMD_VONES) ? sources[0] : mir_none();
}

void simd_go_on_if_set(SimdBuilder *out, MirOperand mask, const MirBlock *other) {
    MirBlock *const next = mir_new_block(out->function);
    const MirOperand plain = negated(out, mask);
    if (plain.kind != MIR_NONE)
        EMIT_EFFECT(out, SIMD_JUMP_ANY, plain, mir_label(other), mir_label(next));
    else
        EMIT_EFFECT(out, SIMD_JUMP_ALL, mask, mir_label(next), mir_label(other));
    simd_begin_block(out, next);
}

MirOperand simd_not(SimdBuilder *out, MirOperand condition) {
    const MirOperand plain = negated(out, condition);
    if (plain.kind != MIR_NONE)
        return plain;
    return simd_has(out, SIMD_VNOT) ? EMIT_VECTOR(out, SIMD_VNOT, condition)
                                    : simd_with_word(out, SIMD_VXOR, condition, UINT32_MAX);
}

MirOperand simd_and(SimdBuilder *out, MirOperand mask, MirOperand condition) {
    if (mask.kind == MIR_NONE)
        return condition;
    if (negated(out, condition).kind != MIR_NONE)
        return EMIT_VECTOR(out, SIMD_VAND_NOT, mask, negated(out, condition));
    if (negated(out, mask).kind != MIR_NONE)
        return EMIT_VECTOR(out, SIMD_VAND_NOT, condition, negated(out, mask));
    return EMIT_VECTOR(out, SIMD_VAND, mask, condition);
}

MirOperand simd_blend(SimdBuilder *out, MirOperand mask, MirOperand if_set, MirOperand if_clear) {
    if (mask.kind == MIR_NONE)
        return if_set;
    if (is_made_by(out, if_clear, SIMD_VZERO))
        return simd_and(out, mask, if_set);
    const MirOperand plain = negated(out, mask);
    if (plain.kind != MIR_NONE)
        return simd_blend(out, plain, if_clear, if_set);
    if (is_made_by(out, if_set, SIMD_VZERO))
        return EMIT_VECTOR(out, SIMD_VAND_NOT, if_clear, mask);
    return EMIT_VECTOR(out, SIMD_VSELECT, mask, if_set, if_clear);
}

SimdComparison simd_test(SimdBuilder *out, MirOperand truth) {
    const MirInstruction *const definition = mir_definition(out->function, truth);
    const MirOperand *const sources = definition ? definition->sources : NULL;
    if (definition && definition->opcode == SIMD_SET)
        return (SimdComparison){(SimdCondition)sources[0].value, sources[1], sources[2]};
    if (definition && definition->opcode == MIR_XOR && mir_is_immediate(sources[1], UINT32_MAX) &&
        is_made_by(out, sources[0], SIMD_SET)) {
        SimdComparison opposite = simd_test(out, sources[0]);
        opposite.condition ^= 1;
        return opposite;
    }
    return (SimdComparison){SIMD_NOT_EQUAL, simd_in_register(out, truth, MIR_B32), mir_immediate(0)};
}

MirOperand simd_load_quads(SimdBuilder *out, SimdAddress address, uint32_t step) {
    const uint32_t quads = out->function->lanes / SIMD_QUAD_LANES;
    if (quads == 1 || step == SIMD_QUAD_BYTES)
        return EMIT_VECTOR(out, SIMD_VLOAD, ADDRESS_SOURCES(address));
    MirOperand vector = EMIT_VECTOR(out, SIMD_VLOAD_QUAD, ADDRESS_SOURCES(address));
    for (uint32_t quad = 1; step && quad < quads; quad++)
        vector = EMIT_VECTOR(out, SIMD_VLOAD_INTO_QUAD, ADDRESS_SOURCES(simd_displaced(address, quad * step)),
                             vector, mir_immediate(quad));
    return vector;
}

void simd_jump_by(SimdBuilder *out, MirOperand truth, const MirBlock *taken, const MirBlock *other) {
    const bool is_and = is_made_by(out, truth, MIR_AND);
    const MirOperand *const sources =
        is_and || is_made_by(out, truth, MIR_OR) ? mir_definition(out->function, truth)->sources : NULL;
    if (sources && is_made_by(out, sources[0], SIMD_SET) && is_made_by(out, sources[1], SIMD_SET)) {
        MirBlock *const next = mir_new_block(out->function);
        simd_jump_if(out, simd_test(out, sources[0]), is_and ? next : taken, is_and ? other : next);
        simd_begin_block(out, next);
        truth = sources[1];
    }
    simd_jump_if(out, simd_test(out, truth), taken, other);
}

void simd_transpose(SimdBuilder *out, MirOperand vectors[SIMD_QUAD_LANES]) {
    MirOperand pairs[SIMD_QUAD_LANES];
    for (uint32_t index = 0; index < SIMD_QUAD_LANES; index++)
        pairs[index] = EMIT_VECTOR(out, index & 1 ? SIMD_VZIP_HIGH : SIMD_VZIP_LOW, vectors[index & 2],
                                   vectors[index | 1]);
    for (uint32_t index = 0; index < SIMD_QUAD_LANES; index++)
        vectors[index] = EMIT_VECTOR(out, index & 1 ? SIMD_VHIGH_PAIRS : SIMD_VLOW_PAIRS, pairs[index / 2],
                                     pairs[index / 2 + 2]);
}
