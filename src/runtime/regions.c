/* Checks a launch against what the code expects, and fills in the regions and the arguments. */
#include "runtime/regions.h"

enum { LOCAL_ALIGNMENT = 128 }; /* that of a double16 */

/* " 'NAME'" after `lead`, or nothing. */
static const char *quoted(Context *context, const char *lead, const char *name) {
    Text text = {0};
    if (name)
        text_print(context, &text, "%s '%.100s'", lead, name);
    return name ? text.items : "";
}

static uint32_t checked_size(Context *context, const char *what, uint64_t size) {
    if (size > INT32_MAX)
        fail(context, SPRY_UNSUPPORTED, "program: %s has %llu bytes, and must stay under 2 GiB", what,
             (unsigned long long)size);
    return (uint32_t)size;
}

static uint32_t add_region(Context *context, Regions *regions, Span memory) {
    checked_size(context, "a buffer", memory.size);
    PUSH(context, *regions, memory);
    return regions->count - 1;
}

static Span find_bound_memory(Context *context, const MirBinding *wanted, const Launch *launch) {
    for (uint32_t index = 0; index < launch->bindings.count; index++) {
        const Binding *const bound = &launch->bindings.items[index];
        if (bound->set != wanted->set || bound->binding != wanted->binding ||
            bound->element != wanted->element)
            continue;
        if (bound->memory.size < wanted->least_size)
            fail(context, SPRY_INVALID_OPTION, "variable%s: it needs %u bytes, and was given %zu at %u:%u",
                 quoted(context, "", wanted->name), wanted->least_size, bound->memory.size, wanted->set,
                 wanted->binding);
        return bound->memory;
    }
    if (wanted->is_optional)
        return (Span){0};
    /* A precision of 0 prints nothing for element 0. */
    fail(context, SPRY_INVALID_OPTION, "variable%s: no buffer is bound at %u:%u%s%.0u",
         quoted(context, "", wanted->name), wanted->set, wanted->binding, wanted->element ? "." : "",
         wanted->element);
}

static void check_argument(Context *context, uint32_t index, const MirArgument *wanted,
                           KernelArgument given) {
    static const char *const kinds[] = {"nothing", "a value", "a buffer", "local memory"};
    const ArgumentKind kind = wanted->kind == MIR_ARGUMENT_VALUE    ? ARGUMENT_VALUE
                              : wanted->kind == MIR_ARGUMENT_BUFFER ? ARGUMENT_BUFFER
                                                                    : ARGUMENT_LOCAL;
    if (given.kind != kind)
        fail(context, SPRY_INVALID_OPTION, "argument %u%s: it needs %s, and was given %s", index,
             quoted(context, ",", wanted->name), kinds[kind], kinds[given.kind]);
    if (kind == ARGUMENT_VALUE && given.memory.size != wanted->size)
        fail(context, SPRY_INVALID_OPTION, "argument %u%s: it needs %u bytes, and was given %zu", index,
             quoted(context, ",", wanted->name), wanted->size, given.memory.size);
}

/* The same memory given twice is one region, so that the two pointers are equal. */
static uint32_t buffer_region(Context *context, Regions *regions, Span memory) {
    if (!memory.bytes)
        return MIR_REGION_NULL;
    for (uint32_t region = MIR_FIRST_BINDING; region < regions->count; region++)
        if (regions->items[region].bytes == memory.bytes && regions->items[region].size == memory.size)
            return region;
    return add_region(context, regions, memory);
}

