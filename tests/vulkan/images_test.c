/* Images, views and samplers as Vulkan describes them. tests/images has the arithmetic of sampling. */
#include "harness.h"

#define COLOR VK_IMAGE_ASPECT_COLOR_BIT
#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define WORDS VK_FORMAT_R32_UINT
#define BOTH_USES (VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT)

static VkImageFormatProperties most_of(VkImageType type, VkImageCreateFlags flags) {
    VkImageFormatProperties2 most = {TYPE_OF_ImageFormatProperties2};
    OK(vkGetPhysicalDeviceImageFormatProperties2(
        physical_device,
        INFO(PhysicalDeviceImageFormatInfo2, .format = WORDS, type, .usage = BOTH_USES, flags), &most));
    return most.imageFormatProperties;
}

/* The texels of a level count up, through all its layers. */
static void fill_level(VkImage image, uint32_t level, VkExtent3D extent, uint32_t layers, uint32_t first) {
    const uint32_t count = extent.width * extent.height * extent.depth * layers;
    upload(image, (VkBufferImageCopy){.imageSubresource = {COLOR, level, 0, layers}, .imageExtent = extent},
           make_series(count, first).words, 4 * count);
}

static VkImageView make_row(const float *values, uint32_t count) {
    const VkImage image = IMAGE(.format = VK_FORMAT_R32_SFLOAT, {count});
    upload(image, (VkBufferImageCopy){.imageExtent = {count}}, values, 4 * count);
    return make_view(image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R32_SFLOAT);
}

/* ---- Sizes ---- */

static void reach_last_texel(VkImageType type, VkImageViewType view_type, VkExtent3D extent, uint32_t layers,
                             const char *suffix, const char *place) {
    set_context(suffix);
    const VkImageFormatProperties most = most_of(type, 0);
    EXPECT(extent.width <= most.maxExtent.width && extent.height <= most.maxExtent.height &&
           extent.depth <= most.maxExtent.depth && layers <= most.maxArrayLayers);
    const VkImage image = make_image(
        (VkImageCreateInfo){.imageType = type, WORDS, extent, 1, layers, .usage = BOTH_USES}, NULL);
    fill_level(image, 0, extent, layers, 1);
    const VkImageView view = make_view(image, view_type, WORDS);
    RUN(text_of(
            "layout(binding = 1) uniform usampler%1$s t; layout(binding = 2, r32ui) uniform uimage%1$s s;"
            "void main() { w[0] = texelFetch(t, textureSize(t, 0) - 1, 0).x; w[1] = imageLoad(s, %2$s - 2).x; }",
            suffix, place),
        {SAMPLED(view, CREATE(Sampler)), STORED(view)});
    const uint32_t count = extent.width * extent.height * extent.depth * layers;
    const uint32_t plane = extent.depth * layers > 1 ? extent.width * extent.height : 0;
    EXPECT_WORDS(count, count - 1 - (extent.height > 1 ? extent.width : 0) - plane);
}

TEST(the_longest_sides_are_reached,
     "maxImageDimension1D maxImageDimension2D maxImageDimension3D maxImageArrayLayers") {
    const uint32_t line = limit("maxImageDimension1D", 1 << 16), side = limit("maxImageDimension2D", 1 << 16);
    const uint32_t edge = limit("maxImageDimension3D", 1 << 16),
                   layers = limit("maxImageArrayLayers", 1 << 16);
    const char *const size = "imageSize(s)";
    reach_last_texel(VK_IMAGE_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D, (VkExtent3D){line, 1, 1}, 1, "1D", size);
    reach_last_texel(VK_IMAGE_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D_ARRAY, (VkExtent3D){3, 1, 1}, layers, "1DArray",
                     size);
    reach_last_texel(VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D, (VkExtent3D){side, 3, 1}, 1, "2D", size);
    reach_last_texel(VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D, (VkExtent3D){3, side, 1}, 1, "2D", size);
    reach_last_texel(VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY, (VkExtent3D){3, 2, 1}, layers, "2DArray",
                     size);
    reach_last_texel(VK_IMAGE_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D, (VkExtent3D){edge, 2, 3}, 1, "3D", size);
    reach_last_texel(VK_IMAGE_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D, (VkExtent3D){2, edge, 3}, 1, "3D", size);
    reach_last_texel(VK_IMAGE_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D, (VkExtent3D){2, 3, edge}, 1, "3D", size);
}

