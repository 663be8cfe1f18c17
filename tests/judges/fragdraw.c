/* fragdraw: draw fragment shaders on identical inputs and write their pixels.
 *
 *   build: cc -O1 -o fragdraw fragdraw.c -lvulkan
 *   usage: fragdraw SCENE DATA VERT.spv FRAG.spv OUT [FRAG.spv OUT]...
 *
 * DATA is a series of equally sized blocks, one per "round". A block holds
 * everything a draw reads. SCENE is a text file saying where, in bytes:
 *
 *   block   SIZE
 *   entry   NAME                          fragment entry point (default main)
 *   input   LOCATION KIND OFFSET          three vertices, four 32-bit values each
 *   output  LOCATION KIND COMPONENTS
 *   push    OFFSET SIZE
 *   uniform SET BINDING ELEMENT OFFSET SIZE                  (or: storage)
 *   sampler SET BINDING ELEMENT
 *   texture SET BINDING ELEMENT OFFSET SHAPE KIND W H D LAYERS LEVELS
 *                                         (or: image, which has no sampler)
 *
 * KIND is float, int or uint; SHAPE is one of `shapes` below. Texels are four
 * 32-bit values, tightly packed, largest mip level first.
 *
 * Each round draws one triangle. OUT receives, for each round and each output
 * in SCENE order, 32x32 pixels of four 32-bit values. Modules are drawn in
 * order and OUT appears only once its module is done, so after a crash or a
 * timeout the first missing file names the module responsible.
 *
 * The first Vulkan 1.3 device is used; choose it with VK_DRIVER_FILES. The
 * process is short-lived and leaves its Vulkan objects for exit to free.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { SIDE = 32, PIXEL_BYTES = 16, PICTURE_BYTES = SIDE * SIDE * PIXEL_BYTES };
enum { MAX_SETS = 8, MAX_OUTPUTS = 8, MAX_INPUTS = 32, MAX_DESCRIPTORS = 256 };

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define FAIL(...) (fprintf(stderr, "fragdraw: " __VA_ARGS__), fputc('\n', stderr), exit(1))
#define CHECK(call)                                                             \
    do {                                                                        \
        VkResult result_ = (call);                                              \
        if (result_ != VK_SUCCESS)                                              \
            FAIL("%.*s failed (%d)", (int)strcspn(#call, "("), #call, result_); \
    } while (0)

static const char *const kinds[] = {"float", "int", "uint"};
static const VkFormat formats[] = {VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R32G32B32A32_SINT,
                                   VK_FORMAT_R32G32B32A32_UINT};
/* In the order of VkImageViewType. */
static const char *const shapes[] = {"1d", "2d", "3d", "cube", "1darray", "2darray", "cubearray"};

typedef struct {
    VkImageViewType shape;
    VkFormat format;
    VkExtent3D extent;
    uint32_t layers, levels;
    VkImage handle; /* null when the image is not in use */
    VkImageView view;
} Image;

typedef struct {
    VkDescriptorType type;
    uint32_t set, binding, element, offset, size;
    Image image;
} Descriptor;

typedef struct {
    uint32_t location, components;
    Image image;
} Output;

typedef struct {
    VkBuffer handle;
    void *mapped;
} Buffer;

static struct {
    char entry[256];
    uint32_t block_size, push_offset, push_size;
    uint32_t input_count, output_count, attachment_count, descriptor_count;
    VkVertexInputAttributeDescription inputs[MAX_INPUTS];
    VkDeviceSize input_offsets[MAX_INPUTS];
    Output outputs[MAX_OUTPUTS];
    Descriptor descriptors[MAX_DESCRIPTORS];
} scene = {.entry = "main"};

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static VkPipelineLayout pipeline_layout;
static VkDescriptorSet sets[MAX_SETS];
static Buffer block, readback;

/* ---- Reading the arguments ---- */

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) || ftell(file) <= 0)
        FAIL("cannot read %s", path);
    *size = (size_t)ftell(file);
    rewind(file);
    char *bytes = malloc(*size);
    if (!bytes || fread(bytes, 1, *size, file) != *size)
        FAIL("cannot read %s", path);
    fclose(file);
    return bytes;
}

static uint32_t read_number(FILE *file, uint32_t largest) {
    unsigned value;
    if (fscanf(file, "%u", &value) != 1 || value > largest)
        FAIL("scene: expected a number up to %u", largest);
    return value;
}

