/* Checks the types of instructions in functions, as far as the passes rely on them. It is no validator: what
 * no pass looks into is let through, and so is whatever depends on a size that is not a literal. */
#include "ir/check_operands.h"
#include "ir/constant.h"
#include "ir/verify.h"

/* Types share their members, so comparing two can take exponential time. */
enum { MOST_COMPARED_TYPES = 1 << 18 };

static const char *require_fit(bool condition) {
    return require(condition, "the types of the operands and the result do not fit the operation");
}

/* Scalars, and the types that operations treat lane by lane. */

static bool is_cooperative_matrix(const Instruction *type) {
    return type->opcode == OpTypeCooperativeMatrixKHR || type->opcode == OpTypeCooperativeMatrixNV;
}

static bool is_any_vector(const Instruction *type) {
    return is_vector(type) || type->opcode == OpTypeVectorIdEXT;
}

/* Whether ids give its dimensions, which may then be specialized. */
static bool is_unsized(const Instruction *type) {
    return type->opcode == OpTypeVectorIdEXT || is_cooperative_matrix(type);
}

static inline const Instruction *scalar_of(const Instruction *type) {
    return is_vector(type) || is_unsized(type) ? value_at(type, 0) : type;
}

static inline bool is_made_of(const Instruction *type, uint32_t scalar_opcode) {
    return scalar_of(type)->opcode == scalar_opcode;
}

/* Of a type that is made of numbers. */
static uint32_t lane_width(const Instruction *type) {
    return literal_at(scalar_of(type), 0);
}

static inline bool same_lane_count(const Instruction *left, const Instruction *right) {
    if (is_unsized(left) || is_unsized(right))
        return left->opcode == right->opcode || (is_any_vector(left) && is_any_vector(right));
    return lane_count(left) == lane_count(right);
}

/* Whether `type` has lanes of that kind, as many as `model` has. */
static inline bool has_lanes(const Instruction *type, uint32_t scalar_opcode, const Instruction *model) {
    return is_made_of(type, scalar_opcode) && same_lane_count(type, model);
}

/* Whether a lane-wise operation takes `type` where it takes `model`, which is made of that kind of scalar. */
static inline bool is_like(const Instruction *type, uint32_t scalar_opcode, const Instruction *model) {
    if (type == model)
        return true;
    if (!has_lanes(type, scalar_opcode, model))
        return false;
    return scalar_opcode == OpTypeInt ? lane_width(type) == lane_width(model) : is_unsized(type);
}

/* Whether `model` is made of that kind of scalar, and the operands from `first` up to `end` are like it. */
static inline bool are_like(const Instruction *instruction, uint32_t first, uint32_t end,
                            uint32_t scalar_opcode, const Instruction *model) {
    if (!is_made_of(model, scalar_opcode))
        return false;
    for (uint32_t index = first; index < end; index++)
        if (!is_like(type_at(instruction, index), scalar_opcode, model))
            return false;
    return true;
}

static inline bool is_uniform(const Instruction *instruction, uint32_t scalar_opcode) {
    return are_like(instruction, 0, instruction->count, scalar_opcode, instruction->type);
}

static inline bool compares(const Instruction *instruction, uint32_t scalar_opcode) {
    const Instruction *const model = type_at(instruction, 0);
    return has_lanes(instruction->type, OpTypeBool, model) &&
           are_like(instruction, 1, instruction->count, scalar_opcode, model);
}

static bool converts(const Instruction *instruction, uint32_t from, uint32_t to) {
    return is_made_of(instruction->type, to) && has_lanes(type_at(instruction, 0), from, instruction->type);
}

static bool are_integers(const Instruction *instruction, uint32_t first) {
    for (uint32_t index = first; index < instruction->count; index++)
        if (type_at(instruction, index)->opcode != OpTypeInt)
            return false;
    return true;
}

