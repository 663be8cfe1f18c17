/* Selects integer arithmetic, truth values, builtins and subgroup operations. */
#include <stddef.h>

#include "target/x86/selector.h"

/* The instructions that do a lowered one by themselves. */
typedef struct {
    uint16_t scalar; /* an opcode; for a comparison, a minimum or a maximum, an X86Condition */
    uint16_t vector;
    uint16_t by_count; /* a vector shift by an immediate */
} Direct;

static const Direct direct[MIR_FIRST_TARGET_OPCODE] = {
    [MIR_ADD] = {X86_ADD, X86_VPADDD, 0},
    [MIR_SUB] = {X86_SUB, X86_VPSUBD, 0},
    [MIR_MUL] = {X86_IMUL, X86_VPMULLD, 0},
    [MIR_AND] = {X86_AND, X86_VPAND, 0},
    [MIR_OR] = {X86_OR, X86_VPOR, 0},
    [MIR_XOR] = {X86_XOR, X86_VPXOR, 0},
    [MIR_SHL] = {X86_SHL, X86_VPSLLVD, X86_VPSLLD},
    [MIR_SHR] = {X86_SHR, X86_VPSRLVD, X86_VPSRLD},
    [MIR_SAR] = {X86_SAR, X86_VPSRAVD, X86_VPSRAD},
    [MIR_SMIN] = {X86_LESS, X86_VPMINSD, 0},
    [MIR_SMAX] = {X86_GREATER, X86_VPMAXSD, 0},
    [MIR_UMIN] = {X86_BELOW, X86_VPMINUD, 0},
    [MIR_UMAX] = {X86_ABOVE, X86_VPMAXUD, 0},
    [MIR_EQ] = {X86_EQUAL, 0, 0},
    [MIR_NE] = {X86_NOT_EQUAL, 0, 0},
    [MIR_SLT] = {X86_LESS, 0, 0},
    [MIR_SLE] = {X86_LESS_EQUAL, 0, 0},
    [MIR_ULT] = {X86_BELOW, 0, 0},
    [MIR_ULE] = {X86_BELOW_EQUAL, 0, 0},
};

/* vpshufd's order that puts each odd lane in the even one below it too, and vpblendd's odd lanes. */
enum { ODD_LANES_DOWN = 0xF5, ODD_LANES = 0xAA };

static MirOperand word_register(X86Selector *selector, MirOperand operand) {
    return x86_in_register(selector, x86_scalar(selector, operand), MIR_B32);
}

static MirOperand extend(X86Selector *selector, const MirInstruction *instruction, MirOperand narrow) {
    const uint32_t class = mir_register(selector->function, narrow)->class;
    const bool is_vector = class == X86_YMM;
    const uint32_t above = 32 - x86_bits(selector, instruction->sources[0]);
    if (instruction->opcode == MIR_ZEXT) {
        const uint32_t bits = UINT32_MAX >> above;
        const MirOperand mask = is_vector ? x86_splat(selector, bits) : mir_immediate(bits);
        return X86_EMIT(selector, is_vector ? X86_VPAND : X86_AND, class, narrow, mask);
    }
    const MirOperand raised = x86_scale(selector, narrow, 1U << above);
    return X86_EMIT(selector, is_vector ? X86_VPSRAD : X86_SAR, class, raised, mir_immediate(above));
}

static MirOperand scalar_binary(X86Selector *selector, uint32_t opcode, MirOperand left, MirOperand right) {
    const uint32_t own = direct[opcode].scalar;
    if (left.kind == MIR_IMMEDIATE && mir_shared_opcodes[opcode].properties & MIR_COMMUTATIVE &&
        right.kind != MIR_IMMEDIATE)
        return scalar_binary(selector, opcode, right, left);
    left = x86_in_register(selector, left, MIR_B32);
    if (opcode >= MIR_EQ)
        return X86_WORD(selector, X86_SET, mir_immediate(own), left, right);
    if (opcode >= MIR_SMIN) {
        right = x86_in_register(selector, right, MIR_B32);
        return X86_WORD(selector, X86_CMOV, mir_immediate(own), left, right, left, right);
    }
    if (direct[opcode].by_count && right.kind == MIR_IMMEDIATE)
        right.value %= 32;
    return X86_WORD(selector, own, left, right);
}

