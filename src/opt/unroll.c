/* unroll: the walk goes through a loop's blocks once for each trip, with its phis standing for that trip's
 * values, so each copy is simplified as it is made.
 *
 *     for (i = 0; i < 3; i++) sum += a[i]   =>   sum + a[0] + a[1] + a[2]
 *
 * A loop is unrolled if it never repeats, if it is marked Unroll, or if its copies are hardly larger than it
 * is. One that repeats must be in SSA form, and have no exit but its test, returns aside. It must also hold
 * no loop that would stay: copying that gains nothing, and the driver still gets the hint, and the spec
 * constants. The driver is also left a marked loop that has a barrier or an atomic, and in a prepared module
 * any, unless its counter indexes a local array. None of this holds for a marked loop when hints are to be
 * obeyed, as legalizing needs. */
#include "analysis/trips.h"
#include "ir/effect.h"
#include "opt/fold/fold.h"
#include "opt/walk.h"

enum {
    MOST_TRIPS = 1024,
    MOST_HINTED_GROWTH = 1 << 12, /* in instructions, for one loop with those in it */
    MOST_FREE_GROWTH = 1500,      /* the same for an unmarked one, with `unrolls_freely` */

    LOOP_OVERHEAD = 8, /* the instructions that unrolling takes out of each trip */
    TINY_GROWTH = 24   /* what an unmarked loop may grow by, except at -Os */
};

/* The loop to unroll, in the old tree. */
typedef struct {
    const Optimizer *optimizer;
    uint32_t start; /* the walk has mapped the values before this position */
} Outlook;

static const Instruction *look_up(const void *client, const Instruction *value) {
    return has_usage(value) || value->number < ((const Outlook *)client)->start ? value->link : NULL;
}

static bool evaluate(const void *client, const Instruction *instruction, const Datum *arguments,
                     Datum *result) {
    return evaluate_instruction(((const Outlook *)client)->optimizer, instruction, arguments, result);
}

/* How often a loop repeats, and the size of its copies with those of the loops in it. */
typedef struct {
    LoopTest test;
    uint32_t repeats;
    uint64_t size;
} Plan;

static bool make_plan(const Evaluator *evaluator, const Instruction *loop, Simulation *outer, Plan *plan);

/* Adds the growth of the loops in a block to a trip's size. False if one of them would stay a loop. */
static bool add_inner_loops(Simulation *first_trip, const Instruction *block, uint64_t *trip_size) {
    const Outlook *const outlook = first_trip->evaluator->client;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == IrLoop) {
            Plan plan;
            const uint32_t size = ((const LoopFacts *)instruction->data)->size;
            first_trip->counter_count = 0;
            if (make_plan(first_trip->evaluator, instruction, first_trip, &plan))
                *trip_size += plan.size > size ? plan.size - size : 0;
            else if (!must_unroll(outlook->optimizer, first_trip->loop))
                return false;
        } else if (is_region(instruction)) {
            FOR_EACH_BLOCK (index, instruction)
                if (!add_inner_loops(first_trip, block_at(instruction, index), trip_size))
                    return false;
        }
    }
    return true;
}

/* The size that a loop's copies may add up to; 0 if it may not be copied. */
static uint32_t size_limit(const Optimizer *optimizer, const Instruction *loop) {
    const LoopFacts *const facts = loop->data;
    const uint32_t control = literal_at(loop, REGION_CONTROL);
    if (must_unroll(optimizer, loop))
        return optimizer->unrolled_size > MOST_UNROLLED_SIZE ||
                       (facts->passes_opaque && facts->breaks + facts->escapes > 1)
                   ? 0
                   : MOST_UNROLLED_SIZE;
    if (facts->breaks != 1 || facts->escapes || (control & LoopControlDontUnroll))
        return 0;
    const bool is_left_to_driver =
        !facts->indexes_local && (optimizer->settings->defers_unrolling ||
                                  (facts->synchronizes && !optimizer->settings->unrolls_freely));
    if (is_left_to_driver || optimizer->settings->level == SPRY_LEVEL_SIZE ||
        optimizer->unrolled_size > MOST_UNROLLED_SIZE)
        return facts->size + LOOP_OVERHEAD;
    const uint32_t unmarked =
        optimizer->settings->unrolls_freely && !facts->synchronizes ? MOST_FREE_GROWTH : TINY_GROWTH;
    return facts->size + LOOP_OVERHEAD + (control & LoopControlUnroll ? MOST_HINTED_GROWTH : unmarked);
}

/* A back end checks each access to a buffer, and gives it a cold path. Copies that branch cannot share those,
 * so they only make the code long; and a local array that is too long for the registers is in memory anyway.
 */
static uint32_t most_trips(const Optimizer *optimizer, const LoopFacts *facts) {
    enum { ACCESS_SIZE = 32, MOST_BRANCHING_SIZE = 400, FEW_ELEMENTS = 4 };
    if (!optimizer->settings->unrolls_freely || !facts->accesses || facts->choices <= 0)
        return MOST_TRIPS;
    const uint32_t trips =
        (uint32_t)(MOST_BRANCHING_SIZE / (facts->size + (uint64_t)facts->accesses * ACCESS_SIZE));
    const uint32_t least = facts->indexes_local ? FEW_ELEMENTS : 1;
    return trips > least ? trips : least;
}

