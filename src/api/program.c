/* The public API for running a module: gathers a launch, and hands it to the engine. */
#include <stdlib.h>

#include "interp/interpreter.h"
#include "ir/read.h"

enum { DEFAULT_SUBGROUP_SIZE = 32, DEFAULT_STEP_LIMIT = 200000000 };

struct spry_program {
    Context context; /* holds the module and the launch, and the latest failure */
    Context scratch; /* of one dispatch */
    Launch launch;
    Text log;
};

/* Starts a function that needs a compiled module and may fail. */
#define BEGIN(program)                                                                        \
    do {                                                                                      \
        (program)->context.error[0] = '\0';                                                   \
        if (setjmp((program)->context.on_failure) != 0)                                       \
            return (program)->context.status;                                                 \
        if (!(program)->launch.entry_point)                                                   \
            fail(&(program)->context, SPRY_INVALID_OPTION, "program: no module is compiled"); \
    } while (false)

spry_program *spry_program_create(void) {
    return calloc(1, sizeof(spry_program));
}

void spry_program_destroy(spry_program *program) {
    if (program) {
        context_free(&program->context);
        context_free(&program->scratch);
    }
    free(program);
}

static const Instruction *find_entry_point(const Module *module, const char *name) {
    const char *const wanted = name ? name : "main";
    const size_t size = strlen(wanted) + 2;
    char *const found = allocate(module->context, size);
    const Instruction *named = NULL;
    const Instruction *last = NULL;
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const entry = module->preamble.items[index];
        if (entry->opcode != OpEntryPoint)
            continue;
        last = entry;
        count++;
        /* Stages may share a name. */
        string_at(entry, ENTRY_POINT_NAME, found, size);
        if (strcmp(found, wanted) == 0 &&
            (!named || literal_at(entry, ENTRY_POINT_MODEL) == ExecutionModelGLCompute))
            named = entry;
    }
    if (!named && (name || count != 1))
        fail(module->context, SPRY_INVALID_OPTION, "module: none of its %u entry points is named '%.100s'",
             count, wanted);
    return named ? named : last;
}

static const char *stage_name(uint32_t model) {
    switch (model) {
    case ExecutionModelVertex: return "vertex";
    case ExecutionModelTessellationControl:
    case ExecutionModelTessellationEvaluation: return "tessellation";
    case ExecutionModelGeometry: return "geometry";
    case ExecutionModelFragment: return "fragment";
    case ExecutionModelTaskNV:
    case ExecutionModelTaskEXT: return "task";
    case ExecutionModelMeshNV:
    case ExecutionModelMeshEXT: return "mesh";
    default: return "ray tracing";
    }
}

static uint32_t parameter_count(const Launch *launch) {
    return function_of(launch->module, value_at(launch->entry_point, ENTRY_POINT_FUNCTION))->parameters.count;
}

static Launch compile(Context *context, spry_engine engine, const void *input, size_t size,
                      const char *name) {
    if (engine != SPRY_ENGINE_INTERPRETER)
        fail(context, SPRY_INVALID_OPTION, "program: unknown engine %d", (int)engine);
    void *const copy = allocate(context, size);
    if (size)
        memcpy(copy, input, size);
    const Binary binary = load_binary(context, copy, size, 0);
    Text reason = {0};
    const Module *const module = read_module(context, &binary, &reason);
    if (!module)
        fail(context, SPRY_UNSUPPORTED, "module: %s", reason.items);
    Launch launch = {module, find_entry_point(module, name), .subgroup_size = DEFAULT_SUBGROUP_SIZE,
                     .step_limit = DEFAULT_STEP_LIMIT};
    const uint32_t model = literal_at(launch.entry_point, ENTRY_POINT_MODEL);
    if (model != ExecutionModelGLCompute && model != ExecutionModelKernel)
        fail(context, SPRY_UNSUPPORTED, "module: it is a %s shader, and only compute shaders and kernels run",
             stage_name(model));
    launch.arguments = NEW_ARRAY(context, KernelArgument, parameter_count(&launch));
    return launch;
}

spry_status spry_program_compile(spry_program *program, spry_engine engine, const void *input, size_t size,
                                 const char *entry_point) {
    context_reset(&program->context);
    program->launch = (Launch){0};
    program->log = (Text){0};
    if (setjmp(program->context.on_failure) == 0)
        program->launch = compile(&program->context, engine, input, size, entry_point);
    return program->context.status;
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
    return (uint64_t)(index + 1) << MAPPING_SHIFT;
}

spry_status spry_program_map_memory(spry_program *program, void *memory, size_t size, uint64_t *address) {
    BEGIN(program);
    *address = map(program, caller_memory(program, memory, size));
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

spry_status spry_program_set_push_constants(spry_program *program, const void *bytes, size_t size) {
    BEGIN(program);
    program->launch.push_constants = keep(program, program->launch.push_constants, bytes, size);
    return SPRY_OK;
}

static void specialize(spry_program *program, Specialization added) {
    for (uint32_t index = 0; index < program->launch.specializations.count; index++) {
        if (program->launch.specializations.items[index].id == added.id) {
            program->launch.specializations.items[index] = added;
            return;
        }
    }
    PUSH(&program->context, program->launch.specializations, added);
}

spry_status spry_program_set_spec_constant(spry_program *program, uint32_t id, uint64_t bits) {
    BEGIN(program);
    specialize(program, (Specialization){id, bits});
    return SPRY_OK;
}

static KernelArgument *argument_at(spry_program *program, uint32_t index) {
    if (index >= parameter_count(&program->launch))
        fail(&program->context, SPRY_INVALID_OPTION, "argument %u: the entry point takes only %u", index,
             parameter_count(&program->launch));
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
    program->launch.dimensions = dimensions;
    for (uint32_t axis = 0; axis < 3; axis++) {
        program->launch.local_size[axis] = axis < dimensions ? local_size[axis] : 1;
        program->launch.global_offset[axis] = axis < dimensions && global_offset ? global_offset[axis] : 0;
    }
    return SPRY_OK;
}

spry_status spry_program_set_subgroup_size(spry_program *program, uint32_t size) {
    BEGIN(program);
    if (!size || size > LARGEST_SUBGROUP || (size & (size - 1)))
        fail(&program->context, SPRY_INVALID_OPTION,
             "program: a subgroup size is a power of two up to %d, not %u", LARGEST_SUBGROUP, size);
    program->launch.subgroup_size = size;
    return SPRY_OK;
}

spry_status spry_program_set_step_limit(spry_program *program, uint64_t steps) {
    BEGIN(program);
    program->launch.step_limit = steps;
    return SPRY_OK;
}

spry_status spry_program_dispatch(spry_program *program, uint32_t x, uint32_t y, uint32_t z) {
    BEGIN(program);
    context_reset(&program->scratch);
    program->log = (Text){0};
    program->launch.groups[0] = x;
    program->launch.groups[1] = y;
    program->launch.groups[2] = z;
    if (setjmp(program->scratch.on_failure) != 0)
        fail(&program->context, program->scratch.status, "%s", program->scratch.error);
    interpret(&program->scratch, &program->launch, &program->log);
    return SPRY_OK;
}

const char *spry_program_error(const spry_program *program) {
    return program->context.error;
}

const char *spry_program_log(const spry_program *program) {
    return program->log.count ? program->log.items : "";
}
