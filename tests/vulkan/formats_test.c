/* Uses every bit of every format. The registry says where a texel's channels are, and this file what they
 * mean. */
#include <math.h>

#include "harness.h"

typedef enum { UNORM, SNORM, UINT, SINT, SFLOAT, UFLOAT, SRGB, OTHER_NUMERIC } Numeric;

typedef struct {
    char name; /* one of RGBADS */
    uint32_t first_bit, bits;
    Numeric numeric;
} Channel;

typedef struct {
    VkFormat number;
    const char *name;
    bool is_core;
    uint32_t bytes, block;
    Channel channels[4];
    struct {
        VkFormat format;
        uint32_t across, down;
    } planes[3];
} Format;

static const Format formats[] = {
#include "formats.inc"
};

enum { TEXELS = 4, LARGEST_TEXEL = 32 }; /* An image has two by two texels, or blocks. */

/* One aspect of a format, with made-up texels. */
typedef struct {
    const Format *whole;
    Format format;
    VkImageAspectFlags aspect;
    VkImageTiling tiling;
    uint8_t bytes[TEXELS * LARGEST_TEXEL];
    double values[TEXELS][4];
    double tolerance;
    const char *prefix; /* of GLSL's types for it */
} Sample;

static const Format *format_numbered(VkFormat number) {
    const Format *format = formats;
    while (format->number != number)
        format++;
    return format;
}

static bool is_named(const Format *format, const char *start) {
    return strncmp(format->name, start, strlen(start)) == 0;
}

/* ---- Texels ---- */

/* A block whose other bits are zeros has the color of its first endpoint all over. Returns the bits of its
 * mode. */
static uint8_t describe_block(Format *format) {
    static const struct {
        const char *name;
        uint8_t mode, places[4][2];
    } blocks[] = {{"BC1", 0, {{11, 5}, {5, 6}, {0, 5}}},
                  {"BC2", 0, {{75, 5}, {69, 6}, {64, 5}, {0, 0}}},
                  {"BC3", 0, {{75, 5}, {69, 6}, {64, 5}, {0, 8}}},
                  {"BC4", 0, {{0, 8}}},
                  {"BC5", 0, {{0, 8}, {64, 8}}},
                  {"BC6", 3, {{5, 7}, {15, 7}, {25, 7}}},
                  {"BC7", 64, {{7, 7}, {21, 7}, {35, 7}, {49, 7}}}};
    for (uint32_t index = 0; index < LENGTH(blocks); index++) {
        if (!is_named(format, blocks[index].name))
            continue;
        for (uint32_t channel = 0; channel < 4; channel++) {
            format->channels[channel].first_bit = blocks[index].places[channel][0];
            format->channels[channel].bits = blocks[index].places[channel][1];
        }
        if (is_named(format, "BC1"))
            format->channels[3].name = 0;
        return blocks[index].mode;
    }
    FAIL("no test knows its blocks");
}

static uint64_t random_bits(uint32_t count) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return count ? state >> (64 - count) : 0;
}

static void put_bits(uint8_t *texel, uint32_t first, uint64_t code) {
    for (; code; code >>= 1, first++)
        texel[first / 8] |= (code & 1) << first % 8;
}

/* A float of a quarter up to 1. */
static double made_up_float(const Channel *channel, uint64_t *code) {
    const bool has_sign = channel->numeric == SFLOAT;
    const uint32_t exponent_bits = channel->bits == 64 ? 11 : channel->bits == 32 ? 8 : 5;
    const uint32_t fraction_bits = channel->bits - exponent_bits - has_sign;
    const uint64_t fraction = random_bits(fraction_bits), halvings = 1 + random_bits(1);
    const uint64_t sign = has_sign && channel->name != 'D' ? random_bits(1) : 0;
    *code =
        (sign << exponent_bits | ((1U << (exponent_bits - 1)) - 1 - halvings)) << fraction_bits | fraction;
    return (sign ? -1 : 1) * ldexp(1 + ldexp((double)fraction, -(int)fraction_bits), -(int)halvings);
}

