/* Cooperative matrices. Each is a tuple, as mir/matrix.h describes, and to all that only moves values about
 * it is an array of words. A half is kept there as a float, and a narrow integer is extended as its type
 * says, so that a product converts nothing. What goes an element at a time is a loop. */
#include "mir/matrix.h"

#include "codegen/lower/lowering.h"

enum { MOST_LINES = 256 };

static uint32_t type_operand(Lowering *lowering, const Instruction *type, uint32_t index) {
    expect(&lowering->out, index < type->count && is_value(type->operands[index]));
    const MirOperand word = lane_of(lowering, value_of(lowering, value_at(type, index)), 0).low;
    expect(&lowering->out, word.kind == MIR_IMMEDIATE);
    return word.value;
}

static bool is_supported_side(uint32_t lines) {
    return lines && lines % MIR_MATRIX_TILE == 0 && lines <= MOST_LINES;
}

void describe_matrix(Lowering *lowering, Layout *layout) {
    enum { COMPONENT, SCOPE, ROWS, COLUMNS };
    const Emitter *const out = &lowering->out;
    const char *const target = out->target->name;
    if (!out->target->has_opcode[MIR_MATRIX_PRODUCT])
        reject(out, SPRY_UNSUPPORTED, "%s does not support OpTypeCooperativeMatrixKHR", target);
    const Layout *const component = layout_of(lowering, value_at(layout->type, COMPONENT));
    const uint32_t rows = type_operand(lowering, layout->type, ROWS);
    const uint32_t columns = type_operand(lowering, layout->type, COLUMNS);
    expect(out, is_scalar(component) && (component->kind == KIND_FLOAT || component->kind == KIND_INTEGER));
    if (type_operand(lowering, layout->type, SCOPE) != ScopeSubgroup || component->width > 32)
        reject(out, SPRY_UNSUPPORTED, "%s has cooperative matrices only in a subgroup, and of up to 32 bits",
               target);
    if (!is_supported_side(rows) || !is_supported_side(columns))
        reject(out, SPRY_UNSUPPORTED,
               "%s has no cooperative matrix of %u by %u: each must be a multiple of %d, up to %d", target,
               rows, columns, MIR_MATRIX_TILE, MOST_LINES);
    Layout *const element = NEW(out->context, Layout);
    *element = (Layout){
        component->type,       component->kind, 32, .lanes = 1, .words = 1, .memory = scalar_layout(4),
        .component = component};
    layout->element = element;
    layout->rows = rows;
    layout->words = layout->count = rows * columns / subgroup_size(out);
    layout->memory = sequence_layout(lowering->module, layout->type, &element->memory, layout->count);
    layout->has_matrix = lowering->has_matrices = true;
}

static uint32_t columns_of(const Emitter *out, const Layout *matrix) {
    return matrix->count * subgroup_size(out) / matrix->rows;
}

/* ---- Elements ---- */

static bool is_signed_type(const Layout *component) {
    return component->kind == KIND_INTEGER && literal_at(component->type, 1);
}

/* A half is rounded here, since a product or a conversion reads the float as it is. */
static MirOperand kept_word(Emitter *out, const Layout *element, Bits bits) {
    expect(out, bits.width == element->component->width);
    if (element->kind != KIND_FLOAT)
        return integer_word(out, bits, is_signed_type(element->component));
    const bool kept_precision = out->keeps_precision;
    out->keeps_precision = false;
    const MirOperand word = real_from_bits(out, bits);
    out->keeps_precision = kept_precision;
    return word;
}

static Bits component_bits(Emitter *out, const Layout *element, MirOperand word) {
    const uint32_t width = element->component->width;
    return element->kind == KIND_FLOAT ? real_to_bits(out, word, width)
                                       : integer_resize(out, word_bits(word), width, false);
}

const Value *to_element(Lowering *lowering, const Value *value, const Layout *layout) {
    if (!layout->component)
        return value;
    const Bits kept = word_bits(kept_word(&lowering->out, layout, lane_of(lowering, value, 0)));
    return value_from_lanes(lowering, layout, &kept);
}

const Value *from_element(Lowering *lowering, const Value *value) {
    if (!value->layout->component)
        return value;
    const Bits bits = component_bits(&lowering->out, value->layout, value->words[0]);
    return value_from_lanes(lowering, value->layout->component, &bits);
}