static uint32_t read_choice(FILE *file, const char *const *words, size_t count) {
    char word[32] = "";
    if (fscanf(file, "%31s", word) == 1)
        for (uint32_t i = 0; i < count; i++)
            if (!strcmp(word, words[i]))
                return i;
    FAIL("scene: unexpected '%s'", word);
}

static VkFormat read_format(FILE *file) {
    return formats[read_choice(file, kinds, COUNT(kinds))];
}

static void read_descriptor(FILE *file, VkDescriptorType type) {
    if (scene.descriptor_count == MAX_DESCRIPTORS)
        FAIL("scene: too many descriptors");
    Descriptor *d = &scene.descriptors[scene.descriptor_count++];
    d->type = type;
    d->set = read_number(file, MAX_SETS - 1);
    d->binding = read_number(file, 65535);
    d->element = read_number(file, MAX_DESCRIPTORS - 1);
    if (type == VK_DESCRIPTOR_TYPE_SAMPLER)
        return;
    d->offset = read_number(file, scene.block_size);
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
        d->size = read_number(file, scene.block_size - d->offset);
        return;
    }
    d->image.shape = (VkImageViewType)read_choice(file, shapes, COUNT(shapes));
    d->image.format = read_format(file);
    d->image.extent.width = read_number(file, 4096);
    d->image.extent.height = read_number(file, 4096);
    d->image.extent.depth = read_number(file, 256);
    d->image.layers = read_number(file, 256);
    d->image.levels = read_number(file, 13);
}

static void read_input(FILE *file) {
    if (scene.input_count == MAX_INPUTS)
        FAIL("scene: too many inputs");
    uint32_t i = scene.input_count++;
    scene.inputs[i].binding = i;
    scene.inputs[i].location = read_number(file, MAX_INPUTS - 1);
    scene.inputs[i].format = read_format(file);
    scene.input_offsets[i] = read_number(file, scene.block_size);
    if (scene.input_offsets[i] + 3 * PIXEL_BYTES > scene.block_size)
        FAIL("scene: input outside the block");
}

static void read_output(FILE *file) {
    if (scene.output_count == MAX_OUTPUTS)
        FAIL("scene: too many outputs");
    Output *o = &scene.outputs[scene.output_count++];
    o->location = read_number(file, MAX_OUTPUTS - 1);
    o->image = (Image){.shape = VK_IMAGE_VIEW_TYPE_2D,
                       .format = read_format(file),
                       .extent = {SIDE, SIDE, 1},
                       .layers = 1,
                       .levels = 1};
    o->components = read_number(file, 4);
    if (o->location >= scene.attachment_count)
        scene.attachment_count = o->location + 1;
}

static void read_scene(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        FAIL("cannot read %s", path);
    char word[32];
    while (fscanf(file, "%31s", word) == 1) {
        if (!strcmp(word, "block"))
            scene.block_size = read_number(file, 1u << 28);
        else if (!strcmp(word, "entry") && fscanf(file, "%255s", scene.entry) == 1)
            continue;
        else if (!strcmp(word, "input"))
            read_input(file);
        else if (!strcmp(word, "output"))
            read_output(file);
        else if (!strcmp(word, "uniform"))
            read_descriptor(file, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
        else if (!strcmp(word, "storage"))
            read_descriptor(file, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
        else if (!strcmp(word, "sampler"))
            read_descriptor(file, VK_DESCRIPTOR_TYPE_SAMPLER);
        else if (!strcmp(word, "image"))
            read_descriptor(file, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE);
        else if (!strcmp(word, "texture"))
            read_descriptor(file, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER);
        else if (!strcmp(word, "push")) {
            scene.push_offset = read_number(file, scene.block_size);
            scene.push_size = read_number(file, scene.block_size - scene.push_offset);
        } else
            FAIL("scene: unexpected '%s'", word);
    }
    fclose(file);
    if (!scene.block_size || !scene.output_count)
        FAIL("scene: needs a block and an output");
}

/* ---- Vulkan objects ---- */

/* Opens the device with every core feature it has, robust buffer access included. */
static void open_device(void) {
    VkInstance instance;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));

    VkPhysicalDevice found[16];
    VkPhysicalDeviceProperties properties = {0};
    uint32_t count = COUNT(found);
    CHECK(vkEnumeratePhysicalDevices(instance, &count, found));
    for (uint32_t i = 0; i < count && !physical; i++) {
        vkGetPhysicalDeviceProperties(found[i], &properties);
        if (properties.apiVersion >= VK_API_VERSION_1_3)
            physical = found[i];
    }
    if (!physical)
        FAIL("no Vulkan 1.3 device");
    if (scene.push_size > properties.limits.maxPushConstantsSize)
        FAIL("too many push constants");

    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .pNext = &v13};
    VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .pNext = &v12};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
    vkGetPhysicalDeviceFeatures2(physical, &features);

    /* Queue family 0 is the only one lavapipe has. */
    VkDeviceQueueCreateInfo queue_info = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                          .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &features,
                                      .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue_info};
    CHECK(vkCreateDevice(physical, &device_info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo allocate_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(device, &pool_info, NULL, &allocate_info.commandPool));
    CHECK(vkAllocateCommandBuffers(device, &allocate_info, &commands));
}

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties available;
    vkGetPhysicalDeviceMemoryProperties(physical, &available);
    for (uint32_t i = 0; i < available.memoryTypeCount; i++) {
        if (!(needs.memoryTypeBits >> i & 1) || (available.memoryTypes[i].propertyFlags & flags) != flags)
            continue;
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                     .memoryTypeIndex = i};
        VkDeviceMemory memory;
        CHECK(vkAllocateMemory(device, &info, NULL, &memory));
        return memory;
    }
    FAIL("no suitable memory type");
}

