/* merge-blocks: removes scopes, which SPIR-V can only write as switches, by moving the code after an early
 * exit into the arm that does not take it. Where an arm leaves for good, the other arm's code moves out.
 *
 *     scope { if (c) exit(a); B; exit(b); } x = phi   =>   if (c) exit(a); else { B; exit(b); } x = phi
 *     if (c) return; else B                           =>   if (c) return; B
 *
 * No instruction changes the invocations that run it, so nothing moves into or out of a loop. The writer
 * joins blocks that follow one another, since the tree does not tell them apart. */
#include "opt/optimizer.h"

/* Each early exit nests what follows one deeper. */
enum { MOST_NESTED_EXITS = 48, MOST_DEPTH = 512 };

/* Each scope is searched whole, so this bounds how often one instruction is. */
enum { MOST_NESTED_SCOPES = 32 };

/* While a scope is examined, the `number` of each region in it counts the exits to it from there. */
typedef struct {
    Optimizer *optimizer;
    Instruction *scope;
    uint32_t deepest;  /* block in it */
    bool has_replaced; /* some phi */
    bool has_removed;  /* some scope */
    uint32_t merged;
} Merger;

static uint32_t count_exits(Merger *merger, const Instruction *block, uint32_t depth) {
    uint32_t count = 0;
    merger->deepest = depth > merger->deepest ? depth : merger->deepest;
    FOR_EACH_INSTRUCTION (instruction, block) {
        count += is_exit_to(instruction, merger->scope);
        if (!is_region(instruction))
            continue;
        instruction->number = 0;
        FOR_EACH_BLOCK (index, instruction)
            instruction->number += count_exits(merger, block_at(instruction, index), depth + 1);
        count += instruction->number;
    }
    return count;
}

/* The block that ends in the only exit to an if or switch, or NULL. */
static Instruction *only_arriving_block(const Instruction *region) {
    if (!region->link || region->link->link || region->opcode == IrLoop)
        return NULL;
    FOR_EACH_BLOCK (index, region)
        if (last_instruction(block_at(region, index)) == region->link)
            return block_at(region, index);
    return NULL;
}

/* The exit to the scope, if that is all that follows a region. */
static Instruction *exit_after(Instruction *region, const Instruction *scope) {
    Instruction *const exit = lone_exit(last_phi(region));
    return is_exit_to(exit, scope) ? exit : NULL;
}

/* Whether anything after `place` in its list may depend on which invocations run it together. */
static bool may_be_convergent_after(const Instruction *place) {
    FOR_EACH_INSTRUCTION (instruction, place) {
        if (instruction->effect == EFFECT_CONVERGENT || instruction->effect == EFFECT_OPAQUE)
            return true;
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                if (may_be_convergent_after(block_at(instruction, index)))
                    return true;
    }
    return false;
}

/* Whether what follows a region can move into it. Invocations that reach one case by different values need
 * not run it together. */
static bool can_move_in(const Instruction *region) {
    return only_arriving_block(region) && (region->opcode != IrSwitch || !may_be_convergent_after(region));
}

/* Whether each region in a block that exits to the scope can become the block's last, and take those exits.
 */
static bool can_nest(const Instruction *block, const Instruction *scope) {
    FOR_EACH_INSTRUCTION (region, block) {
        if (!is_region(region) || !region->number)
            continue;
        if (region->link && !exit_after(region, scope) && !can_move_in(region))
            return false;
        /* Exits may leave nested ifs for a switch or loop, but not for an if. */
        FOR_EACH_BLOCK (index, region)
            if (region->opcode == IrIf && !can_nest(block_at(region, index), scope))
                return false;
    }
    return true;
}

static Instruction *before(Instruction *block, const Instruction *instruction) {
    while (block->next != instruction)
        block = block->next;
    return block;
}

/* Replaces a label's phis by the arguments of its only edge, and returns what follows them. */
static Instruction *dissolve_phis(Merger *merger, Instruction *label, const Instruction *edge) {
    merger->has_replaced |= edge->count > FIRST_ARGUMENT;
    Instruction *phi = label->next;
    for (uint32_t place = FIRST_ARGUMENT; place < edge->count; place++, phi = phi->next)
        replace(phi, value_at(edge, place));
    return phi;
}

/* Turns each exit to a region into the exit that follows the region. */
static void thread_edges(Module *module, const Instruction *region, Instruction *onward) {
    resolve_operands(onward);
    FOR_EACH_EDGE (exit, region) {
        Instruction *const threaded = copy_instruction(module, onward);
        uint32_t place = FIRST_ARGUMENT;
        FOR_EACH_PHI (phi, region) {
            FOR_EACH_VALUE_OPERAND (index, onward)
                if (value_at(onward, index) == phi)
                    threaded->operands[index] = exit->operands[place];
            place++;
        }
        exit->operands = threaded->operands;
        exit->count = threaded->count;
    }
}

