/* What fold-consts is told about Evergreen. */
#ifndef SPRY_TARGET_R600_CONSTANTS_H
#define SPRY_TARGET_R600_CONSTANTS_H

#include "mir/target.h"

extern const MirConstantRules r600_constant_rules;

#endif
