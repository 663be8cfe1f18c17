/* What users see of the passes: counters, times and remarks. */
#include <stdarg.h>
#include <stdio.h>

#include "base/os.h"
#include "ir/constant.h"
#include "ir/names.h"
#include "opt/optimizer.h"

static const char *const counters[COUNTER_COUNT] = {
    [COUNT_INLINED_CALLS] = "inline.calls",
    [COUNT_PROMOTED_VARIABLES] = "promote.variables",
    [COUNT_CONSTANT_TABLES] = "promote.tables",
    [COUNT_FORWARDED_LOADS] = "forward-loads.loads",
    [COUNT_DEAD_STORES] = "dead-stores.stores",
    [COUNT_FOLDED_CONSTANTS] = "fold.constants",
    [COUNT_APPLIED_RULES] = "fold.rules",
    [COUNT_REUSED_VALUES] = "number-values.reused",
    [COUNT_FOLDED_BRANCHES] = "fold-branches.branches",
    [COUNT_UNROLLED_LOOPS] = "unroll.loops",
    [COUNT_DEAD_INSTRUCTIONS] = "dead-code.instructions",
    [COUNT_PROPAGATED_COPIES] = "propagate-copies.variables",
    [COUNT_NARROWED_LOADS] = "narrow-loads.members",
    [COUNT_REGROUPED] = "regroup.products",
    [COUNT_PROPAGATED_PHIS] = "propagate.phis",
    [COUNT_MERGED_BLOCKS] = "merge-blocks.blocks",
    [COUNT_SELECTED_PHIS] = "if-convert.phis",
    [COUNT_DELETED_BRANCHES] = "if-convert.branches",
    [COUNT_HOISTED] = "if-convert.hoisted",
    [COUNT_SPECULATED] = "if-convert.speculated",
    [COUNT_MERGED_STORES] = "if-convert.stores",
    [COUNT_DECLINED_BRANCHES] = "if-convert.declined",
    [COUNT_UNROLLED_EXITS] = "unroll-exits.loops",
    [COUNT_UNSWITCHED_LOOPS] = "unswitch.loops",
    [COUNT_PEELED_LOOPS] = "peel.loops",
    [COUNT_PARTLY_UNROLLED_LOOPS] = "unroll-partly.loops",
    [COUNT_NEW_INDUCTIONS] = "reduce-strength.inductions",
    [COUNT_NEW_SHIFTS] = "reduce-strength.shifts",
    [COUNT_SPLIT_SUMS] = "split-sums.sums",
    [COUNT_HOISTED_INVARIANTS] = "hoist-invariants.instructions",
    [COUNT_SUNK] = "sink.instructions",
};

const char *counter_name(Counter counter) {
    return counters[counter];
}

uint64_t clock_now(const Optimizer *optimizer) {
    return optimizer->settings->reports & SPRY_REPORT_TIMES ? os_nanoseconds() : 0;
}

enum { LONGEST_NAME = 160, LONGEST_REMARK = 512 };

static void name_function(const Function *function, char *name) {
    snprintf(name, LONGEST_NAME, "function %u", literal_at(function->definition, FUNCTION_INDEX) + 1);
    for (const Annotation *annotation = function->definition->annotations; annotation;
         annotation = annotation->next) {
        if (annotation->opcode != OpName)
            continue;
        uint32_t length = 0;
        for (; length + 1 < LONGEST_NAME && length < annotation->count * 4U; length++)
            name[length] = (char)(annotation->operands[length / 4] >> length % 4 * 8);
        name[length] = '\0';
    }
}

static void log_remark(Optimizer *optimizer, Text *log, Pass pass, const Function *function,
                       const Instruction *subject, const char *format, va_list arguments) {
    if (!(optimizer->settings->reports & SPRY_REPORT_REMARKS))
        return;
    char name[LONGEST_NAME];
    char text[LONGEST_REMARK];
    vsnprintf(text, sizeof text, format, arguments);
    uint32_t line = 0;
    const Instruction *const file = subject->location ? source_line(subject->location, &line) : NULL;
    if (file && file->opcode == OpString) {
        string_at(file, 0, name, sizeof name);
        text_print(optimizer->context, log, "remark: %s:%u: %s: %s\n", make_printable(name), line,
                   pass_name(pass), make_printable(text));
    } else {
        name_function(function, name);
        text_print(optimizer->context, log, "remark: %s: %s: %s\n", make_printable(name), pass_name(pass),
                   make_printable(text));
    }
}

void remark(Optimizer *optimizer, Pass pass, const Function *function, const Instruction *subject,
            const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_remark(optimizer, &optimizer->log, pass, function, subject, format, arguments);
    va_end(arguments);
}

void decline(Optimizer *optimizer, Pass pass, const Function *function, const Instruction *subject,
             const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_remark(optimizer, &optimizer->declined[pass], pass, function, subject, format, arguments);
    va_end(arguments);
}
