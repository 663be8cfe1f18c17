/* How the variables of one graphics stage meet those of the next. */
#ifndef SPRY_EDIT_LOCATIONS_H
#define SPRY_EDIT_LOCATIONS_H

#include "ir/module.h"

/* Whether an input or output is an array with an element for each vertex, whose index takes no location. */
bool is_per_vertex(uint32_t stage, const Instruction *variable);

/* How many locations a type takes; more than any device has if that is not known. */
uint32_t count_locations(Instruction *type);

#endif
