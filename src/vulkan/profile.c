/* Time by pipeline, reported when the process ends. Many programs never destroy their device, and some make
 * several, so this is the one piece of state that belongs to the process. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/printable.h"
#include "vulkan/pipeline.h"

typedef struct {
    const char *name;
    uint64_t value;
} Counter;

typedef struct {
    uint64_t fingerprint;
    char name[NAME_SIZE];
    uint64_t compilations, variants, compile_time, runs, workgroups, run_time;
    Code *codes;
} Account;

/* Those with the same counters are one. */
struct Code {
    Account *account;
    Code *next;
    uint64_t run_time;
    size_t counter_count;
    Counter counters[];
};

static struct {
    SharedCounter tickets, served; /* a lock over all that follows, which needs no creating */
    bool is_started, prints_table;
    char *statistics_path;
    Account **accounts; /* in the order of their fingerprints */
    size_t count;
} profile;

static Account transfers;

static void lock_profile(void) {
    const uint64_t ticket = fetch_and_add(&profile.tickets, 1);
    while (fetch_and_add(&profile.served, 0) != ticket)
        os_yield();
}

static void unlock_profile(void) {
    fetch_and_add(&profile.served, 1);
}

static double milliseconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e6;
}

static int compare_times(const void *left, const void *right) {
    const Account *const first = *(Account *const *)left, *const second = *(Account *const *)right;
    return (first->run_time < second->run_time) - (first->run_time > second->run_time);
}

static int compare_fingerprints(const void *left, const void *right) {
    const Account *const first = *(Account *const *)left, *const second = *(Account *const *)right;
    return (first->fingerprint > second->fingerprint) - (first->fingerprint < second->fingerprint);
}

static void print_row(const Account *account, uint64_t total_time, const char *label) {
    fprintf(stderr, "%10.2f %5.1f%% %9" PRIu64 " %10.1f %10.2f  %s%s%s\n", milliseconds(account->run_time),
            total_time ? 100.0 * (double)account->run_time / (double)total_time : 0.0, account->runs,
            account->runs ? (double)account->run_time / 1e3 / (double)account->runs : 0.0,
            milliseconds(account->compile_time), label, *account->name ? " " : "", account->name);
}

static void print_table(void) {
    Account total = {.runs = transfers.runs, .run_time = transfers.run_time};
    for (size_t index = 0; index < profile.count; index++) {
        total.runs += profile.accounts[index]->runs;
        total.run_time += profile.accounts[index]->run_time;
        total.compile_time += profile.accounts[index]->compile_time;
    }
    fprintf(stderr, "%10s %6s %9s %10s %10s  %s\n", "run ms", "share", "runs", "us a run", "compile ms",
            "pipeline");
    char label[32];
    for (size_t index = 0; index < profile.count; index++) {
        snprintf(label, sizeof label, "%016" PRIx64, profile.accounts[index]->fingerprint);
        print_row(profile.accounts[index], total.run_time, label);
    }
    print_row(&transfers, total.run_time, "copies, fills and clears");
    snprintf(label, sizeof label, "all %zu", profile.count);
    print_row(&total, total.run_time, label);
}

static const Code *busiest_code(const Account *account) {
    const Code *busiest = account->codes;
    for (const Code *code = busiest; code; code = code->next)
        if (code->run_time > busiest->run_time)
            busiest = code;
    return busiest;
}

/* Times are whole nanoseconds, since the application's locale may write a fraction with a comma. */
static void write_account(FILE *stream, const Account *account) {
    fprintf(stream, "{\"pipeline\": \"%016" PRIx64 "\", \"name\": \"", account->fingerprint);
    for (const char *letter = account->name; *letter; letter++)
        fprintf(stream, strchr("\"\\", *letter) ? "\\%c" : "%c", *letter);
    fprintf(stream,
            "\", \"compilations\": %" PRIu64 ", \"variants\": %" PRIu64 ", \"compile_ns\": %" PRIu64
            ", \"dispatches\": %" PRIu64 ", \"workgroups\": %" PRIu64 ", \"run_ns\": %" PRIu64
            ", \"stats\": {",
            account->compilations, account->variants, account->compile_time, account->runs,
            account->workgroups, account->run_time);
    const Code *const code = busiest_code(account);
    for (size_t index = 0; code && index < code->counter_count; index++)
        fprintf(stream, "%s\"%s\": %" PRIu64, index ? ", " : "", code->counters[index].name,
                code->counters[index].value);
    fputs("}}\n", stream);
    fflush(stream);
}

