/* if-convert: replaces phis by selects, and deletes the branches that are then left guarding little.
 *
 *     if (c) x = a + 1;            t = a + 1;  u = b * 2;
 *     else   x = b * 2;       =>   x = select(c, t, u);
 *     use x                        use x
 *
 * For each if, switch and scope, inner ones first, it
 *   1. hoists what all arms compute, and makes one store of what they all store;
 *   2. flattens it, if the arms are safe and cheap to run unconditionally;
 *   3. or else joins it with a lone inner if, as one branch on both conditions, where the target gains;
 *   4. or else selects the phis whose values are at hand, and keeps the branch.
 * Loops' phis are left alone. Flatten lifts the limit on cost, and DontFlatten forbids all four steps.
 *
 * It needs SSA values to work on. It requires uniformity: a branch on a uniform value is nearly free on a
 * GPU. It never speculates a store, an access that may be out of range or unbound, a division that may trap
 * or a convergent operation. Step 4 and the hoisting follow SPIRV-Tools' pass of the same name; path
 * conditions are from Allen et al., "Conversion of Control Dependence to Data Dependence" (POPL 1983).
 */
#include "opt/if_convert/if_convert.h"

#include "ir/effect.h"
#include "ir/type.h"

enum { MOST_SELECTED_ARMS = 4, MOST_FETCHED = 8, MOST_FETCHED_ALIKE = 64 };

#define REMARK(converter, ...) \
    remark((converter)->optimizer, PASS_IF_CONVERT, (converter)->function, (converter)->region, __VA_ARGS__)
#define DECLINE(converter, ...) \
    decline((converter)->optimizer, PASS_IF_CONVERT, (converter)->function, (converter)->region, __VA_ARGS__)

/* Makes the builder's instructions go after `place`. */
static void start_building(Converter *converter, Instruction *place) {
    converter->builder.tail = place;
    converter->builder.location = converter->region->location;
}

/* Numbers what was built after `place`, and returns the last of it. */
static Instruction *finish_building(Converter *converter, Instruction *place) {
    while (place != converter->builder.tail) {
        place = place->next;
        place->number = converter->region->number;
        converter->moves++;
    }
    forget(&converter->builder, (Knowledge){0});
    converter->moves++;
    return place;
}

/* What follows a region and its phis, of which some may be replaced already. */
static Instruction *after_phis(const Instruction *region) {
    Instruction *next = region->next;
    while (next && (next->opcode == OpPhi || next->opcode == IrReplaced))
        next = next->next;
    return next;
}

/* ---- Step 2 ---- */

static const char *try_flatten(Converter *converter, uint32_t absorbed_arms) {
    Instruction *const region = converter->region;
    Estimate total = start_estimate(converter, absorbed_arms);
    estimate(converter, region, &total);
    if (verdict(&total))
        return verdict(&total);
    REMARK(converter, "deleted a branch of %u arms, at a cost of %u", total.arms - absorbed_arms,
           total.work + total.selects);
    converter->absorbed_arms += total.arms - absorbed_arms - 1;
    start_building(converter, converter->previous);
    flatten_region(converter);
    converter->previous = finish_building(converter, converter->previous);
    converter->previous->next = after_phis(region);
    return NULL;
}

/* ---- Step 3 ---- */

/* The side of an if that does something, where the other goes straight to its end; otherwise 2. */
static uint32_t working_side(const Instruction *region) {
    for (uint32_t side = IF_THEN; side <= IF_ELSE && region->opcode == IrIf; side++)
        if (is_exit_to(lone_exit(block_at(region, !side)), region))
            return side;
    return 2;
}

/* The if that ends the region's working arm, if all before it there may run unconditionally. */
static Instruction *find_inner_if(const Converter *converter, uint32_t side) {
    const Instruction *const region = converter->region;
    Estimate total = start_estimate(converter, 1);
    Instruction *inner = block_at(region, side)->next;
    for (; inner->effect != EFFECT_CONTROL; inner = inner->next)
        estimate(converter, inner, &total);
    estimate_phis(converter, region, &total);
    if (verdict(&total) || working_side(inner) > IF_ELSE || literal_at(inner, REGION_CONTROL) != 0)
        return NULL;
    const bool has_two_edges = region->link->link && !region->link->link->link;
    return has_two_edges && is_exit_to(lone_exit(last_phi(inner)), region) ? inner : NULL;
}

/* What `value` is when the inner if's working arm does not run. */
static const Instruction *value_when_skipped(const Instruction *inner, const Instruction *skip,
                                             const Instruction *value) {
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, inner) {
        if (phi == value)
            return resolve(value_at(skip, place));
        place++;
    }
    return value;
}

