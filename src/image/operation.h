/* Image types, variables and instructions, taken apart for the engines. */
#ifndef SPRY_IMAGE_OPERATION_H
#define SPRY_IMAGE_OPERATION_H

#include "ir/descriptor.h"
#include "ir/signature.h"

enum { CUBE_FACES = 6, MOST_IMAGES_IN_ARRAY = 1 << 12 };

/* Whether a variable holds an image, a sampler or both, or an array of such. */
bool is_image_variable(const Instruction *variable);

/* What its first element takes. Fails if it is of a kind that no engine has. */
KernelImage describe_image_variable(Context *context, const Instruction *variable);

/* The format that any variable's type names, or NULL. */
const spry_texel_format *format_of_variable(const Instruction *variable);

typedef enum {
    IMAGE_SAMPLE,
    IMAGE_GATHER,
    IMAGE_LOAD, /* a fetch or a read */
    IMAGE_STORE,
    IMAGE_POINTER,
    IMAGE_SIZE,
    IMAGE_LEVELS,
    IMAGE_SAMPLES
} ImageAction;

/* An instruction whose first operand is an image, or for IMAGE_POINTER points at one. */
typedef struct {
    ImageAction action;
    uint32_t axes; /* of a layer: 2 for a cube */
    bool is_cube, is_arrayed, is_projective;

    /* Where its other operands are, or 0. */
    uint32_t coordinate, texel, reference, component, lod, least_lod, sample;
    uint32_t gradients; /* the first of two */
    uint32_t offset;
    uint32_t offsets; /* one for each texel of a gather */
} ImageOperation;

/* False unless it is well formed, and one that the engines have. */
bool decode_image_operation(const Instruction *instruction, ImageOperation *operation);

#endif
