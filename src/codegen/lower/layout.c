/* How types lie in words, and which of them can be lowered. */
#include "codegen/lower/lowering.h"
#include "ir/descriptor.h"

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
    layout->memory = scalar_layout(bytes);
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

    layout->words = checked(lowering, (uint64_t)layout->count * element->words * 4) / 4;
    layout->memory = sequence_layout(lowering->module, type, &element->memory, layout->count);
    layout->has_array = type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
    layout->has_matrix = element->has_matrix;
    if (layout->has_array)
        return;
    layout->kind = element->kind;
    layout->width = element->width;
    layout->lanes = layout->count * element->lanes;
    if (!layout->lanes || layout->lanes > MOST_LOWERED_LANES)
        reject(&lowering->out, SPRY_UNSUPPORTED, "a vector or matrix has over %d scalars",
               MOST_LOWERED_LANES);
}

static void describe_struct(Lowering *lowering, Layout *layout) {
    const Instruction *const type = layout->type;
    Placement *const places = NEW_ARRAY(lowering->out.context, Placement, type->count);
    layout->count = type->count;
    layout->fields = NEW_ARRAY(lowering->out.context, Field, type->count);
    for (uint32_t index = 0; index < type->count; index++) {
        const Layout *const member = layout_of(lowering, value_at(type, index));
        layout->fields[index] = (Field){member, layout->words};
        layout->words = checked(lowering, ((uint64_t)layout->words + member->words) * 4) / 4;
        layout->has_array |= member->has_array;
        layout->has_matrix |= member->has_matrix;
        places[index].layout = &member->memory;
    }
    layout->memory = struct_layout(type, places);
    /* The matrices of a runtime array add nothing to the size. */
    for (uint32_t index = 0; index < type->count; index++)
        checked(lowering, (uint64_t)places[index].order.stride * MOST_LOWERED_LANES);
}

const Layout *layout_of(Lowering *lowering, const Instruction *type) {
    if (lowering->slots[type->order])
        return lowering->slots[type->order];
    deepen(lowering);
    Layout *const layout = NEW(lowering->out.context, Layout);
    *layout = (Layout){.type = type, .memory = scalar_layout(0)};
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
    case OpTypeCooperativeMatrixKHR: describe_matrix(lowering, layout); break;
    case OpTypeStruct: describe_struct(lowering, layout); break;
    default:
        if (!is_image_or_sampler(type) || !has_images(lowering))
            reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support %s", lowering->out.target->name,
                   grammar_opcode_name(type->opcode));
        describe_scalar(layout, KIND_INTEGER, 64, 8); /* a handle, as in image.h */
    }
    checked(lowering, layout->memory.size);
    checked(lowering, layout->memory.extent);
    lowering->depth--;
    return lowering->slots[type->order] = layout;
}

const Layout *pointee_layout(Lowering *lowering, const Layout *pointer) {
    expect(&lowering->out, pointer->type->opcode == OpTypePointer);
    return layout_of(lowering, pointee(pointer->type));
}

Field field_of(const Layout *layout, uint32_t index) {
    return layout->fields ? layout->fields[index] : (Field){layout->element, index * layout->element->words};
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
