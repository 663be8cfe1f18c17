/* Whether arms may run unconditionally, and whether that pays: their work and the selects that take the
 * place of their phis must cost no more than the target's price for so many arms. A ladder's arms share one
 * budget. Arms that compute nothing are always worth it, since their phis were moves. */
#include "ir/type.h"
#include "opt/if_convert/if_convert.h"

enum {
    MOST_BUDGETED_ARMS = 6,
    MOST_FREE_TESTS = 6,
    MOST_FLATTENED_BLOCKS = 4096, /* bounds the recursion along a path */
    COST_SPECIALIZED = 1 << 10,   /* the limit when the driver will know the condition */
    COST_ANY = INT32_MAX
};

/* Sampling clamps or wraps, so it is safe at any coordinate. */
static bool is_safe_sample(uint32_t opcode) {
    return opcode == OpImageSampleExplicitLod || opcode == OpImageSampleDrefExplicitLod ||
           opcode == OpImageSampleProjExplicitLod || opcode == OpImageSampleProjDrefExplicitLod ||
           opcode == OpImageGather || opcode == OpImageDrefGather;
}

static const char *hazard_of_value(const Converter *converter, const Instruction *instruction) {
    const Module *const module = converter->builder.module;
    if (may_speculate(module, instruction))
        return NULL;
    if (is_kind(instruction->opcode, KIND_DIVISION))
        return "a division in it may trap";
    if (is_kind(instruction->opcode, KIND_CONVERSION))
        return "a conversion in it may be out of range";
    if (needs_uniform_operand(instruction))
        return "an index in it may be uniform only there";
    const bool is_safe_if_bound = instruction->opcode == OpLoad
                                      ? has_constant_address(value_at(instruction, 0)) &&
                                            is_read_only(value_at(instruction, 0)) &&
                                            is_behind_descriptor(value_at(instruction, 0))
                                      : is_safe_sample(instruction->opcode) && !module->features.kernel;
    if (!is_safe_if_bound)
        return "an access in it may be out of range";
    return is_known_bound(converter, instruction) ? NULL : "a descriptor in it may be unbound";
}

static const char *hazard_of(const Converter *converter, const Instruction *instruction) {
    switch (instruction->effect) {
    case EFFECT_SAFE:
    case EFFECT_PURE:
    case EFFECT_READS: return hazard_of_value(converter, instruction);
    case EFFECT_DEBUG: return NULL;
    case EFFECT_CONVERGENT: return "it holds a convergent operation";
    case EFFECT_WRITES: return "it holds a store";
    case EFFECT_OPAQUE: return "it holds an instruction with side effects";
    default: break;
    }
    if (instruction->opcode == OpPhi)
        return NULL;
    if (instruction->opcode == IrLoop)
        return "it holds a loop";
    if (is_region(instruction))
        return literal_at(instruction, REGION_CONTROL) & SelectionControlDontFlatten
                   ? "it holds a branch marked DontFlatten"
                   : NULL;
    const bool stays_inside =
        instruction->opcode == IrExit && exit_label(instruction)->number >= converter->region->number;
    return stays_inside ? NULL : "an arm leaves it";
}

/* A scope has no condition of its own, so it varies as the first branch in it. */
static Variation choice_variation(const Converter *converter, const Instruction *region) {
    while (region && (region->opcode == IrScope || !is_region(region)))
        region = region->opcode == IrScope ? block_at(region, 0)->next : region->next;
    if (!region || region->opcode == IrLoop)
        return VARYING;
    const Variation variation = branch_variation(&converter->optimizer->analyses.uniformity, region);
    return variation == SAME_ALWAYS && region != converter->region ? SAME_IN_DISPATCH : variation;
}

Estimate start_estimate(const Converter *converter, uint32_t absorbed_arms) {
    const Costs *const costs = costs_of(converter->optimizer);
    const Variation variation = choice_variation(converter, converter->region);
    Estimate total = {.arms = 1 + absorbed_arms, .is_uniform = variation != VARYING};
    total.arm_price = total.is_uniform ? costs->uniform_arm : costs->divergent_arm;
    if (literal_at(converter->region, REGION_CONTROL) & SelectionControlFlatten)
        total.limit = COST_ANY;
    else if (variation == SAME_ALWAYS)
        total.limit = COST_SPECIALIZED;
    return total;
}

/* The search for hazards stops here, so this must imply a verdict against. */
static bool is_hopeless(const Estimate *total) {
    return total->objection || (total->computes && total->work > total->limit &&
                                total->work > total->arm_price * MOST_BUDGETED_ARMS + total->tests);
}

static uint32_t add_up(uint32_t sum, uint64_t more) {
    return sum + more < COST_ANY ? (uint32_t)(sum + more) : COST_ANY;
}

void estimate_phis(const Converter *converter, const Instruction *label, Estimate *total) {
    uint32_t edges = 0;
    FOR_EACH_EDGE (exit, label)
        edges++;
    FOR_EACH_PHI (phi, label) {
        if (!total->objection && !is_selectable(converter->builder.module, phi->type))
            total->objection = "a phi's type cannot be selected";
        if (total->objection || !edges)
            return;
        const uint64_t each = cost_of_select(costs_of(converter->optimizer), phi->type);
        total->selects = add_up(total->selects, each * (edges - 1));
    }
}

/* A few conditions come free: drivers turn the branches of && and || into them anyway. */
static void add_work(Estimate *total, uint32_t cost, bool is_test) {
    total->work = add_up(total->work, cost);
    if (is_test && total->tests + cost <= MOST_FREE_TESTS)
        total->tests += cost;
}

void estimate(const Converter *converter, const Instruction *instruction, Estimate *total) {
    if (is_hopeless(total))
        return;
    /* Only Flatten runs a sample, so elsewhere its cost is the reason to give. */
    const bool is_too_dear = is_safe_sample(instruction->opcode) && total->limit != COST_ANY;
    total->objection = is_too_dear ? "it guards a texture sample" : hazard_of(converter, instruction);
    if (instruction->effect < EFFECT_DEBUG && !total->objection) {
        const uint32_t cost = cost_of(costs_of(converter->optimizer), instruction);
        total->computes |= cost != 0;
        if (instruction->opcode == OpSelect)
            total->selects = add_up(total->selects, cost);
        else
            add_work(total, cost, instruction->type && instruction->type->opcode == OpTypeBool);
    }
    if (!is_region(instruction))
        return;
    total->blocks += block_count(instruction);
    if (total->blocks > MOST_FLATTENED_BLOCKS)
        total->objection = "it holds too many blocks";
    total->arms--;
    total->computes |= instruction != converter->region;
    estimate_phis(converter, instruction, total);
    FOR_EACH_BLOCK (index, instruction) {
        const Instruction *const block = block_at(instruction, index);
        total->arms += !(block->flags & FLAG_JOINED);
        add_work(total, case_count(block), true);
        estimate_phis(converter, block, total);
        for (const Instruction *inner = block->next; inner && !is_hopeless(total); inner = inner->next)
            estimate(converter, inner, total);
    }
}

const char *verdict(const Estimate *total) {
    const uint64_t budget =
        total->tests +
        total->arm_price * (total->arms < MOST_BUDGETED_ARMS ? total->arms : MOST_BUDGETED_ARMS);
    const uint64_t cost = (uint64_t)total->work + total->selects;
    if (total->objection || !total->computes || cost <= budget ||
        (total->limit && total->work <= total->limit))
        return total->objection;
    return total->is_uniform ? "its condition is uniform" : "its arms cost too much";
}
