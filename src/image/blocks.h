/* Compressed formats, BC1 to BC7. No engine reads them: a dispatch expands the image first. */
#ifndef SPRY_IMAGE_BLOCKS_H
#define SPRY_IMAGE_BLOCKS_H

#include "base/context.h"

enum { BLOCK_SIDE = 4, BLOCK_TEXELS = BLOCK_SIDE * BLOCK_SIDE };

/* A block's texels by rows, each with the bits of its channels in the format that it expands to. */
typedef struct {
    uint16_t texels[BLOCK_TEXELS][4];
} ExpandedBlock;

/* The same image without blocks, in memory from the context. NULL if that would take 2 GiB. */
const spry_image *expand_image(Context *context, const spry_image *image);

/* Bits of a block of 16 bytes, from the lowest on. */
typedef struct {
    uint64_t low, high;
} BitReader;

/* At most 32. */
static inline uint32_t take_bits(BitReader *reader, uint32_t count) {
    const uint32_t bits = (uint32_t)(reader->low & ((UINT64_C(1) << count) - 1));
    reader->low = reader->low >> count | reader->high << 1 << (63 - count);
    reader->high >>= count;
    return bits;
}

/* In bptc.c. Each is given a block of zeros, and leaves it so for a reserved mode. */
void expand_bc6h(BitReader *reader, bool is_signed, ExpandedBlock *block);
void expand_bc7(BitReader *reader, ExpandedBlock *block);

#endif
