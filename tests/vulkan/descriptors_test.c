/* Descriptor sets, every way to fill and bind them, and push constants. */
#include <stddef.h>

#include "harness.h"

#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define STORAGE_BUFFER VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define UNIFORM_BUFFER VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
#define INLINE_BLOCK VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK

enum { MOST_TRIED = 1024, SLICE = 64 /* bytes, at which any buffer may be bound */ };

static VkDescriptorBufferInfo slice_of(Buffer buffer, uint32_t index) {
    return (VkDescriptorBufferInfo){buffer.handle, SLICE * index, SLICE};
}

/* Slice N starts with N + 1. */
static Buffer make_slices(uint32_t count) {
    const Buffer buffer = make_buffer(count * SLICE);
    for (uint32_t index = 0; index < count; index++)
        buffer.words[index * SLICE / 4] = index + 1;
    return buffer;
}

static void bind_pipeline(const char *source, VkPipelineLayout layout) {
    vkCmdBindPipeline(commands, COMPUTE, make_pipeline(pipeline_info(source, layout)));
}

/* Binds `set` as set 1, and the output as set 0. Returns the pipeline's layout. */
static VkPipelineLayout bind_second_set(const char *source, VkDescriptorSetLayout second,
                                        VkDescriptorSet set) {
    const VkDescriptorSetLayout layouts[] = {SET_LAYOUT(0, {0, STORAGE_BUFFER}), second};
    const VkDescriptorSet sets[] = {make_set(layouts[0], 1), set};
    write_set(sets[0], 0, 0, (Resource)STORAGE(output));
    const VkPipelineLayout layout = make_layout(layouts, 2, 0);
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, set ? 2 : 1, sets, 0, NULL);
    bind_pipeline(source, layout);
    return layout;
}

/* ---- A set with each kind of descriptor ---- */

static const char each_kind[] =
    "layout(set = 1, binding = 0) uniform sampler lone;"
    "layout(set = 1, binding = 1) uniform usampler2D combined;"
    "layout(set = 1, binding = 2) uniform utexture2D sampled;"
    "layout(set = 1, binding = 3, r32ui) uniform uimage2D stored;"
    "layout(set = 1, binding = 4) uniform utextureBuffer fetched;"
    "layout(set = 1, binding = 5, r32ui) uniform uimageBuffer texels;"
    "layout(set = 1, binding = 6) uniform U { uint u; };"
    "layout(set = 1, binding = 7) buffer S { uint s; };"
    "void main() {"
    "    w[0] = texture(usampler2D(sampled, lone), vec2(1.25, 0)).x;"
    "    w[1] = texture(combined, vec2(1.25, 0)).x;"
    "    w[2] = imageLoad(stored, ivec2(1, 0)).x;"
    "    w[3] = texelFetch(fetched, 0).x; w[4] = imageLoad(texels, 0).x; w[5] = u; w[6] = s;"
    "}";

enum { KINDS = 8 }; /* Each is at the binding that has its type's number. */

typedef struct {
    Resource resources[KINDS];
    VkSampler clamping;
} EachKind;

static EachKind make_each_kind(void) {
    const VkImage image = IMAGE(.format = VK_FORMAT_R32_UINT, {2},
                                .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT);
    upload(image, (VkBufferImageCopy){.imageExtent = {2}}, (uint32_t[]){10, 20}, 8);
    const VkDescriptorImageInfo repeated = {CREATE(Sampler),
                                            make_view(image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R32_UINT),
                                            VK_IMAGE_LAYOUT_GENERAL};
    const Buffer buffer = make_slices(KINDS);
    EachKind each = {.clamping = CREATE(Sampler, .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE)};
    for (uint32_t kind = 0; kind < KINDS; kind++)
        each.resources[kind] =
            (Resource){kind, slice_of(buffer, kind), repeated,
                       CREATE(BufferView, .buffer = buffer.handle, VK_FORMAT_R32_UINT, SLICE * kind, SLICE)};
    return each;
}

static VkDescriptorSetLayout layout_for_each_kind(VkDescriptorSetLayoutCreateFlags flags,
                                                  const VkSampler *immutable) {
    VkDescriptorSetLayoutBinding bindings[KINDS];
    for (uint32_t kind = 0; kind < KINDS; kind++)
        bindings[KINDS - 1 - kind] =
            (VkDescriptorSetLayoutBinding){kind, kind, .pImmutableSamplers = immutable};
    return make_set_layout(bindings, KINDS, flags);
}