/* Of a gigabyte and a half, one page is touched. */
TEST(the_largest_cube_is_reached, "maxImageDimensionCube") {
    const uint32_t side = limit("maxImageDimensionCube", is_spry ? 1 << 14 : 1 << 10);
    const VkImage image = make_image((VkImageCreateInfo){.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                                                         VK_IMAGE_TYPE_2D,
                                                         VK_FORMAT_R8_UINT,
                                                         {side, side},
                                                         1,
                                                         6},
                                     NULL);
    upload(image,
           (VkBufferImageCopy){
               .imageSubresource.baseArrayLayer = 5, .imageOffset = {(int)side - 2, (int)side - 2}, {2, 2}},
           "\1\2\3\4", 4);
    put_float(1, 1.0F / (float)side - 1);
    RUN("layout(binding = 1) uniform usamplerCube t; void main() { w[0] = texture(t, vec3(vec2(uintBitsToFloat(w[1])), -1)).x; }",
        {SAMPLED(make_view(image, VK_IMAGE_VIEW_TYPE_CUBE, VK_FORMAT_R8_UINT), CREATE(Sampler))});
    EXPECT_WORDS(4);
}

TEST(the_longest_texel_buffer_starts_at_the_least_alignment,
     "maxTexelBufferElements minTexelBufferOffsetAlignment VK_EXT_texel_buffer_alignment "
     "storageTexelBufferOffsetAlignmentBytes uniformTexelBufferOffsetAlignmentBytes") {
    const uint32_t count = limit("maxTexelBufferElements", 1 << 27),
                   offset = limit("minTexelBufferOffsetAlignment", 256);
    EXPECT_EQUAL(number("storageTexelBufferOffsetAlignmentBytes"), offset);
    EXPECT_EQUAL(number("uniformTexelBufferOffsetAlignmentBytes"), offset);
    const Buffer buffer = make_buffer(offset + 4 * count);
    uint32_t *const last = buffer.words + offset / 4 + count - 1;
    *last = 6;
    const VkBufferView view = CREATE(BufferView, .buffer = buffer.handle, WORDS, offset, VK_WHOLE_SIZE);
    RUN("layout(binding = 1) uniform utextureBuffer t; layout(binding = 2, r32ui) uniform uimageBuffer s;"
        "void main() { w[0] = textureSize(t); w[1] = texelFetch(t, imageSize(s) - 1).x; imageStore(s, imageSize(s) - 2, uvec4(7)); }",
        {{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, .view = view},
         {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, .view = view}});
    EXPECT_WORDS(count, 6);
    EXPECT_EQUAL(last[-1], 7);
}

TEST(an_image_has_one_sample,
     "sampledImageColorSampleCounts sampledImageIntegerSampleCounts sampledImageDepthSampleCounts "
     "sampledImageStencilSampleCounts storageImageSampleCounts") {
    only_on_spry();
    const char *const names[] = {"sampledImageColor", "sampledImageInteger", "sampledImageDepth",
                                 "sampledImageStencil", "storageImage"};
    const VkFormat formats[] = {VK_FORMAT_R8_UNORM, WORDS, VK_FORMAT_D16_UNORM, VK_FORMAT_S8_UINT, WORDS};
    for (uint32_t index = 0; index < LENGTH(names); index++) {
        VkImageFormatProperties most;
        OK(vkGetPhysicalDeviceImageFormatProperties(
            physical_device, formats[index], VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL,
            index < 4 ? VK_IMAGE_USAGE_SAMPLED_BIT : VK_IMAGE_USAGE_STORAGE_BIT, 0, &most));
        EXPECT_EQUAL(most.sampleCounts, VK_SAMPLE_COUNT_1_BIT);
        EXPECT_EQUAL(number(text_of("%sSampleCounts", names[index])), VK_SAMPLE_COUNT_1_BIT);
    }
}

/* ---- Memory ---- */

