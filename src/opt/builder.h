/* Appends instructions to a list. Each goes through `emit`, which first tries to fold it and then looks for
 * an equal one that dominates it, so what comes back may be an existing value. */
#ifndef SPRY_OPT_BUILDER_H
#define SPRY_OPT_BUILDER_H

#include "ir/decorations.h"
#include "opt/optimizer.h"

typedef struct {
    Optimizer *optimizer;
    Module *module;
    bool folds;
    bool numbers;
    Instruction *tail;        /* new instructions go after this, and become it */
    const Location *location; /* for those that `build` makes */
    uint16_t flags;           /* likewise */
    const Annotation *mode;   /* likewise: their FPFastMathMode */
    uint32_t depth;           /* of rules that are building */
    uint32_t run;             /* changes wherever the set of active invocations may */
    ValueTable values;
    Instructions facts; /* conditions that have FLAG_KNOWN_TRUE or FLAG_KNOWN_FALSE */
} Builder;

/* How much the builder knows at some point. */
typedef struct {
    uint32_t values;
    uint32_t facts;
} Knowledge;

/* Appends an instruction as it is. */
static inline Instruction *append(Builder *builder, Instruction *instruction) {
    return builder->tail = insert_after(builder->tail, instruction);
}

/* Gives the value of a new instruction, whose effect is set, and appends it only if it must. */
Instruction *emit(Builder *builder, Instruction *instruction);

/* The same without folding, for an instruction whose result also depends on `epoch`. */
Instruction *emit_numbered(Builder *builder, Instruction *instruction, uint32_t epoch);

/* A new instruction with the builder's location and flags, ready to emit. */
Instruction *draft(const Builder *builder, uint32_t opcode, Instruction *type, const Operand *operands,
                   uint32_t count);

/* Draft and emit. */
Instruction *build(Builder *builder, uint32_t opcode, Instruction *type, const Operand *operands,
                   uint32_t count);
Instruction *build_unary(Builder *builder, uint32_t opcode, Instruction *type, const Instruction *value);
Instruction *build_binary(Builder *builder, uint32_t opcode, Instruction *type, const Instruction *left,
                          const Instruction *right);
Instruction *build_not(Builder *builder, const Instruction *condition);
Instruction *build_extract(Builder *builder, const Instruction *composite, uint32_t index);

/* An access chain from a typed pointer. Each step is a value, or a literal that stands for a constant. */
Instruction *build_chain(Builder *builder, Instruction *base, const Operand *steps, uint32_t count);

/* A load. Through a buffer reference it promises the alignment of its widest scalar, as Vulkan demands. */
Instruction *build_load(Builder *builder, const Instruction *pointer);

/* A value that can stand for `original`: a copy of it, if NonUniform would be lost otherwise. */
Instruction *keep_non_uniform(Builder *builder, const Instruction *original, Instruction *value);

/* Whether build_select can choose between values of this type in this module. */
bool is_selectable(const Module *module, Instruction *type);

/* A choice on a scalar condition. A struct, an array or a matrix is selected member by member. */
Instruction *build_select(Builder *builder, Instruction *condition, Instruction *if_true,
                          Instruction *if_false);

/* Notes that a condition, and what follows from it, has this value until that is forgotten. */
void learn(Builder *builder, Instruction *condition, bool value);

/* Whether a scalar condition is constant or learnt, and if so its value. */
bool is_decided(const Instruction *condition, bool *value);

/* Forgets the values and facts that came after a point, on leaving the code that they dominate. */
static inline Knowledge knowledge(const Builder *builder) {
    return (Knowledge){builder->values.entries.count, builder->facts.count};
}
void forget(Builder *builder, Knowledge kept);

#endif
