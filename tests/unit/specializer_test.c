/* Prepared modules: their results, their errors, and their use from several threads. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "spry/specializer.h"

/* `answer` returns a / b, lane by lane, summed if `sums` and otherwise the first lane. */
static const char module[] = "OpCapability Shader\n"
                             "OpCapability Linkage\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "%file = OpString \"answer.glsl\"\n"
                             "OpName %a \"a\"\n"
                             "OpName %idle \"idle\"\n"
                             "OpDecorate %answer LinkageAttributes \"answer\" Export\n"
                             "OpDecorate %a SpecId 0\n"
                             "OpDecorate %b SpecId 1\n"
                             "OpDecorate %sums SpecId 2\n"
                             "OpDecorate %idle SpecId 3\n"
                             "%int = OpTypeInt 32 1\n"
                             "%bool = OpTypeBool\n"
                             "%pair = OpTypeVector %int 2\n"
                             "%signature = OpTypeFunction %int\n"
                             "%a = OpSpecConstant %int 1\n"
                             "%b = OpSpecConstant %int 1\n"
                             "%sums = OpSpecConstantFalse %bool\n"
                             "%idle = OpSpecConstant %int 0\n"
                             "%two = OpConstant %int 2\n"
                             "%twos = OpConstantComposite %pair %two %two\n"
                             "%above = OpSpecConstantComposite %pair %a %a\n"
                             "%below = OpSpecConstantOp %pair CompositeInsert %b %twos 1\n"
                             "%ratios = OpSpecConstantOp %pair SDiv %above %below\n"
                             "%first = OpSpecConstantOp %int CompositeExtract %ratios 0\n"
                             "%second = OpSpecConstantOp %int CompositeExtract %ratios 1\n"
                             "%answer = OpFunction %int None %signature\n"
                             "%entry = OpLabel\n"
                             "OpSelectionMerge %end None\n"
                             "OpBranchConditional %sums %add %end\n"
                             "%add = OpLabel\n"
                             "OpLine %file 7 0\n"
                             "%sum = OpIAdd %int %first %second\n"
                             "OpReturnValue %sum\n"
                             "%end = OpLabel\n"
                             "OpReturnValue %first\n"
                             "OpFunctionEnd\n";

/* The optimizer that made it is gone by the time it is used. */
static int prepare(void **state) {
    spry_optimizer *const optimizer = spry_optimizer_create();
    const spry_status status = spry_prepare(optimizer, module, sizeof module - 1, (spry_prepared **)state);
    spry_optimizer_destroy(optimizer);
    return (int)status;
}

static int destroy(void **state) {
    spry_prepared_destroy(*state);
    return 0;
}

static spry_optimizer *text_optimizer(void) {
    spry_optimizer *const optimizer = spry_optimizer_create();
    spry_set_format(optimizer, SPRY_FORMAT_TEXT);
    return optimizer;
}

static bool gives(spry_optimizer *optimizer, const spry_prepared *prepared, int a, int b, bool sums,
                  int answer) {
    const spry_spec_value values[] = {{0, (uint64_t)a}, {1, (uint32_t)b}, {2, sums}};
    char line[64];
    snprintf(line, sizeof line, "OpReturnValue %%int_%s%d\n", answer < 0 ? "n" : "", abs(answer));
    if (spry_specialize(optimizer, prepared, values, 3) != SPRY_OK)
        return false;
    const char *const text = spry_output(optimizer, NULL);
    return strstr(text, line) && !strstr(text, "OpBranchConditional") && !strstr(text, "OpSpecConstantOp");
}

static void derived_constants_fold(void **state) {
    spry_optimizer *const optimizer = text_optimizer();
    assert_true(gives(optimizer, *state, 60, 5, true, 42));
    assert_true(gives(optimizer, *state, -60, 5, false, -30));
    assert_true(gives(optimizer, *state, 60, 0, false, 30)); /* the other lane is undefined */
    spry_optimizer_destroy(optimizer);
}

