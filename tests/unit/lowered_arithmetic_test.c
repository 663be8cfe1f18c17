/* Native code against the interpreter, an instruction at a time: on every pair of special values and on
 * random ones, exactly or within the error that Vulkan or OpenCL allows. SPRY_TRIALS sets how many random
 * ones. */
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "spry/program.h"
#include "target/host.h"

#include <cmocka.h>

enum { OPERANDS = 3, SPECIALS = 24, GROUP = 64, DEFAULT_TRIALS = 448 };

/* Where a result is defined, and has the stated precision. */
typedef enum {
    ANYWHERE,
    DIVISOR,   /* the quotient exists */
    SHIFT,     /* the second operand is below the width */
    FIELD,     /* the second and third are a field's offset and size */
    FITS,      /* a float that is within the integer's range */
    ORDERED,   /* the second is not above the third */
    ORDINARY,  /* no operand or result is tiny, infinite or a NaN */
    POSITIVE,  /* ordinary, and the first operand is above zero */
    BELOW_ONE, /* ordinary, and below 1 in size */
    ABOVE_ONE, /* ordinary, and at least 1 */
    MODERATE   /* ordinary, and at most 100 in size */
} Domain;

typedef struct {
    const char *name; /* an opcode, or an instruction of an extended set */
    uint32_t count;   /* of operands */
    Domain domain;
    double ulps;
    double absolute;   /* an error that is allowed besides */
    double ulps_per_x; /* more, for each unit of the first operand */
} Operation;

typedef struct {
    const Operation *operation;
    const char *set;             /* "" for an opcode */
    const char *result;          /* a type, such as "f32" or "i8" */
    const char *types[OPERANDS]; /* NULL for one like the first */
    const char *decorations[2];
    const char *literal; /* after the operands */
    bool is_predicate;
    bool stores;              /* the result is what it stores through a last operand */
    const uint64_t *constant; /* for the second operand */
} Trial;

typedef struct {
    spry_program *program;
    uint32_t count, failures;
    uint64_t random;
    uint64_t *operands[OPERANDS], *expected, *actual;
} Bench;

static uint32_t width_of(const char *type) {
    return (uint32_t)strtoul(type + 1, NULL, 10);
}

static const char *type_at(const Trial *trial, uint32_t index) {
    return trial->types[index] ? trial->types[index] : trial->types[0];
}

static uint64_t next_random(Bench *bench) {
    bench->random = bench->random * 6364136223846793005U + 1442695040888963407U;
    return (bench->random ^ bench->random >> 29) * 0xBF58476D1CE4E5B9U >> 7 ^ bench->random << 41;
}

static uint64_t special_value(const char *type, uint32_t index) {
    static const double reals[] = {0, 0.5, 1, 1.5, 2, 3, 10, INFINITY, NAN};
    const uint32_t width = width_of(type), half = index / 2;
    const uint64_t sign = UINT64_C(1) << (width - 1);
    if (*type == 'i') {
        const uint64_t numbers[] = {0, 1, 2, 3, 7, 10, 127, 255, INT16_MAX, INT32_MAX, UINT32_MAX, sign - 1};
        return (index % 2 ? ~numbers[half] : numbers[half]) & width_mask(width);
    }
    const uint64_t infinity = float_to_bits(INFINITY, width);
    const uint64_t edges[] = {1, infinity & -infinity, infinity - 1};
    return (half < COUNT_OF(reals) ? float_to_bits(reals[half], width) : edges[half - COUNT_OF(reals)]) |
           (index % 2 ? sign : 0);
}

/* Any bits, or a number of any length, or one of an everyday size. */
static uint64_t random_value(Bench *bench, const char *type) {
    const uint32_t width = width_of(type);
    const uint64_t bits = next_random(bench) & width_mask(width), choice = next_random(bench) >> 8;
    const uint64_t shorter = (uint64_t)(sign_extend(bits, width) >> choice / 4 % width);
    if (*type == 'i')
        return (choice % 4 ? shorter << (choice % 4 == 1 ? choice / 256 % width : 0) : bits) &
               width_mask(width);
    /* The C library, and so the interpreter, has rules of its own for a signaling NaN. */
    if (choice % 4 == 0 && !isnan(float_from_bits(bits, width)))
        return bits;
    const double unit = ldexp((double)(int64_t)next_random(bench), -63);
    return float_to_bits(ldexp(unit, (int)(choice / 4 % (choice % 4 == 1 ? 68 : 10)) - 2), width);
}

