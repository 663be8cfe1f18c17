/* Between the words of a texel and its values, by a row of the table of formats. */
#include <math.h>

#include "codegen/lower/image.h"

enum { ALPHA = 3, HALF_BITS = 16, EXPONENT_BITS = 5, FLOAT_MANTISSA_BITS = 23, FLOAT_EXPONENT = 0x7f800000 };

static uint32_t low_ones(uint32_t bits) {
    return UINT32_MAX >> (32 - bits);
}

MirOperand texel_one(const spry_texel_format *format) {
    return holds_integers(format) ? mir_immediate(1) : float_constant(1);
}

/* ---- Decoding ---- */

static MirOperand take_field(Emitter *out, MirOperand word, uint32_t first, uint32_t bits, bool is_signed) {
    if (is_signed)
        return with_constant(out, MIR_SAR, with_constant(out, MIR_SHL, word, 32 - first - bits), 32 - bits);
    return with_constant(out, MIR_AND, with_constant(out, MIR_SHR, word, first), low_ones(bits));
}

/* A product is quicker than a quotient, but will not do where it would miss 1, or where depths are compared.
 */
static MirOperand normalize(Emitter *out, const spry_texel_format *format, MirOperand field,
                            uint32_t largest) {
    const MirOperand number = unary(out, MIR_SIGNED_TO_FLOAT, field);
    const float step = (float)(1.0 / largest), one = (float)((double)step * largest);
    return one == 1 && !(format->features & SPRY_FEATURE_DEPTH) ? with_real(out, MIR_FMUL, number, step)
                                                                : with_real(out, MIR_FDIV, number, largest);
}

static MirOperand from_half(Emitter *out, MirOperand word) {
    return unary(out, MIR_HALF_TO_FLOAT, emit_truncation(out, word, HALF_BITS));
}

static MirOperand from_srgb(Lowering *lowering, MirOperand byte) {
    Emitter *const out = &lowering->out;
    if (!lowering->images.srgb_table_end) {
        for (uint32_t index = 0; index <= UINT8_MAX; index++) {
            const double encoded = index / (double)UINT8_MAX;
            const MirOperand linear =
                float_constant(encoded > 0.04045 ? pow((encoded + 0.055) / 1.055, 2.4) : encoded / 12.92);
            for (uint32_t shift = 0; shift < 32; shift += 8)
                PUSH(out->context, out->interface->tables, (uint8_t)(linear.value >> shift));
        }
        lowering->images.srgb_table_end = out->interface->tables.count;
    }
    const uint32_t end = lowering->images.srgb_table_end;
    Pointer pointer = region_pointer(MIR_SPACE_TABLES, mir_immediate(MIR_REGION_TABLES),
                                     mir_immediate(end - 4 * (UINT8_MAX + 1)));
    pointer.element = byte;
    pointer.stride = 4;
    pointer.readable = end;
    Bits value;
    load_row(lowering, &pointer, &value, 1, 32);
    return value.low;
}

/* Two to the power of the top five bits, less 24. */
static MirOperand shared_scale(Emitter *out, MirOperand word) {
    enum { REBIAS = 127 - 24 };
    const MirOperand exponent = with_constant(out, MIR_SHR, word, 32 - EXPONENT_BITS);
    return with_constant(out, MIR_SHL, with_constant(out, MIR_ADD, exponent, REBIAS), FLOAT_MANTISSA_BITS);
}

static MirOperand decode_channel(Lowering *lowering, const spry_texel_format *format, Texel words,
                                 uint32_t channel) {
    Emitter *const out = &lowering->out;
    const uint32_t first = format->channels[channel].first_bit, bits = format->channels[channel].bits;
    const MirOperand word = words.at[first / 32];
    if (!bits)
        return channel == ALPHA ? texel_one(format) : mir_immediate(0);
    if (bits == 32)
        return word;
    if (format->numeric == SPRY_NUMERIC_SFLOAT)
        return from_half(out, with_constant(out, MIR_SHR, word, first % 32));
    const bool is_signed = format->numeric == SPRY_NUMERIC_SNORM || format->numeric == SPRY_NUMERIC_SINT;
    const MirOperand field = take_field(out, word, first % 32, bits, is_signed);
    switch (format->numeric) {
    case SPRY_NUMERIC_SRGB:
        return channel == ALPHA ? normalize(out, format, field, UINT8_MAX) : from_srgb(lowering, field);
    case SPRY_NUMERIC_UNORM: return normalize(out, format, field, low_ones(bits));
    case SPRY_NUMERIC_SNORM:
        return with_real(out, MIR_FMAX, normalize(out, format, field, low_ones(bits - 1)), -1);
    case SPRY_NUMERIC_UFLOAT: return from_half(out, with_constant(out, MIR_SHL, field, HALF_BITS - 1 - bits));
    case SPRY_NUMERIC_SHARED_EXPONENT:
        return binary(out, MIR_FMUL, unary(out, MIR_SIGNED_TO_FLOAT, field), shared_scale(out, word));
    default: return field;
    }
}

