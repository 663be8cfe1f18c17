/* What every arm does is not speculated by doing it once, so a division or a load may be moved here that
 * flattening would refuse.
 *
 *     if (c) *p = a / b + 1; else *p = a / b - 1;   =>   q = a / b; if (c) x = q + 1; else x = q - 1; *p = x;
 */

#include "opt/if_convert/if_convert.h"

enum { MOST_COMPARISONS = 64, MOST_COMPARED_OPERANDS = 16, MOST_TRIED_STORES = 64 };

static bool same_value_within(const Instruction *left, const Instruction *right, uint32_t *budget) {
    if (left == right)
        return true;
    if (!*budget || is_global(left) || is_global(right) || left->opcode != right->opcode ||
        left->count != right->count || left->count > MOST_COMPARED_OPERANDS)
        return false;
    if (left->effect > EFFECT_PURE &&
        !(left->opcode == OpLoad && left->effect == EFFECT_READS && is_read_only(value_at(left, 0))))
        return false;
    --*budget;
    Operand operands[MOST_COMPARED_OPERANDS];
    Instruction twin = *right;
    twin.operands = operands;
    for (uint32_t index = 0; index < right->count; index++) {
        const bool are_values = is_value(left->operands[index]) && is_value(right->operands[index]);
        const bool matches =
            are_values && same_value_within(value_at(left, index), value_at(right, index), budget);
        operands[index] = (matches ? left : right)->operands[index];
    }
    return same_instruction(left, &twin);
}

bool have_same_value(const Instruction *left, const Instruction *right) {
    uint32_t budget = MOST_COMPARISONS;
    return same_value_within(left, right, &budget);
}

/* What an arm has done so far that later instructions cannot be moved above. */
typedef struct {
    bool may_have_left;
    bool may_have_written;
} Obstacles;

static bool is_unobstructed(const Instruction *instruction, Obstacles *obstacles) {
    switch (instruction->effect) {
    case EFFECT_SAFE:
        /* An early exit may be what rules out overflow, or an index out of range. */
        return instruction->opcode != OpNop &&
               !(obstacles->may_have_left &&
                 ((instruction->flags & FLAGS_NO_WRAP) ||
                  (is_access_chain(instruction) && !has_constant_path(instruction))));
    case EFFECT_PURE: return !obstacles->may_have_left;
    case EFFECT_READS:
        return instruction->opcode == OpLoad && !obstacles->may_have_left &&
               (!obstacles->may_have_written || is_read_only(value_at(instruction, 0)));
    case EFFECT_CONVERGENT:
    case EFFECT_DEBUG: return false;
    case EFFECT_WRITES: obstacles->may_have_written = true; return false;
    default: *obstacles = (Obstacles){true, true}; return false;
    }
}

static bool can_hoist(const Instruction *instruction, Obstacles *obstacles) {
    return is_unobstructed(instruction, obstacles) && !needs_uniform_operand(instruction);
}

static bool has_simple_arms(const Instruction *region) {
    FOR_EACH_BLOCK (index, region)
        if ((block_at(region, index)->flags & FLAG_JOINED) || lone_exit(block_at(region, index)))
            return false;
    return block_count(region) > 1;
}

/* Links each instruction of a later arm to its twin in the first. A twin links to its latest match. */
static bool find_twins(Converter *converter, const Instruction *block, uint32_t previous_start) {
    Obstacles obstacles = {0};
    bool found = false;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (!can_hoist(instruction, &obstacles) || instruction->count > MOST_COMPARED_OPERANDS)
            continue;
        Operand operands[MOST_COMPARED_OPERANDS];
        Instruction translated = *instruction;
        translated.operands = operands;
        for (uint32_t index = 0; index < instruction->count; index++) {
            const Instruction *const operand =
                is_value(instruction->operands[index]) ? value_at(instruction, index) : NULL;
            const bool has_twin = operand && !is_global(operand) && (operand->flags & FLAG_MARKED);
            operands[index] = has_twin ? value_operand(operand->link) : instruction->operands[index];
        }
        Instruction *const twin = value_table_find(&converter->builder.values, value_key(&translated, 0));
        if (twin && twin->link->number >= previous_start) {
            instruction->flags |= FLAG_MARKED;
            instruction->link = twin;
            twin->link = instruction;
            found = true;
        }
    }
    return found;
}

