/* Checking that machine IR keeps the rules of its form. */
#ifndef SPRY_MIR_VERIFY_H
#define SPRY_MIR_VERIFY_H

#include "mir/mir.h"

typedef struct {
    const char *cause; /* NULL if all is well */
    const MirBlock *block;
    const MirInstruction *instruction; /* or NULL */
} MirFault;

/* The first broken rule. It changes nothing. */
MirFault mir_find_fault(const MirFunction *function);

/* Fails with an internal error at a broken rule. `step` names what ran last. */
void mir_verify(const MirFunction *function, const char *step);

#endif
