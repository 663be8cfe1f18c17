/* The library's statistics, summed over modules, and the ways to print them. */
#ifndef SPRY_CLI_TOTALS_H
#define SPRY_CLI_TOTALS_H

#include "spry/spry.h"

#include <stdio.h>

typedef struct {
    const char *name;
    uint64_t value;
} Statistic;

/* Zeroed totals are empty; the owner frees `statistics`. */
typedef struct {
    size_t modules;
    size_t failures;
    Statistic *statistics;
    size_t count;
} Totals;

/* Adds the statistics of the optimizer's latest result. */
void add_statistics(Totals *totals, const spry_optimizer *optimizer);

void add_totals(Totals *totals, const Totals *more);

/* Sizes before and after, then each counter that is not zero. */
void print_statistics_table(FILE *stream, const Totals *totals);

/* The "time." statistics, with each one's share. */
void print_times_table(FILE *stream, const Totals *totals);

/* One flat object with "modules", "failures" and every statistic. */
void print_json(FILE *stream, const Totals *totals);

#endif