/* Counts the trips, and says whether the loop is to be unrolled. */
static bool make_plan(const Evaluator *evaluator, const Instruction *loop, Simulation *outer, Plan *plan) {
    const LoopFacts *const facts = loop->data;
    *plan = (Plan){0};
    if (!back_edge(loop))
        return true;
    const Optimizer *const optimizer = ((const Outlook *)evaluator->client)->optimizer;
    const uint32_t limit = size_limit(optimizer, loop);
    const uint32_t allowed = most_trips(optimizer, facts);
    uint64_t trip_size = facts->size > LOOP_OVERHEAD ? facts->size - LOOP_OVERHEAD : 1;
    const uint32_t most = limit / trip_size < allowed ? (uint32_t)(limit / trip_size) : allowed;
    Simulation simulation;
    start_simulation(&simulation, evaluator, loop, outer);
    if (count_trips(&simulation, facts->breaks, &plan->test, most) != TRIPS_COUNTED)
        return false;
    plan->repeats = simulation.repeats;
    const uint32_t trips = plan->repeats + plan->test.is_at_end;
    start_simulation(&simulation, evaluator, loop, outer);
    if (trips > 1 && facts->holds_loop &&
        (!add_inner_loops(&simulation, block_at(loop, LOOP_BODY), &trip_size) ||
         !add_inner_loops(&simulation, block_at(loop, LOOP_CONTINUING), &trip_size)))
        return false;
    plan->size = trips * trip_size;
    return !plan->repeats || plan->size <= limit;
}

/* Tells the walk which arm the test takes, so that the copies end even if nothing is folded. */
static void force(LoopTest test, uint32_t known) {
    if (test.region)
        test.region->flags = (uint16_t)((test.region->flags & ~FLAGS_KNOWN) | known);
}

static void emit_trips(Walk *walk, Instruction *loop, LoopTest test, uint32_t repeats) {
    Instruction *const body = block_at(loop, LOOP_BODY);
    Scope whole;
    Scope header;
    Scope continuing;
    open_scope(walk, &whole, loop);
    open_scope(walk, &header, body);
    walk_block(walk, block_at(loop, LOOP_ENTRY));
    for (uint32_t trip = 0; close_scope(walk, &header); trip++) {
        force(test, (trip == repeats) == (test.leaving_side == IF_THEN) ? FLAG_KNOWN_TRUE : FLAG_KNOWN_FALSE);
        start_run(walk);
        open_scope(walk, &header, body);
        open_scope(walk, &continuing, block_at(loop, LOOP_CONTINUING));
        walk_block(walk, body);
        if (close_scope(walk, &continuing))
            walk_block(walk, block_at(loop, LOOP_CONTINUING));
    }
    force(test, 0);
    close_scope(walk, &whole);
}

/* Counts the instructions under a block that are unlikely to be dead, and stops soon after `most`. */
static uint32_t count_substance(const Instruction *block, uint32_t most) {
    uint32_t count = 0;
    for (const Instruction *each = block->next; each && count <= most; each = each->next) {
        const bool only_moves = is_access_chain(each) || is_kind(each->opcode, KIND_COMPOSITE);
        count += each->effect != EFFECT_DEBUG && each->opcode != OpPhi && !only_moves;
        if (is_region(each))
            FOR_EACH_BLOCK (index, each)
                count += count_substance(block_at(each, index), most);
    }
    return count;
}

bool may_be_unrolled(Walk *walk, const Instruction *loop, uint32_t breaks) {
    enum { MOST_GROWTH = TINY_GROWTH + 2 * LOOP_OVERHEAD, PROBED_TRIPS = 2 };
    const bool may_grow =
        (literal_at(loop, REGION_CONTROL) & LoopControlUnroll) || walk->optimizer->settings->unrolls_freely;
    const uint32_t size =
        may_grow ? 0 : count_substance(block_at(loop, LOOP_BODY), MOST_GROWTH + LOOP_OVERHEAD);
    const uint32_t most_repeats =
        may_grow ? PROBED_TRIPS : 1 + MOST_GROWTH / (size > LOOP_OVERHEAD ? size - LOOP_OVERHEAD : 1);
    const Outlook outlook = {.optimizer = walk->optimizer};
    const Evaluator evaluator = {&outlook, NULL, evaluate};
    Simulation simulation;
    LoopTest test;
    start_simulation(&simulation, &evaluator, loop, NULL);
    const TripCount count = count_trips(&simulation, breaks, &test, most_repeats);
    return count == TRIPS_COUNTED || (count == TRIPS_TOO_MANY && may_grow);
}

bool try_unroll(Walk *walk, Instruction *loop) {
    const Outlook outlook = {walk->optimizer, ((const LoopFacts *)loop->data)->start};
    Plan plan;
    if (!make_plan(&(Evaluator){&outlook, look_up, evaluate}, loop, NULL, &plan))
        return false;
    walk->optimizer->counters[COUNT_UNROLLED_LOOPS]++;
    walk->optimizer->unrolled_size += plan.size;
    walk->has_unrolled = true;
    walk->progress |= PROGRESS_BRANCHES;
    remark(walk->optimizer, PASS_UNROLL, walk->frame.function, loop, "unrolled a loop of %u trips",
           plan.repeats + (plan.test.is_at_end || !plan.test.region));
    const bool moves = walk->frame.moves;
    walk->frame.moves = moves && !plan.repeats;
    emit_trips(walk, loop, plan.test, plan.repeats);
    walk->frame.moves = moves;
    return true;
}
