/* Integer arithmetic, truth values and builtins. */
#include <stddef.h>

#include "codegen/simd/vectorizer.h"

typedef enum { PLAIN, SHIFT, EXTREME, COMPARISON } Family;

static const struct {
    uint8_t family;
    uint8_t condition; /* for a comparison, and under which an extreme is its left operand */
    uint16_t vector;
} direct[MIR_FIRST_TARGET_OPCODE] = {
    [MIR_ADD] = {.vector = SIMD_VADD},
    [MIR_SUB] = {.vector = SIMD_VSUB},
    [MIR_MUL] = {.vector = SIMD_VMUL},
    [MIR_UMUL_HIGH] = {.vector = SIMD_VUMUL_HIGH},
    [MIR_SMUL_HIGH] = {.vector = SIMD_VSMUL_HIGH},
    [MIR_OR] = {.vector = SIMD_VOR},
    [MIR_XOR] = {.vector = SIMD_VXOR},
    [MIR_SHL] = {SHIFT, .vector = SIMD_VSHL},
    [MIR_SHR] = {SHIFT, .vector = SIMD_VSHR},
    [MIR_SAR] = {SHIFT, .vector = SIMD_VSAR},
    [MIR_SMIN] = {EXTREME, SIMD_LESS, SIMD_VSMIN},
    [MIR_SMAX] = {EXTREME, SIMD_GREATER, SIMD_VSMAX},
    [MIR_UMIN] = {EXTREME, SIMD_BELOW, SIMD_VUMIN},
    [MIR_UMAX] = {EXTREME, SIMD_ABOVE, SIMD_VUMAX},
    [MIR_EQ] = {COMPARISON, .condition = SIMD_EQUAL},
    [MIR_NE] = {COMPARISON, .condition = SIMD_NOT_EQUAL},
    [MIR_SLT] = {COMPARISON, .condition = SIMD_LESS},
    [MIR_SLE] = {COMPARISON, .condition = SIMD_LESS_EQUAL},
    [MIR_ULT] = {COMPARISON, .condition = SIMD_BELOW},
    [MIR_ULE] = {COMPARISON, .condition = SIMD_BELOW_EQUAL},
};

SimdCondition simd_condition(uint32_t opcode) {
    return (SimdCondition)direct[opcode].condition;
}

static MirOperand word_register(Simd *simd, MirOperand operand) {
    return simd_in_register(simd->out, simd_scalar(simd, operand), MIR_B32);
}

static MirOperand extend(Simd *simd, const MirInstruction *instruction, MirOperand narrow) {
    const uint32_t class = mir_register(simd->out->function, narrow)->class;
    const bool is_vector = class == SIMD_VECTOR;
    const uint32_t above = 32 - simd_bits(simd, instruction->sources[0]);
    if (instruction->opcode == MIR_ZEXT) {
        const uint32_t bits = UINT32_MAX >> above;
        const MirOperand mask = is_vector ? simd_splat(simd->out, bits) : mir_immediate(bits);
        return EMIT_VALUE(simd->out, is_vector ? SIMD_VAND : MIR_AND, class, narrow, mask);
    }
    const MirOperand raised = simd_scale(simd->out, narrow, 1U << above);
    return EMIT_VALUE(simd->out, is_vector ? SIMD_VSAR : MIR_SAR, class, raised, mir_immediate(above));
}

static MirOperand scalar_binary(Simd *simd, uint32_t opcode, MirOperand left, MirOperand right) {
    const MirOperand condition = mir_immediate(direct[opcode].condition);
    if (left.kind == MIR_IMMEDIATE && mir_shared_opcodes[opcode].properties & MIR_COMMUTATIVE &&
        right.kind != MIR_IMMEDIATE)
        return scalar_binary(simd, opcode, right, left);
    if (mir_is_immediate(right, 0) &&
        (opcode == MIR_ADD || opcode == MIR_SUB || opcode == MIR_OR || opcode == MIR_XOR))
        return left;
    left = simd_in_register(simd->out, left, MIR_B32);
    if (direct[opcode].family == COMPARISON)
        return EMIT_WORD(simd->out, SIMD_SET, condition, left, right);
    if (direct[opcode].family == EXTREME) {
        right = simd_in_register(simd->out, right, MIR_B32);
        return EMIT_WORD(simd->out, SIMD_CHOOSE, condition, left, right, left, right);
    }
    if (direct[opcode].family == SHIFT && right.kind == MIR_IMMEDIATE)
        right.value %= 32;
    return EMIT_WORD(simd->out, opcode, left, right);
}

