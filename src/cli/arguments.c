#include "cli/arguments.h"

#include "base/encoding.h"
#include "cli/files.h"
#include "cli/memory.h"

#include <stdlib.h>

enum { DEEPEST_NESTING = 8, MOST_ARGUMENTS = 1 << 22 };

typedef struct {
    Context context;
    Buffer file;
    ArgumentList *list;
    bool has_passed_dashes; /* "--" */
} Expander;

typedef struct {
    const char *path;
    const char *cursor;
    uint32_t line;
} Reader;

static const char blanks[] = " \t\n\v\f\r";

/* False at the end of the text. */
static bool skip_to_word(Reader *reader) {
    for (;; reader->cursor++) {
        if (*reader->cursor == '#')
            reader->cursor += strcspn(reader->cursor, "\n");
        if (!*reader->cursor || !strchr(blanks, *reader->cursor))
            return *reader->cursor;
        reader->line += *reader->cursor == '\n';
    }
}

/* A backslash is a character like any other, for Windows's paths, and so is an apostrophe inside a name. */
static const char *read_word(Context *context, Reader *reader) {
    Text word = {0};
    while (*reader->cursor && !strchr(blanks, *reader->cursor)) {
        const char first = *reader->cursor++;
        if (first != '"' && (first != '\'' || (word.count && LAST(word) != '='))) {
            text_append(context, &word, &first, 1);
            continue;
        }
        const size_t length = strcspn(reader->cursor, first == '"' ? "\"\n" : "'\n");
        if (reader->cursor[length] != first)
            fail(context, SPRY_INVALID_OPTION, "%s: line %u: a quote is not closed", reader->path,
                 reader->line);
        text_append(context, &word, reader->cursor, length);
        reader->cursor += length + 1;
    }
    return word.items;
}

static void expand(Expander *expander, const char *argument, uint32_t depth);

static void expand_file(Expander *expander, const char *path, uint32_t depth) {
    Context *const context = &expander->context;
    if (depth == DEEPEST_NESTING)
        fail(context, SPRY_INVALID_OPTION, "%s: files of arguments nest only %d deep", path, DEEPEST_NESTING);
    const int error = read_file(path, &expander->file);
    if (error)
        fail(context, SPRY_INVALID_OPTION, "cannot read %s: %s", path, describe_file_error(error));
    protect_file(path);
    const Text text = decode_text(context, expander->file.bytes, expander->file.size, path);
    if (strlen(text.items) != text.count)
        fail(context, SPRY_INVALID_OPTION, "%s: a file of arguments must be text", path);
    for (Reader reader = {path, text.items, 1}; skip_to_word(&reader);)
        expand(expander, read_word(context, &reader), depth + 1);
}

static void expand(Expander *expander, const char *argument, uint32_t depth) {
    ArgumentList *const list = expander->list;
    const bool is_output = list->count && strcmp(list->items[list->count - 1], "-o") == 0;
    if (argument[0] == '@' && argument[1] && !is_output && !expander->has_passed_dashes) {
        expand_file(expander, argument + 1, depth);
        return;
    }
    if (list->count == MOST_ARGUMENTS)
        fail(&expander->context, SPRY_INVALID_OPTION, "a command takes up to %d arguments", MOST_ARGUMENTS);
    expander->has_passed_dashes |= strcmp(argument, "--") == 0;
    list->items = with_room(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = JOIN(argument);
}

static void expand_all(Expander *expander, const char *path, char *const *arguments, size_t count) {
    if (setjmp(expander->context.on_failure) != 0)
        return;
    if (path)
        expand_file(expander, path, 0);
    for (size_t index = 0; index < count; index++)
        expand(expander, arguments[index], 0);
}

static char *add(ArgumentList *list, const char *path, char *const *arguments, size_t count) {
    Expander expander = {.list = list};
    expand_all(&expander, path, arguments, count);
    char *const problem = expander.context.status ? JOIN(expander.context.error) : NULL;
    context_free(&expander.context);
    free(expander.file.bytes);
    return problem;
}

char *add_arguments(ArgumentList *list, char *const *arguments, size_t count) {
    return add(list, NULL, arguments, count);
}

char *add_arguments_of_file(ArgumentList *list, const char *path) {
    return add(list, path, NULL, 0);
}

void free_arguments(ArgumentList *list) {
    for (size_t index = 0; index < list->count; index++)
        free(list->items[index]);
    free(list->items);
}