static Buffer create_buffer(VkDeviceSize size, VkBufferUsageFlags usage) {
    Buffer buffer;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkDeviceMemory memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
    return buffer;
}

static VkImageSubresourceRange whole(const Image *image) {
    return (VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, image->levels, 0, image->layers};
}

static void create_image(Image *image, VkImageUsageFlags usage) {
    VkImageViewType shape = image->shape;
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = image->format,
                              .extent = image->extent,
                              .mipLevels = image->levels,
                              .arrayLayers = image->layers,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = usage};
    if (shape == VK_IMAGE_VIEW_TYPE_1D || shape == VK_IMAGE_VIEW_TYPE_1D_ARRAY)
        info.imageType = VK_IMAGE_TYPE_1D;
    if (shape == VK_IMAGE_VIEW_TYPE_3D)
        info.imageType = VK_IMAGE_TYPE_3D;
    if (shape == VK_IMAGE_VIEW_TYPE_CUBE || shape == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY)
        info.flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT;
    CHECK(vkCreateImage(device, &info, NULL, &image->handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image->handle, &needs);
    CHECK(vkBindImageMemory(device, image->handle, allocate(needs, 0), 0));
    VkImageViewCreateInfo view_info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image->handle,
                                       .viewType = shape, .format = image->format,
                                       .subresourceRange = whole(image)};
    CHECK(vkCreateImageView(device, &view_info, NULL, &image->view));
}

/* Mirrored repeat is continuous, and keeps far-off coordinates informative. */
static VkSampler create_sampler(VkFilter filter, VkSamplerMipmapMode mipmap) {
    VkSamplerAddressMode wrap = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .magFilter = filter,
                                .minFilter = filter,
                                .mipmapMode = mipmap,
                                .addressModeU = wrap,
                                .addressModeV = wrap,
                                .addressModeW = wrap,
                                .maxLod = VK_LOD_CLAMP_NONE};
    VkSampler sampler;
    CHECK(vkCreateSampler(device, &info, NULL, &sampler));
    return sampler;
}

static VkDescriptorSetLayout create_set_layout(uint32_t set) {
    VkDescriptorSetLayoutBinding bindings[MAX_DESCRIPTORS];
    uint32_t count = 0;
    for (const Descriptor *d = scene.descriptors; d < scene.descriptors + scene.descriptor_count; d++) {
        if (d->set != set)
            continue;
        uint32_t i = 0;
        while (i < count && bindings[i].binding != d->binding)
            i++;
        if (i == count)
            bindings[count++] =
                (VkDescriptorSetLayoutBinding){d->binding, d->type, 0, VK_SHADER_STAGE_FRAGMENT_BIT, NULL};
        if (bindings[i].descriptorType != d->type)
            FAIL("scene: binding %u.%u has two types", set, d->binding);
        if (d->element >= bindings[i].descriptorCount)
            bindings[i].descriptorCount = d->element + 1;
    }
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = count, .pBindings = bindings};
    VkDescriptorSetLayout layout;
    CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &layout));
    return layout;
}

