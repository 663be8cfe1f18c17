/* `spry-opt`: the optimizer behind spirv-opt's command line. It says nothing on success, and on failure one
 * line that starts with "error:", with exit status 1 and the output untouched. */
#include "cli/arguments.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/messages.h"
#include "cli/opt_flags.h"
#include "cli/start.h"
#include "spry/optimizer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: spry-opt [FLAG...] [IN] -o OUT\n"
    "\n"
    "Optimizes a SPIR-V module, and takes the command line of spirv-opt. IN is binary or assembly\n"
    "text; without it, or with -, the module comes from standard input. OUT may be - too.\n"
    "The module is validated first. Flags run in the order given, and without any it is only copied.\n"
    "\n"
    "  -Oconfig=FILE\n      takes more flags from a file, in which # starts a comment\n"
    "  @FILE\n      stands for the arguments in that file\n"
    "  --target-env=NAME\n      validates by its rules, such as those of vulkan1.2 or spv1.4\n"
    "  -h, --help\n      prints this\n"
    "  --version\n      prints the version\n";

typedef enum { GO_ON, STOP, FAIL } Outcome;

typedef struct {
    spry_optimizer *optimizer;
    char *input;
    char *output;
} Command;

PRINTF_LIKE(1) static Outcome complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *const cause = format_string(format, arguments);
    va_end(arguments);
    print_message("error: %s", cause);
    free(cause);
    return FAIL;
}

static Outcome print_help(void) {
    fputs(help, stdout);
    for (size_t index = 0; spry_flag_name(index); index++)
        printf("  %s\n      %s\n", spry_flag_name(index), spry_flag_summary(index));
    return STOP;
}

static Outcome check(const Command *command, spry_status status) {
    return status == SPRY_OK ? GO_ON : complain("%s", spry_error(command->optimizer));
}

/* Takes one argument, and `next` too if that is its value. */
static Outcome take_argument(Command *command, const char *argument, const char *next, bool *has_taken_next) {
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        return print_help();
    if (strcmp(argument, "--version") == 0) {
        printf("spry-opt %s\n", spry_version());
        return STOP;
    }
    if (strcmp(argument, "-o") == 0) {
        if (command->output || !next)
            return complain("-o must be given once, with a path");
        command->output = new_string("%s", next);
        *has_taken_next = true;
        return GO_ON;
    }
    if (argument[0] != '-' || is_standard_stream(argument)) {
        if (command->input)
            return complain("more than one input is given: '%s' and '%s'", command->input, argument);
        command->input = new_string("%s", argument);
        return GO_ON;
    }
    if (starts_with(argument, "--target-env="))
        return check(command, spry_set_target_env(command->optimizer, strchr(argument, '=') + 1));
    *has_taken_next = next && takes_next_argument(argument);
    char *const flag = *has_taken_next ? new_string("%s=%s", argument, next) : new_string("%s", argument);
    const Outcome outcome = check(command, spry_add_flag(command->optimizer, flag));
    free(flag);
    return outcome;
}

static bool is_configuration(const char *argument) {
    return starts_with(argument, "-Oconfig=");
}

static Outcome take_arguments(Command *command, char **arguments, size_t count, bool is_nested);

static Outcome take_configuration(Command *command, const char *path) {
    ArgumentList words = {0};
    char *const problem = add_arguments_of_file(&words, path);
    const Outcome outcome =
        problem ? complain("%s", problem) : take_arguments(command, words.items, words.count, true);
    free(problem);
    free_arguments(&words);
    return outcome;
}

static Outcome take_arguments(Command *command, char **arguments, size_t count, bool is_nested) {
    Outcome outcome = GO_ON;
    for (size_t index = 0; index < count && outcome == GO_ON; index++) {
        const char *const argument = arguments[index];
        bool has_taken_next = false;
        if (!is_configuration(argument))
            outcome = take_argument(command, argument, index + 1 < count ? arguments[index + 1] : NULL,
                                    &has_taken_next);
        else if (is_nested)
            outcome = complain("-Oconfig= cannot stand in a configuration file");
        else
            outcome = take_configuration(command, strchr(argument, '=') + 1);
        index += has_taken_next;
    }
    return outcome;
}

static Outcome optimize(const Command *command, Buffer *input) {
    if (!command->output)
        return complain("no output is given: add -o OUT");
    const char *const path = command->input ? command->input : "-";
    int error = read_file(path, input);
    if (error)
        return complain("cannot read %s: %s", path, describe_file_error(error));
    const spry_status status = spry_optimize(command->optimizer, input->bytes, input->size);
    fputs(spry_log(command->optimizer), stderr);
    if (check(command, status) == FAIL)
        return FAIL;
    if (!is_binary_module(*input) && overwrites(command->output, path, OS_INPUT))
        return complain("cannot write %s: a binary would replace the input, which is text", command->output);
    size_t size;
    const void *const bytes = spry_output(command->optimizer, &size);
    error = write_file(strcmp(command->output, "/dev/stdout") == 0 ? "-" : command->output, bytes, size);
    return error ? complain("cannot write %s: %s", command->output, describe_file_error(error)) : STOP;
}

static int run(int argument_count, char **arguments) {
    Command command = {.optimizer = or_exit(spry_optimizer_create())};
    Buffer input = {0};
    spry_set_level(command.optimizer, SPRY_LEVEL_NONE);
    /* With any step at all, the level does not read and write the module, which would renumber it. */
    Outcome outcome = check(&command, spry_add_flag(command.optimizer, "--null"));
    if (outcome == GO_ON)
        outcome = check(&command, spry_add_flag(command.optimizer, "--validate"));
    if (outcome == GO_ON)
        outcome = take_arguments(&command, arguments, (size_t)argument_count, false);
    if (outcome == GO_ON)
        outcome = optimize(&command, &input);

    free(input.bytes);
    free(command.input);
    free(command.output);
    spry_optimizer_destroy(command.optimizer);
    return outcome == FAIL;
}

const CommandMain command_main = {"error: ", EXIT_FAILURE, run};