static VkDescriptorUpdateTemplate template_for_each_kind(VkDescriptorSetLayout set, VkPipelineLayout pushed) {
    VkDescriptorUpdateTemplateEntry entries[KINDS];
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        const size_t field = kind >= UNIFORM_BUFFER                            ? offsetof(Resource, buffer)
                             : kind >= VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ? offsetof(Resource, view)
                                                                               : offsetof(Resource, image);
        entries[kind] = (VkDescriptorUpdateTemplateEntry){kind, 0, 1, kind, kind * sizeof(Resource) + field};
    }
    return CREATE(DescriptorUpdateTemplate, .descriptorUpdateEntryCount = KINDS, entries,
                  pushed ? VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS
                         : VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET,
                  set, COMPUTE, pushed, 1);
}

static void expect_each_kind(bool is_clamped) {
    memset(words, 0, SLICE);
    run_bound();
    EXPECT_WORDS(is_clamped ? 20 : 10, is_clamped ? 20 : 10, 20, 5, 6, 7, 8);
}

TEST(each_kind_is_written_and_copied, "") {
    const EachKind each = make_each_kind();
    for (uint32_t is_immutable = 0; is_immutable < 2; is_immutable++) {
        const VkDescriptorSetLayout layout = layout_for_each_kind(0, is_immutable ? &each.clamping : NULL);
        const VkDescriptorSet set = make_set(layout, 1), copy = make_set(layout, 1);
        for (uint32_t kind = is_immutable; kind < KINDS; kind++) {
            const VkWriteDescriptorSet write = write_of(set, kind, 0, &each.resources[kind]);
            vkUpdateDescriptorSets(device, 1, &write, 1,
                                   INFO(CopyDescriptorSet, .srcSet = set, kind, 0, copy, kind, 0, 1));
        }
        bind_second_set(each_kind, layout, set);
        expect_each_kind(is_immutable);
        bind_second_set(each_kind, layout, copy);
        expect_each_kind(is_immutable);
    }
}

TEST(each_kind_goes_through_a_template, "VK_KHR_descriptor_update_template") {
    const EachKind each = make_each_kind();
    const VkDescriptorSetLayout layout = layout_for_each_kind(0, NULL);
    const VkDescriptorSet set = make_set(layout, 1);
    COMMAND(vkUpdateDescriptorSetWithTemplateKHR)
    (device, set, template_for_each_kind(layout, NULL), each.resources);
    bind_second_set(each_kind, layout, set);
    expect_each_kind(false);
}

TEST(each_kind_is_pushed, "VK_KHR_push_descriptor") {
    const EachKind each = make_each_kind();
    VkWriteDescriptorSet writes[KINDS];
    for (uint32_t kind = 0; kind < KINDS; kind++)
        writes[kind] = write_of(NULL, kind, 0, &each.resources[kind]);
    const VkDescriptorSetLayoutCreateFlags flag = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT;
    VkPipelineLayout layout = bind_second_set(each_kind, layout_for_each_kind(flag, &each.clamping), NULL);
    COMMAND(vkCmdPushDescriptorSetKHR)(commands, COMPUTE, layout, 1, KINDS, writes);
    expect_each_kind(true);
    layout = bind_second_set(each_kind, layout_for_each_kind(flag, NULL), NULL);
    COMMAND(vkCmdPushDescriptorSetWithTemplateKHR)
    (commands, template_for_each_kind(NULL, layout), layout, 1, each.resources);
    expect_each_kind(false);
}

TEST(a_push_changes_only_what_it_names,
     "VK_KHR_push_descriptor maxPushDescriptors shaderStorageBufferArrayDynamicIndexing") {
    const uint32_t count = limit("maxPushDescriptors", 32);
    const Buffer buffer = make_slices(count + 1);
    const VkPipelineLayout layout = bind_second_set(
        text_of("layout(set = 1, binding = 0) buffer B { uint v; } b[%u];"
                "void main() { uint n = ++w[0]; for (int i = 0; i < b.length(); i++) w[n] += b[i].v; }",
                count),
        SET_LAYOUT(VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, {0, STORAGE_BUFFER, count}), NULL);
    for (uint32_t index = 0; index <= count; index++) {
        const Resource resource = {STORAGE_BUFFER, slice_of(buffer, index)};
        const VkWriteDescriptorSet write = write_of(NULL, 0, index % count, &resource);
        COMMAND(vkCmdPushDescriptorSetKHR)(commands, COMPUTE, layout, 1, 1, &write);
        if (index + 1 >= count)
            vkCmdDispatch(commands, 1, 1, 1);
        barrier(commands);
    }
    finish();
    EXPECT_WORDS(2, count * (count + 1) / 2, count * (count + 3) / 2);
}

