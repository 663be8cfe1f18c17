/* What the invocations of a subgroup, or of a workgroup, do together.
 *
 * A subgroup's reductions and scans take a shuffle for each doubling of the distance. A workgroup's go
 * through shared memory, where each invocation reads all that it needs. */
#include <math.h>

#include "base/number.h"
#include "codegen/lower/lowering.h"

/* Operand 0 of each of these instructions is its scope. */
enum { FIRST = 1, SECOND, THIRD };

/* The opcode that combines two values, or 0. */
static uint32_t combining_opcode(uint32_t opcode) {
    switch (opcode) {
    case OpGroupIAdd:
    case OpGroupNonUniformIAdd: return MIR_ADD;
    case OpGroupFAdd:
    case OpGroupNonUniformFAdd: return MIR_FADD;
    case OpGroupNonUniformIMul: return MIR_MUL;
    case OpGroupNonUniformFMul: return MIR_FMUL;
    case OpGroupSMin:
    case OpGroupNonUniformSMin: return MIR_SMIN;
    case OpGroupSMax:
    case OpGroupNonUniformSMax: return MIR_SMAX;
    case OpGroupUMin:
    case OpGroupNonUniformUMin: return MIR_UMIN;
    case OpGroupUMax:
    case OpGroupNonUniformUMax: return MIR_UMAX;
    case OpGroupFMin:
    case OpGroupNonUniformFMin: return MIR_FMIN_NUMBER;
    case OpGroupFMax:
    case OpGroupNonUniformFMax: return MIR_FMAX_NUMBER;
    case OpGroupNonUniformBitwiseAnd:
    case OpGroupNonUniformLogicalAnd: return MIR_AND;
    case OpGroupNonUniformBitwiseOr:
    case OpGroupNonUniformLogicalOr: return MIR_OR;
    case OpGroupNonUniformBitwiseXor:
    case OpGroupNonUniformLogicalXor: return MIR_XOR;
    default: return 0;
    }
}

static Bits identity(const Emitter *out, uint32_t opcode, uint32_t width) {
    expect(out, opcode < MIR_FADD || width >= 16);
    switch (opcode) {
    case MIR_MUL: return integer_constant(1, width);
    case MIR_AND:
    case MIR_UMIN: return integer_constant(UINT64_MAX, width);
    case MIR_SMIN: return integer_constant(width_mask(width - 1), width);
    case MIR_SMAX: return integer_constant(~width_mask(width - 1), width);
    case MIR_FMUL: return integer_constant(float_to_bits(1, width), width);
    case MIR_FMIN_NUMBER: return integer_constant(float_to_bits(INFINITY, width), width);
    case MIR_FMAX_NUMBER: return integer_constant(float_to_bits(-INFINITY, width), width);
    default: return integer_constant(0, width);
    }
}

/* A subgroup opcode on each word. `other` has no width for `first_lane`, and is one word for `shuffle`. */
static Bits across_lanes(Emitter *out, uint32_t opcode, Bits value, Bits other) {
    const uint32_t count = other.width ? 2 : 1;
    const MirOperand word = integer_word(out, value, false);
    const MirOperand lows[] = {word, other.width ? integer_word(out, other, false) : mir_none()};
    const MirOperand low = emit_value(out, opcode, MIR_B32, lows, count);
    if (value.width < 64)
        return integer_resize(out, word_bits(low), value.width, false);
    const MirOperand highs[] = {value.high, opcode == MIR_IF_ACTIVE ? other.high : other.low};
    return wide_bits(low, emit_value(out, opcode, MIR_B32, highs, count));
}

static Bits first_lane(Emitter *out, Bits value) {
    return across_lanes(out, MIR_FIRST_LANE, value, (Bits){0});
}

static Bits shuffle(Emitter *out, Bits value, MirOperand lane) {
    return across_lanes(out, MIR_SHUFFLE, value, word_bits(lane));
}

static MirOperand own_lane(Emitter *out) {
    return emit_builtin(out, MIR_LANE, 0);
}

static MirOperand ballot(Emitter *out, MirOperand condition) {
    const MirOperand votes = emit_value(out, MIR_BALLOT, MIR_B32, &condition, 1);
    out->ones.items[votes.value] = (uint32_t)width_mask(subgroup_size(out));
    return votes;
}

