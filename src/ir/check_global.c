/* Checks types, constants and global variables, so that the helpers in this folder can trust them. */
#include "ir/check_operands.h"
#include "ir/constant.h"
#include "ir/verify.h"

enum { MOST_TYPE_NESTING = 1023, MOST_COLUMNS = 4, FIRST_VENDOR_OPCODE = 4096 };

static bool is_type_or_forward_pointer(const Instruction *instruction) {
    return instruction->opcode == IrForward ? is_plain(instruction) : is_type(instruction);
}

static bool is_length(const Instruction *length) {
    if (!is_datum(length) || length->type->opcode != OpTypeInt || length->opcode == OpUndef)
        return false;
    return !is_constant(length) || constant_bits(length) != 0;
}

static bool is_lane(const Instruction *type) {
    return is_number(type) || type->opcode == OpTypeBool || is_pointer(type);
}

/* Whether the first `count` operands are types, of which only those before `first_member` may be void. */
static bool are_types(const Instruction *type, uint32_t first_member, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        const Instruction *const part = value_at(type, index);
        if (!is_type_or_forward_pointer(part) || (index >= first_member && part->opcode == OpTypeVoid))
            return false;
    }
    return true;
}

static const char *check_type_operands(const Instruction *type) {
    const char *const not_a_type = "an operand is not a type, or is void";
    switch (type->opcode) {
    case OpTypeInt:
    case OpTypeFloat: return require(literal_at(type, 0) != 0, "a number's width is zero");
    case OpTypeVector:
        return require(is_lane(value_at(type, 0)) && lane_count(type) >= 2 &&
                           lane_count(type) <= MOST_VECTOR_LANES,
                       "a vector does not have 2 to 65,536 scalar components");
    case OpTypeMatrix:
        return require(is_vector(value_at(type, 0)) && lane_type(value_at(type, 0))->opcode == OpTypeFloat &&
                           member_count(type) >= 2 && member_count(type) <= MOST_COLUMNS,
                       "a matrix does not have 2 to 4 columns that are float vectors");
    case OpTypeVectorIdEXT:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
        return is_lane(value_at(type, 0)) ? require_data(type, 1) : "a component type is not scalar";
    case OpTypeArray:
        if (!is_length(value_at(type, 1)))
            return "an array's length is not a positive integer constant";
        return require(are_types(type, 0, 1), not_a_type);
    case OpTypeRuntimeArray:
    case OpTypeNodePayloadArrayAMDX:
    case OpTypeSampledImage: return require(are_types(type, 0, 1), not_a_type);
    case OpTypeImage: return require(are_types(type, 1, 1), not_a_type);
    case OpTypeStruct: return require(are_types(type, 0, type->count), not_a_type);
    case OpTypeFunction: return require(are_types(type, 1, type->count), not_a_type);
    case OpTypePointer: return require(is_type_or_forward_pointer(pointee(type)), not_a_type);
    default: return NULL;
    }
}

/* Leaves the depth to which the type nests in its `number`. */
static const char *check_type(Instruction *type) {
    uint32_t depth = 0;
    FOR_EACH_VALUE_OPERAND (index, type) {
        const Instruction *const part = value_at(type, index);
        if (part == type || (part->opcode == IrForward && !is_plain(part)))
            return "an operand is not defined earlier";
        if (is_type(part) && part->number >= depth)
            depth = part->number + 1;
    }
    const char *const complaint =
        depth > MOST_TYPE_NESTING ? "types nest too deeply" : check_type_operands(type);
    if (!complaint)
        type->number = depth;
    return complaint;
}

static bool follows_its_operands(const Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction)
        if (value_at(instruction, index) == instruction || value_at(instruction, index)->opcode == IrForward)
            return false;
    return true;
}

static bool is_spelled_number(const Instruction *constant) {
    return is_number(constant->type) && constant->count == (literal_at(constant->type, 0) - 1) / 32 + 1;
}

/* For a spec constant's operation, whose ids are values. */
static bool has_sound_indices(const Instruction *constant) {
    switch (literal_at(constant, 0)) {
    case OpCompositeExtract: return type_at_path(type_at(constant, 1), constant, 2);
    case OpCompositeInsert: return type_at_path(constant->type, constant, 3);
    case OpVectorShuffle:
        return constant->type->opcode != OpTypeVector || constant->count == 3 + lane_count(constant->type);
    default: return true;
    }
}

static bool constant_fits(const Instruction *constant) {
    const Instruction *const type = constant->type;
    switch (constant->opcode) {
    case OpConstantTrue:
    case OpConstantFalse:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse: return type->opcode == OpTypeBool;
    case OpConstant:
    case OpSpecConstant: return is_spelled_number(constant);
    case OpConstantComposite:
    case OpSpecConstantComposite:
        return are_data(constant, 0, constant->count) &&
               (type->opcode == OpTypeTensorARM || lists_members(constant));
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT: return are_data(constant, 0, 1) && replicates_member(constant);
    case OpConstantSampler: return type->opcode == OpTypeSampler;
    case OpConstantPipeStorage: return type->opcode == OpTypePipeStorage;
    case OpSpecConstantOp:
        /* Some operations, such as OpCooperativeMatrixLengthKHR, start with a type. */
        return constant->count > 1 && is_value(constant->operands[1]) &&
               are_data(constant, is_type(value_at(constant, 1)) ? 2 : 1, constant->count) &&
               has_sound_indices(constant);
    case OpUndef: return type->opcode != OpTypeVoid;
    default: return type->opcode != OpTypeVoid && type->opcode != OpTypeFunction;
    }
}

/* Of the opcodes that have no check of their own, only an extension's opaque ones may stand here. */
static const char *check_other(const Module *module, const Instruction *instruction) {
    if (instruction->opcode < FIRST_VENDOR_OPCODE || is_operation(module, instruction))
        return "the instruction belongs in a function";
    return check_opaque_operands(instruction);
}

const char *check_global(const Module *module, const Instruction *instruction) {
    if (instruction->opcode == OpConstant && is_spelled_number(instruction)) /* by far the commonest */
        return NULL;
    if (instruction->opcode == OpTypeForwardPointer)
        return require(value_at(instruction, 0)->opcode == IrForward || is_pointer(value_at(instruction, 0)),
                       "what it declares is not a pointer type");
    if (is_type(instruction))
        return check_type((Instruction *)instruction);
    if (!instruction->type)
        return check_other(module, instruction);
    if (!is_type(instruction->type))
        return "the result type is not a type";
    switch (instruction->opcode) {
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
        if (instruction->set == SET_GLSL || instruction->set == SET_OPENCL)
            return "the instruction belongs in a function";
        return check_extended_types(instruction);
    case OpVariable:
    case OpUntypedVariableKHR:
        return follows_its_operands(instruction) ? check_variable_types(instruction, false)
                                                 : "an operand is not defined earlier";
    case OpUndef:
    case OpConstantTrue:
    case OpConstantFalse:
    case OpConstant:
    case OpConstantComposite:
    case OpConstantCompositeReplicateEXT:
    case OpConstantSampler:
    case OpConstantPipeStorage:
    case OpConstantNull:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant:
    case OpSpecConstantComposite:
    case OpSpecConstantCompositeReplicateEXT:
    case OpSpecConstantOp:
        if (!follows_its_operands(instruction))
            return "an operand is not defined earlier";
        return require(constant_fits(instruction), "a constant does not fit its type");
    default: return check_other(module, instruction);
    }
}
