/* Listing Evergreen object files, whether Spry or LLVM wrote them. */
#ifndef SPRY_OBJECT_H
#define SPRY_OBJECT_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SPRY_LISTING_CODE = 0,      /* clauses and bundles */
    SPRY_LISTING_STATISTICS = 1 /* a table of counts, with a row for each kernel */
} spry_listing;

/* Sets `*text` to the listing, or on failure to one line, "PLACE: CAUSE" without a newline. It is NULL only
 * when memory has run out. Free it with `spry_listing_destroy`, which ignores NULL. */
spry_status spry_list_object(const void *object, size_t size, spry_listing listing, char **text);
void spry_listing_destroy(char *text);

#ifdef __cplusplus
}
#endif

#endif
