/* The table of effects. The grammar has none, so it is written out here. Whatever it does not list is
 * opaque, so a new extension is safe without a line of code. */
#include "ir/effect.h"

#include "base/number.h"
#include "ir/constant.h"
#include "ir/tree.h"
#include "ir/type.h"

static bool between(uint32_t opcode, uint32_t first, uint32_t last) {
    return opcode >= first && opcode <= last;
}

/* A division traps on zero, and a signed one on the lowest number over -1. */
static Effect division_effect(const Instruction *division, bool is_signed) {
    Datum divisor;
    if (!constant_datum(value_at(division, 1), &divisor))
        return EFFECT_PURE;
    for (uint32_t lane = 0; lane < divisor.shape.rows; lane++)
        if (divisor.lanes[lane] == 0 || (is_signed && divisor.lanes[lane] == width_mask(divisor.shape.width)))
            return EFFECT_PURE;
    return EFFECT_SAFE;
}

static bool may_be_volatile(const Module *module, Instruction *pointer) {
    if (!module->features.has_volatile)
        return false;
    const Instruction *const root = pointer_root(pointer);
    if ((root->flags | root->type->flags | pointer->flags) & FLAG_VOLATILE)
        return true;
    return root->opcode != OpVariable && storage_class(root->type) != StorageClassFunction;
}

static Effect access_effect(const Module *module, const Instruction *access, uint32_t mask_index,
                            Effect plain) {
    const uint32_t harmless = MemoryAccessAligned | MemoryAccessNontemporal;
    if (access->count > mask_index && (literal_at(access, mask_index) & ~harmless))
        return EFFECT_OPAQUE;
    return may_be_volatile(module, value_at(access, 0)) ? EFFECT_OPAQUE : plain;
}

/* An image instruction's operands, whose mask is at `mask_index`, may make it more than `plain`. */
static Effect image_effect(const Instruction *instruction, uint32_t mask_index, Effect plain) {
    const uint32_t mask = instruction->count > mask_index ? literal_at(instruction, mask_index) : 0;
    if (mask & (ImageOperandsVolatileTexel | ImageOperandsMakeTexelVisible))
        return EFFECT_OPAQUE;
    /* A bias is added to a level of detail that comes from derivatives. */
    return (mask & ImageOperandsBias) && plain == EFFECT_PURE ? EFFECT_CONVERGENT : plain;
}

static bool has_pointer_operand(const Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const type = value_at(instruction, index)->type;
        if (type && is_pointer(type))
            return true;
    }
    return false;
}

static Effect extended_effect(const Instruction *instruction) {
    if (is_debug_information(instruction))
        return EFFECT_DEBUG;
    const uint32_t number = literal_at(instruction, 1);
    switch (instruction->set) {
    case SET_GLSL:
        if (between(number, GlslInterpolateAtCentroid, GlslInterpolateAtOffset))
            return EFFECT_CONVERGENT;
        return has_pointer_operand(instruction) ? EFFECT_OPAQUE : EFFECT_SAFE;
    case SET_OPENCL: return has_pointer_operand(instruction) ? EFFECT_OPAQUE : EFFECT_SAFE;
    default: return EFFECT_OPAQUE;
    }
}

static Effect effect_by_range(uint32_t opcode) {
    if (between(opcode, OpConvertFToU, OpQuantizeToF16) || between(opcode, OpSNegate, OpSMulExtended) ||
        between(opcode, OpAny, OpFUnordGreaterThanEqual) ||
        between(opcode, OpShiftRightLogical, OpBitCount) || between(opcode, OpSDot, OpSUDotAccSat) ||
        between(opcode, OpFDot2MixAcc32VALVE, OpFDot4MixAcc32VALVE))
        return EFFECT_SAFE;
    if (between(opcode, OpImageQueryFormat, OpImageQuerySamples) ||
        between(opcode, OpCreateTensorLayoutNV, OpTensorViewSetStrideNV))
        return EFFECT_PURE;
    if (between(opcode, OpDPdx, OpFwidthCoarse) ||
        between(opcode, OpGroupNonUniformElect, OpGroupNonUniformQuadSwap))
        return EFFECT_CONVERGENT;
    return leaves_function(opcode) || opcode >= IrIf ? EFFECT_CONTROL : EFFECT_OPAQUE;
}

