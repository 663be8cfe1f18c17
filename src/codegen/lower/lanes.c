/* The ways of applying an operation to the scalars of its operands. */
#include "codegen/lower/lowering.h"

const Value *map_lanes(Lowering *lowering, LaneRule *rule, uint32_t operation, const Layout *layout) {
    if (layout->rows)
        return map_elements(lowering, rule, operation, layout);
    Emitter *const out = &lowering->out;
    const Value *operands[MOST_LANE_OPERANDS] = {0};
    const uint32_t given = operand_count(lowering);
    const Operand *const first = out->source->operands + out->source->count - given;
    Lane lane = {.out = out, .width = layout->width};
    for (; lane.count < MOST_LANE_OPERANDS && lane.count < given && is_value(first[lane.count]);
         lane.count++) {
        const Layout *const operand = (operands[lane.count] = operand_value(lowering, lane.count))->layout;
        if (!operand->lanes || operand->kind == KIND_POINTER)
            break;
    }
    if (!layout->lanes || !lane.count)
        reject_instruction(out);
    Bits results[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < layout->lanes; index++) {
        for (uint32_t place = 0; place < lane.count; place++)
            lane.operands[place] = lane_of(lowering, operands[place], index);
        results[index] = rule(&lane, operation);
    }
    return value_from_lanes(lowering, layout, results);
}

Bits lane_bits(const Lane *lane, uint32_t index) {
    expect(lane->out, index < lane->count);
    return lane->operands[index];
}

MirOperand lane_word(const Lane *lane, uint32_t index, bool is_signed) {
    return integer_word(lane->out, lane_bits(lane, index), is_signed);
}

MirOperand lane_real(const Lane *lane, uint32_t index) {
    expect(lane->out, lane_bits(lane, index).width == lane->operands[0].width);
    return real_from_bits(lane->out, lane->operands[index]);
}

Bits apply_to_reals(const Lane *lane, uint32_t opcode, uint32_t count) {
    MirOperand sources[3] = {0};
    for (uint32_t index = 0; index < count; index++)
        sources[index] = lane_real(lane, index);
    return real_result(lane, emit_operation(lane->out, opcode, sources[0], sources[1], sources[2]));
}

Bits combine(Emitter *out, uint32_t opcode, Bits left, Bits right) {
    if (opcode == MIR_COPY)
        return right;
    if (opcode < MIR_FADD)
        return integer_op(out, opcode, left, right);
    return apply_to_reals(&(Lane){out, left.width, 2, {left, right}}, opcode, 2);
}

Reals operand_reals(Lowering *lowering, uint32_t index) {
    const Value *const value = operand_value(lowering, index);
    expect(&lowering->out, value->layout->kind == KIND_FLOAT);
    Reals reals = {.count = value->layout->lanes};
    for (uint32_t lane = 0; lane < MOST_LOWERED_LANES; lane++) {
        if (lane >= reals.count) {
            reals.at[lane] = reals.at[0];
            continue;
        }
        const MirOperand own = real_from_bits(&lowering->out, lane_of(lowering, value, lane));
        /* Refract's last operand may be of another width. */
        const uint32_t width = result_layout(lowering)->width == 64 ? 64 : 32;
        reals.at[lane] = real_from_bits(&lowering->out, real_to_bits(&lowering->out, own, width));
    }
    return reals;
}

const Value *value_from_reals(Lowering *lowering, const Reals *reals) {
    const Layout *const layout = result_layout(lowering);
    expect(&lowering->out, layout->lanes == reals->count);
    Bits lanes[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < reals->count; index++)
        lanes[index] = real_to_bits(&lowering->out, reals->at[index], layout->width);
    return value_from_lanes(lowering, layout, lanes);
}

MirOperand sum_of_products(Emitter *out, const MirOperand *left, uint32_t left_step, const MirOperand *right,
                           uint32_t right_step, uint32_t count) {
    if (count == 4 && out->target->has_opcode[MIR_DOT4] && real_width(out, *left) == 32) {
        MirOperand sources[8];
        for (uint32_t index = 0; index < count; index++) {
            sources[index] = left[index * left_step];
            sources[count + index] = right[index * right_step];
        }
        return emit_value(out, MIR_DOT4, MIR_B32, sources, COUNT_OF(sources));
    }
    MirOperand sum = binary(out, MIR_FMUL, *left, *right);
    for (uint32_t index = 1; index < count; index++)
        sum = binary(out, MIR_FADD, binary(out, MIR_FMUL, left[index * left_step], right[index * right_step]),
                     sum);
    return sum;
}
