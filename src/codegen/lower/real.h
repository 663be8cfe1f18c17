/* Floats of every width. A "real" is an operand to compute with: a b32 for a float or a half, a b64 for a
 * double. */
#ifndef SPRY_CODEGEN_LOWER_REAL_H
#define SPRY_CODEGEN_LOWER_REAL_H

#include "codegen/lower/integer.h"

static const double REAL_PI = 3.14159265358979323846;

static inline uint32_t real_width(const Emitter *out, MirOperand x) {
    return operand_class(out, x) == MIR_B64 ? 64 : 32;
}

/* From the bits of a half, float or double, and back to those of any, rounding to nearest. */
MirOperand real_from_bits(Emitter *out, Bits bits);
Bits real_to_bits(Emitter *out, MirOperand x, uint32_t width);

/* The same with an FPRoundingMode. */
Bits real_to_rounded_bits(Emitter *out, MirOperand x, uint32_t width, uint32_t mode);

MirOperand float_constant(double number);

/* A constant as wide as `like`. */
MirOperand real_constant(Emitter *out, MirOperand like, double number);

static inline MirOperand with_real(Emitter *out, uint32_t opcode, MirOperand x, double number) {
    return binary(out, opcode, x, real_constant(out, x, number));
}
static inline MirOperand real_with(Emitter *out, uint32_t opcode, double number, MirOperand x) {
    return binary(out, opcode, real_constant(out, x, number), x);
}
static inline MirOperand reciprocal(Emitter *out, MirOperand x) {
    return real_with(out, MIR_FDIV, 1, x);
}
static inline MirOperand multiply_add(Emitter *out, MirOperand x, MirOperand y, MirOperand z) {
    return emit_operation(out, MIR_FMAD, x, y, z);
}
static inline MirOperand fused(Emitter *out, MirOperand x, MirOperand y, MirOperand z) {
    return emit_operation(out, MIR_FMA, x, y, z);
}
static inline MirOperand is_nan(Emitter *out, MirOperand x) {
    return binary(out, MIR_FNE, x, x);
}

MirOperand real_is_finite(Emitter *out, MirOperand x);
MirOperand real_is_infinite(Emitter *out, MirOperand x);
MirOperand real_sign_bit(Emitter *out, MirOperand x);
MirOperand real_select(Emitter *out, MirOperand condition, MirOperand yes, MirOperand no);
MirOperand real_copy_sign(Emitter *out, MirOperand magnitude, MirOperand sign);

/* A NaN stays one. */
MirOperand real_clamp(Emitter *out, MirOperand x, double low, double high);

/* A whole number, by an FPRoundingMode. */
MirOperand real_round(Emitter *out, MirOperand x, uint32_t mode);

/* Both round toward zero. The first gives some value for one that does not fit. */
Bits real_to_integer(Emitter *out, MirOperand x, uint32_t width, bool is_signed);
Bits real_to_saturated_integer(Emitter *out, MirOperand x, uint32_t width, bool is_signed);

/* The bits of a float of `width` bits, by an FPRoundingMode. */
Bits integer_to_float(Emitter *out, Bits value, bool is_signed, uint32_t width, uint32_t mode);

/* ldexp and frexp as in C. An exponent is a b32. */
MirOperand real_scale(Emitter *out, MirOperand x, MirOperand exponent);
MirOperand real_split(Emitter *out, MirOperand x, MirOperand *exponent);

/* Two to a power in the range of normal numbers. */
MirOperand real_power_of_two(Emitter *out, MirOperand exponent, uint32_t width);

/* modf as in C. */
MirOperand real_fraction(Emitter *out, MirOperand x, MirOperand *whole);

#endif