/* if (a) { cheap; if (b) X }  =>  cheap; if (a && b) X */
static bool try_join_conditions(Converter *converter) {
    Builder *const builder = &converter->builder;
    Instruction *const region = converter->region;
    const uint32_t side = working_side(region);
    const bool is_wanted = costs_of(converter->optimizer)->joins_conditions ||
                           (literal_at(region, REGION_CONTROL) & SelectionControlFlatten);
    Instruction *const inner = is_wanted && side <= IF_ELSE ? find_inner_if(converter, side) : NULL;
    if (!inner)
        return false;
    REMARK(converter, "joined a branch with the one inside it");
    converter->optimizer->counters[COUNT_DELETED_BRANCHES]++;
    const uint32_t inner_side = working_side(inner);
    Instruction *const working = block_at(inner, inner_side);
    const Instruction *const skipping = block_at(inner, !inner_side);
    Instruction *const last_inner_phi = last_phi(inner);
    const Instruction *const exits[] = {lone_exit(last_inner_phi), lone_exit(block_at(region, !side))};

    start_building(converter, converter->previous);
    for (Instruction *instruction = block_at(region, side)->next, *next; instruction != inner;
         instruction = next) {
        next = instruction->next;
        speculate(converter, instruction);
    }
    Instruction *const outer_condition = build_block_condition(builder, region, side);
    set_value(inner, REGION_CONDITION,
              build_binary(builder, OpLogicalAnd, outer_condition->type, outer_condition,
                           build_block_condition(builder, inner, inner_side)));
    set_value(inner, FIRST_BLOCK + IF_THEN, working);
    set_value(inner, FIRST_BLOCK + IF_ELSE, skipping);
    finish_building(converter, converter->previous)->next = inner;

    start_building(converter, last_inner_phi);
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, region) {
        Instruction *values[2];
        values[side] = resolve(value_at(exits[0], place));
        values[!side] = resolve(value_at(exits[1], place++));
        if (value_when_skipped(inner, lone_exit(skipping), values[side]) == values[!side])
            values[!side] = NULL;
        replace(phi, select_by_block(converter, phi, values));
    }
    converter->previous = finish_building(converter, last_inner_phi);
    converter->previous->next = after_phis(region);
    return true;
}

/* ---- Step 4 ---- */

/* What may be copied out of an arm. Converting an inner branch leaves selects, and their conditions. */
typedef enum { FETCH_SELECTS, FETCH_CONDITIONS, FETCH_ANY } Fetchable;

/* Whether a value is available, or is safely computed from values that are. */
static bool is_at_hand(const Converter *converter, const Instruction *value, Fetchable kind,
                       uint32_t *budget) {
    if (is_available(converter, value))
        return true;
    if (!*budget || value->effect != EFFECT_SAFE || !may_speculate(converter->builder.module, value))
        return false;
    if ((kind == FETCH_SELECTS && value->opcode != OpSelect) ||
        (kind == FETCH_CONDITIONS && lane_type(value->type)->opcode != OpTypeBool))
        return false;
    --*budget;
    FOR_EACH_VALUE_OPERAND (index, value)
        if (!is_at_hand(converter, value_at(value, index),
                        kind == FETCH_SELECTS && index == 0 ? FETCH_CONDITIONS : kind, budget))
            return false;
    return true;
}

static Instruction *fetch(Converter *converter, Instruction *value) {
    if (is_available(converter, value))
        return value;
    Instruction *const copy = copy_instruction(converter->builder.module, value);
    FOR_EACH_VALUE_OPERAND (index, copy)
        set_value(copy, index, fetch(converter, value_at(copy, index)));
    drop_assumptions(converter->builder.module, copy);
    return emit(&converter->builder, copy);
}

static uint32_t block_of(const Instruction *region, const Instruction *exit) {
    uint32_t found = 0;
    FOR_EACH_BLOCK (index, region)
        if (block_at(region, index)->number < exit->number &&
            block_at(region, index)->number >= block_at(region, found)->number)
            found = index;
    return found;
}

/* An argument that is at hand and can stand for all of a phi's, or NULL. */
static Instruction *shared_argument(const Converter *converter, uint32_t place) {
    Instruction *shared = NULL;
    FOR_EACH_EDGE (exit, converter->region)
        if (!shared || is_available(converter, value_at(exit, place)))
            shared = value_at(exit, place);
    FOR_EACH_EDGE (exit, converter->region)
        if (!have_same_value(shared, value_at(exit, place)))
            return NULL;
    /* With one edge, nothing is gained by computing the value where the other arms would pay for it. */
    uint32_t budget = converter->region->link->link ? MOST_FETCHED_ALIKE : 0;
    return is_at_hand(converter, shared, FETCH_ANY, &budget) ? shared : NULL;
}

/* Finds the argument that each block passes for a phi. Returns why a select cannot replace it, or NULL. */
static const char *gather_arguments(const Converter *converter, const Instruction *phi, uint32_t place,
                                    Instruction **values) {
    const Instruction *const region = converter->region;
    memset(values, 0, block_count(region) * sizeof(Instruction *));
    values[0] = shared_argument(converter, place);
    if (values[0])
        return NULL;
    if (!is_selectable(converter->builder.module, phi->type))
        return "its type cannot be selected";
    if (block_count(region) > MOST_SELECTED_ARMS)
        return "its branch has too many arms";
    FOR_EACH_BLOCK (index, region)
        if (block_at(region, index)->flags & FLAG_JOINED)
            return "a case falls through";
    FOR_EACH_EDGE (exit, region) {
        Instruction **const value = &values[block_of(region, exit)];
        uint32_t budget = component_count(phi->type) == 1 ? MOST_FETCHED : 0;
        if (*value && *value != value_at(exit, place))
            return "an arm passes several values";
        if (!is_at_hand(converter, value_at(exit, place), FETCH_SELECTS, &budget))
            return "an arm computes its value";
        *value = value_at(exit, place);
    }
    return NULL;
}

