/* What instructions do besides giving a result, and what pointers point at. */
#ifndef SPRY_IR_EFFECT_H
#define SPRY_IR_EFFECT_H

#include "ir/module.h"

/* The effect of an instruction in a function, given its operands as they are now. */
Effect effect_of(const Module *module, const Instruction *instruction);

static inline bool is_access_chain(const Instruction *instruction) {
    return instruction->opcode == OpAccessChain || instruction->opcode == OpInBoundsAccessChain;
}

/* What a typed or untyped variable starts as, or NULL. */
static inline Instruction *initializer_of(const Instruction *variable) {
    const uint32_t place = variable->opcode == OpVariable ? 1 : 2;
    return variable->count > place ? value_at(variable, place) : NULL;
}

/* The pointer from which access chains and copies derive this one: a variable, at best. */
static inline Instruction *pointer_root(Instruction *pointer) {
    while (is_access_chain(pointer) || pointer->opcode == OpCopyObject)
        pointer = value_at(pointer, 0);
    return pointer;
}

/* Whether each index of an access chain is a constant in range. */
bool has_constant_path(const Instruction *chain);

/* Whether each index on the way from a variable to this pointer is a constant in range. */
bool has_constant_address(const Instruction *pointer);

/* Whether a load through this pointer cannot fault or leave its object, wherever it runs. That is never so
 * through a descriptor, which may be unbound, or bound shorter than its block. */
bool is_always_readable(const Module *module, Instruction *pointer);

/* Whether an instruction may run where the source did not run it, after drop_assumptions. */
bool may_speculate(const Module *module, const Instruction *instruction);

#endif
