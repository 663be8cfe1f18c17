/* Takes a handle from its resource again where it is used, so that no phi or composite has to carry it.
 *
 *     if (c) a = load t; b = phi(a, undefined); sample b   =>   if (c) {} sample (load t)
 *
 * The same goes for access chains, for which the writer may need a phi if they are used outside their region.
 * A phi's `link` is the one value that reaches it: NULL if none does, and the phi itself if several do. A
 * value's `number` is its block's, and that counts the blocks in order. */
#include "ir/effect.h"
#include "ir/type.h"
#include "legalize/handles.h"
#include "legalize/twins.h"

enum { MOST_DEPTH = 8 };

typedef struct {
    Module *module;
    VECTOR(bool) is_open; /* by block */
    bool has_changed;
} Reloader;

static bool is_reloaded(const Instruction *value) {
    return !is_global(value) && value->type && (holds_handle(value->type) || is_access_chain(value));
}

static Instruction *source_of(Instruction *value) {
    return value->opcode == OpUndef                       ? NULL
           : value->opcode == OpPhi && is_reloaded(value) ? value->link
                                                          : value;
}

/* Whether an instruction gives the same wherever it runs, if its operands do. */
static bool is_repeatable(Instruction *value) {
    switch (value->opcode) {
    case OpLoad:
        return value->count == 1 && storage_class(value_at(value, 0)->type) == StorageClassUniformConstant;
    case OpCompositeExtract: return value_at(value, 0)->opcode == OpLoad && is_repeatable(value_at(value, 0));
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpCopyObject:
    case OpSampledImage:
    case IMAGE_CAST:
    case OpImage: return true;
    default: return false;
    }
}

static bool same_source(Instruction *left, Instruction *right, uint32_t depth) {
    if (left == right)
        return true;
    if (!depth || !is_repeatable(left) || left->opcode != right->opcode || left->type != right->type ||
        left->count != right->count || ((left->flags ^ right->flags) & FLAG_NON_UNIFORM))
        return false;
    for (uint32_t index = 0; index < left->count; index++)
        if (is_value(left->operands[index])
                ? !same_source(value_at(left, index), value_at(right, index), depth - 1)
                : left->operands[index].bits != right->operands[index].bits)
            return false;
    return true;
}

static void forget_source(void *state, Function *function, Instruction *instruction) {
    (void)state;
    (void)function;
    instruction->number = 0;
    if (instruction->opcode == OpPhi)
        instruction->link = NULL;
}

static void meet_at_label(void *state, Function *function, Instruction *exit) {
    Reloader *const reloader = state;
    (void)function;
    if (exit->opcode != IrExit)
        return;
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, exit_label(exit)) {
        Instruction *const source = source_of(value_at(exit, place++));
        if (!is_reloaded(phi) || !source || phi->link == phi ||
            (phi->link && same_source(phi->link, source, MOST_DEPTH)))
            continue;
        phi->link = phi->link ? phi : source;
        reloader->has_changed = true;
    }
}

/* What comes through a phi need not dominate the use, and may be from an earlier trip of a loop. So then an
 * index must be global, or come earlier in the function's outermost block. */
static bool can_repeat(Instruction *value, bool is_behind_phi, uint32_t depth) {
    if (is_global(value) || value->opcode == OpVariable || value->opcode == OpFunctionParameter)
        return true;
    if (!is_reloaded(value))
        return !is_behind_phi || value->number == 1;
    is_behind_phi |= value->opcode == OpPhi;
    value = source_of(value);
    if (!value || is_global(value))
        return value;
    if (!depth || !is_repeatable(value))
        return false;
    FOR_EACH_VALUE_OPERAND (index, value)
        if (!can_repeat(value_at(value, index), is_behind_phi, depth - 1))
            return false;
    return true;
}

/* Computes a value again after `*place`, which moves on. */
static Instruction *repeat(Module *module, Instruction *value, Instruction **place) {
    value = is_reloaded(value) ? source_of(value) : value;
    if (!is_reloaded(value) || !is_repeatable(value))
        return value;
    Instruction *const copy = copy_instruction(module, value);
    if (value->opcode == OpCompositeExtract) {
        copy->opcode = OpAccessChain;
        copy->type = pointer_type(module, StorageClassUniformConstant, value->type);
        copy->operands[0] = value_at(value, 0)->operands[0];
        for (uint32_t index = 1; index < copy->count; index++)
            set_value(copy, index, unsigned_constant(module, literal_at(value, index)));
    }
    FOR_EACH_VALUE_OPERAND (index, copy)
        set_value(copy, index, repeat(module, value_at(copy, index), place));
    copy->number = (*place)->number;
    *place = insert_after(*place, copy);
    if (value->opcode == OpCompositeExtract) {
        *place = add_after(module, copy, OpLoad, value->type, (Operand[]){value_operand(copy)}, 1);
        (*place)->flags = value->flags & FLAG_NON_UNIFORM;
        (*place)->number = copy->number;
    }
    return *place;
}

static void reload_in_block(Reloader *reloader, Instruction *block) {
    const uint32_t number = block->number = reloader->is_open.count;
    PUSH(reloader->module->context, reloader->is_open, true);
    for (Instruction *previous = block, *user; (user = previous->next); previous = user) {
        for (uint32_t index = 0; is_region(user) && index < block_count(user); index++)
            reload_in_block(reloader, block_at(user, index));
        user->number = number;
        if (user->effect == EFFECT_CONTROL || user->effect == EFFECT_DEBUG)
            continue;
        FOR_EACH_VALUE_OPERAND (index, user) {
            Instruction *const value = value_at(user, index);
            if (is_reloaded(value) &&
                (value->opcode == OpPhi || value->opcode == OpCompositeExtract ||
                 !reloader->is_open.items[value->number]) &&
                can_repeat(value, false, MOST_DEPTH))
                set_value(user, index, repeat(reloader->module, value, &previous));
        }
    }
    reloader->is_open.items[number] = false;
}

void reload_handles(Module *module) {
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Function *const function = module->functions.items[index];
        if (!function->body)
            continue;
        Reloader reloader = {.module = module, .has_changed = true};
        visit_function(function, forget_source, NULL);
        while (reloader.has_changed) {
            reloader.has_changed = false;
            visit_function(function, meet_at_label, &reloader);
        }
        PUSH(module->context, reloader.is_open, true); /* for parameters and variables */
        reload_in_block(&reloader, function->body);
    }
}
