/* What shared code knows of a target: a table of facts and a few hooks. */
#ifndef SPRY_MIR_TARGET_H
#define SPRY_MIR_TARGET_H

#include "mir/mir.h"

typedef struct {
    const char *name;
    uint32_t properties; /* MirProperty */
} MirOpcodeFacts;

typedef struct {
    const char *name;
    uint32_t bytes;
} MirClassFacts;

struct MirTarget {
    const char *name;
    const MirOpcodeFacts *opcodes; /* from MIR_FIRST_TARGET_OPCODE on */
    uint32_t opcode_count;
    const MirClassFacts *classes; /* from MIR_FIRST_TARGET_CLASS on */
    uint32_t class_count;

    /* For lowering. */
    bool has_opcode[MIR_FIRST_TARGET_OPCODE]; /* of those that are MIR_OPTIONAL */
    bool has_doubles;
    bool has_regions;       /* see interface.h */
    uint32_t subgroup_size; /* 0 if it has no subgroup operations */
};

extern const MirOpcodeFacts mir_shared_opcodes[MIR_FIRST_TARGET_OPCODE];

/* The facts on an opcode, shared or the target's own. */
static inline const MirOpcodeFacts *mir_facts(const MirTarget *target, uint32_t opcode) {
    return opcode < MIR_FIRST_TARGET_OPCODE ? &mir_shared_opcodes[opcode]
                                            : &target->opcodes[opcode - MIR_FIRST_TARGET_OPCODE];
}

#endif
