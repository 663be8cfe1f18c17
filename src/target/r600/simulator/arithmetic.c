/* What each ALU opcode computes. Floats are the host's: they round to nearest and keep denormals. */
#include "target/r600/simulator/machine.h"

#include "base/number.h"

#include <float.h>
#include <math.h>

#define FULL_TURN 6.283185307179586
#define LOW_24_BITS 0xFFFFFFU

static float to_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint32_t to_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A function, so that no compiler fuses it with an addition. */
static float product(float left, float right) {
    return left * right;
}

static float legacy_product(float left, float right) {
    return left == 0 || right == 0 ? 0 : left * right;
}

static float clamp_infinity(float value) {
    return isinf(value) ? copysignf(FLT_MAX, value) : value;
}

static float fraction(float value) {
    const float rest = value - floorf(value);
    return rest >= 1 ? 0x1.fffffep-1F : rest;
}

/* A NaN loses, and -0 is below +0. */
static float larger(float left, float right) {
    return isnan(right) || left > right || (left == right && !signbit(left)) ? left : right;
}

static float smaller(float left, float right) {
    return isnan(right) || left < right || (left == right && signbit(left)) ? left : right;
}

static uint32_t to_integer(float value, double lowest, double highest) {
    return isnan(value) ? 0 : (uint32_t)(int64_t)fmin(fmax(nearbyintf(value), lowest), highest);
}

static uint32_t extract_field(int64_t value, uint32_t offset, uint32_t width, bool is_signed) {
    if (width % 32 == 0)
        return 0;
    const uint64_t field = (uint64_t)(value >> offset % 32) & width_mask(width % 32);
    return (uint32_t)(is_signed ? (uint64_t)sign_extend(field, width % 32) : field);
}

static uint32_t reverse_bits(uint32_t bits) {
    uint32_t reversed = 0;
    for (uint32_t index = 0; index < 32; index++)
        reversed |= (bits >> index & 1) << (31 - index);
    return reversed;
}

static uint32_t leading_zeros(uint32_t bits) {
    return bits ? 31 - highest_one(bits) : UINT32_MAX;
}

/* The sources of the current lane, as unsigned, signed and float numbers. */
#define U(index) (sources[index][lane])
#define S(index) ((int32_t)U(index))
#define F(index) to_float(U(index))

#define BITS(expression)                          \
    for (uint32_t lane = 0; lane < width; lane++) \
        result[lane] = (uint32_t)(expression);    \
    break
#define FLOAT(expression) BITS(to_bits((float)(expression)))
#define ALL_ONES_IF(condition) BITS((condition) ? UINT32_MAX : 0)
#define ZERO_IF(condition) FLOAT(!(condition))
#define CHOOSE(condition) BITS((condition) ? U(1) : U(2))

