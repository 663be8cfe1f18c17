/* propagate: assumes that each loop phi keeps its first value, follows only the branches that can then be
 * taken, and gives up just those assumptions that a back edge contradicts. The rebuilding walk cannot see
 * these phis through, because it must decide at the header. After Wegman and Zadeck (TOPLAS 1991), iterated
 * in tree order.
 *
 *     x = 1; loop { if (x != 1) x = 2; use x }   =>   loop { use 1 }
 *
 * It rewrites the uses of phis, and leaves the folding and clearing up to the next round. */
#include "opt/fold/fold.h"

enum { MOST_SWEEPS = 12, MOST_DEPTH = 3 };

/* A value's `link` is what it is known to equal, or itself, and its `number` its place in tree order. A
 * label's `link` is set once an exit to it is reached. A loop phi that varies has FLAG_MARKED. */
typedef struct {
    Optimizer *optimizer;
    Instructions loop_phis;
    uint32_t position;
    bool is_contradicted;
} Propagation;

static Instruction *known(Instruction *value) {
    return is_global(value) || !value->link ? value : value->link;
}

/* Whether a sweep could find a constant for a value. */
static bool may_be_constant(const Instruction *value, uint32_t depth) {
    if (is_global(value) || value->opcode == OpPhi || !depth)
        return is_constant(value) || !is_global(value);
    if (value->effect > EFFECT_PURE || value->count - first_argument(value) > MOST_ARGUMENTS)
        return false;
    for (uint32_t index = first_argument(value); index < value->count; index++)
        if (!is_value(value->operands[index]) || !may_be_constant(value_at(value, index), depth - 1))
            return false;
    return true;
}

/* Whether a loop's phi changes on any trip that goes round, as most do. Saying so at once spares sweeps. */
static bool must_vary(const Instruction *phi, const Instruction *first, const Instruction *next) {
    if (next->opcode == OpPhi || next == first)
        return false;
    const bool counts = next->opcode == OpIAdd && value_at(next, 0) == phi &&
                        is_constant(value_at(next, 1)) && !is_splat(value_at(next, 1), 0);
    return counts || !may_be_constant(next, MOST_DEPTH) || !may_be_constant(first, MOST_DEPTH);
}

static void add_loop_phis(Propagation *propagation, const Instruction *loop) {
    const Instruction *const entry = block_at(loop, LOOP_ENTRY)->next;
    const Instruction *const back = back_edge(loop);
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, block_at(loop, LOOP_BODY)) {
        PUSH(propagation->optimizer->scratch, propagation->loop_phis, phi);
        if (back && must_vary(phi, value_at(entry, place), value_at(back, place)))
            phi->flags |= FLAG_MARKED;
        place++;
    }
}

static void prepare(Propagation *propagation, Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        instruction->link = NULL;
        instruction->number = ++propagation->position;
        if (!is_region(instruction))
            continue;
        FOR_EACH_BLOCK (index, instruction) {
            block_at(instruction, index)->number = instruction->number;
            prepare(propagation, block_at(instruction, index));
        }
        if (instruction->opcode == IrLoop)
            add_loop_phis(propagation, instruction);
    }
}

/* Only a value from before the region may stand for a phi, since the other edges are not gone yet. */
static void follow_exit(Instruction *exit) {
    Instruction *const label = exit_label(exit);
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, label) {
        Instruction *const value = known(value_at(exit, place++));
        const bool is_usable =
            is_global(value) || (value->number < label->number && !(phi->flags & FLAG_NON_UNIFORM));
        phi->link =
            is_usable && !(phi->flags & FLAG_MARKED) && (!label->link || phi->link == value) ? value : phi;
    }
    label->link = exit;
}

static void check_back_edge(Propagation *propagation, const Instruction *exit) {
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, exit_label(exit)) {
        if (phi->link != phi && phi->link != known(value_at(exit, place))) {
            phi->flags |= FLAG_MARKED;
            propagation->is_contradicted = true;
        }
        place++;
    }
}

