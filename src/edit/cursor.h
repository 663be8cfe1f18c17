/* Writing new code into a function, one instruction after another. */
#ifndef SPRY_EDIT_CURSOR_H
#define SPRY_EDIT_CURSOR_H

#include "edit/visit.h"

typedef struct {
    Module *module;
    Instruction *place;       /* what the next instruction will follow */
    const Location *location; /* that it will have */
    uint16_t flags;           /* the decorations that it will have, if it has a type */
} Cursor;

/* A cursor after a value in a block, or after all the phis that it stands among. */
Cursor cursor_after(Module *module, Instruction *value);

/* `at` is just before the instruction, with its location and no flags. Nothing may be put before a phi. */
typedef void Rewriter(void *state, Cursor *at, Instruction *instruction);

/* Visits each function's tree, without what is put at the cursors, and then resolves the module. */
void rewrite_module(Module *module, Rewriter *rewriter, void *state);

/* Puts an instruction that is in no list, as it is but for its effect. */
Instruction *put_instruction(Cursor *at, Instruction *instruction);

Instruction *put_operands(Cursor *at, uint32_t opcode, Instruction *type, const Operand *operands,
                          uint32_t count);

/* The parts of PUT and PUT_GLSL, whose lists end with NULL. */
Instruction *put_values(Cursor *at, uint32_t opcode, Instruction *type, const Instruction *const *values);
Instruction *put_glsl(Cursor *at, uint32_t number, Instruction *type, const Instruction *const *values);

/* An instruction, or one of GLSL.std.450, whose operands are all values. */
#define PUT(at, opcode, type, ...) put_values(at, opcode, type, (const Instruction *[]){__VA_ARGS__, NULL})
#define PUT_GLSL(at, number, type, ...) put_glsl(at, number, type, (const Instruction *[]){__VA_ARGS__, NULL})

Instruction *put_load(Cursor *at, const Instruction *pointer);
Instruction *put_extract(Cursor *at, const Instruction *composite, uint32_t index);

/* Replaces an OpCopyMemory that has no memory operands by a load and a store. */
void put_copy_as_accesses(Cursor *at, Instruction *copy);

/* A choice between scalars or vectors by one bool, in a form that every version of SPIR-V has. */
Instruction *put_select(Cursor *at, const Instruction *condition, const Instruction *then,
                        const Instruction *otherwise);

/* A scalar, vector or matrix with numbers of another width. Integers keep their sign. */
Instruction *put_resized(Cursor *at, Instruction *value, uint32_t width);

/* The type that such a value has. Types must be indexed. */
Instruction *resized_type(Module *module, Instruction *type, uint32_t width);

#endif
