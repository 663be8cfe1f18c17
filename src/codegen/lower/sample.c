/* Sampling and gathering, by the steps of Vulkan's chapter on them.
 *
 * Coordinates stay floats until they are wrapped and clamped, so that any value gives a texel of the image.
 */
#include "codegen/lower/image.h"

enum { MOST_TAPS = 8 };

typedef struct {
    const ImageUse *use;
    Emitter *out;
    MirOperand at[3];     /* on a cube, within the face */
    MirOperand offset[3]; /* whole floats, or none */
    MirOperand face;      /* of a cube */
    MirOperand layer;     /* of a cube, that of its first face */
    MirOperand reference; /* or none */
    MirOperand gradients[2][3];
} Sampling;

static MirOperand to_float(Emitter *out, MirOperand integer) {
    return unary(out, MIR_SIGNED_TO_FLOAT, integer);
}

/* A NaN becomes 0. */
static MirOperand clamp_from_zero(Emitter *out, MirOperand x, MirOperand largest) {
    return binary(out, MIR_FMIN, with_real(out, MIR_FMAX, x, 0), largest);
}

static MirOperand last_as_float(Emitter *out, MirOperand count) {
    return to_float(out, with_constant(out, MIR_SUB, count, 1));
}

static Texel blend(Emitter *out, Texel from, Texel to, MirOperand weight) {
    for (uint32_t channel = 0; channel < 4; channel++)
        if (from.at[channel].kind != MIR_IMMEDIATE || !mir_same_operand(from.at[channel], to.at[channel]))
            from.at[channel] = multiply_add(out, binary(out, MIR_FSUB, to.at[channel], from.at[channel]),
                                            weight, from.at[channel]);
    return from;
}

/* ---- Cubes ---- */

/* Truth values, and the sign bit of the major axis. */
typedef struct {
    MirOperand is_y, is_z, sign;
} Face;

static MirOperand by_face(Emitter *out, Face face, MirOperand x, MirOperand y, MirOperand z) {
    return choose(out, face.is_z, z, choose(out, face.is_y, y, x));
}

static Face face_towards(Emitter *out, const MirOperand direction[3]) {
    const MirOperand x = unary(out, MIR_FABS, direction[0]), y = unary(out, MIR_FABS, direction[1]);
    const MirOperand z = unary(out, MIR_FABS, direction[2]);
    Face face = {.is_y = binary(out, MIR_FLE, x, y)};
    face.is_z = binary(out, MIR_FLE, binary(out, MIR_FMAX, x, y), z);
    face.sign =
        with_constant(out, MIR_AND, by_face(out, face, direction[0], direction[1], direction[2]), 1U << 31);
    return face;
}

static MirOperand face_number(Emitter *out, Face face) {
    const MirOperand positive = by_face(out, face, mir_immediate(0), mir_immediate(2), mir_immediate(4));
    return binary(out, MIR_OR, positive, with_constant(out, MIR_SHR, face.sign, 31));
}

static Face numbered_face(Emitter *out, MirOperand number) {
    Face face = {.is_y = binary(out, MIR_SLT, mir_immediate(1), number)};
    face.is_z = binary(out, MIR_SLT, mir_immediate(3), number);
    face.sign = with_constant(out, MIR_SHL, number, 31);
    return face;
}

/* Turns a vector into its parts across, down and out of a face. */
static void onto_face(Emitter *out, Face face, MirOperand vector[3]) {
    const MirOperand x = vector[0], down = unary(out, MIR_FNEG, vector[1]), z = vector[2];
    const MirOperand signed_x = binary(out, MIR_XOR, x, face.sign),
                     signed_z = binary(out, MIR_XOR, z, face.sign);
    vector[2] = by_face(out, face, signed_x, binary(out, MIR_XOR, vector[1], face.sign), signed_z);
    vector[0] = by_face(out, face, unary(out, MIR_FNEG, signed_z), x, signed_x);
    vector[1] = by_face(out, face, down, signed_z, down);
}

