#include "ir/tree.h"

void clear_edges(Instruction *region) {
    region->link = NULL;
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->link = NULL;
}

void chain_edges(Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == IrExit) {
            add_edge(instruction);
        } else if (is_region(instruction)) {
            clear_edges(instruction);
            FOR_EACH_BLOCK (index, instruction)
                chain_edges(block_at(instruction, index));
        }
    }
}

Instruction *new_block(Module *module, uint32_t flags) {
    Instruction *const block = new_instruction(module, IrBlock, NULL, 0);
    block->flags = (uint16_t)flags;
    return block;
}

Instruction *new_region(Module *module, uint32_t opcode, const Instruction *condition, uint32_t control,
                        uint32_t count) {
    Instruction *const region = new_instruction(module, opcode, NULL, FIRST_BLOCK + count);
    region->operands[REGION_CONDITION] = condition ? value_operand(condition) : literal_operand(0);
    region->operands[REGION_CONTROL] = literal_operand(control);
    for (uint32_t index = 0; index < count; index++) {
        const bool joined = opcode == IrLoop && index != LOOP_ENTRY;
        set_value(region, FIRST_BLOCK + index, new_block(module, joined ? FLAG_JOINED : 0));
    }
    return region;
}

Instruction *new_exit(Module *module, const Instruction *label, uint32_t argument_count) {
    Instruction *const exit = new_instruction(module, IrExit, NULL, FIRST_ARGUMENT + argument_count);
    set_value(exit, EXIT_LABEL, label);
    return exit;
}

void make_room_for_arguments(Module *module, Instruction *exit, uint32_t count) {
    const Operand label = exit->operands[EXIT_LABEL];
    if (exit->count < FIRST_ARGUMENT + count)
        exit->operands = new_operands(module, FIRST_ARGUMENT + count);
    exit->operands[EXIT_LABEL] = label;
    exit->count = FIRST_ARGUMENT;
}

Operand *extend_arguments(Module *module, Instruction *exit, uint32_t count) {
    Operand *const operands = new_operands(module, exit->count + count);
    exit->operands = memcpy(operands, exit->operands, exit->count * sizeof(Operand));
    exit->count = (uint16_t)(exit->count + count);
    return operands + exit->count - count;
}

uint32_t count_phis(const Instruction *label) {
    uint32_t count = 0;
    FOR_EACH_PHI (phi, label)
        count++;
    return count;
}

Instruction *new_guard(Module *module, const Instruction *condition, bool when, Instruction *exit) {
    Instruction *const guard = new_region(module, IrIf, condition, 0, 2);
    block_at(guard, when ? IF_THEN : IF_ELSE)->next = exit;
    block_at(guard, when ? IF_ELSE : IF_THEN)->next = new_exit(module, guard, 0);
    return guard;
}

uint32_t chosen_block(const Instruction *region, uint64_t condition) {
    if (region->opcode == IrIf)
        return condition ? IF_THEN : IF_ELSE;
    uint32_t chosen = 0;
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        chosen = block->flags & FLAG_DEFAULT ? index : chosen;
        for (uint32_t number = 0; number < case_count(block); number++)
            if (case_at(block, number) == condition)
                return index;
    }
    return chosen;
}

Instruction *last_phi(Instruction *label) {
    while (label->next && label->next->opcode == OpPhi)
        label = label->next;
    return label;
}

Instruction *last_instruction(Instruction *instruction) {
    while (instruction->next)
        instruction = instruction->next;
    return instruction;
}

Instruction *lone_exit(const Instruction *block) {
    Instruction *instruction = block->next;
    while (instruction && instruction->effect == EFFECT_DEBUG)
        instruction = instruction->next;
    return instruction && instruction->opcode == IrExit ? instruction : NULL;
}

Instruction *guard_arm(Instruction *region) {
    if (region->opcode != IrIf || literal_at(region, REGION_CONTROL) != 0)
        return NULL;
    for (uint32_t side = IF_THEN; side <= IF_ELSE; side++) {
        const Instruction *const exit = lone_exit(block_at(region, side));
        if (!exit || exit_label(exit) == region)
            continue;
        /* The other arm runs on into what follows the if, so only its end may exit to it. */
        const Instruction *const edge = region->link;
        if (!edge || (!edge->link && last_instruction(block_at(region, !side)) == edge))
            return block_at(region, side);
    }
    return NULL;
}

static Instruction *final_exit_to(Instruction *block, const Instruction *label) {
    Instruction *const last = last_instruction(block);
    if (last->opcode != IrIf)
        return is_exit_to(last, label) ? last : NULL;
    Instruction *const exit = final_exit_to(block_at(last, IF_THEN), label);
    return exit ? exit : final_exit_to(block_at(last, IF_ELSE), label);
}

Instruction *back_edge(const Instruction *loop) {
    return final_exit_to(block_at(loop, LOOP_CONTINUING), block_at(loop, LOOP_BODY));
}

void resolve_block(Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        resolve_operands(instruction);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                resolve_block(block_at(instruction, index));
    }
}
