/* What shared code knows of a target: a table of facts and a few hooks. */
#ifndef SPRY_MIR_TARGET_H
#define SPRY_MIR_TARGET_H

#include "mir/mir.h"

typedef struct {
    const char *name;    /* unlike any shared opcode's */
    uint32_t properties; /* MirProperty */
} MirOpcodeFacts;

typedef struct {
    const char *name;
    uint32_t bytes;
    uint32_t registers; /* how many the allocator has; 0 for plenty */
} MirClassFacts;

/* Why operands do not fit, or NULL if they do, and the run of instructions that are at fault together. */
typedef struct {
    const char *cause;
    const MirInstruction *first, *last;
} MirMisfit;

/* Where MIR_POOL operands may stand. */
typedef struct {
    /* Whether all that a `constant` does is to leave its source in a register, for operands that name it. */
    bool (*only_copies)(const MirFunction *function, const MirInstruction *load);
    /* Whether a source could be a constant, were it the only one. */
    bool (*takes_constant)(const MirFunction *function, const MirInstruction *instruction, uint32_t index);
    /* Judges an instruction as it stands, with all that shares its ports. MIR_NONE takes no port. */
    MirMisfit (*check)(const MirFunction *function, const MirInstruction *instruction,
                       uint32_t target_options);
    /* Whether a source could be MIR_ADDRESSED in place of the result of a load. It may be NULL. */
    bool (*takes_load)(const MirFunction *function, const MirInstruction *instruction, uint32_t index,
                       const MirInstruction *load);
    /* Whether a register that holds the constant anyway is the cheaper one to read. */
    bool prefers_registers;
} MirConstantRules;

enum { MIR_LONGEST_PHYSICAL_NAME = 24, MIR_MODIFIER_BITS = 8 };

struct MirTarget {
    const char *name;
    const MirOpcodeFacts *opcodes; /* from MIR_FIRST_TARGET_OPCODE on */
    uint32_t opcode_count;
    const MirClassFacts *classes; /* from MIR_FIRST_TARGET_CLASS on */
    uint32_t class_count;

    const struct Costs *costs; /* for the optimizer */

    /* For lowering. */
    bool has_opcode[MIR_FIRST_TARGET_OPCODE]; /* of those that are MIR_OPTIONAL */
    bool has_doubles;
    bool has_long_integers; /* see opcodes.h */
    bool has_regions;       /* see interface.h */
    uint32_t subgroup_size; /* 0 if it has no subgroup operations */

    /* For text. Without names, physical registers and modifiers are numbered. */
    uint32_t physical_count;
    void (*name_physical)(uint32_t number,
                          char name[MIR_LONGEST_PHYSICAL_NAME]); /* letters, digits, `_`, `.` */
    const char *modifiers[MIR_MODIFIER_BITS];                    /* the lowest bit first */

    /* For the verifier: a further rule that a well-formed instruction breaks, or NULL. The hook may be NULL.
     */
    const char *(*check)(const MirFunction *function, const MirInstruction *instruction);

    /* For register pressure: how many registers the shared classes have between them; 0 for plenty. */
    uint32_t general_registers;

    /* For alias-inserts: whether any scalar operand or result may be an element of a tuple. */
    bool has_scalar_views;

    /* For reuse-ext. The hooks see only the target's own opcodes, and may be NULL. */
    uint8_t
        low_parts[MIR_FIRST_TARGET_CLASS]; /* the sum of the `low_bits` that operands of a class may have */
    bool has_extending_loads;              /* `load_signed`, and a `load` with a wider result */
    /* Whether an instruction leaves zeros above its one result, in the rest of the register. */
    bool (*clears_above)(const MirInstruction *instruction);
    /* The opcode that loads the same and extends it to a wider result, or 0. */
    uint32_t (*extending_load)(const MirInstruction *load, bool is_signed);

    /* For fold-consts; NULL if no operand may be a constant of the pool. */
    const MirConstantRules *constant_rules;
};

extern const MirOpcodeFacts mir_shared_opcodes[MIR_FIRST_TARGET_OPCODE];

/* The facts on an opcode, shared or the target's own. */
static inline const MirOpcodeFacts *mir_facts(const MirTarget *target, uint32_t opcode) {
    return opcode < MIR_FIRST_TARGET_OPCODE ? &mir_shared_opcodes[opcode]
                                            : &target->opcodes[opcode - MIR_FIRST_TARGET_OPCODE];
}

extern const MirClassFacts mir_shared_classes[MIR_FIRST_TARGET_CLASS];

/* The facts on a class, shared or the target's own. */
static inline const MirClassFacts *mir_class_facts(const MirTarget *target, uint32_t class) {
    return class < MIR_FIRST_TARGET_CLASS ? &mir_shared_classes[class]
                                          : &target->classes[class - MIR_FIRST_TARGET_CLASS];
}

/* Whether an instruction's results depend on its operands alone, so that it may be moved or shared. */
static inline bool mir_is_pure(const MirTarget *target, const MirInstruction *instruction) {
    return !(instruction->flags & (MIR_BUNDLED | MIR_PREDICATED)) &&
           ((instruction->flags & MIR_INVARIANT) ||
            (mir_facts(target, instruction->opcode)->properties & MIR_PURE));
}

/* Whether it makes a value out of nothing, and so is as cheap to repeat as to copy. */
static inline bool mir_makes_constant(const MirTarget *target, const MirInstruction *instruction) {
    if (instruction->opcode == MIR_UNDEF || !mir_is_pure(target, instruction))
        return false;
    return !instruction->source_count || instruction->opcode == MIR_CONSTANT ||
           (instruction->opcode == MIR_COPY && instruction->sources[0].kind == MIR_IMMEDIATE);
}

static inline bool mir_commutes(const MirTarget *target, const MirInstruction *instruction) {
    return instruction->source_count >= 2 &&
           (mir_facts(target, instruction->opcode)->properties & MIR_COMMUTATIVE);
}

#endif
