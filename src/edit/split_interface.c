/* Replaces each array or matrix that is an input or output with a location by a variable for each element or
 * column. What has an element for each vertex keeps that dimension.
 *
 *     in vec3 a[][2], location 4; load &a[v][1]   =>   in vec3 "a[0]"[], "a[1]"[], locations 4, 5; load
 * &"a[1]"[v]
 *
 * The other indices are first made constants. Then a pointer to several of the new variables at once has
 * FLAG_MARKED, and its `data` is a Slice. It goes, once its loads and stores have been taken apart. */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "edit/fixed_indices.h"
#include "edit/locations.h"
#include "edit/split.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { MOST_PARTS = 4096 };

/* The `number` of a variable. */
enum { STAYS_WHOLE, IS_PLAIN, IS_PER_VERTEX };

typedef struct {
    Instruction **parts;       /* the first of those in `type` */
    Instruction *type;         /* for one vertex */
    const Instruction *vertex; /* its index, or NULL */
    bool awaits_vertex;
} Slice;

typedef struct {
    Editor *editor;
    Module *module;
    Instructions slices;
} Splitting;

static bool has_parts(const Instruction *type) {
    return type->opcode == OpTypeArray || type->opcode == OpTypeMatrix;
}

/* 0 if that is unknown, or over MOST_PARTS. */
static uint32_t count_parts(const Instruction *type) {
    uint64_t count = 1;
    for (; has_parts(type) && count <= MOST_PARTS; type = value_at(type, 0))
        count *= member_count(type);
    return count <= MOST_PARTS ? (uint32_t)count : 0;
}

static Instruction *type_for_vertex(const Instruction *variable) {
    return variable->number == IS_PER_VERTEX ? value_at(pointee(variable->type), 0) : pointee(variable->type);
}

static void choose_variables(const Editor *editor, const Module *module) {
    for (uint32_t index = 0; index < module->variables.count; index++)
        module->variables.items[index]->number = STAYS_WHOLE;
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint) {
        for (uint32_t index = first_listed(entry_point); index < entry_point->count; index++) {
            Instruction *const variable = value_at(entry_point, index);
            if (variable->opcode != OpVariable || !find_decoration(variable, DecorationLocation) ||
                find_decoration(variable, DecorationPerViewNV) ||
                (storage_class(variable->type) != StorageClassInput &&
                 storage_class(variable->type) != StorageClassOutput))
                continue;
            const uint32_t kind =
                is_per_vertex(literal_at(entry_point, 0), variable) ? IS_PER_VERTEX : IS_PLAIN;
            if (variable->number != STAYS_WHOLE && variable->number != kind)
                refuse_edit(editor,
                            "a variable has an element for each vertex in only one of its entry points");
            variable->number = kind;
        }
    }
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (variable->number != STAYS_WHOLE && !has_parts(type_for_vertex(variable)))
            variable->number = STAYS_WHOLE;
    }
}

static bool chooses_part(const Instruction *chain, uint32_t position) {
    const Instruction *variable = value_at(chain, 0);
    for (; is_access_chain(variable) || variable->opcode == OpCopyObject; variable = value_at(variable, 0))
        position += variable->count - 1U;
    if (variable->opcode != OpVariable || !is_global(variable) || variable->number == STAYS_WHOLE)
        return false;
    const Instruction *type = pointee(variable->type);
    for (uint32_t earlier = 1; earlier < position && has_parts(type); earlier++)
        type = value_at(type, 0);
    return has_parts(type) && (position > 1 || variable->number != IS_PER_VERTEX);
}

/* ---- The new variables ---- */

static void set_decoration(Module *module, Instruction *variable, uint32_t decoration, uint32_t value) {
    remove_decoration(module, variable, decoration);
    add_annotation(module, variable, OpDecorate, (uint32_t[]){decoration, value}, 2);
}

static void place_part(const Splitting *splitting, Instruction *part, Instruction *type, uint32_t number) {
    Module *const module = splitting->module;
    set_decoration(module, part, DecorationLocation,
                   *find_decoration(part, DecorationLocation) + number * count_locations(type));
    if (type->opcode == OpTypeStruct) {
        if (find_decoration(part, DecorationXfbBuffer) || find_member_decoration(type, 0, DecorationLocation))
            refuse_edit(splitting->editor, "an array of structs is captured, or its members have locations");
        return;
    }
    if (!find_decoration(part, DecorationComponent) && count_locations(type) == 1)
        set_decoration(module, part, DecorationComponent, 0);
    const uint32_t *const offset = find_decoration(part, DecorationOffset);
    if (offset && lane_type(type)->count)
        set_decoration(module, part, DecorationOffset,
                       *offset + number * lane_count(type) * (literal_at(lane_type(type), 0) / 8));
}

