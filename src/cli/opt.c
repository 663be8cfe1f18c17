/* `spry opt`: reads each file, hands it to the library, writes the result and reports. */
#include "cli/batch.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/opt_options.h"
#include "cli/plan.h"
#include "cli/totals.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* What one thread keeps from file to file. */
typedef struct {
    spry_optimizer *optimizer;
    spry_checker *checker; /* with --check */
    Buffer input;
    Totals totals;
} Worker;

typedef struct {
    const OptOptions *options;
    Plan plan;
    Worker *workers;
} Run;

/* Writes `text` without letting it break the line. */
static void put_printable(FILE *stream, const char *text) {
    for (; *text; text++)
        fputc(iscntrl((unsigned char)*text) ? '?' : *text, stream);
}

static void put_file_name(FILE *stream, const char *before, const char *path, const char *after) {
    fputs(before, stream);
    put_printable(stream, is_standard_stream(path) ? "<stdin>" : path);
    fputs(after, stream);
}

/* The library's log and then the failure, if any, with the file's name added. NULL if both are empty. */
static char *compose_messages(const Run *run, const Job *job, const char *log, const char *failure) {
    if (!*log && !failure)
        return NULL;
    char *messages;
    size_t size;
    FILE *const stream = or_exit(open_memstream(&messages, &size));
    bool needs_heading = run->plan.count > 1;
    while (*log) {
        if (starts_with(log, "warning: ") || starts_with(log, "remark: ")) {
            put_file_name(stream, "spry: ", job->input, ": ");
        } else if (needs_heading) {
            put_file_name(stream, "; ", job->input, "\n");
            needs_heading = false;
        }
        const size_t length = strcspn(log, "\n");
        fprintf(stream, "%.*s\n", (int)length, log);
        log += length + (log[length] == '\n');
    }
    if (failure) {
        put_file_name(stream, "spry: ", job->input, ": ");
        put_printable(stream, failure);
        fputc('\n', stream);
    }
    return or_exit(fclose(stream) == 0 ? messages : NULL);
}

/* Folders are created only when a write misses them, which spares most files the system calls. */
static int write_output(const Run *run, const char *path, const spry_optimizer *optimizer) {
    size_t size;
    const void *const bytes = spry_output(optimizer, &size);
    int error = write_file(path, bytes, size);
    if (error != ENOENT || !run->plan.fills_folder)
        return error;
    error = create_parents(path);
    return error ? error : write_file(path, bytes, size);
}

/* Adds what the checker has to say to `log`. False if the result does not do what the input does. */
static bool passes_check(const Worker *worker, char **log) {
    const spry_verdict verdict = spry_check_optimization(worker->checker, worker->optimizer);
    if (verdict != SPRY_VERDICT_SAME) {
        char *const earlier = *log;
        *log = new_string("%s%s%s", earlier, verdict == SPRY_VERDICT_DIFFERENT ? "" : "warning: ",
                          spry_checker_report(worker->checker));
        free(earlier);
    }
    return verdict != SPRY_VERDICT_DIFFERENT;
}

/* Returns "PLACE: CAUSE", or NULL on success, and sets `log` if the library ran. The caller frees both. */
static char *optimize_file(const Run *run, Worker *worker, const Job *job, char **log) {
    if (job->problem)
        return JOIN(job->problem);
    int error = read_file(job->input, &worker->input);
    if (error)
        return new_string("cannot read: %s", strerror(error));

    const spry_status status = spry_optimize(worker->optimizer, worker->input.bytes, worker->input.size);
    *log = JOIN(spry_log(worker->optimizer));
    if (status != SPRY_OK)
        return JOIN(spry_error(worker->optimizer));
    if (worker->checker && !passes_check(worker, log))
        return new_string("module: the result does not do what the input does");

    error = job->output ? write_output(run, job->output, worker->optimizer) : 0;
    if (error)
        return new_string("cannot write %s: %s", is_standard_stream(job->output) ? "<stdout>" : job->output,
                          strerror(error));
    return NULL;
}

static bool wants_times(const OptOptions *options) {
    return options->reports & SPRY_REPORT_TIMES;
}

static char *do_job(void *data, size_t thread, size_t number) {
    const Run *const run = data;
    Worker *const worker = &run->workers[thread];
    const Job *const job = &run->plan.jobs[number];
    char *log = NULL;
    char *const failure = optimize_file(run, worker, job, &log);
    if (failure) {
        worker->totals.failures++;
    } else {
        worker->totals.modules++;
        if (run->options->statistics != STATISTICS_NONE || wants_times(run->options))
            add_statistics(&worker->totals, worker->optimizer);
    }
    char *const messages = compose_messages(run, job, log ? log : "", failure);
    free(log);
    free(failure);
    return messages;
}

static void report(const OptOptions *options, const Totals *totals) {
    FILE *const stream = is_standard_stream(options->output) ? stderr : stdout;
    if (options->statistics == STATISTICS_JSON) {
        print_json(stream, totals);
    } else if (totals->modules) {
        if (options->statistics == STATISTICS_TABLE)
            print_statistics_table(stream, totals);
        if (options->statistics == STATISTICS_TABLE && wants_times(options))
            fputc('\n', stream);
        if (wants_times(options))
            print_times_table(stream, totals);
    }
}

static ExitStatus optimize_all(const OptOptions *options) {
    static const char *const extensions[] = {
        [SPRY_FORMAT_BINARY] = ".spv", [SPRY_FORMAT_TEXT] = ".spvasm", [SPRY_FORMAT_DOT] = ".dot"};

    spry_optimizer *const first_optimizer = create_optimizer(options);
    if (!first_optimizer)
        return EXIT_USAGE;
    Run run = {.options = options};
    const size_t most_threads = options->thread_count ? options->thread_count : count_cores();
    run.plan = make_plan(options->inputs, options->input_count, options->output, extensions[options->format],
                         most_threads);
    const size_t thread_count = most_threads < run.plan.count ? most_threads : run.plan.count;
    run.workers = or_exit(calloc(thread_count, sizeof(Worker)));
    for (size_t thread = 0; thread < thread_count; thread++) {
        Worker *const worker = &run.workers[thread];
        worker->optimizer = thread ? or_exit(create_optimizer(options)) : first_optimizer;
        worker->checker = options->checks ? or_exit(spry_checker_create()) : NULL;
        if (worker->checker)
            spry_checker_set_float_mode(worker->checker, options->float_mode);
    }

    run_batch(run.plan.count, thread_count, do_job, &run);

    Totals totals = {0};
    for (Worker *worker = run.workers; worker < run.workers + thread_count; worker++) {
        add_totals(&totals, &worker->totals);
        spry_optimizer_destroy(worker->optimizer);
        spry_checker_destroy(worker->checker);
        free(worker->input.bytes);
        free(worker->totals.statistics);
    }
    report(options, &totals);
    free(totals.statistics);
    free(run.workers);
    free_plan(&run.plan);
    return totals.failures ? EXIT_FAILED : EXIT_DONE;
}

ExitStatus run_opt(int argument_count, char **arguments) {
    OptOptions options;
    ExitStatus status = EXIT_DONE;
    if (!parse_opt_options(&options, argument_count, arguments))
        status = EXIT_USAGE;
    else if (options.action == ACTION_HELP)
        print_opt_help();
    else if (options.action == ACTION_VERSION)
        print_version();
    else
        status = optimize_all(&options);
    free_opt_options(&options);
    return status;
}
