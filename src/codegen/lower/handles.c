/* Variables of images and samplers: their descriptors, and the states that the code is compiled for. */
#include "codegen/lower/image.h"

enum { HANDLE_BYTES = 8 };

struct ImageVariable {
    uint32_t first, count;  /* of the descriptors */
    Words images, samplers; /* states */
    const ImageVariable *earlier;
};

static uint32_t count_descriptors(Lowering *lowering, const Instruction *variable) {
    const Layout *const layout = layout_of(lowering, pointee(variable->type));
    if (layout->count > MOST_IMAGES_IN_ARRAY)
        reject(&lowering->out, SPRY_UNSUPPORTED, "an array has over %d images or samplers",
               MOST_IMAGES_IN_ARRAY);
    return !layout->element ? 1 : layout->count ? layout->count : lowering->out.interface->array_length;
}

void reserve_descriptors(Lowering *lowering) {
    enum { MOST_DESCRIPTORS = 1 << 16 };
    MirInterface *const interface = lowering->out.interface;
    const Instructions variables = lowering->module->variables;
    uint64_t count = 0;
    for (uint32_t index = 0; index < variables.count && has_images(lowering); index++)
        if (is_image_variable(variables.items[index]))
            count += count_descriptors(lowering, variables.items[index]);
    if (count > MOST_DESCRIPTORS)
        reject(&lowering->out, SPRY_UNSUPPORTED, "it has over %d images and samplers", MOST_DESCRIPTORS);
    lowering->images.offset = align_up(interface->arguments_size, 4);
    interface->tiling.counts_offset = lowering->images.offset + (uint32_t)(count * sizeof(Descriptor));
    if (count)
        interface->arguments_size = interface->tiling.counts_offset + 2 * sizeof(uint32_t);
}

Words take_set(Lowering *lowering, const uint32_t *guess) {
    Emitter *const out = &lowering->out;
    Words *const premises = &out->interface->premises;
    const uint32_t start = lowering->images.next_premise;
    if (start == premises->count) {
        PUSH(out->context, *premises, guess != NULL);
        if (guess)
            PUSH(out->context, *premises, *guess);
    }
    Words set = {0};
    for (uint32_t index = 0; index < premises->items[start]; index++)
        PUSH(out->context, set, premises->items[start + 1 + index]);
    lowering->images.next_premise += 1 + set.count;
    return set;
}

static ImageState likely_state(const spry_texel_format *format) {
    ImageState state = {0};
    state.format = (uint32_t)((format ? format : spry_format_named("rgba8")) - spry_format_at(0));
    return state;
}

Pointer place_images(Lowering *lowering, const Instruction *definition) {
    Emitter *const out = &lowering->out;
    Signature *const signature = &out->interface->signature;
    KernelImage added = describe_image_variable(out->context, definition);
    ImageVariable *const variable = NEW(out->context, ImageVariable);
    *variable = (ImageVariable){signature->images.count, count_descriptors(lowering, definition),
                                .earlier = lowering->images.latest};
    lowering->images.latest = variable;
    ImageState image = likely_state(format_of_variable(definition));
    image.is_wide = !added.is_storage;
    const uint32_t sampler = 0;
    variable->images = take_set(lowering, added.has_image ? &image.word : NULL);
    variable->samplers = take_set(lowering, added.has_sampler ? &sampler : NULL);
    for (; added.element < variable->count; added.element++) {
        added.is_optional = added.element && pointee(definition->type)->opcode == OpTypeRuntimeArray;
        added.descriptor_offset =
            lowering->images.offset + signature->images.count * (uint32_t)sizeof(Descriptor);
        PUSH(out->context, signature->images, added);
    }
    Pointer pointer = region_pointer(MIR_SPACE_ARGUMENTS, mir_immediate(MIR_REGION_NULL), mir_immediate(0));
    pointer.images = variable;
    return pointer;
}

/* An index past the end takes the last element. The sum is not folded, so that `trace_variable` can see it.
 */
static MirOperand descriptor_number(Emitter *out, const ImageVariable *variable, MirOperand index) {
    index = with_constant(out, MIR_UMIN, index, variable->count - 1);
    if (index.kind == MIR_IMMEDIATE)
        return mir_immediate(variable->first + index.value);
    return emit_value(out, MIR_ADD, MIR_B32, (MirOperand[]){index, mir_immediate(variable->first)}, 2);
}