void r600_compute(R600Opcode opcode, const uint32_t *const *sources, uint32_t width,
                  uint32_t *restrict result) {
    switch (opcode) {
    case R600_MOV:
    case R600_MOVA_INT: BITS(U(0));
    case R600_ADD: FLOAT(F(0) + F(1));
    case R600_MUL: FLOAT(legacy_product(F(0), F(1)));
    case R600_MUL_IEEE: FLOAT(F(0) * F(1));
    case R600_MULADD: FLOAT(legacy_product(F(0), F(1)) + F(2));
    case R600_MULADD_IEEE: FLOAT(product(F(0), F(1)) + F(2));
    case R600_FMA: FLOAT(fmaf(F(0), F(1), F(2)));
    case R600_MAX: BITS(F(0) >= F(1) ? U(0) : U(1));
    case R600_MIN: BITS(F(0) < F(1) ? U(0) : U(1));
    case R600_MAX_DX10: FLOAT(larger(F(0), F(1)));
    case R600_MIN_DX10: FLOAT(smaller(F(0), F(1)));
    case R600_FRACT: FLOAT(fraction(F(0)));
    case R600_TRUNC: FLOAT(truncf(F(0)));
    case R600_CEIL: FLOAT(ceilf(F(0)));
    case R600_RNDNE: FLOAT(nearbyintf(F(0)));
    case R600_FLOOR: FLOAT(floorf(F(0)));
    case R600_SETE: FLOAT(F(0) == F(1));
    case R600_SETGT: FLOAT(F(0) > F(1));
    case R600_SETGE: FLOAT(F(0) >= F(1));
    case R600_SETNE: FLOAT(F(0) != F(1));
    case R600_SETE_DX10: ALL_ONES_IF(F(0) == F(1));
    case R600_SETGT_DX10: ALL_ONES_IF(F(0) > F(1));
    case R600_SETGE_DX10: ALL_ONES_IF(F(0) >= F(1));
    case R600_SETNE_DX10: ALL_ONES_IF(F(0) != F(1));
    case R600_CNDE: CHOOSE(F(0) == 0);
    case R600_CNDGT: CHOOSE(F(0) > 0);
    case R600_CNDGE: CHOOSE(F(0) >= 0);
    case R600_EXP_IEEE: FLOAT(exp2(F(0)));
    case R600_LOG_IEEE: FLOAT(log2(F(0)));
    case R600_RECIP_IEEE: FLOAT(1 / F(0));
    case R600_RECIPSQRT_IEEE: FLOAT(1 / sqrt(F(0)));
    case R600_SQRT_IEEE: FLOAT(sqrtf(F(0)));
    case R600_SIN: FLOAT(sin(F(0) * FULL_TURN));
    case R600_COS: FLOAT(cos(F(0) * FULL_TURN));
    case R600_LOG_CLAMPED: FLOAT(clamp_infinity((float)log2(F(0))));
    case R600_RECIP_CLAMPED: FLOAT(clamp_infinity(1 / F(0)));
    case R600_RECIPSQRT_CLAMPED: FLOAT(clamp_infinity((float)(1 / sqrt(F(0)))));

    case R600_FLT_TO_INT: BITS(to_integer(F(0), INT32_MIN, INT32_MAX));
    case R600_FLT_TO_UINT: BITS(to_integer(F(0), 0, UINT32_MAX));
    case R600_INT_TO_FLT: FLOAT(S(0));
    case R600_UINT_TO_FLT: FLOAT(U(0));
    case R600_FLT32_TO_FLT16: BITS(float_to_bits(F(0), 16));
    case R600_FLT16_TO_FLT32: FLOAT(float_from_bits(U(0) & UINT16_MAX, 16));

    case R600_AND_INT: BITS(U(0) & U(1));
    case R600_OR_INT: BITS(U(0) | U(1));
    case R600_XOR_INT: BITS(U(0) ^ U(1));
    case R600_NOT_INT: BITS(~U(0));
    case R600_ASHR: BITS(S(0) >> U(1) % 32);
    case R600_LSHR: BITS(U(0) >> U(1) % 32);
    case R600_LSHL: BITS(U(0) << U(1) % 32);
    case R600_ADD_INT: BITS(U(0) + U(1));
    case R600_SUB_INT: BITS(U(0) - U(1));
    case R600_ADDC_UINT: BITS(U(0) + U(1) < U(0));
    case R600_SUBB_UINT: BITS(U(0) < U(1));
    case R600_MAX_INT: BITS(S(0) > S(1) ? U(0) : U(1));
    case R600_MIN_INT: BITS(S(0) < S(1) ? U(0) : U(1));
    case R600_MAX_UINT: BITS(U(0) > U(1) ? U(0) : U(1));
    case R600_MIN_UINT: BITS(U(0) < U(1) ? U(0) : U(1));
    case R600_MULLO_INT:
    case R600_MULLO_UINT: BITS(U(0) * U(1));
    case R600_MULHI_INT: BITS((int64_t)S(0) * S(1) >> 32);
    case R600_MULHI_UINT: BITS((uint64_t)U(0) * U(1) >> 32);
    case R600_RECIP_UINT: BITS(U(0) > 1 ? (UINT64_C(1) << 32) / U(0) : UINT32_MAX);
    case R600_MUL_UINT24: BITS((U(0) & LOW_24_BITS) * (U(1) & LOW_24_BITS));
    case R600_MULHI_UINT24: BITS((uint64_t)(U(0) & LOW_24_BITS) * (U(1) & LOW_24_BITS) >> 32);
    case R600_MULADD_UINT24: BITS((U(0) & LOW_24_BITS) * (U(1) & LOW_24_BITS) + U(2));
    case R600_SETE_INT: ALL_ONES_IF(U(0) == U(1));
    case R600_SETGT_INT: ALL_ONES_IF(S(0) > S(1));
    case R600_SETGE_INT: ALL_ONES_IF(S(0) >= S(1));
    case R600_SETNE_INT: ALL_ONES_IF(U(0) != U(1));
    case R600_SETGT_UINT: ALL_ONES_IF(U(0) > U(1));
    case R600_SETGE_UINT: ALL_ONES_IF(U(0) >= U(1));
    case R600_CNDE_INT: CHOOSE(S(0) == 0);
    case R600_CNDGT_INT: CHOOSE(S(0) > 0);
    case R600_CNDGE_INT: CHOOSE(S(0) >= 0);
    case R600_BFE_UINT: BITS(extract_field(U(0), U(1), U(2), false));
    case R600_BFE_INT: BITS(extract_field(S(0), U(1), U(2), true));
    case R600_BFI_INT: BITS((U(0) & U(1)) | (~U(0) & U(2)));
    case R600_BFM_INT: BITS(((1U << U(0) % 32) - 1) << U(1) % 32);
    case R600_BIT_ALIGN_INT: BITS(((uint64_t)U(0) << 32 | U(1)) >> U(2) % 32);
    case R600_BFREV_INT: BITS(reverse_bits(U(0)));
    case R600_BCNT_INT: BITS(count_ones(U(0)));
    case R600_FFBH_UINT: BITS(leading_zeros(U(0)));
    case R600_FFBH_INT: BITS(leading_zeros(S(0) < 0 ? ~U(0) : U(0)));
    case R600_FFBL_INT: BITS(U(0) ? lowest_one(U(0)) : UINT32_MAX);

    case R600_PRED_SETE: ZERO_IF(F(0) == F(1));
    case R600_PRED_SETGT: ZERO_IF(F(0) > F(1));
    case R600_PRED_SETGE: ZERO_IF(F(0) >= F(1));
    case R600_PRED_SETNE: ZERO_IF(F(0) != F(1));
    case R600_PRED_SETE_INT: ZERO_IF(U(0) == U(1));
    case R600_PRED_SETGT_INT: ZERO_IF(S(0) > S(1));
    case R600_PRED_SETGE_INT: ZERO_IF(S(0) >= S(1));
    case R600_PRED_SETNE_INT: ZERO_IF(U(0) != U(1));
    case R600_PRED_SETGT_UINT: ZERO_IF(U(0) > U(1));
    case R600_PRED_SETGE_UINT: ZERO_IF(U(0) >= U(1));
    default: break; /* NOP */
    }
}

