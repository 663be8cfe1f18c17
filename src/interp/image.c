/* Real images: their variables, and the instructions that take integer coordinates. */
#include "interp/image.h"

#include <math.h>

#include "image/binding.h"

enum { HALF_HANDLE = 32 };

/* ---- Variables ---- */

/* An array of unknown length goes on for as long as its elements are bound. */
static bool has_element(const Machine *machine, const Type *type, const KernelImage *element) {
    size_t cursor = machine->images.cursor;
    if (!type->element || type->member_count)
        return element->element < type->member_count;
    return machine->signature ? element->element < machine->code->array_length
                              : find_image(&machine->launch->dispatch, element, &cursor) != NULL;
}

/* Only an image that may have atomics needs a region. */
static void receive_image(Machine *machine, const Instruction *variable, const KernelImage *wanted) {
    BoundImage added = {0};
    if (machine->signature)
        PUSH(machine->context, machine->signature->images, *wanted);
    else
        added.binding =
            bound_image(machine->context, &machine->launch->dispatch, wanted, &machine->images.cursor);
    const spry_image *const image = added.binding.image;
    if (image && wanted->is_storage && (image->format->features & SPRY_FEATURE_ATOMIC))
        added.start = add_region(machine, (Region){variable, OWNER_CALLER, .size = image->memory.size,
                                                   .bytes = image->memory.bytes});
    if (wanted->is_storage && !machine->images.outside.region)
        machine->images.outside = add_region(
            machine, (Region){variable, OWNER_CALLER, .size = sizeof(uint32_t) * MOST_INVOCATIONS,
                              .bytes = allocate(machine->context, sizeof(uint32_t) * MOST_INVOCATIONS)});
    PUSH(machine->context, machine->images.bound, added);
}

Cell place_image_variable(Machine *machine, const Instruction *variable, const Type *type) {
    if (type->member_count > MOST_IMAGES_IN_ARRAY)
        stop(machine, SPRY_UNSUPPORTED, "%s is an array of over %d images or samplers",
             describe(machine, variable), MOST_IMAGES_IN_ARRAY);
    KernelImage wanted = describe_image_variable(machine->context, variable);
    const uint64_t first = machine->images.bound.count + 1;
    do {
        receive_image(machine, variable, &wanted);
        wanted.element++;
        wanted.is_optional = !type->member_count;
    } while (has_element(machine, type, &wanted));
    uint8_t *const handles = allocate(machine->context, wanted.element * sizeof(uint64_t));
    for (uint32_t element = 0; element < wanted.element; element++)
        put_bytes(handles + element * sizeof(uint64_t), sizeof(uint64_t),
                  (first + element) << HALF_HANDLE | (first + element));
    machine->watches_descriptors |= wanted.is_in_array;
    return add_region(machine, (Region){variable, OWNER_CALLER, .size = wanted.element * sizeof(uint64_t),
                                        .bytes = handles});
}

static const BoundImage *bound_at(const Machine *machine, Cell handle, uint32_t shift) {
    const uint32_t index = (uint32_t)(handle.bits >> shift) - 1;
    if (handle.undefined || index >= machine->images.bound.count)
        stop(machine, SPRY_FAULT, "its image or its sampler is undefined");
    return &machine->images.bound.items[index];
}

/* ---- Texels ---- */

static Cell image_cell(const Lookup *lookup, uint32_t position, uint32_t index, const Type **scalar) {
    const Value value = argument(lookup->machine, position);
    for (*scalar = value.type; (*scalar)->element;)
        *scalar = (*scalar)->element;
    require(lookup->machine, (*scalar)->is_scalar);
    return *cell_at(value, index);
}

double image_argument(Lookup *lookup, uint32_t position, uint32_t index) {
    const Type *type;
    const Cell cell = image_cell(lookup, position, index, &type);
    lookup->undefined |= cell.undefined != 0;
    return type->is_float ? decode_real(cell.bits, type->width) : (double)as_signed(cell.bits, type->width);
}

static int64_t integer_argument(Lookup *lookup, uint32_t position, uint32_t index) {
    const Type *type;
    const Cell cell = image_cell(lookup, position, index, &type);
    lookup->undefined |= cell.undefined != 0;
    return as_signed(low_bits((uint64_t)as_signed(cell.bits, type->width), 32), 32);
}

