/* What an opcode means to a compiler, beyond its grammar. The facts are in opcode_rows.inc. */
#ifndef SPRY_IR_OPCODES_H
#define SPRY_IR_OPCODES_H

#include "spirv/grammar.h"

/* What running an instruction involves, from least to most. */
typedef enum {
    EFFECT_SAFE,       /* a function of its operands, which may run where the source did not run it */
    EFFECT_PURE,       /* a function of its operands, but for some it traps or its behaviour is undefined */
    EFFECT_CONVERGENT, /* also depends on which invocations run it together */
    EFFECT_READS,      /* reads memory, and may be dropped when its result is unused */
    EFFECT_DEBUG,      /* describes the program; never decides what happens to other instructions */
    EFFECT_WRITES,     /* a plain OpStore */
    EFFECT_OPAQUE,     /* stays in place, and may read and write any memory that it can reach */
    EFFECT_CONTROL     /* regions, blocks, phis and terminators */
} Effect;

/* Each row has one kind. They are bits, so that one test can ask for several. */
typedef enum {
    KIND_HANDLE_TYPE = 1 << 0, /* of what a descriptor holds, other than a buffer */
    KIND_CONSTANT = 1 << 1,
    KIND_SPEC_SCALAR = 1 << 2, /* a spec constant that can have a SpecId */
    KIND_SPEC_DERIVED = 1 << 3,
    KIND_ACCESS = 1 << 4,
    KIND_ADDRESS = 1 << 5,     /* gives a pointer into what another points at */
    KIND_ON_POINTERS = 1 << 6, /* casts, compares or measures pointers */
    KIND_ATOMIC = 1 << 7,
    KIND_BARRIER = 1 << 8,
    KIND_COMPOSITE = 1 << 9, /* builds one or takes one apart, at fixed places */
    KIND_MOVE = 1 << 10,     /* gives bits of its operands unchanged, in some other way */
    KIND_CONVERSION = 1 << 11,
    KIND_ARITHMETIC = 1 << 12,
    KIND_DIVISION = 1 << 13, /* of integers */
    KIND_PRODUCT = 1 << 14,  /* of linear algebra */
    KIND_SHIFT = 1 << 15,
    KIND_FLOAT_TEST = 1 << 16,
    KIND_INTEGER_ORDER = 1 << 17, /* a comparison */
    KIND_FLOAT_ORDER = 1 << 18,
    KIND_HANDLE = 1 << 19, /* joins or parts an image and a sampler */
    KIND_SAMPLE = 1 << 20,
    KIND_TEXEL = 1 << 21,
    KIND_IMAGE_QUERY = 1 << 22,
    KIND_IMAGE_SIZE = 1 << 23,
    KIND_DERIVATIVE = 1 << 24,
    KIND_GROUP = 1 << 25, /* all of a group take part */
    KIND_SUBGROUP = 1 << 26,
    KIND_TENSOR = 1 << 27,
    KIND_END = 1 << 28, /* leaves the function */
    KIND_OTHER = 1 << 29,

    KINDS_SPEC_CONSTANT = KIND_SPEC_SCALAR | KIND_SPEC_DERIVED,
    KINDS_COMPARISON = KIND_INTEGER_ORDER | KIND_FLOAT_ORDER,
    /* These compute on numbers and booleans, and take no pointers. */
    KINDS_NUMERIC = KIND_CONVERSION | KIND_ARITHMETIC | KIND_DIVISION | KIND_PRODUCT | KIND_SHIFT |
                    KIND_FLOAT_TEST | KINDS_COMPARISON,
    KINDS_IMAGE = KIND_SAMPLE | KIND_TEXEL | KIND_IMAGE_QUERY | KIND_IMAGE_SIZE
} OpcodeKind;

/* What a machine does for each lane of the result. A target says what each costs. */
typedef enum {
    WORK_SIMPLE,
    WORK_NONE, /* it only renames registers */
    WORK_LOGIC,
    WORK_SELECT,
    WORK_MULTIPLY,   /* of integers */
    WORK_RECIPROCAL, /* a float division, or a function of like cost */
    WORK_DIVIDE,     /* of integers */
    WORK_ACCESS,
    WORK_SAMPLE,
    WORK_COUNT
} Work;

typedef enum {
    COMMUTES = 1 << 0,
    BY_LANE = 1 << 1,   /* each lane of the result comes from the same lane of its vector operands */
    IS_SIGNED = 1 << 2, /* a division */
    DERIVES = 1 << 3,   /* it takes differences across a quad */
    REDUCES = 1 << 4,   /* it has a GroupOperation */
    /* These have an operand that must be dynamically uniform: the choice of descriptor behind its pointer or
     * image, unless that is NonUniform; and the number of an invocation. */
    USES_DESCRIPTOR = 1 << 5,
    NAMES_LANE = 1 << 6,
    FOLLOWS_HANDLE = 1 << 7 /* if it gives an image or a sampler, that must stay in its block */
} Trait;

typedef struct {
    uint32_t kind;  /* OpcodeKind, or 0 if the opcode has no row */
    uint8_t effect; /* before effect_of has looked at the operands */
    uint8_t work;
    uint16_t traits;
} OpcodeRow;

/* The parts of opcode_row: nearly every instruction has a low opcode. */
extern const OpcodeRow core_opcode_rows[CORE_OPCODE_COUNT];
OpcodeRow look_up_row(uint32_t opcode);

/* All zero for an opcode without a row. */
static inline OpcodeRow opcode_row(uint32_t opcode) {
    return opcode < CORE_OPCODE_COUNT ? core_opcode_rows[opcode] : look_up_row(opcode);
}

/* Whether an opcode has one of these kinds, or one of these traits. */
static inline bool is_kind(uint32_t opcode, uint32_t kinds) {
    return opcode_row(opcode).kind & kinds;
}
static inline bool has_trait(uint32_t opcode, uint32_t traits) {
    return opcode_row(opcode).traits & traits;
}

/* Whether an opcode declares a type. */
static inline bool is_type_opcode(uint32_t opcode) {
    const OpcodeInfo *const info = grammar_opcode(opcode);
    return info && (info->flags & OPCODE_IS_TYPE);
}

#endif
