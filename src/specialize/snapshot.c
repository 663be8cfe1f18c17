/* A snapshot has all of a module's instructions in one stretch of memory. Restoring it copies that, and adds
 * the distance to each pointer. */
#include "specialize/snapshot.h"

#include "edit/visit.h"

typedef struct {
    Context *context;
    Instructions found; /* each has FLAG_MARKED, and then its new place in `link` */
    VECTOR(const Location *) locations;
} Collection;

static void collect(Collection *collection, Instruction *instruction) {
    if (instruction && !(instruction->flags & FLAG_MARKED)) {
        instruction->flags |= FLAG_MARKED;
        PUSH(collection->context, collection->found, instruction);
    }
}

static void collect_listed(void *collection, Function *function, Instruction *instruction) {
    if (function && instruction == function->definition)
        collect(collection, function->body);
    collect(collection, instruction);
}

/* Blocks and debug lines are in no list, so whatever is pointed at is collected too. */
static void collect_reachable(Collection *collection) {
    for (uint32_t place = 0; place < collection->found.count; place++) {
        const Instruction *const instruction = collection->found.items[place];
        const Location *const location = instruction->location;
        collect(collection, instruction->type);
        collect(collection, instruction->next);
        FOR_EACH_VALUE_OPERAND (index, instruction)
            collect(collection, value_at(instruction, index));
        if (!location || (collection->locations.count && LAST(collection->locations) == location))
            continue;
        PUSH(collection->context, collection->locations, location);
        collect(collection, location->line);
        collect(collection, location->debug_line);
        collect(collection, location->scope);
    }
}

static size_t record_size(const Instruction *instruction) {
    return sizeof(Instruction) + instruction->count * sizeof(Operand);
}

static Instruction *moved(const Instruction *instruction) {
    return instruction && (instruction->flags & FLAG_MARKED) ? instruction->link : NULL;
}

static void move_list(Instructions list) {
    for (uint32_t index = 0; index < list.count; index++)
        list.items[index] = moved(list.items[index]);
}

static void fill_records(const Collection *collection, Location *next_location) {
    const Location *latest = NULL;
    for (uint32_t place = 0; place < collection->found.count; place++) {
        const Instruction *const old = collection->found.items[place];
        Instruction *const record = old->link;
        *record = *old;
        record->flags &= ~FLAG_MARKED;
        record->link = NULL;
        record->type = moved(old->type);
        record->next = moved(old->next);
        record->operands = (Operand *)(record + 1);
        for (uint32_t index = 0; index < old->count; index++)
            record->operands[index] = is_value(old->operands[index])
                                          ? value_operand(moved(value_at(old, index)))
                                          : old->operands[index];
        if (old->location && old->location != latest) {
            latest = old->location;
            *next_location++ =
                (Location){moved(latest->line), moved(latest->debug_line), moved(latest->scope)};
        }
        record->location = old->location ? next_location - 1 : NULL;
    }
}

Snapshot take_snapshot(Module *module, uint32_t id_bound) {
    Collection collection = {.context = module->context};
    visit_module(module, collect_listed, &collection);
    collect_reachable(&collection);
    Snapshot snapshot = {.module = module,
                         .input_id_count = module->features.has_id_decorations ? id_bound : 0};
    for (uint32_t place = 0; place < collection.found.count; place++)
        snapshot.instructions_size += record_size(collection.found.items[place]);
    snapshot.size = snapshot.instructions_size + collection.locations.count * sizeof(Location);
    char *cursor = allocate(module->context, snapshot.size);
    snapshot.records = cursor;
    for (uint32_t place = 0; place < collection.found.count; place++) {
        collection.found.items[place]->data = cursor;
        cursor += record_size(collection.found.items[place]);
    }
    fill_records(&collection, (Location *)cursor);

    move_list(module->preamble);
    move_list(module->globals);
    move_list(module->variables);
    move_list(module->trailer);
    move_list((Instructions){module->input_ids, snapshot.input_id_count, 0});
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Function *const function = module->functions.items[index];
        function->definition = moved(function->definition);
        function->body = moved(function->body);
        move_list(function->parameters);
        move_list(function->variables);
    }
    return snapshot;
}

static void *shifted(const void *pointer, uintptr_t distance) {
    return pointer ? (void *)((uintptr_t)pointer + distance) : NULL; // NOLINT(performance-no-int-to-ptr)
}

static Instructions shifted_list(Context *context, Instructions list, uintptr_t distance) {
    Instruction **const items = allocate(context, list.count * sizeof(Instruction *));
    for (uint32_t index = 0; index < list.count; index++)
        items[index] = shifted(list.items[index], distance);
    return (Instructions){items, list.count, list.count};
}

static void shift_records(char *records, const Snapshot *snapshot, uintptr_t distance) {
    char *cursor = records;
    while (cursor < records + snapshot->instructions_size) {
        Instruction *const record = (Instruction *)cursor;
        Operand *const operands = record->operands = (Operand *)(record + 1);
        record->type = shifted(record->type, distance);
        record->next = shifted(record->next, distance);
        record->location = shifted(record->location, distance);
        for (uint32_t index = 0; index < record->count; index++)
            operands[index].bits += is_value(operands[index]) ? distance : 0;
        cursor += record_size(record);
    }
    for (Location *location = (Location *)cursor; (char *)location < records + snapshot->size; location++)
        *location = (Location){shifted(location->line, distance), shifted(location->debug_line, distance),
                               shifted(location->scope, distance)};
}

Module *restore_snapshot(Context *context, const Snapshot *snapshot) {
    char *const records = memcpy(allocate(context, snapshot->size), snapshot->records, snapshot->size);
    const uintptr_t distance = (uintptr_t)records - (uintptr_t)snapshot->records;
    shift_records(records, snapshot, distance);
    const Module *const old = snapshot->module;
    Module *const module = NEW(context, Module);
    *module = *old;
    module->context = context;
    module->unique = (ValueTable){0};
    module->preamble = shifted_list(context, old->preamble, distance);
    module->globals = shifted_list(context, old->globals, distance);
    module->variables = shifted_list(context, old->variables, distance);
    module->trailer = shifted_list(context, old->trailer, distance);
    module->input_ids =
        shifted_list(context, (Instructions){old->input_ids, snapshot->input_id_count, 0}, distance).items;
    module->functions.items = NEW_ARRAY(context, Function *, old->functions.count);
    module->functions.capacity = old->functions.count;
    for (uint32_t index = 0; index < old->functions.count; index++) {
        const Function *const function = old->functions.items[index];
        module->functions.items[index] = NEW(context, Function);
        *module->functions.items[index] =
            (Function){.definition = shifted(function->definition, distance),
                       .parameters = shifted_list(context, function->parameters, distance),
                       .variables = shifted_list(context, function->variables, distance),
                       .body = shifted(function->body, distance),
                       .is_entry_point = function->is_entry_point};
    }
    return module;
}