static bool bitcast_fits(const Instruction *from, const Instruction *to) {
    if (is_pointer(scalar_of(from)))
        return is_pointer(scalar_of(to)) || is_made_of(to, OpTypeInt);
    if (is_pointer(scalar_of(to)))
        return is_made_of(from, OpTypeInt);
    if (!is_number(scalar_of(from)) || !is_number(scalar_of(to)))
        return false;
    return is_unsized(from) || is_unsized(to) ||
           (uint64_t)lane_width(from) * lane_count(from) == (uint64_t)lane_width(to) * lane_count(to);
}

static bool select_fits(const Instruction *select) {
    const Instruction *const condition = type_at(select, 0);
    return type_at(select, 1) == select->type && type_at(select, 2) == select->type &&
           (condition->opcode == OpTypeBool || has_lanes(condition, OpTypeBool, select->type));
}

/* Whether the result is a pair of the operands' type, as that of OpIAddCarry is. */
static bool gives_pair(const Instruction *instruction) {
    const Instruction *const pair = instruction->type;
    return pair->opcode == OpTypeStruct && pair->count == 2 && value_at(pair, 0) == value_at(pair, 1) &&
           are_like(instruction, 0, 2, OpTypeInt, value_at(pair, 0));
}

/* Linear algebra. */

static bool is_matrix(const Instruction *type) {
    return type->opcode == OpTypeMatrix;
}

static const Instruction *column_of(const Instruction *matrix) {
    return value_at(matrix, 0);
}

static bool is_vector_of(const Instruction *type, const Instruction *lane, uint32_t count) {
    return is_any_vector(type) && value_at(type, 0) == lane &&
           (is_unsized(type) || lane_count(type) == count);
}

static bool is_column_of(const Instruction *type, const Instruction *matrix) {
    return is_vector_of(type, scalar_of(column_of(matrix)), lane_count(column_of(matrix)));
}

static bool is_row_of(const Instruction *type, const Instruction *matrix) {
    return is_vector_of(type, scalar_of(column_of(matrix)), member_count(matrix));
}

static bool product_fits(const Instruction *product) {
    const Instruction *const type = product->type;
    const Instruction *const left = type_at(product, 0);
    const Instruction *const right = type_at(product, 1);
    switch (product->opcode) {
    case OpVectorTimesScalar:
        return is_any_vector(type) && are_like(product, 0, 1, OpTypeFloat, type) && right == scalar_of(type);
    case OpMatrixTimesScalar:
        if (is_cooperative_matrix(type))
            return left == type && right == scalar_of(type);
        return is_matrix(type) && left == type && right == scalar_of(column_of(type));
    case OpVectorTimesMatrix: return is_matrix(right) && is_column_of(left, right) && is_row_of(type, right);
    case OpMatrixTimesVector: return is_matrix(left) && is_row_of(right, left) && is_column_of(type, left);
    case OpMatrixTimesMatrix:
        return is_matrix(type) && is_matrix(left) && is_matrix(right) && column_of(type) == column_of(left) &&
               is_row_of(column_of(right), left) && member_count(type) == member_count(right);
    case OpOuterProduct: return is_matrix(type) && is_column_of(left, type) && is_row_of(right, type);
    default:
        return is_any_vector(left) && scalar_of(left) == type && are_like(product, 1, 2, OpTypeFloat, left);
    }
}

static bool transpose_fits(const Instruction *from, const Instruction *to) {
    return is_matrix(from) && is_matrix(to) && is_row_of(column_of(to), from) &&
           is_row_of(column_of(from), to);
}

/* Composites. */

static bool is_composite(const Instruction *type) {
    return type->opcode == OpTypeStruct || member_type(type, 0);
}

const Instruction *type_at_path(const Instruction *type, const Instruction *path, uint32_t first) {
    if (first >= path->count)
        return NULL;
    for (uint32_t index = first; type && index < path->count; index++)
        type = member_type(type, literal_at(path, index));
    return type;
}

