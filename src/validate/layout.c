/* The offsets and strides of buffers: "Offset and Stride Assignment" in Vulkan's specification. */
#include "validate/scan.h"

#include <stdlib.h>

enum { EXTENDED_ALIGNMENT = 16 };

typedef struct {
    Scan *scan;
    Packing packing;
    const Type *owner; /* the struct whose member is being checked, or NULL */
    uint32_t member;
} Layout;

static uint64_t round_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static uint32_t component_size(const Scan *scan, const Type *type) {
    if (fits(type, POINTER))
        return scan->addressing == AddressingModelPhysical32 ? 4 : 8;
    return type->width / 8;
}

static uint32_t alignment_of(const Layout *layout, Type *type, const Notes *notes);

static uint32_t struct_alignment(const Layout *layout, Type *type) {
    uint32_t *const alignment = &type->alignments[layout->packing];
    if (*alignment)
        return *alignment;
    *alignment = 1;
    for (uint32_t index = 0; index < type->length; index++) {
        const uint32_t own = alignment_of(layout, type->members[index].type, &type->members[index].notes);
        *alignment = own > *alignment ? own : *alignment;
    }
    return *alignment;
}

/* `notes` are those of the member that is or holds the type. */
static uint32_t alignment_of(const Layout *layout, Type *type, const Notes *notes) {
    spend(layout->scan, 1);
    uint32_t alignment;
    if (is_array_type(type)) {
        alignment = alignment_of(layout, type->element, notes);
    } else if (type->opcode == OpTypeStruct) {
        alignment = struct_alignment(layout, type);
    } else {
        const bool is_by_column = type->opcode == OpTypeMatrix && !is_noted(notes, DecorationRowMajor);
        const uint32_t lanes = is_by_column ? type->element->length : type->length;
        const uint32_t size = component_size(layout->scan, type);
        alignment = !size                                            ? 1
                    : layout->packing == PACKING_SCALAR || lanes < 2 ? size
                                                                     : size * (lanes == 2 ? 2 : 4);
        if (type->opcode != OpTypeMatrix)
            return alignment;
    }
    return layout->packing == PACKING_EXTENDED ? (uint32_t)round_up(alignment, EXTENDED_ALIGNMENT)
                                               : alignment;
}

/* A struct ends where the data of its last member does, so there a matrix counts without its last padding. An
 * array whose length is not known counts as empty. */
static uint64_t size_of(Scan *scan, const Type *type, const Notes *notes, bool is_last) {
    spend(scan, 1);
    if (is_array_type(type))
        return type->length ? (uint64_t)(type->length - 1) * type->notes->stride +
                                  size_of(scan, type->element, notes, is_last)
                            : 0;
    if (type->opcode == OpTypeStruct) {
        const Member *const last = type->length ? &type->members[type->length - 1] : NULL;
        return last ? last->notes.offset + size_of(scan, last->type, &last->notes, true) : 0;
    }
    const uint64_t size = component_size(scan, type);
    if (type->opcode != OpTypeMatrix)
        return fits(type, VECTOR_OF) ? size * type->length : size;
    const uint64_t rows = type->element->length;
    const uint64_t columns = type->length;
    if (is_noted(notes, DecorationRowMajor))
        return (rows - 1) * notes->stride + columns * size;
    return is_last ? (columns - 1) * notes->stride + rows * size : columns * notes->stride;
}

static _Noreturn void reject_layout(const Layout *layout, const char *what, uint64_t number,
                                    const char *fault, uint64_t limit) {
    static const char *const names[] = {"scalar", "storage buffer", "uniform buffer"};
    Scan *const scan = layout->scan;
    if (layout->owner)
        scan->instruction = layout->owner->operands - 2;
    reject_module(scan, "under the %s%s layout rules, the %s %llu of member %u %s %llu",
                  layout->packing != PACKING_SCALAR && relaxes(scan, RELAX_BLOCK_LAYOUT) ? "relaxed " : "",
                  names[layout->packing], what, (unsigned long long)number, layout->member, fault,
                  (unsigned long long)limit);
}

static void require_multiple(const Layout *layout, const char *what, uint64_t number, uint32_t alignment) {
    if (number % alignment)
        reject_layout(layout, what, number, "must be a multiple of", alignment);
}

static void check_struct(Layout layout, Type *type, uint32_t start);