static void off_face(Emitter *out, Face face, MirOperand vector[3]) {
    const MirOperand across = vector[0], up = unary(out, MIR_FNEG, vector[1]);
    const MirOperand signed_across = binary(out, MIR_XOR, across, face.sign);
    const MirOperand signed_down = binary(out, MIR_XOR, vector[1], face.sign);
    const MirOperand major = binary(out, MIR_XOR, vector[2], face.sign);
    vector[0] = by_face(out, face, major, across, signed_across);
    vector[1] = by_face(out, face, up, major, up);
    vector[2] = by_face(out, face, unary(out, MIR_FNEG, signed_across), signed_down, major);
}

static void project_onto_cube(Sampling *sampling) {
    Emitter *const out = sampling->out;
    const Face face = face_towards(out, sampling->at);
    sampling->face = face_number(out, face);
    onto_face(out, face, sampling->at);
    const MirOperand major = sampling->at[2];
    for (uint32_t axis = 0; axis < 2; axis++)
        sampling->at[axis] = binary(out, MIR_FDIV, sampling->at[axis], major);
    for (uint32_t index = 0; index < 2 && sampling->use->operation.gradients; index++) {
        MirOperand *const gradient = sampling->gradients[index];
        onto_face(out, face, gradient);
        for (uint32_t axis = 0; axis < 2; axis++) {
            const MirOperand slip =
                binary(out, MIR_FSUB, gradient[axis], binary(out, MIR_FMUL, sampling->at[axis], gradient[2]));
            gradient[axis] = binary(out, MIR_FDIV, slip, binary(out, MIR_FADD, major, major));
        }
    }
    for (uint32_t axis = 0; axis < 2; axis++)
        sampling->at[axis] = fused(out, sampling->at[axis], float_constant(0.5), float_constant(0.5));
}

/* ---- One texel ---- */

/* A texel's place, along one axis or in memory. */
typedef struct {
    MirOperand index;
    MirOperand is_inside; /* false on the border */
} Tap;

static MirOperand modulo(Emitter *out, MirOperand whole, MirOperand period) {
    const MirOperand turns =
        binary(out, MIR_FMUL, with_real(out, MIR_FADD, whole, 0.5), reciprocal(out, period));
    return fused(out, unary(out, MIR_FLOOR, turns), unary(out, MIR_FNEG, period), whole);
}

static uint32_t address_mode(const ImageUse *use, uint32_t axis) {
    return use->operation.is_cube
               ? SPRY_ADDRESS_CLAMP_TO_EDGE
               : use->sampler_state.address >> axis * ADDRESS_BITS & ((1U << ADDRESS_BITS) - 1);
}

static Tap wrap(const Sampling *sampling, const Level *level, uint32_t axis, MirOperand whole) {
    Emitter *const out = sampling->out;
    const uint32_t mode = address_mode(sampling->use, axis);
    const MirOperand size = to_float(out, level->size[axis]);
    if (sampling->offset[axis].kind)
        whole = binary(out, MIR_FADD, whole, sampling->offset[axis]);
    if (mode == SPRY_ADDRESS_REPEAT) {
        whole = modulo(out, whole, size);
    } else if (mode == SPRY_ADDRESS_MIRRORED_REPEAT) {
        const MirOperand period = binary(out, MIR_FADD, size, size);
        whole = modulo(out, whole, period);
        whole =
            binary(out, MIR_FMIN, whole, binary(out, MIR_FSUB, with_real(out, MIR_FSUB, period, 1), whole));
    } else if (mode == SPRY_ADDRESS_MIRROR_CLAMP_TO_EDGE) {
        whole = binary(out, MIR_FMAX, whole, real_with(out, MIR_FSUB, -1, whole));
    }
    const MirOperand clamped = clamp_from_zero(out, whole, last_as_float(out, level->size[axis]));
    Tap tap = {unary(out, MIR_FLOAT_TO_SIGNED, clamped), truth(true)};
    if (mode == SPRY_ADDRESS_CLAMP_TO_BORDER)
        tap.is_inside = binary(out, MIR_FEQ, clamped, whole);
    return tap;
}

