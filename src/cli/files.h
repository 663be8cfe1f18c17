/* Reads and writes whole files in few system calls. What returns `int` gives 0, an errno value or a
 * FileError. */
#ifndef SPRY_CLI_FILES_H
#define SPRY_CLI_FILES_H

#include "cli/paths.h"

/* Reused from file to file. A zeroed buffer is empty; the owner frees `bytes`. */
typedef struct {
    char *bytes;
    size_t size;
    size_t capacity;
} Buffer;

typedef enum { FILE_OVER_LIMIT = -1, FILE_PROTECTED = -2 } FileError;

const char *describe_file_error(int error);

/* Replaces the buffer's contents with the file's. */
int read_file(const char *path, Buffer *buffer);

/* All or nothing: after a failure or an interruption an existing file is untouched and a new one is gone. A
 * symbolic link stays one, and owner and permissions are kept. Devices and pipes are simply written to, but a
 * terminal gets no control characters. */
int write_file(const char *path, const void *bytes, size_t size);

/* From now on `write_file` refuses this file of arguments. Call it before any thread starts. */
void protect_file(const char *path);

/* Creates the folders that lead to `path`. */
int create_parents(const char *path);

/* Whether the contents start as a binary module does. */
bool is_binary_module(Buffer contents);

#endif
