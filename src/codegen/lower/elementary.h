/* The elementary functions on reals: inline for floats, and through the C library. */
#ifndef SPRY_CODEGEN_LOWER_ELEMENTARY_H
#define SPRY_CODEGEN_LOWER_ELEMENTARY_H

#include "codegen/lower/real.h"

typedef enum { BASE_2, BASE_E, BASE_10 } Base;

/* ---- For floats, within OpenCL's limits on every input ---- */

MirOperand inline_exp(Emitter *out, MirOperand x, Base base);

/* Without `keeps_denormals` a denormal counts as zero. */
MirOperand inline_log(Emitter *out, MirOperand x, Base base, bool keeps_denormals);

/* The sine or the cosine, within OpenCL's limit up to LARGEST_INLINE_ANGLE, and always within [-1, 1]. */
enum { LARGEST_INLINE_ANGLE = 1 << 16 };
MirOperand inline_sine(Emitter *out, MirOperand x, bool is_cosine);

/* ---- For floats, within Vulkan's limits ---- */

/* What the `exp2` opcode is spelled as. */
MirOperand quick_exp2(Emitter *out, MirOperand x);

/* An instruction of GLSL.std.450 from Sin to Log2. `y` counts only for Atan2 and Pow. */
MirOperand quick_function(Emitter *out, uint32_t number, MirOperand x, MirOperand y);

/* ---- The C library ---- */

/* A call in double precision, whose result is a double. `y` is MIR_NONE for a function of one argument. */
MirOperand call_library(Emitter *out, MirImport import, MirOperand x, MirOperand y);
#define LIBRARY_FUNCTION(function) \
    { #function, (void (*)(void))(function) }

#endif