static MirOperand compare_depth(Emitter *out, uint32_t comparison, MirOperand reference, MirOperand depth) {
    switch (comparison) {
    case SPRY_COMPARE_LESS: return binary(out, MIR_FLT, reference, depth);
    case SPRY_COMPARE_EQUAL: return binary(out, MIR_FEQ, reference, depth);
    case SPRY_COMPARE_LESS_OR_EQUAL: return binary(out, MIR_FLE, reference, depth);
    case SPRY_COMPARE_GREATER: return binary(out, MIR_FLT, depth, reference);
    case SPRY_COMPARE_NOT_EQUAL: return binary(out, MIR_FNE, reference, depth);
    case SPRY_COMPARE_GREATER_OR_EQUAL: return binary(out, MIR_FLE, depth, reference);
    default: return truth(comparison == SPRY_COMPARE_ALWAYS);
    }
}

/* From a texel's words to what is filtered. */
static Texel prepare_texel(const Sampling *sampling, Texel words, MirOperand is_inside) {
    enum { ALPHA = 3 };
    const ImageUse *const use = sampling->use;
    Emitter *const out = sampling->out;
    Texel texel = decode_texel(use->lowering, use->format, words);
    const uint32_t border = use->sampler_state.border;
    for (uint32_t channel = 0; channel < 4 && use->format->channels[channel].bits; channel++) {
        const bool is_one =
            border == SPRY_BORDER_OPAQUE_WHITE || (border == SPRY_BORDER_OPAQUE_BLACK && channel == ALPHA);
        texel.at[channel] =
            choose(out, is_inside, texel.at[channel], is_one ? texel_one(use->format) : mir_immediate(0));
    }
    if (sampling->reference.kind) {
        const MirOperand passes =
            compare_depth(out, use->sampler_state.comparison, sampling->reference, texel.at[0]);
        texel.at[0] = choose(out, passes, float_constant(1), mir_immediate(0));
    }
    return texel;
}

/* A texel in memory, from its coordinates before they are wrapped. `x` is given if it has no need of that. */
static Tap find_texel(const Sampling *sampling, const Level *level, const MirOperand wholes[3],
                      MirOperand x) {
    Emitter *const out = sampling->out;
    MirOperand at[] = {x, mir_immediate(0), binary(out, MIR_ADD, sampling->layer, sampling->face)};
    MirOperand is_inside = truth(true);
    for (uint32_t axis = x.kind != MIR_NONE; axis < sampling->use->operation.axes; axis++) {
        const Tap tap = wrap(sampling, level, axis, wholes[axis]);
        at[axis] = tap.index;
        is_inside = binary(out, MIR_AND, is_inside, tap.is_inside);
    }
    return (Tap){texel_index(out, level, at[0], at[1], at[2]), is_inside};
}

static Texel read_wrapped(const Sampling *sampling, const Level *level, const MirOperand wholes[3]) {
    const Tap tap = find_texel(sampling, level, wholes, mir_none());
    return prepare_texel(sampling, load_texel_words(sampling->use, tap.index), tap.is_inside);
}

static void read_pair(const Sampling *sampling, const Level *level, const MirOperand wholes[3],
                      Texel pair[2]) {
    const Tap tap = find_texel(sampling, level, wholes, unary(sampling->out, MIR_FLOAT_TO_SIGNED, wholes[0]));
    load_texel_pair(sampling->use, tap.index, pair);
    for (uint32_t index = 0; index < 2; index++)
        pair[index] = prepare_texel(sampling, pair[index], tap.is_inside);
}

/* A texel up to one past a face's edge is on the next face. In half texels from the cube's centre, going over
 * the edge is half a step out and half a step in, and all stays exact. At a corner it goes over the first
 * edge. */
static Texel read_seamless(const Sampling *sampling, const Level *level, const MirOperand wholes[3],
                           MirOperand *is_corner) {
    Emitter *const out = sampling->out;
    const MirOperand size = to_float(out, level->size[0]), last = last_as_float(out, level->size[0]);
    MirOperand vector[3], is_over[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        const MirOperand halves = fused(out, wholes[axis], float_constant(2), unary(out, MIR_FNEG, last));
        const MirOperand limit = axis ? choose(out, is_over[0], last, size) : size;
        is_over[axis] = binary(out, MIR_FLT, size, unary(out, MIR_FABS, halves));
        vector[axis] =
            binary(out, MIR_FMIN, binary(out, MIR_FMAX, halves, unary(out, MIR_FNEG, limit)), limit);
    }
    *is_corner = binary(out, MIR_AND, is_over[0], is_over[1]);
    vector[2] = choose(out, binary(out, MIR_OR, is_over[0], is_over[1]), last, size);
    off_face(out, numbered_face(out, sampling->face), vector);
    const Face face = face_towards(out, vector);
    onto_face(out, face, vector);
    for (uint32_t axis = 0; axis < 2; axis++)
        vector[axis] = with_real(out, MIR_FMUL, binary(out, MIR_FADD, vector[axis], last), 0.5);
    Sampling beyond = *sampling;
    beyond.face = face_number(out, face);
    return read_wrapped(&beyond, level, vector);
}

