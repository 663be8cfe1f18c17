/* os.h for Windows 10 and later. */
#include "base/os.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <math.h>
#include <process.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/compiler.h"

static int latest_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT: return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EBUSY;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_DIRECTORY: return ENOTDIR;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    case ERROR_INVALID_NAME: return EINVAL;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    default: return EIO;
    }
}

static int error_unless(bool has_worked) {
    return has_worked ? 0 : latest_error();
}

/* ---- Time ---- */

uint64_t os_nanoseconds(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    const uint64_t count = (uint64_t)ticks.QuadPart, in_second = (uint64_t)frequency.QuadPart;
    return count / in_second * 1000000000 + count % in_second * 1000000000 / in_second;
}

/* Windows adds up a thread's time only every 16 ms, which is longer than most modules take. */
uint64_t os_thread_nanoseconds(void) {
    return os_nanoseconds();
}

/* ---- Memory ---- */

void os_populate(void *memory, size_t size) {
    (void)memory, (void)size;
}

void *os_allocate_huge_pages(size_t size) {
    (void)size;
    return NULL;
}

uint64_t os_physical_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

void *os_map_zeros(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void os_unmap_zeros(void *memory, size_t size) {
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

void os_restore_zeros(void *memory, size_t size) {
    memset(memory, 0, size);
}

int os_map_code(const void *code, size_t size, void **copy) {
    void *const start = VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
    if (!start)
        return ENOMEM;
    memcpy(start, code, size);
    DWORD earlier;
    if (!VirtualProtect(start, size, PAGE_EXECUTE_READ, &earlier)) {
        os_unmap_code(start, size);
        return EACCES;
    }
    FlushInstructionCache(GetCurrentProcess(), start, size);
    *copy = start;
    return 0;
}

void os_unmap_code(void *copy, size_t size) {
    (void)size;
    VirtualFree(copy, 0, MEM_RELEASE);
}

/* ---- Threads ---- */

struct OsThread {
    HANDLE handle;
    void (*run)(void *data);
    void *data;
};

struct OsLock {
    SRWLOCK lock;
};

struct OsCondition {
    CONDITION_VARIABLE variable;
};

/* The mask covers one group of 64 processors, and is zero for a process that has threads in several. */
uint32_t os_processor_count(void) {
    DWORD_PTR allowed, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != all)
        return count_ones(allowed);
    const DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count ? count : 1;
}

void os_yield(void) {
    SwitchToThread();
}

static unsigned WINAPI enter_thread(void *argument) {
    const OsThread *const thread = argument;
    thread->run(thread->data);
    return 0;
}

OsThread *os_start_thread(void (*run)(void *data), void *data) {
    OsThread *const thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (OsThread){.run = run, .data = data};
    thread->handle = (HANDLE)_beginthreadex(NULL, OS_STACK_BYTES, enter_thread, thread,
                                            STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread->handle)
        return thread;
    free(thread);
    return NULL;
}

void os_join_thread(OsThread *thread) {
    if (thread) {
        WaitForSingleObject(thread->handle, INFINITE);
        CloseHandle(thread->handle);
    }
    free(thread);
}

OsLock *os_create_lock(void) {
    OsLock *const lock = malloc(sizeof *lock);
    if (lock)
        InitializeSRWLock(&lock->lock);
    return lock;
}

void os_destroy_lock(OsLock *lock) {
    free(lock);
}

void os_lock(OsLock *lock) {
    AcquireSRWLockExclusive(&lock->lock);
}

void os_unlock(OsLock *lock) {
    ReleaseSRWLockExclusive(&lock->lock);
}

OsCondition *os_create_condition(void) {
    OsCondition *const condition = malloc(sizeof *condition);
    if (condition)
        InitializeConditionVariable(&condition->variable);
    return condition;
}

void os_destroy_condition(OsCondition *condition) {
    free(condition);
}

void os_wait(OsCondition *condition, OsLock *lock) {
    SleepConditionVariableSRW(&condition->variable, &lock->lock, INFINITE, 0);
}

void os_wait_until(OsCondition *condition, OsLock *lock, uint64_t deadline) {
    const uint64_t now = os_nanoseconds(), milliseconds = deadline > now ? (deadline - now) / 1000000 + 1 : 0;
    SleepConditionVariableSRW(&condition->variable, &lock->lock,
                              milliseconds < INFINITE ? (DWORD)milliseconds : INFINITE, 0);
}

void os_wake_all(OsCondition *condition) {
    WakeAllConditionVariable(&condition->variable);
}

/* ---- Numbers ---- */

double os_log_gamma(double x, int *sign) {
    const bool is_negative = x == 0 ? signbit(x) != 0 : x < 0 && x != floor(x) && fmod(floor(x), 2) != 0;
    *sign = is_negative ? -1 : 1;
    return lgamma(x);
}

/* ---- Text. Each returns what the caller frees, or NULL with the system's error set. ---- */

static void *new_array(size_t count, size_t item_size) {
    void *const array = malloc(count * item_size);
    if (!array)
        SetLastError(ERROR_OUTOFMEMORY);
    return array;
}

static char *to_utf8(const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *const text = size ? new_array((size_t)size, 1) : NULL;
    if (text)
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    return text;
}

static wchar_t *from_utf8(const char *text) {
    const int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *const wide = size ? new_array((size_t)size, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    return wide;
}

/* A path of over 260 characters must be absolute, have only backslashes, and start with \\?\. There is room
 * for two more characters at the end. */
static wchar_t *to_system_path(const char *path) {
    enum { ROOM = 8 };
    wchar_t *const given = from_utf8(path);
    const DWORD size = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *const result = size ? new_array(size + 2 * ROOM, sizeof *result) : NULL;
    if (result) {
        wchar_t *const full = result + ROOM;
        full[0] = L'\0';
        GetFullPathNameW(given, size, full, NULL);
        const bool is_raw = wcsncmp(full, L"\\\\?\\", 4) == 0 || wcsncmp(full, L"\\\\.\\", 4) == 0;
        const bool is_share = !is_raw && full[0] == L'\\';
        const wchar_t *const prefix = is_raw ? L"" : is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
        wmemcpy(result, prefix, wcslen(prefix));
        wmemmove(result + wcslen(prefix), full + is_share, wcslen(full + is_share) + 1);
    }
    free(given);
    return result;
}

/* ---- The process ---- */

/* The console outlives the command, so it gets its code page back. */
static UINT earlier_code_page;

static void restore_console(void) {
    if (earlier_code_page)
        SetConsoleOutputCP(earlier_code_page);
}

static void prepare_console(OsStream stream) {
    const HANDLE console = (HANDLE)os_standard_stream(stream);
    DWORD mode;
    if (!GetConsoleMode(console, &mode))
        return;
    SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING); /* for the progress bar */
    if (GetConsoleOutputCP() != CP_UTF8) {
        earlier_code_page = GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
        atexit(restore_console);
    }
}

char **os_start_command(int count, OsCharacter **arguments) {
    for (int descriptor = OS_INPUT; descriptor <= OS_ERROR; descriptor++)
        _setmode(descriptor, _O_BINARY);
    prepare_console(OS_OUTPUT);
    prepare_console(OS_ERROR);
    char **const converted = calloc((size_t)count + 1, sizeof *converted);
    for (int index = 0; converted && index < count; index++)
        if (!(converted[index] = to_utf8(arguments[index])))
            return NULL;
    return converted;
}

int os_set_variable(const char *name, const char *value) {
    return _putenv_s(name, value);
}

int os_become(char *const *command) {
    (void)command;
    return ENOSYS;
}

void os_catch_interruptions(void (*handler)(int cause)) {
    signal(SIGINT, handler);
    signal(SIGBREAK, handler);
}

void os_end_by_interruption(int cause) {
    (void)cause;
    restore_console();
    TerminateProcess(GetCurrentProcess(), (UINT)STATUS_CONTROL_C_EXIT);
}

/* ---- Files ---- */

bool os_is_separator(char character) {
    return character == '/' || character == '\\';
}

bool os_ignores_case(void) {
    return true;
}

size_t os_drive_length(const char *path) {
    return isalpha((unsigned char)path[0]) && path[1] == ':' && os_is_separator(path[2]) ? 2 : 0;
}

bool os_is_null_device(const char *path) {
    return _stricmp(path, "NUL") == 0;
}

OsFile os_standard_stream(OsStream stream) {
    static const DWORD numbers[] = {
        [OS_INPUT] = STD_INPUT_HANDLE, [OS_OUTPUT] = STD_OUTPUT_HANDLE, [OS_ERROR] = STD_ERROR_HANDLE};
    return (OsFile)GetStdHandle(numbers[stream]);
}

bool os_is_terminal(OsStream stream) {
    DWORD mode;
    return GetConsoleMode((HANDLE)os_standard_stream(stream), &mode);
}

static int open_path(const char *path, DWORD rights, DWORD creation, DWORD flags, OsFile *file) {
    wchar_t *const wide = to_system_path(path);
    const HANDLE handle =
        wide ? CreateFileW(wide, rights, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                           creation, flags, NULL)
             : INVALID_HANDLE_VALUE;
    const int error = error_unless(handle != INVALID_HANDLE_VALUE);
    free(wide);
    *file = (OsFile)handle;
    return error;
}

/* Folders too, and without a right to read. */
static int open_to_ask(const char *path, OsFile *file) {
    return open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, file);
}

