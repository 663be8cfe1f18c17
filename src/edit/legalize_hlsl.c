/* Turns what an HLSL front end writes into what Vulkan takes. HLSL lets a texture, sampler or buffer be
 * stored in a struct or a local, passed and returned; in Vulkan each use must come straight from its
 * resource.
 *
 *     s.t = albedo; f(s); f(S s) { sample s.t }   =>   sample albedo
 *
 * So every call is inlined, structs are split, and the optimizer runs with handles counting as plain values,
 * but without if-convert, which would select between them. Arrays that remain are traced to the resource they
 * copy, or lose their variable indices by unrolling. What still cannot be traced gets a warning. */
#include "edit/edits.h"
#include "edit/handles.h"
#include "edit/split.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { MOST_ROUNDS = 4 };

#define P(pass) PASS_BIT(PASS_##pass)
#define SIMPLIFYING_PASSES ((PASS_BIT(PASS_COUNT) - 1) & ~P(IF_CONVERT))
#define TIDYING_PASSES (P(FOLD) | P(DEAD_CODE))

/* ---- InterpolateAt, to which front ends give an input's value in place of its pointer ---- */

/* The reader would refuse those instructions, so for a while they belong to a set that it knows nothing of.
 */
static const char hiding_place[] = "NonSemantic.Spry.Interpolation";

static void hide_interpolation(Editor *editor) {
    Listing listing = open_listing(editor);
    const uint32_t *const memory_model = find_opcode(&listing, OpMemoryModel);
    uint32_t import = 0;
    FOR_EACH_ENCODED(instruction, &listing) {
        if (!memory_model || encoded_opcode(instruction) != OpExtInst ||
            id_fact(&listing.facts, instruction[3]).set != SET_GLSL ||
            instruction[4] < GlslInterpolateAtCentroid || instruction[4] > GlslInterpolateAtOffset ||
            encoded_opcode(type_of_id(&listing, word_at(instruction, 5))) == OpTypePointer)
            continue;
        if (!import) {
            Words operands = {0};
            PUSH(editor->context, operands, import = new_id(&listing));
            pack_string(editor->context, &operands, hiding_place);
            insert_encoded(&listing, memory_model, OpExtInstImport, operands.items, operands.count);
        }
        instruction[3] = import;
    }
    if (import)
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

static void restore_interpolation(Editor *editor, Module *module) {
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
    index_pointer_types(module);
    visit_module(module, restore_call, &interpolation);
    replace(interpolation.hidden, interpolation.glsl);
    resolve_module(module);
}

void fix_interpolation(Editor *editor) {
    hide_interpolation(editor);
    Module *const module = open_module(editor);
    restore_interpolation(editor, module);
    close_module(editor, module);
}

/* ---- Legalization ---- */

/* Functions that nothing calls any more lose their bodies, so that they hold no handles. */
static void run_passes(Editor *editor, Module *module, PassSet passes) {
    Optimization optimization = with_passes(editor, passes, 0);
    optimization.settings.disabled = ~passes;
    optimization.settings.print_before = optimization.settings.print_after = 0;
    optimization.settings.obeys_unroll_hints = true;
    Optimizer run = {.settings = &optimization.settings, .context = editor->context, .module = module};
    run_pipeline(&run);
    for (uint32_t index = 0; index < run.functions.count; index++)
        run.functions.items[index]->definition->flags |= FLAG_MARKED;
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Function *const function = module->functions.items[index];
        if (!(function->definition->flags & FLAG_MARKED))
            *function = (Function){.definition = function->definition, .parameters = function->parameters};
        function->definition->flags &= ~FLAG_MARKED;
    }
}

static bool is_struct_with_handle(const Instruction *variable) {
    return is_handle_variable(variable) && pointee(variable->type)->opcode == OpTypeStruct;
}

static void expand_copy(void *module, Function *function, Instruction *copy) {
    (void)function;
    if (copy->opcode != OpCopyMemory || copy->count != 2 ||
        value_at(copy, 1)->type->opcode != OpTypePointer || !holds_handle(pointee(value_at(copy, 1)->type)))
        return;
    Instruction *const load =
        add_after(module, copy, OpLoad, pointee(value_at(copy, 1)->type), copy->operands + 1, 1);
    add_after(module, load, OpStore, NULL, (Operand[]){copy->operands[0], value_operand(load)}, 2);
    replace(copy, NULL);
}

static void find_stray_handle(void *is_found, Function *function, Instruction *instruction) {
    if (function && (instruction->opcode == OpPhi || instruction->opcode == OpSelect))
        *(bool *)is_found |= holds_handle(instruction->type) && !is_pointer(instruction->type);
    else if (instruction->opcode == OpLoad)
        *(bool *)is_found |= is_handle_variable(pointer_root(value_at(instruction, 0)));
}

static bool has_stray_handle(Module *module) {
    bool is_found = false;
    visit_module(module, find_stray_handle, &is_found);
    return is_found;
}

void legalize_hlsl(Editor *editor) {
    hide_interpolation(editor);
    fix_storage_classes(editor);
    Module *const module = open_module(editor);
    index_pointer_types(module);
    treat_handles_as_values(module);
    run_passes(editor, module, P(INLINE) | P(DEAD_GLOBALS));
    visit_module(module, expand_copy, module);
    demote_struct_phis(module);
    Splitter splitter = {.module = module, .chooses = is_struct_with_handle};
    while (split_variables(&splitter))
        continue;
    run_passes(editor, module, SIMPLIFYING_PASSES);
    for (uint32_t round = 0; round < MOST_ROUNDS && has_stray_handle(module); round++) {
        reload_handles(module);
        run_passes(editor, module, TIDYING_PASSES);
        if (!forward_resource_copies(module) && !hint_unrolling(module))
            break;
        run_passes(editor, module, SIMPLIFYING_PASSES);
    }
    reload_handles(module);
    run_passes(editor, module, TIDYING_PASSES);
    flatten_arrays_of_resources(editor, module);
    restore_interpolation(editor, module);
    widen_interlocks(editor, module);
    run_passes(editor, module, TIDYING_PASSES);
    if (has_stray_handle(module))
        warn_of_edit(editor, "a resource is still chosen while the shader runs, which Vulkan does not allow");
    choose_interface(module, DROPS_OF_SPIRV_OPT, editor->options);
    list_used_variables(editor, module);
    close_module(editor, module);
    mark_forward_references(editor);
}