/* ---- One level ---- */

static MirOperand in_texels(const Sampling *sampling, const Level *level, uint32_t axis) {
    Emitter *const out = sampling->out;
    return sampling->use->sampler_state.unnormalized
               ? sampling->at[axis]
               : binary(out, MIR_FMUL, sampling->at[axis], to_float(out, level->size[axis]));
}

/* A corner of a cube has three texels, and the fourth is their mean. */
static void mend_corners(Emitter *out, Texel texels[4], const MirOperand is_corner[4]) {
    for (uint32_t channel = 0; channel < 4; channel++) {
        MirOperand sum = mir_none();
        for (uint32_t tap = 0; tap < 4 && texels[tap].at[channel].kind != MIR_IMMEDIATE; tap++) {
            const MirOperand part = choose(out, is_corner[tap], mir_immediate(0), texels[tap].at[channel]);
            sum = sum.kind ? binary(out, MIR_FADD, sum, part) : part;
        }
        for (uint32_t tap = 0; tap < 4 && sum.kind; tap++)
            texels[tap].at[channel] =
                choose(out, is_corner[tap], with_real(out, MIR_FDIV, sum, 3), texels[tap].at[channel]);
    }
}

/* Where a row is clamped to its edges, a filter can move its point instead of its texels. Then these are
 * always neighbours in memory. */
static bool reads_pairs(const ImageUse *use) {
    return use->operation.action == IMAGE_SAMPLE && !use->operation.is_cube && use->image_state.is_wide &&
           address_mode(use, 0) == SPRY_ADDRESS_CLAMP_TO_EDGE && use->format->bytes <= LARGEST_PAIRED_TEXEL;
}

/* The texels round the point. Bit N of a texel's number says that it is the later one along axis N. */
static void read_footprint(const Sampling *sampling, const Level *level, Texel texels[MOST_TAPS],
                           MirOperand weights[3]) {
    Emitter *const out = sampling->out;
    const ImageOperation *const operation = &sampling->use->operation;
    const bool is_paired = reads_pairs(sampling->use);
    MirOperand sides[3][2], is_corner[MOST_TAPS];
    for (uint32_t axis = 0; axis < operation->axes; axis++) {
        MirOperand shifted = with_real(out, MIR_FSUB, in_texels(sampling, level, axis), 0.5);
        sides[axis][0] = unary(out, MIR_FLOOR, shifted);
        if (!axis && is_paired) {
            const MirOperand last = last_as_float(out, level->size[0]);
            shifted =
                sampling->offset[0].kind ? binary(out, MIR_FADD, shifted, sampling->offset[0]) : shifted;
            shifted = clamp_from_zero(out, shifted, last);
            sides[0][0] =
                binary(out, MIR_FMIN, unary(out, MIR_FLOOR, shifted), with_real(out, MIR_FSUB, last, 1));
        }

        sides[axis][1] = with_real(out, MIR_FADD, sides[axis][0], 1);
        weights[axis] = binary(out, MIR_FSUB, shifted, sides[axis][0]);
    }
    for (uint32_t tap = 0; tap < 1U << operation->axes; tap += 1 + is_paired) {
        MirOperand wholes[3] = {0};
        for (uint32_t axis = 0; axis < operation->axes; axis++)
            wholes[axis] = sides[axis][tap >> axis & 1];
        if (is_paired)
            read_pair(sampling, level, wholes, &texels[tap]);
        else
            texels[tap] = operation->is_cube ? read_seamless(sampling, level, wholes, &is_corner[tap])
                                             : read_wrapped(sampling, level, wholes);
    }
    if (operation->is_cube && !holds_integers(sampling->use->format))
        mend_corners(out, texels, is_corner);
}

