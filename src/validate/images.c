/* Images and samplers. */
#include "validate/scan.h"

/* The operands of OpTypeImage. */
typedef struct {
    const Type *texel;
    uint32_t dim, depth, arrayed, multisampled, sampled, format;
} Image;

/* What an instruction does with its image. */
typedef enum {
    IMPLICIT_LOD = 1 << 0,
    EXPLICIT_LOD = 1 << 1,
    GATHERS = 1 << 2,
    FETCHES = 1 << 3,
    READS = 1 << 4,
    WRITES = 1 << 5,
    PROJECTS = 1 << 6,
    COMPARES = 1 << 7,
    SPARSE = 1 << 8,
    SAMPLES = IMPLICIT_LOD | EXPLICIT_LOD | GATHERS
} ImageAccess;

static Image image_of(const Type *type) {
    type = type->opcode == OpTypeSampledImage ? type->element : type;
    const uint32_t *const words = type->operands;
    return (Image){type->element, words[1], words[2], words[3], words[4], words[5], words[6]};
}

static uint32_t plane_size(const Image *image) {
    return image->dim == Dim1D || image->dim == DimBuffer ? 1
           : image->dim == Dim3D || image->dim == DimCube ? 3
                                                          : 2;
}

static bool has_levels(const Image *image) {
    return IS_AMONG(image->dim, Dim1D, Dim2D, Dim3D, DimCube);
}

/* ---- Types ---- */

/* The facets of the texels of a format. */
static uint32_t format_facets(uint32_t format) {
    if (IS_AMONG(format, ImageFormatR64i, ImageFormatR64ui))
        return FACET_64_BITS | (format == ImageFormatR64i ? FACET_SIGNED : FACET_UNSIGNED);
    if (IS_AMONG(format, ImageFormatRgba32i, ImageFormatRgba16i, ImageFormatRgba8i, ImageFormatR32i,
                 ImageFormatRg32i, ImageFormatRg16i, ImageFormatRg8i, ImageFormatR16i, ImageFormatR8i))
        return FACET_32_BITS | FACET_SIGNED;
    if (IS_AMONG(format, ImageFormatRgba32ui, ImageFormatRgba16ui, ImageFormatRgba8ui, ImageFormatR32ui,
                 ImageFormatRgb10a2ui, ImageFormatRg32ui, ImageFormatRg16ui, ImageFormatRg8ui,
                 ImageFormatR16ui, ImageFormatR8ui))
        return FACET_32_BITS | FACET_UNSIGNED;
    return FACET_32_BITS | FACET_FLOAT;
}

static void check_vulkan_image(Scan *scan, const Image *image) {
    REQUIRE(fits(image->texel, FLOAT_32) || fits(image->texel, ONE_INTEGER | BITS_32_OR_64),
            "its sampled type must be a 32-bit number or a 64-bit integer" VUID("OpTypeImage-04656"));
    REQUIRE(image->sampled, "Sampled must be 1 or 2" VUID("OpTypeImage-04657"));
    REQUIRE(image->dim != DimSubpassData || !image->arrayed,
            "subpass data cannot be arrayed" VUID("OpTypeImage-06214"));
    REQUIRE(image->dim != DimRect, "Vulkan has no Rect images" VUID("OpTypeImage-09638"));
    REQUIRE(image->format == ImageFormatUnknown ||
                !((format_facets(image->format) ^ image->texel->facets) & (FACET_FLOAT | FACETS_WIDTH)),
            "its format does not fit its sampled type" VUID("Image-04965"));
}

