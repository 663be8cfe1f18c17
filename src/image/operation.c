#include "image/operation.h"

#include "image/formats.h"
#include "ir/names.h"

/* The operands of OpTypeImage. */
enum { TYPE_TEXEL, TYPE_DIMENSION, TYPE_DEPTH, TYPE_ARRAYED, TYPE_MULTISAMPLED, TYPE_SAMPLED, TYPE_FORMAT };

enum { WITHOUT_SAMPLER = 2 };

static bool is_array(const Instruction *type) {
    return type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
}

static const Instruction *element_type(const Instruction *variable) {
    const Instruction *type = pointee(variable->type);
    while (is_array(type))
        type = value_at(type, 0);
    return type;
}

/* The OpTypeImage that a type is, or joins with a sampler; else NULL. */
static const Instruction *image_type(const Instruction *type) {
    type = type->opcode == OpTypeSampledImage && type->count ? value_at(type, 0) : type;
    return type->opcode == OpTypeImage && type->count > TYPE_FORMAT ? type : NULL;
}

/* 0 for a dimension that compute shaders do not have. */
static uint32_t count_axes(const Instruction *image) {
    switch (literal_at(image, TYPE_DIMENSION)) {
    case Dim1D:
    case DimBuffer: return 1;
    case Dim2D:
    case DimCube: return 2;
    case Dim3D: return literal_at(image, TYPE_ARRAYED) ? 0 : 3;
    default: return 0;
    }
}

bool is_image_variable(const Instruction *variable) {
    return variable->opcode == OpVariable && storage_class(variable->type) == StorageClassUniformConstant &&
           is_image_or_sampler(element_type(variable));
}

const spry_texel_format *format_of_variable(const Instruction *variable) {
    const Instruction *const image = is_image_variable(variable) ? image_type(element_type(variable)) : NULL;
    return image ? declared_format(literal_at(image, TYPE_FORMAT)) : NULL;
}

KernelImage describe_image_variable(Context *context, const Instruction *variable) {
    const uint32_t *const set = find_decoration(variable, DecorationDescriptorSet);
    const uint32_t *const binding = find_decoration(variable, DecorationBinding);
    const Instruction *const held = pointee(variable->type), *const element = element_type(variable);
    const Instruction *const image = image_type(element);
    if (!set || !binding)
        fail(context, SPRY_INVALID_INPUT, "module: an image or a sampler lacks a DescriptorSet or a Binding");
    if (is_array(held) && is_array(value_at(held, 0)))
        fail(context, SPRY_UNSUPPORTED,
             "module: Spry does not support an array of arrays of images or samplers");
    KernelImage described = {*set,
                             *binding,
                             .name = variable_name(context, variable),
                             .is_in_array = is_array(held),
                             .has_image = image != NULL,
                             .has_sampler = element->opcode != OpTypeImage};
    if (!image)
        return described;
    const Instruction *const texel = value_at(image, TYPE_TEXEL);
    if (!count_axes(image))
        fail(context, SPRY_UNSUPPORTED,
             "module: OpTypeImage: Spry supports only 1D, 2D, 3D, Cube and Buffer");
    if ((texel->opcode != OpTypeInt && texel->opcode != OpTypeFloat) || literal_at(texel, 0) > 32)
        fail(context, SPRY_UNSUPPORTED,
             "module: OpTypeImage: Spry supports only texels of numbers of up to 32 bits");
    described.is_storage = literal_at(image, TYPE_SAMPLED) == WITHOUT_SAMPLER;
    described.is_integer = texel->opcode == OpTypeInt;
    described.is_cube = literal_at(image, TYPE_DIMENSION) == DimCube;
    return described;
}

/* Sets the action and the operands that the opcode always has, and returns their number; 0 for another
 * opcode. */
