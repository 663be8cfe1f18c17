/* For types that need more than the 8 bytes of alignment that NEW gives. On Windows a jmp_buf needs 16, and
 * so does whatever holds one, such as a Context. */
#ifndef SPRY_BASE_ALIGNED_H
#define SPRY_BASE_ALIGNED_H

#include "base/context.h"

/* Zeros. `alignment` is a power of two. */
static inline void *allocate_aligned(Context *context, size_t size, size_t alignment) {
    char *const memory = allocate_zeroed(context, size + alignment - 1);
    return memory + ((0 - (uintptr_t)memory) & (alignment - 1));
}

#define NEW_ALIGNED(context, Type) ((Type *)allocate_aligned(context, sizeof(Type), _Alignof(Type)))

#endif
