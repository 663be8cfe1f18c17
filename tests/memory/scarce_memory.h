/* Counts what Spry takes from the C library's allocator and the system's pages, and refuses it on demand. */
#ifndef SPRY_TESTS_SCARCE_MEMORY_H
#define SPRY_TESTS_SCARCE_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Has one request fail, after so many more. */
void refuse_after(uint64_t requests);

/* Whether that has happened. No request fails after this call. */
bool has_refused(void);

uint64_t bytes_in_use(void);

#endif