static void create_layout_and_sets(void) {
    VkDescriptorSetLayout layouts[MAX_SETS];
    for (uint32_t set = 0; set < MAX_SETS; set++)
        layouts[set] = create_set_layout(set);
    VkPushConstantRange push = {VK_SHADER_STAGE_FRAGMENT_BIT, 0, scene.push_size};
    VkPipelineLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = MAX_SETS, .pSetLayouts = layouts,
        .pushConstantRangeCount = scene.push_size > 0, .pPushConstantRanges = &push};
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &pipeline_layout));

    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_DESCRIPTORS},
                                          {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_DESCRIPTORS},
                                          {VK_DESCRIPTOR_TYPE_SAMPLER, MAX_DESCRIPTORS},
                                          {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, MAX_DESCRIPTORS},
                                          {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, MAX_DESCRIPTORS}};
    VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = MAX_SETS, .poolSizeCount = COUNT(sizes),
                                            .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo allocate_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                 .descriptorSetCount = MAX_SETS, .pSetLayouts = layouts};
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &allocate_info.descriptorPool));
    CHECK(vkAllocateDescriptorSets(device, &allocate_info, sets));
}

static void create_resources(void) {
    block = create_buffer(scene.block_size,
                          VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                              VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    readback = create_buffer(scene.output_count * PICTURE_BYTES, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    for (uint32_t i = 0; i < scene.output_count; i++)
        create_image(&scene.outputs[i].image,
                     VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);

    VkSampler linear = create_sampler(VK_FILTER_LINEAR, VK_SAMPLER_MIPMAP_MODE_LINEAR);
    VkSampler nearest = create_sampler(VK_FILTER_NEAREST, VK_SAMPLER_MIPMAP_MODE_NEAREST);
    for (Descriptor *d = scene.descriptors; d < scene.descriptors + scene.descriptor_count; d++) {
        if (d->image.levels)
            create_image(&d->image, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
        int integer = d->image.handle && d->image.format != VK_FORMAT_R32G32B32A32_SFLOAT;
        VkDescriptorImageInfo image = {integer ? nearest : linear, d->image.view, VK_IMAGE_LAYOUT_GENERAL};
        VkDescriptorBufferInfo buffer = {block.handle, d->offset, d->size};
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = sets[d->set],
                                      .dstBinding = d->binding,
                                      .dstArrayElement = d->element,
                                      .descriptorCount = 1,
                                      .descriptorType = d->type,
                                      .pImageInfo = &image,
                                      .pBufferInfo = &buffer};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
}

static VkPipelineShaderStageCreateInfo load_stage(const char *path, VkShaderStageFlagBits stage,
                                                  const char *entry) {
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    char *code = read_file(path, &info.codeSize);
    info.pCode = (const uint32_t *)code;
    if (info.codeSize < 20 || info.codeSize % 4 || info.pCode[0] != 0x07230203)
        FAIL("%s is not SPIR-V", path);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &info, NULL, &module));
    free(code);
    return (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = stage, .module = module, .pName = entry};
}

static VkPipeline create_pipeline(const char *vertex_path, const char *fragment_path) {
    VkPipelineShaderStageCreateInfo stages[] = {
        load_stage(vertex_path, VK_SHADER_STAGE_VERTEX_BIT, "main"),
        load_stage(fragment_path, VK_SHADER_STAGE_FRAGMENT_BIT, scene.entry)};
    VkVertexInputBindingDescription bindings[MAX_INPUTS];
    for (uint32_t i = 0; i < scene.input_count; i++)
        bindings[i] = (VkVertexInputBindingDescription){i, PIXEL_BYTES, VK_VERTEX_INPUT_RATE_VERTEX};

    /* Components the shader does not declare are undefined, so they are masked off. */
    VkFormat targets[MAX_OUTPUTS] = {VK_FORMAT_UNDEFINED};
    VkPipelineColorBlendAttachmentState blends[MAX_OUTPUTS] = {{0}};
    for (const Output *o = scene.outputs; o < scene.outputs + scene.output_count; o++) {
        targets[o->location] = o->image.format;
        blends[o->location].colorWriteMask = (1u << o->components) - 1;
    }

    VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &(VkPipelineRenderingCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .colorAttachmentCount = scene.attachment_count,
                                                  .pColorAttachmentFormats = targets},
        .stageCount = COUNT(stages),
        .pStages = stages,
        .layout = pipeline_layout,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                    .vertexBindingDescriptionCount = scene.input_count,
                                                    .pVertexBindingDescriptions = bindings,
                                                    .vertexAttributeDescriptionCount = scene.input_count,
                                                    .pVertexAttributeDescriptions = scene.inputs},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
                .pViewports = &(VkViewport){0, 0, SIDE, SIDE, 0, 1}, .scissorCount = 1,
                .pScissors = &(VkRect2D){{0, 0}, {SIDE, SIDE}}},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                .frontFace = VK_FRONT_FACE_CLOCKWISE, .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            .attachmentCount = scene.attachment_count, .pAttachments = blends}};
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