static Effect effect_by_opcode(const Module *module, const Instruction *instruction) {
    switch (instruction->opcode) {
    case OpLoad: return access_effect(module, instruction, 1, EFFECT_READS);
    case OpStore: return access_effect(module, instruction, 2, EFFECT_WRITES);
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: return extended_effect(instruction);
    case OpUDiv:
    case OpUMod: return division_effect(instruction, false);
    case OpSDiv:
    case OpSRem:
    case OpSMod: return division_effect(instruction, true);
    case OpPhi: return EFFECT_CONTROL;

    case OpAccessChain:
    case OpVectorShuffle:
    case OpCompositeConstruct:
    case OpCompositeExtract:
    case OpCompositeInsert:
    case OpCopyObject:
    case OpCopyLogical:
    case OpTranspose:
    case OpBitcast:
    case OpCompositeConstructReplicateEXT:
    case OpConvertPtrToU:
    case OpConvertUToPtr:
    case OpSatConvertSToU:
    case OpSatConvertUToS:
    case OpPtrCastToGeneric:
    case OpSampledImage:
    case OpImage:
    case OpUndef:
    case OpCooperativeMatrixLengthKHR:
    case OpCooperativeMatrixLengthNV: return EFFECT_SAFE;

    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
    case OpArrayLength:
    case OpUntypedArrayLengthKHR:
    case OpImageTexelPointer:
    case OpGenericCastToPtr:
    case OpGenericCastToPtrExplicit:
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff:
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic:
    case OpImageSampleExplicitLod:
    case OpImageSampleDrefExplicitLod:
    case OpImageSampleProjExplicitLod:
    case OpImageSampleProjDrefExplicitLod:
    case OpImageSparseSampleExplicitLod:
    case OpImageSparseSampleDrefExplicitLod:
    case OpImageSparseTexelsResident:
    case OpTensorViewSetClipNV:
    case OpTensorLayoutSetBlockSizeNV: return EFFECT_PURE;

    case OpImageSampleImplicitLod:
    case OpImageSampleDrefImplicitLod:
    case OpImageSampleProjImplicitLod:
    case OpImageSampleProjDrefImplicitLod:
    case OpImageSparseSampleImplicitLod:
    case OpImageSparseSampleDrefImplicitLod:
    case OpImageQueryLod:
    case OpGroupNonUniformRotateKHR:
    case OpCooperativeMatrixMulAddKHR:
    case OpCooperativeMatrixMulAddNV: return EFFECT_CONVERGENT;

    case OpImageFetch:
    case OpImageSparseFetch: return image_effect(instruction, 2, EFFECT_PURE);
    case OpImageGather:
    case OpImageDrefGather:
    case OpImageSparseGather:
    case OpImageSparseDrefGather: return image_effect(instruction, 3, EFFECT_PURE);
    case OpImageRead:
    case OpImageSparseRead:
        return module->features.has_volatile ? EFFECT_OPAQUE : image_effect(instruction, 2, EFFECT_READS);
    default: return effect_by_range(instruction->opcode);
    }
}

Effect effect_of(const Module *module, const Instruction *instruction) {
    const Effect effect = effect_by_opcode(module, instruction);
    /* A cooperative matrix is spread over the subgroup, whatever the opcode that makes it. */
    if (effect <= EFFECT_PURE && instruction->type &&
        (instruction->type->opcode == OpTypeCooperativeMatrixKHR ||
         instruction->type->opcode == OpTypeCooperativeMatrixNV))
        return EFFECT_CONVERGENT;
    return effect;
}

static bool is_array(const Instruction *type) {
    return type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
}

