/* Floats of 16, 32 and 64 bits, to and from doubles. */
#ifndef SPRY_INTERP_REAL_H
#define SPRY_INTERP_REAL_H

#include <stdint.h>
#include <string.h>

double decode_half(uint64_t bits);
uint64_t encode_half(double value);

/* The exact value of a float's bits. */
static inline double decode_real(uint64_t bits, uint32_t width) {
    if (width == 32) {
        const uint32_t word = (uint32_t)bits;
        float value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return width == 64 ? value : decode_half(bits);
}

/* The bits of the nearest float. */
static inline uint64_t encode_real(double value, uint32_t width) {
    if (width == 32) {
        const float narrow = (float)value;
        uint32_t bits;
        memcpy(&bits, &narrow, sizeof bits);
        return bits;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return width == 64 ? bits : encode_half(value);
}

#endif