/* ---- Whole matrices ---- */

static MirOperand emit_matrix(Emitter *out, uint32_t opcode, uint32_t words, const MirOperand *sources,
                              uint32_t count) {
    const uint32_t *const size = out->interface->local_size;
    if (size[0] * size[1] * size[2] % subgroup_size(out))
        reject(out, SPRY_UNSUPPORTED, "a cooperative matrix is in a subgroup that is not full");
    const MirOperand result = words ? emit_register(out, MIR_B32, words) : mir_none();
    emit_instruction(out, opcode, &result, words != 0, sources, count);
    return result;
}

const Value *filled_value(Lowering *lowering, const Layout *layout, MirOperand word) {
    return tuple_value(lowering, layout,
                       emit_matrix(&lowering->out, MIR_MATRIX_FILL, layout->words, &word, 1));
}

static MirOperand transposed(Emitter *out, MirOperand tuple, uint32_t lines) {
    const MirOperand sources[] = {tuple, mir_immediate(lines)};
    return emit_matrix(out, MIR_MATRIX_TRANSPOSE, mir_element_count(out->function, tuple), sources,
                       COUNT_OF(sources));
}

static const Value *matrix_operand(Lowering *lowering, uint32_t index) {
    const Value *const value = operand_value(lowering, index);
    expect(&lowering->out, value->layout->rows);
    return value;
}

/* A matrix whose elements a rule makes from those of other matrices, or from scalars. */
static const Value *map_values(Lowering *lowering, LaneRule *rule, uint32_t operation, const Layout *layout,
                               const Value *const *operands, uint32_t count) {
    Emitter *const out = &lowering->out;
    expect(out, !is_global(out->source));
    MirOperand tuples[MOST_LANE_OPERANDS];
    for (uint32_t place = 0; place < count; place++) {
        const Layout *const given = operands[place]->layout;
        expect(out, is_scalar(given) || (given->rows == layout->rows && given->count == layout->count));
        tuples[place] = given->rows ? tuple_of(lowering, operands[place]) : mir_none();
    }
    const MirOperand result = emit_variable(out, layout->count);
    emit_instruction(out, MIR_UNDEF, &result, 1, NULL, 0);
    MirOperand counter;
    const EmittedLoop loop =
        open_counted_loop(out, mir_immediate(0), mir_immediate(layout->count), mir_immediate(1), &counter);
    const MirOperand index = with_constant(out, MIR_UMIN, counter, layout->count - 1); /* needs no check */
    Lane lane = {out, layout->element->component->width, .count = count};
    for (uint32_t place = 0; place < count; place++)
        lane.operands[place] =
            tuples[place].kind ? component_bits(out, operands[place]->layout->element,
                                                emit_extract(out, tuples[place], 0, layout->count, index, 1))
                               : lane_of(lowering, operands[place], 0);
    emit_insert(out, result, result, 0, layout->count, index,
                kept_word(out, layout->element, rule(&lane, operation)));
    close_loop(out, loop);
    return tuple_value(lowering, layout, emit_read(out, result));
}

const Value *map_elements(Lowering *lowering, LaneRule *rule, uint32_t operation, const Layout *layout) {
    const Value *operands[MOST_LANE_OPERANDS];
    const uint32_t count = operand_count(lowering);
    expect(&lowering->out, count && count <= MOST_LANE_OPERANDS);
    for (uint32_t place = 0; place < count; place++)
        operands[place] = operand_value(lowering, place);
    return map_values(lowering, rule, operation, layout, operands, count);
}

static Bits same_bits(const Lane *lane, uint32_t operation) {
    (void)operation;
    return lane_bits(lane, 0);
}

/* The operand as a result whose words are the same. */
static const Value *retyped(Lowering *lowering) {
    const Value *const source = matrix_operand(lowering, 0);
    const Layout *const layout = result_layout(lowering);
    expect(&lowering->out, source->layout->rows == layout->rows && source->layout->count == layout->count);
    return tuple_value(lowering, layout, tuple_of(lowering, source));
}

/* ---- Loads and stores ---- */