static Texel filter_level(const Sampling *sampling, MirOperand number, uint32_t filter) {
    const uint32_t axes = sampling->use->operation.axes;
    const Level level = find_level(sampling->use, number);
    if (filter == SPRY_FILTER_NEAREST || holds_integers(sampling->use->format)) {
        MirOperand wholes[3] = {0};
        for (uint32_t axis = 0; axis < axes; axis++)
            wholes[axis] = unary(sampling->out, MIR_FLOOR, in_texels(sampling, &level, axis));
        return read_wrapped(sampling, &level, wholes);
    }
    Texel texels[MOST_TAPS];
    MirOperand weights[3];
    read_footprint(sampling, &level, texels, weights);
    for (uint32_t axis = 0; axis < axes; axis++)
        for (uint32_t tap = 0; tap < 1U << (axes - 1 - axis); tap++)
            texels[tap] = blend(sampling->out, texels[2 * tap], texels[2 * tap + 1], weights[axis]);
    return texels[0];
}

/* ---- Levels ---- */

static MirOperand lod_of_gradients(const Sampling *sampling) {
    Emitter *const out = sampling->out;
    const Level first = find_level(sampling->use, mir_immediate(0));
    const uint32_t axes = sampling->use->operation.axes;
    MirOperand squares[2];
    for (uint32_t index = 0; index < 2; index++) {
        MirOperand step[3];
        for (uint32_t axis = 0; axis < axes; axis++)
            step[axis] =
                binary(out, MIR_FMUL, sampling->gradients[index][axis], to_float(out, first.size[axis]));
        squares[index] = sum_of_products(out, step, 1, step, 1, axes);
    }
    const MirOperand longest =
        with_real(out, MIR_FMAX, binary(out, MIR_FMAX, squares[0], squares[1]), 0x1p-126);
    return with_real(out, MIR_FMUL, unary(out, MIR_LOG2, with_real(out, MIR_FMIN, longest, 0x1p126)), 0.5);
}

static MirOperand level_of_detail(const Sampling *sampling) {
    const ImageUse *const use = sampling->use;
    Emitter *const out = sampling->out;
    const ImageOperation *const operation = &use->operation;
    MirOperand lod = operation->gradients ? lod_of_gradients(sampling)
                     : operation->lod     ? image_operand(use->lowering, operation->lod, 0)
                                          : mir_immediate(0);
    lod = binary(out, MIR_FADD, lod, SAMPLER_FIELD(use, lod_bias));
    lod = binary(out, MIR_FMAX, lod, SAMPLER_FIELD(use, min_lod));
    if (operation->least_lod)
        lod = binary(out, MIR_FMAX, lod, image_operand(use->lowering, operation->least_lod, 0));
    return binary(out, MIR_FMIN, lod, SAMPLER_FIELD(use, max_lod));
}

static Texel filter_levels(const Sampling *sampling, MirOperand lod, uint32_t filter) {
    const ImageUse *const use = sampling->use;
    Emitter *const out = sampling->out;
    if (!use->image_state.has_levels)
        return filter_level(sampling, mir_immediate(0), filter);
    lod = clamp_from_zero(out, lod, last_as_float(out, IMAGE_FIELD(use, level_count)));
    if (use->sampler_state.between_levels == SPRY_FILTER_NEAREST || holds_integers(use->format)) {
        const MirOperand nearest = unary(out, MIR_CEIL, with_real(out, MIR_FSUB, lod, 0.5));
        return filter_level(sampling, unary(out, MIR_FLOAT_TO_SIGNED, nearest), filter);
    }
    const MirOperand number = unary(out, MIR_FLOAT_TO_SIGNED, lod);
    const MirOperand weight = binary(out, MIR_FSUB, lod, to_float(out, number));
    const Texel finer = filter_level(sampling, number, filter);
    const Fork fork = open_fork(out, real_with(out, MIR_FLT, 0, weight));
    const Texel coarser = filter_level(sampling, with_constant(out, MIR_ADD, number, 1), filter);
    start_second_arm(out, &fork, blend(out, finer, coarser, weight));
    return close_fork(out, &fork, finer);
}

