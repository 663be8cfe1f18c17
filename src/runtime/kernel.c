/* Making a kernel, and what every dispatch of one goes through. */
#include "runtime/kernel.h"

#include <stdlib.h>

#include "runtime/variants.h"
#include "target/host.h"

struct Kept {
    Kept *next;
    _Alignas(uint64_t) char bytes[];
};

const Engine *find_engine(Context *context, spry_engine engine, spry_memory input) {
    const Target *const simulated = simulated_target();
    if (engine == SPRY_ENGINE_R600)
        return &simulator_engine;
    if (engine != SPRY_ENGINE_NATIVE && engine != SPRY_ENGINE_INTERPRETER)
        fail(context, SPRY_INVALID_OPTION, "program: unknown engine %d", (int)engine);
    if (simulated->simulator->is_object(input.bytes, input.size))
        fail(context, SPRY_INVALID_OPTION, "module: it is an object file, which needs --engine=%s",
             simulated->mir->name);
    if (engine == SPRY_ENGINE_INTERPRETER)
        return &interpreter_engine;
    return can_run_natively() ? &native_engine : &stand_in_engine;
}

/* ---- Kernels ---- */

void *keep_in_kernel(spry_kernel *kernel, const void *bytes, size_t size, size_t padding) {
    Kept *const kept = calloc(1, sizeof(Kept) + size + padding);
    if (!kept)
        fail(&kernel->context, SPRY_OUT_OF_MEMORY, "module: out of memory");
    kept->next = kernel->kept;
    kernel->kept = kept;
    return size ? memcpy(kept->bytes, bytes, size) : kept->bytes;
}

static const char *keep_name(spry_kernel *kernel, const char *name) {
    return name ? keep_in_kernel(kernel, name, strlen(name), 1) : NULL;
}

void keep_signature(spry_kernel *kernel, const Signature *signature) {
    const uint32_t binding_count = signature->bindings.count, argument_count = signature->arguments.count;
    KernelBinding *const bindings =
        keep_in_kernel(kernel, signature->bindings.items, binding_count * sizeof *bindings, 0);
    for (uint32_t index = 0; index < binding_count; index++)
        bindings[index].name = index && bindings[index].element ? bindings[index - 1].name
                                                                : keep_name(kernel, bindings[index].name);
    KernelArgument *const arguments =
        keep_in_kernel(kernel, signature->arguments.items, argument_count * sizeof *arguments, 0);
    for (uint32_t index = 0; index < argument_count; index++)
        arguments[index].name = keep_name(kernel, arguments[index].name);
    const uint32_t image_count = signature->images.count;
    KernelImage *const images =
        keep_in_kernel(kernel, signature->images.items, image_count * sizeof *images, 0);
    for (uint32_t index = 0; index < image_count; index++)
        images[index].name =
            index && images[index].element ? images[index - 1].name : keep_name(kernel, images[index].name);
    kernel->signature = (Signature){{bindings, binding_count, binding_count},
                                    {arguments, argument_count, argument_count},
                                    signature->push_size,
                                    {images, image_count, image_count}};
}

static void fill_kernel(Build *build, spry_kernel *kernel) {
    if (setjmp(build->context.on_failure) != 0)
        return;
    if (setjmp(kernel->context.on_failure) != 0)
        fail(&build->context, kernel->context.status, "%s", kernel->context.error);
    kernel->dimensions = build->request->dimensions;
    memcpy(kernel->local_size, build->request->local_size, sizeof kernel->local_size);
    kernel->engine->build(build, kernel);
    kernel->statistic_count = build->statistics.count;
    kernel->statistics =
        keep_in_kernel(kernel, build->statistics.items, build->statistics.count * sizeof(Statistic), 0);
}

spry_kernel *build_kernel(Build *build, const Engine *engine) {
    spry_kernel *const kernel = calloc(1, sizeof *kernel);
    if (kernel) {
        kernel->engine = engine;
        const uint32_t float_control = swap_float_control(host_cpu()->float_control);
        fill_kernel(build, kernel);
        swap_float_control(float_control);
    } else {
        build->context.status = SPRY_OUT_OF_MEMORY;
        strcpy(build->context.error, "module: out of memory");
    }
    if (!build->context.status)
        return kernel;
    spry_kernel_destroy(kernel);
    return NULL;
}