static void remove_argument(const Instruction *label, uint32_t place) {
    FOR_EACH_EDGE (exit, label) {
        exit->count--;
        memmove(exit->operands + place, exit->operands + place + 1, (exit->count - place) * sizeof(Operand));
    }
}

/* The selects go before the branch, where all that they need is defined. */
static void select_phis(Converter *converter) {
    Instruction *const region = converter->region;
    Instruction **const values = NEW_ARRAY(converter->optimizer->scratch, Instruction *, block_count(region));
    uint32_t place = FIRST_ARGUMENT;
    for (Instruction *previous = region, *phi; (phi = previous->next) && phi->opcode == OpPhi;) {
        const char *const objection = gather_arguments(converter, phi, place, values);
        if (objection) {
            DECLINE(converter, "kept a phi: %s", objection);
            previous = phi;
            place++;
            continue;
        }
        REMARK(converter, "replaced a phi, though its branch stays");
        start_building(converter, converter->previous);
        FOR_EACH_BLOCK (index, region)
            values[index] = values[index] ? fetch(converter, values[index]) : NULL;
        previous->next = phi->next;
        replace(phi, select_by_block(converter, phi, values));
        remove_argument(region, place);
        converter->previous = finish_building(converter, converter->previous);
    }
}

/* ---- The order of the steps ---- */

/* The running totals on entering a region. */
typedef struct {
    uint32_t absorbed_arms;
    uint32_t declined_length; /* of the remarks */
    uint64_t declined_branches;
} Totals;

static Totals totals(const Converter *converter) {
    const Optimizer *const optimizer = converter->optimizer;
    return (Totals){converter->absorbed_arms, optimizer->declined[PASS_IF_CONVERT].count,
                    optimizer->counters[COUNT_DECLINED_BRANCHES]};
}

/* Leaves `previous` at the last instruction that is done with. */
static NEVER_INLINE void convert_region(Converter *converter, Totals before) {
    Optimizer *const optimizer = converter->optimizer;
    Instruction *const region = converter->region;
    const char *objection = "it is marked DontFlatten";
    if (!(literal_at(region, REGION_CONTROL) & SelectionControlDontFlatten)) {
        hoist_common_code(converter);
        merge_common_stores(converter);
        objection = try_flatten(converter, converter->absorbed_arms - before.absorbed_arms);
        if (!objection) {
            /* The branches that were kept inside it are gone after all. */
            optimizer->declined[PASS_IF_CONVERT].count = before.declined_length;
            optimizer->counters[COUNT_DECLINED_BRANCHES] = before.declined_branches;
            return;
        }
        if (try_join_conditions(converter))
            return;
        select_phis(converter);
    }
    DECLINE(converter, "kept a branch: %s", objection);
    optimizer->counters[COUNT_DECLINED_BRANCHES]++;
    converter->previous = region;
}

static void convert_block(Converter *converter, Instruction *block) {
    const uint32_t known_reads = converter->reads.count;
    block->number = ++converter->position;
    for (Instruction *previous = block, *instruction; (instruction = previous->next);) {
        instruction->number = ++converter->position;
        if (converter->moves)
            resolve_operands(instruction);
        if (instruction->opcode == IrExit)
            add_edge(instruction);
        else if (is_kind(instruction->opcode, KIND_SAMPLE) || instruction->opcode == OpLoad)
            note_read(converter, instruction);
        if (is_region(instruction)) {
            const Totals before = totals(converter);
            clear_edges(instruction);
            FOR_EACH_BLOCK (index, instruction)
                block_at(instruction, index)->number = instruction->number;
            FOR_EACH_BLOCK (index, instruction)
                convert_block(converter, block_at(instruction, index));
            if (instruction->opcode != IrLoop) {
                converter->previous = previous;
                converter->region = instruction;
                convert_region(converter, before);
                instruction = converter->previous;
            }
        }
        previous = instruction;
    }
    converter->reads.count = known_reads;
}

Progress convert_ifs(Optimizer *optimizer, Function *function) {
    Converter converter = {.optimizer = optimizer, .function = function};
    converter.builder =
        (Builder){optimizer, optimizer->module,
                  .folds = !(optimizer->settings->disabled & PASS_BIT(PASS_FOLD)), .numbers = true};
    if (function == optimizer->functions.items[0]) /* what an earlier run kept is counted again */
        optimizer->counters[COUNT_DECLINED_BRANCHES] = 0;
    for (uint32_t index = 0; index < function->parameters.count; index++)
        function->parameters.items[index]->number = 0;
    for (uint32_t index = 0; index < function->variables.count; index++)
        function->variables.items[index]->number = 0;
    convert_block(&converter, function->body);
    return progress_of_moves(optimizer, converter.moves);
}
