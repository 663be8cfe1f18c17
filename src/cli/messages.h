/* Lines on standard error. */
#ifndef SPRY_CLI_MESSAGES_H
#define SPRY_CLI_MESSAGES_H

#include "base/compiler.h"

/* Prints one line and its end. Paths and arguments in it cannot break it, or act on a terminal. */
void print_message(const char *format, ...) PRINTF_LIKE(1);

/* The same for the library's log, with the file's name before each warning and remark. */
void print_library_log(const char *path, const char *log);

#endif
