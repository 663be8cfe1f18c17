/* From what one invocation does to what a workgroup does, in vectors of any number of lanes. */
#ifndef SPRY_CODEGEN_SIMD_VECTORIZE_H
#define SPRY_CODEGEN_SIMD_VECTORIZE_H

#include "codegen/interface.h"
#include "codegen/simd/builder.h"

typedef struct {
    /* In SSA, with the opcodes of opcodes.h, no tuples and nothing dead. Its layout is a topological order
     * but for back edges, cold blocks included; its loops are marked; and it may have critical edges. */
    MirFunction *function;
    uint32_t group_size; /* the invocations of a lane group */
} Vectorized;

/* Takes lowered code that has been through alias-inserts, and whose local size is known. A subgroup of its
 * target is one vector or several. With `unchecked`, active lanes are trusted to stay within their buffers.
 * `assumptions` is NULL where the code must suit any dispatch. */
Vectorized simd_vectorize(MirFunction *lowered, const MirInterface *interface, const SimdMachine *machine,
                          bool unchecked, MirAssumptions *assumptions);

#endif
