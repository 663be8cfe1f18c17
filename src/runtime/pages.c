#include "runtime/pages.h"

#include <errno.h>

#include "base/os.h"

Pages load_code(Context *context, const uint8_t *code, size_t size) {
    void *start = NULL;
    const int error = os_map_code(code, size, &start);
    if (error == ENOMEM)
        fail(context, SPRY_OUT_OF_MEMORY, "program: there is no memory for %zu bytes of code", size);
    if (error)
        fail(context, SPRY_UNSUPPORTED, "program: the system does not let memory become executable");
    return (Pages){start, size};
}

void unload_code(Pages *pages) {
    if (pages->start)
        os_unmap_code(pages->start, pages->size);
    *pages = (Pages){0};
}