/* It appends, a line at a time, so that the processes of one command can share the file. That may be standard
 * output, whose buffer would later be written over the lines. */
static void write_statistics(void) {
    fflush(stdout);
    FILE *const stream = fopen(profile.statistics_path, "a");
    for (size_t index = 0; stream && index < profile.count; index++)
        write_account(stream, profile.accounts[index]);
    const bool is_written = stream && !ferror(stream);
    if ((stream && fclose(stream) != 0) || !is_written)
        fprintf(stderr, "spry: %s: cannot write: %s\n", make_printable(profile.statistics_path),
                strerror(errno));
}

static void report_profile(void) {
    lock_profile();
    if (profile.count) {
        qsort(profile.accounts, profile.count, sizeof(Account *), compare_times);
        if (profile.prints_table)
            print_table();
        if (profile.statistics_path)
            write_statistics();
        qsort(profile.accounts, profile.count, sizeof(Account *), compare_fingerprints);
    }
    unlock_profile();
}

static bool note_wishes(const Environment *environment) {
    if (!profile.is_started && atexit(report_profile) != 0)
        return false;
    profile.is_started = true;
    profile.prints_table |= environment->prints_profile;
    if (profile.statistics_path || !environment->statistics_path)
        return true;
    const size_t size = strlen(environment->statistics_path) + 1;
    return (profile.statistics_path = malloc(size)) &&
           memcpy(profile.statistics_path, environment->statistics_path, size);
}

static bool has_counters_of(const Code *code, const spry_kernel *kernel) {
    Counter counter;
    size_t index = 0;
    for (; spry_kernel_statistic(kernel, index, &counter.name, &counter.value); index++)
        if (index == code->counter_count || counter.value != code->counters[index].value)
            return false;
    return index == code->counter_count;
}

static Code *find_code(Account *account, const spry_kernel *kernel) {
    Code **link = &account->codes;
    for (; *link; link = &(*link)->next)
        if (has_counters_of(*link, kernel))
            return *link;
    size_t count = 0;
    for (Counter counter; spry_kernel_statistic(kernel, count, &counter.name, &counter.value);)
        count++;
    Code *const code = *link = malloc(sizeof *code + count * sizeof(Counter));
    if (!code)
        return NULL;
    *code = (Code){account, .counter_count = count};
    for (size_t index = 0; index < count; index++)
        spry_kernel_statistic(kernel, index, &code->counters[index].name, &code->counters[index].value);
    return code;
}

static Account *find_account(uint64_t fingerprint) {
    size_t place = 0;
    for (size_t end = profile.count; place < end;) {
        const size_t middle = (place + end) / 2;
        if (profile.accounts[middle]->fingerprint < fingerprint)
            place = middle + 1;
        else
            end = middle;
    }
    if (place < profile.count && profile.accounts[place]->fingerprint == fingerprint)
        return profile.accounts[place];
    Account **const accounts = realloc(profile.accounts, (profile.count + 1) * sizeof(Account *));
    if (!accounts)
        return NULL;
    profile.accounts = accounts;
    Account *const account = calloc(1, sizeof *account);
    if (account) {
        account->fingerprint = fingerprint;
        memmove(accounts + place + 1, accounts + place, (profile.count++ - place) * sizeof(Account *));
        accounts[place] = account;
    }
    return account;
}

bool open_account(VkInstance instance, VkPipeline pipeline, uint64_t nanoseconds) {
    lock_profile();
    Account *const account = note_wishes(&instance->environment) ? find_account(pipeline->fingerprint) : NULL;
    if (account) {
        account->compilations++;
        account->compile_time += nanoseconds;
        pipeline->code = find_code(account, pipeline->kernel);
    }
    unlock_profile();
    return pipeline->code;
}

void name_account(const Code *code, const char *name) {
    lock_profile();
    snprintf(code->account->name, NAME_SIZE, "%s", name);
    make_printable(code->account->name);
    unlock_profile();
}

Code *note_variant(Code *own, const spry_kernel *variant, uint64_t nanoseconds) {
    lock_profile();
    own->account->variants += nanoseconds != 0;
    own->account->compile_time += nanoseconds;
    Code *const code = find_code(own->account, variant);
    unlock_profile();
    return code ? code : own;
}

void charge_account(Code *code, uint64_t workgroups, uint64_t nanoseconds) {
    lock_profile();
    Account *const account = code ? code->account : &transfers;
    account->runs++;
    account->workgroups += workgroups;
    account->run_time += nanoseconds;
    if (code)
        code->run_time += nanoseconds;
    unlock_profile();
}
