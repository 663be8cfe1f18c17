/* Runs numbered jobs on several threads. Their messages reach standard error in the order of the jobs,
 * under a progress bar if that is a terminal. */
#ifndef SPRY_CLI_BATCH_H
#define SPRY_CLI_BATCH_H

#include <stddef.h>

/* Does job number `job` on thread number `thread`. Returns lines to print and then free, or NULL. */
typedef char *DoJob(void *data, size_t thread, size_t job);

/* How many cores this process may use. */
size_t count_cores(void);

/* Both return when every job is done. The caller is thread 0. The first is for jobs that have no messages. */
void run_in_parallel(size_t job_count, size_t thread_count,
                     void (*do_job)(void *data, size_t thread, size_t job), void *data);
void run_batch(size_t job_count, size_t thread_count, DoJob *do_job, void *data);

#endif
