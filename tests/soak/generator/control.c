/* Ifs, switches, and the exits from them and from loops.
 *
 * A construct is uniform or divergent from its start. Nothing leaves a uniform one from divergent code, so
 * all invocations meet again after each divergent one, and barriers are safe everywhere else. */
#include "generator/generator.h"

enum { MOST_CASES = 5 };

uint32_t selection_control(Generator *generator) {
    return chance(generator, 88) ? SelectionControlNone
                                 : PICK(generator, SelectionControlFlatten, SelectionControlDontFlatten);
}

void diverge(Flow *flow) {
    if (flow->is_divergent)
        return;
    flow->is_divergent = true;
    flow->may_return = false;
    flow->loop_end = flow->loop_next = flow->switch_end = NULL;
}

Id decision(Generator *generator, const Type *type, bool is_uniform) {
    generator->flow.wants_uniform = is_uniform;
    const bool follows_loop =
        type == generator->boolean && may_read_counter(generator) && chance(generator, 40);
    const Id value =
        follows_loop ? loop_condition(generator) : expression(generator, type, PICK(generator, 1, 1, 1, 2));
    generator->flow.wants_uniform = false;
    if (!is_uniform)
        diverge(&generator->flow);
    return value;
}

/* ---- Exits ---- */

/* Where a break or continue may go, or NULL. Each join keeps room for the edges of its own construct. */
static Join *some_target(Generator *generator) {
    const Flow *const flow = &generator->flow;
    Join *const targets[] = {flow->loop_end, flow->loop_next, flow->switch_end};
    Join *const target = targets[below(generator, COUNT_OF(targets))];
    return target && target->edge_count < MOST_EDGES - MOST_CASES - 2 ? target : NULL;
}

static void leave(Generator *generator) {
    Join *const target = some_target(generator);
    if (target)
        jump(generator, target);
    else if (generator->flow.may_return && chance(generator, 60))
        emit_return(generator);
}

void body(Generator *generator, uint32_t size, uint32_t exit_percent) {
    const uint64_t outer = enter_part(generator);
    statements(generator, size);
    if (generator->block && chance(generator, exit_percent) && keeps_part(generator))
        leave(generator);
    generator->random = outer;
}

static void branch_either_way(Generator *generator, Id condition, Id first, Id second) {
    const bool swap = chance(generator, 30);
    EMIT_EFFECT(generator, OpBranchConditional, condition, swap ? second : first, swap ? first : second);
}

void exit_statement(Generator *generator) {
    const bool is_uniform = !generator->flow.is_divergent || chance(generator, generator->uniform_percent);
    const Id condition = decision(generator, generator->boolean, is_uniform);
    const Id next = new_id(&generator->module);
    Join *const target = some_target(generator);
    if (target && target != generator->flow.switch_end && chance(generator, 50)) {
        add_edge(generator, target);
        branch_either_way(generator, condition, target->label, next);
        start_block(generator, next);
        return;
    }
    Join end;
    open_join(generator, &end);
    add_edge(generator, &end);
    EMIT_EFFECT(generator, OpSelectionMerge, end.label, selection_control(generator));
    branch_either_way(generator, condition, next, end.label);
    start_block(generator, next);
    if (target)
        jump(generator, target);
    else
        leave(generator);
    jump(generator, &end);
    arrive(generator, &end);
}

/* ---- Ifs and switches ---- */

/* Ends an arm. A `slot` that both arms get gives them stores to one place. */
static void close_arm(Generator *generator, Join *end, uint32_t slot) {
    const uint64_t outer = enter_part(generator);
    if (generator->block && slot < OWN_WORDS - 1 && keeps_part(generator))
        write_output(generator, slot, expression(generator, generator->word, 1));
    generator->random = outer;
    jump(generator, end);
}

void if_statement(Generator *generator, uint32_t size) {
    const Flow outer = generator->flow;
    const Id condition =
        decision(generator, generator->boolean, chance(generator, generator->uniform_percent));
    const bool has_else = chance(generator, 65), is_ladder = has_else && size > 2 && chance(generator, 40);
    const uint32_t first_size = is_ladder ? 1 : has_else ? 1 + below(generator, size - 1) : size - 1;
    const uint32_t slot = has_else ? below(generator, 5 * OWN_WORDS) : OWN_WORDS;
    const Id first = new_id(&generator->module);
    Join fork, end;
    open_join(generator, &fork);
    open_join(generator, &end);
    add_edge(generator, has_else ? &fork : &end);
    EMIT_EFFECT(generator, OpSelectionMerge, end.label, selection_control(generator));
    branch_either_way(generator, condition, first, has_else ? fork.label : end.label);
    start_block(generator, first);
    body(generator, first_size, 20);
    close_arm(generator, &end, slot);
    if (has_else) {
        start_arm(generator, &fork, fork.label);
        if (is_ladder && keeps_part(generator))
            if_statement(generator, size - 1);
        else
            body(generator, size - first_size, 12);
        close_arm(generator, &end, slot);
    }
    generator->flow = outer;
    arrive(generator, &end);
}

void switch_statement(Generator *generator, uint32_t size) {
    const Flow outer = generator->flow;
    if (chance(generator, 30))
        diverge(&generator->flow);
    const Type *const type = scalar_type(&generator->module, INTEGER, 32, chance(generator, 50));
    Id selector = decision(generator, type, chance(generator, generator->uniform_percent));
    selector = emit_with_constant(generator, OpBitwiseAnd, type, selector, 7);
    const uint32_t lowest = chance(generator, 75) ? 0 : -below(generator, 8);
    if (lowest)
        selector = emit_with_constant(generator, OpIAdd, type, selector, lowest);

    const uint32_t count = 1 + below(generator, MOST_CASES), default_case = below(generator, count + 1);
    Join cases[MOST_CASES + 1];
    Join *const end = &cases[count];
    uint32_t operands[2 + 4 * MOST_CASES] = {selector}, length = 2, literal = below(generator, 8);
    for (uint32_t index = 0; index <= count; index++) {
        open_join(generator, &cases[index]);
        if (index < count || index == default_case)
            add_edge(generator, &cases[index]);
        const uint32_t labels = index == count || index == default_case ? 0 : PICK(generator, 1, 1, 2);
        for (uint32_t label = 0; label < labels; label++, literal += 3) {
            operands[length++] = lowest + literal % 11;
            operands[length++] = cases[index].label;
        }
    }
    operands[1] = cases[default_case].label;
    EMIT_EFFECT(generator, OpSelectionMerge, end->label, selection_control(generator));
    append_instruction(&generator->code, OpSwitch, operands, length);

    generator->flow.switch_end = end;
    for (uint32_t index = 0; index < count; index++) {
        arrive(generator, &cases[index]);
        body(generator, (size - 2) / count + 1, 15);
        const bool falls_through = chance(generator, 30) && keeps_part(generator);
        jump(generator, falls_through ? &cases[index + 1] : end);
    }
    generator->flow = outer;
    arrive(generator, end);
}
