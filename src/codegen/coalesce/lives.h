/* The life of a set of registers: the stretches of the layout where it holds a value, and which value that
 * is. */
#ifndef SPRY_CODEGEN_COALESCE_LIVES_H
#define SPRY_CODEGEN_COALESCE_LIVES_H

#include <stdbool.h>

#include "base/context.h"

typedef struct MirStretch {
    uint32_t start, end; /* positions; the end is not part of it */
    uint32_t value;
    struct MirStretch *below[2]; /* earlier and later ones, in a treap */
    struct MirStretch *next;     /* in a list of all */
} MirStretch;

/* Its stretches do not overlap. A zeroed life is empty. */
typedef struct {
    MirStretch *root, *list;
    uint32_t count;
} MirLife;

/* Adds a stretch that overlaps none. It is quickest to add them from the last to the first. */
void mir_life_add(Context *context, MirLife *life, uint32_t start, uint32_t end, uint32_t value);

/* The first stretch that ends after a position, or NULL. */
const MirStretch *mir_life_after(const MirLife *life, uint32_t position);

/* The last stretch that starts at or before a position, or NULL. */
const MirStretch *mir_life_before(const MirLife *life, uint32_t position);

/* Whether the two hold different values anywhere. This and the next take time by the size of the smaller. */
bool mir_lives_interfere(const MirLife *left, const MirLife *right);

/* Makes one life of two that do not interfere, and uses both up. */
MirLife mir_join_lives(Context *context, MirLife left, MirLife right);

#endif