/* ---- Arrays and offsets ---- */

TEST(an_update_runs_on_into_the_next_binding, "") {
    const Buffer buffer = make_slices(8);
    VkDescriptorSetLayoutBinding bindings[] = {{9, STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                               {8, STORAGE_BUFFER, 0, VK_SHADER_STAGE_COMPUTE_BIT},
                                               {7, STORAGE_BUFFER, 2, VK_SHADER_STAGE_COMPUTE_BIT},
                                               {10, STORAGE_BUFFER, 2, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorSetLayout layout =
        CREATE(DescriptorSetLayout, .bindingCount = LENGTH(bindings), bindings);
    const VkDescriptorSet first = make_set(layout, 5), second = make_set(layout, 5);
    VkDescriptorBufferInfo slices[8];
    for (uint32_t index = 0; index < LENGTH(slices); index++)
        slices[index] = slice_of(buffer, index);
    vkUpdateDescriptorSets(device, 1,
                           INFO(WriteDescriptorSet, .dstSet = first, 7, 0, 5, STORAGE_BUFFER, NULL, slices),
                           1, INFO(CopyDescriptorSet, .srcSet = first, 7, 1, second, 7, 0, 4));
    const VkDescriptorUpdateTemplateEntry every_other = {
        10, 0, 2, STORAGE_BUFFER, 5 * sizeof *slices, 2 * sizeof *slices};
    vkUpdateDescriptorSetWithTemplate(device, second,
                                      CREATE(DescriptorUpdateTemplate, .descriptorUpdateEntryCount = 1,
                                             &every_other, .descriptorSetLayout = layout),
                                      slices);
    bind_second_set("layout(set = 1, binding = 7) buffer A { uint v; } a[2];"
                    "layout(set = 1, binding = 9) buffer B { uint v; } b;"
                    "layout(set = 1, binding = 10) buffer C { uint v; } c[2];"
                    "void main() { w[0] = a[0].v; w[1] = a[1].v; w[2] = b.v; w[3] = c[0].v; w[4] = c[1].v; }",
                    layout, second);
    run_bound();
    EXPECT_WORDS(2, 3, 4, 6, 8);
}

TEST(buffers_are_bound_at_the_least_alignment,
     "minUniformBufferOffsetAlignment minStorageBufferOffsetAlignment") {
    const uint64_t uniform = number("minUniformBufferOffsetAlignment"),
                   stored = number("minStorageBufferOffsetAlignment");
    const Buffer buffer = make_series(256, 0);
    RUN("layout(binding = 1) uniform U { uvec4 u[2]; }; layout(binding = 2) buffer S { uvec4 s[]; };"
        "layout(local_size_x = 16) in;"
        "void main() { s[gl_LocalInvocationIndex] += u[1]; w[0] = s.length(); }",
        {{UNIFORM_BUFFER, {buffer.handle, uniform, 32}},
         {STORAGE_BUFFER, {buffer.handle, 512 + stored, 264}}});
    EXPECT_WORDS(16);
    for (uint32_t index = 0; index < 256; index++)
        EXPECT_EQUAL(buffer.words[index],
                     index + (index - 128 - stored / 4 < 64 ? uniform / 4 + 4 + index % 4 : 0));
}

TEST(dynamic_offsets_go_by_set_and_binding,
     "maxDescriptorSetUniformBuffersDynamic maxDescriptorSetStorageBuffersDynamic "
     "shaderUniformBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing") {
    const uint32_t most = is_spry ? 16 : 8;
    const uint32_t uniform = limit("maxDescriptorSetUniformBuffersDynamic", most);
    const uint32_t stored = limit("maxDescriptorSetStorageBuffersDynamic", most), count = uniform + stored;
    const Buffer buffer = make_slices(2 * count);
    const VkDescriptorSetLayout layouts[] = {
        SET_LAYOUT(0, {0, STORAGE_BUFFER}, {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC}),
        SET_LAYOUT(0, {5, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, uniform},
                   {2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, stored - 1})};
    const VkDescriptorSet sets[] = {make_set(layouts[0], 1), make_set(layouts[1], count)};
    write_set(sets[0], 0, 0, (Resource)STORAGE(output));
    write_set(sets[0], 1, 0, (Resource){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, slice_of(buffer, 1)});
    for (uint32_t index = 0; index < stored - 1; index++)
        write_set(sets[1], 2, index,
                  (Resource){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, slice_of(buffer, 1)});
    for (uint32_t index = 0; index < uniform; index++)
        write_set(sets[1], 5, index,
                  (Resource){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, slice_of(buffer, 1)});
    const VkPipelineLayout layout = make_layout(layouts, 2, 0);
    bind_pipeline(text_of("layout(binding = 1) buffer A { uint v[]; } a;"
                          "layout(set = 1, binding = 2) buffer B { uint v; } b[%u];"
                          "layout(set = 1, binding = 5) uniform C { uint v; } c[%u];"
                          "void main() {"
                          "    w[++w[0]] = a.v[0] + a.v.length() - 16;"
                          "    for (int i = 0; i < b.length(); i++) w[++w[0]] = b[i].v;"
                          "    for (int i = 0; i < c.length(); i++) w[++w[0]] = c[i].v;"
                          "}",
                          stored - 1, uniform),
                  layout);
    uint32_t *const offsets = zeros_of((count + 1) * sizeof *offsets);
    for (uint32_t index = 0; index <= count; index++)
        offsets[index] = SLICE * index;
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, 2, sets, count, offsets);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 1, 1, sets + 1, count - 1, offsets + 2);
    run_bound();
    for (uint32_t index = 0; index < count; index++) {
        EXPECT_EQUAL(words[1 + index], 2 + index);
        EXPECT_EQUAL(words[1 + count + index], index ? 3 + index : 2);
    }
}

static VkImageView view_of_layer(VkImage image, uint32_t layer) {
    return CREATE(ImageView, .image = image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R32_UINT,
                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, layer, 1});
}