static MirOperand builtin(X86Selector *selector, MirBuiltin which, uint32_t axis) {
    size_t offset = offsetof(X86Worker, dimensions);
    switch (which) {
    case MIR_LOCAL_INDEX:
        return selector->part ? scalar_binary(selector, MIR_ADD, selector->first_index,
                                              mir_immediate(selector->part * X86_LANES))
                              : selector->first_index;
    case MIR_LOCAL_SIZE: return mir_immediate(selector->interface->local_size[axis]);
    case MIR_GROUP_ID: offset = offsetof(X86Worker, group_id); break;
    case MIR_GROUP_COUNT: offset = offsetof(X86Worker, group_count); break;
    case MIR_GLOBAL_OFFSET: offset = offsetof(X86Worker, global_offset); break;
    default: axis = 0; break;
    }
    return x86_load_invariant(selector, X86_LOAD32, MIR_B32,
                              x86_at(mir_physical(X86_WORKER), (uint32_t)(offset + axis * sizeof(uint32_t))));
}

static MirOperand in_general_register(X86Selector *selector, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_UNDEF: return mir_immediate(0);
    case MIR_COPY: return x86_scalar(selector, sources[0]);
    case MIR_BUILTIN: return builtin(selector, (MirBuiltin)sources[0].value, sources[1].value);
    case MIR_SEXT:
    case MIR_ZEXT: return extend(selector, instruction, word_register(selector, sources[0]));
    case MIR_SELECT: {
        const X86Comparison holds = x86_test(selector, x86_scalar(selector, sources[0]));
        const MirOperand if_true = word_register(selector, sources[1]);
        const MirOperand if_false = word_register(selector, sources[2]);
        return X86_WORD(selector, X86_CMOV, X86_COMPARISON(holds), if_true, if_false);
    }
    default: {
        const MirOperand left = x86_scalar(selector, sources[0]);
        return scalar_binary(selector, instruction->opcode, left, x86_scalar(selector, sources[1]));
    }
    }
}

/* Compares unsigned values as signed ones where that is the same. */
static MirOperand compare(X86Selector *selector, const MirInstruction *instruction, MirOperand left,
                          MirOperand right) {
    uint32_t opcode = instruction->opcode;
    if ((x86_largest(selector, instruction->sources[0]) | x86_largest(selector, instruction->sources[1])) <=
        INT32_MAX)
        opcode = opcode == MIR_ULT ? MIR_SLT : opcode == MIR_ULE ? MIR_SLE : opcode;
    switch (opcode) {
    case MIR_EQ: return X86_VECTOR(selector, X86_VPCMPEQD, left, right);
    case MIR_NE: return x86_not(selector, X86_VECTOR(selector, X86_VPCMPEQD, left, right));
    case MIR_SLT: return X86_VECTOR(selector, X86_VPCMPGTD, right, left);
    case MIR_SLE: return x86_not(selector, X86_VECTOR(selector, X86_VPCMPGTD, left, right));
    default: break;
    }
    const MirOperand extreme =
        X86_VECTOR(selector, opcode == MIR_ULE ? X86_VPMINUD : X86_VPMAXUD, left, right);
    const MirOperand is_left = X86_VECTOR(selector, X86_VPCMPEQD, extreme, left);
    return opcode == MIR_ULE ? is_left : x86_not(selector, is_left);
}

/* The widening multiplies take the even lanes, so the odd ones need a second. */
static MirOperand multiply_high(X86Selector *selector, uint32_t opcode, MirOperand left, MirOperand right) {
    const MirOperand down = mir_immediate(ODD_LANES_DOWN);
    const MirOperand even = X86_VECTOR(selector, opcode, left, right);
    const MirOperand odd_left = X86_VECTOR(selector, X86_VPSHUFD, left, down);
    const MirOperand odd_right = X86_VECTOR(selector, X86_VPSHUFD, right, down);
    const MirOperand odd = X86_VECTOR(selector, opcode, odd_left, odd_right);
    const MirOperand even_high = X86_VECTOR(selector, X86_VPSHUFD, even, down);
    return X86_VECTOR(selector, X86_VPBLENDD, even_high, odd, mir_immediate(ODD_LANES));
}

