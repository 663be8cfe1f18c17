/* Lowering: from an entry point in the IR to machine IR with only the shared opcodes.
 *
 * The result is in SSA, with every call inlined, and nothing in it is dead. Its shape is what the targets
 * build on:
 *
 * - The graph is reducible, every block is reachable, and the layout is a topological order but for back
 * edges.
 * - One block returns, and it is the last. There is none if the function cannot end.
 * - Each successor of a `branch` has no other predecessor, and is in the same loop.
 * - A loop is that of the source: it also holds the blocks that end by breaking out of it. Its header has two
 *   predecessors, both ending in `jump`: first the way in, from the loop around it, then the back edge.
 * - A value that is defined in a loop is read outside it only by phis, on edges that leave it. */
#ifndef SPRY_CODEGEN_LOWER_LOWER_H
#define SPRY_CODEGEN_LOWER_LOWER_H

#include "codegen/interface.h"
#include "ir/module.h"

/* Lowers an OpEntryPoint of a module whose spec constants are frozen, and fills in `interface`. A kernel's
 * local size, if it is known, is the caller's to put there first. What the target cannot do fails by name. */
MirFunction *lower_entry_point(Module *module, const Instruction *entry_point, const MirTarget *target,
                               spry_float_mode float_mode, MirInterface *interface);

#endif
