#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void text_append(Context *context, Text *text, const char *characters, size_t size) {
    RESERVE(context, *text, size + 1);
    if (size)
        memcpy(text->items + text->count, characters, size);
    text->count += (uint32_t)size;
    text->items[text->count] = '\0';
}

void text_print(Context *context, Text *text, const char *format, ...) {
    size_t room = 128;
    for (;;) {
        RESERVE(context, *text, room);
        va_list arguments;
        va_start(arguments, format);
        const int size = vsnprintf(text->items + text->count, room, format, arguments);
        va_end(arguments);
        if (size < 0)
            fail(context, SPRY_INTERNAL_ERROR, "module: text could not be formatted");
        if ((size_t)size < room) {
            text->count += (uint32_t)size;
            return;
        }
        room = (size_t)size + 1;
    }
}

const char *printable(Context *context, const char *name) {
    const size_t size = strlen(name) + 1;
    return make_printable(memcpy(allocate(context, size), name, size));
}
