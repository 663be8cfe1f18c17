/* Writing a SPIR-V module. */
#include "generator/module.h"

#include <stdlib.h>
#include <string.h>

enum { MAGIC_NUMBER = 0x07230203 };

void append(Words *words, const uint32_t *items, size_t count) {
    if (!count)
        return;
    if (words->count + count > words->capacity) {
        words->capacity = 2 * (words->count + count) + 256;
        words->items = realloc(words->items, words->capacity * sizeof *items);
        if (!words->items)
            abort();
    }
    memcpy(words->items + words->count, items, count * sizeof *items);
    words->count += count;
}

void append_instruction(Words *words, uint32_t opcode, const uint32_t *operands, size_t count) {
    append(words, WORDS((count + 1) << 16 | opcode));
    append(words, operands, count);
}

static void append_string(Words *words, const char *string) {
    const size_t length = strlen(string);
    for (size_t start = 0; start <= length; start += 4) {
        uint32_t word = 0;
        for (size_t index = start; index < start + 4 && index < length; index++)
            word |= (uint32_t)string[index] << 8 * (index - start);
        append(words, &word, 1);
    }
}

void require_capability(Module *module, uint32_t capability) {
    for (uint32_t index = 0; index < module->capabilities.count; index++)
        if (module->capabilities.items[index] == capability)
            return;
    append(&module->capabilities, &capability, 1);
}

Id declare_distinct(Module *module, uint32_t opcode, Id type, const uint32_t *operands, size_t count) {
    const Id id = new_id(module);
    append(&module->globals, WORDS((count + (type ? 3 : 2)) << 16 | opcode));
    append(&module->globals, &type, type != 0);
    append(&module->globals, &id, 1);
    append(&module->globals, operands, count);
    return id;
}

Id declare(Module *module, uint32_t opcode, Id type, const uint32_t *operands, size_t count) {
    const uint32_t first = type ? 3 : 2;
    for (uint32_t index = 0; index < module->declarations.count; index++) {
        const uint32_t *const known = module->globals.items + module->declarations.items[index];
        if (known[0] == ((count + first) << 16 | opcode) && (!type || known[1] == type) &&
            (!count || memcmp(known + first, operands, count * sizeof *operands) == 0))
            return known[first - 1];
    }
    append(&module->declarations, WORDS(module->globals.count));
    return declare_distinct(module, opcode, type, operands, count);
}

Id declare_variable(Module *module, uint32_t storage, Id type, Id initializer) {
    const uint32_t operands[] = {storage, initializer};
    const Id id = declare_distinct(module, OpVariable, pointer_id(module, storage, type), operands,
                                   initializer ? 2 : 1);
    if (storage == StorageClassInput || module->version >= VERSION_1_4)
        append(&module->interface, &id, 1);
    return id;
}

static bool are_equal(const Type *left, const Type *right) {
    return left->kind == right->kind && left->width == right->width && left->is_signed == right->is_signed &&
           left->count == right->count && memcmp(left->members, right->members, sizeof left->members) == 0;
}

const Type *intern_type(Module *module, Type type) {
    for (uint32_t index = 0; index < module->type_count; index++)
        if (are_equal(&module->types[index], &type))
            return &module->types[index];
    if (module->type_count == MOST_TYPES)
        abort();
    module->types[module->type_count] = type;
    return &module->types[module->type_count++];
}

const Type *scalar_type(Module *module, TypeKind kind, uint32_t width, bool is_signed) {
    return intern_type(module, (Type){kind, width, .is_signed = is_signed});
}

const Type *sequence_type(Module *module, TypeKind kind, const Type *element, uint32_t count) {
    if (kind == VECTOR && count == 1)
        return element;
    return intern_type(module, (Type){kind, .count = count, .members = {element}});
}

static Id declare_type(Module *module, const Type *type) {
    Id members[MOST_MEMBERS] = {0};
    for (uint32_t index = 0; index < MOST_MEMBERS && type->members[index]; index++)
        members[index] = type_id(module, type->members[index]);
    switch (type->kind) {
    case BOOLEAN: return declare(module, OpTypeBool, 0, NULL, 0);
    case INTEGER:
        if (type->width != 32)
            require_capability(module, type->width == 8    ? CapabilityInt8
                                       : type->width == 16 ? CapabilityInt16
                                                           : CapabilityInt64);
        return declare(module, OpTypeInt, 0, WORDS(type->width, type->is_signed));
    case FLOAT:
        if (type->width != 32)
            require_capability(module, type->width == 16 ? CapabilityFloat16 : CapabilityFloat64);
        return declare(module, OpTypeFloat, 0, WORDS(type->width));
    case VECTOR: return declare(module, OpTypeVector, 0, WORDS(members[0], type->count));
    case MATRIX: return declare(module, OpTypeMatrix, 0, WORDS(members[0], type->count));
    case ARRAY: {
        const Id length = integer_constant(module, scalar_type(module, INTEGER, 32, false), type->count);
        return declare(module, OpTypeArray, 0, WORDS(members[0], length));
    }
    default: return declare(module, OpTypeStruct, 0, members, type->count);
    }
}

