/* Makes one combined image sampler of the image and the sampler that share each binding of a list.
 *
 *     t: image; s: sampler; sample (t, s); fetch t   =>   t: sampled image; sample t; fetch (image of t)
 *
 * The sampler stays, for dead-globals to remove. Each variable that is converted has FLAG_MARKED. */
#include "edit/edits.h"
#include "ir/decorations.h"
#include "ir/type.h"

#include <stdlib.h>

static bool is_bound_at(const Instruction *variable, uint32_t set, uint32_t binding) {
    const uint32_t *const its_set = find_decoration(variable, DecorationDescriptorSet);
    const uint32_t *const its_binding = find_decoration(variable, DecorationBinding);
    return its_set && its_binding && *its_set == set && *its_binding == binding;
}

static bool is_listed(const Instruction *variable, const char *list) {
    for (char *rest; strchr(list, ':'); list = rest) {
        const uint32_t set = (uint32_t)strtoul(list, &rest, 10);
        if (is_bound_at(variable, set, (uint32_t)strtoul(rest + 1, &rest, 10)))
            return true;
    }
    return false;
}

/* A sampling of the variable's image with the sampler of its own binding is the loaded value itself. */
static void join_pair(Instruction *pair) {
    const Instruction *const image = resolve(value_at(pair, 0));
    const Instruction *const sampler = value_at(pair, 1);
    if (image->opcode != OpImage || sampler->opcode != OpLoad)
        return;
    Instruction *const load = value_at(image, 0);
    if (load->opcode != OpLoad || load->type != pair->type || !(value_at(load, 0)->flags & FLAG_MARKED))
        return;
    const Instruction *const variable = value_at(load, 0);
    if (is_bound_at(value_at(sampler, 0), *find_decoration(variable, DecorationDescriptorSet),
                    *find_decoration(variable, DecorationBinding))) {
        load->flags |= pair->flags & FLAGS_PASSED_ON;
        replace(pair, load);
    }
}

typedef struct {
    Editor *editor;
    Module *module;
} Combination;

static void convert_use(void *state, Function *function, Instruction *user) {
    const Combination *const combination = state;
    if (user->opcode == OpSampledImage)
        join_pair(user);
    if (!function || user->opcode == IrReplaced || is_debug_information(user))
        return;
    FOR_EACH_VALUE_OPERAND (index, user) {
        const Instruction *const variable = value_at(user, index);
        if (!(variable->flags & FLAG_MARKED))
            continue;
        if (user->opcode != OpLoad)
            refuse_edit(combination->editor, "an image to convert is used other than by loads");
        if (user->type == pointee(variable->type))
            return;
        Instruction *const load = insert_after(user, copy_instruction(combination->module, user));
        load->type = pointee(variable->type);
        Instruction *const image =
            add_after(combination->module, load, OpImage, user->type, (Operand[]){value_operand(load)}, 1);
        image->flags = user->flags & FLAGS_PASSED_ON;
        replace(user, image);
        return;
    }
}

void combine_samplers(Editor *editor) {
    Module *const module = open_module(editor);
    Instructions images = {0};
    index_types(module);
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (variable->opcode != OpVariable || !is_listed(variable, editor->argument))
            continue;
        const Instruction *const type = pointee(variable->type);
        if (member_type(type, 0) && member_type(type, 0)->opcode == OpTypeImage)
            warn_of_edit(editor, "an array of images stays as it is");
        if (type->opcode != OpTypeImage)
            continue;
        variable->type =
            pointer_type(module, storage_class(variable->type),
                         make_type(module, OpTypeSampledImage, (Operand[]){value_operand(type)}, 1));
        move_to_end(module, variable);
        PUSH(editor->context, images, variable);
    }
    for (uint32_t index = 0; index < images.count; index++)
        images.items[index]->flags |= FLAG_MARKED;
    visit_module(module, convert_use, &(Combination){editor, module});
    for (uint32_t index = 0; index < images.count; index++)
        images.items[index]->flags &= ~FLAG_MARKED;
    resolve_module(module);
    close_module(editor, module);
}
