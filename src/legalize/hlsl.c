/* Turns what an HLSL front end writes into what Vulkan takes. HLSL lets a texture, sampler or buffer be
 * stored in a struct or a local, passed and returned; in Vulkan each use must come straight from its
 * resource.
 *
 *     s.t = albedo; f(s); f(S s) { sample s.t }   =>   sample albedo
 *
 * So every call is inlined, structs are split, and the optimizer runs with handles counting as plain values,
 * but without if-convert, which would select between them. Arrays that remain are traced to the resource they
 * copy, or lose their variable indices by unrolling. What still cannot be traced is an error. */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "edit/split.h"
#include "ir/effect.h"
#include "ir/type.h"
#include "legalize/handles.h"
#include "legalize/images.h"
#include "legalize/legalize.h"

enum { MOST_ROUNDS = 4, DXC_GENERATOR = 14 };

#define P(pass) PASS_BIT(PASS_##pass)
#define SIMPLIFYING_PASSES ((PASS_BIT(PASS_COUNT) - 1) & ~P(IF_CONVERT))
#define TIDYING_PASSES (P(FOLD) | P(DEAD_CODE))

static bool is_struct_with_handle(const Instruction *variable) {
    return is_handle_variable(variable) && pointee(variable->type)->opcode == OpTypeStruct;
}

static void expand_copy(void *state, Cursor *at, Instruction *copy) {
    (void)state;
    if (copy->opcode == OpCopyMemory && value_at(copy, 1)->type->opcode == OpTypePointer &&
        holds_handle(pointee(value_at(copy, 1)->type)))
        put_copy_as_accesses(at, copy);
}

/* Whether a function takes or gives a resource in a way that only inlining can make legal. */
static bool passes_handles(const Function *function) {
    bool passes = holds_handle(function->definition->type);
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        const Instruction *const type = function->parameters.items[index]->type;
        passes |= type->opcode == OpTypePointer
                      ? storage_class(type) != StorageClassUniformConstant && holds_handle(pointee(type))
                      : is_aggregate(type) && holds_handle(type);
    }
    return passes;
}

static void inline_all(Editor *editor, Module *module) {
    for (uint32_t index = 0; index < module->functions.count; index++) {
        Instruction *const definition = module->functions.items[index]->definition;
        if (passes_handles(module->functions.items[index]))
            definition->operands[FUNCTION_CONTROL] = literal_operand(
                literal_at(definition, FUNCTION_CONTROL) & ~(uint32_t)FunctionControlDontInline);
    }
    wrap_kills(editor, module);
    run_passes(editor, module, P(INLINE) | P(DEAD_GLOBALS));
}

/* Front ends write an empty or unset result to an output that they give no location. */
static bool stores_nothing(const Instruction *store) {
    if (store->opcode != OpStore || store->effect != EFFECT_WRITES)
        return false;
    const Instruction *const value = value_at(store, 1);
    return value->opcode == OpUndef || (value->type->opcode == OpTypeStruct && !value->type->count);
}

/* A parameter that was given a part of a variable cannot be declared, once it is inlined. */
static bool declares_part(const Instruction *declaration) {
    return is_debug(declaration, DebugDeclare) && is_access_chain(value_at(declaration, DEBUG_VALUE_VALUE));
}

static void drop_if_illegal(void *state, Function *function, Instruction *instruction) {
    (void)state;
    if (function && (stores_nothing(instruction) || declares_part(instruction)))
        replace(instruction, NULL);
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
    hide_interpolation(editor, true);
    repair_types(editor);
    Module *const module = open_module(editor);
    index_types(module);
    treat_handles_as_values(module);
    inline_all(editor, module);
    rewrite_module(module, expand_copy, NULL);
    load_texel_images(module);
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
    finish_images(editor, module);
    visit_module(module, drop_if_illegal, NULL);
    resolve_module(module);
    flatten_arrays_of_resources(editor, module);
    restore_interpolation(editor, module);
    widen_interlocks(editor, module);
    run_passes(editor, module, TIDYING_PASSES);
    refuse_leftovers(editor, module);
    pass_locals(editor, module);
    choose_interface(module, DROPS_OF_SPIRV_OPT, editor->options);
    list_used_variables(editor, module);
    close_module(editor, module);
    mark_forward_references(editor);
}

/* ---- What front ends leave to the passes that optimize ---- */

static bool allows_stored_handles(uint32_t capability) {
    return capability == CapabilityKernel || capability == CapabilityAddresses ||
           capability == CapabilityVariablePointers ||
           capability == CapabilityVariablePointersStorageBuffer || capability == CapabilityBindlessTextureNV;
}

typedef struct {
    bool has_local_handle;
    bool may_interpolate;
    bool may_have_offset;
    bool is_from_hlsl;
} Signs;

/* This runs before every -O, so it reads only the declarations, and makes no listing. */
static Signs find_signs(Context *context, Words words) {
    const uint32_t bound = words.items[3];
    bool *const is_handle = NEW_ARRAY(context, bool, bound);
    bool may_store = false;
    Signs signs = {.is_from_hlsl = words.items[2] >> 16 == DXC_GENERATOR};
    for (const uint32_t *type = words.items + SPIRV_HEADER_WORDS;
         type < words.items + words.count && encoded_opcode(type) != OpFunction; type += encoded_size(type)) {
        if (!encoded_size(type) || encoded_size(type) > (size_t)(words.items + words.count - type))
            break;
        const uint32_t opcode = encoded_opcode(type);
        const uint32_t first = word_at(type, 1);
        may_store |= opcode == OpCapability && allows_stored_handles(first);
        signs.may_interpolate |= opcode == OpCapability && first == CapabilityInterpolationFunction;
        signs.may_have_offset |= opcode == OpCapability && first == CapabilityImageGatherExtended;
        signs.is_from_hlsl |= opcode == OpSource && first == SourceLanguageHLSL;
        bool holds = is_kind(opcode, KIND_HANDLE_TYPE);
        const bool has_members =
            opcode == OpTypeArray || opcode == OpTypeRuntimeArray || opcode == OpTypeStruct;
        if (!(holds || has_members || opcode == OpTypePointer) || first >= bound)
            continue;
        for (uint32_t index = opcode == OpTypePointer ? 3 : 2; index < encoded_size(type); index++)
            holds |= type[index] < bound && is_handle[type[index]];
        if (opcode == OpTypePointer) {
            const uint32_t storage = word_at(type, 2);
            signs.has_local_handle |=
                holds && !may_store && (storage == StorageClassFunction || storage == StorageClassPrivate);
            holds = storage != StorageClassPhysicalStorageBuffer;
        }
        is_handle[first] = holds;
    }
    return signs;
}

void legalize_if_needed(Editor *editor) {
    const Signs signs = find_signs(editor->context, editor->binary.words);
    if (signs.has_local_handle || (signs.may_interpolate && hide_interpolation(editor, true)) ||
        (signs.is_from_hlsl && (signs.may_have_offset || repair_types(editor))))
        legalize_hlsl(editor);
}