TEST(the_host_finds_a_linear_images_texels, "maintenance4 VK_KHR_bind_memory2 bufferImageGranularity") {
    const VkImageCreateInfo *const info =
        INFO(ImageCreateInfo, .imageType = VK_IMAGE_TYPE_2D, WORDS, {5, 3, 1}, 1, 1, VK_SAMPLE_COUNT_1_BIT,
             VK_IMAGE_TILING_LINEAR, VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
             .initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED);
    VkImage image;
    OK(vkCreateImage(device, info, allocator, &image));
    destroy_later((Destroyer *)vkDestroyImage, image);
    VkMemoryRequirements2 needs = {TYPE_OF_MemoryRequirements2}, foretold = needs;
    vkGetImageMemoryRequirements2(device, INFO(ImageMemoryRequirementsInfo2, .image = image), &needs);
    vkGetDeviceImageMemoryRequirements(device, INFO(DeviceImageMemoryRequirements, .pCreateInfo = info),
                                       &foretold);
    EXPECT_EQUAL(foretold.memoryRequirements.size, needs.memoryRequirements.size);

    /* An image of the other tiling follows it as closely as it may. */
    const VkImage next = CREATE(Image, .imageType = VK_IMAGE_TYPE_2D, WORDS, {1, 1, 1}, 1, 1,
                                VK_SAMPLE_COUNT_1_BIT, .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    const VkDeviceSize start = needs.memoryRequirements.alignment, granule = number("bufferImageGranularity");
    const VkDeviceSize step = start > granule ? start : granule;
    const VkDeviceSize end = (start + needs.memoryRequirements.size + step - 1) / step * step;
    const VkDeviceMemory memory = make_memory(end + 4096, NULL);
    OK(vkBindImageMemory2(device, 2,
                          (VkBindImageMemoryInfo[]){*INFO(BindImageMemoryInfo, .image = image, memory, start),
                                                    *INFO(BindImageMemoryInfo, .image = next, memory, end)}));
    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(device, image, &(VkImageSubresource){COLOR}, &layout);
    EXPECT(layout.offset + layout.size <= needs.memoryRequirements.size &&
           layout.size >= 2 * layout.rowPitch + 20);
    uint32_t *texels;
    OK(vkMapMemory(device, memory, start + layout.offset, layout.size, 0, (void **)&texels));
    for (uint32_t index = 0; index < 15; index++)
        texels[index / 5 * layout.rowPitch / 4 + index % 5] = index;
    const VkImageMemoryBarrier barriers[] = {
        *INFO(ImageMemoryBarrier, .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
              VK_IMAGE_LAYOUT_PREINITIALIZED, GENERAL, .image = image, whole_image),
        *INFO(ImageMemoryBarrier, .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .newLayout = GENERAL,
              .image = next, whole_image)};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                         NULL, 2, barriers);
    vkCmdClearColorImage(commands, next, GENERAL, &(VkClearColorValue){.uint32 = {99}}, 1, &whole_image);
    EXPECT_WORDS_AT(download(image, (VkBufferImageCopy){.imageExtent = {5, 3}}, 60), 0, 1, 2, 3, 4, 5, 6, 7,
                    8, 9, 10, 11, 12, 13, 14);
}

/* ---- Copies and clears ---- */

TEST(boxes_are_copied_with_their_pitches,
     "VK_KHR_copy_commands2 optimalBufferCopyOffsetAlignment optimalBufferCopyRowPitchAlignment") {
    EXPECT(number("optimalBufferCopyOffsetAlignment") * number("optimalBufferCopyRowPitchAlignment") == 1 ||
           !is_spry);
    const VkImage image = IMAGE(.format = WORDS, {8, 6}, 2, 3);
    const Buffer source = make_series(100, 0);
    vkCmdClearColorImage(commands, image, GENERAL, &(VkClearColorValue){.uint32 = {900}}, 1, &whole_image);
    barrier(commands);
    vkCmdCopyBufferToImage2(
        commands,
        INFO(CopyBufferToImageInfo2, .srcBuffer = source.handle, image, GENERAL, 1,
             INFO(BufferImageCopy2, .bufferOffset = 4, 5, 3, {COLOR, 1, 1, 2}, {1, 1, 0}, {2, 2, 1})));
    barrier(commands);
    vkCmdCopyImageToBuffer2(
        commands,
        INFO(CopyImageToBufferInfo2, .srcImage = image, GENERAL, output.handle, 1,
             INFO(BufferImageCopy2, .bufferOffset = 8, 3, 0, {COLOR, 1, 1, 2}, {2, 1, 0}, {2, 2, 1})));
    finish();
    EXPECT_WORDS(0, 0, 2, 900, 0, 7, 900, 0, 17, 900, 0, 22, 900, 0);
}

