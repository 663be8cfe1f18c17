/* The one record of the IR. Types, constants, values and control flow are all instructions, with SPIR-V's
 * own opcodes and operand order; an operand that is an id in SPIR-V points at the instruction itself.
 * Control flow has a few opcodes of its own, which tree.h describes. */
#ifndef SPRY_IR_INSTRUCTION_H
#define SPRY_IR_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"
#include "ir/opcodes.h"

typedef struct Instruction Instruction;
typedef VECTOR(Instruction *) Instructions;

/* Opcodes that exist only in the IR. */
enum {
    IrIf = 0xFF00,
    IrSwitch,
    IrLoop,
    IrScope,
    IrBlock,
    IrExit,
    IrReplaced, /* its uses are to read `link` instead */
    IrForward   /* while reading: an id that is used but not yet defined */
};
static inline bool is_internal_opcode(uint32_t opcode) {
    return (opcode & IrIf) == IrIf;
}

typedef enum {
    /* Decorations that are held as flags alone. */
    FLAG_RELAXED_PRECISION = 1 << 0,
    FLAG_NO_CONTRACTION = 1 << 1,
    FLAG_NON_UNIFORM = 1 << 2,
    FLAG_NO_SIGNED_WRAP = 1 << 3,
    FLAG_NO_UNSIGNED_WRAP = 1 << 4,

    FLAG_DECORATED = 1 << 5,   /* `annotations` holds a decoration, and not just names */
    FLAG_VOLATILE = 1 << 6,    /* a variable, parameter or type with a Volatile or Coherent part */
    FLAG_GLOBAL = 1 << 7,      /* defined outside functions */
    FLAG_CONSTANT = 1 << 8,    /* its value is known in full: not a spec constant, and not undefined */
    FLAG_KEEP = 1 << 9,        /* a global that is written even if nothing uses it */
    FLAG_PLAIN = 1 << 10,      /* a type of which there may be phis and undefined values */
    FLAG_JOINED = 1 << 11,     /* a block that only exits lead to */
    FLAG_DEFAULT = 1 << 12,    /* a switch's default block */
    FLAG_MARKED = 1 << 13,     /* free for the running pass */
    FLAG_KNOWN_TRUE = 1 << 14, /* a condition, in the code that the builder is at */
    FLAG_KNOWN_FALSE = 1 << 15,

    FLAG_SHAPED = FLAG_JOINED, /* a type for which shape_of succeeds */
    FLAG_BLOCK = FLAG_DEFAULT, /* a struct that is a Block; its annotations say so too, among its members' */
    FLAG_READ_ONLY = FLAG_PLAIN, /* a storage buffer that nothing writes, by the analysis of aliasing */
    FLAG_RESTRICT = FLAG_JOINED, /* one that no other binding overlaps, likewise */

    FLAGS_KNOWN = FLAG_KNOWN_TRUE | FLAG_KNOWN_FALSE,
    FLAGS_NO_WRAP = FLAG_NO_SIGNED_WRAP | FLAG_NO_UNSIGNED_WRAP,
    FLAGS_DECORATIONS =
        FLAG_RELAXED_PRECISION | FLAG_NO_CONTRACTION | FLAG_NON_UNIFORM | FLAGS_NO_WRAP | FLAG_DECORATED
} InstructionFlag;

/* Of an instruction without a type or a result. The writer checks the others. */
enum { MOST_OPERANDS = 0xFFFF - 1 };

/* An instruction's address, or a literal word shifted left over a set bit. */
typedef struct {
    uint64_t bits;
} Operand;

typedef VECTOR(Operand) Operands;

/* A name or decoration. Lists hold the latest first, are shared between copies of an instruction, and never
 * change. */
typedef struct Annotation {
    const struct Annotation *next;
    const uint32_t *operands; /* the input's words after the target */
    uint16_t count;
    uint16_t opcode;
} Annotation;

/* The operands of an annotation are ids of the input from this one on. */
static inline uint32_t first_annotation_id(uint32_t opcode) {
    return opcode == OpDecorateId ? 1 : opcode == OpMemberDecorateIdEXT ? 2 : UINT32_MAX;
}

/* The debug instructions in force at an instruction. Any may be NULL. */
typedef struct {
    Instruction *line;       /* OpLine */
    Instruction *debug_line; /* DebugLine */
    Instruction *scope;      /* DebugScope */
} Location;

