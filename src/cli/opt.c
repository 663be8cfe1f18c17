/* `spry opt`: reads each file, hands it to the library, writes the result and reports. */
#include "base/printable.h"
#include "cli/batch.h"
#include "cli/claims.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/opt_options.h"
#include "cli/plan.h"
#include "cli/totals.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A thread reads a few files, then optimizes them, then writes them. That keeps the optimizer's code in the
 * caches, and then the system's, and saves a tenth of the time. */
enum { MOST_GROUPED_FILES = 8, MOST_GROUPED_BYTES = 1 << 19 };

/* A job on its way. */
typedef struct {
    const Job *job;
    Buffer module; /* the input, and then the result */
    char *log;     /* NULL unless the library ran */
    char *failure; /* "PLACE: CAUSE", or NULL while all is well */
    Totals totals;
} Task;

/* What one thread keeps from file to file. */
typedef struct {
    spry_optimizer *optimizer;
    spry_checker *checker; /* with --check */
    Task tasks[MOST_GROUPED_FILES];
    Totals totals;
} Worker;

typedef struct {
    const OptOptions *options;
    Plan plan;
    Worker *workers;
} Run;

static void append(Buffer *text, const char *start, size_t length) {
    if (text->size + length >= text->capacity)
        text->bytes = or_exit(realloc(text->bytes, text->capacity = 2 * (text->size + length) + 1));
    memcpy(text->bytes + text->size, start, length);
    text->size += length;
    text->bytes[text->size] = '\0';
}

/* Takes over `piece`, which cannot break the line. */
static void append_printable(Buffer *text, char *piece) {
    append(text, make_printable(piece), strlen(piece));
    free(piece);
}

/* The library's log and then the failure, if any, with the file's name added. NULL if both are empty. */
static char *compose_messages(const Run *run, const Job *job, const char *log, const char *failure) {
    const char *const name = is_standard_stream(job->input) ? "<stdin>" : job->input;
    Buffer messages = {0};
    bool needs_heading = run->plan.count > 1;
    while (*log) {
        if (starts_with(log, "warning: ") || starts_with(log, "remark: ")) {
            append_printable(&messages, JOIN("spry: ", name, ": "));
        } else if (needs_heading) {
            append_printable(&messages, JOIN("; ", name));
            append(&messages, "\n", 1);
            needs_heading = false;
        }
        const size_t length = strcspn(log, "\n");
        append(&messages, log, length);
        append(&messages, "\n", 1);
        log += length + (log[length] == '\n');
    }
    if (failure) {
        append_printable(&messages, JOIN("spry: ", name, ": ", failure));
        append(&messages, "\n", 1);
    }
    return messages.bytes;
}

/* Folders are created only when a write misses them, which spares most files the system calls. */
static int write_output(const Run *run, const char *path, Buffer result) {
    int error = write_file(path, result.bytes, result.size);
    if (error != ENOENT || !run->plan.fills_folder)
        return error;
    error = create_parents(path);
    return error ? error : write_file(path, result.bytes, result.size);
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

static bool wants_times(const OptOptions *options) {
    return options->reports & SPRY_REPORT_TIMES;
}

static void start_task(Task *task, const Job *job) {
    *task = (Task){.job = job, .module = task->module};
    const int error = job->problem ? 0 : read_file(job->input, &task->module);
    if (job->problem || error)
        task->failure = job->problem ? JOIN(job->problem) : JOIN("cannot read: ", describe_file_error(error));
}

static void keep_result(Buffer *buffer, const spry_optimizer *optimizer) {
    const void *const bytes = spry_output(optimizer, &buffer->size);
    if (buffer->size > buffer->capacity)
        buffer->bytes = or_exit(realloc(buffer->bytes, buffer->capacity = buffer->size));
    memcpy(buffer->bytes, bytes, buffer->size);
}

/* Why the result may not go where the job says, or NULL. */
static char *protect_inputs(const Job *job, spry_format input, spry_format output, Buffer result) {
    static const char *const kinds[] = {
        [SPRY_FORMAT_BINARY] = "a binary", [SPRY_FORMAT_TEXT] = "text", [SPRY_FORMAT_DOT] = "a graph"};
    if (job->replaces == REPLACES_OWN_INPUT && input != output)
        return JOIN("cannot write ", job->output, ": ", kinds[output], " would replace the input, which is ",
                    kinds[input]);
    if (job->replaces == REPLACES_EARLIER_RESULT && !is_earlier_result(job->output, result))
        return JOIN("cannot write ", job->output,
                    ": it is another input, and not an earlier result of this one");
    return NULL;
}

static void optimize_task(const Run *run, const Worker *worker, Task *task) {
    const spry_status status = spry_optimize(worker->optimizer, task->module.bytes, task->module.size);
    task->log = JOIN(spry_log(worker->optimizer));
    if (status != SPRY_OK) {
        task->failure = JOIN(spry_error(worker->optimizer));
    } else if (worker->checker && !passes_check(worker, &task->log)) {
        task->failure = JOIN("module: the result does not do what the input does");
    } else {
        const spry_format given = is_binary_module(task->module) ? SPRY_FORMAT_BINARY : SPRY_FORMAT_TEXT;
        keep_result(&task->module, worker->optimizer);
        task->failure = protect_inputs(task->job, given, run->options->format, task->module);
        if (run->options->statistics != STATISTICS_NONE || wants_times(run->options))
            add_statistics(&task->totals, worker->optimizer);
    }
}

/* Returns the job's messages. */
static char *finish_task(const Run *run, Worker *worker, Task *task) {
    const char *const output = task->job->output;
    const int error = output && !task->failure ? write_output(run, output, task->module) : 0;
    if (error)
        task->failure = JOIN("cannot write ", is_standard_stream(output) ? "<stdout>" : output, ": ",
                             describe_file_error(error));
    task->totals.modules = 1;
    add_totals(&worker->totals, task->failure ? &(Totals){.failures = 1} : &task->totals);
    char *const messages = compose_messages(run, task->job, task->log ? task->log : "", task->failure);
    free(task->totals.statistics);
    free(task->log);
    free(task->failure);
    return messages;
}

static void do_jobs(void *data, size_t thread, size_t first, size_t count, char **messages) {
    const Run *const run = data;
    Worker *const worker = &run->workers[thread];
    for (size_t done = 0, size; done < count; done += size) {
        size_t bytes = 0;
        for (size = 0; done + size < count && size < MOST_GROUPED_FILES && bytes < MOST_GROUPED_BYTES;
             size++) {
            start_task(&worker->tasks[size], &run->plan.jobs[first + done + size]);
            bytes += worker->tasks[size].module.size;
        }
        for (size_t index = 0; index < size; index++)
            if (!worker->tasks[index].failure)
                optimize_task(run, worker, &worker->tasks[index]);
        for (size_t index = 0; index < size; index++)
            messages[done + index] = finish_task(run, worker, &worker->tasks[index]);
    }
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

    run_batch(run.plan.count, thread_count, do_jobs, &run);

    Totals totals = {0};
    for (Worker *worker = run.workers; worker < run.workers + thread_count; worker++) {
        add_totals(&totals, &worker->totals);
        spry_optimizer_destroy(worker->optimizer);
        spry_checker_destroy(worker->checker);
        for (size_t index = 0; index < MOST_GROUPED_FILES; index++)
            free(worker->tasks[index].module.bytes);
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
