/* Memory runs out at each allocation in turn of a program that makes one of everything: once for that
 * allocation alone, and once for good. The call must say so, or do without; and nothing may be left behind.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "harness.h"

typedef struct {
    const VkAllocationCallbacks *allocator;
    VkShaderModuleCreateInfo code;
    VkInstance instance;
    VkDevice device;
    struct {
        Destroyer *destroy;
        void *object;
    } made[32];
    uint32_t count;
    bool is_of_library; /* which fails, and not the callbacks */
} Program;

static bool succeeds(VkResult result, const char *call) {
    if (result && result != VK_ERROR_OUT_OF_HOST_MEMORY && result != VK_ERROR_OUT_OF_DEVICE_MEMORY)
        FAIL("%.40s gives %d", call, result);
    return !result;
}

#define TRY(call)               \
    if (!succeeds(call, #call)) \
    return false

#define KEEP(handle, destroyer)                                      \
    (program->made[program->count].destroy = (Destroyer *)destroyer, \
     program->made[program->count++].object = handle)

#define MAKE(Name, handle, ...)                                                                 \
    Vk##Name handle;                                                                            \
    TRY(vkCreate##Name(own, INFO(Name##CreateInfo, __VA_ARGS__), program->allocator, &handle)); \
    KEEP(handle, vkDestroy##Name)

static bool open_device(Program *program) {
    VkInstance made;
    TRY(vkCreateInstance(
        INFO(InstanceCreateInfo, .pApplicationInfo = INFO(ApplicationInfo, .apiVersion = VK_API_VERSION_1_3)),
        program->allocator, &made));
    program->instance = made;
    VkPhysicalDevice physical;
    TRY(vkEnumeratePhysicalDevices(made, &(uint32_t){1}, &physical));
    VkDevice own;
    TRY(vkCreateDevice(
        physical,
        INFO(DeviceCreateInfo,
             INFO(PhysicalDeviceVulkan12Features, INFO(PhysicalDeviceVulkan13Features, .privateData = true),
                  .bufferDeviceAddress = true),
             .queueCreateInfoCount = 1, INFO(DeviceQueueCreateInfo, .queueCount = 1, (float[]){1})),
        program->allocator, &own));
    program->device = own;
    return true;
}

static bool make_small_objects(Program *program, VkBuffer buffer, VkDeviceMemory memory,
                               VkDescriptorSetLayout layout) {
    const VkDevice own = program->device;
    MAKE(BufferView, texels, .buffer = buffer, VK_FORMAT_R32_UINT, 0, 4);
    MAKE(Image, image, .imageType = VK_IMAGE_TYPE_2D, VK_FORMAT_R8_UNORM, {1, 1, 1}, 1, 1,
         VK_SAMPLE_COUNT_1_BIT, .usage = VK_IMAGE_USAGE_SAMPLED_BIT);
    TRY(vkBindImageMemory(own, image, memory, 2048));
    MAKE(ImageView, view, .image = image, VK_IMAGE_VIEW_TYPE_2D, VK_FORMAT_R8_UNORM,
         .subresourceRange = whole_image);
    MAKE(Sampler, sampler);
    MAKE(Semaphore, semaphore);
    MAKE(Event, event);
    MAKE(QueryPool, queries, .queryType = VK_QUERY_TYPE_TIMESTAMP, 1);
    MAKE(PipelineCache, cache);
    MAKE(DescriptorUpdateTemplate, update, .descriptorUpdateEntryCount = 1,
         &(VkDescriptorUpdateTemplateEntry){0, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
         .descriptorSetLayout = layout);
    MAKE(PrivateDataSlot, slot);
    TRY(vkSetPrivateData(own, VK_OBJECT_TYPE_EVENT, (uintptr_t)event, slot, 1));
    return true;
}

static bool record_and_run(Program *program, VkPipeline pipeline, VkPipelineLayout layout,
                           VkDescriptorSet set, VkBuffer buffer) {
    const VkDevice own = program->device;
    MAKE(CommandPool, pool);
    MAKE(Fence, fence);
    VkCommandBuffer buffers[2] = {commands, commands};
    const VkResult allocated = vkAllocateCommandBuffers(
        own, INFO(CommandBufferAllocateInfo, .commandPool = pool, .commandBufferCount = 2), buffers);
    EXPECT(!allocated || (!buffers[0] && !buffers[1]));
    TRY(allocated);
    TRY(vkBeginCommandBuffer(*buffers, INFO(CommandBufferBeginInfo)));
    const VkDeviceAddress address =
        vkGetBufferDeviceAddress(own, INFO(BufferDeviceAddressInfo, .buffer = buffer));
    vkCmdFillBuffer(*buffers, buffer, 0, VK_WHOLE_SIZE, 0);
    barrier(*buffers);
    vkCmdBindPipeline(*buffers, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(*buffers, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(*buffers, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof address, &address);
    for (uint32_t round = 0; round < 3; round++)
        vkCmdDispatch(*buffers, 500, 1, 1);
    barrier(*buffers);
    TRY(vkEndCommandBuffer(*buffers));
    VkQueue its_queue;
    vkGetDeviceQueue(own, 0, 0, &its_queue);
    TRY(vkQueueSubmit(its_queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, buffers), fence));
    /* Work that has been taken on can only be lost. */
    const VkResult result = vkWaitForFences(own, 1, &fence, true, FOREVER);
    EXPECT(!result || (result == VK_ERROR_DEVICE_LOST && program->is_of_library));
    return !result;
}

static bool compute(Program *program) {
    const VkDevice own = program->device;
    VkDeviceMemory memory;
    TRY(vkAllocateMemory(own,
                         INFO(MemoryAllocateInfo,
                              INFO(MemoryAllocateFlagsInfo, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT),
                              4096),
                         program->allocator, &memory));
    KEEP(memory, vkFreeMemory);
    MAKE(Buffer, buffer, .size = 64,
         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
             VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    TRY(vkBindBufferMemory(own, buffer, memory, 0));
    MAKE(DescriptorSetLayout, set_layout, .bindingCount = 1,
         &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                         VK_SHADER_STAGE_COMPUTE_BIT});
    MAKE(PipelineLayout, layout, .setLayoutCount = 1, &set_layout, 1,
         &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 8});
    MAKE(DescriptorPool, pool, .maxSets = 2, 1,
         &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2});
    VkDescriptorSet sets[2];
    const VkResult allocated =
        vkAllocateDescriptorSets(own,
                                 INFO(DescriptorSetAllocateInfo, .descriptorPool = pool, 2,
                                      (VkDescriptorSetLayout[]){set_layout, set_layout}),
                                 sets);
    EXPECT(!allocated || (!sets[0] && !sets[1]));
    TRY(allocated);
    const Resource resource = STORAGE((Buffer){buffer});
    const VkWriteDescriptorSet write = write_of(sets[1], 0, 0, &resource);
    vkUpdateDescriptorSets(own, 1, &write, 0, NULL);
    MAKE(ShaderModule, module, .codeSize = program->code.codeSize, program->code.pCode);
    VkPipeline pipeline;
    const VkResult compiled =
        vkCreateComputePipelines(own, NULL, 1,
                                 INFO(ComputePipelineCreateInfo,
                                      .stage = *INFO(PipelineShaderStageCreateInfo,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT, module, "main"),
                                      layout),
                                 program->allocator, &pipeline);
    EXPECT(!compiled || !pipeline);
    TRY(compiled);
    KEEP(pipeline, vkDestroyPipeline);
    if (!make_small_objects(program, buffer, memory, set_layout) ||
        !record_and_run(program, pipeline, layout, sets[1], buffer))
        return false;
    uint32_t *sums;
    TRY(vkMapMemory(own, memory, 0, VK_WHOLE_SIZE, 0, (void **)&sums));
    EXPECT_WORDS_AT(sums, 3 * 500 * 2, 3 * 500 * 2);
    return true;
}

static void close_device(Program *program) {
    while (program->count--)
        program->made[program->count].destroy(program->device, program->made[program->count].object,
                                              program->allocator);
    vkDestroyDevice(program->device, program->allocator);
    vkDestroyInstance(program->instance, program->allocator);
}

/* Returns how many allocations there are. */
static size_t fail_each(Program start, void (*expect_nothing_left)(void)) {
    start.code = compile(
        "layout(buffer_reference) buffer Word { uint v; }; layout(push_constant) uniform Push { Word word; };"
        "layout(local_size_x = 2) in; shared uint one;"
        "void main() { one = 1; barrier(); atomicAdd(word.v, one); atomicAdd(w[1], 1); }");
    for (size_t round = 0;; round++) {
        static char context[64];
        snprintf(context, sizeof context, "allocation %zu%s", round / 2, round % 2 ? " and on" : "");
        set_context(context);
        Program program = start;
        fail_allocation(round / 2, round % 2);
        const bool is_done = open_device(&program) && compute(&program);
        close_device(&program);
        const bool has_failed = stop_failing();
        expect_nothing_left();
        EXPECT(is_done || has_failed);
        if (!has_failed)
            return round / 2;
    }
}

static size_t live_before;

static void expect_no_callbacks_memory(void) {
    EXPECT_EQUAL(live_allocations(), live_before);
}

TEST(the_callbacks_run_out, "") {
    only_on_spry();
    only_without_validation();
    live_before = live_allocations();
    EXPECT(fail_each((Program){allocator}, expect_no_callbacks_memory) > 30);
}

#ifdef HAS_SCARCE_LIBRARY

/* One copy of the driver is linked so that it calls these, and not the C library. LeakSanitizer sees no
 * mappings, so they are counted here. */

size_t arena_chunk_size = 128 << 10;
static atomic_bool is_scarce;
static atomic_size_t mapped_bytes;

static bool may_take(void) {
    errno = ENOMEM;
    return !is_scarce || may_allocate();
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__wrap_malloc(size_t size) {
    return may_take() ? malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_take() ? calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    return may_take() ? realloc(memory, size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return may_take() ? aligned_alloc(alignment, size) : NULL;
}

void *__wrap_mmap64(void *place, size_t size, int protection, int flags, int file, off_t offset) {
    void *const memory = may_take() ? mmap(place, size, protection, flags, file, offset) : MAP_FAILED;
    mapped_bytes += memory == MAP_FAILED ? 0 : size;
    return memory;
}

int __wrap_munmap(void *memory, size_t size) {
    mapped_bytes -= size;
    return munmap(memory, size);
}

int __wrap_mprotect(void *memory, size_t size, int protection) {
    return may_take() ? mprotect(memory, size, protection) : -1;
}

int __wrap_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *data) {
    return may_take() ? pthread_create(thread, attributes, run, data) : EAGAIN;
}
// NOLINTEND(bugprone-reserved-identifier)

static size_t mapped_before;

static void expect_no_mappings(void) {
    EXPECT_EQUAL(mapped_bytes, mapped_before);
}

static size_t fail_each_of_the_library(void) {
    only_without_validation();
    OK(vkDeviceWaitIdle(device));
    mapped_before = mapped_bytes;
    arena_chunk_size = 1;
    is_scarce = true;
    const size_t count = fail_each((Program){.is_of_library = true}, expect_no_mappings);
    is_scarce = false;
    printf("%s: %zu allocations\n", current_test->name, count);
    return count;
}

TEST(the_c_library_runs_out, "") {
    EXPECT(fail_each_of_the_library() > 300);
}

TEST(the_c_library_runs_out_under_the_interpreter, "") {
    setenv("SPRY_VULKAN_CHECK", "1", true);
    EXPECT(fail_each_of_the_library() > 100);
}

#endif
