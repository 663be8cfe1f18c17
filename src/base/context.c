#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_SIZE = 256 * 1024, MOST_SPARE_BYTES = 64 * 1024 * 1024 };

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

void context_reset(Context *context) {
    size_t kept = 0;
    for (const Chunk *chunk = context->spare; chunk; chunk = chunk->next)
        kept += chunk->size;
    while (context->used) {
        Chunk *const chunk = context->used;
        context->used = chunk->next;
        if (chunk->size == CHUNK_SIZE && kept < MOST_SPARE_BYTES) {
            kept += chunk->size;
            POISON(chunk->memory, chunk->size);
            chunk->next = context->spare;
            context->spare = chunk;
        } else {
            free(chunk);
        }
    }
    context->cursor = context->limit = NULL;
    context->status = SPRY_OK;
    context->error[0] = '\0';
}

void context_free(Context *context) {
    free_chunks(context->used);
    free_chunks(context->spare);
    context->used = context->spare = NULL;
    context->cursor = context->limit = NULL;
}

void fail(Context *context, spry_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->error, sizeof context->error, format, arguments);
    va_end(arguments);
    context->status = status;
    longjmp(context->on_failure, 1);
}

void *allocate_in_new_chunk(Context *context, size_t size) {
    const bool alone = size > CHUNK_SIZE;
    Chunk *chunk = alone ? NULL : context->spare;
    if (chunk) {
        context->spare = chunk->next;
    } else {
        const size_t chunk_size = alone ? size : CHUNK_SIZE;
        chunk = chunk_size < SIZE_MAX / 2 ? malloc(sizeof(Chunk) + chunk_size) : NULL;
        if (!chunk)
            fail(context, SPRY_OUT_OF_MEMORY, "module: out of memory");
        chunk->size = chunk_size;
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
