/* Lives as treaps ordered by position, whose priorities are hashes. */
#include "codegen/coalesce/lives.h"

static uint32_t priority(const MirStretch *stretch) {
    const uint32_t mixed = stretch->end * 0x9E3779B1U;
    return (mixed ^ mixed >> 15) * 0x85EBCA6BU;
}

static void insert(MirLife *life, MirStretch *stretch) {
    MirStretch **link = &life->root;
    while (*link && priority(*link) > priority(stretch))
        link = &(*link)->below[(*link)->start < stretch->start];
    MirStretch **ends[2] = {&stretch->below[0], &stretch->below[1]};
    for (MirStretch *rest = *link; rest;) {
        const bool is_later = rest->start > stretch->start;
        *ends[is_later] = rest;
        ends[is_later] = &rest->below[!is_later];
        rest = rest->below[!is_later];
    }
    *ends[0] = *ends[1] = NULL;
    *link = stretch;
    stretch->next = life->list;
    life->list = stretch;
    life->count++;
}

void mir_life_add(Context *context, MirLife *life, uint32_t start, uint32_t end, uint32_t value) {
    if (life->list && life->list->start == end && life->list->value == value) {
        life->list->start = start;
        return;
    }
    MirStretch *const stretch = allocate(context, sizeof *stretch);
    *stretch = (MirStretch){.start = start, .end = end, .value = value};
    insert(life, stretch);
}

const MirStretch *mir_life_after(const MirLife *life, uint32_t position) {
    const MirStretch *found = NULL;
    for (const MirStretch *stretch = life->root; stretch; stretch = stretch->below[stretch->end <= position])
        if (stretch->end > position)
            found = stretch;
    return found;
}

const MirStretch *mir_life_before(const MirLife *life, uint32_t position) {
    const MirStretch *found = NULL;
    for (const MirStretch *stretch = life->root; stretch;
         stretch = stretch->below[stretch->start <= position])
        if (stretch->start <= position)
            found = stretch;
    return found;
}

bool mir_lives_interfere(const MirLife *left, const MirLife *right) {
    const MirLife *const small = left->count < right->count ? left : right;
    const MirLife *const large = small == left ? right : left;
    for (const MirStretch *stretch = small->list; stretch; stretch = stretch->next)
        for (const MirStretch *other = mir_life_after(large, stretch->start);
             other && other->start < stretch->end; other = mir_life_after(large, other->end))
            if (other->value != stretch->value)
                return true;
    return false;
}

MirLife mir_join_lives(Context *context, MirLife left, MirLife right) {
    MirLife large = left.count < right.count ? right : left;
    for (MirStretch *stretch = left.count < right.count ? left.list : right.list, *next; stretch;
         stretch = next) {
        next = stretch->next;
        /* Only the gaps between the stretches that already hold this value are new. */
        for (const MirStretch *other = mir_life_after(&large, stretch->start);
             other && other->start < stretch->end; other = mir_life_after(&large, stretch->start)) {
            if (stretch->start < other->start)
                mir_life_add(context, &large, stretch->start, other->start, stretch->value);
            stretch->start = other->end;
        }
        if (stretch->start < stretch->end)
            insert(&large, stretch);
    }
    return large;
}
