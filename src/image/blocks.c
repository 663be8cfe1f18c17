/* Expanding an image, and the blocks of BC1 to BC5. */
#include "image/blocks.h"

#include <math.h>

#include "base/number.h"
#include "image/formats.h"

enum { ALPHA = 3 };

/* The first VkFormat of each family after BC1. */
enum { BC2 = 135, BC3 = 137, BC4 = 139, BC5 = 141, BC6H = 143, BC7 = 145 };

/* Two colours and two between them. In BC1 their order may ask for one between them, and transparent black.
 */
static void expand_colors(BitReader *reader, bool is_bc1, ExpandedBlock *block) {
    static const uint32_t firsts[] = {11, 5, 0}, largest[] = {31, 63, 31},
                          shares[2][4] = {{0, 6, 2, 4}, {0, 6, 3}};
    const uint32_t first = take_bits(reader, 16), second = take_bits(reader, 16);
    const bool has_black = is_bc1 && first <= second;
    uint16_t colors[4][4] = {0};
    for (uint32_t code = 0; code < 4U - has_black; code++) {
        const uint32_t sixths = shares[has_black][code];
        for (uint32_t channel = 0; channel < ALPHA; channel++) {
            const uint32_t ones = largest[channel];
            const uint32_t sum = (first >> firsts[channel] & ones) * (6 - sixths) +
                                 (second >> firsts[channel] & ones) * sixths;
            colors[code][channel] = (uint16_t)((sum * UINT8_MAX + 3 * ones) / (6 * ones));
        }
        colors[code][ALPHA] = UINT8_MAX;
    }
    for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++)
        memcpy(block->texels[texel], colors[take_bits(reader, 2)], (is_bc1 ? 4 : 3) * sizeof(uint16_t));
}

/* Two values and six between them; or in the other order four between them, the least and the largest. */
static void expand_channel(BitReader *reader, bool is_signed, double one, uint32_t channel,
                           ExpandedBlock *block) {
    int64_t given[2];
    double values[8] = {[6] = is_signed ? -1 : 0, 1};
    for (uint32_t end = 0; end < 2; end++) {
        given[end] = sign_extend(take_bits(reader, 8), is_signed ? 8 : 9);
        values[end] = fmax((double)given[end] / (is_signed ? INT8_MAX : UINT8_MAX), -1);
    }
    const uint32_t steps = given[0] > given[1] ? 7 : 5;
    for (uint32_t step = 1; step < steps; step++)
        values[1 + step] = (values[0] * (steps - step) + values[1] * step) / steps;
    uint16_t fields[8];
    for (uint32_t code = 0; code < 8; code++)
        fields[code] = (uint16_t)lround(values[code] * one);
    for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++)
        block->texels[texel][channel] = fields[take_bits(reader, 3)];
}

static ExpandedBlock expand_block(const spry_texel_format *format, const uint8_t *bytes) {
    const bool is_signed = format->numeric == SPRY_NUMERIC_SNORM || format->numeric == SPRY_NUMERIC_SFLOAT;
    ExpandedBlock block = {0};
    BitReader reader = {0};
    memcpy(&reader, bytes, format->bytes);
    if (format->number >= BC7) {
        expand_bc7(&reader, &block);
    } else if (format->number >= BC6H) {
        expand_bc6h(&reader, is_signed, &block);
    } else if (format->number >= BC4) {
        for (uint32_t channel = 0; channel < (format->number >= BC5 ? 2 : 1); channel++)
            expand_channel(&reader, is_signed, is_signed ? INT16_MAX : UINT16_MAX, channel, &block);
    } else {
        if (format->number >= BC3)
            expand_channel(&reader, false, UINT8_MAX, ALPHA, &block);
        else if (format->number >= BC2)
            for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++)
                block.texels[texel][ALPHA] = (uint16_t)(take_bits(&reader, 4) * 0x11);
        expand_colors(&reader, format->number < BC2, &block);
    }
    return block;
}

static void store_texel(const spry_texel_format *format, const uint16_t channels[4], uint8_t *texel) {
    if (format->channels[0].bits == 16)
        memcpy(texel, channels, format->bytes);
    else
        for (uint32_t channel = 0; channel < 4; channel++)
            texel[channel] = (uint8_t)channels[channel];
}

static void expand_slice(const spry_image *image, uint32_t level, uint32_t slice,
                         const spry_image *expanded) {
    const spry_image_level from = image->levels[level], to = expanded->levels[level];
    const uint8_t *const blocks =
        (const uint8_t *)image->memory.bytes + from.offset + slice * from.slice_pitch;
    uint8_t *const texels = (uint8_t *)expanded->memory.bytes + to.offset + slice * to.slice_pitch;
    const size_t width = level_side(image->width, level), height = level_side(image->height, level);
    for (size_t top = 0; top < height; top += BLOCK_SIDE)
        for (size_t left = 0; left < width; left += BLOCK_SIDE) {
            const ExpandedBlock block =
                expand_block(image->format, blocks + top / BLOCK_SIDE * from.row_pitch +
                                                left / BLOCK_SIDE * image->format->bytes);
            for (uint32_t texel = 0; texel < BLOCK_TEXELS; texel++) {
                const size_t x = left + texel % BLOCK_SIDE, y = top + texel / BLOCK_SIDE;
                if (x < width && y < height)
                    store_texel(expanded->format, block.texels[texel],
                                texels + y * to.row_pitch + x * expanded->format->bytes);
            }
        }
}

const spry_image *expand_image(Context *context, const spry_image *image) {
    spry_image *const expanded = memcpy(allocate(context, sizeof *image), image, sizeof *image);
    expanded->format = spry_format_numbered(image->format->planes[0]);
    expanded->memory.size = spry_image_lay_out(expanded);
    if (expanded->memory.size - 1 >= INT32_MAX)
        return NULL;
    expanded->memory.bytes = allocate(context, expanded->memory.size);
    for (uint32_t level = 0; level < level_side(image->level_count, 0); level++)
        for (uint32_t slice = 0; slice < level_slices(image, level); slice++)
            expand_slice(image, level, slice, expanded);
    /* Alpha that only the expansion has is 1 everywhere, also on a border. */
    for (uint32_t channel = 0; channel < 4 && !image->format->channels[ALPHA].bits; channel++)
        if (image->swizzle[channel] == SPRY_SWIZZLE_ALPHA || (channel == ALPHA && !image->swizzle[channel]))
            expanded->swizzle[channel] = SPRY_SWIZZLE_ONE;
    return expanded;
}
