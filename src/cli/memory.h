/* Heap memory and strings for the command. Unlike the library, it may exit when memory runs out. */
#ifndef SPRY_CLI_MEMORY_H
#define SPRY_CLI_MEMORY_H

#include "base/compiler.h"

#include <stdarg.h>
#include <stddef.h>

/* Returns `pointer`, or says that memory ran out and exits if it is NULL. */
void *or_exit(void *pointer) RETURNS_NONNULL;

/* Returns `items`, which holds `count` items and grew only through this, with room for one more. */
void *with_room(void *items, size_t count, size_t item_size) RETURNS_NONNULL;

/* What printf would print, for the caller to free. */
char *new_string(const char *format, ...) PRINTF_LIKE(1) RETURNS_NONNULL;
char *format_string(const char *format, va_list arguments) RETURNS_NONNULL;

/* The first `length` characters, for the caller to free. */
char *copy_string(const char *start, size_t length) RETURNS_NONNULL;

/* The strings one after another, for the caller to free. The list ends in NULL. */
char *join_strings(const char *const *strings) RETURNS_NONNULL;
#define JOIN(...) join_strings((const char *const[]){__VA_ARGS__, NULL})

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);

#endif
