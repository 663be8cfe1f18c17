/* Keeps text from a module or a file's name from acting on a terminal, or from passing for another line. */
#ifndef SPRY_BASE_PRINTABLE_H
#define SPRY_BASE_PRINTABLE_H

#include <stddef.h>

/* Turns into '?' each byte of a control character, of one that reorders text, and of what is not UTF-8, but
 * for the ASCII characters in `kept`. */
void mask_unprintable(char *text, size_t size, const char *kept);

/* The same for a string, of which nothing is kept. Returns it. */
char *make_printable(char *string);

#endif
