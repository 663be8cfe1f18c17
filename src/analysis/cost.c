#include "analysis/cost.h"

#include "ir/type.h"

enum { MOST_COMPONENTS = 1 << 16 };

/* Booleans are masks, on a unit of their own. A uniform branch is one jump there. A divergent one is a few
 * operations on masks, and pays for them whenever a wave skips an arm. A select counts twice: an arm's work
 * is wasted only where a wave would have skipped it, but an arm under a mask needs no select at all. */
const Costs gpu_costs = {.work = {[WORK_SIMPLE] = 1,
                                  [WORK_SELECT] = 2,
                                  [WORK_MULTIPLY] = 2,
                                  [WORK_RECIPROCAL] = 4,
                                  [WORK_DIVIDE] = 6,
                                  [WORK_ACCESS] = 1,
                                  [WORK_SAMPLE] = COST_OF_SAMPLE},
                         .divergent_arm = 4,
                         .uniform_arm = 0};

uint32_t component_count(const Instruction *type) {
    if (type->opcode != OpTypeStruct && !member_count(type))
        return 1;
    uint64_t count = 0;
    if (type->opcode != OpTypeStruct)
        count = (uint64_t)member_count(type) * component_count(value_at(type, 0));
    else if (count_leaves(type, MOST_LEAVES) > MOST_LEAVES)
        return MOST_COMPONENTS;
    for (uint32_t index = 0; type->opcode == OpTypeStruct && index < type->count; index++)
        count += component_count(value_at(type, index));
    return count < MOST_COMPONENTS ? (uint32_t)count : MOST_COMPONENTS;
}

uint32_t cost_of_select(const Costs *costs, Instruction *type) {
    return component_count(type) *
           costs->work[lane_type(type)->opcode == OpTypeBool ? WORK_LOGIC : WORK_SELECT];
}

/* A function of an extended set, in simple operations and in reciprocals or their like. */
typedef struct {
    uint8_t simple; /* for each component of its first argument */
    uint8_t slow;   /* likewise */
    uint8_t slow_once;
} Recipe;

static Recipe glsl_recipe(uint32_t number) {
    // clang-format off
    static const Recipe recipes[] = {
        [GlslFSign] = {2, 0, 0}, [GlslSSign] = {2, 0, 0},
        [GlslFClamp] = {2, 0, 0}, [GlslUClamp] = {2, 0, 0}, [GlslSClamp] = {2, 0, 0},
        [GlslFMix] = {2, 0, 0}, [GlslStep] = {2, 0, 0}, [GlslCross] = {2, 0, 0},
        [GlslFaceForward] = {2, 0, 0}, [GlslReflect] = {2, 0, 0},
        [GlslSqrt] = {0, 1, 0}, [GlslInverseSqrt] = {0, 1, 0},
        [GlslExp2] = {0, 1, 0}, [GlslLog2] = {0, 1, 0},
        [GlslSin] = {1, 1, 0}, [GlslCos] = {1, 1, 0}, [GlslExp] = {1, 1, 0}, [GlslLog] = {1, 1, 0},
        [GlslPow] = {1, 2, 0}, [GlslTan] = {2, 3, 0}, [GlslSmoothStep] = {6, 1, 0},
        [GlslSinh] = {4, 2, 0}, [GlslCosh] = {4, 2, 0}, [GlslTanh] = {6, 3, 0},
        [GlslAsinh] = {4, 2, 0}, [GlslAcosh] = {4, 2, 0}, [GlslAtanh] = {4, 2, 0},
        [GlslAsin] = {10, 1, 0}, [GlslAcos] = {10, 1, 0},
        [GlslAtan] = {14, 1, 0}, [GlslAtan2] = {20, 2, 0},
        [GlslLength] = {1, 0, 1}, [GlslDistance] = {2, 0, 1}, [GlslNormalize] = {2, 0, 1},
        [GlslRefract] = {5, 0, 1}, [GlslDeterminant] = {2, 0, 0}, [GlslMatrixInverse] = {6, 0, 1}};
    // clang-format on
    const bool is_listed = number < COUNT_OF(recipes) && (recipes[number].simple || recipes[number].slow);
    return is_listed ? recipes[number] : (Recipe){.simple = 1};
}

/* OpenCL's mathematical functions are precise, and so long. */
static Recipe opencl_recipe(uint32_t number) {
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
    case OpenCl_select: return (Recipe){.simple = 1};
    default: break;
    }
    const bool is_common = number >= OpenCl_fclamp && number <= OpenCl_sign && number != OpenCl_smoothstep;
    const bool is_integer = (number >= OpenCl_s_abs && number <= OpenCl_u_mul24) || number >= OpenCl_u_abs;
    return is_common || is_integer ? (Recipe){.simple = 1} : (Recipe){.simple = 8, .slow = 1};
}

static uint32_t cost_of_extended(const Costs *costs, const Instruction *call) {
    const Recipe recipe = (call->set == SET_GLSL ? glsl_recipe : opencl_recipe)(literal_at(call, 1));
    const bool has_argument = call->count > FIRST_EXTENDED_ARGUMENT &&
                              is_value(call->operands[FIRST_EXTENDED_ARGUMENT]) &&
                              value_at(call, FIRST_EXTENDED_ARGUMENT)->type;
    const uint32_t components =
        component_count((has_argument ? value_at(call, FIRST_EXTENDED_ARGUMENT) : call)->type);
    return components * recipe.simple * costs->work[WORK_SIMPLE] +
           (components * recipe.slow + recipe.slow_once) * costs->work[WORK_RECIPROCAL];
}

/* How many products are summed for each component of the result. */
static uint32_t terms_of(const Instruction *product) {
    return product->opcode == OpOuterProduct ? 1 : member_count(value_at(product, 0)->type);
}

uint32_t cost_of(const Costs *costs, const Instruction *instruction) {
    if (instruction->opcode == OpExtInst)
        return cost_of_extended(costs, instruction);
    if (instruction->opcode == OpSelect)
        return cost_of_select(costs, instruction->type);
    const OpcodeRow row = opcode_row(instruction->opcode);
    const uint32_t each = costs->work[row.work];
    if (!each || !instruction->type || row.work == WORK_SAMPLE)
        return instruction->type ? each : 0;
    if (instruction->opcode == OpLoad && is_kind(instruction->type->opcode, KIND_HANDLE_TYPE))
        return 0;
    return each * component_count(instruction->type) * (row.kind == KIND_PRODUCT ? terms_of(instruction) : 1);
}
