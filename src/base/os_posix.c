/* os.h for Linux, macOS and Emscripten. */
#ifndef _WIN32
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#define _FILE_OFFSET_BITS 64
#ifndef _REENTRANT
#define _REENTRANT /* macOS declares lgamma_r only with this */
#endif
#endif

#include "base/os.h"

#ifndef _WIN32

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/quota.h"

/* ---- Time ---- */

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec : 0;
}

uint64_t os_nanoseconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t os_thread_nanoseconds(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* ---- Memory ---- */

/* Asking for the pages at once costs a fraction of a fault for each. */
void os_populate(void *memory, size_t size) {
#if defined __linux__ && defined MADV_POPULATE_WRITE
    enum { PAGE = 4096 };
    const size_t skipped = -(uintptr_t)memory % PAGE;
    if (size > skipped)
        madvise((char *)memory + skipped, size - skipped, MADV_POPULATE_WRITE);
#else
    (void)memory, (void)size;
#endif
}

void *os_allocate_huge_pages(size_t size) {
#if defined __linux__ && defined MADV_HUGEPAGE
    void *const pages = aligned_alloc(OS_HUGE_PAGE, (size + OS_HUGE_PAGE - 1) / OS_HUGE_PAGE * OS_HUGE_PAGE);
    if (pages)
        madvise(pages, size - size % OS_HUGE_PAGE, MADV_HUGEPAGE);
    return pages;
#else
    (void)size;
    return NULL;
#endif
}

uint64_t os_physical_memory(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Huge pages spare most faults and most misses of the TLB. */
void *os_map_zeros(size_t size) {
    void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
#if defined __linux__ && defined MADV_HUGEPAGE
    if (size >= OS_HUGE_PAGE)
        madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

void os_unmap_zeros(void *memory, size_t size) {
    munmap(memory, size);
}

/* To drop a page is right whether or not it is in memory, and is quicker than to write it only if it is not.
 */
static bool drop_if_absent(char *huge_page) {
#ifdef __linux__
    unsigned char is_present = true;
    return mincore(huge_page, 1, &is_present) == 0 && !(is_present & 1) &&
           madvise(huge_page, OS_HUGE_PAGE, MADV_DONTNEED) == 0;
#else
    (void)huge_page;
    return false;
#endif
}

void os_restore_zeros(void *memory, size_t size) {
    for (char *start = memory, *const end = start + size; start < end;) {
        const size_t to_next_page = OS_HUGE_PAGE - (uintptr_t)start % OS_HUGE_PAGE;
        const size_t step = to_next_page < (size_t)(end - start) ? to_next_page : (size_t)(end - start);
        if (step < OS_HUGE_PAGE || !drop_if_absent(start))
            memset(start, 0, step);
        start += step;
    }
}

int os_map_code(const void *code, size_t size, void **copy) {
#ifdef __wasm__
    (void)code, (void)size, (void)copy;
    return ENOSYS;
#else
    char *const start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return ENOMEM;
    memcpy(start, code, size);
    if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0) {
        const int error = errno == ENOMEM ? ENOMEM : EACCES;
        munmap(start, size);
        return error;
    }
    __builtin___clear_cache(start, start + size);
    *copy = start;
    return 0;
#endif
}

void os_unmap_code(void *copy, size_t size) {
    munmap(copy, size);
}

/* ---- Threads ---- */

struct OsThread {
    pthread_t handle;
    void (*run)(void *data);
    void *data;
};

struct OsLock {
    pthread_mutex_t mutex;
};

struct OsCondition {
    pthread_cond_t variable;
};

static uint32_t allowed_processors(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (uint32_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}

uint32_t os_processor_count(void) {
    const uint32_t allowed = allowed_processors();
#ifdef __linux__
    const uint32_t quota = processor_quota("");
    if (quota < allowed)
        return quota;
#endif
    return allowed;
}

void os_yield(void) {
    sched_yield();
}

static void *enter_thread(void *argument) {
    const OsThread *const thread = argument;
    thread->run(thread->data);
    return NULL;
}

static bool create_thread(OsThread *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, OS_STACK_BYTES);
    sigset_t all, earlier;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    const bool has_started = pthread_create(&thread->handle, &attributes, enter_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

OsThread *os_start_thread(void (*run)(void *data), void *data) {
    OsThread *const thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (OsThread){.run = run, .data = data};
    if (create_thread(thread))
        return thread;
    free(thread);
    return NULL;
}

void os_join_thread(OsThread *thread) {
    if (thread)
        pthread_join(thread->handle, NULL);
    free(thread);
}

OsLock *os_create_lock(void) {
    OsLock *const lock = malloc(sizeof *lock);
    if (lock)
        *lock = (OsLock){PTHREAD_MUTEX_INITIALIZER};
    return lock;
}

void os_destroy_lock(OsLock *lock) {
    if (lock)
        pthread_mutex_destroy(&lock->mutex);
    free(lock);
}

void os_lock(OsLock *lock) {
    pthread_mutex_lock(&lock->mutex);
}

void os_unlock(OsLock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

OsCondition *os_create_condition(void) {
    OsCondition *const condition = malloc(sizeof *condition);
    if (condition)
        *condition = (OsCondition){PTHREAD_COND_INITIALIZER};
    return condition;
}

void os_destroy_condition(OsCondition *condition) {
    if (condition)
        pthread_cond_destroy(&condition->variable);
    free(condition);
}

void os_wait(OsCondition *condition, OsLock *lock) {
    pthread_cond_wait(&condition->variable, &lock->mutex);
}

/* A condition's own clock is the time of day, so only the time that is left carries over. */
void os_wait_until(OsCondition *condition, OsLock *lock, uint64_t deadline) {
    const uint64_t second = 1000000000, longest = 3600 * second, now = os_nanoseconds();
    const uint64_t left = deadline < now ? 0 : deadline - now;
    const uint64_t end = read_clock(CLOCK_REALTIME) + (left < longest ? left : longest);
    pthread_cond_timedwait(&condition->variable, &lock->mutex,
                           &(struct timespec){(time_t)(end / second), (long)(end % second)});
}

void os_wake_all(OsCondition *condition) {
    pthread_cond_broadcast(&condition->variable);
}

/* ---- Numbers ---- */

double os_log_gamma(double x, int *sign) {
    return lgamma_r(x, sign);
}

/* ---- The process ---- */

char **os_start_command(int count, OsCharacter **arguments) {
    (void)count;
    signal(SIGXFSZ, SIG_IGN);
    return arguments;
}

void os_catch_interruptions(void (*handler)(int cause)) {
    static const int causes[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    const struct sigaction wanted = {.sa_handler = handler, .sa_flags = SA_RESTART};
    struct sigaction earlier;
    for (size_t index = 0; index < sizeof causes / sizeof *causes; index++)
        if (sigaction(causes[index], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(causes[index], &wanted, NULL);
}

void os_end_by_interruption(int cause) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, cause);
    signal(cause, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(cause);
}

int os_set_variable(const char *name, const char *value) {
    return setenv(name, value, true) == 0 ? 0 : errno;
}

int os_become(char *const *command) {
#ifdef __wasm__
    (void)command;
    return ENOSYS;
#else
    signal(SIGXFSZ, SIG_DFL);
    execvp(command[0], command);
    return errno;
#endif
}

/* ---- Files ---- */

#ifdef __EMSCRIPTEN__
_Static_assert(offsetof(OsStatus, identity) == 8 && offsetof(OsStatus, size) == 24 &&
                   offsetof(OsStatus, group) == 44,
               "npm/os_node.cjs fills it in");
#else

enum { READ_AND_WRITE_FOR_ALL = 0666, ALL_PERMISSIONS = 0777 };

static int error_if(bool has_failed) {
    return has_failed ? errno : 0;
}

bool os_is_separator(char character) {
    return character == '/';
}

bool os_ignores_case(void) {
#ifdef __APPLE__
    return true;
#else
    return false;
#endif
}

size_t os_drive_length(const char *path) {
    (void)path;
    return 0;
}

bool os_is_null_device(const char *path) {
    return strcmp(path, "/dev/null") == 0;
}

OsFile os_standard_stream(OsStream stream) {
    static const int files[] = {
        [OS_INPUT] = STDIN_FILENO, [OS_OUTPUT] = STDOUT_FILENO, [OS_ERROR] = STDERR_FILENO};
    return files[stream];
}

bool os_is_terminal(OsStream stream) {
    return isatty((int)os_standard_stream(stream));
}

int os_open(const char *path, OsAccess access, OsFile *file) {
    static const int flags[] = {[OS_READ] = O_RDONLY,
                                [OS_CREATE] = O_WRONLY | O_CREAT | O_EXCL,
                                [OS_CREATE_PRIVATE] = O_WRONLY | O_CREAT | O_EXCL,
                                [OS_UPDATE] = O_WRONLY | O_CREAT};
    *file =
        open(path, flags[access], access == OS_CREATE_PRIVATE ? S_IRUSR | S_IWUSR : READ_AND_WRITE_FOR_ALL);
    return error_if(*file < 0);
}

int os_close(OsFile file) {
    return error_if(close((int)file) != 0);
}

static int count_moved(ssize_t result, size_t *count) {
    *count = result < 0 ? 0 : (size_t)result;
    return error_if(result < 0);
}

int os_read(OsFile file, void *bytes, size_t size, size_t *count) {
    int error;
    do
        error = count_moved(read((int)file, bytes, size), count);
    while (error == EINTR);
    return error;
}

int os_write(OsFile file, const void *bytes, size_t size, size_t *count) {
    const int error = count_moved(write((int)file, bytes, size), count);
    return error == EINTR ? 0 : error;
}

static OsKind kind_of(mode_t mode) {
    return S_ISREG(mode) ? OS_REGULAR : S_ISDIR(mode) ? OS_FOLDER : OS_SPECIAL;
}

static int translate_status(int result, const struct stat *found, OsStatus *status) {
    if (result == 0)
        *status = (OsStatus){kind_of(found->st_mode),
                             {(uint64_t)found->st_dev, found->st_ino},
                             (uint64_t)found->st_size,
                             found->st_mode & ALL_PERMISSIONS,
                             (uint32_t)found->st_nlink,
                             found->st_uid,
                             found->st_gid};
    return error_if(result != 0);
}

int os_file_status(OsFile file, OsStatus *status) {
    struct stat found;
    return translate_status(fstat((int)file, &found), &found, status);
}

int os_path_status(const char *path, OsStatus *status) {
    struct stat found;
    return translate_status(stat(path, &found), &found, status);
}

/* Only root can give a file away, but anyone can give it to a group of theirs. */
void os_set_owner(OsFile file, uint32_t owner, uint32_t group) {
    if (fchown((int)file, owner, group) != 0)
        (void)error_if(fchown((int)file, (uid_t)-1, group) != 0);
}

void os_set_permissions(OsFile file, uint32_t permissions) {
    fchmod((int)file, (mode_t)permissions);
}

int os_touch(OsFile file) {
    return error_if(futimens((int)file, NULL) != 0);
}

int os_replace(const char *from, const char *to) {
    return error_if(rename(from, to) != 0);
}

int os_remove(const char *path) {
    return error_if(unlink(path) != 0);
}

int os_create_folder(const char *path) {
    return error_if(mkdir(path, ALL_PERMISSIONS) != 0);
}

int os_resolve(const char *path, char **resolved) {
    *resolved = realpath(path, NULL);
    return error_if(!*resolved);
}

int os_read_link(const char *path, char **target) {
    char text[PATH_MAX];
    const ssize_t length = readlink(path, text, sizeof text);
    *target = length < 0 ? NULL : strndup(text, (size_t)length);
    return error_if(!*target);
}

static OsKind kind_of_entry(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_REG ? OS_REGULAR : entry->d_type == DT_DIR ? OS_FOLDER : OS_SPECIAL;
    struct stat found;
    return fstatat(dirfd(folder), entry->d_name, &found, 0) == 0 ? kind_of(found.st_mode) : OS_REGULAR;
}

int os_list_folder(const char *path, void (*found)(void *data, const char *name, OsKind kind), void *data) {
    DIR *const folder = opendir(path);
    if (!folder)
        return errno;
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            found(data, entry->d_name, kind_of_entry(folder, entry));
    const int error = errno;
    closedir(folder);
    return error;
}

#endif
#endif
