/* The cost model. A branch costs a GPU about as much as several operations, and where invocations diverge it
 * runs all arms anyway. So each arm may bring ARM_BUDGET cheap operations, to be shared among the arms of a
 * ladder: six of its own, its rung's condition, and a little over. */
#include "ir/effect.h"
#include "ir/type.h"
#include "opt/if_convert/if_convert.h"

enum {
    ARM_BUDGET = 8,
    MOST_BUDGETED_ARMS = 6,
    MOST_FLATTENED_BLOCKS = 4096, /* bounds the recursion along a path */
    COST_FREE = 0,                /* renames registers, or replaces a phi */
    COST_CHEAP = 1,
    COST_DIVISION = 2,
    COST_SLOW = 4, /* a transcendental function or a matrix product */
    COST_VERY_SLOW = 16,
    COST_SPECIALIZED = 1 << 10, /* the limit when the driver will know the condition */
    COST_SAMPLE = 1 << 11,
    COST_ANY = INT32_MAX
};

static uint32_t glsl_cost(uint32_t number) {
    if (number == GlslDeterminant || number == GlslMatrixInverse)
        return COST_VERY_SLOW;
    if (number == GlslSqrt || number == GlslInverseSqrt || number == GlslExp2 || number == GlslLog2)
        return COST_DIVISION;
    const bool is_slow = (number >= GlslSin && number <= GlslLog) ||
                         (number >= GlslLength && number <= GlslRefract) || number == GlslSmoothStep;
    return is_slow ? COST_SLOW : COST_CHEAP;
}

static uint32_t opencl_cost(uint32_t number) {
    switch (number) {
    case OpenCl_ceil:
    case OpenCl_copysign:
    case OpenCl_fabs:
    case OpenCl_floor:
    case OpenCl_fma:
    case OpenCl_fmax:
    case OpenCl_fmin:
    case OpenCl_mad:
    case OpenCl_rint:
    case OpenCl_round:
    case OpenCl_trunc:
    case OpenCl_bitselect:
    case OpenCl_select: return COST_CHEAP;
    default: break;
    }
    const bool is_common = number >= OpenCl_fclamp && number <= OpenCl_sign && number != OpenCl_smoothstep;
    const bool is_integer = (number >= OpenCl_s_abs && number <= OpenCl_u_mul24) || number >= OpenCl_u_abs;
    return is_common || is_integer ? COST_CHEAP : COST_SLOW;
}

static uint32_t cost_of(const Instruction *instruction) {
    switch (instruction->opcode) {
    case OpAccessChain:
    case OpCompositeConstruct:
    case OpCompositeExtract:
    case OpCompositeInsert:
    case OpVectorShuffle:
    case OpCopyObject:
    case OpCopyLogical:
    case OpBitcast:
    case OpSelect:
    case OpSampledImage:
    case OpNop: return COST_FREE;
    case OpFDiv:
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSMod:
    case OpSRem: return COST_DIVISION;
    case OpFMod:
    case OpFRem:
    case OpMatrixTimesScalar:
    case OpMatrixTimesVector:
    case OpVectorTimesMatrix:
    case OpOuterProduct: return COST_SLOW;
    case OpMatrixTimesMatrix: return COST_VERY_SLOW;
    case OpExtInst:
        return (instruction->set == SET_GLSL ? glsl_cost : opencl_cost)(literal_at(instruction, 1));
    default: return COST_CHEAP;
    }
}

/* Sampling clamps or wraps, so it is safe at any coordinate. */
static bool is_safe_sample(uint32_t opcode) {
    return opcode == OpImageSampleExplicitLod || opcode == OpImageSampleDrefExplicitLod ||
           opcode == OpImageSampleProjExplicitLod || opcode == OpImageSampleProjDrefExplicitLod ||
           opcode == OpImageGather || opcode == OpImageDrefGather;
}

static const char *hazard_of(const Converter *converter, const Instruction *instruction) {
    const Module *const module = converter->builder.module;
    switch (instruction->effect) {
    case EFFECT_SAFE:
    case EFFECT_DEBUG: return NULL;
    case EFFECT_PURE:
        if (is_kind(instruction->opcode, KIND_DIVISION))
            return "a division in it may trap";
        return is_safe_sample(instruction->opcode) && !module->features.kernel
                   ? NULL
                   : "an access in it may be out of range";
    case EFFECT_CONVERGENT: return "it holds a convergent operation";
    case EFFECT_READS:
        return instruction->opcode == OpLoad && is_always_readable(module, value_at(instruction, 0))
                   ? NULL
                   : "an access in it may be out of range";
    case EFFECT_WRITES: return "it holds a store";
    case EFFECT_OPAQUE: return "it holds an instruction with side effects";
    default: break;
    }
    if (instruction->opcode == OpPhi)
        return is_selectable(module, instruction->type) ? NULL : "a phi's type cannot be selected";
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

static bool is_specialized(const Instruction *value, uint32_t depth) {
    if (is_global(value))
        return value->opcode != OpUndef && value->opcode != OpVariable &&
               value->opcode != OpUntypedVariableKHR;
    if (!depth || value->effect != EFFECT_SAFE || value->opcode == OpExtInst)
        return false;
    FOR_EACH_VALUE_OPERAND (index, value)
        if (!is_specialized(value_at(value, index), depth - 1))
            return false;
    return true;
}

Estimate start_estimate(const Converter *converter, uint32_t absorbed_arms) {
    enum { CONDITION_DEPTH = 3 };
    const Instruction *const region = converter->region;
    Estimate total = {.arms = 1 + absorbed_arms};
    if (literal_at(region, REGION_CONTROL) & SelectionControlFlatten)
        total.limit = COST_ANY;
    else if (region->opcode != IrScope && is_specialized(value_at(region, REGION_CONDITION), CONDITION_DEPTH))
        total.limit = COST_SPECIALIZED;
    return total;
}

static bool is_hopeless(const Estimate *total) {
    return total->objection || (total->cost > total->limit && total->cost > ARM_BUDGET * MOST_BUDGETED_ARMS);
}

void estimate(const Converter *converter, const Instruction *instruction, Estimate *total) {
    if (is_hopeless(total))
        return;
    total->objection = hazard_of(converter, instruction);
    if (instruction->effect < EFFECT_DEBUG && total->limit != COST_ANY)
        total->cost += is_safe_sample(instruction->opcode) ? COST_SAMPLE : cost_of(instruction);
    if (!is_region(instruction))
        return;
    total->blocks += block_count(instruction);
    if (total->blocks > MOST_FLATTENED_BLOCKS)
        total->objection = "it holds too many blocks";
    total->arms--;
    FOR_EACH_BLOCK (index, instruction) {
        const Instruction *const block = block_at(instruction, index);
        total->arms += !(block->flags & FLAG_JOINED);
        total->cost += case_count(block);
        for (const Instruction *inner = block->next; inner && !is_hopeless(total); inner = inner->next)
            estimate(converter, inner, total);
    }
}

const char *verdict(const Estimate *total) {
    const uint32_t budget =
        ARM_BUDGET * (total->arms < MOST_BUDGETED_ARMS ? total->arms : MOST_BUDGETED_ARMS);
    if (total->objection || total->cost <= budget || total->cost <= total->limit)
        return total->objection;
    return total->cost >= COST_SAMPLE ? "it guards a texture sample" : "its arms cost too much";
}