/* One array takes all the descriptors of its kind that a pipeline may have; the output is one of them too. */
static void fill_array(VkDescriptorType type, const char *declaration, const char *value,
                       const char *stage_limit, const char *set_limit) {
    const uint32_t most = is_spry ? MOST_TRIED : 15, own = limit(stage_limit, most);
    EXPECT_EQUAL(limit(set_limit, most), own);
    const uint32_t all = limit("maxPerStageResources", MOST_TRIED);
    const uint32_t count =
        own - (type == STORAGE_BUFFER || (own == all && type != VK_DESCRIPTOR_TYPE_SAMPLER));
    const Buffer buffer = make_slices(count);
    const VkImage image = IMAGE(.format = VK_FORMAT_R32_UINT, .arrayLayers = count,
                                .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT);
    upload(image, (VkBufferImageCopy){.imageSubresource.layerCount = count}, make_series(count, 1).words,
           4 * count);
    const VkDescriptorSetLayout layout = SET_LAYOUT(0, {0, type, count});
    const VkDescriptorSet set = make_set(layout, count);
    const VkSampler sampler = CREATE(Sampler);
    for (uint32_t index = 0; index < count; index++) {
        const VkImageView view = view_of_layer(image, index);
        write_set(set, 0, index,
                  (Resource){type, slice_of(buffer, index), {sampler, view, VK_IMAGE_LAYOUT_GENERAL}});
    }
    bind_second_set(
        text_of(
            "layout(set = 1, binding = 0) %s all[%u]; void main() { uint i = gl_WorkGroupID.x; w[i] = %s; }",
            declaration, count, value),
        layout, set);
    memset(words, 0, OUTPUT_BYTES);
    vkCmdDispatch(commands, count, 1, 1);
    finish();
    for (uint32_t index = 0; index < count; index++)
        EXPECT_EQUAL(words[index], index + 1);
}

TEST(the_most_buffers_are_indexed,
     "maxPerStageResources maxPerStageDescriptorUniformBuffers maxDescriptorSetUniformBuffers "
     "maxPerStageDescriptorStorageBuffers maxDescriptorSetStorageBuffers "
     "shaderUniformBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing") {
    fill_array(UNIFORM_BUFFER, "uniform B { uint v; }", "all[i].v", "maxPerStageDescriptorUniformBuffers",
               "maxDescriptorSetUniformBuffers");
    fill_array(STORAGE_BUFFER, "buffer B { uint v; }", "all[i].v", "maxPerStageDescriptorStorageBuffers",
               "maxDescriptorSetStorageBuffers");
}

