/* vkrun: run one Vulkan compute shader on raw files, and time it.
 *
 *   cc -O2 vkrun.c -o vkrun -lvulkan
 *
 * The first physical device is used; choose a driver with VK_ICD_FILENAMES.
 * Every buffer is as large as its IN file and is refilled from it before each
 * dispatch, so OUT holds the result of exactly one dispatch whatever --repeat is.
 *
 * SET:BINDING.N is element N of an array. Buffers with the same IN and OUT are one.
 *
 * Printed on stdout, one "name value" per line:
 *   device      the device and driver
 *   compile_ms  shader module + pipeline creation + first dispatch - run_ms
 *               (some drivers generate machine code only at the first dispatch)
 *   run_ms      the fastest of N further dispatches, from submit to idle
 *
 * Exit status: 0 done, 1 a file or Vulkan call failed, 2 bad arguments.
 */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

enum { MAX_BUFFERS = 256, MAX_SETS = 8, MAX_SPECS = 64 };

typedef struct {
    void *data;
    size_t size;
} Blob;

typedef struct {
    uint32_t set, binding, element;
    VkDescriptorType type;
    const char *in_path;
    Blob input;
    const char *out_path; /* NULL: not written back */
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped;
} Buffer;

/* What the command line asks for. */
typedef struct {
    Blob spirv, push;
    const char *entry;
    uint32_t groups[3], repeat;
    uint32_t spec_count, spec_values[MAX_SPECS];
    VkSpecializationMapEntry spec_map[MAX_SPECS];
    uint32_t buffer_count, set_count;
    Buffer buffers[MAX_BUFFERS];
} Job;

/* The Vulkan objects that carry it out. */
typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceLimits limits;
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    VkDescriptorSet sets[MAX_SETS];
    VkPipelineLayout layout;
    VkShaderModule module;
    VkPipeline pipeline;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
} Context;

/* ---- Small helpers ---- */

static _Noreturn void die(const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("vkrun: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(1);
}

static _Noreturn void usage(const char *problem) {
    fprintf(stderr,
            "vkrun: %s\n"
            "usage: vkrun shader.spv --groups X,Y,Z [--entry NAME] [--spec ID=U32]...\n"
            "             [--push FILE] --buffer SET:BINDING=IN[:OUT]...\n"
            "             [--uniform SET:BINDING=IN]... [--repeat N]\n",
            problem);
    exit(2);
}

#define CHECK(call)                                            \
    do {                                                       \
        VkResult result_ = (call);                             \
        if (result_ < 0)                                       \
            die("%s failed with VkResult %d", #call, result_); \
    } while (0)

static double now_ms(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

static Blob read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END))
        die("%s: %s", path, strerror(errno));
    long size = ftell(file);
    if (size <= 0)
        die("%s: empty file", path);
    rewind(file);
    Blob blob = {malloc((size_t)size), (size_t)size};
    if (!blob.data || fread(blob.data, 1, blob.size, file) != blob.size)
        die("%s: cannot read", path);
    fclose(file);
    return blob;
}

static void write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file))
        die("%s: %s", path, strerror(errno));
}

/* ---- Command line ---- */

/* Reads a decimal or 0x number that ends in `terminator`, and steps past both. */
static uint32_t take_u32(char **text, char terminator) {
    char *start = *text, *end;
    int base = strncmp(start, "0x", 2) ? 10 : 16;
    unsigned long long value = strtoull(start, &end, base);
    if (*start < '0' || *start > '9' || *end != terminator || value > UINT32_MAX)
        usage("malformed number or separator");
    *text += end - start + 1;
    return (uint32_t)value;
}

static void add_buffer(Job *job, char *text, VkDescriptorType type) {
    if (job->buffer_count == MAX_BUFFERS)
        usage("too many buffers");
    Buffer buffer = {.type = type};
    buffer.set = take_u32(&text, ':');
    const int has_element = text[strcspn(text, ".=")] == '.';
    buffer.binding = take_u32(&text, has_element ? '.' : '=');
    buffer.element = has_element ? take_u32(&text, '=') : 0;
    if (buffer.set >= MAX_SETS)
        usage("set number too large");
    for (uint32_t i = 0; i < job->buffer_count; i++)
        if (job->buffers[i].set == buffer.set && job->buffers[i].binding == buffer.binding &&
            job->buffers[i].element == buffer.element)
            usage("binding given twice");
    char *colon = strchr(text, ':');
    if (colon && type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
        *colon = '\0';
        buffer.out_path = colon + 1;
    }
    buffer.in_path = text;
    buffer.input = read_file(text);
    job->buffers[job->buffer_count++] = buffer;
    if (job->set_count <= buffer.set)
        job->set_count = buffer.set + 1;
}

