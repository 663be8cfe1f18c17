#include "runtime/pool.h"

#include <stdlib.h>

#include "base/os.h"

struct Pool {
    OsLock *lock; /* over all that follows, and over each job's counts */
    OsCondition *has_job, *has_helped;
    OsThread **threads;
    uint32_t thread_count;
    Job *jobs;
    bool is_ending;
};

static void serve(void *argument) {
    Pool *const pool = argument;
    Scratch scratch = {0};
    os_lock(pool->lock);
    while (!pool->is_ending) {
        Job *job = pool->jobs;
        while (job && !job->wanted)
            job = job->next;
        if (!job) {
            os_wait(pool->has_job, pool->lock);
            continue;
        }
        job->wanted--;
        job->helping++;
        os_unlock(pool->lock);
        job->help(job->data, &scratch);
        tidy_scratch(&scratch);
        os_lock(pool->lock);
        job->wanted = 0;
        if (!--job->helping)
            os_wake_all(pool->has_helped);
    }
    os_unlock(pool->lock);
    empty_scratch(&scratch);
}

static void free_pool(Pool *pool) {
    os_destroy_condition(pool->has_helped);
    os_destroy_condition(pool->has_job);
    os_destroy_lock(pool->lock);
    free(pool->threads);
    free(pool);
}

Pool *create_pool(void) {
    Pool *const pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->lock = os_create_lock();
    pool->has_job = os_create_condition();
    pool->has_helped = os_create_condition();
    if (pool->lock && pool->has_job && pool->has_helped)
        return pool;
    free_pool(pool);
    return NULL;
}

void destroy_pool(Pool *pool) {
    if (!pool)
        return;
    os_lock(pool->lock);
    pool->is_ending = true;
    os_unlock(pool->lock);
    os_wake_all(pool->has_job);
    for (uint32_t index = 0; index < pool->thread_count; index++)
        os_join_thread(pool->threads[index]);
    free_pool(pool);
}

static void grow(Pool *pool, uint32_t count) {
    OsThread **const threads = realloc(pool->threads, count * sizeof(OsThread *));
    if (!threads)
        return;
    pool->threads = threads;
    while (pool->thread_count < count && (threads[pool->thread_count] = os_start_thread(serve, pool)))
        pool->thread_count++;
}

/* What points at a job, or with NULL the end of the list. */
static Job **link_to(Pool *pool, const Job *job) {
    Job **link = &pool->jobs;
    while (*link != job)
        link = &(*link)->next;
    return link;
}

void offer_job(Pool *pool, Job *job) {
    os_lock(pool->lock);
    if (pool->thread_count < job->wanted)
        grow(pool, job->wanted);
    *link_to(pool, NULL) = job;
    os_unlock(pool->lock);
    os_wake_all(pool->has_job);
}

void withdraw_job(Pool *pool, Job *job) {
    os_lock(pool->lock);
    *link_to(pool, job) = job->next;
    while (job->helping)
        os_wait(pool->has_helped, pool->lock);
    os_unlock(pool->lock);
}
