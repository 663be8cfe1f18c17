/* The public API for listing an object file. */
#include "spry/object.h"

#include "target/targets.h"

#include <stdlib.h>

/* The listing, or the context's error. */
static const char *list(Context *context, const void *bytes, size_t size, spry_listing listing) {
    if (setjmp(context->on_failure) != 0)
        return context->error;
    Text text = {0};
    if (listing != SPRY_LISTING_CODE && listing != SPRY_LISTING_STATISTICS)
        fail(context, SPRY_INVALID_OPTION, "object: unknown listing %d", (int)listing);
    list_object(context, bytes, size, listing == SPRY_LISTING_STATISTICS, &text);
    return text.items;
}

spry_status spry_list_object(const void *object, size_t size, spry_listing listing, char **text) {
    Context context = {0};
    const char *const result = list(&context, object, size, listing);
    const size_t length = strlen(result) + 1;
    *text = malloc(length);
    if (*text)
        memcpy(*text, result, length);
    const spry_status status = *text ? context.status : SPRY_OUT_OF_MEMORY;
    context_free(&context);
    return status;
}

void spry_listing_destroy(char *text) {
    free(text);
}