static MirMatrixFormat format_of(const Layout *matrix) {
    const Layout *const component = matrix->element->component;
    if (component->kind == KIND_FLOAT)
        return component->width == 16 ? MIR_MATRIX_HALVES : MIR_MATRIX_FLOATS;
    return is_signed_type(component) ? MIR_MATRIX_SIGNED : MIR_MATRIX_UNSIGNED;
}

/* Fills in the sources before MIR_MATRIX_STORED, given the place of the operand that states the order.
 * Returns whether the lines in memory are rows. */
static bool describe_lines(Lowering *lowering, const Layout *matrix, uint32_t position, MirOperand *sources) {
    Emitter *const out = &lowering->out;
    const Value *const start = operand_value(lowering, 0);
    const Pointer pointer = pointer_of(lowering, start);
    const uint32_t order = operand_constant(lowering, position);
    if (order != CooperativeMatrixLayoutRowMajorKHR && order != CooperativeMatrixLayoutColumnMajorKHR)
        reject(out, SPRY_UNSUPPORTED, "%s does not support matrix layout %u", out->target->name, order);
    if (pointer.space == MIR_SPACE_PRIVATE || pointer.owner)
        reject(out, SPRY_UNSUPPORTED, "a cooperative matrix must lie in a buffer or in shared memory");
    const Layout *const unit = pointee_layout(lowering, start->layout);
    expect(out, unit->lanes && !pointer.descriptors);
    const bool is_by_rows = order == CooperativeMatrixLayoutRowMajorKHR;
    address_sources(lowering, &pointer, 0, matrix->element->component->width / 8, sources);
    sources[MIR_MATRIX_FORMAT] = mir_immediate(format_of(matrix));
    sources[MIR_MATRIX_LINES] = mir_immediate(is_by_rows ? matrix->rows : columns_of(out, matrix));
    sources[MIR_MATRIX_STEP] =
        integer_word(out, lane_of(lowering, operand_value(lowering, position + 1), 0), false);
    sources[MIR_MATRIX_UNIT] = mir_immediate((uint32_t)unit->memory.size);
    return is_by_rows;
}

static const Value *load(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    expect(out, layout->rows);
    MirOperand sources[MIR_MATRIX_STORED];
    const bool is_by_rows = describe_lines(lowering, layout, 1, sources);
    const MirOperand lines = emit_matrix(out, MIR_MATRIX_LOAD, layout->words, sources, COUNT_OF(sources));
    return tuple_value(lowering, layout, is_by_rows ? transposed(out, lines, layout->rows) : lines);
}

static void store(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Value *const matrix = matrix_operand(lowering, 1);
    MirOperand sources[MIR_MATRIX_STORED + 1];
    const bool is_by_rows = describe_lines(lowering, matrix->layout, 2, sources);
    const MirOperand columns = tuple_of(lowering, matrix);
    sources[MIR_MATRIX_STORED] =
        is_by_rows ? transposed(out, columns, columns_of(out, matrix->layout)) : columns;
    emit_matrix(out, MIR_MATRIX_STORE, 0, sources, COUNT_OF(sources));
}

/* ---- Products ---- */

static Bits extended(const Lane *lane, uint32_t is_signed) {
    return word_bits(lane_word(lane, 0, is_signed));
}

/* The type of a matrix, but with elements of 32 bits. */
static const Layout *of_words(Lowering *lowering, const Layout *matrix) {
    Layout *const layout = NEW(lowering->out.context, Layout);
    Layout *const element = NEW(lowering->out.context, Layout);
    *element = *matrix->element;
    element->component = element;
    *layout = *matrix;
    layout->element = element;
    return layout;
}

/* A factor's words. The instruction, and not the type, says whether integers are signed. */
static MirOperand factor(Lowering *lowering, const Value *matrix, bool is_signed) {
    const Layout *const component = matrix->layout->element->component;
    if (component->kind == KIND_INTEGER && component->width < 32 && is_signed_type(component) != is_signed)
        matrix = map_values(lowering, extended, is_signed, of_words(lowering, matrix->layout), &matrix, 1);
    return tuple_of(lowering, matrix);
}

static Bits accumulated(const Lane *lane, uint32_t flags) {
    Emitter *const out = lane->out;
    const Bits product = integer_resize(out, lane_bits(lane, 0), lane->width, false);
    const Bits addend = integer_resize(out, lane_bits(lane, 1), lane->width,
                                       flags & CooperativeMatrixOperandsMatrixCSignedComponentsKHR);
    if (!(flags & CooperativeMatrixOperandsSaturatingAccumulationKHR))
        return integer_op(out, MIR_ADD, product, addend);
    return integer_add_saturated(out, MIR_ADD, product, addend,
                                 flags & CooperativeMatrixOperandsMatrixResultSignedComponentsKHR);
}