static void declare_image(Scan *scan) {
    Type *const type = scan->result->declared;
    type->element = named_type(scan, 0);
    type->holds = HOLDS_HANDLE | HOLDS_NO_NULL;
    const Image image = image_of(type);
    REQUIRE(fits(image.texel, VOID_TYPE) || fits(image.texel, NUMBER | SCALAR),
            "its sampled type must be void or a numeric scalar");
    if (fits(image.texel, INTEGER | BITS_64))
        need_capability(scan, CapabilityInt64ImageEXT);
    REQUIRE(image.depth <= 2 && image.arrayed <= 1 && image.multisampled <= 1 && image.sampled <= 2,
            "Depth and Sampled are at most 2, and Arrayed and MS at most 1");
    if (image.dim == DimSubpassData || image.dim == DimTileImageDataEXT)
        REQUIRE(image.sampled == 2 && image.format == ImageFormatUnknown,
                "an attachment must have Sampled 2 and no format" VUID("OpTypeImage-06214"));
    else if (image.multisampled && image.sampled == 2)
        need_capability(scan, CapabilityStorageImageMultisample);
    REQUIRE(!scan->is_opencl ||
                (fits(image.texel, VOID_TYPE) && !image.multisampled && !image.sampled && scan->count == 8 &&
                 (!image.arrayed || image.dim == Dim1D || image.dim == Dim2D)),
            "an OpenCL image is void, has MS 0, Sampled 0 and an access, and as an array is 1D or 2D");
    if (scan->is_vulkan)
        check_vulkan_image(scan, &image);
}

static void declare_sampled_image(Scan *scan) {
    Type *const type = scan->result->declared;
    type->element = named_type(scan, 0);
    type->holds = HOLDS_HANDLE | HOLDS_NO_NULL;
    match_type(scan, type->element, TYPE_OF(OpTypeImage), "its operand", "");
    const Image image = image_of(type);
    REQUIRE(image.sampled != 2, "its image must have Sampled 0 or 1" VUID("OpTypeImage-04657"));
    REQUIRE(scan->version < 6 || image.dim != DimBuffer, "from SPIR-V 1.6 on, a Buffer image has no sampler");
}

static void check_join(Scan *scan) {
    const Image given = image_of(operand_type(scan, 0));
    const Image wanted = image_of(scan->type);
    REQUIRE(given.texel == wanted.texel && given.dim == wanted.dim && given.arrayed == wanted.arrayed &&
                given.multisampled == wanted.multisampled && given.sampled == wanted.sampled &&
                given.format == wanted.format,
            "the image must be of the result's image type, but for Depth");
}

static void check_part(Scan *scan) {
    REQUIRE(operand_type(scan, 0)->element == scan->type, "the result must have the operand's image type");
}

/* ---- Image operands ---- */

static void require_lanes(Scan *scan, uint32_t index, Pattern pattern, uint32_t lanes, const char *subject) {
    match_operand(scan, index, pattern | LANES | BITS_32);
    REQUIRE(operand_type(scan, index)->length == lanes, "%s must have %u components", subject, lanes);
}

/* Bias, Lod and Grad. Returns the index after them. */
static uint32_t check_level(Scan *scan, const Image *image, uint32_t mask, uint32_t index) {
    const uint32_t access = scan->rule->detail;
    const bool is_amd_gather = (access & GATHERS) && has_capability(scan, CapabilityImageGatherBiasLodAMD);
    const bool is_amd_texel =
        (access & (READS | WRITES)) && has_capability(scan, CapabilityImageReadWriteLodAMD);
    if (mask & (ImageOperandsBias | ImageOperandsLod | ImageOperandsMinLod))
        REQUIRE(has_levels(image) && !image->multisampled, "this image has no levels of detail");
    if (mask & ImageOperandsBias) {
        REQUIRE((access & IMPLICIT_LOD) || is_amd_gather, "Bias is only for an implicit level of detail");
        match_operand(scan, index++, FLOAT_32);
    }
    if (mask & ImageOperandsLod) {
        REQUIRE((access & (EXPLICIT_LOD | FETCHES)) || is_amd_gather || is_amd_texel,
                "Lod is only for an explicit level of detail, or a fetch");
        REQUIRE(!(mask & ImageOperandsGrad), "Lod and Grad exclude each other");
        match_operand(scan, index++, access & SAMPLES ? FLOAT_32 : INTEGER_32);
    }
    if (mask & ImageOperandsGrad) {
        REQUIRE(access & EXPLICIT_LOD, "Grad is only for an explicit level of detail");
        require_lanes(scan, index++, FLOAT, plane_size(image), "a gradient");
        require_lanes(scan, index++, FLOAT, plane_size(image), "a gradient");
    }
    return index;
}

