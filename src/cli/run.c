/* `spry run`: reads the files, dispatches the module on them, and writes the results. */
#include "cli/command.h"
#include "cli/memory.h"
#include "cli/run_images.h"
#include "cli/run_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double milliseconds(void) {
    return (double)os_nanoseconds() / 1e6;
}

/* Grows a buffer with zeros to at least `size` bytes. */
static void extend(Buffer *buffer, size_t size) {
    if (buffer->bytes && size <= buffer->size)
        return;
    buffer->bytes = or_exit(realloc(buffer->bytes, size + 1));
    memset(buffer->bytes + buffer->size, 0, size - buffer->size);
    buffer->size = buffer->capacity = size;
}

static bool read_inputs(const RunOptions *options, Buffer *push) {
    for (size_t index = 0; index < options->input_count; index++) {
        Input *const input = &options->inputs[index];
        if (!input->in)
            continue;
        if (!file_worked(input->in, "read",
                         read_file(input->in, input->kind == INPUT_PUSH ? push : &input->original)))
            return false;
        extend(&input->memory, input->original.size);
    }
    return true;
}

/* Buffers that are one use the memory of the first. */
static Buffer memory_of(const RunOptions *options, const Input *input) {
    for (const Input *other = options->inputs; input->out && other < input; other++)
        if (are_one_buffer(input, other))
            return other->memory;
    return input->memory;
}

static spry_status give_address(spry_program *program, Buffer memory, size_t offset, Buffer *push) {
    uint64_t address = 0;
    const spry_status status = spry_program_map_memory(program, memory.bytes, memory.size, &address);
    extend(push, offset + sizeof address);
    memcpy(push->bytes + offset, &address, sizeof address);
    return status;
}

static spry_status give_input(spry_program *program, const Input *input, Buffer memory, Buffer *push) {
    const uint32_t first = (uint32_t)input->numbers[0];
    const uint64_t second = input->numbers[1];
    static const spry_image missing = {
        .width = 1}; /* an error if the variable needs one, as an empty one is not */
    switch (input->kind) {
    case INPUT_BINDING:
        return spry_program_bind_buffer(program, first, (uint32_t)second, (uint32_t)input->numbers[2],
                                        memory.bytes, memory.size);
    case INPUT_IMAGE:
        return spry_program_bind_image(
            program, &(spry_image_binding){first, (uint32_t)second, (uint32_t)input->numbers[2],
                                           input->has_image ? &input->image : &missing, &input->sampler});
    case INPUT_ADDRESS: return give_address(program, memory, first, push);
    case INPUT_VALUE:
        return input->in ? spry_program_set_value_argument(program, first, input->original.bytes,
                                                           input->original.size)
                         : spry_program_set_value_argument(program, first, input->value, second);
    case INPUT_GLOBAL: return spry_program_set_buffer_argument(program, first, memory.bytes, memory.size);
    case INPUT_LOCAL: return spry_program_set_local_argument(program, first, second);
    default: return SPRY_OK;
    }
}

static spry_status configure(spry_program *program, const RunOptions *options, Buffer *push) {
    spry_status status = spry_program_set_threads(program, (uint32_t)options->threads);
    for (size_t index = 0; !status && index < options->input_count; index++)
        status =
            give_input(program, &options->inputs[index], memory_of(options, &options->inputs[index]), push);
    if (!status && options->subgroup_size)
        status = spry_program_set_subgroup_size(program, (uint32_t)options->subgroup_size);
    if (!status && options->step_limit)
        status = spry_program_set_step_limit(program, options->step_limit);
    return status ? status : spry_program_set_push_constants(program, push->bytes, push->size);
}

/* Each dispatch starts from the files' contents. Gives the time of the fastest. */
static spry_status dispatch_repeatedly(spry_program *program, const RunOptions *options, double *best) {
    spry_status status = SPRY_OK;
    for (uint64_t round = 0; !status && (round == 0 || round < options->repeat); round++) {
        for (size_t index = 0; index < options->input_count; index++) {
            const Input *const input = &options->inputs[index];
            if (input->original.size)
                memcpy(input->memory.bytes, input->original.bytes, input->original.size);
        }
        const double start = milliseconds();
        status = spry_program_dispatch(program, options->groups[0], options->groups[1], options->groups[2]);
        const double time = milliseconds() - start;
        if (round == 0)
            print_log(program, options);
        *best = round == 0 || time < *best ? time : *best;
    }
    return status;
}

static bool run_on_inputs(spry_program *program, const RunOptions *options, Buffer module, Buffer *push) {
    double start = milliseconds();
    spry_status status = load_program(program, options->engine, options, module);
    const double load_time = milliseconds() - start;
    if (!status && !prepare_images(program, options))
        return false;
    start = milliseconds();

    if (!status)
        status = configure(program, options, push);
    if (!status)
        status = spry_program_prepare(program);
    const double compile_time = load_time + milliseconds() - start;
    print_log(program, options);
    double run_time = 0;
    if (status || dispatch_repeatedly(program, options, &run_time))
        return print_failure(program, options);
    FILE *report = stdout;
    for (size_t index = 0; index < options->input_count; index++) {
        const Input *const input = &options->inputs[index];
        const Buffer memory = memory_of(options, input);
        if (input->out && memory.bytes == input->memory.bytes &&
            !(input->kind == INPUT_IMAGE
                  ? write_image(input)
                  : file_worked(input->out, "write", write_file(input->out, memory.bytes, memory.size))))
            return false;
        report = input->out && is_standard_stream(input->out) ? stderr : report;
    }
    if (options->wants_time || options->repeat)
        fprintf(report, "device Spry %s %s\ncompile_ms %.3f\nrun_ms %.3f\n", spry_version(),
                spry_program_device(program), compile_time, run_time);
    print_program_statistics(report, program, options);
    return true;
}

static bool run_files(spry_program *program, const RunOptions *options, Buffer module) {
    Buffer push = {0};
    const bool worked = read_inputs(options, &push) && run_on_inputs(program, options, module, &push);
    free(push.bytes);
    return worked;
}

ExitStatus run_module(int argument_count, char **arguments) {
    RunOptions options;
    const ExitStatus status = parse_run_options(argument_count, arguments, &options)
                                  ? carry_out(&options, print_run_help, run_files)
                                  : EXIT_USAGE;
    free_run_options(&options);
    return status;
}
