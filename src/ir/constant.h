/* Reading and making constants. Equal ones are the same instruction, save that OpConstantNull is distinct
 * from the zeros it stands for. */
#ifndef SPRY_IR_CONSTANT_H
#define SPRY_IR_CONSTANT_H

#include "base/number.h"
#include "ir/evaluate.h"
#include "ir/module.h"

/* The bits of a scalar constant, zero above its width. */
static inline uint64_t constant_bits(const Instruction *constant) {
    if (constant->opcode != OpConstant)
        return constant->opcode == OpConstantTrue;
    const uint32_t width = literal_at(constant->type, 0);
    if (LIKELY(width == 32))
        return literal_at(constant, 0);
    const uint64_t high = constant->count > 1 ? literal_at(constant, 1) : 0;
    return (literal_at(constant, 0) | high << 32) & width_mask(width < 64 ? width : 64);
}

/* The value of an integer constant that can index a composite. False for anything else. */
static inline bool constant_index(const Instruction *value, uint32_t *index) {
    if (!is_constant(value) || value->type->opcode != OpTypeInt)
        return false;
    const uint64_t bits = constant_bits(value);
    const uint32_t width = literal_at(value->type, 0);
    *index = (uint32_t)bits;
    /* Indices are signed. */
    return bits >> (width < 32 ? width - 1 : 31) == 0;
}

/* The bits that all lanes of a scalar or vector constant share. False for anything else. */
bool constant_splat_bits(const Instruction *value, uint64_t *bits);
static inline bool splat_bits(const Instruction *value, uint64_t *bits) {
    return is_constant(value) && constant_splat_bits(value, bits);
}

/* The lanes of a scalar, vector or matrix constant. False for anything else. */
bool constant_datum(const Instruction *value, Datum *datum);

/* Member `index` of a global composite, which has that member; NULL where that is not known. */
Instruction *constant_member(Module *module, const Instruction *composite, uint32_t index);

/* A number of up to 64 bits as SPIR-V spells it: a narrow signed integer is sign-extended. */
uint64_t widen_literal(const Instruction *type, uint64_t bits);

/* A scalar, or a vector with the same bits in each lane. */
Instruction *splat_constant(Module *module, Instruction *type, uint64_t bits);
Instruction *bool_constant(Module *module, bool value);

/* A scalar, vector or matrix from its lanes. */
Instruction *datum_constant(Module *module, Instruction *type, const uint64_t *lanes);

/* A composite whose members are all constants. */
Instruction *composite_constant(Module *module, Instruction *type, Operand *members, uint32_t count);

/* The undefined value of a plain type. */
Instruction *undefined_value(Module *module, Instruction *type);

#endif
