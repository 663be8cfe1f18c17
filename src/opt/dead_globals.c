/* dead-globals: takes FLAG_KEEP from each function, variable, type and constant that the world outside the
 * module cannot see. The writer then leaves it out unless something that is written uses it.
 *
 * What stays in any case: entry points and their inputs, outputs and payloads; whatever has linkage; spec
 * constants with an id; built-in constants; initializers of aliased memory; debug information; and
 * instructions that this pass does not know.
 */
#include "ir/effect.h"
#include "ir/type.h"
#include "opt/optimizer.h"

/* Workgroup blocks with an explicit layout share their memory, so the initializer of one writes them all. */
static bool clears_aliases(const Module *module, const Instruction *variable) {
    return module->features.aliased_workgroup_memory &&
           storage_class(variable->type) == StorageClassWorkgroup && initializer_of(variable);
}

static bool is_visible(const Module *module, const Instruction *global) {
    if (module->features.has_linkage && find_decoration(global, DecorationLinkageAttributes))
        return true;
    switch (global->opcode) {
    case OpVariable:
    case OpUntypedVariableKHR:
        return links_stages(storage_class(global->type)) || clears_aliases(module, global);
    case OpFunction:
    case OpUndef: return false;
    case OpConstantTrue:
    case OpConstantFalse:
    case OpConstant:
    case OpConstantComposite:
    case OpConstantNull:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant:
    case OpSpecConstantComposite:
    case OpSpecConstantOp:
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT:
        return (global->flags & FLAG_DECORATED) &&
               (find_decoration(global, DecorationSpecId) || find_decoration(global, DecorationBuiltIn));
    default: return !is_type_opcode(global->opcode);
    }
}

/* Defines a DebugInfoNone just before the debug instruction at `place`. */
static Instruction *insert_none(Module *module, Instructions *section, uint32_t place) {
    Instruction *const none = copy_instruction(module, section->items[place]);
    none->count = FIRST_EXTENDED_ARGUMENT;
    none->operands[1] = literal_operand(DebugInfoNone);
    none->annotations = NULL;
    RESERVE(module->context, *section, 1);
    memmove(section->items + place + 1, section->items + place,
            (section->count++ - place) * sizeof(Instruction *));
    return section->items[place] = none;
}

/* A global that names a function keeps it, except for its description, which names DebugInfoNone instead. */
static void release_section(Module *module, Instructions *section) {
    const Instruction *none = NULL;
    for (uint32_t place = 0; place < section->count; place++) {
        Instruction *const global = section->items[place];
        const bool is_basic = is_constant(global) || is_type_opcode(global->opcode);
        if ((is_basic && !(global->flags & FLAG_DECORATED)) || !is_visible(module, global))
            global->flags &= ~FLAG_KEEP;
        if (is_basic)
            continue;
        FOR_EACH_VALUE_OPERAND (index, global) {
            Instruction *const operand = value_at(global, index);
            if (operand->opcode != OpFunction || (operand->flags & FLAG_KEEP))
                continue;
            if (!is_debug(global, DebugFunction)) {
                operand->flags |= FLAG_KEEP;
                continue;
            }
            none = none ? none : insert_none(module, section, place++);
            set_value(global, index, none);
        }
    }
}

Progress release_globals(Optimizer *optimizer) {
    Module *const module = optimizer->module;
    for (uint32_t index = 0; index < module->functions.count; index++) {
        const Function *const function = module->functions.items[index];
        if (!function->is_entry_point && !is_visible(module, function->definition))
            function->definition->flags &= ~FLAG_KEEP;
    }
    release_section(module, &module->globals);
    release_section(module, &module->trailer);
    return PROGRESS_OTHER;
}
