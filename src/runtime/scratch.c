#include "runtime/scratch.h"

#include <stdlib.h>

enum { MOST_KEPT_BYTES = 4 << 20 };

static void free_block(Scratch *scratch) {
    free(scratch->block);
    scratch->block = NULL;
    scratch->block_size = 0;
}

uint8_t *working_block(Scratch *scratch, uint64_t size) {
    if (size <= scratch->block_size)
        return scratch->block;
    free_block(scratch);
    scratch->block = size < SIZE_MAX / 2 ? calloc(1, (size_t)size) : NULL;
    scratch->block_size = scratch->block ? (size_t)size : 0;
    return scratch->block;
}

Pace *pace_entry(Scratch *scratch, uintptr_t code) {
    return &scratch->paces[code * UINT64_C(0x9E3779B97F4A7C15) >> (64 - PACE_BITS)];
}

void tidy_scratch(Scratch *scratch) {
    if (scratch->block_size > MOST_KEPT_BYTES)
        free_block(scratch);
    if (scratch->context.small_bytes > MOST_KEPT_BYTES)
        context_free(&scratch->context);
    context_reset(&scratch->context);
}

void empty_scratch(Scratch *scratch) {
    free_view(&scratch->addresses);
    free_block(scratch);
    context_free(&scratch->context);
}
