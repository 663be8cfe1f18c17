/* Structs and arrays are joined member by member. */
#ifndef SPRY_IR_SPLIT_PHIS_H
#define SPRY_IR_SPLIT_PHIS_H

#include "ir/type.h"

/* Whether split_phis would split a phi of this type. */
static inline bool is_joined_by_members(const Module *module, const Instruction *type) {
    return is_aggregate(type) && module->features.structured && is_plain(type) &&
           count_leaves(type, MOST_LEAVES) <= MOST_LEAVES;
}

/* Replaces each such phi by one for each of its leaves, and a construct. Edges need chaining afterwards. */
void split_phis(Module *module, Function *function);

#endif
