/* A pool of threads, which sleep on a condition until a job has room for them. */
#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

struct Pool {
    pthread_t *threads;
    uint32_t thread_count;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t has_room, is_idle;
    Job *job;
    void *data;
    uint32_t joined, wanted; /* calls of the job */
    uint32_t running;        /* on the pool's own threads */
    bool is_ending;
};

uint32_t processor_count(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (uint32_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}

static void *serve(void *argument) {
    Pool *const pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_ending) {
        if (pool->joined >= pool->wanted) {
            pthread_cond_wait(&pool->has_room, &pool->lock);
            continue;
        }
        const uint32_t thread = pool->joined++;
        pool->running++;
        pthread_mutex_unlock(&pool->lock);
        pool->job(pool->data, thread);
        pthread_mutex_lock(&pool->lock);
        if (!--pool->running)
            pthread_cond_signal(&pool->is_idle);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static Pool *create_pool(void) {
    Pool *const pool = malloc(sizeof *pool);
    if (pool)
        *pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .has_room = PTHREAD_COND_INITIALIZER,
                       .is_idle = PTHREAD_COND_INITIALIZER};
    return pool;
}

/* The new threads take none of the application's signals. */
static void grow(Pool *pool, uint32_t count) {
    pthread_t *const threads = realloc(pool->threads, count * sizeof *threads);
    if (!threads)
        return;
    pool->threads = threads;
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    while (pool->thread_count < count && pthread_create(&threads[pool->thread_count], NULL, serve, pool) == 0)
        pool->thread_count++;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

static void share_job(Pool *pool, uint32_t most, Job *job, void *data) {
    if (pool->thread_count < most - 1)
        grow(pool, most - 1);
    pthread_mutex_lock(&pool->lock);
    pool->job = job;
    pool->data = data;
    pool->joined = 1;
    pool->wanted = most;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->has_room);
    job(data, 0);
    pthread_mutex_lock(&pool->lock);
    pool->wanted = 0;
    while (pool->running)
        pthread_cond_wait(&pool->is_idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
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
    pthread_mutex_lock(&pool->lock);
    pool->is_ending = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->has_room);
    for (uint32_t index = 0; index < pool->thread_count; index++)
        pthread_join(pool->threads[index], NULL);
    pthread_cond_destroy(&pool->is_idle);
    pthread_cond_destroy(&pool->has_room);
    pthread_mutex_destroy(&pool->lock);
    free(pool->threads);
    free(pool);
}
