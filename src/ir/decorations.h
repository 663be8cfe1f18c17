/* Which decorations carry over to a value that a pass makes or moves. This is the one place that says so.
 *
 *                      passed on by a phi,   rewritten by       run where the source
 *                      select or copy        a folding rule     did not run it
 *   NonUniform         must                  not rewritten      stays
 *   FPFastMathMode     must                  not rewritten (1)  stays
 *   RelaxedPrecision   must                  may (2)            stays
 *   NoContraction      must not              must               stays
 *   No*Wrap            must not              must not           must go
 *   Uniform, Alignment,
 *   MaxByteOffset      must not              not rewritten      must go
 *   FPRoundingMode     not passed on (3)     not rewritten      stays
 *   any other          must not              not rewritten      stays
 *
 * (1) In a kernel it is, since a value without the decoration is strict there.
 * (2) Only if all that the rule has looked through is relaxed too.
 * (3) In a shader, only stores may use such a conversion.
 *
 * A value that takes the place of a trip through memory has the precision of that memory, and the strictest
 * FPFastMathMode if the module has any. Two instructions are merged only if their decorations are equal. */
#ifndef SPRY_IR_DECORATIONS_H
#define SPRY_IR_DECORATIONS_H

#include "ir/module.h"

/* The decorations that are flags, and that a phi, a select or a copy takes from the value it passes on. */
enum { FLAGS_PASSED_ON = FLAG_RELAXED_PRECISION | FLAG_NON_UNIFORM };

/* FPFastMathMode None, as a list of one. Rules may rewrite what has this very list, and keep it. */
extern const Annotation strictest_mode;

/* A value's FPFastMathMode as a list of one, or NULL. */
const Annotation *mode_of(Module *module, const Instruction *value);

/* The FPFastMathMode for what takes the place of a trip through memory, or NULL. */
static inline const Annotation *mode_of_memory(const Module *module) {
    return module->features.has_float_modes && !module->features.kernel ? &strictest_mode : NULL;
}

/* Gives a new instruction a mode, unless that is NULL or its type holds no floats. */
void give_mode(Instruction *instruction, const Annotation *mode);
static inline void set_mode(Instruction *instruction, const Annotation *mode) {
    if (UNLIKELY(mode))
        give_mode(instruction, mode);
}

/* A phi, in no list, that passes on values like `model`. */
Instruction *new_phi_for(Module *module, const Instruction *model);

/* FLAG_RELAXED_PRECISION or 0: for a member of a type, and for what a pointer points at. */
uint16_t precision_of_member(const Module *module, const Instruction *type, uint32_t index);
uint16_t precision_of_memory(const Module *module, const Instruction *pointer);

/* Whether nothing but stores may use a value. */
static inline bool is_only_for_stores(const Instruction *value) {
    return (value->flags & FLAG_DECORATED) && find_decoration(value, DecorationFPRoundingMode);
}

/* Takes from an instruction what may be true only where it stood. */
void drop_assumptions(Module *module, Instruction *instruction);

#endif
