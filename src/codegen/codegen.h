/* The passes that all targets share, and their settings, counters and log. */
#ifndef SPRY_CODEGEN_CODEGEN_H
#define SPRY_CODEGEN_CODEGEN_H

#include "base/text.h"
#include "codegen/interface.h"
#include "mir/target.h"

typedef enum {
    MIR_PASS_REUSE_EXT,
    MIR_PASS_ALIAS_INSERTS,
    MIR_PASS_HOIST,    /* moves what is invariant out of loops */
    MIR_PASS_SCHEDULE, /* sinks instructions to their uses */
    MIR_PASS_COALESCE,
    MIR_PASS_FOLD_CONSTS,
    MIR_PASS_COUNT,

    /* A CPU's other steps, which can be printed but not turned off. */
    MIR_STAGE_SIMD = MIR_PASS_COUNT,
    MIR_STAGE_SELECT,
    MIR_STAGE_REGALLOC,
    MIR_STEP_COUNT
} MirPass;

// clang-format off
#define MIR_COUNTERS(X) \
    X(REWRITTEN_USES, "reuse-ext.uses") \
    X(REDUNDANT_EXTENSIONS, "reuse-ext.redundant") \
    X(SHARED_EXTENSIONS, "reuse-ext.shared") \
    X(FUSED_LOADS, "reuse-ext.loads") \
    X(EXTENSIONS_LEFT, "reuse-ext.extensions-left") \
    X(SHARED_TUPLES, "alias-inserts.shared") \
    X(VIEWS, "alias-inserts.views") \
    X(COMPUTED_IN_PLACE, "alias-inserts.in-place") \
    X(TUPLE_COPIES, "alias-inserts.copies-left") \
    X(BYTES_COPIED, "alias-inserts.bytes-copied") \
    X(HOISTED, "hoist.instructions") \
    X(SCHEDULED, "schedule.instructions") \
    X(PHI_MOVES, "coalesce.phi-moves") \
    X(PHI_MOVES_LEFT, "coalesce.phi-moves-left") \
    X(COPIES, "coalesce.copies") \
    X(COPIES_LEFT, "coalesce.copies-left") \
    X(REORDERED, "coalesce.reordered") \
    X(REPEATED_CONSTANTS, "coalesce.constants") \
    X(CYCLES, "coalesce.cycles") \
    X(FOLDED_READS, "fold-consts.folded") \
    X(FOLDED_LOADS, "fold-consts.loads") \
    X(CONSTANTS_REMOVED, "fold-consts.removed") \
    X(CONSTANTS_LEFT, "fold-consts.left")
// clang-format on

#define MIR_ENUMERATOR(enumerator, name) MIR_COUNT_##enumerator,
typedef enum { MIR_COUNTERS(MIR_ENUMERATOR) MIR_COUNTER_COUNT } MirCounter;
#undef MIR_ENUMERATOR

typedef struct {
    uint32_t disabled, print_before, print_after; /* a bit for each MirPass */
    uint32_t reports;                             /* spry_report */
    bool aggressive_extensions;
    uint32_t target_options; /* bits that only a target knows the meaning of */
    bool unchecked;          /* buffer accesses are trusted to be in range */
} CodegenSettings;

typedef struct {
    Context *context;
    const CodegenSettings *settings;
    MirAssumptions *assumptions; /* or NULL, where the code must suit any dispatch */
    Text log;
    uint64_t counters[MIR_COUNTER_COUNT];
} Codegen;

/* Runs a pass, with the printing and verifying that the settings ask for. A disabled alias-inserts or
 * coalesce still leaves SSA, with every copy in place. */
void run_mir_pass(Codegen *codegen, MirFunction *function, MirPass pass);

/* The printing and verifying alone, for a stage. */
void begin_mir_step(Codegen *codegen, MirFunction *function, MirPass step);
void end_mir_step(Codegen *codegen, MirFunction *function, MirPass step);

/* Names as users see them. A counter's is "PASS.COUNTER". */
const char *mir_pass_name(MirPass pass);
const char *mir_counter_name(MirCounter counter);

/* The pass or stage with a name of `length` characters, or MIR_STEP_COUNT. */
MirPass mir_find_pass(const char *name, size_t length);

static inline bool mir_wants_remarks(const Codegen *codegen) {
    return codegen->settings->reports & SPRY_REPORT_REMARKS;
}

/* Logs what a pass did at a source line, which may be 0, or why it declined, if the settings ask for that. */
void mir_remark(Codegen *codegen, const MirFunction *function, MirPass pass, uint32_t line,
                const char *format, ...) PRINTF_LIKE(5);

#endif
