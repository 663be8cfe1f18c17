/* fold: evaluates an instruction whose operands are constants, and otherwise hands it to its family's rules.
 *
 *     a = 2 + 3
 *     b = x * 1     =>   use x + 5
 *     use b + a
 *
 * An instruction with a decoration that could change its result, or that its users rely on, is left alone. */
#include "opt/fold/fold.h"

#include <math.h>

#include "ir/effect.h"

/* Rules recur along chains of operands. This keeps a long chain from exhausting the stack. */
enum { MOST_RULE_DEPTH = 32 };

static const uint32_t *fast_math_mode(const Instruction *instruction) {
    return instruction->flags & FLAG_DECORATED ? find_decoration(instruction, DecorationFPFastMathMode)
                                               : NULL;
}

FloatFreedom float_freedom(const Optimizer *optimizer, const Instruction *instruction) {
    const spry_float_mode mode = optimizer->settings->float_mode;
    const Features *const features = &optimizer->module->features;
    if (mode == SPRY_FLOAT_STRICT || features->exact_floats || (instruction->flags & FLAG_NO_CONTRACTION))
        return FLOATS_EXACT;
    const uint32_t *const allowed = fast_math_mode(instruction);
    const uint32_t finite = FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ;
    if (allowed && !(*allowed & FPFastMathModeFast) && (*allowed & finite) != finite)
        return FLOATS_EXACT;
    if (mode == SPRY_FLOAT_FAST)
        return FLOATS_REASSOCIATE;
    return features->kernel && !allowed ? FLOATS_EXACT : FLOATS_IDENTITIES;
}

static bool has_binding_decoration(const Optimizer *optimizer, const Instruction *instruction) {
    if (!(instruction->flags & FLAG_DECORATED) || instruction->annotations == &strictest_mode)
        return false;
    /* What a rule builds lacks the fast-math mode. That is stricter in a kernel, but may be laxer in a
     * shader. */
    for (const Annotation *annotation = instruction->annotations; annotation; annotation = annotation->next)
        if (annotation->opcode != OpName && annotation->operands[0] != DecorationFPFastMathMode)
            return true;
    return !optimizer->module->features.kernel;
}

bool evaluate_instruction(const Optimizer *optimizer, const Instruction *instruction, const Datum *operands,
                          Datum *result) {
    if (!shape_of(instruction->type, &result->shape) || has_binding_decoration(optimizer, instruction))
        return false;
    const Exactness exactness = optimizer->module->features.custom_floats               ? EVALUATE_NO_FLOATS
                                : float_freedom(optimizer, instruction) == FLOATS_EXACT ? EVALUATE_EXACT
                                                                                        : EVALUATE_ANY;
    const uint32_t count = instruction->count - first_argument(instruction);
    if (instruction->opcode != OpExtInst)
        return evaluate_core(instruction->opcode, operands, count, exactness, result);
    return instruction->set == SET_GLSL &&
           evaluate_glsl(literal_at(instruction, 1), operands, count, exactness, result);
}

static bool is_finite(const Datum *datum) {
    const uint32_t count =
        datum->shape.kind == SCALAR_FLOAT ? (uint32_t)datum->shape.rows * datum->shape.columns : 0;
    for (uint32_t lane = 0; lane < count; lane++)
        if (!isfinite(float_from_bits(datum->lanes[lane], datum->shape.width)))
            return false;
    return true;
}

/* WGSL has no literal for an infinity or a NaN, so a shader gets none that it lacked. */
static bool is_new_special(const Module *module, const Datum *result, const Datum *arguments,
                           uint32_t count) {
    if (module->features.kernel || is_finite(result))
        return false;
    for (uint32_t index = 0; index < count; index++)
        if (!is_finite(&arguments[index]))
            return false;
    return true;
}

