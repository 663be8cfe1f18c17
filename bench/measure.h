/* What measure.c needs from an optimizer. Each program links one implementation. */
#ifndef SPRY_BENCH_MEASURE_H
#define SPRY_BENCH_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint32_t *words;
    size_t count;
} Words;

/* Optimizes for speed or for size, without validating. `output` stays valid until the next call. */
bool run_optimizer(Words input, bool for_size, Words *output);

/* One line on why the latest call failed. */
const char *latest_error(void);

#endif
