/* Image instructions, but for the arithmetic of sampling.
 *
 * A read out of range gives a texel of zero bits, and a write does nothing. A read is made in any case, and
 * masked afterwards: so its address keeps its shape across the lanes, and a row is one vector load. */
#include "codegen/lower/image.h"

static Texel same_words(MirOperand word) {
    return (Texel){{word, word, word, word}};
}

/* ---- Forks ---- */

Fork open_fork(Emitter *out, MirOperand condition) {
    MirBlock *arms[2];
    emit_branch(out, condition, arms);
    Fork fork = {.second = arms[1], .after = mir_new_block(out->function)};
    for (uint32_t index = 0; index < 4; index++)
        fork.variables.at[index] = emit_variable(out, 1);
    start_block(out, arms[0]);
    return fork;
}

static void leave_arm(Emitter *out, const Fork *fork, Texel texel, MirBlock *next) {
    for (uint32_t index = 0; index < 4; index++)
        emit_write(out, fork->variables.at[index], texel.at[index]);
    emit_jump(out, fork->after);
    start_block(out, next);
}

void start_second_arm(Emitter *out, const Fork *fork, Texel first) {
    leave_arm(out, fork, first, fork->second);
}

Texel close_fork(Emitter *out, const Fork *fork, Texel second) {
    leave_arm(out, fork, second, fork->after);
    for (uint32_t index = 0; index < 4; index++)
        second.at[index] = emit_read(out, fork->variables.at[index]);
    return second;
}

/* ---- Texels ---- */

MirOperand image_operand(Lowering *lowering, uint32_t position, uint32_t index) {
    Emitter *const out = &lowering->out;
    const Value *const value = operand_value(lowering, position);
    const Bits lane = lane_of(lowering, value, index);
    return value->layout->kind == KIND_FLOAT ? real_to_bits(out, real_from_bits(out, lane), 32).low
                                             : integer_word(out, lane, true);
}

/* That of an empty image stays 0. */
static MirOperand side_at_level(const ImageUse *use, uint32_t axis, MirOperand level) {
    Emitter *const out = &use->lowering->out;
    const MirOperand side =
        descriptor_word(use->lowering, use->image, offsetof(Descriptor, size) + axis * sizeof(uint32_t));
    if (mir_is_immediate(level, 0))
        return side;
    return binary(out, MIR_UMIN, with_constant(out, MIR_UMAX, binary(out, MIR_SHR, side, level), 1), side);
}

Level find_level(const ImageUse *use, MirOperand number) {
    Lowering *const lowering = use->lowering;
    number = use->image_state.has_levels ? number : mir_immediate(0);
    Level level;
    for (uint32_t axis = 0; axis < 3; axis++)
        level.size[axis] = side_at_level(use, axis, number);
    level.start = level_word(lowering, use->image, number, offsetof(LevelDescriptor, start));
    level.row_pitch = level_word(lowering, use->image, number, offsetof(LevelDescriptor, row_pitch));
    level.slice_pitch = level_word(lowering, use->image, number, offsetof(LevelDescriptor, slice_pitch));
    return level;
}

/* What lanes are likeliest to agree on is added up first. */
MirOperand texel_index(Emitter *out, const Level *level, MirOperand x, MirOperand y, MirOperand slice) {
    const MirOperand plane =
        binary(out, MIR_ADD, level->start, binary(out, MIR_MUL, slice, level->slice_pitch));
    return binary(out, MIR_ADD, binary(out, MIR_ADD, plane, binary(out, MIR_MUL, y, level->row_pitch)), x);
}

static Pointer texel_pointer(const ImageUse *use, MirOperand index, uint32_t bytes) {
    Pointer pointer = region_pointer(MIR_SPACE_GLOBAL, IMAGE_FIELD(use, region), mir_immediate(0));
    pointer.element = index;
    pointer.stride = bytes;
    return pointer;
}

static uint32_t word_count(uint32_t bytes) {
    return (bytes + 3) / 4;
}

static uint32_t width_of_words(uint32_t bytes) {
    return bytes < 4 ? 8 * bytes : 32;
}

static Texel load_bytes(const ImageUse *use, MirOperand index, uint32_t bytes) {
    const Pointer pointer = texel_pointer(use, index, use->format->bytes);
    Bits row[4];
    load_row(use->lowering, &pointer, row, word_count(bytes), width_of_words(bytes));
    if (use->operation.action != IMAGE_LOAD)
        use->lowering->out.block->last->flags |= MIR_NEARBY;
    Texel words = same_words(mir_immediate(0));
    for (uint32_t word = 0; word < word_count(bytes); word++)
        words.at[word] = integer_word(&use->lowering->out, row[word], false);
    return words;
}

Texel load_texel_words(const ImageUse *use, MirOperand index) {
    return load_bytes(use, index, use->format->bytes);
}