TEST(
    the_most_images_are_indexed,
    "maxPerStageResources maxPerStageDescriptorSampledImages maxDescriptorSetSampledImages "
    "maxPerStageDescriptorStorageImages maxDescriptorSetStorageImages maxPerStageDescriptorSamplers "
    "maxDescriptorSetSamplers shaderSampledImageArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing") {
    fill_array(VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "uniform utexture2D", "texelFetch(all[i], ivec2(0), 0).x",
               "maxPerStageDescriptorSampledImages", "maxDescriptorSetSampledImages");
    fill_array(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, "layout(r32ui) uniform uimage2D",
               "imageLoad(all[i], ivec2(0)).x", "maxPerStageDescriptorStorageImages",
               "maxDescriptorSetStorageImages");
    fill_array(VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, "uniform usampler2D", "texture(all[i], vec2(0)).x",
               "maxPerStageDescriptorSamplers", "maxDescriptorSetSamplers");
}

TEST(
    each_invocation_indexes_arrays_of_unknown_length,
    "runtimeDescriptorArray shaderUniformBufferArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
    "shaderSampledImageArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing "
    "shaderUniformTexelBufferArrayDynamicIndexing shaderUniformTexelBufferArrayNonUniformIndexing "
    "shaderStorageTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayNonUniformIndexing") {
    enum { COUNT = 14 };
    const Buffer buffer = make_slices(COUNT);
    const VkImage image = IMAGE(.format = VK_FORMAT_R32_UINT, .arrayLayers = COUNT,
                                .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT);
    upload(image, (VkBufferImageCopy){.imageSubresource.layerCount = COUNT}, make_series(COUNT, 1).words,
           4 * COUNT);
    VkDescriptorSetLayoutBinding bindings[KINDS];
    for (uint32_t kind = 0; kind < KINDS; kind++)
        bindings[kind] = (VkDescriptorSetLayoutBinding){kind, kind, COUNT};
    const VkDescriptorSetLayout layout = make_set_layout(bindings, KINDS, 0);
    const VkDescriptorSet set = make_set(layout, COUNT);
    for (uint32_t index = 0; index < COUNT; index++) {
        const VkDescriptorImageInfo layer = {CREATE(Sampler), view_of_layer(image, index),
                                             VK_IMAGE_LAYOUT_GENERAL};
        const VkBufferView texels =
            CREATE(BufferView, .buffer = buffer.handle, VK_FORMAT_R32_UINT, SLICE * index, SLICE);
        for (uint32_t kind = 0; kind < KINDS; kind++)
            write_set(set, kind, index, (Resource){kind, slice_of(buffer, index), layer, texels});
    }
    bind_second_set(
        "#define AT(array) array[nonuniformEXT(i)]\n"
        "layout(set = 1, binding = 0) uniform sampler lone[]; layout(set = 1, binding = 1) uniform usampler2D combined[];"
        "layout(set = 1, binding = 2) uniform utexture2D sampled[]; layout(set = 1, binding = 3, r32ui) uniform uimage2D stored[];"
        "layout(set = 1, binding = 4) uniform utextureBuffer fetched[]; layout(set = 1, binding = 5, r32ui) uniform uimageBuffer texels[];"
        "layout(set = 1, binding = 6) uniform U { uint v; } u[]; layout(set = 1, binding = 7) buffer S { uint v; } s[];"
        "layout(local_size_x = 7) in;"
        "void main() {"
        "    uint i = gl_GlobalInvocationID.x, n = 8 * i, g = gl_WorkGroupID.x;"
        "    w[n++] = texture(nonuniformEXT(usampler2D(AT(sampled), AT(lone))), vec2(0)).x; w[n++] = texture(AT(combined), vec2(0)).x;"
        "    w[n++] = imageLoad(AT(stored), ivec2(0)).x; w[n++] = texelFetch(AT(fetched), 0).x; w[n++] = imageLoad(AT(texels), 0).x;"
        "    w[n++] = AT(u).v; w[n++] = AT(s).v; w[n] = texelFetch(fetched[g], 0).x + imageLoad(texels[g], 0).x - 2 * g + i - 1;"
        "}",
        layout, set);
    vkCmdDispatch(commands, 2, 1, 1);
    finish();
    for (uint32_t index = 0; index < 8 * COUNT; index++)
        EXPECT_EQUAL(words[index], index / 8 + 1);
}

