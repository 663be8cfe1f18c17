/* How types lie in words and in memory: by their decorations where they have them, and else as in OpenCL C.
 */
#include "codegen/lower/lowering.h"
#include "ir/type.h"

static uint32_t checked(const Lowering *lowering, uint64_t amount) {
    if (amount > INT32_MAX)
        reject(&lowering->out, SPRY_UNSUPPORTED, "a type takes 2 GiB or more");
    return (uint32_t)amount;
}

static void describe_scalar(Layout *layout, Kind kind, uint32_t width, uint32_t bytes) {
    layout->kind = kind;
    layout->width = width;
    layout->lanes = 1;
    layout->words = width == 64 ? 2 : 1;
    layout->size = layout->alignment = bytes;
}

static void describe_number(const Lowering *lowering, Layout *layout) {
    const uint32_t width = literal_at(layout->type, 0);
    const bool is_float = layout->type->opcode == OpTypeFloat;
    const bool is_usual = width == 16 || width == 32 || width == 64 || (width == 8 && !is_float);
    if (!is_usual || (is_float && layout->type->count > 1))
        reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support this %u-bit %s",
               lowering->out.target->name, width, grammar_opcode_name(layout->type->opcode));
    describe_scalar(layout, is_float ? KIND_FLOAT : KIND_INTEGER, width, width / 8);
}

static void describe_sequence(Lowering *lowering, Layout *layout) {
    const Instruction *const type = layout->type;
    const Layout *const element = layout->element = layout_of(lowering, value_at(type, 0));
    if (type->opcode != OpTypeRuntimeArray) {
        const MirOperand count = is_value(type->operands[1])
                                     ? lane_of(lowering, value_of(lowering, value_at(type, 1)), 0).low
                                     : mir_immediate(literal_at(type, 1));
        expect(&lowering->out, count.kind == MIR_IMMEDIATE && count.value);
        layout->count = count.value;
    }
    const uint32_t *const stride = find_decoration(type, DecorationArrayStride);
    layout->stride = stride ? *stride : element->size;
    layout->words = checked(lowering, (uint64_t)layout->count * element->words * 4) / 4;
    layout->size = checked(lowering, (uint64_t)layout->count * layout->stride);
    layout->alignment = element->alignment;
    layout->has_array = type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
    if (layout->has_array)
        return;
    layout->kind = element->kind;
    layout->width = element->width;
    layout->lanes = layout->count * element->lanes;
    if (!layout->lanes || layout->lanes > MOST_LOWERED_LANES)
        reject(&lowering->out, SPRY_UNSUPPORTED, "a vector or matrix has over %d scalars",
               MOST_LOWERED_LANES);
    if (is_scalar(element) && lowering->module->features.kernel)
        layout->size = layout->alignment = element->size * (layout->count == 3 ? 4 : layout->count);
}

static void describe_struct(Lowering *lowering, Layout *layout) {
    static const uint32_t UNPLACED = UINT32_MAX;
    const Instruction *const type = layout->type;
    layout->count = type->count;
    layout->fields = NEW_ARRAY(lowering->out.context, Field, type->count);
    for (uint32_t index = 0; index < type->count; index++)
        layout->fields[index].offset = UNPLACED;
    for (const Annotation *entry = type->annotations; entry; entry = entry->next) {
        if (entry->opcode != OpMemberDecorate || entry->count < 2 || entry->operands[0] >= type->count)
            continue;
        Field *const field = &layout->fields[entry->operands[0]];
        field->order.is_row_major |= entry->operands[1] == DecorationRowMajor;
        if (entry->count > 2 && entry->operands[1] == DecorationOffset)
            field->offset = checked(lowering, entry->operands[2]);
        if (entry->count > 2 && entry->operands[1] == DecorationMatrixStride)
            field->order.stride =
                checked(lowering, (uint64_t)entry->operands[2] * MOST_LOWERED_LANES) / MOST_LOWERED_LANES;
    }
    const bool is_packed = find_decoration(type, DecorationCPacked);
    for (uint32_t index = 0; index < type->count; index++) {
        Field *const field = &layout->fields[index];
        const Layout *const member = field->layout = layout_of(lowering, value_at(type, index));
        const uint32_t alignment = is_packed ? 1 : member->alignment;
        const uint32_t size = field->offset == UNPLACED ? member->size : layout_extent(member, field->order);
        if (field->offset == UNPLACED)
            field->offset = align_up(layout->size, alignment);
        field->first_word = layout->words;
        layout->words = checked(lowering, ((uint64_t)layout->words + member->words) * 4) / 4;
        const uint32_t end = checked(lowering, (uint64_t)field->offset + size);
        layout->size = end > layout->size ? end : layout->size;
        layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
        layout->has_array |= member->has_array;
    }
    layout->size = align_up(layout->size, layout->alignment);
}

const Layout *layout_of(Lowering *lowering, const Instruction *type) {
    if (lowering->slots[type->order])
        return lowering->slots[type->order];
    deepen(lowering);
    Layout *const layout = NEW(lowering->out.context, Layout);
    *layout = (Layout){.type = type, .alignment = 1};
    switch (type->opcode) {
    case OpTypeVoid: break;
    case OpTypeBool: describe_scalar(layout, KIND_BOOL, 32, lowering->module->features.kernel ? 1 : 4); break;
    case OpTypePointer: describe_scalar(layout, KIND_POINTER, 64, lowering->pointer_bytes); break;
    case OpTypeInt:
    case OpTypeFloat: describe_number(lowering, layout); break;
    case OpTypeVector:
    case OpTypeVectorIdEXT:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray: describe_sequence(lowering, layout); break;
    case OpTypeStruct: describe_struct(lowering, layout); break;
    default:
        reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support %s", lowering->out.target->name,
               grammar_opcode_name(type->opcode));
    }
    lowering->depth--;
    return lowering->slots[type->order] = layout;
}

const Layout *pointee_layout(Lowering *lowering, const Layout *pointer) {
    expect(&lowering->out, pointer->type->opcode == OpTypePointer);
    return layout_of(lowering, pointee(pointer->type));
}

Field field_of(const Layout *layout, uint32_t index, MatrixOrder order) {
    if (layout->fields)
        return layout->fields[index];
    uint32_t stride = layout->stride;
    if (order.stride && layout->type->opcode == OpTypeMatrix)
        stride = order.is_row_major ? layout->width / 8 : order.stride;
    else if (order.stride && order.is_row_major && layout->lanes)
        stride = order.stride;
    return (Field){layout->element, index * layout->element->words, index * stride, order};
}

uint32_t layout_extent(const Layout *layout, MatrixOrder order) {
    if (is_scalar(layout) || !layout->words)
        return layout->words ? layout->size : 0;
    uint32_t extent = 0;
    for (uint32_t index = layout->fields ? 0 : layout->count - 1; index < layout->count; index++) {
        const Field field = field_of(layout, index, order);
        const uint32_t size = layout_extent(field.layout, field.order);
        if (size && field.offset + size > extent)
            extent = field.offset + size;
    }
    return extent;
}

uint32_t word_width(const Layout *layout, uint32_t index) {
    while (!layout->lanes) {
        if (layout->fields) {
            const Field *field = layout->fields;
            while (index >= field->first_word + field->layout->words)
                field++;
            index -= field->first_word;
            layout = field->layout;
        } else {
            layout = layout->element;
            index %= layout->words;
        }
    }
    return layout->width < 32 ? layout->width : 32;
}
