/* Changes the shape of resources: gives each element or member its own binding, makes the indices constants
 * that this needs, or gives an array one dimension.
 *
 *     t: texture[2], binding 3; use t[1]   =>   "t[1]": texture, binding 4; use it
 *     t: texture[2][3]; use t[i][j]        =>   t: texture[6]; use t[i * 3 + j] */
#include "edit/edits.h"
#include "edit/fixed_indices.h"
#include "edit/handle_types.h"
#include "edit/split.h"
#include "ir/constant.h"
#include "ir/descriptor.h"
#include "ir/effect.h"
#include "ir/type.h"

static bool is_any_array(const Instruction *type) {
    return type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
}

/* A struct with a layout is one buffer. One without holds resources. */
static bool holds_resources(const Instruction *type) {
    return type->opcode == OpTypeStruct && type->count &&
           !find_member_decoration(type, 0, DecorationOffset) && !find_decoration(type, DecorationBlock) &&
           !find_decoration(type, DecorationBufferBlock);
}

static uint32_t count_bindings(const Instruction *type) {
    if (type->opcode == OpTypeArray)
        return member_count(type) * count_bindings(value_at(type, 0));
    uint32_t count = 0;
    for (uint32_t index = 0; holds_resources(type) && index < type->count; index++)
        count += count_bindings(value_at(type, index));
    return holds_resources(type) ? count : 1;
}

static bool is_bound(const Instruction *variable) {
    return find_decoration(variable, DecorationDescriptorSet) && find_decoration(variable, DecorationBinding);
}

static bool is_bound_array(const Instruction *variable) {
    return pointee(variable->type)->opcode == OpTypeArray && is_bound(variable);
}

static bool is_bound_struct(const Instruction *variable) {
    const Instruction *type = pointee(variable->type);
    while (type->opcode == OpTypeArray)
        type = value_at(type, 0);
    return holds_resources(type) && is_bound(variable);
}

static bool is_bound_aggregate(const Instruction *variable) {
    return is_bound_array(variable) || is_bound_struct(variable);
}

static void bind_part(Module *module, const Instruction *whole, uint32_t index, Instruction *part) {
    const Instruction *const type = pointee(whole->type);
    uint32_t binding = *find_decoration(whole, DecorationBinding);
    if (type->opcode == OpTypeArray)
        binding += index * count_bindings(value_at(type, 0));
    for (uint32_t member = 0; type->opcode == OpTypeStruct && member < index; member++)
        binding += count_bindings(value_at(type, member));
    add_annotation(module, part, OpDecorate, (uint32_t[]){DecorationBinding, binding}, 2);
    for (const Annotation *old = whole->annotations; old; old = old->next) {
        if (old->opcode == OpDecorateId)
            fail(module->context, SPRY_UNSUPPORTED,
                 "module: a resource to split has a decoration with an id");
        if (old->opcode != OpName && old->operands[0] != DecorationBinding)
            add_annotation(module, part, old->opcode, old->operands, old->count);
    }
    for (const Annotation *old = type->annotations; old; old = old->next)
        if ((old->opcode == OpMemberDecorate || old->opcode == OpMemberDecorateString) &&
            old->operands[0] == index && old->operands[1] != DecorationRelaxedPrecision)
            add_annotation(module, part, old->opcode == OpMemberDecorate ? OpDecorate : OpDecorateString,
                           old->operands + 1, old->count - 1U);
}

static void split_chosen(Editor *editor, bool (*chooses)(const Instruction *variable)) {
    Module *const module = open_module(editor);
    Splitter splitter = {.module = module, .chooses = chooses, .decorate = bind_part};
    index_types(module);
    treat_handles_as_values(module);
    const uint32_t first_order = module->next_order;
    while (split_variables(&splitter) && !splitter.obstacle) {
        /* The loads of parts that nothing extracts must not bind them. */
        if (splitter.has_loaded_all)
            run_passes(editor, module, PASS_BIT(PASS_FOLD) | PASS_BIT(PASS_DEAD_CODE));
        splitter.has_loaded_all = false;
    }
    if (splitter.obstacle)
        refuse_edit(editor, splitter.obstacle);
    if (module->version < SPIRV_VERSION(1, 4))
        for (uint32_t index = 0; index < module->variables.count; index++)
            if (module->variables.items[index]->order >= first_order)
                module->variables.items[index]->flags &= ~FLAG_KEEP;
    close_module(editor, module);
}

void split_descriptors(Editor *editor) {
    split_chosen(editor, is_bound_aggregate);
}

void split_descriptor_arrays(Editor *editor) {
    split_chosen(editor, is_bound_array);
}

void split_descriptor_structs(Editor *editor) {
    split_chosen(editor, is_bound_struct);
}

/* ---- Constant indices ---- */

static bool chooses_descriptor(const Instruction *chain, uint32_t position) {
    if (storage_class(chain->type) != StorageClassUniformConstant)
        return position <= descriptor_dimensions(value_at(chain, 0));
    /* Here a struct may hold resources, and in OpenGL an array may hold numbers. */
    const Instruction *type = pointee(chain->type);
    while (is_any_array(type))
        type = value_at(type, 0);
    return is_kind(type->opcode, KIND_HANDLE_TYPE) || type->opcode == OpTypeStruct;
}

