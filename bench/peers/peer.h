/* The harness of the programs that `spry run` is compared with. Each takes what `spry run` takes for a
 * kernel,
 *
 *     PROGRAM FILE --entry NAME --groups X,Y,Z --local X,Y,Z --repeat N --arg uint:N --arg buffer:IN[:OUT]...
 *
 * and prints the same lines. As there, the buffers are refilled before each run, and the best time counts. */
#ifndef SPRY_BENCH_PEERS_PEER_H
#define SPRY_BENCH_PEERS_PEER_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_ARGUMENTS = 16 };

typedef struct {
    void *memory; /* NULL for a word */
    size_t size;
    uint32_t word;
} Argument;

typedef struct {
    const char *source; /* the file's text */
    const char *entry;
    size_t groups[3], local[3];
    Argument arguments[MOST_ARGUMENTS];
    uint32_t argument_count;
} Job;

/* Each peer defines these. The first gets ready to run, and returns the name of its device. */
const char *prepare_job(const Job *job);
void run_job(const Job *job);

/* Prints a message, and exits with 1. */
_Noreturn void give_up(const char *what, const char *cause);

#endif
