#include "ir/type.h"

Instruction *member_type(const Instruction *type, uint32_t index) {
    switch (type->opcode) {
    case OpTypeStruct: return index < type->count ? value_at(type, index) : NULL;
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeArray: {
        const uint32_t count = member_count(type);
        return !count || index < count ? value_at(type, 0) : NULL;
    }
    case OpTypeRuntimeArray:
    case OpTypeVectorIdEXT:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
    case OpTypeNodePayloadArrayAMDX: return value_at(type, 0);
    default: return NULL;
    }
}

uint32_t count_leaves(const Instruction *type, uint32_t most) {
    if (!is_aggregate(type))
        return 1;
    if (type->opcode == OpTypeArray) {
        const uint32_t length = member_count(type);
        return !length || length > most ? most + 1 : length * count_leaves(value_at(type, 0), most / length);
    }
    uint32_t count = 0;
    for (uint32_t index = 0; index < type->count && count <= most; index++)
        count += count_leaves(value_at(type, index), most - count);
    return count;
}

static bool earns_shape(const Instruction *type) {
    const uint32_t width = type->count ? literal_at(type, 0) : 0;
    switch (type->opcode) {
    case OpTypeBool: return true;
    case OpTypeInt: return width == 8 || width == 16 || width == 32 || width == 64;
    /* A second operand makes a float one of the encodings that are not IEEE 754. */
    case OpTypeFloat: return type->count == 1 && (width == 16 || width == 32 || width == 64);
    case OpTypeVector: return has_shape(value_at(type, 0)) && lane_count(type) <= MOST_LANES;
    case OpTypeMatrix:
        return has_shape(value_at(type, 0)) &&
               member_count(type) * lane_count(value_at(type, 0)) <= MOST_LANES;
    default: return false;
    }
}

bool shape_of(const Instruction *type, Shape *shape) {
    if (!has_shape(type))
        return false;
    *shape = (Shape){SCALAR_BOOL, 1, 1, 1};
    if (type->opcode == OpTypeMatrix) {
        shape->columns = (uint8_t)literal_at(type, 1);
        type = value_at(type, 0);
    }
    if (type->opcode == OpTypeVector) {
        shape->rows = (uint8_t)literal_at(type, 1);
        type = value_at(type, 0);
    }
    if (type->opcode != OpTypeBool) {
        shape->kind = type->opcode == OpTypeInt ? SCALAR_INTEGER : SCALAR_FLOAT;
        shape->width = (uint8_t)literal_at(type, 0);
    }
    return true;
}

static bool earns_plain(const Features *features, const Instruction *type) {
    switch (type->opcode) {
    case OpTypeBool:
    case OpTypeTensorLayoutNV:
    case OpTypeTensorViewNV: return true;
    case OpTypeInt:
        return (literal_at(type, 0) != 8 || features->int8) && (literal_at(type, 0) != 16 || features->int16);
    case OpTypeFloat: return literal_at(type, 0) != 16 || type->count > 1 || features->float16;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR:
        return features->physical_addressing || storage_class(type) == StorageClassPhysicalStorageBuffer;
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeVectorIdEXT:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV: return is_plain(value_at(type, 0));
    case OpTypeStruct:
        for (uint32_t index = 0; index < type->count; index++)
            if (!is_plain(value_at(type, index)))
                return false;
        return true;
    default: return false;
    }
}

uint32_t type_flags(const Module *module, const Instruction *type) {
    uint32_t flags = 0;
    if (earns_plain(&module->features, type))
        flags = FLAG_PLAIN | (earns_shape(type) ? FLAG_SHAPED : 0);
    FOR_EACH_VALUE_OPERAND (index, type)
        flags |= value_at(type, index)->flags & FLAG_VOLATILE;
    return flags;
}

Instruction *make_type(Module *module, uint32_t opcode, Operand *operands, uint32_t count) {
    Instruction draft = {.opcode = (uint16_t)opcode, .count = (uint16_t)count, .operands = operands};
    draft.flags = (uint16_t)type_flags(module, &draft);
    return intern_global(module, &draft);
}

void index_types(Module *module) {
    for (uint32_t index = 0; index < module->globals.count; index++) {
        Instruction *const type = module->globals.items[index];
        if (is_type_opcode(type->opcode) && type->opcode != OpTypeStruct)
            value_table_enter(module->context, &module->unique, type, 0);
    }
}

Instruction *pointer_type(Module *module, uint32_t storage, const Instruction *target) {
    return make_type(module, OpTypePointer, (Operand[]){literal_operand(storage), value_operand(target)}, 2);
}

Instruction *bool_type(Module *module) {
    return make_type(module, OpTypeBool, NULL, 0);
}

Instruction *unsigned_type(Module *module) {
    return make_type(module, OpTypeInt, (Operand[]){literal_operand(32), literal_operand(0)}, 2);
}

Instruction *number_type(Module *module, const Instruction *like, uint32_t width) {
    Operand operands[] = {literal_operand(width), like->operands[like->count - 1]};
    return make_type(module, like->opcode, operands, like->opcode == OpTypeInt ? 2 : 1);
}

Instruction *vector_type(Module *module, Instruction *lane, uint32_t count) {
    if (count == 1)
        return lane;
    return make_type(module, OpTypeVector, (Operand[]){value_operand(lane), literal_operand(count)}, 2);
}
