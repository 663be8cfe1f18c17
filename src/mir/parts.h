/* Sets of a register's elements, as sorted ranges that do not touch. A set never changes, and NULL is the
 * empty one. A result that would need over MIR_MOST_RANGES ranges holds some more elements instead. */
#ifndef SPRY_MIR_PARTS_H
#define SPRY_MIR_PARTS_H

#include <stdbool.h>

#include "base/context.h"

enum { MIR_MOST_RANGES = 64 };

typedef struct {
    uint32_t first, end;
} MirRange;

typedef struct {
    uint32_t count;
    const MirRange *ranges;
} MirParts;

/* Element 0 alone: all of a scalar. */
extern const MirParts mir_scalar_parts;

/* The `count` elements from `first`. */
const MirParts *mir_parts(Context *context, uint32_t first, uint32_t count);

/* Each returns `left` itself if that is the answer. */
const MirParts *mir_parts_union(Context *context, const MirParts *left, const MirParts *right);
const MirParts *mir_parts_without(Context *context, const MirParts *left, const MirParts *right);
const MirParts *mir_parts_common(Context *context, const MirParts *left, const MirParts *right);

/* Adds `distance` to each element, none of which may become negative. */
const MirParts *mir_parts_shifted(Context *context, const MirParts *parts, int64_t distance);

/* Whether `left` shares an element with `right` shifted by `distance`. */
bool mir_parts_overlap(const MirParts *left, const MirParts *right, int64_t distance);

/* How many elements a set has. */
uint32_t mir_parts_size(const MirParts *parts);

#endif
