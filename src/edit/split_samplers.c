/* Splits each combined image sampler into an image and a sampler with the same binding, as WebGPU needs.
 *
 *     t: sampled image; f(t); sample t   =>   t_image; t_sampler; f(t_image, t_sampler); sample (t_image,
 * t_sampler)
 *
 * Each variable, parameter, pointer and value that is combined becomes its own image. It then has
 * FLAG_MARKED, and its `link` is its sampler. Even a fetch joins the two, so that an entry point uses both or
 * neither. */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "ir/effect.h"
#include "ir/type.h"

static bool is_combined(const Instruction *type) {
    if (type->opcode == OpTypePointer && storage_class(type) == StorageClassUniformConstant)
        type = pointee(type);
    while (type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray)
        type = value_at(type, 0);
    return type->opcode == OpTypeSampledImage;
}

static bool is_split(const Instruction *value) {
    return value->flags & FLAG_MARKED;
}

static Instruction *part_type(Module *module, const Instruction *type, bool is_sampler) {
    if (type->opcode == OpTypeSampledImage)
        return is_sampler ? make_type(module, OpTypeSampler, NULL, 0) : value_at(type, 0);
    if (type->opcode == OpTypePointer)
        return pointer_type(module, storage_class(type), part_type(module, pointee(type), is_sampler));
    return derived_type(module, type, part_type(module, value_at(type, 0), is_sampler));
}

/* Returns the sampler, which is in no list. */
static Instruction *split(Module *module, Instruction *combined) {
    Instruction *const sampler = copy_instruction(module, combined);
    sampler->type = part_type(module, combined->type, true);
    combined->type = part_type(module, combined->type, false);
    extend_name(module, sampler, "_sampler");
    extend_name(module, combined, "_image");
    combined->flags |= FLAG_MARKED;
    return combined->link = sampler;
}

static void split_parameters(Module *module, Function *function) {
    Instructions parameters = {0};
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        Instruction *const parameter = function->parameters.items[index];
        PUSH(module->context, parameters, parameter);
        if (is_combined(parameter->type))
            PUSH(module->context, parameters, split(module, parameter));
    }
    if (parameters.count == function->parameters.count)
        return;
    function->parameters = parameters;
    Operand *const types = new_operands(module, parameters.count + 1);
    types[0] = value_operand(function->definition->type);
    for (uint32_t index = 0; index < parameters.count; index++)
        types[index + 1] = value_operand(parameters.items[index]->type);
    value_at(function->definition, FUNCTION_TYPE)->flags &= ~FLAG_KEEP;
    set_value(function->definition, FUNCTION_TYPE,
              make_type(module, OpTypeFunction, types, parameters.count + 1));
}

/* Gives a call or an entry point both parts of each operand from `first` on. */
static void pass_parts(const Editor *editor, Instruction *user, uint32_t first) {
    Operands operands = {0};
    for (uint32_t index = 0; index < user->count; index++) {
        const Instruction *const value = index < first ? NULL : value_at(user, index);
        if (value && value->opcode == OpSampledImage) {
            PUSH(editor->context, operands, value->operands[0]);
            PUSH(editor->context, operands, value->operands[1]);
            continue;
        }
        PUSH(editor->context, operands, user->operands[index]);
        if (value && is_split(value))
            PUSH(editor->context, operands, value_operand(value->link));
        else if (value && value->type && is_combined(value->type))
            refuse_edit(editor, "a call passes a combined image sampler that is not taken from its variable");
    }
    if (operands.count > MOST_OPERANDS)
        refuse_edit(editor, "an instruction would have too many operands");
    user->operands = operands.items;
    user->count = (uint16_t)operands.count;
}

static Instruction *put_joined(const Editor *editor, Cursor *at, const Instruction *user,
                               const Instruction *image) {
    if (image->type->opcode != OpTypeImage || user->effect == EFFECT_CONTROL || user->opcode == OpStore ||
        is_kind(user->opcode, KIND_COMPOSITE | KIND_MOVE))
        refuse_edit(editor,
                    "a combined image sampler is stored, chosen or returned, which needs --legalize-hlsl");
    at->flags = image->flags & (FLAG_NON_UNIFORM | FLAG_RELAXED_PRECISION);
    return PUT(at, OpSampledImage,
               make_type(at->module, OpTypeSampledImage, (Operand[]){value_operand(image->type)}, 1), image,
               image->link);
}

static void split_use(void *editor, Cursor *at, Instruction *user) {
    const uint32_t opcode = user->opcode;
    if (opcode == OpFunctionCall) {
        pass_parts(editor, user, 1);
    } else if (is_access_chain(user) || opcode == OpLoad || opcode == OpCopyObject ||
               opcode == OpCompositeExtract) {
        const Instruction *const base = value_at(user, 0);
        if (is_split(base) && is_combined(user->type)) {
            Instruction *const sampler = split(at->module, user);
            set_value(sampler, 0, base->link);
            put_instruction(at, sampler);
        } else if (is_pointer(user->type) && is_combined(user->type)) {
            refuse_edit(editor, "a combined image sampler is a member of a struct");
        }
    } else if (user->effect != EFFECT_DEBUG) {
        FOR_EACH_VALUE_OPERAND (index, user)
            if (is_split(value_at(user, index)))
                set_value(user, index, put_joined(editor, at, user, value_at(user, index)));
    }
}

static void unmark(void *state, Function *function, Instruction *instruction) {
    (void)state;
    (void)function;
    instruction->flags &= ~FLAG_MARKED;
}

void split_combined_samplers(Editor *editor) {
    Module *const module = open_module(editor);
    index_types(module);
    for (uint32_t index = 0; index < module->globals.count; index++)
        if (is_combined(module->globals.items[index]))
            module->globals.items[index]->flags &= ~FLAG_KEEP;
    for (uint32_t index = 0, count = module->variables.count; index < count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (variable->opcode != OpVariable || !is_combined(variable->type))
            continue;
        Instruction *const sampler = split(module, variable);
        PUSH(module->context, module->globals, sampler);
        PUSH(module->context, module->variables, sampler);
    }
    for (uint32_t index = 0; index < module->functions.count; index++)
        split_parameters(module, module->functions.items[index]);
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint)
        pass_parts(editor, entry_point, first_listed(entry_point));
    rewrite_module(module, split_use, editor);
    move_marked_to_end(module);
    visit_module(module, unmark, NULL);
    close_module(editor, module);
}
