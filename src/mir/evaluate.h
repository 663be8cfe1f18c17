/* What the shared opcodes make of constant integers. */
#ifndef SPRY_MIR_EVALUATE_H
#define SPRY_MIR_EVALUATE_H

#include "mir/mir.h"

/* An immediate; or none for an opcode that is not arithmetic on one or two words. */
MirOperand evaluate_integers(uint32_t opcode, uint32_t a, uint32_t b);

#endif