TEST(many_views_of_one_long_array_go_with_addresses, "runtimeDescriptorArray bufferDeviceAddress") {
    enum { COUNT = 400 };
    const Buffer buffer = make_series(1, 5);
    const VkDescriptorSetLayout layout = SET_LAYOUT(0, {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, COUNT});
    const VkDescriptorSet set = make_set(layout, COUNT);
    for (uint32_t index = 0; index < COUNT; index++)
        write_set(set, 0, index, (Resource)STORAGE(buffer));
    const VkDeviceAddress address =
        vkGetBufferDeviceAddress(device, INFO(BufferDeviceAddressInfo, .buffer = buffer.handle));
    memcpy(words, &address, sizeof address);
    words[2] = COUNT - 1;
    bind_second_set(
        "#extension GL_EXT_buffer_reference_uvec2 : enable\n"
        "#define VIEW(Name, name) layout(set = 1, binding = 0) readonly buffer Name { uint v; } name[];\n"
        "VIEW(A, a) VIEW(B, b) VIEW(C, c) layout(buffer_reference) readonly buffer Far { uint v; };"
        "void main() { uint i = w[2]; w[3] = a[i].v + b[i].v + c[i].v + Far(uvec2(w[0], w[1])).v; }",
        layout, set);
    run_bound();
    EXPECT_EQUAL(words[3], 20);
}

/* ---- Sets, layouts and pools ---- */

TEST(the_most_sets_are_bound_one_by_one, "maxBoundDescriptorSets") {
    const uint32_t count = limit("maxBoundDescriptorSets", 32);
    const Buffer buffer = make_slices(count);
    VkDescriptorSetLayout layouts[32];
    const char *declarations = "", *statements = "";
    for (uint32_t set = 0; set < count; set++) {
        layouts[set] = set == 1 ? CREATE(DescriptorSetLayout) : SET_LAYOUT(0, {set, STORAGE_BUFFER});
        if (set < 2)
            continue;
        declarations = text_of("%1$s layout(set = %2$u, binding = %2$u) buffer B%2$u { uint v%2$u; };",
                               declarations, set);
        statements = text_of("%1$s w[%2$u] = v%2$u;", statements, set);
    }
    const VkPipelineLayout layout = make_layout(layouts, count, 0);
    for (uint32_t set = count; set--;) {
        if (set == 1)
            continue;
        const VkDescriptorSet made = make_set(layouts[set], 1);
        write_set(made, set, 0,
                  set ? (Resource){STORAGE_BUFFER, slice_of(buffer, set)} : (Resource)STORAGE(output));
        vkCmdBindDescriptorSets(commands, COMPUTE, layout, set, 1, &made, 0, NULL);
    }
    bind_pipeline(text_of("%s void main() { %s }", declarations, statements), layout);
    run_bound();
    for (uint32_t set = 2; set < count; set++)
        EXPECT_EQUAL(words[set], set + 1);
}

