/* Times spry_specialize for bench/specialize.py, which describes the command line. */
#include <spry/specializer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_VALUE = 4, MOST_VALUES = 256, CALLS_PER_ROUND = 10, MOST_BYTES = 1 << 26 };

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int fail(const char *cause) {
    fprintf(stderr, "%s\n", cause);
    return 1;
}

int main(int count, char **arguments) {
    static char input[MOST_BYTES];
    static spry_spec_value values[MOST_VALUES];
    FILE *file =
        count >= FIRST_VALUE && count <= FIRST_VALUE + MOST_VALUES ? fopen(arguments[2], "rb") : NULL;
    if (!file)
        return fail("usage: measure-specialize ROUNDS MODULE OUT ID=BITS...");
    size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    for (int index = FIRST_VALUE; index < count; index++) {
        char *sign;
        values[index - FIRST_VALUE].id = (uint32_t)strtoul(arguments[index], &sign, 10);
        values[index - FIRST_VALUE].bits = strtoull(sign + (*sign == '='), NULL, 0);
    }

    spry_optimizer *const optimizer = spry_optimizer_create();
    spry_prepared *prepared;
    if (!optimizer || spry_prepare(optimizer, input, size, &prepared) != SPRY_OK)
        return fail(optimizer ? spry_error(optimizer) : "out of memory");
    double best = 0;
    for (long round = strtol(arguments[1], NULL, 10); round > 0; round--) {
        const double start = nanoseconds();
        for (int call = 0; call < CALLS_PER_ROUND; call++)
            if (spry_specialize(optimizer, prepared, values, (size_t)count - FIRST_VALUE) != SPRY_OK)
                return fail(spry_error(optimizer));
        const double time = (nanoseconds() - start) / CALLS_PER_ROUND;
        best = best == 0 || time < best ? time : best;
    }
    const void *const output = spry_output(optimizer, &size);
    file = fopen(arguments[3], "wb");
    if (!file || fwrite(output, 1, size, file) != size || fclose(file) != 0)
        return fail("cannot write the result");
    printf("%.0f\n", best);
    spry_prepared_destroy(prepared);
    spry_optimizer_destroy(optimizer);
    return 0;
}
