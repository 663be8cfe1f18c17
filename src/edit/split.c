/* Splits variables that are only loaded, stored, and indexed by constants.
 *
 *     v: struct {a, b}; load &v.b   =>   v.b: b; load &v.b
 *
 * A variable that is being split has FLAG_MARKED, and its `data` is its Parts. */
#include "edit/split.h"

#include "edit/listing.h"
#include "ir/constant.h"
#include "ir/decorations.h"
#include "ir/effect.h"
#include "ir/type.h"

typedef struct {
    Function *function; /* NULL for a global */
    Instruction **items;
} Parts;

typedef struct {
    Splitter *splitter;
    Instructions chosen;
} Split;

static void choose(void *state, Function *function, Instruction *variable) {
    Split *const split = state;
    if (variable->opcode != OpVariable || !split->splitter->chooses(variable))
        return;
    Context *const context = split->splitter->module->context;
    const uint32_t count = member_count(pointee(variable->type));
    if (!count || count > MOST_OPERANDS || variable->count > 1) {
        split->splitter->obstacle = "a variable has an initializer, or a length that is unknown or too great";
        return;
    }
    Parts *const parts = variable->data = NEW(context, Parts);
    *parts = (Parts){function, NEW_ARRAY(context, Instruction *, count)};
    variable->flags |= FLAG_MARKED;
    PUSH(context, split->chosen, variable);
}

static const char *find_obstacle(const Instruction *user, uint32_t operand) {
    if (user->opcode == OpEntryPoint || is_debug_information(user) ||
        (!operand && (user->opcode == OpLoad || user->opcode == OpStore)))
        return NULL;
    if (operand || !is_access_chain(user) || user->count == 1)
        return "a variable is used other than by loads, stores and access chains";
    uint32_t index;
    if (!constant_index(value_at(user, 1), &index) || index >= member_count(pointee(value_at(user, 0)->type)))
        return "an index is not a constant in range";
    return NULL;
}

static void check_uses(void *state, Function *function, Instruction *user) {
    const Split *const split = state;
    (void)function;
    FOR_EACH_VALUE_OPERAND (index, user) {
        if ((value_at(user, index)->flags & FLAG_MARKED) && find_obstacle(user, index)) {
            split->splitter->obstacle = find_obstacle(user, index);
            value_at(user, index)->flags &= ~FLAG_MARKED;
        }
    }
}

/* "whole[2]" or "whole.member". */
static void name_part(Module *module, const Instruction *whole, uint32_t index, Instruction *part) {
    Context *const context = module->context;
    const Instruction *const type = pointee(whole->type);
    const Annotation *name = whole->annotations;
    while (name && name->opcode != OpName)
        name = name->next;
    if (!name)
        return;
    const Annotation *member = type->annotations;
    while (member && (member->opcode != OpMemberName || member->operands[0] != index))
        member = member->next;
    Text suffix = {0};
    if (member)
        text_print(context, &suffix, ".%s", unpack_string(context, member->operands + 1, member->count - 1U));
    else
        text_print(context, &suffix, type->opcode == OpTypeStruct ? ".%u" : "[%u]", index);
    add_annotation(module, part, OpName, name->operands, name->count);
    extend_name(module, part, suffix.items);
}

static Instruction *part_of(const Splitter *splitter, const Instruction *whole, uint32_t index) {
    Module *const module = splitter->module;
    const Parts *const parts = whole->data;
    if (parts->items[index])
        return parts->items[index];
    Instruction *const part = parts->items[index] = copy_instruction(module, whole);
    part->type = pointer_type(module, storage_class(whole->type), member_type(pointee(whole->type), index));
    part->annotations = NULL;
    part->flags = (part->flags & ~FLAG_DECORATED) | precision_of_member(module, pointee(whole->type), index);
    name_part(module, whole, index, part);
    if (splitter->decorate)
        splitter->decorate(module, whole, index, part);
    if (parts->function) {
        PUSH(module->context, parts->function->variables, part);
    } else {
        PUSH(module->context, module->globals, part);
        PUSH(module->context, module->variables, part);
    }
    return part;
}

static void split_listing(const Splitter *splitter, Instruction *entry_point) {
    Context *const context = splitter->module->context;
    Operands operands = {0};
    for (uint32_t place = 0; place < entry_point->count; place++) {
        const Operand operand = entry_point->operands[place];
        if (!is_value(operand) || !(as_value(operand)->flags & FLAG_MARKED)) {
            PUSH(context, operands, operand);
            continue;
        }
        for (uint32_t index = 0; index < member_count(pointee(as_value(operand)->type)); index++) {
            const Instruction *const part = part_of(splitter, as_value(operand), index);
            PUSH(context, operands, value_operand(part));
        }
    }
    if (operands.count > MOST_OPERANDS)
        fail(context, SPRY_UNSUPPORTED, "module: an entry point would list over %d variables", MOST_OPERANDS);
    entry_point->operands = operands.items;
    entry_point->count = (uint16_t)operands.count;
}