Texel decode_texel(Lowering *lowering, const spry_texel_format *format, Texel words) {
    Texel texel;
    for (uint32_t channel = 0; channel < 4; channel++)
        texel.at[channel] = decode_channel(lowering, format, words, channel);
    return texel;
}

/* ---- Encoding. A channel's bits are the low ones of what these give. ---- */

/* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. A NaN becomes `least`. */
static MirOperand to_fixed(Emitter *out, MirOperand value, double least, uint32_t largest) {
    const MirOperand clamped = with_real(out, MIR_FMIN, with_real(out, MIR_FMAX, value, least), 1);
    return fused(out, clamped, float_constant(largest), float_constant(0x1.8p23));
}

static MirOperand to_half(Emitter *out, MirOperand value) {
    return emit_extension(out, unary(out, MIR_FLOAT_TO_HALF, value), HALF_BITS, false);
}

/* A half without its sign and its last bits. The value is first rounded to those that remain, by adding and
 * taking away a number whose last bit is worth as much. */
static MirOperand to_small_float(Emitter *out, MirOperand value, uint32_t bits) {
    const uint32_t mantissa_bits = bits - EXPONENT_BITS;
    const MirOperand positive = with_real(out, MIR_FMAX, value, 0);
    const MirOperand finite = with_real(out, MIR_FMIN, positive, 0x1p16 - ldexp(0x1p15, -(int)mantissa_bits));
    const MirOperand power =
        with_real(out, MIR_FMAX, with_constant(out, MIR_AND, finite, FLOAT_EXPONENT), 0x1p-14);
    const MirOperand large =
        with_constant(out, MIR_ADD, power, (FLOAT_MANTISSA_BITS - mantissa_bits) << FLOAT_MANTISSA_BITS);
    const MirOperand rounded = binary(out, MIR_FSUB, binary(out, MIR_FADD, finite, large), large);
    const MirOperand kept = choose(out, with_real(out, MIR_FLT, value, INFINITY), rounded, value);
    const MirOperand field = with_constant(out, MIR_SHR, to_half(out, kept), HALF_BITS - 1 - bits);
    return choose(out, is_nan(out, value), mir_immediate(low_ones(EXPONENT_BITS + 1) << (mantissa_bits - 1)),
                  field);
}

static MirOperand encode_channel(Emitter *out, spry_numeric numeric, MirOperand value, uint32_t bits) {
    switch (numeric) {
    case SPRY_NUMERIC_UNORM: return to_fixed(out, value, 0, low_ones(bits));
    case SPRY_NUMERIC_SNORM:
        return to_fixed(out, choose(out, binary(out, MIR_FEQ, value, value), value, mir_immediate(0)), -1,
                        low_ones(bits - 1));
    case SPRY_NUMERIC_SFLOAT: return bits == HALF_BITS ? to_half(out, value) : value;
    case SPRY_NUMERIC_UFLOAT: return to_small_float(out, value, bits);
    default: return value;
    }
}

Texel encode_texel(Emitter *out, const spry_texel_format *format, Texel values) {
    Texel words = {{mir_immediate(0), mir_immediate(0), mir_immediate(0), mir_immediate(0)}};
    for (uint32_t channel = 0; channel < 4 && format->channels[channel].bits; channel++) {
        const uint32_t first = format->channels[channel].first_bit, bits = format->channels[channel].bits;
        MirOperand field = encode_channel(out, format->numeric, values.at[channel], bits);
        const bool is_topmost = (first + bits) % 32 == 0 || first + bits == 8U * format->bytes;
        field = is_topmost ? field : with_constant(out, MIR_AND, field, low_ones(bits));
        words.at[first / 32] =
            binary(out, MIR_OR, words.at[first / 32], with_constant(out, MIR_SHL, field, first % 32));
    }
    return words;
}
