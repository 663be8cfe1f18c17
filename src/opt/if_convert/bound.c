/* What is known to be bound. A descriptor may be absent, and a buffer shorter than its block, so a read
 * through one may run ahead of its branch only if an earlier read, on every path, went at least as far. */
#include "opt/if_convert/if_convert.h"

#include "ir/path.h"

enum { MOST_SEARCHED_READS = 256 };

static bool find_constant_path(Instruction *pointer, Path *path) {
    return has_constant_address(pointer) && find_path(pointer, path);
}

static bool is_later_member(const Instruction *type, uint32_t member, uint32_t other) {
    const uint32_t *const offset = find_member_decoration(type, member, DecorationOffset);
    const uint32_t *const other_offset = find_member_decoration(type, other, DecorationOffset);
    return offset && other_offset && *offset > *other_offset;
}

/* Members and elements do not overlap, but the columns of a matrix may be interleaved. */
static bool reaches_as_far(const Path *earlier, const Path *wanted) {
    const uint32_t descriptor_indices = descriptor_dimensions(wanted->root);
    const Instruction *type = pointee(wanted->root->type);
    for (uint32_t step = 0; step < earlier->length; step++) {
        if (step == wanted->length)
            return false;
        const uint32_t index = as_literal(earlier->steps[step]), other = as_literal(wanted->steps[step]);
        if (index == other) {
            type = member_type(type, index);
            continue;
        }
        if (step < descriptor_indices || type->opcode == OpTypeMatrix)
            return false;
        return type->opcode == OpTypeStruct ? is_later_member(type, index, other) : index > other;
    }
    return true;
}

static bool was_read(const Converter *converter, Instruction *pointer) {
    Path wanted;
    Path earlier;
    if (!find_constant_path(pointer, &wanted))
        return false;
    const Instructions reads = converter->reads;
    for (uint32_t back = 1; back <= reads.count && back <= MOST_SEARCHED_READS; back++) {
        Instruction *const read = reads.items[reads.count - back];
        if (pointer_root(read) == wanted.root && find_constant_path(read, &earlier) &&
            reaches_as_far(&earlier, &wanted))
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
