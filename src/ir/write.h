/* IR to words. */
#ifndef SPRY_IR_WRITE_H
#define SPRY_IR_WRITE_H

#include "ir/module.h"

/* Rewrites the exits that SPIR-V's structured control flow forbids and what the next tool would refuse,
 * and chains every label's edges. Returns false, leaving the function unusable, if that would take a phi of a
 * type that allows none. */
bool legalize(Module *module, Function *function);

/* Passes each value that is used outside its block's subtree through phis, so that adding an exit to a label
 * cannot break dominance. Edges must be chained. */
void close_regions(Module *module, Function *function);

/* The same, but only for the values that leave a loop which has the Unroll hint, or FLAG_MARKED. */
void close_hinted_loops(Module *module, Function *function);
void close_marked_loops(Module *module, Function *function);

/* Writes the globals and functions that have FLAG_KEEP, and all that they use, with fresh ids. Returns false
 * if a function cannot be legalized. */
bool write_module(Module *module, Words *output);

#endif
