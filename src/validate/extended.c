/* Extended instructions, and the sets GLSL.std.450 and OpenCL.std. */
#include "validate/scan.h"

#include <stdlib.h>

static void check_square(Scan *scan) {
    const Type *const matrix = operand_type(scan, 0);
    REQUIRE(matrix->length == matrix->element->length, "the matrix must be square");
}

/* The rule's detail is the pattern for the second member. */
static void check_split(Scan *scan) {
    const Type *const type = scan->type;
    REQUIRE(type->length == 2 && type->members[0].type == operand_type(scan, 0),
            "the result must be a struct of two members, the first of the operand's type");
    match_type(scan, type->members[1].type, scan->rule->detail, "the second member", "");
    REQUIRE(have_same_shape(scan, type->members[0].type, type->members[1].type),
            "both members must have as many components");
}

/* HLSL's front ends pass the value, which legalizing turns into its pointer. */
static void check_interpolant(Scan *scan) {
    if (relaxes(scan, RELAX_BEFORE_LEGALIZATION) && id_operand(scan, 0)->opcode == OpLoad)
        return;
    match_operand(scan, 0, POINTER_TO | SAME);
    REQUIRE(operand_type(scan, 0)->storage == StorageClassInput, "the interpolant must be an input");
}

#define INTERPOLATES(at) \
    RULE((FLOATS | BITS_32, ANY, at), .check = check_interpolant, .barred = ALL_BUT(STAGE_FRAGMENT))

enum { LIKE_INTEGERS = INTEGERS | ALIKE, OF_RESULT = FLOATS | SAME_COMPONENT };

// clang-format off
static const Rule *glsl_rule(uint32_t number) {
    switch (number) {
    case GlslRadians: case GlslDegrees: case GlslSin: case GlslCos: case GlslTan: case GlslAsin:
    case GlslAcos: case GlslAtan: case GlslSinh: case GlslCosh: case GlslTanh: case GlslAsinh: case GlslAcosh:
    case GlslAtanh: case GlslAtan2: case GlslPow: case GlslExp: case GlslLog: case GlslExp2: case GlslLog2:
        TYPES(FLOATS | BITS_16_OR_32, SAME, SAME);
    case GlslSAbs: case GlslSSign: case GlslUMin: case GlslSMin: case GlslUMax: case GlslSMax:
    case GlslUClamp: case GlslSClamp: case GlslFindILsb:
        TYPES(INTEGERS, LIKE_INTEGERS, LIKE_INTEGERS, LIKE_INTEGERS);
    case GlslFindSMsb: case GlslFindUMsb:
        TYPES(INTEGERS | BITS_32, LIKE_INTEGERS);
    case GlslDeterminant:   RULE((FLOAT | SCALAR, MATRIX | SAME_COMPONENT), .check = check_square);
    case GlslMatrixInverse: RULE((MATRIX, SAME), .check = check_square);
    case GlslModf:          TYPES(FLOATS, SAME, POINTER_TO | SAME);
    case GlslFrexp:         TYPES(FLOATS, SAME, POINTER_TO | INTEGERS | BITS_16_OR_32 | SAME_SHAPE);
    case GlslLdexp:         TYPES(FLOATS, SAME, INTEGERS | SAME_SHAPE);
    case GlslModfStruct:    RULE((TYPE_OF(OpTypeStruct), FLOATS), .check = check_split, .detail = FLOATS);
    case GlslFrexpStruct:
        RULE((TYPE_OF(OpTypeStruct), FLOATS), .check = check_split, .detail = INTEGERS | BITS_16_OR_32);
    case GlslLength: case GlslDistance:
        TYPES(FLOAT | SCALAR, OF_RESULT, SAME | AS_PREVIOUS);
    case GlslCross:         TYPES(FLOAT | VECTOR_3, SAME, SAME);
    case GlslRefract:       TYPES(FLOATS, SAME, SAME, FLOAT | SCALAR);
    case GlslPackSnorm4x8: case GlslPackUnorm4x8:
        TYPES(INTEGER_32, FLOAT_32_X4);
    case GlslPackSnorm2x16: case GlslPackUnorm2x16: case GlslPackHalf2x16:
        TYPES(INTEGER_32, FLOAT_32_X2);
    case GlslUnpackSnorm4x8: case GlslUnpackUnorm4x8:
        TYPES(FLOAT_32_X4, INTEGER_32);
    case GlslUnpackSnorm2x16: case GlslUnpackUnorm2x16: case GlslUnpackHalf2x16:
        TYPES(FLOAT_32_X2, INTEGER_32);
    case GlslPackDouble2x32:        TYPES(FLOAT | SCALAR | BITS_64, INTEGER | VECTOR_2 | BITS_32);
    case GlslUnpackDouble2x32:      TYPES(INTEGER | VECTOR_2 | BITS_32, FLOAT | SCALAR | BITS_64);
    case GlslInterpolateAtCentroid: INTERPOLATES(ANY);
    case GlslInterpolateAtSample:   INTERPOLATES(INTEGER_32);
    case GlslInterpolateAtOffset:   INTERPOLATES(FLOAT_32_X2);
    case GlslIMix:                  CHECKED_BY(reject_reserved, );
    default:                        TYPES(FLOATS, SAME, SAME, SAME);
    }
}

