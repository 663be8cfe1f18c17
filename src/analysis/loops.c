/* One sweep in tree order. A value's anchor is the innermost of its operands' anchors. One that may trap, or
 * that reads through a descriptor, is also anchored in the innermost loop that may be entered without running
 * it. What is convergent, opaque, an image or a sampler, or has an operand that must be dynamically uniform,
 * is anchored where it stands. */
#include "analysis/loops.h"

#include "analysis/alias.h"
#include "analysis/trips.h"
#include "ir/decorations.h"
#include "ir/descriptor.h"

enum { MOST_SEARCHED = 512, MOST_COMPARED_STORES = 16, MOST_BROUGHT = 16, USUAL_LOOP_COUNT = 32 };

/* What an open loop stores to. It is searched for when a load first asks. */
typedef struct {
    bool is_searched;
    bool is_unknown;
    uint32_t count;
    Instruction *pointers[MOST_COMPARED_STORES];
} Stores;

/* A label's `uses` is how many regions are around it. A region's joined blocks count as lying inside it. */
typedef struct {
    const Module *module;
    LoopNest *nest;
    Function *function;
    Stores *stores;
    uint32_t loop;    /* the innermost open one */
    uint32_t certain; /* whenever a loop inside this one is entered, the place at hand is reached */
    uint32_t depth;
    uint32_t reached; /* the least depth to which an exit has gone, in the region at hand */
    uint32_t position;
} Sweep;

static void search_stores(Stores *stores, const Instruction *block, uint32_t *budget) {
    for (const Instruction *each = block->next; each && !stores->is_unknown; each = each->next) {
        if (each->effect == EFFECT_DEBUG)
            continue;
        stores->is_unknown = !--*budget || each->effect == EFFECT_OPAQUE ||
                             (each->effect == EFFECT_WRITES && stores->count == MOST_COMPARED_STORES);
        if (each->effect == EFFECT_WRITES && !stores->is_unknown)
            stores->pointers[stores->count++] = value_at(each, 0);
        if (is_region(each))
            FOR_EACH_BLOCK (index, each)
                search_stores(stores, block_at(each, index), budget);
    }
}

static bool may_change_in_loop(const Sweep *sweep, Instruction *pointer) {
    Stores *const stores = sweep->stores;
    const Instruction *const region = sweep->nest->loops.items[sweep->loop].region;
    uint32_t budget = MOST_SEARCHED;
    for (uint32_t part = LOOP_BODY; part <= LOOP_CONTINUING && !stores->is_searched; part++)
        search_stores(stores, block_at(region, part), &budget);
    stores->is_searched = true;
    for (uint32_t index = 0; index < stores->count && !stores->is_unknown; index++)
        if (!are_apart(stores->pointers[index], pointer))
            return true;
    return stores->is_unknown;
}

/* The anchor of an instruction whose operands would let it go out to `anchor`. */
static NEVER_INLINE uint32_t restrain(const Sweep *sweep, const Instruction *instruction, uint32_t anchor) {
    if (!instruction->type || is_kind(instruction->type->opcode, KIND_HANDLE_TYPE) ||
        (instruction->effect > EFFECT_PURE && instruction->opcode != OpLoad))
        return sweep->loop;
    if (anchor < sweep->certain && !may_speculate(sweep->module, instruction))
        anchor = sweep->certain;
    if (anchor == sweep->loop || needs_uniform_operand(instruction))
        return sweep->loop;
    if (instruction->opcode != OpLoad || is_read_only(value_at(instruction, 0)))
        return anchor;
    return may_change_in_loop(sweep, value_at(instruction, 0)) ? sweep->loop
                                                               : sweep->nest->loops.items[sweep->loop].parent;
}

/* Notes that a value is used after the loops that it has left, and returns the first that it has not. */
static NEVER_INLINE uint32_t follow_out(const Sweep *sweep, const Instruction *value, uint32_t loop) {
    for (Loop *const loops = sweep->nest->loops.items; loops[loop].end != UINT32_MAX;
         loop = loops[loop].parent)
        loops[loop].passes_opaque |= !is_plain(value->type);
    return loop;
}

/* Counts the uses of the operands from `first` up to `end`, and returns the innermost of their anchors. */
static ALWAYS_INLINE uint32_t use_operands(const Sweep *sweep, const Instruction *user, size_t first,
                                           size_t end) {
    const LoopNest nest = *sweep->nest;
    const Operand *const operands = user->operands;
    uint32_t anchor = 0;
    for (size_t index = first; index < end; index++) {
        if (!is_value(operands[index]) || is_global(as_value(operands[index])))
            continue;
        Standing *const standing = &nest.standings.items[as_value(operands[index])->order];
        const uint32_t own = LIKELY(nest.loops.items[standing->loop].end == UINT32_MAX)
                                 ? standing->anchor
                                 : follow_out(sweep, as_value(operands[index]), standing->loop);
        standing->uses++;
        anchor = own > anchor ? own : anchor;
    }
    return anchor;
}

