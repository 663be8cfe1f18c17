/* Dot products of four bytes, for a target that has `byte_products`. */
#ifndef SPRY_CODEGEN_LOWER_DOT_H
#define SPRY_CODEGEN_LOWER_DOT_H

#include "codegen/lower/emit.h"

/* The exact dot product of the bytes of two words. */
MirOperand dot_bytes(Emitter *out, MirOperand left, bool is_left_signed, MirOperand right,
                     bool is_right_signed);

/* An `add` or a `mul` of such products in fewer instructions, or MIR_NONE. */
MirOperand fold_dots(Emitter *out, uint32_t opcode, MirOperand a, MirOperand b);

#endif
