/* Maps code: writable while it is copied, and then executable instead. */
#include "runtime/pages.h"

#include <sys/mman.h>

Pages load_code(Context *context, const uint8_t *code, size_t size) {
    void *const start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        fail(context, SPRY_OUT_OF_MEMORY, "program: there is no memory for %zu bytes of code", size);
    memcpy(start, code, size);
    if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0) {
        munmap(start, size);
        fail(context, SPRY_UNSUPPORTED, "program: the system does not let memory become executable");
    }
    return (Pages){start, size};
}

void unload_code(Pages *pages) {
    if (pages->start)
        munmap(pages->start, pages->size);
    *pages = (Pages){0};
}
