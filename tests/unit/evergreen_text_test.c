/* Machine IR text, compiled and simulated: CUBE, which nothing else reaches, and DOT4 under pressure on its
 * ports. */
#include "mir/text.h"
#include "target/r600/compile.h"
#include "target/r600/machine.h"
#include "target/r600/simulator/simulator.h"

#include <stdarg.h>

#include <cmocka.h>

/* Runs the text once on a buffer of four floats. */
static void run(const char *text, float data[R600_CHANNELS]) {
    static Context context;
    if (setjmp(context.on_failure))
        fail_msg("%s", context.error);
    const MirTarget *const targets[] = {&r600_cypress_target.mir, NULL};
    Codegen codegen = {.context = &context, .settings = &(CodegenSettings){0}};
    const R600Object *const object =
        r600_compile_text(&codegen, mir_parse(&context, targets, NULL, text, strlen(text)));
    const Launch launch = {.dispatch.argument_count = 1,
                           .dispatch.arguments =
                               &(spry_argument){SPRY_ARGUMENT_BUFFER, {data, R600_CHANNELS * sizeof *data}},
                           .dimensions = 1,
                           .local_size = {1, 1, 1},
                           .dispatch.groups = {1, 1, 1},
                           .dispatch.step_limit = 1000};
    r600_simulate(&context, r600_check_kernel(&context, object, object->kernels.items), &launch);
    context_free(&context);
}

#define WITH_XYZ(body)                        \
    "entry:\n"                                \
    "%address:b32 = constant c0[9]\n"         \
    "%index:b32 = LSHR %address, 2\n"         \
    "%v:b32x4 = FETCH %address, 0, 1, 4, 0\n" \
    "%x:b32 = extract %v, 0, 1, 0\n"          \
    "%y:b32 = extract %v, 1, 1, 0\n"          \
    "%z:b32 = extract %v, 2, 1, 0\n" body "return\n"

/* Vulkan's table of cube map faces gives t, s, the major axis (here doubled) and the layer. */
static void cube_finds_the_face(void **state) {
    (void)state;
    static const float cases[][2][R600_CHANNELS] = {
        {{4, 1, 2}, {-1, -2, 8, 0}}, {{1, -4, 2}, {-2, 1, -8, 3}}, {{1, 2, -4}, {-2, -1, -8, 5}}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        float data[R600_CHANNELS];
        memcpy(data, cases[index][0], sizeof data);
        run(WITH_XYZ("%face:b32x4 = cube %x, %y, %z\n"
                     "RAT_STORE_RAW %index, 15, %face\n"),
            data);
        assert_memory_equal(data, cases[index][1], sizeof data);
    }
}

static void dot4_takes_any_sources(void **state) {
    (void)state;
    float data[R600_CHANNELS] = {2, 3, 5};
    run(WITH_XYZ(
            "%same:b32 = dot4 %x, %x, %x, %x, %x, %x, %x, %y\n"
            "%literals:b32 = dot4 0x40000000, 0x40400000, 0x40800000, 0x40a00000, 0x40c00000, 0x40e00000, %z, "
            "neg(%same)\n"
            "RAT_STORE_RAW %index, 1, %same\n"
            "RAT_STORE_RAW %index, 2, %literals\n"),
        data);
    assert_true(data[0] == 2 * 2 * 3 + 2 * 3);
    assert_true(data[1] == 2 * 6 + 3 * 7 + 4 * 5 - 5 * 18);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cube_finds_the_face),
                                       cmocka_unit_test(dot4_takes_any_sources)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
