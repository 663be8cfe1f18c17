/* The variables through which a user, or `spry vulkan`, talks to the driver. */
#include <stdlib.h>

#include "vulkan/driver.h"

enum { MOST_DEVICE_THREADS = 1024 };

static bool is_on(const char *name) {
    const char *const value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

/* Leaves `copy` alone if the variable is empty. False if there is no memory. */
static bool copy_variable(VkInstance instance, const char *name, char **copy) {
    const char *const value = getenv(name);
    if (!value || !*value)
        return true;
    const size_t size = strlen(value) + 1;
    *copy = host_resize(&instance->allocator, NULL, size, VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
    return *copy && memcpy(*copy, value, size);
}

static VkResult read_threads(VkInstance instance) {
    const char *const value = getenv("SPRY_VULKAN_THREADS");
    char *end = NULL;
    const unsigned long threads = value ? strtoul(value, &end, 10) : 0;
    if (value && (*end || threads > MOST_DEVICE_THREADS)) {
        tell(instance, SEVERITY_ERROR, "SPRY_VULKAN_THREADS: '%s' is not a number up to %d", value,
             MOST_DEVICE_THREADS);
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    instance->environment.threads = (uint32_t)threads;
    return VK_SUCCESS;
}

/* A misspelt option is reported now, and not by each pipeline. */
static VkResult try_options(VkInstance instance) {
    const Environment *const environment = &instance->environment;
    spry_program *const program = spry_program_create();
    if (!program)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const spry_status status =
        spry_program_set_options(program, environment->options, environment->option_count);
    if (status == SPRY_INVALID_OPTION)
        tell(instance, SEVERITY_ERROR, "SPRY_VULKAN_OPTIONS: %s", spry_program_error(program));
    spry_program_destroy(program);
    return status == SPRY_OUT_OF_MEMORY ? VK_ERROR_OUT_OF_HOST_MEMORY
           : status                     ? VK_ERROR_INITIALIZATION_FAILED
                                        : VK_SUCCESS;
}

static VkResult split_options(VkInstance instance) {
    Environment *const environment = &instance->environment;
    for (char *cursor = environment->option_text; *(cursor += strspn(cursor, " \t\r\n"));) {
        if (environment->option_count == LENGTH(environment->options)) {
            tell(instance, SEVERITY_ERROR, "SPRY_VULKAN_OPTIONS: it takes up to %zu options",
                 LENGTH(environment->options));
            return VK_ERROR_INITIALIZATION_FAILED;
        }
        environment->options[environment->option_count++] = cursor;
        cursor += strcspn(cursor, " \t\r\n");
        if (*cursor)
            *cursor++ = '\0';
    }
    return try_options(instance);
}

VkResult read_environment(VkInstance instance) {
    Environment *const environment = &instance->environment;
    environment->checks = is_on("SPRY_VULKAN_CHECK");
    environment->prints_profile = is_on("SPRY_VULKAN_PROFILE");
    if (!copy_variable(instance, "SPRY_VULKAN_DUMP", &environment->dump_folder) ||
        !copy_variable(instance, "SPRY_VULKAN_STATS", &environment->statistics_path) ||
        !copy_variable(instance, "SPRY_VULKAN_OPTIONS", &environment->option_text))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkResult result = read_threads(instance);
    return result || !environment->option_text ? result : split_options(instance);
}

void free_environment(VkInstance instance) {
    host_free(&instance->allocator, instance->environment.dump_folder);
    host_free(&instance->allocator, instance->environment.statistics_path);
    host_free(&instance->allocator, instance->environment.option_text);
}
