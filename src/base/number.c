/* Conversions between doubles and the bits of narrower floats. */
#include "base/number.h"

#include <string.h>

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023, DOUBLE_TOP_EXPONENT = 2047 };

typedef struct {
    uint32_t fraction_bits;
    int32_t bias;
} Format;

static Format narrow_format(uint32_t width) {
    return width == 16 ? (Format){10, 15} : (Format){23, 127};
}

static double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `bits >> shift` to the nearest, ties to even, for a shift of 1 to 63. */
static uint64_t shift_and_round(uint64_t bits, uint32_t shift) {
    return (bits + (width_mask(shift) >> 1) + (bits >> shift & 1)) >> shift;
}

/* Both directions work on the bits, so the host's rounding and denormal modes play no part, and a NaN keeps
 * its sign and as much of its payload as fits. */
double float_from_bits(uint64_t bits, uint32_t width) {
    if (width == 64)
        return double_from_bits(bits);
    const Format format = narrow_format(width);
    const uint64_t sign = (bits >> (width - 1) & 1) << 63;
    const int32_t exponent = (int32_t)((bits & width_mask(width - 1)) >> format.fraction_bits);
    const uint64_t fraction = bits & width_mask(format.fraction_bits);
    if (exponent == 0) {
        const int32_t unit = DOUBLE_BIAS + 1 - format.bias - (int32_t)format.fraction_bits;
        return (double)(int64_t)fraction * double_from_bits(sign | (uint64_t)unit << DOUBLE_FRACTION_BITS);
    }
    const int32_t wide =
        exponent > 2 * format.bias ? DOUBLE_TOP_EXPONENT : exponent - format.bias + DOUBLE_BIAS;
    return double_from_bits(sign | (uint64_t)wide << DOUBLE_FRACTION_BITS |
                            fraction << (DOUBLE_FRACTION_BITS - format.fraction_bits));
}

uint64_t float_to_bits(double value, uint32_t width) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (width == 64)
        return bits;
    const Format format = narrow_format(width);
    const uint32_t dropped = DOUBLE_FRACTION_BITS - format.fraction_bits;
    const uint64_t sign = bits >> 63 << (width - 1);
    const uint64_t infinity = width_mask(width - 1) & ~width_mask(format.fraction_bits);
    const uint64_t fraction = bits & width_mask(DOUBLE_FRACTION_BITS);
    const int32_t wide = (int32_t)(bits >> DOUBLE_FRACTION_BITS & DOUBLE_TOP_EXPONENT);
    if (wide == DOUBLE_TOP_EXPONENT && fraction) {
        const uint64_t payload = fraction >> dropped;
        return sign | infinity | (payload ? payload : UINT64_C(1) << (format.fraction_bits - 1));
    }
    const int32_t exponent = wide - DOUBLE_BIAS + format.bias;
    if (exponent > 2 * format.bias)
        return sign | infinity;
    /* A carry out of the fraction lands in the exponent, which is right up to and including infinity. */
    if (exponent > 0)
        return sign | shift_and_round((uint64_t)exponent << DOUBLE_FRACTION_BITS | fraction, dropped);
    const uint32_t shift = dropped + (uint32_t)(1 - exponent);
    if (shift > DOUBLE_FRACTION_BITS + 1)
        return sign;
    return sign | shift_and_round(UINT64_C(1) << DOUBLE_FRACTION_BITS | fraction, shift);
}
