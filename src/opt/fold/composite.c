/* Rules for taking composites apart and putting them together. Building a vector is vector.c's job. */
#include "opt/fold/fold.h"

/* A longer path is left alone, an insert looks no further back, and a larger composite is not spelt out. */
enum { MOST_INDICES = 16, MOST_INSERTS_SKIPPED = 64, MOST_SPELT_MEMBERS = 16 };
enum { INSERT_OBJECT, INSERT_COMPOSITE, INSERT_PATH };

typedef struct {
    const Operand *indices;
    uint32_t length;
} Path;

static Path path_from(const Instruction *instruction, uint32_t first) {
    return (Path){instruction->operands + first, instruction->count - first};
}

static Path rest_of(Path path, uint32_t skipped) {
    return (Path){path.indices + skipped, path.length - skipped};
}

/* How many leading indices two paths share. Unless that is all of one, they name separate parts. */
static uint32_t shared_length(Path left, Path right) {
    uint32_t length = 0;
    while (length < left.length && length < right.length &&
           left.indices[length].bits == right.indices[length].bits)
        length++;
    return length;
}

static Instruction *extract(Builder *builder, Instruction *type, Instruction *composite, Path first,
                            Path second) {
    if (first.length + second.length > MOST_INDICES)
        return NULL;
    Operand operands[1 + MOST_INDICES];
    uint32_t count = 0;
    operands[count++] = value_operand(composite);
    for (uint32_t index = 0; index < first.length; index++)
        operands[count++] = first.indices[index];
    for (uint32_t index = 0; index < second.length; index++)
        operands[count++] = second.indices[index];
    return count == 1 ? composite : build(builder, OpCompositeExtract, type, operands, count);
}

static const Path no_path = {NULL, 0};

static Instruction *extract_from_insert(Builder *builder, Instruction *type, Instruction *composite,
                                        Path path) {
    const Instruction *const first = composite;
    for (uint32_t step = 0; step < MOST_INSERTS_SKIPPED && is_plainly(composite, OpCompositeInsert); step++) {
        const Path written = path_from(composite, INSERT_PATH);
        const uint32_t shared = shared_length(path, written);
        if (shared == written.length)
            return extract(builder, type, value_at(composite, INSERT_OBJECT), rest_of(path, shared), no_path);
        if (shared == path.length)
            break;
        composite = value_at(composite, INSERT_COMPOSITE);
    }
    return composite == first ? NULL : extract(builder, type, composite, path, no_path);
}

/* Lane `index` of vectors and scalars that are laid end to end. */
static Instruction *extract_from_parts(Builder *builder, const Instruction *whole, uint32_t index) {
    for (uint32_t place = 0;; place++) {
        Instruction *const part = value_at(whole, place);
        if (index < lane_count(part->type))
            return is_vector(part->type) ? build_extract(builder, part, index) : part;
        index -= lane_count(part->type);
    }
}

Instruction *fold_extract(Builder *builder, Instruction *instruction) {
    Instruction *const type = instruction->type;
    Instruction *const composite = value_at(instruction, 0);
    const Path path = path_from(instruction, 1);
    const bool may_show_members = is_global(composite) || composite->opcode == OpCopyLogical ||
                                  is_kind(composite->opcode, KIND_COMPOSITE);
    if (!may_show_members || !path.length || !member_count(composite->type) || !is_plain(type))
        return NULL;
    const uint32_t index = literal_at(instruction, 1);
    if (is_global(composite)) {
        Instruction *const member = constant_member(builder->module, composite, index);
        return member ? extract(builder, type, member, rest_of(path, 1), no_path) : NULL;
    }
    if (!is_plainly(composite, composite->opcode))
        return NULL;
    switch (composite->opcode) {
    case OpCompositeInsert: return extract_from_insert(builder, type, composite, path);
    case OpCompositeExtract:
        return extract(builder, type, value_at(composite, 0), path_from(composite, 1), path);
    case OpCompositeConstruct:
        if (is_vector(composite->type))
            return extract_from_parts(builder, composite, index);
        return extract(builder, type, value_at(composite, index), rest_of(path, 1), no_path);
    case OpVectorShuffle: {
        const uint32_t lane = literal_at(composite, 2 + index);
        return lane == UINT32_MAX ? undefined_value(builder->module, type)
                                  : extract_from_parts(builder, composite, lane);
    }
    case OpCopyLogical: {
        /* The two types differ only in their arrays and structs. */
        const bool is_shared = type->opcode != OpTypeArray && type->opcode != OpTypeStruct;
        return is_shared ? extract(builder, type, value_at(composite, 0), path, no_path) : NULL;
    }
    default: return NULL;
    }
}

static Instruction *insert(Builder *builder, Instruction *object, Instruction *composite, Path path) {
    Operand operands[INSERT_PATH + MOST_INDICES] = {value_operand(object), value_operand(composite)};
    if (!path.length)
        return object;
    memcpy(operands + INSERT_PATH, path.indices, path.length * sizeof(Operand));
    return build(builder, OpCompositeInsert, composite->type, operands, INSERT_PATH + path.length);
}

