/* How much processor time and memory Linux's control groups allow a process, as a container's limits set
 * them. */
#ifndef SPRY_BASE_QUOTA_H
#define SPRY_BASE_QUOTA_H

#include <stdint.h>

/* In processors, rounded up; UINT32_MAX where there is no limit. `root` is "", or a folder that stands in for
 * the root of the file system. */
uint32_t processor_quota(const char *root);

/* In bytes; UINT64_MAX, or nearly half of it, where there is no limit. */
uint64_t memory_quota(const char *root);

#endif
