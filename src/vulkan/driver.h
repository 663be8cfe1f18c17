/* What all of the Vulkan driver shares: instances, devices, their objects, and messages.
 *
 * Commands are defined under Vulkan's own names, which the library does not export. A handle is a pointer to
 * a `struct VkThing_T`, which the driver defines, so none needs a cast. */
#ifndef SPRY_VULKAN_DRIVER_H
#define SPRY_VULKAN_DRIVER_H

#include <string.h>
#include <vulkan/vk_icd.h>
#include <vulkan/vulkan_core.h>

#include "base/compiler.h"
#include "base/os.h"
#include "spry/device.h"
#include "vulkan/generated/newer.h"

#include "vulkan/generated/interface.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum {
    SUBGROUP_SIZE = 8,
    MOST_SETS = 8,
    MOST_DYNAMIC_BUFFERS = 16, /* of each of the two kinds */
    MOST_PUSHED_DESCRIPTORS = 32,
    MOST_PUSHED_BYTES = 256,
    MOST_DESCRIPTORS = 1000, /* that one pipeline uses */
    LARGEST_INLINE_BLOCK = 4096,
    MEMORY_ALIGNMENT = 64,
    PAGE_ALIGNMENT = 4096,
    LARGEST_ALLOCATION = INT32_MAX - (PAGE_ALIGNMENT - 1),
    NAME_SIZE = 80
};

typedef uint64_t ExtensionSet;
#define EXTENSION_BIT(extension) ((ExtensionSet)1 << (extension))
_Static_assert(EXTENSION_COUNT <= 64, "an ExtensionSet has a bit for each");

typedef struct PrivateValue PrivateValue;

/* The start of everything that has a handle. */
typedef struct {
    VK_LOADER_DATA loader; /* the loader's own, where the handle is dispatchable */
    PrivateValue *private_values;
} Object;

/* What the environment asks for; docs/vulkan.md has the variables. */
typedef struct {
    uint32_t threads; /* 0 is one a processor */
    bool checks, prints_profile;
    char *dump_folder, *statistics_path; /* or NULL */
    char *option_text;                   /* which `options` point into */
    const char *options[32];
    uint32_t option_count;
} Environment;

/* What the application says that it is built on. */
typedef enum { ENGINE_OTHER, ENGINE_DAWN, ENGINE_WGPU } Engine;

struct VkPhysicalDevice_T {
    Object object;
    VkInstance instance;
    uint64_t heap_size;
    SharedCounter heap_used;
};

struct VkInstance_T {
    Object object;
    VkAllocationCallbacks allocator;
    ExtensionSet extensions;
    Engine engine;
    Environment environment;
    struct VkPhysicalDevice_T physical_device;
    OsLock *lock; /* over the messengers */
    VkDebugUtilsMessengerEXT messengers;
};

struct VkDevice_T {
    Object object;
    VkAllocationCallbacks allocator;
    VkInstance instance;
    ExtensionSet extensions; /* the instance's too */
    bool has_robust_buffers;
    spry_device *runtime;
    VkQueue queue;
    OsLock *lock; /* over private data, and the names of pipelines */
    SharedCounter slot_count;
};

static inline uint64_t round_up(uint64_t size, uint64_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static inline uint64_t smaller(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

/* ---- object.c ---- */

/* The callbacks that were given, or else the parent's. A zeroed set stands for the C library's. */
VkAllocationCallbacks choose_allocator(const VkAllocationCallbacks *given,
                                       const VkAllocationCallbacks *parent);

/* As realloc and free, with 16 bytes of alignment. */
void *host_resize(const VkAllocationCallbacks *allocator, void *memory, size_t size,
                  VkSystemAllocationScope scope);
void host_free(const VkAllocationCallbacks *allocator, void *memory);

/* Zeros that start with an Object, or NULL. `given` may be NULL. */
void *new_object(VkDevice device, const VkAllocationCallbacks *given, size_t size);

/* It takes NULL. */
void delete_object(VkDevice device, const VkAllocationCallbacks *given, void *object);

/* For an object that is part of another, or outlives its handle. */
void forget_private_values(VkDevice device, Object *object);

static inline VkResult result_of_allocating(const void *memory) {
    return memory ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* The first struct of a type in a chain, or NULL. As with strchr, it is writable if the chain is. */
void *find_in_chain(const void *chain, VkStructureType type);

/* Answers a query for a list, which gives the count alone if `answers` is NULL. */
VkResult enumerate(const void *items, uint32_t item_count, size_t item_size, uint32_t *count, void *answers);

/* ---- environment.c ---- */

/* Says what is wrong with a variable, if anything is. Free it even then. */
VkResult read_environment(VkInstance instance);
void free_environment(VkInstance instance);

/* ---- messages.c ---- */

typedef enum {
    SEVERITY_WARNING = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
    SEVERITY_ERROR = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
} Severity;

/* Gives one line to the application's messengers, or to standard error if none takes it or if the user has
 * asked for checks. */
void tell(VkInstance instance, Severity severity, const char *format, ...) PRINTF_LIKE(3);

/* ---- extensions.c ---- */

/* Adds the named extensions of an instance or of a device. False if one is not offered. */
bool enable_extensions(const char *const *names, uint32_t count, bool of_instance, ExtensionSet *set);

/* ---- webgpu.c ---- */

Engine recognize_engine(const VkApplicationInfo *application);

static inline bool claims_graphics(VkInstance instance) {
    return instance->engine != ENGINE_OTHER;
}

/* The version and the extensions that an engine is shown. */
uint32_t shown_version(VkInstance instance);
ExtensionSet hidden_extensions(VkInstance instance);

void claim_drawing_features(VkPhysicalDeviceFeatures *features);
void claim_drawing_properties(Properties *properties);

/* ---- capabilities.c ---- */

/* Those of Vulkan 1.0 that are asked for, or NULL. */
const VkPhysicalDeviceFeatures *wanted_features(const VkDeviceCreateInfo *info);

/* Whether the device has every feature that is asked for. */
bool has_features(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info);

/* What identifies this build's pipeline caches. */
extern const uint8_t cache_uuid[VK_UUID_SIZE];

#endif