TEST(the_host_copies_in_each_layout_that_is_listed,
     "VK_EXT_host_image_copy hostImageCopy copySrcLayoutCount copyDstLayoutCount optimalTilingLayoutUUID "
     "identicalMemoryTypeRequirements synchronization2") {
    need("identicalMemoryTypeRequirements");
    EXPECT(memcmp(property("optimalTilingLayoutUUID"), zeros_of(VK_UUID_SIZE), VK_UUID_SIZE) != 0);
    VkImageLayout sources[64], targets[64];
    VkPhysicalDeviceHostImageCopyProperties listed = {TYPE_OF_PhysicalDeviceHostImageCopyProperties,
                                                      NULL,
                                                      limit("copySrcLayoutCount", 64),
                                                      sources,
                                                      limit("copyDstLayoutCount", 64),
                                                      targets};
    vkGetPhysicalDeviceProperties2(physical_device, INFO(PhysicalDeviceProperties2, &listed));
    EXPECT(listed.copySrcLayoutCount == listed.copyDstLayoutCount &&
           !memcmp(sources, targets, listed.copySrcLayoutCount * sizeof *sources));
    const uint32_t *const given = make_series(64, 0).words;
    for (uint32_t index = 0; index < listed.copySrcLayoutCount; index++) {
        const VkImageLayout layout = sources[index];
        if (!is_spry && layout != GENERAL && layout != VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL)
            continue;

        const VkImageSubresourceLayers part = {COLOR, 1, 1, 2};
        const VkImage image = IMAGE(.format = WORDS, {6, 4}, 2, 3,
                                    .usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
        finish();
        OK(COMMAND(vkTransitionImageLayoutEXT)(
            device, 1, INFO(HostImageLayoutTransitionInfo, .image = image, GENERAL, layout, whole_image)));
        OK(COMMAND(vkCopyMemoryToImageEXT)(
            device, INFO(CopyMemoryToImageInfo, .dstImage = image, layout, 1,
                         INFO(MemoryToImageCopy, .pHostPointer = given, 5, 3, part, {0}, {3, 2, 1}))));

        memset(words, 0, 64);
        OK(COMMAND(vkCopyImageToMemoryEXT)(
            device, INFO(CopyImageToMemoryInfo, .srcImage = image, layout, 1,
                         INFO(ImageToMemoryCopy, .pHostPointer = words, 3, 0, part, {1, 1, 0}, {2, 1, 1}))));
        EXPECT_WORDS(6, 7, 0, 21, 22, 0);
    }
}

TEST(the_host_copies_a_level_as_it_lies, "VK_EXT_host_image_copy hostImageCopy") {
    const VkImage source = IMAGE(.format = WORDS, {6, 4}, 2, .usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT);
    const VkImage target = IMAGE(.format = WORDS, {6, 4}, 2, .usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT);
    const VkImageSubresourceLayers level = {COLOR, 1, 0, 1};
    fill_level(source, 1, (VkExtent3D){3, 2, 1}, 1, 10);
    finish();
    VkSubresourceHostMemcpySize size = {TYPE_OF_SubresourceHostMemcpySize};
    COMMAND(vkGetImageSubresourceLayout2EXT)
    (device, source, INFO(ImageSubresource2, .imageSubresource = {COLOR, 1}),
     INFO(SubresourceLayout2, &size));
    void *const raw = zeros_of(size.size);
    OK(COMMAND(vkCopyImageToMemoryEXT)(
        device,
        INFO(CopyImageToMemoryInfo, .flags = VK_HOST_IMAGE_COPY_MEMCPY_BIT, source, GENERAL, 1,
             INFO(ImageToMemoryCopy, .pHostPointer = raw, .imageSubresource = level, {0}, {3, 2, 1}))));
    OK(COMMAND(vkCopyMemoryToImageEXT)(
        device,
        INFO(CopyMemoryToImageInfo, .flags = VK_HOST_IMAGE_COPY_MEMCPY_BIT, target, GENERAL, 1,
             INFO(MemoryToImageCopy, .pHostPointer = raw, .imageSubresource = level, {0}, {3, 2, 1}))));
    EXPECT_WORDS_AT(
        download(target, (VkBufferImageCopy){.imageSubresource = level, .imageExtent = {3, 2}}, 24), 10, 11,
        12, 13, 14, 15);
}

TEST(layers_and_slices_are_copied_into_each_other, "VK_KHR_maintenance1") {
    const VkImage layers = IMAGE(.format = WORDS, {2, 1}, 1, 4);
    const VkImage slices = make_image(
        (VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_3D, VK_FORMAT_R8G8B8A8_UNORM, {2, 2, 3}}, NULL);
    fill_level(layers, 0, (VkExtent3D){2, 1, 1}, 4, 0);
    fill_level(slices, 0, (VkExtent3D){2, 2, 3}, 1, 100);
    vkCmdCopyImage(commands, layers, GENERAL, slices, GENERAL, 1,
                   &(VkImageCopy){{COLOR, 0, 2, 2}, {1, 0, 0}, {COLOR, 0, 0, 1}, {0, 1, 1}, {1, 1, 2}});
    barrier(commands);
    vkCmdCopyImage2(commands, INFO(CopyImageInfo2, .srcImage = slices, GENERAL, layers, GENERAL, 1,
                                   INFO(ImageCopy2, .srcSubresource = {COLOR, 0, 0, 1}, {0, 1, 0},
                                        {COLOR, 0, 1, 3}, {0}, {2, 1, 3})));
    EXPECT_WORDS_AT(
        download(layers, (VkBufferImageCopy){.imageSubresource.layerCount = 4, .imageExtent = {2}}, 32), 0, 1,
        102, 103, 5, 107, 7, 111);
}

TEST(blocks_are_copied_as_texels, "textureCompressionBC") {
    const VkImage texels = IMAGE(.format = VK_FORMAT_R32G32_UINT, {3, 1}),
                  blocks = IMAGE(.format = VK_FORMAT_BC1_RGB_UNORM_BLOCK, {20, 6}, 2);
    upload(texels, (VkBufferImageCopy){.imageExtent = {3}}, make_series(6, 1).words, 24);
    upload(blocks, (VkBufferImageCopy){.imageSubresource.mipLevel = 1, .imageExtent = {10, 3}},
           make_series(6, 11).words, 24);
    vkCmdCopyImage(commands, blocks, GENERAL, texels, GENERAL, 1,
                   &(VkImageCopy){{COLOR, 1, 0, 1}, {4, 0, 0}, {COLOR, 0, 0, 1}, {0}, {6, 3, 1}});
    EXPECT_WORDS_AT(download(texels, (VkBufferImageCopy){.imageExtent = {3}}, 24), 13, 14, 15, 16, 5, 6);
}

TEST(a_clear_keeps_to_its_ranges, "") {
    const VkImage image = IMAGE(.format = WORDS, {4, 1}, 3, 3);
    for (uint32_t level = 0; level < 3; level++)
        fill_level(image, level, (VkExtent3D){4 >> level, 1, 1}, 3, 0);
    const VkImageSubresourceRange ranges[] = {{COLOR, 1, VK_REMAINING_MIP_LEVELS, 1, 1},
                                              {COLOR, 2, 1, 2, VK_REMAINING_ARRAY_LAYERS}};
    vkCmdClearColorImage(commands, image, GENERAL, &(VkClearColorValue){.uint32 = {77}}, 2, ranges);
    EXPECT_WORDS_AT(
        download(image, (VkBufferImageCopy){.imageSubresource = {COLOR, 0, 2, 1}, .imageExtent = {4}}, 16), 8,
        9, 10, 11);
    EXPECT_WORDS_AT(
        download(image, (VkBufferImageCopy){.imageSubresource = {COLOR, 1, 0, 3}, .imageExtent = {2}}, 24), 0,
        1, 77, 77, 4, 5);
    EXPECT_WORDS_AT(download(image, (VkBufferImageCopy){.imageSubresource = {COLOR, 2, 0, 3}}, 12), 0, 77,
                    77);
}

/* ---- Views ---- */

TEST(a_view_starts_at_its_level_and_layer, "imageCubeArray") {
    const VkImage image = make_image((VkImageCreateInfo){.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                                                         VK_IMAGE_TYPE_2D,
                                                         WORDS,
                                                         {4, 4},
                                                         3,
                                                         14,
                                                         .usage = BOTH_USES},
                                     NULL);
    for (uint32_t level = 0; level < 3; level++)
        fill_level(image, level, (VkExtent3D){4 >> level, 4 >> level, 1}, 14, 1000 * level);
    const VkSampler sampler = CREATE(Sampler, .maxLod = VK_LOD_CLAMP_NONE);
    const VkImageView layers =
        CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_2D_ARRAY, WORDS,
               .subresourceRange = {COLOR, 1, VK_REMAINING_MIP_LEVELS, 3, VK_REMAINING_ARRAY_LAYERS});
    const VkImageView cubes = CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, WORDS,
                                     .subresourceRange = {COLOR, 2, 1, 1, 12});
    RUN("layout(binding = 1) uniform usampler2DArray t; layout(binding = 2) uniform usamplerCubeArray c;"
        "layout(binding = 3, r32ui) uniform uimageCubeArray s;"
        "void main() {"
        "    w[0] = textureSize(t, 0).x; w[1] = textureSize(t, 0).z; w[2] = textureQueryLevels(t);"
        "    w[3] = texelFetch(t, ivec3(1, 1, 2), 0).x; w[4] = textureLod(t, vec3(0, 0, 99), 9).x;"
        "    w[5] = texture(c, vec4(0, -1, 0, 1)).x; w[6] = imageLoad(s, ivec3(0, 0, 7)).x; w[7] = textureSize(c, 0).z;"
        "}",
        {SAMPLED(layers, sampler), SAMPLED(cubes, sampler), STORED(cubes)});
    EXPECT_WORDS(2, 11, 2, 1023, 2013, 2010, 2008, 2);
}