static double made_up_channel(const Format *format, const Channel *channel, uint64_t *code) {
    *code = random_bits(channel->bits);
    if (!channel->bits)
        return 0;
    if (is_named(format, "E5B9")) {
        *code |= (uint64_t)15 << (27 - channel->first_bit);
        return (double)(*code & 511) / 512;
    }
    if (is_named(format, "BC6")) {
        const bool has_sign = channel->numeric == SFLOAT;
        *code += has_sign ? 120 : 368;
        const uint64_t half = (*code * 64 + 32) * 31 / (has_sign ? 32 : 64);
        return ldexp(1 + (double)(half % 1024) / 1024, (int)(half / 1024) - 15);
    }
    const double range = ldexp(1, (int)channel->bits);
    *code |= channel->numeric == SNORM && (double)*code == range / 2;
    const double plain = (double)*code, with_sign = plain < range / 2 ? plain : plain - range;
    const double share = is_named(format, "BC7") ? 2 * plain / 255 : plain / (range - 1);
    switch (channel->numeric) {
    case UNORM: return share;
    case SNORM: return with_sign / (range / 2 - 1);
    case UINT: return plain;
    case SINT: return with_sign;
    case SRGB:
        return channel->name == 'A' ? share
               : share <= 0.04045   ? share / 12.92
                                    : pow((share + 0.055) / 1.055, 2.4);
    case SFLOAT:
    case UFLOAT: return made_up_float(channel, code);
    default: FAIL("no test knows its numbers");
    }
}

static Sample make_sample(const Format *whole, VkFormat part, VkImageAspectFlags aspect,
                          VkImageTiling tiling) {
    Sample sample = {whole, *format_numbered(part), aspect, tiling};
    Format *const format = &sample.format;
    const Numeric numeric = format->channels[0].numeric;
    const uint8_t mode = format->block > 1 ? describe_block(format) : 0;
    sample.prefix = numeric == UINT ? "u" : numeric == SINT ? "i" : "";
    sample.tolerance = *sample.prefix                ? 0
                       : format->block > 1           ? 0.012
                       : numeric == SRGB || !is_spry ? 0.004
                                                     : 1e-6;
    for (uint32_t texel = 0; texel < TEXELS; texel++) {
        uint8_t *const bytes = sample.bytes + texel * format->bytes;
        *bytes = mode;
        sample.values[texel][3] = 1;
        for (const Channel *channel = format->channels; channel < format->channels + 4 && channel->name;
             channel++) {
            const char *const place = strchr("RGBA", channel->name);
            uint64_t code;
            sample.values[texel][place ? 4 - strlen(place) : 0] = made_up_channel(format, channel, &code);
            put_bits(bytes, channel->first_bit, code);
        }
    }
    return sample;
}

static void expect_texel(const Sample *sample, uint32_t place, const double *wanted, double tolerance) {
    for (uint32_t index = 0; index < (sample->aspect == VK_IMAGE_ASPECT_COLOR_BIT ? 4 : 1); index++) {
        const uint32_t word = words[4 * place + index];
        EXPECT_NEAR(*sample->prefix == 'u'   ? (double)word
                    : *sample->prefix == 'i' ? (double)(int32_t)word
                                             : float_at(4 * place + index),
                    wanted[index], tolerance);
    }
}

static void expect_texels(const Sample *sample) {
    for (uint32_t texel = 0; texel < TEXELS; texel++)
        expect_texel(sample, texel, sample->values[texel], sample->tolerance);
}

/* ---- Running ---- */

/* Invocation `i` is at texel `p`, and has the vector `v[i]` of the output. */
static void run_on_texels(const Sample *sample, const char *declaration, const char *statement,
                          Resource resource) {
    static struct {
        const char *source;
        Kernel kernel;
    } made[64];
    const Job job = {
        text_of(
            "layout(binding = 1) buffer V { %svec4 v[]; }; layout(binding = 2) %s; layout(local_size_x = 4) in;"
            "void main() { int i = int(gl_LocalInvocationIndex); ivec2 p = ivec2(i %% 2, i / 2); %s; }",
            sample->prefix, declaration, statement),
        {STORAGE(output), resource}};
    uint32_t index = 0;
    while (made[index].source && strcmp(made[index].source, job.source) != 0)
        index++;
    if (!made[index].source) {
        made[index].source = job.source;
        made[index].kernel = make_kernel(&job);
    }
    bind_kernel(commands, made[index].kernel, &job);
    run_bound();
}

