/* What the driver's tests share. They know only Vulkan, so they run on any driver.
 *
 *     TEST(adds_long_integers, "shaderInt64") {
 *         words[0] = 1;
 *         RUN("void main() { w[1] = uint((uint64_t(w[0]) << 40) >> 38); }");
 *         EXPECT_WORDS(1, 4);
 *     }
 *
 * The string names the features, extensions and properties that the test backs. Each test has a process, an
 * instance and a device of its own, with those features and extensions and no others, so the validation layer
 * shows a name that is missing. A property that is named must be asked for. What a test makes with these
 * helpers is destroyed after it, and then no memory may be left, nor a message that it has not expected. */
#ifndef SPRY_TESTS_VULKAN_HARNESS_H
#define SPRY_TESTS_VULKAN_HARNESS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "structure_types.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define FOREVER UINT64_MAX
#define MILLISECOND UINT64_C(1000000)

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* ---- runner.c ---- */

typedef struct Test {
    const char *name, *backs;
    void (*run)(void);
    struct Test *next;
} Test;

extern Test *all_tests;
extern const Test *current_test;
extern bool is_validating;

void add_test(Test *test);

#define TEST(name, backs)                                       \
    static void name(void);                                     \
    __attribute__((constructor)) static void add_##name(void) { \
        static Test test = {#name, backs, name, NULL};          \
        add_test(&test);                                        \
    }                                                           \
    static void name(void)

/* Each ends the test. Spry may skip none. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void skip(const char *reason);

/* For what only Spry promises, and for what is not valid. */
void only_on_spry(void);
void only_without_validation(void);

/* What a failure is to say besides its place. */
void set_context(const char *text);

/* Text that lasts until the test ends. */
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeros that last as long. */
void *zeros_of(size_t size);

bool has_word(const char *words, const char *word);