int os_open(const char *path, OsAccess access, OsFile *file) {
    const DWORD creation = access == OS_READ ? OPEN_EXISTING : access == OS_UPDATE ? OPEN_ALWAYS : CREATE_NEW;
    const int error = open_path(path, access == OS_READ ? GENERIC_READ : GENERIC_WRITE | FILE_READ_ATTRIBUTES,
                                creation, FILE_ATTRIBUTE_NORMAL, file);
    OsStatus status;
    return error == EACCES && os_path_status(path, &status) == 0 && status.kind == OS_FOLDER ? EISDIR : error;
}

int os_close(OsFile file) {
    return error_unless(CloseHandle((HANDLE)file));
}

static DWORD one_transfer(size_t size) {
    enum { MOST_BYTES = 1 << 24 };
    return size < MOST_BYTES ? (DWORD)size : MOST_BYTES;
}

int os_read(OsFile file, void *bytes, size_t size, size_t *count) {
    DWORD moved = 0;
    const int error = error_unless(ReadFile((HANDLE)file, bytes, one_transfer(size), &moved, NULL));
    *count = moved;
    return error == EPIPE ? 0 : error; /* so a pipe ends */
}

int os_write(OsFile file, const void *bytes, size_t size, size_t *count) {
    DWORD moved = 0;
    const int error = error_unless(WriteFile((HANDLE)file, bytes, one_transfer(size), &moved, NULL));
    *count = moved;
    return error;
}

