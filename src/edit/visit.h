/* What the passes that edit a module's IR share: going over every instruction, and changing annotations. */
#ifndef SPRY_EDIT_VISIT_H
#define SPRY_EDIT_VISIT_H

#include "edit/preamble.h"
#include "ir/tree.h"

/* `function` is NULL for an instruction outside functions. */
typedef void Visitor(void *state, Function *function, Instruction *instruction);

/* Visits a function's definition, parameters, variables and tree, each before its uses. What the visitor
 * inserts after an instruction is visited too. */
void visit_function(Function *function, Visitor *visitor, void *state);

/* The same for the global sections, and then for every function. */
void visit_module(Module *module, Visitor *visitor, void *state);

/* The same for a function and all that it calls or names, each once. */
void visit_call_tree(Module *module, Function *root, Visitor *visitor, void *state);

/* Makes every use of a replaced instruction read its replacement, and takes it out of its list. */
void resolve_module(Module *module);

/* Takes every OpDecorate of this kind off an instruction. */
void remove_decoration(Module *module, Instruction *instruction, uint32_t decoration);

/* Adds a name or decoration, of which `operands`, the words after the target, are copied. */
void add_annotation(Module *module, Instruction *instruction, uint32_t opcode, const uint32_t *operands,
                    uint32_t count);

/* Gives a struct the annotations of its members under their new indices, and drops those of the members whose
 * new index is UINT32_MAX. */
void renumber_member_annotations(Module *module, Instruction *structure, const uint32_t *indices,
                                 uint32_t count);

/* Adds to the end of an instruction's name, if it has one. */
void extend_name(Module *module, Instruction *instruction, const char *suffix);

/* A vector, matrix or array that is as long as `model`, of other members and without decorations. */
Instruction *derived_type(Module *module, const Instruction *model, const Instruction *member);

/* The type that an index of an access chain leads to. */
Instruction *indexed_member(const Instruction *type, const Instruction *index);

Instruction *unsigned_constant(Module *module, uint32_t value);

/* A new instruction of a function, with its effect, put after `place` and given its location. */
Instruction *add_after(Module *module, Instruction *place, uint32_t opcode, Instruction *type,
                       const Operand *operands, uint32_t count);

/* A new variable of a function, of this pointer type. */
Instruction *add_local(Module *module, Function *function, Instruction *type);

/* A new global variable, likewise. */
Instruction *add_global(Module *module, Instruction *type);

/* Puts a global variable, whose type has changed, after all other globals. */
void move_to_end(Module *module, Instruction *variable);

/* The same for all globals that have FLAG_MARKED, which they lose. */
void move_marked_to_end(Module *module);

#endif
