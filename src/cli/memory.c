/* Heap memory and strings for the command. */
#include "cli/memory.h"

#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *or_exit(void *pointer) {
    if (!pointer) {
        fputs("spry: out of memory\n", stderr);
        exit(EXIT_FAILED);
    }
    return pointer;
}

void *with_room(void *items, size_t count, size_t item_size) {
    const bool is_full = (count & (count - 1)) == 0; /* capacities are powers of two */
    if (!is_full)
        return items;
    return or_exit(count < SIZE_MAX / 2 / item_size ? realloc(items, (count ? 2 * count : 1) * item_size)
                                                    : NULL);
}

char *format_string(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *const string = or_exit(length < 0 ? NULL : malloc((size_t)length + 1));
    vsnprintf(string, (size_t)length + 1, format, arguments);
    return string;
}

char *new_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *const string = format_string(format, arguments);
    va_end(arguments);
    return string;
}

char *copy_string(const char *start, size_t length) {
    char *const copy = memcpy(or_exit(malloc(length + 1)), start, length);
    copy[length] = '\0';
    return copy;
}

char *join_strings(const char *const *strings) {
    size_t size = 1;
    for (const char *const *each = strings; *each; each++)
        size += strlen(*each);
    char *const joined = or_exit(malloc(size));
    char *end = joined;
    for (; *strings; strings++) {
        const size_t length = strlen(*strings);
        memcpy(end, *strings, length);
        end += length;
    }
    *end = '\0';
    return joined;
}

bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix) {
    const size_t length = strlen(string);
    return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}