/* NULL on the few file systems that cannot say. */
static wchar_t *final_path(HANDLE file) {
    const DWORD size = GetFinalPathNameByHandleW(file, NULL, 0, 0);
    wchar_t *const path = size ? new_array(size + 1, sizeof *path) : NULL;
    if (path && GetFinalPathNameByHandleW(file, path, size + 1, 0) - 1 < size)
        return path;
    free(path);
    return NULL;
}

/* ReFS needs all 128 bits of a file's number, and some network drives give every file the number 0. */
static OsIdentity identity_of(HANDLE file, const BY_HANDLE_FILE_INFORMATION *found) {
    uint64_t halves[2] = {(uint64_t)found->nFileIndexHigh << 32 | found->nFileIndexLow, 0};
    FILE_ID_INFO whole;
    if (GetFileInformationByHandleEx(file, FileIdInfo, &whole, sizeof whole))
        memcpy(halves, &whole.FileId, sizeof halves);
    wchar_t *const path = halves[0] || halves[1] ? NULL : final_path(file);
    for (const wchar_t *letter = path; letter && *letter; letter++)
        halves[0] = (halves[0] ^ *letter) * 0x100000001b3;
    free(path);
    return (OsIdentity){(uint64_t)found->dwVolumeSerialNumber << 32 ^ halves[1], halves[0]};
}

