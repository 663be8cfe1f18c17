/* Words to IR. */
#ifndef SPRY_IR_READ_H
#define SPRY_IR_READ_H

#include "ir/module.h"
#include "spirv/assembly.h"

/* Reads and checks a module, which keeps pointers into the binary. Bad input fails with its place. A module
 * that may be valid, but holds something that hides its ids or structure, gives NULL and a reason. */
Module *read_module(Context *context, const Binary *binary, Text *reason);

#endif
