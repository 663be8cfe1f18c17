/* What stands in the way of inlining. A continue construct may not end the invocation, so a function that
 * does cannot be inlined there. This moves each such instruction into a function of its own, which frees the
 * rest.
 *
 *     f() { if (c) kill; ... }   =>   f() { if (c) { g(); return; } ... }   g() { kill; }
 *
 * The definition of a function that a continue construct reaches has FLAG_MARKED. */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "ir/type.h"

typedef struct {
    Module *module;
    Functions reached;
    Functions wrappers;
} Wrapping;

static void reach_callees(Wrapping *wrapping, const Instruction *block, bool is_continuing) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
            reach_callees(wrapping, block_at(instruction, index),
                          is_continuing || (instruction->opcode == IrLoop && index == LOOP_CONTINUING));
        if (!is_continuing || instruction->opcode != OpFunctionCall)
            continue;
        Function *const callee = function_of(wrapping->module, value_at(instruction, 0));
        if (callee->body && !(callee->definition->flags & FLAG_MARKED)) {
            callee->definition->flags |= FLAG_MARKED;
            PUSH(wrapping->module->context, wrapping->reached, callee);
        }
    }
}

static bool is_kill(const Instruction *instruction) {
    return leaves_function(instruction->opcode) && !instruction->count && instruction->opcode != OpReturn &&
           instruction->opcode != OpUnreachable;
}

static const Instruction *wrapper_of(Wrapping *wrapping, uint32_t opcode) {
    Module *const module = wrapping->module;
    for (uint32_t index = 0; index < wrapping->wrappers.count; index++)
        if (wrapping->wrappers.items[index]->body->next->opcode == opcode)
            return wrapping->wrappers.items[index]->definition;
    if (!wrapping->wrappers.count)
        index_types(module);
    Instruction *const result = make_type(module, OpTypeVoid, NULL, 0);
    const Instruction *const type = make_type(module, OpTypeFunction, (Operand[]){value_operand(result)}, 1);
    Function *const wrapper = NEW(module->context, Function);
    wrapper->definition = new_instruction(module, OpFunction, result, FUNCTION_INDEX + 1);
    wrapper->definition->flags = FLAG_GLOBAL;
    wrapper->definition->operands[FUNCTION_CONTROL] = literal_operand(0);
    wrapper->definition->operands[FUNCTION_TYPE] = value_operand(type);
    wrapper->definition->operands[FUNCTION_INDEX] = literal_operand(module->functions.count);
    wrapper->body = new_block(module, 0);
    wrapper->body->next = new_instruction(module, opcode, NULL, 0);
    PUSH(module->context, module->functions, wrapper);
    PUSH(module->context, wrapping->wrappers, wrapper);
    return wrapper->definition;
}

static void wrap_kill(void *state, Function *function, Instruction *kill) {
    Wrapping *const wrapping = state;
    if (!is_kill(kill) || (function->body->next == kill && function->definition->type->opcode == OpTypeVoid))
        return;
    const Instruction *const wrapper = wrapper_of(wrapping, kill->opcode);
    Cursor at = cursor_after(wrapping->module, kill);
    PUT(&at, OpFunctionCall, wrapper->type, wrapper);
    Instruction *const type = function->definition->type;
    if (is_plain(type))
        PUT(&at, OpReturnValue, NULL, undefined_value(wrapping->module, type));
    else
        put_operands(&at, type->opcode == OpTypeVoid ? OpReturn : OpUnreachable, NULL, NULL, 0);
    replace(kill, NULL);
}

void wrap_kills(Editor *editor, Module *module) {
    (void)editor;
    Wrapping wrapping = {.module = module};
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->body)
            reach_callees(&wrapping, module->functions.items[index]->body, false);
    for (uint32_t index = 0; index < wrapping.reached.count; index++)
        reach_callees(&wrapping, wrapping.reached.items[index]->body, true);
    for (uint32_t index = 0; index < wrapping.reached.count; index++) {
        wrapping.reached.items[index]->definition->flags &= ~FLAG_MARKED;
        visit_function(wrapping.reached.items[index], wrap_kill, &wrapping);
    }
    if (wrapping.wrappers.count)
        resolve_module(module);
}

static void count_call(void *count, Function *function, Instruction *call) {
    (void)function;
    *(uint32_t *)count += call->opcode == OpFunctionCall && (value_at(call, 0)->flags & FLAG_MARKED);
}

void warn_of_calls(Editor *editor, Module *module) {
    for (uint32_t index = 0; index < module->functions.count; index++) {
        const Function *const function = module->functions.items[index];
        if (function->body && !is_kill(function->body->next) &&
            !(literal_at(function->definition, FUNCTION_CONTROL) & FunctionControlDontInline))
            function->definition->flags |= FLAG_MARKED;
    }
    uint32_t count = 0;
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint)
        visit_call_tree(module, entry_function(module, entry_point), count_call, &count);
    for (uint32_t index = 0; index < module->functions.count; index++)
        module->functions.items[index]->definition->flags &= ~FLAG_MARKED;
    if (count)
        text_print(
            editor->context, &editor->run.log,
            "warning: --inline-entry-points-exhaustive: a call stays; `spry opt --remarks` says why\n");
}
