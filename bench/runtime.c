/* Keeps a kernel of every module alive, and dispatches each on one device, on buffers and push constants of
 * zeros. Prints the kernels, the peak of resident memory in kB, and for each kernel the nanoseconds of its
 * best dispatch.
 *
 * Usage: measure-runtime MODULE... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include <spry/spry.h>

enum { MOST_BYTES = 4 << 20, MOST_BINDINGS = 256, BUFFER_BYTES = 1 << 16, GROUPS = 4, ROUNDS = 20 };

static spry_kernel *compile_file(spry_program *program, const char *path) {
    static char bytes[MOST_BYTES];
    FILE *const file = fopen(path, "rb");
    if (!file)
        return NULL;
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    spry_kernel *kernel = NULL;
    if (spry_program_compile(program, SPRY_ENGINE_NATIVE, bytes, size, NULL) ||
        spry_program_make_kernel(program, &kernel))
        fprintf(stderr, "%s: %s\n", path, spry_program_error(program));
    return kernel;
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void time_dispatches(spry_device *device, const spry_kernel *kernel) {
    static char buffer[BUFFER_BYTES], push[BUFFER_BYTES];
    spry_binding bindings[MOST_BINDINGS];
    spry_dispatch dispatch = {
        .groups = {GROUPS, 1, 1}, .bindings = bindings, .push_constants = push, .push_size = sizeof push};
    while (dispatch.binding_count < MOST_BINDINGS &&
           spry_kernel_binding(kernel, dispatch.binding_count, &bindings[dispatch.binding_count]))
        bindings[dispatch.binding_count++].memory = (spry_memory){buffer, sizeof buffer};
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        memset(buffer, 0, sizeof buffer);
        const double start = nanoseconds();
        if (spry_device_dispatch(device, kernel, &dispatch))
            return;
        const double time = nanoseconds() - start;
        best = !round || time < best ? time : best;
    }
    printf("dispatch %.0f\n", best);
}

int main(int count, char **arguments) {
    spry_kernel **const kernels = calloc((size_t)count, sizeof(spry_kernel *));
    spry_program *const program = spry_program_create();
    spry_device *const device = spry_device_create(0);
    const bool has_memory = kernels && program && device;
    size_t made = 0;
    for (int index = 1; has_memory && index < count; index++) {
        kernels[made] = compile_file(program, arguments[index]);
        made += kernels[made] != NULL;
    }
    for (size_t index = 0; index < made; index++)
        time_dispatches(device, kernels[index]);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("kernels %zu\npeak %ld\n", made, usage.ru_maxrss);
    while (made)
        spry_kernel_destroy(kernels[--made]);
    spry_device_destroy(device);
    spry_program_destroy(program);
    free(kernels);
    return !has_memory;
}
