/* The API for running a module, as a program that embeds it would use it. */
#include "spry/spry.h"

#include <fenv.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

/* counter.value += step, where `step` is specialization constant 3. */
static const char module[] = "OpCapability Shader\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpEntryPoint GLCompute %main \"count\" %counter\n"
                             "OpExecutionMode %main LocalSize 1 1 1\n"
                             "OpName %counter \"counter\"\n"
                             "OpDecorate %counter DescriptorSet 1\n"
                             "OpDecorate %counter Binding 2\n"
                             "OpDecorate %step SpecId 3\n"
                             "OpDecorate %block Block\n"
                             "OpMemberDecorate %block 0 Offset 0\n"
                             "%void = OpTypeVoid\n"
                             "%signature = OpTypeFunction %void\n"
                             "%uint = OpTypeInt 32 0\n"
                             "%block = OpTypeStruct %uint\n"
                             "%to_block = OpTypePointer StorageBuffer %block\n"
                             "%to_uint = OpTypePointer StorageBuffer %uint\n"
                             "%zero = OpConstant %uint 0\n"
                             "%step = OpSpecConstant %uint 1\n"
                             "%counter = OpVariable %to_block StorageBuffer\n"
                             "%main = OpFunction %void None %signature\n"
                             "%entry = OpLabel\n"
                             "%value = OpAccessChain %to_uint %counter %zero\n"
                             "%old = OpLoad %uint %value\n"
                             "%new = OpIAdd %uint %old %step\n"
                             "OpStore %value %new\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

/* numbers[id] /= 3, for a kernel's local size. */
static const char kernel[] = "OpCapability Kernel\n"
                             "OpCapability Addresses\n"
                             "OpCapability Int64\n"
                             "OpMemoryModel Physical64 OpenCL\n"
                             "OpEntryPoint Kernel %main \"third\" %ids\n"
                             "OpDecorate %ids BuiltIn GlobalInvocationId\n"
                             "%void = OpTypeVoid\n"
                             "%size = OpTypeInt 64 0\n"
                             "%float = OpTypeFloat 32\n"
                             "%sizes = OpTypeVector %size 3\n"
                             "%to_sizes = OpTypePointer Input %sizes\n"
                             "%to_float = OpTypePointer CrossWorkgroup %float\n"
                             "%signature = OpTypeFunction %void %to_float\n"
                             "%three = OpConstant %float 3\n"
                             "%ids = OpVariable %to_sizes Input\n"
                             "%main = OpFunction %void None %signature\n"
                             "%numbers = OpFunctionParameter %to_float\n"
                             "%entry = OpLabel\n"
                             "%all = OpLoad %sizes %ids\n"
                             "%id = OpCompositeExtract %size %all 0\n"
                             "%own = OpPtrAccessChain %to_float %numbers %id\n"
                             "%old = OpLoad %float %own\n"
                             "%new = OpFDiv %float %old %three\n"
                             "OpStore %own %new\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

static spry_status compile(spry_program *program, spry_engine engine) {
    return spry_program_compile(program, engine, module, strlen(module), NULL);
}

static void replace_settings(spry_engine engine) {
    spry_program *const program = spry_program_create();
    uint32_t set = 0, binding = 0, first = 10, second = 20;
    assert_int_equal(spry_program_set_threads(program, 1), SPRY_OK); /* or the workgroups would race */
    assert_int_equal(compile(program, engine), SPRY_OK);
    assert_int_equal(spry_program_find_buffer(program, "counter", &set, &binding), SPRY_OK);
    assert_int_equal(spry_program_bind_buffer(program, set, binding, 0, &first, sizeof first), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 2, 3, 1), SPRY_OK);
    assert_int_equal(first, 16);

    assert_int_equal(spry_program_set_spec_constant(program, 3, 100), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 1), SPRY_OK);
    assert_int_equal(spry_program_bind_buffer(program, 1, 2, 0, &second, sizeof second), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 2), SPRY_OK);
    assert_int_equal(first, 116);
    assert_int_equal(second, 220);

    assert_int_equal(compile(program, engine), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 1), SPRY_INVALID_OPTION);
    assert_string_equal(spry_program_error(program), "variable 'counter': no buffer is bound at 1:2");
    spry_program_destroy(program);
}

static void settings_last_and_can_be_replaced(void **state) {
    (void)state;
    replace_settings(SPRY_ENGINE_INTERPRETER);
    replace_settings(SPRY_ENGINE_NATIVE);
}

/* Whether a call made code, going by what it printed. */
static bool compiles(spry_program *program) {
    assert_int_equal(spry_program_prepare(program), SPRY_OK);
    return strstr(spry_program_log(program), "OpIAdd") != NULL;
}

