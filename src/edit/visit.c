#include "edit/visit.h"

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

static void resolve_instruction(Instruction *instruction) {
    if (instruction->type)
        instruction->type = resolve(instruction->type);
    resolve_operands(instruction);
    if (instruction->location && instruction->location->debug_line)
        resolve_operands(instruction->location->debug_line);
}

static void resolve_list(Instructions *list) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < list->count; index++) {
        if (list->items[index]->opcode == IrReplaced)
            continue;
        resolve_instruction(list->items[index]);
        list->items[kept++] = list->items[index];
    }
    list->count = kept;
}

static void resolve_tree(Instruction *block) {
    for (Instruction *previous = block; previous->next;) {
        Instruction *const instruction = previous->next;
        if (instruction->opcode == IrReplaced) {
            previous->next = instruction->next;
            continue;
        }
        resolve_instruction(instruction);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                resolve_tree(block_at(instruction, index));
        previous = instruction;
    }
}

static void resolve_decoration_operands(Module *module, const Instruction *instruction) {
    for (const Annotation *annotation = instruction->annotations; annotation; annotation = annotation->next) {
        for (uint32_t index = first_annotation_id(annotation->opcode); index < annotation->count; index++) {
            Instruction **const operand = &module->input_ids[annotation->operands[index]];
            *operand = resolve(*operand);
        }
    }
}

static void resolve_annotations(void *module, Function *function, Instruction *instruction) {
    (void)function;
    if (instruction->flags & FLAG_DECORATED)
        resolve_decoration_operands(module, instruction);
}

void resolve_module(Module *module) {
    resolve_list(&module->preamble);
    resolve_list(&module->globals);
    resolve_list(&module->variables);
    resolve_list(&module->trailer);
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Function *const function = module->functions.items[index];
        resolve_instruction(function->definition);
        resolve_list(&function->parameters);
        resolve_list(&function->variables);
        if (function->body)
            resolve_tree(function->body);
    }
    visit_module(module, resolve_annotations, module);
}

static void prepend(Module *module, Instruction *instruction, Annotation annotation) {
    Annotation *const copy = NEW(module->context, Annotation);
    *copy = annotation;
    copy->next = instruction->annotations;
    instruction->annotations = copy;
    if (annotation.opcode != OpName && annotation.opcode != OpMemberName)
        instruction->flags |= FLAG_DECORATED;
}

void remove_decoration(Module *module, Instruction *instruction, uint32_t decoration) {
    VECTOR(const Annotation *) kept = {0};
    for (const Annotation *annotation = instruction->annotations; annotation; annotation = annotation->next)
        if (annotation->opcode != OpDecorate || annotation->operands[0] != decoration)
            PUSH(module->context, kept, annotation);
    instruction->annotations = NULL;
    instruction->flags &= ~FLAG_DECORATED;
    while (kept.count)
        prepend(module, instruction, *POP(kept));
}

void add_annotation(Module *module, Instruction *instruction, uint32_t opcode, const uint32_t *operands,
                    uint32_t count) {
    uint32_t *const copy = NEW_ARRAY(module->context, uint32_t, count);
    memcpy(copy, operands, count * sizeof(uint32_t));
    prepend(module, instruction, (Annotation){NULL, copy, (uint16_t)count, (uint16_t)opcode});
}
