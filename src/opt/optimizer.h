/* The passes, and the settings, counters and log that they share. */
#ifndef SPRY_OPT_OPTIMIZER_H
#define SPRY_OPT_OPTIMIZER_H

#include "analysis/analyses.h"
#include "analysis/cost.h"
#include "base/text.h"

/* Each has a row in passes.c. */
typedef enum {
    /* These happen together, in the rebuilding walk. */
    PASS_INLINE,
    PASS_PROMOTE,
    PASS_FORWARD_LOADS,
    PASS_DEAD_STORES,
    PASS_FOLD,
    PASS_NUMBER_VALUES,
    PASS_FOLD_BRANCHES,
    PASS_UNROLL,
    /* These stand alone. */
    PASS_DEAD_CODE,
    PASS_PROPAGATE_COPIES,
    PASS_NARROW_LOADS,
    PASS_REGROUP,
    PASS_PROPAGATE,
    PASS_MERGE_BLOCKS,
    PASS_IF_CONVERT,
    PASS_UNROLL_EXITS,
    PASS_UNSWITCH,
    PASS_PEEL,
    PASS_UNROLL_PARTLY,
    PASS_REDUCE_STRENGTH,
    PASS_SPLIT_SUMS,
    PASS_HOIST_INVARIANTS,
    PASS_SINK,
    PASS_DEAD_GLOBALS,
    PASS_SHOW_UNIFORMITY,
    PASS_SHOW_LOOPS,
    PASS_COUNT
} Pass;

typedef uint32_t PassSet;
#define PASS_BIT(pass) ((PassSet)1 << (pass))
enum {
    FIRST_LONE_PASS = PASS_DEAD_CODE,
    WALK_PASSES = PASS_BIT(FIRST_LONE_PASS) - 1,
    /* Only these make exits that need legalizing. */
    BOLD_PASSES = PASS_BIT(PASS_INLINE) | PASS_BIT(PASS_UNROLL) | PASS_BIT(PASS_FOLD_BRANCHES) |
                  PASS_BIT(PASS_UNROLL_EXITS) | PASS_BIT(PASS_UNSWITCH) | PASS_BIT(PASS_PEEL) |
                  PASS_BIT(PASS_UNROLL_PARTLY)
};

/* What a pass returns: 0 if it changed nothing, and otherwise what its changes may have opened up. */
typedef uint32_t Progress;
enum {
    PROGRESS_OTHER = 1 << 0,   /* nothing that another pass could follow up */
    PROGRESS_UNUSED = 1 << 1,  /* it left instructions that nothing uses */
    PROGRESS_SIMPLER = 1 << 2, /* the walk would now fold, number, promote or unroll more */
    PROGRESS_VALUES = 1 << 3,  /* there are new phis, or fewer paths to the old ones */
    PROGRESS_BRANCHES = 1 << 4 /* there are new branches, or fewer loops among them */
};

/* What a module must have for some pass to be of use. */
typedef enum {
    SUBJECT_BRANCHES = 1 << 0,
    SUBJECT_LOOPS = 1 << 1,
    SUBJECT_INDEXED_VARIABLES = 1 << 2,
    SUBJECT_WIDE_LOADS = 1 << 3, /* of structs and arrays */
    SUBJECT_FAST_MATH = 1 << 4
} Subject;

/* For the statistics. No pass reads them. */
typedef enum {
    COUNT_INLINED_CALLS,
    COUNT_PROMOTED_VARIABLES,
    COUNT_CONSTANT_TABLES,
    COUNT_FORWARDED_LOADS,
    COUNT_DEAD_STORES,
    COUNT_FOLDED_CONSTANTS,
    COUNT_APPLIED_RULES,
    COUNT_REUSED_VALUES,
    COUNT_FOLDED_BRANCHES,
    COUNT_UNROLLED_LOOPS,
    COUNT_DEAD_INSTRUCTIONS,
    COUNT_PROPAGATED_COPIES,
    COUNT_NARROWED_LOADS,
    COUNT_REGROUPED,
    COUNT_PROPAGATED_PHIS,
    COUNT_MERGED_BLOCKS,
    COUNT_SELECTED_PHIS,
    COUNT_DELETED_BRANCHES,
    COUNT_HOISTED,
    COUNT_SPECULATED,
    COUNT_MERGED_STORES,
    COUNT_DECLINED_BRANCHES,
    COUNT_UNROLLED_EXITS,
    COUNT_UNSWITCHED_LOOPS,
    COUNT_PEELED_LOOPS,
    COUNT_PARTLY_UNROLLED_LOOPS,
    COUNT_NEW_INDUCTIONS,
    COUNT_NEW_SHIFTS,
    COUNT_SPLIT_SUMS,
    COUNT_HOISTED_INVARIANTS,
    COUNT_SUNK,
    COUNTER_COUNT
} Counter;

