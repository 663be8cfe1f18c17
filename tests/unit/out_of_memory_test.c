/* Memory runs out at each allocation in turn. The arena is compiled in here with chunks so small that every
 * allocation asks malloc, and with a malloc that fails on demand. */
#include <stdlib.h>

static size_t allocations_left;

static void *scarce_malloc(size_t size) {
    return allocations_left-- ? malloc(size) : NULL;
}

#define CHUNK_SIZE ((size_t)1)
#define malloc scarce_malloc // NOLINT(readability-identifier-naming)
#include "base/context.c"    // NOLINT(bugprone-suspicious-include)
#undef malloc

#include <cmocka.h>

static void fails_cleanly_at_each_allocation(void **state) {
    (void)state;
    static char text[1 << 16];
    FILE *const file = fopen("examples/particles.comp.spvasm", "rb");
    assert_non_null(file);
    const size_t size = fread(text, 1, sizeof text, file);
    fclose(file);

    spry_optimizer *const reference = spry_optimizer_create();
    spry_optimizer *const optimizer = spry_optimizer_create();
    spry_set_format(reference, SPRY_FORMAT_TEXT);
    spry_set_format(optimizer, SPRY_FORMAT_TEXT);
    allocations_left = SIZE_MAX;
    assert_int_equal(spry_optimize(reference, text, size), SPRY_OK);

    size_t allowed = 0;
    for (;; allowed++) {
        allocations_left = allowed;
        if (spry_optimize(optimizer, text, size) == SPRY_OK)
            break;
        assert_string_equal(spry_error(optimizer), "module: out of memory");
        assert_null(spry_output(optimizer, NULL));
    }
    assert_true(allowed > 500);
    size_t output_size;
    const void *const expected = spry_output(reference, &output_size);
    assert_memory_equal(spry_output(optimizer, NULL), expected, output_size);
    spry_optimizer_destroy(optimizer);
    spry_optimizer_destroy(reference);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(fails_cleanly_at_each_allocation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