static void follow_exit(Sweep *sweep, const Instruction *exit) {
    const Standing *const label = standing_of(sweep->nest, exit_label(exit));
    use_operands(sweep, exit, FIRST_ARGUMENT, exit->count);
    sweep->reached = label->uses < sweep->reached ? label->uses : sweep->reached;
    for (uint32_t number = sweep->loop; number > label->loop;) {
        Loop *const loop = &sweep->nest->loops.items[number];
        loop->breaks += exit_label(exit) == loop->region;
        loop->escapes += exit_label(exit) != loop->region;
        for (uint32_t index = FIRST_ARGUMENT; index < exit->count; index++)
            loop->passes_opaque |= !is_plain(value_at(exit, index)->type);
        number = loop->parent;
    }
}

/* Whether a region is the test of the innermost loop, and constants say that its first trip gets past. */
static bool passes_first_trip(const Sweep *sweep, const Instruction *region) {
    if (region->opcode != IrIf)
        return false;
    Instruction *const condition = value_at(region, REGION_CONDITION);
    if (!is_kind(condition->opcode, KINDS_COMPARISON) || !is_constant(value_at(condition, 1)))
        return false;
    const Instruction *const loop = sweep->nest->loops.items[sweep->loop].region;
    for (uint32_t side = IF_THEN; side <= IF_ELSE; side++) {
        if (!is_exit_to(lone_exit(block_at(region, side)), region))
            continue;
        Simulation simulation;
        start_simulation(&simulation, &integer_evaluator, loop, NULL);
        return run_until(&simulation, condition, side == IF_THEN, 0) == TRIPS_COUNTED;
    }
    return false;
}

static inline void note_chain(const Sweep *sweep, const Instruction *chain) {
    const uint32_t storage = storage_class(chain->type);
    sweep->nest->loops.items[sweep->loop].has_arrays |=
        storage == StorageClassFunction || storage == StorageClassPrivate;
}

static void sweep_block(Sweep *sweep, Instruction *block);

static void sweep_loop(Sweep *sweep, Instruction *region) {
    LoopNest *const nest = sweep->nest;
    const uint32_t parent = sweep->loop;
    const uint32_t own = nest->loops.count;
    const uint32_t start = sweep->position;
    const Instruction *const entry = block_at(region, LOOP_ENTRY)->next;
    Stores *const outer_stores = sweep->stores;
    Stores stores;
    stores.is_searched = stores.is_unknown = false;
    stores.count = 0;
    use_operands(sweep, entry, FIRST_ARGUMENT, entry->count);
    PUSH(sweep->module->context, nest->loops,
         (Loop){.region = region,
                .function = sweep->function,
                .parent = parent,
                .end = UINT32_MAX,
                .depth = sweep->depth});
    sweep->loop = own;
    sweep->stores = &stores;
    for (uint32_t part = LOOP_BODY; part <= LOOP_CONTINUING; part++)
        *standing_of(nest, block_at(region, part)) = (Standing){.loop = own, .uses = sweep->depth};
    sweep_block(sweep, block_at(region, LOOP_BODY));
    sweep_block(sweep, block_at(region, LOOP_CONTINUING));
    sweep->loop = parent;
    sweep->stores = outer_stores;
    nest->loops.items[parent].has_arrays |= nest->loops.items[own].has_arrays;
    nest->loops.items[own].end = nest->loops.count;
    nest->loops.items[own].size = sweep->position - start;
}

static NEVER_INLINE void sweep_region(Sweep *sweep, Instruction *region) {
    const uint32_t certain = sweep->certain;
    const uint32_t reached = sweep->reached;
    sweep->reached = standing_of(sweep->nest, region)->uses = ++sweep->depth;
    if (region->opcode == IrLoop) {
        sweep_loop(sweep, region);
    } else {
        use_operands(sweep, region, REGION_CONDITION, REGION_CONDITION + 1);
        for (uint32_t index = 0; region->opcode == IrSwitch && index < block_count(region); index++)
            *standing_of(sweep->nest, block_at(region, index)) = *standing_of(sweep->nest, region);
        FOR_EACH_BLOCK (index, region) {
            sweep->certain = sweep->loop;
            sweep_block(sweep, block_at(region, index));
        }
    }
    const bool is_passed =
        sweep->reached == sweep->depth || certain == sweep->loop || passes_first_trip(sweep, region);
    sweep->certain = is_passed ? certain : sweep->loop;
    sweep->reached = reached < sweep->reached ? reached : sweep->reached;
    sweep->depth--;
}