/* The first may have the second above it, which decoding leaves out. */
void load_texel_pair(const ImageUse *use, MirOperand index, Texel pair[2]) {
    const uint32_t bytes = use->format->bytes;
    pair[0] = pair[1] = load_bytes(use, index, 2 * bytes);
    for (uint32_t word = 0; word < word_count(bytes); word++)
        pair[1].at[word] =
            with_constant(&use->lowering->out, MIR_SHR, pair[0].at[word + bytes / 4], bytes % 4 * 8);
}

Texel swizzle_texel(const ImageUse *use, Texel texel) {
    Texel swizzled;
    for (uint32_t channel = 0; channel < 4; channel++) {
        const uint32_t swizzle =
            use->image_state.swizzle >> channel * SWIZZLE_BITS & ((1U << SWIZZLE_BITS) - 1);
        swizzled.at[channel] = swizzle == SPRY_SWIZZLE_IDENTITY ? texel.at[channel]
                               : swizzle == SPRY_SWIZZLE_ZERO   ? mir_immediate(0)
                               : swizzle == SPRY_SWIZZLE_ONE    ? texel_one(use->format)
                                                                : texel.at[swizzle - SPRY_SWIZZLE_RED];
    }
    return swizzled;
}

/* ---- By integer coordinates ---- */

typedef struct {
    MirOperand index, is_inside;
} Place;

static MirOperand within(Emitter *out, Place *place, MirOperand coordinate, MirOperand count) {
    place->is_inside = binary(out, MIR_AND, place->is_inside, binary(out, MIR_ULT, coordinate, count));
    return coordinate;
}

static Place locate(const ImageUse *use) {
    Lowering *const lowering = use->lowering;
    Emitter *const out = &lowering->out;
    const ImageOperation *const operation = &use->operation;
    Place place = {.is_inside = truth(true)};
    MirOperand number = operation->lod ? image_operand(lowering, operation->lod, 0) : mir_immediate(0);
    if (!mir_is_immediate(number, 0))
        within(out, &place, number, IMAGE_FIELD(use, level_count));
    const Level level = find_level(use, number);
    MirOperand at[] = {mir_immediate(0), mir_immediate(0), mir_immediate(0)};
    if (operation->is_arrayed || operation->is_cube)
        at[2] = within(out, &place, image_operand(lowering, operation->coordinate, operation->axes),
                       IMAGE_FIELD(use, layers));
    if (operation->sample) {
        const MirOperand samples = IMAGE_FIELD(use, samples);
        const MirOperand sample = within(out, &place, image_operand(lowering, operation->sample, 0), samples);
        at[2] = binary(out, MIR_ADD, binary(out, MIR_MUL, at[2], samples), sample);
    }
    for (uint32_t axis = operation->axes; axis--;) {
        at[axis] = image_operand(lowering, operation->coordinate, axis);
        if (operation->offset)
            at[axis] = binary(out, MIR_ADD, at[axis], image_operand(lowering, operation->offset, axis));
        within(out, &place, at[axis], level.size[axis]);
    }
    place.index = texel_index(out, &level, at[0], at[1], at[2]);
    return place;
}

static Texel load_texel(const ImageUse *use) {
    const Place place = locate(use);
    Texel words = load_texel_words(use, place.index);
    for (uint32_t word = 0; word < word_count(use->format->bytes); word++)
        words.at[word] = binary(&use->lowering->out, MIR_AND, words.at[word], place.is_inside);
    return swizzle_texel(use, decode_texel(use->lowering, use->format, words));
}

static Texel store_texel(const ImageUse *use) {
    Lowering *const lowering = use->lowering;
    Emitter *const out = &lowering->out;
    Texel texel;
    for (uint32_t channel = 0; channel < 4; channel++)
        texel.at[channel] = image_operand(lowering, use->operation.texel, channel);
    const Texel words = encode_texel(out, use->format, texel), nothing = same_words(mir_immediate(0));
    const uint32_t width = width_of_words(use->format->bytes);
    Bits row[4];
    for (uint32_t word = 0; word < word_count(use->format->bytes); word++)
        row[word] = integer_resize(out, word_bits(words.at[word]), width, false);
    const Place place = locate(use);
    const Pointer pointer = texel_pointer(use, place.index, use->format->bytes);
    const Fork fork = open_fork(out, place.is_inside);
    store_row(lowering, &pointer, row, word_count(use->format->bytes));
    start_second_arm(out, &fork, nothing);
    return close_fork(out, &fork, nothing);
}

/* ---- For each state ---- */

static Texel use_in_state(const ImageUse *use) {
    switch (use->operation.action) {
    case IMAGE_LOAD: return load_texel(use);
    case IMAGE_STORE: return store_texel(use);
    default: return sample_image(use);
    }
}

