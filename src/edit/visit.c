#include "edit/visit.h"

#include "edit/listing.h"
#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/names.h"
#include "ir/type.h"

static void visit_list(Instructions list, Function *function, Visitor *visitor, void *state) {
    for (uint32_t index = 0; index < list.count; index++)
        visitor(state, function, list.items[index]);
}

static void visit_block(Instruction *block, Function *function, Visitor *visitor, void *state) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        visitor(state, function, instruction);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                visit_block(block_at(instruction, index), function, visitor, state);
    }
}

void visit_function(Function *function, Visitor *visitor, void *state) {
    visitor(state, function, function->definition);
    visit_list(function->parameters, function, visitor, state);
    visit_list(function->variables, function, visitor, state);
    if (function->body)
        visit_block(function->body, function, visitor, state);
}

void visit_module(Module *module, Visitor *visitor, void *state) {
    visit_list(module->preamble, NULL, visitor, state);
    visit_list(module->globals, NULL, visitor, state);
    visit_list(module->trailer, NULL, visitor, state);
    for (uint32_t index = 0; index < module->functions.count; index++)
        visit_function(module->functions.items[index], visitor, state);
}

typedef struct {
    Module *module;
    Visitor *visitor;
    void *state;
    bool *is_reached; /* by a function's index */
    VECTOR(Function *) work;
} CallTree;

static void reach(CallTree *tree, const Instruction *definition) {
    bool *const is_reached = &tree->is_reached[literal_at(definition, FUNCTION_INDEX)];
    if (!*is_reached)
        PUSH(tree->module->context, tree->work, function_of(tree->module, definition));
    *is_reached = true;
}

static void visit_and_follow(void *state, Function *function, Instruction *instruction) {
    CallTree *const tree = state;
    FOR_EACH_VALUE_OPERAND (index, instruction)
        if (value_at(instruction, index)->opcode == OpFunction)
            reach(tree, value_at(instruction, index));
    tree->visitor(tree->state, function, instruction);
}

void visit_call_tree(Module *module, Function *root, Visitor *visitor, void *state) {
    CallTree tree = {module, visitor, state, NEW_ARRAY(module->context, bool, module->functions.count), {0}};
    reach(&tree, root->definition);
    for (uint32_t index = 0; index < tree.work.count; index++)
        visit_function(tree.work.items[index], visit_and_follow, &tree);
}

static void resolve_decoration_operands(Module *module, const Instruction *instruction) {
    for (const Annotation *annotation = instruction->annotations; annotation; annotation = annotation->next) {
        for (uint32_t index = first_annotation_id(annotation->opcode); index < annotation->count; index++) {
            Instruction **const operand = &module->input_ids[annotation->operands[index]];
            *operand = resolve(*operand);
        }
    }
}

static void resolve_instruction(Module *module, Instruction *instruction) {
    if (instruction->flags & FLAG_DECORATED)
        resolve_decoration_operands(module, instruction);
    if (instruction->type)
        instruction->type = resolve(instruction->type);
    resolve_operands(instruction);
    if (instruction->location && instruction->location->debug_line)
        resolve_operands(instruction->location->debug_line);
}

static void resolve_list(Module *module, Instructions *list) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < list->count; index++) {
        if (list->items[index]->opcode == IrReplaced)
            continue;
        resolve_instruction(module, list->items[index]);
        list->items[kept++] = list->items[index];
    }
    list->count = kept;
}

static void resolve_tree(Module *module, Instruction *block) {
    for (Instruction *previous = block; previous->next;) {
        Instruction *const instruction = previous->next;
        if (instruction->opcode == IrReplaced) {
            previous->next = instruction->next;
            continue;
        }
        resolve_instruction(module, instruction);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                resolve_tree(module, block_at(instruction, index));
        previous = instruction;
    }
}

void resolve_module(Module *module) {
    resolve_list(module, &module->preamble);
    resolve_list(module, &module->globals);
    resolve_list(module, &module->variables);
    resolve_list(module, &module->trailer);
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Function *const function = module->functions.items[index];
        resolve_instruction(module, function->definition);
        resolve_list(module, &function->parameters);
        resolve_list(module, &function->variables);
        if (function->body)
            resolve_tree(module, function->body);
    }
}

static void prepend(Module *module, Instruction *instruction, Annotation annotation) {
    Annotation *const copy = NEW(module->context, Annotation);
    *copy = annotation;
    copy->next = instruction->annotations;
    instruction->annotations = copy;
    if (annotation.opcode != OpName && annotation.opcode != OpMemberName)
        instruction->flags |= FLAG_DECORATED;
}

/* Removes those with this opcode, and unless `first` is NULL with that first operand. */
static void remove_annotations(Module *module, Instruction *instruction, uint32_t opcode,
                               const uint32_t *first) {
    VECTOR(const Annotation *) kept = {0};
    for (const Annotation *annotation = instruction->annotations; annotation; annotation = annotation->next)
        if (annotation->opcode != opcode || (first && annotation->operands[0] != *first))
            PUSH(module->context, kept, annotation);
    instruction->annotations = NULL;
    instruction->flags &= ~FLAG_DECORATED;
    while (kept.count)
        prepend(module, instruction, *POP(kept));
}

