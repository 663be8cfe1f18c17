/* unroll-exits: unrolls a counted loop that has a break besides its test, or an inlined return.
 *
 *     for (i = 0; i < 2; i++) if (f(i)) break;   =>   if (!f(0)) f(1);
 *
 * Some drivers unroll such a loop as a front end writes it, but not once its variables are phis. The walk
 * cannot, since values may leave the loop without passing a phi. So this takes the loops that a driver would:
 * marked ones, and short ones.
 *
 * Requires the loops. */
#include "opt/loop/copy.h"

enum { MOST_MARKED_TRIPS = 32, MOST_MARKED_GROWTH = 1024, MOST_TRIPS = 8, MOST_GROWTH = 128 };

typedef struct {
    uint32_t loop;
    LoopTest test;
    uint32_t repeats;
} Plan;

static bool make_plan(Optimizer *optimizer, Plan *plan) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    const Loop *const loop = &nest->loops.items[plan->loop];
    const uint32_t control = literal_at(loop->region, REGION_CONTROL);
    const bool is_marked = control & LoopControlUnroll;
    if (loop->breaks + loop->escapes < 2 || !is_innermost(nest, plan->loop) ||
        (control & LoopControlDontUnroll) || optimizer->settings->defers_unrolling ||
        !back_edge(loop->region))
        return false;
    Simulation simulation;
    start_simulation(&simulation, &integer_evaluator, loop->region, NULL);
    if (count_trips(&simulation, loop->breaks, &plan->test, is_marked ? MOST_MARKED_TRIPS : MOST_TRIPS) !=
        TRIPS_COUNTED)
        return false;
    plan->repeats = simulation.repeats;
    const uint32_t copies = plan->repeats - (plan->repeats && !plan->test.is_at_end);
    const char *const objection =
        objection_to_copies(optimizer, plan->loop, copies, is_marked ? MOST_MARKED_GROWTH : MOST_GROWTH);
    if (objection) {
        decline(optimizer, PASS_UNROLL_EXITS, loop->function, loop->region, "kept a loop: %s", objection);
        return false;
    }
    pick_loop(optimizer, plan->loop, copies);
    remark(optimizer, PASS_UNROLL_EXITS, loop->function, loop->region,
           "unrolled a loop of %u trips and %u exits", plan->repeats + plan->test.is_at_end,
           loop->breaks + loop->escapes);
    return true;
}

Progress unroll_exits(Optimizer *optimizer) {
    VECTOR(Plan) plans = {0};
    for (Plan plan = {.loop = 1}; plan.loop < optimizer->analyses.nest.loops.count; plan.loop++)
        if (make_plan(optimizer, &plan))
            PUSH(optimizer->scratch, plans, plan);
    if (!plans.count)
        return 0;
    close_picked_loops(optimizer);
    for (const Plan *plan = plans.items; plan < plans.items + plans.count; plan++) {
        Copier copier = empty_loop(optimizer, plan->loop, NULL);
        start_copies(&copier, 0);
        copy_last_trips(&copier, plan->test, plan->repeats, NULL, NULL);
    }
    optimizer->counters[COUNT_UNROLLED_EXITS] += plans.count;
    return PROGRESS_OF_COPYING;
}
