/* `spry check`: reads two files, and prints what the library finds. Its exit status is the verdict. */
#include "spry/check.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/messages.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] = "usage: spry check [OPTIONS] A B\n"
                           "\n"
                           "Runs two modules on made-up inputs, and compares their outputs and effects.\n"
                           "Where A's result is undefined, B may do anything.\n"
                           "\n"
                           "  --seed N         other inputs (default 0)\n"
                           "  --effort N       N times the work, up to 1000 (default 1)\n"
                           "  --spec ID=BITS   fix a spec constant in both modules; the others are varied\n"
                           "  --strict-float   B must keep every bit of + - * / and conversions\n"
                           "  --fast-math      B may rearrange floats even where the module forbids it\n"
                           "  --all-inputs     list every input of a difference\n"
                           "\n"
                           "Exit status: 0 no difference found, 1 different, 2 cannot tell.\n";

typedef struct {
    spry_checker *checker;
    const char *paths[2];
    int path_count;
} Request;

/* Reads a decimal or hexadecimal number, and returns what follows it, or NULL. */
static const char *parse_number(const char *text, uint64_t most, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    return isdigit((unsigned char)*text) && !errno && *number <= most ? end : NULL;
}

static bool is_number(const char *text, uint64_t most, uint64_t *number) {
    const char *const end = parse_number(text, most, number);
    return end && !*end;
}

static bool set_seed(spry_checker *checker, const char *value) {
    uint64_t seed;
    const bool is_valid = is_number(value, UINT64_MAX, &seed);
    spry_checker_set_seed(checker, seed);
    return is_valid;
}

static bool set_effort(spry_checker *checker, const char *value) {
    uint64_t effort;
    return is_number(value, UINT32_MAX, &effort) &&
           spry_checker_set_effort(checker, (uint32_t)effort) == SPRY_OK;
}

static bool set_spec_constant(spry_checker *checker, const char *value) {
    uint64_t id, bits;
    const char *const rest = parse_number(value, UINT32_MAX, &id);
    return rest && *rest == '=' && is_number(rest + 1, UINT64_MAX, &bits) &&
           spry_checker_set_spec_constant(checker, (uint32_t)id, bits) == SPRY_OK;
}

/* Takes an option that has a value, and returns the number of arguments used, or 0 after a complaint. */
static int take_valued_option(spry_checker *checker, const char *option, const char *next) {
    static const struct {
        const char *name, *wanted;
        bool (*set)(spry_checker *checker, const char *value);
    } options[] = {{"--seed", "a number", set_seed},
                   {"--effort", "a number from 1 to 1000", set_effort},
                   {"--spec", "ID=BITS", set_spec_constant}};
    const size_t length = strcspn(option, "=");
    for (size_t index = 0; index < sizeof options / sizeof *options; index++) {
        if (strlen(options[index].name) != length || !starts_with(option, options[index].name))
            continue;
        const char *const value = option[length] ? option + length + 1 : next;
        if (value && options[index].set(checker, value))
            return option[length] ? 1 : 2;
        print_message("spry: %s needs %s", options[index].name, options[index].wanted);
        return 0;
    }
    print_message("spry: unknown option '%s'; see 'spry check --help'", option);
    return 0;
}

static int take_argument(Request *request, const char *argument, const char *next) {
    if (strcmp(argument, "--strict-float") == 0)
        spry_checker_set_float_mode(request->checker, SPRY_FLOAT_STRICT);
    else if (strcmp(argument, "--fast-math") == 0)
        spry_checker_set_float_mode(request->checker, SPRY_FLOAT_FAST);
    else if (strcmp(argument, "--all-inputs") == 0)
        spry_checker_set_full_report(request->checker, true);
    else if (*argument == '-' && !is_standard_stream(argument))
        return take_valued_option(request->checker, argument, next);
    else if (request->path_count++ < 2)
        request->paths[request->path_count - 1] = argument;
    return 1;
}

static spry_verdict check_files(const Request *request) {
    Buffer files[2] = {{0}};
    int error = 0;
    for (int index = 0; index < 2 && !error; index++) {
        error = read_file(request->paths[index], &files[index]);
        if (error)
            print_message("spry: %s: cannot read: %s", request->paths[index], describe_file_error(error));
    }
    spry_verdict verdict = SPRY_VERDICT_UNKNOWN;
    if (!error) {
        verdict = spry_check(request->checker, files[0].bytes, files[0].size, files[1].bytes, files[1].size);
        fputs(spry_checker_report(request->checker), stdout);
    }
    free(files[0].bytes);
    free(files[1].bytes);
    return verdict;
}

static ExitStatus serve(Request *request, int argument_count, char **arguments) {
    for (int index = 0, taken; index < argument_count; index += taken) {
        const char *const argument = arguments[index];
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            fputs(HELP, stdout);
            return EXIT_DONE;
        }
        if (strcmp(argument, "--version") == 0) {
            print_version();
            return EXIT_DONE;
        }
        taken = take_argument(request, argument, index + 1 < argument_count ? arguments[index + 1] : NULL);
        if (!taken)
            return EXIT_USAGE;
    }
    if (request->path_count == 2)
        return (ExitStatus)check_files(request);
    fputs("spry: check needs two modules; see 'spry check --help'\n", stderr);
    return EXIT_USAGE;
}

ExitStatus run_check(int argument_count, char **arguments) {
    Request request = {.checker = spry_checker_create()};
    if (!request.checker) {
        fputs("spry: out of memory\n", stderr);
        return (ExitStatus)SPRY_VERDICT_UNKNOWN;
    }
    const ExitStatus status = serve(&request, argument_count, arguments);
    spry_checker_destroy(request.checker);
    return status;
}
