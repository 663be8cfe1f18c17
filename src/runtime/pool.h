/* Threads that wait between jobs. */
#ifndef SPRY_RUNTIME_POOL_H
#define SPRY_RUNTIME_POOL_H

#include <stdint.h>

typedef struct Pool Pool;

/* `thread` tells the calls apart, from 0. */
typedef void Job(void *data, uint32_t thread);

/* Calls a job on up to `most` threads, the caller's among them, and returns when those calls have. A thread
 * that is not ready by the time the caller's own call returns stays out, so each call must work until nothing
 * is left. `*pool` starts as NULL, and grows as needed; if it cannot, there are fewer calls. */
void run_on_pool(Pool **pool, uint32_t most, Job *job, void *data);

/* Ends the threads. It takes NULL. */
void destroy_pool(Pool *pool);

#endif
