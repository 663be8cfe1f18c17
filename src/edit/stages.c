/* Edits that fit a module to the stages of its entry points. */
#include "edit/edits.h"
#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"

/* ---- Built-ins that can change while a shader runs must be volatile ---- */

static bool can_change(const Module *module, const Instruction *variable, uint32_t stage) {
    const uint32_t *const built_in = find_decoration(variable, DecorationBuiltIn);
    if (!built_in)
        return false;
    switch (*built_in) {
    case BuiltInHelperInvocation:
        return stage == ExecutionModelFragment && module->version >= SPIRV_VERSION(1, 6);
    case BuiltInRayTmaxKHR: return stage == ExecutionModelIntersectionKHR;
    case BuiltInSMIDNV:
    case BuiltInWarpIDNV:
    case BuiltInSubgroupSize:
    case BuiltInSubgroupLocalInvocationId:
    case BuiltInSubgroupEqMask:
    case BuiltInSubgroupGeMask:
    case BuiltInSubgroupGtMask:
    case BuiltInSubgroupLeMask:
    case BuiltInSubgroupLtMask:
        return stage >= ExecutionModelRayGenerationKHR && stage <= ExecutionModelCallableKHR &&
               stage != ExecutionModelAnyHitKHR;
    default: return false;
    }
}

/* The `number` of a variable says which stages load it without Volatile. */
enum { LOADED_WHERE_IT_CHANGES = 1, LOADED_WHERE_IT_STAYS = 2 };

typedef struct {
    Module *module;
    uint32_t stage;
    bool marks_loads; /* Vulkan's memory model forbids the decoration */
} Spreading;

static void note_load(void *state, Function *function, Instruction *load) {
    const Spreading *const spreading = state;
    (void)function;
    if (load->opcode != OpLoad || (load->count > 1 && (literal_at(load, 1) & MemoryAccessVolatile)))
        return;
    Instruction *const variable = pointer_root(value_at(load, 0));
    if (!is_global(variable))
        return;
    const bool changes = can_change(spreading->module, variable, spreading->stage);
    if (!spreading->marks_loads)
        variable->number |= changes ? LOADED_WHERE_IT_CHANGES : LOADED_WHERE_IT_STAYS;
    else if (changes && load->count > 1)
        load->operands[1] = literal_operand(literal_at(load, 1) | MemoryAccessVolatile);
    else if (changes)
        append_operand(spreading->module, load, literal_operand(MemoryAccessVolatile));
}

void spread_volatile_semantics(Editor *editor) {
    Module *const module = open_module(editor);
    Spreading spreading = {module, 0, has_capability(module, CapabilityVulkanMemoryModel)};
    for (uint32_t index = 0; index < module->variables.count; index++)
        module->variables.items[index]->number = 0;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const entry_point = module->preamble.items[index];
        if (entry_point->opcode != OpEntryPoint)
            continue;
        spreading.stage = literal_at(entry_point, 0);
        visit_call_tree(module, entry_function(module, entry_point), note_load, &spreading);
    }
    for (uint32_t index = 0; index < module->variables.count; index++) {
        Instruction *const variable = module->variables.items[index];
        if (variable->number == (LOADED_WHERE_IT_CHANGES | LOADED_WHERE_IT_STAYS))
            refuse_edit(editor, "a built-in must be volatile for one entry point, and not for another");
        if (variable->number == LOADED_WHERE_IT_CHANGES && !find_decoration(variable, DecorationVolatile))
            add_annotation(module, variable, OpDecorate, (uint32_t[]){DecorationVolatile}, 1);
    }
    close_module(editor, module);
}

/* ---- Instructions that the stage does not have ---- */

typedef struct {
    Editor *editor;
    Module *module;
    bool has_derivatives;
    bool has_barriers;
} Stage;

/* A value that stands out in a debugger. */
static Instruction *placeholder(Module *module, Instruction *type) {
    Shape shape;
    return shape_of(type, &shape) && shape.columns == 1 ? splat_constant(module, type, 0xDEADBEEFDEADBEEF)
                                                        : undefined_value(module, type);
}

static void replace_if_invalid(void *state, Function *function, Instruction *instruction) {
    const Stage *const stage = state;
    const uint32_t opcode = instruction->opcode;
    if (!function || (opcode == OpControlBarrier ? stage->has_barriers
                                                 : stage->has_derivatives || !has_trait(opcode, DERIVES)))
        return;
    Text cause = {0};
    text_print(stage->module->context, &cause, "removed an %s, which this stage does not have",
               grammar_opcode_name(opcode));
    warn_of_edit(stage->editor, cause.items);
    replace(instruction, instruction->type ? placeholder(stage->module, instruction->type) : NULL);
}

void replace_invalid_opcodes(Editor *editor) {
    Module *const module = open_module(editor);
    const uint32_t model = stage_of(module);
    if (model == NO_STAGE || model == ExecutionModelKernel || has_capability(module, CapabilityLinkage)) {
        leave_undone(editor, "the module is not a whole shader of one stage");
        return;
    }
    Stage stage = {editor, module,
                   model == ExecutionModelFragment ||
                       has_capability(module, CapabilityComputeDerivativeGroupQuadsKHR) ||
                       has_capability(module, CapabilityComputeDerivativeGroupLinearKHR),
                   module->version >= SPIRV_VERSION(1, 3) || model == ExecutionModelTessellationControl ||
                       model == ExecutionModelGLCompute || model == ExecutionModelTaskNV ||
                       model == ExecutionModelMeshNV};
    visit_module(module, replace_if_invalid, &stage);
    resolve_module(module);
    close_module(editor, module);
}
