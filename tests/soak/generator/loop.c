/* Loops, and the values and conditions that loop passes look for. Only a loop writes its counter. */
#include "generator/generator.h"

typedef enum { TEST_IN_OWN_BLOCK, TEST_IN_HEADER, TEST_AT_END, SINGLE_BLOCK } LoopShape;

typedef struct {
    Id header, bound;
    uint32_t step;       /* which may be negative */
    uint32_t comparison; /* of the counter with the bound, true to go on */
    bool is_guarded;     /* the test asks for something else too */
    Variable *counter;
    uint32_t phis[MOST_VARIABLES]; /* where in the code each variable's back edge goes; 0 without a phi */
    Join next, end;
} Loop;

/* ---- What loop passes look for ---- */

bool may_read_counter(const Generator *generator) {
    const Flow *const flow = &generator->flow;
    return flow->counter && (flow->counter->is_uniform || !flow->wants_uniform);
}

static Id read_counter(Generator *generator) {
    const Place counter = whole(generator->flow.counter);
    return read_place(generator, &counter);
}

/* A word that no loop changes, unless an index on the way to it does. */
static Id invariant(Generator *generator) {
    Variable *const counter = generator->flow.counter;
    generator->flow.counter = NULL;
    const Id value = read_resource(generator, generator->word);
    generator->flow.counter = counter;
    return value;
}

Id induction(Generator *generator) {
    const Type *const word = generator->word;
    const Id counter = read_counter(generator);
    Id value;
    if (chance(generator, 25))
        value = emit_with_constant(generator, OpShiftLeftLogical, word, counter, below(generator, 5));
    else
        value = EMIT(generator, OpIMul, word, counter,
                     chance(generator, 60) ? some_constant(generator, word) : invariant(generator));
    return chance(generator, 50) ? EMIT(generator, OpIAdd, word, value, invariant(generator)) : value;
}

Id loop_condition(Generator *generator) {
    if (chance(generator, 45))
        return convert(generator, invariant(generator), generator->word, generator->boolean);
    const Id counter = read_counter(generator);
    const uint32_t opcode = OpIEqual + below(generator, OpSLessThanEqual - OpIEqual + 1);
    return compare_word(generator, opcode, counter, PICK(generator, 0, 0, 1, 1, 2, 3, 7));
}

/* ---- Counting ---- */

/* The trips that a loop makes unless it is left early: a constant, or else 0 with the value in `computed`. */
static uint32_t trip_count(Generator *generator, Id *computed) {
    const bool is_outermost = !generator->flow.loop_depth;
    const bool is_long = is_outermost && chance(generator, 12);
    if (chance(generator, 40) || !keeps_part(generator))
        return 1 + below(generator, is_long ? 18 : is_outermost ? 5 : 3);
    const Id value = decision(generator, generator->word, chance(generator, generator->uniform_percent));
    *computed = emit_with_constant(generator, OpBitwiseAnd, generator->word, value, is_long ? 15 : 3);
    if (is_outermost && chance(generator, 50))
        *computed = emit_with_constant(generator, OpIAdd, generator->word, *computed, 1);
    return 0;
}

/* Sets the loop's step, bound and comparison, and returns the counter's first value. The counter passes zero,
 * or the place where signs turn, only if it is compared in the way that does not mind. */
static Id choose_range(Generator *generator, Loop *loop, bool tests_first) {
    const Type *const word = generator->word;
    const bool counts_down = chance(generator, 25), is_signed = counts_down || chance(generator, 50);
    const uint32_t stride = PICK(generator, 1, 1, 1, 1, 2, 3, 4);
    const uint32_t lowest =
        chance(generator, 70) ? 0 : below(generator, 6) + (is_signed ? -3U : INT32_MAX - 4U);
    const uint32_t roll = below(generator, 100);
    const bool is_exact = roll < 15 && tests_first, is_inclusive = roll >= 75 && (is_signed || lowest);
    const uint32_t slack = is_exact       ? 0
                           : is_inclusive ? 1 + below(generator, stride)
                                          : below(generator, stride);
    loop->step = counts_down ? -stride : stride;
    loop->comparison = is_exact       ? OpINotEqual
                       : counts_down  ? (is_inclusive ? OpSGreaterThanEqual : OpSGreaterThan)
                       : is_signed    ? (is_inclusive ? OpSLessThanEqual : OpSLessThan)
                       : is_inclusive ? OpULessThanEqual
                                      : OpULessThan;

    /* Without trips, an unsigned bound below zero would be a huge one. */
    const uint32_t offset = lowest - (counts_down || (!is_signed && !lowest) ? 0 : slack);
    Id far = 0;
    const uint64_t rest = enter_part(generator);
    const uint32_t trips = trip_count(generator, &far);
    generator->random = rest;
    if (trips)
        far = word_constant(generator, trips * stride + offset);
    if (!trips && stride > 1)
        far = emit_with_constant(generator, OpIMul, word, far, stride);
    if (!trips && offset)
        far = emit_with_constant(generator, OpIAdd, word, far, offset);
    loop->bound = counts_down ? word_constant(generator, lowest + slack) : far;
    return counts_down ? far : word_constant(generator, lowest);
}

/* ---- The loop ---- */

/* Starts the header, with a phi for each variable that the loop may assign. */
static void open_header(Generator *generator, Loop *loop) {
    const Id entry = generator->block;
    EMIT_EFFECT(generator, OpBranch, loop->header);
    start_block(generator, loop->header);
    for (uint32_t index = 0; index < generator->variable_count; index++) {
        Variable *const variable = &generator->variables[index];
        const bool is_own = variable == loop->counter || variable == generator->hash;
        const bool is_locked = chance(generator, 20) && !variable->in_memory && !is_own;
        generator->flow.locked |= (uint32_t)is_locked << index;
        if (variable->in_memory || !variable->id || generator->flow.locked >> index & 1)
            continue;
        variable->id =
            EMIT(generator, OpPhi, variable->type, variable->id, entry, variable->id, loop->next.label);
        loop->phis[index] = generator->code.count - 2;
    }
    generator->flow.locked |= UINT32_C(1) << (loop->counter - generator->variables);
}

