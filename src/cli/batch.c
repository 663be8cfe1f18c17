/* The threads, the order of messages and the progress bar. */
#include "cli/batch.h"

#include "base/os.h"
#include "cli/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { REDRAW_NANOSECONDS = 100 * 1000 * 1000 };

typedef struct {
    bool is_done;
    char *messages;
} Outcome;

typedef struct {
    DoAndTell *do_jobs;
    void *data;
    size_t job_count;
    bool wants_bar;

    OsLock *lock; /* guards all below */
    Outcome *outcomes;
    size_t done_count;
    size_t printed_count;
    bool bar_is_visible;
    uint64_t bar_drawn_at;
} Batch;

typedef struct {
    DoJobs *do_jobs;
    void *data;
    size_t job_count;
    size_t thread_count;
    OsLock *lock; /* guards the next */
    size_t next_job;
} Team;

typedef struct {
    Team *team;
    size_t number;
    OsThread *handle;
} Thread;

size_t count_cores(void) {
    return os_processor_count();
}

static void draw_bar(Batch *batch) {
    static const char full_bar[] = "==============================";
    const uint64_t now = os_nanoseconds();
    if (batch->bar_is_visible && now - batch->bar_drawn_at < REDRAW_NANOSECONDS)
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
    os_lock(batch->lock);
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
    os_unlock(batch->lock);
}

/* A thread takes a run of jobs at a time, since neighbours share a folder, and the system lets only one
 * thread create files there. The runs get shorter towards the end, so that all finish together. */
static size_t take_run(Team *team, size_t *first) {
    os_lock(team->lock);
    const size_t left = team->job_count - team->next_job;
    const size_t share = left ? 1 + left / (4 * team->thread_count) : 0;
    const size_t count = share < LONGEST_RUN ? share : LONGEST_RUN;
    *first = team->next_job;
    team->next_job += count;
    os_unlock(team->lock);
    return count;
}

static void work(void *argument) {
    const Thread *const thread = argument;
    for (size_t first, count; (count = take_run(thread->team, &first));)
        thread->team->do_jobs(thread->team->data, thread->number, first, count);
}

void run_in_parallel(size_t job_count, size_t thread_count, DoJobs *do_jobs, void *data) {
    Team team = {do_jobs, data, job_count, thread_count, or_exit(os_create_lock()), 0};
    Thread *const threads = or_exit(calloc(thread_count, sizeof(Thread)));
    for (size_t number = 0; number < thread_count; number++)
        threads[number] = (Thread){.team = &team, .number = number};

    /* Should the system refuse a thread, those that did start do all the work. */
    size_t started = 1;
    while (started < thread_count && (threads[started].handle = os_start_thread(work, &threads[started])))
        started++;
    work(&threads[0]);
    for (size_t number = 1; number < started; number++)
        os_join_thread(threads[number].handle);
    os_destroy_lock(team.lock);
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
                   .wants_bar = job_count > 1 && os_is_terminal(OS_ERROR),
                   .lock = or_exit(os_create_lock()),
                   .outcomes = or_exit(calloc(job_count, sizeof(Outcome)))};
    run_in_parallel(job_count, thread_count, do_and_finish, &batch);
    erase_bar(&batch);
    os_destroy_lock(batch.lock);
    free(batch.outcomes);
}
