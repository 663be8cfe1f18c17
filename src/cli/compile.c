/* `spry compile`: writes an object or a listing, and perhaps a header. */
#include "cli/memory.h"
#include "cli/run_program.h"

#include <stdlib.h>
#include <string.h>

static spry_status emit_header(spry_program *program, const RunOptions *options, char **header) {
    const void *bytes;
    size_t size;
    const spry_status status = spry_program_emit(program, options->target, SPRY_FILE_HEADER, &bytes, &size);
    if (!status)
        *header = new_string("%.*s", (int)size, (const char *)bytes);
    return status;
}

/* Nothing is written unless both files could be made. */
static bool write_outputs(spry_program *program, const RunOptions *options, Buffer module, char **header) {
    const void *bytes = NULL;
    size_t size = 0;
    spry_status status = load_program(program, SPRY_ENGINE_NATIVE, options, module);
    if (!status && options->header)
        status = emit_header(program, options, header);
    if (!status)
        status =
            spry_program_emit(program, options->target,
                              options->wants_listing ? SPRY_FILE_LISTING : SPRY_FILE_OBJECT, &bytes, &size);
    print_log(program, options);
    if (status)
        return print_failure(program, options);
    return file_worked(options->output, "write", write_file(options->output, bytes, size)) &&
           (!*header ||
            file_worked(options->header, "write", write_file(options->header, *header, strlen(*header))));
}

static bool compile_module(spry_program *program, const RunOptions *options, Buffer module) {
    if (is_standard_stream(options->output) && !options->wants_listing && os_is_terminal(OS_OUTPUT)) {
        fputs("spry: an object would garble the terminal: add -S for a listing\n", stderr);
        return false;
    }
    char *header = NULL;
    const bool worked = write_outputs(program, options, module, &header);
    const bool prints =
        is_standard_stream(options->output) || (header && is_standard_stream(options->header));
    if (worked)
        print_program_statistics(prints ? stderr : stdout, program, options);
    free(header);
    return worked;
}

ExitStatus run_compile(int argument_count, char **arguments) {
    RunOptions options;
    const ExitStatus status = parse_compile_options(argument_count, arguments, &options)
                                  ? carry_out(&options, print_compile_help, compile_module)
                                  : EXIT_USAGE;
    free_run_options(&options);
    return status;
}