/* Aims the exits to the scope at `label` instead. With `nests`, regions take them over on the way. */
static void nest(Merger *merger, const Instruction *block, const Instruction *label, bool nests) {
    Module *const module = merger->optimizer->module;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (is_exit_to(instruction, merger->scope)) {
            set_value(instruction, EXIT_LABEL, label);
            add_edge(instruction);
        }
        if (!is_region(instruction))
            continue;
        const bool takes_over = nests && instruction->number;
        if (takes_over) {
            if (exit_after(instruction, merger->scope))
                thread_edges(module, instruction, exit_after(instruction, merger->scope));
            else if (instruction->link)
                before(only_arriving_block(instruction), instruction->link)->next =
                    dissolve_phis(merger, instruction, instruction->link);
            instruction->link = instruction->next = NULL;
            Instruction *const exit = new_exit(module, merger->scope, count_phis(merger->scope));
            Instruction *tail = instruction;
            uint32_t place = FIRST_ARGUMENT;
            FOR_EACH_PHI (phi, merger->scope) {
                tail = insert_after(tail, copy_instruction(module, phi));
                set_value(exit, place++, tail);
            }
            insert_after(tail, exit);
        }
        FOR_EACH_BLOCK (index, instruction)
            nest(merger, block_at(instruction, index), takes_over ? instruction : label,
                 takes_over && instruction->opcode == IrIf);
    }
}

/* Puts a scope's contents in its place, if it can do without. Returns the last of them, or NULL. */
static Instruction *remove_scope(Merger *merger, Instruction *previous, Instruction *scope, uint32_t depth) {
    Instruction *const body = block_at(scope, 0);
    merger->scope = scope;
    merger->deepest = 0;
    const uint32_t exits = count_exits(merger, body, depth);
    if (exits > MOST_NESTED_EXITS || merger->deepest + exits > MOST_DEPTH || !can_nest(body, scope))
        return NULL;
    scope->link = NULL;
    nest(merger, body, scope, true);
    Instruction *const last = scope->link ? before(body, scope->link) : last_instruction(body);
    last->next = scope->link ? dissolve_phis(merger, scope, scope->link) : NULL;
    previous->next = body->next;
    merger->has_removed = true;
    return last == body ? previous : last;
}

/* Moves an arm's code to after the if, provided that it alone goes on, by an exit that follows `last`. */
static bool move_arm_out(Merger *merger, Instruction *region, Instruction *arm, Instruction *last) {
    Instruction *const edge = region->link;
    if (!edge || edge->link || !last || last->next != edge || lone_exit(arm))
        return false;
    last->next = dissolve_phis(merger, region, edge);
    region->next = arm->next;
    arm->next = edge;
    edge->count = FIRST_ARGUMENT;
    return true;
}

typedef struct {
    Instruction *before_exit; /* NULL unless the block ends in one */
    uint32_t scopes;          /* how deep they nested in it */
} Merged;

static Merged merge_in(Merger *merger, Instruction *block, uint32_t depth);

/* Returns the last instruction that has moved to the region's list, or NULL. */
static NEVER_INLINE Instruction *merge_region(Merger *merger, Instruction *previous, uint32_t depth,
                                              uint32_t *scopes) {
    Instruction *const region = previous->next;
    Merged parts[2] = {0};
    clear_edges(region);
    FOR_EACH_BLOCK (index, region) {
        const Merged part = parts[index % 2] = merge_in(merger, block_at(region, index), depth + 1);
        const uint32_t nested = part.scopes + (region->opcode == IrScope);
        *scopes = nested > *scopes ? nested : *scopes;
    }
    if (region->opcode == IrScope && parts[0].scopes < MOST_NESTED_SCOPES)
        return remove_scope(merger, previous, region, depth);
    for (uint32_t side = IF_THEN; side <= IF_ELSE && region->opcode == IrIf; side++)
        if (move_arm_out(merger, region, block_at(region, side), parts[side].before_exit))
            return parts[side].before_exit;
    return NULL;
}

static Merged merge_in(Merger *merger, Instruction *block, uint32_t depth) {
    Merged merged = {0};
    for (Instruction *previous = block, *instruction; (instruction = previous->next);) {
        Instruction *last = NULL;
        if (instruction->opcode == IrExit) {
            add_edge(instruction);
            merged.before_exit = previous;
        } else if (is_region(instruction)) {
            last = merge_region(merger, previous, depth, &merged.scopes);
        }
        merger->merged += last != NULL;
        previous = last ? last : instruction;
    }
    return merged;
}

Progress merge_blocks(Optimizer *optimizer, Function *function) {
    Merger merger = {.optimizer = optimizer};
    merge_in(&merger, function->body, 0);
    if (merger.has_replaced)
        resolve_block(function->body);
    optimizer->counters[COUNT_MERGED_BLOCKS] += merger.merged;
    if (merger.has_removed)
        return progress_of_moves(optimizer, merger.merged);
    return merger.merged ? PROGRESS_OTHER : 0;
}
