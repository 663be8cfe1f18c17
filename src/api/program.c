/* The public API for running a module: gathers a launch, and hands it to the engine. */
#include <stdlib.h>

#include "api/program.h"
#include "ir/read.h"

enum {
    DEFAULT_SUBGROUP_SIZE = 32,
    DEFAULT_STEP_LIMIT = 200000000,
    MOST_OBJECT_ARGUMENTS = 256,
    MOST_THREADS = 1024
};

/* Starts a function that may fail. */
#define BEGIN_ANY_TIME(program)                         \
    do {                                                \
        (program)->context.error[0] = '\0';             \
        if (setjmp((program)->context.on_failure) != 0) \
            return (program)->context.status;           \
    } while (false)

/* The same, if it needs a compiled module. */
#define BEGIN(program)                                                                        \
    do {                                                                                      \
        BEGIN_ANY_TIME(program);                                                              \
        if (!(program)->engine)                                                               \
            fail(&(program)->context, SPRY_INVALID_OPTION, "program: no module is compiled"); \
    } while (false)

spry_program *spry_program_create(void) {
    spry_program *const program = calloc(1, sizeof(spry_program));
    if (program)
        parse_program_options(&program->context, NULL, 0, &program->options);
    return program;
}

void spry_program_destroy(spry_program *program) {
    if (program) {
        destroy_pool(program->pool);
        unload_code(&program->build.native.pages);
        context_free(&program->build.context);
        context_free(&program->context);
        context_free(&program->scratch);
    }
    free(program);
}

spry_status spry_program_set_options(spry_program *program, const char *const *options, size_t count) {
    BEGIN_ANY_TIME(program);
    parse_program_options(&program->context, options, count, &program->options);
    program->build.is_ready = false;
    return SPRY_OK;
}

spry_status spry_program_set_threads(spry_program *program, uint32_t count) {
    BEGIN_ANY_TIME(program);
    if (count > MOST_THREADS)
        fail(&program->context, SPRY_INVALID_OPTION, "program: it runs on up to %d threads, not %u",
             MOST_THREADS, count);
    program->threads = count;
    return SPRY_OK;
}

/* Copies bytes, into the memory of an earlier copy if they fit. */
static Span keep(spry_program *program, Span earlier, const void *bytes, size_t size) {
    const Span copy = {
        earlier.bytes && size <= earlier.size ? earlier.bytes : allocate(&program->context, size), size};
    if (size)
        memcpy(copy.bytes, bytes, size);
    return copy;
}

static void forget_build(Build *build) {
    unload_code(&build->native.pages);
    context_reset(&build->context);
    *build = (Build){.context = build->context};
}

static void read_input(spry_program *program) {
    Context *const context = &program->context;
    Launch *const launch = &program->launch;
    const Binary binary = load_binary(context, program->input.bytes, program->input.size, 0);
    Text reason = {0};
    launch->module = read_module(context, &binary, &reason);
    if (!launch->module)
        fail(context, SPRY_UNSUPPORTED, "module: %s", reason.items);
    launch->entry_point = find_compute_entry_point(launch->module, program->entry_name);
    program->argument_count =
        function_of(launch->module, value_at(launch->entry_point, ENTRY_POINT_FUNCTION))->parameters.count;
}

spry_status spry_program_compile(spry_program *program, spry_engine engine, const void *input, size_t size,
                                 const char *entry_point) {
    context_reset(&program->context);
    forget_build(&program->build);
    program->engine = NULL;
    program->launch = (Launch){.subgroup_size = DEFAULT_SUBGROUP_SIZE, .step_limit = DEFAULT_STEP_LIMIT};
    program->argument_count = MOST_OBJECT_ARGUMENTS;
    program->has_subgroup_size = false;
    program->log = (Text){0};
    BEGIN_ANY_TIME(program);
    program->input = keep(program, (Span){0}, input, size);
    program->entry_name =
        entry_point ? keep(program, (Span){0}, entry_point, strlen(entry_point) + 1).bytes : NULL;
    const Engine *const found = find_engine(program, engine);
    if (!found->is_object || !found->is_object(input, size))
        read_input(program);
    if (program->lacks_processor) {
        program->launch.subgroup_size = host_cpu()->mir->subgroup_size;
        program->launch.step_limit = UINT64_MAX;
    }
    program->launch.arguments = NEW_ARRAY(&program->context, KernelArgument, program->argument_count);
    program->engine = found;
    return SPRY_OK;
}

