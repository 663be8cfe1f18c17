/* Whole-file reading and writing. A small file takes four system calls to read and three to create. */
#include "cli/files.h"

#include "base/printable.h"
#include "cli/interruptions.h"
#include "cli/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 * 1024, MOST_BYTES = 1 << 30 };

static OsIdentity *protected_files;
static size_t protected_count;

const char *describe_file_error(int error) {
    return error == FILE_OVER_LIMIT  ? "a file must be under 1 GiB"
           : error == FILE_PROTECTED ? "it holds this command's arguments"
                                     : strerror(error);
}

static bool grow(Buffer *buffer, size_t capacity) {
    char *const bytes = realloc(buffer->bytes, capacity);
    if (bytes)
        *buffer = (Buffer){bytes, buffer->size, capacity};
    return bytes;
}

static int read_all(OsFile file, Buffer *buffer) {
    OsStatus status;
    const uint64_t expected =
        os_file_status(file, &status) == 0 && status.kind == OS_REGULAR ? status.size : 0;
    buffer->size = 0;
    if (expected >= MOST_BYTES)
        return FILE_OVER_LIMIT;
    if (expected >= buffer->capacity &&
        !grow(buffer, expected < FIRST_CAPACITY ? FIRST_CAPACITY : (size_t)expected + 1))
        return ENOMEM;
    for (;;) {
        size_t count;
        const int error =
            os_read(file, buffer->bytes + buffer->size, buffer->capacity - buffer->size, &count);
        buffer->size += count;
        if (error || !count || (buffer->size == expected && buffer->size < buffer->capacity))
            return error;
        if (buffer->size >= MOST_BYTES)
            return FILE_OVER_LIMIT;
        if (buffer->size == buffer->capacity &&
            !grow(buffer, buffer->size < MOST_BYTES / 2 ? 2 * buffer->size : MOST_BYTES))
            return ENOMEM;
    }
}

int read_file(const char *path, Buffer *buffer) {
    if (is_standard_stream(path))
        return read_all(os_standard_stream(OS_INPUT), buffer);
    OsFile file;
    int error = os_open(path, OS_READ, &file);
    if (error)
        return error;
    error = read_all(file, buffer);
    os_close(file);
    return error;
}

static int write_all(OsFile file, const char *bytes, size_t size) {
    int error = 0;
    for (size_t done = 0, count = 0; done < size && !error; done += count)
        error = os_write(file, bytes + done, size - done, &count);
    return error;
}

static int write_and_close(OsFile file, const void *bytes, size_t size) {
    const int error = write_all(file, bytes, size);
    const int closing_error = os_close(file);
    return error ? error : closing_error;
}

static int write_standard_output(const void *bytes, size_t size) {
    if (!os_is_terminal(OS_OUTPUT) || !size)
        return write_all(os_standard_stream(OS_OUTPUT), bytes, size);
    char *const shown = memcpy(or_exit(malloc(size)), bytes, size);
    mask_unprintable(shown, size, "\t\n");
    const int error = write_all(os_standard_stream(OS_OUTPUT), shown, size);
    free(shown);
    return error;
}

/* Fills the new file `path`. If there is an `old` one at `target`, the new one then takes its place. */
static int create_file(const char *path, const void *bytes, size_t size, const char *target,
                       const OsStatus *old) {
    if (!hold_interruptions())
        return EINTR;
    OsFile file;
    int error = os_open(path, old ? OS_CREATE_PRIVATE : OS_CREATE, &file);
    if (!error) {
        if (old) {
            os_set_owner(file, old->owner, old->group);
            os_set_permissions(file, old->permissions);
        }
        error = write_and_close(file, bytes, size);
        if (!error && old)
            error = os_replace(path, target);
        if (error)
            os_remove(path);
    }
    release_interruptions();
    return error;
}

static int replace_file(const char *path, const OsStatus *old, const void *bytes, size_t size) {
    enum { MOST_TRIES = 100 };
    char *target = NULL;
    int error = os_resolve(path, &target);
    for (uint64_t tries = 0; target && (!tries || (error == EEXIST && tries < MOST_TRIES)); tries++) {
        char *const temporary =
            new_string("%.*s.spry-%" PRIx64 "-%" PRIx64, (int)(file_name(target) - target), target,
                       old->identity.number, os_nanoseconds() + tries);
        error = create_file(temporary, bytes, size, target, old);
        free(temporary);
    }
    free(target);
    return error;
}

static bool has_contents(const char *path, const void *bytes, size_t size) {
    Buffer old = {0};
    const bool is_same =
        read_file(path, &old) == 0 && old.bytes && old.size == size && memcmp(old.bytes, bytes, size) == 0;
    free(old.bytes);
    return is_same;
}

void protect_file(const char *path) {
    OsStatus status;
    if (is_standard_stream(path) || os_path_status(path, &status) != 0)
        return;
    protected_files = with_room(protected_files, protected_count, sizeof *protected_files);
    protected_files[protected_count++] = status.identity;
}

static bool is_protected(OsIdentity identity) {
    for (size_t index = 0; index < protected_count; index++)
        if (os_is_same_file(protected_files[index], identity))
            return true;
    return false;
}

static int write_existing_file(const char *path, const void *bytes, size_t size) {
    OsFile file;
    const int error = os_open(path, OS_UPDATE, &file);
    if (error)
        return error;
    OsStatus status;
    if (os_file_status(file, &status) != 0 || status.kind != OS_REGULAR)
        return write_and_close(file, bytes, size);

    /* Replacing a file costs several times as much as reading it, and in a rebuild most do not change. */
    const bool is_done = status.size == size && has_contents(path, bytes, size) && os_touch(file) == 0;
    os_close(file);
    return is_done                         ? 0
           : is_protected(status.identity) ? FILE_PROTECTED
                                           : replace_file(path, &status, bytes, size);
}

int write_file(const char *path, const void *bytes, size_t size) {
    if (is_null_device(path))
        return 0;
    if (is_standard_stream(path))
        return write_standard_output(bytes, size);
    const int error = create_file(path, bytes, size, NULL, NULL);
    return error == EEXIST ? write_existing_file(path, bytes, size) : error;
}

int create_parents(const char *path) {
    const size_t length = (size_t)(file_name(path) - path);
    if (length <= 1)
        return 0;
    char *const folder = copy_string(path, length - 1);
    int error = os_create_folder(folder);
    if (error == ENOENT) {
        error = create_parents(folder);
        error = error ? error : os_create_folder(folder);
    }
    free(folder);
    return error == EEXIST ? 0 : error; /* another thread may have been first */
}

bool is_binary_module(Buffer contents) {
    return contents.size >= 4 && (memcmp(contents.bytes, "\x03\x02\x23\x07", 4) == 0 ||
                                  memcmp(contents.bytes, "\x07\x23\x02\x03", 4) == 0);
}