static Texel filter_image(const Sampling *sampling) {
    Emitter *const out = sampling->out;
    const SamplerState state = sampling->use->sampler_state;
    const MirOperand lod = level_of_detail(sampling);
    if (state.magnify == state.minify)
        return filter_levels(sampling, lod, state.minify);
    const Fork fork = open_fork(out, with_real(out, MIR_FLE, lod, 0));
    start_second_arm(out, &fork, filter_level(sampling, mir_immediate(0), state.magnify));
    return close_fork(out, &fork, filter_levels(sampling, lod, state.minify));
}

/* ---- Instructions ---- */

/* With four offsets, each gives the first texel of its own footprint; what is not read is removed later. */
static Texel gather(Sampling *sampling) {
    static const uint32_t order[] = {2, 3, 1, 0};
    const ImageUse *const use = sampling->use;
    Lowering *const lowering = use->lowering;
    const ImageOperation *const operation = &use->operation;
    const uint32_t component = operation->component ? operand_constant(lowering, operation->component) : 0;
    const Value *const offsets = operation->offsets ? operand_value(lowering, operation->offsets) : NULL;
    expect(sampling->out,
           component < 4 && (!offsets || (offsets->layout->words == 8 && offsets->layout->element &&
                                          offsets->layout->element->width == 32)));
    const Level level = find_level(use, mir_immediate(0));
    Texel texels[MOST_TAPS], gathered;
    MirOperand weights[3];
    for (uint32_t index = 0; index < 4; index++) {
        for (uint32_t axis = 0; axis < 2 && offsets; axis++)
            sampling->offset[axis] = to_float(sampling->out, words_of(lowering, offsets)[2 * index + axis]);
        if (offsets || !index)
            read_footprint(sampling, &level, texels, weights);
        gathered.at[index] = swizzle_texel(use, texels[offsets ? 0 : order[index]]).at[component];
    }
    return gathered;
}

static MirOperand nearest_layer(const ImageUse *use, MirOperand coordinate) {
    Emitter *const out = &use->lowering->out;
    const uint32_t faces = use->operation.is_cube ? CUBE_FACES : 1;
    const MirOperand last = last_as_float(out, with_constant(out, MIR_UDIV, IMAGE_FIELD(use, layers), faces));
    const MirOperand layer = clamp_from_zero(out, unary(out, MIR_ROUND_EVEN, coordinate), last);
    return with_constant(out, MIR_MUL, unary(out, MIR_FLOAT_TO_SIGNED, layer), faces);
}

static Sampling read_operands(const ImageUse *use) {
    Lowering *const lowering = use->lowering;
    Emitter *const out = &lowering->out;
    const ImageOperation *const operation = &use->operation;
    const uint32_t count = operation->axes + operation->is_cube;
    const MirOperand extra = image_operand(lowering, operation->coordinate, count); /* a layer or a divisor */
    Sampling sampling = {use, out, .face = mir_immediate(0)};
    sampling.layer = operation->is_arrayed ? nearest_layer(use, extra) : mir_immediate(0);
    for (uint32_t axis = 0; axis < count; axis++) {
        sampling.at[axis] = image_operand(lowering, operation->coordinate, axis);
        if (operation->is_projective)
            sampling.at[axis] = binary(out, MIR_FDIV, sampling.at[axis], extra);
        if (operation->offset)
            sampling.offset[axis] = to_float(out, image_operand(lowering, operation->offset, axis));
        for (uint32_t index = 0; index < 2 && operation->gradients; index++)
            sampling.gradients[index][axis] = image_operand(lowering, operation->gradients + index, axis);
    }
    if (!operation->reference)
        return sampling;
    sampling.reference = image_operand(lowering, operation->reference, 0);
    if (operation->is_projective)
        sampling.reference = binary(out, MIR_FDIV, sampling.reference, extra);
    if (use->format->numeric == SPRY_NUMERIC_UNORM)
        sampling.reference = clamp_from_zero(out, sampling.reference, float_constant(1));
    return sampling;
}

Texel sample_image(const ImageUse *use) {

    Sampling sampling = read_operands(use);
    if (use->operation.is_cube)
        project_onto_cube(&sampling);
    return use->operation.action == IMAGE_GATHER ? gather(&sampling)
                                                 : swizzle_texel(use, filter_image(&sampling));
}
