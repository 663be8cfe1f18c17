#include "cases.h"

#include <stdio.h>
#include <stdlib.h>

void insist(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "error: %s\n", what);
        exit(1);
    }
}

/* Each part has memory of its own, so that a sanitizer sees its end. */
static void *read_part(FILE *file, size_t size) {
    void *const bytes = malloc(size);
    insist(bytes && fread(bytes, size, 1, file) == 1, "cannot read a case");
    return bytes;
}

static void run_case(const char *name, const char *path, bool (*run)(const Case *given)) {
    Case given;
    const Header *const header = &given.header;
    FILE *file = fopen(path, "rb");
    insist(file && fread(&given.header, sizeof given.header, 1, file) == 1, path);
    given.module = read_part(file, header->module_size);
    given.texels = read_part(file, header->texels_size);
    given.queries = read_part(file, header->queries_size);
    given.results = calloc(header->results_size, 1);
    fclose(file);
    if (run(&given)) {
        char output[FILENAME_MAX];
        snprintf(output, sizeof output, "%s.%s", path, name);
        file = fopen(output, "wb");
        insist(file && fwrite(given.results, header->results_size, 1, file) == 1 &&
                   fwrite(given.texels, header->texels_size, 1, file) == 1 && fclose(file) == 0,
               output);
    }
    free(given.module);
    free(given.texels);
    free(given.queries);
    free(given.results);
}

void run_cases(const char *name, int count, char **paths, bool (*run)(const Case *given)) {
    for (int index = 0; index < count; index++)
        run_case(name, paths[index], run);
}
