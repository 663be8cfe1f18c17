/* Objects as text: their code, and counts of what is in it. docs/evergreen.md explains both. */
#ifndef SPRY_TARGET_R600_DISASSEMBLE_H
#define SPRY_TARGET_R600_DISASSEMBLE_H

#include "target/r600/object.h"

/* Appends every kernel's interface, clauses and bundles, and then the constants. */
void r600_disassemble(Context *context, const R600Object *object, Text *text);

/* Appends a table with a heading, a row for each kernel that can be decoded, and a total. */
void r600_print_statistics(Context *context, const R600Object *object, Text *text);

#endif
