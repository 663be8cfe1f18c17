/* Checks of the IR: those that guard the passes against bad input, and those that guard users against the
 * passes. Each returns NULL, or a static string that says what is wrong. */
#ifndef SPRY_IR_VERIFY_H
#define SPRY_IR_VERIFY_H

#include "ir/module.h"

/* An address for marking instructions in `data`. It is new and odd, so no stale link can equal it. */
static inline void *new_stamp(const Module *module) {
    return (char *)allocate(module->context, 2) + 1;
}

/* Checks one instruction outside functions, just after it is read. Its operands match the grammar. Those
 * that are defined later are still IrForward, and have FLAG_PLAIN if OpTypeForwardPointer declared them. */
const char *check_global(const Module *module, const Instruction *instruction);

/* Checks the types of one instruction in `function`, as far as any pass or fold relies on them. Its
 * operands match the grammar and are all defined. It is an OpFunction, a parameter, a variable, a
 * return, or anything that can stand in a block except phis, branches, regions and exits. */
const char *check_types(const Module *module, const Function *function, const Instruction *instruction);

/* What becomes of a debug instruction with an operand that does not dominate it. Compilers do write such. */
typedef enum { STRAY_DEBUG_DROPPED, STRAY_DEBUG_BLAMED } StrayDebug;

/* Checks that every operand in a function's tree is global, or is defined in the function at a place that
 * dominates the use. Sets `culprit` to the user at fault. Uses `number` and `link` of local instructions. */
const char *check_dominance(const Module *module, const Function *function, StrayDebug stray_debug,
                            const Instruction **culprit);

/* Checks all that tree.h promises, dominance and types, in every function. Fails with
 * SPRY_INTERNAL_ERROR and a message that names `pass`. */
void verify_module(const Module *module, const char *pass);

#endif
