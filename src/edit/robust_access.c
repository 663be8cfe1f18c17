/* Clamps every index into range, so that no access leaves the object that it is made through. That is what
 * Vulkan's robustBufferAccess promises, here for all memory.
 *
 *     load &buffer.items[i]   =>   load &buffer.items[clamp(i, 0, length of buffer.items - 1)]
 *
 * Indices are signed. An array of no elements keeps index 0, as nothing is in range there. */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { CUBE_FACES = 6 };
enum { IMAGE_DIMENSION = 1, IMAGE_IS_ARRAYED = 3, IMAGE_IS_MULTISAMPLED };
enum { TEXEL_IMAGE, TEXEL_COORDINATES, TEXEL_SAMPLE };

typedef struct {
    Editor *editor;
    bool has_cooperative_access;
} Clamping;

static uint32_t width_of(Instruction *type) {
    return literal_at(lane_type(type), 0);
}

static Instruction *clamp_to_constant(Cursor *at, Instruction *index, uint64_t count) {
    const uint32_t width = width_of(index->type);
    const uint64_t greatest = width_mask(width) >> 1;
    const uint64_t last = !count ? 0 : count - 1 < greatest ? count - 1 : greatest;
    if (is_constant(index) && constant_bits(index) <= last)
        return index;
    Instruction *const zero = splat_constant(at->module, index->type, 0);
    if (!last || (is_constant(index) && constant_bits(index) > greatest))
        return zero;
    Instruction *const limit = splat_constant(at->module, index->type, last);
    return is_constant(index) ? limit : PUT_GLSL(at, GlslSClamp, index->type, index, zero, limit);
}

/* `count` is unsigned, and has as many lanes as the index. */
static Instruction *clamp(Cursor *at, Instruction *index, Instruction *count) {
    Module *const module = at->module;
    if (is_constant(count))
        return clamp_to_constant(at, index, constant_bits(count));
    if (is_constant(index) && !is_vector(index->type) && !constant_bits(index))
        return index;
    const uint32_t narrower =
        width_of(count->type) < width_of(index->type) ? width_of(count->type) : width_of(index->type);
    const Instruction *const one = splat_constant(module, count->type, 1);
    const Instruction *const most = splat_constant(module, count->type, (uint64_t)1 << (narrower - 1));
    Instruction *last =
        PUT(at, OpISub, count->type, PUT_GLSL(at, GlslUClamp, count->type, count, one, most), one);
    if (last->type != index->type)
        last = PUT(at, width_of(last->type) == width_of(index->type) ? OpBitcast : OpSConvert, index->type,
                   last);
    return PUT_GLSL(at, GlslSClamp, index->type, index, splat_constant(module, index->type, 0), last);
}

/* The length of the array that the index at `position` goes into. The indices before it are clamped. */
static Instruction *put_length(const Clamping *clamping, Cursor *at, const Instruction *chain,
                               uint32_t position) {
    while (position == 1) {
        chain = value_at(chain, 0);
        if (!is_access_chain(chain) && chain->opcode != OpCopyObject)
            refuse_edit(clamping->editor, chain->opcode == OpVariable
                                              ? "an array of descriptors has no length that a shader can know"
                                              : "an array without a length is passed apart from its block");
        position = chain->count;
    }
    Instruction *type = pointee(value_at(chain, 0)->type);
    for (uint32_t earlier = 1; earlier + 1 < position; earlier++)
        type = indexed_member(type, value_at(chain, earlier));
    if (type->opcode != OpTypeStruct)
        refuse_edit(clamping->editor, "an array without a length is not a member of a block");
    const Instruction *block = value_at(chain, 0);
    if (position > 2)
        block = put_operands(at, OpAccessChain, pointer_type(at->module, storage_class(chain->type), type),
                             chain->operands, position - 1);
    return put_operands(at, OpArrayLength, unsigned_type(at->module),
                        (Operand[]){value_operand(block), literal_operand(type->count - 1U)}, 2);
}

/* For any composite but a struct and an array without a length. */
static Instruction *put_count(const Clamping *clamping, Cursor *at, const Instruction *type) {
    switch (type->opcode) {
    case OpTypeVector:
    case OpTypeMatrix: return unsigned_constant(at->module, member_count(type));
    case OpTypeArray:
    case OpTypeVectorIdEXT: return value_at(type, 1);
    case OpTypeCooperativeMatrixKHR:
        return PUT(at, OpCooperativeMatrixLengthKHR, unsigned_type(at->module), type);
    case OpTypeCooperativeMatrixNV:
        return PUT(at, OpCooperativeMatrixLengthNV, unsigned_type(at->module), type);
    default: refuse_edit(clamping->editor, "something is indexed whose length is not known");
    }
}

