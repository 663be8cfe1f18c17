/* The order of lowering's steps. */
#include "codegen/lower/lower.h"

#include "base/printable.h"
#include "codegen/cleanup.h"
#include "codegen/lower/lowering.h"
#include "ir/names.h"

enum { MOST_INVOCATIONS_IN_GROUP = 1024 };

static uint32_t constant_lane(Lowering *lowering, const Instruction *constant, uint32_t index) {
    const MirOperand word = lane_of(lowering, value_of(lowering, constant), index).low;
    expect(&lowering->out, word.kind == MIR_IMMEDIATE);
    return word.value;
}

static void read_mode(Lowering *lowering, const Instruction *mode, uint32_t *size) {
    const uint32_t kind = literal_at(mode, 1);
    if (kind == ExecutionModeDenormFlushToZero || kind == ExecutionModeRoundingModeRTZ)
        reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support %s", lowering->out.target->name,
               kind == ExecutionModeRoundingModeRTZ ? "RoundingModeRTZ" : "DenormFlushToZero");
    if (kind != ExecutionModeLocalSize && kind != ExecutionModeLocalSizeId)
        return;
    expect(&lowering->out, mode->count == 5);
    for (uint32_t axis = 0; axis < 3; axis++)
        size[axis] = is_value(mode->operands[2 + axis]) ? constant_lane(lowering, value_at(mode, 2 + axis), 0)
                                                        : literal_at(mode, 2 + axis);
}

static void settle_local_size(Lowering *lowering) {
    const Module *const module = lowering->module;
    Emitter *const out = &lowering->out;
    uint32_t own[3] = {0}, *const size = out->interface->local_size;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const mode = module->preamble.items[index];
        if ((mode->opcode == OpExecutionMode || mode->opcode == OpExecutionModeId) &&
            value_at(mode, 0) == value_at(lowering->entry_point, ENTRY_POINT_FUNCTION))
            read_mode(lowering, mode, own);
    }
    for (uint32_t index = 0; index < module->globals.count; index++) {
        const Instruction *const global = module->globals.items[index];
        const uint32_t *const builtin = find_decoration(global, DecorationBuiltIn);
        if (builtin && *builtin == BuiltInWorkgroupSize && global->opcode != OpVariable)
            for (uint32_t axis = 0; axis < 3; axis++)
                own[axis] = constant_lane(lowering, global, axis);
    }
    if (own[0] && size[0] && memcmp(own, size, sizeof own) != 0)
        reject(out, SPRY_INVALID_OPTION, "it fixes its local size at %u,%u,%u", own[0], own[1], own[2]);
    if (own[0])
        memcpy(size, own, sizeof own);
    const double count = (double)size[0] * size[1] * size[2];
    if (count == 0 && (size[0] || size[1] || size[2] || !out->interface->is_kernel))
        reject(out, SPRY_INVALID_OPTION, "it has no local size, and none was given");
    if (count > MOST_INVOCATIONS_IN_GROUP)
        reject(out, SPRY_UNSUPPORTED, "a workgroup of %u,%u,%u has over %d invocations", size[0], size[1],
               size[2], MOST_INVOCATIONS_IN_GROUP);
}

static uint32_t pointer_bytes(const Module *module) {
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const model = module->preamble.items[index];
        if (model->opcode == OpMemoryModel && literal_at(model, 0) == AddressingModelPhysical32)
            return 4;
    }
    return 8;
}

/* Emits the whole function once, with the variables kept as the demands so far allow. */
static void attempt(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Function *const entry =
        function_of(lowering->module, value_at(lowering->entry_point, ENTRY_POINT_FUNCTION));
    lowering->slots = NEW_ARRAY(out->context, void *, lowering->module->next_order);
    out->function = mir_new_function(out->context, out->target);
    lowering->prologue = mir_new_block(out->function);
    MirBlock *const start = mir_new_block(out->function);
    start_block(out, lowering->prologue);
    settle_local_size(lowering);
    if (lowering->is_tiled)
        choose_tile_size(lowering);

    start_block(out, start);
    start_interface(lowering, entry);
    lower_body(lowering, entry);
    out->source = NULL;
    out->block = lowering->prologue;
    emit_jump(out, start);
    finish_interface(lowering);
    if (!lowering->has_new_demand)
        consider_tiles(lowering);
}

static const char *entry_point_name(Context *context, const Instruction *entry_point) {
    const size_t size = sizeof(uint32_t) * entry_point->count;
    char *const name = allocate(context, size);
    string_at(entry_point, ENTRY_POINT_NAME, name, size);
    return make_printable(name);
}

MirFunction *lower_entry_point(Module *module, const Instruction *entry_point, const MirTarget *target,
                               spry_float_mode float_mode, MirInterface *interface) {
    Context *const context = module->context;
    MirInterface blank = {.name = entry_point_name(context, entry_point),
                          .is_kernel = literal_at(entry_point, ENTRY_POINT_MODEL) == ExecutionModelKernel,
                          .array_length = interface->array_length,
                          .premises = interface->premises};
    memcpy(blank.local_size, interface->local_size, sizeof blank.local_size);
    Lowering fresh = {.out = {.context = context, .target = target, .interface = interface},
                      .module = module,
                      .entry_point = entry_point,
                      .float_mode = float_mode,
                      .pointer_bytes = pointer_bytes(module),
                      .demands = NEW_ARRAY(context, uint8_t, module->next_order)};
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->body)
            survey_indexes(&fresh, module->functions.items[index]->body);
    Lowering lowering;
    do {
        lowering = fresh;
        *interface = blank;
        attempt(&lowering);
        fresh.is_tiled |= interface->tiling.is_used;

    } while (lowering.has_new_demand);

    Emitter *const out = &lowering.out;
    mir_construct_ssa(out->function, out->variables.items, out->variables.count);
    mir_join_blocks(out->function);
    mir_number_values(out->function);
    mir_remove_dead_code(out->function);
    if (out->has_halves)
        widen_halves(out);
    settle_regions(out);
    contract_products(out);
    if (lowering.has_matrices)
        share_matrices(out);
    mir_remove_dead_code(out->function);
    close_loops(out);
    return out->function;
}