static void find_variable_index(void *is_found, Function *function, Instruction *chain) {
    for (uint32_t position = 1; function && is_access_chain(chain) && position < chain->count; position++)
        *(bool *)is_found |= !is_constant(value_at(chain, position)) && chooses_descriptor(chain, position);
}

static bool has_variable_index(Module *module) {
    bool is_found = false;
    visit_module(module, find_variable_index, &is_found);
    return is_found;
}

void fix_descriptor_indices(Editor *editor) {
    Module *const module = open_module(editor);
    if (!module->features.structured || !has_variable_index(module))
        return;
    index_types(module);
    fix_indices(editor, module, chooses_descriptor);
    if (has_variable_index(module))
        warn_of_edit(editor, "an index stays a variable, because its array has no known length");
    close_module(editor, module);
}

/* ---- One dimension ---- */

typedef struct {
    Editor *editor;
    Module *module;
    const Instruction *variable;
    const Instruction *old_type;
    uint32_t dimensions;
} Flattening;

static Instruction *add_arithmetic(Module *module, Instruction **place, uint32_t opcode,
                                   const Instruction *left, const Instruction *right) {
    *place = add_after(module, *place, opcode, unsigned_type(module),
                       (Operand[]){value_operand(left), value_operand(right)}, right ? 2 : 1);
    (*place)->flags |= (left->flags | (right ? right->flags : 0)) & FLAG_NON_UNIFORM;
    return *place;
}

static void flatten_use(void *state, Function *function, Instruction *user) {
    const Flattening *const flattening = state;
    Module *const module = flattening->module;
    bool is_use = false;
    FOR_EACH_VALUE_OPERAND (index, user)
        is_use |= value_at(user, index) == flattening->variable;
    if (!function || !is_use || is_debug_information(user) || (user->flags & FLAG_MARKED)) {
        user->flags &= ~FLAG_MARKED;
        return;
    }
    if (!is_access_chain(user) || user->count <= flattening->dimensions)
        refuse_edit(flattening->editor, "an array of arrays of resources is used other than by its elements");
    Instruction *place = user;
    Instruction *sum = NULL;
    const Instruction *type = flattening->old_type;
    for (uint32_t position = 1; position <= flattening->dimensions; position++, type = value_at(type, 0)) {
        Instruction *index = value_at(user, position);
        if (literal_at(index->type, 0) != 32)
            index = add_arithmetic(module, &place, OpUConvert, index, NULL);
        if (sum)
            sum = add_arithmetic(module, &place, OpIMul, sum, unsigned_constant(module, member_count(type)));
        sum = sum ? add_arithmetic(module, &place, OpIAdd, sum, index) : index;
    }
    Instruction *const chain = insert_after(place, copy_instruction(module, user));
    chain->operands += flattening->dimensions - 1;
    chain->count = (uint16_t)(chain->count - (flattening->dimensions - 1));
    chain->flags |= FLAG_MARKED; /* it is visited next */
    set_value(chain, 0, flattening->variable);
    set_value(chain, 1, sum);
    replace(user, chain);
}

static void flatten_variable(Editor *editor, Module *module, Instruction *variable) {
    Instruction *element = pointee(variable->type);
    Flattening flattening = {editor, module, variable, element, 0};
    uint64_t length = 1;
    for (; is_any_array(element); element = value_at(element, 0), flattening.dimensions++)
        length *= length > INT32_MAX || element->opcode == OpTypeRuntimeArray ? 1 : member_count(element);
    if (!length || length > INT32_MAX)
        refuse_edit(editor, "an array of arrays of resources has a length that is unknown or too great");
    const bool is_sized = flattening.old_type->opcode == OpTypeArray;
    Operand operands[] = {value_operand(element), value_operand(unsigned_constant(module, (uint32_t)length))};
    const Instruction draft = {
        .opcode = flattening.old_type->opcode, .count = 1 + is_sized, .operands = operands};
    variable->type = pointer_type(module, storage_class(variable->type), intern_global(module, &draft));
    move_to_end(module, variable);
    visit_module(module, flatten_use, &flattening);
    resolve_module(module);
}

void flatten_arrays_of_resources(Editor *editor, Module *module) {
    index_types(module);
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (variable->opcode == OpVariable && is_any_array(pointee(variable->type)) &&
            is_any_array(value_at(pointee(variable->type), 0)) && is_bound(variable) &&
            storage_class(variable->type) != StorageClassAtomicCounter)
            flatten_variable(editor, module, variable);
    }
}

void flatten_descriptor_arrays(Editor *editor) {
    /* Folding first joins the access chains that take one index each. */
    Optimization optimization = with_passes(editor, PASS_BIT(PASS_FOLD) | PASS_BIT(PASS_DEAD_CODE), 0);
    optimization.must_read = true;
    PUSH(editor->context, optimization.after, flatten_arrays_of_resources);
    optimize_words(editor, optimization);
}
