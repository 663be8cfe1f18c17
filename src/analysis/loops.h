/* Loops: how they nest and are left, and how far out each value in one could be computed. What a loop counts
 * with is in induction.h, and how often it runs in trips.h. */
#ifndef SPRY_ANALYSIS_LOOPS_H
#define SPRY_ANALYSIS_LOOPS_H

#include "ir/tree.h"

/* Loops are numbered from 1 in tree order, so of two that are around one place the inner has the greater
 * number. Number 0 stands for what is outside all loops. */
typedef struct {
    Instruction *region;
    Function *function;
    uint32_t parent;
    uint32_t end;     /* the number after those of the loops in it */
    uint32_t depth;   /* in regions */
    uint32_t size;    /* in instructions, debug ones aside */
    uint32_t breaks;  /* exits to the loop */
    uint32_t escapes; /* exits to labels outside it */
    bool has_arrays;  /* it indexes Function or Private memory, which a driver keeps in registers if it can */
    bool passes_opaque; /* a value of a type that allows no phi leaves it */
} Loop;

/* Where an instruction stands. */
typedef struct {
    Instruction *previous; /* in its list; kept only in loops, and for the loops themselves */
    uint32_t loop;         /* the innermost one around it */
    uint32_t anchor;       /* the innermost one that it cannot be taken out of, even with its operands */
    uint32_t uses;         /* debug instructions aside */
    bool is_in_arm;        /* of an if or a switch in its loop */

    bool is_guarded; /* it may not run each time that control passes the place of its anchor */
} Standing;

/* It is kept beside the IR, so `number`, `link` and the flags stay the running pass's. */
typedef struct {
    VECTOR(Loop) loops;
    VECTOR(Standing) standings; /* by `order`; globals share the first */
    Instructions values;        /* those in loops that neither write nor are phis; operands come first */
    Instructions descriptions;  /* the debug instructions */
} LoopNest;

/* Replaces what was known by the loops of these functions. Aliasing must be known. */
void find_loops(LoopNest *nest, const Module *module, Functions functions);

static inline Standing *standing_of(const LoopNest *nest, const Instruction *instruction) {
    const uint32_t order = instruction->order; /* loaded in any case, which spares a branch */
    return &nest->standings.items[is_global(instruction) ? 0 : order];
}

static inline bool encloses(const LoopNest *nest, uint32_t outer, uint32_t inner) {
    return outer <= inner && inner < nest->loops.items[outer].end;
}
static inline bool is_innermost(const LoopNest *nest, uint32_t loop) {
    return nest->loops.items[loop].end == loop + 1;
}

/* The innermost loop around a use in `loop` from one trip of which to the next a value may change. */
static inline uint32_t anchor_from(const LoopNest *nest, const Instruction *value, uint32_t loop) {
    const Standing *const standing = standing_of(nest, value);
    if (LIKELY(encloses(nest, standing->loop, loop)))
        return standing->anchor;
    uint32_t around = standing->loop;
    while (!encloses(nest, around, loop))
        around = nest->loops.items[around].parent;
    return around;
}

/* ---- Changes that keep the analysis valid, but for `values`, which is the caller's to keep ---- */

/* Puts a new instruction, which may run anywhere, before one in a loop, and counts its uses. */
void add_before(LoopNest *nest, Context *context, Instruction *instruction, Instruction *place);

/* Takes an instruction in a loop out of its list. Its operands' uses stay as they are. */
void take_out(LoopNest *nest, const Instruction *instruction);

/* Moves an instruction to just before a loop that is around it. Its operands must be outside that loop. */
void move_before_loop(LoopNest *nest, Module *module, Instruction *instruction, uint32_t loop);

/* Whether a value that a loop uses stands before it, or a few moves can put it there; and those moves. */
bool can_bring_out(const LoopNest *nest, const Instruction *value, uint32_t loop);
void bring_out(LoopNest *nest, Module *module, Instruction *value, uint32_t loop);

#endif
