/* Building selected code: instructions, blocks, constants and masks. */
#include "target/x86/selector.h"

static MirInstruction *append(X86Selector *selector, uint32_t opcode, MirOperand result,
                              const MirOperand *sources, uint32_t count) {
    MirInstruction *const instruction =
        mir_new_instruction(selector->function, opcode, result.kind != MIR_NONE, count);
    if (result.kind != MIR_NONE)
        instruction->results[0] = result;
    for (uint32_t index = 0; index < count; index++)
        instruction->sources[index] = sources[index];
    instruction->line = selector->line;
    mir_insert(selector->function, selector->block, NULL, instruction);
    if (mir_facts(&x86_target, opcode)->properties & MIR_TERMINATOR)
        mir_add_edges(selector->function, selector->block);
    return instruction;
}

MirOperand x86_emit(X86Selector *selector, uint32_t opcode, uint32_t class, const MirOperand *sources,
                    uint32_t count) {
    const MirOperand result =
        class == X86_NO_RESULT ? mir_none() : mir_new_register(selector->function, class, 1);
    append(selector, opcode, result, sources, count);
    return result;
}

MirOperand x86_load_invariant(X86Selector *selector, uint32_t opcode, uint32_t class, X86Address address) {
    const MirOperand result = X86_EMIT(selector, opcode, class, X86_ADDRESS(address));
    selector->block->last->flags |= MIR_INVARIANT;
    return result;
}

MirOperand x86_new_variable(X86Selector *selector, uint32_t class) {
    const MirOperand variable = mir_new_register(selector->function, class, 1);
    PUSH(selector->context, selector->variables, variable);
    return variable;
}

void x86_assign(X86Selector *selector, MirOperand variable, MirOperand value) {
    if (value.kind == MIR_NONE)
        append(selector, MIR_UNDEF, variable, NULL, 0);
    else
        append(selector, MIR_COPY, variable, &value, 1);
}

void x86_begin_block(X86Selector *selector, MirBlock *block) {
    mir_place_block(selector->function, block);
    block->loop = selector->loop;
    block->is_cold = selector->is_cold;
    selector->block = block;
}

void x86_jump(X86Selector *selector, const MirBlock *target) {
    X86_EFFECT(selector, MIR_JUMP, mir_label(target));
}

void x86_jump_if(X86Selector *selector, X86Comparison comparison, const MirBlock *taken,
                 const MirBlock *other) {
    X86_EFFECT(selector, X86_JUMP_IF, X86_COMPARISON(comparison), mir_label(taken), mir_label(other));
}

MirBlock *x86_begin_loop(X86Selector *selector) {
    MirBlock *const header = mir_new_block(selector->function);
    x86_jump(selector, header);
    header->outer = selector->loop;
    selector->loop = header;
    x86_begin_block(selector, header);
    return header;
}

void x86_end_loop(X86Selector *selector, MirBlock *header, X86Comparison repeats) {
    MirBlock *const after = mir_new_block(selector->function);
    x86_jump_if(selector, repeats, header, after);
    selector->loop = header->outer;
    x86_begin_block(selector, after);
}

static uint32_t constant_number(X86Selector *selector, const uint32_t words[X86_LANES]) {
    Words *const pool = &selector->function->pool;
    uint32_t *const bucket = &selector->buckets[((words[0] + 3 * words[1]) * 0x9E3779B1U) >> 24];
    for (uint32_t link = *bucket; link; link = selector->constants.items[link - 1].next)
        if (memcmp(&pool->items[(link - 1) * X86_LANES], words, X86_VECTOR_BYTES) == 0)
            return link - 1;
    for (uint32_t lane = 0; lane < X86_LANES; lane++)
        PUSH(selector->context, *pool, words[lane]);
    PUSH(selector->context, selector->constants, (X86Constant){.next = *bucket});
    *bucket = selector->constants.count;
    return *bucket - 1;
}

MirOperand x86_constant(X86Selector *selector, const uint32_t words[X86_LANES]) {
    const uint32_t number = constant_number(selector, words);
    X86Known *const known = &selector->constants.items[number].loaded;
    if (known->operand.kind != MIR_NONE && selector->step < selector->uniformity.steps[known->step].end)
        return known->operand;
    const MirOperand loaded =
        X86_VECTOR(selector, MIR_CONSTANT, (MirOperand){.kind = MIR_POOL, .value = number * X86_LANES});
    if (!selector->is_aside)
        *known = (X86Known){loaded, selector->step};
    return loaded;
}