static const Rule *opencl_rule(uint32_t number) {
    enum { SIZE = ONE_INTEGER | BITS_32_OR_64, EXPONENT = INTEGERS | BITS_32 | SAME_SHAPE };
    switch (number) {
    case OpenCl_s_abs: case OpenCl_s_abs_diff: case OpenCl_s_add_sat: case OpenCl_u_add_sat:
    case OpenCl_s_hadd: case OpenCl_u_hadd: case OpenCl_s_rhadd: case OpenCl_u_rhadd: case OpenCl_s_clamp:
    case OpenCl_u_clamp: case OpenCl_clz: case OpenCl_ctz: case OpenCl_s_mad_hi: case OpenCl_u_mad_sat:
    case OpenCl_s_mad_sat: case OpenCl_s_max: case OpenCl_u_max: case OpenCl_s_min: case OpenCl_u_min:
    case OpenCl_s_mul_hi: case OpenCl_rotate: case OpenCl_s_sub_sat: case OpenCl_u_sub_sat:
    case OpenCl_popcount: case OpenCl_u_abs: case OpenCl_u_abs_diff: case OpenCl_u_mul_hi:
    case OpenCl_u_mad_hi:
        TYPES(INTEGERS, SAME, SAME, SAME);
    case OpenCl_s_mad24: case OpenCl_u_mad24: case OpenCl_s_mul24: case OpenCl_u_mul24:
        TYPES(INTEGERS | BITS_32, SAME, SAME, SAME);
    case OpenCl_u_upsample: case OpenCl_s_upsample:
        TYPES(INTEGERS, INTEGERS | SAME_SHAPE, SAME | AS_PREVIOUS);
    case OpenCl_fract: case OpenCl_modf: case OpenCl_sincos:  TYPES(FLOATS, SAME, POINTER_TO | SAME);
    case OpenCl_frexp: case OpenCl_lgamma_r:                  TYPES(FLOATS, SAME, POINTER_TO | EXPONENT);
    case OpenCl_ldexp: case OpenCl_pown: case OpenCl_rootn:   TYPES(FLOATS, SAME, EXPONENT);
    case OpenCl_remquo:    TYPES(FLOATS, SAME, SAME, POINTER_TO | EXPONENT);
    case OpenCl_ilogb:     TYPES(INTEGERS | BITS_32, FLOATS | SAME_SHAPE);
    case OpenCl_nan:       TYPES(FLOATS, LIKE_INTEGERS);
    case OpenCl_bitselect: TYPES(NUMBER | LANES, SAME, SAME, SAME);
    case OpenCl_select:    TYPES(NUMBER | LANES, SAME, SAME, LIKE_INTEGERS);
    case OpenCl_distance: case OpenCl_length: case OpenCl_fast_distance: case OpenCl_fast_length:
        TYPES(FLOAT | SCALAR, OF_RESULT, SAME | AS_PREVIOUS);
    case OpenCl_vloadn:    TYPES(NUMBER | VECTOR_OF, SIZE, POINTER_TO | SCALAR | SAME_COMPONENT);
    case OpenCl_vstoren:   TYPES(VOID_TYPE, NUMBER | VECTOR_OF, SIZE, POINTER_TO | NUMBER | SCALAR);
    case OpenCl_vload_half: case OpenCl_vload_halfn: case OpenCl_vloada_halfn:
        TYPES(FLOATS, SIZE, POINTER_TO | FLOAT | SCALAR);
    case OpenCl_vstore_half: case OpenCl_vstore_half_r: case OpenCl_vstore_halfn: case OpenCl_vstore_halfn_r:
    case OpenCl_vstorea_halfn: case OpenCl_vstorea_halfn_r:
        TYPES(VOID_TYPE, FLOATS | BITS_32_OR_64, SIZE, POINTER_TO | FLOAT | SCALAR);
    case OpenCl_shuffle:   TYPES(NUMBER | VECTOR_OF, VECTOR_OF | SAME_COMPONENT, LIKE_INTEGERS);
    case OpenCl_shuffle2:
        TYPES(NUMBER | VECTOR_OF, VECTOR_OF | SAME_COMPONENT, SAME | AS_PREVIOUS, LIKE_INTEGERS);
    case OpenCl_printf:    TYPES(INTEGER_32, POINTER);
    case OpenCl_prefetch:  TYPES(VOID_TYPE, POINTER, SIZE);
    default:               TYPES(FLOATS, SAME, SAME, SAME);
    }
}
// clang-format on