bool lists_members(const Instruction *composite) {
    const Instruction *const type = composite->type;
    const uint32_t count = is_cooperative_matrix(type) ? 1 : member_count(type);
    const bool is_count_known = count || type->opcode == OpTypeStruct;
    if (!is_composite(type) || (is_count_known ? composite->count != count : !composite->count))
        return false;
    for (uint32_t index = 0; index < composite->count; index++)
        if (type_at(composite, index) != member_type(type, index))
            return false;
    return true;
}

bool replicates_member(const Instruction *composite) {
    const Instruction *const type = composite->type;
    if (type->opcode != OpTypeStruct)
        return type->opcode == OpTypeTensorARM || member_type(type, 0) == type_at(composite, 0);
    for (uint32_t index = 0; index < type->count; index++)
        if (value_at(type, index) != type_at(composite, 0))
            return false;
    return true;
}

static bool construct_fits(const Instruction *construct) {
    const Instruction *const type = construct->type;
    if (!is_any_vector(type))
        return lists_members(construct);
    bool is_count_known = is_vector(type);
    uint32_t count = 0;
    for (uint32_t index = 0; index < construct->count; index++) {
        const Instruction *const part = type_at(construct, index);
        if (scalar_of(part) != scalar_of(type) || is_cooperative_matrix(part))
            return false;
        is_count_known &= !is_unsized(part);
        count += lane_count(part);
    }
    return is_count_known ? count == lane_count(type) : count > 0;
}

static bool shuffle_fits(const Instruction *shuffle) {
    const Instruction *const type = shuffle->type;
    const Instruction *const left = type_at(shuffle, 0);
    const Instruction *const right = type_at(shuffle, 1);
    if (!is_any_vector(left) || !is_any_vector(right) || scalar_of(left) != scalar_of(right) ||
        !is_vector_of(type, scalar_of(left), shuffle->count - 2U))
        return false;
    if (is_unsized(left) || is_unsized(right))
        return true;
    for (uint32_t index = 2; index < shuffle->count; index++) {
        const uint32_t lane = literal_at(shuffle, index);
        if (lane >= lane_count(left) + lane_count(right) && lane != UINT32_MAX)
            return false;
    }
    return true;
}

static bool match_logically(const Instruction *left, const Instruction *right, uint32_t *budget) {
    if (left == right)
        return true;
    /* A type in a function is refused only with the postponed checks. Until then it may contain itself. */
    if (!is_global(left) || left->opcode != right->opcode || member_count(left) != member_count(right) ||
        !*budget)
        return false;
    --*budget;
    if (left->opcode == OpTypeArray)
        return match_logically(value_at(left, 0), value_at(right, 0), budget);
    if (left->opcode != OpTypeStruct)
        return false;
    for (uint32_t index = 0; index < left->count; index++)
        if (!match_logically(value_at(left, index), value_at(right, index), budget))
            return false;
    return true;
}

/* Memory. */

static bool points_at(const Instruction *pointer_type, const Instruction *type) {
    return pointer_type->opcode == OpTypePointer ? pointee(pointer_type) == type : is_pointer(pointer_type);
}

const char *check_variable_types(const Instruction *variable, bool is_local) {
    const bool is_typed = variable->opcode == OpVariable;
    if (variable->type->opcode != (is_typed ? OpTypePointer : OpTypeUntypedPointerKHR) ||
        storage_class(variable->type) != literal_at(variable, 0))
        return "a variable's type is not a pointer into its storage class";
    if ((literal_at(variable, 0) == StorageClassFunction) != is_local)
        return "the storage class Function is for the variables in functions, and for all of them";
    if (variable->count == 1)
        return NULL;
    const Instruction *const type = is_typed ? pointee(variable->type) : value_at(variable, 1);
    const uint32_t initializer = is_typed ? 1 : 2;
    if (!is_type(type))
        return "an operand is not a type";
    return require(variable->count <= initializer ||
                       (is_datum(value_at(variable, initializer)) && type_at(variable, initializer) == type),
                   "an initializer is not a value of the variable's type");
}

