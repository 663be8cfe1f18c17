/* What promote cannot put in registers, in the form that two flags ask for.
 *
 *     private p; main() { use p }     =>   main() { local p; use p }
 *     s: struct {a, b[n]}; s.b[i]     =>   s.b: b[n]; s.b[i] */
#include "edit/edits.h"
#include "edit/split.h"
#include "ir/effect.h"
#include "ir/type.h"

/* A private variable's `data` is the one function that uses it, and it has FLAG_MARKED while it may move. A
 * function's definition has as its `number` how often it may run, up to OFTEN. */
enum { OFTEN = 2 };

static void count_runs(const Module *module, const Instruction *block, uint32_t runs, Functions *work) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
            count_runs(module, block_at(instruction, index), instruction->opcode == IrLoop ? OFTEN : runs,
                       work);
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Instruction *const callee = value_at(instruction, index);
            if (callee->opcode != OpFunction || callee->number >= OFTEN ||
                instruction->effect == EFFECT_DEBUG)
                continue;
            callee->number += instruction->opcode == OpFunctionCall ? runs : OFTEN;
            PUSH(module->context, *work, function_of(module, callee));
        }
    }
}

static void add_root(const Module *module, Function *root, uint32_t runs) {
    Functions work = {0};
    root->definition->number += runs;
    PUSH(module->context, work, root);
    for (uint32_t index = 0; index < work.count; index++)
        if (work.items[index]->body)
            count_runs(module, work.items[index]->body, work.items[index]->definition->number, &work);
}

static void count_all_runs(const Module *module) {
    const Functions functions = module->functions;
    for (uint32_t index = 0; index < functions.count; index++)
        functions.items[index]->definition->number = 0;
    for (uint32_t index = 0; index < functions.count; index++) {
        if (find_decoration(functions.items[index]->definition, DecorationLinkageAttributes))
            add_root(module, functions.items[index], OFTEN);
        else if (functions.items[index]->is_entry_point)
            add_root(module, functions.items[index], 1);
    }
    for (uint32_t index = 0; index < functions.count; index++)
        if (!functions.items[index]->definition->number &&
            (functions.items[index]->definition->flags & FLAG_KEEP))
            add_root(module, functions.items[index], OFTEN);
}

static bool keeps_pointer_type(const Instruction *user) {
    return is_access_chain(user) || user->opcode == OpCopyObject;
}

static void note_use(void *state, Function *function, Instruction *user) {
    (void)state;
    if (user->opcode == OpEntryPoint || (!function && is_debug_information(user)))
        return;
    FOR_EACH_VALUE_OPERAND (index, user) {
        Instruction *const variable = pointer_root(value_at(user, index));
        if (!(variable->flags & FLAG_MARKED))
            continue;
        const bool is_access = (!index && is_kind(user->opcode, KIND_ACCESS)) ||
                               user->opcode == OpCopyMemory || is_debug_information(user);
        if (!function || function->definition->number != 1 ||
            (variable->data && variable->data != function) || !(is_access || keeps_pointer_type(user)))
            variable->flags &= ~FLAG_MARKED;
        variable->data = function;
    }
}

static void follow_storage(void *module, Function *function, Instruction *pointer) {
    if (function && keeps_pointer_type(pointer) && pointer->type->opcode == OpTypePointer &&
        storage_class(pointer->type) != storage_class(value_at(pointer, 0)->type))
        pointer->type = pointer_type(module, StorageClassFunction, pointee(pointer->type));
}

static void unlist_moved(Instruction *entry_point) {
    uint32_t kept = first_listed(entry_point);
    for (uint32_t index = kept; index < entry_point->count; index++)
        if (value_at(entry_point, index)->opcode != IrReplaced)
            entry_point->operands[kept++] = entry_point->operands[index];
    entry_point->count = (uint16_t)kept;
}

/* A variable must keep its value between two runs of a function, and so stays unless there is only one. */
void localize_privates(Editor *editor, Module *module) {
    (void)editor;
    index_types(module);
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        variable->data = NULL;
        if (variable->opcode == OpVariable && storage_class(variable->type) == StorageClassPrivate &&
            !find_decoration(variable, DecorationLinkageAttributes))
            variable->flags |= FLAG_MARKED;
    }
    count_all_runs(module);
    visit_module(module, note_use, NULL);
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        Function *const function = variable->flags & FLAG_MARKED ? variable->data : NULL;
        variable->flags &= ~FLAG_MARKED;
        if (!function)
            continue;
        Instruction *const local = copy_instruction(module, variable);
        local->flags &= ~(FLAG_GLOBAL | FLAG_KEEP);
        local->type = pointer_type(module, StorageClassFunction, pointee(variable->type));
        local->operands[0] = literal_operand(StorageClassFunction);
        PUSH(module->context, function->variables, local);
        replace(variable, local);
    }
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint)
        unlist_moved(entry_point);
    forget_descriptions(module);
    resolve_module(module);
    visit_module(module, follow_storage, module);
}

static bool is_local_aggregate(const Instruction *variable) {
    return storage_class(variable->type) == StorageClassFunction && is_aggregate(pointee(variable->type)) &&
           member_count(pointee(variable->type)) <= MOST_LEAVES;
}

void split_locals(Editor *editor, Module *module) {
    index_types(module);
    Splitter splitter = {.module = module, .chooses = is_local_aggregate};
    bool has_split = false;
    while (split_variables(&splitter))
        has_split = true;
    if (has_split)
        run_passes(editor, module, PASS_BIT(PASS_PROMOTE) | PASS_BIT(PASS_DEAD_CODE));
}
