/* What a module calls things, and where it says they are from. */
#ifndef SPRY_IR_NAMES_H
#define SPRY_IR_NAMES_H

#include "ir/module.h"

enum { ENTRY_POINT_MODEL, ENTRY_POINT_FUNCTION, ENTRY_POINT_NAME };

/* A copy of an instruction's OpName, or NULL if it has none or an empty one. */
const char *given_name(Context *context, const Instruction *instruction);

/* The OpName of a variable, or else that of the block it holds, or NULL. */
const char *variable_name(Context *context, const Instruction *variable);

/* The OpString that names a location's file, and its line; NULL if the location is NULL or has neither. */
const Instruction *source_line(const Location *location, uint32_t *line);

#endif
