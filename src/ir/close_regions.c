/* Loop-closed SSA, for every kind of region.
 *
 *     loop { x = ...; if (c) break; }        loop { x = ...; if (c) break(x); } y = phi
 *     use x                             =>   use y
 *
 * The new phis have the same argument on every edge, so the writer leaves them out unless one gains another.
 * A value that allows no phi is computed again at its use, or else passed in a wider type. */
#include "ir/decorations.h"
#include "ir/descriptor.h"
#include "ir/effect.h"
#include "ir/tree.h"
#include "ir/type.h"
#include "ir/write.h"

typedef struct Place {
    const struct Place *parent; /* of the region */
    Instruction *region;
    Instruction *block;
    uint32_t depth;
    const struct Place *chosen; /* the innermost that is a block of a loop which is to be closed */
} Place;

/* The `number` of a block and of its instructions indexes `places`. A new phi links to the value it passes.
 */
typedef struct {
    Module *module;
    VECTOR(const Place *) places;
    bool closes_all;
    bool closes_marked;    /* the loops with FLAG_MARKED, and not those with the Unroll hint */
    Instruction *previous; /* comes before the user at hand, but for new phis */
    uint32_t budget;       /* of copies for its operand */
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

static bool leaves_chosen_loop(const Place *from, const Place *to) {
    while (from->chosen && to->depth > from->chosen->depth)
        to = to->parent;
    return from->chosen && to->region != from->chosen->region;
}

static Instruction *reach(Closer *closer, Instruction *value, const Place *user) {
    Instruction *const label = label_between(closer->places.items[value->number], user);
    if (!label)
        return value;
    FOR_EACH_PHI (phi, label)
        if (phi->link == value)
            return phi;
    Instruction *const phi = insert_after(last_phi(label), new_phi_for(closer->module, value));
    phi->link = value;
    phi->number = label->number;
    FOR_EACH_EDGE (exit, label) {
        const Instruction *const argument = reach(closer, value, closer->places.items[exit->number]);
        append_operand(closer->module, exit, value_operand(argument));
    }
    return phi;
}

static bool must_pass(const Closer *closer, const Instruction *value, const Place *user) {
    if (!value->type || !is_placed(value))
        return false;
    const Place *const from = closer->places.items[value->number];
    return (closer->closes_all || leaves_chosen_loop(from, user)) && label_between(from, user);
}

/* For a scalar or vector of a type that can only be stored and converted, its 32-bit kind; otherwise NULL. */
static Instruction *widened_type(Module *module, Instruction *type) {
    const Instruction *const lane = lane_type(type);
    if (lane->opcode != OpTypeInt && lane->opcode != OpTypeFloat)
        return NULL;
    return vector_type(module, number_type(module, lane, 32), lane_count(type));
}

/* Puts a conversion of `value` after `place`. */
static Instruction *convert(Module *module, Instruction *place, const Instruction *value, Instruction *type) {
    const Instruction *const lane = lane_type(type);
    const uint32_t opcode = lane->opcode == OpTypeFloat ? OpFConvert
                            : literal_at(lane, 1)       ? OpSConvert
                                                        : OpUConvert;
    Instruction *const converted = new_instruction(module, opcode, type, 1);
    set_value(converted, 0, value);
    set_mode(converted, mode_of_memory(module));
    converted->effect = EFFECT_SAFE;
    converted->number = place->number;
    converted->location = place->location;
    return insert_after(place, converted);
}

static bool can_repeat(const Instruction *value) {
    return value->effect <= EFFECT_PURE ||
           (value->opcode == OpLoad &&
            storage_class(value_at(value, 0)->type) == StorageClassUniformConstant);
}

/* What the user at hand can use in place of `value`. */
static Instruction *bring(Closer *closer, Instruction *value, const Place *user) {
    if (!must_pass(closer, value, user))
        return value;
    if (is_plain(value->type) && !is_only_for_stores(value))
        return reach(closer, value, user);
    if (can_repeat(value) && closer->budget) {
        closer->budget--;
        Instruction *const copy = copy_instruction(closer->module, value);
        FOR_EACH_VALUE_OPERAND (index, copy)
            set_value(copy, index, bring(closer, value_at(copy, index), user));
        copy->number = user->block->number;
        return closer->previous = insert_after(last_phi(closer->previous), copy);
    }
    Instruction *const wide = value->opcode == OpPhi ? NULL : widened_type(closer->module, value->type);
    if (!wide)
        return reach(closer, value, user);
    const Instruction *const passed = reach(closer, convert(closer->module, value, value, wide), user);
    closer->previous = convert(closer->module, last_phi(closer->previous), passed, value->type);
    closer->previous->number = user->block->number;
    return closer->previous;
}

/* A debug instruction keeps nothing alive, so it gets no phi. False if it cannot do without. */
static bool close_debug(const Closer *closer, Instruction *instruction, const Place *user) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const operand = value_at(instruction, index);
        if (!must_pass(closer, operand, user))
            continue;
        if (!is_debug(instruction, DebugValue) || index != DEBUG_VALUE_VALUE || !is_plain(operand->type))
            return false;
        set_value(instruction, index, undefined_value(closer->module, operand->type));
    }
    return true;
}

/* Nothing may come between an exit and the start of its block, which may be a loop's entry. */
static void close_operands(Closer *closer, Instruction *instruction, const Place *user) {
    enum { MOST_COPIES = 256 };
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        Instruction *const operand = value_at(instruction, index);
        closer->budget = MOST_COPIES;
        if (must_pass(closer, operand, user))
            set_value(instruction, index,
                      (instruction->opcode == IrExit ? reach : bring)(closer, operand, user));
    }
}

static void close_block(Closer *closer, Place described) {
    Place *const place = NEW(closer->module->context, Place);
    *place = described;
    if (place->region && place->region->opcode == IrLoop &&
        (closer->closes_marked ? place->region->flags & FLAG_MARKED
                               : literal_at(place->region, REGION_CONTROL) & LoopControlUnroll))
        place->chosen = place;
    const uint32_t number = place->block->number = closer->places.count;
    PUSH(closer->module->context, closer->places, place);
    for (Instruction *previous = place->block, *instruction; (instruction = previous->next);) {
        if (instruction->effect == EFFECT_DEBUG && !close_debug(closer, instruction, place)) {
            previous->next = instruction->next;
            continue;
        }
        instruction->number = number;
        if (instruction->opcode == OpPhi)
            instruction->link = NULL;
        closer->previous = previous;
        close_operands(closer, instruction, place);
        previous = instruction;
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                close_block(closer, (Place){place, instruction, block_at(instruction, index),
                                            place->depth + 1, place->chosen});
    }
}

void close_regions(Module *module, Function *function) {
    close_block(&(Closer){.module = module, .closes_all = true}, (Place){.block = function->body});
}

void close_marked_loops(Module *module, Function *function) {
    close_block(&(Closer){.module = module, .closes_marked = true}, (Place){.block = function->body});
}

void close_hinted_loops(Module *module, Function *function) {
    close_block(&(Closer){.module = module}, (Place){.block = function->body});
}
