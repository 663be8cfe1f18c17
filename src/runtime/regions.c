/* From what the caller has bound to the regions and the arguments that native code expects. */
#include "runtime/images.h"
#include "runtime/native.h"

enum { LOCAL_ALIGNMENT = 128 }; /* that of a double16 */

typedef struct {
    Context *context;
    Regions regions; /* has room for all */
    uint8_t *arguments;
    SimdRegion empty; /* even this has a base that can be read */
} Gatherer;

static uint32_t checked_size(Context *context, const char *what, uint64_t size) {
    if (size > INT32_MAX)
        fail(context, SPRY_UNSUPPORTED, "program: %s has %llu bytes, and must stay under 2 GiB", what,
             (unsigned long long)size);
    return (uint32_t)size;
}

static uint32_t add_region(Gatherer *gatherer, spry_memory memory) {
    const SimdRegion region = {(uintptr_t)memory.bytes,
                               checked_size(gatherer->context, "a buffer", memory.size)};
    gatherer->regions.items[gatherer->regions.count] = memory.bytes ? region : gatherer->empty;
    return gatherer->regions.count++;
}

static void add_empty_regions(Gatherer *gatherer, uint32_t end) {
    const SimdRegion empty = gatherer->empty;
    for (uint32_t index = gatherer->regions.count; index < end; index++)
        gatherer->regions.items[index] = empty;
    gatherer->regions.count = end;
}

/* The code reads a uniform block without checking the range. */
static spry_memory padded(Context *context, spry_memory memory, uint32_t size) {
    if (memory.size >= size)
        return memory;
    void *const copy = allocate_zeroed(context, (size_t)size + REGION_PADDING);
    return (spry_memory){memory.size ? memcpy(copy, memory.bytes, memory.size) : copy, size};
}

static void add_bindings(Gatherer *gatherer, const Signature *signature, const spry_dispatch *dispatch) {
    size_t cursor = 0;
    for (uint32_t index = 0; index < signature->bindings.count; index++) {
        const KernelBinding *const binding = &signature->bindings.items[index];
        const spry_memory memory = bound_memory(gatherer->context, dispatch, binding, &cursor);
        add_region(gatherer, binding->is_uniform && !binding->is_optional
                                 ? padded(gatherer->context, memory, binding->least_size)
                                 : memory);
        if (binding->size_offset != UINT32_MAX)
            memcpy(gatherer->arguments + binding->size_offset, &(uint32_t){(uint32_t)memory.size},
                   sizeof(uint32_t));
    }
}

static void add_images(Gatherer *gatherer, const Signature *signature, const spry_image_binding *bound) {
    for (uint32_t index = 0; index < signature->images.count; index++) {
        const uint32_t region =
            bound[index].image ? add_region(gatherer, bound[index].image->memory) : MIR_REGION_NULL;
        write_descriptor(&signature->images.items[index], &bound[index], region, gatherer->arguments);
    }
}

/* The same memory given twice is one region, so that the two pointers are equal. */
static uint32_t buffer_region(Gatherer *gatherer, spry_memory memory) {
    if (!memory.bytes)
        return MIR_REGION_NULL;
    for (uint32_t index = MIR_FIRST_BINDING; index < gatherer->regions.count; index++) {
        const SimdRegion region = gatherer->regions.items[index];
        if (region.base == (uintptr_t)memory.bytes && region.size == memory.size)
            return index;
    }
    return add_region(gatherer, memory);
}

