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

enum { USUAL_ITEM_COUNT = 2048 };

typedef struct {
    Instruction *instruction;
    uint32_t label; /* the item of a phi's own label, a block's region, or anything else's block */
    bool is_live;
} Item;

/* An instruction's `number` indexes `list`, which is in tree order. A label's `link` chains its edges.
 *
 * One backward pass over the items finds nearly all that is live, and reads memory in order. What turns out
 * to be live after the pass has gone by, as along a back edge, waits in `missed`. */
typedef struct {
    Optimizer *optimizer;
    VECTOR(Item) list;
    uint32_t next; /* the pass has gone by the items from this on */
    Words missed;
} Liveness;

static inline void mark_item(Liveness *liveness, uint32_t number) {
    Item *const item = &liveness->list.items[number];
    if (number >= liveness->next && !item->is_live)
        PUSH(liveness->optimizer->scratch, liveness->missed, number);
    item->is_live = true;
}

static inline void mark(Liveness *liveness, const Instruction *instruction) {
    if (!is_global(instruction))
        mark_item(liveness, instruction->number);
}

static inline bool is_live(const Liveness *liveness, const Instruction *instruction) {
    return is_global(instruction) || liveness->list.items[instruction->number].is_live;
}

static inline void add_item(Liveness *liveness, Instruction *instruction, uint32_t label, bool is_effect) {
    instruction->number = liveness->list.count;
    PUSH(liveness->optimizer->scratch, liveness->list, (Item){instruction, label, is_effect});
}

/* A label's phis have the items straight after its own. */
static void add_label(Liveness *liveness, Instruction *label, uint32_t holder) {
    add_item(liveness, label, holder, false);
    FOR_EACH_PHI (phi, label)
        add_item(liveness, phi, label->number, false);
}

static void find_effects(Liveness *liveness, Instruction *block, uint32_t region) {
    add_label(liveness, block, region);
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->effect != EFFECT_CONTROL) {
            add_item(liveness, instruction, block->number, instruction->effect > EFFECT_DEBUG);
        } else if (instruction->opcode == IrExit) {
            add_item(liveness, instruction, block->number, false);
            add_edge(instruction);
        } else if (is_region(instruction)) {
            add_label(liveness, instruction, block->number);
            clear_edges(instruction);
            FOR_EACH_BLOCK (index, instruction)
                find_effects(liveness, block_at(instruction, index), instruction->number);
            if (instruction->opcode == IrLoop && !instruction->link)
                liveness->list.items[instruction->number].is_live = true;
        } else if (instruction->opcode != OpPhi) {
            const bool is_never_entered = instruction->opcode == OpUnreachable &&
                                          instruction == block->next && (block->flags & FLAG_JOINED) &&
                                          !block->link;
            add_item(liveness, instruction, block->number, !is_never_entered);
        }
    }
}

static inline void mark_needs(Liveness *liveness, uint32_t number) {
    const Item item = liveness->list.items[number];
    const Instruction *const instruction = item.instruction;
    mark_item(liveness, item.label);
    if (instruction->opcode == OpPhi) {
        FOR_EACH_EDGE (exit, liveness->list.items[item.label].instruction)
            mark(liveness, value_at(exit, FIRST_ARGUMENT + number - item.label - 1));
    } else if (instruction->opcode != IrExit) {
        FOR_EACH_VALUE_OPERAND (index, instruction)
            mark(liveness, value_at(instruction, index));
        if (is_region(instruction) || instruction->opcode == IrBlock)
            FOR_EACH_EDGE (exit, instruction)
                mark(liveness, exit);
    }
}

/* Returns whether anything but debug instructions is dead. */
static bool find_live(Liveness *liveness) {
    for (liveness->next = liveness->list.count; liveness->next;) {
        if (!liveness->list.items[--liveness->next].is_live)
            continue;
        for (uint32_t number = liveness->next;; number = POP(liveness->missed)) {
            mark_needs(liveness, number);
            if (!liveness->missed.count)
                break;
        }
    }
    for (uint32_t number = 0; number < liveness->list.count; number++)
        if (!liveness->list.items[number].is_live &&
            liveness->list.items[number].instruction->effect != EFFECT_DEBUG)
            return true;
    return false;
}

/* A dead value in a DebugValue becomes undefined, so that an earlier value is not taken to last. */
static bool keep_debug(const Liveness *liveness, Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const operand = value_at(instruction, index);
        if (is_live(liveness, operand))
            continue;
        if (!is_debug(instruction, DebugValue) || index != DEBUG_VALUE_VALUE || !is_plain(operand->type))
            return false;
        set_value(instruction, index, undefined_value(liveness->optimizer->module, operand->type));
    }
    return true;
}

static void drop_dead_arguments(const Liveness *liveness, const Instruction *label) {
    bool has_dead_phi = false;
    FOR_EACH_PHI (phi, label)
        has_dead_phi |= !is_live(liveness, phi);
    if (!has_dead_phi)
        return;
    FOR_EACH_EDGE (exit, label) {
        uint32_t place = exit->count = FIRST_ARGUMENT;
        FOR_EACH_PHI (phi, label) {
            if (is_live(liveness, phi))
                exit->operands[exit->count++] = exit->operands[place];
            place++;
        }
    }
}

static void sweep(const Liveness *liveness, Instruction *block) {
    drop_dead_arguments(liveness, block);
    for (Instruction *previous = block, *instruction; (instruction = previous->next);) {
        const bool stays = instruction->effect == EFFECT_DEBUG
                               ? keep_debug(liveness, instruction)
                               : is_live(liveness, instruction) || instruction->opcode == OpUnreachable;
        if (!stays) {
            liveness->optimizer->counters[COUNT_DEAD_INSTRUCTIONS] += instruction->effect != EFFECT_DEBUG;
            previous->next = instruction->next;
            continue;
        }
        if (is_region(instruction)) {
            drop_dead_arguments(liveness, instruction);
            FOR_EACH_BLOCK (index, instruction)
                sweep(liveness, block_at(instruction, index));
        }
        previous = instruction;
    }
}

void remove_dead_code(Optimizer *optimizer, Function *function) {
    Liveness liveness = {.optimizer = optimizer};
    RESERVE(optimizer->scratch, liveness.list, USUAL_ITEM_COUNT);
    const uint32_t body = function->parameters.count + function->variables.count;
    for (uint32_t index = 0; index < function->parameters.count; index++)
        add_item(&liveness, function->parameters.items[index], body, true);
    for (uint32_t index = 0; index < function->variables.count; index++)
        add_item(&liveness, function->variables.items[index], body, false);
    function->body->link = NULL;
    find_effects(&liveness, function->body, body);
    if (!find_live(&liveness))
        return;
    sweep(&liveness, function->body);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < function->variables.count; index++)
        if (is_live(&liveness, function->variables.items[index]))
            function->variables.items[kept++] = function->variables.items[index];
    function->variables.count = kept;
}