static Instruction *make_part(const Splitting *splitting, const Instruction *whole, uint32_t number) {
    Module *const module = splitting->module;
    Instruction *const part = copy_instruction(module, whole);
    Instruction *type = type_for_vertex(whole);
    const Instruction *initializer = initializer_of(whole);
    const bool is_zeroed = initializer && initializer->opcode == OpConstantNull;
    Text suffix = {0};
    for (uint32_t rest = number; has_parts(type); type = value_at(type, 0)) {
        const uint32_t each = count_parts(value_at(type, 0));
        const uint32_t index = each ? rest / each : 0;
        rest -= index * each;
        text_print(module->context, &suffix, "[%u]", index);
        initializer = initializer && !is_zeroed ? constant_member(module, initializer, index) : NULL;
    }
    Instruction *const held =
        whole->number == IS_PER_VERTEX ? derived_type(module, pointee(whole->type), type) : type;
    if (is_zeroed)
        initializer = intern_global(
            module, &(Instruction){.opcode = OpConstantNull, .flags = FLAG_CONSTANT, .type = held});
    if (initializer_of(whole) && (!initializer || initializer->type != held))
        refuse_edit(splitting->editor, "an output's initializer cannot be taken apart");
    if (initializer)
        set_value(part, 1, initializer);
    part->type = pointer_type(module, storage_class(whole->type), held);
    extend_name(module, part, suffix.items);
    place_part(splitting, part, type, number);
    PUSH(module->context, module->globals, part);
    PUSH(module->context, module->variables, part);
    return part;
}

static void mark_slice(Splitting *splitting, Instruction *pointer, Slice slice) {
    pointer->data = memcpy(NEW(splitting->module->context, Slice), &slice, sizeof slice);
    pointer->flags |= FLAG_MARKED;
    PUSH(splitting->module->context, splitting->slices, pointer);
}

static void make_parts(Splitting *splitting, Instruction *whole) {
    const uint32_t count = count_parts(type_for_vertex(whole));
    if (!count)
        refuse_edit(splitting->editor, "an input or output has a length that is unknown or too great");
    Instruction **const parts = NEW_ARRAY(splitting->module->context, Instruction *, count);
    for (uint32_t number = 0; number < count; number++)
        parts[number] = make_part(splitting, whole, number);
    mark_slice(splitting, whole,
               (Slice){parts, type_for_vertex(whole), NULL, whole->number == IS_PER_VERTEX});
}

static void list_parts(const Module *module, Instruction *entry_point) {
    Operands operands = {0};
    for (uint32_t place = 0; place < entry_point->count; place++) {
        const Operand operand = entry_point->operands[place];
        const Slice *const slice =
            is_value(operand) && (as_value(operand)->flags & FLAG_MARKED) ? as_value(operand)->data : NULL;
        for (uint32_t number = 0; number < (slice ? count_parts(slice->type) : 1); number++)
            PUSH(module->context, operands, slice ? value_operand(slice->parts[number]) : operand);
    }
    check_operand_count(module, operands.count);
    entry_point->operands = operands.items;
    entry_point->count = (uint16_t)operands.count;
}

/* ---- Their uses ---- */

static bool is_one_part(Slice slice) {
    return !slice.awaits_vertex && !has_parts(slice.type);
}

/* An index out of range is undefined, and takes the last element. */
static Slice narrow(Slice slice, const Instruction *index) {
    if (slice.awaits_vertex)
        return (Slice){slice.parts, slice.type, index, false};
    const uint32_t last = member_count(slice.type) - 1;
    slice.type = value_at(slice.type, 0);
    slice.parts += (constant_bits(index) < last ? constant_bits(index) : last) * count_parts(slice.type);
    return slice;
}

