/* Images, samplers and the formats of texels. Every enumerator has the number that Vulkan gives it.
 *
 *     spry_image image = {spry_format_named("r8g8b8a8_unorm"), .width = 640, .height = 480};
 *     image.memory.size = spry_image_lay_out(&image);
 *     image.memory.bytes = calloc(1, image.memory.size); */
#ifndef SPRY_IMAGE_H
#define SPRY_IMAGE_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Formats ---- */

/* What the bits of a channel mean. */
typedef enum {
    SPRY_NUMERIC_UNORM,
    SPRY_NUMERIC_SNORM,
    SPRY_NUMERIC_UINT,
    SPRY_NUMERIC_SINT,
    SPRY_NUMERIC_SFLOAT,
    SPRY_NUMERIC_UFLOAT,
    SPRY_NUMERIC_SRGB,           /* alpha is UNORM */
    SPRY_NUMERIC_SHARED_EXPONENT /* in the top five bits */
} spry_numeric;

typedef enum {
    SPRY_FEATURE_SAMPLED = 1 << 0,  /* fetched, gathered, and sampled with the nearest filter */
    SPRY_FEATURE_FILTERED = 1 << 1, /* and with the linear one */
    SPRY_FEATURE_STORAGE = 1 << 2,  /* read and written, whether or not the shader names the format */
    SPRY_FEATURE_ATOMIC = 1 << 3,
    SPRY_FEATURE_BUFFER = 1 << 4, /* a texel buffer may have it, for whichever of the above it has */
    SPRY_FEATURE_DEPTH = 1 << 5,
    SPRY_FEATURE_STENCIL = 1 << 6
} spry_format_feature;

typedef struct {
    const char *name;  /* Vulkan's, in lower case and without VK_FORMAT_ */
    uint32_t number;   /* the VkFormat */
    uint32_t features; /* spry_format_features */
    uint8_t bytes;     /* of a texel, or of a compressed block */
    uint8_t block;     /* the texels along a block's side; 1 unless it is compressed */
    spry_numeric numeric;

    /* Red, green, blue and alpha, in a texel that is read as one little-endian number. Depth and stencil are
     * red. One that is missing has no bits, and of a compressed format that is all they tell. */
    struct {
        uint8_t first_bit, bits;
    } channels[4];

    /* A format with planes has no texels of its own: each plane is an image. They are those of YUV, or depth
     * and then stencil. All but the first are smaller by these shifts, rounding up. */
    uint8_t plane_count, plane_shift_x, plane_shift_y;
    uint32_t planes[3]; /* VkFormats; for a compressed format, first the one that it expands to */
} spry_texel_format;

/* Each gives a row of the one table, or NULL. A name may also be GLSL's, such as "rgba8". */
const spry_texel_format *spry_format_at(size_t index);
const spry_texel_format *spry_format_numbered(uint32_t number);
const spry_texel_format *spry_format_named(const char *name);

/* Integers for the UINT and SINT formats, and floats for all others. */
typedef union {
    float floats[4];
    int32_t integers[4];
    uint32_t words[4];
} spry_color;

/* For a format that is neither compressed nor has planes. Packing clamps to the format's range, but keeps the
 * low bits of an integer. Unpacking gives 0 for a missing channel, and 1 for missing alpha. */
void spry_pack_texel(const spry_texel_format *format, const spry_color *color, void *texel);
void spry_unpack_texel(const spry_texel_format *format, const void *texel, spry_color *color);

/* ---- Images ---- */

enum {
    SPRY_MOST_LEVELS = 15,
    SPRY_LARGEST_IMAGE = 16384, /* texels along a side, or layers */
    SPRY_LARGEST_TEXEL_BUFFER = 1 << 27
};

typedef enum {
    SPRY_SWIZZLE_IDENTITY = 0,
    SPRY_SWIZZLE_ZERO = 1,
    SPRY_SWIZZLE_ONE = 2,
    SPRY_SWIZZLE_RED = 3,
    SPRY_SWIZZLE_GREEN = 4,
    SPRY_SWIZZLE_BLUE = 5,
    SPRY_SWIZZLE_ALPHA = 6
} spry_swizzle;

/* Bytes, each a multiple of a texel's. A slice is one of a 3D image, a layer, or one sample of a layer. */
typedef struct {
    size_t offset, row_pitch, slice_pitch;
} spry_image_level;

/* What a shader sees: in Vulkan's terms, a view. The shader's type says whether it is 1D, 2D, 3D, a cube or a
 * texel buffer, which is one row. Each level is half as large as the one before, rounding down. */
typedef struct {
    const spry_texel_format *format; /* has no planes */
    spry_memory memory;              /* holds all levels, and is under 2 GiB */
    uint32_t width;
    uint32_t height, depth, layers, samples, level_count; /* 0 means 1; a cube is six layers */
    spry_swizzle swizzle[4];                              /* for all but a storage image */
    spry_image_level levels[SPRY_MOST_LEVELS];
} spry_image;

/* Fills `levels`, one after the other without gaps, and returns the bytes that they take: 0 if the image is
 * past the limits above, or they do not fit in a size_t. */
size_t spry_image_lay_out(spry_image *image);

/* ---- Samplers ---- */

typedef enum { SPRY_FILTER_NEAREST = 0, SPRY_FILTER_LINEAR = 1 } spry_filter;

typedef enum {
    SPRY_ADDRESS_REPEAT = 0,
    SPRY_ADDRESS_MIRRORED_REPEAT = 1,
    SPRY_ADDRESS_CLAMP_TO_EDGE = 2,
    SPRY_ADDRESS_CLAMP_TO_BORDER = 3,
    SPRY_ADDRESS_MIRROR_CLAMP_TO_EDGE = 4
} spry_address_mode;

/* One bit each for less, equal and greater. The reference is on the left. */
typedef enum {
    SPRY_COMPARE_NEVER = 0,
    SPRY_COMPARE_LESS = 1,
    SPRY_COMPARE_EQUAL = 2,
    SPRY_COMPARE_LESS_OR_EQUAL = 3,
    SPRY_COMPARE_GREATER = 4,
    SPRY_COMPARE_NOT_EQUAL = 5,
    SPRY_COMPARE_GREATER_OR_EQUAL = 6,
    SPRY_COMPARE_ALWAYS = 7
} spry_comparison;

/* The image's format says whether these are floats or integers, so each is half of its VkBorderColor. */
typedef enum {
    SPRY_BORDER_TRANSPARENT_BLACK = 0,
    SPRY_BORDER_OPAQUE_BLACK = 1,
    SPRY_BORDER_OPAQUE_WHITE = 2
} spry_border;

/* All zeros is the nearest texel of the first level, repeated. */
typedef struct {
    spry_filter magnify, minify, between_levels;
    spry_address_mode address[3];
    spry_border border;
    spry_comparison comparison; /* for the instructions that take a depth reference */
    bool unnormalized;          /* coordinates are in texels */
    float lod_bias, min_lod, max_lod;
} spry_sampler;

/* An image, a texel buffer, a sampler, or an image with its sampler; `element` is 0 outside arrays. What the
 * variable has no use for is ignored. A NULL image is empty, and a NULL sampler is all zeros. */
typedef struct {
    uint32_t set, binding, element;
    const spry_image *image;
    const spry_sampler *sampler;
} spry_image_binding;

#ifdef __cplusplus
}
#endif

#endif
