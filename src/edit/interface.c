/* What stays of a module's interface. dead-globals keeps inputs, outputs and spec constants and lets
 * resources go; spirv-opt's flags each have their own idea, and its --preserve flags overrule them all. The
 * writer keeps whatever is used, so only FLAG_KEEP needs setting. */
#include "edit/edits.h"
#include "ir/effect.h"
#include "ir/type.h"

static bool is_kept(const Instruction *variable, bool is_listed, uint32_t drops, uint32_t options) {
    const uint32_t storage = storage_class(variable->type);
    if (find_decoration(variable, DecorationLinkageAttributes) || !(drops & DROP_VARIABLES))
        return true;
    if ((options & OPTION_PRESERVE_BINDINGS) &&
        (find_decoration(variable, DecorationBinding) || find_decoration(variable, DecorationDescriptorSet)))
        return true;
    if (is_listed && ((options & OPTION_PRESERVE_INTERFACE) || !(drops & DROP_LISTED)))
        return true;
    if (is_listed && storage == StorageClassOutput)
        return !(drops & DROP_OUTPUTS);
    return links_stages(storage) && !(drops & DROP_INPUTS);
}

static void mark_listed(const Module *module) {
    for (uint32_t place = 0; place < module->preamble.count; place++) {
        const Instruction *const entry_point = module->preamble.items[place];
        if (entry_point->opcode == OpEntryPoint)
            for (uint32_t index = first_listed(entry_point); index < entry_point->count; index++)
                if (value_at(entry_point, index)->opcode == OpVariable ||
                    value_at(entry_point, index)->opcode == OpUntypedVariableKHR)
                    value_at(entry_point, index)->flags |= FLAG_MARKED;
    }
}

void choose_interface(Module *module, uint32_t drops, uint32_t options) {
    if (drops == DROPS_OF_SPRY && !(options & (OPTION_PRESERVE_BINDINGS | OPTION_PRESERVE_INTERFACE)))
        return;
    /* NVIDIA's first ray tracing extension names payloads by their locations, and not by their ids. */
    const bool names_by_location = has_capability(module, CapabilityRayTracingNV);
    if (!module->features.structured)
        drops &= ~(uint32_t)(DROP_INPUTS | DROP_OUTPUTS);
    mark_listed(module);
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        const uint32_t storage = storage_class(variable->type);
        if (is_kept(variable, variable->flags & FLAG_MARKED, drops, options))
            variable->flags |= FLAG_KEEP;
        else if (links_stages(storage) && !(names_by_location && (storage == StorageClassRayPayloadNV ||
                                                                  storage == StorageClassCallableDataNV)))
            variable->flags &= ~FLAG_KEEP;
        variable->flags &= ~FLAG_MARKED;
    }
    if (!(drops & DROP_SPEC_CONSTANTS) || (options & OPTION_PRESERVE_SPEC_CONSTANTS) ||
        !module->features.structured)
        return;
    for (uint32_t index = 0; index < module->globals.count; index++)
        if (find_decoration(module->globals.items[index], DecorationSpecId))
            module->globals.items[index]->flags &= ~FLAG_KEEP;
}

typedef struct {
    Module *module;
    Operands operands; /* of the entry point; the variables among them have FLAG_MARKED */
} Usage;

/* An initializer writes an output, and all the Workgroup blocks that share its memory, without any use. */
static bool writes_unused(const Module *module, const Instruction *variable) {
    const uint32_t storage = storage_class(variable->type);
    return initializer_of(variable) &&
           (storage == StorageClassOutput ||
            (storage == StorageClassWorkgroup && module->features.aliased_workgroup_memory));
}

static void note_variables(void *state, Function *function, Instruction *instruction) {
    Usage *const usage = state;
    (void)function;
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        Instruction *const operand = value_at(instruction, index);
        if ((operand->opcode != OpVariable && operand->opcode != OpUntypedVariableKHR) ||
            !is_global(operand) || (operand->flags & FLAG_MARKED))
            continue;
        const uint32_t storage = storage_class(operand->type);
        if (usage->module->version >= SPIRV_VERSION(1, 4) || storage == StorageClassInput ||
            storage == StorageClassOutput) {
            operand->flags |= FLAG_MARKED;
            PUSH(usage->module->context, usage->operands, value_operand(operand));
        }
    }
}

void list_used_variables(Editor *editor, Module *module) {
    for (uint32_t place = 0; place < module->preamble.count; place++) {
        Instruction *const entry_point = module->preamble.items[place];
        if (entry_point->opcode != OpEntryPoint || (editor->options & OPTION_PRESERVE_INTERFACE))
            continue;
        Usage usage = {module, {0}};
        const uint32_t first = first_listed(entry_point);
        for (uint32_t index = 0; index < first; index++)
            PUSH(module->context, usage.operands, entry_point->operands[index]);
        visit_call_tree(module, entry_function(module, entry_point), note_variables, &usage);
        for (uint32_t index = first; index < entry_point->count; index++) {
            Instruction *const listed = value_at(entry_point, index);
            if (!(listed->flags & FLAG_MARKED) && listed->type && is_pointer(listed->type) &&
                writes_unused(module, listed)) {
                listed->flags |= FLAG_MARKED;
                PUSH(module->context, usage.operands, value_operand(listed));
            }
        }
        if (usage.operands.count > MOST_OPERANDS)
            refuse_edit(editor, "an entry point uses too many variables");
        entry_point->operands = usage.operands.items;
        entry_point->count = (uint16_t)usage.operands.count;
        for (uint32_t index = first; index < entry_point->count; index++)
            value_at(entry_point, index)->flags &= ~FLAG_MARKED;
    }
}

void remove_unused_interface_variables(Editor *editor) {
    if (editor->options & OPTION_PRESERVE_INTERFACE) {
        leave_undone(editor, "the interface is to be preserved");
        return;
    }
    Module *const module = open_module(editor);
    list_used_variables(editor, module);
    close_module(editor, module);
}
