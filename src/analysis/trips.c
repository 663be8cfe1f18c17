#include "analysis/trips.h"

#include "ir/type.h"

enum { MOST_EXPRESSION_DEPTH = 6, MOST_TRIED_TESTS = 4, NO_SIDE = 2 };

static bool evaluate_integers(const void *client, const Instruction *instruction, const Datum *arguments,
                              Datum *result) {
    (void)client;
    return instruction->opcode != OpExtInst && shape_of(instruction->type, &result->shape) &&
           evaluate_core(instruction->opcode, arguments, instruction->count, EVALUATE_NO_FLOATS, result);
}

const Evaluator integer_evaluator = {.evaluate = evaluate_integers};

static bool may_exit_to(const Instruction *instruction, const Instruction *label) {
    if (instruction->opcode == IrBlock) {
        FOR_EACH_INSTRUCTION (inner, instruction)
            if (inner->effect == EFFECT_CONTROL && may_exit_to(inner, label))
                return true;
    } else if (is_region(instruction)) {
        FOR_EACH_BLOCK (index, instruction)
            if (may_exit_to(block_at(instruction, index), label))
                return true;
    }
    return is_exit_to(instruction, label);
}

/* The arm of an if that always leaves the loop, or NO_SIDE. */
static uint32_t leaving_side(const Instruction *loop, const Instruction *region) {
    for (uint32_t side = IF_THEN; side <= IF_ELSE; side++) {
        Instruction *const arm = block_at(region, side);
        if (is_exit_to(last_instruction(arm), loop) && !may_exit_to(arm, block_at(loop, LOOP_CONTINUING)) &&
            !may_exit_to(arm, region))
            return side;
    }
    return NO_SIDE;
}

/* A continue would skip a test further on in the body. Most loops have just one test, and that comes first,
 * so the regions before it are searched only once it is found. */
static bool is_skipped(const Instruction *loop, const Instruction *start, const Instruction *test) {
    for (const Instruction *each = start; each != test; each = each->next)
        if (each->effect == EFFECT_CONTROL && may_exit_to(each, block_at(loop, LOOP_CONTINUING)))
            return true;
    return false;
}

LoopTest find_test(const Instruction *loop, LoopTest after) {
    /* In do { ... } while (false), the breaks in the body do not matter. */
    const Instruction *const last = last_instruction(block_at(loop, LOOP_CONTINUING));
    const bool is_at_end =
        after.is_at_end || (last->opcode == IrIf && is_constant(value_at(last, REGION_CONDITION)));
    for (uint32_t part = is_at_end ? LOOP_CONTINUING : LOOP_BODY; part <= LOOP_CONTINUING; part++) {
        const Instruction *const start = after.region ? after.region : block_at(loop, part);
        FOR_EACH_INSTRUCTION (instruction, start) {
            const uint32_t side = instruction->opcode == IrIf ? leaving_side(loop, instruction) : NO_SIDE;
            if (side == NO_SIDE)
                continue;
            if (part == LOOP_BODY && is_skipped(loop, after.region ? start : start->next, instruction))
                break;
            return (LoopTest){instruction, side, part == LOOP_CONTINUING};
        }
        after.region = NULL;
    }
    return (LoopTest){0};
}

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
            if (simulation->repeats || simulation->counter_count == MOST_COUNTERS ||
                !simulate(simulation->outer ? simulation->outer : simulation, first, depth, result))
                return false;
            simulation->counters[simulation->counter_count++] = (LoopCounter){phi, place, *result};
            return true;
        }
        place++;
    }
    return simulation->outer && read_counter(simulation->outer, phi, depth, result);
}

/* What a value is on the present trip. */
static bool simulate(Simulation *simulation, Instruction *value, uint32_t depth, Datum *result) {
    const Evaluator *const evaluator = simulation->evaluator;
    const Instruction *const known = is_global(value)     ? value
                                     : evaluator->look_up ? evaluator->look_up(evaluator->client, value)
                                                          : NULL;
    if (known)
        return constant_datum(known, result);
    if (value->opcode == OpPhi)
        return read_counter(simulation, value, depth, result);
    const uint32_t first = value->opcode == OpExtInst ? FIRST_EXTENDED_ARGUMENT : 0;
    if (!depth || value->effect > EFFECT_PURE || value->count - first > MOST_EVALUATED_ARGUMENTS)
        return false;
    Datum arguments[MOST_EVALUATED_ARGUMENTS];
    for (uint32_t index = first; index < value->count; index++)
        if (!is_value(value->operands[index]) ||
            !simulate(simulation, value_at(value, index), depth - 1, &arguments[index - first]))
            return false;
    return evaluator->evaluate(evaluator->client, value, arguments, result);
}

static bool advance(Simulation *simulation, const Instruction *back) {
    Datum next[MOST_COUNTERS];
    for (uint32_t index = 0; index < simulation->counter_count; index++)
        if (!simulate(simulation, value_at(back, simulation->counters[index].place), MOST_EXPRESSION_DEPTH,
                      &next[index]))
            return false;
    for (uint32_t index = 0; index < simulation->counter_count; index++)
        simulation->counters[index].value = next[index];
    simulation->repeats++;
    return true;
}

bool value_on_trip(Simulation *simulation, Instruction *value, Datum *result) {
    return simulate(simulation, value, MOST_EXPRESSION_DEPTH, result);
}

bool next_trip(Simulation *simulation) {
    return advance(simulation, back_edge(simulation->loop));
}

TripCount run_until(Simulation *simulation, Instruction *condition, bool value, uint32_t most) {
    const Instruction *back = NULL;
    for (Datum result; simulate(simulation, condition, MOST_EXPRESSION_DEPTH, &result);) {
        if ((result.lanes[0] != 0) == value)
            return TRIPS_COUNTED;
        if (simulation->repeats >= most)
            return TRIPS_TOO_MANY;
        back = back ? back : back_edge(simulation->loop);
        if (!advance(simulation, back))
            break;
    }
    return TRIPS_UNKNOWN;
}

TripCount count_trips(Simulation *simulation, uint32_t breaks, LoopTest *test, uint32_t most) {
    *test = (LoopTest){0};
    for (uint32_t tried = 0; tried < breaks && tried < MOST_TRIED_TESTS; tried++) {
        *test = find_test(simulation->loop, *test);
        if (!test->region)
            break;
        simulation->repeats = simulation->counter_count = 0;
        const TripCount count = run_until(simulation, value_at(test->region, REGION_CONDITION),
                                          test->leaving_side == IF_THEN, most);
        if (count != TRIPS_UNKNOWN)
            return count;
    }
    return TRIPS_UNKNOWN;
}