static void choose_operands(Bench *bench, const Trial *trial) {
    const Domain domain = trial->operation->domain;
    const uint32_t width = width_of(trial->types[0]), pairs = trial->operation->count > 1 ? SPECIALS : 1;
    for (uint32_t row = 0; row < bench->count; row++) {
        const uint32_t special[] = {row % SPECIALS, row / SPECIALS, (row + row / SPECIALS * 7) % SPECIALS};
        for (uint32_t index = 0; index < OPERANDS; index++)
            bench->operands[index][row] = row < SPECIALS * pairs
                                              ? special_value(type_at(trial, index), special[index])
                                              : random_value(bench, type_at(trial, index));
        if (trial->constant)
            bench->operands[1][row] = *trial->constant;
        if (domain == SHIFT || domain == FIELD)
            bench->operands[1][row] %= width;
        if (domain == FIELD)
            bench->operands[2][row] %= width + 1 - bench->operands[1][row];
    }
}

static double real_at(const char *type, uint64_t bits) {
    return *type == 'f' ? float_from_bits(bits, width_of(type)) : (double)sign_extend(bits, width_of(type));
}

static bool is_ordinary(double x) {
    return x == 0 || (fabs(x) > 0x1p-100 && fabs(x) < 0x1p100);
}

static bool is_in_domain(const Bench *bench, const Trial *trial, uint32_t row) {
    const Operation *const operation = trial->operation;
    const uint64_t a = bench->operands[0][row], b = bench->operands[1][row], c = bench->operands[2][row];
    const uint32_t width = width_of(trial->types[0]);
    const double x = real_at(trial->types[0], a), y = real_at(type_at(trial, 1), b);
    const double result = real_at(trial->result, bench->expected[row]);
    if (operation->domain >= ORDINARY &&
        !(is_ordinary(x) && (operation->count < 2 || (is_ordinary(y) && y != 0)) && is_ordinary(result)))
        return false;
    switch (operation->domain) {
    case DIVISOR: return b && !(b == width_mask(width) && a == UINT64_C(1) << (width - 1));
    case FITS:
        return x > (strchr(operation->name, 'S') ? -ldexp(1, (int)width_of(trial->result) - 1) : 0) &&
               x < ldexp(1, (int)width_of(trial->result) - !!strchr(operation->name, 'S')) - 1;
    case ORDERED:
        return *operation->name == 'u'   ? b <= c
               : *operation->name == 's' ? sign_extend(b, width) <= sign_extend(c, width)
                                         : y < real_at(trial->types[0], c);
    case POSITIVE: return x > 0;
    case BELOW_ONE: return fabs(x) < 1;
    case ABOVE_ONE: return x >= 1;
    case MODERATE: return fabs(x) <= 100;
    default: return true;
    }
}

static bool is_close(const Trial *trial, uint64_t first_operand, uint64_t expected, uint64_t actual) {
    const Operation *const operation = trial->operation;
    if (expected == actual || *trial->result != 'f')
        return expected == actual;
    const uint32_t width = width_of(trial->result);
    const double wanted = float_from_bits(expected, width), found = float_from_bits(actual, width);
    if (isnan(wanted) || isnan(found))
        return isnan(wanted) && isnan(found);
    if (fabs(wanted - found) < operation->absolute)
        return true;
    const double growth =
        operation->ulps_per_x ? operation->ulps_per_x * fabs(real_at(trial->types[0], first_operand)) : 0;
    /* Floats of one sign are in the order of their bits. The interpreter's own result is rounded. */
    return (double)(expected > actual ? expected - actual : actual - expected) <= operation->ulps + growth;
}

