/* Front ends write no phi of a struct or an array, and translators to other languages fail on one.
 *
 *     exit(s) ... r = phi   =>   exit(s.a, s.b) ... a = phi; b = phi; r = {a, b}
 *
 * A phi and its arguments have one type, so each is taken apart without a look at the other. */
#include "ir/split_phis.h"

#include "ir/decorations.h"
#include "ir/effect.h"
#include "ir/tree.h"

typedef struct {
    Module *module;
    Operands leaves;
} Splitter;

/* Puts an instruction after `*place`, which moves on to it. */
static Instruction *add(Module *module, Instruction **place, Instruction *instruction,
                        const Instruction *model) {
    instruction->effect = (uint8_t)effect_of(module, instruction);
    instruction->location = model->location;
    set_mode(instruction, mode_of_memory(module));
    return *place = insert_after(*place, instruction);
}

static uint16_t precision_of(const Module *module, const Instruction *whole, uint32_t index) {
    return (whole->flags & FLAGS_PASSED_ON) | precision_of_member(module, whole->type, index);
}

static Instruction *member_of(Module *module, Instruction **place, const Instruction *whole, uint32_t index) {
    if (whole->opcode == OpCompositeConstruct)
        return value_at(whole, index);
    Instruction *const known = is_global(whole) ? constant_member(module, whole, index) : NULL;
    if (known)
        return known;
    Instruction *const extract =
        new_instruction(module, OpCompositeExtract, member_type(whole->type, index), 2);
    set_value(extract, 0, whole);
    extract->operands[1] = literal_operand(index);
    extract->flags = precision_of(module, whole, index);
    return add(module, place, extract, *place);
}

static void list_leaves(Splitter *splitter, Instruction **place, const Instruction *value) {
    if (!is_aggregate(value->type))
        PUSH(splitter->module->context, splitter->leaves, value_operand(value));
    for (uint32_t index = 0; is_aggregate(value->type) && index < member_count(value->type); index++)
        list_leaves(splitter, place, member_of(splitter->module, place, value, index));
}

/* What takes the arguments apart goes after `*place`. */
static void split_arguments(Splitter *splitter, Instruction **place, Instruction *exit) {
    splitter->leaves.count = 0;
    for (uint32_t index = FIRST_ARGUMENT; index < exit->count; index++) {
        if (is_joined_by_members(splitter->module, value_at(exit, index)->type))
            list_leaves(splitter, place, value_at(exit, index));
        else
            PUSH(splitter->module->context, splitter->leaves, exit->operands[index]);
    }
    make_room_for_arguments(splitter->module, exit, splitter->leaves.count);
    for (uint32_t index = 0; index < splitter->leaves.count; index++)
        exit->operands[exit->count++] = splitter->leaves.items[index];
}

/* Turns a phi into a construct of new phis, which go after `*phis`. The constructs go after `*constructs`. */
static void split_phi(Module *module, Instruction **phis, Instruction **constructs, Instruction *phi) {
    const uint32_t count = member_count(phi->type);
    Operand *const members = new_operands(module, count);
    for (uint32_t index = 0; index < count; index++) {
        Instruction *const member = new_instruction(module, OpPhi, member_type(phi->type, index), 0);
        member->flags = precision_of(module, phi, index);
        members[index] = value_operand(member);
        if (is_aggregate(member->type))
            split_phi(module, phis, constructs, member);
        else
            add(module, phis, member, phi);
    }
    phi->opcode = OpCompositeConstruct;
    phi->operands = members;
    phi->count = (uint16_t)count;
    add(module, constructs, phi, phi);
}

static void split_label(Module *module, Instruction *label) {
    Instruction head = {0};
    Instruction *constructs = &head;
    Instruction *phis = label;
    for (Instruction *phi; (phi = phis->next) && phi->opcode == OpPhi;) {
        if (is_joined_by_members(module, phi->type)) {
            phis->next = phi->next;
            split_phi(module, &phis, &constructs, phi);
        } else {
            phis = phi;
        }
    }
    constructs->next = phis->next;
    phis->next = head.next;
}

/* An arm that is only an exit stays so: what it needs is computed ahead of its region. */
static void split_block(Splitter *splitter, Instruction *block) {
    split_label(splitter->module, block);
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        if (instruction->opcode == IrExit)
            split_arguments(splitter, &previous, instruction);
        if (!is_region(instruction))
            continue;
        FOR_EACH_BLOCK (index, instruction) {
            Instruction *const inner = block_at(instruction, index);
            if (!(inner->flags & FLAG_JOINED) && lone_exit(inner))
                split_arguments(splitter, &previous, lone_exit(inner));
            else
                split_block(splitter, inner);
        }
        split_label(splitter->module, instruction);
    }
}

void split_phis(Module *module, Function *function) {
    split_block(&(Splitter){.module = module}, function->body);
}