TEST(a_view_has_its_own_format_and_swizzle,
     "VK_KHR_image_format_list VK_KHR_maintenance2 shaderStorageImageExtendedFormats") {
    const VkFormat formats[] = {VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R16G16_UINT, VK_FORMAT_R8G8B8A8_UINT};
    const VkImage image = make_image(
        (VkImageCreateInfo){.pNext = INFO(ImageFormatListCreateInfo, .viewFormatCount = 3, formats),
                            VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT,
                            VK_IMAGE_TYPE_2D,
                            formats[0],
                            .usage = BOTH_USES},
        NULL);
    RUN("layout(binding = 1, rg16ui) uniform uimage2D s; void main() { imageStore(s, ivec2(0), uvec4(0x0605, 0x0807, 0, 0)); }",
        {STORED(make_view(image, VK_IMAGE_VIEW_TYPE_2D, formats[1]))});
    const VkImageView swizzled =
        CREATE(ImageView, INFO(ImageViewUsageCreateInfo, .usage = VK_IMAGE_USAGE_SAMPLED_BIT), .image = image,
               VK_IMAGE_VIEW_TYPE_2D, formats[2],
               {VK_COMPONENT_SWIZZLE_A, VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_IDENTITY,
                VK_COMPONENT_SWIZZLE_ZERO},
               whole_image);
    RUN("layout(binding = 1) uniform usampler2D t; void main() { for (int i = 0; i < 4; i++) w[i] = texture(t, vec2(0))[i]; }",
        {SAMPLED(swizzled, CREATE(Sampler))});
    EXPECT_WORDS(8, 1, 7, 0);
}