static void find_buffer(const Module *module, const char *name, uint32_t *set, uint32_t *binding) {
    for (uint32_t index = 0; index < module->variables.count; index++) {
        const Instruction *const variable = module->variables.items[index];
        const uint32_t *const own_set = find_decoration(variable, DecorationDescriptorSet);
        const uint32_t *const own_binding = find_decoration(variable, DecorationBinding);
        const char *const own_name = own_set && own_binding ? variable_name(module->context, variable) : NULL;
        if (own_name && strcmp(own_name, name) == 0) {
            *set = *own_set;
            *binding = *own_binding;
            return;
        }
    }
    fail(module->context, SPRY_INVALID_OPTION, "module: no buffer is named '%.100s'", name);
}

spry_status spry_program_find_buffer(spry_program *program, const char *name, uint32_t *set,
                                     uint32_t *binding) {
    BEGIN(program);
    if (!program->launch.module)
        fail(&program->context, SPRY_INVALID_OPTION, "object: its buffers have no names");
    find_buffer(program->launch.module, name, set, binding);
    return SPRY_OK;
}

static Span caller_memory(spry_program *program, void *memory, size_t size) {
    if ((!memory && size) || (uint64_t)size >> MAPPING_SHIFT)
        fail(&program->context, SPRY_INVALID_OPTION, "program: %zu bytes at %p cannot be a buffer", size,
             memory);
    return (Span){memory, size};
}

static void bind(spry_program *program, Binding added) {
    for (uint32_t index = 0; index < program->launch.bindings.count; index++) {
        Binding *const old = &program->launch.bindings.items[index];
        if (old->set == added.set && old->binding == added.binding && old->element == added.element) {
            *old = added;
            return;
        }
    }
    PUSH(&program->context, program->launch.bindings, added);
}

spry_status spry_program_bind_buffer(spry_program *program, uint32_t set, uint32_t binding, uint32_t element,
                                     void *memory, size_t size) {
    BEGIN(program);
    bind(program, (Binding){set, binding, element, caller_memory(program, memory, size)});
    return SPRY_OK;
}

static uint64_t map(spry_program *program, Span memory) {
    uint32_t index = 0;
    while (index < program->launch.mappings.count &&
           program->launch.mappings.items[index].bytes != memory.bytes)
        index++;
    if (index == program->launch.mappings.count)
        PUSH(&program->context, program->launch.mappings, memory);
    program->launch.mappings.items[index] = memory;
    return program->engine->first_address + index * program->engine->address_step;
}

spry_status spry_program_map_memory(spry_program *program, void *memory, size_t size, uint64_t *address) {
    BEGIN(program);
    *address = map(program, caller_memory(program, memory, size));
    return SPRY_OK;
}

spry_status spry_program_set_push_constants(spry_program *program, const void *bytes, size_t size) {
    BEGIN(program);
    program->launch.push_constants = keep(program, program->launch.push_constants, bytes, size);
    return SPRY_OK;
}

static void specialize(spry_program *program, SpecValue added) {
    for (uint32_t index = 0; index < program->launch.specializations.count; index++) {
        if (program->launch.specializations.items[index].id == added.id) {
            program->build.is_ready &= program->launch.specializations.items[index].bits == added.bits;
            program->launch.specializations.items[index] = added;
            return;
        }
    }
    PUSH(&program->context, program->launch.specializations, added);
    program->build.is_ready = false;
}

spry_status spry_program_set_spec_constant(spry_program *program, uint32_t id, uint64_t bits) {
    BEGIN(program);
    specialize(program, (SpecValue){id, bits});
    return SPRY_OK;
}

spry_status spry_program_find_spec_constant(spry_program *program, uint32_t id) {
    BEGIN(program);
    const Module *const module = program->launch.module;
    for (uint32_t index = 0; module && index < module->globals.count; index++) {
        const uint32_t *const own_id = find_decoration(module->globals.items[index], DecorationSpecId);
        if (own_id && *own_id == id)
            return SPRY_OK;
    }
    fail(&program->context, SPRY_INVALID_OPTION, "module: no spec constant has the id %u", id);
}

static KernelArgument *argument_at(spry_program *program, uint32_t index) {
    if (index >= program->argument_count)
        fail(&program->context, SPRY_INVALID_OPTION, "argument %u: the entry point takes only %u", index,
             program->argument_count);
    return &program->launch.arguments[index];
}

spry_status spry_program_set_value_argument(spry_program *program, uint32_t index, const void *bytes,
                                            size_t size) {
    BEGIN(program);
    KernelArgument *const argument = argument_at(program, index);
    const Span earlier = argument->kind == ARGUMENT_VALUE ? argument->memory : (Span){0};
    *argument = (KernelArgument){ARGUMENT_VALUE, keep(program, earlier, bytes, size)};
    return SPRY_OK;
}