/* Uniform holds both uniform buffers and old-style storage buffers. */
static bool is_uniform_buffer(const Instruction *root) {
    if (root->opcode != OpVariable)
        return false;
    const Instruction *type = pointee(root->type);
    while (is_array(type))
        type = value_at(type, 0);
    return type->flags & FLAG_BLOCK;
}

bool is_read_only(Instruction *pointer) {
    switch (storage_class(pointer->type)) {
    case StorageClassUniformConstant:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassInput: return true;

    case StorageClassUniform: return is_uniform_buffer(pointer_root(pointer));
    default: return false;
    }
}

bool is_internal(const Module *module, const Instruction *root) {
    const uint32_t storage = storage_class(root->type);
    return root->opcode == OpVariable &&
           (storage == StorageClassFunction || storage == StorageClassPrivate ||
            (storage == StorageClassWorkgroup && !module->features.has_linkage &&
             !module->features.aliased_workgroup_memory));
}

/* Whether a variable's memory is its own, unlike a buffer's, which may be bound twice. */
static bool is_unshared(const Instruction *root) {
    const uint32_t storage = storage_class(root->type);
    return root->opcode == OpVariable && (storage == StorageClassFunction || storage == StorageClassPrivate ||
                                          storage == StorageClassOutput);
}

/* How many indices it takes to get from a pointer to one buffer: 0 unless it points at an array of them. */
static uint32_t descriptor_dimensions(const Instruction *pointer) {
    const uint32_t storage = storage_class(pointer->type);
    if (storage != StorageClassUniform && storage != StorageClassStorageBuffer)
        return 0;
    const Instruction *type = pointee(pointer->type);
    uint32_t dimensions = 0;
    for (; is_array(type); type = value_at(type, 0))
        dimensions++;
    return dimensions && ((type->flags & FLAG_BLOCK) || find_decoration(type, DecorationBufferBlock))
               ? dimensions
               : 0;
}

bool are_apart(Instruction *left, Instruction *right) {
    const Instruction *const left_root = pointer_root(left);
    const Instruction *const right_root = pointer_root(right);
    if (left_root != right_root)
        return left_root->opcode == OpVariable && right_root->opcode == OpVariable &&
               (is_unshared(left_root) || is_unshared(right_root) || is_read_only(left) ||
                is_read_only(right));
    if (!is_access_chain(left) || !is_access_chain(right) || value_at(left, 0) != value_at(right, 0))
        return false;
    /* Two elements of an array of descriptors may be one buffer. */
    const uint32_t descriptor_indices = descriptor_dimensions(value_at(left, 0));
    for (uint32_t position = 1; position < left->count && position < right->count; position++) {
        if (position <= descriptor_indices && value_at(left, position) != value_at(right, position))
            return false;
        uint32_t one;
        uint32_t other;
        if (constant_index(value_at(left, position), &one) &&
            constant_index(value_at(right, position), &other) && one != other)
            return true;
    }
    return false;
}

bool has_constant_path(const Instruction *chain) {
    const Instruction *type = pointee(value_at(chain, 0)->type);
    for (uint32_t position = 1; position < chain->count; position++) {
        uint32_t index;
        if (!constant_index(value_at(chain, position), &index) || index >= member_count(type))
            return false;
        type = member_type(type, index);
    }
    return true;
}

static bool indices_are_in_range(const Instruction *pointer) {
    while (is_access_chain(pointer) && has_constant_path(pointer))
        pointer = value_at(pointer, 0);
    return pointer->opcode == OpVariable;
}

bool is_always_readable(const Module *module, Instruction *pointer) {
    const Instruction *const root = pointer_root(pointer);
    if (!indices_are_in_range(pointer))
        return false;
    switch (storage_class(root->type)) {
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassPushConstant: return true;
    /* An element of an array of descriptors may be unbound, and one of an array of vertices absent. */
    case StorageClassUniformConstant:
    case StorageClassInput: return module->features.kernel || pointee(root->type)->opcode != OpTypeArray;
    case StorageClassUniform: return pointee(root->type)->opcode == OpTypeStruct && is_uniform_buffer(root);
    default: return false;
    }
}