TEST(each_plane_has_a_view, "shaderStorageImageExtendedFormats") {
    const VkImage image = make_image(
        (VkImageCreateInfo){.flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT,
                            VK_IMAGE_TYPE_2D,
                            VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM,
                            {4, 2},
                            .usage = BOTH_USES},
        NULL);
    VkImageView views[3];
    for (uint32_t plane = 0; plane < 3; plane++)
        views[plane] = CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R8_UINT,
                              .subresourceRange = {VK_IMAGE_ASPECT_PLANE_0_BIT << plane, 0, 1, 0, 1});
    upload(image,
           (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_PLANE_0_BIT}, .imageExtent = {4, 2}},
           "abcdefgh", 8);
    upload(image, (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_PLANE_1_BIT}, .imageExtent = {2}},
           "\1\2", 2);
    const VkSampler sampler = CREATE(Sampler);
    RUN("layout(binding = 1) uniform usampler2D y; layout(binding = 2) uniform usampler2D u;"
        "layout(binding = 3, r8ui) uniform uimage2D v; layout(local_size_x = 2) in;"
        "void main() {"
        "    ivec2 p = ivec2(gl_LocalInvocationID); w[0] = imageSize(v).x; w[1] = imageSize(v).y;"
        "    imageStore(v, p, texelFetch(y, 2 * p + 1, 0) + texelFetch(u, p, 0));"
        "}",
        {SAMPLED(views[0], sampler), SAMPLED(views[1], sampler), STORED(views[2])});
    EXPECT_WORDS(2, 1);
    EXPECT(memcmp(download(image,
                           (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_PLANE_2_BIT},
                                               .imageExtent = {2}},
                           2),
                  "gj", 2) == 0);
}