int64_t image_side(const spry_image *image, uint32_t level, uint32_t axis) {
    return level_side(axis == 0 ? image->width : axis == 1 ? image->height : image->depth, level);
}

static size_t texel_offset(const spry_image *image, uint32_t level, const int64_t at[3]) {
    const spry_image_level *const place = &image->levels[level];
    return place->offset + (size_t)at[2] * place->slice_pitch + (size_t)at[1] * place->row_pitch +
           (size_t)at[0] * image->format->bytes;
}

static Color unpack_color(const spry_texel_format *format, const void *texel) {
    spry_color unpacked;
    spry_unpack_texel(format, texel, &unpacked);
    Color color;
    for (uint32_t channel = 0; channel < 4; channel++)
        color.at[channel] =
            holds_integers(format) ? (double)unpacked.integers[channel] : unpacked.floats[channel];
    return color;
}

Color read_color(const spry_image *image, uint32_t level, const int64_t at[3]) {
    return unpack_color(image->format, (const uint8_t *)image->memory.bytes + texel_offset(image, level, at));
}

Color swizzle_color(const spry_image *image, Color color) {
    Color swizzled;
    for (uint32_t channel = 0; channel < 4; channel++) {
        const double choices[] = {color.at[channel], 0,           1,          color.at[0],
                                  color.at[1],       color.at[2], color.at[3]};
        swizzled.at[channel] = choices[image->swizzle[channel]];
    }
    return swizzled;
}

/* False if the texel is outside the image. */
static bool locate_texel(Lookup *lookup, size_t *offset) {
    const ImageOperation *const operation = &lookup->operation;
    const spry_image *const image = lookup->image;
    const int64_t level = operation->lod ? integer_argument(lookup, operation->lod, 0) : 0;
    const int64_t sample = operation->sample ? integer_argument(lookup, operation->sample, 0) : 0;
    const int64_t layer = operation->is_arrayed || operation->is_cube
                              ? integer_argument(lookup, operation->coordinate, operation->axes)
                              : 0;
    if (!image || (uint64_t)level >= level_side(image->level_count, 0) ||
        (uint64_t)layer >= level_side(image->layers, 0) || (uint64_t)sample >= level_side(image->samples, 0))
        return false;
    int64_t at[] = {0, 0, operation->sample ? layer * level_side(image->samples, 0) + sample : layer};
    bool is_inside = true;
    for (uint32_t axis = 0; axis < operation->axes; axis++) {
        at[axis] = integer_argument(lookup, operation->coordinate, axis) +
                   (operation->offset ? integer_argument(lookup, operation->offset, axis) : 0);
        is_inside &= at[axis] >= 0 && at[axis] < image_side(image, (uint32_t)level, axis);
    }
    *offset = is_inside ? texel_offset(image, (uint32_t)level, at) : 0;
    return is_inside;
}

static bool find_texel(Lookup *lookup, size_t *offset) {
    const bool is_inside = locate_texel(lookup, offset);
    if (!is_inside)
        give_warning(lookup->machine, "out of range: the texel is outside its image");
    return is_inside;
}

static Color load_color(Lookup *lookup) {
    static const uint8_t zeros[sizeof(spry_color)];
    const spry_image *const image = lookup->image;
    size_t offset;
    const void *const texel =
        find_texel(lookup, &offset) ? (const uint8_t *)image->memory.bytes + offset : zeros;
    const Color color = unpack_color(image->format, texel);
    return lookup->machine->instruction->opcode == OpImageFetch ? swizzle_color(image, color) : color;
}

static bool find_written_texel(Lookup *lookup, size_t *offset) {
    const bool is_inside = find_texel(lookup, offset);
    if (lookup->undefined)
        stop(lookup->machine, SPRY_FAULT, "the coordinates depend on an undefined value");
    return is_inside;
}

static void store_color(Lookup *lookup) {
    Machine *const machine = lookup->machine;
    const spry_image *const image = lookup->image;
    size_t offset;
    if (!find_written_texel(lookup, &offset))
        return;
    require(machine, image->format->features & SPRY_FEATURE_STORAGE);
    spry_color color = {0};
    for (uint32_t channel = 0; channel < 4 && image->format->channels[channel].bits; channel++) {
        if (holds_integers(image->format) || argument(machine, lookup->operation.texel).type->width == 32)
            color.integers[channel] = (int32_t)integer_argument(lookup, lookup->operation.texel, channel);
        else
            color.words[channel] =
                (uint32_t)encode_real(image_argument(lookup, lookup->operation.texel, channel), 32);
    }
    if (lookup->undefined && !machine->images.has_warned)
        text_print(machine->context, machine->log, "warning: %s: it writes an undefined value to an image\n",
                   describe_place(machine));
    machine->images.has_warned |= lookup->undefined;
    spry_pack_texel(image->format, &color, (uint8_t *)image->memory.bytes + offset);
}

