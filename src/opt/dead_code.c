/* dead-code: keeps what an effect depends on, and removes the rest, with the ifs, switches and loops that
 * hold nothing else. This is the aggressive form of Cytron et al. (TOPLAS 1991), in which the tree gives
 * control dependence for free.
 *
 *     if (c) x = f(a); loop { i = i + 1; if (i == n) break; } store y   =>   store y
 *
 * A loop that has no exit stays. A debug instruction stays as long as its operands and its region do, and
 * keeps nothing alive. */
#include "ir/constant.h"
#include "ir/type.h"
#include "opt/optimizer.h"

enum { USUAL_LIVE_COUNT = 128 };

/* FLAG_MARKED means live. An instruction's `number` indexes `labels`: a phi's own label, and for anything
 * else the block it is in. A label's `link` chains its edges, and a phi's `data` is its place in them. */
typedef struct {
    Optimizer *optimizer;
    Instructions labels;
    Instructions work;
} Liveness;

static void mark(Liveness *liveness, Instruction *instruction) {
    if (!(instruction->flags & (FLAG_GLOBAL | FLAG_MARKED))) {
        instruction->flags |= FLAG_MARKED;
        PUSH(liveness->optimizer->scratch, liveness->work, instruction);
    }
}

static uint32_t add_label(Liveness *liveness, Instruction *label) {
    const uint32_t number = liveness->labels.count;
    PUSH(liveness->optimizer->scratch, liveness->labels, label);
    uintptr_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, label) {
        phi->number = number;
        phi->data = (void *)place++; // NOLINT(performance-no-int-to-ptr): never dereferenced
    }
    return number;
}

static void find_effects(Liveness *liveness, Instruction *block) {
    const uint32_t number = add_label(liveness, block);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == OpPhi)
            continue;
        instruction->number = number;
        if (instruction->effect <= EFFECT_DEBUG)
            continue;
        if (instruction->opcode == IrExit) {
            add_edge(instruction);
        } else if (is_region(instruction)) {
            const uint32_t own = add_label(liveness, instruction);
            clear_edges(instruction);
            FOR_EACH_BLOCK (index, instruction) {
                block_at(instruction, index)->number = own;
                find_effects(liveness, block_at(instruction, index));
            }
            if (instruction->opcode == IrLoop && !instruction->link)
                mark(liveness, instruction);
        } else if (instruction->opcode != OpUnreachable || instruction != block->next ||
                   !(block->flags & FLAG_JOINED) || block->link) {
            mark(liveness, instruction);
        }
    }
}

static void mark_needs(Liveness *liveness, const Instruction *instruction) {
    Instruction *const label = liveness->labels.items[instruction->number];
    mark(liveness, label);
    if (instruction->opcode == OpPhi) {
        FOR_EACH_EDGE (exit, label)
            mark(liveness, value_at(exit, (uint32_t)(uintptr_t)instruction->data));
    } else if (instruction->opcode != IrExit) {
        FOR_EACH_VALUE_OPERAND (index, instruction)
            mark(liveness, value_at(instruction, index));
        if (is_region(instruction) || instruction->opcode == IrBlock)
            FOR_EACH_EDGE (exit, instruction)
                mark(liveness, exit);
    }
}

/* A dead value in a DebugValue becomes undefined, so that an earlier value is not taken to last. */
static bool keep_debug(Module *module, Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const operand = value_at(instruction, index);
        if (operand->flags & (FLAG_GLOBAL | FLAG_MARKED))
            continue;
        if (!is_debug(instruction, DebugValue) || index != DEBUG_VALUE_VALUE || !is_plain(operand->type))
            return false;
        set_value(instruction, index, undefined_value(module, operand->type));
    }
    return true;
}

static void drop_dead_arguments(const Instruction *label) {
    if (!label->next || label->next->opcode != OpPhi)
        return;
    FOR_EACH_EDGE (exit, label) {
        uint32_t place = exit->count = FIRST_ARGUMENT;
        FOR_EACH_PHI (phi, label) {
            if (phi->flags & FLAG_MARKED)
                exit->operands[exit->count++] = exit->operands[place];
            place++;
        }
    }
}

static void sweep(Liveness *liveness, Instruction *block) {
    drop_dead_arguments(block);
    for (Instruction *previous = block, *instruction; (instruction = previous->next);) {
        const bool stays = instruction->effect == EFFECT_DEBUG
                               ? keep_debug(liveness->optimizer->module, instruction)
                               : (instruction->flags & FLAG_MARKED) || instruction->opcode == OpUnreachable;
        if (!stays) {
            liveness->optimizer->counters[COUNT_DEAD_INSTRUCTIONS] += instruction->effect != EFFECT_DEBUG;
            previous->next = instruction->next;
            continue;
        }
        if (is_region(instruction)) {
            drop_dead_arguments(instruction);
            FOR_EACH_BLOCK (index, instruction)
                sweep(liveness, block_at(instruction, index));
        }
        previous = instruction;
    }
}

void remove_dead_code(Optimizer *optimizer, Function *function) {
    Liveness liveness = {.optimizer = optimizer};
    RESERVE(optimizer->scratch, liveness.work, USUAL_LIVE_COUNT);
    function->body->number = 0;
    function->body->link = NULL;
    for (uint32_t index = 0; index < function->parameters.count; index++)
        function->parameters.items[index]->number = 0;
    for (uint32_t index = 0; index < function->variables.count; index++)
        function->variables.items[index]->number = 0;
    find_effects(&liveness, function->body);
    for (uint32_t index = 0; index < function->parameters.count; index++)
        mark(&liveness, function->parameters.items[index]);
    for (uint32_t index = 0; index < liveness.work.count; index++)
        mark_needs(&liveness, liveness.work.items[index]);

    sweep(&liveness, function->body);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < function->variables.count; index++)
        if (function->variables.items[index]->flags & FLAG_MARKED)
            function->variables.items[kept++] = function->variables.items[index];
    function->variables.count = kept;
    for (uint32_t index = 0; index < liveness.work.count; index++)
        liveness.work.items[index]->flags &= ~FLAG_MARKED;
}