TEST(access_outside_an_image_gives_zeros, "robustImageAccess VK_EXT_image_robustness") {
    const VkImage image = IMAGE(.format = WORDS, {2, 2}, 1, 3, .usage = BOTH_USES);
    fill_level(image, 0, (VkExtent3D){2, 2, 1}, 3, 1);
    const VkImageView middle = CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_2D_ARRAY, WORDS,
                                      .subresourceRange = {COLOR, 0, 1, 1, 1});
    const int32_t places[] = {2, 0, 0, -1, 1, 0, 0, 2, 0, 0, 0, 1, 1, 1, -1, INT32_MAX, INT32_MIN, 0};
    memcpy(words + 8, places, sizeof places);
    RUN("layout(binding = 1) uniform usampler2DArray t; layout(binding = 2, r32ui) uniform uimage2DArray s; layout(local_size_x = 6) in;"
        "void main() {"
        "    uint i = gl_LocalInvocationIndex; ivec3 p = ivec3(w[8 + 3 * i], w[9 + 3 * i], w[10 + 3 * i]);"
        "    w[i] = 1 + texelFetch(t, p, 0).x + imageLoad(s, p).x; imageStore(s, p, uvec4(99)); imageAtomicAdd(s, p, 99u);"
        "}",
        {SAMPLED(middle, CREATE(Sampler)), STORED(middle)});
    EXPECT_WORDS(1, 1, 1, 1, 1, 1);
    EXPECT_WORDS_AT(
        download(image, (VkBufferImageCopy){.imageSubresource.layerCount = 3, .imageExtent = {2, 2}}, 48), 1,
        2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
}

/* ---- Samplers ---- */

static const char at_given_places[] =
    "layout(binding = 1) uniform sampler2D t; layout(local_size_x_id = 0, local_size_x = 8) in;"
    "void main() {"
    "    uint i = gl_GlobalInvocationID.x;"
    "    w[i] = floatBitsToUint(textureLod(t, vec2(uintBitsToFloat(w[i]), 0.5), uintBitsToFloat(w[4096 + i])).x);"
    "}";

TEST(each_addressing_mode_is_followed, "samplerMirrorClampToEdge VK_KHR_sampler_mirror_clamp_to_edge") {
    static const float wanted[][8] = {{3, 4, 2, 3, 4, 2, 3, 4},
                                      {3, 2, 2, 3, 4, 4, 3, 2},
                                      {2, 2, 2, 3, 4, 4, 4, 4},
                                      {1, 1, 2, 3, 4, 1, 1, 1},
                                      {3, 2, 2, 3, 4, 4, 4, 4}};
    const VkImageView row = make_row((float[]){2, 3, 4}, 3);
    for (uint32_t mode = 0; mode < LENGTH(wanted); mode++) {
        for (uint32_t index = 0; index < 8; index++)
            put_float(index, ((float)index - 1.5F) / 3);
        RUN(at_given_places, {SAMPLED(row, CREATE(Sampler, .addressModeU = mode,
                                                  .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE))});
        for (uint32_t index = 0; index < 8; index++)
            EXPECT_NEAR(float_at(index), wanted[mode][index], 0);
    }
    put_float(0, 2.5F);
    const VkSamplerAddressMode edge = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    RUN(at_given_places,
        {SAMPLED(row, CREATE(Sampler, .addressModeU = edge, edge, .unnormalizedCoordinates = true))});
    EXPECT_NEAR(float_at(0), 4, 0);
}

/* Level N is N all over. */
static VkImageView make_levels(uint32_t count) {
    const VkImage image = IMAGE(.format = VK_FORMAT_R32_SFLOAT, {1U << (count - 1)}, count);
    for (uint32_t level = 0; level < count; level++)
        vkCmdClearColorImage(commands, image, GENERAL, &(VkClearColorValue){{(float)level}}, 1,
                             &(VkImageSubresourceRange){COLOR, level, 1, 0, 1});
    barrier(commands);
    return make_view(image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R32_SFLOAT);
}

