/* The API for comparing modules, as a program that embeds it would use it. */
#include "spry/spry.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* result = given * 0, by way of a variable. That is 0 only where the sign of a zero does not count. */
static const char module[] = "OpCapability Shader\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpEntryPoint Vertex %main \"main\" %given %result\n"
                             "OpDecorate %given Location 0\n"
                             "OpDecorate %result Location 0\n"
                             "%void = OpTypeVoid\n"
                             "%signature = OpTypeFunction %void\n"
                             "%float = OpTypeFloat 32\n"
                             "%to_input = OpTypePointer Input %float\n"
                             "%to_output = OpTypePointer Output %float\n"
                             "%to_local = OpTypePointer Function %float\n"
                             "%zero = OpConstant %float 0\n"
                             "%given = OpVariable %to_input Input\n"
                             "%result = OpVariable %to_output Output\n"
                             "%main = OpFunction %void None %signature\n"
                             "%start = OpLabel\n"
                             "%local = OpVariable %to_local Function\n"
                             "%x = OpLoad %float %given\n"
                             "OpStore %local %x\n"
                             "%y = OpLoad %float %local\n"
                             "%product = OpFMul %float %y %zero\n"
                             "OpStore %result %product\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

static void assert_report_starts(const spry_checker *checker, const char *start) {
    if (strncmp(spry_checker_report(checker), start, strlen(start)) != 0)
        fail_msg("the report is: %s", spry_checker_report(checker));
}

static void the_one_pass_of_the_walk_that_matters_is_named(void **state) {
    (void)state;
    spry_optimizer *const optimizer = spry_optimizer_create();
    spry_checker *const checker = spry_checker_create();
    assert_int_equal(spry_check_optimization(checker, optimizer), SPRY_VERDICT_UNKNOWN);
    assert_int_equal(spry_optimize(optimizer, module, strlen(module)), SPRY_OK);
    assert_int_equal(spry_check_optimization(checker, optimizer), SPRY_VERDICT_SAME);

    spry_checker_set_float_mode(checker, SPRY_FLOAT_STRICT);
    assert_int_equal(spry_check_optimization(checker, optimizer), SPRY_VERDICT_DIFFERENT);
    assert_report_starts(
        checker, "first wrong after step 2: fold\ndifferent: output 0, component 0 is -0 in A and 0 in B\n");

    spry_set_float_mode(optimizer, SPRY_FLOAT_STRICT);
    assert_int_equal(spry_optimize(optimizer, module, strlen(module)), SPRY_OK);
    assert_int_equal(spry_check_optimization(checker, optimizer), SPRY_VERDICT_SAME);
    spry_checker_destroy(checker);
    spry_optimizer_destroy(optimizer);
}

static void a_checker_outlives_a_failure(void **state) {
    (void)state;
    spry_checker *const checker = spry_checker_create();
    assert_string_equal(spry_checker_report(checker), "");
    assert_int_equal(spry_checker_set_effort(checker, 0), SPRY_INVALID_OPTION);
    assert_int_equal(spry_check(checker, module, strlen(module), module, strlen(module) / 2),
                     SPRY_VERDICT_UNKNOWN);
    assert_report_starts(checker, "cannot tell: B: ");
    assert_int_equal(spry_check(checker, module, strlen(module), module, strlen(module)), SPRY_VERDICT_SAME);
    uint64_t blocks_run, block_count;
    spry_checker_coverage(checker, &blocks_run, &block_count);
    assert_int_equal(blocks_run, 1);
    assert_int_equal(block_count, 1);
    spry_checker_destroy(checker);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_one_pass_of_the_walk_that_matters_is_named),
        cmocka_unit_test(a_checker_outlives_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
