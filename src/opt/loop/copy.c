#include "opt/loop/copy.h"

#include "ir/constant.h"
#include "ir/write.h"

/* Together these keep the copies within MOST_NESTING, since a region takes at least two instructions. */
enum { MOST_DEPTH = 256, MOST_SIZE = 1400 };

const char *objection_to_copies(const Optimizer *optimizer, uint32_t loop, uint32_t copies,
                                uint32_t most_growth) {
    const Loop *const facts = &optimizer->analyses.nest.loops.items[loop];
    const uint64_t growth = (uint64_t)copies * facts->size;
    if (!back_edge(facts->region))
        return "it never repeats";
    if (facts->passes_opaque)
        return "a value that allows no phi leaves it";
    if (growth > most_growth || facts->size > MOST_SIZE ||
        optimizer->unrolled_size + growth > MOST_UNROLLED_SIZE)
        return "the copies would be too large";
    return facts->depth > MOST_DEPTH ? "it is nested too deep" : NULL;
}

void pick_loop(Optimizer *optimizer, uint32_t loop, uint32_t copies) {
    const Loop *const facts = &optimizer->analyses.nest.loops.items[loop];
    facts->region->flags |= FLAG_MARKED;
    optimizer->unrolled_size += (uint64_t)copies * facts->size;
}

void close_picked_loops(Optimizer *optimizer) {
    const LoopNest *const nest = &optimizer->analyses.nest;
    const Function *closed = NULL;
    for (const Loop *loop = nest->loops.items + 1; loop < nest->loops.items + nest->loops.count; loop++) {
        if ((loop->region->flags & FLAG_MARKED) && loop->function != closed) {
            chain_edges(loop->function->body);
            close_marked_loops(optimizer->module, loop->function);
            closed = loop->function;
        }
        loop->region->flags &= ~FLAG_MARKED;
    }
}

Copier empty_loop(Optimizer *optimizer, uint32_t loop, const Instruction *condition) {
    const Loop *const facts = &optimizer->analyses.nest.loops.items[loop];
    Instruction *const whole = facts->region;
    /* The other controls make promises about the trips, which may not hold for a copy. */
    const uint32_t control = literal_at(whole, REGION_CONTROL) & (LoopControlUnroll | LoopControlDontUnroll);
    const Copier copier = {optimizer,
                           optimizer->module,
                           whole,
                           control,
                           facts->breaks > 0,
                           block_at(whole, LOOP_ENTRY),
                           block_at(whole, LOOP_BODY),
                           .continuing = block_at(whole, LOOP_CONTINUING)};
    const Instruction *const region =
        new_region(copier.module, condition ? IrIf : IrScope, condition, 0, condition ? 2 : 1);
    whole->opcode = region->opcode;
    whole->count = region->count;
    whole->operands = region->operands;
    return copier;
}

/* While a copy is made, what has one has FLAG_MARKED. */
static void map(Copier *copier, Instruction *old, Instruction *copy) {
    old->flags |= FLAG_MARKED;
    old->link = copy;
    PUSH(copier->optimizer->scratch, copier->copied, old);
}

static void end_mapping(Copier *copier) {
    while (copier->copied.count)
        POP(copier->copied)->flags &= ~FLAG_MARKED;
}

/* Copies the instructions that follow `start` in its list to after `tail`. */
static void copy_list(Copier *copier, const Instruction *start, Instruction *tail) {
    FOR_EACH_INSTRUCTION (old, start) {
        tail = insert_after(tail, copy_instruction(copier->module, old));
        map(copier, old, tail);
        for (uint32_t index = 0; is_region(old) && index < block_count(old); index++)
            map(copier, block_at(old, index), copy_instruction(copier->module, block_at(old, index)));
        FOR_EACH_VALUE_OPERAND (index, old)
            if (value_at(old, index)->flags & FLAG_MARKED)
                set_value(tail, index, value_at(old, index)->link);
        for (uint32_t index = 0; is_region(old) && index < block_count(old); index++)
            copy_list(copier, block_at(old, index), block_at(tail, index));
    }
}

/* Gives `label` phis like those of `model`, and returns the last of them, or the label. */
static Instruction *copy_phis(const Copier *copier, const Instruction *model, Instruction *label) {
    FOR_EACH_PHI (phi, model)
        label = insert_after(label, copy_instruction(copier->module, phi));
    return label;
}

