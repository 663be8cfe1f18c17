/* The passes, and their order. */
#include "opt/passes.h"

// clang-format off
const PassSet pass_order[] = {
    PASS_BIT(PASS_DEAD_GLOBALS), /* first, so that nothing works on a function that will go */
    WALK_PASSES,
    PASS_BIT(PASS_DEAD_CODE),    /* the later passes weigh code, and must not see what the walk left unused */
    PASS_BIT(PASS_PROPAGATE_COPIES),
    PASS_BIT(PASS_NARROW_LOADS), /* of what is left of the copies, once that is cleared up */
    PASS_BIT(PASS_REGROUP),
    PASS_BIT(PASS_PROPAGATE),
    PASS_BIT(PASS_MERGE_BLOCKS), /* makes the plain ifs that if-convert looks for */
    PASS_BIT(PASS_IF_CONVERT),
    PASS_BIT(PASS_UNROLL_EXITS), /* the passes that copy loops are followed by a walk, for which the rest wait */
    PASS_BIT(PASS_UNSWITCH),
    PASS_BIT(PASS_PEEL),
    PASS_BIT(PASS_UNROLL_PARTLY),
    PASS_BIT(PASS_REDUCE_STRENGTH),
    PASS_BIT(PASS_SPLIT_SUMS),   /* makes invariants */
    PASS_BIT(PASS_HOIST_INVARIANTS),
    PASS_BIT(PASS_SINK),         /* last, into the branches that stay, and only what hoisting has left */
    PASS_BIT(PASS_SHOW_UNIFORMITY),
    PASS_BIT(PASS_SHOW_LOOPS),
    0};

#define NAMED(name, summary) name, "time." name, summary
#define ALIASING ANALYSIS_ALIASING
#define UNIFORMITY ANALYSIS_UNIFORMITY
#define LATE(function) .run_on_module = (function), .subject = SUBJECT_LOOPS, .waits = true
#define LOOPS ANALYSIS_LOOPS
#define ALL (ALIASING | UNIFORMITY | LOOPS)

