/* What the engines ask of formats and images, beyond spry/image.h. */
#ifndef SPRY_IMAGE_FORMATS_H
#define SPRY_IMAGE_FORMATS_H

#include "spry/image.h"

/* The format that SPIR-V's ImageFormat names, or NULL. */
const spry_texel_format *declared_format(uint32_t image_format);

/* Whether a pointer is to one of its rows. */
bool is_in_table(const spry_texel_format *format);

static inline bool holds_integers(const spry_texel_format *format) {
    return format->numeric == SPRY_NUMERIC_UINT || format->numeric == SPRY_NUMERIC_SINT;
}

/* A side of a level. Of level 0, it makes a count of 0 into 1. */
static inline uint32_t level_side(uint32_t side, uint32_t level) {
    return side >> level ? side >> level : 1;
}

/* How many slices a level has. */
static inline uint32_t level_slices(const spry_image *image, uint32_t level) {
    return level_side(image->depth, level) * level_side(image->layers, 0) * level_side(image->samples, 0);
}

/* Whether its sizes and counts are ones that Spry takes. */
bool is_within_image_limits(const spry_image *image);

#endif