spry_status spry_program_set_buffer_argument(spry_program *program, uint32_t index, void *memory,
                                             size_t size) {
    BEGIN(program);
    *argument_at(program, index) = (KernelArgument){ARGUMENT_BUFFER, caller_memory(program, memory, size)};
    return SPRY_OK;
}

spry_status spry_program_set_local_argument(spry_program *program, uint32_t index, size_t size) {
    BEGIN(program);
    *argument_at(program, index) = (KernelArgument){ARGUMENT_LOCAL, {NULL, size}};
    return SPRY_OK;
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
    program->launch.dimensions = dimensions;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t size = axis < dimensions ? local_size[axis] : 1;
        program->build.is_ready &= program->launch.local_size[axis] == size;
        program->launch.local_size[axis] = size;
        program->launch.global_offset[axis] = axis < dimensions && global_offset ? global_offset[axis] : 0;
    }
    return SPRY_OK;
}

spry_status spry_program_set_subgroup_size(spry_program *program, uint32_t size) {
    BEGIN(program);
    if (!size || size > LARGEST_SUBGROUP || (size & (size - 1)))
        fail(&program->context, SPRY_INVALID_OPTION,
             "program: a subgroup size is a power of two up to %d, not %u", LARGEST_SUBGROUP, size);
    program->build.is_ready &= program->launch.subgroup_size == size && program->has_subgroup_size;
    program->has_subgroup_size = true;
    program->launch.subgroup_size = size;
    return SPRY_OK;
}

spry_status spry_program_set_step_limit(spry_program *program, uint64_t steps) {
    BEGIN(program);
    program->launch.step_limit = steps;
    return SPRY_OK;
}

/* Starts a call that has a log. */
static void clear_scratch(spry_program *program) {
    context_reset(&program->scratch);
    program->log = (Text){0};
}

/* Hands a failure in `inner` on to the program's own context. */
#define CATCH(program, inner)                                               \
    do {                                                                    \
        if (setjmp((inner).on_failure) != 0)                                \
            fail(&(program)->context, (inner).status, "%s", (inner).error); \
    } while (false)

/* Compiles for a target, or with NULL for the engine. Even a failure leaves what was logged. */
static void build(spry_program *program, const char *target, spry_file file, Span *output) {
    Build *const build = &program->build;
    forget_build(build);
    if (setjmp(build->context.on_failure) == 0) {
        if (target)
            *output = emit_for_target(program, target, file);
        else
            program->engine->prepare(program);
        build->is_ready = !target;
    }
    CATCH(program, program->scratch);
    const Text logs[] = {build->optimizer.log, build->codegen.log};
    for (uint32_t index = 0; index < COUNT_OF(logs); index++)
        if (logs[index].count)
            text_append(&program->scratch, &program->log, logs[index].items, logs[index].count);
    if (build->context.status)
        fail(&program->context, build->context.status, "%s", build->context.error);
}

static void prepare(spry_program *program) {
    clear_scratch(program);
    if (!program->build.is_ready)
        build(program, NULL, SPRY_FILE_OBJECT, NULL);
}

spry_status spry_program_prepare(spry_program *program) {
    BEGIN(program);
    prepare(program);
    return SPRY_OK;
}

spry_status spry_program_dispatch(spry_program *program, uint32_t x, uint32_t y, uint32_t z) {
    BEGIN(program);
    prepare(program);
    program->launch.groups[0] = x;
    program->launch.groups[1] = y;
    program->launch.groups[2] = z;
    CATCH(program, program->scratch);
    program->engine->dispatch(program);
    return SPRY_OK;
}

spry_status spry_program_emit(spry_program *program, const char *target, spry_file file, const void **bytes,
                              size_t *size) {
    *bytes = NULL;
    *size = 0;
    BEGIN(program);
    clear_scratch(program);
    Span output = {0};
    build(program, target ? target : "", file, &output);
    *bytes = output.bytes;
    *size = output.size;
    return SPRY_OK;
}

const char *spry_program_device(const spry_program *program) {
    return !program->engine ? "" : program->engine->device ? program->engine->device : host_cpu()->mir->name;
}

bool spry_program_statistic(const spry_program *program, size_t index, const char **name, uint64_t *value) {
    if (index >= program->build.statistics.count)
        return false;
    *name = program->build.statistics.items[index].name;
    *value = program->build.statistics.items[index].value;
    return true;
}

const char *spry_program_error(const spry_program *program) {
    return program->context.error;
}

const char *spry_program_log(const spry_program *program) {
    return program->log.count ? program->log.items : "";
}
