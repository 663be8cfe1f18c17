/* The state of a path is the slots. Setting one logs its old value, so an arm is undone, and an edge is
 * described, in time proportional to what changed. Where edges meet, a slot on which they differ gets a phi;
 * if it stands for memory it gets a marker that no load can see past. */
#include "ir/constant.h"
#include "ir/split_phis.h"
#include "opt/walk.h"

/* A new phi is compared with this many earlier ones at its label. */
enum { MOST_COMPARED_PHIS = 32 };

uint32_t add_slot(Walk *walk, Instruction *type, uint32_t flags) {
    PUSH(walk->context, walk->slots, (Slot){.type = type, .flags = (uint16_t)flags, .death = UINT32_MAX});
    return walk->slots.count - 1;
}

void set_lifetime(Walk *walk, uint32_t first, const Usage *usage) {
    for (uint32_t slot = first; slot < walk->slots.count; slot++) {
        walk->slots.items[slot].birth = usage->first_use;
        walk->slots.items[slot].death = end_of_life(usage);
    }
}

void set_slot(Walk *walk, uint32_t slot, Instruction *value) {
    if (walk->slots.items[slot].value == value)
        return;
    PUSH(walk->context, walk->history, (Revision){walk->revision, slot, walk->slots.items[slot].value});
    walk->revision = walk->history.count - 1;
    walk->slots.items[slot].value = value;
}

Instruction phi_for_slot(const Walk *walk, uint32_t slot) {
    Instruction phi = {.opcode = OpPhi,
                       .flags = walk->slots.items[slot].flags,
                       .effect = EFFECT_CONTROL,
                       .type = walk->slots.items[slot].type};
    set_mode(&phi, walk->builder.mode);
    return phi;
}

Instruction *append_phi(Walk *walk, const Instruction *model) {
    walk->has_aggregate_phis |= is_joined_by_members(walk->module, model->type);
    return append(&walk->builder, copy_instruction(walk->module, model));
}

void open_join(Walk *walk, Join *join, Instruction *old_label, Instruction *label) {
    *join = (Join){.label = label,
                   .order = label ? label->order : walk->module->next_order++,
                   .location = walk->builder.location,
                   .revision = walk->revision};
    if (!old_label)
        return;
    old_label->data = join;
    join->position = old_label->number;
    join->phis = old_label->next;
    FOR_EACH_PHI (phi, old_label)
        join->phi_count++;
}

void leave(Walk *walk, Join *join, Instruction *old, uint32_t first) {
    walk->has_ended = true;
    walk->leaving = join;
    walk->spare_exit = walk->frame.moves && old->opcode == IrExit ? old : NULL;
    if (!join->phi_count)
        return;
    walk->leaving_arguments = allocate(walk->context, join->phi_count * sizeof(Instruction *));
    for (uint32_t index = 0; index < join->phi_count; index++)
        walk->leaving_arguments[index] = mapped(value_at(old, first + index));
}

/* Two paths differ only in the slots that either has set since they parted. */
static void list_changes(Walk *walk, const Join *join, Arrival *arrival) {
    arrival->first_change = walk->changes.count;
    walk->stamp++;
    uint32_t ours = walk->revision;
    uint32_t theirs = join->last ? join->arrived : join->revision;
    while (ours != theirs) {
        uint32_t *const later = ours > theirs ? &ours : &theirs;
        const Revision revision = walk->history.items[*later];
        *later = revision.previous;
        Slot *const slot = &walk->slots.items[revision.slot];
        if (slot->stamp != walk->stamp &&
            (slot->death > join->position || (slot->described && is_declared_before(slot, join))))
            PUSH(walk->context, walk->changes, (Change){revision.slot, slot->value});
        slot->stamp = walk->stamp;
    }
    arrival->end_change = walk->changes.count;
}

