/* What is known to be bound. A descriptor may be absent, and a buffer shorter than its block, so a read
 * through one may run ahead of its branch only if an earlier read, on every path, went at least as far. */
#include "opt/if_convert/if_convert.h"

enum { MOST_STEPS = 12, MOST_SEARCHED_READS = 256 };

/* The constant indices that lead from a variable to a pointer. */
typedef struct {
    const Instruction *variable;
    uint32_t indices[MOST_STEPS];
    uint32_t length;
} Route;

static bool find_route(const Instruction *pointer, Route *route) {
    if (!is_access_chain(pointer)) {
        route->variable = pointer;
        route->length = 0;
        return pointer->opcode == OpVariable;
    }
    if (!find_route(value_at(pointer, 0), route))
        return false;
    for (uint32_t position = 1; position < pointer->count; position++)
        if (route->length == MOST_STEPS ||
            !constant_index(value_at(pointer, position), &route->indices[route->length++]))
            return false;
    return true;
}

static bool is_later_member(const Instruction *type, uint32_t member, uint32_t other) {
    const uint32_t *const offset = find_member_decoration(type, member, DecorationOffset);
    const uint32_t *const other_offset = find_member_decoration(type, other, DecorationOffset);
    return offset && other_offset && *offset > *other_offset;
}

/* Members and elements do not overlap, but the columns of a matrix may be interleaved. */
static bool reaches_as_far(const Route *earlier, const Route *wanted) {
    const uint32_t descriptor_indices = descriptor_dimensions(wanted->variable);
    const Instruction *type = pointee(wanted->variable->type);
    for (uint32_t step = 0; step < earlier->length; step++) {
        if (step == wanted->length)
            return false;
        const uint32_t index = earlier->indices[step];
        if (index == wanted->indices[step]) {
            type = member_type(type, index);
            continue;
        }
        if (step < descriptor_indices || type->opcode == OpTypeMatrix)
            return false;
        return type->opcode == OpTypeStruct ? is_later_member(type, index, wanted->indices[step])
                                            : index > wanted->indices[step];
    }
    return true;
}

static bool was_read(const Converter *converter, Instruction *pointer) {
    Route wanted;
    Route earlier;
    if (!has_constant_address(pointer) || !find_route(pointer, &wanted))
        return false;
    const Instructions reads = converter->reads;
    for (uint32_t back = 1; back <= reads.count && back <= MOST_SEARCHED_READS; back++) {
        Instruction *const read = reads.items[reads.count - back];
        if (pointer_root(read) == wanted.variable && has_constant_address(read) &&
            find_route(read, &earlier) && reaches_as_far(&earlier, &wanted))
            return true;
    }
    return false;
}

static bool is_loaded_handle(const Instruction *handle) {
    return handle->opcode == OpLoad && is_behind_descriptor(value_at(handle, 0));
}

static void note_handle(Converter *converter, const Instruction *handle) {
    if (is_loaded_handle(handle))
        PUSH(converter->optimizer->scratch, converter->reads, value_at(handle, 0));
}

void note_read(Converter *converter, const Instruction *instruction) {
    if (instruction->opcode == OpLoad) {
        /* Loading a handle reads nothing yet. */
        if (is_behind_descriptor(value_at(instruction, 0)) &&
            storage_class(value_at(instruction, 0)->type) != StorageClassUniformConstant)
            PUSH(converter->optimizer->scratch, converter->reads, value_at(instruction, 0));
        return;
    }
    Instruction *const handle = value_at(instruction, 0);
    if (handle->opcode != OpSampledImage) {
        note_handle(converter, resolve(handle));
        return;
    }
    note_handle(converter, resolve(value_at(handle, 0)));
    note_handle(converter, resolve(value_at(handle, 1)));
}

static bool was_sampled(const Converter *converter, const Instruction *handle) {
    return is_loaded_handle(handle) && was_read(converter, value_at(handle, 0));
}

bool is_known_bound(const Converter *converter, const Instruction *read) {
    Instruction *const source = value_at(read, 0);
    if (read->opcode == OpLoad)
        return was_read(converter, source);
    if (source->opcode != OpSampledImage)
        return was_sampled(converter, source);
    return was_sampled(converter, value_at(source, 0)) && was_sampled(converter, value_at(source, 1));
}