static void add_spec(Job *job, char *text) {
    if (job->spec_count == MAX_SPECS)
        usage("too many specialization constants");
    uint32_t i = job->spec_count++;
    job->spec_map[i] = (VkSpecializationMapEntry){take_u32(&text, '='), 4 * i, 4};
    job->spec_values[i] = take_u32(&text, '\0');
}

static void parse_arguments(Job *job, int argc, char **argv) {
    if (argc < 2 || argv[1][0] == '-')
        usage("no shader given");
    job->entry = "main";
    job->repeat = 1;
    for (int i = 2; i < argc; i += 2) {
        char *option = argv[i], *value = argv[i + 1];
        if (!value) {
            usage("option without a value");
        } else if (!strcmp(option, "--groups")) {
            job->groups[0] = take_u32(&value, ',');
            job->groups[1] = take_u32(&value, ',');
            job->groups[2] = take_u32(&value, '\0');
        } else if (!strcmp(option, "--entry")) {
            job->entry = value;
        } else if (!strcmp(option, "--spec")) {
            add_spec(job, value);
        } else if (!strcmp(option, "--push")) {
            job->push = read_file(value);
        } else if (!strcmp(option, "--buffer")) {
            add_buffer(job, value, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
        } else if (!strcmp(option, "--uniform")) {
            add_buffer(job, value, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
        } else if (!strcmp(option, "--repeat")) {
            job->repeat = take_u32(&value, '\0');
        } else {
            usage("unknown option");
        }
    }
    if (!job->groups[0] || !job->groups[1] || !job->groups[2])
        usage("--groups needs three positive numbers");
    if (!job->buffer_count || !job->repeat)
        usage("need at least one buffer and one repeat");
    job->spirv = read_file(argv[1]);
    if (job->spirv.size % 4 || *(uint32_t *)job->spirv.data != 0x07230203)
        die("%s: not a SPIR-V module", argv[1]);
}

/* ---- Device ---- */

static void choose_device(Context *c) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "vkrun",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&info, NULL, &c->instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(c->instance, &count, &c->physical));
    if (!count)
        die("no Vulkan device");

    VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
    vkGetPhysicalDeviceProperties2(c->physical, &all);
    if (all.properties.apiVersion < VK_API_VERSION_1_3)
        die("%s does not support Vulkan 1.3", all.properties.deviceName);
    c->limits = all.properties.limits;
    printf("device %s; %s\n", all.properties.deviceName, driver.driverInfo);

    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(c->physical, &count, families);
    while (c->queue_family < count && !(families[c->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        c->queue_family++;
    if (c->queue_family == count)
        die("no compute queue");
}

static int has_extension(const Context *c, const char *name) {
    static VkExtensionProperties list[1024];
    uint32_t count = 1024;
    CHECK(vkEnumerateDeviceExtensionProperties(c->physical, NULL, &count, list));
    for (uint32_t i = 0; i < count; i++)
        if (!strcmp(list[i].extensionName, name))
            return 1;
    return 0;
}

/* Enables every core feature the device has (robustBufferAccess too), and those of
 * the compute extensions below, by handing the queried feature chain straight back. */
static void create_device(Context *c) {
    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .pNext = &v13};
    VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .pNext = &v12};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};

    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic_float2 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT};
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR explicit_layout = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
    VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR uniform_flow = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
    const struct {
        const char *name;
        void *features, **next;
    } wanted[] = {
        {"VK_EXT_shader_atomic_float", &atomic_float, &atomic_float.pNext},
        {"VK_EXT_shader_atomic_float2", &atomic_float2, &atomic_float2.pNext},
        {"VK_KHR_workgroup_memory_explicit_layout", &explicit_layout, &explicit_layout.pNext},
        {"VK_KHR_shader_subgroup_uniform_control_flow", &uniform_flow, &uniform_flow.pNext},
    };
    enum { WANTED = sizeof wanted / sizeof *wanted };
    const char *extensions[WANTED];
    uint32_t extension_count = 0;
    for (int i = 0; i < WANTED; i++) {
        if (!has_extension(c, wanted[i].name))
            continue;
        extensions[extension_count++] = wanted[i].name;
        *wanted[i].next = features.pNext;
        features.pNext = wanted[i].features;
    }
    vkGetPhysicalDeviceFeatures2(c->physical, &features);

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = c->queue_family, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = extension_count,
                               .ppEnabledExtensionNames = extensions};
    CHECK(vkCreateDevice(c->physical, &info, NULL, &c->device));
    vkGetDeviceQueue(c->device, c->queue_family, 0, &c->queue);
}

