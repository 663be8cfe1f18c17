/* What fold-consts is told about x86-64. */
#ifndef SPRY_TARGET_X86_CONSTANTS_H
#define SPRY_TARGET_X86_CONSTANTS_H

#include "mir/target.h"

extern const MirConstantRules x86_constant_rules;

#endif
