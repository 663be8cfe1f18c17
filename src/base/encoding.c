#include "base/encoding.h"

enum { BYTE_ORDER_MARK = 0xfeff };

static void append_utf8(Context *context, Text *text, uint32_t code) {
    static const uint8_t first_byte_marks[] = {0, 0xc0, 0xe0, 0xf0};
    uint32_t further = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    PUSH(context, *text, (char)(first_byte_marks[further] | code >> 6 * further));
    while (further--)
        PUSH(context, *text, (char)(0x80 | (code >> 6 * further & 0x3f)));
}

static uint32_t utf16_unit(const char *bytes, bool is_big_endian) {
    return (uint32_t)(uint8_t)bytes[!is_big_endian] << 8 | (uint8_t)bytes[is_big_endian];
}

static void append_utf16(Context *context, Text *text, const char *input, size_t size, bool is_big_endian) {
    RESERVE(context, *text, size / 2);
    for (size_t at = 0; at < size; at += 2) {
        uint32_t code = utf16_unit(input + at, is_big_endian);
        const uint32_t next = at + 2 < size ? utf16_unit(input + at + 2, is_big_endian) : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        append_utf8(context, text, code);
    }
    text_append(context, text, "", 0);
}

static bool is_ascii_text(uint32_t code) {
    return code < 0x80 && is_text_byte((char)code);
}

/* By its byte order mark, or else by two ASCII characters at its start. */
static bool is_utf16(const char *input, size_t size, bool is_big_endian) {
    const uint32_t first = size >= 2 ? utf16_unit(input, is_big_endian) : 0;
    const uint32_t second = size >= 4 ? utf16_unit(input + 2, is_big_endian) : 0;
    return first == BYTE_ORDER_MARK || (is_ascii_text(first) && is_ascii_text(second));
}

/* Only a file whose first line ends in CRLF, or that has CRs alone, is changed: elsewhere a string may mean
 * its CRs. */
static void plain_line_ends(Text *text) {
    const char *const line_end = memchr(text->items, '\n', text->count);
    if (line_end && (line_end == text->items || line_end[-1] != '\r'))
        return;
    uint32_t count = 0;
    for (uint32_t at = 0; at < text->count; at++) {
        const char byte = text->items[at];
        if (byte != '\r' || text->items[at + 1] != '\n')
            text->items[count++] = byte == '\r' && !line_end ? '\n' : byte;
    }
    text->count = count;
}

Text decode_text(Context *context, const char *input, size_t size, const char *place) {
    static const char mark[] = "\xef\xbb\xbf";
    Text text = {0};
    if (!is_utf16(input, size, false) && !is_utf16(input, size, true))
        text_append(context, &text, input, size);
    else if (size % 2)
        fail(context, SPRY_INVALID_INPUT, "%s: UTF-16 text ends in the middle of a character", place);
    else
        append_utf16(context, &text, input, size, is_utf16(input, size, true));
    while (text.count && !LAST(text))
        text.count--; /* a C string may come with its terminator */
    const uint32_t skipped = strncmp(text.items, mark, strlen(mark)) == 0 ? sizeof mark - 1 : 0;
    text = (Text){text.items + skipped, text.count - skipped, text.capacity - skipped};
    plain_line_ends(&text);
    text.items[text.count] = '\0';
    return text;
}
