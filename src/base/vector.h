/* Growing arrays in a context's memory. A zeroed vector is empty. */
#ifndef SPRY_BASE_VECTOR_H
#define SPRY_BASE_VECTOR_H

#include "base/context.h"

#define VECTOR(Type)       \
    struct {               \
        Type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef VECTOR(uint32_t) Words;

/* Copies `count` items to an array with room for `extra` more, and updates `capacity`. */
void *vector_grow(Context *context, const void *items, uint32_t count, uint32_t *capacity, size_t extra,
                  size_t item_size);

/* Makes room for `extra` more items. The macros evaluate `vector` more than once. */
#define RESERVE(context, vector, extra)                                                                     \
    (UNLIKELY((uint32_t)((vector).capacity - (vector).count) < (size_t)(extra))                             \
         ? (void)((vector).items = vector_grow(context, (vector).items, (vector).count, &(vector).capacity, \
                                               extra, sizeof *(vector).items))                              \
         : (void)0)

/* Appends an item, whose computation must not touch the vector. */
#define PUSH(context, vector, ...) \
    (RESERVE(context, vector, 1), (void)((vector).items[(vector).count++] = (__VA_ARGS__)))

#define POP(vector) ((vector).items[--(vector).count])
#define LAST(vector) ((vector).items[(vector).count - 1])

#endif