Instruction *fold_to_constant(Optimizer *optimizer, const Instruction *instruction, const Operand *operands) {
    const uint32_t count = instruction->count - first_argument(instruction);
    if (count == 0 || count > MOST_ARGUMENTS)
        return NULL;
    for (uint32_t index = 0; index < count; index++)
        if (!is_value(operands[index]) || !is_constant(as_value(operands[index])))
            return NULL;
    Datum arguments[MOST_ARGUMENTS];
    Datum result;
    for (uint32_t index = 0; index < count; index++)
        if (!constant_datum(as_value(operands[index]), &arguments[index]))
            return NULL;
    if (!evaluate_instruction(optimizer, instruction, arguments, &result) ||
        is_new_special(optimizer->module, &result, arguments, count))
        return NULL;
    return datum_constant(optimizer->module, instruction->type, result.lanes);
}

/* chain(chain(base, a), b) => chain(base, a, b), which lets pointers be compared by their operands. */
static Instruction *fold_access_chain(Builder *builder, Instruction *chain) {
    Instruction *const inner = value_at(chain, 0);
    if (chain->count == 1)
        return inner->type == chain->type ? inner : NULL;
    enum { MOST_INDICES = 32 };
    if (!is_plainly(inner, chain->opcode) || inner->count + chain->count > MOST_INDICES)
        return NULL;
    Operand operands[MOST_INDICES];
    memcpy(operands, inner->operands, inner->count * sizeof(Operand));
    memcpy(operands + inner->count, chain->operands + 1, (chain->count - 1U) * sizeof(Operand));
    return build(builder, chain->opcode, chain->type, operands, inner->count + chain->count - 1U);
}

static Instruction *fold_copy(Builder *builder, Instruction *copy) {
    (void)builder;
    return value_at(copy, 0);
}

static Instruction *fold_image(Builder *builder, Instruction *image) {
    (void)builder;
    const Instruction *const pair = value_at(image, 0);
    return is_plainly(pair, OpSampledImage) && value_at(pair, 0)->type == image->type ? value_at(pair, 0)
                                                                                      : NULL;
}

typedef enum {
    NO_RULES,
    CHAINS,
    COPIES,
    IMAGES,
    SELECTS,
    GLSL_CALLS,
    EXTRACTS,
    CONSTRUCTS,
    SHUFFLES,
    OTHER_COMPOSITES,
    /* These rules are only for types that have a shape. */
    CONVERSIONS,
    FLOATS,
    LOGIC,
    COMPARISONS,
    INTEGERS
} Family;

static Rule *const rules[] = {
    [CHAINS] = fold_access_chain,    [COPIES] = fold_copy,     [IMAGES] = fold_image,
    [SELECTS] = fold_select,         [GLSL_CALLS] = fold_glsl, [EXTRACTS] = fold_extract,
    [CONSTRUCTS] = fold_construct,   [SHUFFLES] = fold_vector, [OTHER_COMPOSITES] = fold_composite,
    [CONVERSIONS] = fold_conversion, [FLOATS] = fold_float,    [LOGIC] = fold_logical,
    [COMPARISONS] = fold_comparison, [INTEGERS] = fold_integer};

