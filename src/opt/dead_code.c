/* dead-code: keeps what an effect depends on, and removes the rest, with the ifs, switches and loops that
 * hold nothing else. This is the aggressive form of Cytron et al. (TOPLAS 1991), in which the tree gives
 * control dependence for free.
 *
 *     if (c) x = f(a); loop { i = i + 1; if (i == n) break; } store y   =>   store y
 *
 * A loop that has no exit stays. A debug instruction stays as long as its operands and its region do, and
 * keeps nothing alive. */
#include "ir/type.h"
#include "opt/optimizer.h"

enum { USUAL_ITEM_COUNT = 1024, GLOBAL_ITEM = 0 };

typedef struct {
    Instruction *instruction;
    uint32_t label; /* the item of a phi's own label, a block's region, or anything else's block */
    bool is_live;
} Item;

/* A local instruction's `number` indexes `list`, which is in tree order. A label's `link` chains its edges.
 *
 * One backward pass over the items finds nearly all that is live, and reads memory in order. What turns out
 * to be live after the pass has gone by, as along a back edge, waits in `missed`. */
typedef struct {
    Optimizer *optimizer;
    VECTOR(Item) list;
    Words missed;
    uint32_t dead_count; /* among those that the pass has gone by, debug instructions aside */
    Words dead_loads;    /* as the pass found them; one that it missed may be live after all */
} Liveness;

static ALWAYS_INLINE uint32_t item_of(const Instruction *instruction) {
    const uint32_t number = instruction->number; /* loaded in any case, which spares a branch */
    return is_global(instruction) ? GLOBAL_ITEM : number;
}

static inline bool is_live(const Liveness *liveness, const Instruction *instruction) {
    return liveness->list.items[item_of(instruction)].is_live;
}

static ALWAYS_INLINE void add_item(Liveness *liveness, Instruction *instruction, uint32_t label,
                                   bool is_effect) {
    instruction->number = liveness->list.count;
    PUSH(liveness->optimizer->scratch, liveness->list, (Item){instruction, label, is_effect});
}

/* A label's phis have the items straight after its own. Returns the last of them, or the label. */
static ALWAYS_INLINE Instruction *add_label(Liveness *liveness, Instruction *label, uint32_t holder) {
    const uint32_t number = liveness->list.count;
    add_item(liveness, label, holder, false);
    while (label->next && label->next->opcode == OpPhi)
        add_item(liveness, label = label->next, number, false);
    return label;
}

static void find_effects(Liveness *liveness, Instruction *block, uint32_t region) {
    const uint32_t own = liveness->list.count;
    for (Instruction *instruction = add_label(liveness, block, region); (instruction = instruction->next);) {
        if (instruction->effect != EFFECT_CONTROL) {
            add_item(liveness, instruction, own, instruction->effect > EFFECT_DEBUG);
        } else if (instruction->opcode == IrExit) {
            add_item(liveness, instruction, own, false);
            add_edge(instruction);
        } else if (is_region(instruction)) {
            Instruction *const last = add_label(liveness, instruction, own);
            clear_edges(instruction);
            FOR_EACH_BLOCK (index, instruction)
                find_effects(liveness, block_at(instruction, index), instruction->number);
            if (instruction->opcode == IrLoop && !instruction->link)
                liveness->list.items[instruction->number].is_live = true;
            instruction = last;
        } else {
            const bool is_never_entered = instruction->opcode == OpUnreachable &&
                                          instruction == block->next && (block->flags & FLAG_JOINED) &&
                                          !block->link;
            add_item(liveness, instruction, own, !is_never_entered);
        }
    }
}

static ALWAYS_INLINE void revive(Liveness *liveness, Item *item) {
    liveness->dead_count -= !item->is_live && item->instruction->effect != EFFECT_DEBUG;
    item->is_live = true;
}

/* The backward pass has gone by the items from `passed` on. */
static ALWAYS_INLINE void mark(Liveness *liveness, uint32_t number, uint32_t passed) {
    Item *const item = &liveness->list.items[number];
    if (number < passed) {
        item->is_live = true;
    } else if (!item->is_live) {
        revive(liveness, item);
        PUSH(liveness->optimizer->scratch, liveness->missed, number);
    }
}

/* An exit needs nothing but its block. */
static ALWAYS_INLINE void mark_edges(Liveness *liveness, const Instruction *label, uint32_t passed) {
    FOR_EACH_EDGE (exit, label) {
        Item *const item = &liveness->list.items[exit->number];
        if (exit->number >= passed)
            revive(liveness, item);
        item->is_live = true;
        mark(liveness, item->label, passed);
    }
}

