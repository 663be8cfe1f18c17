#include "edit/cursor.h"

#include "edit/preamble.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { MOST_LISTED_VALUES = 8 };

Cursor cursor_after(Module *module, Instruction *value) {
    return (Cursor){module, value->opcode == OpPhi ? last_phi(value) : value, value->location, 0};
}

static void rewrite_block(Module *module, Instruction *block, Rewriter *rewriter, void *state) {
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        rewriter(state, &(Cursor){module, previous, instruction->location, 0}, instruction);
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
            rewrite_block(module, block_at(instruction, index), rewriter, state);
    }
}

void rewrite_module(Module *module, Rewriter *rewriter, void *state) {
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->body)
            rewrite_block(module, module->functions.items[index]->body, rewriter, state);
    resolve_module(module);
}

Instruction *put_instruction(Cursor *at, Instruction *instruction) {
    instruction->effect = (uint8_t)effect_of(at->module, instruction);
    return at->place = insert_after(at->place, instruction);
}

static Instruction *draft(const Cursor *at, uint32_t opcode, Instruction *type, const Operand *operands,
                          uint32_t count) {
    Instruction *const instruction = new_instruction(at->module, opcode, type, count);
    for (uint32_t index = 0; index < count; index++)
        instruction->operands[index] = operands[index];
    instruction->location = at->location;
    instruction->flags = type ? at->flags : 0;
    return instruction;
}

Instruction *put_operands(Cursor *at, uint32_t opcode, Instruction *type, const Operand *operands,
                          uint32_t count) {
    return put_instruction(at, draft(at, opcode, type, operands, count));
}

static uint32_t list_values(const Instruction *const *values, Operand *operands) {
    uint32_t count = 0;
    for (; values[count]; count++)
        operands[count] = value_operand(values[count]);
    return count;
}

Instruction *put_values(Cursor *at, uint32_t opcode, Instruction *type, const Instruction *const *values) {
    Operand operands[MOST_LISTED_VALUES];
    const uint32_t count = list_values(values, operands);
    return put_operands(at, opcode, type, operands, count);
}

Instruction *put_glsl(Cursor *at, uint32_t number, Instruction *type, const Instruction *const *values) {
    Operand operands[FIRST_EXTENDED_ARGUMENT + MOST_LISTED_VALUES] = {value_operand(glsl_import(at->module)),
                                                                      literal_operand(number)};
    const uint32_t count = FIRST_EXTENDED_ARGUMENT + list_values(values, operands + FIRST_EXTENDED_ARGUMENT);
    Instruction *const call = draft(at, OpExtInst, type, operands, count);
    call->set = SET_GLSL;
    return put_instruction(at, call);
}

Instruction *put_load(Cursor *at, const Instruction *pointer) {
    return PUT(at, OpLoad, pointee(pointer->type), pointer);
}

Instruction *put_extract(Cursor *at, const Instruction *composite, uint32_t index) {
    return put_operands(at, OpCompositeExtract, member_type(composite->type, index),
                        (Operand[]){value_operand(composite), literal_operand(index)}, 2);
}

void put_copy_as_accesses(Cursor *at, Instruction *copy) {
    if (copy->count != 2)
        return;
    at->flags = value_at(copy, 1)->flags & FLAG_NON_UNIFORM;
    PUT(at, OpStore, NULL, value_at(copy, 0), put_load(at, value_at(copy, 1)));
    replace(copy, NULL);
}

Instruction *put_select(Cursor *at, const Instruction *condition, const Instruction *then,
                        const Instruction *otherwise) {
    const uint32_t count = lane_count(then->type);
    if (count > 1) {
        Operand *const lanes = new_operands(at->module, count);
        for (uint32_t index = 0; index < count; index++)
            lanes[index] = value_operand(condition);
        condition = put_operands(at, OpCompositeConstruct, vector_type(at->module, condition->type, count),
                                 lanes, count);
    }
    return PUT(at, OpSelect, then->type, condition, then, otherwise);
}

Instruction *resized_type(Module *module, Instruction *type, uint32_t width) {
    if (!member_count(type))
        return number_type(module, type, width);
    const Instruction *const member = resized_type(module, member_type(type, 0), width);
    return derived_type(module, type, member);
}

Instruction *put_resized(Cursor *at, Instruction *value, uint32_t width) {
    Instruction *const type = resized_type(at->module, value->type, width);
    if (type == value->type)
        return value;
    if (type->opcode != OpTypeMatrix) {
        const Instruction *const lane = lane_type(type);
        return PUT(at, lane->opcode == OpTypeFloat ? OpFConvert : OpSConvert, type, value);
    }
    Operand *const columns = new_operands(at->module, member_count(type));
    for (uint32_t index = 0; index < member_count(type); index++)
        columns[index] = value_operand(put_resized(at, put_extract(at, value, index), width));
    return put_operands(at, OpCompositeConstruct, type, columns, member_count(type));
}
