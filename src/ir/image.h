/* Image types and image instructions, taken apart for the engines. */
#ifndef SPRY_IR_IMAGE_H
#define SPRY_IR_IMAGE_H

#include "ir/type.h"

/* The operands of OpTypeImage. */
enum {
    IMAGE_TYPE_TEXEL,
    IMAGE_TYPE_DIMENSION,
    IMAGE_TYPE_DEPTH,
    IMAGE_TYPE_ARRAYED,
    IMAGE_TYPE_MULTISAMPLED,
    IMAGE_TYPE_SAMPLED,
    IMAGE_TYPE_FORMAT
};

/* The OpTypeImage that a type is, joins with a sampler, or is an array of; else NULL. */
static inline const Instruction *image_type_in(const Instruction *type) {
    while (type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray ||
           type->opcode == OpTypeSampledImage)
        type = value_at(type, 0);
    return type->opcode == OpTypeImage ? type : NULL;
}

#endif