static void map_phis(Copier *copier, const Instruction *old_label, Instruction *label) {
    FOR_EACH_PHI (phi, old_label)
        map(copier, phi, label = label->next);
}

static Instruction *exit_with_phis(const Copier *copier, const Instruction *label,
                                   const Instruction *source) {
    uint32_t count = 0;
    FOR_EACH_PHI (phi, source)
        count++;
    Instruction *const exit = new_exit(copier->module, label, count);
    for (uint32_t index = 0; index < count; index++)
        set_value(exit, FIRST_ARGUMENT + index, source = source->next);
    exit->location = copier->whole->location;
    return exit;
}

Instruction *exit_with_state(const Copier *copier, const Instruction *label) {
    return exit_with_phis(copier, label, copier->state);
}

void resume_with_state(Copier *copier, Instruction *label) {
    copier->tail = copy_phis(copier, copier->body, label);
    copier->state = label;
}

static Instruction *add_region(const Copier *copier, Instruction *place, uint32_t opcode) {
    const bool is_loop = opcode == IrLoop;
    Instruction *const region =
        new_region(copier->module, opcode, NULL, is_loop ? copier->control : 0, is_loop ? 3 : 1);
    region->location = copier->whole->location;
    return insert_after(place, region);
}

void start_copies(Copier *copier, uint32_t block) {
    Instruction *const scope = add_region(copier, block_at(copier->whole, block), IrScope);
    set_value(insert_after(block_at(scope, 0), copy_instruction(copier->module, copier->entry->next)),
              EXIT_LABEL, scope);
    resume_with_state(copier, scope);
}

/* scope { scope { body } phis; continuing } phis */
void copy_trip(Copier *copier, Instruction *label) {
    Instruction *const trip = add_region(copier, copier->tail, IrScope);
    Instruction *const first_part = add_region(copier, block_at(trip, 0), IrScope);
    map_phis(copier, copier->body, copier->state);
    map(copier, copier->whole, label);
    map(copier, copier->body, trip);
    map(copier, copier->continuing, first_part);
    copy_list(copier, last_phi(copier->body), block_at(first_part, 0));
    copy_list(copier, copier->continuing, first_part);
    end_mapping(copier);
    resume_with_state(copier, trip);
}

void copy_last_trips(Copier *copier, LoopTest test, uint32_t repeats, AfterTrip *each, const void *client) {
    for (uint32_t trip = 0; trip <= repeats; trip++) {
        copy_trip(copier, copier->whole);
        decide(copier, test.region, trip == repeats ? test.leaving_side : !test.leaving_side);
        if (each)
            each(copier, trip, client);
    }
    insert_after(copier->tail, new_instruction(copier->module, OpUnreachable, NULL, 0));
}

Instruction *start_new_loop(Copier *copier) {
    Instruction *const loop = add_region(copier, copier->tail, IrLoop);
    block_at(loop, LOOP_ENTRY)->next = exit_with_state(copier, block_at(loop, LOOP_BODY));
    resume_with_state(copier, block_at(loop, LOOP_BODY));
    return loop;
}

void copy_blocks(Copier *copier, Instruction *loop, Instruction *label) {
    map_phis(copier, copier->body, copier->state);
    map(copier, copier->whole, label);
    map(copier, copier->body, block_at(loop, LOOP_BODY));
    map(copier, copier->continuing, block_at(loop, LOOP_CONTINUING));
    copy_list(copier, last_phi(copier->body), copier->tail);
    copy_list(copier, copier->continuing, block_at(loop, LOOP_CONTINUING));
    end_mapping(copier);
}

void add_back_edge(Copier *copier, const Instruction *loop) {
    Instruction *const continuing = block_at(loop, LOOP_CONTINUING);
    insert_after(copier->tail, new_exit(copier->module, continuing, 0));
    insert_after(continuing, exit_with_state(copier, block_at(loop, LOOP_BODY)));
}

void end_after_loop(Copier *copier, Instruction *loop) {
    if (!copier->has_breaks)
        return;
    Instruction *const last = copy_phis(copier, copier->whole, loop);
    insert_after(last, exit_with_phis(copier, copier->whole, loop));
}

void copy_loop(Copier *copier) {
    Instruction *const loop = start_new_loop(copier);
    copy_blocks(copier, loop, loop);
    end_after_loop(copier, loop);
}

void decide(const Copier *copier, const Instruction *region, uint32_t side) {
    set_value(region->link, REGION_CONDITION, bool_constant(copier->module, side == IF_THEN));
}
