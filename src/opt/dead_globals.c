/* dead-globals: takes FLAG_KEEP from each function, variable, type and constant that the world outside the
 * module cannot see. The writer then leaves it out unless something that is written uses it.
 *
 * What stays in any case: entry points and their inputs, outputs and payloads; whatever has linkage; spec
 * constants with an id; built-in constants; debug information; and instructions that this pass does not know.
 */
#include "ir/type.h"
#include "opt/optimizer.h"

static bool is_visible_variable(const Instruction *variable) {
    switch (storage_class(variable->type)) {
    case StorageClassPrivate:
    case StorageClassWorkgroup:
    case StorageClassUniform:
    case StorageClassUniformConstant:
    case StorageClassStorageBuffer:
    case StorageClassPushConstant: return false;
    default: return true;
    }
}

static bool is_visible(const Instruction *global) {
    if ((global->flags & FLAG_DECORATED) && find_decoration(global, DecorationLinkageAttributes))
        return true;
    switch (global->opcode) {
    case OpVariable:
    case OpUntypedVariableKHR: return is_visible_variable(global);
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
    default: return !(grammar_opcode(global->opcode)->flags & OPCODE_IS_TYPE);
    }
}

/* A description of a function must not be what keeps it, so it names DebugInfoNone instead. That is defined
 * here, ahead of its first use. */
static void detach_function(Module *module, Instruction *described, uint32_t index, Instruction **none,
                            Instructions *section) {
    if (!*none) {
        *none = copy_instruction(module, described);
        (*none)->count = FIRST_EXTENDED_ARGUMENT;
        (*none)->operands[1] = literal_operand(DebugInfoNone);
        (*none)->annotations = NULL;
        PUSH(module->context, *section, *none);
    }
    set_value(described, index, *none);
}

static void release_section(Module *module, Instructions *section) {
    Instructions result = {0};
    Instruction *none = NULL;
    RESERVE(module->context, result, section->count + 16);
    for (uint32_t place = 0; place < section->count; place++) {
        Instruction *const global = section->items[place];
        if (!is_visible(global))
            global->flags &= ~FLAG_KEEP;
        FOR_EACH_VALUE_OPERAND (index, global) {
            Instruction *const operand = value_at(global, index);
            if (operand->opcode != OpFunction || (operand->flags & FLAG_KEEP))
                continue;
            if (is_debug(global, DebugFunction))
                detach_function(module, global, index, &none, &result);
            else
                operand->flags |= FLAG_KEEP;
        }
        PUSH(module->context, result, global);
    }
    *section = result;
}

void release_globals(Optimizer *optimizer) {
    Module *const module = optimizer->module;
    for (uint32_t index = 0; index < module->functions.count; index++) {
        const Function *const function = module->functions.items[index];
        if (!function->is_entry_point && !is_visible(function->definition))
            function->definition->flags &= ~FLAG_KEEP;
    }
    release_section(module, &module->globals);
    release_section(module, &module->trailer);
}
