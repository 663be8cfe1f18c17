/* In a shader, SPIR-V (2.18.2) lets two declarations share memory only if both are Aliased. GLSL lets any two
 * buffers do so unless one is restrict, and glslang does not write Aliased for that. So two writable buffers
 * are apart only by Restrict. A NonWritable one is taken at SPIR-V's word, unless it is Aliased or a writable
 * declaration has its binding. In a kernel, any two arguments may be one unless either is Restrict or
 * NoAlias. Workgroup blocks, which have an explicit layout, all lie at one address. */
#include "analysis/alias.h"

#include "ir/descriptor.h"

/* Each read-only buffer is compared with each writable one. */
enum { MOST_COMPARED_BUFFERS = 64 };

static const Instruction *block_type(const Instruction *variable) {
    const Instruction *type = pointee(variable->type);
    while (type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray)
        type = value_at(type, 0);
    return type;
}

/* Uniform holds both uniform buffers and old-style storage buffers. */
static bool is_uniform_buffer(const Instruction *root) {
    return root->opcode == OpVariable && (block_type(root)->flags & FLAG_BLOCK);
}

static bool is_storage_buffer(const Instruction *variable) {
    const uint32_t storage = storage_class(variable->type);
    return storage == StorageClassStorageBuffer ||
           (storage == StorageClassUniform && !is_uniform_buffer(variable));
}

/* Whether a buffer, or else each of its members, has a decoration. A member has none twice. */
static bool has_throughout(const Instruction *variable, uint32_t decoration) {
    if (find_decoration(variable, decoration))
        return true;
    const Instruction *const type = block_type(variable);
    uint32_t members = 0;
    for (const Annotation *annotation = type->annotations; annotation; annotation = annotation->next)
        members += annotation->opcode == OpMemberDecorate && annotation->operands[1] == decoration;
    return members && members == type->count;
}

/* The set and the binding in one number. */
static uint64_t binding_of(const Instruction *variable) {
    const uint32_t *const set = find_decoration(variable, DecorationDescriptorSet);
    const uint32_t *const binding = find_decoration(variable, DecorationBinding);
    return (uint64_t)(set ? *set : 0) << 32 | (binding ? *binding : 0);
}

void find_aliasing(const Module *module) {
    uint64_t written[MOST_COMPARED_BUFFERS];
    uint32_t written_count = 0;
    bool has_read_only = false;
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (!is_storage_buffer(variable))
            continue;
        variable->flags &= ~(FLAG_READ_ONLY | FLAG_RESTRICT);
        const bool is_plain_buffer =
            variable->opcode == OpVariable && !((variable->flags | variable->type->flags) & FLAG_VOLATILE);
        if (is_plain_buffer && has_throughout(variable, DecorationRestrict))
            variable->flags |= FLAG_RESTRICT;
        if (!is_plain_buffer || !has_throughout(variable, DecorationNonWritable)) {
            if (written_count < MOST_COMPARED_BUFFERS)
                written[written_count] = binding_of(variable);
            written_count++;
        } else if (!find_decoration(variable, DecorationAliased)) {
            variable->flags |= FLAG_READ_ONLY;
            has_read_only = true;
        }
    }
    for (uint32_t index = 0; index < module->variables.count && has_read_only; index++) {
        Instruction *const variable = module->variables.items[index];
        if (!(variable->flags & FLAG_READ_ONLY))
            continue;
        const uint64_t binding = binding_of(variable);
        bool is_written = written_count > MOST_COMPARED_BUFFERS;
        for (uint32_t other = 0; other < written_count && !is_written; other++)
            is_written = written[other] == binding;
        if (is_written)
            variable->flags &= ~FLAG_READ_ONLY;
    }
}

bool is_read_only(Instruction *pointer) {
    switch (storage_class(pointer->type)) {
    case StorageClassUniformConstant:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassInput: return true;
    case StorageClassUniform:
    case StorageClassStorageBuffer: {
        const Instruction *const root = pointer_root(pointer);
        return root->opcode == OpVariable && ((root->flags & FLAG_READ_ONLY) || !is_storage_buffer(root));
    }
    default: return false;
    }
}

bool is_internal(const Module *module, const Instruction *root) {
    const uint32_t storage = storage_class(root->type);
    return root->opcode == OpVariable &&
           (storage == StorageClassFunction || storage == StorageClassPrivate ||
            (storage == StorageClassWorkgroup && !module->features.has_linkage &&
             !module->features.aliased_workgroup_memory));
}

/* Memory of different kinds never overlaps, but a generic pointer may point into any. */
static uint32_t memory_kind(const Instruction *pointer) {
    switch (storage_class(pointer->type)) {
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassOutput:
    case StorageClassWorkgroup: return storage_class(pointer->type);
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassCrossWorkgroup: return StorageClassStorageBuffer;
    default: return StorageClassGeneric;
    }
}

static bool is_no_alias(const Annotation *annotation) {
    return annotation->opcode == OpDecorate &&
           (annotation->operands[0] == DecorationRestrict ||
            (annotation->operands[0] == DecorationFuncParamAttr &&
             annotation->operands[1] == FunctionParameterAttributeNoAlias));
}

/* Whether a declaration shares its memory with no other. */
static bool is_unshared(const Instruction *root, const Instruction *other) {
    if (root->opcode == OpFunctionParameter) {
        /* A caller may pass one of the variables, which the function need not touch by that name. */
        const Annotation *annotation = other->opcode == OpFunctionParameter ? root->annotations : NULL;
        while (annotation && !is_no_alias(annotation))
            annotation = annotation->next;
        return annotation;
    }
    if (other->opcode != OpVariable)
        return false;
    switch (storage_class(root->type)) {
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassOutput: return true;
    case StorageClassWorkgroup: return !(block_type(root)->flags & FLAG_BLOCK);
    default: return (root->flags & FLAG_RESTRICT) && binding_of(root) != binding_of(other);
    }
}

static bool is_declaration(const Instruction *root) {
    return root->opcode == OpVariable || root->opcode == OpFunctionParameter;
}

static bool are_other_objects(Instruction *left, Instruction *right) {
    const uint32_t left_kind = memory_kind(left);
    const uint32_t right_kind = memory_kind(right);
    if (left_kind != right_kind && left_kind != StorageClassGeneric && right_kind != StorageClassGeneric)
        return true;
    if (!is_declaration(left) || !is_declaration(right))
        return false;
    return is_unshared(left, right) || is_unshared(right, left) ||
           (left->opcode == OpVariable && right->opcode == OpVariable &&
            (is_read_only(left) || is_read_only(right)));
}

bool are_apart(Instruction *left, Instruction *right) {
    Instruction *const left_root = pointer_root(left);
    Instruction *const right_root = pointer_root(right);
    if (left_root != right_root)
        return are_other_objects(left_root, right_root);
    if (!is_access_chain(left) || !is_access_chain(right) || value_at(left, 0) != value_at(right, 0))
        return false;
    /* Two elements of an array of descriptors may be one buffer. */
    const uint32_t descriptor_indices = descriptor_dimensions(value_at(left, 0));
    for (uint32_t position = 1; position < left->count && position < right->count; position++) {
        if (position <= descriptor_indices && value_at(left, position) != value_at(right, position))
            return false;
        uint32_t one;
        uint32_t other;
        if (constant_index(value_at(left, position), &one) &&
            constant_index(value_at(right, position), &other) && one != other)
            return true;
    }
    return false;
}
