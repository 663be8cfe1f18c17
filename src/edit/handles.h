/* Handles: the values that Vulkan lets a shader take from a resource and use, but never store, pass or
 * choose. They are images, samplers, acceleration structures, and the pointers that stand for buffers. */
#ifndef SPRY_EDIT_HANDLES_H
#define SPRY_EDIT_HANDLES_H

#include "edit/visit.h"

/* Gives FLAG_PLAIN to handles and to what holds them, so that the optimizer treats them as any other value.
 */
void treat_handles_as_values(Module *module);

/* Whether a type is or holds a handle. This and all below need the call above, and indexed pointer types. */
bool holds_handle(const Instruction *type);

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

#endif