static void other_constants_stay(void **state) {
    spry_optimizer *const optimizer = text_optimizer();
    for (uint32_t id = 0; id < 4; id++) {
        assert_int_equal(spry_specialize(optimizer, *state, &(spry_spec_value){id, 1}, 1), SPRY_OK);
        for (uint32_t other = 0; other < 4; other++) {
            char decoration[32];
            snprintf(decoration, sizeof decoration, "SpecId %u\n", other);
            assert_int_equal(strstr(spry_output(optimizer, NULL), decoration) != NULL, other != id);
        }
    }
    spry_optimizer_destroy(optimizer);
}

static void bad_values_are_errors(void **state) {
    spry_optimizer *const optimizer = text_optimizer();
    assert_int_equal(spry_specialize(optimizer, *state, &(spry_spec_value){9, 1}, 1), SPRY_INVALID_OPTION);
    assert_string_equal(spry_error(optimizer), "module: no spec constant has the id 9");
    assert_null(spry_output(optimizer, NULL));
    assert_int_equal(spry_specialize(optimizer, *state, &(spry_spec_value){0, 1ULL << 32}, 1),
                     SPRY_INVALID_OPTION);

    spry_spec_value value;
    assert_int_equal(spry_parse_spec_value(optimizer, *state, "idle=-2", &value), SPRY_OK);
    assert_true(value.id == 3 && value.bits == 0xFFFFFFFE);
    assert_int_equal(spry_parse_spec_value(optimizer, *state, "a=x", &value), SPRY_INVALID_OPTION);

    spry_prepared *none = *state;
    assert_int_equal(spry_prepare(optimizer, module, sizeof module - 16, &none), SPRY_INVALID_INPUT);
    assert_null(none);
    spry_optimizer_destroy(optimizer);
}

static void statistics_outlast_the_prepared_module(void **state) {
    (void)state;
    spry_optimizer *const optimizer = spry_optimizer_create();
    spry_prepared *prepared;
    const char *name;
    uint64_t expected[3], value;
    assert_int_equal(spry_prepare(optimizer, module, sizeof module - 1, &prepared), SPRY_OK);
    for (size_t index = 0; index < 3; index++)
        assert_true(spry_statistic(optimizer, 3 + index, &name, &expected[index]) && expected[index]);
    assert_int_equal(spry_specialize(optimizer, prepared, &(spry_spec_value){2, 1}, 1), SPRY_OK);
    spry_prepared_destroy(prepared);
    for (size_t index = 0; index < 3; index++)
        assert_true(spry_statistic(optimizer, index, &name, &value) && value == expected[index]);
    spry_optimizer_destroy(optimizer);
}

/* Returns its argument if every result was right. */
static void *specialize_often(void *prepared) {
    spry_optimizer *const optimizer = text_optimizer();
    bool is_right = true;
    for (int a = 1; a <= 200; a++)
        is_right &= gives(optimizer, prepared, a, 3, a % 2, a / 2 + (a % 2 ? a / 3 : 0));
    spry_optimizer_destroy(optimizer);
    return is_right ? prepared : NULL;
}

static void threads_share_one_module(void **state) {
    enum { THREAD_COUNT = 4 };
    pthread_t threads[THREAD_COUNT];
    for (int index = 0; index < THREAD_COUNT; index++)
        assert_int_equal(pthread_create(&threads[index], NULL, specialize_often, *state), 0);
    for (int index = 0; index < THREAD_COUNT; index++) {
        void *result;
        pthread_join(threads[index], &result);
        assert_ptr_equal(result, *state);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derived_constants_fold),   cmocka_unit_test(other_constants_stay),
        cmocka_unit_test(bad_values_are_errors),    cmocka_unit_test(statistics_outlast_the_prepared_module),
        cmocka_unit_test(threads_share_one_module),
    };
    return cmocka_run_group_tests(tests, prepare, destroy);
}
