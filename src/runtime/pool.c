#include "runtime/pool.h"

#include <stdlib.h>

#include "base/os.h"

/* A thread that waits spins at first, then lets any other have its processor, and at last sleeps. */
enum { NANOSECONDS_SPINNING = 10000, NANOSECONDS_AWAKE = 100000, SPINS_PER_LOOK = 16 };

/* Passing a line from one processor to another can take 100 ns, and that is all that joining a job costs. So
 * what each job changes is kept apart from what seldom changes. */
enum { CACHE_LINE = 64 };

/* Where one thread sleeps. It raises the flag and then looks once more at what it waits for, while a waker
 * changes that and then looks at the flag. So one of them sees the other. */
typedef struct {
    SharedCounter is_taken;
    OsLock *lock;
    OsCondition *condition;
} Bed;

/* One caller's job. It is written only while it is not on offer and has no helpers. */
typedef struct {
    SharedCounter helping;
    char before[CACHE_LINE];
    SharedCounter wanted; /* which helpers look at before they join */
    Job job;
    Bed bed; /* made with the first offer */
    char after[CACHE_LINE];
} Desk;

typedef struct {
    Pool *pool;
    uint32_t number;
    OsThread *thread;
    Bed bed;
    char apart[CACHE_LINE];
    uint64_t known_offers; /* how many had been made when it last went round the desks */
} Helper;

struct Pool {
    SharedCounter
        offers; /* a bit for each desk whose job may be joined, and above those a count of all offers */
    char apart[CACHE_LINE];
    Desk desks[MOST_HELPED_CALLERS];
    SharedCounter is_ending;
    OsLock *growing;
    SharedCounter helper_count;
    Helper *helpers[MOST_THREADS];
};

/* ---- Waiting ---- */

static bool make_bed(Bed *bed) {
    bed->lock = bed->lock ? bed->lock : os_create_lock();
    bed->condition = bed->condition ? bed->condition : os_create_condition();
    return bed->lock && bed->condition;
}

static void free_bed(Bed *bed) {
    os_destroy_condition(bed->condition);
    os_destroy_lock(bed->lock);
}

/* Only the first waker pays, however long the sleeper then waits for a processor. */
static void wake(Bed *bed) {
    if (!read_shared(&bed->is_taken))
        return;
    os_lock(bed->lock);
    write_shared(&bed->is_taken, false);
    os_unlock(bed->lock);
    os_wake_all(bed->condition);
}

typedef bool Event(void *subject);

static bool watch_for(Event *has_come, void *subject) {
    if (has_come(subject))
        return true;
    const uint64_t start = os_nanoseconds();
    for (uint64_t time = 0; time < NANOSECONDS_AWAKE; time = os_nanoseconds() - start) {
        if (time > NANOSECONDS_SPINNING)
            os_yield();
        for (uint32_t spin = 0; spin < SPINS_PER_LOOK; spin++) {
            if (has_come(subject))
                return true;
            pause_spinning();
        }
    }
    return false;
}

static void wait_for(Event *has_come, void *subject, Bed *bed) {
    while (!watch_for(has_come, subject)) {
        os_lock(bed->lock);
        write_shared(&bed->is_taken, true);
        while (read_shared(&bed->is_taken) && !has_come(subject))
            os_wait(bed->condition, bed->lock);
        write_shared(&bed->is_taken, false);
        os_unlock(bed->lock);
    }
}

/* ---- Helpers ---- */

/* A bit for each desk whose job wants this helper, unless it has seen them all. */
static uint32_t desks_to_visit(const Helper *helper, uint64_t offers) {
    uint32_t desks = offers >> MOST_HELPED_CALLERS == helper->known_offers ? 0 : (uint32_t)offers;
    for (uint32_t left = desks; left; left &= left - 1)
        if (helper->number >= read_shared(&helper->pool->desks[lowest_one(left)].wanted))
            desks -= 1U << lowest_one(left);
    return desks;
}

static bool is_needed(void *subject) {
    const Helper *const helper = subject;
    return desks_to_visit(helper, read_shared(&helper->pool->offers)) ||
           read_shared(&helper->pool->is_ending);
}

/* The caller wakes one helper, and each wakes two more. */
static void wake_followers(const Helper *helper, uint32_t wanted) {
    Pool *const pool = helper->pool;
    const uint32_t first = 2 * helper->number + 1;
    for (uint32_t number = first; number < first + 2 && number < wanted; number++)
        if (number < read_shared(&pool->helper_count))
            wake(&pool->helpers[number]->bed);
}