/* ConstOffset, Offset and ConstOffsets. Returns the index after them. */
static uint32_t check_offset(Scan *scan, const Image *image, uint32_t mask, uint32_t index) {
    const bool gathers = scan->rule->detail & GATHERS;
    const uint32_t offsets =
        mask & (ImageOperandsConstOffset | ImageOperandsOffset | ImageOperandsConstOffsets);
    REQUIRE(count_ones(offsets | (mask & ImageOperandsOffsets)) <= 1, "it can have only one kind of offset");
    if (!offsets)
        return index;
    REQUIRE(image->dim != DimCube, "a cube takes no offset");
    if (offsets == ImageOperandsConstOffsets) {
        const Type *const type = operand_type(scan, index);
        match_operand(scan, index, TYPE_OF(OpTypeArray) | CONSTANT);
        REQUIRE(gathers && type->length == 4 && fits(type->element, INTEGER | VECTOR_2 | BITS_32),
                "ConstOffsets is only for a gather, and is four vectors of two 32-bit integers");
    } else {
        require_lanes(scan, index, offsets == ImageOperandsOffset ? INTEGER : INTEGER | CONSTANT,
                      plane_size(image), "the offset");
    }
    REQUIRE(offsets != ImageOperandsOffset || gathers || !scan->is_vulkan ||
                relaxes(scan, RELAX_TEXTURE_OFFSET | RELAX_BEFORE_LEGALIZATION),
            "here Offset needs --allow-offset-texture-operand [VUID-RuntimeSpirv-Offset-10213]");
    return index + 1;
}

static void check_extension_of_texel(Scan *scan, const Image *image, uint32_t mask) {
    if ((mask & (ImageOperandsSignExtend | ImageOperandsZeroExtend)) && !(scan->rule->detail & WRITES))
        REQUIRE(!fits(image->texel, ANY_FLOAT), "only integers can be extended");
    if (!scan->is_vulkan || image->format == ImageFormatUnknown || !fits(image->texel, INTEGER))
        return;
    const bool is_signed = (mask & ImageOperandsSignExtend) ||
                           (!(mask & ImageOperandsZeroExtend) && (image->texel->facets & FACET_SIGNED));
    REQUIRE(is_signed == !!(format_facets(image->format) & FACET_SIGNED),
            "the access must have the signedness of the image's format" VUID("Image-04965"));
}

static void check_image_operands(Scan *scan, const Image *image, uint32_t index) {
    const uint32_t access = scan->rule->detail;
    const uint32_t mask = index < scan->count ? scan->operands[index++] : 0;
    REQUIRE(!!(mask & ImageOperandsSample) == image->multisampled,
            "Sample is for multisampled images, and they need it");
    check_extension_of_texel(scan, image, mask);
    index = check_offset(scan, image, mask, check_level(scan, image, mask, index));
    if (mask & ImageOperandsSample)
        match_operand(scan, index++, INTEGER_32);
    if (mask & ImageOperandsMinLod) {
        REQUIRE((access & IMPLICIT_LOD) || (mask & ImageOperandsGrad),
                "MinLod is only for an implicit level of detail, or with Grad");
        match_operand(scan, index++, FLOAT_32);
    }
    if (mask & ImageOperandsMakeTexelAvailable) {
        REQUIRE((access & WRITES) && (mask & ImageOperandsNonPrivateTexel),
                "MakeTexelAvailable is only for a write with NonPrivateTexel");
        check_memory_scope(scan, index++);
    }
    if (mask & ImageOperandsMakeTexelVisible) {
        REQUIRE((access & READS) && (mask & ImageOperandsNonPrivateTexel),
                "MakeTexelVisible is only for a read with NonPrivateTexel");
        check_memory_scope(scan, index);
    }
}

/* ---- Accesses ---- */

