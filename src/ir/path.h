/* Paths into a variable: the indices of the access chains that lead to a pointer, as one list of steps. A
 * step is a literal, as in OpCompositeExtract, or else the value of an index that only the run will tell. */
#ifndef SPRY_IR_PATH_H
#define SPRY_IR_PATH_H

#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"

static inline Operand step_for(Operand index) {
    uint32_t literal;
    return is_value(index) && constant_index(as_value(index), &literal) ? literal_operand(literal) : index;
}

/* Whether a pointer is its first operand, after a step for each further one. */
static inline bool is_derived_pointer(const Instruction *pointer) {
    return is_access_chain(pointer) || pointer->opcode == OpCopyObject;
}

/* The number of steps to a pointer. */
static inline uint32_t count_steps(const Instruction *pointer) {
    uint32_t count = 0;
    for (; is_derived_pointer(pointer); pointer = value_at(pointer, 0))
        count += pointer->count - 1U;
    return count;
}

/* Writes those steps just before `end`, and returns its pointer_root. */
static inline Instruction *list_steps(Instruction *pointer, Operand *end) {
    for (; is_derived_pointer(pointer); pointer = value_at(pointer, 0))
        for (uint32_t position = pointer->count; --position;)
            *--end = step_for(pointer->operands[position]);
    return pointer;
}

/* How many leaves of an aggregate come before one of its members. `most` is as for count_leaves. */
static inline uint32_t leaves_before_member(const Instruction *type, uint32_t index, uint32_t most) {
    if (type->opcode == OpTypeArray)
        return index * count_leaves(value_at(type, 0), most);
    uint32_t count = 0;
    for (uint32_t member = 0; member < index; member++)
        count += count_leaves(value_at(type, member), most);
    return count;
}

enum { MOST_PATH_STEPS = 16 };

/* A path that is short enough to be kept by value. */
typedef struct {
    Instruction *root;
    uint32_t length;
    Operand steps[MOST_PATH_STEPS];
} Path;

/* These two are false if the path would be too long. */
bool find_path(Instruction *pointer, Path *path);
bool extend_path(Path *path, const Operand *indices, uint32_t count);

bool same_path(const Path *left, const Path *right);

/* The type that a step leads to, or NULL if there is no such member. */
static inline Instruction *type_after_step(const Instruction *type, Operand step) {
    return member_type(type, is_value(step) ? 0 : as_literal(step));
}

/* The same for a whole path. */
Instruction *type_at_end(const Path *path);

#endif
