/* What goes through descriptors: buffers, images and samplers. */
#ifndef SPRY_IR_DESCRIPTOR_H
#define SPRY_IR_DESCRIPTOR_H

#include "ir/type.h"

/* Whether a type is an image, a sampler or both. */
static inline bool is_image_or_sampler(const Instruction *type) {
    return type->opcode == OpTypeImage || type->opcode == OpTypeSampler || type->opcode == OpTypeSampledImage;
}

/* Whether a pointer points at a descriptor, or into the buffer behind one. */
static inline bool is_behind_descriptor(const Instruction *pointer) {
    const uint32_t storage = storage_class(pointer->type);
    return storage == StorageClassUniform || storage == StorageClassStorageBuffer ||
           storage == StorageClassUniformConstant || storage == StorageClassImage;
}

/* How many indices it takes to get from a pointer to one descriptor: 0 unless it points at an array of them.
 */
uint32_t descriptor_dimensions(const Instruction *pointer);

/* Whether an instruction has an operand that must be dynamically uniform, and may be so only where it stands.
 * Such an instruction may be moved into control flow, but never out of it. */
bool needs_uniform_operand(const Instruction *instruction);

#endif
