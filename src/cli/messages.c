#include "cli/messages.h"

#include "base/printable.h"
#include "cli/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void print_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *const line = format_string(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", make_printable(line));
    free(line);
}

void print_library_log(const char *path, const char *log) {
    while (*log) {
        const size_t length = strcspn(log, "\n");
        if (starts_with(log, "warning: ") || starts_with(log, "remark: "))
            print_message("spry: %s: %.*s", path, (int)length, log);
        else
            fprintf(stderr, "%.*s\n", (int)length, log);
        log += length + (log[length] == '\n');
    }
}
