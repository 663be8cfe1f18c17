/* unswitch: takes an if whose condition no trip changes out of its loop, with a copy of the loop for each
 * arm.
 *
 *     loop { A; if (c) B else C }   =>   if (c) loop { A; B } else loop { A; C }
 *
 * The condition must be the same across a workgroup. Otherwise a wave would run both loops, and the
 * invocations that met at a barrier or a derivative in one would be parted. Each run takes one condition from
 * a loop.
 *
 * Requires the loops and uniformity. */
#include "opt/loop/copy.h"

enum { MOST_GROWTH = 512 };

typedef struct {
    uint32_t loop;
    const Instruction *choice;
    const char *objection; /* to the last if that was passed over */
} Plan;

static bool find_choice(const Optimizer *optimizer, Plan *plan, const Instruction *block) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    FOR_EACH_INSTRUCTION (region, block) {
        if (!is_region(region))
            continue;
        Instruction *const condition = region->opcode == IrIf ? value_at(region, REGION_CONDITION) : NULL;
        if (condition && !is_constant(condition) && can_bring_out(nest, condition, plan->loop)) {
            plan->choice = region;
            const Instruction *const loop = nest->loops.items[plan->loop].region;
            if (variation_at(&optimizer->analyses.uniformity, condition, loop) <= SAME_IN_WORKGROUP)
                return true;
            plan->objection = "its condition may vary in a workgroup";
        }
        FOR_EACH_BLOCK (index, region)
            if (find_choice(optimizer, plan, block_at(region, index)))
                return true;
    }
    return false;
}

static bool make_plan(Optimizer *optimizer, Plan *plan) {
    LoopNest *const nest = &optimizer->analyses.nest;
    const Loop *const loop = &nest->loops.items[plan->loop];
    const char *const objection = objection_to_copies(optimizer, plan->loop, 1, MOST_GROWTH);
    /* A loop that stays is searched only for the remark, and only if that cannot be repeated for a nest. */
    if (objection && !is_innermost(nest, plan->loop))
        return false;
    plan->objection = NULL;
    const bool is_found = find_choice(optimizer, plan, block_at(loop->region, LOOP_BODY));
    if (!is_found || objection) {
        if (is_found || plan->objection)
            decline(optimizer, PASS_UNSWITCH, loop->function, plan->choice, "kept a branch in a loop: %s",
                    is_found ? objection : plan->objection);
        return false;
    }
    bring_out(nest, optimizer->module, value_at(plan->choice, REGION_CONDITION), plan->loop);
    pick_loop(optimizer, plan->loop, 1);
    remark(optimizer, PASS_UNSWITCH, loop->function, plan->choice, "took a branch out of a loop");
    return true;
}

Progress unswitch(Optimizer *optimizer) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    VECTOR(Plan) plans = {0};
    for (Plan plan = {.loop = 1}; plan.loop < nest->loops.count;) {
        const bool is_picked = make_plan(optimizer, &plan);
        if (is_picked)
            PUSH(optimizer->scratch, plans, plan);
        plan.loop = is_picked ? nest->loops.items[plan.loop].end : plan.loop + 1;
    }
    if (!plans.count)
        return 0;
    close_picked_loops(optimizer);
    for (const Plan *plan = plans.items; plan < plans.items + plans.count; plan++) {
        Copier copier = empty_loop(optimizer, plan->loop, value_at(plan->choice, REGION_CONDITION));
        for (uint32_t side = IF_THEN; side <= IF_ELSE; side++) {
            start_copies(&copier, side);
            copy_loop(&copier);
            decide(&copier, plan->choice, side);
        }
    }
    optimizer->counters[COUNT_UNSWITCHED_LOOPS] += plans.count;
    return PROGRESS_OF_COPYING;
}