void hoist_common_code(Converter *converter) {
    const Instruction *const region = converter->region;
    if (!has_simple_arms(region))
        return;
    Obstacles obstacles = {0};
    ValueTable *const table = &converter->builder.values;
    FOR_EACH_INSTRUCTION (instruction, block_at(region, 0)) {
        if (can_hoist(instruction, &obstacles)) {
            instruction->link = instruction;
            value_table_add(converter->optimizer->scratch, table, value_key(instruction, 0), instruction);
        }
    }
    uint32_t searched = 1;
    while (searched < block_count(region) &&
           find_twins(converter, block_at(region, searched), block_at(region, searched - 1)->number))
        searched++;
    value_table_truncate(table, 0);
    if (searched == 1)
        return;

    const uint32_t last_start = block_at(region, block_count(region) - 1)->number;
    obstacles = (Obstacles){0};
    for (Instruction *previous = block_at(region, 0), *instruction; (instruction = previous->next);) {
        if (can_hoist(instruction, &obstacles) && instruction->link->number >= last_start) {
            previous->next = instruction->next;
            if (instruction->flags & FLAG_DECORATED) /* it may be Uniform in each arm, but not across them */
                drop_assumptions(converter->builder.module, instruction);
            instruction->number = region->number;
            if (instruction->opcode == OpLoad)
                note_read(converter, instruction);
            instruction->location = region->location; /* no one arm's line would be true */
            converter->previous = insert_after(converter->previous, instruction);
            converter->optimizer->counters[COUNT_HOISTED]++;
            converter->moves++;
        } else {
            previous = instruction;
        }
    }
    for (uint32_t index = 1; index < searched; index++) {
        for (Instruction *previous = block_at(region, index), *instruction; (instruction = previous->next);) {
            const bool has_twin = instruction->flags & FLAG_MARKED;
            instruction->flags &= ~FLAG_MARKED;
            if (has_twin && is_available(converter, instruction->link)) {
                previous->next = instruction->next;
                replace(instruction, instruction->link);
            } else {
                previous = instruction;
            }
        }
        resolve_block(block_at(region, index));
    }
}

/* The instruction before an arm's last store to `pointer`, if that store can move to the arm's end. */
static Instruction *find_last_store(Instruction *block, const Instruction *pointer) {
    Instruction *found = NULL;
    for (Instruction *previous = block, *instruction; (instruction = previous->next)->next;
         previous = instruction) {
        if (instruction->effect == EFFECT_WRITES && value_at(instruction, 0) == pointer)
            found = previous;
        else if (instruction->effect == EFFECT_WRITES ||
                 (instruction->effect == EFFECT_READS && instruction->opcode == OpLoad))
            found = found && are_apart(value_at(instruction, 0), value_at(found->next, 0)) ? found : NULL;
        else if (instruction->effect >= EFFECT_READS && instruction->effect != EFFECT_DEBUG)
            found = NULL;
    }
    return found;
}

static bool stores_alike(const Instruction *left, const Instruction *right) {
    return value_at(left, 1)->type == value_at(right, 1)->type && !is_only_for_stores(value_at(left, 1)) &&
           left->count == right->count &&
           memcmp(left->operands + 2, right->operands + 2, (left->count - 2U) * sizeof(Operand)) == 0;
}

static void merge_store(Converter *converter, Instruction *store, Instruction **places) {
    Instruction *const region = converter->region;
    Module *const module = converter->builder.module;
    Instruction *const type = value_at(store, 1)->type;
    /* Lanes that share a register would each be moved into a phi. */
    const bool is_packed =
        is_vector(type) && has_shape(type) && lane_type(type)->count && literal_at(lane_type(type), 0) < 32;
    if (is_packed && !(literal_at(region, REGION_CONTROL) & SelectionControlFlatten))
        return;
    if (!is_available(converter, value_at(store, 0)) || !is_selectable(module, type) ||
        needs_uniform_operand(store))
        return;
    FOR_EACH_BLOCK (index, region) {
        places[index] = find_last_store(block_at(region, index), value_at(store, 0));
        if (!places[index] || !stores_alike(places[index]->next, store))
            return;
    }
    Instruction *const phi = insert_after(last_phi(region), new_instruction(module, OpPhi, type, 0));
    uint16_t precision = FLAG_RELAXED_PRECISION;
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const own = places[index]->next;
        precision &= value_at(own, 1)->flags;
        places[index]->next = own->next;
        append_operand(module, last_instruction(places[index]), own->operands[1]);
    }
    if (type->opcode != OpTypeStruct)
        phi->flags = precision | precision_of_memory(module, value_at(store, 0));
    set_mode(phi, mode_of_memory(module));
    Instruction *const merged = insert_after(phi, copy_instruction(module, store));
    merged->location = region->location;
    set_value(merged, 1, phi);
    converter->optimizer->counters[COUNT_MERGED_STORES]++;
    converter->moves++;
}

void merge_common_stores(Converter *converter) {
    const Instruction *const region = converter->region;
    uint32_t edges = 0;
    FOR_EACH_EDGE (exit, region)
        edges++;
    if (edges != block_count(region) || !has_simple_arms(region))
        return;
    FOR_EACH_BLOCK (index, region)
        if (!is_exit_to(last_instruction(block_at(region, index)), region))
            return;
    Instructions stores = {0};
    FOR_EACH_INSTRUCTION (instruction, block_at(region, 0))
        if (instruction->effect == EFFECT_WRITES)
            PUSH(converter->optimizer->scratch, stores, instruction);
    Instruction **const places = NEW_ARRAY(converter->optimizer->scratch, Instruction *, edges);
    /* Each try scans all the arms. */
    for (uint32_t tried = 0; stores.count && tried < MOST_TRIED_STORES; tried++)
        merge_store(converter, POP(stores), places);
}