// clang-format off
static const uint8_t families[] = {
    [OpAccessChain] = CHAINS, [OpInBoundsAccessChain] = CHAINS, [OpCopyObject] = COPIES, [OpImage] = IMAGES,
    [OpSelect] = SELECTS, [OpExtInst] = GLSL_CALLS,

    [OpCompositeExtract] = EXTRACTS, [OpCompositeConstruct] = CONSTRUCTS, [OpVectorShuffle] = SHUFFLES,
    [OpCompositeInsert] = OTHER_COMPOSITES, [OpCopyLogical] = OTHER_COMPOSITES,
    [OpTranspose] = OTHER_COMPOSITES,
    [OpVectorExtractDynamic] = OTHER_COMPOSITES, [OpVectorInsertDynamic] = OTHER_COMPOSITES,

    [OpBitcast] = CONVERSIONS, [OpUConvert] = CONVERSIONS,
    [OpSConvert] = CONVERSIONS, [OpFConvert] = CONVERSIONS,

    [OpFNegate] = FLOATS, [OpFAdd] = FLOATS, [OpFSub] = FLOATS, [OpFMul] = FLOATS, [OpFDiv] = FLOATS,
    [OpVectorTimesScalar] = FLOATS,

    [OpLogicalNot] = LOGIC, [OpLogicalAnd] = LOGIC, [OpLogicalOr] = LOGIC,
    [OpLogicalEqual] = LOGIC, [OpLogicalNotEqual] = LOGIC,

    [OpIEqual] = COMPARISONS, [OpINotEqual] = COMPARISONS,
    [OpUGreaterThan] = COMPARISONS, [OpUGreaterThanEqual] = COMPARISONS,
    [OpSGreaterThan] = COMPARISONS, [OpSGreaterThanEqual] = COMPARISONS,
    [OpULessThan] = COMPARISONS, [OpULessThanEqual] = COMPARISONS,
    [OpSLessThan] = COMPARISONS, [OpSLessThanEqual] = COMPARISONS,

    [OpSNegate] = INTEGERS, [OpIAdd] = INTEGERS, [OpISub] = INTEGERS, [OpIMul] = INTEGERS,
    [OpUDiv] = INTEGERS, [OpSDiv] = INTEGERS, [OpUMod] = INTEGERS, [OpSMod] = INTEGERS, [OpSRem] = INTEGERS,
    [OpShiftLeftLogical] = INTEGERS, [OpShiftRightLogical] = INTEGERS, [OpShiftRightArithmetic] = INTEGERS,
    [OpNot] = INTEGERS, [OpBitwiseAnd] = INTEGERS, [OpBitwiseOr] = INTEGERS, [OpBitwiseXor] = INTEGERS};
// clang-format on

static void swap_arguments(Operand *arguments) {
    const Operand first = arguments[0];
    arguments[0] = arguments[1];
    arguments[1] = first;
}

/* Evaluates an instruction whose first argument is constant, or else moves that to the right if it may. */
static NEVER_INLINE Instruction *fold_leading_constant(Optimizer *optimizer, Instruction *instruction) {
    Operand *const arguments = instruction->operands + first_argument(instruction);
    Instruction *const constant = fold_to_constant(optimizer, instruction, arguments);
    optimizer->counters[COUNT_FOLDED_CONSTANTS] += constant != NULL;
    if (!constant && has_trait(instruction->opcode, COMMUTES) && !is_constant(as_value(arguments[1])))
        swap_arguments(arguments);
    return constant;
}

inline Instruction *fold(Builder *builder, Instruction *instruction) {
    const uint32_t first = first_argument(instruction);
    if (UNLIKELY(instruction->count <= first || builder->depth == MOST_RULE_DEPTH))
        return NULL;
    const Operand leading = instruction->operands[first];
    Instruction *result = is_value(leading) && is_constant(as_value(leading))
                              ? fold_leading_constant(builder->optimizer, instruction)
                              : NULL;
    const Family family = instruction->opcode < COUNT_OF(families) ? families[instruction->opcode] : NO_RULES;
    if (result || family == NO_RULES || (family >= CONVERSIONS && !has_shape(instruction->type)))
        return result;
    if (UNLIKELY(instruction->flags & (FLAG_NON_UNIFORM | FLAG_DECORATED)) &&
        ((instruction->flags & FLAG_NON_UNIFORM) || has_binding_decoration(builder->optimizer, instruction)))
        return NULL;
    const uint16_t flags = builder->flags;
    const Annotation *const mode = builder->mode;
    builder->flags = instruction->flags & (FLAG_RELAXED_PRECISION | FLAG_NO_CONTRACTION);
    builder->mode = instruction->annotations == &strictest_mode ? &strictest_mode : NULL;
    builder->depth++;
    result = rules[family](builder, instruction);
    builder->depth--;
    builder->flags = flags;
    builder->mode = mode;
    if (result)
        builder->optimizer->counters[COUNT_APPLIED_RULES]++;
    else if (family == FLOATS && instruction->operands[0].bits != leading.bits &&
             builder->optimizer->settings->float_mode != SPRY_FLOAT_FAST)
        swap_arguments(instruction->operands); /* back, since drivers choose registers by the order */
    return result;
}
