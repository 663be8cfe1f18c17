// run-vkfft WIDTH HEIGHT [ROUNDS]: a complex Fourier transform in two dimensions by VkFFT, on the first
// device.
//
// The forward transform is compared with a plain DFT, and its inverse with the input. Prints "device",
// "error" (the largest, as a part of the mean magnitude) and "run_ms" (the best time of a forward and an
// inverse one). The exit status is 1 if a call fails or the error is too large.

#include <chrono>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

// VkFFT 1.2 lists glslang's limits in the layout of glslang 11. This takes the list, and gives the defaults
// instead.
struct OldLimits {
    int counts[offsetof(glslang_resource_t, max_mesh_output_vertices_ext) / sizeof(int) + 1];
    glslang_limits_t limits;
    const glslang_resource_t *operator&() const { return glslang_default_resource(); }
};

#define VKFFT_BACKEND 0
#define glslang_resource_t OldLimits
#include <vkFFT.h>

#define CHECK(call) check((int)(call), #call)

enum { FORWARD = -1, INVERSE = 1 };

static const size_t SAMPLED_BINS = 48, DEFAULT_ROUNDS = 20;
static const double TOLERANCE = 1e-3;
static const double TURN = 6.283185307179586;

struct Context {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkFence fence;
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t bytes;
    std::complex<float> *mapped;
};

static void check(int status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "run-vkfft: error %d from %s\n", status, call);
        exit(1);
    }
}

static double now_ms() {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

// Both drivers that this is run on can compute on their first queue family.
static void open_device(Context *context) {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance, nullptr, &context->instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(context->instance, &count, &context->physical) < 0 || count == 0);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(context->physical, &properties);
    printf("device %s\n", properties.deviceName);

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(context->physical, &device, nullptr, &context->device));
    vkGetDeviceQueue(context->device, 0, 0, &context->queue);
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    CHECK(vkCreateCommandPool(context->device, &pool, nullptr, &context->pool));
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(context->device, &fence, nullptr, &context->fence));
}

static void map_buffer(Context *context) {
    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = context->bytes,
                                       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CHECK(vkCreateBuffer(context->device, &buffer, nullptr, &context->buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context->device, context->buffer, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(context->physical, &memory);
    // Vulkan promises such a type for every buffer.
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & wanted) != wanted)
        type++;
    const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                             .allocationSize = needs.size,
                                             .memoryTypeIndex = type};
    CHECK(vkAllocateMemory(context->device, &allocation, nullptr, &context->memory));
    CHECK(vkBindBufferMemory(context->device, context->buffer, context->memory, 0));
    CHECK(vkMapMemory(context->device, context->memory, 0, VK_WHOLE_SIZE, 0, (void **)&context->mapped));
}

static void close_device(const Context *context) {
    vkDestroyBuffer(context->device, context->buffer, nullptr);
    vkFreeMemory(context->device, context->memory, nullptr);
    vkDestroyFence(context->device, context->fence, nullptr);
    vkDestroyCommandPool(context->device, context->pool, nullptr);
    vkDestroyDevice(context->device, nullptr);
    vkDestroyInstance(context->instance, nullptr);
}

static VkCommandBuffer record(const Context *context, VkFFTApplication *plan, int direction) {
    const VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                    .commandPool = context->pool,
                                                    .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    CHECK(vkAllocateCommandBuffers(context->device, &allocation, &commands));
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    VkFFTLaunchParams launch = {.commandBuffer = &commands};
    CHECK(VkFFTAppend(plan, direction, &launch));
    const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, nullptr, 0, nullptr);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

static void submit(const Context *context, VkCommandBuffer commands) {
    const VkSubmitInfo work = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(context->queue, 1, &work, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(context->queue));
}

// Both parts are spread over -1 to 1.
static std::complex<float> input(size_t index) {
    uint32_t bits = (uint32_t)(index + 1) * 0x9E3779B1U;
    bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
    return {(float)(bits & 0xFFFF) / 32768 - 1, (float)(bits >> 16) / 32768 - 1};
}

static std::complex<double> plain_bin(size_t width, size_t height, size_t bin) {
    const size_t row = bin / width;
    const std::complex<double> across = std::polar(1.0, -TURN * (double)(bin % width) / (double)width);
    std::complex<double> sum = 0;
    for (size_t y = 0; y < height; y++) {
        std::complex<double> turn = std::polar(1.0, -TURN * (double)(row * y % height) / (double)height);
        for (size_t x = 0; x < width; x++, turn *= across)
            sum += std::complex<double>(input(y * width + x)) * turn;
    }
    return sum;
}

// A NaN is the largest error.
static double worse(double error, double other) {
    return std::isnan(other) || other > error ? other : error;
}

static double forward_error(const std::complex<float> *result, size_t width, size_t height) {
    const size_t count = width * height;
    double error = 0;
    for (size_t bin = 0; bin < count; bin += count / SAMPLED_BINS + 1) {
        const std::complex<double> found = result[bin];
        error = worse(error, std::abs(found - plain_bin(width, height, bin)) / sqrt((double)count));
    }
    return error;
}

int main(int argc, char **argv) {
    const size_t width = argc > 2 ? strtoul(argv[1], nullptr, 10) : 0;
    const size_t height = argc > 2 ? strtoul(argv[2], nullptr, 10) : 0;
    const size_t rounds = argc > 3 ? strtoul(argv[3], nullptr, 10) : DEFAULT_ROUNDS;
    if (width < 2 || height < 1 || rounds < 1) {
        fputs("usage: run-vkfft WIDTH HEIGHT [ROUNDS]\n", stderr);
        return 2;
    }
    const size_t count = width * height;
    Context context = {.bytes = count * sizeof(std::complex<float>)};
    open_device(&context);
    map_buffer(&context);
    const VkFFTConfiguration configuration = {.FFTdim = height > 1 ? 2U : 1U,
                                              .size = {width, height, 1},
                                              .physicalDevice = &context.physical,
                                              .device = &context.device,
                                              .queue = &context.queue,
                                              .commandPool = &context.pool,
                                              .fence = &context.fence,
                                              .bufferSize = &context.bytes,
                                              .buffer = &context.buffer,
                                              .normalize = 1};
    static VkFFTApplication plan;
    CHECK(initializeVkFFT(&plan, configuration));
    VkCommandBuffer forward = record(&context, &plan, FORWARD);
    VkCommandBuffer inverse = record(&context, &plan, INVERSE);

    for (size_t index = 0; index < count; index++)
        context.mapped[index] = input(index);
    submit(&context, forward);
    double error = forward_error(context.mapped, width, height);
    submit(&context, inverse);
    for (size_t index = 0; index < count; index++)
        error = worse(error, std::abs(context.mapped[index] - input(index)));

    double best = INFINITY;
    for (size_t round = 0; round < rounds; round++) {
        const double started = now_ms();
        submit(&context, forward);
        submit(&context, inverse);
        best = fmin(best, now_ms() - started);
    }
    printf("error %.3g\nrun_ms %.3f\n", error, best);
    deleteVkFFT(&plan);
    close_device(&context);
    return error <= TOLERANCE ? 0 : 1;
}