/* ---- Drawing. Images stay in the general layout and every barrier is a full one. ---- */

static void barrier(void) {
    VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL,
                         0, NULL);
}

static void discard_contents(const Image *image) {
    VkImageMemoryBarrier transition = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image->handle, .subresourceRange = whole(image)};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         0, NULL, 0, NULL, 1, &transition);
}

static uint32_t mip(uint32_t size, uint32_t level) {
    return size >> level ? size >> level : 1;
}

static void upload(const Image *image, VkDeviceSize offset) {
    discard_contents(image);
    for (uint32_t level = 0; level < image->levels; level++) {
        VkExtent3D e = {mip(image->extent.width, level), mip(image->extent.height, level),
                        mip(image->extent.depth, level)};
        VkBufferImageCopy copy = {.bufferOffset = offset,
                                  .imageExtent = e,
                                  .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, image->layers}};
        offset += (VkDeviceSize)e.width * e.height * e.depth * image->layers * PIXEL_BYTES;
        if (offset > scene.block_size)
            FAIL("scene: texture outside the block");
        vkCmdCopyBufferToImage(commands, block.handle, image->handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    }
}

/* Draws one round and leaves its pictures in `readback`. Copying the block
 * afresh also undoes whatever an earlier draw wrote to storage buffers. */
static void draw(VkPipeline pipeline, const char *round) {
    memcpy(block.mapped, round, scene.block_size);
    CHECK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    for (const Descriptor *d = scene.descriptors; d < scene.descriptors + scene.descriptor_count; d++)
        if (d->image.handle)
            upload(&d->image, d->offset);

    VkRenderingAttachmentInfo attachments[MAX_OUTPUTS];
    for (uint32_t i = 0; i < MAX_OUTPUTS; i++) /* an odd clear colour tells discarded from black */
        attachments[i] = (VkRenderingAttachmentInfo){
            VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .clearValue.color.float32 = {-7, -7, -7, -7}};
    for (const Output *o = scene.outputs; o < scene.outputs + scene.output_count; o++) {
        discard_contents(&o->image);
        attachments[o->location].imageView = o->image.view;
    }
    barrier();

    vkCmdBeginRendering(commands, &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO,
                                                     .renderArea.extent = {SIDE, SIDE}, .layerCount = 1,
                                                     .colorAttachmentCount = scene.attachment_count,
                                                     .pColorAttachments = attachments});
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_layout, 0, MAX_SETS, sets, 0,
                            NULL);
    for (uint32_t i = 0; i < scene.input_count; i++)
        vkCmdBindVertexBuffers(commands, i, 1, &block.handle, &scene.input_offsets[i]);
    if (scene.push_size)
        vkCmdPushConstants(commands, pipeline_layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0, scene.push_size,
                           round + scene.push_offset);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
    barrier();

    for (uint32_t i = 0; i < scene.output_count; i++) {
        VkBufferImageCopy copy = {.bufferOffset = i * PICTURE_BYTES,
                                  .imageExtent = {SIDE, SIDE, 1},
                                  .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}};
        vkCmdCopyImageToBuffer(commands, scene.outputs[i].image.handle, VK_IMAGE_LAYOUT_GENERAL,
                               readback.handle, 1, &copy);
    }
    barrier();
    CHECK(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv) {
    if (argc < 6 || argc % 2)
        FAIL("usage: fragdraw SCENE DATA VERT.spv FRAG.spv OUT [FRAG.spv OUT]...");
    read_scene(argv[1]);
    size_t data_size;
    const char *data = read_file(argv[2], &data_size);
    if (data_size % scene.block_size)
        FAIL("%s is not a whole number of blocks", argv[2]);
    size_t rounds = data_size / scene.block_size, round_bytes = scene.output_count * PICTURE_BYTES;
    char *pixels = malloc(rounds * round_bytes);
    if (!pixels)
        FAIL("out of memory");

    open_device();
    create_layout_and_sets();
    create_resources();
    for (int arg = 4; arg < argc; arg += 2) {
        VkPipeline pipeline = create_pipeline(argv[3], argv[arg]);
        for (size_t round = 0; round < rounds; round++) {
            draw(pipeline, data + round * scene.block_size);
            memcpy(pixels + round * round_bytes, readback.mapped, round_bytes);
        }
        FILE *out = fopen(argv[arg + 1], "wb");
        if (!out || fwrite(pixels, round_bytes, rounds, out) != rounds || fclose(out))
            FAIL("cannot write %s", argv[arg + 1]);
    }
    return 0;
}
