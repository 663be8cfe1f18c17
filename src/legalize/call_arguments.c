/* Passes a local in place of each access chain that a call takes, as logical addressing demands.
 *
 *     f(&s.x)   =>   local = s.x; f(&local); s.x = local */
#include "ir/decorations.h"
#include "ir/effect.h"
#include "ir/type.h"
#include "legalize/legalize.h"

static Instruction *add_copy(Module *module, Instruction *place, const Instruction *target,
                             const Instruction *source) {
    place = add_after(module, place, OpLoad, pointee(source->type), (Operand[]){value_operand(source)}, 1);
    place->flags = precision_of_memory(module, source);
    return add_after(module, place, OpStore, NULL, (Operand[]){value_operand(target), value_operand(place)},
                     2);
}

static bool needs_local(const Instruction *argument) {
    return is_access_chain(argument) && storage_class(argument->type) == StorageClassFunction;
}

static void fix_call(void *module, Function *function, Instruction *call) {
    bool is_needed = false;
    for (uint32_t index = 1; call->opcode == OpFunctionCall && index < call->count; index++)
        is_needed |= needs_local(value_at(call, index));
    if (!is_needed)
        return;
    Instruction *const copy = insert_after(call, copy_instruction(module, call));
    Instruction *before = call;
    Instruction *after = copy;
    for (uint32_t index = 1; index < call->count; index++) {
        const Instruction *const chain = value_at(call, index);
        if (!needs_local(chain))
            continue;
        Instruction *const local = add_local(module, function, chain->type);
        local->flags = precision_of_memory(module, chain);
        before = add_copy(module, before, local, chain);
        after = add_copy(module, after, chain, local);
        set_value(copy, index, local);
    }
    replace(call, copy);
}

void pass_locals(Editor *editor, Module *module) {
    (void)editor;
    visit_module(module, fix_call, module);
    resolve_module(module);
}

void fix_call_arguments(Editor *editor) {
    Module *const module = open_module(editor);
    pass_locals(editor, module);
    close_module(editor, module);
}
