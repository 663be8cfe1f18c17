/* A plain machine for trying the shared passes on text. It has only the shared opcodes, sixteen registers
 * whose low parts can be read, and tuples that are rows of registers. Nothing is compiled for it. */
#ifndef SPRY_TARGET_GENERIC_H
#define SPRY_TARGET_GENERIC_H

#include "mir/target.h"

extern const MirTarget generic_target;

#endif
