/* The API for running a module, as a program that embeds it would use it. */
#include "spry/spry.h"

#include <setjmp.h>
#include <stdarg.h>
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

static spry_status compile(spry_program *program) {
    return spry_program_compile(program, SPRY_ENGINE_INTERPRETER, module, strlen(module), NULL);
}

static void settings_last_and_can_be_replaced(void **state) {
    (void)state;
    spry_program *const program = spry_program_create();
    uint32_t set = 0, binding = 0, first = 10, second = 20;
    assert_int_equal(compile(program), SPRY_OK);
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

    assert_int_equal(compile(program), SPRY_OK);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 1), SPRY_INVALID_OPTION);
    assert_string_equal(spry_program_error(program), "variable 'counter': no buffer is bound at 1:2");
    spry_program_destroy(program);
}

static void a_failure_leaves_the_program_usable(void **state) {
    (void)state;
    spry_program *const program = spry_program_create();
    uint32_t set, binding, counter = 0;
    assert_int_equal(spry_program_compile(program, SPRY_ENGINE_INTERPRETER, NULL, 0, NULL),
                     SPRY_INVALID_INPUT);
    assert_int_equal(spry_program_dispatch(program, 1, 1, 1), SPRY_INVALID_OPTION);
    assert_int_equal(compile(program), SPRY_OK);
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
        cmocka_unit_test(a_failure_leaves_the_program_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