/* Drivers do not check these, and an oracle must not answer from undefined behaviour. */
static void check_limits(const Context *c, const Job *job) {
    for (int i = 0; i < 3; i++)
        if (job->groups[i] > c->limits.maxComputeWorkGroupCount[i])
            die("at most %u groups in dimension %d", c->limits.maxComputeWorkGroupCount[i], i);
    if (job->push.size % 4 || job->push.size > c->limits.maxPushConstantsSize)
        die("push constants must be whole words, at most %u bytes", c->limits.maxPushConstantsSize);
    if (job->set_count > c->limits.maxBoundDescriptorSets)
        die("at most %u descriptor sets", c->limits.maxBoundDescriptorSets);
    for (uint32_t i = 0; i < job->buffer_count; i++) {
        const Buffer *b = &job->buffers[i];
        uint32_t most = b->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER ? c->limits.maxUniformBufferRange
                                                                     : c->limits.maxStorageBufferRange;
        if (b->input.size > most)
            die("buffer %u:%u is larger than %u bytes", b->set, b->binding, most);
    }
}

/* ---- Buffers and descriptors ---- */

/* Makes a buffer in host-visible, coherent memory and leaves it mapped. */
static void create_buffer(const Context *c, Buffer *b) {
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = b->input.size,
                               .usage =
                                   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    CHECK(vkCreateBuffer(c->device, &info, NULL, &b->handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(c->device, b->handle, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(c->physical, &memory);

    const VkMemoryPropertyFlags host =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t type = 0;
    while (type < memory.memoryTypeCount &&
           !((needs.memoryTypeBits >> type & 1) && (memory.memoryTypes[type].propertyFlags & host) == host))
        type++;
    if (type == memory.memoryTypeCount)
        die("no host-visible memory");

    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                       .memoryTypeIndex = type};
    CHECK(vkAllocateMemory(c->device, &allocation, NULL, &b->memory));
    CHECK(vkBindBufferMemory(c->device, b->handle, b->memory, 0));
    CHECK(vkMapMemory(c->device, b->memory, 0, VK_WHOLE_SIZE, 0, &b->mapped));
}

/* The first buffer that is the same as this one. */
static const Buffer *original_of(const Job *job, const Buffer *b) {
    const Buffer *first = job->buffers;
    while (first < b && !(first->out_path && b->out_path && !strcmp(first->in_path, b->in_path) &&
                          !strcmp(first->out_path, b->out_path)))
        first++;
    return first;
}

static uint32_t count_elements(const Job *job, const Buffer *array) {
    uint32_t count = 0;
    for (const Buffer *b = job->buffers; b < job->buffers + job->buffer_count; b++)
        if (b->set == array->set && b->binding == array->binding && b->element >= count)
            count = b->element + 1;
    return count;
}

/* The layouts come from the command line, not from the shader. Unused sets are empty. */
static void create_layouts(Context *c, const Job *job) {
    for (uint32_t set = 0; set < job->set_count; set++) {
        VkDescriptorSetLayoutBinding bindings[MAX_BUFFERS];
        VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .pBindings = bindings};
        for (const Buffer *b = job->buffers; b < job->buffers + job->buffer_count; b++)
            if (b->set == set && !b->element)
                bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                    b->binding, b->type, count_elements(job, b), VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        CHECK(vkCreateDescriptorSetLayout(c->device, &info, NULL, &c->set_layouts[set]));
    }
    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, (uint32_t)job->push.size};
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = job->set_count, .pSetLayouts = c->set_layouts,
                                       .pushConstantRangeCount = job->push.size != 0,
                                       .pPushConstantRanges = &push};
    CHECK(vkCreatePipelineLayout(c->device, &info, NULL, &c->layout));
}

