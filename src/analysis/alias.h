/* Aliasing: which places may be one, and which never change. The answers are safe at any time, and sharper
 * once find_aliasing has read the buffers' decorations. */
#ifndef SPRY_ANALYSIS_ALIAS_H
#define SPRY_ANALYSIS_ALIAS_H

#include "ir/effect.h"

/* Gives FLAG_READ_ONLY and FLAG_RESTRICT to the buffers that have earned them. */
void find_aliasing(const Module *module);

/* Whether nothing can change what a pointer points at while the shader runs. */
bool is_read_only(Instruction *pointer);

/* The same, even if a buffer that is declared NonWritable is bound for writing too, to work in place. A read
 * may be put off past a write only then. */
static inline bool never_changes(Instruction *pointer) {
    const Instruction *const root = pointer_root(pointer);
    return is_read_only(pointer) &&
           (root->opcode != OpVariable || (root->flags & (FLAG_READ_ONLY | FLAG_RESTRICT)) != FLAG_READ_ONLY);
}

/* Whether `root` is a variable that nothing but this module's own code can read. */
bool is_internal(const Module *module, const Instruction *root);

/* Whether a store through one of two pointers certainly leaves alone what the other points at. */
bool are_apart(Instruction *left, Instruction *right);

#endif
