/* Instructions that move scalars about without computing on them. */
#include "codegen/lower/lowering.h"

/* The part of a composite that the literals from operand `first` on lead to. */
static Field follow_indices(Lowering *lowering, const Layout *layout, uint32_t first) {
    Field part = {.layout = layout};
    for (uint32_t position = first; position < operand_count(lowering); position++) {
        const uint32_t index = operand_literal(lowering, position);
        expect(&lowering->out, index < part.layout->count);
        const Field inner = field_of(part.layout, index);
        part.layout = inner.layout;
        part.first_word += inner.first_word;
    }
    return part;
}

static const Value *extract(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Value *const whole = operand_value(lowering, 0);
    const Field part = follow_indices(lowering, whole->layout, 1);
    const uint32_t count = part.layout->words;
    if (!whole->words && is_tuple_layout(part.layout))
        return tuple_value(lowering, part.layout,
                           emit_extract(out, whole->tuple, part.first_word, count, mir_immediate(0), count));
    MirOperand *words;
    const Value *const value = new_value(lowering, part.layout, &words);
    for (uint32_t index = 0, at = part.first_word; index < count; index++, at++)
        words[index] = whole->words
                           ? whole->words[at]
                           : emit_truncation(out, emit_extract(out, whole->tuple, at, 1, mir_immediate(0), 1),
                                             word_width(part.layout, index));
    return from_element(lowering, value);
}

static MirOperand insert_in_tuple(Lowering *lowering, MirOperand tuple, uint32_t first, const Value *part) {
    Emitter *const out = &lowering->out;
    if (part->tuple.kind)
        return emit_insert(out, mir_none(), tuple, first, part->layout->words, mir_immediate(0), part->tuple);
    const MirOperand *const words = words_of(lowering, part);
    for (uint32_t index = 0; index < part->layout->words; index++)
        tuple = emit_insert(out, mir_none(), tuple, first + index, 1, mir_immediate(0),
                            emit_extension(out, words[index], word_width(part->layout, index), false));
    return tuple;
}

static const Value *insert(Lowering *lowering) {
    const Value *const whole = operand_value(lowering, 1);
    const Field part = follow_indices(lowering, whole->layout, 2);
    const Value *const inserted = to_element(lowering, operand_value(lowering, 0), part.layout);
    expect(&lowering->out, part.layout->words == inserted->layout->words);
    if (is_tuple_layout(whole->layout))
        return tuple_value(lowering, whole->layout,
                           insert_in_tuple(lowering, tuple_of(lowering, whole), part.first_word, inserted));
    MirOperand *words;
    const Value *const value = new_value(lowering, whole->layout, &words);
    memcpy(words, whole->words, whole->layout->words * sizeof *words);
    memcpy(words + part.first_word, words_of(lowering, inserted), part.layout->words * sizeof *words);
    return value;
}

/* However large it is, the result stays a row of words unless a part is a tuple. */
static const Value *construct(Lowering *lowering, bool replicates) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    const uint32_t count = replicates ? layout->count : operand_count(lowering);
    bool has_tuple = false;
    for (uint32_t index = 0; index < operand_count(lowering); index++)
        has_tuple |=
            operand_value(lowering, index)->tuple.kind && (layout->has_matrix || !is_global(out->source));
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    MirOperand tuple = has_tuple ? emit_register(out, MIR_B32, layout->words) : mir_none();
    if (has_tuple)
        emit_instruction(out, MIR_UNDEF, &tuple, 1, NULL, 0);
    uint32_t filled = 0;
    for (uint32_t index = 0; index < count && layout->words; index++) {
        const Value *const part = operand_value(lowering, replicates ? 0 : index);
        expect(out, filled + part->layout->words <= layout->words);
        if (has_tuple)
            tuple = insert_in_tuple(lowering, tuple, filled, part);
        else
            memcpy(words + filled, words_of(lowering, part), part->layout->words * sizeof *words);
        filled += part->layout->words;
    }
    expect(out, filled == layout->words);
    return has_tuple ? tuple_value(lowering, layout, tuple) : value;
}

static const Value *select_tuple(Lowering *lowering, MirOperand condition, const Value *yes,
                                 const Value *no) {
    Emitter *const out = &lowering->out;
    const MirOperand variable = emit_variable(out, yes->layout->words);
    MirBlock *arms[2], *const after = mir_new_block(out->function);
    emit_branch(out, condition, arms);
    for (uint32_t arm = 0; arm < 2; arm++) {
        start_block(out, arms[arm]);
        emit_write(out, variable, tuple_of(lowering, arm ? no : yes));
        emit_jump(out, after);
    }
    start_block(out, after);
    return tuple_value(lowering, yes->layout, emit_read(out, variable));
}

static const Value *select_words(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Value *const condition = operand_value(lowering, 0);
    const Value *const yes = operand_value(lowering, 1), *const no = operand_value(lowering, 2);
    const Layout *const layout = yes->layout;
    expect(out, no->layout == layout && condition->layout->kind == KIND_BOOL);
    const MirOperand first = condition->words[0];
    if (is_scalar(condition->layout) && first.kind == MIR_IMMEDIATE)
        return first.value ? yes : no;
    if (is_tuple_layout(layout))
        return select_tuple(lowering, first, yes, no);
    const MirOperand *const left = words_of(lowering, yes), *const right = words_of(lowering, no);
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    for (uint32_t index = 0; index < layout->words; index++) {
        const MirOperand own = lane_of(lowering, condition, layout->width == 64 ? index / 2 : index).low;
        words[index] =
            emit_truncation(out, choose(out, own, left[index], right[index]), word_width(layout, index));
    }
    return value;
}

