/* `spry mir`: runs back-end passes on a text file. */
#include "spry/mir.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: spry mir FILE [OPTION...]\n\n"
    "Reads machine IR text ('-' for standard input), runs passes on it, and prints the result.\n\n"
    "  --passes=NAME,...        the passes to run, in order; without it, only read and print\n"
    "  --disable=NAME,...       skip these; alias-inserts and coalesce still leave SSA, with every copy\n"
    "  --print-before=NAME,...  also print the function, to standard error, before these passes\n"
    "  --print-after=NAME,...   or after them\n"
    "  --compile                for r600: go on to machine code, and list that\n"
    "  --remarks                say what each pass did, and why it declined\n"
    "  --stats                  print the counters that are not zero\n"
    "  --aggressive-ext-opt     let reuse-ext rewrite every dominated block, whatever the pressure\n"
    "  --paired-ports           r600: allow a bundle one XY and one ZW half of constants, not any two\n\n"
    "Passes:\n"
    "  reuse-ext      read a narrow value from its extension, and drop needless extensions\n"
    "  alias-inserts  let chains of inserts share one storage\n"
    "  hoist          move what is invariant out of loops\n"
    "  coalesce       leave SSA with as few moves as it can\n"
    "  fold-consts    read constants straight from their buffer\n\n"
    "Example:\n"
    "  spry mir examples/coalesce.mir --passes=coalesce --stats\n";

static ExitStatus refuse_usage(const char *cause) {
    print_message("spry: %s; see 'spry mir --help'", cause);
    return EXIT_USAGE;
}

static void print_statistics(const spry_mir *mir) {
    const char *name = NULL;
    uint64_t value = 0;
    for (size_t index = 0; spry_mir_statistic(mir, index, &name, &value); index++)
        if (value)
            fprintf(stderr, "%-28s %10" PRIu64 "\n", name, value);
}

static ExitStatus run_file(spry_mir *mir, const char *path, bool wants_statistics) {
    const char *const name = is_standard_stream(path) ? "<stdin>" : path;
    Buffer text = {0};
    const int error = read_file(path, &text);
    const bool is_done = !error && spry_mir_run(mir, name, text.bytes, text.size) == SPRY_OK;
    free(text.bytes);
    fputs(spry_mir_log(mir), stderr);
    if (!is_done) {
        print_message("spry: %s: %s%s", name, error ? "cannot read: " : "",
                      error ? describe_file_error(error) : spry_mir_error(mir));
        return EXIT_FAILED;
    }
    fputs(spry_mir_output(mir), stdout);
    fflush(stdout);
    if (wants_statistics)
        print_statistics(mir);
    return EXIT_DONE;
}

static ExitStatus run_arguments(spry_mir *mir, int argument_count, char **arguments) {
    const char *path = NULL;
    bool wants_statistics = false;
    size_t option_count = 0; /* those for the library are gathered at the front of `arguments` */
    for (int index = 0; index < argument_count; index++) {
        const char *const argument = arguments[index];
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        if (strcmp(argument, "--version") == 0) {
            print_version();
            return EXIT_DONE;
        }
        if (strcmp(argument, "--stats") == 0) {
            wants_statistics = true;
        } else if (argument[0] == '-' && argument[1]) {
            arguments[option_count++] = arguments[index];
        } else if (path) {
            return refuse_usage("more than one input");
        } else {
            path = argument;
        }
    }
    if (spry_mir_set_options(mir, (const char *const *)arguments, option_count) != SPRY_OK)
        return refuse_usage(spry_mir_error(mir));
    return path ? run_file(mir, path, wants_statistics) : refuse_usage("no input");
}

ExitStatus run_mir(int argument_count, char **arguments) {
    spry_mir *const mir = spry_mir_create();
    if (!mir) {
        fputs("spry: out of memory\n", stderr);
        return EXIT_FAILED;
    }
    const ExitStatus status = run_arguments(mir, argument_count, arguments);
    spry_mir_destroy(mir);
    return status;
}
