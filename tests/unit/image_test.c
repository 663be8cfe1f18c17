/* Formats, images and a kernel's variants, through the public API. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "base/os.h"
#include "spry/spry.h"

/* Stores the texel at 1,1 and the image's size. */
static const char fetching[] =
    "OpCapability Shader\nOpCapability ImageQuery\nOpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %image %data\nOpExecutionMode %main LocalSize 1 1 1\n"
    "OpDecorate %image DescriptorSet 2\nOpDecorate %image Binding 3\n"
    "OpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0\n"
    "OpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\nOpMemberDecorate %Data 1 Offset 16\n"
    "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%float = OpTypeFloat 32\n"
    "%ivec2 = OpTypeVector %int 2\n%vec4 = OpTypeVector %float 4\n%Data = OpTypeStruct %vec4 %ivec2\n"
    "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%to_image = OpTypePointer UniformConstant %Image\n"
    "%to_data = OpTypePointer StorageBuffer %Data\n%image = OpVariable %to_image UniformConstant\n"
    "%data = OpVariable %to_data StorageBuffer\n%0 = OpConstant %int 0\n%1 = OpConstant %int 1\n"
    "%at = OpConstantComposite %ivec2 %1 %1\n%main = OpFunction %void None %fn\n%entry = OpLabel\n"
    "%handle = OpLoad %Image %image\n%texel = OpImageFetch %vec4 %handle %at Lod %0\n"
    "%size = OpImageQuerySizeLod %ivec2 %handle %0\n%both = OpCompositeConstruct %Data %texel %size\n"
    "OpStore %data %both\nOpReturn\nOpFunctionEnd\n";

typedef struct {
    spry_device *device;
    spry_kernel *kernel;
    uint32_t wrong;
} Fetcher;

typedef struct {
    float texel[4];
    int32_t size[2];
} Fetched;

static Fetcher new_fetcher(spry_engine engine) {
    Fetcher fetcher = {.device = spry_device_create(1)};
    spry_program *const program = spry_program_create();
    assert_int_equal(spry_program_compile(program, engine, fetching, strlen(fetching), NULL), SPRY_OK);
    assert_int_equal(spry_program_make_kernel(program, &fetcher.kernel), SPRY_OK);
    spry_program_destroy(program);
    return fetcher;
}

static void destroy_fetcher(Fetcher fetcher) {
    spry_kernel_destroy(fetcher.kernel);
    spry_device_destroy(fetcher.device);
}

static spry_status fetch(const Fetcher *fetcher, const spry_image *image, Fetched *fetched) {
    spry_image_binding binding;
    spry_kernel_image(fetcher->kernel, 0, &binding);
    binding.image = image;
    const spry_dispatch dispatch = {.groups = {1, 1, 1},
                                    .bindings = &(spry_binding){.memory = {fetched, sizeof *fetched}},
                                    .binding_count = 1,
                                    .images = &binding,
                                    .image_count = 1};
    return spry_device_dispatch(fetcher->device, fetcher->kernel, &dispatch);
}

static void texels_have_the_bits_that_vulkan_gives_them(void **state) {
    static const struct {
        const char *format;
        spry_color color;
        uint32_t bits;
    } rows[] = {{"rgba8", {{-1, 0.5F, 2, NAN}}, 0x00ff8000},
                {"rg8_snorm", {{-2, 0.5F}}, 0x4081},
                {"b8g8r8a8_srgb", {{0.2159F, 0.002F, 1, 0.2F}}, 0x338007ff},
                {"r5g6b5_unorm_pack16", {{1, 0, 0.5F}}, 0xf810},
                {"rgb10_a2ui", {.words = {1, 2, 1023, 2}}, 0xbff00801},
                {"rg16f", {{-2, 1e6F}}, 0x7c00c000},
                {"r11f_g11f_b10f", {{1, 1e9F, -1}}, 0x003dfbc0},
                {"e5b9g9r9_ufloat_pack32", {{0.9999F, 0.5F, 0}}, 0x80010100},
                {"r10x6_unorm_pack16", {{1}}, 0xffc0}};
    (void)state;
    for (size_t index = 0; index < sizeof rows / sizeof *rows; index++) {
        uint32_t bits = 0;
        spry_pack_texel(spry_format_named(rows[index].format), &rows[index].color, &bits);
        assert_int_equal(bits, rows[index].bits);
    }
}

