/* The order of the passes. */
#include "ir/verify.h"
#include "ir/write.h"
#include "opt/optimizer.h"
#include "spirv/assembly.h"

enum { MOST_ROUNDS = 6, SMALL_SIZE = 100, WALKED_PER_MOVE = 32 };
enum { WALK_PASSES = PASS_BIT(PASS_DEAD_CODE) - 1 };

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

static void run_on_functions(Optimizer *optimizer, void (*run)(Optimizer *, Function *)) {
    for (uint32_t index = 0; index < optimizer->functions.count; index++) {
        run(optimizer, optimizer->functions.items[index]);
        close_scratch(optimizer->context);
    }
}

/* Runs one pass that stands alone, or any of the walk's together. */
static void run_step(Optimizer *optimizer, PassSet passes) {
    const Settings *const settings = optimizer->settings;
    passes &= ~settings->disabled;
    print_module(optimizer, "before", passes & settings->print_before);
    if (!passes || optimizer->cannot_write ||
        (settings->step_limit && optimizer->steps.count == settings->step_limit))
        return;
    PUSH(optimizer->context, optimizer->steps, passes);
    const Pass pass = (Pass)lowest_one(passes);
    for (PassSet left = passes; left; left &= left - 1)
        optimizer->declined[lowest_one(left)].count = 0;
    if (pass == PASS_IF_CONVERT)
        optimizer->counters[COUNT_DECLINED_BRANCHES] = 0;
    const uint64_t start = clock_now(optimizer);
    optimizer->scratch = open_scratch(optimizer->context);
    switch (pass) {
    case PASS_DEAD_CODE: run_on_functions(optimizer, remove_dead_code); break;
    case PASS_PROPAGATE: run_on_functions(optimizer, propagate_constants); break;
    case PASS_MERGE_BLOCKS: run_on_functions(optimizer, merge_blocks); break;
    case PASS_IF_CONVERT: run_on_functions(optimizer, convert_ifs); break;
    case PASS_DEAD_GLOBALS: release_globals(optimizer); break;
    default: rebuild(optimizer, passes); break;
    }
    close_scratch(optimizer->context);
    optimizer->nanoseconds[pass < PASS_DEAD_CODE ? STEP_REBUILD : STEP_FIRST_PASS + pass - PASS_DEAD_CODE] +=
        clock_now(optimizer) - start;
    if (settings->reports & SPRY_REPORT_VERIFY)
        verify_module(optimizer->module, pass < PASS_DEAD_CODE ? "the rebuilding walk" : pass_name(pass));
    print_module(optimizer, "after", passes & settings->print_after);
}

/* How often the walk has done what can give propagate something new. */
static uint64_t count_discoveries(const Optimizer *optimizer) {
    return optimizer->counters[COUNT_INLINED_CALLS] + optimizer->counters[COUNT_PROMOTED_VARIABLES] +
           optimizer->counters[COUNT_FOLDED_BRANCHES] + optimizer->counters[COUNT_PROPAGATED_PHIS];
}

/* How many instructions have come to stand where they may meet an equal one, or a rule. */
static uint64_t count_moves(const Optimizer *optimizer) {
    return optimizer->counters[COUNT_MERGED_BLOCKS] + optimizer->counters[COUNT_SELECTED_PHIS] +
           optimizer->counters[COUNT_DELETED_BRANCHES] + optimizer->counters[COUNT_HOISTED] +
           optimizer->counters[COUNT_SPECULATED] + optimizer->counters[COUNT_MERGED_STORES];
}

/* A whole walk would find next to nothing after a few moves in much code, so dead-code alone clears up then.
 */
static void simplify_branches(Optimizer *optimizer) {
    const bool was_wanted = optimizer->wants_another_round;
    const uint64_t earlier_moves = count_moves(optimizer);
    run_step(optimizer, PASS_BIT(PASS_MERGE_BLOCKS));
    run_step(optimizer, PASS_BIT(PASS_IF_CONVERT));
    const uint64_t moves = count_moves(optimizer) - earlier_moves;
    if (!was_wanted && optimizer->wants_another_round &&
        optimizer->size > SMALL_SIZE + moves * WALKED_PER_MOVE) {
        optimizer->wants_another_round = false;
        run_step(optimizer, PASS_BIT(PASS_DEAD_CODE));
    }
}

static void optimize(Optimizer *optimizer) {
    run_step(optimizer, PASS_BIT(PASS_DEAD_GLOBALS));
    uint64_t discoveries = UINT64_MAX;
    for (uint32_t round = 1;; round++) {
        const uint64_t unrolled = optimizer->counters[COUNT_UNROLLED_LOOPS];
        optimizer->wants_another_round = false;
        run_step(optimizer, WALK_PASSES);
        run_step(optimizer, PASS_BIT(PASS_DEAD_CODE));
        if (round == MOST_ROUNDS)
            return;
        const bool has_discovered = count_discoveries(optimizer) != discoveries;
        discoveries = count_discoveries(optimizer);
        if (has_discovered && !optimizer->lacks_loops)
            run_step(optimizer, PASS_BIT(PASS_PROPAGATE));
        if ((has_discovered || optimizer->counters[COUNT_UNROLLED_LOOPS] != unrolled) &&
            !optimizer->lacks_branches)
            simplify_branches(optimizer);
        if (!optimizer->wants_another_round)
            return;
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
            run_step(optimizer, PASS_BIT(settings->list[index]));
    else if (settings->level != SPRY_LEVEL_NONE)
        optimize(optimizer);
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++)
        if (optimizer->declined[pass].count)
            text_append(optimizer->context, &optimizer->log, optimizer->declined[pass].items,
                        optimizer->declined[pass].count);
}