TEST(filters_have_the_steps_that_are_promised, "subTexelPrecisionBits mipmapPrecisionBits") {
    const VkSampler linear = CREATE(Sampler, .magFilter = VK_FILTER_LINEAR, VK_FILTER_LINEAR,
                                    VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = 1);
    const VkImageView views[] = {make_row((float[]){0, 1}, 2), make_levels(2)};
    const uint32_t bits[] = {limit("subTexelPrecisionBits", 12), limit("mipmapPrecisionBits", 12)};
    for (uint32_t round = 0; round < 2; round++) {
        const uint32_t steps = 1U << bits[round];
        for (uint32_t step = 0; step < steps; step++) {
            put_float(step, 0.25F + (float)step / (float)steps / 2);
            put_float(4096 + step, (float)(round * step) / (float)steps);
        }
        BIND(at_given_places, {SAMPLED(views[round], linear)});
        vkCmdDispatch(commands, steps / 8, 1, 1);
        finish();
        for (uint32_t step = 0; step < steps; step++)
            EXPECT_NEAR(float_at(step), (double)step / steps, 0.5 / steps);
    }
}

TEST(the_level_is_biased_and_clamped, "maxSamplerLodBias maxSamplerAnisotropy") {
    EXPECT(*(const float *)property("maxSamplerAnisotropy") == 1 || !is_spry);
    const float most = *(const float *)property("maxSamplerLodBias");
    const VkImageView levels = make_levels(most_of(VK_IMAGE_TYPE_2D, 0).maxMipLevels);
    const float last = (float)most_of(VK_IMAGE_TYPE_2D, 0).maxMipLevels - 1;
    for (int sign = -1; sign <= 1; sign += 2) {
        const float bias = (float)sign * most, asked[] = {0, 3, 40};
        for (uint32_t index = 0; index < LENGTH(asked); index++)
            put_float(4096 + index, asked[index] - bias);
        RUN(at_given_places, {SAMPLED(levels, CREATE(Sampler, .mipLodBias = bias, .minLod = 1,
                                                     sign < 0 ? 5 : VK_LOD_CLAMP_NONE))});
        EXPECT(float_at(0) == 1 && float_at(1) == 3 && float_at(2) == (sign < 0 ? 5 : last));
    }
}

TEST(the_farthest_offsets_are_taken,
     "minTexelOffset maxTexelOffset minTexelGatherOffset maxTexelGatherOffset shaderImageGatherExtended") {
    /* glslang takes no others. */
    const int32_t least = -8, most = (int32_t)limit("maxTexelOffset", 7);
    EXPECT((int32_t)number("minTexelOffset") == least || !is_spry);
    const int32_t least_gathered = (int32_t)number("minTexelGatherOffset"),
                  most_gathered = (int32_t)number("maxTexelGatherOffset");
    const VkImage image = IMAGE(.format = WORDS, {100, 100});
    fill_level(image, 0, (VkExtent3D){100, 100, 1}, 1, 0);
    words[2] = (uint32_t)least_gathered, words[3] = (uint32_t)most_gathered;
    RUN(text_of(
            " layout(binding = 1) uniform usampler2D t;"
            "void main() {"
            "    w[0] = textureLodOffset(t, vec2(0.505), 0, ivec2(%1$d, %2$d)).x; w[1] = texelFetchOffset(t, ivec2(50), 0, ivec2(%2$d, %1$d)).x;"
            "    uvec4 four = textureGatherOffset(t, vec2(0.51), ivec2(w[2], w[3])); for (int i = 0; i < 4; i++) w[2 + i] = four[i];"
            "}",
            least, most),
        {SAMPLED(make_view(image, VK_IMAGE_VIEW_TYPE_2D, WORDS), CREATE(Sampler))});
    const uint32_t corner = 5050 + least_gathered + 100 * most_gathered;
    EXPECT_WORDS(5050 + least + 100 * most, 5050 + most + 100 * least, corner + 100, corner + 101, corner + 1,
                 corner);
}

TEST(the_most_samplers_exist_at_once, "maxSamplerAllocationCount") {
    for (uint32_t left = limit("maxSamplerAllocationCount", 1 << 15); left > 1; left--)
        CREATE(Sampler);
    put_float(0, 7);
    RUN(at_given_places, {SAMPLED(make_row((float[]){1, 2}, 2),
                                  CREATE(Sampler, .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE))});
    EXPECT_NEAR(float_at(0), 2, 0);
}
