/* Reads and writes whole files in few system calls. Each function returns 0 or an errno value. */
#ifndef SPRY_CLI_FILES_H
#define SPRY_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Reused from file to file. A zeroed buffer is empty; the owner frees `bytes`. */
typedef struct {
    char *bytes;
    size_t size;
    size_t capacity;
} Buffer;

/* Whether `path` is "-", which stands for standard input or output. */
bool is_standard_stream(const char *path);

/* Replaces the buffer's contents with the file's. */
int read_file(const char *path, Buffer *buffer);

/* All or nothing: after a failure an existing file is untouched and a new one is gone. A symbolic link
 * stays one, and permissions are kept. Devices and pipes are simply written to. */
int write_file(const char *path, const void *bytes, size_t size);

/* Creates the folders that lead to `path`. */
int create_parents(const char *path);

#endif
