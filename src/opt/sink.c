/* sink: a value is computed in the arm that uses it, or after the early exit that does not.
 *
 *     x = pow(a, b);             if (c) {
 *     if (c) use x          =>       x = pow(a, b); use x }
 *
 * Nothing goes into a loop, and of loads only those of what the shader is given and cannot write. What feeds
 * a derivative or a subgroup operation goes only into uniform branches, since the neighbours that skip the
 * arm are read too. An arm takes nothing if that would keep more values live. When it is asked for by name,
 * all that may go does. It requires uniformity. After Click, "Global Code Motion" (PLDI 1995). */
#include "ir/type.h"
#include "opt/optimizer.h"

enum { MOST_CLIMBED_AREAS = 64, MOST_GROWTH = 4, USUAL_AREA_COUNT = 128, NO_USE = 0 };

/* Code that runs under one condition: a block, or what follows a region that may leave the block. Areas form
 * a tree, and are numbered in its order from 1. */
typedef struct {
    Instruction *start; /* code is put after this; NULL if it takes none */
    uint32_t parent;
    uint32_t end;     /* the number after those of the areas in it */
    uint32_t looping; /* the innermost area around it, or itself, that a loop repeats */
    uint32_t varying; /* likewise, that only some of a wave may enter */
    uint32_t price;   /* the least work that is worth moving there */
    uint32_t work;    /* that would go there */
    int32_t growth;   /* likewise, of the components that are live at its start */
} Area;

/* The first and the last area of some uses. */
typedef struct {
    uint32_t first;
    uint32_t last;
} Uses;

static const Uses no_uses = {UINT32_MAX, NO_USE};

/* An instruction's `number` indexes these. The first stands for all that is not in the function's body. */
typedef struct {
    Instruction *instruction;
    Instruction *previous;
    uint32_t area;
    uint32_t chosen; /* the area where it goes */
    Uses stays;      /* by what can never move */
    Uses pulls;      /* by what may, where that goes */
    bool feeds_neighbours;
} Item;

typedef struct {
    Optimizer *optimizer;
    VECTOR(Area) areas;
    VECTOR(Item) items;
    VECTOR(Item) debug;
    Words movers;       /* the items that could go somewhere, users first */
    uint32_t outermost; /* the least depth of the labels that have been exited to */
    bool in_continuing;
    bool may_write_images;
    bool takes_all;
    uint32_t moved;
} Sinker;

static uint32_t open_area(Sinker *sinker, uint32_t parent, Instruction *start, bool loops, bool varies) {
    const uint32_t own = sinker->areas.count;
    const Area outer = sinker->areas.items[parent];
    PUSH(sinker->optimizer->scratch, sinker->areas,
         (Area){start, parent, .looping = loops ? own : outer.looping,
                .varying = varies ? own : outer.varying, .price = 1});
    return own;
}

static void list_block(Sinker *sinker, Instruction *block, uint32_t area, uint32_t depth);

/* An arm that is only an exit stays so, unless it ends its own branch and there is work enough for it. */
static NEVER_INLINE void list_region(Sinker *sinker, Instruction *region, uint32_t area, uint32_t depth) {
    const bool loops = region->opcode == IrLoop;
    const bool chooses = !loops && region->opcode != IrScope;
    const bool varies =
        chooses && branch_variation(&sinker->optimizer->analyses.uniformity, region) == VARYING;
    const bool was_in_continuing = sinker->in_continuing;
    region->number = depth;
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->number = depth;
    FOR_EACH_BLOCK (index, region) {
        Instruction *const block = block_at(region, index);
        const Instruction *const exit = lone_exit(block);
        const bool takes_code = chooses && (!exit || (region->opcode == IrIf && exit_label(exit) == region));
        const uint32_t inner = open_area(sinker, area, takes_code ? last_phi(block) : NULL, loops, varies);
        if (exit)
            sinker->areas.items[inner].price += costs_of(sinker->optimizer)->divergent_arm;
        sinker->in_continuing |= loops && index == LOOP_CONTINUING;
        list_block(sinker, block, inner, depth + 1);
    }
    sinker->in_continuing = was_in_continuing;
}

