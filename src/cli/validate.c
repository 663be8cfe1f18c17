/* `spry validate`: holds each module to the rules, and says what is wrong with those that break one. */
#include "base/printable.h"
#include "cli/batch.h"
#include "cli/command.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/messages.h"
#include "cli/search.h"
#include "spry/validator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: spry validate [OPTION...] [IN...]\n"
    "\n"
    "Checks SPIR-V modules, binary or assembly text, and takes the options of spirv-val. IN is a file,\n"
    "or a folder, which is searched to any depth for *.spv and *.spvasm; without it, or with -, the\n"
    "module comes from standard input. Nothing is printed for a valid module.\n"
    "\n"
    "  --target-env NAME                  also its rules: vulkan1.0 to vulkan1.4, spv1.0 to spv1.6,\n"
    "                                     opencl1.2 to opencl2.2, opengl4.0 to opengl4.5\n"
    "  -j N                               use N threads (default: all cores)\n"
    "  --help, --version\n"
    "\n"
    "What to accept:\n"
    "  --relax-block-layout               the relaxed block layout (the default from Vulkan 1.1 on)\n"
    "  --uniform-buffer-standard-layout   std430 in uniform buffers\n"
    "  --scalar-block-layout              the scalar block layout\n"
    "  --workgroup-scalar-block-layout    the same in Workgroup\n"
    "  --skip-block-layout                any offsets and strides\n"
    "  --relax-logical-pointer            any use of logical pointers\n"
    "  --relax-struct-store               stores between structs of one layout\n"
    "  --allow-localsizeid                LocalSizeId before Vulkan 1.3\n"
    "  --allow-offset-texture-operand     the image operand Offset outside gathers\n"
    "  --allow-vulkan-32-bit-bitwise      bit fields of any width\n"
    "  --before-hlsl-legalization         what legalizing HLSL removes\n"
    "\n"
    "Limits, each with a number:\n"
    "  --max-struct-members, --max-struct-depth, --max-local-variables, --max-global-variables,\n"
    "  --max-switch-branches, --max-function-args, --max-control-flow-nesting-depth,\n"
    "  --max-access-chain-indexes, --max-id-bound\n"
    "\n"
    "Examples:\n"
    "  spry validate --target-env vulkan1.3 shaders\n"
    "\n"
    "Exit status: 0 all are valid; 1 one is not, or cannot be read; 2 bad arguments.\n";

typedef struct {
    char *path;
    const char *problem; /* why it cannot be checked, or NULL */
} Input;

typedef struct {
    spry_validator *validator;
    Buffer file;
    bool has_failed;
} Worker;

typedef struct {
    char **options;
    size_t option_count;
    const char **paths;
    size_t path_count;
    Input *inputs;
    size_t input_count;
    size_t thread_count;
    Worker *workers;
} Run;

static void add_input(Run *run, const char *path, const char *problem) {
    run->inputs = with_room(run->inputs, run->input_count, sizeof(Input));
    run->inputs[run->input_count++] = (Input){JOIN(path), problem};
}

static void add_found(void *data, const char *path, int error) {
    add_input(data, path, error ? describe_file_error(error) : NULL);
}

static void add_path(Run *run, const char *path) {
    const size_t count_before = run->input_count;
    if (is_folder(path))
        search_folder(path, NULL, run->thread_count, add_found, run);
    if (run->input_count == count_before)
        add_input(run, path, is_folder(path) ? "no .spv or .spvasm file in it" : NULL);
}

/* Takes over `messages`, which may be NULL. */
static char *with_line(char *messages, const char *path, const char *prefix, const char *text,
                       size_t length) {
    char *const line = make_printable(new_string(
        "spry: %s: %s%.*s", is_standard_stream(path) ? "<stdin>" : path, prefix, (int)length, text));
    char *const longer = JOIN(messages ? messages : "", line, "\n");
    free(line);
    free(messages);
    return longer;
}

