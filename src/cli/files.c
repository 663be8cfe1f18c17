/* Whole-file reading and writing. A small file takes four system calls to read and three to create. */
#include "cli/files.h"

#include "cli/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 64 * 1024, MOST_BYTES = 1 << 30 };

bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

static int read_all(int file, Buffer *buffer) {
    buffer->size = 0;
    for (;;) {
        if (buffer->size == buffer->capacity) {
            if (buffer->capacity >= MOST_BYTES)
                return EFBIG;
            const size_t capacity = buffer->capacity ? 2 * buffer->capacity : FIRST_CAPACITY;
            char *const bytes = realloc(buffer->bytes, capacity);
            if (!bytes)
                return ENOMEM;
            buffer->bytes = bytes;
            buffer->capacity = capacity;
        }
        const ssize_t count = read(file, buffer->bytes + buffer->size, buffer->capacity - buffer->size);
        if (count == 0)
            return 0;
        if (count > 0)
            buffer->size += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
}

int read_file(const char *path, Buffer *buffer) {
    if (is_standard_stream(path))
        return read_all(STDIN_FILENO, buffer);
    const int file = open(path, O_RDONLY);
    if (file < 0)
        return errno;
    const int error = read_all(file, buffer);
    close(file);
    return error;
}

static int write_all(int file, const char *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = write(file, bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int write_and_close(int file, const void *bytes, size_t size) {
    const int error = write_all(file, bytes, size);
    return close(file) != 0 && !error ? errno : error;
}

/* Fills a new file beside the regular file `path`, and only then puts it in its place. */
static int replace_file(const char *path, mode_t mode, const void *bytes, size_t size) {
    const char *const slash = strrchr(path, '/');
    char *const temporary = new_string("%.*s.spry-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    const int file = mkstemp(temporary);
    int error = errno;
    if (file >= 0) {
        fchmod(file, mode & ACCESSPERMS); /* fails only where files have no permissions */
        error = write_and_close(file, bytes, size);
        if (!error && rename(temporary, path) != 0)
            error = errno;
        if (error)
            unlink(temporary);
    }
    free(temporary);
    return error;
}

static bool has_contents(const char *path, const void *bytes, size_t size) {
    Buffer old = {0};
    const bool is_same =
        read_file(path, &old) == 0 && old.bytes && old.size == size && memcmp(old.bytes, bytes, size) == 0;
    free(old.bytes);
    return is_same;
}

static int write_existing_file(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_NOFOLLOW);
    const bool is_link = file < 0 && errno == ELOOP;
    if (is_link)
        file = open(path, O_WRONLY | O_CREAT, DEFFILEMODE);
    if (file < 0)
        return errno;
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return write_and_close(file, bytes, size);

    /* Replacing a file costs several times as much as reading it, and in a rebuild most do not change. */
    const bool is_done =
        (size_t)status.st_size == size && has_contents(path, bytes, size) && futimens(file, NULL) == 0;
    close(file);
    if (is_done)
        return 0;
    if (!is_link)
        return replace_file(path, status.st_mode, bytes, size);

    char *const target = realpath(path, NULL);
    const int error = target ? replace_file(target, status.st_mode, bytes, size) : errno;
    free(target);
    return error;
}

int write_file(const char *path, const void *bytes, size_t size) {
    if (is_standard_stream(path))
        return write_all(STDOUT_FILENO, bytes, size);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
    if (file < 0)
        return errno == EEXIST ? write_existing_file(path, bytes, size) : errno;
    const int error = write_and_close(file, bytes, size);
    if (error)
        unlink(path);
    return error;
}

int create_parents(const char *path) {
    const char *const slash = strrchr(path, '/');
    if (!slash || slash == path)
        return 0;
    char *const folder = or_exit(strndup(path, (size_t)(slash - path)));
    int error = mkdir(folder, ACCESSPERMS) == 0 ? 0 : errno;
    if (error == ENOENT) {
        error = create_parents(folder);
        if (!error && mkdir(folder, ACCESSPERMS) != 0)
            error = errno;
    }
    free(folder);
    return error == EEXIST ? 0 : error; /* another thread may have been first */
}
