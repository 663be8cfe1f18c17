/* Lays out constant buffer 0: lowering's arguments region, and after it the address of each binding. */
#include "target/r600/abi.h"

enum { WORD = sizeof(uint32_t) };

static uint32_t whole_words(uint32_t bytes) {
    return (bytes + WORD - 1) / WORD;
}

uint32_t r600_implicit_arguments(const R600Kernel *kernel) {
    if (!kernel->arguments.count)
        return R600_ABI_ARGUMENTS;
    return whole_words(LAST(kernel->arguments).offset + LAST(kernel->arguments).size) * WORD;
}

static void plan_arguments(Context *context, const MirInterface *interface, R600Kernel *kernel) {
    static const R600ArgumentKind kinds[] = {[SPRY_ARGUMENT_VALUE] = R600_ARGUMENT_VALUE,
                                             [SPRY_ARGUMENT_BUFFER] = R600_ARGUMENT_GLOBAL,
                                             [SPRY_ARGUMENT_LOCAL] = R600_ARGUMENT_LOCAL};
    for (uint32_t index = 0; index < interface->signature.arguments.count; index++) {
        const KernelArgument *const argument = &interface->signature.arguments.items[index];
        PUSH(context, kernel->arguments,
             (R600Argument){kinds[argument->kind], R600_ABI_ARGUMENTS + argument->offset, argument->size});
    }
}

static void plan_bindings(Context *context, const MirInterface *interface, R600Kernel *kernel) {
    const uint32_t addresses = R600_ABI_ARGUMENTS + whole_words(interface->arguments_size) * WORD;
    uint32_t constant_buffers = 1;
    for (uint32_t index = 0; index < interface->signature.bindings.count; index++) {
        const KernelBinding *const binding = &interface->signature.bindings.items[index];
        if (binding->is_optional)
            fail(context, SPRY_UNSUPPORTED, "%.100s: r600 does not support an unsized array of buffers",
                 kernel->name);
        const bool is_cached = binding->is_uniform && constant_buffers < R600_CONSTANT_BUFFERS;
        PUSH(context, kernel->bindings,
             (R600Binding){.set = binding->set,
                           .binding = binding->binding,
                           .element = binding->element,
                           .least_size = binding->least_size,
                           .address_offset = addresses + index * WORD,
                           .size_offset = binding->size_offset == UINT32_MAX
                                              ? 0
                                              : R600_ABI_ARGUMENTS + binding->size_offset,
                           .constant_buffer = is_cached ? constant_buffers++ : 0});
    }
}

R600Kernel r600_plan_kernel(Context *context, const R600Chip *chip, const MirInterface *interface) {
    enum { IMPLICIT_WORDS = 4 };
    const uint32_t *const size = interface->local_size;
    R600Kernel kernel = {.name = interface->name,
                         .lds_words = whole_words(interface->shared_size),
                         .interface = interface->is_kernel ? R600_INTERFACE_KERNEL : R600_INTERFACE_SHADER,
                         .local_size = {size[0], size[1], size[2]},
                         .push_offset = interface->signature.push_size ? R600_ABI_ARGUMENTS : 0,
                         .push_size = interface->signature.push_size};
    if (interface->shared_size > chip->lds_bytes)
        fail(context, SPRY_UNSUPPORTED, "%.100s: it needs %u bytes of shared memory, and %s has %u",
             kernel.name, interface->shared_size, chip->name, chip->lds_bytes);
    if ((double)size[0] * size[1] * size[2] > chip->most_invocations)
        fail(context, SPRY_UNSUPPORTED, "%.100s: a workgroup of %u,%u,%u has over the %u invocations of %s",
             kernel.name, size[0], size[1], size[2], chip->most_invocations, chip->name);
    if ((uint64_t)whole_words(interface->arguments_size) + interface->signature.bindings.count +
            IMPLICIT_WORDS >
        (R600_CONSTANT_BUFFER_BYTES - R600_ABI_ARGUMENTS) / WORD)
        fail(context, SPRY_UNSUPPORTED, "%.100s: its arguments do not fit in a constant buffer", kernel.name);
    plan_arguments(context, interface, &kernel);
    plan_bindings(context, interface, &kernel);
    return kernel;
}
