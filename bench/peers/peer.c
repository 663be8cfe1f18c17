/* Reads a peer's arguments and files, and times it. */
#include "peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ALIGNMENT = 4096 };

typedef struct {
    void *content;
    const char *output;
} Files;

void give_up(const char *what, const char *cause) {
    fprintf(stderr, "error: %s: %s\n", what, cause);
    exit(1);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Zeroed, and with room for a closing NUL. */
static void *allocate(size_t size) {
    const size_t rounded = (size / ALIGNMENT + 1) * ALIGNMENT;
    void *const memory = aligned_alloc(ALIGNMENT, rounded);
    if (!memory)
        give_up("memory", "none is left");
    return memset(memory, 0, rounded);
}

static void *read_file(const char *path, size_t *size) {
    FILE *const file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0)
        give_up(path, "cannot open");
    *size = (size_t)ftell(file);
    rewind(file);
    void *const content = allocate(*size);
    if (fread(content, 1, *size, file) != *size)
        give_up(path, "cannot read");
    fclose(file);
    return content;
}

static void write_file(const char *path, const Argument *buffer) {
    FILE *const file = fopen(path, "wb");
    if (!file || fwrite(buffer->memory, 1, buffer->size, file) != buffer->size || fclose(file) != 0)
        give_up(path, "cannot write");
}

static void read_triple(char *text, size_t numbers[3]) {
    for (int axis = 0; axis < 3; axis++, text += *text == ',')
        numbers[axis] = strtoul(text, &text, 10);
}

static void add_argument(Job *job, Files *files, char *text) {
    if (job->argument_count == MOST_ARGUMENTS)
        give_up(text, "too many arguments");
    Argument *const argument = &job->arguments[job->argument_count];
    Files *const own = &files[job->argument_count++];
    const char *const kind = strtok(text, ":");
    const char *const value = strtok(NULL, ":");
    if (!kind || !value)
        give_up(text, "not an argument");
    if (strcmp(kind, "buffer") != 0) {
        argument->word = (uint32_t)strtoul(value, NULL, 10);
        return;
    }
    own->output = strtok(NULL, ":");
    own->content = read_file(value, &argument->size);
    argument->memory = allocate(argument->size);
}

static double timed_run(const Job *job, const Files *files) {
    for (uint32_t index = 0; index < job->argument_count; index++)
        if (files[index].content)
            memcpy(job->arguments[index].memory, files[index].content, job->arguments[index].size);
    const double start = milliseconds();
    run_job(job);
    return milliseconds() - start;
}

int main(int count, char **words) {
    static Job job;
    static Files files[MOST_ARGUMENTS];
    unsigned long repeat = 1;
    size_t size;
    if (count % 2)
        give_up(words[0], "see peer.h for its arguments");
    job.source = read_file(words[1], &size);
    for (int index = 2; index < count; index += 2) {
        const char *const option = words[index];
        char *const value = words[index + 1];
        if (strcmp(option, "--entry") == 0)
            job.entry = value;
        else if (strcmp(option, "--groups") == 0)
            read_triple(value, job.groups);
        else if (strcmp(option, "--local") == 0)
            read_triple(value, job.local);
        else if (strcmp(option, "--repeat") == 0)
            repeat = strtoul(value, NULL, 10);
        else if (strcmp(option, "--arg") == 0)
            add_argument(&job, files, value);
        else
            give_up(option, "unknown option");
    }

    /* Some peers make their machine code only in the first run. */
    const double start = milliseconds();
    const char *const device = prepare_job(&job);
    const double preparing = milliseconds() - start;
    const double first = timed_run(&job, files);
    double best = first;
    while (repeat--) {
        const double next = timed_run(&job, files);
        best = next < best ? next : best;
    }
    printf("device %s\ncompile_ms %.3f\nrun_ms %.3f\n", device, preparing + first - best, best);
    for (uint32_t index = 0; index < job.argument_count; index++)
        if (files[index].output)
            write_file(files[index].output, &job.arguments[index]);
    return 0;
}
