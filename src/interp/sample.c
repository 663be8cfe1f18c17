/* Sampling and gathering, as Vulkan's chapter on them writes it down. It computes in doubles, but rounds a
 * coordinate to a float wherever any device must. */
#include <math.h>

#include "interp/image.h"

typedef struct {
    Lookup *lookup;
    double at[3], offset[3], gradients[2][3];
    double reference;
    int64_t face, layer; /* for a cube, the layer is that of its first face */
} Point;

static double as_float(double value) {
    return decode_real(encode_real(value, 32), 32);
}

/* A NaN gives the least. */
static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

/* ---- Cubes ---- */

/* For each face, the directions of its s, its t, and its major axis. */
static const int8_t faces[CUBE_FACES][3][3] = {
    {{0, 0, -1}, {0, -1, 0}, {1, 0, 0}}, {{0, 0, 1}, {0, -1, 0}, {-1, 0, 0}},
    {{1, 0, 0}, {0, 0, 1}, {0, 1, 0}},   {{1, 0, 0}, {0, 0, -1}, {0, -1, 0}},
    {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}},  {{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};

static double along(const int8_t axis[3], const double vector[3]) {
    const uint32_t index = axis[0] ? 0 : axis[1] ? 1 : 2;
    return axis[index] * vector[index];
}

static int64_t major_face(const double direction[3]) {
    int64_t axis = 0;
    for (int64_t other = 1; other < 3; other++)
        axis = fabs(direction[other]) >= fabs(direction[axis]) ? other : axis;
    return 2 * axis + (signbit(direction[axis]) != 0);
}

static void project_onto_face(Point *point) {
    const Point given = *point;
    point->face = major_face(given.at);
    const int8_t(*const basis)[3] = faces[point->face];
    const double major = along(basis[2], given.at);
    for (uint32_t axis = 0; axis < 2; axis++) {
        const double minor = along(basis[axis], given.at);
        point->at[axis] = as_float(0.5 * as_float(minor / major) + 0.5);
        for (uint32_t index = 0; index < 2; index++)
            point->gradients[index][axis] = 0.5 *
                                            (major * along(basis[axis], given.gradients[index]) -
                                             minor * along(basis[2], given.gradients[index])) /
                                            (major * major);
    }
}

/* Moves a texel that is just past one edge of its face to where the ray through its centre meets the cube. */
static int64_t cross_edge(int64_t face, double size, double texel[2]) {
    const double on_face[] = {(2 * texel[0] + 1) / size - 1, (2 * texel[1] + 1) / size - 1, 1};
    double direction[3] = {0};
    for (uint32_t part = 0; part < 3; part++)
        for (uint32_t axis = 0; axis < 3; axis++)
            direction[axis] += on_face[part] * faces[face][part][axis];
    face = major_face(direction);
    for (uint32_t axis = 0; axis < 2; axis++)
        texel[axis] =
            floor((along(faces[face][axis], direction) / along(faces[face][2], direction) + 1) / 2 * size);
    return face;
}

/* ---- One texel ---- */

static double mirror(double index) {
    return index >= 0 ? index : -(1 + index);
}

static double modulo(double index, double period) {
    return index - period * floor(index / period);
}

static double wrap(spry_address_mode mode, double index, double size) {
    switch (mode) {
    case SPRY_ADDRESS_REPEAT: index = modulo(index, size); break;
    case SPRY_ADDRESS_MIRRORED_REPEAT: index = size - 1 - mirror(modulo(index, 2 * size) - size); break;
    case SPRY_ADDRESS_CLAMP_TO_BORDER: return clamp(index, -1, size);
    case SPRY_ADDRESS_MIRROR_CLAMP_TO_EDGE: index = mirror(index); break;
    default: break;
    }
    return clamp(index, 0, size - 1);
}

static Color border_color(const Lookup *lookup) {
    static const Color borders[] = {{{0, 0, 0, 0}}, {{0, 0, 0, 1}}, {{1, 1, 1, 1}}};
    Color color = borders[SPRY_BORDER_OPAQUE_BLACK];
    for (uint32_t channel = 0; channel < 4; channel++)
        if (lookup->image->format->channels[channel].bits)
            color.at[channel] = borders[lookup->sampler->border].at[channel];
    return color;
}

static bool passes(spry_comparison comparison, double reference, double depth) {
    if (isunordered(reference, depth))
        return comparison == SPRY_COMPARE_NOT_EQUAL || comparison == SPRY_COMPARE_ALWAYS;
    return comparison & (reference < depth   ? SPRY_COMPARE_LESS
                         : reference > depth ? SPRY_COMPARE_GREATER
                                             : SPRY_COMPARE_EQUAL);
}

static Color wrapped_texel(const Point *point, uint32_t level, int64_t face, const double texel[3]) {
    const Lookup *const lookup = point->lookup;
    int64_t at[] = {0, 0, point->layer + face};
    bool is_border = false;
    for (uint32_t axis = 0; axis < lookup->operation.axes; axis++) {
        const spry_address_mode mode =
            lookup->operation.is_cube ? SPRY_ADDRESS_CLAMP_TO_EDGE : lookup->sampler->address[axis];
        const int64_t size = image_side(lookup->image, level, axis);
        at[axis] = (int64_t)wrap(mode, texel[axis] + point->offset[axis], (double)size);
        is_border |= at[axis] < 0 || at[axis] == size;
    }
    Color color = is_border ? border_color(lookup) : read_color(lookup->image, level, at);
    if (lookup->operation.reference)
        color.at[0] = passes(lookup->sampler->comparison, point->reference, color.at[0]);
    return color;
}

static void add_weighted(Color *sum, Color color, double weight) {
    for (uint32_t channel = 0; channel < 4 && weight != 0; channel++)
        sum->at[channel] += weight * color.at[channel];
}

/* Past a corner it is the mean of the three texels there, or of integers one of them. */
static Color cube_texel(const Point *point, uint32_t level, double x, double y) {
    const double size = (double)image_side(point->lookup->image, level, 0);
    const double inside_x = clamp(x, 0, size - 1), inside_y = clamp(y, 0, size - 1);
    const bool is_corner = (x < 0 || x >= size) && (y < 0 || y >= size);
    if (!is_corner) {
        double texel[] = {x, y, 0};
        const int64_t face = cross_edge(point->face, size, texel);
        return wrapped_texel(point, level, face, texel);
    }
    if (holds_integers(point->lookup->image->format))
        return cube_texel(point, level, x, inside_y);
    Color mean = {0};
    add_weighted(&mean, cube_texel(point, level, x, inside_y), 1.0 / 3);
    add_weighted(&mean, cube_texel(point, level, inside_x, y), 1.0 / 3);
    add_weighted(&mean, cube_texel(point, level, inside_x, inside_y), 1.0 / 3);
    return mean;
}

/* ---- Filters ---- */

static double unnormalized(const Point *point, uint32_t level, uint32_t axis) {
    const Lookup *const lookup = point->lookup;
    return lookup->sampler->unnormalized
               ? point->at[axis]
               : as_float(point->at[axis] * (double)image_side(lookup->image, level, axis));
}

/* One of the texels round the point, with its weight. Bit N of `corner` takes the later one along axis N. */
static Color neighbour(const Point *point, uint32_t level, uint32_t corner, double *weight) {
    double texel[3] = {0};
    *weight = 1;
    for (uint32_t axis = 0; axis < point->lookup->operation.axes; axis++) {
        const double shifted = as_float(unnormalized(point, level, axis) - 0.5),
                     fraction = shifted - floor(shifted);
        texel[axis] = floor(shifted) + (corner >> axis & 1);
        *weight *= corner >> axis & 1 ? fraction : 1 - fraction;
    }
    return point->lookup->operation.is_cube ? cube_texel(point, level, texel[0], texel[1])
                                            : wrapped_texel(point, level, 0, texel);
}

static Color filter_level(const Point *point, uint32_t level, spry_filter filter) {
    const uint32_t axes = point->lookup->operation.axes;
    if (filter == SPRY_FILTER_NEAREST || holds_integers(point->lookup->image->format)) {
        double texel[3] = {0};
        for (uint32_t axis = 0; axis < axes; axis++)
            texel[axis] = floor(unnormalized(point, level, axis));
        return wrapped_texel(point, level, point->face, texel);
    }
    Color sum = {0};
    for (uint32_t corner = 0; corner < 1U << axes; corner++) {
        double weight;
        const Color color = neighbour(point, level, corner, &weight);
        add_weighted(&sum, color, weight);
    }
    return sum;
}

static double scale_factor(const Point *point, const double gradient[3]) {
    double length = 0;
    for (uint32_t axis = 0; axis < point->lookup->operation.axes; axis++)
        length = hypot(length, gradient[axis] * (double)image_side(point->lookup->image, 0, axis));
    return length;
}

static double level_of_detail(const Point *point) {
    Lookup *const lookup = point->lookup;
    const ImageOperation *const operation = &lookup->operation;
    const spry_sampler *const sampler = lookup->sampler;
    double base = operation->lod ? image_argument(lookup, operation->lod, 0) : 0;
    if (operation->gradients)
        base = log2(fmax(scale_factor(point, point->gradients[0]), scale_factor(point, point->gradients[1])));
    const double least =
        operation->least_lod ? image_argument(lookup, operation->least_lod, 0) : sampler->min_lod;
    return clamp(as_float(base + sampler->lod_bias), fmax(sampler->min_lod, least), sampler->max_lod);
}

static Color filter_image(const Point *point) {
    const spry_image *const image = point->lookup->image;
    const spry_sampler *const sampler = point->lookup->sampler;
    const double lod = level_of_detail(point), level = clamp(lod, 0, level_side(image->level_count, 0) - 1);
    const spry_filter filter = lod <= 0 ? sampler->magnify : sampler->minify;
    if (sampler->between_levels == SPRY_FILTER_NEAREST || holds_integers(image->format) ||
        level == floor(level))
        return filter_level(point, (uint32_t)(ceil(level + 0.5) - 1), filter);
    Color sum = {0};
    add_weighted(&sum, filter_level(point, (uint32_t)level, filter), ceil(level) - level);
    add_weighted(&sum, filter_level(point, (uint32_t)level + 1, filter), level - floor(level));
    return sum;
}

/* ---- Instructions ---- */

static Color gather(Point *point) {
    enum { LATER_X = 1, LATER_Y = 2 };
    static const uint32_t corners[] = {LATER_Y, LATER_X | LATER_Y, LATER_X, 0};
    Lookup *const lookup = point->lookup;
    const ImageOperation *const operation = &lookup->operation;
    const double component = operation->component ? image_argument(lookup, operation->component, 0) : 0;
    require(lookup->machine, component >= 0 && component < 4);
    Color gathered;
    for (uint32_t index = 0; index < 4; index++) {
        for (uint32_t axis = 0; axis < 2 && operation->offsets; axis++)
            point->offset[axis] = image_argument(lookup, operation->offsets, 2 * index + axis);
        double weight;
        const Color color = neighbour(point, 0, operation->offsets ? 0 : corners[index], &weight);
        gathered.at[index] = swizzle_color(lookup->image, color).at[(uint32_t)component];
    }
    return gathered;
}

static Point read_point(Lookup *lookup) {
    const ImageOperation *const operation = &lookup->operation;
    const uint32_t count = operation->axes + operation->is_cube;
    const double divisor =
        operation->is_projective ? image_argument(lookup, operation->coordinate, count) : 1;
    Point point = {.lookup = lookup};
    for (uint32_t axis = 0; axis < count; axis++) {
        point.at[axis] = as_float(image_argument(lookup, operation->coordinate, axis) / divisor);
        point.offset[axis] = operation->offset ? image_argument(lookup, operation->offset, axis) : 0;
        for (uint32_t index = 0; index < 2 && operation->gradients; index++)
            point.gradients[index][axis] = image_argument(lookup, operation->gradients + index, axis);
    }
    if (operation->is_arrayed) {
        const uint32_t step = operation->is_cube ? CUBE_FACES : 1,
                       layers = level_side(lookup->image->layers, 0) / step;
        const double nearest =
            round_to_whole(image_argument(lookup, operation->coordinate, count), FPRoundingModeRTE);
        point.layer = step * (int64_t)clamp(nearest, 0, layers - 1.0);
    }
    if (operation->reference)
        point.reference = as_float(image_argument(lookup, operation->reference, 0) / divisor);
    if (lookup->image->format->numeric == SPRY_NUMERIC_UNORM)
        point.reference = clamp(point.reference, 0, 1);
    return point;
}

Color sample_color(Lookup *lookup) {
    Point point = read_point(lookup);
    if (lookup->operation.is_cube)
        project_onto_face(&point);
    return lookup->operation.action == IMAGE_GATHER ? gather(&point)
                                                    : swizzle_color(lookup->image, filter_image(&point));
}
