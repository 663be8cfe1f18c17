/* Growing text in a context's memory. A zeroed text is empty; any other ends with an uncounted NUL. */
#ifndef SPRY_BASE_TEXT_H
#define SPRY_BASE_TEXT_H

#include "base/printable.h"
#include "base/vector.h"

typedef VECTOR(char) Text;

/* Appends `size` characters. */
void text_append(Context *context, Text *text, const char *characters, size_t size);

/* Appends what printf would print. */
void text_print(Context *context, Text *text, const char *format, ...) PRINTF_LIKE(3);

static inline bool is_text_byte(char byte) {
    return (uint8_t)byte >= ' ' || (byte >= '\t' && byte <= '\r');
}

/* A copy of a name from the input that is fit for a message or a listing. */
const char *printable(Context *context, const char *name);

#endif
