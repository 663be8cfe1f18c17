/* Threads that help with the jobs of any number of callers, and sleep in between. */
#ifndef SPRY_RUNTIME_POOL_H
#define SPRY_RUNTIME_POOL_H

#include "runtime/scratch.h"

typedef struct Pool Pool;

/* It lives on its caller's stack, and the caller works on it too. Since no help may come, each call must work
 * until nothing is left. */
typedef struct Job {
    void (*help)(void *data, Scratch *scratch);
    void *data;
    uint32_t wanted; /* helpers that may still join */

    /* The pool's own. */
    uint32_t helping;
    struct Job *next;
} Job;

/* It has no threads yet. NULL if there is no memory. */
Pool *create_pool(void);

/* Ends the threads. It takes NULL. */
void destroy_pool(Pool *pool);

/* Lets idle threads join, the oldest job first. The pool grows to as many as one job wants, if it can. */
void offer_job(Pool *pool, Job *job);

/* Lets no more join, and waits for those that have. */
void withdraw_job(Pool *pool, Job *job);

#endif
