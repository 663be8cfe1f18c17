/* The constant evaluator: worked examples, the edges where it must decline, and the host's own arithmetic. */
#include "ir/evaluate.h"

#include "base/number.h"
#include "spirv/generated/enums.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef bool Evaluator(uint32_t, const Datum *, uint32_t, Exactness, Datum *);

static Datum integers(ScalarKind kind, uint32_t width, const int64_t *values, size_t count) {
    Datum datum = {.shape = {(uint8_t)kind, (uint8_t)width, (uint8_t)count, 1}};
    for (size_t i = 0; i < count; i++)
        datum.lanes[i] = (uint64_t)values[i] & width_mask(width);
    return datum;
}

static Datum floats(uint32_t width, uint32_t columns, const double *values, size_t count) {
    Datum datum = {.shape = {SCALAR_FLOAT, (uint8_t)width, (uint8_t)(count / columns), (uint8_t)columns}};
    for (size_t i = 0; i < count; i++)
        datum.lanes[i] = float_to_bits(values[i], width);
    return datum;
}

#define LIST(Type, ...) (const Type[]){__VA_ARGS__}, sizeof((const Type[]){__VA_ARGS__}) / sizeof(Type)
#define B(...) integers(SCALAR_BOOL, 1, LIST(int64_t, __VA_ARGS__))
#define N(width, ...) integers(SCALAR_INTEGER, width, LIST(int64_t, __VA_ARGS__))
#define I32(...) N(32, __VA_ARGS__)
#define H(...) floats(16, 1, LIST(double, __VA_ARGS__))
#define F(...) floats(32, 1, LIST(double, __VA_ARGS__))
#define D(...) floats(64, 1, LIST(double, __VA_ARGS__))
#define M(columns, ...) floats(32, columns, LIST(double, __VA_ARGS__))

enum { ALWAYS = EVALUATE_NO_FLOATS, EXACT = EVALUATE_EXACT, INEXACT = EVALUATE_ANY, NEVER };

/* Whether the instruction gives `expected` from the exactness `first` on, and is declined before it. */
static bool gives(Evaluator *evaluate, uint32_t first, uint32_t opcode, Datum expected, const Datum *operands,
                  size_t count) {
    for (uint32_t exactness = ALWAYS; exactness < NEVER; exactness++) {
        Datum result = {.shape = expected.shape};
        const bool known = evaluate(opcode, operands, (uint32_t)count, (Exactness)exactness, &result);
        if (known != (exactness >= first))
            return false;
        for (int lane = 0; known && lane < expected.shape.rows * expected.shape.columns; lane++)
            if (result.lanes[lane] != expected.lanes[lane])
                return false;
    }
    return true;
}

#define CORE(first, opcode, expected, ...) \
    assert_true(gives(evaluate_core, first, opcode, expected, LIST(Datum, __VA_ARGS__)))
#define GLSL(first, number, expected, ...) \
    assert_true(gives(evaluate_glsl, first, number, expected, LIST(Datum, __VA_ARGS__)))

static void integer_arithmetic(void **state) {
    (void)state;
    CORE(ALWAYS, OpIAdd, N(8, 0, -128), N(8, 255, 127), N(8, 1, 1));
    CORE(ALWAYS, OpISub, N(16, -1), N(16, 0), N(16, 1));
    CORE(ALWAYS, OpIMul, N(64, INT64_MIN), N(64, INT64_MIN), N(64, -1));
    CORE(ALWAYS, OpSNegate, I32(INT32_MIN, -1), I32(INT32_MIN, 1));
    CORE(ALWAYS, OpUDiv, I32(INT32_MAX), I32(-1), I32(2));
    CORE(ALWAYS, OpUMod, I32(5), I32(-1), I32(10));
    CORE(ALWAYS, OpSDiv, I32(2, -2, -2, 2), I32(7, -7, 7, -7), I32(3, 3, -3, -3));
    CORE(ALWAYS, OpSRem, I32(1, -1, 1, -1), I32(7, -7, 7, -7), I32(3, 3, -3, -3));
    CORE(ALWAYS, OpSMod, I32(1, 2, -2, -1, 0), I32(7, -7, 7, -7, 6), I32(3, 3, -3, -3, -3));
    for (uint32_t opcode = OpUDiv; opcode <= OpSMod; opcode++)
        CORE(NEVER, opcode, I32(0, 0), I32(1, 1), I32(1, 0));
    CORE(NEVER, OpSDiv, N(64, 0), N(64, INT64_MIN), N(64, -1));
    CORE(NEVER, OpSMod, N(8, 0), N(8, -128), N(8, -1));
}

