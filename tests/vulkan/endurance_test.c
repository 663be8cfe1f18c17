/* Long runs from several threads leave memory flat. A sanitizer holds freed memory back and looks for leaks
 * itself, so under one the runs are shorter, and memory is not measured. */
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include "harness.h"

enum { THREADS = 4, SHARE = IS_SANITIZED ? 50 : 1 };

typedef struct {
    size_t heap, resident;
} Footprint;

static Footprint footprint(void) {
    malloc_trim(0);
    char line[128];
    FILE *const file = fopen("/proc/self/statm", "r");
    EXPECT(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    const struct mallinfo2 heap = mallinfo2();
    return (Footprint){heap.uordblks + heap.hblkhd,
                       strtoul(strchr(line, ' '), NULL, 10) * (size_t)getpagesize()};
}

static uint32_t rounds;

static void run_threads(void *(*work)(void *), uint32_t count) {
    pthread_t threads[THREADS];
    rounds = count / THREADS / SHARE;
    for (uintptr_t index = 0; index < THREADS; index++)
        EXPECT(pthread_create(&threads[index], NULL, work, (void *)index) == 0);
    for (uint32_t index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
}

/* After a twentieth as many to warm up, a leak of the smallest block in each round would be over the margin.
 */
static void expect_flat(void *(*work)(void *), uint32_t count) {
    only_on_spry();
    only_without_validation();
    run_threads(work, count / 20);
    const Footprint before = footprint();
    run_threads(work, count);
    const Footprint after = footprint();
    if (IS_SANITIZED)
        return;
    printf("%s: the heap goes from %zu to %zu KiB, and resident memory from %zu to %zu\n", current_test->name,
           before.heap / 1024, after.heap / 1024, before.resident / 1024, after.resident / 1024);
    EXPECT(after.heap < before.heap + (64 << 10) && after.resident < before.resident + (2 << 20));
}

static const char adding[] =
    "layout(constant_id = 0) const uint step = 1; layout(push_constant) uniform Push { uint place; };"
    "layout(local_size_x = 8) in; void main() { atomicAdd(w[place], step); }";

static Kernel kernel;
static VkDescriptorSet set;
static VkShaderModuleCreateInfo code;
static VkPipelineCache cache;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    uint32_t place;
    VkCommandPool pool;
    VkFence fence;
} Worker;

static void prepare(void) {
    kernel = make_kernel(&(Job){adding});
    set = make_set(kernel.set_layout, 1);
    write_set(set, 0, 0, (Resource)STORAGE(output));
    code = compile(adding);
    cache = CREATE(PipelineCache);
}

static Worker start_worker(void *index) {
    is_own_thread = true;
    Worker worker = {16 * (uint32_t)(uintptr_t)index};
    OK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo), allocator, &worker.pool));
    OK(vkCreateFence(device, INFO(FenceCreateInfo), allocator, &worker.fence));
    return worker;
}

static void end_worker(const Worker *worker) {
    vkDestroyFence(device, worker->fence, allocator);
    vkDestroyCommandPool(device, worker->pool, allocator);
}

static void submit_and_wait(const Worker *worker, VkPipeline pipeline, uint32_t groups, uint32_t step) {
    VkCommandBuffer buffer;
    OK(vkAllocateCommandBuffers(
        device, INFO(CommandBufferAllocateInfo, .commandPool = worker->pool, .commandBufferCount = 1),
        &buffer));
    OK(vkBeginCommandBuffer(buffer, INFO(CommandBufferBeginInfo)));
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(buffer, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &worker->place);
    vkCmdDispatch(buffer, groups, 1, 1);
    barrier(buffer);
    OK(vkEndCommandBuffer(buffer));
    words[worker->place] = 0;
    pthread_mutex_lock(&queue_lock);
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, .commandBufferCount = 1, &buffer), worker->fence));
    pthread_mutex_unlock(&queue_lock);
    OK(vkWaitForFences(device, 1, &worker->fence, true, FOREVER));
    OK(vkResetFences(device, 1, &worker->fence));
    vkFreeCommandBuffers(device, worker->pool, 1, &buffer);
    EXPECT_EQUAL(words[worker->place], 8 * groups * step);
}

static void *make_pipelines(void *index) {
    const Worker worker = start_worker(index);
    for (uint32_t round = 0; round < rounds; round++) {
        const uint32_t step = THREADS * round + (uint32_t)(uintptr_t)index;
        VkShaderModule module;
        VkPipeline pipeline;
        OK(vkCreateShaderModule(device, &code, allocator, &module));
        OK(vkCreateComputePipelines(
            device, cache, 1,
            INFO(ComputePipelineCreateInfo,
                 .stage = *INFO(PipelineShaderStageCreateInfo, .stage = VK_SHADER_STAGE_COMPUTE_BIT, module,
                                "main",
                                &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &step}),
                 kernel.layout),
            allocator, &pipeline));
        vkDestroyShaderModule(device, module, allocator);
        submit_and_wait(&worker, pipeline, 1, step);
        vkDestroyPipeline(device, pipeline, allocator);
    }
    end_worker(&worker);
    return NULL;
}

static void *submit_work(void *index) {
    const Worker worker = start_worker(index);
    for (uint32_t round = 0; round < rounds; round++)
        submit_and_wait(&worker, kernel.pipeline, round % 64 ? 2 : 2000, 1);
    end_worker(&worker);
    return NULL;
}

TEST(ten_thousand_pipelines, "") {
    prepare();
    expect_flat(make_pipelines, 10000);
}

TEST(a_hundred_thousand_submissions, "") {
    prepare();
    expect_flat(submit_work, 100000);
}
