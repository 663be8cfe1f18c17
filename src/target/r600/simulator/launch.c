/* Does what a driver would: places the buffers in global memory, and fills constant buffer 0. */
#include "target/r600/simulator/machine.h"

enum {
    WORD = sizeof(uint32_t),
    BUFFER_SPACING = 1 << 16, /* at least so many bytes of nothing lie between buffers */
    FIRST_GAP = 1 << 12,      /* and so many before the first, so that its address is small */
    LARGEST_ALIGNMENT = 128,  /* that of a long16 */
    MOST_RETURN_WORDS = 1 << 26
};

static uint64_t round_up(uint64_t number, uint64_t alignment) {
    return (number + alignment - 1) / alignment * alignment;
}

static const char *kernel_name(const R600Machine *machine) {
    return machine->code->kernel->name;
}

/* ---- Memories ---- */

/* LLVM fetches some constants from global memory, so that starts with the text too. Only the constants can be
 * read, so that a null pointer is still a fault. */
static void place_text(R600Machine *machine) {
    const R600Object *const object = machine->code->object;
    const uint32_t start = LAST(object->kernels).offset + LAST(object->kernels).size;
    machine->text =
        (R600Region){start, object->text.count * WORD - start, (uint8_t *)object->text.items + start, false};
    PUSH(machine->context, machine->global, machine->text);
}

/* The buffer's address in global memory. */
static uint32_t place_buffer(R600Machine *machine, spry_memory memory) {
    if (!memory.bytes)
        return 0;
    for (const R600Region *region = machine->global.items + 1; region <= &LAST(machine->global); region++)
        if (region->bytes == memory.bytes && region->size == memory.size)
            return region->address;
    const uint64_t end = (uint64_t)LAST(machine->global).address + LAST(machine->global).size;
    const uint64_t gap = machine->global.count == 1 ? FIRST_GAP : BUFFER_SPACING;
    const uint64_t address = round_up(end, gap) + gap;
    if (address + memory.size > INT32_MAX)
        fail(machine->context, SPRY_UNSUPPORTED, "%.100s: the buffers do not fit in 2 GiB",
             kernel_name(machine));
    PUSH(machine->context, machine->global,
         (R600Region){(uint32_t)address, (uint32_t)memory.size, memory.bytes, true});
    return (uint32_t)address;
}

/* The largest alignment that a type of this size can have. */
static uint64_t natural_alignment(uint64_t size) {
    const uint64_t lowest_bit = size & -size;
    return lowest_bit && lowest_bit < LARGEST_ALIGNMENT ? lowest_bit : LARGEST_ALIGNMENT;
}

/* The address of so many more bytes of LDS. */
static uint32_t place_local(R600Machine *machine, uint64_t size) {
    const uint64_t address = round_up(machine->lds.size, natural_alignment(size));
    if (address + size > machine->chip->lds_bytes || size > machine->chip->lds_bytes)
        fail(machine->context, SPRY_UNSUPPORTED,
             "%.100s: its local memory does not fit in the chip's %u bytes", kernel_name(machine),
             machine->chip->lds_bytes);
    machine->lds.size = (uint32_t)round_up(address + size, WORD);
    return (uint32_t)address;
}

static bool fetches_returned_values(const R600Decoded *code) {
    for (const R600Step *step = code->steps.items; step <= &LAST(code->steps); step++)
        for (uint32_t index = 0; step->fetches && index < step->control.count; index++)
            if (step->fetches[index].buffer == R600_BUFFER_RETURN)
                return true;
    return false;
}

static void create_return_buffer(R600Machine *machine, const Launch *launch) {
    uint64_t words = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (machine->first_group[axis])
            fail(machine->context, SPRY_UNSUPPORTED,
                 "%.100s: atomics return values only if the first workgroup is 0,0,0", kernel_name(machine));
        words *= (uint64_t)launch->dispatch.groups[axis] * machine->local_size[axis];
        if (words > MOST_RETURN_WORDS)
            fail(machine->context, SPRY_UNSUPPORTED,
                 "%.100s: atomics return values to at most %d invocations", kernel_name(machine),
                 MOST_RETURN_WORDS);
    }
    machine->returns =
        (R600Region){0, (uint32_t)words * WORD, allocate_zeroed(machine->context, words * WORD), true};
}

/* ---- Constant buffer 0 ---- */

