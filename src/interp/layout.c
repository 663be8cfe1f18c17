/* How types lie in cells, and which of them the interpreter takes. */
#include "interp/machine.h"
#include "ir/descriptor.h"

static const uint64_t LARGEST_TYPE = UINT32_MAX; /* in bytes, and in scalars */

static void lay_out_scalar(Type *type, uint32_t width) {
    type->is_scalar = true;
    type->width = width;
    type->cell_count = 1;
    type->memory = scalar_layout((width + 7) / 8);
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
    const uint32_t all = machine->invocation_count, subgroup = machine->code->subgroup_size;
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
    type->cell_count = type->member_count * element->cell_count;
    type->memory = sequence_layout(machine->module, definition, &element->memory, type->member_count);
    if (definition->opcode == OpTypeArray || definition->opcode == OpTypeRuntimeArray)
        return;
    type->width = element->width;
    type->is_float = element->is_float;
    type->is_encoded = element->is_encoded;
}

static void lay_out_struct(Machine *machine, Type *type) {
    const Instruction *const definition = type->definition;
    Placement *const places = NEW_ARRAY(machine->context, Placement, definition->count);
    type->member_count = definition->count;
    type->members = NEW_ARRAY(machine->context, Member, definition->count);
    for (uint32_t index = 0; index < definition->count; index++) {
        const Type *const member = type_of(machine, value_at(definition, index));
        type->members[index] = (Member){member, type->cell_count};
        type->cell_count += member->cell_count;
        places[index].layout = &member->memory;
    }
    type->memory = struct_layout(definition, places);
}

const Type *type_of(Machine *machine, const Instruction *definition) {
    Slot *const slot = slot_of(machine, definition);
    if (slot->type)
        return slot->type;
    descend(machine);
    Type *const type = NEW(machine->context, Type);
    *type = (Type){.definition = definition, .memory = scalar_layout(0)};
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
    case OpTypeCooperativeMatrixKHR:
    case OpTypeRuntimeArray: lay_out_sequence(machine, type); break;
    case OpTypeStruct: lay_out_struct(machine, type); break;
    default:
        if (!machine->world && (!is_image_or_sampler(definition) || machine->module->features.kernel))
            stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support %s",
                 grammar_opcode_name(definition->opcode));
        type->is_opaque = !is_cooperative(definition);
        if (type->is_opaque)
            lay_out_scalar(type, 64);
        else
            lay_out_sequence(machine, type);
    }
    if (type->memory.size > LARGEST_TYPE || type->memory.extent > LARGEST_TYPE ||
        type->cell_count > LARGEST_TYPE)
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
