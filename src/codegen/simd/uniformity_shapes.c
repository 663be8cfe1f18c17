/* The shape of an instruction's result, from those of its sources.
 *
 * Every rule keeps this true: the base of an affine result is the same operation on the sources' bases. */
#include "codegen/simd/uniformity.h"
#include "mir/target.h"

enum { WORD_BITS = 32 };

static const Shape varying = {.kind = SHAPE_VARYING};

static uint32_t least(uint32_t left, uint32_t right) {
    return left < right ? left : right;
}

static uint32_t low_zeros(uint32_t word) {
    return word ? lowest_one(word) : WORD_BITS;
}

Shape operand_shape(const Uniformity *uniformity, MirOperand operand) {
    if (operand.kind == MIR_VIRTUAL)
        return uniformity->shapes[operand.value];
    if (operand.kind == MIR_IMMEDIATE)
        return (Shape){SHAPE_UNIFORM, .low_zeros = (uint8_t)low_zeros(operand.value)};
    return (Shape){.kind = SHAPE_UNKNOWN};
}

Shape meet_shapes(Shape left, Shape right) {
    if (left.kind == SHAPE_UNKNOWN || right.kind == SHAPE_UNKNOWN)
        return left.kind == SHAPE_UNKNOWN ? right : left;
    if (left.kind == SHAPE_VARYING || right.kind == SHAPE_VARYING || left.stride != right.stride)
        return varying;
    return (Shape){left.kind > right.kind ? left.kind : right.kind,
                   (uint8_t)least(left.low_zeros, right.low_zeros), left.stride};
}

/* The bits that hold the lane number, if it never carries into the base; otherwise 0. */
static uint32_t lane_field(Shape shape, LaneGroup group) {
    const bool is_apart = shape.stride && !(shape.stride & (shape.stride - 1)) &&
                          low_zeros(shape.stride) + group.lane_bits <= shape.low_zeros;
    return is_apart ? shape.stride * ((1U << group.lane_bits) - 1) : 0;
}

static Shape affine(uint32_t stride, uint32_t zeros) {
    return (Shape){SHAPE_AFFINE, (uint8_t)least(zeros, WORD_BITS), stride};
}

/* An operation on a value that is not varying, and a constant. */
static Shape with_constant(uint32_t opcode, Shape shape, uint32_t constant, LaneGroup group) {
    const uint32_t field = lane_field(shape, group);
    const uint32_t zeros = low_zeros(constant);
    const uint32_t count = constant % WORD_BITS;
    switch (opcode) {
    case MIR_MUL: return affine(shape.stride * constant, shape.low_zeros + zeros);
    case MIR_SHL: return affine(shape.stride << count, shape.low_zeros + count);
    case MIR_AND:
        if (shape.stride && (!field || ((constant & field) && (constant & field) != field)))
            return varying;
        return affine(shape.stride & constant, shape.low_zeros > zeros ? shape.low_zeros : zeros);
    case MIR_OR:
    case MIR_XOR:
        if (shape.stride && !(field && !(constant & field)) &&
            (uint64_t)constant >> least(shape.low_zeros, low_zeros(shape.stride)))
            return varying;
        return affine(shape.stride, least(shape.low_zeros, zeros));
    case MIR_SHR:
    case MIR_SAR:
        if (shape.stride &&
            (!field || field >> (WORD_BITS - 1) || (field >> count && !(shape.stride >> count))))
            return varying;
        return affine(shape.stride >> count, shape.low_zeros > count ? shape.low_zeros - count : 0);
    default: return shape.stride ? varying : affine(0, 0);
    }
}

/* Takes every source to be uniform or affine, and calls the result affine even if it is uniform. */
static Shape combine(const MirFunction *function, const Uniformity *uniformity, LaneGroup group,
                     const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const Shape left = operand_shape(uniformity, sources[0]);
    const Shape right = operand_shape(uniformity, sources[instruction->source_count > 1]);
    const uint32_t zeros = least(left.low_zeros, right.low_zeros);
    switch (instruction->opcode) {
    case MIR_COPY: return affine(left.stride, left.low_zeros);
    case MIR_ADD: return affine(left.stride + right.stride, zeros);
    case MIR_SUB: return affine(left.stride - right.stride, zeros);
    case MIR_SELECT:
        if (left.stride)
            return varying;
        return meet_shapes(affine(right.stride, right.low_zeros), operand_shape(uniformity, sources[2]));
    default: break;
    }
    if (instruction->source_count == 2 && sources[1].kind == MIR_IMMEDIATE)
        return with_constant(instruction->opcode, left, sources[1].value, group);
    if (instruction->source_count == 2 && sources[0].kind == MIR_IMMEDIATE &&
        mir_facts(function->target, instruction->opcode)->properties & MIR_COMMUTATIVE)
        return with_constant(instruction->opcode, right, sources[0].value, group);
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (operand_shape(uniformity, *source).stride)
            return varying;
    return affine(0, instruction->opcode == MIR_MUL ? left.low_zeros + right.low_zeros : 0);
}

/* Whether it shifts all that tells the invocations of a group apart out of the local index. */
static bool numbers_groups(const MirFunction *function, LaneGroup group, const MirInstruction *instruction) {
    if (instruction->opcode != MIR_SHR || instruction->sources[1].kind != MIR_IMMEDIATE)
        return false;
    const MirInstruction *const shifted = mir_definition(function, instruction->sources[0]);
    return shifted && shifted->opcode == MIR_BUILTIN &&
           (1U << instruction->sources[1].value % WORD_BITS) >= group.parts << group.lane_bits;
}

Shape result_shape(const MirFunction *function, const Uniformity *uniformity, LaneGroup group,
                   const MirInstruction *instruction) {

    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_UNDEF:
    case MIR_BALLOT:
    case MIR_FIRST_LANE: return (Shape){.kind = SHAPE_UNIFORM};
    case MIR_BUILTIN:
        return sources[0].value == MIR_LOCAL_INDEX ? affine(1, group.lane_bits)
                                                   : (Shape){.kind = SHAPE_UNIFORM};
    case MIR_SHUFFLE:
        if (operand_shape(uniformity, sources[0]).kind <= SHAPE_UNIFORM ||
            operand_shape(uniformity, sources[1]).kind <= SHAPE_UNIFORM)
            return (Shape){.kind = SHAPE_UNIFORM};
        return lanes_agree(operand_shape(uniformity, sources[1])) ? affine(0, 0) : varying;
    case MIR_IF_ACTIVE:
    case MIR_ATOMIC:
    case MIR_INSERT:
    case MIR_EXTRACT: return varying;
    default: break;
    }

    uint32_t worst = SHAPE_UNIFORM;
    MIR_FOR_EACH_SOURCE (source, instruction) {
        const uint32_t kind = operand_shape(uniformity, *source).kind;
        worst = kind > worst ? kind : worst;
    }
    if (worst == SHAPE_VARYING)
        return varying;
    Shape shape = combine(function, uniformity, group, instruction);
    if (lanes_agree(shape) &&
        (worst == SHAPE_UNIFORM || group.parts == 1 || numbers_groups(function, group, instruction)))
        shape.kind = SHAPE_UNIFORM;
    return shape;
}