static void check_texel(Scan *scan, const Image *image) {
    const uint32_t access = scan->rule->detail;
    const Type *type = access & WRITES ? operand_type(scan, 2) : scan->type;
    if (access & SPARSE) {
        REQUIRE(type->opcode == OpTypeStruct && type->length == 2 && fits(type->members[0].type, ONE_INTEGER),
                "the result must be a struct of an integer and a texel");
        type = type->members[1].type;
    }
    if (access & (READS | WRITES))
        match_type(scan, type, NUMBER | LANES, "the texel", "");
    else
        match_type(scan, type, NUMBER | ((access & COMPARES) && !(access & GATHERS) ? SCALAR : VECTOR_4),
                   "the texel", "");
    REQUIRE(!(access & READS) || !scan->is_vulkan || type->length == 4,
            "the texel must have 4 components" VUID("Result-04780"));
    REQUIRE(type->component == image->texel || fits(image->texel, VOID_TYPE),
            "the texel's components must have the image's sampled type");
}

static void check_storage_access(Scan *scan, const Image *image) {
    const bool writes = scan->rule->detail & WRITES;
    REQUIRE(image->sampled != 1, "the image must have Sampled 0 or 2");
    REQUIRE(image->dim != DimTileImageDataEXT &&
                (image->dim != DimSubpassData || scan->opcode == OpImageRead),
            "an attachment cannot be accessed so");
    if (image->dim == DimSubpassData)
        bar_stages(scan, ALL_BUT(STAGE_FRAGMENT), "");
    else if (scan->is_vulkan && image->format == ImageFormatUnknown)
        need_capability(scan, writes ? CapabilityStorageImageWriteWithoutFormat
                                     : CapabilityStorageImageReadWithoutFormat);
    if (image->sampled != 2)
        return;
    if (image->dim == Dim1D || image->dim == DimRect || image->dim == DimBuffer)
        need_capability(scan, image->dim == Dim1D     ? CapabilityImage1D
                              : image->dim == DimRect ? CapabilityImageRect
                                                      : CapabilityImageBuffer);
    if (image->arrayed && (image->dim == DimCube || image->multisampled))
        need_capability(scan, image->multisampled ? CapabilityImageMSArray : CapabilityImageCubeArray);
}

static void require_coordinates(Scan *scan, uint32_t count) {
    REQUIRE(operand_type(scan, 1)->length >= count, "the coordinate must have at least %u components", count);
}

static void check_access(Scan *scan) {
    const uint32_t access = scan->rule->detail;
    const Image image = image_of(operand_type(scan, 0));
    check_texel(scan, &image);
    REQUIRE(!(access & SAMPLES) || !image.multisampled, "a multisampled image cannot be sampled");
    REQUIRE(!(access & PROJECTS) || (!image.arrayed && IS_AMONG(image.dim, Dim1D, Dim2D, Dim3D, DimRect)),
            "this image cannot be sampled projectively");
    REQUIRE(!(access & GATHERS) || IS_AMONG(image.dim, Dim2D, DimCube, DimRect),
            "a gather needs a 2D, Cube or Rect image");
    REQUIRE(!(access & FETCHES) || (image.dim != DimCube && image.sampled == 1),
            "a fetch needs an image with Sampled 1 that is no cube");
    if (access & (READS | WRITES))
        check_storage_access(scan, &image);
    const bool counts_faces = image.dim == DimCube && !(access & SAMPLES);
    require_coordinates(scan, plane_size(&image) + (image.arrayed && !counts_faces) + !!(access & PROJECTS));
    if (access & COMPARES)
        REQUIRE(!scan->is_vulkan || image.dim != Dim3D,
                "a 3D image has no depth to compare" VUID("OpImage-04777"));
    else if (access & GATHERS)
        REQUIRE(!scan->is_vulkan || (id_operand(scan, 2)->traits & ID_CONSTANT),
                "the component must be a constant" VUID("OpImageGather-04664"));
    if (access & IMPLICIT_LOD)
        bar_stages(scan, NO_DERIVATIVES, "");
    check_image_operands(scan, &image, access & (COMPARES | GATHERS | WRITES) ? 3 : 2);
}

