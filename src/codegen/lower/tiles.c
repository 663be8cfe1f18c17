/* Tiles in place of workgroups, for a shader that works on images and cannot tell the difference.
 *
 *     local size 1,32, in 1280,23 workgroups    ->    local size 32,16, in 40,46 tiles,
 *                                                      with the body under `if (id.x < 1280)`
 *
 * Lanes then run along a row of texels, and what a workgroup does once is done for more invocations. */
#include "codegen/lower/image.h"

static const uint32_t tile_size[3] = {TILE_WIDTH, TILE_HEIGHT, 1};

/* Without a barrier, shared memory, a subgroup, or any id but the global one, only an order that is scoped to
 * the workgroup could show it. */
static bool is_blind_to_workgroups(const Lowering *lowering) {
    const Emitter *const out = &lowering->out;
    if (lowering->reads_group_builtins || out->interface->shared_size)
        return false;
    MIR_FOR_EACH_BLOCK (block, out->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if ((mir_shared_opcodes[instruction->opcode].properties & MIR_CONVERGENT) ||
                ((instruction->opcode == MIR_FENCE || instruction->opcode == MIR_ATOMIC) &&
                 (instruction->flags & MIR_WORKGROUP)))
                return false;
    return true;
}

void consider_tiles(Lowering *lowering) {
    enum { LANES = 8, ENOUGH_INVOCATIONS = 256 };
    MirInterface *const interface = lowering->out.interface;
    const uint32_t *const size = interface->local_size, yes = 1;
    const bool is_good_enough = size[0] % LANES == 0 && size[0] * size[1] * size[2] >= ENOUGH_INVOCATIONS;
    if (!lowering->is_tiled &&
        (!interface->signature.images.count || is_good_enough || !is_blind_to_workgroups(lowering)))
        return;
    if (!lowering->is_tiled)
        memcpy(interface->tiling.workgroup, size, sizeof interface->tiling.workgroup);
    interface->tiling.is_used = take_set(lowering, &yes).count;
    lowering->has_new_demand |= interface->tiling.is_used && !lowering->is_tiled;
}

static MirOperand is_in_dispatch(Lowering *lowering, uint32_t axis) {
    Emitter *const out = &lowering->out;
    const MirTiling *const tiling = &out->interface->tiling;
    if (tiling->workgroup[axis] % tile_size[axis] == 0)
        return truth(true);
    const MirOperand groups = fixed_argument(lowering, mir_immediate(axis), tiling->counts_offset);
    const MirOperand end = with_constant(out, MIR_MUL, groups, tiling->workgroup[axis]);
    return binary(out, MIR_SLT, builtin_component(lowering, BuiltInGlobalInvocationId, axis), end);
}

void choose_tile_size(Lowering *lowering) {
    MirInterface *const interface = lowering->out.interface;
    memcpy(interface->tiling.workgroup, interface->local_size, sizeof tile_size);
    memcpy(interface->local_size, tile_size, sizeof tile_size);
}

MirBlock *skip_outside_dispatch(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const MirOperand in_row = is_in_dispatch(lowering, 0);
    const MirOperand is_inside = binary(out, MIR_AND, in_row, is_in_dispatch(lowering, 1));
    if (is_inside.kind == MIR_IMMEDIATE)
        return NULL;
    MirBlock *arms[2], *const end = mir_new_block(out->function);
    emit_branch(out, is_inside, arms);
    start_block(out, arms[1]);
    emit_jump(out, end);
    start_block(out, arms[0]);
    return end;
}
