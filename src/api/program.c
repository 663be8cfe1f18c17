/* The part of a program that makes code: the module, and all that a kernel depends on. */
#include <stdlib.h>

#include "api/program.h"
#include "image/operation.h"
#include "interp/interpreter.h"

enum { MOST_OBJECT_ARGUMENTS = 256 };

spry_program *spry_program_create(void) {
    spry_program *const program = calloc(1, sizeof(spry_program));
    if (program)
        parse_program_options(&program->context, NULL, 0, &program->options);
    return program;
}

static void forget_kernel(spry_program *program) {
    spry_kernel_destroy(program->kernel);
    program->kernel = NULL;
}

void spry_program_destroy(spry_program *program) {
    if (program) {
        unmap_program(program);
        forget_kernel(program);
        spry_device_destroy(program->own_device);
        context_free(&program->build.context);
        context_free(&program->context);
    }
    free(program);
}

spry_status spry_program_set_options(spry_program *program, const char *const *options, size_t count) {
    BEGIN_ANY_TIME(program);
    parse_program_options(&program->context, options, count, &program->options);
    forget_kernel(program);
    return SPRY_OK;
}

spry_memory keep_in_program(spry_program *program, spry_memory earlier, const void *bytes, size_t size) {
    const spry_memory copy = {
        earlier.bytes && size <= earlier.size ? earlier.bytes : allocate(&program->context, size), size};
    if (size)
        memcpy(copy.bytes, bytes, size);
    return copy;
}

static const char *keep_string(spry_program *program, const char *string) {
    return string ? keep_in_program(program, (spry_memory){0}, string, strlen(string) + 1).bytes : NULL;
}

static _Noreturn void fail_as_build(spry_program *program) {
    fail(&program->context, program->build.context.status, "%s", program->build.context.error);
}

/* ---- The module ---- */

static void note_declarations(spry_program *program, const Module *module) {
    Loaded *const loaded = &program->loaded;
    for (uint32_t index = 0; index < module->variables.count; index++) {
        const Instruction *const variable = module->variables.items[index];
        const uint32_t *const set = find_decoration(variable, DecorationDescriptorSet);
        const uint32_t *const binding = find_decoration(variable, DecorationBinding);
        if (!set || !binding)
            continue;
        const char *const name = keep_string(program, variable_name(module->context, variable));

        PUSH(&program->context, loaded->variables,
             (Declaration){name, *set, *binding, format_of_variable(variable)});
    }
    for (uint32_t index = 0; index < module->globals.count; index++) {
        const uint32_t *const id = find_decoration(module->globals.items[index], DecorationSpecId);
        if (id)
            PUSH(&program->context, loaded->spec_ids, *id);
    }
}

static void read_input(spry_program *program) {
    Context *const context = &program->build.context;
    const BuildRequest *const request = &program->loaded.request;
    if (setjmp(context->on_failure) != 0)
        fail_as_build(program);
    const Binary binary = load_binary(context, request->input.bytes, request->input.size, 0);
    const Module *const module = read_whole_module(context, &binary);
    const Instruction *const entry_point = find_compute_entry_point(module, request->entry_name);
    program->loaded.dispatch.argument_count =
        function_of(module, value_at(entry_point, ENTRY_POINT_FUNCTION))->parameters.count;
    note_declarations(program, module);
}

spry_status spry_program_compile(spry_program *program, spry_engine engine, const void *input, size_t size,
                                 const char *entry_point) {
    Loaded *const loaded = &program->loaded;
    unmap_program(program);
    forget_kernel(program);
    context_reset(&program->context);
    *loaded = (Loaded){.request = {.options = &program->options, .array_length = USUAL_ARRAY_LENGTH},
                       .dispatch.argument_count = MOST_OBJECT_ARGUMENTS};
    start_build(&program->build, &loaded->request);
    BEGIN_ANY_TIME(program);
    loaded->request.input = keep_in_program(program, (spry_memory){0}, input, size);
    loaded->request.entry_name = keep_string(program, entry_point);
    const Engine *const found = find_engine(&program->context, engine, loaded->request.input);
    loaded->is_object = simulated_target()->simulator->is_object(input, size);
    if (!loaded->is_object)
        read_input(program);
    loaded->arguments = NEW_ARRAY(&program->context, spry_argument, loaded->dispatch.argument_count);
    loaded->engine = found;
    return SPRY_OK;
}

