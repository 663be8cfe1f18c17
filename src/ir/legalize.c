/* The tree lets an exit leave any number of regions; SPIR-V does not. A branch may leave ifs for a switch or
 * loop, and switches for a loop, but nothing else. An exit that goes further stops at the region in its way,
 * and a flag takes it on from there:
 *
 *     scope { loop { ... exit scope(x) ... } }
 *     scope { loop { ... exit loop(true, x) ... } flag, y = phi; if (flag) exit scope(y); } */
#include "ir/constant.h"
#include "ir/decorations.h"
#include "ir/split_phis.h"
#include "ir/translatable.h"
#include "ir/tree.h"
#include "ir/type.h"
#include "ir/writer.h"

typedef enum { TO_IF_OR_CASE, TO_SWITCH, TO_LOOP, TO_NOTHING } Reach;

/* The `number` of a label is the Reach of an exit to it. */
typedef struct {
    Module *module;
    Instructions exits; /* whose labels are still open */
    bool may_change;
    bool is_legal;
    bool has_aggregate_phis;
    bool may_be_untranslatable;
} Legalizer;

/* The least Reach that an exit needs to pass out through a region. */
static Reach reach_needed(Instruction *region) {
    switch (region->opcode) {
    case IrIf: return guard_arm(region) ? TO_IF_OR_CASE : TO_SWITCH;
    case IrLoop: return TO_NOTHING;
    default: return TO_LOOP;
    }
}

/* What an exit passes for a phi that is not its own: a flag must be false, and any other value goes unread.
 */
static Operand filler(Legalizer *legalizer, const Instruction *phi) {
    legalizer->is_legal &= is_plain(phi->type);
    return value_operand(phi->type->opcode == OpTypeBool ? bool_constant(legalizer->module, false)
                                                         : undefined_value(legalizer->module, phi->type));
}

/* Aims an exit at `region`, whose phis after `last_old_phi` take the flag, if there is one, and its
 * arguments. */
static void redirect(Legalizer *legalizer, Instruction *exit, Instruction *region,
                     const Instruction *last_old_phi, bool has_flag) {
    const Instruction original = *exit;
    exit->operands = new_exit(legalizer->module, region, count_phis(region))->operands;
    exit->count = FIRST_ARGUMENT;
    for (const Instruction *phi = region; phi != last_old_phi;)
        exit->operands[exit->count++] = filler(legalizer, phi = phi->next);
    if (has_flag)
        set_value(exit, exit->count++, bool_constant(legalizer->module, true));
    for (uint32_t argument = FIRST_ARGUMENT; argument < original.count; argument++)
        exit->operands[exit->count++] = original.operands[argument];
    add_edge(exit);
}

/* Stops the exits to `label`, from number `first` on, at `region`. One exit after it takes their place. */
static void stop_at(Legalizer *legalizer, Instruction *region, Instruction *label, uint32_t first) {
    Module *const module = legalizer->module;
    Instruction *const last_old_phi = last_phi(region);
    Instruction *const flag =
        region->link ? insert_after(last_old_phi, new_instruction(module, OpPhi, bool_type(module), 0))
                     : NULL;
    Instruction *const onward = new_exit(module, label, count_phis(label));
    Instruction *last = flag ? flag : last_old_phi;
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, label) {
        last = insert_after(last, new_instruction(module, OpPhi, phi->type, 0));
        last->flags = phi->flags & FLAGS_PASSED_ON;
        set_mode(last, mode_of(module, phi));
        set_value(onward, place++, last);
    }
    FOR_EACH_EDGE (exit, region) {
        Operand *argument = extend_arguments(module, exit, 1U + onward->count - FIRST_ARGUMENT);
        FOR_EACH_PHI (phi, last_old_phi)
            *argument++ = filler(legalizer, phi);
    }
    uint32_t kept = first;
    for (uint32_t index = first; index < legalizer->exits.count; index++) {
        Instruction *const exit = legalizer->exits.items[index];
        if (exit_label(exit) == label)
            redirect(legalizer, exit, region, last_old_phi, flag);
        else
            legalizer->exits.items[kept++] = exit;
    }
    legalizer->exits.count = kept;
    /* The caller's walk along the list comes to this next. */
    insert_after(last, flag ? new_guard(module, flag, true, onward) : onward);
}

static void legalize_block(Legalizer *legalizer, const Instruction *block);

static NEVER_INLINE void legalize_region(Legalizer *legalizer, Instruction *region) {
    const uint32_t first = legalizer->exits.count;
    clear_edges(region);
    region->number = region->opcode == IrLoop ? TO_LOOP : region->opcode == IrIf ? TO_IF_OR_CASE : TO_SWITCH;
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->number = region->opcode == IrLoop ? TO_LOOP : TO_IF_OR_CASE;
    FOR_EACH_BLOCK (index, region)
        legalize_block(legalizer, block_at(region, index));

    region->flags |= FLAG_MARKED;
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->flags |= FLAG_MARKED;
    uint32_t kept = first;
    for (uint32_t index = first; index < legalizer->exits.count; index++) {
        Instruction *const exit = legalizer->exits.items[index];
        if (exit_label(exit)->flags & FLAG_MARKED)
            add_edge(exit);
        else
            legalizer->exits.items[kept++] = exit;
    }
    legalizer->exits.count = kept;
    region->flags &= ~FLAG_MARKED;
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->flags &= ~FLAG_MARKED;

    if (kept == first || !legalizer->module->features.structured)
        return;
    const Reach needed = reach_needed(region);
    for (uint32_t index = first; index < legalizer->exits.count;) {
        Instruction *const label = exit_label(legalizer->exits.items[index]);
        if (label->number < needed && legalizer->may_change) {
            stop_at(legalizer, region, label, index);
        } else {
            legalizer->is_legal &= label->number >= needed;
            index++;
        }
    }
}

static void note_exit(Legalizer *legalizer, Instruction *exit) {
    PUSH(legalizer->module->context, legalizer->exits, exit);
    for (uint32_t index = FIRST_ARGUMENT; index < exit->count; index++) {
        Instruction *const argument = value_at(exit, index);
        if (has_shape(argument->type))
            continue;
        legalizer->has_aggregate_phis |= is_joined_by_members(legalizer->module, argument->type);
        if (is_written_with_users(argument))
            argument->flags |= FLAG_MARKED;
    }
}

static void legalize_block(Legalizer *legalizer, const Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == IrExit)
            note_exit(legalizer, instruction);
        else if (is_region(instruction))
            legalize_region(legalizer, instruction);
        else if (may_be_untranslatable(instruction))
            legalizer->may_be_untranslatable = true;
    }
}

bool legalize(Module *module, Function *function) {
    Legalizer legalizer = {.module = module, .is_legal = true};
    legalize_block(&legalizer, function->body);
    if (!legalizer.is_legal) {
        close_regions(module, function);
        legalizer.may_change = legalizer.is_legal = true;
        legalize_block(&legalizer, function->body);
    }
    if (legalizer.is_legal && legalizer.has_aggregate_phis) {
        split_phis(module, function);
        legalize_block(&legalizer, function->body);
    }
    if (legalizer.is_legal && module->features.structured &&
        (legalizer.may_be_untranslatable || module->features.has_undefined_pointers))
        make_translatable(module, function);
    return legalizer.is_legal;
}