int os_file_status(OsFile file, OsStatus *status) {
    BY_HANDLE_FILE_INFORMATION found;
    if (GetFileType((HANDLE)file) != FILE_TYPE_DISK)
        *status = (OsStatus){.kind = OS_SPECIAL};
    else if (!GetFileInformationByHandle((HANDLE)file, &found))
        return latest_error();
    else
        *status =
            (OsStatus){.kind = found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FOLDER : OS_REGULAR,
                       .identity = identity_of((HANDLE)file, &found),
                       .size = (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow,
                       .link_count = found.nNumberOfLinks};
    return 0;
}

int os_path_status(const char *path, OsStatus *status) {
    OsFile file;
    int error = open_to_ask(path, &file);
    if (error)
        return error;
    error = os_file_status(file, status);
    os_close(file);
    return error;
}

void os_set_owner(OsFile file, uint32_t owner, uint32_t group) {
    (void)file, (void)owner, (void)group;
}

void os_set_permissions(OsFile file, uint32_t permissions) {
    (void)file, (void)permissions;
}

int os_touch(OsFile file) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return error_unless(SetFileTime((HANDLE)file, NULL, NULL, &now));
}

/* A virus scanner or an indexer holds a file for a moment after it is written. */
static int move_patiently(const wchar_t *from, const wchar_t *to) {
    enum { LONGEST_PAUSE = 512 }; /* milliseconds */
    for (DWORD pause = 1;; pause *= 2) {
        const int error = error_unless(MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING));
        if ((error != EACCES && error != EBUSY) || pause > LONGEST_PAUSE)
            return error;
        Sleep(pause);
    }
}

int os_replace(const char *from, const char *to) {
    wchar_t *const wide_from = to_system_path(from);
    wchar_t *const wide_to = wide_from ? to_system_path(to) : NULL;
    const int error = wide_to ? move_patiently(wide_from, wide_to) : latest_error();
    free(wide_to);
    free(wide_from);
    return error;
}

int os_remove(const char *path) {
    wchar_t *const wide = to_system_path(path);
    const int error = error_unless(wide && DeleteFileW(wide));
    free(wide);
    return error;
}

int os_create_folder(const char *path) {
    wchar_t *const wide = to_system_path(path);
    const int error = error_unless(wide && CreateDirectoryW(wide, NULL));
    free(wide);
    return error;
}

int os_resolve(const char *path, char **resolved) {
    OsFile file;
    *resolved = NULL;
    int error = open_to_ask(path, &file);
    if (error)
        return error;
    wchar_t *wide = final_path((HANDLE)file);
    os_close(file);
    wide = wide ? wide : to_system_path(path);
    error = error_unless(wide && (*resolved = to_utf8(wide)));
    free(wide);
    return error;
}

int os_read_link(const char *path, char **target) {
    (void)path;
    *target = NULL;
    return ENOSYS;
}

int os_list_folder(const char *path, void (*found)(void *data, const char *name, OsKind kind), void *data) {
    wchar_t *const pattern = to_system_path(path);
    if (!pattern)
        return latest_error();
    wcscat(pattern, pattern[wcslen(pattern) - 1] == L'\\' ? L"*" : L"\\*");
    WIN32_FIND_DATAW entry;
    const HANDLE search = FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL,
                                           FIND_FIRST_EX_LARGE_FETCH);
    bool has_entry = search != INVALID_HANDLE_VALUE;
    for (char *name; has_entry && (name = to_utf8(entry.cFileName));
         has_entry = FindNextFileW(search, &entry)) {
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            found(data, name, entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? OS_FOLDER : OS_REGULAR);
        free(name);
    }
    const int error =
        error_unless(GetLastError() == ERROR_NO_MORE_FILES || GetLastError() == ERROR_FILE_NOT_FOUND);
    if (search != INVALID_HANDLE_VALUE)
        FindClose(search);
    free(pattern);
    return error;
}

#endif
