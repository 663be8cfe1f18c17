/* How types lie in memory: by their decorations where they have them, and else as in OpenCL C.
 *
 * A client lays out a type after its members, since only it knows the length that a spec constant gives and
 * how large a bool or a pointer is. It must refuse a type of 4 GiB or more, so that nothing here overflows.
 */
#ifndef SPRY_IR_LAYOUT_H
#define SPRY_IR_LAYOUT_H

#include "ir/module.h"

/* How the matrices under a struct member lie. A stride of 0 packs the columns. */
typedef struct {
    uint32_t stride : 31;
    uint32_t is_row_major : 1; /* only with a stride */
} MatrixOrder;

typedef struct MemoryLayout MemoryLayout;

/* A member, within its composite. */
typedef struct {
    const MemoryLayout *layout;
    uint64_t offset;
    MatrixOrder order;
} Placement;

/* All in bytes. */
struct MemoryLayout {
    uint64_t size, alignment;
    uint64_t extent; /* what a value spans, without padding at its end or a runtime array */

    /* Of a vector, matrix or array. */
    const MemoryLayout *element;
    uint64_t count, stride;
    bool is_vector, is_matrix;

    const Placement *members; /* of a struct */
};

static inline MemoryLayout scalar_layout(uint32_t size) {
    return (MemoryLayout){.size = size, .alignment = size ? size : 1, .extent = size};
}

/* Of a vector, matrix or array. A runtime array has a `count` of 0. */
MemoryLayout sequence_layout(const Module *module, const Instruction *type, const MemoryLayout *element,
                             uint64_t count);

/* Of a struct. Each of `members` has its layout and zeros, and is given its place. */
MemoryLayout struct_layout(const Instruction *type, Placement *members);

/* A member of a composite that lies in this order. Only a struct's index must be in range. */
static inline Placement place_member(const MemoryLayout *layout, uint64_t index, MatrixOrder order) {
    if (layout->members)
        return layout->members[index];
    uint64_t stride = layout->stride;
    if (layout->is_matrix && order.stride)
        stride = order.is_row_major ? layout->element->stride : order.stride;
    else if (layout->is_vector && order.is_row_major)
        stride = order.stride;
    return (Placement){layout->element, index * stride, order};
}

#endif