static MirOperand holds_nowhere(Emitter *out, MirOperand condition) {
    return with_constant(out, MIR_EQ, ballot(out, condition), 0);
}

/* The value of the lane so far below, or `otherwise` if there is none. */
static Bits from_below(Emitter *out, Bits value, uint32_t distance, Bits otherwise) {
    const MirOperand lane = own_lane(out);
    const Bits below = shuffle(out, value, with_constant(out, MIR_SUB, lane, distance));
    return integer_select(out, with_constant(out, MIR_SLT, lane, distance), otherwise, below);
}

static Bits reduce_subgroup(Lowering *lowering, uint32_t opcode, uint32_t operation, Bits value) {
    Emitter *const out = &lowering->out;
    if (value.width == 16 && out->keeps_precision) {
        const Bits wide = reduce_subgroup(lowering, opcode, operation, word_bits(real_from_bits(out, value)));
        return real_to_bits(out, wide.low, value.width);
    }
    const uint32_t size = subgroup_size(out);
    const uint32_t cluster =
        operation == GroupOperationClusteredReduce ? operand_constant(lowering, THIRD) : size;
    const bool scans = operation == GroupOperationInclusiveScan || operation == GroupOperationExclusiveScan;
    const Bits neutral = identity(out, opcode, value.width);
    value = across_lanes(out, MIR_IF_ACTIVE, value, neutral);
    /* The extreme of nothing but NaNs is undefined, so each may become the identity at the start. */
    if ((opcode == MIR_FMIN_NUMBER || opcode == MIR_FMAX_NUMBER) && !out->is_exact) {
        opcode = opcode == MIR_FMIN_NUMBER ? MIR_FMIN : MIR_FMAX;
        value = combine(out, opcode, value, neutral);
    }
    for (uint32_t distance = 1; distance < size && distance < cluster; distance *= 2) {
        const Bits other = scans ? from_below(out, value, distance, neutral)
                                 : shuffle(out, value, with_constant(out, MIR_XOR, own_lane(out), distance));
        value = combine(out, opcode, value, other);
    }
    if (operation == GroupOperationExclusiveScan)
        return from_below(out, value, 1, neutral);
    return !scans && cluster >= size ? shuffle(out, value, mir_immediate(0)) : value;
}

enum { SCRATCH_STRIDE = 8, MOST_SCRATCH_SLOTS = 1024 };

static Pointer scratch_slot(Lowering *lowering, MirOperand index) {
    if (!lowering->group_scratch) {
        const MirOperand count = invocation_count(&lowering->out);
        const uint32_t slots = count.kind == MIR_IMMEDIATE ? count.value : MOST_SCRATCH_SLOTS;
        lowering->group_scratch = 1 + reserve_shared(lowering, slots * SCRATCH_STRIDE, SCRATCH_STRIDE);
    }
    Pointer slot = region_pointer(MIR_SPACE_SHARED, mir_immediate(MIR_REGION_SHARED),
                                  mir_immediate(lowering->group_scratch - 1));
    advance_pointer(lowering, &slot, index, SCRATCH_STRIDE);
    return slot;
}

static void publish(Lowering *lowering, Bits value) {
    const Pointer slot = scratch_slot(lowering, local_index(&lowering->out));
    emit_barrier(&lowering->out);
    store_row(lowering, &slot, &value, 1);
    emit_barrier(&lowering->out);
}

static Bits published(Lowering *lowering, MirOperand index, uint32_t width) {
    const Pointer slot = scratch_slot(lowering, index);
    Bits value;
    load_row(lowering, &slot, &value, 1, width);
    return value;
}

static void keep_total(Emitter *out, const MirOperand *variables, Bits total) {
    const Bits wide = integer_resize(out, total, 64, false);
    emit_write(out, variables[0], wide.low);
    emit_write(out, variables[1], wide.high);
}

static Bits kept_total(Emitter *out, const MirOperand *variables, uint32_t width) {
    const MirOperand low = emit_read(out, variables[0]);
    return integer_resize(out, wide_bits(low, emit_read(out, variables[1])), width, false);
}