static void bits(void **state) {
    (void)state;
    CORE(ALWAYS, OpShiftLeftLogical, N(8, 128), N(8, 3), N(64, 7));
    CORE(ALWAYS, OpShiftRightLogical, N(16, 1), N(16, -1), I32(15));
    CORE(ALWAYS, OpShiftRightArithmetic, N(16, -2), N(16, -7), I32(2));
    CORE(NEVER, OpShiftLeftLogical, N(8, 0), N(8, 1), I32(8));
    CORE(NEVER, OpShiftRightLogical, I32(0), I32(1), N(64, INT64_C(1) << 32));
    CORE(ALWAYS, OpBitReverse, N(16, 0xc000), N(16, 3));
    CORE(ALWAYS, OpBitCount, I32(64, 0), N(64, -1, 0));
    CORE(ALWAYS, OpBitFieldInsert, I32(0x1f34), I32(0x1234), I32(-1), I32(8), N(8, 4));
    CORE(ALWAYS, OpBitFieldInsert, N(64, 5), N(64, 5), N(64, -1), I32(64), I32(0));
    CORE(ALWAYS, OpBitFieldSExtract, I32(-8, 7), I32(0x180, 0x170), I32(4), I32(4));
    CORE(ALWAYS, OpBitFieldUExtract, N(64, -1), N(64, -1), I32(0), I32(64));
    CORE(NEVER, OpBitFieldUExtract, I32(0), I32(1), I32(30), I32(3));
    CORE(NEVER, OpBitFieldUExtract, I32(0), I32(1), N(64, -1), N(64, 2));
    CORE(ALWAYS, OpBitcast, N(8, 1, 2, 3, 4), N(16, 0x201, 0x403));
    CORE(ALWAYS, OpBitcast, D(1), I32(0, 0x3ff00000));
    CORE(NEVER, OpBitcast, I32(0), N(16, 1));
}

static void tests_and_choices(void **state) {
    (void)state;
    CORE(ALWAYS, OpSLessThan, B(1, 0, 0), N(8, -1, 1, 1), N(8, 1, 1, -1));
    CORE(ALWAYS, OpULessThanEqual, B(0, 1, 1), N(8, -1, 1, 1), N(8, 1, 1, -1));
    CORE(ALWAYS, OpLogicalNot, B(0, 1), B(1, 0));
    CORE(ALWAYS, OpAny, B(1), B(0, 1));
    CORE(ALWAYS, OpAll, B(0), B(0, 1));
    CORE(ALWAYS, OpSelect, I32(1, 4), B(1, 0), I32(1, 2), I32(3, 4));
    CORE(ALWAYS, OpSelect, M(2, 5, 6, 7, 8), B(0), M(2, 1, 2, 3, 4), M(2, 5, 6, 7, 8));
    CORE(ALWAYS, OpVectorExtractDynamic, I32(6), I32(5, 6), I32(1));
    CORE(ALWAYS, OpVectorInsertDynamic, I32(5, 9), I32(5, 6), I32(9), I32(1));
    CORE(NEVER, OpVectorExtractDynamic, I32(0), I32(5, 6), I32(2));
    CORE(ALWAYS, OpIsNan, B(1, 0), H(NAN, INFINITY));
    CORE(ALWAYS, OpIsInf, B(0, 1), H(NAN, -INFINITY));
    CORE(ALWAYS, OpSignBitSet, B(1, 0), F(-0.0, 0));
    CORE(NEVER, OpFOrdEqual, B(0), H(0x1p-15), H(0));

    /* The opcodes come in pairs, ordered then unordered: == != < > <= >=. */
    const bool outcomes[][3] = {{0, 1, 0}, {1, 0, 1}, {1, 0, 0}, {0, 0, 1}, {1, 1, 0}, {0, 1, 1}};
    for (uint32_t i = 0; i < 12; i++) {
        const bool *outcome = outcomes[i / 2];
        CORE(ALWAYS, OpFOrdEqual + i, B(outcome[0], outcome[1], outcome[2], i % 2), F(-1, -0.0, 1, NAN),
             F(0, 0, 0, 0));
    }
}

