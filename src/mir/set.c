/* Persistent tries of bits, after Okasaki and Gill, "Fast Mergeable Integer Maps", 1998. */
#include "mir/set.h"

static uint32_t shift_below(uint32_t shift) {
    return shift == MIR_SET_LEAF_BITS ? 0 : shift - MIR_SET_FAN_BITS;
}

static MirSet *copy_node(const MirSetMaker *maker, const MirSet *node, uint32_t shift) {
    static const MirSet empty = {.children = {NULL}};
    const size_t leaf_size = offsetof(MirSet, words) + sizeof empty.words;
    MirSet *const copy =
        shift ? memcpy(allocate(maker->context, sizeof empty), node ? node : &empty, sizeof empty)
              : memcpy(allocate(maker->context, leaf_size), node ? node : &empty, leaf_size);
    copy->shift = shift;
    copy->writer = maker->change;
    return copy;
}

MirSetMaker mir_set_maker(Context *context, uint32_t limit) {
    uint32_t shift = 0;
    for (uint32_t bits = MIR_SET_LEAF_BITS; (uint64_t)limit > UINT64_C(1) << bits; bits += MIR_SET_FAN_BITS)
        shift = bits;
    return (MirSetMaker){context, shift, 0};
}

const MirSet *mir_set_put(const MirSetMaker *maker, const MirSet *set, uint32_t number, bool is_member) {
    if (mir_set_has(set, number) == is_member)
        return set;
    const MirSet **link = &set;
    for (uint32_t shift = maker->shift;; shift = shift_below(shift)) {
        MirSet *const node =
            *link && (*link)->writer == maker->change ? (MirSet *)*link : copy_node(maker, *link, shift);
        *link = node;
        node->count += is_member ? 1 : UINT32_MAX;
        if (!shift) {
            node->words[number / 64 % MIR_SET_WORDS] ^= UINT64_C(1) << number % 64;
            return set;
        }
        link = &node->children[(number >> shift) % MIR_SET_FAN];
    }
}

const MirSet *mir_set_union(const MirSetMaker *maker, const MirSet *left, const MirSet *right) {
    if (left == right || !mir_set_count(right))
        return left;
    if (!mir_set_count(left))
        return right;
    MirSet both = {.shift = left->shift, .children = {NULL}};
    for (uint32_t index = 0; both.shift && index < MIR_SET_FAN; index++) {
        both.children[index] = mir_set_union(maker, left->children[index], right->children[index]);
        both.count += mir_set_count(both.children[index]);
    }
    for (uint32_t index = 0; !both.shift && index < MIR_SET_WORDS; index++) {
        both.words[index] = left->words[index] | right->words[index];
        both.count += count_ones(both.words[index]);
    }
    return both.count == left->count    ? left
           : both.count == right->count ? right
                                        : copy_node(maker, &both, both.shift);
}

static void subtract(Context *context, const MirSet *left, const MirSet *right, uint32_t first,
                     Words *members) {
    for (uint32_t index = 0; left->shift && index < MIR_SET_FAN; index++) {
        const MirSet *const child = left->children[index];
        const MirSet *const other = right ? right->children[index] : NULL;
        if (child != other && mir_set_count(child))
            subtract(context, child, other, first + (index << left->shift), members);
    }
    for (uint32_t index = 0; !left->shift && index < MIR_SET_WORDS; index++)
        for (uint64_t bits = left->words[index] & ~(right ? right->words[index] : 0); bits; bits &= bits - 1)
            PUSH(context, *members, first + index * 64 + lowest_one(bits));
}

void mir_set_difference(Context *context, const MirSet *left, const MirSet *right, Words *members) {
    if (left && left != right)
        subtract(context, left, right, 0, members);
}

static void compare(Context *context, const MirSet *left, const MirSet *right, uint32_t first,
                    Words *members) {
    if (!left || !right) {
        subtract(context, left ? left : right, NULL, first, members);
        return;
    }
    for (uint32_t index = 0; left->shift && index < MIR_SET_FAN; index++)
        if (left->children[index] != right->children[index])
            compare(context, left->children[index], right->children[index], first + (index << left->shift),
                    members);
    for (uint32_t index = 0; !left->shift && index < MIR_SET_WORDS; index++)
        for (uint64_t bits = left->words[index] ^ right->words[index]; bits; bits &= bits - 1)
            PUSH(context, *members, first + index * 64 + lowest_one(bits));
}

void mir_set_changes(Context *context, const MirSet *left, const MirSet *right, Words *members) {
    if (left != right)
        compare(context, left, right, 0, members);
}
