/* The instance and the device that a test runs on, and what they say. */
#include <pthread.h>
#include <regex.h>

#include "harness.h"

enum { MOST_NAMES = 64, MOST_MESSAGES = 64 };

VkInstance instance;
VkPhysicalDevice physical_device;
VkDevice device;
VkQueue queue;
VkCommandPool command_pool;
VkCommandBuffer commands;
bool is_spry;

static VkDebugUtilsMessengerEXT messenger;

/* ---- Messages ---- */

static pthread_mutex_t message_lock = PTHREAD_MUTEX_INITIALIZER;
static char messages[MOST_MESSAGES][1024];
static uint32_t messages_given, messages_taken;

static VkBool32 receive(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                        VkDebugUtilsMessageTypeFlagsEXT types,
                        const VkDebugUtilsMessengerCallbackDataEXT *data, void *unused) {
    (void)types, (void)unused;
    const char *const id = data->pMessageIdName ? data->pMessageIdName : "";
    if (strcmp(id, "Spry") == 0) {
        pthread_mutex_lock(&message_lock);
        snprintf(messages[messages_given++ % MOST_MESSAGES], sizeof *messages, "%s", data->pMessage);
        pthread_mutex_unlock(&message_lock);
    } else if (severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT &&
               strcmp(id, "Loader Message") != 0) {
        FAIL("%s: %s", id, data->pMessage);
    }
    return false;
}

void expect_message(const char *pattern) {
    regex_t compiled;
    EXPECT(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) == 0);
    pthread_mutex_lock(&message_lock);
    const char *const message =
        messages_taken < messages_given ? messages[messages_taken++ % MOST_MESSAGES] : "";
    if (regexec(&compiled, message, 0, NULL, 0))
        FAIL("the message is '%s', and not '%s'", message, pattern);
    pthread_mutex_unlock(&message_lock);
    regfree(&compiled);
}

void forget_messages(void) {
    pthread_mutex_lock(&message_lock);
    messages_taken = messages_given;
    pthread_mutex_unlock(&message_lock);
}

/* ---- Starting ---- */

typedef struct {
    const char *items[MOST_NAMES];
    uint32_t count;
} Names;

/* The extensions in a list that the test backs. */
static Names backed_among(const VkExtensionProperties *offered, uint32_t count) {
    Names names = {0};
    for (uint32_t index = 0; index < count; index++)
        if (has_word(current_test->backs, offered[index].extensionName))
            names.items[names.count++] = offered[index].extensionName;
    return names;
}

static bool is_among(const Names *names, const char *name) {
    for (uint32_t index = 0; index < names->count; index++)
        if (strcmp(names->items[index], name) == 0)
            return true;
    return false;
}

static Names create_instance(const char *engine) {
    static VkExtensionProperties offered[MOST_NAMES];
    uint32_t count = LENGTH(offered);
    OK(vkEnumerateInstanceExtensionProperties(NULL, &count, offered));
    Names extensions = backed_among(offered, count);
    if (!is_among(&extensions, VK_EXT_DEBUG_UTILS_EXTENSION_NAME))
        extensions.items[extensions.count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    OK(vkCreateInstance(
        INFO(InstanceCreateInfo,
             .pApplicationInfo =
                 INFO(ApplicationInfo, .pEngineName = engine, .apiVersion = VK_API_VERSION_1_3),
             .enabledLayerCount = is_validating, (const char *[]){"VK_LAYER_KHRONOS_validation"},
             extensions.count, extensions.items),
        allocator, &instance));
    OK(((PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance,
                                                                  "vkCreateDebugUtilsMessengerEXT"))(
        instance,
        INFO(DebugUtilsMessengerCreateInfoEXT,
             .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
             VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
             receive),
        allocator, &messenger));
    count = 1;
    OK(vkEnumeratePhysicalDevices(instance, &count, &physical_device));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical_device, &properties);
    is_spry = strncmp(properties.deviceName, "Spry", strlen("Spry")) == 0;
    return extensions;
}

static void enable_feature(VkBaseOutStructure *chain, const Member *member) {
    if (!*(const VkBool32 *)value_of(member))
        skip(member->name);
    while (chain->sType != member->type) {
        if (!chain->pNext)
            (chain->pNext = zeros_of(member->struct_size))->sType = member->type;
        chain = chain->pNext;
    }
    *(VkBool32 *)((char *)chain + member->offset) = true;
}

static void create_device(const Names *of_instance) {
    static VkExtensionProperties offered[512];
    uint32_t count = LENGTH(offered);
    OK(vkEnumerateDeviceExtensionProperties(physical_device, NULL, &count, offered));
    const Names extensions = backed_among(offered, count);
    VkPhysicalDeviceFeatures2 *const features = INFO(PhysicalDeviceFeatures2);
    char name[VK_MAX_EXTENSION_NAME_SIZE];
    const char *rest = current_test->backs;
    for (int length; sscanf(rest, "%255s%n", name, &length) == 1; rest += length) {
        const Member *const member = find_member(name);
        if (member && member->is_feature)
            enable_feature((VkBaseOutStructure *)features, member);
        else if (!member && !is_among(&extensions, name) && !is_among(of_instance, name))
            skip(name);
    }
    OK(vkCreateDevice(physical_device,
                      INFO(DeviceCreateInfo, features, .queueCreateInfoCount = 1,
                           INFO(DeviceQueueCreateInfo, .queueCount = 1, (float[]){1}),
                           .enabledExtensionCount = extensions.count, extensions.items),
                      allocator, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

void start_session(const char *engine) {
    const Names extensions = create_instance(engine);
    create_device(&extensions);
    command_pool = CREATE(CommandPool, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    commands = begin_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY, 0);
    output = make_buffer(OUTPUT_BYTES);
    words = memset(output.words, 0, OUTPUT_BYTES);
}

/* ---- Ending ---- */

typedef struct Made {
    struct Made *earlier;
    Destroyer *destroy;
    void *object;
} Made;

static Made *latest;

void destroy_later(Destroyer *destroy, void *object) {
    Made *const made = zeros_of(sizeof *made);
    *made = (Made){latest, destroy, object};
    latest = made;
}

void end_session(void) {
    vkDeviceWaitIdle(device);
    for (; latest; latest = latest->earlier)
        latest->destroy(device, latest->object, allocator);
    vkDestroyDevice(device, allocator);
    ((PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"))(
        instance, messenger, allocator);
    vkDestroyInstance(instance, allocator);
    if (messages_taken < messages_given)
        FAIL("the driver says: %s", messages[messages_taken % MOST_MESSAGES]);
    if (is_spry)
        EXPECT_EQUAL(live_allocations(), 0);
}
