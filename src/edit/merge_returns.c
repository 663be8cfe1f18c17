/* Leaves each function one return, at its end. The body becomes a scope, and each return an exit from it.
 *
 *     if (c) return a; return b   =>   scope { if (c) exit a; exit b } return phi */
#include "edit/edits.h"
#include "ir/decorations.h"
#include "ir/type.h"
#include "ir/write.h"

typedef struct {
    Module *module;
    Instructions returns;
} Returns;

static void note_return(void *state, Function *function, Instruction *instruction) {
    Returns *const found = state;
    (void)function;
    if (instruction->opcode == OpReturn || instruction->opcode == OpReturnValue)
        PUSH(found->module->context, found->returns, instruction);
}

static void merge_in_function(Editor *editor, Module *module, Function *function) {
    Returns found = {module, {0}};
    visit_function(function, note_return, &found);
    Instruction *const type = function->definition->type;
    const bool has_value = type->opcode != OpTypeVoid;
    if (found.returns.count < 2)
        return;
    if (has_value && !is_plain(type)) {
        warn_of_edit(editor, "a function keeps its returns, because its type allows no phi");
        return;
    }
    Instruction *const scope = new_region(module, IrScope, NULL, 0, 1);
    /* What must be in the function's first block stays before the scope. */
    Instruction *before = function->body;
    for (Instruction *debug = before->next; !is_region(debug) && debug->next; debug = debug->next)
        if (is_extended(debug, SET_SHADER_DEBUG_INFO, DebugFunctionDefinition))
            before = debug;
    block_at(scope, 0)->next = before->next;
    before->next = scope;
    Instruction *last = scope;
    if (has_value) {
        last = insert_after(scope, new_instruction(module, OpPhi, type, 0));
        last->flags = function->definition->flags & FLAG_RELAXED_PRECISION;
        set_mode(last, mode_of_memory(module));
    }
    Instruction *const only = insert_after(last, copy_instruction(module, LAST(found.returns)));
    if (has_value)
        set_value(only, 0, last);
    for (uint32_t index = 0; index < found.returns.count; index++) {
        Instruction *const old = found.returns.items[index];
        Instruction *const exit = new_exit(module, scope, has_value);
        if (has_value) {
            exit->operands[FIRST_ARGUMENT] = old->operands[0];
            last->flags |= value_at(old, 0)->flags & FLAG_NON_UNIFORM;
        }
        exit->location = old->location;
        *old = *exit;
    }
}

void merge_returns(Editor *editor) {
    Module *const module = open_module(editor);
    for (uint32_t index = 0; index < module->functions.count; index++)
        merge_in_function(editor, module, module->functions.items[index]);
    Words words;
    if (write_module(module, &words))
        editor->binary = (Binary){.words = words};
    else
        warn_of_edit(editor, "the returns stay, because a pointer or image would need a phi");
}