static void create_descriptors(Context *c, const Job *job) {
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_BUFFERS},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_BUFFERS}};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = MAX_SETS,
                                       .poolSizeCount = 2, .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(c->device, &pool, NULL, &c->descriptor_pool));
    VkDescriptorSetAllocateInfo sets = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = c->descriptor_pool,
                                        .descriptorSetCount = job->set_count, .pSetLayouts = c->set_layouts};
    CHECK(vkAllocateDescriptorSets(c->device, &sets, c->sets));
    for (const Buffer *b = job->buffers; b < job->buffers + job->buffer_count; b++) {
        VkDescriptorBufferInfo range = {original_of(job, b)->handle, 0, VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = c->sets[b->set],
                                      .dstBinding = b->binding,
                                      .dstArrayElement = b->element,
                                      .descriptorCount = 1,
                                      .descriptorType = b->type,
                                      .pBufferInfo = &range};
        vkUpdateDescriptorSets(c->device, 1, &write, 0, NULL);
    }
}

/* ---- Compiling and running ---- */

/* Returns the milliseconds it took. */
static double create_pipeline(Context *c, const Job *job) {
    double start = now_ms();
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = job->spirv.size, .pCode = job->spirv.data};
    CHECK(vkCreateShaderModule(c->device, &module, NULL, &c->module));
    VkSpecializationInfo spec = {job->spec_count, job->spec_map, 4 * job->spec_count, job->spec_values};
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = c->module,
                                                  .pName = job->entry, .pSpecializationInfo = &spec},
                                        .layout = c->layout};
    CHECK(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 1, &info, NULL, &c->pipeline));
    return now_ms() - start;
}

static void record_commands(Context *c, const Job *job) {
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = c->queue_family};
    CHECK(vkCreateCommandPool(c->device, &pool, NULL, &c->command_pool));
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = c->command_pool, .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(c->device, &allocation, &c->commands));

    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(c->commands, &begin));
    vkCmdBindPipeline(c->commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->pipeline);
    vkCmdBindDescriptorSets(c->commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout, 0, job->set_count,
                            c->sets, 0, NULL);
    if (job->push.size)
        vkCmdPushConstants(c->commands, c->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, (uint32_t)job->push.size,
                           job->push.data);
    vkCmdDispatch(c->commands, job->groups[0], job->groups[1], job->groups[2]);
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(c->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(c->commands));
}

/* Refills the buffers (not timed), dispatches once, and returns the milliseconds it took. */
static double dispatch(const Context *c, const Job *job) {
    for (const Buffer *b = job->buffers; b < job->buffers + job->buffer_count; b++)
        memcpy(b->mapped, b->input.data, b->input.size);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &c->commands};
    double start = now_ms();
    CHECK(vkQueueSubmit(c->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(c->queue));
    return now_ms() - start;
}

static void destroy(Context *c, Job *job) {
    vkDestroyCommandPool(c->device, c->command_pool, NULL);
    vkDestroyPipeline(c->device, c->pipeline, NULL);
    vkDestroyShaderModule(c->device, c->module, NULL);
    vkDestroyDescriptorPool(c->device, c->descriptor_pool, NULL);
    vkDestroyPipelineLayout(c->device, c->layout, NULL);
    for (uint32_t set = 0; set < job->set_count; set++)
        vkDestroyDescriptorSetLayout(c->device, c->set_layouts[set], NULL);
    for (Buffer *b = job->buffers; b < job->buffers + job->buffer_count; b++) {
        vkDestroyBuffer(c->device, b->handle, NULL);
        vkFreeMemory(c->device, b->memory, NULL);
        free(b->input.data);
    }
    vkDestroyDevice(c->device, NULL);
    vkDestroyInstance(c->instance, NULL);
    free(job->spirv.data);
    free(job->push.data);
}

int main(int argc, char **argv) {
    static Job job;
    static Context context;
    parse_arguments(&job, argc, argv);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);

    choose_device(&context);
    check_limits(&context, &job);
    create_device(&context);
    for (uint32_t i = 0; i < job.buffer_count; i++)
        create_buffer(&context, &job.buffers[i]);
    create_layouts(&context, &job);
    create_descriptors(&context, &job);

    double pipeline_ms = create_pipeline(&context, &job);
    record_commands(&context, &job);
    double first_ms = dispatch(&context, &job);
    double run_ms = dispatch(&context, &job);
    for (uint32_t i = 1; i < job.repeat; i++) {
        double ms = dispatch(&context, &job);
        if (ms < run_ms)
            run_ms = ms;
    }

    for (const Buffer *b = job.buffers; b < job.buffers + job.buffer_count; b++)
        if (b->out_path)
            write_file(b->out_path, original_of(&job, b)->mapped, b->input.size);
    printf("compile_ms %.3f\nrun_ms %.3f\n", pipeline_ms + first_ms - run_ms, run_ms);
    destroy(&context, &job);
    return 0;
}
