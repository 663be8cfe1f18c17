/* Avoids the forms that optimizing can make, front ends never write, and validators or translators refuse. */
#ifndef SPRY_IR_TRANSLATABLE_H
#define SPRY_IR_TRANSLATABLE_H

#include "ir/effect.h"
#include "ir/type.h"

/* The position of an access chain's first constant index that is out of range, or 0. */
uint32_t find_stray_index(const Instruction *chain);

/* Whether make_translatable may have to act on an instruction. Undefined pointers are the module's matter. */
static inline bool may_be_untranslatable(const Instruction *instruction) {
    if (instruction->opcode == OpCompositeConstruct)
        return !has_shape(instruction->type);
    return is_access_chain(instruction) && find_stray_index(instruction);
}

/* Rewrites a shader's function, and gives FLAG_MARKED to the constructs that must be written as inserts. */
void make_translatable(Module *module, Function *function);

#endif
