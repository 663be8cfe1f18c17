/* Lists of arguments, and the files that hold more of them. docs/usage.md has the format. */
#ifndef SPRY_CLI_ARGUMENTS_H
#define SPRY_CLI_ARGUMENTS_H

#include <stddef.h>

/* It owns its items. A zeroed list is empty. */
typedef struct {
    char **items;
    size_t count;
} ArgumentList;

/* Appends copies, with the words of FILE in place of each "@FILE". Returns NULL, or what is wrong for the
 * caller to free. */
char *add_arguments(ArgumentList *list, char *const *arguments, size_t count);

/* The same for the words of one file. */
char *add_arguments_of_file(ArgumentList *list, const char *path);

void free_arguments(ArgumentList *list);

#endif
