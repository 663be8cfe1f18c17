/* Uniformity analysis: follows the lanes through the steps, over and over until nothing changes.
 *
 * Shapes and control depend on each other. A varying condition makes lanes wait; a step that lanes reach
 * while others wait there is a join; and the phis of a join are varying. Lanes that wait outside a loop at
 * the end of a trip still do so on the next, which makes whatever leaves such a loop varying too. */
#include "codegen/simd/uniformity.h"

#include "mir/target.h"

/* An arm of up to so many pure instructions costs less than the test that would skip it. */
enum { MOST_UNTESTED = 8 };

typedef struct {
    uint32_t after_last_edge; /* one more than the last step so far that has an edge here */
    bool may_be_empty;
} Arrivals;

typedef struct {
    const MirFunction *function;
    uint32_t hoped_zeros;
    Uniformity result;
    Arrivals *arrivals;
    bool changed; /* something that an earlier step depends on */
} Analysis;

bool is_waiting(const Waiting *waiting, uint32_t step) {
    while (waiting && waiting->step < step)
        waiting = waiting->next;
    return waiting && waiting->step == step;
}

static bool includes(const Waiting *whole, const Waiting *part) {
    for (; part && part != whole; whole = whole->next) {
        if (!whole || whole->step > part->step)
            return false;
        if (whole->step == part->step)
            part = part->next;
    }
    return true;
}

/* The union, which is `left` itself if `right` adds nothing. */
static const Waiting *unite(Context *context, const Waiting *left, const Waiting *right) {
    if (includes(left, right))
        return left;
    const Waiting *united = NULL;
    const Waiting **tail = &united;
    while (left && right && left != right) {
        Waiting *const link = NEW(context, Waiting);
        link->step = left->step < right->step ? left->step : right->step;
        left = left->step == link->step ? left->next : left;
        right = right->step == link->step ? right->next : right;
        *tail = link;
        tail = &link->next;
    }
    *tail = left ? left : right;
    return united;
}

static const Waiting *with_step(Context *context, const Waiting *waiting, uint32_t step) {
    Waiting *const link = NEW(context, Waiting);
    link->step = step;
    return unite(context, waiting, link);
}

/* Control goes on to the first of these steps, and the lanes at the others go on waiting. */
static void run_first(Analysis *analysis, const Waiting *waiting, bool may_be_empty) {
    Step *const step = &analysis->result.steps[waiting->step];
    step->waiting = unite(analysis->function->context, step->waiting, waiting->next);
    analysis->arrivals[waiting->step].may_be_empty |= may_be_empty;
}

static void take_edge(Analysis *analysis, uint32_t from, uint32_t to, bool may_be_empty) {
    Step *const steps = analysis->result.steps;
    const bool is_join = is_waiting(steps[from].waiting, to);
    analysis->changed |= is_join && !steps[to].is_join && steps[to].kind == STEP_REPEAT;
    steps[to].is_join |= is_join;
    analysis->arrivals[to].after_last_edge = from + 1;
    const Waiting *const waiting = with_step(analysis->function->context, steps[from].waiting, to);
    run_first(analysis, waiting, may_be_empty || waiting->step != to);
}

static bool is_divergent(const Analysis *analysis, const MirInstruction *terminator) {
    return terminator->opcode == MIR_BRANCH &&
           operand_shape(&analysis->result, terminator->sources[0]).kind > SHAPE_UNIFORM;
}

static void leave_block(Analysis *analysis, uint32_t number, bool may_be_empty) {
    Context *const context = analysis->function->context;
    const Step *const step = &analysis->result.steps[number];
    const uint32_t first = successor_step(analysis->function, &analysis->result, number, 0);
    const uint32_t second = successor_step(analysis->function, &analysis->result, number, 1);
    if (is_divergent(analysis, step->block->last)) {
        analysis->arrivals[first].after_last_edge = analysis->arrivals[second].after_last_edge = number + 1;
        run_first(analysis, with_step(context, with_step(context, step->waiting, first), second), true);
        return;
    }
    take_edge(analysis, number, first, may_be_empty);
    if (step->block->last->opcode == MIR_BRANCH)
        take_edge(analysis, number, second, may_be_empty);
}

static bool lower_shape(Analysis *analysis, MirOperand result, Shape shape) {
    Shape *const old = &analysis->result.shapes[result.value];
    const Shape met = meet_shapes(analysis->function->context, analysis->result.group, *old, shape);
    const bool changed =
        met.kind != old->kind || met.cluster != old->cluster || met.known_bits != old->known_bits;
    *old = met;
    return changed;
}

