/* Repairs InterpolateAt, to which HLSL's front ends give an input's value, or a copy of it, in place of its
 * pointer.
 *
 *     copy = load input; InterpolateAtCentroid(copy)   =>   InterpolateAtCentroid(&input) */
#include "ir/effect.h"
#include "ir/type.h"
#include "legalize/legalize.h"

/* The reader would refuse those instructions, so for a while they belong to a set that it knows nothing of.
 */
static const char hiding_place[] = "NonSemantic.Spry.Interpolation";

bool hide_interpolation(Editor *editor, bool traces_copies) {
    Listing listing = open_listing(editor);
    const uint32_t *const memory_model = find_opcode(&listing, OpMemoryModel);
    uint32_t import = 0;
    FOR_EACH_ENCODED(instruction, &listing) {
        if (!memory_model || encoded_opcode(instruction) != OpExtInst ||
            id_fact(&listing.facts, instruction[3]).set != SET_GLSL ||
            instruction[4] < GlslInterpolateAtCentroid || instruction[4] > GlslInterpolateAtOffset)
            continue;
        const uint32_t *const type = type_of_id(&listing, word_at(instruction, 5));
        const bool is_pointer = encoded_opcode(type) == OpTypePointer;
        if (is_pointer && (!traces_copies || type[2] == StorageClassInput))
            continue;
        if (!import) {
            Words operands = {0};
            PUSH(editor->context, operands, import = new_id(&listing));
            pack_string(editor->context, &operands, hiding_place);
            insert_encoded(&listing, memory_model, OpExtInstImport, operands.items, operands.count);
        }
        instruction[3] = import;
        if (is_pointer) {
            const uint32_t value = new_id(&listing);
            insert_encoded(&listing, instruction, OpLoad, (uint32_t[]){type[3], value, instruction[5]}, 3);
            instruction[5] = value;
        }
    }
    if (import)
        close_listing(editor, &listing);
    return import;
}

void expose_interpolation(Editor *editor) {
    Listing listing = open_listing(editor);
    uint32_t hidden = 0;
    uint32_t glsl = 0;
    FOR_EACH_ENCODED(instruction, &listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        if (opcode == OpExtInstImport && has_string(instruction, 2, hiding_place, false)) {
            hidden = instruction[1];
            set_opcode(instruction, DROPPED);
        } else if (opcode == OpExtInstImport && id_fact(&listing.facts, instruction[1]).set == SET_GLSL) {
            glsl = instruction[1];
        } else if (opcode == OpExtInst && instruction[3] == hidden) {
            instruction[3] = glsl;
        }
    }
    close_listing(editor, &listing);
}

typedef struct {
    Editor *editor;
    Module *module;
    Instruction *hidden; /* the two imports */
    Instruction *glsl;
} Interpolation;

/* Interpolates, after `*place`, the input that `value` was taken from, and takes the same part of that. */
static Instruction *interpolate(const Interpolation *state, const Instruction *call, Instruction *value,
                                Instruction **place) {
    Module *const module = state->module;
    Instruction *const source = value->count && is_value(value->operands[0]) ? value_at(value, 0) : value;
    Instruction *pointer = value->opcode == OpLoad ? source : NULL;
    if (value->opcode == OpCompositeExtract && source->opcode == OpLoad && !is_vector(source->type)) {
        pointer = *place = insert_after(*place, copy_instruction(module, value));
        pointer->opcode = OpAccessChain;
        pointer->type = pointer_type(module, storage_class(value_at(source, 0)->type), value->type);
        pointer->operands[0] = source->operands[0];
        for (uint32_t index = 1; index < value->count; index++)
            set_value(pointer, index, unsigned_constant(module, literal_at(value, index)));
    }
    if (pointer && storage_class(pointer->type) == StorageClassInput) {
        Instruction *const result = *place = insert_after(*place, copy_instruction(module, call));
        result->type = value->type;
        result->set = SET_GLSL;
        set_value(result, 0, state->glsl);
        set_value(result, FIRST_EXTENDED_ARGUMENT, pointer);
        result->effect = (uint8_t)effect_of(module, result);
        return result;
    }
    const bool is_swizzle = value->opcode == OpVectorShuffle && value_at(value, 1) == source;
    if ((!is_swizzle && value->opcode != OpCompositeExtract) || !is_vector(source->type) ||
        source->opcode == OpVectorShuffle)
        refuse_edit(state->editor, "what is interpolated is not an input");
    const Instruction *const whole = interpolate(state, call, source, place);
    *place = insert_after(*place, copy_instruction(module, value));
    for (uint32_t index = 0; index <= is_swizzle; index++)
        set_value(*place, index, whole);
    return *place;
}

static void restore_call(void *state, Function *function, Instruction *call) {
    const Interpolation *const interpolation = state;
    if (call->opcode != OpExtInst || value_at(call, 0) != interpolation->hidden)
        return;
    if (!function || call->count <= FIRST_EXTENDED_ARGUMENT)
        refuse_edit(interpolation->editor, "an interpolation is malformed");
    Instruction *place = call;
    replace(call, interpolate(interpolation, call, value_at(call, FIRST_EXTENDED_ARGUMENT), &place));
}

void restore_interpolation(Editor *editor, Module *module) {
    Interpolation interpolation = {editor, module, NULL, NULL};
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        Instruction *const import = module->preamble.items[index];
        char name[sizeof hiding_place + 1];
        if (import->opcode != OpExtInstImport)
            continue;
        string_at(import, 0, name, sizeof name);
        interpolation.hidden = strcmp(name, hiding_place) == 0 ? import : interpolation.hidden;
        interpolation.glsl = import->set == SET_GLSL ? import : interpolation.glsl;
    }
    if (!interpolation.hidden || !interpolation.glsl)
        return;
    index_types(module);
    visit_module(module, restore_call, &interpolation);
    replace(interpolation.hidden, interpolation.glsl);
    resolve_module(module);
}

void fix_interpolation(Editor *editor) {
    hide_interpolation(editor, false);
    Module *const module = open_module(editor);
    restore_interpolation(editor, module);
    close_module(editor, module);
}
