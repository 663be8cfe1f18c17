#include "base/quota.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATH = 4096, LONGEST_NUMBERS = 64, DECIMAL = 10 };

static FILE *open_in(const char *folder, const char *name) {
    char path[LONGEST_PATH];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < LONGEST_PATH ? fopen(path, "r") : NULL;
}

/* Number `index` on a file's first line; 0 for a word such as "max", and where there is no file. */
static long long read_number(const char *folder, const char *name, uint32_t index) {
    char line[LONGEST_NUMBERS];
    FILE *const file = open_in(folder, name);
    if (!file)
        return 0;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (uint32_t place = 0; rest && place <= index; place++)
        number = strtoll(rest, &rest, DECIMAL);
    return number;
}

/* What one group allows; UINT64_MAX for no limit. */
typedef uint64_t Quota(const char *folder, bool is_unified);

static uint64_t processors_of_group(const char *folder, bool is_unified) {
    const long long time = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return UINT64_MAX;
    const long long period = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    return period > 0 ? (uint64_t)((time - 1) / period + 1) : UINT64_MAX;
}

static uint64_t memory_of_group(const char *folder, bool is_unified) {
    const long long bytes = read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
    return bytes > 0 ? (uint64_t)bytes : UINT64_MAX;
}

/* The least of a group and of those above it. A container may see its own group as the topmost. `hierarchy`
 * is "" for the unified one. */
static uint64_t quota_along(const char *root, const char *hierarchy, const char *group, Quota *quota_of) {
    char folder[LONGEST_PATH];
    const int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s%s/", root, *hierarchy ? "/" : "",
                                hierarchy, strcmp(group, "/") == 0 ? "" : group);
    if (length >= LONGEST_PATH)
        return UINT64_MAX;
    const char *const top = folder + length - 1 - strlen(group);
    uint64_t least = UINT64_MAX;
    for (char *end; (end = strrchr(folder, '/')) && end >= top;) {
        *end = '\0';
        const uint64_t quota = quota_of(folder, !*hierarchy);
        least = quota < least ? quota : least;
    }
    return least;
}

static bool lists(const char *controllers, const char *wanted) {
    for (const char *name = controllers; *name; name += *name == ',') {
        const size_t length = strcspn(name, ",");
        if (length == strlen(wanted) && strncmp(name, wanted, length) == 0)
            return true;
        name += length;
    }
    return false;
}

/* A line is NUMBER:CONTROLLERS:GROUP, with no controllers for the unified hierarchy of version 2. */
static uint64_t least_quota(const char *root, const char *controller, Quota *quota_of) {
    FILE *const file = open_in(root, "proc/self/cgroup");
    if (!file)
        return UINT64_MAX;
    uint64_t least = UINT64_MAX;
    for (char line[LONGEST_PATH]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *const controllers = strchr(line, ':');
        char *const group = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!group)
            continue;
        *group = '\0';
        const bool is_unified = !controllers[1];
        if (!is_unified && !lists(controllers + 1, controller))
            continue;
        const uint64_t quota = quota_along(root, is_unified ? "" : controller, group + 1, quota_of);
        least = quota < least ? quota : least;
    }
    fclose(file);
    return least;
}

uint32_t processor_quota(const char *root) {
    const uint64_t quota = least_quota(root, "cpu", processors_of_group);
    return quota < UINT32_MAX ? (uint32_t)quota : UINT32_MAX;
}

uint64_t memory_quota(const char *root) {
    return least_quota(root, "memory", memory_of_group);
}
