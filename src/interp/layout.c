/* How types lie in cells and in memory: by their decorations where they have them, and else as in OpenCL C.
 */
#include "interp/machine.h"
#include "ir/type.h"

static const uint64_t LARGEST_TYPE = UINT32_MAX; /* in bytes, and in scalars */

static uint64_t round_up(uint64_t size, uint64_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static void lay_out_scalar(Type *type, uint32_t width) {
    type->is_scalar = true;
    type->width = width;
    type->cell_count = 1;
    type->size = type->alignment = (width + 7) / 8;
}

static void lay_out_number(const Machine *machine, Type *type) {
    const uint32_t width = literal_at(type->definition, 0);
    const bool is_float = type->definition->opcode == OpTypeFloat;
    type->is_encoded = is_float && type->definition->count > 1;
    type->is_float = is_float && !type->is_encoded;
    const bool is_usual = width == 16 || width == 32 || width == 64 || (width == 8 && !is_float);
    if (type->is_encoded ? !machine->world || !width || width > 64 : !is_usual)
        stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support this %u-bit %s", width,
             grammar_opcode_name(type->definition->opcode));
    lay_out_scalar(type, width);
}

static uint64_t count_at(Machine *machine, const Instruction *definition, uint32_t index) {
    require(machine, index < definition->count);
    const uint64_t count = is_value(definition->operands[index])
                               ? prepare_global(machine, value_at(definition, index)).cells->bits
                               : literal_at(definition, index);
    if (!count || count > LARGEST_TYPE)
        stop(machine, SPRY_UNSUPPORTED, "a type has %llu elements", (unsigned long long)count);
    return count;
}

static void share_out_matrix(Machine *machine, Type *type) {
    enum { SCOPE = 1, ROWS, COLUMNS };
    const uint32_t all = machine->invocation_count, subgroup = machine->launch->subgroup_size;
    require(machine, all);
    type->holders =
        count_at(machine, type->definition, SCOPE) == ScopeWorkgroup || all < subgroup ? all : subgroup;
    type->rows = (uint32_t)count_at(machine, type->definition, ROWS);
    type->columns = (uint32_t)count_at(machine, type->definition, COLUMNS);
    type->member_count = ((uint64_t)type->rows * type->columns - 1) / type->holders + 1;
    if (type->member_count > LARGEST_TYPE)
        stop(machine, SPRY_UNSUPPORTED, "a type takes 4 GiB or more");
}

static bool is_cooperative(const Instruction *type) {
    return type->opcode == OpTypeCooperativeMatrixKHR || type->opcode == OpTypeCooperativeMatrixNV;
}

static void lay_out_sequence(Machine *machine, Type *type) {
    const Instruction *const definition = type->definition;
    const Type *const element = type->element = type_of(machine, value_at(definition, 0));
    if (is_cooperative(definition))
        share_out_matrix(machine, type);
    else if (definition->opcode != OpTypeRuntimeArray)
        type->member_count = count_at(machine, definition, 1);
    const uint32_t *const stride = find_decoration(definition, DecorationArrayStride);
    type->stride = stride ? *stride : element->size;
    type->cell_count = type->member_count * element->cell_count;
    type->size = type->member_count * type->stride;
    type->alignment = element->alignment;
    if (definition->opcode == OpTypeArray || definition->opcode == OpTypeRuntimeArray)
        return;
    type->width = element->width;
    type->is_float = element->is_float;
    type->is_encoded = element->is_encoded;
    if (element->is_scalar && machine->module->features.kernel)
        type->size = type->alignment = element->size * (type->member_count == 3 ? 4 : type->member_count);
}

const uint32_t *member_decoration(const Instruction *definition, uint32_t member, uint32_t decoration,
                                  uint32_t count) {
    for (const Annotation *entry = definition->annotations; entry; entry = entry->next)
        if (entry->opcode == OpMemberDecorate && entry->count >= 2 + count && entry->operands[0] == member &&
            entry->operands[1] == decoration)
            return entry->operands + 2;
    return NULL;
}