static void record_arrival(Walk *walk, Join *join) {
    if (!join->label) {
        join->label = new_region(walk->module, IrScope, NULL, 0, 1);
        join->label->order = join->order;
        join->label->location = join->location;
    }
    Arrival *const arrival = NEW(walk->context, Arrival);
    arrival->exit =
        append(&walk->builder,
               walk->spare_exit ? walk->spare_exit : new_exit(walk->module, join->label, join->phi_count));
    set_value(arrival->exit, EXIT_LABEL, join->label);
    arrival->exit->location = walk->builder.location;
    arrival->arguments = walk->leaving_arguments;
    list_changes(walk, join, arrival);
    join->arrived = walk->revision;
    join->has_changes |= arrival->end_change != arrival->first_change;
    *(join->last ? &join->last->next : &join->first) = arrival;
    join->last = arrival;
    join->arrival_count++;
}

void settle(Walk *walk, const Join *join) {
    if (walk->leaving)
        record_arrival(walk, walk->leaving);
    walk->leaving = NULL;
    while (walk->revision > join->revision) {
        const Revision revision = walk->history.items[walk->revision];
        walk->slots.items[revision.slot].value = revision.old_value;
        walk->revision = revision.previous;
    }
}

/* A row for each old phi and each changed slot, and a column for each arrival. */
typedef struct {
    Join *join;
    Instruction **cells;
    uint32_t *slots; /* of the rows after the old phis */
    uint32_t row_count;
    uint32_t *phi_rows; /* of the phis made so far */
    uint32_t phi_count;
} Table;

static Instruction **row_of(const Table *table, uint32_t row) {
    return table->cells + (size_t)row * table->join->arrival_count;
}

static Table make_table(Walk *walk, Join *join) {
    const Change *const changes = walk->changes.items;
    size_t most_rows = join->phi_count;
    for (const Arrival *arrival = join->first; arrival; arrival = arrival->next)
        most_rows += arrival->end_change - arrival->first_change;
    Table table = {.join = join, .row_count = join->phi_count};
    table.slots = allocate(walk->context, 2 * most_rows * sizeof(uint32_t));
    table.phi_rows = table.slots + most_rows;
    walk->stamp++;
    for (const Arrival *arrival = join->first; arrival; arrival = arrival->next) {
        for (uint32_t index = arrival->first_change; index < arrival->end_change; index++) {
            Slot *const slot = &walk->slots.items[changes[index].slot];
            if (slot->stamp != walk->stamp) {
                slot->stamp = walk->stamp;
                slot->row = table.row_count;
                table.slots[table.row_count++] = changes[index].slot;
            }
        }
    }
    table.cells =
        allocate(walk->context, (size_t)table.row_count * join->arrival_count * sizeof(Instruction *));
    uint32_t column = 0;
    for (const Arrival *arrival = join->first; arrival; arrival = arrival->next, column++) {
        for (uint32_t row = 0; row < table.row_count; row++)
            row_of(&table, row)[column] = row < join->phi_count ? arrival->arguments[row]
                                          : column              ? row_of(&table, row)[column - 1]
                                                                : walk->slots.items[table.slots[row]].value;
        for (uint32_t index = arrival->first_change; index < arrival->end_change; index++)
            row_of(&table, walk->slots.items[changes[index].slot].row)[column] = changes[index].value;
    }
    return table;
}

/* Whether one value can stand for a row. An undefined cell agrees with any value from before the region. */
static bool agrees(const Table *table, uint32_t row, bool is_memory, Instruction **value) {
    Instruction *const *const cells = row_of(table, row);
    bool has_undefined = false;
    *value = NULL;
    for (uint32_t column = 0; column < table->join->arrival_count; column++) {
        if (!cells[column] || cells[column]->opcode == OpUndef)
            has_undefined = true;
        else if (*value && *value != cells[column])
            return false;
        else
            *value = cells[column];
    }
    if (!*value)
        *value = cells[0];
    else if (has_undefined)
        return !is_memory && (is_global(*value) || (*value)->order < table->join->order);
    return true;
}

