/* The threads, the order of messages and the progress bar. */
#include "cli/batch.h"

#include "cli/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { REDRAW_MILLISECONDS = 100 };

typedef struct {
    bool is_done;
    char *messages;
} Outcome;

typedef struct {
    DoAndTell *do_jobs;
    void *data;
    size_t job_count;
    bool wants_bar;

    pthread_mutex_t lock; /* guards all below */
    Outcome *outcomes;
    size_t done_count;
    size_t printed_count;
    bool bar_is_visible;
    int64_t bar_drawn_at;
} Batch;

typedef struct {
    DoJobs *do_jobs;
    void *data;
    size_t job_count;
    size_t thread_count;
    atomic_size_t next_job;
} Team;

typedef struct {
    Team *team;
    size_t number;
    pthread_t handle;
} Thread;

size_t count_cores(void) {
    cpu_set_t cores;
    const long count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

static int64_t milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void draw_bar(Batch *batch) {
    static const char full_bar[] = "==============================";
    const int64_t now = milliseconds();
    if (batch->bar_is_visible && now - batch->bar_drawn_at < REDRAW_MILLISECONDS)
        return;
    const int width = sizeof full_bar - 1;
    const int filled = (int)(batch->done_count * width / batch->job_count);
    fprintf(stderr, "\r[%-*.*s] %zu/%zu", width, filled, full_bar, batch->done_count, batch->job_count);
    batch->bar_is_visible = true;
    batch->bar_drawn_at = now;
}

static void erase_bar(Batch *batch) {
    if (batch->bar_is_visible)
        fputs("\r\033[K", stderr);
    batch->bar_is_visible = false;
}

static void finish_job(Batch *batch, size_t job, char *messages) {
    pthread_mutex_lock(&batch->lock);
    batch->outcomes[job] = (Outcome){true, messages};
    batch->done_count++;
    while (batch->printed_count < batch->job_count && batch->outcomes[batch->printed_count].is_done) {
        char *const lines = batch->outcomes[batch->printed_count++].messages;
        if (lines) {
            erase_bar(batch);
            fputs(lines, stderr);
            free(lines);
        }
    }
    if (batch->wants_bar)
        draw_bar(batch);
    pthread_mutex_unlock(&batch->lock);
}

/* A thread takes a run of jobs at a time, since neighbours share a folder, and the system lets only one
 * thread create files there. The runs get shorter towards the end, so that all finish together. */
static void *work(void *argument) {
    const Thread *const thread = argument;
    Team *const team = thread->team;
    for (size_t job = team->next_job; job < team->job_count;) {
        const size_t share = 1 + (team->job_count - job) / (4 * team->thread_count);
        const size_t end = job + (share < LONGEST_RUN ? share : LONGEST_RUN);
        if (!atomic_compare_exchange_weak(&team->next_job, &job, end))
            continue;
        team->do_jobs(team->data, thread->number, job, end - job);
        job = team->next_job;
    }
    return NULL;
}

void run_in_parallel(size_t job_count, size_t thread_count, DoJobs *do_jobs, void *data) {
    Team team = {do_jobs, data, job_count, thread_count, 0};
    Thread *const threads = or_exit(calloc(thread_count, sizeof(Thread)));
    for (size_t number = 0; number < thread_count; number++)
        threads[number] = (Thread){.team = &team, .number = number};

    /* Should the system refuse a thread, those that did start do all the work. */
    size_t started = 1;
    while (started < thread_count &&
           pthread_create(&threads[started].handle, NULL, work, &threads[started]) == 0)
        started++;
    work(&threads[0]);
    for (size_t number = 1; number < started; number++)
        pthread_join(threads[number].handle, NULL);
    free(threads);
}

static void do_and_finish(void *data, size_t thread, size_t first, size_t count) {
    Batch *const batch = data;
    char *messages[LONGEST_RUN];
    batch->do_jobs(batch->data, thread, first, count, messages);
    for (size_t index = 0; index < count; index++)
        finish_job(batch, first + index, messages[index]);
}

void run_batch(size_t job_count, size_t thread_count, DoAndTell *do_jobs, void *data) {
    Batch batch = {.do_jobs = do_jobs,
                   .data = data,
                   .job_count = job_count,
                   .wants_bar = job_count > 1 && isatty(STDERR_FILENO),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .outcomes = or_exit(calloc(job_count, sizeof(Outcome)))};
    run_in_parallel(job_count, thread_count, do_and_finish, &batch);
    erase_bar(&batch);
    free(batch.outcomes);
}
