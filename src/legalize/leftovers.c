/* Refuses what legalizing has had to leave, and Vulkan does not allow: a resource in a local, or one that is
 * chosen or returned while the shader runs. A type's `number` is the Held that it is or holds. */
#include "ir/effect.h"
#include "ir/names.h"
#include "ir/type.h"
#include "legalize/handles.h"

typedef enum { HELD_HANDLE = 1, HELD_POINTER = 2 } Held;

static void note_what_is_held(const Module *module) {
    const bool is_bindless = has_capability(module, CapabilityBindlessTextureNV);
    for (uint32_t place = 0; place < module->globals.count; place++) {
        Instruction *const type = module->globals.items[place];
        type->number = 0;
        if (is_kind(type->opcode, KIND_HANDLE_TYPE)) {
            type->number = is_bindless || type->opcode == OpTypeAccelerationStructureKHR ? 0 : HELD_HANDLE;
        } else if (is_pointer(type)) {
            type->number =
                holds_handle(type) && !module->features.variable_storage_buffer_pointers ? HELD_POINTER : 0;
        } else if (type->opcode == OpTypeStruct || type->opcode == OpTypeArray) {
            for (uint32_t index = 0; index < (type->opcode == OpTypeArray ? 1U : type->count); index++)
                type->number |= holds_handle(value_at(type, index)) ? value_at(type, index)->number : 0;
        }
    }
}

static _Noreturn void refuse_leftover(const Editor *editor, const Function *function,
                                      const Instruction *subject, const char *fault) {
    Context *const context = editor->context;
    const char *const name = given_name(context, function->definition);
    uint32_t line = 0;
    Text cause = {0};
    text_print(context, &cause, "%s", fault);
    if (source_line(subject->location, &line))
        text_print(context, &cause, ", at line %u", line);
    else if (name)
        text_print(context, &cause, ", in %.60s", name);
    refuse_edit(editor, cause.items);
}

static void check_instruction(void *editor, Function *function, Instruction *instruction) {
    if (!function || instruction->effect == EFFECT_DEBUG)
        return;
    const uint32_t opcode = instruction->opcode;
    if ((opcode == OpPhi || opcode == OpSelect) && instruction->type->number)
        refuse_leftover(editor, function, instruction, "a resource is chosen while the shader runs");
    if (opcode == OpReturnValue && (value_at(instruction, 0)->type->number & HELD_POINTER))
        refuse_leftover(editor, function, instruction,
                        "a buffer is returned by a function that cannot be inlined");
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const variable = value_at(instruction, index);
        if (is_handle_variable(variable) && pointee(variable->type)->number)
            refuse_leftover(editor, function, instruction,
                            opcode == OpFunctionCall
                                ? "a resource is passed to a function that cannot be inlined"
                                : "a variable holds resources among which the shader chooses while it runs");
    }
}

static void check_calls_first(void *editor, Function *function, Instruction *instruction) {
    if (instruction->opcode == OpFunctionCall)
        check_instruction(editor, function, instruction);
}

void refuse_leftovers(Editor *editor, Module *module) {
    if (!module->features.structured || module->features.physical_addressing)
        return;
    note_what_is_held(module);
    visit_module(module, check_calls_first, editor);
    visit_module(module, check_instruction, editor);
}