static void sweep_block(Sweep *sweep, Instruction *block) {
    LoopNest *const nest = sweep->nest;
    const uint32_t loop = sweep->loop;
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        Standing *const standing = &nest->standings.items[instruction->order];
        *standing = (Standing){.previous = previous, .loop = loop, .anchor = loop};
        sweep->position++;
        if (LIKELY(instruction->effect <= EFFECT_READS)) {
            const uint32_t anchor = use_operands(sweep, instruction, 0, instruction->count);
            if (loop)
                PUSH(sweep->module->context, nest->values, instruction);
            if (is_access_chain(instruction))
                note_chain(sweep, instruction);
            if (anchor == loop)
                continue;
            const bool is_arithmetic =
                instruction->effect == EFFECT_SAFE && is_kind(instruction->opcode, KIND_ARITHMETIC);
            standing->anchor = is_arithmetic ? anchor : restrain(sweep, instruction, anchor);
            standing->is_guarded = standing->anchor < sweep->certain;
            standing->is_in_arm = sweep->depth > nest->loops.items[loop].depth;
        } else if (instruction->opcode == IrExit) {
            follow_exit(sweep, instruction);
        } else if (is_region(instruction)) {
            sweep_region(sweep, instruction);
        } else if (instruction->effect == EFFECT_DEBUG) {
            PUSH(sweep->module->context, nest->descriptions, instruction);
            sweep->position--;
        } else if (instruction->opcode != OpPhi) {
            use_operands(sweep, instruction, 0, instruction->count);
            /* A call may end the invocation, as may much else that is opaque. */
            if (instruction->effect != EFFECT_WRITES && !is_kind(instruction->opcode, KIND_BARRIER)) {
                sweep->reached = 0;
                sweep->certain = loop;
            }
        }
    }
}

void find_loops(LoopNest *nest, const Module *module, Functions functions) {
    Stores outside = {.is_searched = true, .is_unknown = true};
    Sweep sweep = {.module = module, .nest = nest, .stores = &outside};
    nest->loops.count = nest->standings.count = nest->values.count = nest->descriptions.count = 0;
    /* Each standing is written before it is read. There is room for what a pass adds. */
    RESERVE(module->context, nest->standings, module->next_order + module->next_order / 8);
    nest->standings.count = module->next_order;
    nest->standings.items[0] = (Standing){0};
    RESERVE(module->context, nest->values, module->next_order / 4);
    RESERVE(module->context, nest->loops, USUAL_LOOP_COUNT);
    PUSH(module->context, nest->loops, (Loop){.end = UINT32_MAX});
    for (uint32_t index = 0; index < functions.count; index++) {
        Function *const function = sweep.function = functions.items[index];
        for (uint32_t number = 0; number < function->parameters.count; number++)
            *standing_of(nest, function->parameters.items[number]) = (Standing){0};
        for (uint32_t number = 0; number < function->variables.count; number++)
            *standing_of(nest, function->variables.items[number]) = (Standing){0};
        sweep_block(&sweep, function->body);
    }
}

static void link_before(LoopNest *nest, Instruction *instruction, const Instruction *place) {
    Standing *const next = standing_of(nest, place);
    Standing *const standing = standing_of(nest, instruction);
    standing->previous = next->previous;
    standing->loop = next->loop;
    next->previous = insert_after(next->previous, instruction);
}

void add_before(LoopNest *nest, Context *context, Instruction *instruction, Instruction *place) {
    RESERVE(context, nest->standings, instruction->order + 1 - nest->standings.count);
    nest->standings.count = instruction->order + 1;
    Standing *const standing = standing_of(nest, instruction);
    standing->uses = 0;
    standing->is_guarded = standing->is_in_arm = true;
    link_before(nest, instruction, place);
    standing->anchor = instruction->opcode == OpPhi ? standing->loop : 0;
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const uint32_t anchor = anchor_from(nest, value_at(instruction, index), standing->loop);
        standing->anchor = anchor > standing->anchor ? anchor : standing->anchor;
        standing_of(nest, value_at(instruction, index))->uses++;
    }
}

void take_out(LoopNest *nest, const Instruction *instruction) {
    Instruction *const previous = standing_of(nest, instruction)->previous;
    previous->next = instruction->next;
    standing_of(nest, instruction->next)->previous = previous;
}

void move_before_loop(LoopNest *nest, Module *module, Instruction *instruction, uint32_t loop) {
    if (standing_of(nest, instruction)->is_guarded)
        drop_assumptions(module, instruction);
    take_out(nest, instruction);
    link_before(nest, instruction, nest->loops.items[loop].region);
}

static bool can_bring_within(const LoopNest *nest, const Instruction *value, uint32_t loop,
                             uint32_t *budget) {
    const Standing *const standing = standing_of(nest, value);
    if (!encloses(nest, loop, standing->loop))
        return true;
    if (standing->anchor >= loop || !(*budget)--)
        return false;
    FOR_EACH_VALUE_OPERAND (index, value)
        if (!can_bring_within(nest, value_at(value, index), loop, budget))
            return false;
    return true;
}

bool can_bring_out(const LoopNest *nest, const Instruction *value, uint32_t loop) {
    return can_bring_within(nest, value, loop, &(uint32_t){MOST_BROUGHT});
}

void bring_out(LoopNest *nest, Module *module, Instruction *value, uint32_t loop) {
    if (!encloses(nest, loop, standing_of(nest, value)->loop))
        return;
    FOR_EACH_VALUE_OPERAND (index, value)
        bring_out(nest, module, value_at(value, index), loop);
    move_before_loop(nest, module, value, loop);
}