static void write_module(FILE *text, const Trial *trial) {
    fputs("OpCapability Kernel\nOpCapability Addresses\nOpCapability Int8\nOpCapability Int16\n"
          "OpCapability Int64\nOpCapability Float16\nOpCapability Float64\n"
          "OpCapability DotProduct\nOpCapability DotProductInput4x8BitPacked\n"
          "OpExtension \"SPV_KHR_integer_dot_product\"\n"
          "%cl = OpExtInstImport \"OpenCL.std\"\n%glsl = OpExtInstImport \"GLSL.std.450\"\n"
          "OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %main \"main\" %id\n"
          "OpDecorate %id BuiltIn GlobalInvocationId\n",
          text);
    for (uint32_t index = 0; index < COUNT_OF(trial->decorations); index++)
        if (trial->decorations[index])
            fprintf(text, "OpDecorate %%made %s\n", trial->decorations[index]);
    for (uint32_t width = 8; width <= 64; width *= 2) {
        fprintf(text, "%%i%u = OpTypeInt %u 0\n%%to_i%u = OpTypePointer CrossWorkgroup %%i%u\n", width, width,
                width, width);
        if (width > 8)
            fprintf(text, "%%f%u = OpTypeFloat %u\n%%to_f%u = OpTypePointer CrossWorkgroup %%f%u\n", width,
                    width, width, width);
    }
    if (trial->constant)
        fprintf(text, "%%x1 = OpConstant %%%s %" PRIu64 "\n", type_at(trial, 1), *trial->constant);
    fputs("%bool = OpTypeBool\n%no = OpConstant %i8 0\n%yes = OpConstant %i8 1\n"
          "%ids = OpTypeVector %i64 3\n%to_ids = OpTypePointer Input %ids\n%id = OpVariable %to_ids Input\n"
          "%void = OpTypeVoid\n%type = OpTypeFunction %void %to_i64 %to_i64 %to_i64 %to_i64\n"
          "%main = OpFunction %void None %type\n",
          text);
    for (uint32_t index = 0; index <= OPERANDS; index++)
        fprintf(text, "%%array%u = OpFunctionParameter %%to_i64\n", index);
    fputs("%entry = OpLabel\n%own = OpLoad %ids %id\n%row = OpCompositeExtract %i64 %own 0\n", text);
    for (uint32_t index = 0; index <= OPERANDS; index++) {
        const char *const type = index < OPERANDS ? type_at(trial, index) : trial->result;
        if (index < OPERANDS && (index >= trial->operation->count || (index == 1 && trial->constant)))
            continue;
        fprintf(text, "%%cell%u = OpPtrAccessChain %%to_i64 %%array%u %%row\n", index, index);
        fprintf(text, "%%at%u = OpBitcast %%to_%s %%cell%u\n", index, type, index);
        if (index < OPERANDS)
            fprintf(text, "%%x%u = OpLoad %%%s %%at%u\n", index, type, index);
    }
    fprintf(text, "%%made = %s %%%s %s %s", *trial->set ? "OpExtInst" : trial->operation->name,
            trial->is_predicate ? "bool"
            : trial->stores     ? trial->types[0]
                                : trial->result,
            trial->set, *trial->set ? trial->operation->name : "");
    for (uint32_t index = 0; index < trial->operation->count; index++)
        fprintf(text, " %%x%u", index);
    if (trial->literal)
        fprintf(text, " %s", trial->literal);
    fputs(trial->stores         ? " %at3\n"
          : trial->is_predicate ? "\n%byte = OpSelect %i8 %made %yes %no\nOpStore %at3 %byte\n"
                                : "\nOpStore %at3 %made\n",
          text);
    fputs("OpReturn\nOpFunctionEnd\n", text);
}

static void run_on(const Bench *bench, spry_engine engine, const char *module, uint64_t *results) {
    spry_program *const program = bench->program;
    const size_t size = bench->count * sizeof *results;
    memset(results, 0, size);
    bool failed = spry_program_compile(program, engine, module, strlen(module), NULL) ||
                  spry_program_set_range(program, 1, (uint32_t[]){GROUP}, NULL);
    for (uint32_t index = 0; index <= OPERANDS; index++)
        failed = failed || spry_program_set_buffer_argument(
                               program, index, index < OPERANDS ? bench->operands[index] : results, size);
    if (failed || spry_program_dispatch(program, bench->count / GROUP, 1, 1))
        fail_msg("%s\n%s", module, spry_program_error(program));
}