static void put_bytes(R600Machine *machine, uint64_t offset, const void *bytes, uint64_t size) {
    R600Region *const buffer = &machine->constant_buffers[0];
    if (offset + size > R600_CONSTANT_BUFFER_BYTES)
        fail(machine->context, SPRY_UNSUPPORTED, "%.100s: its arguments do not fit in a constant buffer",
             kernel_name(machine));
    if (offset + size > buffer->size) {
        memset(buffer->bytes + buffer->size, 0, offset + size - buffer->size);
        buffer->size = (uint32_t)(offset + size);
    }
    if (size)
        memcpy(buffer->bytes + offset, bytes, size);
}

static void put_word(R600Machine *machine, uint64_t offset, uint32_t word) {
    put_bytes(machine, offset, &word, WORD);
}

static void choose_local_size(R600Machine *machine, const Launch *launch) {
    const uint32_t *const own = machine->code->kernel->local_size;
    const uint32_t *const size = launch->dimensions ? launch->local_size : own;
    if (!launch->dimensions && !own[0])
        fail(machine->context, SPRY_INVALID_OPTION, "%.100s: no local size is given", kernel_name(machine));
    if (own[0] && memcmp(own, size, sizeof machine->local_size) != 0)
        fail(machine->context, SPRY_INVALID_OPTION, "%.100s: its local size is %u,%u,%u",
             kernel_name(machine), own[0], own[1], own[2]);
    uint64_t invocations = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        invocations *= machine->local_size[axis] = size[axis];
        if (!invocations || invocations > machine->chip->most_invocations)
            fail(machine->context, SPRY_UNSUPPORTED, "%.100s: a workgroup has 1 to %u invocations",
                 kernel_name(machine), machine->chip->most_invocations);
    }
}

static void put_range(R600Machine *machine, const Launch *launch) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint64_t global_size = (uint64_t)launch->dispatch.groups[axis] * machine->local_size[axis];
        machine->first_group[axis] = launch->dispatch.first_group[axis];
        const uint64_t end_group = (uint64_t)machine->first_group[axis] + launch->dispatch.groups[axis];
        const uint64_t end = end_group * machine->local_size[axis];
        if (end > UINT32_MAX || launch->dispatch.global_offset[axis] > UINT32_MAX - end)
            fail(machine->context, SPRY_UNSUPPORTED, "%.100s: the range does not fit in 32 bits",
                 kernel_name(machine));
        if (end_group > R600_MOST_GROUPS && machine->code->kernel->interface != R600_INTERFACE_LLVM)
            fail(machine->context, SPRY_UNSUPPORTED, "%.100s: an axis has at most %d workgroups",
                 kernel_name(machine), R600_MOST_GROUPS);
        put_word(machine, R600_ABI_GROUP_COUNT + axis * WORD, launch->dispatch.groups[axis]);
        put_word(machine, R600_ABI_GLOBAL_SIZE + axis * WORD, (uint32_t)global_size);
        put_word(machine, R600_ABI_LOCAL_SIZE + axis * WORD, machine->local_size[axis]);
    }
}

/* ---- OpenCL's arguments ---- */

static KernelArgument stated_argument(R600Argument argument) {
    static const spry_argument_kind kinds[] = {[R600_ARGUMENT_VALUE] = SPRY_ARGUMENT_VALUE,
                                               [R600_ARGUMENT_GLOBAL] = SPRY_ARGUMENT_BUFFER,
                                               [R600_ARGUMENT_LOCAL] = SPRY_ARGUMENT_LOCAL};
    return (KernelArgument){kinds[argument.kind], NULL, argument.offset, argument.size};
}

/* Where LLVM puts an argument that follows byte `end`. Only a struct can have less than its natural
 * alignment. */
static KernelArgument inferred_argument(const R600Machine *machine, uint32_t index, spry_argument given,
                                        uint32_t end) {
    if (given.kind == SPRY_ARGUMENT_MISSING || given.kind > SPRY_ARGUMENT_LOCAL)
        fail(machine->context, SPRY_INVALID_OPTION, "argument %u: it is not given", index);
    const uint64_t size = given.kind == SPRY_ARGUMENT_VALUE ? given.memory.size : WORD;
    const uint64_t offset = R600_ABI_ARGUMENTS + round_up(end - R600_ABI_ARGUMENTS, natural_alignment(size));
    return (KernelArgument){given.kind, NULL, (uint32_t)offset,
                            size < UINT32_MAX ? (uint32_t)size : UINT32_MAX};
}