const PassRow pass_rows[PASS_COUNT] = {
    [PASS_INLINE] = {NAMED("inline", "replace calls by the functions' bodies"),
        .levels = AT_BOTH, .requires = ALIASING, .keeps = ALIASING, .after = PROGRESS_SIMPLER},
    [PASS_PROMOTE] = {NAMED("promote", "turn variables, and their members, into SSA values"), .levels = AT_BOTH},
    [PASS_FORWARD_LOADS] = {NAMED("forward-loads", "reuse a value that was just stored or loaded"), .levels = AT_BOTH},
    [PASS_DEAD_STORES] = {NAMED("dead-stores", "remove stores that are overwritten or never read"), .levels = AT_BOTH},
    [PASS_FOLD] = {NAMED("fold", "evaluate constants, and apply algebraic and composite rules"), .levels = AT_BOTH},
    [PASS_NUMBER_VALUES] = {NAMED("number-values", "compute each value once"), .levels = AT_BOTH},
    [PASS_FOLD_BRANCHES] = {NAMED("fold-branches", "keep only the arm that a known condition takes"), .levels = AT_BOTH},
    [PASS_UNROLL] = {NAMED("unroll", "unroll hinted, tiny and single-trip loops"), .levels = AT_BOTH},

    [PASS_DEAD_CODE] = {NAMED("dead-code", "remove instructions, branches and loops that have no effect"),
        remove_dead_code, .levels = AT_BOTH, .keeps = ALIASING | UNIFORMITY, .after = PROGRESS_UNUSED},
    [PASS_PROPAGATE_COPIES] = {NAMED("propagate-copies", "read a copy of a buffer at its source"),
        propagate_copies, .levels = AT_BOTH, .subject = SUBJECT_INDEXED_VARIABLES, .requires = ALIASING, .keeps = ALIASING,
        .after = PROGRESS_SIMPLER},
    [PASS_NARROW_LOADS] = {NAMED("narrow-loads", "load only the members of a struct or array that are used"),
        narrow_loads, .levels = AT_BOTH, .subject = SUBJECT_WIDE_LOADS, .keeps = ALIASING, .after = PROGRESS_SIMPLER,
        .waits = true},
    [PASS_REGROUP] = {NAMED("regroup", "with fast math, regroup products and share reciprocals"),
        regroup, .levels = AT_BOTH, .subject = SUBJECT_FAST_MATH, .requires = UNIFORMITY, .keeps = ALIASING,
        .after = PROGRESS_SIMPLER},
    [PASS_PROPAGATE] = {NAMED("propagate", "find phis that are constant through branches and loops"),
        propagate_constants, .levels = AT_BOTH, .subject = SUBJECT_LOOPS, .keeps = ALIASING, .after = PROGRESS_VALUES},
    [PASS_MERGE_BLOCKS] = {NAMED("merge-blocks", "turn early exits into plain ifs, and drop needless blocks"),
        merge_blocks, .levels = AT_BOTH, .subject = SUBJECT_BRANCHES, .keeps = ALIASING,
        .after = PROGRESS_VALUES | PROGRESS_BRANCHES},
    [PASS_IF_CONVERT] = {NAMED("if-convert", "turn phis into selects, and delete branches around cheap work"),
        convert_ifs, .levels = AT_BOTH, .subject = SUBJECT_BRANCHES, .requires = ALIASING | UNIFORMITY,
        .keeps = ALIASING | UNIFORMITY, .after = PROGRESS_VALUES | PROGRESS_BRANCHES},

    [PASS_UNROLL_EXITS] = {NAMED("unroll-exits", "unroll short or hinted loops that have several exits"),
        LATE(unroll_exits), .levels = AT_SPEED, .requires = LOOPS, .keeps = ALIASING},
    [PASS_UNSWITCH] = {NAMED("unswitch", "take a uniform branch out of a loop, by copying the loop"),
        LATE(unswitch), .requires = ALL, .keeps = ALIASING, .after = PROGRESS_BRANCHES},
    [PASS_PEEL] = {NAMED("peel", "run a loop's first or last trips outside it, to be rid of a branch"),
        LATE(peel), .requires = LOOPS, .keeps = ALIASING},
    [PASS_UNROLL_PARTLY] = {NAMED("unroll-partly", "put several trips in the body of a hinted loop"),
        LATE(unroll_partly), .requires = LOOPS, .keeps = ALIASING},
    [PASS_REDUCE_STRENGTH] = {NAMED("reduce-strength", "turn products into induction variables and shifts"),
        .run_on_module = reduce_strength, .waits = true, .requires = LOOPS, .keeps = ALIASING},
    [PASS_SPLIT_SUMS] = {NAMED("split-sums", "regroup indices in loops into invariant and uniform parts"),
        LATE(split_sums), .levels = AT_SPEED, .requires = ALL, .keeps = ALL},
    [PASS_HOIST_INVARIANTS] = {NAMED("hoist-invariants", "compute before a loop what no trip changes"),
        LATE(hoist_invariants), .levels = AT_BOTH, .requires = ALL, .keeps = ALL},

    [PASS_SINK] = {NAMED("sink", "compute a value in the arm that uses it"),
        sink_values, .levels = AT_SPEED, .subject = SUBJECT_BRANCHES, .requires = ALIASING | UNIFORMITY,
        .keeps = ALIASING | UNIFORMITY, .waits = true},
    [PASS_DEAD_GLOBALS] = {NAMED("dead-globals", "remove unused functions, variables, types and constants"),
        .run_on_module = release_globals, .levels = AT_BOTH, .keeps = ALIASING | UNIFORMITY},

    [PASS_SHOW_UNIFORMITY] = {NAMED("show-uniformity", "change nothing, but remark on how each branch varies"),
        show_uniformity, .subject = SUBJECT_BRANCHES, .requires = UNIFORMITY, .waits = true},
    [PASS_SHOW_LOOPS] = {NAMED("show-loops", "change nothing, but remark on each loop's exits, trips and registers"),
        LATE(show_loops), .requires = ALL},
};
// clang-format on

const char *pass_name(Pass pass) {
    return pass_rows[pass].name;
}

const char *pass_summary(Pass pass) {
    return pass_rows[pass].summary;
}

const char *step_name(uint32_t step) {
    switch (step) {
    case STEP_READ: return "time.read";
    case STEP_REBUILD: return "time.rebuild";
    case STEP_WRITE: return "time.write";
    default: return pass_rows[FIRST_LONE_PASS + step - STEP_FIRST_PASS].timer;
    }
}
