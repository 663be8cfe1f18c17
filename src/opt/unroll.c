/* unroll: the walk goes through a loop's blocks once for each trip, with its phis standing for that trip's
 * values, so each copy is simplified as it is made.
 *
 *     for (i = 0; i < 3; i++) sum += a[i]   =>   sum + a[0] + a[1] + a[2]
 *
 * The trips are counted by running the loop's test on constants, so any integer or float recurrence will do.
 * A loop is unrolled if it never repeats, if it is marked Unroll, or if its copies are hardly larger than it
 * is. One that repeats must have no exit but its test, returns aside; it needs to be in SSA form. */
#include "opt/fold/fold.h"
#include "opt/walk.h"

enum {
    MOST_TRIPS = 1024,
    MOST_COUNTERS = 4,
    MOST_EXPRESSION_DEPTH = 6,
    MOST_UNROLLED_SIZE = 1 << 14, /* of one loop */
    MOST_MODULE_GROWTH = 1 << 18,
    LOOP_OVERHEAD = 8, /* the instructions that unrolling takes out of each trip */
    TINY_GROWTH = 24   /* what an unmarked loop may grow by, except at -Os */
};

typedef struct {
    Instruction *phi;
    uint32_t place; /* among the arguments of exits to the body */
    Datum value;
} LoopCounter;

typedef struct {
    Walk *walk;
    Instruction *loop;
    LoopCounter counters[MOST_COUNTERS]; /* the phis that the test depends on */
    uint32_t counter_count;
    bool is_first_trip;
} Simulation;

/* Sets or clears FLAG_MARKED on all that is defined in a block. */
static void mark_block(const Instruction *block, bool marked) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        instruction->flags = marked ? instruction->flags | FLAG_MARKED : instruction->flags & ~FLAG_MARKED;
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                mark_block(block_at(instruction, index), marked);
    }
}

static bool read_counter(Simulation *simulation, Instruction *phi, Datum *result) {
    for (uint32_t index = 0; index < simulation->counter_count; index++) {
        if (simulation->counters[index].phi == phi) {
            *result = simulation->counters[index].value;
            return true;
        }
    }
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (candidate, block_at(simulation->loop, LOOP_BODY)) {
        if (candidate == phi) {
            const Instruction *const entry = block_at(simulation->loop, LOOP_ENTRY)->next;
            if (!simulation->is_first_trip || simulation->counter_count == MOST_COUNTERS ||
                !constant_datum(mapped(value_at(entry, place)), result))
                return false;
            simulation->counters[simulation->counter_count++] = (LoopCounter){phi, place, *result};
            return true;
        }
        place++;
    }
    return false;
}

/* What an old value is on the present trip. */
static bool simulate(Simulation *simulation, Instruction *value, uint32_t depth, Datum *result) {
    if (!(value->flags & FLAG_MARKED))
        return constant_datum(mapped(value), result);
    if (value->opcode == OpPhi)
        return read_counter(simulation, value, result);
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
    simulation->is_first_trip = false;
    return true;
}

/* The if that every trip passes, and one of whose arms ends by leaving the loop. */
typedef struct {
    Instruction *region;
    uint32_t leaving_side;
    bool is_at_end;
} Test;

static Test find_test(const Instruction *loop, const LoopFacts *facts) {
    for (uint32_t part = LOOP_BODY; part <= LOOP_CONTINUING; part++) {
        FOR_EACH_INSTRUCTION (instruction, block_at(loop, part)) {
            for (uint32_t side = IF_THEN; side <= IF_ELSE && instruction->opcode == IrIf; side++)
                if (is_exit_to(last_instruction(block_at(instruction, side)), loop))
                    return (Test){instruction, side, part == LOOP_CONTINUING};
            /* A continue in here could skip a test further on in the body. */
            if (is_region(instruction) && facts->continues > 1 && part == LOOP_BODY)
                break;
        }
    }
    return (Test){0};
}

/* How often the test is passed before it leaves the loop; over `most` if that is more, or unknown. */
static uint32_t count_repeats(Walk *walk, Instruction *loop, Test test, uint32_t most) {
    Simulation simulation = {.walk = walk, .loop = loop, .is_first_trip = true};
    const Instruction *const back = back_edge(loop);
    mark_block(block_at(loop, LOOP_BODY), true);
    mark_block(block_at(loop, LOOP_CONTINUING), true);
    uint32_t repeats = 0;
    for (Datum condition; repeats <= most; repeats++) {
        const bool is_known =
            simulate(&simulation, value_at(test.region, REGION_CONDITION), MOST_EXPRESSION_DEPTH, &condition);
        if (is_known && (condition.lanes[0] ? IF_THEN : IF_ELSE) == test.leaving_side)
            break;
        if (!is_known || !advance(&simulation, back))
            repeats = most;
    }
    mark_block(block_at(loop, LOOP_BODY), false);
    mark_block(block_at(loop, LOOP_CONTINUING), false);
    return repeats;
}

/* The most repeats that are worth unrolling. */
static uint32_t repeat_limit(const Walk *walk, const Instruction *loop, const LoopFacts *facts, Test test) {
    const uint32_t control = literal_at(loop, REGION_CONTROL);
    const bool wants_size = walk->optimizer->settings->level == SPRY_LEVEL_SIZE;
    if (facts->breaks != 1 || facts->escapes || (control & LoopControlDontUnroll))
        return 0;
    const uint32_t trip_size = facts->size > LOOP_OVERHEAD ? facts->size - LOOP_OVERHEAD : 1;
    uint32_t budget = facts->size + LOOP_OVERHEAD + (wants_size ? 0 : TINY_GROWTH);
    if ((control & LoopControlUnroll) && !wants_size && walk->optimizer->unrolled_size < MOST_MODULE_GROWTH)
        budget = budget > MOST_UNROLLED_SIZE ? budget : MOST_UNROLLED_SIZE;
    const uint32_t repeats = budget / trip_size - test.is_at_end;
    return repeats < MOST_TRIPS ? repeats : MOST_TRIPS;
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
        if (test.region)
            test.region->number =
                (trip == repeats) == (test.leaving_side == IF_THEN) ? FORCED_THEN : FORCED_ELSE;
        start_run(walk);
        open_scope(walk, &header, body);
        open_scope(walk, &continuing, block_at(loop, LOOP_CONTINUING));
        walk_block(walk, body);
        if (close_scope(walk, &continuing))
            walk_block(walk, block_at(loop, LOOP_CONTINUING));
    }
    if (test.region)
        test.region->number = 0;
    close_scope(walk, &whole);
}

bool try_unroll(Walk *walk, Instruction *loop) {
    const LoopFacts *const facts = loop->data;
    const Test test = back_edge(loop) ? find_test(loop, facts) : (Test){0};
    uint32_t repeats = 0;
    if (back_edge(loop)) {
        const uint32_t most = test.region ? repeat_limit(walk, loop, facts, test) : 0;
        repeats = test.region ? count_repeats(walk, loop, test, most) : most + 1;
        if (repeats > most)
            return false;
    }
    walk->optimizer->counters[COUNT_UNROLLED_LOOPS]++;
    walk->optimizer->unrolled_size += repeats * facts->size;
    walk->optimizer->wants_another_round = true;
    remark(walk->optimizer, PASS_UNROLL, walk->frame.function, loop, "unrolled a loop of %u trips",
           repeats + (test.is_at_end || !test.region));
    emit_trips(walk, loop, test, repeats);
    return true;
}
