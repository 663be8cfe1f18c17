/* Turning an index that is chosen at run time into a switch over constants. */
#ifndef SPRY_EDIT_FIXED_INDICES_H
#define SPRY_EDIT_FIXED_INDICES_H

#include "edit/editor.h"

/* Whether the index at this operand of an access chain must become a constant. */
typedef bool IndexTest(const Instruction *chain, uint32_t position);

/* Makes all such indices constants, where their arrays have a known length. Types must be indexed. */
void fix_indices(Editor *editor, Module *module, IndexTest *must_be_constant);

#endif
