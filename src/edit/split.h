/* Replacing variables of a struct or array type by a variable for each member. */
#ifndef SPRY_EDIT_SPLIT_H
#define SPRY_EDIT_SPLIT_H

#include "edit/visit.h"

typedef struct {
    Module *module;
    /* Whether a variable, which is an OpVariable, is to be split. */
    bool (*chooses)(const Instruction *variable);
    /* Gives a new part its decorations. May be NULL. */
    void (*decorate)(Module *module, const Instruction *whole, uint32_t index, Instruction *part);
    const char *obstacle; /* set if a chosen variable had to stay whole */
    bool has_loaded_all;  /* set if a load of a whole variable became loads of all its parts */
} Splitter;

/* Splits the chosen variables by one level, and says whether there were any. A part is made only if it is
 * used, or an entry point lists the whole. Types must be indexed. */
bool split_variables(Splitter *splitter);

/* Makes the global debug instructions that describe a replaced variable describe none. */
void forget_descriptions(Module *module);

#endif
