/* Limits on processor time and memory, in files as Linux lays them out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <ftw.h>

#include "base/os.h"
#include "base/quota.h"

static char root[32];

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *end = path + strlen(root) + 1; (end = strchr(end, '/')); *end++ = '/') {
        *end = '\0';
        os_create_folder(path);
    }
    FILE *const file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_least_of_the_groups_above_counts(void **state) {
    (void)state;
    assert_int_equal(processor_quota(root), UINT32_MAX);
    put("proc/self/cgroup", "0::/jobs/one\n");
    put("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/jobs/other/cpu.max", "100000 100000\n");
    assert_int_equal(processor_quota(root), UINT32_MAX);
    put("sys/fs/cgroup/jobs/one/cpu.max", "400000 100000\n");
    assert_int_equal(processor_quota(root), 4);
    put("sys/fs/cgroup/jobs/cpu.max", "125000 50000\n");
    assert_int_equal(processor_quota(root), 3);
}

static void a_container_has_its_group_at_the_top(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/cpu.max", "20000 100000\n");
    assert_int_equal(processor_quota(root), 1);
}

static void version_one_has_a_hierarchy_for_processors(void **state) {
    (void)state;
    put("proc/self/cgroup", "5:cpuset:/other\n4:cpuacct,cpu:/docker/1f\nnonsense\n0::/\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n");
    put("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "1000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(processor_quota(root), UINT32_MAX);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(processor_quota(root), 2);
}

static void memory_has_limits_of_its_own(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/job\n");
    put("sys/fs/cgroup/job/memory.max", "max\n");
    assert_int_equal(memory_quota(root), UINT64_MAX);
    put("sys/fs/cgroup/memory.max", "8589934592\n");
    assert_int_equal(memory_quota(root), UINT64_C(1) << 33);
    put("proc/self/cgroup", "7:memory:/job\n");
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n");
    assert_int_equal(memory_quota(root), 4096);
}

static int create_root(void **state) {
    (void)state;
    strcpy(root, "/tmp/spry-quota-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, create_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(the_least_of_the_groups_above_counts), IN_A_FOLDER(a_container_has_its_group_at_the_top),
        IN_A_FOLDER(memory_has_limits_of_its_own), IN_A_FOLDER(version_one_has_a_hierarchy_for_processors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