Id type_id(Module *module, const Type *type) {
    Id *const id = &module->type_ids[type - module->types];
    if (!*id)
        *id = declare_type(module, type);
    return *id;
}

Id pointer_id(Module *module, uint32_t storage, Id pointee) {
    return declare(module, OpTypePointer, 0, WORDS(storage, pointee));
}

Id integer_constant(Module *module, const Type *type, uint64_t value) {
    const Id id = type_id(module, type);
    if (type->kind == VECTOR) {
        const Id lane = integer_constant(module, lane_type(type), value);
        return declare(module, OpConstantComposite, id, (const Id[]){lane, lane, lane, lane}, type->count);
    }
    if (type->kind == BOOLEAN)
        return declare(module, value & 1 ? OpConstantTrue : OpConstantFalse, id, NULL, 0);
    const uint32_t spare = 64 - type->width;
    value = type->is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
    return declare(module, OpConstant, id, (const uint32_t[]){value, value >> 32}, spare ? 1 : 2);
}

Id float_constant(Module *module, const Type *type, float value) {
    const union {
        float number;
        uint32_t bits;
    } single = {value};
    const union {
        double number;
        uint64_t bits;
    } wide = {value};
    const uint32_t magnitude = value == 0 ? 0 : ((single.bits & INT32_MAX) >> 13) - ((127 - 15) << 10);
    const uint32_t half = single.bits >> 31 << 15 | magnitude;
    const uint32_t width = lane_type(type)->width;
    return integer_constant(module, type, width == 16 ? half : width == 32 ? single.bits : wide.bits);
}

/* Appends an instruction that has a string between two lists of words. */
static void append_named(Words *binary, uint32_t opcode, const uint32_t *before, size_t count,
                         const char *name, const Words *after) {
    const uint32_t start = binary->count;
    append_instruction(binary, opcode, before, count);
    append_string(binary, name);
    if (after)
        append(binary, after->items, after->count);
    binary->items[start] = (binary->count - start) << 16 | opcode;
}

void finish_module(Module *module, Id entry_point, const uint32_t local_size[2], Words *binary) {
    binary->count = 0;
    append(binary, WORDS(MAGIC_NUMBER, module->version, 0, module->bound, 0));
    const Words *const capabilities = &module->capabilities;
    for (uint32_t index = 0; index < capabilities->count; index++)
        append_instruction(binary, OpCapability, WORDS(capabilities->items[index]));
    for (uint32_t index = 0; index < capabilities->count; index++)
        if (capabilities->items[index] == CapabilityStorageBuffer8BitAccess)
            append_named(binary, OpExtension, NULL, 0, "SPV_KHR_8bit_storage", NULL);
        else if (capabilities->items[index] == CapabilityShaderNonUniform)
            append_named(binary, OpExtension, NULL, 0, "SPV_EXT_descriptor_indexing", NULL);
        else if (capabilities->items[index] == CapabilityDotProduct)
            append_named(binary, OpExtension, NULL, 0, "SPV_KHR_integer_dot_product", NULL);
    if (module->glsl)
        append_named(binary, OpExtInstImport, WORDS(module->glsl), "GLSL.std.450", NULL);
    append_instruction(binary, OpMemoryModel, WORDS(AddressingModelLogical, MemoryModelGLSL450));
    append_named(binary, OpEntryPoint, WORDS(ExecutionModelGLCompute, entry_point), "main",
                 &module->interface);
    append_instruction(binary, OpExecutionMode,
                       WORDS(entry_point, ExecutionModeLocalSize, local_size[0], local_size[1], 1));
    Words *const sections[] = {&module->annotations, &module->globals, &module->functions};
    for (size_t index = 0; index < COUNT_OF(sections); index++) {
        append(binary, sections[index]->items, sections[index]->count);
        free(sections[index]->items);
    }
    free(module->capabilities.items);
    free(module->interface.items);
    free(module->declarations.items);
}