static Bits reduce_workgroup(Lowering *lowering, uint32_t opcode, uint32_t operation, Bits value) {
    Emitter *const out = &lowering->out;
    publish(lowering, value);
    const MirOperand end =
        operation == GroupOperationReduce
            ? invocation_count(out)
            : with_constant(out, MIR_ADD, local_index(out), operation == GroupOperationInclusiveScan);
    const MirOperand variables[] = {emit_variable(out, 1), emit_variable(out, 1)};
    keep_total(out, variables, identity(out, opcode, value.width));
    MirOperand counter;
    const EmittedLoop loop = open_counted_loop(out, mir_immediate(0), end, mir_immediate(1), &counter);
    const Bits next = published(lowering, counter, value.width);
    keep_total(out, variables, combine(out, opcode, kept_total(out, variables, value.width), next));
    close_loop(out, loop);
    return kept_total(out, variables, value.width);
}

static Bits operand_lane(Lowering *lowering, uint32_t position, uint32_t index) {
    return lane_of(lowering, operand_value(lowering, position), index);
}

static MirOperand operand_word(Lowering *lowering, uint32_t position) {
    return integer_word(&lowering->out, operand_lane(lowering, position, 0), false);
}

static uint32_t group_operation(Lowering *lowering) {
    const uint32_t operation = operand_literal(lowering, FIRST);
    if (operation > GroupOperationClusteredReduce)
        reject_instruction(&lowering->out);
    return operation;
}

static Bits in_workgroup(Lowering *lowering, uint32_t opcode, uint32_t index) {
    Emitter *const out = &lowering->out;
    if (opcode == OpGroupAll || opcode == OpGroupAny)
        return reduce_workgroup(lowering, opcode == OpGroupAll ? MIR_AND : MIR_OR, GroupOperationReduce,
                                operand_lane(lowering, FIRST, index));
    if (opcode != OpGroupBroadcast) {
        if (!is_kind(opcode, KIND_GROUP))
            reject_instruction(out);
        return reduce_workgroup(lowering, combining_opcode(opcode), group_operation(lowering),
                                operand_lane(lowering, SECOND, index));
    }
    const uint32_t axes = operand_value(lowering, SECOND)->layout->lanes;
    MirOperand source = mir_immediate(0);
    for (uint32_t axis = axes < 3 ? axes : 3; axis--;) {
        source = binary(out, MIR_MUL, source, local_size(out, axis));
        source = binary(out, MIR_ADD, source, integer_word(out, operand_lane(lowering, SECOND, axis), false));
    }
    const Bits value = operand_lane(lowering, FIRST, index);
    publish(lowering, value);
    return published(lowering, source, value.width);
}

static MirOperand all_equal(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = operand_value(lowering, FIRST)->layout;
    MirOperand differs = truth(false);
    for (uint32_t index = 0; index < layout->lanes; index++) {
        const Bits own = operand_lane(lowering, FIRST, index), first = first_lane(out, own);
        const MirOperand x = layout->kind == KIND_FLOAT ? real_from_bits(out, own) : mir_none();
        differs = binary(out, MIR_OR, differs,
                         x.kind ? binary(out, MIR_FNE, x, real_from_bits(out, first))
                                : integer_compare(out, MIR_NE, own, first));
    }
    return holds_nowhere(out, differs);
}

static MirOperand read_ballot(Lowering *lowering, uint32_t opcode) {
    Emitter *const out = &lowering->out;
    const MirOperand given =
        operand_word(lowering, opcode == OpGroupNonUniformBallotBitCount ? SECOND : FIRST);
    const MirOperand votes = with_constant(out, MIR_AND, given, (uint32_t)width_mask(subgroup_size(out)));
    switch (opcode) {
    case OpGroupNonUniformBallotFindLSB: return integer_lowest_bit(out, word_bits(votes));
    case OpGroupNonUniformBallotFindMSB: return integer_highest_bit(out, word_bits(votes));
    case OpGroupNonUniformBallotBitCount: {
        const uint32_t operation = group_operation(lowering);
        const uint32_t mask =
            operation == GroupOperationInclusiveScan ? BuiltInSubgroupLeMask : BuiltInSubgroupLtMask;
        const MirOperand counted =
            operation == GroupOperationReduce ? votes : builtin_component(lowering, mask, 0);
        return unary(out, MIR_COUNT_BITS, binary(out, MIR_AND, votes, counted));
    }
    default: {
        const MirOperand bit =
            opcode == OpGroupNonUniformInverseBallot ? own_lane(out) : operand_word(lowering, SECOND);
        return with_constant(out, MIR_NE, with_constant(out, MIR_AND, binary(out, MIR_SHR, votes, bit), 1),
                             0);
    }
    }
}

