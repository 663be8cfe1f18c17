/* The table of formats. Copies, clears, the interpreter, native code and the driver's answers all read it. */
#include "image/formats.h"

#include <string.h>

#include "base/context.h"

#define IS_INTEGER(numeric) ((numeric) == SPRY_NUMERIC_UINT || (numeric) == SPRY_NUMERIC_SINT)
#define FOR_SAMPLING(numeric) (SPRY_FEATURE_SAMPLED | (IS_INTEGER(numeric) ? 0 : SPRY_FEATURE_FILTERED))
#define FOR_COLOR(numeric)                                                                                \
    (FOR_SAMPLING(numeric) | ((numeric) == SPRY_NUMERIC_SRGB || (numeric) == SPRY_NUMERIC_SHARED_EXPONENT \
                                  ? 0                                                                     \
                                  : SPRY_FEATURE_STORAGE | SPRY_FEATURE_BUFFER))
#define CHANNEL(index, count, bits) \
    { (index) < (count) ? (index) * (bits) : 0, (index) < (count) ? (bits) : 0 }

// clang-format off
#define PLAIN(name, number, numeric, count, bits) \
    {name, number, FOR_COLOR(SPRY_NUMERIC_##numeric) | ((count) == 1 && (bits) == 32 ? SPRY_FEATURE_ATOMIC : 0), \
     (count) * (bits) / 8, 1, SPRY_NUMERIC_##numeric, \
     .channels = {CHANNEL(0, count, bits), CHANNEL(1, count, bits), CHANNEL(2, count, bits), CHANNEL(3, count, bits)}},
#define PACKED(name, number, numeric, bytes, ...) \
    {name, number, FOR_COLOR(SPRY_NUMERIC_##numeric), bytes, 1, SPRY_NUMERIC_##numeric, .channels = {__VA_ARGS__}},
#define BGRA(name, number, numeric) PACKED(name, number, numeric, 4, {16, 8}, {8, 8}, {0, 8}, {24, 8})
#define ASPECT(name, number, numeric, aspect, bytes, bits) \
    {name, number, FOR_SAMPLING(SPRY_NUMERIC_##numeric) | SPRY_FEATURE_##aspect, bytes, 1, SPRY_NUMERIC_##numeric, \
     .channels = {{0, bits}}},
#define DEPTH_AND_STENCIL(name, number, depth) \
    {name, number, SPRY_FEATURE_SAMPLED | SPRY_FEATURE_FILTERED | SPRY_FEATURE_DEPTH | SPRY_FEATURE_STENCIL, .block = 1, \
     .plane_count = 2, .planes = {depth, 127}},
#define BLOCKS(name, number, numeric, bytes, count, expanded) \
    {name, number, FOR_SAMPLING(SPRY_NUMERIC_##numeric), bytes, 4, SPRY_NUMERIC_##numeric, \
     .channels = {{0, 8}, {0, (count) > 1 ? 8 : 0}, {0, (count) > 2 ? 8 : 0}, {0, (count) > 3 ? 8 : 0}}, .planes = {expanded}},
#define YUV(name, number, across, down, count, ...) {name, number, .block = 1, .plane_count = count, across, down, {__VA_ARGS__}},
// clang-format on

static const spry_texel_format formats[] = {
#include "image/format_rows.inc"
};

/* In the order of SPIR-V's ImageFormat, from 1. */
static const struct {
    const char *name;
    uint32_t number;
} shader_formats[] = {{"rgba32f", 109},    {"rgba16f", 97},    {"r32f", 100},     {"rgba8", 37},
                      {"rgba8_snorm", 38}, {"rg32f", 103},     {"rg16f", 83},     {"r11f_g11f_b10f", 122},
                      {"r16f", 76},        {"rgba16", 91},     {"rgb10_a2", 64},  {"rg16", 77},
                      {"rg8", 16},         {"r16", 70},        {"r8", 9},         {"rgba16_snorm", 92},
                      {"rg16_snorm", 78},  {"rg8_snorm", 17},  {"r16_snorm", 71}, {"r8_snorm", 10},
                      {"rgba32i", 108},    {"rgba16i", 96},    {"rgba8i", 42},    {"r32i", 99},
                      {"rg32i", 102},      {"rg16i", 82},      {"rg8i", 21},      {"r16i", 75},
                      {"r8i", 14},         {"rgba32ui", 107},  {"rgba16ui", 95},  {"rgba8ui", 41},
                      {"r32ui", 98},       {"rgb10_a2ui", 68}, {"rg32ui", 101},   {"rg16ui", 81},
                      {"rg8ui", 20},       {"r16ui", 74},      {"r8ui", 13}};

const spry_texel_format *spry_format_at(size_t index) {
    return index < COUNT_OF(formats) ? &formats[index] : NULL;
}

const spry_texel_format *spry_format_numbered(uint32_t number) {
    for (uint32_t index = 0; index < COUNT_OF(formats); index++)
        if (formats[index].number == number)
            return &formats[index];
    return NULL;
}

const spry_texel_format *spry_format_named(const char *name) {
    for (uint32_t index = 0; index < COUNT_OF(formats); index++)
        if (strcmp(formats[index].name, name) == 0)
            return &formats[index];
    for (uint32_t index = 0; index < COUNT_OF(shader_formats); index++)
        if (strcmp(shader_formats[index].name, name) == 0)
            return spry_format_numbered(shader_formats[index].number);
    return NULL;
}

bool is_in_table(const spry_texel_format *format) {
    return (uintptr_t)format - (uintptr_t)formats < sizeof formats;
}

const spry_texel_format *declared_format(uint32_t image_format) {
    const uint32_t index = image_format - 1;
    return index < COUNT_OF(shader_formats) ? spry_format_numbered(shader_formats[index].number) : NULL;
}