static ALWAYS_INLINE void mark_needs(Liveness *liveness, uint32_t number, uint32_t passed) {
    const Item item = liveness->list.items[number];
    const Instruction *const instruction = item.instruction;
    mark(liveness, item.label, passed);
    if (instruction->opcode == OpPhi) {
        FOR_EACH_EDGE (exit, liveness->list.items[item.label].instruction)
            mark(liveness, item_of(value_at(exit, FIRST_ARGUMENT + number - item.label - 1)), passed);
    } else if (instruction->opcode != IrExit) {
        FOR_EACH_VALUE_OPERAND (index, instruction)
            mark(liveness, item_of(value_at(instruction, index)), passed);
        if (is_internal_opcode(instruction->opcode))
            mark_edges(liveness, instruction, passed);
    }
}

static NEVER_INLINE void follow_control(Liveness *liveness, uint32_t number) {
    for (uint32_t next = number;; next = POP(liveness->missed)) {
        mark_needs(liveness, next, number);
        if (!liveness->missed.count)
            return;
    }
}

/* Returns whether anything but debug instructions is dead. */
static bool find_live(Liveness *liveness) {
    Item *const items = liveness->list.items;
    for (uint32_t number = liveness->list.count - 1; number > GLOBAL_ITEM; number--) {
        const Instruction *const instruction = items[number].instruction;
        if (!items[number].is_live) {
            liveness->dead_count += instruction->effect != EFFECT_DEBUG;
            if (instruction->opcode == OpLoad)
                PUSH(liveness->optimizer->scratch, liveness->dead_loads, number);
        } else if (instruction->opcode == IrExit || (instruction->opcode == IrBlock && !instruction->link)) {
            items[items[number].label].is_live = true;
        } else if (instruction->effect == EFFECT_CONTROL) {
            follow_control(liveness, number);
        } else { /* all that it needs comes before it */
            items[items[number].label].is_live = true;
            const Operand *const operands = instruction->operands;
            for (size_t index = instruction->count; index--;)
                if (is_value(operands[index]))
                    items[item_of(as_value(operands[index]))].is_live = true;
        }
    }
    return liveness->dead_count;
}

/* The variable that a load reads, if only this module's loads can see what is stored there; or NULL. */
static Instruction *loaded_variable(const Module *module, const Instruction *load) {
    Instruction *const root = pointer_root(value_at(load, 0));
    return is_internal(module, root) ? root : NULL;
}

/* Whether some variable has lost its last load, which leaves its stores for the next walk to drop. */
static bool has_unread_variable(const Liveness *liveness) {
    Instructions unread = {0};
    const Item *const items = liveness->list.items;
    for (uint32_t index = 0; index < liveness->dead_loads.count; index++) {
        const Item item = items[liveness->dead_loads.items[index]];
        Instruction *const variable = loaded_variable(liveness->optimizer->module, item.instruction);
        if (variable && !item.is_live && !(variable->flags & FLAG_MARKED)) {
            variable->flags |= FLAG_MARKED;
            PUSH(liveness->optimizer->scratch, unread, variable);
        }
    }
    for (uint32_t number = GLOBAL_ITEM + 1; unread.count && number < liveness->list.count; number++)
        if (items[number].is_live && items[number].instruction->opcode == OpLoad)
            pointer_root(value_at(items[number].instruction, 0))->flags &= ~FLAG_MARKED;
    bool found = false;
    for (uint32_t index = 0; index < unread.count; index++) {
        found |= (unread.items[index]->flags & FLAG_MARKED) && is_live(liveness, unread.items[index]);
        unread.items[index]->flags &= ~FLAG_MARKED;
    }
    return found;
}

/* A dead value in a DebugValue becomes undefined, so that an earlier value is not taken to last. */
static NEVER_INLINE bool keep_debug(const Liveness *liveness, Instruction *instruction) {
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
        const bool stays =
            UNLIKELY(instruction->effect == EFFECT_DEBUG)
                ? keep_debug(liveness, instruction)
                : liveness->list.items[instruction->number].is_live || instruction->opcode == OpUnreachable;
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

Progress remove_dead_code(Optimizer *optimizer, Function *function) {
    Liveness liveness = {.optimizer = optimizer};
    RESERVE(optimizer->scratch, liveness.list,
            USUAL_ITEM_COUNT + (optimizer->functions.count == 1 ? optimizer->size : 0));
    PUSH(optimizer->scratch, liveness.list, (Item){.is_live = true});
    const uint32_t body = liveness.list.count + function->parameters.count + function->variables.count;
    for (uint32_t index = 0; index < function->parameters.count; index++)
        add_item(&liveness, function->parameters.items[index], body, true);
    for (uint32_t index = 0; index < function->variables.count; index++)
        add_item(&liveness, function->variables.items[index], body, false);
    function->body->link = NULL;
    find_effects(&liveness, function->body, body);
    if (!find_live(&liveness))
        return 0;
    const Progress progress = has_unread_variable(&liveness) ? PROGRESS_SIMPLER : PROGRESS_OTHER;
    sweep(&liveness, function->body);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < function->variables.count; index++)
        if (is_live(&liveness, function->variables.items[index]))
            function->variables.items[kept++] = function->variables.items[index];
    function->variables.count = kept;
    return progress;
}
