/* Integers and IEEE 754 floats of any width, held in the low bits of 64. */
#ifndef SPRY_BASE_NUMBER_H
#define SPRY_BASE_NUMBER_H

#include <stdint.h>

/* Ones in the low `width` bits, for a width of 1 to 64. */
static inline uint64_t width_mask(uint32_t width) {
    return UINT64_MAX >> (64 - width);
}

/* The signed value of the low `width` bits. */
static inline int64_t sign_extend(uint64_t bits, uint32_t width) {
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

/* The exact value of a float of 16, 32 or 64 bits. */
double float_from_bits(uint64_t bits, uint32_t width);

/* The nearest float of 16, 32 or 64 bits, with ties to even. */
uint64_t float_to_bits(double value, uint32_t width);

#endif
