/* A process that makes, runs and destroys kernels for a long time does not grow. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/os.h"
#include "doubling.h"
#include "scarce_memory.h"
#include "spry/spry.h"

enum { THREADS = 4, KERNELS = 10000, WORDS = 8 };

/* What the device may keep for each thread that has called it or helped. */
enum { MOST_BYTES_PER_THREAD = 144 * 1024 };

/* And for each that has called it with buffer addresses. */
enum { BYTES_PER_VIEW = 512 * 1024 };

typedef struct {
    spry_device *device;
    uint32_t right;
} Maker;

static bool doubles(spry_device *device, const spry_kernel *kernel) {
    uint32_t words[WORDS] = {[WORDS - 1] = 21};
    uint64_t address = 0;
    const spry_dispatch dispatch = {
        .groups = {WORDS, 1, 1}, .push_constants = &address, .push_size = sizeof address};
    const bool has_run = !spry_device_map_memory(device, words, sizeof words, &address) &&
                         !spry_device_dispatch(device, kernel, &dispatch);
    spry_device_unmap_memory(device, address);
    return has_run && words[WORDS - 1] == 42;
}

static void make_kernels(void *data) {
    Maker *const maker = data;
    spry_program *const program = spry_program_create();
    if (spry_program_compile(program, SPRY_ENGINE_NATIVE, doubling, sizeof doubling - 1, NULL) == SPRY_OK) {
        for (uint32_t count = 0; count < KERNELS / THREADS; count++) {
            spry_kernel *kernel;
            maker->right += !spry_program_make_kernel(program, &kernel) && doubles(maker->device, kernel);
            spry_kernel_destroy(kernel);
        }
    }
    spry_program_destroy(program);
}

static void kernels_from_four_threads_leave_nothing(void **state) {
    (void)state;
    spry_device *const device = spry_device_create(2);
    const uint64_t at_first = bytes_in_use();
    assert_true(at_first > 0);
    Maker makers[THREADS];
    OsThread *threads[THREADS];
    for (uint32_t index = 0; index < THREADS; index++) {
        makers[index] = (Maker){device, 0};
        threads[index] = os_start_thread(make_kernels, &makers[index]);
    }
    for (uint32_t index = 0; index < THREADS; index++)
        os_join_thread(threads[index]);
    for (uint32_t index = 0; index < THREADS; index++)
        assert_int_equal(makers[index].right, KERNELS / THREADS);
    assert_in_range(bytes_in_use() - at_first, 0,
                    (THREADS + 1) * MOST_BYTES_PER_THREAD + THREADS * BYTES_PER_VIEW);
    spry_device_destroy(device);
    assert_int_equal(bytes_in_use(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_from_four_threads_leave_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
