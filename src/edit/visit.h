/* What the passes that edit a module's IR share: going over every instruction, and changing annotations. */
#ifndef SPRY_EDIT_VISIT_H
#define SPRY_EDIT_VISIT_H

#include "ir/tree.h"

/* `function` is NULL for an instruction outside functions. */
typedef void Visitor(void *state, Function *function, Instruction *instruction);

/* Visits a function's definition, parameters, variables and tree, each before its uses. What the visitor
 * inserts after an instruction is visited too. */
void visit_function(Function *function, Visitor *visitor, void *state);

/* The same for the global sections, and then for every function. */
void visit_module(Module *module, Visitor *visitor, void *state);

/* Makes every use of a replaced instruction read its replacement, and takes it out of its list. */
void resolve_module(Module *module);

/* Takes every OpDecorate of this kind off an instruction. */
void remove_decoration(Module *module, Instruction *instruction, uint32_t decoration);

/* Adds a name or decoration, of which `operands`, the words after the target, are copied. */
void add_annotation(Module *module, Instruction *instruction, uint32_t opcode, const uint32_t *operands,
                    uint32_t count);

#endif
