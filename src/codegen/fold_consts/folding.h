/* What the steps of fold-consts share. A load is a `constant` that does nothing but copy. */
#ifndef SPRY_CODEGEN_FOLD_CONSTS_FOLDING_H
#define SPRY_CODEGEN_FOLD_CONSTS_FOLDING_H

#include "mir/target.h"

typedef struct Content Content;
typedef struct Read Read;
typedef struct Web Web;
typedef VECTOR(Content *) Contents;
typedef VECTOR(Web *) Webs;

typedef enum { HOLDS_NOTHING, HOLDS_CONSTANT, HOLDS_ANYTHING } Holding;

/* What is in a register from some point on: the result of a write, or whichever of several contents got
 * there. */
struct Content {
    Holding holding;
    MirOperand constant;  /* if it holds one */
    MirInstruction *load; /* that wrote it, or NULL */
    bool is_overlaid;     /* by a write that may not happen */
    Contents inputs, outputs;
    Web *web;              /* if it holds a constant */
    const Read *needed_by; /* a read that takes it from the register */
};

/* A source that names a register which some load writes. A tuple has one for each such element. */
struct Read {
    MirInstruction *instruction;
    const MirBlock *block; /* for a phi, the predecessor */
    MirOperand *operand;
    MirOperand original;
    Content *content;
    bool can_fold;      /* it surely reads a constant, and the instruction can take one there */
    const char *misfit; /* why the target refused the fold */
};

/* Loads of one constant that have reads in common, and those of their reads that can fold. Most have one
 * load. */
struct Web {
    Contents loads;
    VECTOR(Read *) reads;

    /* For choosing. */
    uint64_t worth; /* of the loads that go if every read folds */
    bool is_chosen, is_spared, is_listed;
    uint32_t conflict_count;
    Web *leader;                              /* of those that compete with it */
    VECTOR(const MirInstruction *) conflicts; /* for a leader, where they do */
    const Read *first_kept, *last_kept;
};

typedef struct {
    Context *context;
    MirFunction *function;
    const MirConstantRules *rules;
    uint32_t target_options;
    Contents loads;
    VECTOR(Read) reads; /* in layout order; an instruction's `number` is the place of its first */
    Webs webs;
    Contents work;
} Folding;

/* Whether an instruction is a load. */
bool mir_is_constant_load(const Folding *folding, const MirInstruction *instruction);

/* Fills in the loads, the reads and the webs. */
void mir_trace_constants(Folding *folding);

/* Sets `needed_by` of all that may reach a read which stays as it is. A debug value needs nothing. */
void mir_keep_read(Folding *folding, const Read *read);

/* Rewrites reads, and keeps the rest. Each load that is then not needed must be deleted. */
void mir_choose_folds(Folding *folding);

static inline bool mir_is_folded(const Read *read) {
    return read->operand->kind == MIR_POOL;
}

#endif
