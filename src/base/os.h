/* The only way to the operating system: os_posix.c and os_windows.c each have all of it. For WebAssembly the
 * files are in npm/os_node.cjs.
 *
 * Paths are UTF-8, of any length that the system takes. A function that returns `int` gives 0 or an errno
 * value. */
#ifndef SPRY_BASE_OS_H
#define SPRY_BASE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Time ---- */

/* Since some fixed moment. It never goes back. */
uint64_t os_nanoseconds(void);

/* The processor time that this thread has used; on Windows, the time that has passed. */
uint64_t os_thread_nanoseconds(void);

/* ---- Memory ---- */

enum { OS_HUGE_PAGE = 2 * 1024 * 1024 };

/* Hints that all of this memory is about to be written. */
void os_populate(void *memory, size_t size);

/* Memory to `free`, in as many huge pages as it fills. NULL where there are no huge pages, or no memory. */
void *os_allocate_huge_pages(size_t size);

/* The bytes of memory that the machine has. */
uint64_t os_physical_memory(void);

/* Whole pages of zeros, which take no memory until they are used. NULL if there is none. */
void *os_map_zeros(size_t size);
void os_unmap_zeros(void *memory, size_t size);

/* Sets a part of such memory to zeros again. Large parts that are not in use stay so. */
void os_restore_zeros(void *memory, size_t size);

/* Makes an executable copy, which is never writable at the same time. ENOMEM, or another value if the system
 * forbids it. */
int os_map_code(const void *code, size_t size, void **copy);
void os_unmap_code(void *copy, size_t size);

/* ---- Threads. What creates something returns NULL if it cannot, and what destroys it takes NULL. ---- */

typedef struct OsThread OsThread;
typedef struct OsLock OsLock;
typedef struct OsCondition OsCondition;

/* How many processors this thread may run on, and its process may keep busy. */
uint32_t os_processor_count(void);

/* Gives the processor to any other thread that is waiting for it. */
void os_yield(void);

enum { OS_STACK_BYTES = 8 * 1024 * 1024 };

/* The thread has OS_STACK_BYTES of stack, and takes none of the application's signals. */
OsThread *os_start_thread(void (*run)(void *data), void *data);

/* Waits for the thread's end, and destroys it. */
void os_join_thread(OsThread *thread);

OsLock *os_create_lock(void);
void os_destroy_lock(OsLock *lock);
void os_lock(OsLock *lock);
void os_unlock(OsLock *lock);

OsCondition *os_create_condition(void);
void os_destroy_condition(OsCondition *condition);

/* Lets go of the lock while it sleeps. It may wake for no reason. */
void os_wait(OsCondition *condition, OsLock *lock);

/* The same, but no longer than until `os_nanoseconds` gives `deadline`. */
void os_wait_until(OsCondition *condition, OsLock *lock, uint64_t deadline);
void os_wake_all(OsCondition *condition);

/* ---- Numbers ---- */

/* The logarithm of the size of gamma(x), and its sign. C's own lgamma writes to a global. */
double os_log_gamma(double x, int *sign);

/* ---- The process, for the commands ---- */

/* A program starts in `int OS_MAIN(int count, OsCharacter **arguments)`. */
#ifdef _WIN32
#define OS_MAIN wmain
typedef wchar_t OsCharacter;
#else
#define OS_MAIN main
typedef char OsCharacter;
#endif

/* Makes the standard streams binary, and a write past a limit on size an error rather than the end of the
 * process. Returns the arguments in UTF-8, which last as long as the process, or NULL if memory ran out. */
char **os_start_command(int count, OsCharacter **arguments);

/* Has `handler` called for Ctrl-C and for other requests to end, but for those that the process was started
 * to ignore. It may run on any thread, and may do only what a signal handler may. */
void os_catch_interruptions(void (*handler)(int cause));

/* Ends the process as the interruption would have. */
void os_end_by_interruption(int cause);

/* Sets a variable of the environment. */
int os_set_variable(const char *name, const char *value);

/* Replaces the process with a program from PATH, and returns only if that fails. The list ends in NULL.
 * ENOSYS on Windows. */
int os_become(char *const *command);

/* ---- Files, for the commands ---- */

typedef intptr_t OsFile;

typedef enum { OS_INPUT, OS_OUTPUT, OS_ERROR } OsStream;

typedef enum {
    OS_READ,
    OS_CREATE,         /* EEXIST if anything has the name, even a broken link */
    OS_CREATE_PRIVATE, /* the same, with permissions for the owner alone */
    OS_UPDATE          /* follows a link, creates what is absent, and leaves what is there as it is */
} OsAccess;

typedef enum { OS_REGULAR, OS_FOLDER, OS_SPECIAL } OsKind;

/* The same for all paths to one file. */
typedef struct {
    uint64_t device, number;
} OsIdentity;

typedef struct {
    OsKind kind;
    OsIdentity identity;
    uint64_t size;
    uint32_t permissions;
    uint32_t link_count;
    uint32_t owner, group;
} OsStatus;

static inline bool os_is_same_file(OsIdentity left, OsIdentity right) {
    return left.device == right.device && left.number == right.number;
}

/* Whether it ends a folder's name in a path, as '/' does everywhere. */
bool os_is_separator(char character);

/* Whether file systems here usually take A.spv and a.spv for one name. */
bool os_ignores_case(void);

/* How much of a path's start is a drive with its colon: 2 in "C:\a.spv" on Windows, and else 0. */
size_t os_drive_length(const char *path);

bool os_is_null_device(const char *path);

OsFile os_standard_stream(OsStream stream);

/* Whether the stream goes to a terminal. */
bool os_is_terminal(OsStream stream);

int os_open(const char *path, OsAccess access, OsFile *file);
int os_close(OsFile file);

/* Each moves up to `size` bytes, and says how many. Reading none means the end. */
int os_read(OsFile file, void *bytes, size_t size, size_t *count);
int os_write(OsFile file, const void *bytes, size_t size, size_t *count);

/* Both follow links. */
int os_file_status(OsFile file, OsStatus *status);
int os_path_status(const char *path, OsStatus *status);

/* Each does what it can, which on Windows is nothing. */
void os_set_owner(OsFile file, uint32_t owner, uint32_t group);
void os_set_permissions(OsFile file, uint32_t permissions);

/* Sets the time of the last change to now. */
int os_touch(OsFile file);

/* Renames in one step, whether or not `to` exists. */
int os_replace(const char *from, const char *to);
int os_remove(const char *path);
int os_create_folder(const char *path);

/* The absolute path, without links, of what exists. Free it. */
int os_resolve(const char *path, char **resolved);

/* What a symbolic link holds. Free it. EINVAL for another file, and ENOSYS on Windows. */
int os_read_link(const char *path, char **target);

/* Calls `found` for each entry but "." and "..", in no order. Links are followed, and a broken one is
 * regular. */
int os_list_folder(const char *path, void (*found)(void *data, const char *name, OsKind kind), void *data);

#endif
