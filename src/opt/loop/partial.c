/* unroll-partly: gives an innermost loop that is marked Unroll several trips in its body, and takes off the
 * mark.
 *
 *     for (i = 0; i < 5; i++) A(i)   =>   A(0); for (i = 1; i < 5; i += 2) { A(i); A(i + 1) }
 *
 * If the trips can be counted, those that are left over run before the loop, and only one copy keeps the
 * test. Otherwise all do.
 *
 * Requires the loops. */
#include "opt/loop/copy.h"

enum { USUAL_FACTOR = 2, MOST_FACTOR = 256, MOST_GROWTH = 1 << 14, MOST_TRIPS = 1 << 12 };

typedef struct {
    uint32_t loop;
    uint32_t factor;
    LoopTest test;     /* it has no region unless the trips are counted */
    uint32_t repeats;  /* if they are */
    uint32_t leftover; /* likewise */
} Plan;

static bool make_plan(Optimizer *optimizer, Plan *plan) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    const Loop *const loop = &nest->loops.items[plan->loop];
    if (!back_edge(loop->region))
        return false;
    if (!(literal_at(loop->region, REGION_CONTROL) & LoopControlUnroll)) {
        decline(optimizer, PASS_UNROLL_PARTLY, loop->function, loop->region,
                "kept a loop: it is not marked Unroll");
        return false;
    }
    Simulation simulation;
    start_simulation(&simulation, &integer_evaluator, loop->region, NULL);
    if (count_trips(&simulation, loop->breaks, &plan->test, MOST_TRIPS) == TRIPS_COUNTED) {
        const uint32_t trips = simulation.repeats + plan->test.is_at_end;
        plan->repeats = simulation.repeats;
        plan->factor = trips < plan->factor ? trips : plan->factor;
        plan->leftover = plan->factor ? trips % plan->factor : 0;
    } else {
        plan->test.region = NULL;
    }
    if (plan->factor < 2)
        return false;
    const uint32_t copies = plan->factor - 1 + plan->leftover;
    const char *const objection = !is_innermost(nest, plan->loop)
                                      ? "it holds a loop"
                                      : objection_to_copies(optimizer, plan->loop, copies,
                                                            plan->factor > MOST_FACTOR ? 0 : MOST_GROWTH);
    if (objection) {
        decline(optimizer, PASS_UNROLL_PARTLY, loop->function, loop->region, "kept a loop: %s", objection);
        return false;
    }
    pick_loop(optimizer, plan->loop, copies);
    remark(optimizer, PASS_UNROLL_PARTLY, loop->function, loop->region, "put %u trips in a loop's body",
           plan->factor);
    return true;
}

static void unroll(Optimizer *optimizer, const Plan *plan) {
    Copier copier = empty_loop(optimizer, plan->loop, NULL);
    const LoopTest test = plan->test;
    copier.control = 0;
    start_copies(&copier, 0);
    for (uint32_t trip = 0; trip < plan->leftover; trip++) {
        copy_trip(&copier, copier.whole);
        decide(&copier, test.region, !test.leaving_side);
    }
    Instruction *const loop = start_new_loop(&copier);
    for (uint32_t trip = 0; trip < plan->factor; trip++) {
        copy_trip(&copier, loop);
        if (test.region && (plan->leftover + trip) % plan->factor != plan->repeats % plan->factor)
            decide(&copier, test.region, !test.leaving_side);
    }
    add_back_edge(&copier, loop);
    end_after_loop(&copier, loop);
}

Progress unroll_partly(Optimizer *optimizer) {
    const uint32_t factor = optimizer->settings->unrolling_factor;
    VECTOR(Plan) plans = {0};
    for (uint32_t loop = 1; loop < optimizer->analyses.nest.loops.count; loop++) {
        Plan plan = {.loop = loop, .factor = factor ? factor : USUAL_FACTOR};
        if (make_plan(optimizer, &plan))
            PUSH(optimizer->scratch, plans, plan);
    }
    if (!plans.count)
        return 0;
    close_picked_loops(optimizer);
    for (uint32_t index = 0; index < plans.count; index++)
        unroll(optimizer, &plans.items[index]);
    optimizer->counters[COUNT_PARTLY_UNROLLED_LOOPS] += plans.count;
    return PROGRESS_OF_COPYING;
}