/* The value of a row: the one it agrees on, or else a phi like `model`. */
static Instruction *merge_row(Walk *walk, Table *table, uint32_t row, const Instruction *model) {
    Instruction *value;
    if (agrees(table, row, false, &value))
        return value;
    const size_t row_size = table->join->arrival_count * sizeof(Instruction *);
    Instruction *phi = table->join->label;
    for (uint32_t index = 0; index < table->phi_count && index < MOST_COMPARED_PHIS; index++) {
        phi = phi->next;
        if (same_instruction(phi, model) &&
            memcmp(row_of(table, table->phi_rows[index]), row_of(table, row), row_size) == 0)
            return phi;
    }
    table->phi_rows[table->phi_count++] = row;
    return append_phi(walk, model);
}

static void pass_arguments(Walk *walk, const Table *table) {
    uint32_t column = 0;
    for (const Arrival *arrival = table->join->first; arrival; arrival = arrival->next, column++) {
        Instruction *const exit = arrival->exit;
        make_room_for_arguments(walk->module, exit, table->phi_count);
        FOR_EACH_PHI (phi, table->join->label) {
            const Instruction *const cell =
                row_of(table, table->phi_rows[exit->count - FIRST_ARGUMENT])[column];
            set_value(exit, exit->count++, cell ? cell : undefined_value(walk->module, phi->type));
        }
    }
}

bool resume_at(Walk *walk, Join *join) {
    walk->builder.tail = join->label;
    walk->has_ended = !join->arrival_count;
    start_run(walk);
    if (walk->has_ended)
        return false;
    if (!join->phi_count && !join->has_changes) {
        for (const Arrival *arrival = join->first; arrival; arrival = arrival->next)
            arrival->exit->count = FIRST_ARGUMENT;
        return true;
    }
    Table table = make_table(walk, join);
    Instruction *old = join->phis;
    for (uint32_t row = 0; row < join->phi_count; row++, old = old->next) {
        Instruction model = {.opcode = OpPhi,
                             .flags = old->flags & FLAGS_DECORATIONS,
                             .effect = EFFECT_CONTROL,
                             .type = old->type,
                             .annotations = old->annotations};
        if (old->opcode != OpPhi) { /* a call, whose returns meet here */
            model.flags &= FLAGS_PASSED_ON;
            model.annotations = NULL;
            set_mode(&model, walk->builder.mode);
        }
        old->link = merge_row(walk, &table, row, &model);
    }
    Instruction *marker = NULL;
    for (uint32_t row = join->phi_count; row < table.row_count; row++) {
        const Slot slot = walk->slots.items[table.slots[row]];
        Instruction *value;
        if (slot.death <= join->position) { /* only a debugger cares */
            value = undefined_value(walk->module, slot.type);
        } else if (slot.type) {
            const Instruction model = phi_for_slot(walk, table.slots[row]);
            value = merge_row(walk, &table, row, &model);
        } else if (!agrees(&table, row, true, &value)) {
            value = marker = marker ? marker : new_block(walk->module, 0);
        }
        set_slot(walk, table.slots[row], value);
    }
    pass_arguments(walk, &table);
    old = join->phis;
    for (uint32_t row = 0; row < join->phi_count; row++, old = old->next)
        bind(walk, old, old->link);
    for (uint32_t row = join->phi_count; row < table.row_count && walk->declared.count; row++)
        describe_slot(walk, table.slots[row], join->location);
    return true;
}

bool flow_into(Walk *walk, const Join *join) {
    if (walk->leaving != join || join->arrival_count)
        return false;
    walk->leaving = NULL;
    walk->has_ended = false;
    Instruction *old = join->phis;
    for (uint32_t index = 0; index < join->phi_count; index++, old = old->next)
        bind(walk, old, walk->leaving_arguments[index]);
    return true;
}

void open_scope(Walk *walk, Scope *scope, Instruction *old_label) {
    open_join(walk, &scope->join, old_label, NULL);
    scope->before = walk->builder.tail;
    scope->knowledge = knowledge(&walk->builder);
}

bool close_scope(Walk *walk, Scope *scope) {
    if (!scope->join.arrival_count)
        return flow_into(walk, &scope->join);
    settle(walk, &scope->join);
    forget(&walk->builder, scope->knowledge);
    block_at(scope->join.label, 0)->next = scope->before->next;
    scope->before->next = scope->join.label;
    return resume_at(walk, &scope->join);
}
