/* unroll: the walk goes through a loop's blocks once for each trip, with its phis standing for that trip's
 * values, so each copy is simplified as it is made.
 *
 *     for (i = 0; i < 3; i++) sum += a[i]   =>   sum + a[0] + a[1] + a[2]
 *
 * The trips are counted by running the loop's test on constants, so any integer or float recurrence will do.
 * A loop is unrolled if it never repeats, if it is marked Unroll, or if its copies are hardly larger than it
 * is. One that repeats must be in SSA form, and have no exit but its test, returns aside. It must also hold
 * no loop that would stay: copying that gains nothing, and the driver still gets the hint, and the spec
 * constants. The driver is also left a marked loop that has a continue, and in a prepared module any, unless
 * its counter indexes a local array. None of this holds for a marked loop when hints are to be obeyed, as
 * legalizing needs. */
#include "ir/effect.h"
#include "opt/fold/fold.h"
#include "opt/walk.h"

enum {
    MOST_TRIPS = 1024,
    MOST_COUNTERS = 4,
    MOST_EXPRESSION_DEPTH = 6,
    MOST_HINTED_GROWTH = 1 << 12, /* in instructions, for one loop with those in it */
    MOST_FREE_GROWTH = 1500,      /* the same for an unmarked one, with `unrolls_freely` */
    MOST_MODULE_GROWTH = 1 << 18,
    LOOP_OVERHEAD = 8, /* the instructions that unrolling takes out of each trip */
    TINY_GROWTH = 24   /* what an unmarked loop may grow by, except at -Os */
};

typedef struct {
    Instruction *phi;
    uint32_t place; /* among the arguments of exits to the body */
    Datum value;
} LoopCounter;

typedef struct Simulation {
    Walk *walk;
    const Instruction *loop;
    struct Simulation *outer;            /* on its first trip, if this loop is inside the one to unroll */
    LoopCounter counters[MOST_COUNTERS]; /* the phis that the test depends on */
    uint32_t counter_count;
    bool has_advanced;
    bool is_new;    /* the loop is in the new tree */
    uint32_t start; /* of the loop to unroll; the walk has mapped the values before it */
} Simulation;

static bool simulate(Simulation *simulation, Instruction *value, uint32_t depth, Datum *result);

static bool read_counter(Simulation *simulation, Instruction *phi, uint32_t depth, Datum *result) {
    for (uint32_t index = 0; index < simulation->counter_count; index++) {
        if (simulation->counters[index].phi == phi) {
            *result = simulation->counters[index].value;
            return true;
        }
    }
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (candidate, block_at(simulation->loop, LOOP_BODY)) {
        if (candidate == phi) {
            Instruction *const first = value_at(block_at(simulation->loop, LOOP_ENTRY)->next, place);
            if (simulation->has_advanced || simulation->counter_count == MOST_COUNTERS ||
                !simulate(simulation->outer ? simulation->outer : simulation, first, depth, result))
                return false;
            simulation->counters[simulation->counter_count++] = (LoopCounter){phi, place, *result};
            return true;
        }
        place++;
    }
    return simulation->outer && read_counter(simulation->outer, phi, depth, result);
}

/* What a value of the loop's own tree is on the present trip. */
static bool simulate(Simulation *simulation, Instruction *value, uint32_t depth, Datum *result) {
    if (is_global(value) || (!simulation->is_new && (has_usage(value) || value->number < simulation->start)))
        return constant_datum(mapped(value), result);
    if (value->opcode == OpPhi)
        return read_counter(simulation, value, depth, result);
    const uint32_t first = first_argument(value);
    if (!depth || value->effect > EFFECT_PURE || value->count - first > MOST_ARGUMENTS)
        return false;
    Datum arguments[MOST_ARGUMENTS];
    for (uint32_t index = first; index < value->count; index++)
        if (!is_value(value->operands[index]) ||
            !simulate(simulation, value_at(value, index), depth - 1, &arguments[index - first]))
            return false;
    return evaluate_instruction(simulation->walk->optimizer, value, arguments, result);
}

