#include "image/binding.h"

#include <math.h>

#include "base/text.h"
#include "image/blocks.h"
#include "image/formats.h"
#include "image/operation.h"

const spry_image_binding *find_image(const spry_dispatch *dispatch, const KernelImage *wanted,
                                     size_t *cursor) {
    for (size_t left = dispatch->image_count; left; left--) {
        const spry_image_binding *const bound = &dispatch->images[*cursor];
        *cursor = *cursor + 1 < dispatch->image_count ? *cursor + 1 : 0;
        if (bound->set == wanted->set && bound->binding == wanted->binding &&
            bound->element == wanted->element)
            return bound;
    }
    return NULL;
}

static _Noreturn void refuse(Context *context, const KernelImage *wanted, const char *cause) {
    Text text = {0};
    text_print(context, &text, wanted->name ? "variable '%.100s'" : "variable%.0s",
               wanted->name ? wanted->name : "");
    text_print(context, &text, wanted->element ? " at %u:%u.%u" : " at %u:%u", wanted->set, wanted->binding,
               wanted->element);
    fail(context, SPRY_INVALID_OPTION, "%s: %s", text.items, cause);
}

static const char *level_flaw(const spry_image *image, uint32_t level) {
    const spry_image_level place = image->levels[level];
    const uint64_t bytes = image->format->bytes, block = image->format->block;
    const uint64_t columns = (level_side(image->width, level) + block - 1) / block;
    const uint64_t rows = (level_side(image->height, level) + block - 1) / block;
    if ((place.offset | place.row_pitch | place.slice_pitch) % bytes)
        return "an offset or a pitch of its image is not a whole number of texels";
    if ((place.offset | place.row_pitch | place.slice_pitch) > INT32_MAX ||
        place.offset + (uint64_t)(level_slices(image, level) - 1) * place.slice_pitch +
                (rows - 1) * place.row_pitch + columns * bytes >
            image->memory.size)
        return "its image's texels do not fit its memory";
    return NULL;
}

/* Why no shader can have an image, or NULL. */
static const char *image_flaw(const spry_image *image) {
    if (!image->memory.bytes)
        return "no image is bound";
    if (!is_in_table(image->format) || image->format->plane_count)
        return "its image needs a format from the table, and one without planes";
    if (!is_within_image_limits(image) || image->memory.size > INT32_MAX)
        return "its image is too large";

    for (uint32_t channel = 0; channel < 4; channel++)
        if ((uint32_t)image->swizzle[channel] > SPRY_SWIZZLE_ALPHA)
            return "its image has an unknown swizzle";
    const char *flaw = NULL;
    for (uint32_t level = 0; !flaw && level < level_side(image->level_count, 0); level++)
        flaw = level_flaw(image, level);
    return flaw;
}

/* Why this variable cannot, or NULL. */
static const char *misfit(const spry_image *image, const KernelImage *wanted) {
    if (wanted->is_integer != holds_integers(image->format))
        return wanted->is_integer ? "it needs a format of integers"
                                  : "it needs a format that is not of integers";
    if (wanted->is_storage && !(image->format->features & SPRY_FEATURE_STORAGE))
        return "a storage image cannot have this format";
    if (wanted->is_cube &&
        (image->width != level_side(image->height, 0) || !image->layers || image->layers % CUBE_FACES))
        return "a cube needs six square layers";
    return NULL;
}

static bool is_sound(const spry_sampler *sampler) {
    for (uint32_t axis = 0; axis < 3; axis++)
        if ((uint32_t)sampler->address[axis] > SPRY_ADDRESS_MIRROR_CLAMP_TO_EDGE)
            return false;
    return (uint32_t)(sampler->magnify | sampler->minify | sampler->between_levels) <= SPRY_FILTER_LINEAR &&
           (uint32_t)sampler->border <= SPRY_BORDER_OPAQUE_WHITE &&
           (uint32_t)sampler->comparison <= SPRY_COMPARE_ALWAYS && !isnan(sampler->lod_bias) &&
           !isnan(sampler->min_lod) && !isnan(sampler->max_lod);
}

spry_image_binding bound_image(Context *context, const spry_dispatch *dispatch, const KernelImage *wanted,
                               size_t *cursor) {
    static const spry_sampler plain = {0};
    const spry_image_binding *const bound = find_image(dispatch, wanted, cursor);
    spry_image_binding taken = {wanted->set, wanted->binding, wanted->element, NULL, NULL};
    if (!bound && wanted->is_optional)
        return taken;
    if (!bound)
        refuse(context, wanted, wanted->has_image ? "no image is bound" : "no sampler is bound");
    if (wanted->has_sampler)
        taken.sampler = bound->sampler ? bound->sampler : &plain;
    if (taken.sampler && !is_sound(taken.sampler))
        refuse(context, wanted, "its sampler has an unknown mode, or a level that is not a number");
    if (!wanted->has_image || !bound->image || !bound->image->width)
        return taken;
    const char *const flaw = image_flaw(bound->image);
    const char *const cause = flaw ? flaw : misfit(bound->image, wanted);
    if (flaw || (cause && !wanted->is_in_array))
        refuse(context, wanted, cause);
    if (cause)
        return taken;
    taken.image = bound->image->format->block > 1 ? expand_image(context, bound->image) : bound->image;
    if (!taken.image)
        refuse(context, wanted, "its image is too large to expand");

    return taken;
}
