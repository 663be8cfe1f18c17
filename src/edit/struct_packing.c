/* Gives the members of one struct the least offsets that a packing rule allows.
 *
 *     std140: {vec3 a at 0, float b at 64}   =>   {vec3 a at 0, float b at 12}
 *
 * Nothing else changes, so a member keeps its strides and its inner offsets, and takes the room that they
 * need. No member moves up, so the struct still fits wherever it is used. A struct's `data` is its Extent. */
#include "edit/edits.h"
#include "ir/names.h"
#include "ir/type.h"

enum { REGISTER_SIZE = 16, ADDRESS_SIZE = 8 };

typedef struct {
    const char *name;
    bool pads_to_registers; /* an array, a matrix or a struct is aligned to REGISTER_SIZE */
    bool is_scalar;         /* everything is aligned as its scalars are */
    bool is_hlsl; /* nothing straddles a register, and the last element of an array has no padding */
} Rule;

static const Rule *find_rule(const char *name) {
    static const Rule rules[] = {
        {"std140", true, false, false},     {"std140EnhancedLayout", true, false, false},
        {"std430", false, false, false},    {"std430EnhancedLayout", false, false, false},
        {"hlslCbuffer", true, false, true}, {"hlslCbufferPackOffset", true, false, true},
        {"scalar", false, true, false},     {"scalarEnhancedLayout", false, true, false}};
    for (uint32_t index = 0; index < COUNT_OF(rules); index++)
        if (strcmp(rules[index].name, name) == 0)
            return &rules[index];
    return NULL;
}

bool is_struct_and_rule(const char *text) {
    const char *const colon = strrchr(text, ':');
    return colon && colon != text && find_rule(colon + 1);
}

typedef struct {
    uint64_t size; /* as it is laid out now */
    uint32_t alignment;
    bool breaks_rule; /* by a stride or an inner offset */
} Extent;

typedef struct {
    uint32_t offset, matrix_stride;
    bool has_offset, is_row_major;
    Extent extent;
    uint64_t packed_offset;
} Member;