static MirOperand multiply_high(Simd *simd, const MirInstruction *instruction) {
    const uint32_t extension = instruction->opcode == MIR_SMUL_HIGH ? MIR_SEXT : MIR_ZEXT;
    const MirOperand left = EMIT_LONG(simd->out, extension, word_register(simd, instruction->sources[0]));
    const MirOperand right = EMIT_LONG(simd->out, extension, word_register(simd, instruction->sources[1]));
    MirOperand high =
        EMIT_LONG(simd->out, MIR_SHR, EMIT_LONG(simd->out, MIR_MUL, left, right), mir_immediate(32));
    high.low_bits = 32;
    return EMIT_WORD(simd->out, MIR_COPY, high);
}

/* A divisor of zero becomes one. */
void simd_divide_once(Simd *simd, const MirInstruction *instruction) {
    const MirOperand dividend = word_register(simd, instruction->sources[0]);
    const MirOperand divisor =
        scalar_binary(simd, MIR_UMAX, simd_scalar(simd, instruction->sources[1]), mir_immediate(1));
    simd_define(simd, instruction->results[0], EMIT_WORD(simd->out, MIR_UDIV, dividend, divisor));
}

static MirOperand builtin(Simd *simd, MirBuiltin which, uint32_t axis) {
    size_t offset = offsetof(SimdWorker, dimensions);
    switch (which) {
    case MIR_LOCAL_INDEX:
        return simd->part
                   ? scalar_binary(simd, MIR_ADD, simd->first_index, mir_immediate(simd->part * simd->lanes))
                   : simd->first_index;
    case MIR_LOCAL_SIZE: return mir_immediate(simd->interface->local_size[axis]);
    case MIR_GROUP_ID: offset = offsetof(SimdWorker, group_id); break;
    case MIR_GROUP_COUNT: offset = offsetof(SimdWorker, group_count); break;
    case MIR_GLOBAL_OFFSET: offset = offsetof(SimdWorker, global_offset); break;
    default: axis = 0; break;
    }
    return simd_load_invariant(
        simd->out, SIMD_LOAD32, MIR_B32,
        simd_at(mir_physical(SIMD_WORKER), (uint32_t)(offset + axis * sizeof(uint32_t))));
}

/* A uniform test of a bound is well predicted. A branch on it takes fewer instructions than a mask for a few
 * blends, and lets `schedule` skip a source that only the select reads. */
static bool tests_uniform_bound(const Simd *simd, const MirInstruction *select) {
    enum { MOST_READS = 4 };
    const MirOperand condition = select->sources[0];
    const MirInstruction *const test = mir_definition(simd->lowered, condition);
    return test &&
           (test->opcode == MIR_ULT || test->opcode == MIR_ULE || test->opcode == MIR_SLT ||
            test->opcode == MIR_SLE) &&
           simd_shape(simd, condition).kind == SHAPE_UNIFORM && simd_is_scalar(simd, condition) &&
           simd->facts[condition.value].reads <= MOST_READS && simd_parts_of(simd, select->results[0]) == 1;
}

static bool is_made_for(const Simd *simd, MirOperand source, const MirInstruction *reader) {
    const MirInstruction *const definition = mir_definition(simd->lowered, source);
    return definition && definition->block == reader->block && definition->opcode != MIR_PHI &&
           simd->facts[source.value].reads == 1;
}

static MirOperand select_by_branch(Simd *simd, const MirInstruction *select, uint32_t class) {
    SimdBuilder *const out = simd->out;
    MirOperand (*const in_class)(Simd *, MirOperand) = class == SIMD_VECTOR ? simd_vector : word_register;
    const MirOperand if_true = in_class(simd, select->sources[1]);
    const MirOperand chosen = simd_new_variable(out, class);
    MirBlock *const done = mir_new_block(out->function);
    simd_assign(out, chosen, in_class(simd, select->sources[2]));
    simd_go_on_if(out, simd_test(out, simd_scalar(simd, select->sources[0])), done);
    simd_assign(out, chosen, if_true);
    simd_jump(out, done);
    simd_begin_block(out, done);
    return EMIT_VALUE(out, MIR_COPY, class, chosen);
}

static MirOperand in_general_register(Simd *simd, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_UNDEF: return mir_immediate(0);
    case MIR_COPY: return simd_scalar(simd, sources[0]);
    case MIR_BUILTIN: return builtin(simd, (MirBuiltin)sources[0].value, sources[1].value);
    case MIR_UMUL_HIGH:
    case MIR_SMUL_HIGH: return multiply_high(simd, instruction);
    case MIR_SEXT:
    case MIR_ZEXT: return extend(simd, instruction, word_register(simd, sources[0]));
    case MIR_SELECT: {
        if (is_constant_shape(simd_shape(simd, sources[0])))
            return simd_scalar(simd, sources[simd_shape(simd, sources[0]).constant ? 1 : 2]);
        if (!instruction->block->loop && tests_uniform_bound(simd, instruction) &&
            is_made_for(simd, sources[1], instruction))
            return select_by_branch(simd, instruction, MIR_B32);
        const SimdComparison holds = simd_test(simd->out, simd_scalar(simd, sources[0]));
        const MirOperand if_true = word_register(simd, sources[1]);
        const MirOperand if_false = word_register(simd, sources[2]);
        return EMIT_WORD(simd->out, SIMD_CHOOSE, COMPARISON_SOURCES(holds), if_true, if_false);
    }
    default: {
        const MirOperand left = simd_scalar(simd, sources[0]);
        return scalar_binary(simd, instruction->opcode, left, simd_scalar(simd, sources[1]));
    }
    }
}