/* The operands from `first` on are indices. */
static const char *check_access_chain(const Instruction *chain, uint32_t first) {
    const Instruction *const base = type_at(chain, 0);
    if (base->opcode != OpTypePointer || chain->type->opcode != OpTypePointer ||
        storage_class(base) != storage_class(chain->type))
        return "an access chain's base and result are not pointers into one storage class";
    if (!are_integers(chain, 1))
        return "an index is not an integer";
    const Instruction *type = pointee(base);
    for (uint32_t position = first; position < chain->count; position++) {
        uint32_t index = 0;
        if (type->opcode == OpTypeStruct && !constant_index(value_at(chain, position), &index))
            return "an index into a struct is negative or not constant";
        type = member_type(type, index);
        if (!type)
            return "an index selects no member";
    }
    return require(type == pointee(chain->type),
                   "an access chain's type is not that of the member it selects");
}

static const char *check_untyped_access(const Instruction *access) {
    if (!is_type(value_at(access, 0)))
        return "an operand is not a type";
    if (!are_data(access, 1, access->count))
        return "an operand is not a value";
    return require_fit(is_pointer(type_at(access, 1)));
}

/* Functions. */

/* Whether a function with this result and this many parameters can have the type. */
static bool has_outline(const Instruction *signature, const Instruction *result, uint32_t parameter_count) {
    return signature->opcode == OpTypeFunction && value_at(signature, 0) == result &&
           signature->count == parameter_count + 1;
}

static const char *check_function(const Function *function, const Instruction *definition) {
    const Instruction *const signature = value_at(definition, FUNCTION_TYPE);
    bool fits = has_outline(signature, definition->type, function->parameters.count);
    for (uint32_t index = 0; fits && index < function->parameters.count; index++)
        fits = function->parameters.items[index]->type == value_at(signature, index + 1);
    return require(fits, "a function's result or parameters differ from its type");
}

static const char *check_call(const Instruction *call) {
    if (value_at(call, 0)->opcode != OpFunction)
        return "what is called is not a function";
    const Instruction *const signature = value_at(value_at(call, 0), FUNCTION_TYPE);
    bool fits = has_outline(signature, call->type, call->count - 1U);
    for (uint32_t index = 1; fits && index < call->count; index++)
        fits = type_at(call, index) == value_at(signature, index);
    return fits ? require_data(call, 1) : "a call's result or arguments differ from the function's type";
}

/* Extended and opaque instructions. */

/* 0 for a number that the set lacks. */
static uint32_t glsl_argument_count(uint32_t number) {
    switch (number) {
    case GlslAtan2:
    case GlslPow:
    case GlslModf:
    case GlslFMin:
    case GlslUMin:
    case GlslSMin:
    case GlslNMin:
    case GlslFMax:
    case GlslUMax:
    case GlslSMax:
    case GlslNMax:
    case GlslStep:
    case GlslFrexp:
    case GlslLdexp:
    case GlslDistance:
    case GlslCross:
    case GlslReflect:
    case GlslInterpolateAtSample:
    case GlslInterpolateAtOffset: return 2;
    case GlslFClamp:
    case GlslUClamp:
    case GlslSClamp:
    case GlslNClamp:
    case GlslFMix:
    case GlslIMix:
    case GlslSmoothStep:
    case GlslFma:
    case GlslFaceForward:
    case GlslRefract: return 3;
    default: return number >= GlslRound && number <= GlslNClamp;
    }
}

