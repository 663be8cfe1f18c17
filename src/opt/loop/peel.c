/* peel: runs a loop's first trips before it, or its last ones after it, where that decides a branch in it.
 *
 *     for (i = 0; i < n; i++) if (i == 0) A else B   =>   if (0 < n) { A; for (i = 1; i < n; i++) B }
 *
 * The branch's condition is run on constants. If the trips can be counted, that shows it for all of them. If
 * not, it must compare a counter with a constant, and the counter must climb by one to a limit, and so never
 * wrap: the answer then changes just once.
 *
 * Requires the loops. */
#include "ir/type.h"
#include "opt/loop/copy.h"

enum { MOST_PEELED = 4, MOST_TRIPS = 1024, MOST_TRIED_BRANCHES = 16, USUAL_THRESHOLD = 1000 };

typedef struct {
    uint32_t loop;
    LoopTest test;
    bool is_counted;
    uint32_t repeats;
    Instruction *counter; /* the only phi that the test depends on, or NULL */
    uint32_t tried;
    bool is_past_test; /* the search, which is in tree order */

    const Instruction *choice;
    uint32_t usual_side;
    uint32_t first_peeled;  /* 0, or else how often the loop that stays repeats */
    const Instruction *end; /* what the counter is after those */
    uint32_t peeled;
    uint8_t sides[MOST_PEELED]; /* that the peeled trips take */
} Plan;

/* Notes the arm that an if takes on each of the first `count` trips. */
static bool simulate_choice(const Instruction *loop, const Instruction *choice, uint32_t count,
                            uint8_t *sides) {
    Simulation simulation;
    start_simulation(&simulation, &integer_evaluator, loop, NULL);
    for (uint32_t trip = 0; trip < count; trip++) {
        Datum result;
        if ((trip && !next_trip(&simulation)) ||
            !value_on_trip(&simulation, value_at(choice, REGION_CONDITION), &result))
            return false;
        sides[trip] = result.lanes[0] ? IF_THEN : IF_ELSE;
    }
    return true;
}

static bool is_signed_order(uint32_t opcode) {
    return opcode == OpSLessThan || opcode == OpSLessThanEqual || opcode == OpSGreaterThan ||
           opcode == OpSGreaterThanEqual;
}

/* Whether a comparison that has once changed its answer to `side` keeps that for all later trips. */
static bool settles(const LoopNest *nest, uint32_t loop, const Instruction *comparison, uint32_t side) {
    Bound bound;
    Induction induction;
    if (!is_kind(comparison->opcode, KIND_INTEGER_ORDER) || !is_constant(value_at(comparison, 1)) ||
        !find_bound(nest, loop, &bound) || value_at(comparison, 0) != bound.phi ||
        !find_induction(nest, loop, bound.phi, &induction))
        return false;
    const uint32_t test = bound.comparison->opcode;
    if ((test != OpSLessThan && test != OpULessThan) || value_at(bound.comparison, 0) != bound.phi ||
        bound.test.leaving_side != IF_ELSE || induction.next->opcode != OpIAdd ||
        !is_constant(induction.step) || constant_bits(induction.step) != 1)
        return false;
    if (comparison->opcode == OpIEqual || comparison->opcode == OpINotEqual)
        return (side == IF_THEN) == (comparison->opcode == OpINotEqual);
    return is_signed_order(comparison->opcode) == is_signed_order(test);
}

static bool plan_for_choice(const LoopNest *nest, Plan *plan, const Instruction *choice) {
    const Loop *const loop = &nest->loops.items[plan->loop];
    const uint32_t count = plan->is_counted ? plan->repeats + !plan->is_past_test : MOST_PEELED + 1;
    uint8_t sides[MOST_TRIPS + 1];
    if (count < 2 || !simulate_choice(loop->region, choice, count, sides))
        return false;
    uint32_t leading = count - 1; /* the trips before the last change */
    uint32_t steady = 1;          /* and before the first */
    while (leading && sides[leading - 1] == sides[count - 1])
        leading--;
    while (steady < count && sides[steady] == sides[0])
        steady++;
    if (!leading)
        return false;
    const bool can_peel_last = plan->is_counted && plan->counter && loop->breaks == 1 && !loop->escapes &&
                               count - steady <= MOST_PEELED;
    const bool peels_first = leading <= MOST_PEELED && !(can_peel_last && count - steady < leading);
    if (!peels_first && !can_peel_last)
        return false;
    plan->choice = choice;
    plan->usual_side = sides[peels_first ? count - 1 : 0];
    plan->first_peeled = peels_first ? 0 : steady;
    plan->peeled = peels_first ? leading : count - steady;
    memcpy(plan->sides, sides + plan->first_peeled, plan->peeled);
    return plan->is_counted ||
           settles(nest, plan->loop, value_at(choice, REGION_CONDITION), plan->usual_side);
}