/* Compares unsigned values as signed ones where that is the same. */
MirOperand simd_compare(Simd *simd, const MirInstruction *comparison) {
    SimdBuilder *const out = simd->out;
    const MirOperand left = simd_vector(simd, comparison->sources[0]);
    const MirOperand right = simd_vector(simd, comparison->sources[1]);
    const uint32_t opcode = comparison->opcode;
    if (opcode == MIR_EQ || opcode == MIR_NE) {
        const MirOperand equal = EMIT_VECTOR(out, SIMD_VEQ, left, right);
        return opcode == MIR_EQ ? equal : simd_not(out, equal);
    }
    const bool is_strict = opcode == MIR_SLT || opcode == MIR_ULT;
    const bool is_signed = opcode == MIR_SLT || opcode == MIR_SLE ||
                           (simd_largest(simd, comparison->sources[0]) |
                            simd_largest(simd, comparison->sources[1])) <= INT32_MAX;
    if (is_signed || simd_has(out, SIMD_VUGT)) {
        const uint32_t greater = is_signed ? SIMD_VSGT : SIMD_VUGT;
        return is_strict ? EMIT_VECTOR(out, greater, right, left)
                         : simd_not(out, EMIT_VECTOR(out, greater, left, right));
    }
    const MirOperand extreme = EMIT_VECTOR(out, is_strict ? SIMD_VUMAX : SIMD_VUMIN, left, right);
    const MirOperand is_left = EMIT_VECTOR(out, SIMD_VEQ, extreme, left);
    return is_strict ? simd_not(out, is_left) : is_left;
}

static MirOperand vector_binary(Simd *simd, const MirInstruction *instruction) {
    SimdBuilder *const out = simd->out;
    const uint32_t opcode = instruction->opcode;
    if (direct[opcode].family == COMPARISON)
        return simd_compare(simd, instruction);
    const bool swap = instruction->sources[0].kind == MIR_IMMEDIATE &&
                      mir_shared_opcodes[opcode].properties & MIR_COMMUTATIVE;
    const MirOperand second = instruction->sources[!swap];
    const MirOperand left = simd_vector(simd, instruction->sources[swap]);
    if (second.kind == MIR_IMMEDIATE && direct[opcode].family == SHIFT)
        return second.value % 32
                   ? EMIT_VECTOR(out, direct[opcode].vector, left, mir_immediate(second.value % 32))
                   : left;
    if (second.kind == MIR_IMMEDIATE && opcode == MIR_MUL)
        return simd_scale(out, left, second.value);
    if (opcode == MIR_XOR && mir_is_immediate(second, UINT32_MAX))
        return simd_not(out, left);
    const MirOperand right = simd_vector(simd, second);
    return opcode == MIR_AND ? simd_and(out, left, right)
                             : EMIT_VECTOR(out, direct[opcode].vector, left, right);
}

static MirOperand from_vectors(Simd *simd, const MirInstruction *instruction) {
    if (instruction->source_count == 2)
        return vector_binary(simd, instruction);
    if (instruction->opcode == MIR_SELECT && is_constant_shape(simd_shape(simd, instruction->sources[0])))
        return simd_vector(simd,
                           instruction->sources[simd_shape(simd, instruction->sources[0]).constant ? 1 : 2]);
    if (instruction->opcode == MIR_SELECT && tests_uniform_bound(simd, instruction))
        return select_by_branch(simd, instruction, SIMD_VECTOR);
    const MirOperand first = simd_vector(simd, instruction->sources[0]);
    switch (instruction->opcode) {
    case MIR_COPY: return first;
    case MIR_SELECT: {
        const MirOperand if_true = simd_vector(simd, instruction->sources[1]);
        return simd_blend(simd->out, first, if_true, simd_vector(simd, instruction->sources[2]));
    }
    default: return extend(simd, instruction, first);
    }
}

/* A uniform value whose sources are already in vector registers stays there. */
static bool suits_general_register(const Simd *simd, const MirInstruction *instruction) {
    const Shape shape = simd_shape(simd, instruction->results[0]);
    if (shape.kind == SHAPE_VARYING)
        return false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (!shape.offsets && !simd_is_scalar(simd, *source))
            return false;
    return true;
}

void simd_integer(Simd *simd, const MirInstruction *instruction) {
    simd_define(simd, instruction->results[0],
                suits_general_register(simd, instruction) ? in_general_register(simd, instruction)
                                                          : from_vectors(simd, instruction));
}
