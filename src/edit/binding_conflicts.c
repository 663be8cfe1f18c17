/* Renumbers bindings so that no entry point uses two variables with the same one. Resources keep their order,
 * in which a sampler comes after the image of its binding, and each moves up as little as it must.
 *
 *     image 0, sampler 0, buffer 1, buffer 5   =>   image 0, sampler 1, buffer 2, buffer 5
 *
 * A variable's `data` is its Resource, if it has a binding. No other word of the module changes. */
#include "edit/edits.h"
#include "ir/type.h"

#include <stdlib.h>

typedef struct {
    uint32_t set, binding;
    bool is_sampler;
    uint32_t id;
    Words users; /* entry points, by their places in the preamble */
} Resource;

typedef struct {
    Context *context;
    uint32_t entry_point;
} Usage;

static void note_uses(void *state, Function *function, Instruction *user) {
    const Usage *const usage = state;
    (void)function;
    FOR_EACH_VALUE_OPERAND (index, user) {
        const Instruction *const operand = value_at(user, index);
        const bool is_variable = operand->opcode == OpVariable || operand->opcode == OpUntypedVariableKHR;
        Resource *const resource = is_variable && is_global(operand) ? operand->data : NULL;
        if (resource && user->effect != EFFECT_DEBUG &&
            (!resource->users.count || LAST(resource->users) != usage->entry_point))
            PUSH(usage->context, resource->users, usage->entry_point);
    }
}

static int compare_resources(const void *left, const void *right) {
    const Resource *const one = left;
    const Resource *const other = right;
    if (one->set != other->set)
        return one->set < other->set ? -1 : 1;
    if (one->binding != other->binding)
        return one->binding < other->binding ? -1 : 1;
    if (one->is_sampler != other->is_sampler)
        return other->is_sampler ? -1 : 1;
    return (one->id > other->id) - (one->id < other->id);
}

static bool holds_samplers(const Instruction *variable) {
    const Instruction *type = variable->opcode == OpVariable ? pointee(variable->type) : variable->type;
    while (type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray)
        type = value_at(type, 0);
    return type->opcode == OpTypeSampler;
}

/* Fills in the module's resources in their order, and returns how many there are. */
static uint32_t list_resources(Module *module, uint32_t bound, Resource *resources) {
    uint32_t count = 0;
    for (uint32_t id = 1; id < bound; id++) {
        Instruction *const variable = module->input_ids[id];
        if (!variable || !is_global(variable) ||
            (variable->opcode != OpVariable && variable->opcode != OpUntypedVariableKHR))
            continue;
        const uint32_t *const set = find_decoration(variable, DecorationDescriptorSet);
        const uint32_t *const binding = find_decoration(variable, DecorationBinding);
        variable->data = set && binding ? &resources[count] : NULL;
        if (set && binding)
            resources[count++] = (Resource){*set, *binding, holds_samplers(variable), id, {0}};
    }
    for (uint32_t place = 0; place < module->preamble.count; place++)
        if (module->preamble.items[place]->opcode == OpEntryPoint)
            visit_call_tree(module, entry_function(module, module->preamble.items[place]), note_uses,
                            &(Usage){module->context, place});
    qsort(resources, count, sizeof *resources, compare_resources);
    return count;
}

void resolve_binding_conflicts(Editor *editor) {
    const Listing listing = open_flat_listing(editor);
    Module *const module = open_module(editor);
    Resource *const resources = NEW_ARRAY(editor->context, Resource, module->variables.count);
    const uint32_t count = list_resources(module, listing.bound, resources);
    const Resource **const latest = NEW_ARRAY(editor->context, const Resource *, module->preamble.count);
    const Resource **const by_id = NEW_ARRAY(editor->context, const Resource *, listing.bound);
    for (Resource *resource = resources; resource < resources + count; resource++) {
        for (uint32_t index = 0; index < resource->users.count; index++) {
            const Resource *const before = latest[resource->users.items[index]];
            if (before && before->set == resource->set && before->binding >= resource->binding) {
                if (before->binding == UINT32_MAX)
                    refuse_edit(editor, "a binding would not fit in 32 bits");
                resource->binding = before->binding + 1;
            }
            latest[resource->users.items[index]] = resource;
        }
        by_id[resource->id] = resource;
    }
    FOR_EACH_ENCODED(instruction, &listing)
    if (instruction[0] == (4 << 16 | OpDecorate) && instruction[2] == DecorationBinding &&
        by_id[instruction[1]])
        instruction[3] = by_id[instruction[1]]->binding;
    close_listing(editor, &listing);
}