static void run_trial(Bench *bench, Trial trial) {
    if (!can_run_natively())
        skip();
    char *module;
    size_t size;
    FILE *const text = open_memstream(&module, &size);
    write_module(text, &trial);
    fclose(text);
    choose_operands(bench, &trial);
    run_on(bench, SPRY_ENGINE_INTERPRETER, module, bench->expected);
    run_on(bench, SPRY_ENGINE_NATIVE, module, bench->actual);
    free(module);
    uint32_t compared = 0;
    for (uint32_t row = 0; row < bench->count; row++) {
        if (!is_in_domain(bench, &trial, row))
            continue;
        compared++;
        if (is_close(&trial, bench->operands[0][row], bench->expected[row], bench->actual[row]))
            continue;
        print_error(
            "%s %s %s %s of %s %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64 ", not %" PRIx64 "\n",
            trial.result, trial.operation->name, trial.decorations[0] ? trial.decorations[0] : "",
            trial.decorations[1] ? trial.decorations[1] : "", trial.types[0], bench->operands[0][row],
            bench->operands[1][row], bench->operands[2][row], bench->actual[row], bench->expected[row]);
        bench->failures++;
        return;
    }
    assert_true(compared > SPECIALS);
}

static const char *const INTEGERS[] = {"i8", "i16", "i32", "i64", NULL}, *const FLOATS[] = {"f16", "f32",
                                                                                            "f64", NULL};

/* Each operation on each type, which is also that of the result unless `form` has one. */
static void run_table(Bench *bench, Trial form, const char *const *types, const Operation *operations,
                      size_t count) {
    for (; *types; types++) {
        for (size_t index = 0; index < count; index++) {
            Trial trial = form;
            trial.operation = &operations[index];
            trial.types[0] = *types;
            trial.result = form.is_predicate ? "i8" : form.result ? form.result : *types;
            run_trial(bench, trial);
        }
    }
}

#define RUN(state, form, types, ...) \
    run_table(*(state), form, types, (Operation[]){__VA_ARGS__}, COUNT_OF(((Operation[]){__VA_ARGS__})))
