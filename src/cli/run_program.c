/* Sets up a program from the command line, and prints what it has to say. */
#include "cli/run_program.h"

#include "cli/memory.h"
#include "cli/messages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool file_worked(const char *path, const char *verb, int error) {
    if (error)
        print_message("spry: %s: cannot %s: %s", path, verb, describe_file_error(error));
    return !error;
}

bool print_failure(const spry_program *program, const RunOptions *options) {
    print_message("spry: %s: %s", options->module, spry_program_error(program));
    return false;
}

void print_log(const spry_program *program, const RunOptions *options) {
    print_library_log(options->module, spry_program_log(program));
}

void print_program_statistics(FILE *stream, const spry_program *program, const RunOptions *options) {
    const char *name;
    uint64_t value;
    if (!options->wants_statistics)
        return;
    fputs(options->wants_json ? "{" : "", stream);
    for (size_t index = 0; spry_program_statistic(program, index, &name, &value); index++) {
        if (options->wants_json)
            fprintf(stream, "%s\n  \"%s\": %" PRIu64, index ? "," : "", name, value);
        else if (value || starts_with(name, "code."))
            fprintf(stream, "%-36s%10" PRIu64 "\n", name, value);
    }
    fputs(options->wants_json ? "\n}\n" : "", stream);
}

spry_status load_program(spry_program *program, spry_engine engine, const RunOptions *options,
                         Buffer module) {
    const uint32_t local_size[] = {options->local_size[0], options->local_size[1], options->local_size[2]};
    spry_status status =
        spry_program_compile(program, engine, module.bytes, module.size, options->entry_point);
    for (size_t index = 0; !status && index < options->input_count; index++) {
        const Input *const input = &options->inputs[index];
        if (input->kind != INPUT_SPEC)
            continue;
        status = spry_program_find_spec_constant(program, (uint32_t)input->numbers[0]);
        if (!status)
            status = spry_program_set_spec_constant(program, (uint32_t)input->numbers[0], input->numbers[1]);
    }
    if (!status && options->dimensions)
        status = spry_program_set_range(program, options->dimensions, local_size, options->global_offset);
    return status;
}

ExitStatus carry_out(const RunOptions *options, void (*print_help)(void), ProgramWork *work) {
    if (options->wants_help || options->wants_version) {
        (options->wants_help ? print_help : print_version)();
        return EXIT_DONE;
    }
    spry_program *const program = or_exit(spry_program_create());
    Buffer module = {0};
    ExitStatus status = EXIT_DONE;
    if (spry_program_set_options(program, (const char *const *)options->forwarded,
                                 options->forwarded_count)) {
        print_message("spry: %s", spry_program_error(program));
        status = EXIT_USAGE;
    } else if (!file_worked(options->module, "read", read_file(options->module, &module)) ||
               !work(program, options, module)) {
        status = EXIT_FAILED;
    }
    spry_program_destroy(program);
    free(module.bytes);
    return status;
}
