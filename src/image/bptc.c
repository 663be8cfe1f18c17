/* The blocks of BC6H and BC7. Each divides its texels into up to three subsets, and gives each subset two
 * colours, between which a texel's index chooses. */
#include <stdlib.h>

#include "base/number.h"
#include "image/blocks.h"

enum { ALPHA = 3, PARTITION_COUNT = 64, MOST_SUBSETS = 3, MOST_RUNS = 23, HALF_SIGN = 0x8000 };

typedef struct {
    uint32_t subsets;              /* two bits for each texel */
    uint8_t anchors[MOST_SUBSETS]; /* in each, the texel whose index lacks its top bit */
} Partition;

/* Of BC7. All but the first count bits. A low bit lies below those of each channel. */
typedef struct {
    uint8_t subsets, partition, rotation, index_choice, color, alpha;
    uint8_t low_for_end, low_for_subset, index, second_index;
} ByteMode;

/* Channels of BC6H's four colours. */
enum { R0 = 1, G0, B0, R1, G1, B1, R2, G2, B2, R3, G3, B3 };

typedef struct {
    uint8_t number, subsets, bits;
    uint8_t difference_bits[3]; /* zeros unless the later colours are differences from the first */
    struct {
        uint8_t channel, first_bit, last_bit;
    } runs[MOST_RUNS + 1];
} FloatMode;

#include "image/bptc_tables.inc"

static Partition find_partition(uint32_t subsets, uint32_t number) {
    return subsets > 1 ? partitions[subsets - 2][number] : (Partition){0};
}

static uint32_t subset_of(Partition partition, uint32_t texel) {
    return partition.subsets >> 2 * texel & 3;
}

/* Reads the indices, as 64ths of the way to the second colour. */
static void take_weights(BitReader *reader, Partition partition, uint32_t bits,
                         int32_t weights[BLOCK_TEXELS]) {
    const uint32_t last = (1U << bits) - 1;
    for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++) {
        const uint32_t index =
            take_bits(reader, bits - (partition.anchors[subset_of(partition, texel)] == texel));
        weights[texel] = (int32_t)((64 * index + last / 2) / last);
    }
}

static int32_t interpolate(int32_t first, int32_t second, int32_t weight) {
    return ((64 - weight) * first + weight * second + 32) >> 6;
}

/* ---- BC7 ---- */

static void take_byte_colors(BitReader *reader, const ByteMode *mode, int32_t ends[2 * MOST_SUBSETS][4]) {
    const uint32_t count = 2U * mode->subsets, low_bits = mode->low_for_end + mode->low_for_subset;
    for (uint32_t channel = 0; channel < 4; channel++)
        for (uint32_t end = 0; end < count; end++)
            ends[end][channel] = (int32_t)take_bits(reader, channel == ALPHA ? mode->alpha : mode->color);
    uint32_t low = 0;
    for (uint32_t end = 0; end < count; end++) {
        low = mode->low_for_subset && end % 2 ? low : take_bits(reader, low_bits);
        for (uint32_t channel = 0; channel < 4; channel++) {
            const uint32_t bits = (channel == ALPHA ? mode->alpha : mode->color) + low_bits;
            const uint32_t top = ((uint32_t)ends[end][channel] << low_bits | low) << (8 - bits);
            ends[end][channel] = bits == low_bits ? UINT8_MAX : (int32_t)(top | top >> bits);
        }
    }
}

void expand_bc7(BitReader *reader, ExpandedBlock *block) {
    if (!(reader->low & UINT8_MAX))
        return;
    const uint32_t number = lowest_one(reader->low);
    const ByteMode *const mode = &byte_modes[number];
    take_bits(reader, number + 1);
    const Partition partition = find_partition(mode->subsets, take_bits(reader, mode->partition));
    const uint32_t rotation = take_bits(reader, mode->rotation),
                   swaps = take_bits(reader, mode->index_choice);
    int32_t ends[2 * MOST_SUBSETS][4] = {0}, weights[2][BLOCK_TEXELS];
    take_byte_colors(reader, mode, ends);
    take_weights(reader, partition, mode->index, weights[0]);
    if (mode->second_index)
        take_weights(reader, partition, mode->second_index, weights[1]);
    const uint32_t with_alpha = (rotation + ALPHA) % 4;
    for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++) {
        const uint32_t end = 2 * subset_of(partition, texel);
        for (uint32_t channel = 0; channel < 4; channel++) {
            const int32_t weight = weights[mode->second_index && (channel == ALPHA) != swaps][texel];
            const uint32_t place = channel == ALPHA ? with_alpha : channel == with_alpha ? ALPHA : channel;
            block->texels[texel][place] =
                (uint16_t)interpolate(ends[end][channel], ends[end + 1][channel], weight);
        }
    }
}

/* ---- BC6H ---- */

static const FloatMode *take_float_mode(BitReader *reader) {
    const uint32_t number = take_bits(reader, reader->low & 2 ? 5 : 2);
    for (uint32_t index = 0; index < COUNT_OF(float_modes); index++)
        if (float_modes[index].number == number)
            return &float_modes[index];
    return NULL;
}

/* Stretches a field to 16 bits, with or without a sign. */
static int32_t stretch(uint32_t field, uint32_t bits, bool is_signed) {
    const int32_t value = (int32_t)sign_extend(field, bits + !is_signed), size = abs(value);
    if (bits == 16 || !size)
        return value;
    const int32_t stretched = size >= (1 << (bits - is_signed)) - 1 ? UINT16_MAX >> is_signed
                                                                    : ((size << 15) + 0x4000) >> (bits - 1);
    return value < 0 ? -stretched : stretched;
}

static void take_float_colors(BitReader *reader, const FloatMode *mode, bool is_signed, int32_t ends[4][3]) {
    uint32_t fields[B3] = {0};
    for (uint32_t run = 0; mode->runs[run].channel; run++) {
        const uint32_t first = mode->runs[run].first_bit, last = mode->runs[run].last_bit;
        uint32_t *const field = &fields[mode->runs[run].channel - R0];
        if (first <= last)
            *field |= take_bits(reader, last - first + 1) << first;
        else
            for (uint32_t bit = first + 1; bit-- > last;)
                *field |= take_bits(reader, 1) << bit;
    }
    for (uint32_t end = 0; end < 4; end++)
        for (uint32_t channel = 0; channel < 3; channel++) {
            uint32_t field = fields[3 * end + channel];
            if (end && mode->difference_bits[channel])
                field = fields[channel] + (uint32_t)sign_extend(field, mode->difference_bits[channel]);
            ends[end][channel] = stretch(field & ((1U << mode->bits) - 1), mode->bits, is_signed);
        }
}

void expand_bc6h(BitReader *reader, bool is_signed, ExpandedBlock *block) {
    const FloatMode *const mode = take_float_mode(reader);
    if (!mode)
        return;
    int32_t ends[4][3], weights[BLOCK_TEXELS];
    take_float_colors(reader, mode, is_signed, ends);
    const Partition partition = find_partition(mode->subsets, take_bits(reader, mode->subsets > 1 ? 5 : 0));
    take_weights(reader, partition, mode->subsets > 1 ? 3 : 4, weights);
    for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++) {
        const uint32_t end = 2 * subset_of(partition, texel);
        for (uint32_t channel = 0; channel < 3; channel++) {
            const int32_t value = interpolate(ends[end][channel], ends[end + 1][channel], weights[texel]);
            block->texels[texel][channel] =
                (uint16_t)(abs(value) * 31 >> (6 - is_signed) | (value < 0 ? HALF_SIGN : 0));
        }
    }
}