static void conversions(void **state) {
    (void)state;
    CORE(ALWAYS, OpSConvert, N(64, -1), N(8, -1));
    CORE(ALWAYS, OpUConvert, N(64, 255), N(8, -1));
    CORE(ALWAYS, OpSatConvertSToU, N(8, 0, 255, 7), I32(-1, 256, 7));
    CORE(ALWAYS, OpSatConvertUToS, N(8, 127, 7), I32(-1, 7));
    CORE(EXACT, OpConvertUToF, F(0x1.000002p60), N(64, (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1));
    CORE(EXACT, OpConvertSToF, D(-0x1p63), N(64, INT64_MIN));
    CORE(INEXACT, OpConvertSToF, H(2052), I32(2051));
    CORE(EXACT, OpConvertFToS, N(8, -128, 127), F(-128.5, 127.5));
    CORE(EXACT, OpConvertFToU, N(64, INT64_MIN, 0), D(0x1p63, -0.5));
    CORE(NEVER, OpConvertFToS, N(64, 0), D(0x1p63));
    CORE(NEVER, OpConvertFToU, I32(0), F(-1));
    CORE(NEVER, OpConvertFToS, I32(0), F(NAN));
    CORE(EXACT, OpFConvert, F(0.1), D(0.1));
    CORE(INEXACT, OpFConvert, H(1 + 0x1p-10), D(1 + 0x1p-11 + 0x1p-40));
    CORE(NEVER, OpFConvert, H(0), F(0x1p-20));
    CORE(EXACT, OpQuantizeToF16, F(1.5, INFINITY), F(1.5, INFINITY));
    CORE(INEXACT, OpQuantizeToF16, F(1, -0.0, INFINITY), F(1.0001, -0x1p-15, 1e6));
}

static void float_arithmetic(void **state) {
    (void)state;
    CORE(EXACT, OpFAdd, H(2048, 2052), H(2048, 2050), H(1, 1));
    CORE(EXACT, OpFNegate, F(-0.0), F(0));
    CORE(EXACT, OpFDiv, F(0.75), F(3), F(4));
    CORE(INEXACT, OpFDiv, F(1.0 / 3), F(1), F(3));
    CORE(NEVER, OpFDiv, F(0), F(1), F(0));
    CORE(NEVER, OpFSub, F(0), F(INFINITY), F(INFINITY));
    CORE(NEVER, OpFMul, F(0), F(0x1p-100), F(0x1p-30));
    CORE(NEVER, OpFMul, D(0), D(0x1p-1030), D(0x1p100));
    CORE(INEXACT, OpFMod, F(2, -2, 0), F(-7, 7, -6), F(3, -3, 3));
    CORE(INEXACT, OpFRem, F(-1, 1), F(-7, 7), F(3, -3));
    CORE(NEVER, OpFMod, F(0), F(1), F(0.1));
}

static void products(void **state) {
    (void)state;
    const Datum wide = M(3, 1, 2, 3, 4, 5, 6);
    const Datum tall = M(2, 1, 3, 5, 2, 4, 6);
    CORE(ALWAYS, OpTranspose, tall, wide);
    CORE(EXACT, OpMatrixTimesScalar, M(3, 2, 4, 6, 8, 10, 12), wide, F(2));
    CORE(EXACT, OpOuterProduct, M(3, 3, 6, 4, 8, -0.0, -0.0), F(1, 2), F(3, 4, -0.0));
    CORE(INEXACT, OpDot, F(11), F(1, 2), F(3, 4));
    CORE(INEXACT, OpMatrixTimesVector, F(531, 642), wide, F(1, 10, 100));
    CORE(INEXACT, OpVectorTimesMatrix, F(21, 43, 65), F(1, 10), wide);
    CORE(INEXACT, OpMatrixTimesMatrix, M(2, 35, 44, 44, 56), wide, tall);
    CORE(NEVER, OpMatrixTimesMatrix, wide, wide, wide);
    GLSL(INEXACT, GlslDeterminant, F(30), M(4, 1, 0, 2, -1, 3, 0, 0, 5, 2, 1, 4, -3, 1, 0, 5, 0));
    GLSL(INEXACT, GlslMatrixInverse, M(3, -24, 18, 5, 20, -15, -4, -5, 4, 1),
         M(3, 1, 2, 3, 0, 1, 4, 5, 6, 0));
    GLSL(NEVER, GlslMatrixInverse, M(2, 0, 0, 0, 0), M(2, 1, 2, 2, 4));
}

static void integer_functions(void **state) {
    (void)state;
    GLSL(ALWAYS, GlslSAbs, N(8, 3, -128), N(8, -3, -128));
    GLSL(ALWAYS, GlslSSign, I32(-1, 0, 1), I32(-9, 0, 9));
    GLSL(ALWAYS, GlslSMin, I32(-1), I32(-1), I32(1));
    GLSL(ALWAYS, GlslUMax, I32(-1), I32(-1), I32(1));
    GLSL(ALWAYS, GlslSClamp, I32(-2, 0, 2), I32(-9, 0, 9), I32(-2, -2, -2), I32(2, 2, 2));
    GLSL(NEVER, GlslUClamp, I32(0), I32(0), I32(-2), I32(2));
    GLSL(ALWAYS, GlslFindILsb, I32(-1, 2), I32(0, 12));
    GLSL(ALWAYS, GlslFindUMsb, I32(-1, 31), I32(0, -1));
    GLSL(ALWAYS, GlslFindSMsb, I32(-1, 30, 3), I32(-1, INT32_MIN, 12));
}

static void float_functions(void **state) {
    (void)state;
    GLSL(EXACT, GlslRound, F(2, -3), F(2.25, -2.75));
    GLSL(NEVER, GlslRound, F(0), F(2.5));
    GLSL(EXACT, GlslRoundEven, F(2, 4, -0.0), F(2.5, 3.5, -0.5));
    GLSL(EXACT, GlslFract, F(0.75), F(-1.25));
    GLSL(NEVER, GlslFract, F(0), F(-1e-20));
    GLSL(NEVER, GlslFSign, F(0), F(-0.0));
    GLSL(EXACT, GlslStep, F(0, 1), F(2, 2), F(1, 2));
    GLSL(NEVER, GlslFMin, F(0), F(NAN), F(1));
    GLSL(NEVER, GlslFMax, F(0), F(0), F(-0.0));
    GLSL(EXACT, GlslNMax, F(1, 2, 4), F(NAN, 2, 3), F(1, NAN, 4));
    GLSL(EXACT, GlslNClamp, F(1, 2), F(NAN, 3), F(1, 1), F(2, 2));
    GLSL(NEVER, GlslFClamp, F(0), F(0), F(2), F(1));
    GLSL(EXACT, GlslFma, F(7), F(2), F(3), F(1));
    GLSL(INEXACT, GlslFma, F(-0x1p-46), F(1 + 0x1p-23), F(1 - 0x1p-23), F(-1));
    GLSL(EXACT, GlslLdexp, F(24, 0.75), F(3, 3), I32(3, -2));
    GLSL(NEVER, GlslLdexp, F(0), F(4), I32(127));
    GLSL(INEXACT, GlslFMix, F(3), F(2), F(6), F(0.25));
    GLSL(INEXACT, GlslSmoothStep, F(0.15625), F(0), F(4), F(1));
    GLSL(INEXACT, GlslSin, F(0.8414709848), F(1));
    GLSL(INEXACT, GlslRadians, F(3.14159265359), F(180));
    GLSL(INEXACT, GlslAtan2, F(1.57079632679), F(1), F(0));
    GLSL(INEXACT, GlslPow, F(8), F(2), F(3));
    GLSL(NEVER, GlslSmoothStep, F(0), F(1), F(1), F(2));
    GLSL(NEVER, GlslPow, F(0), F(-2), F(2));
    GLSL(NEVER, GlslPow, F(0), F(0), F(0));
    GLSL(NEVER, GlslAtan2, F(0), F(0), F(0));
    GLSL(NEVER, GlslLog, F(0), F(0));
    GLSL(NEVER, GlslAtanh, F(0), F(1));
    GLSL(NEVER, GlslSqrt, F(0), F(-1));
}

static void geometry(void **state) {
    (void)state;
    GLSL(INEXACT, GlslLength, F(5), F(3, -4));
    GLSL(INEXACT, GlslDistance, F(5), F(4, 5), F(1, 1));
    GLSL(INEXACT, GlslNormalize, F(0.6, 0.8), F(3, 4));
    GLSL(NEVER, GlslNormalize, F(0, 0), F(0, 0));
    GLSL(INEXACT, GlslCross, F(-3, 6, -3), F(1, 2, 3), F(4, 5, 6));
    GLSL(INEXACT, GlslFaceForward, F(-1, -2), F(1, 2), F(1, 0), F(1, 0));
    GLSL(INEXACT, GlslReflect, F(1, 1), F(1, -1), F(0, 1));
    GLSL(INEXACT, GlslRefract, F(0.5, -0.8660254038), F(1, 0), F(0, 1), F(0.5));
    GLSL(INEXACT, GlslRefract, F(0, 0), F(1, 0), F(0, 1), F(2));
}

static void packing(void **state) {
    (void)state;
    GLSL(EXACT, GlslPackUnorm4x8, I32(0xff40ff00), F(-1, 1, 0.25, 2));
    GLSL(EXACT, GlslPackSnorm2x16, I32(0x20008001), F(-2, 0.25));
    GLSL(NEVER, GlslPackUnorm2x16, I32(0), F(0.5, 0));
    GLSL(EXACT, GlslPackHalf2x16, I32(0xc0003c00), F(1, -2));
    GLSL(INEXACT, GlslPackHalf2x16, I32(0x2e66), F(0.1, 0));
    GLSL(EXACT, GlslUnpackSnorm4x8, F(-1, -1, 1, 0), I32(0x007f8180));
    GLSL(INEXACT, GlslUnpackUnorm2x16, F(0.2, 1), I32(0xffff3333));
    GLSL(EXACT, GlslUnpackHalf2x16, F(1, -2), I32(0xc0003c00));
    GLSL(NEVER, GlslUnpackHalf2x16, F(0, 0), I32(1));
    GLSL(ALWAYS, GlslPackDouble2x32, D(1), I32(0, 0x3ff00000));
    GLSL(ALWAYS, GlslUnpackDouble2x32, I32(0, 0x3ff00000), D(1));
}

static uint64_t next_random(uint64_t *seed) {
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    *seed ^= *seed << 17;
    return *seed;
}

static void agrees_with_the_host(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        /* Near a tie between two floats, where rounding twice would show. */
        const uint64_t tie = (next_random(&seed) | 1) << 39;
        const int64_t integer = (int64_t)(tie + next_random(&seed) % 3 - 1);
        CORE(EXACT, OpConvertSToF, F((float)integer), N(64, integer));
        CORE(EXACT, OpConvertUToF, F((float)(uint64_t)integer), N(64, integer));
        const float a = (float)(int32_t)next_random(&seed) / 1024;
        const float b = (float)(int16_t)next_random(&seed) / 7;
        CORE(EXACT, OpFAdd, F(a + b), F(a), F(b));
        CORE(EXACT, OpFMul, F(a * b), F(a), F(b));
    }
}