static const Value *multiply_and_add(Lowering *lowering) {
    enum { LEFT, RIGHT, ADDEND, FLAGS };
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    const Value *const left = matrix_operand(lowering, LEFT), *const right = matrix_operand(lowering, RIGHT);
    const Value *const addend = matrix_operand(lowering, ADDEND);
    const uint32_t flags = operand_count(lowering) > FLAGS ? operand_literal(lowering, FLAGS) : 0;
    expect(out, layout->rows && left->layout->rows == layout->rows && addend->layout->rows == layout->rows &&
                    addend->layout->count == layout->count &&
                    right->layout->rows == columns_of(out, left->layout) &&
                    columns_of(out, right->layout) == columns_of(out, layout));
    const Kind kind = layout->element->kind;
    if (left->layout->element->kind != kind || right->layout->element->kind != kind ||
        addend->layout->element->kind != kind)
        reject(out, SPRY_UNSUPPORTED, "%s does not multiply integers with floats", out->target->name);
    const bool adds_apart =
        kind == KIND_INTEGER &&
        ((flags & CooperativeMatrixOperandsSaturatingAccumulationKHR) ||
         layout->element->component->width < 32 || addend->layout->element->component->width < 32);

    MirOperand sources[MIR_PRODUCT_SOURCES] = {[MIR_PRODUCT_FORMAT] = mir_immediate(format_of(layout)),
                                               [MIR_PRODUCT_ROWS] = mir_immediate(layout->rows),
                                               [MIR_PRODUCT_BY_ROWS] = mir_immediate(false)};
    sources[MIR_PRODUCT_LEFT] =
        factor(lowering, left, flags & CooperativeMatrixOperandsMatrixASignedComponentsKHR);
    sources[MIR_PRODUCT_RIGHT] =
        factor(lowering, right, flags & CooperativeMatrixOperandsMatrixBSignedComponentsKHR);
    sources[MIR_PRODUCT_ADDEND] = adds_apart ? mir_immediate(0) : tuple_of(lowering, addend);
    const MirOperand product =
        emit_matrix(out, MIR_MATRIX_PRODUCT, layout->words, sources, COUNT_OF(sources));
    if (!adds_apart)
        return tuple_value(lowering, layout, product);
    const Value *const terms[] = {tuple_value(lowering, of_words(lowering, layout), product), addend};
    return map_values(lowering, accumulated, flags, layout, terms, COUNT_OF(terms));
}

static const Value *length(Lowering *lowering) {
    const Instruction *const source = lowering->out.source;
    expect(&lowering->out, source->count == 1 && is_value(source->operands[0]));
    const Layout *const measured = layout_of(lowering, value_at(source, 0));
    expect(&lowering->out, measured->rows);
    return value_from_lanes(lowering, result_layout(lowering),
                            (Bits[]){integer_constant(measured->count, 32)});
}

const Value *lower_matrix(Lowering *lowering, uint32_t opcode) {
    switch (opcode) {
    case OpCooperativeMatrixLengthKHR: return length(lowering);
    case OpCooperativeMatrixLoadKHR: return load(lowering);
    case OpCooperativeMatrixStoreKHR: store(lowering); return &no_value;
    case OpCooperativeMatrixMulAddKHR: return multiply_and_add(lowering);
    case OpCompositeConstruct:
    case OpCompositeConstructReplicateEXT:
    case OpBitcast:
    case OpFConvert: break;
    default: return NULL;
    }
    const Layout *const layout = result_layout(lowering);
    if (!layout->rows)
        return NULL;
    const bool is_narrow = layout->element->component->width < 32;
    if (opcode == OpFConvert)
        return is_narrow ? NULL : retyped(lowering);
    if (opcode == OpBitcast)
        return is_narrow ? map_elements(lowering, same_bits, opcode, layout) : retyped(lowering);
    return filled_value(lowering, layout,
                        to_element(lowering, operand_value(lowering, 0), layout->element)->words[0]);
}