static void lay_out_struct(Machine *machine, Type *type) {
    const Instruction *const definition = type->definition;
    const bool is_packed = find_decoration(definition, DecorationCPacked);
    type->member_count = definition->count;
    type->members = NEW_ARRAY(machine->context, Member, definition->count);
    for (uint32_t index = 0; index < definition->count; index++) {
        Member *const member = &type->members[index];
        member->type = type_of(machine, value_at(definition, index));
        member->first_cell = type->cell_count;
        type->cell_count += member->type->cell_count;

        const uint32_t *const offset = member_decoration(definition, index, DecorationOffset, 1);
        const uint32_t *const stride = member_decoration(definition, index, DecorationMatrixStride, 1);
        const uint64_t alignment = is_packed ? 1 : member->type->alignment;
        member->offset = offset ? *offset : round_up(type->size, alignment);
        if (stride)
            member->layout =
                (MatrixLayout){*stride, !!member_decoration(definition, index, DecorationRowMajor, 0)};
        const uint64_t end =
            member->offset + (offset ? extent_of(member->type, member->layout) : member->type->size);
        type->size = end > type->size ? end : type->size;
        type->alignment = alignment > type->alignment ? alignment : type->alignment;
    }
    type->size = round_up(type->size, type->alignment);
}

const Type *type_of(Machine *machine, const Instruction *definition) {
    Slot *const slot = slot_of(machine, definition);
    if (slot->type)
        return slot->type;
    descend(machine);
    Type *const type = NEW(machine->context, Type);
    *type = (Type){.definition = definition, .alignment = 1};
    switch (definition->opcode) {
    case OpTypeVoid: break;
    case OpTypeBool: lay_out_scalar(type, 1); break;
    case OpTypeUntypedPointerKHR:
    case OpTypePointer: lay_out_scalar(type, machine->pointer_width); break;
    case OpTypeInt:
    case OpTypeFloat: lay_out_number(machine, type); break;
    case OpTypeVector:
    case OpTypeVectorIdEXT:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray: lay_out_sequence(machine, type); break;
    case OpTypeStruct: lay_out_struct(machine, type); break;
    default:
        if (!machine->world)
            stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support %s",
                 grammar_opcode_name(definition->opcode));
        type->is_opaque = !is_cooperative(definition);
        if (type->is_opaque)
            lay_out_scalar(type, 64);
        else
            lay_out_sequence(machine, type);
    }
    if (type->size > LARGEST_TYPE || type->cell_count > LARGEST_TYPE)
        stop(machine, SPRY_UNSUPPORTED, "a type takes 4 GiB or more");
    machine->depth--;
    return slot->type = type;
}

const Type *target_of(Machine *machine, const Type *pointer) {
    if (pointer->definition->opcode == OpTypeUntypedPointerKHR)
        stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support an untyped pointer here");
    require(machine, pointer->definition->opcode == OpTypePointer);
    return type_of(machine, pointee(pointer->definition));
}

const Instruction *held_type(const Instruction *variable) {
    enum { DATA_TYPE = 1 };
    if (variable->type->opcode == OpTypePointer)
        return pointee(variable->type);
    return variable->count > DATA_TYPE ? value_at(variable, DATA_TYPE) : NULL;
}

Member member_of(const Type *type, uint64_t index, MatrixLayout layout) {
    if (type->members)
        return type->members[index];
    uint64_t stride = type->stride;
    if (type->definition->opcode == OpTypeMatrix && layout.stride)
        stride = layout.row_major ? type->width / 8 : layout.stride;
    else if (type->element->is_scalar && layout.row_major)
        stride = layout.stride;
    return (Member){type->element, index * type->element->cell_count, index * stride, layout};
}

uint64_t extent_of(const Type *type, MatrixLayout layout) {
    uint64_t extent = type->is_scalar ? type->size : 0;
    const uint64_t first = type->members || !type->member_count ? 0 : type->member_count - 1;
    for (uint64_t index = first; type->cell_count && index < type->member_count; index++) {
        const Member member = member_of(type, index, layout);
        const uint64_t size = extent_of(member.type, member.layout);
        if (size && member.offset + size > extent)
            extent = member.offset + size;
    }
    return extent;
}
