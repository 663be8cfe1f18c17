/* What the interpreter's files on real images share. A world has stand-ins instead.
 *
 * A handle has 1 + the index of its image among the machine's in its upper half, and its sampler's in the
 * lower. */
#ifndef SPRY_INTERP_IMAGE_H
#define SPRY_INTERP_IMAGE_H

#include "image/formats.h"
#include "image/operation.h"
#include "interp/scalar.h"

/* Red, green, blue and alpha. A double holds any float and any integer. */
typedef struct {
    double at[4];
} Color;

/* The current instruction, in the current invocation. */
typedef struct {
    Machine *machine;
    ImageOperation operation;
    const spry_image *image; /* NULL if it is empty */
    const spry_sampler *sampler;
    bool undefined; /* one of the operands that were read is */
} Lookup;

/* Scalar `index` of an operand, float or signed. */
double image_argument(Lookup *lookup, uint32_t position, uint32_t index);

/* A level's size along an axis. */
int64_t image_side(const spry_image *image, uint32_t level, uint32_t axis);

/* The texel at x, y and a slice, which must be in the image. */
Color read_color(const spry_image *image, uint32_t level, const int64_t at[3]);

Color swizzle_color(const spry_image *image, Color color);

/* For IMAGE_SAMPLE and IMAGE_GATHER, on an image that is not empty. In sample.c. */
Color sample_color(Lookup *lookup);

#endif
