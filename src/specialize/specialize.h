/* Giving specialization constants their values. */
#ifndef SPRY_SPECIALIZE_SPECIALIZE_H
#define SPRY_SPECIALIZE_SPECIALIZE_H

#include "ir/module.h"
#include "ir/spec_value.h"

/* Turns the spec constants that `values` name into plain constants, and with `freeze_rest` all others too, at
 * their defaults. Then folds the composites and operations that no longer depend on any, which settles array
 * lengths and workgroup sizes. The last value for an id counts, and an id that the module lacks is ignored.
 * Fails with SPRY_INVALID_OPTION if the values make the module invalid, as an array's length of 0 does. */
void specialize_module(Module *module, const SpecValue *values, uint32_t count, bool freeze_rest);

#endif