/* What most passes read comes last, next to the operands, which usually follow the record. */
struct Instruction {
    const Annotation *annotations;
    const Location *location;
    uint16_t opcode;
    uint16_t count;  /* of operands */
    uint16_t flags;  /* InstructionFlag */
    uint8_t effect;  /* Effect */
    uint8_t set;     /* the ExtendedSet of an OpExtInst or OpExtInstImport */
    uint32_t order;  /* unique, and larger for those made later */
    uint32_t number; /* free for the running pass */
    Instruction *type;
    Instruction *next;
    Operand *operands;
    union { /* free for the running pass */
        Instruction *link;
        void *data;
    };
};

/* Making and taking apart operands. */
static inline Operand literal_operand(uint32_t word) {
    return (Operand){(uint64_t)word << 1 | 1};
}
static inline Operand value_operand(const Instruction *value) {
    return (Operand){(uintptr_t)value};
}
static inline bool is_value(Operand operand) {
    return !(operand.bits & 1);
}
static inline Instruction *as_value(Operand operand) {
    return (Instruction *)(uintptr_t)operand.bits; // NOLINT(performance-no-int-to-ptr): a tagged pointer
}

static inline uint32_t as_literal(Operand operand) {
    return (uint32_t)(operand.bits >> 1);
}

/* Operand number `index`, which must be of that kind. */
static inline Instruction *value_at(const Instruction *instruction, uint32_t index) {
    return as_value(instruction->operands[index]);
}
static inline uint32_t literal_at(const Instruction *instruction, uint32_t index) {
    return as_literal(instruction->operands[index]);
}
static inline void set_value(Instruction *instruction, uint32_t index, const Instruction *value) {
    instruction->operands[index] = value_operand(value);
}

/* Visits the index of each operand that is an instruction. */
#define FOR_EACH_VALUE_OPERAND(index, instruction)                      \
    for (uint32_t index = 0; (index) < (instruction)->count; (index)++) \
        if (is_value((instruction)->operands[index]))

static inline bool is_global(const Instruction *instruction) {
    return instruction->flags & FLAG_GLOBAL;
}
static inline bool is_constant(const Instruction *instruction) {
    return instruction->flags & FLAG_CONSTANT;
}

/* Whether this is instruction `number` of an extended set. Its arguments start at FIRST_EXTENDED_ARGUMENT. */
enum { FIRST_EXTENDED_ARGUMENT = 2 };
static inline bool is_extended(const Instruction *instruction, ExtendedSet set, uint32_t number) {
    return instruction->opcode == OpExtInst && instruction->set == set &&
           literal_at(instruction, 1) == number;
}

/* Whether it belongs to one of the three debug sets, which number their common instructions alike. */
static inline bool is_debug_information(const Instruction *instruction) {
    return instruction->opcode != OpExtInstImport &&
           (instruction->set == SET_SHADER_DEBUG_INFO || instruction->set == SET_OPENCL_DEBUG_INFO ||
            instruction->set == SET_DEBUG_INFO);
}
static inline bool is_debug(const Instruction *instruction, uint32_t number) {
    return is_debug_information(instruction) && literal_at(instruction, 1) == number;
}

/* The operand of a DebugValue that is the value, and of a DebugDeclare that is the variable. */
enum { DEBUG_VALUE_VALUE = FIRST_EXTENDED_ARGUMENT + 1 };

/* The operands of a DebugScope. The second is optional. */
enum { SCOPE_SCOPE = FIRST_EXTENDED_ARGUMENT, SCOPE_INLINED_AT };

/* Retires an instruction, which the caller takes out of its list, in favour of `replacement`. */
static inline void replace(Instruction *instruction, Instruction *replacement) {
    instruction->opcode = IrReplaced;
    instruction->link = replacement;
}

/* Leaves an instruction without a result in its list, doing nothing. */
static inline void make_nop(Instruction *instruction) {
    instruction->opcode = OpNop;
    instruction->effect = EFFECT_SAFE;
    instruction->count = instruction->set = 0;
    instruction->type = NULL;
}

/* What stands for a value that may have been replaced. */
static inline Instruction *resolve(Instruction *value) {
    while (value->opcode == IrReplaced)
        value = value->link;
    return value;
}
static inline void resolve_operands(Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction)
        if (UNLIKELY(value_at(instruction, index)->opcode == IrReplaced))
            set_value(instruction, index, resolve(value_at(instruction, index)));
}

#endif
