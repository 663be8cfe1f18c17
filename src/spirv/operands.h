/* The grammar in full detail, for those who read and write words: names, and what each operand is. */
#ifndef SPRY_SPIRV_OPERANDS_H
#define SPRY_SPIRV_OPERANDS_H

#include <stddef.h>

#include "spirv/generated/groups.h"
#include "spirv/grammar.h"

typedef enum {
    OPERAND_END,
    OPERAND_ID,
    OPERAND_INTEGER, /* 32 bits, unsigned */
    OPERAND_FLOAT,   /* 32 bits */
    OPERAND_STRING,
    OPERAND_CONSTANT, /* a number of the result's type */
    OPERAND_CASE,     /* a number of the selector's type */
    OPERAND_EXTENDED, /* an extended instruction, which its operands follow */
    OPERAND_OPCODE,   /* OpSpecConstantOp's operation, which its operands follow */
    OPERAND_ENUM,     /* an enumerant, which its parameters follow */
    OPERAND_MASK      /* enumerants ored together, which their parameters follow, lowest bit first */
} OperandKind;

/* A pair repeats as a whole. */
typedef enum { ONCE, OPTIONAL, REPEATED, PAIR_FIRST, PAIR_SECOND } Quantifier;

/* A group is a list of names: the opcodes, an enumeration or an extended set. */
enum { OPCODE_GROUP = 0 };

typedef struct {
    uint8_t kind;       /* an OperandKind */
    uint8_t quantifier; /* a Quantifier */
    uint8_t group;      /* of an enumerant or a mask */
} OperandRule;

/* A member of a group. */
typedef struct {
    uint32_t value;
    uint32_t name : 20;
    uint32_t operands : 12;
} Entry;

/* The operands that an instruction may still have, as a stack of lists: one for the instruction, a few
 * for what it nests, and one for each bit of a mask. */
typedef struct {
    const OperandRule *lists[40];
    uint32_t depth;
} OperandWalk;

/* Such as "StorageClass". */
const char *group_name(uint32_t group);

/* The reverse, for a name that the core grammar has. */
uint32_t group_named(const char *name);

/* These return NULL for what the grammar lacks. A name may be an alias, and needs no NUL. */
const Entry *entry_with_value(uint32_t group, uint32_t value);
const Entry *entry_with_name(uint32_t group, const char *name, size_t size);
const Entry *extended_entry_with_value(ExtendedSet set, uint32_t value);
const Entry *extended_entry_with_name(ExtendedSet set, const char *name, size_t size);

const char *entry_name(const Entry *entry);

/* What a module must have to use an entry: one of the capabilities, if there are any; and one of the versions
 * or else one of the extensions. For a capability, `capabilities` are those that it implies. */
typedef struct {
    const uint16_t *capabilities;
    const uint16_t *extensions;
    uint8_t capability_count;
    uint8_t extension_count;
    uint8_t first_version; /* the minor number; ANY_NUMBER if no version has it */
    uint8_t last_version;
} EntryNeeds;

EntryNeeds entry_needs(const Entry *entry);

/* The grammar's extensions are numbered from 0. */
enum { UNKNOWN_EXTENSION = 255 };
uint32_t extension_named(const char *name);
const char *extension_name(uint32_t extension);

/* An instruction's operands after its type and result, or an enumerant's parameters, up to OPERAND_END. */
const OperandRule *entry_operands(const Entry *entry);

/* Starts at the first operand after the type and the result. */
void walk_start(OperandWalk *walk, const Entry *instruction);

/* Takes the rule for the next operand, which is OPERAND_END when there can be no more. */
OperandRule walk_next(OperandWalk *walk);

/* Given the first word of the operand just taken, expects whatever that brings with it. Returns false
 * if the grammar cannot tell what that is. */
bool walk_enter(OperandWalk *walk, OperandRule rule, ExtendedSet set, uint32_t word);

/* Whether the instruction is complete without further operands. */
bool walk_can_end(const OperandWalk *walk);

/* The number of words in the string at `words`; 0 if it has no end within `count`. */
static inline uint32_t string_word_count(const uint32_t *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const bool has_zero_byte = (words[i] - 0x01010101U) & ~words[i] & 0x80808080U;
        if (has_zero_byte)
            return i + 1;
    }
    return 0;
}

#endif