static void check_computation(Scan *scan, ExtendedSet set, uint32_t number) {
    REQUIRE(scan->place & IN_BLOCK, "it must be in a block");
    scan->place = IN_BODY;
    if (set == SET_GLSL &&
        IS_AMONG(number, GlslInterpolateAtCentroid, GlslInterpolateAtSample, GlslInterpolateAtOffset))
        need_capability(scan, CapabilityInterpolationFunction);
    if (set == SET_TOSA || set == SET_ARM_MOTION_ENGINE)
        return;
    /* In OpenCL.std a literal may follow the ids. */
    const bool ends_in_literal =
        set == SET_OPENCL && IS_AMONG(number, OpenCl_vloadn, OpenCl_vload_halfn, OpenCl_vloada_halfn,
                                      OpenCl_vstore_half_r, OpenCl_vstore_halfn_r, OpenCl_vstorea_halfn_r);
    inspect_operands(scan, 0, scan->count - ends_in_literal, ANY_ID);
    if (set == SET_GLSL || set == SET_OPENCL)
        apply_rule(scan, set == SET_GLSL ? glsl_rule(number) : opencl_rule(number));
}

static void check_extended(Scan *scan) {
    const Id *const import = id_operand(scan, 0);
    if (import->traits & ID_NON_SEMANTIC) {
        scan->result->traits |= ID_NON_SEMANTIC;
        if (scan->opcode == OpExtInst)
            inspect_operands(scan, 2, scan->count, ID_FORWARD);
        if (import->set == SET_SHADER_DEBUG_INFO)
            check_debug_instruction(scan);
        return;
    }
    REQUIRE(scan->opcode == OpExtInst, "only a non-semantic instruction can refer forward");
    scan->operands += 2;
    scan->count -= 2;
    if (import->set != SET_DEBUG_INFO && import->set != SET_OPENCL_DEBUG_INFO)
        check_computation(scan, import->set, scan->operands[-1]);
}

static void check_import(Scan *scan) {
    static const char prefix[] = "NonSemantic.";
    const char *const name = unpack_string(scan->context, scan->operands, scan->count);
    scan->result->set = grammar_extended_set(name);
    if (scan->result->set == SET_UNKNOWN && scan->unknown_extension)
        stop_checking(scan, "the set %.80s is newer than Spry's rules", name);
    REQUIRE(scan->result->set != SET_UNKNOWN, "there is no such set of instructions");
    if (strncmp(name, prefix, sizeof prefix - 1) != 0)
        return;
    scan->result->traits |= ID_NON_SEMANTIC;
    if (scan->result->set == SET_SHADER_DEBUG_INFO) {
        scan->debug_version = (uint32_t)strtoul(strrchr(name, '.') + 1, NULL, 10);
        /* LLVM's version 200 is another set. */
        scan->result->set = scan->debug_version < 200 ? SET_SHADER_DEBUG_INFO : SET_OTHER_NON_SEMANTIC;
    }
    REQUIRE(scan->version >= 6 || declares_extension(scan, "SPV_KHR_non_semantic_info"),
            "a non-semantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info");
}

// clang-format off
const Rule *extended_rule(uint32_t opcode) {
    switch (opcode) {
    case OpExtInstImport:             CHECKED_BY(check_import, .places = IN_IMPORTS, .gives = ID_OTHER);
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: CHECKED_BY(check_extended, .places = AMONG_CODE, .accepts = ANY_ID);
    default:                          return NULL;
    }
}