static Datum random_datum(uint64_t *seed) {
    static const Shape shapes[] = {{SCALAR_BOOL, 1, 1, 1},     {SCALAR_INTEGER, 8, 2, 1},
                                   {SCALAR_INTEGER, 32, 1, 1}, {SCALAR_INTEGER, 64, 16, 1},
                                   {SCALAR_FLOAT, 16, 1, 1},   {SCALAR_FLOAT, 32, 2, 1},
                                   {SCALAR_FLOAT, 64, 4, 4},   {SCALAR_FLOAT, 8, 1, 1},
                                   {SCALAR_FLOAT, 32, 5, 5},   {SCALAR_INTEGER, 32, 0, 1}};
    Datum datum = {.shape = shapes[next_random(seed) % (sizeof shapes / sizeof *shapes)]};
    for (int lane = 0; lane < MOST_LANES; lane++)
        datum.lanes[lane] = next_random(seed) & width_mask(datum.shape.width);
    return datum;
}

static void any_operands_are_safe(void **state) {
    (void)state;
    CORE(NEVER, OpIAdd, I32(0), I32(1));
    CORE(NEVER, OpIAdd, I32(0), I32(1), N(16, 1));
    CORE(NEVER, OpIAdd, F(0), F(1), F(1));
    CORE(NEVER, OpLoad, I32(0), I32(1));
    uint64_t seed = 1;
    for (uint32_t i = 0; i < 4000; i++) {
        const Datum first = random_datum(&seed);
        const Datum operands[] = {first, i & 8 ? first : random_datum(&seed), random_datum(&seed), first};
        Datum result = {.shape = i & 16 ? first.shape : random_datum(&seed).shape};
        for (uint32_t opcode = 0; opcode <= OpBitCount; opcode++)
            if ((i & 32 ? evaluate_core : evaluate_glsl)(opcode, operands, i % 5, EVALUATE_ANY, &result))
                for (int lane = 0; lane < result.shape.rows * result.shape.columns; lane++)
                    assert_true(result.lanes[lane] <= width_mask(result.shape.width));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_arithmetic),
        cmocka_unit_test(bits),
        cmocka_unit_test(tests_and_choices),
        cmocka_unit_test(conversions),
        cmocka_unit_test(float_arithmetic),
        cmocka_unit_test(products),
        cmocka_unit_test(integer_functions),
        cmocka_unit_test(float_functions),
        cmocka_unit_test(geometry),
        cmocka_unit_test(packing),
        cmocka_unit_test(agrees_with_the_host),
        cmocka_unit_test(any_operands_are_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
