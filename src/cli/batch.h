/* Runs numbered jobs on several threads. Their messages reach standard error in the order of the jobs,
 * under a progress bar if that is a terminal. */
#ifndef SPRY_CLI_BATCH_H
#define SPRY_CLI_BATCH_H

#include <stddef.h>

enum { LONGEST_RUN = 32 };

/* Does `count` jobs from number `first` on, at most LONGEST_RUN, on thread number `thread`. */
typedef void DoJobs(void *data, size_t thread, size_t first, size_t count);

/* The same, and sets each job's lines to print and then free, or NULL. */
typedef void DoAndTell(void *data, size_t thread, size_t first, size_t count, char **messages);

/* How many cores this process may use. */
size_t count_cores(void);

/* Both return when every job is done. The caller is thread 0. */
void run_in_parallel(size_t job_count, size_t thread_count, DoJobs *do_jobs, void *data);
void run_batch(size_t job_count, size_t thread_count, DoAndTell *do_jobs, void *data);

#endif
