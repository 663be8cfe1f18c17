/* The public API for comparing modules. */
#include <stdio.h>
#include <stdlib.h>

#include "api/latest.h"
#include "check/blame.h"
#include "ir/read.h"

enum { MOST_EFFORT = 1000 };

struct spry_checker {
    CheckMemory memory;
    CheckSettings settings;
    SpecValue *pinned;
    Finding finding;
    const char *reading;                            /* "A" or "B" while that module is being read */
    char failure[sizeof((Context *)0)->error + 32]; /* the report, if the check itself failed */
};

spry_checker *spry_checker_create(void) {
    spry_checker *const checker = calloc(1, sizeof *checker);
    if (checker)
        checker->settings.effort = 1;
    return checker;
}

void spry_checker_destroy(spry_checker *checker) {
    if (checker) {
        context_free(&checker->memory.check);
        context_free(&checker->memory.trial);
        context_free(&checker->memory.run);
        free(checker->pinned);
    }
    free(checker);
}

void spry_checker_set_seed(spry_checker *checker, uint64_t seed) {
    checker->settings.seed = seed;
}

spry_status spry_checker_set_effort(spry_checker *checker, uint32_t effort) {
    if (effort < 1 || effort > MOST_EFFORT)
        return SPRY_INVALID_OPTION;
    checker->settings.effort = effort;
    return SPRY_OK;
}

void spry_checker_set_float_mode(spry_checker *checker, spry_float_mode mode) {
    checker->settings.float_rules = mode == SPRY_FLOAT_STRICT ? FLOAT_RULES_STRICT
                                    : mode == SPRY_FLOAT_FAST ? FLOAT_RULES_FAST
                                                              : FLOAT_RULES_ENVIRONMENT;
}

spry_status spry_checker_set_spec_constant(spry_checker *checker, uint32_t id, uint64_t bits) {
    CheckSettings *const settings = &checker->settings;
    uint32_t index = 0;
    while (index < settings->pinned_count && checker->pinned[index].id != id)
        index++;
    if (index == settings->pinned_count) {
        SpecValue *const longer = realloc(checker->pinned, (index + (size_t)1) * sizeof *longer);
        if (!longer)
            return SPRY_OUT_OF_MEMORY;
        settings->pinned = checker->pinned = longer;
        settings->pinned_count++;
    }
    checker->pinned[index] = (SpecValue){id, bits};
    return SPRY_OK;
}

void spry_checker_set_full_report(spry_checker *checker, bool is_full) {
    checker->settings.lists_all_inputs = is_full;
}

static const Module *read_side(spry_checker *checker, const char *name, const void *input, size_t size) {
    Context *const context = &checker->memory.check;
    checker->reading = name;
    const Binary binary = load_binary(context, input, size, 0);
    Text reason = {0};
    const Module *const module = read_module(context, &binary, &reason);
    if (!module)
        fail(context, SPRY_UNSUPPORTED, "%s", reason.items);
    checker->reading = NULL;
    return module;
}

static void begin(spry_checker *checker) {
    context_reset(&checker->memory.check);
    checker->finding = (Finding){.verdict = SPRY_VERDICT_UNKNOWN};
    checker->reading = NULL;
    checker->failure[0] = '\0';
}

static void note_failure(spry_checker *checker) {
    if (checker->finding.verdict == SPRY_VERDICT_DIFFERENT)
        return; /* only naming its cause failed */
    snprintf(checker->failure, sizeof checker->failure, "cannot tell: %s%s%s\n",
             checker->reading ? checker->reading : "", checker->reading ? ": " : "",
             checker->memory.check.error);
}

static void check_inputs(spry_checker *checker, const void *a, size_t a_size, const void *b, size_t b_size) {
    const Module *const first = read_side(checker, "A", a, a_size);
    const Module *const second = read_side(checker, "B", b, b_size);
    checker->finding = compare_modules(&checker->memory, &checker->settings, first, second);
}

spry_verdict spry_check(spry_checker *checker, const void *a, size_t a_size, const void *b, size_t b_size) {
    begin(checker);
    if (setjmp(checker->memory.check.on_failure) == 0)
        check_inputs(checker, a, a_size, b, b_size);
    else
        note_failure(checker);
    return checker->finding.verdict;
}

static void check_run(spry_checker *checker, const LatestRun *run) {
    Context *const context = &checker->memory.check;
    if (!run->result.count)
        fail(context, SPRY_INVALID_OPTION, "the optimizer has no result");
    check_inputs(checker, run->input.items, run->input.count * sizeof(uint32_t), run->result.items,
                 run->result.count * sizeof(uint32_t));
    if (checker->finding.verdict != SPRY_VERDICT_DIFFERENT)
        return;
    Text report = {0};
    blame_pass(context, checker->finding.witness, run->input, run->settings, &report);
    text_append(context, &report, checker->finding.report.items, checker->finding.report.count);
    checker->finding.report = report;
}

spry_verdict spry_check_optimization(spry_checker *checker, const spry_optimizer *optimizer) {
    const LatestRun run = latest_run(optimizer);
    begin(checker);
    if (setjmp(checker->memory.check.on_failure) == 0)
        check_run(checker, &run);
    else
        note_failure(checker);
    return checker->finding.verdict;
}

const char *spry_checker_report(const spry_checker *checker) {
    return checker->finding.report.count ? checker->finding.report.items : checker->failure;
}

void spry_checker_coverage(const spry_checker *checker, uint64_t *blocks_run, uint64_t *block_count) {
    *blocks_run = checker->finding.blocks_run;
    *block_count = checker->finding.block_count;
}