static bool advance(Simulation *simulation, const Instruction *back) {
    Datum next[MOST_COUNTERS];
    for (uint32_t index = 0; index < simulation->counter_count; index++)
        if (!simulate(simulation, value_at(back, simulation->counters[index].place), MOST_EXPRESSION_DEPTH,
                      &next[index]))
            return false;
    for (uint32_t index = 0; index < simulation->counter_count; index++)
        simulation->counters[index].value = next[index];
    simulation->has_advanced = true;
    return true;
}

/* The if that every trip passes, and one of whose arms always leaves the loop. */
typedef struct {
    Instruction *region;
    uint32_t leaving_side;
    bool is_at_end;
} Test;

static bool may_exit_to(const Instruction *instruction, const Instruction *label) {
    if (instruction->opcode == IrBlock) {
        FOR_EACH_INSTRUCTION (inner, instruction)
            if (may_exit_to(inner, label))
                return true;
    } else if (is_region(instruction)) {
        FOR_EACH_BLOCK (index, instruction)
            if (may_exit_to(block_at(instruction, index), label))
                return true;
    }
    return is_exit_to(instruction, label);
}

static Test find_test(const Instruction *loop) {
    Instruction *const continuing = block_at(loop, LOOP_CONTINUING);
    /* In do { ... } while (false), the breaks in the body do not matter. */
    const Instruction *const last = last_instruction(continuing);
    const bool ends_in_constant = last->opcode == IrIf && is_constant(value_at(last, REGION_CONDITION));
    for (uint32_t part = ends_in_constant ? LOOP_CONTINUING : LOOP_BODY; part <= LOOP_CONTINUING; part++) {
        FOR_EACH_INSTRUCTION (instruction, block_at(loop, part)) {
            for (uint32_t side = IF_THEN; side <= IF_ELSE && instruction->opcode == IrIf; side++) {
                Instruction *const arm = block_at(instruction, side);
                if (is_exit_to(last_instruction(arm), loop) && !may_exit_to(arm, continuing) &&
                    !may_exit_to(arm, instruction))
                    return (Test){instruction, side, part == LOOP_CONTINUING};
            }
            /* A continue would skip a test further on in the body. */
            if (may_exit_to(instruction, continuing))
                break;
        }
    }
    return (Test){0};
}

/* How often a loop repeats, and the size of its copies with those of the loops in it. */
typedef struct {
    Test test;
    uint32_t repeats;
    uint64_t size;
} Plan;

static bool make_plan(Simulation *simulation, Plan *plan);

/* Adds the growth of the loops in a block to a trip's size. False if one of them would stay a loop. */
static bool add_inner_loops(const Simulation *simulation, const Instruction *block, uint64_t *trip_size) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == IrLoop) {
            Simulation outer = *simulation;
            Simulation inner = {
                .walk = simulation->walk, .loop = instruction, .outer = &outer, .start = outer.start};
            Plan plan;
            const uint32_t size = ((const LoopFacts *)instruction->data)->size;
            if (make_plan(&inner, &plan))
                *trip_size += plan.size > size ? plan.size - size : 0;
            else if (!must_unroll(simulation->walk->optimizer, simulation->loop))
                return false;
        } else if (is_region(instruction)) {
            FOR_EACH_BLOCK (index, instruction)
                if (!add_inner_loops(simulation, block_at(instruction, index), trip_size))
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
        return optimizer->unrolled_size > MOST_MODULE_GROWTH ||
                       (facts->passes_opaque && facts->breaks + facts->escapes > 1)
                   ? 0
                   : MOST_MODULE_GROWTH;
    if (facts->breaks != 1 || facts->escapes || (control & LoopControlDontUnroll))
        return 0;
    const bool is_left_to_driver =
        !facts->indexes_local && (optimizer->settings->defers_unrolling ||
                                  (facts->continues > 1 && !optimizer->settings->unrolls_freely));
    if (is_left_to_driver || optimizer->settings->level == SPRY_LEVEL_SIZE ||
        optimizer->unrolled_size > MOST_MODULE_GROWTH)
        return facts->size + LOOP_OVERHEAD;
    const uint32_t unmarked =
        optimizer->settings->unrolls_freely && !facts->synchronizes ? MOST_FREE_GROWTH : TINY_GROWTH;
    return facts->size + LOOP_OVERHEAD + (control & LoopControlUnroll ? MOST_HINTED_GROWTH : unmarked);
}