/* The pairs of states from number `first` on, the last of which needs no test. */
static Texel use_in_states(ImageUse use, Words images, Words samplers, uint32_t first) {
    Lowering *const lowering = use.lowering;
    Emitter *const out = &lowering->out;
    use.image_state.word = images.items[first / samplers.count];
    use.sampler_state.word = samplers.items[first % samplers.count];
    use.format = spry_format_at(use.image_state.format);
    if (first + 1 == images.count * samplers.count)
        return use_in_state(&use);
    MirOperand matches = truth(true);
    if (images.count > 1)
        matches = with_constant(out, MIR_EQ, IMAGE_FIELD(&use, image), use.image_state.word);
    if (samplers.count > 1)
        matches = binary(out, MIR_AND, matches,
                         with_constant(out, MIR_EQ, SAMPLER_FIELD(&use, sampler), use.sampler_state.word));
    deepen(lowering);
    const Fork fork = open_fork(out, matches);
    start_second_arm(out, &fork, use_in_state(&use));
    const Texel texel = close_fork(out, &fork, use_in_states(use, images, samplers, first + 1));
    lowering->depth--;
    return texel;
}

/* ---- Instructions ---- */

static Texel query(const ImageUse *use) {
    Emitter *const out = &use->lowering->out;
    const ImageOperation *const operation = &use->operation;
    if (operation->action != IMAGE_SIZE)
        return same_words(operation->action == IMAGE_LEVELS ? IMAGE_FIELD(use, level_count)
                                                            : IMAGE_FIELD(use, samples));
    const MirOperand level =
        operation->lod ? image_operand(use->lowering, operation->lod, 0) : mir_immediate(0);
    Texel sizes = same_words(
        with_constant(out, MIR_UDIV, IMAGE_FIELD(use, layers), operation->is_cube ? CUBE_FACES : 1));
    for (uint32_t axis = 0; axis < operation->axes; axis++)
        sizes.at[axis] = side_at_level(use, axis, level);
    return sizes;
}

/* Outside the image, it is past the end of any region. */
static const Value *point_at_texel(const ImageUse *use) {
    const Place place = locate(use);
    const MirOperand index =
        choose(&use->lowering->out, place.is_inside, place.index, mir_immediate(INT32_MAX));
    const Pointer pointer = texel_pointer(use, index, sizeof(uint32_t));
    return pointer_value(use->lowering, result_layout(use->lowering), &pointer);
}

/* Each word is copied, so that what a state makes constant folds no branch: all variants of a kernel must
 * reach the same variables. */
static const Value *value_from_texel(Lowering *lowering, Texel texel) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    expect(out, layout->lanes <= 4 && (layout->kind == KIND_FLOAT || layout->kind == KIND_INTEGER));
    Bits lanes[4];
    for (uint32_t index = 0; index < layout->lanes; index++) {
        const MirOperand word = emit_value(out, MIR_COPY, MIR_B32, &texel.at[index], 1);
        lanes[index] = layout->kind == KIND_FLOAT ? real_to_bits(out, word, layout->width)
                                                  : integer_resize(out, word_bits(word), layout->width, true);
    }
    return value_from_lanes(lowering, layout, lanes);
}

static Bits operand_handle(Lowering *lowering, uint32_t position) {
    const Value *value = operand_value(lowering, position);
    if (value->pointer && value->pointer->images)
        value = load_handles(lowering, value->pointer, pointee_layout(lowering, value->layout));
    expect(&lowering->out, is_image_or_sampler(value->layout->type));
    return lane_of(lowering, value, 0);
}

/* Nothing is contracted unasked, so that equal texels give equal values, and all targets take the same ones.
 */
static const Value *lower_use(Lowering *lowering) {
    ImageUse use = {.lowering = lowering};
    lowering->out.is_exact = true;
    if (!decode_image_operation(lowering->out.source, &use.operation))
        reject_instruction(&lowering->out);
    const ImageAction action = use.operation.action;
    const Bits handle = operand_handle(lowering, 0);
    use.image = handle.low;
    use.sampler = handle.high;
    const Words images = possible_states(lowering, &use.image, false);
    if (action == IMAGE_POINTER)
        return point_at_texel(&use);
    if (action == IMAGE_SIZE || action == IMAGE_LEVELS || action == IMAGE_SAMPLES)
        return value_from_texel(lowering, query(&use));
    uint32_t unused = 0;
    const Words samplers = action == IMAGE_LOAD || action == IMAGE_STORE
                               ? (Words){&unused, 1, 1}
                               : possible_states(lowering, &use.sampler, true);
    const Texel texel = use_in_states(use, images, samplers, 0);
    return action == IMAGE_STORE ? &no_value : value_from_texel(lowering, texel);
}

const Value *lower_image(Lowering *lowering, uint32_t opcode) {
    if (opcode == OpLoad) {
        const Pointer *const pointer = operand_value(lowering, 0)->pointer;
        return pointer && pointer->images ? load_handles(lowering, pointer, result_layout(lowering)) : NULL;
    }
    if (opcode == OpImage || opcode == OpSampledImage) {
        Bits handle = operand_handle(lowering, 0);
        handle.high = operand_handle(lowering, opcode == OpSampledImage).high;
        return value_from_lanes(lowering, result_layout(lowering), &handle);
    }
    return is_kind(opcode, KINDS_IMAGE) || opcode == OpImageTexelPointer ? lower_use(lowering) : NULL;
}
