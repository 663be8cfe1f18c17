/* A pool of threads, which sleep on a condition until a job has room for them. */
#include "runtime/pool.h"

#include <stdlib.h>

#include "base/os.h"

struct Pool {
    OsThread **threads;
    uint32_t thread_count;

    OsLock *lock; /* over all that follows */
    OsCondition *has_room, *is_idle;
    Job *job;
    void *data;
    uint32_t joined, wanted; /* calls of the job */
    uint32_t running;        /* on the pool's own threads */
    bool is_ending;
};

static void serve(void *argument) {
    Pool *const pool = argument;
    os_lock(pool->lock);
    while (!pool->is_ending) {
        if (pool->joined >= pool->wanted) {
            os_wait(pool->has_room, pool->lock);
            continue;
        }
        const uint32_t thread = pool->joined++;
        pool->running++;
        os_unlock(pool->lock);
        pool->job(pool->data, thread);
        os_lock(pool->lock);
        if (!--pool->running)
            os_wake_all(pool->is_idle);
    }
    os_unlock(pool->lock);
}

static void free_pool(Pool *pool) {
    os_destroy_condition(pool->is_idle);
    os_destroy_condition(pool->has_room);
    os_destroy_lock(pool->lock);
    free(pool->threads);
    free(pool);
}

static Pool *create_pool(void) {
    Pool *const pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool =
        (Pool){.lock = os_create_lock(), .has_room = os_create_condition(), .is_idle = os_create_condition()};
    if (pool->lock && pool->has_room && pool->is_idle)
        return pool;
    free_pool(pool);
    return NULL;
}

static void grow(Pool *pool, uint32_t count) {
    OsThread **const threads = realloc(pool->threads, count * sizeof *threads);
    if (!threads)
        return;
    pool->threads = threads;
    while (pool->thread_count < count && (threads[pool->thread_count] = os_start_thread(serve, pool)))
        pool->thread_count++;
}

static void share_job(Pool *pool, uint32_t most, Job *job, void *data) {
    if (pool->thread_count < most - 1)
        grow(pool, most - 1);
    os_lock(pool->lock);
    pool->job = job;
    pool->data = data;
    pool->joined = 1;
    pool->wanted = most;
    os_unlock(pool->lock);
    os_wake_all(pool->has_room);
    job(data, 0);
    os_lock(pool->lock);
    pool->wanted = 0;
    while (pool->running)
        os_wait(pool->is_idle, pool->lock);
    os_unlock(pool->lock);
}

void run_on_pool(Pool **pool, uint32_t most, Job *job, void *data) {
    if (most > 1 && !*pool)
        *pool = create_pool();
    if (most > 1 && *pool)
        share_job(*pool, most, job, data);
    else
        job(data, 0);
}

void destroy_pool(Pool *pool) {
    if (!pool)
        return;
    os_lock(pool->lock);
    pool->is_ending = true;
    os_unlock(pool->lock);
    os_wake_all(pool->has_room);
    for (uint32_t index = 0; index < pool->thread_count; index++)
        os_join_thread(pool->threads[index]);
    free_pool(pool);
}
