/* Between one texel and its four values, as Vulkan's chapters on formats and textures state it. This serves
 * clears, files and the interpreter. Native code has arithmetic of its own, in codegen/lower/texel.c. */
#include <math.h>
#include <string.h>

#include "image/formats.h"

enum { ALPHA = 3, EXPONENT_BITS = 5, EXPONENT_BIAS = 15, INFINITE_EXPONENT = 31, SHARED_MANTISSA_BITS = 9 };

static uint32_t low_ones(uint32_t bits) {
    return (uint32_t)((UINT64_C(1) << bits) - 1);
}

static double clamped(double value, double low, double high) {
    return isnan(value) ? 0 : fmin(fmax(value, low), high);
}

/* ---- Floats with five bits of exponent, without their sign ---- */

static double small_float_value(uint32_t field, int mantissa_bits) {
    const int exponent = (int)(field >> mantissa_bits);
    const uint32_t mantissa = field & low_ones((uint32_t)mantissa_bits);
    if (exponent == INFINITE_EXPONENT)
        return mantissa ? NAN : INFINITY;
    return exponent ? ldexp(mantissa + (1u << mantissa_bits), exponent - EXPONENT_BIAS - mantissa_bits)
                    : ldexp(mantissa, 1 - EXPONENT_BIAS - mantissa_bits);
}

/* Rounds to the nearest, which may be infinity. */
static uint32_t small_float_field(double value, int mantissa_bits) {
    const uint32_t infinity = (uint32_t)INFINITE_EXPONENT << mantissa_bits;
    if (isnan(value))
        return infinity | 1u << (mantissa_bits - 1);
    if (value >= ldexp(1, EXPONENT_BIAS + 1))
        return infinity;
    const int exponent = ilogb(fmax(value, ldexp(1, 1 - EXPONENT_BIAS)));
    return ((uint32_t)(exponent + EXPONENT_BIAS - 1) << mantissa_bits) +
           (uint32_t)nearbyint(ldexp(fmax(value, 0), mantissa_bits - exponent));
}

/* ---- Channels ---- */

static uint32_t encode(const spry_texel_format *format, const spry_color *color, uint32_t channel,
                       int shared) {
    const uint32_t bits = format->channels[channel].bits;
    const double value = color->floats[channel], unit = clamped(value, 0, 1);
    const int mantissa_bits = (int)bits - EXPONENT_BITS;
    switch (format->numeric) {
    case SPRY_NUMERIC_SRGB:
        if (channel != ALPHA)
            return (uint32_t)nearbyint(
                (unit <= 0.0031308 ? unit * 12.92 : 1.055 * pow(unit, 1 / 2.4) - 0.055) * 255);
        return (uint32_t)nearbyint(unit * 255);
    case SPRY_NUMERIC_UNORM: return (uint32_t)nearbyint(unit * low_ones(bits));
    case SPRY_NUMERIC_SNORM: return (uint32_t)(int32_t)nearbyint(clamped(value, -1, 1) * low_ones(bits - 1));
    case SPRY_NUMERIC_SFLOAT:
        return bits == 32
                   ? color->words[channel]
                   : small_float_field(fabs(value), mantissa_bits - 1) | (signbit(value) ? 1u << 15 : 0);
    case SPRY_NUMERIC_UFLOAT: {
        const double largest =
            small_float_value(((uint32_t)INFINITE_EXPONENT << mantissa_bits) - 1, mantissa_bits);
        return small_float_field(isfinite(value) ? fmin(value, largest) : value, mantissa_bits);
    }
    case SPRY_NUMERIC_SHARED_EXPONENT:
        return (uint32_t)clamped(floor(ldexp(value, EXPONENT_BIAS + SHARED_MANTISSA_BITS - shared) + 0.5), 0,
                                 low_ones(bits));
    default: return color->words[channel];
    }
}

static double decode(const spry_texel_format *format, uint32_t field, uint32_t channel, int shared) {
    const uint32_t bits = format->channels[channel].bits;
    const double unit = (double)field / low_ones(bits);
    const double negative = field >> (bits - 1) ? ldexp(1, (int)bits) : 0;
    switch (format->numeric) {
    case SPRY_NUMERIC_SRGB:
        return channel == ALPHA ? unit : unit <= 0.04045 ? unit / 12.92 : pow((unit + 0.055) / 1.055, 2.4);
    case SPRY_NUMERIC_SNORM: return fmax((field - negative) / low_ones(bits - 1), -1);
    case SPRY_NUMERIC_SINT: return field - negative;
    case SPRY_NUMERIC_SFLOAT:
        return copysign(small_float_value(field & low_ones(bits - 1), (int)bits - 1 - EXPONENT_BITS),
                        field >> (bits - 1) ? -1 : 1);
    case SPRY_NUMERIC_UFLOAT: return small_float_value(field, (int)bits - EXPONENT_BITS);
    case SPRY_NUMERIC_SHARED_EXPONENT: return ldexp(field, shared - EXPONENT_BIAS - SHARED_MANTISSA_BITS);
    default: return unit;
    }
}

/* The least at which the largest channel, once rounded, still fits. */
static int shared_exponent(const spry_color *color) {
    const double largest = fmaxf(fmaxf(color->floats[0], color->floats[1]), color->floats[2]);
    int exponent = 0;
    while (exponent < INFINITE_EXPONENT &&
           ldexp(largest, EXPONENT_BIAS + SHARED_MANTISSA_BITS - exponent) + 0.5 >= 1 << SHARED_MANTISSA_BITS)
        exponent++;
    return exponent;
}

void spry_pack_texel(const spry_texel_format *format, const spry_color *color, void *texel) {
    const int shared = format->numeric == SPRY_NUMERIC_SHARED_EXPONENT ? shared_exponent(color) : 0;
    uint32_t words[4] = {(uint32_t)shared << (32 - EXPONENT_BITS)};
    for (uint32_t channel = 0; channel < 4; channel++) {
        const uint32_t first = format->channels[channel].first_bit, bits = format->channels[channel].bits;
        if (bits)
            words[first / 32] |= (encode(format, color, channel, shared) & low_ones(bits)) << first % 32;
    }
    memcpy(texel, words, format->bytes);
}

void spry_unpack_texel(const spry_texel_format *format, const void *texel, spry_color *color) {
    uint32_t words[4] = {0};
    memcpy(words, texel, format->bytes);
    *color = holds_integers(format) ? (spry_color){.words[ALPHA] = 1} : (spry_color){.floats[ALPHA] = 1};
    for (uint32_t channel = 0; channel < 4; channel++) {
        const uint32_t first = format->channels[channel].first_bit, bits = format->channels[channel].bits;
        const uint32_t field = words[first / 32] >> first % 32 & low_ones(bits);
        if (!bits)
            continue;
        if (bits == 32 || format->numeric == SPRY_NUMERIC_UINT)
            color->words[channel] = field;
        else if (format->numeric == SPRY_NUMERIC_SINT)
            color->integers[channel] = (int32_t)decode(format, field, channel, 0);
        else
            color->floats[channel] =
                (float)decode(format, field, channel, (int)(words[0] >> (32 - EXPONENT_BITS)));
    }
}
