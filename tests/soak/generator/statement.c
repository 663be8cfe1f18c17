/* Lists of statements, and the statements that move values between variables. */
#include "generator/generator.h"

void deliver(Generator *generator, const Type *type, Id value) {
    Place place;
    if (chance(generator, 70) && find_writable(generator, type, &place))
        write_place(generator, &place, value);
    else
        observe(generator, type, value);
}

static void observation(Generator *generator) {
    const Type *const type = generator->scalars[below(generator, generator->scalar_count)];
    observe(generator, type, expression(generator, type, 1));
}

static void assignment(Generator *generator) {
    Place place;
    if (!find_writable(generator, NULL, &place))
        return;
    const Type *const type = place.type;
    Id value = expression(generator, type, PICK(generator, 0, 1, 1, 1, 2, 2, 3));
    if (lane_type(type)->kind == INTEGER && chance(generator, 55)) {
        const Id old = read_place(generator, &place);
        value = EMIT(generator, PICK(generator, OpIAdd, OpIAdd, OpISub, OpBitwiseXor), type, old, value);
    }
    write_place(generator, &place, value);
}

/* Each of a few places takes the old value of the next. In a loop that makes phis which swap or feed each
 * other; where the last takes a new value instead of the first's, it makes the lost copy. */
static void rotation(Generator *generator) {
    Place places[3];
    Id values[3] = {0};
    if (!find_writable(generator, NULL, &places[0]))
        return;
    const Type *const type = places[0].type;
    const uint32_t count = PICK(generator, 2, 2, 3);
    for (uint32_t index = 1; index < count; index++)
        if (!find_writable(generator, type, &places[index]) ||
            places[index].variable->is_uniform != places[0].variable->is_uniform)
            return;
    for (uint32_t index = 0; index < count; index++)
        values[index] = read_place(generator, &places[(index + 1) % count]);
    if (chance(generator, 40))
        values[count - 1] = lane_type(type)->kind == INTEGER
                                ? emit_with_constant(generator, OpIAdd, type, values[count - 2], 1)
                                : expression(generator, type, 1);
    for (uint32_t index = 0; index < count; index++)
        write_place(generator, &places[index], values[index]);
}

static void simple_statement(Generator *generator) {
    Flow *const flow = &generator->flow;
    const uint32_t roll = below(generator, 100);
    if (roll < 12) {
        observation(generator);
    } else if (roll < 22) {
        store_statement(generator);
    } else if (roll < 27 && has(generator, FEATURE_ATOMICS)) {
        atomic_statement(generator);
    } else if (roll < 50 && has(generator, FEATURE_SUBGROUPS) && !flow->is_divergent) {
        subgroup_statement(generator);
    } else if (roll >= 74 && roll < 86 && has(generator, FEATURE_DESCRIPTOR_ARRAYS)) {
        descriptor_statement(generator);
    } else if (roll >= 86 && generator->function + 1 < generator->functions + generator->function_count) {
        call_statement(generator);
    } else {
        flow->wants_uniform = chance(generator, generator->uniform_percent / 2);
        (chance(generator, flow->loop_depth ? 35 : 12) ? rotation : assignment)(generator);
        flow->wants_uniform = false;
    }
}

static void statement(Generator *generator, uint32_t size) {
    const Flow *const flow = &generator->flow;
    const uint32_t roll = below(generator, 100);
    if (size == 1 && roll < (flow->loop_depth ? 20 : 6) && !flow->is_straight)
        exit_statement(generator);
    else if (size == 1)
        simple_statement(generator);
    else if (flow->is_straight || !keeps_part(generator))
        statements(generator, size - 1);
    else if (roll < 38 && has(generator, FEATURE_LOOPS) && flow->loop_depth < MOST_LOOP_DEPTH)
        loop_statement(generator, size);
    else if (roll >= 38 && roll < 48 && generator->variable_count < MOST_VARIABLES - MOST_LOOP_DEPTH)
        temporary_statement(generator, size);
    else if (roll >= 82 && has(generator, FEATURE_SWITCHES))
        switch_statement(generator, size);
    else if (roll >= 65 && has(generator, FEATURE_SHARED) && !flow->is_divergent && !flow->reads_shared)
        exchange_statement(generator, size);
    else
        if_statement(generator, size);
}

void statements(Generator *generator, uint32_t size) {
    const uint64_t outer = enter_part(generator);
    while (size && generator->block) {
        const uint32_t share = chance(generator, 35) ? 1 : 1 + below(generator, size);
        const uint64_t list = enter_part(generator);
        if (keeps_part(generator))
            statement(generator, share);
        generator->random = list;
        size -= share;
    }
    generator->random = outer;
}
