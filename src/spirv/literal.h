/* Numbers and strings as assembly text spells them, whatever the locale. */
#ifndef SPRY_SPIRV_LITERAL_H
#define SPRY_SPIRV_LITERAL_H

#include <stdbool.h>

#include "base/text.h"
#include "spirv/name_table.h"

typedef enum {
    LITERAL_NONE,
    LITERAL_UNSIGNED,
    LITERAL_SIGNED,
    LITERAL_IEEE_FLOAT,
    LITERAL_BFLOAT16,
    LITERAL_FLOAT8_E4M3,
    LITERAL_FLOAT8_E5M2
} LiteralKind;

typedef struct {
    uint8_t kind;  /* a LiteralKind */
    uint8_t width; /* 1 to 64 */
} LiteralType;

#define LITERAL_WORD ((LiteralType){LITERAL_UNSIGNED, 32})
#define LITERAL_FLOAT32 ((LiteralType){LITERAL_IEEE_FLOAT, 32})

static inline bool literal_is_integer(LiteralType type) {
    return type.kind == LITERAL_UNSIGNED || type.kind == LITERAL_SIGNED;
}

static inline uint32_t literal_word_count(LiteralType type) {
    return type.width > 32 ? 2 : 1;
}

/* Reads a number as spirv-as does: C's spellings, with hexadecimal floats and decimal floats of under 32
 * bits rounded toward zero. Returns false if `text` is no number of this type. */
bool parse_literal(Context *context, Span text, LiteralType type, uint64_t *bits);

/* Appends text that parse_literal turns into the same words. Returns false, having appended nothing, if
 * there is none because the bits beyond the type's width are not what SPIR-V requires. */
bool print_literal(Context *context, Text *text, LiteralType type, const uint32_t *words);

/* A byte of a string that is packed into words. */
static inline char string_byte(const uint32_t *words, uint32_t index) {
    return (char)(words[index / 4] >> (index % 4 * 8));
}

/* A copy, ended by a NUL, of the string in these words. */
const char *unpack_string(Context *context, const uint32_t *words, uint32_t count);

#endif
