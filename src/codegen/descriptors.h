/* How native code is told of images and samplers.
 *
 * What decides the instructions, such as a format or a filter, is a state, and the code is compiled for the
 * states that are bound. All else is in a descriptor, which the launcher writes among the arguments.
 *
 * The premises have, for each variable in the order of the signature, two sets: of its images' states, and of
 * its samplers'. A set is a count, and so many states in rising order. */
#ifndef SPRY_CODEGEN_DESCRIPTORS_H
#define SPRY_CODEGEN_DESCRIPTORS_H

#include "spry/image.h"

enum { SWIZZLE_BITS = 3, ADDRESS_BITS = 3 };

typedef union {
    uint32_t word;
    struct {
        uint32_t format : 8;                 /* its index in the table */
        uint32_t swizzle : 4 * SWIZZLE_BITS; /* red's lowest */
        uint32_t has_levels : 1;             /* more than one */
        uint32_t is_wide : 1;                /* each has two texels in a row, and a sampler may filter them */
    };
} ImageState;

typedef union {
    uint32_t word;
    struct {
        uint32_t magnify : 1, minify : 1, between_levels : 1;
        uint32_t address : 3 * ADDRESS_BITS; /* the first axis's lowest */
        uint32_t border : 2, comparison : 3, unnormalized : 1;
    };
} SamplerState;

/* In texels. */
typedef struct {
    uint32_t start, row_pitch, slice_pitch;
} LevelDescriptor;

/* That of an empty image is all zeros. */
typedef struct {
    ImageState image;
    uint32_t region, size[3], layers, samples, level_count;
    SamplerState sampler;
    float lod_bias, min_lod, max_lod;
    LevelDescriptor levels[SPRY_MOST_LEVELS];
} Descriptor;

#endif
