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

enum { MOST_SPARE_BYTES = 128 * 1024 * 1024, MOST_CHUNKS_TRIED = 8 };

/* Beyond so many bytes chunks are huge pages. The system hands one over in a seventh of the time that as many
 * small pages take, and misses in the TLB would otherwise make time grow faster than size. */
enum { MOST_SMALL_BYTES = 768 * 1024 };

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

/* A chunk with room for `size` bytes. One of a usual size is used again. */
static Chunk *new_chunk(Context *context, Context *keeper, size_t size) {
    if (size >= SIZE_MAX / 4)
        fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
    size_t taken = sizeof(Chunk) + size > OS_HUGE_PAGE ? sizeof(Chunk) + size : OS_HUGE_PAGE;

    Chunk *chunk = keeper->small_bytes + size >= MOST_SMALL_BYTES ? os_allocate_huge_pages(taken) : NULL;
    if (chunk) {
        *chunk = (Chunk){.size = taken - sizeof(Chunk), .is_reusable = taken == OS_HUGE_PAGE};
    } else {
        taken = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        chunk = malloc(sizeof(Chunk) + taken);
        if (!chunk)
            fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
        *chunk = (Chunk){.size = taken, .is_reusable = taken == CHUNK_SIZE};
        /* A small module leaves most of its first chunk untouched. */
        if (chunk->is_reusable && context->used)
            os_populate(chunk->memory, chunk->size);
    }
    keeper->small_bytes += chunk->is_reusable ? chunk->size : 0;
    POISON(chunk->memory, chunk->size);
    return chunk;
}

/* Takes the first spare chunk that has room. It looks at few, since they may be many and all small. */
static Chunk *spare_chunk(Context *keeper, size_t size) {
    Chunk **link = &keeper->spare;
    for (uint32_t left = MOST_CHUNKS_TRIED; *link && left; left--, link = &(*link)->next) {
        Chunk *const chunk = *link;
        if (chunk->size >= size) {
            *link = chunk->next;
            return chunk;
        }
    }
    return NULL;
}

/* Later allocations go on in whichever chunk has more room left. */
void *allocate_in_new_chunk(Context *context, size_t size) {
    Context *const keeper = context->owner ? context->owner : context;
    Chunk *chunk = spare_chunk(keeper, size);
    chunk = chunk ? chunk : new_chunk(context, keeper, size);
    chunk->next = context->used;
    context->used = chunk;
    if (chunk->size - size > (uintptr_t)context->limit - (uintptr_t)context->cursor) {
        context->cursor = chunk->memory + size;
        context->limit = chunk->memory + chunk->size;
    }
    return chunk->memory;
}