/* The offset of so much more shared memory. */
static uint32_t add_local_memory(Gatherer *gatherer, size_t size) {
    static const char what[] = "local memory";
    Context *const context = gatherer->context;
    uint64_t *const used = &gatherer->regions.items[MIR_REGION_SHARED].size;
    const uint64_t offset = (*used + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
    *used = checked_size(context, what, offset + checked_size(context, what, size));
    return (uint32_t)offset;
}

static void pass_argument(Gatherer *gatherer, const KernelArgument *argument, spry_memory given) {
    uint32_t pointer[2] = {0, MIR_REGION_SHARED};
    if (argument->kind == SPRY_ARGUMENT_LOCAL)
        pointer[0] = add_local_memory(gatherer, given.size);
    else if (argument->kind == SPRY_ARGUMENT_BUFFER)
        pointer[1] = buffer_region(gatherer, given);
    if (argument->size)
        memcpy(gatherer->arguments + argument->offset,
               argument->kind == SPRY_ARGUMENT_VALUE ? given.bytes : pointer, argument->size);
}

/* An address is an offset below a region's number, so a slot of addresses is the region of that number. */
static void check_mappings(const Run *run, Regions regions) {
    Context *const context = &run->scratch->context;
    const NativeCode *const code = run->kernel->code;
    if (regions.count > FIRST_MAPPED_SLOT)
        fail(context, SPRY_UNSUPPORTED, "program: buffer addresses cannot be used with over %d other buffers",
             FIRST_MAPPED_SLOT - MIR_FIRST_BINDING);
    if (run->scratch->addresses.large_count && !code->notes_large_mappings)
        fail(context, SPRY_UNSUPPORTED,
             "program: an OpenCL kernel cannot run while a mapping has 2 GiB or more");
}

static void check_short_pointers(Context *context, Regions regions) {
    for (uint32_t region = 0; region < regions.count; region++)
        if (regions.items[region].size >> MIR_SHORT_OFFSET_BITS || region >> (32 - MIR_SHORT_OFFSET_BITS))
            fail(context, SPRY_UNSUPPORTED,
                 "program: this module's 32-bit pointers reach %d buffers, each under %d MiB",
                 (1 << (32 - MIR_SHORT_OFFSET_BITS)) - MIR_FIRST_BINDING, 1 << (MIR_SHORT_OFFSET_BITS - 20));
}

Regions gather_regions(const Run *run) {
    Context *const context = &run->scratch->context;
    const NativeCode *const code = run->kernel->code;
    const Signature *const signature = &run->kernel->signature;
    const Launch *const launch = &run->launch;
    Gatherer gatherer = {.context = context};
    gatherer.empty.base = (uintptr_t)allocate_zeroed(context, REGION_PADDING);
    gatherer.arguments = allocate_zeroed(context, code->arguments_size + REGION_PADDING);
    const void *const pushed = pushed_constants(context, &launch->dispatch, signature->push_size);
    if (signature->push_size)
        memcpy(gatherer.arguments, pushed, signature->push_size);

    gatherer.regions.capacity =
        MIR_FIRST_BINDING + signature->bindings.count + signature->images.count + signature->arguments.count;
    gatherer.regions.items = allocate(context, gatherer.regions.capacity * sizeof(SimdRegion));
    add_empty_regions(&gatherer, MIR_FIRST_BINDING);
    SimdRegion *const fixed = gatherer.regions.items;
    fixed[MIR_REGION_ARGUMENTS] = (SimdRegion){(uintptr_t)gatherer.arguments, code->arguments_size};
    fixed[MIR_REGION_TABLES] = (SimdRegion){(uintptr_t)code->tables.bytes, code->tables.size};
    fixed[MIR_REGION_SHARED].size = code->shared_size;
    fixed[MIR_REGION_PRIVATE].size = code->private_size;

    add_bindings(&gatherer, signature, &launch->dispatch);
    if (code->tiling.is_used)
        memcpy(gatherer.arguments + code->tiling.counts_offset, launch->dispatch.groups,
               2 * sizeof(uint32_t));
    add_images(&gatherer, signature, run->images);
    count_arguments(context, &launch->dispatch, signature->arguments.count);
    for (uint32_t index = 0; index < signature->arguments.count; index++) {
        const KernelArgument *const argument = &signature->arguments.items[index];
        pass_argument(&gatherer, argument, given_argument(context, &launch->dispatch, index, argument));
    }
    if (launch->mappings.count)
        check_mappings(run, gatherer.regions);
    if (code->has_short_pointers)
        check_short_pointers(context, gatherer.regions);
    return gatherer.regions;
}
