/* The steps that take handles out of locals, structs and phis. All need treat_handles_as_values, and indexed
 * types. */
#ifndef SPRY_LEGALIZE_HANDLES_H
#define SPRY_LEGALIZE_HANDLES_H

#include "edit/editor.h"
#include "edit/handle_types.h"
#include "edit/visit.h"

/* Whether this is a Function or Private variable that holds one. */
bool is_handle_variable(const Instruction *variable);

/* Passes the structs with handles that meet after a region through a variable, which can be split. */
void demote_struct_phis(Module *module);

/* Replaces each variable that only ever holds a copy of one array of resources by that array. */
bool forward_resource_copies(Module *module);

/* Marks for unrolling the loops that index a variable of handles. Says whether there were any. */
bool hint_unrolling(Module *module);

/* Takes each handle from its resource again where it is used, if it would otherwise go through a phi or come
 * out of a loaded array. Leaves dead code. */
void reload_handles(Module *module);

/* Fails if a resource is still kept in a variable, chosen or returned. */
ModuleEdit refuse_leftovers;

#endif