static VkBufferImageCopy region_of(const Sample *sample) {
    return (VkBufferImageCopy){.imageSubresource = {sample->aspect, .layerCount = 1},
                               .imageExtent = {2 * sample->format.block, 2 * sample->format.block, 1}};
}

static VkImage image_for(const Sample *sample, VkImageUsageFlags usage, bool is_filled) {
    VkExtent3D extent = region_of(sample).imageExtent;
    const uint32_t plane = sample->aspect / VK_IMAGE_ASPECT_PLANE_1_BIT;
    if (plane) {
        extent.width *= sample->whole->planes[plane].across;
        extent.height *= sample->whole->planes[plane].down;
    }
    const VkImage image = IMAGE(.format = sample->whole->number, extent, .tiling = sample->tiling, usage);
    if (is_filled)
        upload(image, region_of(sample), sample->bytes, TEXELS * sample->format.bytes);
    return image;
}

static VkImageView view_for(const Sample *sample, VkImage image) {
    return CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_2D, sample->whole->number,
                  .subresourceRange = {sample->aspect, 0, 1, 0, 1});
}

static void expect_bytes(const Sample *sample, uint8_t *bytes) {
    for (uint32_t texel = 0; is_named(&sample->format, "X8") && texel < TEXELS; texel++)
        bytes[4 * texel + 3] = 0;
    EXPECT(memcmp(bytes, sample->bytes, TEXELS * sample->format.bytes) == 0);
}

static void expect_image(const Sample *sample, VkImage image) {
    expect_bytes(sample, download(image, region_of(sample), TEXELS * sample->format.bytes));
}

static void give_values(const Sample *sample) {
    for (uint32_t index = 0; index < 4 * TEXELS; index++) {
        const double value = sample->values[index / 4][index % 4];
        if (*sample->prefix)
            words[index] = (uint32_t)(int64_t)value;
        else
            put_float(index, (float)value);
    }
}

/* ---- A function for each bit ---- */

static void copy(const Sample *sample) {
    const VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    const VkImage source = image_for(sample, usage, true), target = image_for(sample, usage, false);
    const VkBufferImageCopy region = region_of(sample);
    vkCmdCopyImage(
        commands, source, VK_IMAGE_LAYOUT_GENERAL, target, VK_IMAGE_LAYOUT_GENERAL, 1,
        &(VkImageCopy){region.imageSubresource, {0}, region.imageSubresource, {0}, region.imageExtent});
    expect_image(sample, target);
    if (sample->aspect != VK_IMAGE_ASPECT_COLOR_BIT || sample->format.block > 1)
        return;
    VkClearColorValue color;
    give_values(sample);
    memcpy(&color, words, sizeof color);
    vkCmdClearColorImage(commands, target, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &whole_image);
    const uint8_t *const cleared = download(target, region, TEXELS * sample->format.bytes);
    /* There is more than one way to write a color with a shared exponent. */
    for (uint32_t texel = 0; texel < TEXELS && !is_named(&sample->format, "E5B9"); texel++)
        EXPECT(memcmp(cleared + texel * sample->format.bytes, sample->bytes, sample->format.bytes) == 0);
}

static void copy_on_host(const Sample *sample) {
    const VkImageUsageFlags usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT;
    const VkImage source = image_for(sample, usage, false), target = image_for(sample, usage, false);
    const VkImageSubresourceLayers part = region_of(sample).imageSubresource;
    const VkExtent3D extent = region_of(sample).imageExtent;
    const VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    uint8_t bytes[sizeof sample->bytes];
    finish();
    OK(COMMAND(vkCopyMemoryToImageEXT)(device, INFO(CopyMemoryToImageInfo, .dstImage = source, layout, 1,
                                                    INFO(MemoryToImageCopy, .pHostPointer = sample->bytes,
                                                         .imageSubresource = part, {0}, extent))));
    OK(COMMAND(vkCopyImageToImageEXT)(
        device, INFO(CopyImageToImageInfo, .srcImage = source, layout, target, layout, 1,
                     INFO(ImageCopy2, .srcSubresource = part, {0}, part, {0}, extent))));
    OK(COMMAND(vkCopyImageToMemoryEXT)(
        device, INFO(CopyImageToMemoryInfo, .srcImage = target, layout, 1,
                     INFO(ImageToMemoryCopy, .pHostPointer = bytes, .imageSubresource = part, {0}, extent))));
    expect_bytes(sample, bytes);
    expect_image(sample, target);
}

