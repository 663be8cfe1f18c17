/* Finds the modules under a folder. */
#ifndef SPRY_CLI_SEARCH_H
#define SPRY_CLI_SEARCH_H

#include <stdbool.h>
#include <stddef.h>

/* Is given a module's path and 0, or the path of a folder that cannot be searched and the cause. */
typedef void Found(void *data, const char *path, int error);

/* In capitals or not. `extension` is as ".spv". */
bool has_extension(const char *name, const char *extension);

/* 0 unless the name ends as a module's does. */
size_t module_extension_length(const char *name);

/* Calls `found` on this thread, by name and depth first. The search follows links, but not into a folder that
 * it is already in, nor into `barred`, which may be NULL. */
void search_folder(const char *folder, const char *barred, size_t thread_count, Found *found, void *data);

#endif
