/* Text as editors and shells save it. */
#ifndef SPRY_BASE_ENCODING_H
#define SPRY_BASE_ENCODING_H

#include "base/text.h"

enum { LARGEST_TEXT = INT32_MAX / 2 }; /* even as UTF-16 turned into UTF-8, its size fits 31 bits */

/* A copy as UTF-8, with plain line ends and without a byte order mark or NULs at its end. The input is UTF-8,
 * or UTF-16 in either byte order, of up to LARGEST_TEXT bytes. Fails with "PLACE: CAUSE". */
Text decode_text(Context *context, const char *input, size_t size, const char *place);

#endif
