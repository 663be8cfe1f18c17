/* Sets of register numbers that share their memory.
 *
 * A set is a tree of bits. Changing one copies only the path to the bit, and what two sets share is skipped
 * when they are compared. So a thousand values that live through a thousand blocks cost about two thousand
 * steps. */
#ifndef SPRY_MIR_SET_H
#define SPRY_MIR_SET_H

#include <stdbool.h>

#include "base/vector.h"

enum { MIR_SET_WORDS = 4, MIR_SET_LEAF_BITS = 8, MIR_SET_FAN_BITS = 3, MIR_SET_FAN = 1 << MIR_SET_FAN_BITS };

/* NULL is empty. */
typedef struct MirSet {
    uint32_t count;  /* of members */
    uint32_t shift;  /* of the bits of a number that choose a child; 0 in a leaf */
    uint32_t writer; /* the change that made it, and may still write to it */
    union {
        uint64_t words[MIR_SET_WORDS];
        const struct MirSet *children[MIR_SET_FAN];
    };
} MirSet;

/* Makes sets. Only those from one maker may be united or compared. */
typedef struct {
    Context *context;
    uint32_t shift; /* of a root */
    uint32_t change;
} MirSetMaker;

/* A maker for numbers below `limit`. */
MirSetMaker mir_set_maker(Context *context, uint32_t limit);

/* Makes all sets so far final. Until then, mir_set_put may change a set that it has returned in place. */
static inline void mir_freeze_sets(MirSetMaker *maker) {
    maker->change++;
}

/* A set with a number, or without it. */
const MirSet *mir_set_put(const MirSetMaker *maker, const MirSet *set, uint32_t number, bool is_member);

/* The union of two final sets, which is one of them if it can be. */
const MirSet *mir_set_union(const MirSetMaker *maker, const MirSet *left, const MirSet *right);

/* Appends the members of `left` that `right` lacks, in rising order. */
void mir_set_difference(Context *context, const MirSet *left, const MirSet *right, Words *members);

/* Appends the members of each that the other lacks, in rising order. */
void mir_set_changes(Context *context, const MirSet *left, const MirSet *right, Words *members);

static inline uint32_t mir_set_count(const MirSet *set) {
    return set ? set->count : 0;
}

static inline bool mir_set_has(const MirSet *set, uint32_t number) {
    while (set && set->shift)
        set = set->children[(number >> set->shift) % MIR_SET_FAN];
    return set && set->words[number / 64 % MIR_SET_WORDS] >> number % 64 & 1;
}

#endif