/* Gives the face's t and s, twice the major axis, and the face's number. */
static void find_cube_face(float x, float y, float z, float *face) {
    if (fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y))
        memcpy(face, (float[]){-y, z < 0 ? -x : x, 2 * z, z < 0 ? 5 : 4}, sizeof(float[R600_CHANNELS]));
    else if (fabsf(y) >= fabsf(x))
        memcpy(face, (float[]){y < 0 ? -z : z, x, 2 * y, y < 0 ? 3 : 2}, sizeof(float[R600_CHANNELS]));
    else
        memcpy(face, (float[]){-y, x < 0 ? z : -z, 2 * x, x < 0 ? 1 : 0}, sizeof(float[R600_CHANNELS]));
}

static float reduce(R600Opcode opcode, const float *left, const float *right) {
    float total = 0;
    for (uint32_t slot = 0; slot < R600_CHANNELS; slot++) {
        if (opcode == R600_MAX4) {
            total = slot ? larger(total, left[slot]) : left[slot];
        } else {
            const float term = (opcode == R600_DOT4 ? legacy_product : product)(left[slot], right[slot]);
            total = slot ? total + term : term;
        }
    }
    return total;
}

void r600_compute_four(R600Opcode opcode, const uint32_t *(*sources)[R600_MOST_SOURCES], uint32_t width,
                       R600Row *results) {
    for (uint32_t lane = 0; lane < width; lane++) {
        float left[R600_CHANNELS], right[R600_CHANNELS], values[R600_CHANNELS];
        for (uint32_t slot = 0; slot < R600_CHANNELS; slot++) {
            left[slot] = to_float(sources[slot][0][lane]);
            right[slot] = to_float(sources[slot][1][lane]);
        }
        /* CUBE's sources are v.zzxy and v.yxzz. */
        if (opcode == R600_CUBE)
            find_cube_face(left[R600_SLOT_Z], left[R600_SLOT_W], left[R600_SLOT_X], values);
        else
            values[0] = values[1] = values[2] = values[3] = reduce(opcode, left, right);
        for (uint32_t slot = 0; slot < R600_CHANNELS; slot++)
            results[slot][lane] = to_bits(values[slot]);
    }
}

void r600_modify_result(const R600Alu *alu, uint32_t width, uint32_t *result) {
    static const float factors[] = {
        [R600_TIMES_1] = 1, [R600_TIMES_2] = 2, [R600_TIMES_4] = 4, [R600_TIMES_HALF] = 0.5F};
    for (uint32_t lane = 0; lane < width; lane++) {
        const float value = to_float(result[lane]) * factors[alu->output_modifier];
        result[lane] = to_bits(alu->clamp ? smaller(larger(value, 0), 1) : value);
    }
}
