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

struct Chunk {
    Chunk *next;
    size_t size;
    char memory[];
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
        if (chunk->size == CHUNK_SIZE) {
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
    for (size_t kept = 0; *surplus && kept < MOST_SPARE_BYTES; kept += CHUNK_SIZE)
        surplus = &(*surplus)->next;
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

void *allocate_in_new_chunk(Context *context, size_t size) {
    const bool alone = size > CHUNK_SIZE;
    Context *const keeper = context->owner ? context->owner : context;
    Chunk *chunk = alone ? NULL : keeper->spare;
    if (chunk) {
        keeper->spare = chunk->next;
    } else {
        const size_t chunk_size = alone ? size : CHUNK_SIZE;
        chunk = chunk_size < SIZE_MAX / 2 ? malloc(sizeof(Chunk) + chunk_size) : NULL;
        if (!chunk)
            fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
        chunk->size = chunk_size;
        /* A small module leaves most of its first chunk untouched. */
        if (!alone && context->used)
            populate(chunk);
        POISON(chunk->memory, chunk->size);
    }
    chunk->next = context->used;
    context->used = chunk;
    if (!alone) {
        context->cursor = chunk->memory + size;
        context->limit = chunk->memory + chunk->size;
    }
    return chunk->memory;
}