static void check_texel_pointer(Scan *scan) {
    const Type *const pointee = operand_type(scan, 0)->element;
    match_type(scan, pointee, TYPE_OF(OpTypeImage), "what its first operand points to", "");
    const Image image = image_of(pointee);
    const bool has_half_vectors = has_capability(scan, CapabilityAtomicFloat16VectorNV);
    REQUIRE(
        scan->type->storage == StorageClassImage &&
            (scan->type->element == image.texel || scan->type->opcode != OpTypePointer || has_half_vectors),
        "the result must point to the image's sampled type, in the storage class Image");
    REQUIRE(image.dim != DimSubpassData && image.dim != DimTileImageDataEXT,
            "an attachment has no texel pointers");
    require_lanes(scan, 1, INTEGER, plane_size(&image) + (image.arrayed && image.dim != DimCube),
                  "the coordinate");
    const Id *const sample = id_operand(scan, 2);
    REQUIRE(image.multisampled || (is_known_integer(sample) && !known_integer(sample)),
            "the sample must be a constant 0 unless the image is multisampled");
    REQUIRE(!scan->is_vulkan || has_half_vectors ||
                IS_AMONG(image.format, ImageFormatR32f, ImageFormatR32i, ImageFormatR32ui, ImageFormatR64i,
                         ImageFormatR64ui),
            "the image's format must be one 32- or 64-bit channel" VUID("OpImageTexelPointer-04658"));
}

static void check_query(Scan *scan) {
    const Image image = image_of(operand_type(scan, 0));
    if (scan->opcode == OpImageQuerySamples)
        REQUIRE(image.dim == Dim2D && image.multisampled, "the image must be 2D and multisampled");
    else if (scan->opcode == OpImageQuerySize)
        REQUIRE(has_levels(&image) ? image.multisampled || image.sampled != 1
                                   : image.dim == DimBuffer || image.dim == DimRect,
                "the size of this image must be asked with OpImageQuerySizeLod, or cannot be asked");
    else
        REQUIRE(has_levels(&image) && !(image.multisampled && scan->opcode == OpImageQuerySizeLod),
                "this image has no levels of detail");
    if (scan->opcode == OpImageQuerySizeLod || scan->opcode == OpImageQueryLevels)
        REQUIRE(!scan->is_vulkan || image.sampled == 1,
                "the image must have Sampled 1" VUID("OpImageQuerySizeLod-04659"));
    const uint32_t size = (image.dim == DimCube ? 2 : plane_size(&image)) + image.arrayed;
    if (scan->opcode == OpImageQuerySize || scan->opcode == OpImageQuerySizeLod)
        REQUIRE(scan->type->length == size, "the result must have %u components", size);
    if (scan->opcode == OpImageQueryLod)
        require_coordinates(scan, plane_size(&image));
}

#define IMAGE TYPE_OF(OpTypeImage)
#define SAMPLED TYPE_OF(OpTypeSampledImage)
#define ACCESSES(access, ...) RULE((ANY, __VA_ARGS__), .check = check_access, .detail = access)

enum { FLOAT_AT = FLOATS | BITS_32, INTEGER_AT = INTEGERS | BITS_32, NUMBER_AT = NUMBER | LANES | BITS_32 };

