/* Sums and prints what --stats and --time-passes report. */
#include "cli/totals.h"

#include "cli/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define INPUT_PREFIX "input."
#define OUTPUT_PREFIX "output."
#define TIME_PREFIX "time."

enum { NAME_WIDTH = 36 };

/* Statistics come in order, so `index` is at most one past the last. */
static void add_at(Totals *totals, size_t index, Statistic statistic) {
    if (index < totals->count) {
        totals->statistics[index].value += statistic.value;
    } else {
        totals->statistics = with_room(totals->statistics, totals->count, sizeof(Statistic));
        totals->statistics[totals->count++] = statistic;
    }
}

void add_statistics(Totals *totals, const spry_optimizer *optimizer) {
    Statistic statistic;
    for (size_t index = 0; spry_statistic(optimizer, index, &statistic.name, &statistic.value); index++)
        add_at(totals, index, statistic);
}

void add_totals(Totals *totals, const Totals *more) {
    totals->modules += more->modules;
    totals->failures += more->failures;
    for (size_t index = 0; index < more->count; index++)
        add_at(totals, index, more->statistics[index]);
}

/* What follows `prefix` in the statistic's name, or NULL. */
static const char *name_after(Statistic statistic, const char *prefix) {
    return starts_with(statistic.name, prefix) ? statistic.name + strlen(prefix) : NULL;
}

static void print_change(FILE *stream, const Totals *totals, const char *quantity, uint64_t before) {
    for (size_t index = 0; index < totals->count; index++) {
        const char *const name = name_after(totals->statistics[index], OUTPUT_PREFIX);
        if (!name || strcmp(name, quantity) != 0)
            continue;
        const uint64_t after = totals->statistics[index].value;
        fprintf(stream, "  %-*s%10" PRIu64 "%12" PRIu64, NAME_WIDTH, quantity, before, after);
        if (before)
            fprintf(stream, "%+9.1f%%", 100 * ((double)after - (double)before) / (double)before);
        fputc('\n', stream);
    }
}

void print_statistics_table(FILE *stream, const Totals *totals) {
    char *const title =
        totals->failures
            ? new_string("%zu of %zu modules", totals->modules, totals->modules + totals->failures)
            : new_string("%zu module%s", totals->modules, totals->modules == 1 ? "" : "s");
    fprintf(stream, "%-*s%12s%12s%10s\n", NAME_WIDTH, title, "before", "after", "change");
    free(title);
    const char *heading = "\nWhat the passes did\n";
    for (size_t index = 0; index < totals->count; index++) {
        const Statistic statistic = totals->statistics[index];
        const char *const quantity = name_after(statistic, INPUT_PREFIX);
        if (quantity) {
            print_change(stream, totals, quantity, statistic.value);
        } else if (statistic.value && !name_after(statistic, OUTPUT_PREFIX) &&
                   !name_after(statistic, TIME_PREFIX)) {
            fprintf(stream, "%s  %-*s%10" PRIu64 "\n", heading, NAME_WIDTH, statistic.name, statistic.value);
            heading = "";
        }
    }
}

static void print_time(FILE *stream, const char *step, uint64_t nanoseconds, uint64_t total) {
    fprintf(stream, "  %-*s%10.3f%11.1f%%\n", NAME_WIDTH, step, (double)nanoseconds / 1e6,
            total ? 100 * (double)nanoseconds / (double)total : 0);
}

void print_times_table(FILE *stream, const Totals *totals) {
    uint64_t total = 0;
    for (size_t index = 0; index < totals->count; index++)
        if (name_after(totals->statistics[index], TIME_PREFIX))
            total += totals->statistics[index].value;
    fprintf(stream, "%-*s%12s%12s\n", NAME_WIDTH, "Time in each step", "ms", "share");
    for (size_t index = 0; index < totals->count; index++) {
        const char *const step = name_after(totals->statistics[index], TIME_PREFIX);
        if (step)
            print_time(stream, step, totals->statistics[index].value, total);
    }
    print_time(stream, "total", total, total);
}

void print_json(FILE *stream, const Totals *totals) {
    fprintf(stream, "{\n  \"modules\": %zu,\n  \"failures\": %zu", totals->modules, totals->failures);
    for (size_t index = 0; index < totals->count; index++)
        fprintf(stream, ",\n  \"%s\": %" PRIu64, totals->statistics[index].name,
                totals->statistics[index].value);
    fputs("\n}\n", stream);
}
