#include "base/printable.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static bool is_printable(uint32_t code) {
    const bool is_control = code < ' ' || (code >= 0x7f && code <= 0x9f);
    const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !breaks_or_reorders && (code < 0xd800 || code > 0xdfff) && code <= 0x10ffff;
}

/* The length of the printable character that starts the text, or 0. */
static size_t printable_length(const uint8_t *text, size_t size) {
    static const uint32_t least_codes[] = {0, 0x80, 0x800, 0x10000};
    const size_t further = (size_t)(*text >= 0xc0) + (*text >= 0xe0) + (*text >= 0xf0);
    if (further >= size || (*text & 0xc0) == 0x80)
        return 0;
    uint32_t code = *text & 0x7fU >> further;
    for (size_t index = 1; index <= further; index++) {
        if ((text[index] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[index] & 0x3f);
    }
    return code >= least_codes[further] && is_printable(code) ? further + 1 : 0;
}

void mask_unprintable(char *text, size_t size, const char *kept) {
    for (size_t at = 0; at < size;) {
        const size_t length = printable_length((const uint8_t *)text + at, size - at);
        if (!length && !(text[at] && strchr(kept, text[at])))
            text[at] = '?';
        at += length ? length : 1;
    }
}

char *make_printable(char *string) {
    mask_unprintable(string, strlen(string), "");
    return string;
}