/* Finds the members of a composite that a chain of inserts builds, if all are at hand. */
static bool gather_members(Builder *builder, const Instruction *composite, uint32_t count, Operand *members) {
    memset(members, 0, count * sizeof(Operand));
    for (uint32_t step = 0; step < MOST_INSERTS_SKIPPED && is_plainly(composite, OpCompositeInsert) &&
                            composite->count == INSERT_PATH + 1;
         step++) {
        Operand *const member = &members[literal_at(composite, INSERT_PATH)];
        *member = member->bits ? *member : composite->operands[INSERT_OBJECT];
        composite = value_at(composite, INSERT_COMPOSITE);
    }
    for (uint32_t index = 0; index < count; index++) {
        if (!members[index].bits && is_plainly(composite, OpCompositeConstruct))
            members[index] = composite->operands[index];
        if (!members[index].bits && is_global(composite))
            members[index] = value_operand(constant_member(builder->module, composite, index));
        if (!members[index].bits)
            return false;
    }
    return true;
}

static Instruction *fold_insert(Builder *builder, Instruction *instruction) {
    Instruction *const object = value_at(instruction, INSERT_OBJECT);
    Instruction *const composite = value_at(instruction, INSERT_COMPOSITE);
    const Path path = path_from(instruction, INSERT_PATH);
    const uint32_t count = member_count(instruction->type);
    if (!count || !path.length || path.length > MOST_INDICES || !is_plain(instruction->type))
        return NULL;
    if (is_plainly(object, OpCompositeExtract) && value_at(object, 0) == composite &&
        object->count == 1 + path.length && shared_length(path, path_from(object, 1)) == path.length)
        return composite;
    if (is_plainly(composite, OpCompositeInsert) &&
        shared_length(path, path_from(composite, INSERT_PATH)) == path.length)
        return insert(builder, object, value_at(composite, INSERT_COMPOSITE), path);
    if (is_vector(instruction->type))
        return fold_vector(builder, instruction);
    Operand members[MOST_SPELT_MEMBERS];
    if (count > MOST_SPELT_MEMBERS ||
        !gather_members(builder, path.length == 1 ? instruction : composite, count, members))
        return NULL;
    if (path.length > 1) {
        Operand *const member = &members[literal_at(instruction, INSERT_PATH)];
        *member = value_operand(insert(builder, object, as_value(*member), rest_of(path, 1)));
    }
    return build(builder, OpCompositeConstruct, instruction->type, members, count);
}

/* Whether `member` extracts member `index` from the same composite as `first` does. */
static bool is_member_of(const Instruction *member, uint32_t index, const Instruction *first) {
    return is_plainly(member, OpCompositeExtract) && member->count == first->count && member->count > 1 &&
           literal_at(member, member->count - 1U) == index &&
           memcmp(member->operands, first->operands, (member->count - 1U) * sizeof(Operand)) == 0;
}

Instruction *fold_construct(Builder *builder, Instruction *instruction) {
    Instruction *const type = instruction->type;
    if (!is_plain(type) || !member_count(type))
        return NULL;
    if (is_vector(type))
        return fold_vector(builder, instruction);
    const Instruction *const first = value_at(instruction, 0);
    bool constant = true;
    bool undefined = true;
    bool rebuilt = true;
    for (uint32_t index = 0; index < instruction->count; index++) {
        constant &= is_constant(value_at(instruction, index));
        undefined &= value_at(instruction, index)->opcode == OpUndef;
        rebuilt = rebuilt && is_member_of(value_at(instruction, index), index, first);
    }
    if (constant)
        return composite_constant(builder->module, type, instruction->operands, instruction->count);
    if (undefined)
        return undefined_value(builder->module, type);
    if (!rebuilt)
        return NULL;
    const Instruction *whole = value_at(first, 0)->type;
    for (uint32_t index = 1; index + 1 < first->count; index++)
        whole = member_type(whole, literal_at(first, index));
    return whole == type ? extract(builder, type, value_at(first, 0),
                                   (Path){first->operands + 1, first->count - 2U}, no_path)
                         : NULL;
}

Instruction *fold_composite(Builder *builder, Instruction *instruction) {
    Instruction *const first = value_at(instruction, 0);
    uint32_t index;
    switch (instruction->opcode) {
    case OpCompositeInsert: return fold_insert(builder, instruction);
    case OpVectorExtractDynamic:
        if (!constant_index(value_at(instruction, 1), &index) || index >= member_count(first->type))
            return NULL;
        return build_extract(builder, first, index);
    case OpVectorInsertDynamic:
        if (!constant_index(value_at(instruction, 2), &index) || index >= member_count(first->type))
            return NULL;
        return insert(builder, value_at(instruction, 1), first,
                      (Path){(Operand[]){literal_operand(index)}, 1});
    default: /* OpTranspose and OpCopyLogical undo themselves. */
        return is_plainly(first, instruction->opcode) && value_at(first, 0)->type == instruction->type
                   ? value_at(first, 0)
                   : NULL;
    }
}
