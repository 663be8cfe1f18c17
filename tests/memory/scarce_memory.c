#include "scarce_memory.h"

#include <errno.h>
#include <malloc.h>

#include "base/compiler.h"

#define NEVER (UINT64_C(1) << 62)

static SharedCounter requests_left = {NEVER}, in_use;

void refuse_after(uint64_t requests) {
    write_shared(&requests_left, requests);
}

bool has_refused(void) {
    const bool has_wrapped = read_shared(&requests_left) > NEVER;
    refuse_after(NEVER);
    return has_wrapped;
}

uint64_t bytes_in_use(void) {
    return read_shared(&in_use);
}

static bool is_granted(void) {
    return fetch_and_add(&requests_left, UINT64_MAX) != 0;
}

static void *counted(void *memory) {
    fetch_and_add(&in_use, malloc_usable_size(memory));
    return memory;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size), *__wrap_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size),
    *__wrap_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory), __wrap_free(void *memory);
int __real_os_map_code(const void *code, size_t size, void **copy);
int __wrap_os_map_code(const void *code, size_t size, void **copy);
void __real_os_unmap_code(void *copy, size_t size), __wrap_os_unmap_code(void *copy, size_t size);

void *__wrap_malloc(size_t size) {
    return is_granted() ? counted(__real_malloc(size)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return is_granted() ? counted(__real_calloc(count, size)) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return is_granted() ? counted(__real_aligned_alloc(alignment, size)) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    if (!is_granted())
        return NULL;
    fetch_and_add(&in_use, 0 - (uint64_t)malloc_usable_size(memory));
    return counted(__real_realloc(memory, size));
}

void __wrap_free(void *memory) {
    fetch_and_add(&in_use, 0 - (uint64_t)malloc_usable_size(memory));
    __real_free(memory);
}

int __wrap_os_map_code(const void *code, size_t size, void **copy) {
    const int error = is_granted() ? __real_os_map_code(code, size, copy) : ENOMEM;
    fetch_and_add(&in_use, error ? 0 : size);
    return error;
}

void __wrap_os_unmap_code(void *copy, size_t size) {
    fetch_and_add(&in_use, 0 - (uint64_t)size);
    __real_os_unmap_code(copy, size);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