static void sample_with(const Sample *sample, VkSampler sampler, const char *suffix, const char *statement) {
    const VkImageView view = view_for(sample, image_for(sample, VK_IMAGE_USAGE_SAMPLED_BIT, true));
    run_on_texels(sample, text_of("uniform %ssampler2D%s t", sample->prefix, suffix), statement,
                  (Resource)SAMPLED(view, sampler));
}

static const char at_centers_and_between[] = "v[i] = texture(t, (p + 0.5) / 2); v[4] = texture(t, vec2(0.5))";

static void sample_nearest(const Sample *sample) {
    sample_with(sample, CREATE(Sampler), "", at_centers_and_between);
    expect_texels(sample);
}

static void sample_linearly(const Sample *sample) {
    if (sample->aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        return;
    sample_with(sample, CREATE(Sampler, .magFilter = VK_FILTER_LINEAR, VK_FILTER_LINEAR), "",
                at_centers_and_between);
    double mean[4] = {0};
    for (uint32_t index = 0; index < 4 * TEXELS; index++)
        mean[index % 4] += sample->values[index / 4][index % 4] / TEXELS;
    expect_texel(sample, TEXELS, mean, sample->tolerance + (is_spry ? 0 : 0.01));
}

static void compare_depths(const Sample *sample) {
    if (sample->aspect != VK_IMAGE_ASPECT_DEPTH_BIT)
        return;
    give_values(sample);
    sample_with(
        sample, CREATE(Sampler, .compareEnable = true, VK_COMPARE_OP_LESS), "Shadow",
        "v[i].x = texture(t, vec3((p + 0.5) / 2, v[i].x - 0.001)) + 2 * texture(t, vec3((p + 0.5) / 2, v[i].x + 0.001))");
    for (uint32_t texel = 0; texel < TEXELS; texel++)
        EXPECT_NEAR(float_at(4 * texel), 1, 0);
}

static void load_and_store(const Sample *sample) {
    const char *const declaration = text_of("uniform %simage2D t", sample->prefix);
    const VkImage image = image_for(sample, VK_IMAGE_USAGE_STORAGE_BIT, false);
    const Resource resource = STORED(view_for(sample, image));
    give_values(sample);
    run_on_texels(sample, declaration, "if (w[16] == 0) imageStore(t, p, v[i]); else v[i] = imageLoad(t, p)",
                  resource);
    expect_image(sample, image);
    memset(words, 1, 17 * sizeof *words);
    run_on_texels(sample, declaration, "if (w[16] == 0) imageStore(t, p, v[i]); else v[i] = imageLoad(t, p)",
                  resource);
    expect_texels(sample);
}

static void exchange(const Sample *sample, const char *type, const char *place, Resource resource) {
    const char *const suffix = *sample->prefix == 'u' ? "ui" : *sample->prefix ? "i" : "f";
    run_on_texels(
        sample, text_of("layout(r32%s) uniform %s%s t", suffix, sample->prefix, type),
        text_of("v[i].x = imageAtomicExchange(t, %1$s, v[i].y); v[i].y = imageAtomicAdd(t, %1$s, v[i].y + 1);"
                "v[i].w = imageAtomicExchange(t, %1$s, v[i].y)",
                place),
        resource);
    expect_texels(sample);
}

static void exchange_in_image(const Sample *sample) {
    exchange(sample, "image2D", "p",
             (Resource)STORED(view_for(sample, image_for(sample, VK_IMAGE_USAGE_STORAGE_BIT, true))));
}

static Resource texel_buffer(const Sample *sample, VkDescriptorType type, uint8_t **bytes) {
    const size_t size = TEXELS * sample->format.bytes;
    const Buffer buffer = {CREATE(Buffer, .size = size,
                                  type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                                      ? VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT
                                      : VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT),
                           make_memory(4096, NULL)};
    OK(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
    OK(vkMapMemory(device, buffer.memory, 0, size, 0, (void **)bytes));
    memcpy(*bytes, sample->bytes, size);
    return (Resource){
        type, .view = CREATE(BufferView, .buffer = buffer.handle, sample->format.number, 0, VK_WHOLE_SIZE)};
}

static void fetch_from_buffer(const Sample *sample) {
    run_on_texels(sample, text_of("uniform %stextureBuffer t", sample->prefix), "v[i] = texelFetch(t, i)",
                  texel_buffer(sample, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, &(uint8_t *){0}));
    expect_texels(sample);
}

static void load_and_store_in_buffer(const Sample *sample) {
    uint8_t *bytes;
    const Resource resource = texel_buffer(sample, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, &bytes);
    for (uint32_t stores = 0; stores < 2; stores++) {
        words[16] = stores;
        memset(bytes, 0, stores * TEXELS * sample->format.bytes);
        run_on_texels(sample, text_of("uniform %simageBuffer t", sample->prefix),
                      "if (w[16] == 0) v[i] = imageLoad(t, i); else imageStore(t, i, v[i])", resource);
        expect_texels(sample);
        expect_bytes(sample, bytes);
    }
}

static void exchange_in_buffer(const Sample *sample) {
    exchange(sample, "imageBuffer", "i",
             texel_buffer(sample, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, &(uint8_t *){0}));
}

/* ---- The walk ---- */

#define BIT(name) VK_FORMAT_FEATURE_2_##name##_BIT
#define WITHOUT_FORMAT (BIT(STORAGE_READ_WITHOUT_FORMAT) | BIT(STORAGE_WRITE_WITHOUT_FORMAT))

static const struct {
    VkFormatFeatureFlags2 bits;
    void (*use)(const Sample *sample);
    const char *name;
} uses[] = {
#define USE(bits, function) \
    { bits, function, #function }
    USE(BIT(TRANSFER_SRC) | BIT(TRANSFER_DST), copy),
    USE(BIT(HOST_IMAGE_TRANSFER), copy_on_host),
    USE(BIT(SAMPLED_IMAGE), sample_nearest),
    USE(BIT(SAMPLED_IMAGE) | BIT(SAMPLED_IMAGE_FILTER_LINEAR), sample_linearly),
    USE(BIT(SAMPLED_IMAGE) | BIT(SAMPLED_IMAGE_DEPTH_COMPARISON), compare_depths),
    USE(BIT(STORAGE_IMAGE) | WITHOUT_FORMAT, load_and_store),
    USE(BIT(STORAGE_IMAGE_ATOMIC), exchange_in_image),
    USE(BIT(UNIFORM_TEXEL_BUFFER), fetch_from_buffer),
    USE(BIT(STORAGE_TEXEL_BUFFER) | WITHOUT_FORMAT, load_and_store_in_buffer),
    USE(BIT(STORAGE_TEXEL_BUFFER_ATOMIC), exchange_in_buffer),
};

static void use_aspect(const Format *format, VkFormat part, VkImageAspectFlags aspect, VkImageTiling tiling,
                       VkFormatFeatureFlags2 bits) {
    VkFormatFeatureFlags2 used = 0;
    for (uint32_t index = 0; index < LENGTH(uses); index++) {
        if ((bits & uses[index].bits) != uses[index].bits)
            continue;
        set_context(text_of("%s, aspect %u, tiling %d, %s", format->name, aspect, tiling, uses[index].name));
        const Sample sample = make_sample(format, part, aspect, tiling);
        memset(words, 0, 256);
        uses[index].use(&sample);
        used |= uses[index].bits;
    }
    if (is_spry && used != bits)
        FAIL("no test backs the bits %#llx of %s", (unsigned long long)(bits & ~used), format->name);
}

static void use_format(const Format *format, VkImageTiling tiling, VkFormatFeatureFlags2 bits) {
    for (uint32_t plane = 0; plane < 3 && format->planes[plane].format; plane++)
        use_aspect(format, format->planes[plane].format, VK_IMAGE_ASPECT_PLANE_0_BIT << plane, tiling, bits);
    const Channel *const first = format->channels;
    if (first->name == 'D')
        use_aspect(format,
                   first->bits == 16   ? VK_FORMAT_D16_UNORM
                   : first->bits == 24 ? VK_FORMAT_X8_D24_UNORM_PACK32
                                       : VK_FORMAT_D32_SFLOAT,
                   VK_IMAGE_ASPECT_DEPTH_BIT, tiling, bits);
    if (first[0].name == 'S' || first[1].name == 'S')
        use_aspect(format, VK_FORMAT_S8_UINT, VK_IMAGE_ASPECT_STENCIL_BIT, tiling, bits);
    else if (first->name != 'D' && !format->planes[0].format)
        use_aspect(format, format->number, VK_IMAGE_ASPECT_COLOR_BIT, tiling, bits);
}

/* Another driver is tried on what Spry could have, and only to show that the tests are right. */
static VkFormatFeatureFlags2 bits_to_try(const Format *format, VkFormatFeatureFlags2 bits) {
    const Channel *const first = format->channels;
    if (is_spry)
        return bits;
    if (!format->is_core || first->numeric == OTHER_NUMERIC || first->bits == 64 ||
        (format->block > 1 && !is_named(format, "BC")) || (strstr(format->name, "X") && first->name != 'D'))
        return 0;
    if (format->planes[0].format)
        return bits & (BIT(TRANSFER_SRC) | BIT(TRANSFER_DST));
    return bits;
}

static VkFormatProperties3 properties_of(VkFormat number) {
    VkFormatProperties3 wide = {TYPE_OF_FormatProperties3};
    VkFormatProperties2 narrow = {TYPE_OF_FormatProperties2, &wide};
    vkGetPhysicalDeviceFormatProperties2(physical_device, number, &narrow);
    EXPECT_EQUAL(narrow.formatProperties.linearTilingFeatures, wide.linearTilingFeatures & INT32_MAX);
    EXPECT_EQUAL(narrow.formatProperties.optimalTilingFeatures, wide.optimalTilingFeatures & INT32_MAX);
    EXPECT_EQUAL(narrow.formatProperties.bufferFeatures, wide.bufferFeatures & INT32_MAX);
    return wide;
}

TEST(every_bit_of_every_format_is_used,
     "VK_KHR_format_feature_flags2 textureCompressionBC VK_EXT_host_image_copy hostImageCopy "
     "shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
     "VK_EXT_shader_atomic_float shaderImageFloat32Atomics shaderImageFloat32AtomicAdd") {
    static VkFormatProperties3 reported[LENGTH(formats)];
    for (uint32_t index = 0; index < LENGTH(formats); index++)
        if (formats[index].is_core || !is_validating)
            reported[index] = properties_of(formats[index].number);
    /* Vulkan lets only a graphics queue copy into depth and stencil. */
    end_session();
    start_session("Dawn");
    for (uint32_t index = 0; index < LENGTH(formats); index++) {
        const Format *const format = &formats[index];
        set_context(format->name);
        if (is_named(format, "BC"))
            EXPECT(reported[index].optimalTilingFeatures & BIT(SAMPLED_IMAGE_FILTER_LINEAR));
        use_format(format, VK_IMAGE_TILING_OPTIMAL,
                   bits_to_try(format, reported[index].optimalTilingFeatures));
        use_format(format, VK_IMAGE_TILING_OPTIMAL, bits_to_try(format, reported[index].bufferFeatures));
        if (is_spry)
            use_format(format, VK_IMAGE_TILING_LINEAR, reported[index].linearTilingFeatures);
    }
}

TEST(an_image_is_offered_for_the_uses_that_its_format_has, "") {
    only_on_spry();
    static const struct {
        VkImageUsageFlags usage;
        VkFormatFeatureFlags2 bit;
    } needs[] = {{VK_IMAGE_USAGE_TRANSFER_SRC_BIT, BIT(TRANSFER_SRC)},
                 {VK_IMAGE_USAGE_TRANSFER_DST_BIT, BIT(TRANSFER_DST)},
                 {VK_IMAGE_USAGE_SAMPLED_BIT, BIT(SAMPLED_IMAGE)},
                 {VK_IMAGE_USAGE_STORAGE_BIT, BIT(STORAGE_IMAGE)},
                 {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 0},
                 {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, 0}};
    for (const Format *format = formats; format < formats + LENGTH(formats); format++) {
        set_context(format->name);
        for (uint32_t index = 0; format->is_core && index < LENGTH(needs); index++)
            EXPECT_EQUAL(vkGetPhysicalDeviceImageFormatProperties(
                             physical_device, format->number, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL,
                             needs[index].usage, 0, &(VkImageFormatProperties){0}),
                         properties_of(format->number).optimalTilingFeatures & needs[index].bit
                             ? VK_SUCCESS
                             : VK_ERROR_FORMAT_NOT_SUPPORTED);
    }
}
