/* The part of a program that runs: its device, and the dispatch that its calls put together. */
#include <stdio.h>

#include "api/program.h"

/* ---- The device ---- */

spry_status spry_program_set_threads(spry_program *program, uint32_t count) {
    BEGIN_ANY_TIME(program);
    if (count > MOST_THREADS)
        fail(&program->context, SPRY_INVALID_OPTION, "program: it runs on up to %d threads, not %u",
             MOST_THREADS, count);
    program->threads = count;
    return SPRY_OK;
}

spry_status spry_program_set_device(spry_program *program, spry_device *device) {
    BEGIN_ANY_TIME(program);
    if (device != program->shared_device && program->loaded.mappings.count)
        fail(&program->context, SPRY_INVALID_OPTION,
             "program: its device cannot change once memory is mapped");
    program->shared_device = device;
    if (device) {
        spry_device_destroy(program->own_device);
        program->own_device = NULL;
    }
    return SPRY_OK;
}

static spry_device *device_of(spry_program *program) {
    if (program->shared_device)
        return program->shared_device;
    if (!program->own_device)
        program->own_device = spry_device_create(0);
    if (!program->own_device)
        fail(&program->context, SPRY_OUT_OF_MEMORY, "program: out of memory");
    return program->own_device;
}

static spry_memory caller_memory(spry_program *program, void *bytes, size_t size) {
    const spry_memory memory = {bytes, size};
    if (!can_be_buffer(memory))
        fail(&program->context, SPRY_INVALID_OPTION, "program: %zu bytes at %p cannot be a buffer", size,
             bytes);
    return memory;
}

/* Memory that is mapped again keeps its address, with its new size. */
static uint64_t map(spry_program *program, spry_memory memory) {
    Loaded *const loaded = &program->loaded;
    spry_device *const device = device_of(program);
    uint32_t index = 0;
    while (index < loaded->mappings.count && loaded->mappings.items[index].bytes != memory.bytes)
        index++;
    RESERVE(&program->context, loaded->mappings, 1);
    Mapping *const mapping = &loaded->mappings.items[index];
    const bool is_new = index == loaded->mappings.count;
    if (is_new ? spry_device_map_memory(device, memory.bytes, memory.size, &mapping->address)
               : remap_memory(&device->addresses, memory, &mapping->address))
        fail(&program->context, SPRY_OUT_OF_MEMORY, "program: out of memory");
    mapping->bytes = memory.bytes;
    loaded->mappings.count += is_new;
    return mapping->address;
}

spry_status spry_program_map_memory(spry_program *program, void *memory, size_t size, uint64_t *address) {
    BEGIN(program);
    *address = map(program, caller_memory(program, memory, size));
    return SPRY_OK;
}

void unmap_program(spry_program *program) {
    while (program->loaded.mappings.count)
        spry_device_unmap_memory(device_of(program), POP(program->loaded.mappings).address);
}

/* ---- The dispatch ---- */

static void set_binding(spry_program *program, spry_binding added) {
    Loaded *const loaded = &program->loaded;
    for (uint32_t index = 0; index < loaded->bindings.count; index++) {
        spry_binding *const old = &loaded->bindings.items[index];
        if (old->set == added.set && old->binding == added.binding && old->element == added.element) {
            *old = added;
            return;
        }
    }
    PUSH(&program->context, loaded->bindings, added);
}

spry_status spry_program_bind_buffer(spry_program *program, uint32_t set, uint32_t binding, uint32_t element,
                                     void *memory, size_t size) {
    BEGIN(program);
    set_binding(program, (spry_binding){set, binding, element, caller_memory(program, memory, size)});
    return SPRY_OK;
}