static void code_is_made_again_only_after_a_change(void **state) {
    (void)state;
    spry_program *const program = spry_program_create();
    const char *const options[] = {"-O", "--print-after=dead-code", "--slow"};
    const void *listing;
    size_t size;
    assert_int_equal(spry_program_set_options(program, options, 2), SPRY_OK);
    assert_int_equal(compile(program, SPRY_ENGINE_NATIVE), SPRY_OK);
    assert_true(compiles(program));
    assert_false(compiles(program));
    assert_int_equal(spry_program_set_spec_constant(program, 3, 7), SPRY_OK);
    assert_true(compiles(program));
    assert_int_equal(spry_program_set_spec_constant(program, 3, 7), SPRY_OK);
    assert_int_equal(spry_program_set_options(program, options, 3), SPRY_INVALID_OPTION);
    assert_false(compiles(program));
    assert_int_equal(spry_program_emit(program, "vax", SPRY_FILE_LISTING, &listing, &size),
                     SPRY_INVALID_OPTION);
    assert_int_equal(spry_program_emit(program, "x86-64", SPRY_FILE_LISTING, &listing, &size), SPRY_OK);
    assert_memory_equal(listing, "    .intel_syntax", strlen("    .intel_syntax"));
    assert_true(compiles(program));
    spry_program_destroy(program);
}

static bool has_writable_code(void) {
    FILE *const maps = fopen("/proc/self/maps", "r");
    char line[512];
    bool is_found = false;
    while (maps && fgets(line, sizeof line, maps))
        is_found |= strstr(line, " rwx") != NULL;
    if (maps)
        fclose(maps);
    return is_found;
}

static void threads_run_each_workgroup_once_and_round_to_nearest(void **state) {
    enum { COUNT = 6000 };
    static float numbers[COUNT];
    (void)state;
    spry_program *const program = spry_program_create();
    assert_int_equal(spry_program_compile(program, SPRY_ENGINE_NATIVE, kernel, strlen(kernel), NULL),
                     SPRY_OK);
    assert_int_equal(spry_program_set_buffer_argument(program, 0, numbers, sizeof numbers), SPRY_OK);
    const int rounding = strcmp(spry_program_device(program), "x86-64") == 0 ? FE_TOWARDZERO : FE_TONEAREST;
    for (uint32_t round = 0; round < 40; round++) {
        const uint32_t local_size = round < 20 ? 3 : 25;
        for (uint32_t index = 0; index < COUNT; index++)
            numbers[index] = 1;
        assert_int_equal(spry_program_set_threads(program, round % 7), SPRY_OK);
        assert_int_equal(spry_program_set_range(program, 1, &local_size, NULL), SPRY_OK);
        assert_int_equal(spry_program_prepare(program), SPRY_OK);
        fesetround(rounding);
        assert_int_equal(spry_program_dispatch(program, COUNT / local_size, 1, 1), SPRY_OK);
        const volatile float one = 1;
        const volatile float callers_third = one / 3;
        fesetround(FE_TONEAREST);
        assert_true(rounding == FE_TONEAREST || callers_third < 1.0F / 3);
        for (uint32_t index = 0; index < COUNT; index++)
            assert_true(numbers[index] == 1.0F / 3);
    }
    assert_false(has_writable_code());
    spry_program_destroy(program);
}

static void a_failure_leaves_the_program_usable(void **state) {
    (void)state;
    spry_program *const program = spry_program_create();
    uint32_t set, binding, counter = 0;
    assert_int_equal(spry_program_compile(program, SPRY_ENGINE_INTERPRETER, NULL, 0, NULL),
                     SPRY_INVALID_INPUT);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 1), SPRY_INVALID_OPTION);
    assert_int_equal(compile(program, SPRY_ENGINE_INTERPRETER), SPRY_OK);
    assert_int_equal(spry_program_find_buffer(program, "other", &set, &binding), SPRY_INVALID_OPTION);
    assert_int_equal(spry_program_set_subgroup_size(program, 3), SPRY_INVALID_OPTION);
    assert_int_equal(spry_program_bind_buffer(program, 1, 2, 0, &counter, sizeof counter), SPRY_OK);
    assert_int_equal(spry_program_set_step_limit(program, 2), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 1), SPRY_FAULT);
    assert_int_equal(spry_program_set_step_limit(program, 5), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 4, 1, 1), SPRY_OK);
    assert_string_equal(spry_program_error(program), "");
    assert_int_equal(counter, 4);
    spry_program_destroy(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_last_and_can_be_replaced),
        cmocka_unit_test(code_is_made_again_only_after_a_change),
        cmocka_unit_test(threads_run_each_workgroup_once_and_round_to_nearest),
        cmocka_unit_test(a_failure_leaves_the_program_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