/* What is inside a type. Of `start`, its offset in the buffer, only the rest of 16 matters. */
static void check_inside(const Layout *layout, Type *type, const Notes *notes, uint32_t start) {
    if (type->opcode == OpTypeStruct) {
        check_struct(*layout, type, start % EXTENDED_ALIGNMENT);
    } else if (type->opcode == OpTypeMatrix) {
        require_multiple(layout, "matrix stride", notes->stride, alignment_of(layout, type, notes));
    } else if (is_array_type(type) && !is_noted(type->notes, DecorationArrayStrideIdEXT)) {
        const uint32_t stride = type->notes->stride;
        const uint64_t size = size_of(layout->scan, type->element, notes, false);
        const uint64_t least = size ? size : is_noted(type->notes, DecorationArrayStride);
        require_multiple(layout, "array stride", stride, alignment_of(layout, type, notes));
        if (stride < least && !is_block_type(type->element))
            reject_layout(layout, "array stride", stride, "must be at least", least);
        check_inside(layout, type->element, notes, start);
        for (uint32_t index = 1; type->element->opcode == OpTypeStruct && index < type->length &&
                                 index * stride % EXTENDED_ALIGNMENT;
             index++)
            check_inside(layout, type->element, notes, start + index * stride);
    }
}

/* Returns the first offset that the next member may have. */
static uint64_t check_member(const Layout *layout, const Member *member, uint32_t start) {
    Type *const type = member->type;
    const uint64_t offset = member->notes.offset;
    const uint32_t alignment = alignment_of(layout, type, &member->notes);
    const uint64_t size = size_of(layout->scan, type, &member->notes, false);
    if (fits(type, VECTOR_OF) && layout->packing != PACKING_SCALAR &&
        relaxes(layout->scan, RELAX_BLOCK_LAYOUT)) {
        require_multiple(layout, "offset", offset, alignment_of(layout, type->element, &member->notes));
        const uint64_t rest = (start + offset) % EXTENDED_ALIGNMENT;
        if (rest && rest + size > EXTENDED_ALIGNMENT)
            reject_layout(layout, "offset", offset, "makes a vector straddle a multiple of",
                          EXTENDED_ALIGNMENT);
    } else {
        require_multiple(layout, "offset", offset, alignment);
    }
    check_inside(layout, type, &member->notes, start + member->notes.offset);
    const bool is_padded = type->opcode == OpTypeArray || type->opcode == OpTypeStruct;
    return is_padded && layout->packing != PACKING_SCALAR ? round_up(offset + size, alignment)
                                                          : offset + size;
}

static int compare_offsets(const void *left, const void *right) {
    const Member *const one = *(const Member *const *)left;
    const Member *const other = *(const Member *const *)right;
    if (one->notes.offset != other->notes.offset)
        return one->notes.offset < other->notes.offset ? -1 : 1;
    return one < other ? -1 : one > other;
}

static void check_struct(Layout layout, Type *type, uint32_t start) {
    Scan *const scan = layout.scan;
    uint16_t *const checked = &type->checked_offsets[layout.packing];
    if (*checked >> start & 1)
        return;
    *checked |= 1U << start;
    layout.owner = type;
    const Member **const members = allocate(scan->context, type->length * sizeof *members);
    bool is_sorted = true;
    for (uint32_t index = 0; index < type->length; index++) {
        members[index] = &type->members[index];
        if (is_noted(&members[index]->notes, DecorationOffsetIdEXT))
            return;
        REQUIRE(is_noted(&members[index]->notes, DecorationOffset),
                "every member in a buffer needs an Offset");
        is_sorted &= !index || members[index - 1]->notes.offset <= members[index]->notes.offset;
    }
    if (!is_sorted)
        qsort(members, type->length, sizeof *members, compare_offsets);
    uint64_t free_from = 0;
    for (uint32_t index = 0; index < type->length; index++) {
        layout.member = (uint32_t)(members[index] - type->members);
        if (members[index]->notes.offset < free_from)
            reject_layout(&layout, "offset", members[index]->notes.offset, "must be at least", free_from);
        free_from = check_member(&layout, members[index], start);
    }
}

void check_layout(Scan *scan, Type *type, uint32_t storage) {
    if (relaxes(scan, RELAX_SKIP_LAYOUT))
        return;
    const bool is_uniform = storage == StorageClassUniform && !is_noted(type->notes, DecorationBufferBlock) &&
                            !relaxes(scan, RELAX_UNIFORM_LAYOUT);
    const bool is_scalar =
        relaxes(scan, storage == StorageClassWorkgroup ? RELAX_WORKGROUP_LAYOUT : RELAX_SCALAR_LAYOUT);
    const Layout layout = {scan,
                           is_scalar    ? PACKING_SCALAR
                           : is_uniform ? PACKING_EXTENDED
                                        : PACKING_BASE,
                           NULL, 0};
    check_inside(&layout, type, &scan->no_notes, 0);
}