/* Counts the trips, and says whether the loop is to be unrolled. */
static bool make_plan(Simulation *simulation, Plan *plan) {
    const Instruction *const loop = simulation->loop;
    const LoopFacts *const facts = loop->data;
    const Instruction *const back = back_edge(loop);
    *plan = (Plan){.test = back ? find_test(loop) : (Test){0}};
    if (!plan->test.region)
        return !back;
    const Simulation first_trip = *simulation;
    const uint32_t limit = size_limit(simulation->walk->optimizer, loop);
    uint64_t trip_size = facts->size > LOOP_OVERHEAD ? facts->size - LOOP_OVERHEAD : 1;
    for (Datum condition;; plan->repeats++) {
        if (!simulate(simulation, value_at(plan->test.region, REGION_CONDITION), MOST_EXPRESSION_DEPTH,
                      &condition))
            return false;
        if ((condition.lanes[0] ? IF_THEN : IF_ELSE) == plan->test.leaving_side)
            break;
        if (plan->repeats == MOST_TRIPS || (plan->repeats + 1) * trip_size > limit ||
            !advance(simulation, back))
            return false;
    }
    const uint32_t trips = plan->repeats + plan->test.is_at_end;
    if (trips > 1 && facts->holds_loop &&
        (!add_inner_loops(&first_trip, block_at(loop, LOOP_BODY), &trip_size) ||
         !add_inner_loops(&first_trip, block_at(loop, LOOP_CONTINUING), &trip_size)))
        return false;
    plan->size = trips * trip_size;
    return !plan->repeats || plan->size <= limit;
}

/* Tells the walk which arm the test takes, so that the copies end even if nothing is folded. */
static void force(Test test, uint32_t known) {
    if (test.region)
        test.region->flags = (uint16_t)((test.region->flags & ~FLAGS_KNOWN) | known);
}

static void emit_trips(Walk *walk, Instruction *loop, Test test, uint32_t repeats) {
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

bool may_be_unrolled(Walk *walk, const Instruction *loop) {
    enum { MOST_GROWTH = TINY_GROWTH + 2 * LOOP_OVERHEAD, PROBED_TRIPS = 2 };
    const Test test = find_test(loop);
    if (!test.region)
        return false;
    const bool may_grow =
        (literal_at(loop, REGION_CONTROL) & LoopControlUnroll) || walk->optimizer->settings->unrolls_freely;
    const uint32_t size =
        may_grow ? 0 : count_substance(block_at(loop, LOOP_BODY), MOST_GROWTH + LOOP_OVERHEAD);
    const uint32_t most_repeats =
        may_grow ? PROBED_TRIPS : 1 + MOST_GROWTH / (size > LOOP_OVERHEAD ? size - LOOP_OVERHEAD : 1);
    Simulation simulation = {.walk = walk, .loop = loop, .is_new = true};
    for (uint32_t repeats = 0;; repeats++) {
        Datum condition;
        if (!simulate(&simulation, value_at(test.region, REGION_CONDITION), MOST_EXPRESSION_DEPTH,
                      &condition))
            return false;
        if ((condition.lanes[0] ? IF_THEN : IF_ELSE) == test.leaving_side)
            return true;
        if (repeats == most_repeats)
            return may_grow;
        if (!advance(&simulation, back_edge(loop)))
            return false;
    }
}

bool try_unroll(Walk *walk, Instruction *loop) {
    Simulation simulation = {.walk = walk, .loop = loop, .start = ((const LoopFacts *)loop->data)->start};
    Plan plan;
    if (!make_plan(&simulation, &plan))
        return false;
    walk->optimizer->counters[COUNT_UNROLLED_LOOPS]++;
    walk->optimizer->unrolled_size += plan.size;
    walk->has_unrolled = true;
    remark(walk->optimizer, PASS_UNROLL, walk->frame.function, loop, "unrolled a loop of %u trips",
           plan.repeats + (plan.test.is_at_end || !plan.test.region));
    const bool moves = walk->frame.moves;
    walk->frame.moves = moves && !plan.repeats;
    emit_trips(walk, loop, plan.test, plan.repeats);
    walk->frame.moves = moves;
    return true;
}
