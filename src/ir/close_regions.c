/* Loop-closed SSA, for every kind of region.
 *
 *     loop { x = ...; if (c) break; }        loop { x = ...; if (c) break(x); } y = phi
 *     use x                             =>   use y
 *
 * The new phis have the same argument on every edge, so the writer leaves them out unless one gains another.
 */
#include "ir/tree.h"
#include "ir/write.h"

typedef struct Place {
    const struct Place *parent; /* of the region */
    Instruction *region;
    Instruction *block;
    uint32_t depth;
    const struct Place *hinted; /* the innermost that is a block of a loop marked Unroll */
} Place;

/* The `number` of a block and of its instructions indexes `places`. A new phi links to the value it passes.
 */
typedef struct {
    Module *module;
    VECTOR(const Place *) places;
    bool closes_all;
} Closer;

/* The label through which a value at `from` reaches `to`; NULL if `to` lies under it. */
static Instruction *label_between(const Place *from, const Place *to) {
    while (to->depth > from->depth)
        to = to->parent;
    const Place *left = NULL;
    for (; from->depth > to->depth; from = from->parent)
        left = from;
    if (from == to)
        return left ? left->region : NULL;
    while (from->parent != to->parent) {
        from = from->parent;
        to = to->parent;
    }
    return from->region == to->region ? to->block : from->region;
}

static bool is_placed(const Instruction *value) {
    return !is_global(value) && value->opcode != OpFunctionParameter && value->opcode != OpVariable &&
           value->opcode != OpUntypedVariableKHR;
}

static bool leaves_hinted_loop(const Place *from, const Place *to) {
    while (from->hinted && to->depth > from->hinted->depth)
        to = to->parent;
    return from->hinted && to->region != from->hinted->region;
}

static Instruction *reach(Closer *closer, Instruction *value, const Place *user) {
    Instruction *const label = label_between(closer->places.items[value->number], user);
    if (!label)
        return value;
    FOR_EACH_PHI (phi, label)
        if (phi->link == value)
            return phi;
    Instruction *const phi =
        insert_after(last_phi(label), new_instruction(closer->module, OpPhi, value->type, 0));
    phi->flags = value->flags & (FLAG_RELAXED_PRECISION | FLAG_NON_UNIFORM);
    phi->link = value;
    phi->number = label->number;
    FOR_EACH_EDGE (exit, label) {
        const Instruction *const argument = reach(closer, value, closer->places.items[exit->number]);
        append_operand(closer->module, exit, value_operand(argument));
    }
    return phi;
}

static void close_block(Closer *closer, Place described) {
    Place *const place = NEW(closer->module->context, Place);
    *place = described;
    if (place->region && place->region->opcode == IrLoop &&
        (literal_at(place->region, REGION_CONTROL) & LoopControlUnroll))
        place->hinted = place;
    const uint32_t number = place->block->number = closer->places.count;
    PUSH(closer->module->context, closer->places, place);
    FOR_EACH_INSTRUCTION (instruction, place->block) {
        instruction->number = number;
        if (instruction->opcode == OpPhi)
            instruction->link = NULL;
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Instruction *const operand = value_at(instruction, index);
            if (operand->type && is_placed(operand) &&
                (closer->closes_all || leaves_hinted_loop(closer->places.items[operand->number], place)))
                set_value(instruction, index, reach(closer, operand, place));
        }
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                close_block(closer, (Place){place, instruction, block_at(instruction, index),
                                            place->depth + 1, place->hinted});
    }
}

void close_regions(Module *module, Function *function) {
    close_block(&(Closer){.module = module, .closes_all = true}, (Place){.block = function->body});
}

void close_hinted_loops(Module *module, Function *function) {
    close_block(&(Closer){.module = module}, (Place){.block = function->body});
}