static void set_image(spry_program *program, spry_image_binding added) {
    Loaded *const loaded = &program->loaded;
    uint32_t index = 0;
    for (; index < loaded->images.count; index++) {
        const spry_image_binding *const old = &loaded->images.items[index];
        if (old->set == added.set && old->binding == added.binding && old->element == added.element)
            break;
    }
    if (index == loaded->images.count) {
        KeptImage *const fresh = NEW(&program->context, KeptImage);
        RESERVE(&program->context, loaded->images, 1);
        PUSH(&program->context, loaded->kept_images, fresh);
        loaded->images.count++;
    }
    KeptImage *const kept = loaded->kept_images.items[index];
    added.image = added.image ? memcpy(&kept->image, added.image, sizeof kept->image) : NULL;
    added.sampler = added.sampler ? memcpy(&kept->sampler, added.sampler, sizeof kept->sampler) : NULL;
    loaded->images.items[index] = added;
}

spry_status spry_program_bind_image(spry_program *program, const spry_image_binding *binding) {
    BEGIN(program);
    set_image(program, *binding);
    return SPRY_OK;
}

spry_status spry_program_set_push_constants(spry_program *program, const void *bytes, size_t size) {
    BEGIN(program);
    program->loaded.push_constants = keep_in_program(program, program->loaded.push_constants, bytes, size);
    return SPRY_OK;
}

static spry_argument *argument_at(spry_program *program, uint32_t index) {
    if (index >= program->loaded.dispatch.argument_count)
        fail(&program->context, SPRY_INVALID_OPTION, "argument %u: the entry point takes only %zu", index,
             program->loaded.dispatch.argument_count);
    return &program->loaded.arguments[index];
}

spry_status spry_program_set_value_argument(spry_program *program, uint32_t index, const void *bytes,
                                            size_t size) {
    BEGIN(program);
    spry_argument *const argument = argument_at(program, index);
    const spry_memory earlier = argument->kind == SPRY_ARGUMENT_VALUE ? argument->memory : (spry_memory){0};
    *argument = (spry_argument){SPRY_ARGUMENT_VALUE, keep_in_program(program, earlier, bytes, size)};
    return SPRY_OK;
}

spry_status spry_program_set_buffer_argument(spry_program *program, uint32_t index, void *memory,
                                             size_t size) {
    BEGIN(program);
    spry_argument *const argument = argument_at(program, index);
    *argument = (spry_argument){SPRY_ARGUMENT_BUFFER, caller_memory(program, memory, size)};
    return SPRY_OK;
}

spry_status spry_program_set_local_argument(spry_program *program, uint32_t index, size_t size) {
    BEGIN(program);
    *argument_at(program, index) = (spry_argument){SPRY_ARGUMENT_LOCAL, {NULL, size}};
    return SPRY_OK;
}

spry_status spry_program_set_step_limit(spry_program *program, uint64_t steps) {
    BEGIN(program);
    program->loaded.dispatch.step_limit = steps ? steps : 1; /* to a dispatch, 0 means the default */
    return SPRY_OK;
}

/* A failure here must not jump out of the dispatch, so it stops at a line that is left out of the log. */
static void note_message(void *data, spry_status status, const char *line) {
    spry_program *const program = data;
    if (status)
        snprintf(program->context.error, sizeof program->context.error, "%s", line);
    else if (setjmp(program->context.on_failure) == 0)
        text_print(&program->context, &program->loaded.log, "%s\n", line);
}

spry_status spry_program_dispatch(spry_program *program, uint32_t x, uint32_t y, uint32_t z) {
    BEGIN(program);
    prepare_program(program);
    const Loaded *const loaded = &program->loaded;
    spry_dispatch dispatch = loaded->dispatch;
    dispatch.groups[0] = x;
    dispatch.groups[1] = y;
    dispatch.groups[2] = z;
    dispatch.bindings = loaded->bindings.items;
    dispatch.binding_count = loaded->bindings.count;
    dispatch.images = loaded->images.items;
    dispatch.image_count = loaded->images.count;
    dispatch.push_constants = loaded->push_constants.bytes;
    dispatch.push_size = loaded->push_constants.size;
    dispatch.arguments = loaded->arguments;
    dispatch.threads = program->threads;
    dispatch.on_message = note_message;
    dispatch.message_data = program;
    dispatch.executed = &program->loaded.executed;
    program->loaded.executed = 0;
    const spry_status status = spry_device_dispatch(device_of(program), program->kernel, &dispatch);
    return !status && program->context.error[0] ? SPRY_OUT_OF_MEMORY : status;
}