const Value *load_handles(Lowering *lowering, const Pointer *pointer, const Layout *layout) {
    Emitter *const out = &lowering->out;
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    expect(out, is_image_or_sampler((layout->element ? layout->element : layout)->type));
    for (uint32_t index = 0; index < layout->words / 2; index++) {
        const MirOperand element =
            with_constant(out, MIR_ADD, pointer->element, pointer->constant / HANDLE_BYTES + index);
        words[2 * index] = words[2 * index + 1] = descriptor_number(out, pointer->images, element);
    }
    return value;
}

/* NULL where a handle was chosen among several, or kept in a variable. */
static const ImageVariable *trace_variable(const Lowering *lowering, MirOperand descriptor) {
    const MirInstruction *const sum = defined_by(&lowering->out, descriptor, MIR_ADD);
    const MirOperand number = sum ? sum->sources[1] : descriptor;
    const ImageVariable *variable = number.kind == MIR_IMMEDIATE ? lowering->images.latest : NULL;
    while (variable && number.value - variable->first >= variable->count)
        variable = variable->earlier;
    return variable;
}

static void add_states(Context *context, Words *all, Words added) {
    for (uint32_t index = 0; index < added.count; index++) {
        uint32_t place = 0;
        while (place < all->count && all->items[place] != added.items[index])
            place++;
        if (place == all->count)
            PUSH(context, *all, added.items[index]);
    }
}

Words possible_states(Lowering *lowering, MirOperand *descriptor, bool of_sampler) {
    Emitter *const out = &lowering->out;
    const ImageVariable *const traced = trace_variable(lowering, *descriptor);
    if (!traced) {
        const Instructions variables = lowering->module->variables;
        for (uint32_t index = 0; index < variables.count; index++)
            if (is_image_variable(variables.items[index]))
                value_of(lowering, variables.items[index]);
        expect(out, lowering->images.latest);
        *descriptor = with_constant(out, MIR_UMIN, *descriptor, out->interface->signature.images.count - 1);
    }
    Words states = {0};
    for (const ImageVariable *variable = traced ? traced : lowering->images.latest; variable;
         variable = traced ? NULL : variable->earlier)
        add_states(out->context, &states, of_sampler ? variable->samplers : variable->images);
    if (!states.count)
        PUSH(out->context, states, of_sampler ? 0 : likely_state(NULL).word);
    return states;
}

MirOperand fixed_argument(Lowering *lowering, MirOperand index, size_t offset) {
    Emitter *const out = &lowering->out;
    Pointer pointer = region_pointer(MIR_SPACE_ARGUMENTS, mir_immediate(MIR_REGION_ARGUMENTS),
                                     mir_immediate((uint32_t)offset));
    if (index.kind == MIR_IMMEDIATE) {
        pointer.constant += 4 * index.value;
    } else {
        pointer.element = index;
        pointer.stride = 4;
    }
    MirOperand sources[MIR_DATA];
    address_sources(lowering, &pointer, 0, 4, sources);
    const MirOperand word = emit_value(out, MIR_LOAD, MIR_B32, sources, MIR_DATA);
    out->block->last->flags |= MIR_INVARIANT;
    return word;
}

MirOperand descriptor_word(Lowering *lowering, MirOperand descriptor, size_t offset) {
    return fixed_argument(lowering,
                          with_constant(&lowering->out, MIR_MUL, descriptor, sizeof(Descriptor) / 4),
                          lowering->images.offset + offset);
}

MirOperand level_word(Lowering *lowering, MirOperand descriptor, MirOperand level, size_t offset) {
    Emitter *const out = &lowering->out;
    const MirOperand start = with_constant(out, MIR_MUL, descriptor, sizeof(Descriptor) / 4);
    const MirOperand known = with_constant(out, MIR_UMIN, level, SPRY_MOST_LEVELS - 1);
    const MirOperand index =
        binary(out, MIR_ADD, start, with_constant(out, MIR_MUL, known, sizeof(LevelDescriptor) / 4));
    return fixed_argument(lowering, index, lowering->images.offset + offsetof(Descriptor, levels) + offset);
}
