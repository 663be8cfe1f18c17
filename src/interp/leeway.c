/* The freedom that an environment gives to float arithmetic, and runs that use it.
 *
 * Such a run moves each inexact operand and result by a few units in the last place, so how far its outputs
 * move shows how far those of a correct compiler may (Parker, "Monte Carlo Arithmetic", 1997). The error is a
 * function of the value, so equal computations stay equal. */
#include "interp/scalar.h"

#include <math.h>

enum { MOST_HALF_NOISE = 2, SHORT_BITS = 6 };

typedef enum { PRECISION_NONE, PRECISION_EXACT, PRECISION_ROUNDED, PRECISION_APPROXIMATE } Precision;

static Precision glsl_precision(uint32_t number) {
    if (number >= GlslRadians && number <= GlslMatrixInverse)
        return PRECISION_APPROXIMATE;
    switch (number) {
    case GlslLength:
    case GlslDistance:
    case GlslNormalize:
    case GlslRefract: return PRECISION_APPROXIMATE;
    case GlslFMix:
    case GlslSmoothStep:
    case GlslFma:
    case GlslCross:
    case GlslReflect:
    case GlslFaceForward: return PRECISION_ROUNDED;
    default: return PRECISION_EXACT;
    }
}

static Precision opencl_precision(uint32_t number) {
    switch (number) {
    case OpenCl_ceil:
    case OpenCl_floor:
    case OpenCl_rint:
    case OpenCl_round:
    case OpenCl_trunc:
    case OpenCl_fclamp:
    case OpenCl_fdim:
    case OpenCl_fma:
    case OpenCl_fmax:
    case OpenCl_fmax_common:
    case OpenCl_fmin:
    case OpenCl_fmin_common:
    case OpenCl_fmod:
    case OpenCl_fract:
    case OpenCl_frexp:
    case OpenCl_ldexp:
    case OpenCl_logb:
    case OpenCl_maxmag:
    case OpenCl_minmag:
    case OpenCl_modf:
    case OpenCl_remainder:
    case OpenCl_remquo:
    case OpenCl_sign:
    case OpenCl_step: return PRECISION_EXACT;
    default: return PRECISION_APPROXIMATE;
    }
}

static Precision precision_of(const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    if (opcode == OpExtInst && instruction->set == SET_GLSL)
        return glsl_precision(literal_at(instruction, 1));
    if (opcode == OpExtInst && instruction->set == SET_OPENCL)
        return opencl_precision(literal_at(instruction, 1));
    if (is_kind(opcode, KIND_PRODUCT | KIND_DERIVATIVE))
        return PRECISION_ROUNDED;
    switch (opcode) {
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar:
    case OpFDiv:
    case OpFRem:
    case OpFMod:
    case OpFConvert:
    case OpFDot2MixAcc32VALVE:
    case OpFDot2MixAcc16VALVE:
    case OpCooperativeMatrixMulAddKHR: return PRECISION_ROUNDED;
    default: return PRECISION_NONE;
    }
}

uint32_t leeway_of(const Machine *machine, const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const Precision precision = precision_of(instruction);
    const FloatRules rules = machine->world->float_rules;
    const uint32_t inherent = precision == PRECISION_APPROXIMATE ? LEEWAY_OPERANDS | LEEWAY_ALWAYS
                              : is_kind(opcode, KIND_PRODUCT)    ? LEEWAY_OPERANDS
                                                                 : 0;
    if (precision == PRECISION_NONE || rules == FLOAT_RULES_STRICT ||
        find_decoration(instruction, DecorationFPRoundingMode))
        return inherent;

    const uint32_t *const mode = find_decoration(instruction, DecorationFPFastMathMode);
    const uint32_t rearranging =
        FPFastMathModeAllowRecip | FPFastMathModeAllowContract | FPFastMathModeAllowReassoc;
    const uint32_t given = mode ? *mode : machine->fast_math;
    const uint32_t allowed =
        rules == FLOAT_RULES_FAST || (given & FPFastMathModeFast) ? FINITE_MATH | rearranging : given;
    uint32_t leeway =
        inherent | (allowed & FINITE_MATH ? LEEWAY_FINITE : 0) | (opcode == OpFDiv ? LEEWAY_ALWAYS : 0);
    if (precision == PRECISION_EXACT || (instruction->flags & FLAG_NO_CONTRACTION))
        return leeway;
    if (allowed & FPFastMathModeAllowReassoc)
        leeway |= LEEWAY_OPERANDS | LEEWAY_ROUNDING;
    if ((allowed & FPFastMathModeAllowContract) && (opcode == OpFMul || opcode == OpVectorTimesScalar))
        leeway |= LEEWAY_ROUNDING;
    return leeway;
}

/* A whole number, or one of few digits, is taken to be meant exactly. */
static bool is_short(double value) {
    int exponent;
    const double digits = ldexp(frexp(value, &exponent), SHORT_BITS);
    return digits == trunc(digits) || (value == trunc(value) && fabs(value) <= 0x1p24);
}

static double disturb(const Machine *machine, double value, uint32_t width) {
    const World *const world = machine->world;
    const bool is_half = width == 16 || (machine->instruction->flags & FLAG_RELAXED_PRECISION);
    const double unit = is_half ? 0x1p-10 : width == 32 ? 0x1p-23 : 0x1p-52;
    const uint32_t size =
        is_half && world->noise_size > MOST_HALF_NOISE ? MOST_HALF_NOISE : world->noise_size;
    const uint64_t hash = mix_bits(world->noise_seed, encode_real(fabs(value), 64));
    const double error = unit * size * (1 + fraction_of(hash)) / 2;
    return value * (hash & 1 ? 1 + error : 1 - error);
}

double disturb_operand(const Machine *machine, double value, uint32_t width) {
    return (machine->leeway & LEEWAY_OPERANDS) && !is_short(value) ? disturb(machine, value, width) : value;
}

Cell lenient_result(const Machine *machine, double value, uint32_t width, bool from_finite) {
    const World *const world = machine->world;
    const uint32_t leeway = machine->leeway;
    uint64_t bits = encode_real(value, width);
    if (world->noise_seed) {
        const bool is_inexact = decode_real(bits, width) != value;
        if ((leeway & LEEWAY_ALWAYS) || ((leeway & LEEWAY_ROUNDING) && is_inexact))
            bits = encode_real(disturb(machine, value, width), width);
        /* A denormal may be flushed, and a zero may have either sign. */
        const double smallest_normal = width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022;
        if ((leeway & LEEWAY_FINITE) && fabs(value) < smallest_normal && (world->noise_seed & 2))
            bits = encode_real(world->noise_seed & 4 ? 0.0 : -0.0, width);
    }
    const uint64_t infinity = width == 16 ? 0x7C00 : width == 32 ? 0x7F800000 : UINT64_C(0x7FF) << 52;
    const bool overflows = (bits & infinity) == infinity && (from_finite || isnan(value));
    return make_cell(bits, width, overflows && (leeway & LEEWAY_FINITE) && world->undefines_overflow);
}