static void pass_argument(Context *context, Regions *regions, const MirArgument *argument, Span given) {
    uint8_t *const place = (uint8_t *)regions->items[MIR_REGION_ARGUMENTS].bytes + argument->offset;
    uint32_t pointer[2] = {0, MIR_REGION_SHARED};
    if (argument->kind == MIR_ARGUMENT_LOCAL) {
        size_t *const shared_size = &regions->items[MIR_REGION_SHARED].size;
        pointer[0] = checked_size(context, "local memory",
                                  (*shared_size + LOCAL_ALIGNMENT - 1) & -(size_t)LOCAL_ALIGNMENT);
        *shared_size = checked_size(context, "local memory",
                                    (uint64_t)pointer[0] + checked_size(context, "local memory", given.size));
    } else if (argument->kind == MIR_ARGUMENT_BUFFER) {
        pointer[1] = buffer_region(context, regions, given);
    }
    if (argument->size)
        memcpy(place, argument->kind == MIR_ARGUMENT_VALUE ? given.bytes : pointer, argument->size);
}

static void add_mappings(Context *context, Regions *regions, const Launch *launch) {
    if (launch->mappings.count && regions->count > FIRST_MAPPED_REGION)
        fail(context, SPRY_UNSUPPORTED, "program: buffer addresses cannot be used with over %d other buffers",
             FIRST_MAPPED_REGION - MIR_FIRST_BINDING);
    while (launch->mappings.count && regions->count < FIRST_MAPPED_REGION)
        add_region(context, regions, (Span){0});
    for (uint32_t index = 0; index < launch->mappings.count; index++)
        add_region(context, regions, launch->mappings.items[index]);
}

/* A wide load may read past the end of what is Spry's own. */
static Span padded_copy(Context *context, const void *bytes, size_t copied, size_t size) {
    enum { PADDING = 64 };
    const Span copy = {allocate_zeroed(context, size + PADDING), size};
    if (copied)
        memcpy(copy.bytes, bytes, copied);
    return copy;
}

static void check_short_pointers(Context *context, Regions regions) {
    for (uint32_t region = 0; region < regions.count; region++)
        if (regions.items[region].size >> MIR_SHORT_OFFSET_BITS || region >> (32 - MIR_SHORT_OFFSET_BITS))
            fail(context, SPRY_UNSUPPORTED,
                 "program: this module's 32-bit pointers reach %d buffers, each under %d MiB",
                 (1 << (32 - MIR_SHORT_OFFSET_BITS)) - MIR_FIRST_BINDING, 1 << (MIR_SHORT_OFFSET_BITS - 20));
}

Regions gather_regions(Context *context, const MirInterface *interface, const Launch *launch) {
    if (launch->push_constants.size < interface->push_size)
        fail(context, SPRY_INVALID_OPTION, "push constants: they need %u bytes, and were given %zu",
             interface->push_size, launch->push_constants.size);
    Regions regions = {NEW_ARRAY(context, Span, MIR_FIRST_BINDING), MIR_FIRST_BINDING, MIR_FIRST_BINDING};
    const Span arguments =
        padded_copy(context, launch->push_constants.bytes, interface->push_size, interface->arguments_size);
    regions.items[MIR_REGION_ARGUMENTS] = arguments;
    regions.items[MIR_REGION_TABLES] =
        padded_copy(context, interface->tables.items, interface->tables.count, interface->tables.count);
    regions.items[MIR_REGION_SHARED].size = interface->shared_size;
    for (uint32_t index = 0; index < interface->bindings.count; index++) {
        const MirBinding *const binding = &interface->bindings.items[index];
        const Span memory = find_bound_memory(context, binding, launch);
        add_region(context, &regions, memory);
        if (binding->size_offset != UINT32_MAX)
            memcpy((uint8_t *)arguments.bytes + binding->size_offset, &(uint32_t){(uint32_t)memory.size},
                   sizeof(uint32_t));
    }
    for (uint32_t index = 0; index < interface->arguments.count; index++) {
        check_argument(context, index, &interface->arguments.items[index], launch->arguments[index]);
        pass_argument(context, &regions, &interface->arguments.items[index], launch->arguments[index].memory);
    }
    add_mappings(context, &regions, launch);
    if (interface->has_short_pointers)
        check_short_pointers(context, regions);
    return regions;
}