static bool shape_phis(Analysis *analysis, const MirBlock *block, bool is_join) {
    Context *const context = analysis->function->context;
    const LaneGroup group = analysis->result.group;
    bool changed = false;
    MIR_FOR_EACH_PHI (phi, block) {
        Shape shape = {is_join ? SHAPE_VARYING : SHAPE_UNKNOWN, .cluster = 1};
        bool may_be_undefined = false;
        MIR_FOR_EACH_SOURCE (source, phi) {
            shape = meet_shapes(context, group, shape, operand_shape(&analysis->result, *source));
            may_be_undefined |= source->kind == MIR_NONE;
        }
        if (shape.kind == SHAPE_UNKNOWN)
            shape = uniform_shape(group, 0);
        /* What is undefined is any bits, and range checks must hold for those too. */
        if (may_be_undefined)
            shape = shape.kind == SHAPE_VARYING ? (Shape){SHAPE_VARYING, .cluster = 1}
                                                : forget_bits(context, group, shape, 0);
        changed |= lower_shape(analysis, phi->results[0], shape);
    }
    return changed;
}

bool has_uniform_sources(const Uniformity *uniformity, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (operand_shape(uniformity, *source).kind > SHAPE_UNIFORM)
            return false;
    return true;
}

bool loads_parameters(const MirInstruction *instruction) {
    if (instruction->opcode != MIR_LOAD || !(instruction->flags & MIR_INVARIANT))
        return false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind != MIR_IMMEDIATE)
            return false;
    return instruction->sources[MIR_BYTES].value == sizeof(uint32_t) &&
           instruction->sources[MIR_SPACE].value != MIR_SPACE_TABLES;
}

static void shape_block(Analysis *analysis, const Step *step) {
    shape_phis(analysis, step->block, step->is_join);
    MIR_FOR_EACH_INSTRUCTION (instruction, step->block) {
        if (instruction->opcode == MIR_PHI || !instruction->result_count)
            continue;
        const LaneGroup group = analysis->result.group;
        const Shape shape =
            loads_parameters(instruction)
                ? uniform_shape(group, analysis->hoped_zeros)
                : result_shape(analysis->function, group, analysis->result.shapes, instruction);
        MIR_FOR_EACH_RESULT (result, instruction)
            lower_shape(analysis, *result, shape);
    }
}

static void repeat_loop(Analysis *analysis, const Step *step) {
    Step *const header = &analysis->result.steps[step->parent];
    const Waiting *const waiting = unite(analysis->function->context, header->waiting, step->waiting);
    analysis->changed |= waiting != header->waiting;
    header->waiting = waiting;
    analysis->changed |= shape_phis(analysis, step->block, step->is_join);
}

static bool has_parents_lanes(const Analysis *analysis, const Step *step) {
    const MirBlock *const parent = analysis->result.steps[step->parent].block;
    if (step->kind == STEP_BLOCK && step->block->predecessors.count == 1 &&
        step->block->predecessors.items[0] == parent)
        return !is_divergent(analysis, parent->last);
    for (const Waiting *waiting = step->waiting; waiting; waiting = waiting->next)
        if (analysis->arrivals[waiting->step].after_last_edge > step->parent)
            return false;
    return true;
}

/* Whether a step is harmless and quick when no lane has come. */
static bool is_slight(const Analysis *analysis, uint32_t number) {
    const Step *const step = &analysis->result.steps[number];
    if (step->kind != STEP_BLOCK || step->end != number + 1)
        return false;
    uint32_t count = 0;
    for (const MirInstruction *instruction = step->block->first; instruction->next;
         instruction = instruction->next) {
        const uint32_t opcode = instruction->opcode;
        if (opcode == MIR_DEBUG_VALUE || opcode == MIR_PHI)
            continue;
        if (!(mir_facts(analysis->function->target, opcode)->properties & MIR_PURE) || opcode == MIR_CALL ||
            opcode == MIR_INSERT || mir_register(analysis->function, instruction->results[0])->count > 1 ||
            ++count > MOST_UNTESTED)
            return false;
    }
    return true;
}

static void visit(Analysis *analysis, uint32_t number) {
    Step *const step = &analysis->result.steps[number];
    step->has_parents_lanes = has_parents_lanes(analysis, step);
    const bool may_be_empty =
        !step->has_parents_lanes && step->waiting && analysis->arrivals[number].may_be_empty;
    step->needs_test = may_be_empty && !is_slight(analysis, number);
    if (step->needs_test)
        run_first(analysis, step->waiting, true);
    if (step->kind == STEP_REPEAT) {
        repeat_loop(analysis, step);
    } else if (step->kind == STEP_BLOCK) {
        shape_block(analysis, step);
        leave_block(analysis, number, may_be_empty && !step->needs_test);
    }
}

Uniformity analyse_uniformity(const MirFunction *function, LaneGroup group, uint32_t hoped_zeros) {
    Context *const context = function->context;
    Analysis analysis = {function, hoped_zeros, .result.group = group, .changed = true};
    order_steps(function, &analysis.result);
    const uint32_t count = analysis.result.step_count;
    analysis.result.shapes = NEW_ARRAY(context, Shape, function->registers.count);
    analysis.arrivals = NEW_ARRAY(context, Arrivals, count);
    while (analysis.changed) {
        analysis.changed = false;
        for (uint32_t number = 0; number < count; number++)
            analysis.arrivals[number].after_last_edge = 0;
        for (uint32_t number = 0; number < count; number++)
            visit(&analysis, number);
    }
    return analysis.result;
}
