#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#ifndef CHUNK_SIZE /* a test makes it tiny, so that any allocation can fail */
#define CHUNK_SIZE ((size_t)128 * 1024)
#endif

enum { MOST_SPARE_BYTES = 128 * 1024 * 1024 };

/* Beyond so many bytes, misses in the TLB would make time grow faster than size, so chunks become huge pages.
 */
enum { MOST_SMALL_BYTES = 8 * 1024 * 1024, HUGE_PAGE = 2 * 1024 * 1024 };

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
        context->scratch = NEW(context, Context);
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
    context->status = status;
    longjmp(context->on_failure, 1);
}

/* Asking for a chunk's pages at once costs a fraction of a fault for each. */
static void populate(Chunk *chunk) {
#ifdef MADV_POPULATE_WRITE
    enum { PAGE = 4096 };
    const size_t skipped = -(uintptr_t)chunk->memory % PAGE;
    if (chunk->size > skipped)
        madvise(chunk->memory + skipped, chunk->size - skipped, MADV_POPULATE_WRITE);
#else
    (void)chunk;
#endif
}

/* NULL where there are no huge pages, or no memory. */
static Chunk *huge_chunk(void) {
#ifdef MADV_HUGEPAGE
    Chunk *const chunk = aligned_alloc(HUGE_PAGE, HUGE_PAGE);
    if (chunk) {
        madvise(chunk, HUGE_PAGE, MADV_HUGEPAGE);
        *chunk = (Chunk){.size = HUGE_PAGE - sizeof(Chunk), .is_reusable = true};
    }
    return chunk;
#else
    return NULL;
#endif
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
            populate(chunk);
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