/* A pointer to a slice that is one part, and on along `rest` to `target`. */
static Instruction *put_pointer(Cursor *at, Slice slice, const Instruction *target, const Operand *rest,
                                uint32_t rest_count) {
    Operand *const operands = new_operands(at->module, 2 + rest_count);
    uint32_t count = 0;
    operands[count++] = value_operand(*slice.parts);
    if (slice.vertex)
        operands[count++] = value_operand(slice.vertex);
    for (uint32_t index = 0; index < rest_count; index++)
        operands[count++] = rest[index];
    if (count == 1)
        return *slice.parts;
    return put_operands(at, OpAccessChain,
                        pointer_type(at->module, storage_class((*slice.parts)->type), target), operands,
                        count);
}

/* Repeats a load or a store for each part of a slice, which holds a `type`. Returns what a load gives. */
static Instruction *put_accesses(const Editor *editor, Cursor *at, const Instruction *access, Slice slice,
                                 Instruction *type, const Instruction *stored) {
    if (is_one_part(slice)) {
        Instruction *const copy = copy_instruction(at->module, access);
        set_value(copy, 0, put_pointer(at, slice, type, NULL, 0));
        if (stored)
            set_value(copy, 1, stored);
        copy->type = stored ? NULL : type;
        return put_instruction(at, copy);
    }
    const uint32_t count = member_count(type);
    if (!count || count > MOST_PARTS)
        refuse_edit(editor, "all vertices are accessed at once, and their number is unknown or too great");
    Operand *const members = new_operands(at->module, count);
    for (uint32_t index = 0; index < count; index++) {
        const Slice inner = narrow(slice, unsigned_constant(at->module, index));
        members[index] = value_operand(put_accesses(editor, at, access, inner, value_at(type, 0),
                                                    stored ? put_extract(at, stored, index) : NULL));
    }
    return stored ? NULL : put_operands(at, OpCompositeConstruct, type, members, count);
}

static void split_chain(Splitting *splitting, Cursor *at, Instruction *chain, Slice slice) {
    uint32_t position = 1;
    for (; position < chain->count && !is_one_part(slice); position++)
        slice = narrow(slice, value_at(chain, position));
    if (is_one_part(slice))
        replace(chain, put_pointer(at, slice, pointee(chain->type), chain->operands + position,
                                   chain->count - position));
    else
        mark_slice(splitting, chain, slice);
}

static void split_use(void *state, Cursor *at, Instruction *user) {
    Splitting *const splitting = state;
    FOR_EACH_VALUE_OPERAND (index, user) {
        const Instruction *const pointer = value_at(user, index);
        if (!(pointer->flags & FLAG_MARKED))
            continue;
        const Slice slice = *(const Slice *)pointer->data;
        at->flags = user->flags & (FLAG_RELAXED_PRECISION | FLAG_NON_UNIFORM);
        if (user->effect == EFFECT_DEBUG)
            replace(user, NULL);
        else if (is_access_chain(user) || user->opcode == OpCopyObject)
            split_chain(splitting, at, user, slice);
        else if (!index && is_kind(user->opcode, KIND_ACCESS))
            replace(user, put_accesses(splitting->editor, at, user, slice, pointee(pointer->type),
                                       user->opcode == OpStore ? value_at(user, 1) : NULL));
        else
            refuse_edit(splitting->editor, "an input or output is used other than by loads and stores");
        return;
    }
}

static void expand_copy(void *state, Cursor *at, Instruction *copy) {
    (void)state;
    if (copy->opcode != OpCopyMemory || value_at(copy, 1)->type->opcode != OpTypePointer)
        return;
    for (uint32_t side = 0; side < 2; side++) {
        const Instruction *const root = pointer_root(value_at(copy, side));
        if (root->opcode == OpVariable && is_global(root) && root->number != STAYS_WHOLE) {
            put_copy_as_accesses(at, copy);
            return;
        }
    }
}

void split_interface_variables(Editor *editor) {
    Module *const module = open_module(editor);
    Splitting splitting = {.editor = editor, .module = module};
    index_types(module);
    choose_variables(editor, module);
    rewrite_module(module, expand_copy, NULL);
    fix_indices(editor, module, chooses_part);
    for (uint32_t index = 0, count = module->variables.count; index < count; index++)
        if (module->variables.items[index]->number != STAYS_WHOLE)
            make_parts(&splitting, module->variables.items[index]);
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint)
        list_parts(module, entry_point);
    rewrite_module(module, split_use, &splitting);
    for (uint32_t index = 0; index < splitting.slices.count; index++) {
        Instruction *const pointer = splitting.slices.items[index];
        replace(pointer, *((const Slice *)pointer->data)->parts);
    }
    forget_descriptions(module);
    resolve_module(module);
    close_module(editor, module);
}
