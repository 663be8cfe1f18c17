/* The tokens of spirv-as's syntax. Line breaks are plain space, and a semicolon starts a comment. */
#include "spirv/lexer.h"

#include "base/text.h"

enum { LONGEST_EXCERPT = 80 };

static bool is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static bool is_punctuation(char character) {
    return character == '=' || character == '(' || character == ')' || character == ',';
}

static void skip_space_and_comments(Lexer *lexer) {
    while (lexer->next < lexer->end) {
        if (is_space(*lexer->next)) {
            lexer->line += *lexer->next++ == '\n';
        } else if (*lexer->next == ';') {
            const char *const line_end = memchr(lexer->next, '\n', (size_t)(lexer->end - lexer->next));
            lexer->next = line_end ? line_end : lexer->end;
        } else {
            return;
        }
    }
}

static void skip_string(Lexer *lexer) {
    const uint32_t first_line = lexer->line + 1;
    bool escaped = false;
    for (lexer->next++; lexer->next < lexer->end;) {
        const char character = *lexer->next++;
        if (character == '"' && !escaped)
            return;
        escaped = character == '\\' && !escaped;
        lexer->line += character == '\n';
    }
    fail(lexer->context, SPRY_INVALID_INPUT, "line %u: a string has no closing quote", first_line);
}

static void skip_word(Lexer *lexer) {
    if (is_punctuation(*lexer->next++))
        return;
    while (lexer->next < lexer->end && !is_space(*lexer->next) && !is_punctuation(*lexer->next) &&
           *lexer->next != ';' && *lexer->next != '"')
        lexer->next++;
}

static bool skip_equals_sign(Lexer *lexer) {
    Lexer ahead = *lexer;
    skip_space_and_comments(&ahead);
    if (ahead.next == ahead.end || *ahead.next != '=')
        return false;
    ahead.next++;
    *lexer = ahead;
    return true;
}

/* The capital sets OpName apart from enumerants such as OpenCL. */
static bool is_opcode(Span text) {
    return text.size > 2 && memcmp(text.start, "Op", 2) == 0 && text.start[2] >= 'A' && text.start[2] <= 'Z';
}

Token next_token(Lexer *lexer) {
    const uint32_t previous_line = lexer->line;
    skip_space_and_comments(lexer);
    Token token = {TOKEN_END, {lexer->next, 0}, lexer->line + 1, lexer->line != previous_line};
    if (lexer->next == lexer->end)
        return token;
    const char first = *lexer->next;
    if (first == '"')
        skip_string(lexer);
    else
        skip_word(lexer);
    token.text.size = (uint32_t)(lexer->next - token.text.start);
    switch (first) {
    case '"': token.kind = TOKEN_STRING; break;
    case '!': token.kind = TOKEN_IMMEDIATE; break;
    case '%': token.kind = skip_equals_sign(lexer) ? TOKEN_RESULT : TOKEN_ID; break;
    default: token.kind = is_opcode(token.text) ? TOKEN_OPCODE : TOKEN_WORD;
    }
    return token;
}

const char *excerpt_of(Context *context, Span text) {
    if (!text.size)
        return "";
    Text excerpt = {0};
    uint32_t i = 0;
    for (; i < text.size && excerpt.count < LONGEST_EXCERPT; i++) {
        const uint8_t byte = (uint8_t)text.start[i];
        text_print(context, &excerpt, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    if (i < text.size)
        text_print(context, &excerpt, "...");
    return excerpt.items;
}
