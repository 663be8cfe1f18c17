/* Runs the passes of passes.c: a list of them, or rounds for as long as one is worth running again. */
#include "ir/verify.h"
#include "ir/write.h"
#include "opt/passes.h"
#include "spirv/assembly.h"

enum { MOST_ROUNDS = 6, SMALL_SIZE = 100, WALKED_PER_MOVE = 32 };

static void print_module(Optimizer *optimizer, const char *when, PassSet passes) {
    for (; passes; passes &= passes - 1) {
        Words words;
        optimizer->cannot_write |= !write_module(optimizer->module, &words);
        if (optimizer->cannot_write)
            return;
        text_print(optimizer->context, &optimizer->log, "; %s %s\n", when, pass_name(lowest_one(passes)));
        disassemble(optimizer->context, words.items, words.count, &optimizer->log);
    }
}

static const PassRow *row_of(PassSet passes) {
    return &pass_rows[passes & WALK_PASSES ? 0 : lowest_one(passes)];
}

static Progress run_row(Optimizer *optimizer, const PassRow *row, PassSet passes) {
    if (!row->run)
        return row->run_on_module ? row->run_on_module(optimizer) : rebuild(optimizer, passes);
    Progress progress = 0;
    for (uint32_t index = 0; index < optimizer->functions.count; index++) {
        progress |= row->run(optimizer, optimizer->functions.items[index]);
        close_scratch(optimizer->context);
    }
    return progress;
}

/* Runs one pass that stands alone, or any of the walk's together. */
static Progress run_step(Optimizer *optimizer, PassSet passes) {
    const Settings *const settings = optimizer->settings;
    if (passes & settings->print_before) {
        print_module(optimizer, "before", passes & settings->print_before);
        optimizer->analyses.valid = 0; /* since writing legalizes */
    }
    if (!passes || optimizer->cannot_write ||
        (settings->step_limit && optimizer->steps.count == settings->step_limit))
        return 0;
    PUSH(optimizer->context, optimizer->steps, passes);
    const Pass pass = (Pass)lowest_one(passes);
    const PassRow *const row = row_of(passes);
    for (PassSet left = passes; left; left &= left - 1)
        optimizer->declined[lowest_one(left)].count = 0;

    const uint64_t start = clock_now(optimizer);
    require_analyses(&optimizer->analyses, row->requires, optimizer->module, optimizer->functions);
    optimizer->scratch = open_scratch(optimizer->context);
    const Progress progress = run_row(optimizer, row, passes);
    close_scratch(optimizer->context);
    if (progress)
        optimizer->analyses.valid &= row->keeps;
    optimizer->nanoseconds[passes & WALK_PASSES ? STEP_REBUILD : STEP_FIRST_PASS + pass - FIRST_LONE_PASS] +=
        clock_now(optimizer) - start;
    if (settings->reports & SPRY_REPORT_VERIFY)
        verify_module(optimizer->module, passes & WALK_PASSES ? "the rebuilding walk" : row->name);
    if (passes & settings->print_after) {
        print_module(optimizer, "after", passes & settings->print_after);
        optimizer->analyses.valid = 0;
    }
    return progress;
}

Progress progress_of_moves(const Optimizer *optimizer, uint32_t moves) {
    if (!moves)
        return 0;
    return optimizer->size > SMALL_SIZE + (uint64_t)moves * WALKED_PER_MOVE ? PROGRESS_UNUSED
                                                                            : PROGRESS_SIMPLER;
}

static PassSet passes_of_level(const Settings *settings) {
    PassSet passes = settings->requested;
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++)
        passes |= (PassSet)(pass_rows[pass].levels >> settings->level & 1) << pass;
    return passes & ~settings->disabled;
}

static PassSet passes_after(Progress progress) {
    PassSet passes = pass_rows[0].after & progress ? WALK_PASSES : 0;
    for (uint32_t pass = FIRST_LONE_PASS; pass < PASS_COUNT; pass++)
        passes |= (PassSet)((pass_rows[pass].after & progress) != 0) << pass;
    return passes;
}

/* Each pass is due at the start, and again after the progress that its row names. The last round only clears
 * up. */
static void optimize(Optimizer *optimizer) {
    const PassSet enabled = passes_of_level(optimizer->settings);
    const PassSet clearing_up = WALK_PASSES | PASS_BIT(PASS_DEAD_CODE);
    PassSet due = enabled;

    for (uint32_t round = 1; due && round <= MOST_ROUNDS; round++) {
        for (const PassSet *step = pass_order; *step; step++) {
            const PassSet passes = *step & due & (round < MOST_ROUNDS ? enabled : clearing_up);
            if (!passes)
                continue;
            const PassRow *const row = row_of(passes);
            if (row->waits && (due & clearing_up) && round < MOST_ROUNDS - 1)
                continue;
            due &= ~passes;
            const Progress progress = row->subject & optimizer->absent ? 0 : run_step(optimizer, passes);

            if (progress)
                due |= passes_after(progress) & enabled;
        }
    }
}

void run_pipeline(Optimizer *optimizer) {
    const Settings *const settings = optimizer->settings;
    const Module *const module = optimizer->module;
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->body)
            PUSH(optimizer->context, optimizer->functions, module->functions.items[index]);
    optimizer->lacks_calls = module->functions.count == 1 && module->features.structured;
    if (settings->reports & SPRY_REPORT_VERIFY)
        verify_module(module, "reading");
    if (settings->has_list)
        for (uint32_t index = 0; index < settings->list_length; index++)
            run_step(optimizer, PASS_BIT(settings->list[index]) & ~settings->disabled);
    else if (settings->level != SPRY_LEVEL_NONE)
        optimize(optimizer);
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++)
        if (optimizer->declined[pass].count)
            text_append(optimizer->context, &optimizer->log, optimizer->declined[pass].items,
                        optimizer->declined[pass].count);
}