static void split_load(Splitter *splitter, Instruction *load) {
    Module *const module = splitter->module;
    const uint32_t count = member_count(load->type);
    Operand *const members = NEW_ARRAY(module->context, Operand, count);
    Instruction *place = load;
    for (uint32_t index = 0; index < count; index++) {
        const Instruction *const part = part_of(splitter, value_at(load, 0), index);
        place = insert_after(place, copy_instruction(module, load));
        place->type = pointee(part->type);
        place->annotations = NULL;
        place->flags = (load->flags | part->flags) & FLAGS_PASSED_ON;
        set_value(place, 0, part);
        members[index] = value_operand(place);
    }
    place = add_after(module, place, OpCompositeConstruct, load->type, members, count);
    place->flags = load->flags & FLAGS_PASSED_ON;
    replace(load, place);
    splitter->has_loaded_all = true;
}

static void split_store(const Splitter *splitter, Instruction *store) {
    const Instruction *const type = value_at(store, 1)->type;
    Instruction *place = store;
    for (uint32_t index = 0; index < member_count(type); index++) {
        const Operand part = value_operand(part_of(splitter, value_at(store, 0), index));
        place = add_after(splitter->module, place, OpCompositeExtract, member_type(type, index),
                          (Operand[]){store->operands[1], literal_operand(index)}, 2);
        place->flags = (value_at(store, 1)->flags | as_value(part)->flags) & FLAGS_PASSED_ON;
        Instruction *const copy = copy_instruction(splitter->module, store);
        copy->operands[0] = part;
        set_value(copy, 1, place);
        place = insert_after(place, copy);
    }
    replace(store, NULL);
}

static void split_chain(const Splitter *splitter, Instruction *chain) {
    Instruction *const part =
        part_of(splitter, value_at(chain, 0), (uint32_t)constant_bits(value_at(chain, 1)));
    chain->operands++;
    chain->count--;
    set_value(chain, 0, part);
    if (chain->count == 1 && chain->type == part->type)
        replace(chain, part);
}

/* What described the whole describes nothing now. */
static void split_description(Module *module, const Function *function, Instruction *description,
                              uint32_t index) {
    if (function) {
        replace(description, NULL);
        return;
    }
    Instruction *const none = copy_instruction(module, description);
    none->count = FIRST_EXTENDED_ARGUMENT;
    none->operands[1] = literal_operand(DebugInfoNone);
    none->annotations = NULL;
    set_value(description, index, none);
    PUSH(module->context, module->globals, none);
    move_to_end(module, description);
}

static void rewrite(void *state, Function *function, Instruction *user) {
    Splitter *const splitter = state;
    FOR_EACH_VALUE_OPERAND (index, user) {
        if (!(value_at(user, index)->flags & FLAG_MARKED))
            continue;
        if (user->opcode == OpEntryPoint)
            split_listing(splitter, user);
        else if (user->opcode == OpLoad)
            split_load(splitter, user);
        else if (user->opcode == OpStore)
            split_store(splitter, user);
        else if (is_access_chain(user))
            split_chain(splitter, user);
        else if (function)
            split_description(splitter->module, function, user, index);
        return;
    }
}

void forget_descriptions(Module *module) {
    Instructions descriptions = {0};
    for (uint32_t place = 0; place < module->globals.count; place++)
        if (is_debug_information(module->globals.items[place]))
            PUSH(module->context, descriptions, module->globals.items[place]);
    for (uint32_t place = 0; place < descriptions.count; place++)
        FOR_EACH_VALUE_OPERAND (index, descriptions.items[place])
            if (value_at(descriptions.items[place], index)->opcode == IrReplaced)
                split_description(module, NULL, descriptions.items[place], index);
}

bool split_variables(Splitter *splitter) {
    Module *const module = splitter->module;
    Split split = {splitter, {0}};
    visit_module(module, choose, &split);
    if (!split.chosen.count)
        return false;
    visit_module(module, check_uses, &split);
    visit_module(module, rewrite, splitter);
    bool has_split = false;
    for (uint32_t index = 0; index < split.chosen.count; index++) {
        Instruction *const variable = split.chosen.items[index];
        if (!(variable->flags & FLAG_MARKED))
            continue;
        /* An id in a decoration, such as CounterBuffer's, goes on to the first part. */
        Instruction *const first = ((const Parts *)variable->data)->items[0];
        variable->flags &= ~FLAG_MARKED;
        replace(variable, first ? first : undefined_value(module, unsigned_type(module)));
        has_split = true;
    }
    forget_descriptions(module);
    resolve_module(module);
    return has_split;
}