static MirOperand vector_binary(X86Selector *selector, const MirInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const bool swap = instruction->sources[0].kind == MIR_IMMEDIATE &&
                      mir_shared_opcodes[opcode].properties & MIR_COMMUTATIVE;
    const MirOperand second = instruction->sources[!swap];
    const MirOperand left = x86_vector(selector, instruction->sources[swap]);
    if (second.kind == MIR_IMMEDIATE && direct[opcode].by_count)
        return X86_VECTOR(selector, direct[opcode].by_count, left, mir_immediate(second.value % 32));
    if (second.kind == MIR_IMMEDIATE && opcode == MIR_MUL)
        return x86_scale(selector, left, second.value);
    if (opcode == MIR_XOR && mir_is_immediate(second, UINT32_MAX))
        return x86_not(selector, left);
    const MirOperand right = x86_vector(selector, second);
    switch (opcode) {
    case MIR_AND: return x86_and(selector, left, right);
    case MIR_UMUL_HIGH: return multiply_high(selector, X86_VPMULUDQ, left, right);
    case MIR_SMUL_HIGH: return multiply_high(selector, X86_VPMULDQ, left, right);
    case MIR_SHUFFLE: return X86_VECTOR(selector, X86_VPERMD, right, left);
    case MIR_IF_ACTIVE: return x86_blend(selector, selector->mask, left, right);
    default: break;
    }
    return direct[opcode].vector ? X86_VECTOR(selector, direct[opcode].vector, left, right)
                                 : compare(selector, instruction, left, right);
}

static MirOperand first_active_lane(X86Selector *selector) {
    if (selector->mask.kind == MIR_NONE)
        return x86_splat(selector, 0);
    const MirOperand bits = X86_WORD(selector, X86_VMOVMSKPS, selector->mask);
    const MirOperand lane = X86_WORD(selector, X86_TZCNT, bits);
    return X86_VECTOR(selector, X86_BROADCAST, lane);
}

static MirOperand from_vectors(X86Selector *selector, const MirInstruction *instruction) {
    if (instruction->source_count == 2)
        return vector_binary(selector, instruction);
    const MirOperand first = x86_vector(selector, instruction->sources[0]);
    switch (instruction->opcode) {
    case MIR_COPY: return first;
    case MIR_BALLOT: {
        const MirOperand holds = x86_and(selector, selector->mask, first);
        return X86_WORD(selector, X86_VMOVMSKPS, holds);
    }
    case MIR_FIRST_LANE: {
        const MirOperand lane = first_active_lane(selector);
        return X86_VECTOR(selector, X86_VPERMD, lane, first);
    }
    case MIR_SELECT: {
        const MirOperand if_true = x86_vector(selector, instruction->sources[1]);
        return x86_blend(selector, first, if_true, x86_vector(selector, instruction->sources[2]));
    }
    default: return extend(selector, instruction, first);
    }
}

/* A uniform value whose sources are already in vector registers stays there. */
static bool suits_general_register(const X86Selector *selector, const MirInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const Shape shape = x86_shape(selector, instruction->results[0]);
    if (shape.kind == SHAPE_VARYING || opcode == MIR_UMUL_HIGH || opcode == MIR_SMUL_HIGH ||
        mir_shared_opcodes[opcode].properties & MIR_CONVERGENT)
        return false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (!shape.stride && !x86_is_scalar(selector, *source))
            return false;
    return true;
}

void x86_select_integer(X86Selector *selector, const MirInstruction *instruction) {
    x86_define(selector, instruction->results[0],
               suits_general_register(selector, instruction) ? in_general_register(selector, instruction)
                                                             : from_vectors(selector, instruction));
}