void spry_kernel_destroy(spry_kernel *kernel) {
    if (!kernel)
        return;
    destroy_variants(kernel->variants);
    if (kernel->pages)
        os_unmap_code(kernel->pages, kernel->pages_size);
    while (kernel->kept) {
        Kept *const kept = kernel->kept;
        kernel->kept = kept->next;
        free(kept);
    }
    context_free(&kernel->context);
    free(kernel);
}

bool spry_kernel_binding(const spry_kernel *kernel, size_t index, spry_binding *binding) {
    if (index >= kernel->signature.bindings.count)
        return false;
    const KernelBinding *const own = &kernel->signature.bindings.items[index];
    *binding = (spry_binding){own->set, own->binding, own->element, {NULL, own->least_size}};
    return true;
}

bool spry_kernel_image(const spry_kernel *kernel, size_t index, spry_image_binding *binding) {
    if (index >= kernel->signature.images.count)
        return false;
    const KernelImage *const own = &kernel->signature.images.items[index];
    *binding = (spry_image_binding){own->set, own->binding, own->element, NULL, NULL};
    return true;
}

bool spry_kernel_statistic(const spry_kernel *kernel, size_t index, const char **name, uint64_t *value) {
    if (index >= kernel->statistic_count)
        return false;
    *name = kernel->statistics[index].name;
    *value = kernel->statistics[index].value;
    return true;
}

/* ---- Dispatches ---- */

static void complete_launch(Run *run) {
    Context *const context = &run->scratch->context;
    const spry_kernel *const kernel = run->kernel;
    spry_dispatch *const dispatch = &run->launch.dispatch;
    if (dispatch->threads > MOST_THREADS)
        fail(context, SPRY_INVALID_OPTION, "program: it runs on up to %d threads, not %u", MOST_THREADS,
             dispatch->threads);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (dispatch->first_group[axis] > UINT32_MAX - dispatch->groups[axis])
            fail(context, SPRY_INVALID_OPTION,
                 "program: workgroup ids must fit in 32 bits, and those on axis %u do not", axis);
    dispatch->threads = dispatch->threads ? dispatch->threads : run->device->threads;
    dispatch->step_limit = dispatch->step_limit ? dispatch->step_limit : kernel->engine->step_limit;
    dispatch->push_size = dispatch->push_constants ? dispatch->push_size : 0;
    run->launch.dimensions = kernel->dimensions;
    memcpy(run->launch.local_size, kernel->local_size, sizeof kernel->local_size);
    if (kernel->uses_addresses) {
        AddressView *const view = &run->scratch->addresses;
        if (!update_view(view, &run->device->addresses))
            fail(context, SPRY_OUT_OF_MEMORY, "program: out of memory");
        run->launch.mappings.items = view->mappings;
        run->launch.mappings.count = view->count;
    }
}

static spry_status try_to_run(Run *run) {
    if (setjmp(run->scratch->context.on_failure) == 0) {
        complete_launch(run);
        run->kernel->engine->run(run);
    }
    return run->scratch->context.status;
}

static void report(const spry_dispatch *dispatch, spry_status status, const char *line) {
    if (dispatch->on_message)
        dispatch->on_message(dispatch->message_data, status, line);
}

spry_status spry_device_dispatch(spry_device *device, const spry_kernel *kernel,
                                 const spry_dispatch *dispatch) {
    Run run = {device, kernel, borrow_scratch(device), .launch.dispatch = *dispatch};
    if (!run.scratch) {
        report(dispatch, SPRY_OUT_OF_MEMORY, "program: out of memory");
        return SPRY_OUT_OF_MEMORY;
    }
    const uint32_t float_control = swap_float_control(host_cpu()->float_control);
    const spry_status status = try_to_run(&run);
    swap_float_control(float_control);
    for (char *line = run.log.items, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        report(dispatch, SPRY_OK, line);
    }
    if (status)
        report(dispatch, status, run.scratch->context.error);
    spry_kernel_destroy(run.passing_variant);
    return_scratch(device, run.scratch);
    return status;
}
