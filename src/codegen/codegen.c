/* Running the shared passes, and what users see of them. */
#include "codegen/codegen.h"

#include <stdarg.h>
#include <stdio.h>

#include "codegen/passes.h"
#include "mir/text.h"
#include "mir/verify.h"

typedef void Transformation(Codegen *codegen, MirFunction *function);

static const struct {
    const char *name;
    Transformation *run;
    Transformation *when_disabled; /* or NULL */
} passes[MIR_STEP_COUNT] = {
    [MIR_PASS_REUSE_EXT] = {"reuse-ext", mir_reuse_extensions, mir_keep_extensions},
    [MIR_PASS_ALIAS_INSERTS] = {"alias-inserts", mir_alias_inserts, mir_copy_tuples},
    [MIR_PASS_HOIST] = {"hoist", mir_hoist, NULL},
    [MIR_PASS_SCHEDULE] = {"schedule", mir_schedule, NULL},
    [MIR_PASS_COALESCE] = {"coalesce", mir_coalesce, mir_copy_phis},
    [MIR_PASS_FOLD_CONSTS] = {"fold-consts", mir_fold_constants, mir_keep_constants},
    [MIR_STAGE_SIMD] = {.name = "simd"},
    [MIR_STAGE_SELECT] = {.name = "select"},
    [MIR_STAGE_REGALLOC] = {.name = "regalloc"},
};

const char *mir_pass_name(MirPass pass) {
    return passes[pass].name;
}

const char *mir_counter_name(MirCounter counter) {
#define MIR_ROW(enumerator, name) name,
    static const char *const names[MIR_COUNTER_COUNT] = {MIR_COUNTERS(MIR_ROW)};
#undef MIR_ROW
    return names[counter];
}

MirPass mir_find_pass(const char *name, size_t length) {
    MirPass pass = 0;
    while (pass < MIR_STEP_COUNT &&
           (strlen(passes[pass].name) != length || memcmp(passes[pass].name, name, length) != 0))
        pass++;
    return pass;
}

void mir_remark(Codegen *codegen, const MirFunction *function, MirPass pass, uint32_t line,
                const char *format, ...) {
    if (!mir_wants_remarks(codegen))
        return;
    enum { LONGEST_REMARK = 512 };
    char text[LONGEST_REMARK];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_print(codegen->context, &codegen->log, "remark: %s",
               function->source_name ? function->source_name : "module");
    if (line)
        text_print(codegen->context, &codegen->log, ":%u", line);
    text_print(codegen->context, &codegen->log, ": %s: %s\n", passes[pass].name, make_printable(text));
}

static void print_if_asked(Codegen *codegen, const MirFunction *function, MirPass pass, uint32_t asked,
                           const char *when) {
    if (!(asked >> pass & 1))
        return;
    text_print(codegen->context, &codegen->log, "; %s %s\n", when, passes[pass].name);
    mir_print(function, &codegen->log);
}

static void verify_if_asked(const Codegen *codegen, MirFunction *function, const char *step) {
#ifdef SPRY_VERIFY
    (void)codegen;
#else
    if (!(codegen->settings->reports & SPRY_REPORT_VERIFY))
        return;
#endif
    mir_begin_work(function);
    mir_verify(function, step);
    mir_end_work(function);
}

void begin_mir_step(Codegen *codegen, MirFunction *function, MirPass step) {
    print_if_asked(codegen, function, step, codegen->settings->print_before, "before");
    if (step < MIR_PASS_COUNT || step == MIR_STAGE_SELECT)
        verify_if_asked(codegen, function, "the step before a pass");
}

/* What the other stages make is verified before the next step, and allocation has a checker of its own. */
void end_mir_step(Codegen *codegen, MirFunction *function, MirPass step) {
    print_if_asked(codegen, function, step, codegen->settings->print_after, "after");
    if (step < MIR_PASS_COUNT)
        verify_if_asked(codegen, function, passes[step].name);
}

void run_mir_pass(Codegen *codegen, MirFunction *function, MirPass pass) {
    Transformation *const run =
        codegen->settings->disabled >> pass & 1 ? passes[pass].when_disabled : passes[pass].run;
    begin_mir_step(codegen, function, pass);
    mir_begin_work(function);
    if (run)
        run(codegen, function);
    mir_end_work(function);
    end_mir_step(codegen, function, pass);
}