/* A label's `number` is its depth. */
static void list_block(Sinker *sinker, Instruction *block, uint32_t area, uint32_t depth) {
    Context *const context = sinker->optimizer->scratch;
    const uint32_t first = area;
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        const Item item = {instruction, previous, area, area, no_uses, .pulls = no_uses};
        if (UNLIKELY(instruction->effect == EFFECT_DEBUG)) {
            PUSH(context, sinker->debug, item);
            continue;
        }
        instruction->number = sinker->items.count;
        PUSH(context, sinker->items, item);
        if (UNLIKELY(instruction->effect == EFFECT_OPAQUE))
            sinker->may_write_images |= instruction->opcode == OpFunctionCall ||
                                        is_kind(instruction->opcode, KIND_TEXEL | KIND_ATOMIC);
        if (instruction->effect != EFFECT_CONTROL || instruction->opcode == OpPhi)
            continue;
        const uint32_t outermost = sinker->outermost;
        if (!is_region(instruction)) {
            const uint32_t reached = instruction->opcode == IrExit ? exit_label(instruction)->number : 0;
            sinker->outermost = reached < outermost ? reached : outermost;
            continue;
        }
        sinker->outermost = depth;
        list_region(sinker, instruction, area, depth);
        /* The exit from a continue construct has to come last in it. */
        if (sinker->outermost < depth && !sinker->in_continuing)
            area = open_area(sinker, area, last_phi(instruction), false, true);
        sinker->outermost = sinker->outermost < outermost ? sinker->outermost : outermost;
    }
    for (; area >= first; area = sinker->areas.items[area].parent)
        sinker->areas.items[area].end = sinker->areas.count;
}

/* A program may bind one image both to be sampled and to be written. */
static bool can_sink(const Sinker *sinker, const Instruction *instruction) {
    if (instruction->effect <= EFFECT_PURE)
        return instruction->type &&
               !(sinker->may_write_images && is_kind(instruction->opcode, KIND_SAMPLE | KIND_TEXEL));
    return instruction->opcode == OpLoad && instruction->effect == EFFECT_READS &&
           never_changes(value_at(instruction, 0));
}

static bool pays(const Area *area) {
    return area->work >= area->price && area->growth <= MOST_GROWTH;
}

/* A uniform integer costs the lanes nothing. And once a driver has unrolled a loop, the copies of a division
 * share the reciprocal of their divisor, but not from one arm to the next. */
static bool is_better_left(const Sinker *sinker, const Item *item) {
    const Instruction *const value = item->instruction;
    if (value->type->opcode == OpTypeInt &&
        variation_of(&sinker->optimizer->analyses.uniformity, value) != VARYING)
        return true;
    return value->effect == EFFECT_PURE && is_kind(value->opcode, KIND_DIVISION) &&
           sinker->areas.items[item->area].looping;
}

/* The innermost area that holds all of an item's uses and can take it, or else its own. */
static inline uint32_t choose_area(const Sinker *sinker, const Item *item, bool weighs) {
    uint32_t number = item->stays.first < item->pulls.first ? item->stays.first : item->pulls.first;
    if (number <= item->area || number == UINT32_MAX || !can_sink(sinker, item->instruction) ||
        (!sinker->takes_all && is_better_left(sinker, item)))
        return item->area;
    const uint32_t last = item->stays.last > item->pulls.last ? item->stays.last : item->pulls.last;
    for (uint32_t step = 0; step < MOST_CLIMBED_AREAS && number > item->area; step++) {
        const Area *const area = &sinker->areas.items[number];
        const bool is_fit = area->start && area->end > last && area->looping <= item->area &&
                            !(item->feeds_neighbours && area->varying > item->area);
        if (is_fit)
            return number < sinker->areas.items[item->area].end && (!weighs || pays(area)) ? number
                                                                                           : item->area;
        number = area->parent;
    }
    return item->area;
}

static inline Item *item_of(const Sinker *sinker, const Instruction *value) {
    const uint32_t number = value->number; /* loaded in any case, which spares a branch */
    return &sinker->items.items[is_global(value) ? 0 : number];
}

static inline void add_use(Uses *uses, uint32_t area) {
    uses->first = area < uses->first ? area : uses->first;
    uses->last = area > uses->last ? area : uses->last;
}

/* A value that moves is no longer live at the area's start, but what it is made from now is. Drivers place
 * loads themselves, so those are no reason to move. */
static void weigh(const Sinker *sinker, const Item *item, uint32_t chosen) {
    const Instruction *const value = item->instruction;
    const int32_t components = has_shape(value->type) ? (int32_t)component_count(value->type) : 0;
    Area *const areas = sinker->areas.items;
    if (chosen != item->area) {
        areas[chosen].work += value->opcode == OpLoad ? 0 : cost_of(costs_of(sinker->optimizer), value);
        areas[chosen].growth -= item->stays.last ? components : 0;
    }
    if (item->pulls.last > chosen && item->pulls.last > item->stays.last)
        areas[item->pulls.last].growth += components;
}

/* Finds where each item could go, and what that would mean to each area. Users come before what they use, so
 * whole expressions move. */
