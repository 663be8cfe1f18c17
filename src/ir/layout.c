#include "ir/layout.h"

static uint64_t round_up(uint64_t size, uint64_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static uint64_t larger(uint64_t left, uint64_t right) {
    return left > right ? left : right;
}

static uint64_t extent_in_order(const MemoryLayout *layout, MatrixOrder order);

static uint64_t end_of_last_element(const MemoryLayout *layout, MatrixOrder order) {
    if (!layout->count || !layout->element->extent)
        return 0;
    return place_member(layout, layout->count - 1, order).offset + extent_in_order(layout->element, order);
}

static uint64_t extent_in_order(const MemoryLayout *layout, MatrixOrder order) {
    return layout->element && order.stride ? end_of_last_element(layout, order) : layout->extent;
}

MemoryLayout sequence_layout(const Module *module, const Instruction *type, const MemoryLayout *element,
                             uint64_t count) {
    const uint32_t *const stride = find_decoration(type, DecorationArrayStride);
    MemoryLayout layout = {.alignment = element->alignment,
                           .element = element,
                           .count = count,
                           .stride = stride ? *stride : element->size,
                           .is_vector = type->opcode == OpTypeVector || type->opcode == OpTypeVectorIdEXT,
                           .is_matrix = type->opcode == OpTypeMatrix};
    layout.size = count * layout.stride;
    if (layout.is_vector && module->features.kernel) {
        layout.size = element->size * (count == 3 ? 4 : count);
        layout.alignment = larger(layout.size, 1);
    }
    layout.extent = end_of_last_element(&layout, (MatrixOrder){0});
    return layout;
}

static const uint64_t UNPLACED = UINT64_MAX;

/* In one pass, since a struct may have thousands of members. */
static void read_member_decorations(const Instruction *type, Placement *members) {
    for (uint32_t index = 0; index < type->count; index++)
        members[index].offset = UNPLACED;
    for (const Annotation *entry = type->annotations; entry; entry = entry->next) {
        if (entry->opcode != OpMemberDecorate || entry->operands[0] >= type->count)
            continue;
        Placement *const member = &members[entry->operands[0]];
        if (entry->operands[1] == DecorationRowMajor)
            member->order.is_row_major = true;
        else if (entry->operands[1] == DecorationOffset && entry->count > 2)
            member->offset = entry->operands[2];
        else if (entry->operands[1] == DecorationMatrixStride && entry->count > 2)
            member->order.stride = entry->operands[2] < INT32_MAX ? entry->operands[2] : INT32_MAX;
    }
}

MemoryLayout struct_layout(const Instruction *type, Placement *members) {
    const bool is_packed = find_decoration(type, DecorationCPacked);
    MemoryLayout layout = {.alignment = 1, .members = members};
    read_member_decorations(type, members);
    for (Placement *member = members; member < members + type->count; member++) {
        member->order.is_row_major &= member->order.stride != 0;
        const uint64_t alignment = is_packed ? 1 : member->layout->alignment;
        const uint64_t extent = extent_in_order(member->layout, member->order);
        const uint64_t size = member->offset == UNPLACED ? larger(member->layout->size, extent) : extent;
        if (member->offset == UNPLACED)
            member->offset = round_up(layout.size, alignment);
        layout.size = larger(layout.size, member->offset + size);
        layout.alignment = larger(layout.alignment, alignment);
        layout.extent = larger(layout.extent, extent ? member->offset + extent : 0);
    }
    layout.size = round_up(layout.size, layout.alignment);
    return layout;
}
