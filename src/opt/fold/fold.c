/* fold: evaluates an instruction whose operands are constants, and otherwise hands it to its family's rules.
 *
 *     a = 2 + 3
 *     b = x * 1     =>   use x + 5
 *     use b + a
 *
 * An instruction with a decoration that could change its result, or that its users rely on, is left alone. */
#include "opt/fold/fold.h"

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
    if (!(instruction->flags & FLAG_DECORATED))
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
    if (!evaluate_instruction(optimizer, instruction, arguments, &result))
        return NULL;
    return datum_constant(optimizer->module, instruction->type, result.lanes);
}

/* chain(chain(base, a), b) => chain(base, a, b), which lets pointers be compared by their operands. */
static Instruction *fold_access_chain(Builder *builder, const Instruction *chain) {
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

static Instruction *apply_rules(Builder *builder, Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    switch (opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain: return fold_access_chain(builder, instruction);
    case OpCopyObject: return value_at(instruction, 0);
    case OpSelect: return fold_select(builder, instruction);
    case OpExtInst: return instruction->set == SET_GLSL ? fold_glsl(builder, instruction) : NULL;
    case OpCompositeExtract:
    case OpCompositeInsert:
    case OpCompositeConstruct:
    case OpVectorShuffle:
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic:
    case OpCopyLogical:
    case OpTranspose: return fold_composite(builder, instruction);
    case OpImage:
        return is_plainly(value_at(instruction, 0), OpSampledImage) &&
                       value_at(value_at(instruction, 0), 0)->type == instruction->type
                   ? value_at(value_at(instruction, 0), 0)
                   : NULL;
    default: break;
    }
    if (!has_shape(instruction->type))
        return NULL;
    switch (opcode) {
    case OpBitcast:
    case OpUConvert:
    case OpSConvert:
    case OpFConvert: return fold_conversion(builder, instruction);
    case OpFNegate:
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpVectorTimesScalar: return fold_float(builder, instruction);
    case OpLogicalNot:
    case OpLogicalAnd:
    case OpLogicalOr:
    case OpLogicalEqual:
    case OpLogicalNotEqual: return fold_logical(builder, instruction);
    default:
        if (opcode >= OpIEqual && opcode <= OpSLessThanEqual)
            return fold_comparison(builder, instruction);
        return lane_type(instruction->type)->opcode == OpTypeInt ? fold_integer(builder, instruction) : NULL;
    }
}

Instruction *fold(Builder *builder, Instruction *instruction) {
    Optimizer *const optimizer = builder->optimizer;
    if (!instruction->count || builder->depth == MOST_RULE_DEPTH)
        return NULL;
    const Operand *const arguments = instruction->operands + first_argument(instruction);
    const bool starts_with_constant = instruction->count > first_argument(instruction) &&
                                      is_value(arguments[0]) && is_constant(as_value(arguments[0]));
    Instruction *result = starts_with_constant ? fold_to_constant(optimizer, instruction, arguments) : NULL;
    if (result) {
        optimizer->counters[COUNT_FOLDED_CONSTANTS]++;
        return result;
    }
    if ((instruction->flags & FLAG_NON_UNIFORM) || has_binding_decoration(optimizer, instruction))
        return NULL;
    if (starts_with_constant && is_commutative(instruction->opcode) &&
        !is_constant(value_at(instruction, 1))) {
        const Operand constant = instruction->operands[0];
        instruction->operands[0] = instruction->operands[1];
        instruction->operands[1] = constant;
    }
    const uint16_t flags = builder->flags;
    builder->flags = instruction->flags & (FLAG_RELAXED_PRECISION | FLAG_NO_CONTRACTION);
    builder->depth++;
    result = apply_rules(builder, instruction);
    builder->depth--;
    builder->flags = flags;
    optimizer->counters[COUNT_APPLIED_RULES] += result != NULL;
    return result;
}