static void weigh_all(Sinker *sinker) {
    for (uint32_t number = sinker->items.count - 1; number; number--) {
        Item *const item = &sinker->items.items[number];
        const Instruction *const instruction = item->instruction;
        const bool is_control = instruction->effect == EFFECT_CONTROL;
        const uint32_t chosen = is_control ? item->area : choose_area(sinker, item, false);
        const bool moves = chosen != item->area;
        if (moves || (item->pulls.last && instruction->effect <= EFFECT_READS))
            weigh(sinker, item, chosen);
        if (moves) {
            item->pulls = no_uses;
            PUSH(sinker->optimizer->scratch, sinker->movers, number);
        }
        const bool feeds_neighbours = (item->feeds_neighbours && !is_control) ||
                                      instruction->effect == EFFECT_CONVERGENT ||
                                      (instruction->effect == EFFECT_OPAQUE &&
                                       !is_kind(instruction->opcode, KIND_ACCESS | KIND_ATOMIC));
        /* The `number` of a label is no item's. */
        const size_t end = is_control && is_region(instruction) ? REGION_CONDITION + 1 : instruction->count;
        for (size_t index = instruction->opcode == IrExit ? FIRST_ARGUMENT : 0; index < end; index++) {
            if (!is_value(instruction->operands[index]))
                continue;
            Item *const used = item_of(sinker, as_value(instruction->operands[index]));
            add_use(moves ? &used->pulls : &used->stays, chosen);
            used->feeds_neighbours |= feeds_neighbours;
        }
    }
}

/* Moves those items for which it pays. One that stays after all may hold back what it uses. */
static void move_all(Sinker *sinker) {
    for (uint32_t index = 0; index < sinker->movers.count; index++) {
        Item *const item = &sinker->items.items[sinker->movers.items[index]];
        Instruction *const instruction = item->instruction;
        item->chosen = choose_area(sinker, item, !sinker->takes_all);
        if (item->chosen != item->area) {
            item->previous->next = instruction->next;
            insert_after(sinker->areas.items[item->chosen].start, instruction);
            sinker->moved++;
        }
        FOR_EACH_VALUE_OPERAND (place, instruction)
            add_use(&item_of(sinker, value_at(instruction, place))->pulls, item->chosen);
    }
}

/* A debug instruction may now come before its value. */
static void repair_debug(const Sinker *sinker, const Item *item) {
    Instruction *const instruction = item->instruction;
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const value = value_at(instruction, index);
        const Item *const used = value->effect == EFFECT_DEBUG ? NULL : item_of(sinker, value);
        if (!used || used->chosen == used->area ||
            (item->area >= used->chosen && item->area < sinker->areas.items[used->chosen].end))
            continue;
        if (is_debug(instruction, DebugValue) && index == DEBUG_VALUE_VALUE && is_plain(value->type))
            set_value(instruction, index, undefined_value(sinker->optimizer->module, value->type));
        else
            make_nop(instruction);
    }
}

Progress sink_values(Optimizer *optimizer, Function *function) {
    Sinker sinker = {.optimizer = optimizer,
                     .takes_all = optimizer->settings->requested & PASS_BIT(PASS_SINK)};
    RESERVE(optimizer->scratch, sinker.areas, USUAL_AREA_COUNT);
    RESERVE(optimizer->scratch, sinker.items, optimizer->functions.count == 1 ? optimizer->size : 1);
    PUSH(optimizer->scratch, sinker.areas, (Area){0});
    PUSH(optimizer->scratch, sinker.items, (Item){0});
    for (uint32_t index = 0; index < function->parameters.count; index++)
        function->parameters.items[index]->number = 0;
    for (uint32_t index = 0; index < function->variables.count; index++)
        function->variables.items[index]->number = 0;
    list_block(&sinker, function->body, open_area(&sinker, 0, NULL, false, false), 1);
    weigh_all(&sinker);
    bool is_worthwhile = sinker.takes_all;
    for (uint32_t index = 1; index < sinker.areas.count; index++)
        is_worthwhile |= pays(&sinker.areas.items[index]);
    if (!is_worthwhile)
        return 0;

    move_all(&sinker);
    if (!sinker.moved)
        return 0;
    optimizer->counters[COUNT_SUNK] += sinker.moved;
    for (uint32_t index = 0; index < sinker.debug.count; index++)
        repair_debug(&sinker, &sinker.debug.items[index]);
    remark(optimizer, PASS_SINK, function, function->definition,
           "moved %u instructions to where they are used", sinker.moved);
    return PROGRESS_OTHER;
}
