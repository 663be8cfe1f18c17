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

/* A new phi. It is put in at the end, so that each exit grows just once. */
typedef struct Passage {
    struct Passage *next; /* of the same value, or at the end of the same label */
    Instruction *label;
    Instruction *phi;
    Instruction **arguments; /* in the order of the edges */
} Passage;

/* The `number` of a block and of its instructions indexes `places`. A value's `data` is its latest Passage.
 */
typedef struct {
    Module *module;
    VECTOR(const Place *) places;
    VECTOR(Passage *) passages;
    bool closes_all;
    bool closes_marked;    /* the loops with FLAG_MARKED, and not those with the Unroll hint */
    Instruction *previous; /* comes before the user at hand */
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
    for (const Passage *passage = value->data; passage; passage = passage->next)
        if (passage->label == label)
            return passage->phi;
    Context *const context = closer->module->context;
    uint32_t edges = 0;
    FOR_EACH_EDGE (exit, label)
        edges++;
    Passage *const passage = NEW(context, Passage);
    *passage = (Passage){value->data, label, new_phi_for(closer->module, value), NULL};
    passage->arguments = NEW_ARRAY(context, Instruction *, edges);
    passage->phi->number = label->number;
    value->data = passage;
    PUSH(context, closer->passages, passage);
    edges = 0;
    FOR_EACH_EDGE (exit, label)
        passage->arguments[edges++] = reach(closer, value, closer->places.items[exit->number]);
    return passage->phi;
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
        return closer->previous = insert_after(closer->previous, copy);
    }
    Instruction *const wide = value->opcode == OpPhi ? NULL : widened_type(closer->module, value->type);
    if (!wide)
        return reach(closer, value, user);
    const Instruction *const passed = reach(closer, convert(closer->module, value, value, wide), user);
    closer->previous = convert(closer->module, closer->previous, passed, value->type);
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
        if (instruction->type)
            instruction->data = NULL;
        closer->previous = previous;
        close_operands(closer, instruction, place);
        previous = instruction;
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                close_block(closer, (Place){place, instruction, block_at(instruction, index),
                                            place->depth + 1, place->chosen});
    }
}

/* Puts in a list of one label's phis. */
static void add_phis(Module *module, const Passage *first) {
    Instruction *last = last_phi(first->label);
    uint32_t count = 0;
    for (const Passage *passage = first; passage; passage = passage->next, count++)
        last = insert_after(last, passage->phi);
    uint32_t edge = 0;
    FOR_EACH_EDGE (exit, first->label) {
        Operand *argument = extend_arguments(module, exit, count);
        for (const Passage *passage = first; passage; passage = passage->next)
            *argument++ = value_operand(passage->arguments[edge]);
        edge++;
    }
}

/* At the end, a label's `number` indexes its first passage. */
static void close_function(Closer closer, const Function *function) {
    close_block(&closer, (Place){.block = function->body});
    Passage *const *const passages = closer.passages.items;
    for (uint32_t index = 0; index < closer.passages.count; index++)
        passages[index]->label->number = UINT32_MAX;
    for (uint32_t index = closer.passages.count; index--;) {
        Instruction *const label = passages[index]->label;
        passages[index]->next = label->number == UINT32_MAX ? NULL : passages[label->number];
        label->number = index;
    }
    for (uint32_t index = 0; index < closer.passages.count; index++)
        if (passages[index]->label->number == index)
            add_phis(closer.module, passages[index]);
}

void close_regions(Module *module, Function *function) {
    close_function((Closer){.module = module, .closes_all = true}, function);
}

void close_marked_loops(Module *module, Function *function) {
    close_function((Closer){.module = module, .closes_marked = true}, function);
}

void close_hinted_loops(Module *module, Function *function) {
    close_function((Closer){.module = module}, function);
}