#define OP(text, ...) \
    { .name = #text, .count = __VA_ARGS__ }

static const Trial CORE = {.set = ""}, OPENCL = {.set = "%cl"}, GLSL = {.set = "%glsl"},
                   PREDICATE = {.set = "", .is_predicate = true};

static void expect_no_failures(void **state) {
    Bench *const bench = *state;
    const uint32_t failures = bench->failures;
    bench->failures = 0;
    assert_int_equal(failures, 0);
}

static void integers(void **state) {
    RUN(state, CORE, INTEGERS, OP(OpIAdd, 2), OP(OpISub, 2), OP(OpIMul, 2), OP(OpUDiv, 2, DIVISOR),
        OP(OpSDiv, 2, DIVISOR), OP(OpUMod, 2, DIVISOR), OP(OpSRem, 2, DIVISOR), OP(OpSMod, 2, DIVISOR),
        OP(OpShiftLeftLogical, 2, SHIFT), OP(OpShiftRightLogical, 2, SHIFT),
        OP(OpShiftRightArithmetic, 2, SHIFT), OP(OpBitFieldSExtract, 3, FIELD),
        OP(OpBitFieldUExtract, 3, FIELD), OP(OpBitReverse, 1), OP(OpBitCount, 1));
    RUN(state, PREDICATE, INTEGERS, OP(OpINotEqual, 2), OP(OpSLessThan, 2), OP(OpSGreaterThanEqual, 2),
        OP(OpULessThanEqual, 2));
    RUN(state, GLSL, INTEGERS, OP(SSign, 1), OP(FindILsb, 1), OP(FindUMsb, 1), OP(FindSMsb, 1));
    RUN(state, OPENCL, INTEGERS, OP(s_abs, 1), OP(s_abs_diff, 2), OP(u_abs_diff, 2), OP(s_add_sat, 2),
        OP(u_add_sat, 2), OP(s_sub_sat, 2), OP(u_sub_sat, 2), OP(s_mad_sat, 3), OP(u_mad_sat, 3),
        OP(s_hadd, 2), OP(u_rhadd, 2), OP(s_clamp, 3, ORDERED), OP(u_clamp, 3, ORDERED), OP(clz, 1),
        OP(ctz, 1), OP(rotate, 2), OP(s_mul_hi, 2), OP(u_mad_hi, 3));
    expect_no_failures(state);
}

static void division_by_constants(void **state) {
    static const uint64_t divisors[] = {
        1, 3, 7, 8, 10, 641, INT32_MAX, UINT64_C(1) << 31, UINT32_MAX - 6, UINT32_MAX};
    for (size_t index = 0; index < COUNT_OF(divisors); index++) {
        const Trial form = {.set = "", .constant = &divisors[index]};
        RUN(state, form, INTEGERS + 2, OP(OpUDiv, 2, DIVISOR), OP(OpSDiv, 2, DIVISOR),
            OP(OpSMod, 2, DIVISOR));
    }
    expect_no_failures(state);
}

/* A saturating sum is defined only if the product fits. */
static void dot_products(void **state) {
    static const char *const words[] = {"i32", NULL};
    for (size_t index = 0; INTEGERS[index]; index++) {
        const Trial form = {.set = "",
                            .result = INTEGERS[index],
                            .types[2] = INTEGERS[index],
                            .literal = "PackedVectorFormat4x8Bit"};
        RUN(state, form, words, OP(OpSDot, 2), OP(OpUDot, 2), OP(OpSUDot, 2));
        if (width_of(form.result) >= 32)
            RUN(state, form, words, OP(OpSDotAccSat, 3), OP(OpUDotAccSat, 3), OP(OpSUDotAccSat, 3));
    }
    expect_no_failures(state);
}

static void conversions(void **state) {
    static const char *const modes[] = {NULL, "FPRoundingMode RTE", "FPRoundingMode RTZ",
                                        "FPRoundingMode RTP", "FPRoundingMode RTN"};
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        for (size_t index = 0; FLOATS[index]; index++) {
            const Trial form = {.set = "", .result = FLOATS[index], .decorations = {modes[mode]}};
            RUN(state, form, INTEGERS + 1, OP(OpConvertSToF, 1), OP(OpConvertUToF, 1));
            RUN(state, form, FLOATS + index + 1, OP(OpFConvert, 1));
        }
        for (size_t index = 0; INTEGERS[index]; index++) {
            const Trial form = {.set = "",
                                .result = INTEGERS[index],
                                .decorations = {modes[mode], mode ? "SaturatedConversion" : NULL}};
            RUN(state, form, FLOATS + 1, OP(OpConvertFToS, 1, mode ? ANYWHERE : FITS),
                OP(OpConvertFToU, 1, mode ? ANYWHERE : FITS));
        }
    }
    for (size_t index = 0; INTEGERS[index]; index++) {
        const Trial form = {.set = "", .result = INTEGERS[index], .decorations = {"SaturatedConversion"}};
        RUN(state, form, INTEGERS, OP(OpSatConvertSToU, 1), OP(OpSatConvertUToS, 1));
        RUN(state, form, INTEGERS + index + 1, OP(OpSConvert, 1), OP(OpUConvert, 1));
    }
    expect_no_failures(state);
}

/* The sign of a zero is left open where an error of less than any number is allowed. */
static const double EITHER_ZERO = 0x1p-1074;

static void exact_functions(void **state) {
    RUN(state, PREDICATE, FLOATS, OP(OpIsInf, 1), OP(OpIsNormal, 1), OP(OpSignBitSet, 1), OP(OpOrdered, 2),
        OP(OpFUnordEqual, 2), OP(OpFOrdNotEqual, 2), OP(OpFUnordLessThan, 2),
        OP(OpFUnordGreaterThanEqual, 2));
    RUN(state, CORE, FLOATS, OP(OpFDiv, 2), OP(OpFRem, 2, ORDINARY), OP(OpFMod, 2, ORDINARY));
    RUN(state, OPENCL, FLOATS, OP(round, 1), OP(copysign, 2), OP(fdim, 2),
        OP(fmax, 2, .absolute = EITHER_ZERO), OP(fmin, 2, .absolute = EITHER_ZERO),
        OP(maxmag, 2, .absolute = EITHER_ZERO), OP(minmag, 2, .absolute = EITHER_ZERO), OP(logb, 1),
        OP(nextafter, 2), OP(sign, 1), OP(step, 2), OP(remainder, 2), OP(sqrt, 1));
    RUN(state, ((Trial){.set = "%cl", .types[1] = "i32"}), FLOATS, OP(ldexp, 2));
    RUN(state, ((Trial){.set = "%cl", .result = "i32"}), FLOATS, OP(ilogb, 1));
    RUN(state, ((Trial){.set = "%cl", .stores = true}), FLOATS, OP(fract, 1), OP(modf, 1));
    RUN(state, ((Trial){.set = "%cl", .result = "i32", .stores = true}), FLOATS, OP(frexp, 1), OP(remquo, 2),
        OP(lgamma_r, 1));
    expect_no_failures(state);
}