static const Value *cast_bits(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Value *const source = operand_value(lowering, 0);
    const Layout *const layout = result_layout(lowering);
    const bool from_pointer = source->layout->kind == KIND_POINTER, to_pointer = layout->kind == KIND_POINTER;
    const uint32_t from = from_pointer ? 8 * lowering->pointer_bytes : source->layout->width;
    const uint32_t to = to_pointer ? 8 * lowering->pointer_bytes : layout->width;
    expect(out, layout->lanes && from * source->layout->lanes == to * layout->lanes);
    Bits given[MOST_LOWERED_LANES] = {0}, lanes[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < source->layout->lanes; index++) {
        const Bits lane = lane_of(lowering, source, index);
        given[index] = from_pointer ? pack_address(lowering, lane) : lane;
    }
    for (uint32_t index = 0; index < layout->lanes; index++) {
        const uint32_t bit = index * to;
        Bits lane = given[bit / from];
        if (to < from) {
            const MirOperand word = bit % from >= 32 ? lane.high : integer_word(out, lane, false);
            lane =
                integer_resize(out, word_bits(with_constant(out, MIR_SHR, word, bit % from % 32)), to, false);
        } else if (to > from) {
            MirOperand words[] = {mir_immediate(0), mir_immediate(0)};
            for (uint32_t at = 0; at < to; at += from) {
                const MirOperand part = integer_word(out, given[(bit + at) / from], false);
                words[at / 32] =
                    binary(out, MIR_OR, words[at / 32], with_constant(out, MIR_SHL, part, at % 32));
            }
            lane = integer_resize(out, wide_bits(words[0], words[1]), to, false);
        }
        lanes[index] = to_pointer ? unpack_address(lowering, lane, layout) : lane;
    }
    return value_from_lanes(lowering, layout, lanes);
}

static Bits shuffled_lane(Lowering *lowering, uint32_t index) {
    const Value *const left = operand_value(lowering, 0);
    const uint32_t source = operand_literal(lowering, 2 + index);
    if (source == UINT32_MAX)
        return integer_constant(0, left->layout->width);
    return source < left->layout->lanes
               ? lane_of(lowering, left, source)
               : lane_of(lowering, operand_value(lowering, 1), source - left->layout->lanes);
}

static MirOperand is_chosen(Lowering *lowering, uint32_t operand, uint32_t index) {
    const Bits chosen = lane_of(lowering, operand_value(lowering, operand), 0);
    return with_constant(&lowering->out, MIR_EQ, integer_word(&lowering->out, chosen, false), index);
}

static Bits gathered_lane(Lowering *lowering, uint32_t opcode, uint32_t index) {
    Emitter *const out = &lowering->out;
    const Value *const source = operand_value(lowering, 0);
    Bits lane = lane_of(lowering, source, index);
    switch (opcode) {
    case OpVectorShuffle: return shuffled_lane(lowering, index);
    case OpTranspose: {
        const uint32_t rows = source->layout->count;
        expect(out, rows);
        return lane_of(lowering, source, index % rows * result_layout(lowering)->count + index / rows);
    }
    case OpVectorInsertDynamic:
        return integer_select(out, is_chosen(lowering, 2, index),
                              lane_of(lowering, operand_value(lowering, 1), 0), lane);
    default: break;
    }
    /* OpenCL's get_global_id and its kin become such an extraction, and give 0 past the last dimension. */
    if (opcode == OpVectorExtractDynamic && out->interface->is_kernel)
        lane = integer_select(out, is_chosen(lowering, 1, 0), lane, integer_constant(0, lane.width));
    for (uint32_t other = 1; other < source->layout->lanes; other++) {
        const Bits next = lane_of(lowering, source, other);
        lane = opcode == OpVectorExtractDynamic
                   ? integer_select(out, is_chosen(lowering, 1, other), next, lane)
                   : integer_op(out, opcode == OpAny ? MIR_OR : MIR_AND, lane, next);
    }
    return lane;
}

static const Value *gather(Lowering *lowering, uint32_t opcode) {
    const Layout *const layout = result_layout(lowering);
    Bits lanes[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < layout->lanes; index++)
        lanes[index] = gathered_lane(lowering, opcode, index);
    return value_from_lanes(lowering, layout, lanes);
}

static const Value *retype(Lowering *lowering) {
    Value *const value = NEW(lowering->out.context, Value);
    *value = *operand_value(lowering, 0);
    expect(&lowering->out, value->layout->words == result_layout(lowering)->words &&
                               value->layout->kind == result_layout(lowering)->kind);
    value->layout = result_layout(lowering);
    return value;
}

const Value *lower_composite(Lowering *lowering, uint32_t opcode) {
    switch (opcode) {
    case OpCopyObject:
    case OpCopyLogical:
    case OpExpectKHR: return retype(lowering);
    case OpCompositeConstruct: return construct(lowering, false);
    case OpCompositeConstructReplicateEXT: return construct(lowering, true);
    case OpCompositeExtract: return extract(lowering);
    case OpCompositeInsert: return insert(lowering);
    case OpSelect: return select_words(lowering);
    case OpBitcast: return cast_bits(lowering);
    case OpVectorShuffle:
    case OpTranspose:
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic:
    case OpAny:
    case OpAll: return gather(lowering, opcode);
    default: return NULL;
    }
}
