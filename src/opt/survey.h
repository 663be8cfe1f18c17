/* What the rebuilding walk must know before it gets there: which calls it will inline, how each variable is
 * used, and what each loop writes. */
#ifndef SPRY_OPT_SURVEY_H
#define SPRY_OPT_SURVEY_H

#include "opt/optimizer.h"

typedef enum {
    USE_ESCAPES = 1,       /* its address goes to something other than plain loads and stores */
    USE_VARYING_INDEX = 2, /* some index into it is not a constant in range */
    USE_LOADED = 4,        /* or may be, where it escapes to */
    USE_STORED = 8,
    USE_STORED_IN_PART = 16,
    USE_STORED_AGAIN = 32,
    USE_PASSED = 64 /* to a function that will be inlined */
} Use;

/* The `data` of a loop. */
typedef struct {
    uint32_t first_write; /* its stretch of `writes` */
    uint32_t end_write;
    uint32_t start;     /* the `number` of its first value */
    uint32_t size;      /* in instructions */
    uint32_t breaks;    /* exits to the loop */
    uint32_t escapes;   /* exits to labels outside it */
    uint32_t accesses;  /* access chains into buffers */
    int32_t choices;    /* ifs and switches, less one for each loop's test */
    bool indexes_local; /* an index into a Function or Private variable depends on its phis */
    bool holds_loop;
    bool synchronizes;  /* it holds a barrier or an atomic, at any depth */
    bool passes_opaque; /* one of those exits has an argument of a type that allows no phi */
} LoopFacts;

/* A variable or pointer parameter. Uses in functions that will be inlined count as its own. */
typedef struct {
    uint32_t uses;      /* Use */
    uint32_t stamp;     /* for leaving out duplicates */
    Instruction *table; /* the constant that its only store writes, if that is how it is set */

    /* Its value matters from `first_use` up to `last_use`, or to the end of `last_loop`. */
    uint32_t first_use;
    uint32_t last_use;
    const LoopFacts *last_loop;
    const Instruction *home; /* the block that holds all its uses, if the first sets it whole */
    uint32_t home_depth;     /* in loops */
} Usage;

/* Whether an opaque instruction is a store that only a load could notice, such as one that makes its pointer
 * available. */
static inline bool is_ordered_store(const Instruction *instruction) {
    return instruction->opcode == OpStore && instruction->count > 2 &&
           (literal_at(instruction, 2) & (MemoryAccessNonPrivatePointer | MemoryAccessVolatile)) ==
               MemoryAccessNonPrivatePointer;
}

/* Whether a loop is to be unrolled if that is at all possible. */
static inline bool must_unroll(const Optimizer *optimizer, const Instruction *loop) {
    return optimizer->settings->obeys_unroll_hints && (literal_at(loop, REGION_CONTROL) & LoopControlUnroll);
}

/* The position from which a local variable's value no longer matters. */
static inline uint32_t end_of_life(const Usage *usage) {
    return usage->last_loop ? usage->last_loop->start + usage->last_loop->size : usage->last_use;
}

typedef struct {
    Function *callee;
    bool in_continuing;
    uint32_t depth;
} CallSite;

/* The `data` of a function. */
typedef struct {
    VECTOR(CallSite) calls;
    uint32_t caller_count; /* call sites that name it */
    uint32_t callers_left; /* while ordering the functions */
    uint64_t size;         /* with its callees inlined */
    uint32_t depth;        /* of nesting, likewise */
    uint32_t accesses;     /* as for a loop */
    int32_t choices;
    Instructions writes; /* to globals, likewise; NULL stands for anything */
    bool is_named;       /* other than by a call, so it has to stay */
    bool ends_early;     /* it does not just run to one return at its end */
    bool kills;          /* it may end the invocation itself */
    bool in_continuing;  /* some chain of calls to it starts in a continuing block */
    bool synchronizes;   /* as for a loop */
    bool is_inlined;
    bool keeps_calls;      /* other functions will still run during it */
    bool is_queued;        /* for the walk */
    const char *objection; /* to inlining it */
} FunctionFacts;

typedef struct {
    Optimizer *optimizer;
    VECTOR(Usage) usages; /* indexed by the `number` of a variable or parameter */
    Instructions writes;  /* the variable or parameter of each store, in order; NULL stands for anything */
    uint32_t stamp;
    uint32_t size; /* in instructions, with inlining */
} Survey;

/* Surveys the functions that can be reached from those with FLAG_KEEP. */
void survey_module(Survey *survey, Optimizer *optimizer, bool inlines);

/* Finds the reachable functions and decides which to inline. Returns them with callees first. */
Functions survey_calls(Optimizer *optimizer, bool inlines);

static inline FunctionFacts *facts_of(const Function *function) {
    return function->data;
}

static inline bool has_usage(const Instruction *pointer) {
    return pointer->opcode == OpVariable || pointer->opcode == OpFunctionParameter;
}
static inline Usage *usage_of(const Survey *survey, const Instruction *pointer) {
    return &survey->usages.items[pointer->number];
}

#endif
