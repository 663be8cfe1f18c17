/* Writing a SPIR-V module: its sections, and types and constants that are declared at their first use. */
#ifndef SOAK_MODULE_H
#define SOAK_MODULE_H

#include "spirv/generated/enums.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Two arguments: these words, and how many they are. */
#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

enum { VERSION_1_0 = 0x10000, VERSION_1_3 = 0x10300, VERSION_1_4 = 0x10400, VERSION_1_6 = 0x10600 };
enum { MOST_MEMBERS = 4, MOST_TYPES = 256 };

typedef uint32_t Id;

typedef struct {
    uint32_t *items;
    uint32_t count, capacity;
} Words;

typedef enum { BOOLEAN, INTEGER, FLOAT, VECTOR, MATRIX, ARRAY, STRUCT } TypeKind;

/* Equal types have one address. */
typedef struct Type {
    TypeKind kind;
    uint32_t width; /* of a number */
    bool is_signed;
    uint32_t count;                           /* of members; 0 in a scalar */
    const struct Type *members[MOST_MEMBERS]; /* only a struct uses more than the first */
} Type;

typedef struct {
    uint32_t version;
    Id bound, glsl;
    Words capabilities, annotations, globals, functions;
    Words interface;    /* the variables that the entry point lists */
    Words declarations; /* where in `globals` those start that may be shared */
    Type types[MOST_TYPES];
    Id type_ids[MOST_TYPES];
    uint32_t type_count;
} Module;

void append(Words *words, const uint32_t *items, size_t count);
void append_instruction(Words *words, uint32_t opcode, const uint32_t *operands, size_t count);

#define DECORATE(module, ...) append_instruction(&(module)->annotations, OpDecorate, WORDS(__VA_ARGS__))
#define DECORATE_MEMBER(module, ...) \
    append_instruction(&(module)->annotations, OpMemberDecorate, WORDS(__VA_ARGS__))

static inline Id new_id(Module *module) {
    return module->bound++;
}

void require_capability(Module *module, uint32_t capability);

/* A type, or with `type` a constant. The first shares equal ones; the second is for what gets decorated. */
Id declare(Module *module, uint32_t opcode, Id type, const uint32_t *operands, size_t count);
Id declare_distinct(Module *module, uint32_t opcode, Id type, const uint32_t *operands, size_t count);

/* `initializer` may be 0. */
Id declare_variable(Module *module, uint32_t storage, Id type, Id initializer);

const Type *intern_type(Module *module, Type type);
const Type *scalar_type(Module *module, TypeKind kind, uint32_t width, bool is_signed);

/* A vector, matrix or array. A vector of one is its scalar. */
const Type *sequence_type(Module *module, TypeKind kind, const Type *element, uint32_t count);

Id type_id(Module *module, const Type *type);
Id pointer_id(Module *module, uint32_t storage, Id pointee);

static inline const Type *member_type(const Type *type, uint32_t index) {
    return type->members[type->kind == STRUCT ? index : 0];
}

/* These two take a scalar or a vector. */
static inline const Type *lane_type(const Type *type) {
    return type->kind == VECTOR ? type->members[0] : type;
}

static inline uint32_t lane_count(const Type *type) {
    return type->kind == VECTOR ? type->count : 1;
}

/* Scalars, or vectors with equal lanes. An integer is truncated; a float must be exact in its type. */
Id integer_constant(Module *module, const Type *type, uint64_t value);
Id float_constant(Module *module, const Type *type, float value);

/* Puts the sections together in `binary`, and frees them. */
void finish_module(Module *module, Id entry_point, const uint32_t local_size[2], Words *binary);

#endif