spry_status spry_program_find_buffer(spry_program *program, const char *name, uint32_t *set,
                                     uint32_t *binding) {
    BEGIN(program);
    if (program->loaded.is_object)
        fail(&program->context, SPRY_INVALID_OPTION, "object: its buffers have no names");
    for (uint32_t index = 0; index < program->loaded.variables.count; index++) {
        const Declaration *const buffer = &program->loaded.variables.items[index];
        if (buffer->name && strcmp(buffer->name, name) == 0) {
            *set = buffer->set;
            *binding = buffer->binding;
            return SPRY_OK;
        }
    }
    fail(&program->context, SPRY_INVALID_OPTION, "module: no buffer is named '%.100s'", name);
}

const spry_texel_format *spry_program_image_format(const spry_program *program, uint32_t set,
                                                   uint32_t binding) {
    for (uint32_t index = 0; index < program->loaded.variables.count; index++) {
        const Declaration *const variable = &program->loaded.variables.items[index];
        if (variable->set == set && variable->binding == binding && variable->format)
            return variable->format;
    }
    return NULL;
}

spry_status spry_program_find_spec_constant(spry_program *program, uint32_t id) {
    BEGIN(program);
    for (uint32_t index = 0; index < program->loaded.spec_ids.count; index++)
        if (program->loaded.spec_ids.items[index] == id)
            return SPRY_OK;
    fail(&program->context, SPRY_INVALID_OPTION, "module: no spec constant has the id %u", id);
}

/* ---- What the code depends on ---- */

static void specialize(spry_program *program, uint32_t id, uint64_t bits) {
    const SpecValue added = {id, bits};
    BuildRequest *const request = &program->loaded.request;
    uint32_t index = 0;
    while (index < request->specializations.count && request->specializations.items[index].id != added.id)
        index++;
    if (index == request->specializations.count)
        PUSH(&program->context, request->specializations, added);
    else if (request->specializations.items[index].bits == added.bits)
        return;
    request->specializations.items[index] = added;
    forget_kernel(program);
}

spry_status spry_program_set_spec_constant(spry_program *program, uint32_t id, uint64_t bits) {
    BEGIN(program);
    specialize(program, id, bits);
    return SPRY_OK;
}

static void change_setting(spry_program *program, uint32_t *setting, uint32_t value) {
    if (*setting != value)
        forget_kernel(program);
    *setting = value;
}

spry_status spry_program_set_range(spry_program *program, uint32_t dimensions, const uint32_t *local_size,
                                   const uint64_t *global_offset) {
    BEGIN(program);
    if (dimensions < 1 || dimensions > 3)
        fail(&program->context, SPRY_INVALID_OPTION, "program: a range has 1 to 3 dimensions, not %u",
             dimensions);
    for (uint32_t axis = 0; axis < dimensions; axis++)
        if (!local_size[axis])
            fail(&program->context, SPRY_INVALID_OPTION, "program: a local size cannot be 0");
    Loaded *const loaded = &program->loaded;
    change_setting(program, &loaded->request.dimensions, dimensions);
    for (uint32_t axis = 0; axis < 3; axis++) {
        change_setting(program, &loaded->request.local_size[axis], axis < dimensions ? local_size[axis] : 1);
        loaded->dispatch.global_offset[axis] = axis < dimensions && global_offset ? global_offset[axis] : 0;
    }
    return SPRY_OK;
}

spry_status spry_program_set_subgroup_size(spry_program *program, uint32_t size) {
    BEGIN(program);
    if (!size || size > LARGEST_SUBGROUP || (size & (size - 1)))
        fail(&program->context, SPRY_INVALID_OPTION,
             "program: a subgroup size is a power of two up to %d, not %u", LARGEST_SUBGROUP, size);
    change_setting(program, &program->loaded.request.subgroup_size, size);
    return SPRY_OK;
}