void expect_equal(const char *file, int line, const char *what, uint64_t actual, uint64_t wanted);
void expect_words(const char *file, int line, const uint32_t *actual, const uint32_t *wanted, size_t count);
void expect_near(const char *file, int line, double actual, double wanted, double tolerance);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT(condition) ((condition) ? (void)0 : FAIL("not so: %s", #condition))
#define EXPECT_EQUAL(actual, wanted) \
    expect_equal(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(wanted))
#define EXPECT_NEAR(actual, wanted, tolerance) expect_near(__FILE__, __LINE__, actual, wanted, tolerance)
#define OK(call) expect_equal(__FILE__, __LINE__, #call, (uint64_t)(call), VK_SUCCESS)
#define EXPECT_WORDS_AT(place, ...) \
    expect_words(__FILE__, __LINE__, place, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)
#define EXPECT_WORDS(...) EXPECT_WORDS_AT(words, __VA_ARGS__)

/* A pointer to one of Vulkan's structs, with its sType. */
#define INFO(Name, ...) (&(Vk##Name){.sType = TYPE_OF_##Name, __VA_ARGS__})

/* ---- allocator.c ---- */

/* Callbacks that count, and fail the test if a thread of the driver's own calls them. */
extern const VkAllocationCallbacks *const allocator;
extern _Thread_local bool is_own_thread;

size_t live_allocations(void);

/* Makes so many allocations succeed, and the next fail; with `stays_short`, all later ones too. */
void fail_allocation(size_t successes, bool stays_short);

/* Undoes that, and says whether it has come to a failure. */
bool stop_failing(void);

/* Counts one allocation. */
bool may_allocate(void);

/* ---- session.c ---- */

extern VkInstance instance;
extern VkPhysicalDevice physical_device;
extern VkDevice device;
extern VkQueue queue;
extern VkCommandPool command_pool;
extern VkCommandBuffer commands; /* being recorded */
extern bool is_spry;

/* The runner calls these, and a test may, to have another environment or engine name. */
void start_session(const char *engine);
void end_session(void);

/* Has the object destroyed when the session ends, the latest first. */
typedef void Destroyer(VkDevice device, void *object, const VkAllocationCallbacks *allocator);
void destroy_later(Destroyer *destroy, void *object);

#define CREATE(Name, ...)                                                                  \
    ({                                                                                     \
        Vk##Name made;                                                                     \
        OK(vkCreate##Name(device, INFO(Name##CreateInfo, __VA_ARGS__), allocator, &made)); \
        destroy_later((Destroyer *)vkDestroy##Name, made);                                 \
        made;                                                                              \
    })

/* A command of an extension. */
#define COMMAND(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

/* Takes the driver's earliest message, which must match this extended regular expression. */
void expect_message(const char *pattern);
void forget_messages(void);

/* ---- reported.c ---- */

/* A feature or a property, in one of the structs that have it. */
typedef struct {
    const char *name;
    VkStructureType type;
    uint32_t struct_size, offset, size;
    bool is_feature;
    const char *extensions; /* that bring the struct; NULL for Vulkan 1.3's own */
} Member;

extern const Member members[];
extern const size_t member_count;

/* What the device says. It lasts until the next call. */
const void *value_of(const Member *member);

/* The first member of this name that the current test may use, or NULL. */
const Member *find_member(const char *name);

/* A property that the test backs. The bytes last until the test ends. */
const void *property(const char *name);
uint64_t number(const char *name);

/* A limit, which on Spry must not be over `most`: what the test can afford. Another driver's is cut to that.
 */
uint32_t limit(const char *name, uint32_t most);

/* Skips the test unless the property is true. */
void need(const char *name);

void check_that_properties_were_used(void);

/* ---- objects.c ---- */

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    uint32_t *words; /* mapped */
} Buffer;

/* Every shader has `uint w[]` at set 0, binding 0, which is this buffer. It starts as zeros. */
enum { OUTPUT_BYTES = 1 << 16 };
extern Buffer output;
extern uint32_t *words;

/* Memory that the host sees. `next` extends the allocation. */
VkDeviceMemory make_memory(VkDeviceSize size, const void *next);

/* A buffer for every use, whose contents are undefined; and one whose words count up from `first`. */
Buffer make_buffer(VkDeviceSize size);
Buffer make_series(uint32_t count, uint32_t first);

/* An image in the general layout. What `info` leaves at zero is 1, or 2D and for copies and sampling. */
VkImage make_image(VkImageCreateInfo info, VkDeviceMemory *memory);
#define IMAGE(...) make_image((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, __VA_ARGS__}, NULL)

extern const VkImageSubresourceRange whole_image;
VkImageView make_view(VkImage image, VkImageViewType type, VkFormat format);

/* Records a copy into an image. What `region` leaves at zero is 1, or the color. */
void upload(VkImage image, VkBufferImageCopy region, const void *bytes, size_t size);

/* Runs all that is recorded, and a copy out of an image. */
void *download(VkImage image, VkBufferImageCopy region, size_t size);

VkCommandBuffer begin_commands(VkCommandBufferLevel level, VkCommandBufferUsageFlags usage);

/* Orders everything before it and everything after, the host's reads too. */
void barrier(VkCommandBuffer buffer);

/* Ends and submits `commands`, waits for them, and begins again. */
void finish(void);

/* ---- shaders.c ---- */

/* A module of GLSL, without its first lines, or of assembly. */
VkShaderModuleCreateInfo compile(const char *source);

typedef struct {
    VkDescriptorType type;
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    VkBufferView view;
} Resource;

#define STORAGE(of)                                                                   \
    {                                                                                 \
        VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffer = {(of).handle, 0, VK_WHOLE_SIZE } \
    }
#define UNIFORM(of)                                                                   \
    {                                                                                 \
        VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .buffer = {(of).handle, 0, VK_WHOLE_SIZE } \
    }
#define SAMPLED(view, sampler)                                                                         \
    {                                                                                                  \
        VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .image = { sampler, view, VK_IMAGE_LAYOUT_GENERAL } \
    }
#define STORED(view)                                                                       \
    {                                                                                      \
        VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .image = { NULL, view, VK_IMAGE_LAYOUT_GENERAL } \
    }

/* A shader with one set of descriptors, and 128 bytes of push constants. */
typedef struct {
    const char *source;
    Resource resources[5]; /* at bindings 1 and up */
    const VkSpecializationInfo *constants;
    VkPipelineCreateFlags flags;
    VkPipelineShaderStageCreateFlags stage_flags;
    const void *stage_next;
} Job;

typedef struct {
    VkPipeline pipeline;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layout;
} Kernel;

/* For a compute stage. A binding's count is 1 if left at 0. */
VkDescriptorSetLayout make_set_layout(VkDescriptorSetLayoutBinding *bindings, uint32_t count,
                                      VkDescriptorSetLayoutCreateFlags flags);
#define SET_LAYOUT(flags, ...)                                     \
    make_set_layout((VkDescriptorSetLayoutBinding[]){__VA_ARGS__}, \
                    LENGTH(((VkDescriptorSetLayoutBinding[]){__VA_ARGS__})), flags)

VkPipelineLayout make_layout(const VkDescriptorSetLayout *sets, uint32_t count, uint32_t push_size);
VkComputePipelineCreateInfo pipeline_info(const char *source, VkPipelineLayout layout);
VkPipeline make_pipeline(VkComputePipelineCreateInfo info);

/* From a pool of its own, for up to `most` descriptors of each type. */
VkDescriptorSet make_set(VkDescriptorSetLayout layout, uint32_t most);

/* The write points into the resource. */
VkWriteDescriptorSet write_of(VkDescriptorSet set, uint32_t binding, uint32_t element,
                              const Resource *resource);
void write_set(VkDescriptorSet set, uint32_t binding, uint32_t element, Resource resource);

Kernel make_kernel(const Job *job);
void bind_kernel(VkCommandBuffer buffer, Kernel kernel, const Job *job);
Kernel bind_job(const Job *job);

/* Dispatches one workgroup, and finishes. */
void run_bound(void);

#define BIND(...) bind_job(&(Job){__VA_ARGS__})
#define RUN(...) (BIND(__VA_ARGS__), run_bound())

static inline float float_at(uint32_t index) {
    float value;
    memcpy(&value, &words[index], sizeof value);
    return value;
}

static inline void put_float(uint32_t index, float value) {
    memcpy(&words[index], &value, sizeof value);
}

#endif