/* It counts itself in and then looks at the offer, while the caller withdraws the offer and then looks at the
 * count. */
static void visit_desk(const Helper *helper, uint32_t index, Scratch *scratch) {
    Pool *const pool = helper->pool;
    Desk *const desk = &pool->desks[index];
    const uint64_t bit = UINT64_C(1) << index;
    fetch_and_add(&desk->helping, 1);
    if (read_shared(&pool->offers) & bit && helper->number < desk->job.wanted) {
        wake_followers(helper, desk->job.wanted);
        desk->job.help(desk->job.data, helper->number, scratch);
    }
    if (fetch_and_add(&desk->helping, UINT64_MAX) == 1)
        wake(&desk->bed);
    tidy_scratch(scratch);
}

static void serve(void *argument) {
    Helper *const helper = argument;
    Scratch scratch = {0};
    while (!read_shared(&helper->pool->is_ending)) {
        const uint64_t offers = read_shared(&helper->pool->offers);
        for (uint32_t desks = desks_to_visit(helper, offers); desks; desks &= desks - 1)
            visit_desk(helper, lowest_one(desks), &scratch);
        helper->known_offers = offers >> MOST_HELPED_CALLERS;
        wait_for(is_needed, helper, &helper->bed);
    }
    empty_scratch(&scratch);
}

static bool add_helper(Pool *pool) {
    Helper *const helper = calloc(1, sizeof *helper);
    if (!helper)
        return false;
    helper->pool = pool;
    helper->number = (uint32_t)read_shared(&pool->helper_count);
    helper->thread = make_bed(&helper->bed) ? os_start_thread(serve, helper) : NULL;
    if (!helper->thread) {
        free_bed(&helper->bed);
        free(helper);
        return false;
    }
    pool->helpers[helper->number] = helper;
    fetch_and_add(&pool->helper_count, 1);
    return true;
}

static void grow(Pool *pool, uint32_t count) {
    os_lock(pool->growing);
    for (bool can_grow = true; can_grow && read_shared(&pool->helper_count) < count;)
        can_grow = add_helper(pool);
    os_unlock(pool->growing);
}

/* ---- The pool ---- */

Pool *create_pool(void) {
    Pool *const pool = calloc(1, sizeof *pool);
    if (pool && (pool->growing = os_create_lock()))
        return pool;
    free(pool);
    return NULL;
}

void destroy_pool(Pool *pool) {
    if (!pool)
        return;
    const uint64_t count = read_shared(&pool->helper_count);
    write_shared(&pool->is_ending, true);
    for (uint32_t number = 0; number < count; number++)
        wake(&pool->helpers[number]->bed);
    for (uint32_t number = 0; number < count; number++)
        os_join_thread(pool->helpers[number]->thread);
    for (uint32_t number = 0; number < count; number++) {
        free_bed(&pool->helpers[number]->bed);
        free(pool->helpers[number]);
    }
    for (uint32_t index = 0; index < MOST_HELPED_CALLERS; index++)
        free_bed(&pool->desks[index].bed);
    os_destroy_lock(pool->growing);
    free(pool);
}

bool has_wakeful_helper(Pool *pool) {
    return read_shared(&pool->helper_count) && !read_shared(&pool->helpers[0]->bed.is_taken);
}

void offer_job(Pool *pool, uint32_t caller, Job job) {
    Desk *const desk = &pool->desks[caller];
    if (!make_bed(&desk->bed))
        return;
    if (desk->job.help != job.help || desk->job.data != job.data || desk->job.wanted != job.wanted) {
        desk->job = job;
        write_shared(&desk->wanted, job.wanted);
    }
    fetch_and_add(&pool->offers, UINT64_C(1) << MOST_HELPED_CALLERS | UINT64_C(1) << caller);
    if (read_shared(&pool->helper_count) < job.wanted)
        grow(pool, job.wanted);
    if (read_shared(&pool->helper_count))
        wake(&pool->helpers[0]->bed);
}

static bool is_deserted(void *desk) {
    return !read_shared(&((Desk *)desk)->helping);
}

void withdraw_job(Pool *pool, uint32_t caller) {
    Desk *const desk = &pool->desks[caller];
    clear_shared_bits(&pool->offers, UINT64_C(1) << caller);
    wait_for(is_deserted, desk, &desk->bed);
}