spry_status spry_program_set_array_length(spry_program *program, uint32_t length) {
    BEGIN(program);
    if (!length || length > LARGEST_ARRAY_LENGTH)
        fail(&program->context, SPRY_INVALID_OPTION, "program: an array has 1 to %d descriptors, not %u",
             LARGEST_ARRAY_LENGTH, length);
    change_setting(program, &program->loaded.request.array_length, length);
    return SPRY_OK;
}

/* ---- Making code ---- */

/* Keeps what the build has to say, even if it failed, and then fails too. */
static void finish_build(spry_program *program) {
    const Build *const build = &program->build;
    Loaded *const loaded = &program->loaded;
    loaded->log.count = loaded->statistics.count = 0;
    const Text logs[] = {build->optimizer.log, build->codegen.log};
    for (uint32_t index = 0; index < COUNT_OF(logs); index++)
        if (logs[index].count)
            text_append(&program->context, &loaded->log, logs[index].items, logs[index].count);
    for (uint32_t index = 0; index < build->statistics.count; index++)
        PUSH(&program->context, loaded->statistics, build->statistics.items[index]);
    if (build->context.status)
        fail_as_build(program);
}

void prepare_program(spry_program *program) {
    program->loaded.log.count = 0;
    if (program->kernel)
        return;
    start_build(&program->build, &program->loaded.request);
    program->kernel = build_kernel(&program->build, program->loaded.engine);
    finish_build(program);
    context_free(&program->build.context);
}

spry_status spry_program_prepare(spry_program *program) {
    BEGIN(program);
    prepare_program(program);
    return SPRY_OK;
}

spry_status spry_program_make_kernel(spry_program *program, spry_kernel **kernel) {
    *kernel = NULL;
    BEGIN(program);
    prepare_program(program);
    *kernel = program->kernel;
    program->kernel = NULL;
    return SPRY_OK;
}

const char *spry_target_name(size_t index) {
    return target_at(index) ? target_at(index)->mir->name : NULL;
}

static void try_to_emit(Build *build, const char *name, spry_file file, Text *output) {
    if (setjmp(build->context.on_failure) != 0)
        return;
    if ((uint32_t)file > SPRY_FILE_LISTING)
        fail(&build->context, SPRY_INVALID_OPTION, "program: unknown kind of file %d", (int)file);
    const Target *const target = find_target(name);
    if (!target)
        fail(&build->context, SPRY_INVALID_OPTION, "program: unknown target '%.100s'", name);
    *output = build_file(build, target, file);
}

spry_status spry_program_emit(spry_program *program, const char *target, spry_file file, const void **bytes,
                              size_t *size) {
    *bytes = NULL;
    *size = 0;
    BEGIN(program);
    Text output = {0};
    forget_kernel(program);
    start_build(&program->build, &program->loaded.request);
    try_to_emit(&program->build, target ? target : "", file, &output);
    finish_build(program);
    *bytes = output.items;
    *size = output.count;
    return SPRY_OK;
}

/* ---- What it has to say ---- */

const char *spry_program_device(const spry_program *program) {
    return program->loaded.engine ? program->loaded.engine->name() : "";
}

bool spry_program_statistic(const spry_program *program, size_t index, const char **name, uint64_t *value) {
    if (index == program->loaded.statistics.count && program->loaded.executed) {
        *name = "run.instructions";
        *value = program->loaded.executed;
        return true;
    }
    if (index >= program->loaded.statistics.count)
        return false;
    *name = program->loaded.statistics.items[index].name;
    *value = program->loaded.statistics.items[index].value;
    return true;
}

const char *spry_program_error(const spry_program *program) {
    return program->context.error;
}

const char *spry_program_log(const spry_program *program) {
    return program->loaded.log.count ? program->loaded.log.items : "";
}
