/* Folding rules, by opcode family.
 *
 * A rule looks at a new instruction whose operands are already folded. It returns NULL, or a value of the
 * very same type to stand for it, which it may build. It never needs more instructions than it makes unused,
 * and each one that it builds is simpler than the one it got, so that folding ends. */
#ifndef SPRY_OPT_FOLD_FOLD_H
#define SPRY_OPT_FOLD_FOLD_H

#include "ir/constant.h"
#include "ir/type.h"
#include "opt/builder.h"

/* Tries the evaluator and then the rules. It may also swap a commutative instruction's operands, to put a
 * constant on the right; those of floats only with fast math. */
Instruction *fold(Builder *builder, Instruction *instruction);

/* The constant that an instruction would give for these operands in place of its own, or NULL. For an
 * OpExtInst they are its arguments. */
Instruction *fold_to_constant(Optimizer *optimizer, const Instruction *instruction, const Operand *operands);

/* Evaluates the same way without making a constant. */
bool evaluate_instruction(const Optimizer *optimizer, const Instruction *instruction, const Datum *operands,
                          Datum *result);

/* The first operand that the evaluator takes. */
static inline uint32_t first_argument(const Instruction *instruction) {
    return instruction->opcode == OpExtInst ? FIRST_EXTENDED_ARGUMENT : 0;
}
enum { MOST_ARGUMENTS = 4 };

/* What may be done with a float instruction. */
typedef enum { FLOATS_EXACT, FLOATS_IDENTITIES, FLOATS_REASSOCIATE } FloatFreedom;
FloatFreedom float_freedom(const Optimizer *optimizer, const Instruction *instruction);

/* Whether a rule may look inside an operand: it has this opcode, and no decoration that would be lost. */
static inline bool is_plainly(const Instruction *value, uint32_t opcode) {
    return value->opcode == opcode && !(value->flags & (FLAG_DECORATED | FLAG_NON_UNIFORM));
}

/* A rule that builds on an operand's inputs calls this, so that they keep their precision if they had it. */
static inline void look_through(Builder *builder, const Instruction *operand) {
    if (!is_global(operand) && !(operand->flags & FLAG_RELAXED_PRECISION))
        builder->flags &= ~FLAG_RELAXED_PRECISION;
}

/* Whether every lane of a constant has these bits. */
static inline bool is_splat(const Instruction *value, uint64_t bits) {
    uint64_t actual;
    return splat_bits(value, &actual) && actual == bits;
}

/* The scalar in every lane of a constructed vector, or NULL. */
Instruction *splatted(const Instruction *vector);

/* The rules of each family. fold_composite has those for the composite opcodes that have no entry here. */
typedef Instruction *Rule(Builder *builder, Instruction *instruction);
Rule fold_integer, fold_conversion, fold_float, fold_glsl, fold_comparison, fold_logical, fold_select;
Rule fold_extract, fold_construct, fold_vector, fold_composite;

#endif