/* Returns the lines to print, or NULL. */
static char *validate_input(Worker *worker, const Input *input) {
    const int error = input->problem ? 0 : read_file(input->path, &worker->file);
    const char *const problem = error ? describe_file_error(error) : input->problem;
    if (problem) {
        worker->has_failed = true;
        return with_line(NULL, input->path, "cannot read: ", problem, strlen(problem));
    }
    const spry_status status = spry_validate(worker->validator, worker->file.bytes, worker->file.size);
    char *messages = NULL;
    for (const char *line = spry_validator_warnings(worker->validator); *line;
         line += strcspn(line, "\n") + 1)
        messages = with_line(messages, input->path, "", line, strcspn(line, "\n"));
    if (status == SPRY_OK)
        return messages;
    worker->has_failed = true;
    const char *const cause = spry_validator_error(worker->validator);
    return with_line(messages, input->path, "", cause, strlen(cause));
}

static void do_jobs(void *data, size_t thread, size_t first, size_t count, char **messages) {
    const Run *const run = data;
    for (size_t index = 0; index < count; index++)
        messages[index] = validate_input(&run->workers[thread], &run->inputs[first + index]);
}

/* NULL, after saying so, if an option is wrong. */
static spry_validator *create_validator(const Run *run) {
    spry_validator *const validator = or_exit(spry_validator_create());
    for (size_t index = 0; index < run->option_count; index++) {
        if (spry_validator_add_option(validator, run->options[index]) != SPRY_OK) {
            print_message("spry: %s; see 'spry validate --help'", spry_validator_error(validator));
            spry_validator_destroy(validator);
            return NULL;
        }
    }
    return validator;
}

static ExitStatus validate_all(Run *run) {
    spry_validator *const first = create_validator(run);
    if (!first)
        return EXIT_USAGE;
    for (size_t index = 0; index < run->path_count; index++)
        add_path(run, run->paths[index]);
    if (!run->path_count)
        add_path(run, "-");
    const size_t thread_count = run->thread_count < run->input_count ? run->thread_count : run->input_count;
    run->workers = or_exit(calloc(thread_count + 1, sizeof(Worker)));
    for (size_t thread = 0; thread < thread_count; thread++)
        run->workers[thread].validator = thread ? or_exit(create_validator(run)) : first;

    run_batch(run->input_count, thread_count, do_jobs, run);

    bool has_failed = false;
    for (Worker *worker = run->workers; worker < run->workers + thread_count; worker++) {
        has_failed |= worker->has_failed;
        spry_validator_destroy(worker->validator);
        free(worker->file.bytes);
    }
    free(run->workers);
    for (size_t index = 0; index < run->input_count; index++)
        free(run->inputs[index].path);
    free(run->inputs);
    return has_failed ? EXIT_FAILED : EXIT_DONE;
}

static bool take_thread_count(Run *run, const char *digits) {
    run->thread_count = strspn(digits, "0123456789") == strlen(digits) ? strtoul(digits, NULL, 10) : 0;
    if (!run->thread_count)
        print_message("spry: -j needs a positive number, not '%s'; see 'spry validate --help'", digits);
    return run->thread_count;
}

static ExitStatus parse_and_validate(Run *run, int argument_count, char **arguments) {
    for (int index = 0; index < argument_count; index++) {
        const char *const argument = arguments[index];
        if (strcmp(argument, "--") == 0) {
            while (++index < argument_count)
                run->paths[run->path_count++] = arguments[index];
            break;
        }
        const bool is_last = index + 1 == argument_count;
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        if (strcmp(argument, "--version") == 0) {
            print_version();
            return EXIT_DONE;
        }
        if (argument[0] != '-' || is_standard_stream(argument)) {
            run->paths[run->path_count++] = argument;
        } else if (starts_with(argument, "-j")) {
            if (!take_thread_count(run, argument[2] || is_last ? argument + 2 : arguments[++index]))
                return EXIT_USAGE;
        } else {
            const bool takes_next =
                !is_last && !strchr(argument, '=') &&
                (starts_with(argument, "--max-") || strcmp(argument, "--target-env") == 0);
            run->options[run->option_count++] =
                takes_next ? JOIN(argument, "=", arguments[++index]) : JOIN(argument);
        }
    }
    return validate_all(run);
}

ExitStatus run_validate(int argument_count, char **arguments) {
    Run run = {.options = or_exit(calloc((size_t)argument_count + 1, sizeof(char *))),
               .paths = or_exit(calloc((size_t)argument_count + 1, sizeof(char *))),
               .thread_count = count_cores()};
    const ExitStatus status = parse_and_validate(&run, argument_count, arguments);
    for (size_t index = 0; index < run.option_count; index++)
        free(run.options[index]);
    free(run.options);
    free(run.paths);
    return status;
}
