/* The passes that all targets share, and their settings, counters and log. */
#ifndef SPRY_CODEGEN_CODEGEN_H
#define SPRY_CODEGEN_CODEGEN_H

#include "base/text.h"
#include "mir/target.h"

typedef enum {
    MIR_PASS_REUSE_EXT,
    MIR_PASS_ALIAS_INSERTS,
    MIR_PASS_HOIST, /* moves what is invariant out of loops */
    MIR_PASS_COALESCE,
    MIR_PASS_FOLD_CONSTS,
    MIR_PASS_COUNT
} MirPass;

typedef struct {
    uint32_t disabled, print_before, print_after; /* a bit for each MirPass */
    uint32_t reports;                             /* spry_report */
    bool aggressive_extensions;
    bool unchecked; /* buffer accesses are trusted to be in range */
} CodegenSettings;

typedef struct {
    Context *context;
    const CodegenSettings *settings;
    Text log;
} Codegen;

/* Runs a pass, with the printing and verifying that the settings ask for. A disabled alias-inserts or
 * coalesce still leaves SSA, with every copy in place. */
void run_mir_pass(Codegen *codegen, MirFunction *function, MirPass pass);

#endif
