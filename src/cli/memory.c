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
    return is_full ? or_exit(reallocarray(items, count ? 2 * count : 1, item_size)) : items;
}

char *new_string(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string;
    const int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return or_exit(length < 0 ? NULL : string);
}

char *join_strings(const char *const *strings) {
    size_t size = 1;
    for (const char *const *each = strings; *each; each++)
        size += strlen(*each);
    char *const joined = or_exit(malloc(size));
    char *end = joined;
    for (*end = '\0'; *strings; strings++)
        end = stpcpy(end, *strings);
    return joined;
}

bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix) {
    const size_t length = strlen(string);
    return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}
