/* What every part of the API shares. */
#ifndef SPRY_COMMON_H
#define SPRY_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SPRY_OK = 0,
    SPRY_INVALID_INPUT = 1,  /* not a well-formed module */
    SPRY_UNSUPPORTED = 2,    /* well formed, but beyond a documented limit */
    SPRY_INVALID_OPTION = 3, /* an unknown name, or a missing or unfit buffer or argument */
    SPRY_OUT_OF_MEMORY = 4,
    SPRY_INTERNAL_ERROR = 5, /* a bug in Spry, caught before it wrote anything */
    SPRY_FAULT = 6           /* a running module did what is undefined, or passed the step limit */
} spry_status;

/* The caller's memory, which is used in place. */
typedef struct {
    void *bytes;
    size_t size;
} spry_memory;

/* The library's version, as "MAJOR.MINOR.PATCH". */
const char *spry_version(void);

#ifdef __cplusplus
}
#endif

#endif