/* Outside the image, it points at a zero of the invocation's own. */
static Cell point_at_texel(Lookup *lookup, const BoundImage *bound) {
    const Machine *const machine = lookup->machine;
    size_t offset;
    const bool is_inside = find_written_texel(lookup, &offset);
    Cell pointer = is_inside ? bound->start : machine->images.outside;
    if (!pointer.region)
        stop(machine, SPRY_FAULT, "its image cannot have atomics");
    if (!is_inside) {
        offset = machine->invocation * sizeof(uint32_t);
        memset(machine->regions.items[pointer.region - 1].bytes + offset, 0, sizeof(uint32_t));
    }
    pointer.bits += offset;
    return pointer;
}

/* ---- Instructions ---- */

static Color query_size(Lookup *lookup) {
    const ImageOperation *const operation = &lookup->operation;
    const int64_t level = operation->lod ? integer_argument(lookup, operation->lod, 0) : 0;
    Color sizes = {0};
    if ((uint64_t)level >= level_side(lookup->image->level_count, 0)) {
        lookup->undefined = true;
        return sizes;
    }
    for (uint32_t axis = 0; axis < operation->axes; axis++)
        sizes.at[axis] = (double)image_side(lookup->image, (uint32_t)level, axis);
    const uint32_t layers = level_side(lookup->image->layers, 0) / (operation->is_cube ? CUBE_FACES : 1);
    sizes.at[operation->axes] = layers;
    return sizes;
}

static Color look_up(Lookup *lookup) {
    switch (lookup->operation.action) {
    case IMAGE_LOAD: return load_color(lookup);
    case IMAGE_SIZE: return query_size(lookup);
    case IMAGE_LEVELS: return (Color){{level_side(lookup->image->level_count, 0)}};
    case IMAGE_SAMPLES: return (Color){{level_side(lookup->image->samples, 0)}};
    default: return sample_color(lookup);
    }
}

static void give_color(const Lookup *lookup, Color color) {
    const Value result = result_of(lookup->machine);
    const Type *const type = result.type;
    require(lookup->machine, type->width && type->cell_count <= 4);
    for (uint32_t index = 0; index < type->cell_count; index++) {
        const double value = color.at[index];
        const uint64_t bits = type->is_float              ? encode_real(value, type->width)
                              : fabs(value) <= UINT32_MAX ? (uint64_t)(int64_t)value
                                                          : 0;
        result.cells[index] = make_cell(bits, type->width, lookup->undefined);
    }
}

bool run_image(Machine *machine, uint32_t opcode) {
    if (opcode == OpImage || opcode == OpSampledImage) {
        const Cell image = *argument(machine, 0).cells,
                   sampler = *argument(machine, opcode == OpSampledImage).cells;
        *result_of(machine).cells =
            make_cell(image.bits >> HALF_HANDLE << HALF_HANDLE | low_bits(sampler.bits, HALF_HANDLE), 64,
                      image.undefined || sampler.undefined);
        return true;
    }
    Lookup lookup = {.machine = machine};
    if (!decode_image_operation(machine->instruction, &lookup.operation))
        return false;
    const ImageAction action = lookup.operation.action;
    Cell handle = *argument(machine, 0).cells;
    if (action == IMAGE_POINTER)
        load_value(machine, handle, (Value){&handle, target_of(machine, argument(machine, 0).type)});
    const BoundImage *const bound = bound_at(machine, handle, HALF_HANDLE);
    lookup.image = bound->binding.image;
    if (action == IMAGE_SAMPLE || action == IMAGE_GATHER) {
        lookup.sampler = bound_at(machine, handle, 0)->binding.sampler;
        require(machine, lookup.sampler);
    }
    if (action == IMAGE_STORE)
        store_color(&lookup);
    else if (action == IMAGE_POINTER)
        *result_of(machine).cells = point_at_texel(&lookup, bound);
    else
        give_color(&lookup, lookup.image ? look_up(&lookup) : (Color){0});
    return true;
}