static bool glsl_fits(const Instruction *call, uint32_t number) {
    enum { FIRST = FIRST_EXTENDED_ARGUMENT, SECOND, THIRD };
    const Instruction *const type = call->type;
    const Instruction *const first = type_at(call, FIRST);
    switch (number) {
    case GlslSAbs:
    case GlslSSign:
    case GlslUMin:
    case GlslSMin:
    case GlslUMax:
    case GlslSMax:
    case GlslUClamp:
    case GlslSClamp:
    case GlslIMix:
    case GlslFindILsb:
    case GlslFindSMsb:
    case GlslFindUMsb: return are_like(call, FIRST, call->count, OpTypeInt, type);
    case GlslDeterminant: return is_matrix(first) && scalar_of(column_of(first)) == type;
    case GlslMatrixInverse: return is_matrix(first) && first == type;
    case GlslModf: return first == type && points_at(type_at(call, SECOND), type);
    case GlslFrexp: return first == type && is_pointer(type_at(call, SECOND));
    case GlslModfStruct:
    case GlslFrexpStruct:
        return type->opcode == OpTypeStruct && type->count == 2 && value_at(type, 0) == first;
    case GlslLdexp: return first == type && has_lanes(type_at(call, SECOND), OpTypeInt, type);
    case GlslLength:
    case GlslDistance:
        return scalar_of(first) == type && are_like(call, SECOND, call->count, OpTypeFloat, first);
    case GlslRefract:
        return are_like(call, FIRST, THIRD, OpTypeFloat, type) && type_at(call, THIRD)->opcode == OpTypeFloat;
    case GlslInterpolateAtCentroid:
    case GlslInterpolateAtSample:
    case GlslInterpolateAtOffset: return points_at(first, type);
    default:
        if (number >= GlslPackSnorm4x8 && number <= GlslPackDouble2x32)
            return is_any_vector(first) && is_number(type);
        if (number >= GlslUnpackSnorm2x16 && number <= GlslUnpackDouble2x32)
            return is_number(first) && is_any_vector(type);
        return are_like(call, FIRST, call->count, OpTypeFloat, type);
    }
}

static const char *check_glsl(const Instruction *call) {
    const uint32_t number = literal_at(call, 1);
    const uint32_t count = glsl_argument_count(number);
    if (!count || call->count != FIRST_EXTENDED_ARGUMENT + count)
        return "GLSL.std.450 has no such instruction with this many operands";
    const char *const complaint = require_data(call, FIRST_EXTENDED_ARGUMENT);
    return complaint ? complaint : require_fit(glsl_fits(call, number));
}

static uint32_t fewest_debug_arguments(const Instruction *instruction) {
    switch (literal_at(instruction, 1)) {
    case DebugScope: return 1;
    case DebugInlinedAt:
    case DebugFunctionDefinition: return 2;
    case DebugDeclare: return 3;
    case DebugValue: return instruction->set == SET_DEBUG_INFO ? 2 : 3;
    case DebugFunction: return instruction->set == SET_SHADER_DEBUG_INFO ? 9 : 10;
    default: return 0;
    }
}

const char *check_opaque_operands(const Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const uint32_t opcode = value_at(instruction, index)->opcode;
        if (opcode == OpLabel || (is_internal_opcode(opcode) && opcode != IrForward))
            return "an operand is a label";
    }
    return NULL;
}

const char *check_extended_types(const Instruction *instruction) {
    if (value_at(instruction, 0)->opcode != OpExtInstImport)
        return "the set of an extended instruction is not an import";
    if (instruction->set == SET_GLSL)
        return check_glsl(instruction);
    if (instruction->set == SET_OPENCL)
        return require_data(instruction, FIRST_EXTENDED_ARGUMENT);
    if (is_debug_information(instruction) && instruction->type->opcode != OpTypeVoid)
        return "a debug instruction's type is not void";
    if (is_debug_information(instruction) &&
        instruction->count < FIRST_EXTENDED_ARGUMENT + fewest_debug_arguments(instruction))
        return "a debug instruction has too few operands";
    return check_opaque_operands(instruction);
}

/* Instructions in functions. */

