/* Small transformations that lowering and selection lean on, so that they can be simple. Each calls
 * mir_begin_work itself. */
#ifndef SPRY_CODEGEN_CLEANUP_H
#define SPRY_CODEGEN_CLEANUP_H

#include "mir/mir.h"

/* Puts the `count` registers of `variables`, each of which is written whole any number of times, into SSA. It
 * adds only phis that are live and have two distinct sources. A `copy` of a whole register to a variable
 * disappears. Where a variable is unwritten or `undef`, a phi's source is MIR_NONE and any other is an
 * `undef`. */
void mir_construct_ssa(MirFunction *function, const MirOperand *variables, uint32_t count);

/* In SSA: replaces each pure or invariant instruction by an equal one that dominates it, and a target's load
 * by a recent one that sees the same memory. Copies of whole registers go too, and phis of one value that is
 * defined in their own loop or one around it. It keeps a value from being read outside its loop if it was not
 * before. Extensions are left to reuse-ext, and `constant` to fold-consts. */
void mir_number_values(MirFunction *function);

/* In SSA: removes what no effect or terminator depends on, cycles of phis too. */
void mir_remove_dead_code(MirFunction *function);

/* By register: how many sources name it, without those of debug values. */
uint32_t *mir_count_reads(const MirFunction *function);

/* In SSA: drops blocks that cannot be reached, and joins a block to its only predecessor where that ends in a
 * `jump` and is in the same loop. */
void mir_join_blocks(MirFunction *function);

#endif
