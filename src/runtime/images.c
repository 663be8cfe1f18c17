#include "runtime/images.h"

#include "codegen/descriptors.h"
#include "image/binding.h"
#include "image/formats.h"

static ImageState image_state(const KernelImage *wanted, const spry_image *image) {
    ImageState state = {0};
    state.format = (uint32_t)(image->format - spry_format_at(0));
    state.has_levels = image->level_count > 1;
    state.is_wide = !wanted->is_storage && image->width >> level_side(image->level_count, 0);
    for (uint32_t channel = 0; channel < 4 && !wanted->is_storage; channel++)
        if (image->swizzle[channel] != SPRY_SWIZZLE_RED + channel)
            state.swizzle |= (uint32_t)image->swizzle[channel] << channel * SWIZZLE_BITS;
    return state;
}

static SamplerState sampler_state(const spry_sampler *sampler) {
    SamplerState state = {0};
    state.magnify = sampler->magnify;
    state.minify = sampler->minify;
    state.between_levels = sampler->between_levels;
    for (uint32_t axis = 0; axis < 3; axis++)
        state.address |= (uint32_t)sampler->address[axis] << axis * ADDRESS_BITS;
    state.border = sampler->border;
    state.comparison = sampler->comparison;
    state.unnormalized = sampler->unnormalized;
    return state;
}

/* The set is the last of the premises, and its count is at `start`. */
static void add_to_set(Context *context, Words *premises, uint32_t start, uint32_t state) {
    uint32_t place = start + 1;
    while (place < premises->count && premises->items[place] < state)
        place++;
    if (place < premises->count && premises->items[place] == state)
        return;
    PUSH(context, *premises, 0);
    memmove(premises->items + place + 1, premises->items + place,
            (premises->count - 1 - place) * sizeof state);
    premises->items[place] = state;
    premises->items[start]++;
}

static void add_sets(Context *context, Words *premises, const KernelImage *wanted,
                     const spry_image_binding *bound, uint32_t count) {
    const uint32_t images = premises->count;
    PUSH(context, *premises, 0);
    for (uint32_t index = 0; index < count; index++)
        if (bound[index].image)
            add_to_set(context, premises, images, image_state(wanted, bound[index].image).word);
    const uint32_t samplers = premises->count;
    PUSH(context, *premises, 0);
    for (uint32_t index = 0; index < count; index++)
        if (bound[index].sampler)
            add_to_set(context, premises, samplers, sampler_state(bound[index].sampler).word);
}

void receive_images(Run *run, Words *premises) {
    Context *const context = &run->scratch->context;
    const KernelImage *const wanted = run->kernel->signature.images.items;
    const uint32_t count = run->kernel->signature.images.count;
    spry_image_binding *const bound = allocate(context, count * sizeof *bound);
    size_t cursor = 0;
    for (uint32_t index = 0; index < count; index++) {
        bound[index] = bound_image(context, &run->launch.dispatch, &wanted[index], &cursor);
        const uint32_t element = wanted[index].element;
        if (index + 1 == count || !wanted[index + 1].element)
            add_sets(context, premises, &wanted[index], &bound[index - element], element + 1);
    }
    run->images = bound;
}

void write_descriptor(const KernelImage *wanted, const spry_image_binding *bound, uint32_t region,
                      uint8_t *arguments) {
    Descriptor *const descriptor = (void *)(arguments + wanted->descriptor_offset);
    const spry_image *const image = bound->image;
    if (bound->sampler) {
        descriptor->sampler = sampler_state(bound->sampler);
        descriptor->lod_bias = bound->sampler->lod_bias;
        descriptor->min_lod = bound->sampler->min_lod;
        descriptor->max_lod = bound->sampler->max_lod;
    }
    if (!image)
        return;
    descriptor->image = image_state(wanted, image);
    descriptor->region = region;
    descriptor->size[0] = image->width;
    descriptor->size[1] = level_side(image->height, 0);
    descriptor->size[2] = level_side(image->depth, 0);
    descriptor->layers = level_side(image->layers, 0);
    descriptor->samples = level_side(image->samples, 0);
    descriptor->level_count = level_side(image->level_count, 0);
    const uint32_t shift = lowest_one(image->format->bytes);
    for (uint32_t level = 0; level < descriptor->level_count; level++) {
        const spry_image_level place = image->levels[level];
        descriptor->levels[level] =
            (LevelDescriptor){(uint32_t)place.offset >> shift, (uint32_t)place.row_pitch >> shift,
                              (uint32_t)place.slice_pitch >> shift};
    }
}