/* For an instruction whose ids are all values. */
static bool operation_fits(const Instruction *instruction) {
    const Instruction *const type = instruction->type;
    switch (instruction->opcode) {
    case OpFNegate:
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpFRem:
    case OpFMod:
    case OpQuantizeToF16: return is_uniform(instruction, OpTypeFloat);
    case OpSNegate:
    case OpIAdd:
    case OpISub:
    case OpIMul:
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSRem:
    case OpSMod:
    case OpBitwiseOr:
    case OpBitwiseXor:
    case OpBitwiseAnd:
    case OpNot:
    case OpBitReverse: return is_uniform(instruction, OpTypeInt);
    case OpShiftRightLogical:
    case OpShiftRightArithmetic:
    case OpShiftLeftLogical:
        return are_like(instruction, 0, 1, OpTypeInt, type) &&
               has_lanes(type_at(instruction, 1), OpTypeInt, type);
    case OpBitFieldInsert:
        return are_like(instruction, 0, 2, OpTypeInt, type) && are_integers(instruction, 2);
    case OpBitFieldSExtract:
    case OpBitFieldUExtract:
        return are_like(instruction, 0, 1, OpTypeInt, type) && are_integers(instruction, 1);
    case OpIAddCarry:
    case OpISubBorrow:
    case OpUMulExtended:
    case OpSMulExtended: return gives_pair(instruction);
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar:
    case OpVectorTimesMatrix:
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix:
    case OpOuterProduct:
    case OpDot: return product_fits(instruction);
    case OpTranspose: return transpose_fits(type_at(instruction, 0), type);

    case OpLogicalEqual:
    case OpLogicalNotEqual:
    case OpLogicalOr:
    case OpLogicalAnd:
    case OpLogicalNot: return is_uniform(instruction, OpTypeBool);
    case OpAny:
    case OpAll:
        return type->opcode == OpTypeBool && is_any_vector(type_at(instruction, 0)) &&
               scalar_of(type_at(instruction, 0)) == type;
    case OpSelect: return select_fits(instruction);

    case OpConvertFToU:
    case OpConvertFToS: return converts(instruction, OpTypeFloat, OpTypeInt);
    case OpConvertSToF:
    case OpConvertUToF: return converts(instruction, OpTypeInt, OpTypeFloat);
    case OpUConvert:
    case OpSConvert:
    case OpSatConvertSToU:
    case OpSatConvertUToS:
    case OpBitCount: return converts(instruction, OpTypeInt, OpTypeInt);
    case OpFConvert: return converts(instruction, OpTypeFloat, OpTypeFloat);
    case OpConvertPtrToU:
        return is_pointer(scalar_of(type_at(instruction, 0))) && is_made_of(type, OpTypeInt);
    case OpConvertUToPtr:
        return is_made_of(type_at(instruction, 0), OpTypeInt) && is_pointer(scalar_of(type));
    case OpPtrCastToGeneric:
    case OpGenericCastToPtr:
    case OpGenericCastToPtrExplicit:
    case OpImageTexelPointer:
        return is_pointer(scalar_of(type_at(instruction, 0))) && is_pointer(scalar_of(type));
    case OpBitcast: return bitcast_fits(type_at(instruction, 0), type);

    case OpVectorExtractDynamic:
        return is_any_vector(type_at(instruction, 0)) && scalar_of(type_at(instruction, 0)) == type &&
               are_integers(instruction, 1);
    case OpVectorInsertDynamic:
        return is_any_vector(type) && type_at(instruction, 0) == type &&
               type_at(instruction, 1) == scalar_of(type) && are_integers(instruction, 2);
    case OpVectorShuffle: return shuffle_fits(instruction);
    case OpCompositeConstruct: return construct_fits(instruction);
    case OpCompositeConstructReplicateEXT: return replicates_member(instruction);
    case OpCompositeExtract: return type_at_path(type_at(instruction, 0), instruction, 1) == type;
    case OpCompositeInsert:
        return type_at(instruction, 1) == type &&
               type_at_path(type, instruction, 2) == type_at(instruction, 0);
    case OpCopyObject: return type_at(instruction, 0) == type;
    case OpCopyLogical:
        return match_logically(type_at(instruction, 0), type, &(uint32_t){MOST_COMPARED_TYPES});

    case OpArrayLength: return is_pointer(type_at(instruction, 0)) && type->opcode == OpTypeInt;
    case OpSampledImage: return type->opcode == OpTypeSampledImage;
    case OpImage: return type->opcode == OpTypeImage;
    default:
        if (is_kind(instruction->opcode, KIND_INTEGER_ORDER))
            return compares(instruction, OpTypeInt);
        if (is_kind(instruction->opcode, KIND_FLOAT_TEST | KIND_FLOAT_ORDER))
            return compares(instruction, OpTypeFloat);
        return true;
    }
}

