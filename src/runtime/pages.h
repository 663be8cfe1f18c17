/* Memory that holds code. It is never writable and executable at once. */
#ifndef SPRY_RUNTIME_PAGES_H
#define SPRY_RUNTIME_PAGES_H

#include "base/context.h"

typedef struct {
    uint8_t *start; /* NULL if there are none */
    size_t size;
} Pages;

/* An executable copy, which the context does not own. */
Pages load_code(Context *context, const uint8_t *code, size_t size);

/* Returns the pages to the system, if there are any. */
void unload_code(Pages *pages);

#endif