void remove_decoration(Module *module, Instruction *instruction, uint32_t decoration) {
    remove_annotations(module, instruction, OpDecorate, &decoration);
}

void add_annotation(Module *module, Instruction *instruction, uint32_t opcode, const uint32_t *operands,
                    uint32_t count) {
    uint32_t *const copy = NEW_ARRAY(module->context, uint32_t, count);
    memcpy(copy, operands, count * sizeof(uint32_t));
    prepend(module, instruction, (Annotation){NULL, copy, (uint16_t)count, (uint16_t)opcode});
}

void renumber_member_annotations(Module *module, Instruction *structure, const uint32_t *indices,
                                 uint32_t count) {
    VECTOR(const Annotation *) old = {0};
    for (const Annotation *annotation = structure->annotations; annotation; annotation = annotation->next)
        PUSH(module->context, old, annotation);
    structure->annotations = NULL;
    while (old.count) {
        const Annotation annotation = *POP(old);
        const uint32_t opcode = annotation.opcode;
        if (opcode != OpMemberName && opcode != OpMemberDecorate && opcode != OpMemberDecorateString &&
            opcode != OpMemberDecorateIdEXT) {
            prepend(module, structure, annotation);
        } else if (annotation.operands[0] < count && indices[annotation.operands[0]] != UINT32_MAX) {
            add_annotation(module, structure, opcode, annotation.operands, annotation.count);
            *(uint32_t *)structure->annotations->operands = indices[annotation.operands[0]];
        }
    }
}

void extend_name(Module *module, Instruction *instruction, const char *suffix) {
    const char *const name = given_name(module->context, instruction);
    if (!name)
        return;
    Text text = {0};
    text_print(module->context, &text, "%.1000s%.1000s", name, suffix);
    Words words = {0};
    pack_string(module->context, &words, text.items);
    remove_annotations(module, instruction, OpName, NULL);
    add_annotation(module, instruction, OpName, words.items, words.count);
}

Instruction *derived_type(Module *module, const Instruction *model, const Instruction *member) {
    return make_type(module, model->opcode,
                     (Operand[]){value_operand(member), model->operands[model->count - 1]}, model->count);
}

Instruction *indexed_member(const Instruction *type, const Instruction *index) {
    return member_type(type, type->opcode == OpTypeStruct ? (uint32_t)constant_bits(index) : 0);
}

Instruction *unsigned_constant(Module *module, uint32_t value) {
    return splat_constant(module, unsigned_type(module), value);
}

Instruction *add_after(Module *module, Instruction *place, uint32_t opcode, Instruction *type,
                       const Operand *operands, uint32_t count) {
    Instruction *const instruction = new_instruction(module, opcode, type, count);
    for (uint32_t index = 0; index < count; index++)
        instruction->operands[index] = operands[index];
    instruction->effect = (uint8_t)effect_of(module, instruction);
    instruction->location = place->location;
    return insert_after(place, instruction);
}

Instruction *add_local(Module *module, Function *function, Instruction *type) {
    Instruction *const variable = new_instruction(module, OpVariable, type, 1);
    variable->operands[0] = literal_operand(StorageClassFunction);
    PUSH(module->context, function->variables, variable);
    return variable;
}

Instruction *add_global(Module *module, Instruction *type) {
    Instruction *const variable = new_instruction(module, OpVariable, type, 1);
    variable->operands[0] = literal_operand(storage_class(type));
    variable->flags = FLAG_GLOBAL;
    PUSH(module->context, module->globals, variable);
    PUSH(module->context, module->variables, variable);
    return variable;
}

static bool uses_any_marked(const Instruction *global) {
    FOR_EACH_VALUE_OPERAND (index, global)
        if (value_at(global, index)->flags & FLAG_MARKED)
            return true;
    return false;
}

void move_to_end(Module *module, Instruction *variable) {
    variable->flags |= FLAG_MARKED;
    move_marked_to_end(module);
}

void move_marked_to_end(Module *module) {
    /* The globals that name one, such as its debug information, go with it. */
    Instructions moved = {0};
    uint32_t kept = 0;
    for (uint32_t index = 0; index < module->globals.count; index++) {
        Instruction *const global = module->globals.items[index];
        if ((global->flags & FLAG_MARKED) || (moved.count && uses_any_marked(global))) {
            global->flags |= FLAG_MARKED;
            PUSH(module->context, moved, global);
        } else {
            module->globals.items[kept++] = global;
        }
    }
    for (uint32_t index = 0; index < moved.count; index++) {
        moved.items[index]->flags &= ~FLAG_MARKED;
        module->globals.items[kept++] = moved.items[index];
    }
}