MirOperand x86_splat(X86Selector *selector, uint32_t word) {
    if (word == 0 || word == UINT32_MAX)
        return x86_emit(selector, word ? X86_VONES : X86_VZERO, X86_YMM, NULL, 0);
    return x86_constant(selector, (const uint32_t[]){word, word, word, word, word, word, word, word});
}

MirOperand x86_ramp(X86Selector *selector, uint32_t stride) {
    uint32_t words[X86_LANES];
    for (uint32_t lane = 0; lane < X86_LANES; lane++)
        words[lane] = lane * stride;
    return x86_constant(selector, words);
}

MirOperand x86_in_register(X86Selector *selector, MirOperand word, uint32_t class) {
    if (word.kind == MIR_IMMEDIATE)
        word = X86_WORD(selector, MIR_COPY, word);
    return class == MIR_B64 ? X86_QUAD(selector, MIR_ZEXT, word) : word;
}

MirOperand x86_scale(X86Selector *selector, MirOperand value, uint32_t factor) {
    const uint32_t class = mir_register(selector->function, value)->class;
    if (factor == 1)
        return value;
    if (factor && !(factor & (factor - 1)))
        return X86_EMIT(selector, class == X86_YMM ? X86_VPSLLD : X86_SHL, class, value,
                        mir_immediate(lowest_one(factor)));
    if (class != X86_YMM)
        return X86_EMIT(selector, X86_IMUL, class, value, mir_immediate(factor));
    const MirOperand factors = x86_splat(selector, factor);
    return X86_VECTOR(selector, X86_VPMULLD, value, factors);
}

static bool is_made_by(const X86Selector *selector, MirOperand operand, uint32_t opcode) {
    const MirInstruction *const definition = mir_definition(selector->function, operand);
    return definition && definition->opcode == opcode;
}

/* What a vector is the negation of, or none. */
static MirOperand negated(const X86Selector *selector, MirOperand vector) {
    if (!is_made_by(selector, vector, X86_VPXOR))
        return mir_none();
    const MirOperand *const sources = mir_definition(selector->function, vector)->sources;
    return is_made_by(selector, sources[1], X86_VONES) ? sources[0] : mir_none();
}

MirOperand x86_not(X86Selector *selector, MirOperand condition) {
    const MirOperand plain = negated(selector, condition);
    if (plain.kind != MIR_NONE)
        return plain;
    const MirOperand ones = x86_splat(selector, UINT32_MAX);
    return X86_VECTOR(selector, X86_VPXOR, condition, ones);
}

MirOperand x86_and(X86Selector *selector, MirOperand mask, MirOperand condition) {
    if (mask.kind == MIR_NONE)
        return condition;
    if (negated(selector, condition).kind != MIR_NONE)
        return X86_VECTOR(selector, X86_VPANDN, negated(selector, condition), mask);
    if (negated(selector, mask).kind != MIR_NONE)
        return X86_VECTOR(selector, X86_VPANDN, negated(selector, mask), condition);
    return X86_VECTOR(selector, X86_VPAND, mask, condition);
}

MirOperand x86_blend(X86Selector *selector, MirOperand mask, MirOperand if_set, MirOperand if_clear) {
    if (mask.kind == MIR_NONE)
        return if_set;
    if (is_made_by(selector, if_clear, X86_VZERO))
        return x86_and(selector, mask, if_set);
    const MirOperand plain = negated(selector, mask);
    if (plain.kind != MIR_NONE)
        return x86_blend(selector, plain, if_clear, if_set);
    if (is_made_by(selector, if_set, X86_VZERO))
        return X86_VECTOR(selector, X86_VPANDN, mask, if_clear);
    return X86_VECTOR(selector, X86_VBLENDVPS, if_clear, if_set, mask);
}

X86Comparison x86_test(X86Selector *selector, MirOperand truth) {
    const MirInstruction *const definition = mir_definition(selector->function, truth);
    const MirOperand *const sources = definition ? definition->sources : NULL;
    if (definition && definition->opcode == X86_SET)
        return (X86Comparison){(X86Condition)sources[0].value, sources[1], sources[2]};
    if (definition && definition->opcode == X86_XOR && mir_is_immediate(sources[1], UINT32_MAX) &&
        is_made_by(selector, sources[0], X86_SET)) {
        X86Comparison opposite = x86_test(selector, sources[0]);
        opposite.condition ^= 1;
        return opposite;
    }
    return (X86Comparison){X86_NOT_EQUAL, x86_in_register(selector, truth, MIR_B32), mir_immediate(0)};
}
