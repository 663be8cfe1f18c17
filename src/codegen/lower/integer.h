/* Integers of 8 to 64 bits, in terms of words. */
#ifndef SPRY_CODEGEN_LOWER_INTEGER_H
#define SPRY_CODEGEN_LOWER_INTEGER_H

#include "codegen/lower/emit.h"

/* The bits of an integer, a float or a truth value. Only one of 64 bits has a `high` word. */
typedef struct {
    MirOperand low, high;
    uint32_t width;
} Bits;

static inline Bits word_bits(MirOperand word) {
    return (Bits){word, .width = 32};
}
static inline Bits wide_bits(MirOperand low, MirOperand high) {
    return (Bits){low, high, 64};
}

/* The low `width` bits of a number. */
Bits integer_constant(uint64_t number, uint32_t width);

/* Truncates or extends. */
Bits integer_resize(Emitter *out, Bits value, uint32_t width, bool is_signed);
static inline MirOperand integer_word(Emitter *out, Bits value, bool is_signed) {
    return integer_resize(out, value, 32, is_signed).low;
}

/* An opcode from `add` to `umax`, other than a shift, on two integers of one width. */
Bits integer_op(Emitter *out, uint32_t opcode, Bits a, Bits b);
static inline Bits integer_with(Emitter *out, uint32_t opcode, Bits a, uint64_t number) {
    return integer_op(out, opcode, a, integer_constant(number, a.width));
}

/* What is left by a `udiv` or an `sdiv`. */
Bits integer_remainder(Emitter *out, uint32_t opcode, Bits a, Bits b);

/* `count` is a b32 below the width. */
Bits integer_shift(Emitter *out, uint32_t opcode, Bits value, MirOperand count);

/* An opcode from `eq` to `ule`. */
MirOperand integer_compare(Emitter *out, uint32_t opcode, Bits a, Bits b);
MirOperand integer_is_zero(Emitter *out, Bits value);
MirOperand integer_is_negative(Emitter *out, Bits value);

Bits integer_select(Emitter *out, MirOperand condition, Bits yes, Bits no);
Bits integer_negate_if(Emitter *out, MirOperand condition, Bits value);
Bits integer_abs(Emitter *out, Bits value);
Bits integer_reverse(Emitter *out, Bits value);

/* Each gives a b32. The last two are the place of the highest and of the lowest 1, or -1 for zero. */
MirOperand integer_count_bits(Emitter *out, Bits value);
MirOperand integer_highest_bit(Emitter *out, Bits value);
MirOperand integer_lowest_bit(Emitter *out, Bits value);

/* The nearest value of another integer type. */
Bits integer_saturate(Emitter *out, Bits value, bool is_signed, uint32_t width, bool to_signed);

/* a + b or a - b, or the end of the range that it passes. */
Bits integer_add_saturated(Emitter *out, uint32_t opcode, Bits a, Bits b, bool is_signed);

#endif
