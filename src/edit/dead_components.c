/* Cuts off the unused end of an input or output that is an array or a struct.
 *
 *     in vec4 a[8]; use a[0], a[2]   =>   in vec4 a[3]
 *
 * An array is cut only where no other stage must agree on its length: in a vertex shader's inputs and a
 * fragment shader's outputs. A variable's `number` is how many of its members are needed. */
#include "edit/edits.h"
#include "edit/locations.h"
#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"

static void note_use(void *stage, Function *function, Instruction *user) {
    FOR_EACH_VALUE_OPERAND (operand, user) {
        Instruction *const variable = value_at(user, operand);
        if (!function || variable->opcode != OpVariable || !is_global(variable) || is_debug_information(user))
            continue;
        const uint32_t position = 1 + is_per_vertex(*(const uint32_t *)stage, variable);
        uint32_t index;
        if (!is_access_chain(user) || user->count <= position ||
            !constant_index(value_at(user, position), &index))
            variable->number = UINT32_MAX;
        else if (index >= variable->number)
            variable->number = index + 1;
    }
}

static Instruction *shortened(Module *module, const Instruction *type, uint32_t count) {
    Instruction *const copy = copy_instruction(module, type);
    if (type->opcode == OpTypeArray) {
        set_value(copy, 1, unsigned_constant(module, count));
    } else {
        uint32_t *const indices = NEW_ARRAY(module->context, uint32_t, count);
        for (uint32_t index = 0; index < count; index++)
            indices[index] = index;
        renumber_member_annotations(module, copy, indices, count);
        copy->count = (uint16_t)count;
    }
    PUSH(module->context, module->globals, copy);
    return copy;
}

static void shorten_variable(Module *module, uint32_t stage, Instruction *variable) {
    const uint32_t storage = storage_class(variable->type);
    const bool is_arrayed = is_per_vertex(stage, variable);
    const Instruction *const outer = pointee(variable->type);
    const Instruction *const type = is_arrayed ? value_at(outer, 0) : outer;
    const bool is_free =
        stage == (storage == StorageClassInput ? ExecutionModelVertex : ExecutionModelFragment);
    if (variable->count > 1 || variable->number >= member_count(type) ||
        (type->opcode != OpTypeStruct && (type->opcode != OpTypeArray || !is_free)))
        return;
    Instruction *result = shortened(module, type, variable->number);
    if (is_arrayed) {
        Instruction *const array = copy_instruction(module, outer);
        set_value(array, 0, result);
        PUSH(module->context, module->globals, result = array);
    }
    variable->type = pointer_type(module, storage, result);
    move_to_end(module, variable);
}

static void remove_dead_components(Editor *editor, uint32_t storage, uint32_t last_stage) {
    Module *const module = open_module(editor);
    uint32_t stage = stage_of(module);
    if (stage > last_stage) {
        leave_undone(editor, last_stage == ExecutionModelVertex
                                 ? "the module is not just a vertex shader"
                                 : "the module is not of one stage from vertex to fragment");
        return;
    }
    for (uint32_t index = 0; index < module->variables.count; index++)
        module->variables.items[index]->number = 1;
    visit_module(module, note_use, &stage);
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (variable->opcode == OpVariable && storage_class(variable->type) == storage)
            shorten_variable(module, stage, variable);
    }
    close_module(editor, module);
}

void remove_dead_vertex_components(Editor *editor) {
    remove_dead_components(editor, StorageClassInput, ExecutionModelVertex);
}

void remove_dead_input_components(Editor *editor) {
    remove_dead_components(editor, StorageClassInput, ExecutionModelFragment);
}

void remove_dead_output_components(Editor *editor) {
    remove_dead_components(editor, StorageClassOutput, ExecutionModelFragment);
}