static void what_is_unpacked_packs_to_the_same_values(void **state) {
    const spry_texel_format *format;
    uint32_t seed = 1;
    (void)state;
    for (size_t index = 0; (format = spry_format_at(index)); index++) {
        assert_ptr_equal(spry_format_numbered(format->number), spry_format_named(format->name));
        for (uint32_t round = 0; round < 500 && format->block == 1 && !format->plane_count; round++) {
            uint32_t words[4];
            spry_color first, second;
            for (uint32_t word = 0; word < 4; word++, seed = seed * 747796405 + 2891336453)
                words[word] = seed ^ seed >> 16;
            spry_unpack_texel(format, words, &first);
            spry_pack_texel(format, &first, words);
            spry_unpack_texel(format, words, &second);
            assert_memory_equal(&first, &second, sizeof first);
        }
    }
}

static void pitches_and_empty_images_are_heeded_and_bad_ones_refused(void **state) {
    float texels[12] = {[2 + 5 + 1] = 7};
    (void)state;
    for (spry_engine engine = SPRY_ENGINE_INTERPRETER; engine <= SPRY_ENGINE_NATIVE; engine++) {
        const Fetcher fetcher = new_fetcher(engine);
        const spry_image good = {spry_format_named("r32f"), {texels, 40}, 3, 2, .levels = {{8, 20, 0}}};
        Fetched fetched;
        assert_int_equal(fetch(&fetcher, &good, &fetched), SPRY_OK);
        assert_memory_equal(&fetched, (&(Fetched){{7, 0, 0, 1}, {3, 2}}), sizeof fetched);
        assert_int_equal(fetch(&fetcher, NULL, &fetched), SPRY_OK);
        assert_memory_equal(&fetched, (&(Fetched){{0}, {0}}), sizeof fetched);
        spry_image bad[] = {good, good, good, good, good, good, good};
        bad[0].memory.size--;
        bad[1].levels[0].row_pitch = 14;
        bad[2].levels[0].offset = (size_t)-8;
        bad[3].format = NULL;
        bad[4].format = spry_format_named("g8_b8r8_2plane_420_unorm");
        bad[5].level_count = SPRY_MOST_LEVELS + 1;
        bad[6].swizzle[3] = SPRY_SWIZZLE_ALPHA + 1;
        for (size_t index = 0; index < sizeof bad / sizeof *bad; index++)
            assert_int_equal(fetch(&fetcher, &bad[index], &fetched), SPRY_INVALID_OPTION);
        destroy_fetcher(fetcher);
    }
}

/* There are more swizzles here than a kernel keeps variants. */
static void fetch_with_many_swizzles(void *data) {
    enum { SWIZZLES = 7, CASES = 80 };
    Fetcher *const fetcher = data;
    float texels[4][4] = {[3] = {3, 4, 5, 6}};
    for (uint32_t turn = 0; turn < 2 * CASES; turn++) {
        const uint32_t number = turn % CASES;
        spry_image image = {
            spry_format_named("rgba32f"),
            {texels, sizeof texels},
            2,
            2,
            .swizzle = {number % SWIZZLES, number / SWIZZLES % SWIZZLES, number / SWIZZLES / SWIZZLES}};
        Fetched fetched = {0};
        spry_image_lay_out(&image);
        fetcher->wrong += fetch(fetcher, &image, &fetched) != SPRY_OK;
        for (uint32_t channel = 0; channel < 4; channel++) {
            const float expected[SWIZZLES] = {texels[3][channel], 0, 1, 3, 4, 5, 6};
            fetcher->wrong += fetched.texel[channel] != expected[image.swizzle[channel]];
        }
    }
}

static void threads_share_the_variants_of_a_kernel(void **state) {
    enum { THREADS = 4 };
    const Fetcher shared = new_fetcher(SPRY_ENGINE_NATIVE);
    Fetcher fetchers[THREADS];
    OsThread *threads[THREADS];
    (void)state;
    for (uint32_t index = 0; index < THREADS; index++) {
        fetchers[index] = shared;
        threads[index] = os_start_thread(fetch_with_many_swizzles, &fetchers[index]);
    }
    for (uint32_t index = 0; index < THREADS; index++)
        os_join_thread(threads[index]);
    for (uint32_t index = 0; index < THREADS; index++)
        assert_int_equal(fetchers[index].wrong, 0);
    destroy_fetcher(shared);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texels_have_the_bits_that_vulkan_gives_them),
        cmocka_unit_test(what_is_unpacked_packs_to_the_same_values),
        cmocka_unit_test(pitches_and_empty_images_are_heeded_and_bad_ones_refused),
        cmocka_unit_test(threads_share_the_variants_of_a_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