static void clamp_chain(const Clamping *clamping, Cursor *at, Instruction *chain) {
    const Instruction *type = pointee(value_at(chain, 0)->type);
    for (uint32_t position = 1; position < chain->count; position++) {
        Instruction *const index = value_at(chain, position);
        at->flags = (chain->flags | index->flags) & FLAG_NON_UNIFORM;
        if (type->opcode == OpTypeRuntimeArray && (!is_constant(index) || constant_bits(index)))
            set_value(chain, position, clamp(at, index, put_length(clamping, at, chain, position)));
        else if (type->opcode != OpTypeRuntimeArray && type->opcode != OpTypeStruct)
            set_value(chain, position, clamp(at, index, put_count(clamping, at, type)));
        type = indexed_member(type, index);
    }
}

/* A cube's third coordinate counts faces, but its size counts whole cubes, if anything. */
static Instruction *put_extent(Cursor *at, const Instruction *image, Instruction *type) {
    if (literal_at(image->type, IMAGE_DIMENSION) != DimCube)
        return PUT(at, OpImageQuerySize, type, image);
    const Instruction *const faces = splat_constant(at->module, lane_type(type), CUBE_FACES);
    if (!literal_at(image->type, IMAGE_IS_ARRAYED))
        return PUT(at, OpCompositeConstruct, type,
                   PUT(at, OpImageQuerySize, vector_type(at->module, lane_type(type), 2), image), faces);
    const Instruction *const size = PUT(at, OpImageQuerySize, type, image);
    const Instruction *const layers = PUT(at, OpIMul, faces->type, put_extract(at, size, 2), faces);
    return put_operands(at, OpCompositeInsert, type,
                        (Operand[]){value_operand(layers), value_operand(size), literal_operand(2)}, 3);
}

static void clamp_texel(const Clamping *clamping, Cursor *at, Instruction *texel) {
    const Instruction *const pointer = value_at(texel, TEXEL_IMAGE);
    Instruction *const coordinates = value_at(texel, TEXEL_COORDINATES);
    Instruction *const sample = value_at(texel, TEXEL_SAMPLE);
    if (pointer->type->opcode != OpTypePointer || pointee(pointer->type)->opcode != OpTypeImage ||
        lane_type(coordinates->type)->opcode != OpTypeInt || sample->type->opcode != OpTypeInt ||
        (literal_at(pointee(pointer->type), IMAGE_DIMENSION) == DimCube &&
         lane_count(coordinates->type) != 3))
        refuse_edit(clamping->editor, "a pointer to a texel has operands of the wrong types");
    require_capability(at->module, CapabilityImageQuery);
    at->flags = (texel->flags | pointer->flags) & FLAG_NON_UNIFORM;
    const Instruction *const image = put_load(at, pointer);
    set_value(texel, TEXEL_COORDINATES, clamp(at, coordinates, put_extent(at, image, coordinates->type)));
    if (literal_at(image->type, IMAGE_IS_MULTISAMPLED))
        set_value(texel, TEXEL_SAMPLE, clamp(at, sample, PUT(at, OpImageQuerySamples, sample->type, image)));
}

static void clamp_indices(void *state, Cursor *at, Instruction *instruction) {
    Clamping *const clamping = state;
    const uint32_t last = instruction->count - 1U;
    switch (instruction->opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain: clamp_chain(clamping, at, instruction); break;
    case OpImageTexelPointer: clamp_texel(clamping, at, instruction); break;
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic:
        set_value(
            instruction, last,
            clamp(at, value_at(instruction, last), put_count(clamping, at, value_at(instruction, 0)->type)));
        break;
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixStoreNV:
    case OpCooperativeMatrixLoadTensorNV:
    case OpCooperativeMatrixStoreTensorNV:
    case OpCooperativeVectorLoadNV:
    case OpCooperativeVectorStoreNV: clamping->has_cooperative_access = true; break;
    default: break;
    }
}

void clamp_accesses(Editor *editor) {
    Module *const module = open_module(editor);
    if (!module->features.structured)
        refuse_edit(editor, "the module is no shader");
    FOR_EACH_DECLARED (model, module, OpMemoryModel)
        if (literal_at(model, 0) != AddressingModelLogical)
            refuse_edit(editor, "an address does not say how large its object is");
    if (module->features.variable_storage_buffer_pointers ||
        has_capability(module, CapabilityUntypedPointersKHR))
        refuse_edit(editor, "a variable or untyped pointer does not say how large its object is");
    Clamping clamping = {.editor = editor};
    index_types(module);
    rewrite_module(module, clamp_indices, &clamping);
    if (clamping.has_cooperative_access)
        warn_of_edit(editor, "of a cooperative matrix or vector in memory, only the start is clamped");
    close_module(editor, module);
}
