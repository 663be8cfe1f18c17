/* Handles: the values that Vulkan lets a shader take from a resource and use, but never store, pass or
 * choose. They are images, samplers, acceleration structures, and the pointers that stand for buffers. */
#ifndef SPRY_EDIT_HANDLE_TYPES_H
#define SPRY_EDIT_HANDLE_TYPES_H

#include "ir/module.h"

/* Gives FLAG_PLAIN to handles and to what holds them, so that the optimizer treats them as any other value.
 */
void treat_handles_as_values(Module *module);

/* Whether a type is or holds a handle. It needs the call above. */
bool holds_handle(const Instruction *type);

#endif
