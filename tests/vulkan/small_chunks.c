/* The arena, with chunks of a size that scarcity_test.c sets, so that any allocation from it can fail. */
#include <stddef.h>

extern size_t arena_chunk_size;

#define CHUNK_SIZE arena_chunk_size
#include "base/context.c" // NOLINT(bugprone-suspicious-include)
