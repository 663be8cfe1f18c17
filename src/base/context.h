/* What one compilation owns: its memory and its way out.
 *
 * Everything is allocated from the context and freed whole, so a failure needs no clean-up: `fail`
 * jumps straight back to whoever set `on_failure`. */
#ifndef SPRY_BASE_CONTEXT_H
#define SPRY_BASE_CONTEXT_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"
#include "spry/spry.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Chunk Chunk;

typedef struct Context {
    char *cursor; /* the free part of the current chunk */
    char *limit;
    Chunk *used;
    Chunk *spare;       /* kept by context_reset for the next compilation */
    size_t small_bytes; /* taken from the system in chunks of the usual size */
    struct Context *scratch;
    struct Context *owner; /* of a scratch context */
    jmp_buf on_failure;
    spry_status status;
    char error[320];
} Context;

/* Forgets every allocation and the latest failure. A zeroed context is ready too. */
void context_reset(Context *context);

/* Returns all memory to the system. */
void context_free(Context *context);

/* A second context, for what one step needs only while it runs. Its failures are its owner's. There is just
 * one, so a step that uses it must not call another that does. */
Context *open_scratch(Context *context);

/* Forgets what was allocated from the scratch context, which stays open, so that the memory is used again. */
void close_scratch(Context *context);

/* Records a one-line message, made printable, and jumps to `on_failure`. */
_Noreturn void fail(Context *context, spry_status status, const char *format, ...) PRINTF_LIKE(3);

/* The slow path of `allocate`. */
void *allocate_in_new_chunk(Context *context, size_t size);

/* Uninitialized memory, aligned to 8 bytes. Fails rather than return NULL. */
static inline void *allocate(Context *context, size_t size) {
    const size_t taken = (size + 7 + RED_ZONE) & ~(size_t)7;
    void *memory = context->cursor;
    if (UNLIKELY(taken >= (uintptr_t)context->limit - (uintptr_t)context->cursor))
        memory = allocate_in_new_chunk(context, taken);
    else
        context->cursor += taken;
    UNPOISON(memory, size);
    return memory;
}

/* Takes back an allocation that nothing uses, if it is the latest. */
static inline void give_back(Context *context, void *memory, size_t size) {
    if ((uintptr_t)context->cursor - (uintptr_t)memory == ((size + 7 + RED_ZONE) & ~(size_t)7)) {
        context->cursor = memory;
        POISON(memory, size);
    }
}

/* Like `allocate`, but filled with zeros. */
static inline void *allocate_zeroed(Context *context, size_t size) {
    return memset(allocate(context, size), 0, size);
}

#define NEW(context, Type) ((Type *)allocate_zeroed(context, sizeof(Type)))
#define NEW_ARRAY(context, Type, count) ((Type *)allocate_zeroed(context, sizeof(Type) * (size_t)(count)))

#endif
