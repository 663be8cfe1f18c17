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
static uint32_t place_buffer(R600Machine *machine, Span memory) {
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
        words *= (uint64_t)launch->groups[axis] * machine->local_size[axis];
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
        const uint64_t global_size = (uint64_t)launch->groups[axis] * machine->local_size[axis];
        if (global_size > UINT32_MAX || launch->global_offset[axis] > UINT32_MAX - global_size)
            fail(machine->context, SPRY_UNSUPPORTED, "%.100s: the range does not fit in 32 bits",
                 kernel_name(machine));
        if (launch->groups[axis] > R600_MOST_GROUPS &&
            machine->code->kernel->interface != R600_INTERFACE_LLVM)
            fail(machine->context, SPRY_UNSUPPORTED, "%.100s: an axis has at most %d workgroups",
                 kernel_name(machine), R600_MOST_GROUPS);
        put_word(machine, R600_ABI_GROUP_COUNT + axis * WORD, launch->groups[axis]);
        put_word(machine, R600_ABI_GLOBAL_SIZE + axis * WORD, (uint32_t)global_size);
        put_word(machine, R600_ABI_LOCAL_SIZE + axis * WORD, machine->local_size[axis]);
    }
}

/* ---- OpenCL's arguments ---- */

/* Where LLVM puts an argument that follows byte `end`. Only a struct can have less than its natural
 * alignment. */
static R600Argument infer_argument(const KernelArgument *given, uint32_t end) {
    const uint64_t size = given->kind == ARGUMENT_VALUE ? given->memory.size : WORD;
    const uint64_t offset = R600_ABI_ARGUMENTS + round_up(end - R600_ABI_ARGUMENTS, natural_alignment(size));
    const R600ArgumentKind kind = given->kind == ARGUMENT_VALUE    ? R600_ARGUMENT_VALUE
                                  : given->kind == ARGUMENT_BUFFER ? R600_ARGUMENT_GLOBAL
                                                                   : R600_ARGUMENT_LOCAL;
    return (R600Argument){kind, (uint32_t)offset, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX};
}

static void put_argument(R600Machine *machine, uint32_t index, const KernelArgument *given,
                         R600Argument wanted) {
    const R600Argument actual = infer_argument(given, R600_ABI_ARGUMENTS);
    if (wanted.kind == R600_ARGUMENT_VALUE && (actual.kind != wanted.kind || actual.size != wanted.size))
        fail(machine->context, SPRY_INVALID_OPTION, "argument %u: it must be a value of %u bytes", index,
             wanted.size);
    if (actual.kind != wanted.kind)
        fail(machine->context, SPRY_INVALID_OPTION, "argument %u: it must be %s", index,
             wanted.kind == R600_ARGUMENT_LOCAL ? "local memory" : "a buffer");
    if (wanted.kind == R600_ARGUMENT_VALUE)
        put_bytes(machine, wanted.offset, given->memory.bytes, wanted.size);
    else if (wanted.kind == R600_ARGUMENT_GLOBAL)
        put_word(machine, wanted.offset, place_buffer(machine, given->memory));
    else
        put_word(machine, wanted.offset, place_local(machine, given->memory.size));
}

static void put_arguments(R600Machine *machine, const Launch *launch, uint32_t given_count) {
    const R600Kernel *const kernel = machine->code->kernel;
    const bool is_stated = kernel->interface == R600_INTERFACE_KERNEL;
    const uint32_t count = is_stated ? kernel->arguments.count : given_count;
    uint32_t end = R600_ABI_ARGUMENTS;
    for (uint32_t index = 0; index < count; index++) {
        if (index >= given_count || launch->arguments[index].kind == ARGUMENT_MISSING)
            fail(machine->context, SPRY_INVALID_OPTION, "argument %u: it is not given", index);
        const KernelArgument *const given = &launch->arguments[index];
        const R600Argument wanted = is_stated ? kernel->arguments.items[index] : infer_argument(given, end);
        put_argument(machine, index, given, wanted);
        end = wanted.offset + wanted.size;
    }
    const uint64_t implicit = round_up(end, WORD);
    put_word(machine, implicit, launch->dimensions ? launch->dimensions : 3);
    for (uint32_t axis = 0; axis < 3; axis++)
        put_word(machine, implicit + (axis + 1) * WORD, (uint32_t)launch->global_offset[axis]);
}

/* ---- Vulkan's bindings ---- */

static Span find_binding(const R600Machine *machine, const Launch *launch, const R600Binding *wanted) {
    for (uint32_t index = 0; index < launch->bindings.count; index++) {
        const Binding *const given = &launch->bindings.items[index];
        if (given->set != wanted->set || given->binding != wanted->binding ||
            given->element != wanted->element)
            continue;
        if (given->memory.size < wanted->least_size)
            fail(machine->context, SPRY_INVALID_OPTION, "binding %u:%u.%u: it needs %u bytes, and has %zu",
                 wanted->set, wanted->binding, wanted->element, wanted->least_size, given->memory.size);
        return given->memory;
    }
    fail(machine->context, SPRY_INVALID_OPTION, "binding %u:%u.%u: no buffer is given", wanted->set,
         wanted->binding, wanted->element);
}

static void put_bindings(R600Machine *machine, const Launch *launch) {
    const R600Kernel *const kernel = machine->code->kernel;
    if (launch->push_constants.size < kernel->push_size)
        fail(machine->context, SPRY_INVALID_OPTION, "push constants: %u bytes are needed, and %zu are given",
             kernel->push_size, launch->push_constants.size);
    if (kernel->push_size)
        put_bytes(machine, kernel->push_offset, launch->push_constants.bytes, kernel->push_size);
    for (uint32_t index = 0; index < kernel->bindings.count; index++) {
        const R600Binding *const binding = &kernel->bindings.items[index];
        const Span memory = find_binding(machine, launch, binding);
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

void r600_bind_launch(R600Machine *machine, const Launch *launch, uint32_t argument_count) {
    const R600Kernel *const kernel = machine->code->kernel;
    while (argument_count && launch->arguments[argument_count - 1].kind == ARGUMENT_MISSING)
        argument_count--;
    if (kernel->interface != R600_INTERFACE_LLVM && argument_count > kernel->arguments.count)
        fail(machine->context, SPRY_INVALID_OPTION, "argument %u: the entry point takes only %u",
             argument_count - 1, kernel->arguments.count);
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
