/* Questions about types, and the few types that passes create. */
#ifndef SPRY_IR_TYPE_H
#define SPRY_IR_TYPE_H

#include "ir/constant.h"

/* A vector of over MOST_LANES has no shape, and is not computed with. */
enum { MOST_VECTOR_LANES = 1 << 16 };

static inline bool is_vector(const Instruction *type) {
    return type->opcode == OpTypeVector;
}
static inline bool is_pointer(const Instruction *type) {
    return type->opcode == OpTypePointer || type->opcode == OpTypeUntypedPointerKHR;
}
static inline bool is_plain(const Instruction *type) {
    return type->flags & FLAG_PLAIN;
}
static inline bool has_shape(const Instruction *type) {
    return type->flags & FLAG_SHAPED;
}

/* A vector's lane type and count. Any other type is its own single lane. */
static inline Instruction *lane_type(Instruction *type) {
    return is_vector(type) ? value_at(type, 0) : type;
}
static inline uint32_t lane_count(const Instruction *type) {
    return is_vector(type) ? literal_at(type, 1) : 1;
}

/* The parts of a pointer type. An untyped pointer has a storage class alone. */
static inline uint32_t storage_class(const Instruction *pointer_type) {
    return literal_at(pointer_type, 0);
}

static inline bool is_buffer_reference(const Instruction *type) {
    return is_pointer(type) && storage_class(type) == StorageClassPhysicalStorageBuffer;
}

/* Whether a variable of this class connects one stage to another. */
static inline bool links_stages(uint32_t storage) {
    switch (storage) {
    case StorageClassPrivate:
    case StorageClassWorkgroup:
    case StorageClassUniform:
    case StorageClassUniformConstant:
    case StorageClassStorageBuffer:
    case StorageClassPushConstant: return false;
    default: return true;
    }
}

static inline Instruction *pointee(const Instruction *pointer_type) {
    return value_at(pointer_type, 1);
}

/* The number of members of a vector, matrix, struct or array; 0 for other types and unknown lengths. */
static inline uint32_t member_count(const Instruction *type) {
    if (type->opcode == OpTypeVector || type->opcode == OpTypeMatrix)
        return literal_at(type, 1);
    if (type->opcode != OpTypeArray)
        return type->opcode == OpTypeStruct ? type->count : 0;
    uint32_t length;
    return constant_index(value_at(type, 1), &length) ? length : 0;
}

/* Whether a type is a struct or an array whose members can be listed. */
static inline bool is_aggregate(const Instruction *type) {
    return (type->opcode == OpTypeStruct || type->opcode == OpTypeArray) && member_count(type);
}

/* How many scalars, vectors and matrices a type holds; something over `most` if that is more. A type with
 * over MOST_LEAVES is never taken apart. */
enum { MOST_LEAVES = 256 };
uint32_t count_leaves(const Instruction *type, uint32_t most);

/* The type of member `index`, or NULL if `type` has no such member. An unknown length admits any index. */
Instruction *member_type(const Instruction *type, uint32_t index);

/* The shape of a scalar, vector or matrix that may be computed with. False for other types. */
bool shape_of(const Instruction *type, Shape *shape);

/* The flags that a type earns from its opcode and operands: FLAG_PLAIN, FLAG_SHAPED and FLAG_VOLATILE. */
uint32_t type_flags(const Module *module, const Instruction *type);

/* The module's own such type, created if need be. A vector of one lane is that lane's type. */
Instruction *bool_type(Module *module);
Instruction *unsigned_type(Module *module);

Instruction *number_type(Module *module, const Instruction *like, uint32_t width);
Instruction *vector_type(Module *module, Instruction *lane, uint32_t count);

/* Lets the functions below find the types that the module has. Call it first. */
void index_types(Module *module);

/* The module's own such type, which is no struct, created if need be. */
Instruction *make_type(Module *module, uint32_t opcode, Operand *operands, uint32_t count);
Instruction *pointer_type(Module *module, uint32_t storage, const Instruction *target);

#endif