/* An access starts with one value or two, the first of them a pointer. Its memory operands may be any id. */
static ALWAYS_INLINE bool starts_access(const Instruction *access, uint32_t count) {
    return is_datum(value_at(access, 0)) && is_datum(value_at(access, count - 1)) &&
           is_pointer(type_at(access, 0)) && (access->count == count || !check_opaque_operands(access));
}

static const char *check_other(const Instruction *instruction) {
    if (is_type(instruction) || is_kind(instruction->opcode, KIND_CONSTANT | KINDS_SPEC_CONSTANT))
        return "the instruction belongs outside functions";
    return check_opaque_operands(instruction);
}

static const char *check_without_result(const Module *module, const Function *function,
                                        const Instruction *instruction) {
    switch (instruction->opcode) {
    case OpStore:
        return require(starts_access(instruction, 2) &&
                           points_at(type_at(instruction, 0), type_at(instruction, 1)),
                       "a store is not through a pointer to its value's type");
    case OpCopyMemory:
    case OpCopyMemorySized:
        return require(starts_access(instruction, 2) && is_pointer(type_at(instruction, 1)),
                       "a copy is not between pointers");
    case OpReturn:
        return require(function->definition->type->opcode == OpTypeVoid,
                       "a return lacks the function's result");
    case OpReturnValue:
        return require(is_datum(value_at(instruction, 0)) &&
                           type_at(instruction, 0) == function->definition->type,
                       "what is returned is not a value of the function's result type");
    case OpAbortKHR: return check_opaque_operands(instruction);
    default:
        return is_operation(module, instruction) ? require_data(instruction, 0) : check_other(instruction);
    }
}

const char *check_types(const Module *module, const Function *function, const Instruction *instruction) {
    if (!instruction->type)
        return check_without_result(module, function, instruction);
    if (!is_type(instruction->type))
        return "the result type is not a type";
    switch (instruction->opcode) {
    case OpLoad:
        return require(starts_access(instruction, 1) && points_at(type_at(instruction, 0), instruction->type),
                       "a load is not through a pointer to its type");
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
        if (!are_data(instruction, 0, instruction->count))
            return "an operand is not a value";
        return check_access_chain(instruction, is_access_chain(instruction) ? 1 : 2);
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
    case OpUntypedArrayLengthKHR: return check_untyped_access(instruction);
    case OpVariable:
    case OpUntypedVariableKHR: return check_variable_types(instruction, true);
    case OpFunction: return check_function(function, instruction);
    case OpFunctionCall: return check_call(instruction);
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: return check_extended_types(instruction);
    case OpCooperativeMatrixLengthKHR:
    case OpCooperativeMatrixLengthNV: return check_opaque_operands(instruction);
    default:
        if (!is_operation(module, instruction))
            return check_other(instruction);
        if (!are_data(instruction, 0, instruction->count))
            return "an operand is not a value";
        return require_fit(operation_fits(instruction));
    }
}