static void put_argument(R600Machine *machine, KernelArgument wanted, spry_memory given) {
    if (wanted.kind == SPRY_ARGUMENT_VALUE)
        put_bytes(machine, wanted.offset, given.bytes, wanted.size);
    else if (wanted.kind == SPRY_ARGUMENT_BUFFER)
        put_word(machine, wanted.offset, place_buffer(machine, given));
    else
        put_word(machine, wanted.offset, place_local(machine, given.size));
}

static void put_arguments(R600Machine *machine, const Launch *launch, uint32_t given_count) {
    const R600Kernel *const kernel = machine->code->kernel;
    const bool is_stated = kernel->interface == R600_INTERFACE_KERNEL;
    const uint32_t count = is_stated ? kernel->arguments.count : given_count;
    uint32_t end = R600_ABI_ARGUMENTS;
    for (uint32_t index = 0; index < count; index++) {
        const KernelArgument wanted =
            is_stated ? stated_argument(kernel->arguments.items[index])
                      : inferred_argument(machine, index, launch->dispatch.arguments[index], end);
        put_argument(machine, wanted, given_argument(machine->context, &launch->dispatch, index, &wanted));
        end = wanted.offset + wanted.size;
    }
    const uint64_t implicit = round_up(end, WORD);
    put_word(machine, implicit, launch->dimensions ? launch->dimensions : 3);
    for (uint32_t axis = 0; axis < 3; axis++)
        put_word(machine, implicit + (axis + 1) * WORD, (uint32_t)launch->dispatch.global_offset[axis]);
}

/* ---- Vulkan's bindings ---- */

static KernelBinding stated_binding(const R600Binding *binding) {
    return (KernelBinding){binding->set,
                           binding->binding,
                           binding->element,
                           .is_uniform = binding->constant_buffer,
                           .least_size = binding->least_size,
                           .size_offset = binding->size_offset ? binding->size_offset : UINT32_MAX};
}

static void put_bindings(R600Machine *machine, const Launch *launch) {
    const R600Kernel *const kernel = machine->code->kernel;
    const void *const pushed = pushed_constants(machine->context, &launch->dispatch, kernel->push_size);
    if (kernel->push_size)
        put_bytes(machine, kernel->push_offset, pushed, kernel->push_size);
    size_t cursor = 0;
    for (uint32_t index = 0; index < kernel->bindings.count; index++) {
        const R600Binding *const binding = &kernel->bindings.items[index];
        const KernelBinding wanted = stated_binding(binding);
        const spry_memory memory = bound_memory(machine->context, &launch->dispatch, &wanted, &cursor);
        const uint32_t address = place_buffer(machine, memory);
        if (binding->address_offset)
            put_word(machine, binding->address_offset, address);
        if (binding->size_offset)
            put_word(machine, binding->size_offset, (uint32_t)memory.size);
        if (binding->constant_buffer)
            machine->constant_buffers[binding->constant_buffer] =
                (R600Region){0, (uint32_t)memory.size, memory.bytes, false};
    }
}

Signature r600_signature(Context *context, const R600Kernel *kernel) {
    Signature signature = {.push_size = kernel->push_size};
    for (uint32_t index = 0; index < kernel->bindings.count; index++)
        PUSH(context, signature.bindings, stated_binding(&kernel->bindings.items[index]));
    for (uint32_t index = 0; index < kernel->arguments.count; index++)
        PUSH(context, signature.arguments, stated_argument(kernel->arguments.items[index]));
    return signature;
}

void r600_bind_launch(R600Machine *machine, const Launch *launch) {
    const R600Kernel *const kernel = machine->code->kernel;
    const uint32_t argument_count =
        count_arguments(machine->context, &launch->dispatch,
                        kernel->interface == R600_INTERFACE_LLVM ? UINT32_MAX : kernel->arguments.count);
    machine->constant_buffers[0].bytes = allocate(machine->context, R600_CONSTANT_BUFFER_BYTES);
    machine->lds.size = kernel->lds_words * WORD;
    place_text(machine);
    choose_local_size(machine, launch);
    put_range(machine, launch);
    if (kernel->interface == R600_INTERFACE_SHADER)
        put_bindings(machine, launch);
    else
        put_arguments(machine, launch, argument_count);
    machine->lds.bytes = allocate(machine->context, machine->lds.size);
    if (fetches_returned_values(machine->code))
        create_return_buffer(machine, launch);
}