/* The limits of the OpenCL C specification, less 1 for the interpreter's rounding. */
static void opencl_functions(void **state) {
    RUN(state, OPENCL, FLOATS + 1, OP(exp, 1, .ulps = 2), OP(exp2, 1, .ulps = 2), OP(exp10, 1, .ulps = 2),
        OP(log, 1, .ulps = 2), OP(log2, 1, .ulps = 2), OP(log10, 1, .ulps = 2), OP(sin, 1, .ulps = 3),
        OP(cos, 1, .ulps = 3), OP(tan, 1, .ulps = 4), OP(sinpi, 1, .ulps = 3), OP(cospi, 1, .ulps = 3),
        OP(tanpi, 1, .ulps = 5), OP(atan2pi, 2, .ulps = 5), OP(rsqrt, 1, .ulps = 1), OP(pow, 2, .ulps = 15),
        OP(powr, 2, .ulps = 15), OP(hypot, 2, .ulps = 3), OP(degrees, 1, .ulps = 1));
    RUN(state, ((Trial){.set = "%cl", .types[1] = "i32"}), FLOATS + 1, OP(pown, 2, .ulps = 15),
        OP(rootn, 2, .ulps = 15));
    expect_no_failures(state);
}

/* Where Vulkan has a function inherit its precision from a formula, these limits are tighter. */
static void vulkan_functions(void **state) {
    static const char *const single[] = {"f32", NULL};
    RUN(state, GLSL, single, OP(Exp, 1, ORDINARY, 2, 0x1p-126, 2), OP(Exp2, 1, ORDINARY, 2, 0x1p-126),
        OP(Log, 1, POSITIVE, 2), OP(Log2, 1, POSITIVE, 2), OP(Pow, 2, POSITIVE, 256, 0x1p-126),
        OP(Sin, 1, MODERATE, 3, EITHER_ZERO), OP(Cos, 1, MODERATE, 3), OP(Tan, 1, MODERATE, 6),
        OP(Asin, 1, BELOW_ONE, 6), OP(Acos, 1, BELOW_ONE, 6), OP(Atan, 1, ORDINARY, 4),
        OP(Atan2, 2, ORDINARY, 4), OP(Sinh, 1, MODERATE, 32, 0, 2), OP(Cosh, 1, MODERATE, 6, 0, 2),
        OP(Tanh, 1, ORDINARY, 32), OP(Asinh, 1, ORDINARY, 32), OP(Acosh, 1, ABOVE_ONE, 4, 0x1p-21),
        OP(Atanh, 1, BELOW_ONE, 32), OP(InverseSqrt, 1, POSITIVE, 1));
    expect_no_failures(state);
}

static int start(void **state) {
    const char *const asked = getenv("SPRY_TRIALS");
    const uint32_t count =
        (SPECIALS * SPECIALS + (asked ? (uint32_t)strtoul(asked, NULL, 10) : DEFAULT_TRIALS)) / GROUP * GROUP;
    Bench *const bench = *state = calloc(1, sizeof(Bench) + sizeof(uint64_t) * count * (OPERANDS + 2));
    if (!bench)
        return 1;
    uint64_t *const cells = (uint64_t *)(bench + 1);
    *bench = (Bench){spry_program_create(), count, .operands = {cells, cells + count, cells + 2 * count},
                     .expected = cells + 3 * count, .actual = cells + 4 * count};
    return !bench->program ||
           spry_program_set_options(bench->program, (const char *[]){"-O0", "--verify"}, 2) ||
           spry_program_set_threads(bench->program, 1);
}

static int finish(void **state) {
    spry_program_destroy(((Bench *)*state)->program);
    free(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers),        cmocka_unit_test(division_by_constants),
        cmocka_unit_test(dot_products),    cmocka_unit_test(conversions),
        cmocka_unit_test(exact_functions), cmocka_unit_test(opencl_functions),
        cmocka_unit_test(vulkan_functions)};
    return cmocka_run_group_tests(tests, start, finish);
}
