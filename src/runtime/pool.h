/* Threads that help with the jobs of any number of callers.
 *
 * While jobs follow one another closely the helpers watch for the next one, and join it without a lock or a
 * system call. Soon after the last they sleep. No job waits for a helper that has not joined it. */
#ifndef SPRY_RUNTIME_POOL_H
#define SPRY_RUNTIME_POOL_H

#include "runtime/scratch.h"

/* Callers are numbered from 0, and only the first MOST_HELPED_CALLERS can offer jobs. */
enum { MOST_THREADS = 1024, MOST_HELPED_CALLERS = 32 };

typedef struct Pool Pool;

/* The caller works on it too. Since no help may come, each call must work until nothing is left. */
typedef struct {
    void (*help)(void *data, uint32_t helper, Scratch *scratch);
    void *data;
    uint32_t wanted; /* the helpers with numbers below this may join */
} Job;

/* It has no threads yet. NULL if there is no memory. */
Pool *create_pool(void);

/* Ends the threads. It takes NULL. */
void destroy_pool(Pool *pool);

/* Whether an offer would find a helper that need not be woken. */
bool has_wakeful_helper(Pool *pool);

/* Lets idle helpers join. The pool grows to as many as one job wants, if it can. */
void offer_job(Pool *pool, uint32_t caller, Job job);

/* Lets no more join, and waits for those that have. */
void withdraw_job(Pool *pool, uint32_t caller);

#endif
