/* Splits assembly text into tokens. */
#ifndef SPRY_SPIRV_LEXER_H
#define SPRY_SPIRV_LEXER_H

#include <stdbool.h>

#include "spirv/name_table.h"

typedef enum {
    TOKEN_END,
    TOKEN_OPCODE,    /* OpIAdd */
    TOKEN_RESULT,    /* %name and an equals sign, which is left out of the text */
    TOKEN_ID,        /* %name */
    TOKEN_IMMEDIATE, /* !42 */
    TOKEN_STRING,    /* with its quotes and escapes */
    TOKEN_WORD       /* anything else: a number, an enumerant, a mask or one of ( , ) = */
} TokenKind;

typedef struct {
    TokenKind kind;
    Span text;
    uint32_t line;
    bool starts_line;
} Token;

/* Starts with `line` 0 and `next` at the text, which holds no NUL before `end`. */
typedef struct {
    Context *context;
    const char *next;
    const char *end;
    uint32_t line; /* the number of line breaks passed */
} Lexer;

/* Fails on a string without an end. */
Token next_token(Lexer *lexer);

/* The text as it can stand in a one-line message: short and printable. */
const char *excerpt_of(Context *context, Span text);

#endif