static Instruction *evaluate(Optimizer *optimizer, Instruction *instruction) {
    const uint32_t first = first_argument(instruction);
    Operand operands[MOST_ARGUMENTS];
    if (instruction->effect > EFFECT_PURE || instruction->count - first > MOST_ARGUMENTS)
        return instruction;
    for (uint32_t index = first; index < instruction->count; index++) {
        const Operand operand = instruction->operands[index];
        if (!is_value(operand) || !is_constant(known(as_value(operand))))
            return instruction;
        operands[index - first] = value_operand(known(as_value(operand)));
    }
    Instruction *const constant = fold_to_constant(optimizer, instruction, operands);
    return constant ? constant : instruction;
}

static void sweep(Propagation *propagation, const Instruction *block, const Instruction *loop_body);

static void sweep_region(Propagation *propagation, Instruction *region, const Instruction *loop_body) {
    const bool chooses = is_value(region->operands[REGION_CONDITION]);
    const Instruction *const condition = chooses ? known(value_at(region, REGION_CONDITION)) : NULL;
    const Instruction *const chosen = chooses && is_constant(condition)
                                          ? block_at(region, chosen_block(region, constant_bits(condition)))
                                          : NULL;
    clear_edges(region);
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        if (block->flags & FLAG_JOINED ? block->link != NULL : !chosen || block == chosen)
            sweep(propagation, block,
                  region->opcode == IrLoop && index == LOOP_CONTINUING ? block_at(region, LOOP_BODY)
                                                                       : loop_body);
    }
}

static void sweep(Propagation *propagation, const Instruction *block, const Instruction *loop_body) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (is_exit_to(instruction, loop_body)) {
            check_back_edge(propagation, instruction);
        } else if (instruction->opcode == IrExit) {
            follow_exit(instruction);
        } else if (is_region(instruction)) {
            sweep_region(propagation, instruction, loop_body);
            if (!instruction->link)
                return;
        } else if (instruction->opcode != OpPhi) {
            instruction->link = evaluate(propagation->optimizer, instruction);
        }
    }
}

/* Returns how many phis have lost their uses. */
static uint32_t rewrite_uses(const Instruction *block) {
    uint32_t count = 0;
    FOR_EACH_INSTRUCTION (instruction, block) {
        count += instruction->opcode == OpPhi && known(instruction) != instruction;
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Instruction *const operand = value_at(instruction, index);
            if (operand->opcode == IrBlock && is_region(instruction))
                count += rewrite_uses(operand);
            else if (operand->opcode == OpPhi)
                set_value(instruction, index, known(operand));
        }
    }
    return count;
}

static bool has_invariant_phi(const Propagation *propagation) {
    for (uint32_t index = 0; index < propagation->loop_phis.count; index++) {
        const Instruction *const phi = propagation->loop_phis.items[index];
        if (!(phi->flags & FLAG_MARKED) && phi->link != phi)
            return true;
    }
    return false;
}

Progress propagate_constants(Optimizer *optimizer, Function *function) {
    Propagation propagation = {.optimizer = optimizer, .is_contradicted = true};
    const Instructions *const inputs[] = {&function->parameters, &function->variables};
    for (uint32_t kind = 0; kind < COUNT_OF(inputs); kind++) {
        for (uint32_t index = 0; index < inputs[kind]->count; index++) {
            inputs[kind]->items[index]->link = NULL;
            inputs[kind]->items[index]->number = 0;
        }
    }
    prepare(&propagation, function->body);
    for (uint32_t count = 0;
         count < MOST_SWEEPS && propagation.is_contradicted && has_invariant_phi(&propagation); count++) {
        propagation.is_contradicted = false;
        sweep(&propagation, function->body, NULL);
    }
    const uint32_t count =
        !propagation.is_contradicted && has_invariant_phi(&propagation) ? rewrite_uses(function->body) : 0;
    optimizer->counters[COUNT_PROPAGATED_PHIS] += count;
    for (uint32_t index = 0; index < propagation.loop_phis.count; index++)
        propagation.loop_phis.items[index]->flags &= ~FLAG_MARKED;
    return count ? PROGRESS_SIMPLER | PROGRESS_VALUES : 0;
}