static uint64_t round_up(uint64_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static uint32_t aggregate_alignment(const Rule *rule, uint32_t alignment) {
    return rule->pads_to_registers && alignment < REGISTER_SIZE ? REGISTER_SIZE : alignment;
}

static Extent vector_extent(const Rule *rule, const Instruction *lane, uint32_t count) {
    const bool is_number = lane->opcode == OpTypeInt || lane->opcode == OpTypeFloat;
    const uint32_t size = is_number && literal_at(lane, 0) ? (literal_at(lane, 0) - 1) / 8 + 1 : ADDRESS_SIZE;
    return (Extent){(uint64_t)size * count,
                    size * (rule->is_scalar || count < 2 ? 1
                            : count == 2                 ? 2
                                                         : 4),
                    false};
}

static Extent repeat(const Rule *rule, Extent element, uint32_t count, uint32_t stride, bool is_of_structs) {
    const uint32_t alignment = aggregate_alignment(rule, element.alignment);
    const uint64_t size = rule->is_hlsl && count && !is_of_structs
                              ? (uint64_t)stride * (count - 1) + element.size
                              : (uint64_t)stride * count;
    return (Extent){size, alignment, element.breaks_rule || stride != round_up(element.size, alignment)};
}

/* A length that is a spec constant counts with its default. */
static uint32_t length_of(const Instruction *array) {
    const Instruction *const length = array->opcode == OpTypeArray ? value_at(array, 1) : NULL;
    return length && length->opcode == OpSpecConstant ? literal_at(length, 0) : member_count(array);
}

static Extent extent_of(const Rule *rule, Instruction *type, const Member *member) {
    switch (type->opcode) {
    case OpTypeStruct: return *(const Extent *)type->data;
    case OpTypeArray:
    case OpTypeRuntimeArray: {
        const uint32_t *const stride = find_decoration(type, DecorationArrayStride);
        return repeat(rule, extent_of(rule, value_at(type, 0), member), length_of(type), stride ? *stride : 0,
                      value_at(type, 0)->opcode == OpTypeStruct);
    }
    case OpTypeMatrix: {
        const uint32_t columns = member_count(type);
        const uint32_t rows = lane_count(value_at(type, 0));
        return repeat(
            rule, vector_extent(rule, lane_type(value_at(type, 0)), member->is_row_major ? columns : rows),
            member->is_row_major ? rows : columns, member->matrix_stride, false);
    }
    case OpTypeVectorIdEXT:
        return vector_extent(rule, value_at(type, 0), (uint32_t)constant_bits(value_at(type, 1)));
    default: return vector_extent(rule, lane_type(type), lane_count(type));
    }
}

static Member *list_members(Context *context, const Instruction *structure) {
    Member *const members = NEW_ARRAY(context, Member, structure->count);
    for (const Annotation *annotation = structure->annotations; annotation; annotation = annotation->next) {
        if (annotation->opcode != OpMemberDecorate || annotation->operands[0] >= structure->count)
            continue;
        Member *const member = &members[annotation->operands[0]];
        const uint32_t decoration = annotation->operands[1];
        const uint32_t value = annotation->operands[annotation->count - 1];
        member->is_row_major |= decoration == DecorationRowMajor;
        member->has_offset |= decoration == DecorationOffset;
        member->offset = decoration == DecorationOffset ? value : member->offset;
        member->matrix_stride = decoration == DecorationMatrixStride ? value : member->matrix_stride;
    }
    return members;
}

/* Finds where the rule puts each member, and the struct's extent. */
static const Member *lay_out(Context *context, const Rule *rule, Instruction *structure) {
    Member *const members = list_members(context, structure);
    Extent *const whole = structure->data = NEW(context, Extent);
    whole->alignment = aggregate_alignment(rule, 1);
    uint64_t end = 0;
    for (uint32_t index = 0; index < structure->count; index++) {
        Member *const member = &members[index];
        const Extent extent = member->extent = extent_of(rule, value_at(structure, index), member);
        if (rule->is_hlsl && end % REGISTER_SIZE + extent.size > REGISTER_SIZE)
            end = round_up(end, REGISTER_SIZE);
        member->packed_offset = round_up(end, extent.alignment);
        end = member->packed_offset + extent.size;
        if (value_at(structure, index)->opcode == OpTypeStruct)
            end = round_up(end, extent.alignment);
        whole->size = member->offset + extent.size > whole->size ? member->offset + extent.size : whole->size;
        whole->alignment = extent.alignment > whole->alignment ? extent.alignment : whole->alignment;
        whole->breaks_rule |= extent.breaks_rule || member->offset != member->packed_offset;
    }
    return members;
}

static void check_members(Editor *editor, const Instruction *structure, const Member *members) {
    for (uint32_t index = 0; index < structure->count; index++) {
        const Instruction *const type = value_at(structure, index);
        Text cause = {0};
        if (members[index].packed_offset > members[index].offset) {
            text_print(editor->context, &cause, "member %u would move to a higher offset", index);
            refuse_edit(editor, cause.items);
        }
        if (type->opcode == OpTypeArray && !length_of(type) && index + 1 < structure->count) {
            text_print(editor->context, &cause, "the length of member %u is not known", index);
            refuse_edit(editor, cause.items);
        }
        if (members[index].extent.breaks_rule) {
            text_print(editor->context, &cause, "member %u keeps an inner layout that is not the rule's",
                       index);
            warn_of_edit(editor, cause.items);
        }
    }
}

static bool is_named(Context *context, const Instruction *structure, const char *name, size_t length) {
    const char *const given = given_name(context, structure);
    return given && strlen(given) == length && memcmp(given, name, length) == 0;
}

void pack_struct(Editor *editor) {
    const char *const colon = strrchr(editor->argument, ':');
    const Rule *const rule = find_rule(colon + 1);
    const Listing listing = open_flat_listing(editor);
    const Module *const module = open_module(editor);
    for (uint32_t place = 0; place < module->globals.count; place++) {
        Instruction *const structure = module->globals.items[place];
        if (structure->opcode != OpTypeStruct)
            continue;
        const Member *const members = lay_out(editor->context, rule, structure);
        /* Front ends give the same name to a struct's twin without a layout. */
        if (!structure->count || !members[0].has_offset ||
            !is_named(editor->context, structure, editor->argument, (size_t)(colon - editor->argument)))
            continue;
        check_members(editor, structure, members);
        FOR_EACH_ENCODED(instruction, &listing)
        if (instruction[0] == (5 << 16 | OpMemberDecorate) && instruction[3] == DecorationOffset &&
            module->input_ids[instruction[1]] == structure && instruction[2] < structure->count)
            instruction[4] = (uint32_t)members[instruction[2]].packed_offset;
        close_listing(editor, &listing);
        return;
    }
    refuse_edit(editor, "no struct with offsets has that name");
}
