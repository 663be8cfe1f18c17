/* Memory runs out at each allocation in turn. The arena is compiled in here with chunks so small that every
 * allocation asks malloc. */
#define CHUNK_SIZE ((size_t)1)
#include "base/context.c" // NOLINT(bugprone-suspicious-include)

#include <cmocka.h>

#include "doubling.h"
#include "scarce_memory.h"

static void optimizing_fails_cleanly_at_each_allocation(void **state) {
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

    assert_int_equal(spry_optimize(reference, text, size), SPRY_OK);

    size_t allowed = 0;
    for (;; allowed++) {
        refuse_after(allowed);
        if (spry_optimize(optimizer, text, size) == SPRY_OK)
            break;
        assert_string_equal(spry_error(optimizer), "module: out of memory");
        assert_null(spry_output(optimizer, NULL));
    }
    assert_false(has_refused());
    assert_true(allowed > 500);
    size_t output_size;
    const void *const expected = spry_output(reference, &output_size);
    assert_memory_equal(spry_output(optimizer, NULL), expected, output_size);
    spry_optimizer_destroy(optimizer);
    spry_optimizer_destroy(reference);
    assert_int_equal(bytes_in_use(), 0);
}

enum { WORDS = 64 };

static spry_status compile_and_run(spry_engine engine, uint32_t words[WORDS]) {
    spry_program *const program = spry_program_create();
    uint64_t address = 0;
    spry_status status = program ? spry_program_set_threads(program, 3) : SPRY_OUT_OF_MEMORY;
    status = status ? status : spry_program_compile(program, engine, doubling, sizeof doubling - 1, NULL);
    status = status ? status : spry_program_map_memory(program, words, WORDS * sizeof *words, &address);
    status = status ? status : spry_program_set_push_constants(program, &address, sizeof address);
    status = status ? status : spry_program_dispatch(program, WORDS, 1, 1);
    if (program && status)
        assert_non_null(strstr(spry_program_error(program), "memory"));
    spry_program_destroy(program);
    return status;
}

/* Where it is a helper that cannot be had, the dispatch does without. */
static void running_gives_the_result_or_says_that_memory_ran_out(void **state) {
    (void)state;
    static const spry_engine engines[] = {SPRY_ENGINE_NATIVE, SPRY_ENGINE_INTERPRETER};
    for (uint32_t index = 0; index < COUNT_OF(engines); index++) {
        uint64_t allowed = 0;
        for (bool was_short = true; was_short; allowed++) {
            uint32_t words[WORDS] = {1, [WORDS - 1] = 21};
            refuse_after(allowed);
            const spry_status status = compile_and_run(engines[index], words);
            was_short = has_refused();
            assert_true(status ? status == SPRY_OUT_OF_MEMORY && was_short
                               : words[0] == 2 && words[WORDS - 1] == 42);
            assert_int_equal(bytes_in_use(), 0);
        }
        assert_true(allowed > 100);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(optimizing_fails_cleanly_at_each_allocation),
        cmocka_unit_test(running_gives_the_result_or_says_that_memory_ran_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
