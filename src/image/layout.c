/* Where an image's texels are. */
#include "image/formats.h"

enum { MOST_SAMPLES = 64 };

bool is_within_image_limits(const spry_image *image) {
    const bool is_one_row = (image->height | image->depth | image->layers | image->level_count) <= 1;
    return image->format && !image->format->plane_count &&
           image->width <= (is_one_row ? SPRY_LARGEST_TEXEL_BUFFER : SPRY_LARGEST_IMAGE) &&
           image->height <= SPRY_LARGEST_IMAGE && image->depth <= SPRY_LARGEST_IMAGE &&
           image->layers <= (image->depth > 1 ? 1 : SPRY_LARGEST_IMAGE) && image->samples <= MOST_SAMPLES &&
           image->level_count <= SPRY_MOST_LEVELS;
}

size_t spry_image_lay_out(spry_image *image) {
    if (!is_within_image_limits(image))
        return 0;
    const uint32_t block = image->format->block;
    uint64_t size = 0;
    for (uint32_t level = 0; level < level_side(image->level_count, 0); level++) {
        const uint64_t row =
            (uint64_t)((level_side(image->width, level) + block - 1) / block) * image->format->bytes;
        const uint64_t slice = row * ((level_side(image->height, level) + block - 1) / block);
        image->levels[level] = (spry_image_level){(size_t)size, (size_t)row, (size_t)slice};
        size += slice * level_slices(image, level);
    }
    return size == (size_t)size ? (size_t)size : 0;
}