static void close_phis(Generator *generator, const Loop *loop) {
    for (uint32_t index = 0; index < generator->variable_count; index++) {
        if (!loop->phis[index])
            continue;
        generator->code.items[loop->phis[index]] = generator->variables[index].id;
        generator->code.items[loop->phis[index] + 1] = generator->block;
    }
}

static Id goes_on(Generator *generator, const Loop *loop) {
    Flow *const flow = &generator->flow;
    const Id test =
        EMIT(generator, loop->comparison, generator->boolean, read_counter(generator), loop->bound);
    if (!loop->is_guarded)
        return test;
    const bool was_straight = flow->is_straight;
    flow->is_straight = true;
    const Id guard = decision(generator, generator->boolean, !flow->is_divergent);
    flow->is_straight = was_straight;
    return EMIT(generator, OpLogicalAnd, generator->boolean, test, guard);
}

static Id test_ahead(Generator *generator, const Loop *loop) {
    call_in_block(generator, 15);
    return goes_on(generator, loop);
}

static void merge_loop(Generator *generator, const Loop *loop, Id continue_target) {
    const uint32_t control =
        chance(generator, 70) ? LoopControlNone : PICK(generator, LoopControlUnroll, LoopControlDontUnroll);
    EMIT_EFFECT(generator, OpLoopMerge, loop->end.label, continue_target, control);
}

/* From the header to the start of the body. */
static void enter_body(Generator *generator, Loop *loop, LoopShape shape) {
    Id condition = shape == TEST_IN_HEADER ? test_ahead(generator, loop) : 0;
    merge_loop(generator, loop, loop->next.label);
    if (shape != TEST_IN_HEADER) {
        const Id label = new_id(&generator->module);
        EMIT_EFFECT(generator, OpBranch, label);
        start_block(generator, label);
        if (shape == TEST_AT_END)
            return;
        condition = test_ahead(generator, loop);
    }
    const Id label = new_id(&generator->module);
    add_edge(generator, &loop->end);
    EMIT_EFFECT(generator, OpBranchConditional, condition, label, loop->end.label);
    start_block(generator, label);
}

/* `size` statements without branches, the counter's step, and the back edge. */
static void go_around(Generator *generator, Loop *loop, LoopShape shape, uint32_t size) {
    generator->flow.is_straight = true;
    statements(generator, size);
    call_in_block(generator, 15);
    const Place counter = whole(loop->counter);
    const Id old = read_place(generator, &counter);
    const bool subtracts = (int32_t)loop->step < 0 && chance(generator, 70);
    write_place(generator, &counter,
                subtracts ? emit_with_constant(generator, OpISub, generator->word, old, -loop->step)
                          : emit_with_constant(generator, OpIAdd, generator->word, old, loop->step));
    close_phis(generator, loop);
    if (shape == TEST_IN_OWN_BLOCK || shape == TEST_IN_HEADER) {
        EMIT_EFFECT(generator, OpBranch, loop->header);
        return;
    }
    const Id condition = goes_on(generator, loop);
    if (shape == SINGLE_BLOCK)
        merge_loop(generator, loop, loop->header);
    add_edge(generator, &loop->end);
    EMIT_EFFECT(generator, OpBranchConditional, condition, loop->header, loop->end.label);
}

void loop_statement(Generator *generator, uint32_t size) {
    Flow *const flow = &generator->flow;
    const Flow outer = *flow;
    const LoopShape shape = PICK(generator, TEST_IN_OWN_BLOCK, TEST_IN_OWN_BLOCK, TEST_IN_HEADER, TEST_AT_END,
                                 size < 5 ? SINGLE_BLOCK : TEST_AT_END);
    Loop loop = {.header = new_id(&generator->module)};
    if (!chance(generator, generator->uniform_percent + 20))
        diverge(flow);
    loop.is_guarded = chance(generator, 15) && keeps_part(generator);
    const Id first = choose_range(generator, &loop, shape == TEST_IN_OWN_BLOCK || shape == TEST_IN_HEADER);
    flow->counter = loop.counter = add_variable(generator, generator->word, first);
    loop.counter->is_uniform = !flow->is_divergent || (int32_t)loop.step > 0;
    open_join(generator, &loop.next);
    open_join(generator, &loop.end);
    flow->loop_depth++;
    flow->loop_end = &loop.end;
    flow->loop_next = &loop.next;
    flow->switch_end = NULL;

    open_header(generator, &loop);
    if (shape == SINGLE_BLOCK) {
        go_around(generator, &loop, shape, size);
    } else {
        enter_body(generator, &loop, shape);
        body(generator, size - 1, 4);
        jump(generator, &loop.next);
        if (loop.next.edge_count) {
            arrive(generator, &loop.next);
            go_around(generator, &loop, shape, chance(generator, 25));
        } else {
            start_block(generator, loop.next.label);
            EMIT_EFFECT(generator, OpBranch, loop.header);
        }
    }
    arrive(generator, &loop.end);

    const Place counter = whole(loop.counter);
    const Id last = generator->block && chance(generator, 40) && keeps_part(generator)
                        ? read_place(generator, &counter)
                        : 0;
    generator->variable_count--;
    *flow = outer;
    if (last)
        deliver(generator, generator->word, last);
}
