/* The shared passes themselves. Everyone else goes through run_mir_pass. */
#ifndef SPRY_CODEGEN_PASSES_H
#define SPRY_CODEGEN_PASSES_H

#include "codegen/codegen.h"

void mir_reuse_extensions(Codegen *codegen, MirFunction *function);
void mir_alias_inserts(Codegen *codegen, MirFunction *function);
void mir_hoist(Codegen *codegen, MirFunction *function);
void mir_schedule(Codegen *codegen, MirFunction *function);
void mir_coalesce(Codegen *codegen, MirFunction *function);
void mir_fold_constants(Codegen *codegen, MirFunction *function);

/* The plain ways out of SSA, for disabled passes. In the first, each tuple phi becomes copies, and each
 * insert a copy and an insert in place. The second does the same for the phis that remain. */
void mir_copy_tuples(Codegen *codegen, MirFunction *function);
void mir_copy_phis(Codegen *codegen, MirFunction *function);

/* Each counts those that are left, and changes nothing. */
void mir_keep_extensions(Codegen *codegen, MirFunction *function);
void mir_keep_constants(Codegen *codegen, MirFunction *function);

/* Two steps of mir_copy_tuples. The first leaves the form to the caller. The second makes an `insert` or
 * `extract` of a fixed sub-tuple a copy to or from a view, and leaves any other as it is. */
void mir_copy_tuple_phis(MirFunction *function);
void mir_copy_field(const MirFunction *function, MirInstruction *instruction);

/* Adds a copy to the counters of alias-inserts, if it is one of tuples. */
void mir_count_tuple_copy(Codegen *codegen, const MirFunction *function, const MirInstruction *copy);

/* Adds a function's phis and copies to the counters of what coalesce starts from. */
void mir_count_moves(Codegen *codegen, const MirFunction *function);

#endif