TEST(the_largest_set_is_supported, "VK_KHR_maintenance3 maxPerSetDescriptors") {
    const uint32_t count = limit("maxPerSetDescriptors", MOST_TRIED);
    VkDescriptorSetLayoutBinding binding = {0, STORAGE_BUFFER, count, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutSupport support = {TYPE_OF_DescriptorSetLayoutSupport};
    vkGetDescriptorSetLayoutSupport(device, INFO(DescriptorSetLayoutCreateInfo, .bindingCount = 1, &binding),
                                    &support);
    EXPECT(support.supported);
    write_set(make_set(make_set_layout(&binding, 1, 0), count), 0, count - 1, (Resource)STORAGE(output));
    binding.descriptorCount = UINT32_MAX;
    vkGetDescriptorSetLayoutSupport(device, INFO(DescriptorSetLayoutCreateInfo, .bindingCount = 1, &binding),
                                    &support);
    EXPECT(!support.supported || !is_spry);
}

TEST(a_pool_is_used_again, "VK_KHR_maintenance1") {
    const VkDescriptorSetLayout layout = SET_LAYOUT(0, {0, STORAGE_BUFFER}),
                                layouts[] = {layout, layout, layout};
    const VkDescriptorPool pool =
        CREATE(DescriptorPool, .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, 3, 1,
               &(VkDescriptorPoolSize){STORAGE_BUFFER, 3});
    const size_t before = live_allocations();
    VkDescriptorSet sets[3];
    for (uint32_t round = 0; round < 9; round++) {
        OK(vkAllocateDescriptorSets(
            device, INFO(DescriptorSetAllocateInfo, .descriptorPool = pool, 3, layouts), sets));
        OK(vkFreeDescriptorSets(device, pool, 2, (VkDescriptorSet[]){NULL, sets[round % 3]}));
        OK(vkAllocateDescriptorSets(
            device, INFO(DescriptorSetAllocateInfo, .descriptorPool = pool, 1, layouts), sets));
        OK(vkResetDescriptorPool(device, pool, 0));
        EXPECT_EQUAL(live_allocations(), before);
    }
}

TEST(layouts_and_modules_may_go_before_their_pipeline, "maintenance4") {
    const VkDescriptorSetLayoutBinding binding = {0, STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout set_layout;
    OK(vkCreateDescriptorSetLayout(device, INFO(DescriptorSetLayoutCreateInfo, .bindingCount = 1, &binding),
                                   allocator, &set_layout));
    VkComputePipelineCreateInfo info = pipeline_info("void main() { w[0] = 1; }", NULL);
    const VkShaderModuleCreateInfo code = compile("void main() { w[0] = 1; }");
    OK(vkCreateShaderModule(device, &code, allocator, &info.stage.module));
    OK(vkCreatePipelineLayout(device, INFO(PipelineLayoutCreateInfo, .setLayoutCount = 1, &set_layout),
                              allocator, &info.layout));
    const VkDescriptorSet set = make_set(set_layout, 1);
    write_set(set, 0, 0, (Resource)STORAGE(output));
    const VkPipelineLayout other = make_layout(&set_layout, 1, 0);
    const VkPipeline pipeline = make_pipeline(info);
    vkDestroyDescriptorSetLayout(device, set_layout, allocator);
    vkDestroyPipelineLayout(device, info.layout, allocator);
    vkDestroyShaderModule(device, info.stage.module, allocator);
    vkCmdBindPipeline(commands, COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, COMPUTE, other, 0, 1, &set, 0, NULL);
    run_bound();
    EXPECT_WORDS(1);
}

TEST(what_a_shader_does_not_use_need_not_be_written, "") {
    const VkDescriptorSetLayout layout = SET_LAYOUT(
        0, {0, UNIFORM_BUFFER}, {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER}, {2, STORAGE_BUFFER, 3});
    const VkDescriptorSet set = make_set(layout, 3);
    write_set(set, 0, 0, (Resource)UNIFORM(make_series(4, 8)));
    bind_second_set(
        "layout(set = 1, binding = 0) uniform U { uint u; }; layout(set = 1, binding = 1) uniform sampler2D t;"
        "layout(set = 5, binding = 9) buffer S { uint s; }; void main() { w[0] = u; }",
        layout, set);
    run_bound();
    EXPECT_WORDS(8);
}

/* ---- Inline blocks and push constants ---- */

static void write_block(VkDescriptorSet set, uint32_t binding, uint32_t offset, uint32_t size,
                        const void *bytes) {
    vkUpdateDescriptorSets(device, 1,
                           INFO(WriteDescriptorSet,
                                INFO(WriteDescriptorSetInlineUniformBlock, .dataSize = size, bytes), set,
                                binding, offset, size, INLINE_BLOCK),
                           0, NULL);
}

TEST(inline_blocks_are_updated_by_bytes, "inlineUniformBlock VK_EXT_inline_uniform_block") {
    const VkDescriptorSetLayout layout =
        SET_LAYOUT(0, {0, INLINE_BLOCK, 12}, {1, UNIFORM_BUFFER}, {2, INLINE_BLOCK, 20});
    const VkDescriptorSet set = make_set(layout, 16), other = make_set(layout, 16);
    write_set(set, 1, 0, (Resource)UNIFORM(make_series(4, 50)));
    write_block(set, 0, 0, 12, (uint32_t[]){1, 2, 3});
    write_block(set, 2, 0, 20, (uint32_t[]){4, 5, 6, 7, 8});
    write_block(other, 2, 8, 8, (uint32_t[]){30, 40});
    vkUpdateDescriptorSets(device, 0, NULL, 1, INFO(CopyDescriptorSet, .srcSet = other, 2, 12, set, 0, 4, 4));
    const VkDescriptorUpdateTemplateEntry entry = {2, 8, 8, INLINE_BLOCK, 4, 999};
    vkUpdateDescriptorSetWithTemplate(device, set,
                                      CREATE(DescriptorUpdateTemplate, .descriptorUpdateEntryCount = 1,
                                             &entry, .descriptorSetLayout = layout),
                                      (uint32_t[]){0, 60, 70});
    bind_second_set(
        "layout(set = 1, binding = 0) uniform A { uvec3 a; }; layout(set = 1, binding = 1) uniform B { uint b; };"
        "layout(set = 1, binding = 2) uniform C { uvec4 c; uint d; };"
        "void main() { for (int i = 0; i < 4; i++) { w[i] = uvec4(a, b)[i]; w[4 + i] = c[i]; } w[8] = d; }",
        layout, set);
    run_bound();
    EXPECT_WORDS(1, 40, 3, 50, 4, 5, 60, 70, 8);
}

TEST(
    the_most_and_largest_inline_blocks,
    "inlineUniformBlock maxInlineUniformBlockSize maxInlineUniformTotalSize maxPerStageDescriptorInlineUniformBlocks "
    "maxDescriptorSetInlineUniformBlocks maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks "
    "maxDescriptorSetUpdateAfterBindInlineUniformBlocks") {
    const uint32_t size = limit("maxInlineUniformBlockSize", 4096);
    const uint32_t count = limit("maxPerStageDescriptorInlineUniformBlocks", MOST_TRIED);
    EXPECT_EQUAL(number("maxDescriptorSetInlineUniformBlocks"), count);
    EXPECT_EQUAL(number("maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks"), count);
    EXPECT_EQUAL(number("maxDescriptorSetUpdateAfterBindInlineUniformBlocks"), count);
    EXPECT_EQUAL(limit("maxInlineUniformTotalSize", count * size), count * size);
    VkDescriptorSetLayoutBinding *const bindings = zeros_of(count * sizeof *bindings);
    char *const source = zeros_of(count * 128), *end = source;
    for (uint32_t index = 0; index < count; index++) {
        bindings[index] = (VkDescriptorSetLayoutBinding){index, INLINE_BLOCK, size};
        end += sprintf(end, "layout(set = 1, binding = %1$u) uniform B%1$u { uvec4 v%1$u[%2$u]; };", index,
                       size / 16);
    }
    end += sprintf(end, "void main() { w[0] = 0");
    const VkDescriptorSetLayout layout = make_set_layout(bindings, count, 0);
    const VkDescriptorSet set = make_set(layout, count * size / 4);
    for (uint32_t index = 0; index < count; index++) {
        write_block(set, index, size - 4, 4, &(uint32_t){index + 1});
        end += sprintf(end, " + v%u[%u].w", index, size / 16 - 1);
    }
    bind_second_set(text_of("%s; }", source), layout, set);
    run_bound();
    EXPECT_WORDS(count * (count + 1) / 2);
}

TEST(push_constants_are_those_of_each_dispatch, "maxPushConstantsSize") {
    const uint32_t count = limit("maxPushConstantsSize", 4096) / 4;
    const VkDescriptorSetLayout set_layout = SET_LAYOUT(0, {0, STORAGE_BUFFER});
    const VkDescriptorSet set = make_set(set_layout, 1);
    write_set(set, 0, 0, (Resource)STORAGE(output));
    const VkPipelineLayout layout = make_layout(&set_layout, 1, 4 * count);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4 * count,
                       make_series(count, 100).words);
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
    for (uint32_t round = 0; round < 2; round++) {
        bind_pipeline(text_of("layout(push_constant) uniform Push { uint p[%u]; };"
                              "void main() { for (int i = 0; i < p.length(); i++) w[++w[0]] = p[i]; }",
                              count),
                      layout);
        vkCmdDispatch(commands, 1, 1, 1);
        barrier(commands);
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 4 * count - 4, 4, &round);
    }
    finish();
    for (uint32_t index = 0; index < 2 * count; index++)
        EXPECT_EQUAL(words[1 + index], index + 1 < 2 * count ? 100 + index % count : 0);
}
