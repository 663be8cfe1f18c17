/* What the checks of globals and of types share. A check returns NULL, or says what is wrong. */
#ifndef SPRY_IR_CHECK_OPERANDS_H
#define SPRY_IR_CHECK_OPERANDS_H

#include "ir/effect.h"
#include "ir/type.h"

static inline const char *require(bool condition, const char *complaint) {
    return condition ? NULL : complaint;
}

static inline bool is_type(const Instruction *instruction) {
    return is_type_opcode(instruction->opcode);
}

/* Whether it gives something to compute with. */
static inline bool is_datum(const Instruction *instruction) {
    return instruction->type && instruction->type->opcode != OpTypeVoid &&
           instruction->opcode != OpFunction && !is_internal_opcode(instruction->opcode);
}

static inline bool are_data(const Instruction *instruction, uint32_t first, uint32_t end) {
    for (uint32_t index = first; index < end; index++)
        if (is_value(instruction->operands[index]) && !is_datum(value_at(instruction, index)))
            return false;
    return true;
}

static inline const char *require_data(const Instruction *instruction, uint32_t first) {
    return require(are_data(instruction, first, instruction->count), "an operand is not a value");
}

static inline Instruction *type_at(const Instruction *instruction, uint32_t index) {
    return value_at(instruction, index)->type;
}

static inline bool is_number(const Instruction *type) {
    return type->opcode == OpTypeInt || type->opcode == OpTypeFloat;
}

/* Whether passes may take all the ids of an instruction for values. */
static inline bool is_operation(const Module *module, const Instruction *instruction) {
    /* The kinds are the common case, and effect_of would look at a division's operands, which are not checked
     * yet. */
    return is_kind(instruction->opcode,
                   KINDS_NUMERIC | KIND_COMPOSITE | KIND_MOVE | KIND_ATOMIC | KINDS_IMAGE) ||
           effect_of(module, instruction) != EFFECT_OPAQUE;
}

/* The type that the literals from operand `first` on select, or NULL. */
const Instruction *type_at_path(const Instruction *type, const Instruction *path, uint32_t first);

/* Whether the operands, which are values, are the result's members, one each. */
bool lists_members(const Instruction *composite);

/* Whether the one operand, which is a value, can be every member of the result. */
bool replicates_member(const Instruction *composite);

/* Checks a typed or untyped variable against its storage class and initializer. */
const char *check_variable_types(const Instruction *variable, bool is_local);

/* Checks an instruction of any extended set. */
const char *check_extended_types(const Instruction *instruction);

/* Checks an instruction that no pass looks into, which may name types, functions and strings too. */
const char *check_opaque_operands(const Instruction *instruction);

#endif