/* What is timed. A pass that stands alone has the step STEP_FIRST_PASS + (pass - FIRST_LONE_PASS). */
enum {
    STEP_READ,
    STEP_REBUILD,
    STEP_FIRST_PASS,
    STEP_WRITE = STEP_FIRST_PASS + PASS_COUNT - FIRST_LONE_PASS,
    STEP_COUNT
};

enum { MOST_LISTED_PASSES = 64 };

/* What the copies of loops may add to a module, in instructions. */
enum { MOST_UNROLLED_SIZE = 1 << 18 };

typedef struct {
    spry_level level;
    spry_float_mode float_mode;
    const Costs *costs; /* NULL for a GPU's */
    uint32_t reports;   /* spry_report */
    PassSet disabled;
    PassSet requested; /* these run even if the level lacks them */
    PassSet print_before;
    PassSet print_after;
    bool has_list; /* run `list` and not the level's pipeline */
    uint32_t list_length;
    uint8_t list[MOST_LISTED_PASSES];
    bool obeys_unroll_hints;    /* whatever a loop's size, its exits and the loops in it */
    bool unrolls_freely;        /* as if small loops were marked Unroll, since no driver comes after */
    bool defers_unrolling;      /* to the driver, of marked loops that would only grow */
    uint32_t unrolling_factor;  /* for unroll-partly; 0 for its own */
    uint32_t peeling_threshold; /* the instructions that peel may add to a loop; 0 for its own */
    uint32_t narrowing_percent; /* if not 0, a load is narrowed only if less than so much of it is used */
    uint32_t step_limit;        /* if not 0, the pipeline stops after so many steps */
} Settings;

typedef struct {
    const Settings *settings;
    Context *context;
    Context *scratch; /* emptied after each step */
    Module *module;
    Functions functions;   /* that have a body and may end up in the output */
    VECTOR(PassSet) steps; /* the passes of each step that has run */
    Analyses analyses;
    uint32_t size; /* of the functions before the latest walk, with inlining and without debug instructions */
    bool lacks_calls;      /* the latest walk left no instruction that names a function */
    uint8_t absent;        /* the Subjects of which it left none */
    bool knows_types;      /* index_types has run */
    bool cannot_write;     /* a module that was to be printed could not be legalized */
    uint64_t inlined_size; /* what the second and later copies of functions have added */
    uint64_t unrolled_size;
    uint64_t counters[COUNTER_COUNT];
    uint64_t nanoseconds[STEP_COUNT];
    Text log;
    Text declined[PASS_COUNT];
} Optimizer;

static inline const Costs *costs_of(const Optimizer *optimizer) {
    return optimizer->settings->costs ? optimizer->settings->costs : &gpu_costs;
}

/* Names for the command line and the statistics. */
const char *pass_name(Pass pass);
const char *pass_summary(Pass pass);
const char *counter_name(Counter counter);
const char *step_name(uint32_t step);

/* The time now if times are wanted, and otherwise 0. */
uint64_t clock_now(const Optimizer *optimizer);

/* If remarks are wanted, logs one about `subject`, with its source line or else its function. */
void remark(Optimizer *optimizer, Pass pass, const Function *function, const Instruction *subject,
            const char *format, ...) PRINTF_LIKE(5);

/* The same for something that a pass left alone. Only what its last run says reaches the log. */
void decline(Optimizer *optimizer, Pass pass, const Function *function, const Instruction *subject,
             const char *format, ...) PRINTF_LIKE(5);

/* Runs the passes that the settings ask for. */
void run_pipeline(Optimizer *optimizer);

/* The progress of having moved so many instructions to where they may meet an equal one, or a rule. A whole
 * walk would find next to nothing after a few moves in much code, so dead-code alone clears up then. */
Progress progress_of_moves(const Optimizer *optimizer, uint32_t moves);

/* The passes. Each file says what its pass does. */
Progress rebuild(Optimizer *optimizer, PassSet passes);
Progress remove_dead_code(Optimizer *optimizer, Function *function);
Progress propagate_copies(Optimizer *optimizer, Function *function);
Progress narrow_loads(Optimizer *optimizer, Function *function);
Progress regroup(Optimizer *optimizer, Function *function);
Progress propagate_constants(Optimizer *optimizer, Function *function);
Progress merge_blocks(Optimizer *optimizer, Function *function);
Progress convert_ifs(Optimizer *optimizer, Function *function);
Progress unroll_exits(Optimizer *optimizer);
Progress unswitch(Optimizer *optimizer);
Progress peel(Optimizer *optimizer);
Progress unroll_partly(Optimizer *optimizer);
Progress reduce_strength(Optimizer *optimizer);
Progress split_sums(Optimizer *optimizer);
Progress hoist_invariants(Optimizer *optimizer);
Progress sink_values(Optimizer *optimizer, Function *function);
Progress release_globals(Optimizer *optimizer);
Progress show_loops(Optimizer *optimizer);
Progress show_uniformity(Optimizer *optimizer, Function *function);

#endif