// clang-format off
const Rule *image_rule(uint32_t opcode) {
    switch (opcode) {
    case OpTypeImage:        CHECKED_BY(declare_image, .places = IN_GLOBALS, .accepts = ID_TYPE);
    case OpTypeSampledImage: CHECKED_BY(declare_sampled_image, .places = IN_GLOBALS, .accepts = ID_TYPE);
    case OpSampledImage:
        RULE((SAMPLED, IMAGE, TYPE_OF(OpTypeSampler)), .check = check_join, .gives = ID_JOINED);
    case OpImage:            RULE((IMAGE, SAMPLED), .check = check_part);
    case OpImageTexelPointer:
        RULE((POINTER, POINTER, ANY, ONE_INTEGER), .check = check_texel_pointer);
    case OpImageSampleImplicitLod:           ACCESSES(IMPLICIT_LOD, SAMPLED, FLOAT_AT);
    case OpImageSampleExplicitLod:           ACCESSES(EXPLICIT_LOD, SAMPLED, NUMBER_AT);
    case OpImageSampleDrefImplicitLod:       ACCESSES(IMPLICIT_LOD | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageSampleDrefExplicitLod:       ACCESSES(EXPLICIT_LOD | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageSampleProjImplicitLod:       ACCESSES(IMPLICIT_LOD | PROJECTS, SAMPLED, FLOAT_AT);
    case OpImageSampleProjExplicitLod:       ACCESSES(EXPLICIT_LOD | PROJECTS, SAMPLED, FLOAT_AT);
    case OpImageSampleProjDrefImplicitLod:
        ACCESSES(IMPLICIT_LOD | PROJECTS | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageSampleProjDrefExplicitLod:
        ACCESSES(EXPLICIT_LOD | PROJECTS | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageGather:                      ACCESSES(GATHERS, SAMPLED, FLOAT_AT, INTEGER_32);
    case OpImageDrefGather:                  ACCESSES(GATHERS | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageFetch:                       ACCESSES(FETCHES, IMAGE, INTEGER_AT);
    case OpImageRead:                        ACCESSES(READS, IMAGE, NUMBER_AT);
    case OpImageWrite:                       ACCESSES(WRITES, IMAGE, NUMBER_AT);
    case OpImageSparseSampleImplicitLod:     ACCESSES(SPARSE | IMPLICIT_LOD, SAMPLED, FLOAT_AT);
    case OpImageSparseSampleExplicitLod:     ACCESSES(SPARSE | EXPLICIT_LOD, SAMPLED, NUMBER_AT);
    case OpImageSparseSampleDrefImplicitLod:
        ACCESSES(SPARSE | IMPLICIT_LOD | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageSparseSampleDrefExplicitLod:
        ACCESSES(SPARSE | EXPLICIT_LOD | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageSparseGather:                ACCESSES(SPARSE | GATHERS, SAMPLED, FLOAT_AT, INTEGER_32);
    case OpImageSparseDrefGather:
        ACCESSES(SPARSE | GATHERS | COMPARES, SAMPLED, FLOAT_AT, FLOAT_32);
    case OpImageSparseFetch:                 ACCESSES(SPARSE | FETCHES, IMAGE, INTEGER_AT);
    case OpImageSparseRead:                  ACCESSES(SPARSE | READS, IMAGE, NUMBER_AT);
    case OpImageSparseTexelsResident:        TYPES(ONE_BOOLEAN, ONE_INTEGER);
    case OpImageSparseSampleProjImplicitLod: case OpImageSparseSampleProjExplicitLod:
    case OpImageSparseSampleProjDrefImplicitLod: case OpImageSparseSampleProjDrefExplicitLod:
        CHECKED_BY(reject_reserved, );
    case OpImageQueryFormat: case OpImageQueryOrder:   TYPES(ONE_INTEGER, IMAGE);
    case OpImageQuerySize: case OpImageQuerySizeLod:
        RULE((INTEGERS, IMAGE, INTEGER_32), .check = check_query);
    case OpImageQueryLevels: case OpImageQuerySamples: RULE((ONE_INTEGER, IMAGE), .check = check_query);
    case OpImageQueryLod:
        RULE((FLOAT | VECTOR_2, SAMPLED, FLOAT_AT), .check = check_query, .barred = NO_DERIVATIVES);
    case OpColorAttachmentReadEXT:
        RULE((NUMBER | LANES, IMAGE, INTEGER_32), .barred = ALL_BUT(STAGE_FRAGMENT));
    case OpDepthAttachmentReadEXT:   RULE((FLOAT_32, INTEGER_32), .barred = ALL_BUT(STAGE_FRAGMENT));
    case OpStencilAttachmentReadEXT: RULE((INTEGER_32, INTEGER_32), .barred = ALL_BUT(STAGE_FRAGMENT));
    default: return NULL;
    }
}
