/* Sets of elements, as ranges. */
#include "mir/parts.h"

static const MirRange first_element = {0, 1};
const MirParts mir_scalar_parts = {1, &first_element};

static const MirParts *new_parts(Context *context, const MirRange *ranges, uint32_t count, int64_t distance) {
    if (!count)
        return NULL;
    MirParts *const parts = allocate(context, sizeof(MirParts) + count * sizeof(MirRange));
    MirRange *const copy = (MirRange *)(parts + 1);
    for (uint32_t index = 0; index < count; index++)
        copy[index] =
            (MirRange){(uint32_t)(ranges[index].first + distance), (uint32_t)(ranges[index].end + distance)};
    *parts = (MirParts){count, copy};
    return parts;
}

const MirParts *mir_parts(Context *context, uint32_t first, uint32_t count) {
    if (first == 0 && count == 1)
        return &mir_scalar_parts;
    return new_parts(context, &(MirRange){first, first + count}, count != 0, 0);
}

/* Truth tables: bit 1 is for an element in the left set alone, bit 2 for the right alone, and bit 3 for both.
 */
typedef enum { UNION = 0xE, WITHOUT = 0x2, COMMON = 0x8 } Combination;

/* The place where a set starts or stops for the `index`th time. */
static uint32_t boundary(const MirParts *parts, uint32_t index) {
    if (index == parts->count * 2)
        return UINT32_MAX;
    return index % 2 ? parts->ranges[index / 2].end : parts->ranges[index / 2].first;
}

static const MirParts *combine(Context *context, const MirParts *left, const MirParts *right,
                               Combination combination) {
    MirRange ranges[MIR_MOST_RANGES];
    uint32_t count = 0;
    bool was_inside = false;
    for (uint32_t left_index = 0, right_index = 0;
         left_index + right_index < 2 * (left->count + right->count);) {
        const uint32_t left_next = boundary(left, left_index);
        const uint32_t right_next = boundary(right, right_index);
        const uint32_t place = left_next < right_next ? left_next : right_next;
        left_index += left_next == place;
        right_index += right_next == place;
        const bool is_inside = combination >> (left_index % 2 + right_index % 2 * 2) & 1;
        if (is_inside && !was_inside && count < MIR_MOST_RANGES)
            ranges[count++].first = place;
        else if (was_inside && !is_inside)
            ranges[count - 1].end = place;
        was_inside = is_inside;
    }
    if (count == left->count && memcmp(ranges, left->ranges, count * sizeof *ranges) == 0)
        return left;
    return new_parts(context, ranges, count, 0);
}

const MirParts *mir_parts_union(Context *context, const MirParts *left, const MirParts *right) {
    return !left ? right : !right || left == right ? left : combine(context, left, right, UNION);
}

const MirParts *mir_parts_without(Context *context, const MirParts *left, const MirParts *right) {
    return !left || left == right ? NULL : !right ? left : combine(context, left, right, WITHOUT);
}

const MirParts *mir_parts_common(Context *context, const MirParts *left, const MirParts *right) {
    return !left || !right ? NULL : left == right ? left : combine(context, left, right, COMMON);
}

const MirParts *mir_parts_shifted(Context *context, const MirParts *parts, int64_t distance) {
    return parts && distance ? new_parts(context, parts->ranges, parts->count, distance) : parts;
}

bool mir_parts_overlap(const MirParts *left, const MirParts *right, int64_t distance) {
    for (uint32_t left_index = 0, right_index = 0;
         left && right && left_index < left->count && right_index < right->count;) {
        if (left->ranges[left_index].end <= right->ranges[right_index].first + distance)
            left_index++;
        else if (right->ranges[right_index].end + distance <= left->ranges[left_index].first)
            right_index++;
        else
            return true;
    }
    return false;
}

uint32_t mir_parts_size(const MirParts *parts) {
    uint32_t size = 0;
    for (uint32_t index = 0; parts && index < parts->count; index++)
        size += parts->ranges[index].end - parts->ranges[index].first;
    return size;
}