/* Inner loops have their own turn. */
static bool find_choice(const LoopNest *nest, Plan *plan, const Instruction *block) {
    FOR_EACH_INSTRUCTION (region, block) {
        if (!is_region(region) || region->opcode == IrLoop)
            continue;
        if (region == plan->test.region) {
            plan->is_past_test = true;
            if (find_choice(nest, plan, block_at(region, !plan->test.leaving_side)))
                return true;
            continue;
        }
        if (region->opcode == IrIf && plan->tried++ < MOST_TRIED_BRANCHES &&
            plan_for_choice(nest, plan, region))
            return true;
        FOR_EACH_BLOCK (index, region)
            if (find_choice(nest, plan, block_at(region, index)))
                return true;
    }
    return false;
}

static bool make_plan(Optimizer *optimizer, Plan *plan) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    const Loop *const loop = &nest->loops.items[plan->loop];
    if (!back_edge(loop->region))
        return false;
    Simulation simulation;
    start_simulation(&simulation, &integer_evaluator, loop->region, NULL);
    plan->is_counted = count_trips(&simulation, loop->breaks, &plan->test, MOST_TRIPS) == TRIPS_COUNTED;
    plan->repeats = simulation.repeats;
    if (simulation.counter_count == 1 && simulation.counters[0].phi->type->opcode == OpTypeInt)
        plan->counter = simulation.counters[0].phi;
    if (!find_choice(nest, plan, block_at(loop->region, LOOP_BODY)))
        return false;
    const uint32_t threshold = optimizer->settings->peeling_threshold;
    const char *const objection =
        objection_to_copies(optimizer, plan->loop, plan->peeled, threshold ? threshold : USUAL_THRESHOLD);
    if (objection) {
        decline(optimizer, PASS_PEEL, loop->function, loop->region, "did not peel a loop: %s", objection);
        return false;
    }
    pick_loop(optimizer, plan->loop, plan->peeled);
    remark(optimizer, PASS_PEEL, loop->function, loop->region, "peeled the %s %u trips of a loop",
           plan->first_peeled ? "last" : "first", plan->peeled);
    return true;
}

static void decide_trip(Copier *copier, uint32_t trip, const void *client) {
    const Plan *const plan = client;
    if (trip < plan->peeled)
        decide(copier, plan->choice, plan->sides[trip]);
}

static void peel_first(Optimizer *optimizer, const Plan *plan) {
    Copier copier = empty_loop(optimizer, plan->loop, NULL);
    start_copies(&copier, 0);
    for (uint32_t trip = 0; trip < plan->peeled; trip++) {
        copy_trip(&copier, copier.whole);
        decide_trip(&copier, trip, plan);
    }
    copy_loop(&copier);
    decide(&copier, plan->choice, plan->usual_side);
}

/* The loop that stays gets a new test, on the value that its counter has after its trips. That is the first
 * time that it has it, or else the old test would never end the loop. */
static void peel_last(Optimizer *optimizer, const Plan *plan) {
    Module *const module = optimizer->module;
    Copier copier = empty_loop(optimizer, plan->loop, NULL);
    start_copies(&copier, 0);
    Instruction *const loop = start_new_loop(&copier);
    Instruction *const goes_on = new_instruction(module, OpINotEqual, bool_type(module), 2);
    goes_on->effect = EFFECT_SAFE;
    Instruction *const guard = new_guard(module, goes_on, false, exit_with_state(&copier, loop));
    goes_on->location = guard->location = loop->location;
    copier.tail = insert_after(insert_after(copier.tail, goes_on), guard);
    copy_blocks(&copier, loop, copier.whole);
    set_value(goes_on, 0, plan->counter->link);
    set_value(goes_on, 1, plan->end);
    decide(&copier, plan->test.region, !plan->test.leaving_side);
    decide(&copier, plan->choice, plan->usual_side);
    resume_with_state(&copier, loop);
    copy_last_trips(&copier, plan->test, plan->repeats - plan->first_peeled, decide_trip, plan);
}

static Instruction *counter_after(Optimizer *optimizer, const Plan *plan) {
    Simulation simulation;
    Datum value = {0};
    start_simulation(&simulation, &integer_evaluator, optimizer->analyses.nest.loops.items[plan->loop].region,
                     NULL);
    while (value_on_trip(&simulation, plan->counter, &value) && simulation.repeats < plan->first_peeled &&
           next_trip(&simulation)) {
    }
    return datum_constant(optimizer->module, plan->counter->type, value.lanes);
}

Progress peel(Optimizer *optimizer) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    VECTOR(Plan) plans = {0};
    for (uint32_t loop = 1; loop < nest->loops.count;) {
        Plan plan = {.loop = loop};
        const bool is_picked = make_plan(optimizer, &plan);
        plan.end = is_picked && plan.first_peeled ? counter_after(optimizer, &plan) : NULL;
        if (is_picked)
            PUSH(optimizer->scratch, plans, plan);
        loop = is_picked ? nest->loops.items[loop].end : loop + 1;
    }
    if (!plans.count)
        return 0;
    close_picked_loops(optimizer);
    for (const Plan *plan = plans.items; plan < plans.items + plans.count; plan++)
        (plan->first_peeled ? peel_last : peel_first)(optimizer, plan);
    optimizer->counters[COUNT_PEELED_LOOPS] += plans.count;
    return PROGRESS_OF_COPYING;
}