/* The lane that one of the shuffles reads. */
static MirOperand source_lane(Lowering *lowering, uint32_t opcode) {
    Emitter *const out = &lowering->out;
    const MirOperand given = operand_word(lowering, SECOND), lane = own_lane(out);
    switch (opcode) {
    case OpGroupNonUniformShuffleXor: return binary(out, MIR_XOR, lane, given);
    case OpGroupNonUniformShuffleUp: return binary(out, MIR_SUB, lane, given);
    case OpGroupNonUniformShuffleDown: return binary(out, MIR_ADD, lane, given);
    case OpGroupNonUniformQuadBroadcast:
        return binary(out, MIR_ADD, with_constant(out, MIR_AND, lane, ~3U), given);
    case OpGroupNonUniformQuadSwap: return binary(out, MIR_XOR, lane, with_constant(out, MIR_ADD, given, 1));
    case OpGroupNonUniformRotateKHR: {
        const uint32_t cluster =
            operand_count(lowering) > THIRD ? operand_constant(lowering, THIRD) : subgroup_size(out);
        const MirOperand within = with_constant(out, MIR_AND, binary(out, MIR_ADD, lane, given), cluster - 1);
        return binary(out, MIR_OR, with_constant(out, MIR_AND, lane, -cluster), within);
    }
    default: return given;
    }
}

static Bits in_subgroup(Lowering *lowering, uint32_t opcode, uint32_t index) {
    Emitter *const out = &lowering->out;
    const MirOperand lane = own_lane(out);
    if (combining_opcode(opcode))
        return reduce_subgroup(lowering, combining_opcode(opcode), group_operation(lowering),
                               operand_lane(lowering, SECOND, index));
    switch (opcode) {
    case OpGroupNonUniformElect:
        return word_bits(binary(out, MIR_EQ, lane, first_lane(out, word_bits(lane)).low));
    case OpGroupAll:
    case OpGroupNonUniformAll:
        return word_bits(holds_nowhere(out, invert(out, operand_word(lowering, FIRST))));
    case OpGroupAny:
    case OpGroupNonUniformAny:
        return word_bits(invert(out, holds_nowhere(out, operand_word(lowering, FIRST))));
    case OpGroupNonUniformAllEqual: return word_bits(all_equal(lowering));
    case OpGroupNonUniformBallot:
        return word_bits(index ? mir_immediate(0) : ballot(out, operand_word(lowering, FIRST)));
    case OpGroupNonUniformInverseBallot:
    case OpGroupNonUniformBallotBitExtract:
    case OpGroupNonUniformBallotBitCount:
    case OpGroupNonUniformBallotFindLSB:
    case OpGroupNonUniformBallotFindMSB:
        return integer_resize(out, word_bits(read_ballot(lowering, opcode)), result_layout(lowering)->width,
                              true);
    case OpGroupNonUniformBroadcastFirst: return first_lane(out, operand_lane(lowering, FIRST, index));
    default: {
        const MirOperand source = source_lane(lowering, opcode);
        const Bits value = shuffle(out, operand_lane(lowering, FIRST, index), source);
        const bool broadcasts = opcode == OpGroupBroadcast || opcode == OpGroupNonUniformBroadcast;
        return broadcasts && source.kind != MIR_IMMEDIATE ? first_lane(out, value) : value;
    }
    }
}

const Value *lower_group(Lowering *lowering, uint32_t opcode) {
    if (!is_kind(opcode, KIND_GROUP | KIND_SUBGROUP))
        return NULL;
    const Layout *const layout = result_layout(lowering);
    const bool is_workgroup = operand_constant(lowering, 0) == ScopeWorkgroup;
    Bits lanes[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < layout->lanes; index++)
        lanes[index] = (is_workgroup ? in_workgroup : in_subgroup)(lowering, opcode, index);
    return value_from_lanes(lowering, layout, lanes);
}
