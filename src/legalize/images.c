/* HLSL's front ends take a texel's address from a copy of an image, keep an image in a local of another
 * format, and leave it to the optimizer to find that an offset is constant.
 *
 *     local = load image; texel pointer (&local)   =>   texel pointer (&image) */
#include "legalize/images.h"

#include "ir/effect.h"
#include "ir/type.h"
#include "legalize/twins.h"

static void load_texel_image(void *module, Function *function, Instruction *texel) {
    if (!function || texel->opcode != OpImageTexelPointer ||
        value_at(texel, 0)->type->opcode != OpTypePointer ||
        storage_class(value_at(texel, 0)->type) == StorageClassUniformConstant)
        return;
    Instruction *const image_type = pointee(value_at(texel, 0)->type);
    Instruction *const load = add_after(module, texel, OpLoad, image_type, texel->operands, 1);
    Instruction *const cast =
        add_after(module, load, IMAGE_CAST, pointer_type(module, StorageClassUniformConstant, image_type),
                  (Operand[]){value_operand(load)}, 1);
    Instruction *const copy = insert_after(cast, copy_instruction(module, texel));
    set_value(copy, 0, cast);
    replace(texel, copy);
}

void load_texel_images(Module *module) {
    visit_module(module, load_texel_image, module);
    resolve_module(module);
}

static bool is_cast(const Instruction *value) {
    return value->opcode == IMAGE_CAST && value->type->opcode != OpTypeInt;
}

/* The mask is the one literal among an image instruction's operands, and Offset follows at most four ids. */
static void fix_offset(Instruction *user) {
    uint32_t place = 0;
    while (place < user->count && is_value(user->operands[place]))
        place++;
    const uint32_t mask = place < user->count ? literal_at(user, place) : 0;
    const uint32_t offset = place + 1 + !!(mask & ImageOperandsBias) + !!(mask & ImageOperandsLod) +
                            2 * !!(mask & ImageOperandsGrad);
    if ((mask & (ImageOperandsOffset | ImageOperandsConstOffset)) == ImageOperandsOffset &&
        offset < user->count && is_constant(value_at(user, offset)))
        user->operands[place] = literal_operand(mask ^ ImageOperandsOffset ^ ImageOperandsConstOffset);
}

static void finish_user(void *editor, Function *function, Instruction *user) {
    const uint32_t opcode = user->opcode;
    const bool is_access = is_kind(opcode, KINDS_IMAGE) || opcode == OpImage || opcode == OpImageTexelPointer;
    if (!function || is_cast(user))
        return;
    if (is_access)
        fix_offset(user);
    FOR_EACH_VALUE_OPERAND (index, user) {
        Instruction *const cast = value_at(user, index);
        if (!is_cast(cast))
            continue;
        Instruction *image = cast;
        uint16_t flags = 0;
        for (; is_cast(image) || image->opcode == OpCopyObject; image = value_at(image, 0))
            flags |= image->flags & FLAG_NON_UNIFORM;
        image->flags |= flags;
        const bool is_traced =
            image->opcode == OpLoad && storage_class(value_at(image, 0)->type) == StorageClassUniformConstant;
        if (!is_debug_information(user) && (!is_access || !is_traced))
            refuse_edit(editor, "an image that is used atomically, or with another format, cannot be traced");
        set_value(user, index, is_traced && is_pointer(cast->type) ? value_at(image, 0) : image);
    }
}

void finish_images(Editor *editor, Module *module) {
    visit_module(module, finish_user, editor);
}
