#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/aligned.h"
#include "base/os.h"
#include "base/printable.h"

#ifndef CHUNK_SIZE /* a test makes it tiny, so that any allocation can fail */
#define CHUNK_SIZE ((size_t)128 * 1024)
#endif

enum { MOST_SPARE_BYTES = 128 * 1024 * 1024 };

/* Beyond so many bytes, misses in the TLB would make time grow faster than size, so chunks become huge pages.
 */
enum { MOST_SMALL_BYTES = 8 * 1024 * 1024 };

struct Chunk {
    Chunk *next;
    size_t size;
    bool is_reusable;
    _Alignas(uint64_t) char memory[];
};

static void free_chunks(Chunk *chunk) {
    while (chunk) {
        Chunk *const next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

/* Empties a context. Its chunks become the spare ones of `keeper`, except those of unusual size. */
static void release_chunks(Context *context, Context *keeper) {
    while (context->used) {
        Chunk *const chunk = context->used;
        context->used = chunk->next;
        if (chunk->is_reusable) {
            POISON(chunk->memory, chunk->size);
            chunk->next = keeper->spare;
            keeper->spare = chunk;
        } else {
            free(chunk);
        }
    }
    context->cursor = context->limit = NULL;
}

Context *open_scratch(Context *context) {
    if (!context->scratch) {
        context->scratch = NEW_ALIGNED(context, Context);
        context->scratch->owner = context;
    }
    return context->scratch;
}

void close_scratch(Context *context) {
    if (context->scratch)
        release_chunks(context->scratch, context);
}

void context_reset(Context *context) {
    close_scratch(context);
    context->scratch = NULL;
    release_chunks(context, context);
    Chunk **surplus = &context->spare;
    for (size_t kept = 0; *surplus && kept < MOST_SPARE_BYTES; surplus = &(*surplus)->next)
        kept += (*surplus)->size;
    free_chunks(*surplus);
    *surplus = NULL;
    context->status = SPRY_OK;
    context->error[0] = '\0';
}

void context_free(Context *context) {
    close_scratch(context);
    context->scratch = NULL;
    release_chunks(context, context);
    free_chunks(context->spare);
    context->spare = NULL;
    context->small_bytes = 0;
}

void fail(Context *context, spry_status status, const char *format, ...) {
    context = context->owner ? context->owner : context;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->error, sizeof context->error, format, arguments);
    va_end(arguments);
    make_printable(context->error);
    context->status = status;
    longjmp(context->on_failure, 1);
}

static Chunk *huge_chunk(void) {
    Chunk *const chunk = os_allocate_huge_page();
    if (chunk)
        *chunk = (Chunk){.size = OS_HUGE_PAGE - sizeof(Chunk), .is_reusable = true};
    return chunk;
}

/* A chunk for one large allocation, or else for any that come. */
static Chunk *new_chunk(Context *context, Context *keeper, size_t size) {
    const bool alone = size > CHUNK_SIZE;
    Chunk *chunk = !alone && keeper->small_bytes >= MOST_SMALL_BYTES ? huge_chunk() : NULL;
    if (!chunk) {
        size = alone ? size : CHUNK_SIZE;
        chunk = size < SIZE_MAX / 2 ? malloc(sizeof(Chunk) + size) : NULL;
        if (!chunk)
            fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
        *chunk = (Chunk){.size = size, .is_reusable = !alone};
        keeper->small_bytes += alone ? 0 : size;
        /* A small module leaves most of its first chunk untouched. */
        if (!alone && context->used)
            os_populate(chunk->memory, chunk->size);
    }
    POISON(chunk->memory, chunk->size);
    return chunk;
}

void *allocate_in_new_chunk(Context *context, size_t size) {
    const bool alone = size > CHUNK_SIZE;
    Context *const keeper = context->owner ? context->owner : context;
    Chunk *chunk = alone ? NULL : keeper->spare;
    if (chunk)
        keeper->spare = chunk->next;
    else
        chunk = new_chunk(context, keeper, size);
    chunk->next = context->used;
    context->used = chunk;
    if (!alone) {
        context->cursor = chunk->memory + size;
        context->limit = chunk->memory + chunk->size;
    }
    return chunk->memory;
}
