/* The built-in variables, from the few that a target provides. */
#include "codegen/lower/lowering.h"

static uint32_t known_invocations(const Emitter *out) {
    const uint32_t *const size = out->interface->local_size;
    return size[0] * size[1] * size[2];
}

MirOperand emit_builtin(Emitter *out, MirBuiltin builtin, uint32_t axis) {
    uint32_t end = 0;
    if (builtin == MIR_LOCAL_ID || builtin == MIR_LOCAL_INDEX)
        end = builtin == MIR_LOCAL_ID ? out->interface->local_size[axis] : known_invocations(out);
    else if (builtin == MIR_LANE)
        end = subgroup_size(out);
    if (end == 1)
        return mir_immediate(0);
    const MirOperand value =
        emit_value(out, MIR_BUILTIN, MIR_B32, (MirOperand[]){mir_immediate(builtin), mir_immediate(axis)}, 2);
    out->ones.items[value.value] = ones_up_to(end - 1);
    return value;
}

MirOperand local_size(Emitter *out, uint32_t axis) {
    const uint32_t known = out->interface->local_size[axis];
    return known ? mir_immediate(known) : emit_builtin(out, MIR_LOCAL_SIZE, axis);
}

typedef MirOperand AlongAxis(Emitter *out, uint32_t axis);

static MirOperand linear_index(Emitter *out, AlongAxis *id, AlongAxis *size) {
    MirOperand index = id(out, 2);
    for (uint32_t axis = 2; axis--;) {
        index = binary(out, MIR_MUL, index, size(out, axis));
        index = binary(out, MIR_ADD, index, id(out, axis));
    }
    return index;
}

static MirOperand local_id(Emitter *out, uint32_t axis) {
    return emit_builtin(out, MIR_LOCAL_ID, axis);
}

MirOperand local_index(Emitter *out) {
    return known_invocations(out) ? emit_builtin(out, MIR_LOCAL_INDEX, 0)
                                  : linear_index(out, local_id, local_size);
}

MirOperand invocation_count(Emitter *out) {
    MirOperand count = mir_immediate(1);
    for (uint32_t axis = 0; axis < 3; axis++)
        count = binary(out, MIR_MUL, count, local_size(out, axis));
    return count;
}

void emit_barrier(Emitter *out) {
    emit_instruction(out, MIR_BARRIER, NULL, 0, NULL, 0);
    out->interface->has_barriers = true;
}

uint32_t subgroup_size(const Emitter *out) {
    if (!out->target->subgroup_size)
        reject(out, SPRY_UNSUPPORTED, "%s does not support subgroups", out->target->name);
    return out->target->subgroup_size;
}

static MirOperand in_invocations(Emitter *out, MirBuiltin groups, uint32_t axis) {
    const MirOperand size = local_size(out, axis);
    return binary(out, MIR_MUL, emit_builtin(out, groups, axis), size);
}

static MirOperand global_id(Emitter *out, uint32_t axis) {
    const MirOperand first = in_invocations(out, MIR_GROUP_ID, axis);
    return binary(out, MIR_ADD, first, local_id(out, axis));
}

static MirOperand global_size(Emitter *out, uint32_t axis) {
    return known_invocations(out) ? in_invocations(out, MIR_GROUP_COUNT, axis)
                                  : emit_builtin(out, MIR_GLOBAL_SIZE, axis);
}

static MirOperand offset_global_id(Emitter *out, uint32_t axis) {
    const MirOperand group = in_invocations(out, MIR_GROUP_ID, axis);
    const MirOperand first = binary(out, MIR_ADD, group, emit_builtin(out, MIR_GLOBAL_OFFSET, axis));
    return binary(out, MIR_ADD, first, local_id(out, axis));
}

/* In a kernel it is the size of this very subgroup, and the last may be short. */
static MirOperand own_subgroup_size(Emitter *out) {
    const uint32_t lanes = subgroup_size(out);
    const MirOperand first = with_constant(out, MIR_AND, local_index(out), -lanes);
    return with_constant(out, MIR_UMIN, binary(out, MIR_SUB, invocation_count(out), first), lanes);
}

static MirOperand subgroup_mask(Emitter *out, uint32_t builtin) {
    const MirOperand lane = emit_builtin(out, MIR_LANE, 0);
    const bool splits_above = builtin == BuiltInSubgroupGtMask || builtin == BuiltInSubgroupLeMask;
    const MirOperand bit = binary(out, MIR_SHL, mir_immediate(splits_above ? 2 : 1), lane);
    if (builtin == BuiltInSubgroupEqMask)
        return bit;
    const MirOperand below = with_constant(out, MIR_SUB, bit, 1);
    if (builtin == BuiltInSubgroupLeMask || builtin == BuiltInSubgroupLtMask)
        return below;
    return with_constant(out, MIR_XOR, below, UINT32_MAX >> (32 - subgroup_size(out)));
}

MirOperand builtin_component(Lowering *lowering, uint32_t builtin, uint32_t index) {
    Emitter *const out = &lowering->out;
    const bool is_kernel = out->interface->is_kernel;
    const uint32_t axis = index % 3;
    lowering->reads_group_builtins |= builtin != BuiltInGlobalInvocationId;
    switch (builtin) {
    case BuiltInNumWorkgroups: return emit_builtin(out, MIR_GROUP_COUNT, axis);
    case BuiltInWorkgroupSize:
    case BuiltInEnqueuedWorkgroupSize: return local_size(out, axis);
    case BuiltInWorkgroupId: return emit_builtin(out, MIR_GROUP_ID, axis);
    case BuiltInLocalInvocationId: return local_id(out, axis);
    case BuiltInLocalInvocationIndex: return local_index(out);
    case BuiltInGlobalInvocationId: return is_kernel ? offset_global_id(out, axis) : global_id(out, axis);
    case BuiltInGlobalSize: return global_size(out, axis);
    case BuiltInGlobalOffset: return emit_builtin(out, MIR_GLOBAL_OFFSET, axis);
    case BuiltInGlobalLinearId: return linear_index(out, global_id, global_size);
    case BuiltInWorkDim: return emit_builtin(out, MIR_DIMENSIONS, 0);
    case BuiltInDeviceIndex: return mir_immediate(0);
    case BuiltInSubgroupSize: return is_kernel ? own_subgroup_size(out) : mir_immediate(subgroup_size(out));
    case BuiltInSubgroupMaxSize: return mir_immediate(subgroup_size(out));
    case BuiltInNumSubgroups:
    case BuiltInNumEnqueuedSubgroups:
        return with_constant(out, MIR_UDIV,
                             with_constant(out, MIR_ADD, invocation_count(out), subgroup_size(out) - 1),
                             subgroup_size(out));
    case BuiltInSubgroupId: return with_constant(out, MIR_UDIV, local_index(out), subgroup_size(out));
    case BuiltInSubgroupLocalInvocationId: return emit_builtin(out, MIR_LANE, 0);
    case BuiltInSubgroupEqMask:
    case BuiltInSubgroupGeMask:
    case BuiltInSubgroupGtMask:
    case BuiltInSubgroupLeMask:
    case BuiltInSubgroupLtMask: return index ? mir_immediate(0) : subgroup_mask(out, builtin);
    default:
        reject(out, SPRY_UNSUPPORTED, "%s does not support built-in variable %u", out->target->name, builtin);
    }
}