static uint32_t decode_opcode(uint32_t opcode, ImageOperation *operation) {
    operation->coordinate = 1;
    operation->is_projective =
        opcode == OpImageSampleProjExplicitLod || opcode == OpImageSampleProjDrefExplicitLod;
    switch (opcode) {
    case OpImageSampleExplicitLod:
    case OpImageSampleProjExplicitLod: operation->action = IMAGE_SAMPLE; return 2;
    case OpImageSampleDrefExplicitLod:
    case OpImageSampleProjDrefExplicitLod:
        operation->action = IMAGE_SAMPLE;
        operation->reference = 2;
        return 3;
    case OpImageGather:
        operation->action = IMAGE_GATHER;
        operation->component = 2;
        return 3;
    case OpImageDrefGather:
        operation->action = IMAGE_GATHER;
        operation->reference = 2;
        return 3;
    case OpImageFetch:
    case OpImageRead: operation->action = IMAGE_LOAD; return 2;
    case OpImageWrite:
        operation->action = IMAGE_STORE;
        operation->texel = 2;
        return 3;
    case OpImageTexelPointer:
        operation->action = IMAGE_POINTER;
        operation->sample = 2;
        return 3;
    case OpImageQuerySizeLod: *operation = (ImageOperation){IMAGE_SIZE, .lod = 1}; return 2;
    case OpImageQuerySize: *operation = (ImageOperation){.action = IMAGE_SIZE}; return 1;
    case OpImageQueryLevels: *operation = (ImageOperation){.action = IMAGE_LEVELS}; return 1;
    case OpImageQuerySamples: *operation = (ImageOperation){.action = IMAGE_SAMPLES}; return 1;
    default: return 0;
    }
}

/* The operands that a mask announces follow it, in the order of its bits. What it says of the memory model
 * needs nothing, since no texel is kept anywhere but in its image. */
static bool decode_mask(const Instruction *instruction, uint32_t position, ImageOperation *operation) {
    for (uint32_t mask = literal_at(instruction, position++); mask; mask &= mask - 1) {
        switch (1U << lowest_one(mask)) {
        case ImageOperandsLod: operation->lod = position++; break;
        case ImageOperandsGrad:
            operation->gradients = position;
            position += 2;
            break;
        case ImageOperandsConstOffset:
        case ImageOperandsOffset: operation->offset = position++; break;
        case ImageOperandsConstOffsets:
        case ImageOperandsOffsets: operation->offsets = position++; break;
        case ImageOperandsSample: operation->sample = position++; break;
        case ImageOperandsMinLod: operation->least_lod = position++; break;
        case ImageOperandsMakeTexelAvailable:
        case ImageOperandsMakeTexelVisible: position++; break;
        case ImageOperandsNonPrivateTexel:
        case ImageOperandsVolatileTexel:
        case ImageOperandsSignExtend:
        case ImageOperandsZeroExtend:
        case ImageOperandsNontemporal: break;
        default: return false;
        }
    }
    return position == instruction->count;
}

bool decode_image_operation(const Instruction *instruction, ImageOperation *operation) {
    *operation = (ImageOperation){0};
    const uint32_t fixed = decode_opcode(instruction->opcode, operation);
    if (!fixed || instruction->count < fixed)
        return false;
    if (instruction->count > fixed && !decode_mask(instruction, fixed, operation))
        return false;
    const Instruction *type = value_at(instruction, 0)->type;
    if (type && type->opcode == OpTypePointer && operation->action == IMAGE_POINTER)
        type = pointee(type);
    const Instruction *const image = type ? image_type(type) : NULL;
    if (!image || (operation->action == IMAGE_POINTER) != is_pointer(value_at(instruction, 0)->type))
        return false;
    operation->axes = count_axes(image);
    operation->is_cube = literal_at(image, TYPE_DIMENSION) == DimCube;
    operation->is_arrayed = literal_at(image, TYPE_ARRAYED);
    operation->sample = literal_at(image, TYPE_MULTISAMPLED) ? operation->sample : 0;
    if (operation->action != IMAGE_SAMPLE && operation->action != IMAGE_GATHER)
        return operation->axes;
    return type->opcode == OpTypeSampledImage &&
           (operation->action == IMAGE_SAMPLE ? operation->axes : operation->axes == 2 && !operation->lod);
}
