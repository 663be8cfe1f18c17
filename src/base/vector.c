#include "base/vector.h"

enum { FIRST_CAPACITY = 16 };

void *vector_grow(Context *context, const void *items, uint32_t count, uint32_t *capacity, size_t extra,
                  size_t item_size) {
    uint64_t wanted = (uint64_t)*capacity * 2;
    if (wanted < (uint64_t)count + extra)
        wanted = (uint64_t)count + extra;
    if (wanted < FIRST_CAPACITY)
        wanted = FIRST_CAPACITY;
    if (wanted > UINT32_MAX || wanted * item_size > SIZE_MAX / 2)
        fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
    void *const grown = allocate(context, (size_t)wanted * item_size);
    if (count)
        memcpy(grown, items, count * item_size);
    *capacity = (uint32_t)wanted;
    return grown;
}
