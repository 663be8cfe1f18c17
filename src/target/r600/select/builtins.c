/* Where an invocation is in its dispatch: from T0, T1 and constant buffer 0. */
#include "target/r600/select/selector.h"

enum { WORD = sizeof(uint32_t), LOCAL_ID_GPR = 0, GROUP_ID_GPR = 1, AXES = 3 };

static uint32_t ones_up_to(uint32_t bound) {
    return bound ? UINT32_MAX >> (31 - highest_one(bound)) : 0;
}

static MirOperand input(R600Selector *selector, uint32_t gpr, uint32_t channel, uint32_t largest) {
    const uint32_t number = gpr * R600_CHANNELS + channel;
    if (!largest)
        return mir_immediate(0);
    if (selector->inputs[number].kind == MIR_NONE) {
        MirInstruction *const instruction =
            r600_emit(selector, R600_OP(INPUT), 1, (MirOperand[]){mir_physical(number)}, 1);
        MirInstruction *const first = selector->function->blocks.items[0]->first;
        if (first != instruction)
            mir_move_before(selector->function, first, instruction);
        selector->inputs[number] = r600_bound(selector, instruction->results[0], ones_up_to(largest));
    }
    return selector->inputs[number];
}

static MirOperand linear_index(R600Selector *selector, MirBuiltin id, MirBuiltin size) {
    MirOperand index = r600_builtin(selector, id, AXES - 1);
    for (uint32_t axis = AXES - 1; axis--;) {
        index = r600_integer(selector, R600_MULLO_INT, index, r600_builtin(selector, size, axis));
        index = r600_integer(selector, R600_ADD_INT, index, r600_builtin(selector, id, axis));
    }
    return index;
}

MirOperand r600_builtin(R600Selector *selector, MirBuiltin builtin, uint32_t axis) {
    if (axis >= AXES)
        r600_reject(selector, "a fourth axis");
    const uint32_t size = selector->kernel->local_size[axis];
    const uint32_t largest_size = size ? size : selector->chip->most_invocations;
    const uint32_t implicit = r600_implicit_arguments(selector->kernel);
    switch (builtin) {
    case MIR_LOCAL_ID: return input(selector, LOCAL_ID_GPR, axis, largest_size - 1);
    case MIR_GROUP_ID: return input(selector, GROUP_ID_GPR, axis, R600_MOST_GROUPS - 1);
    case MIR_LOCAL_INDEX: return linear_index(selector, MIR_LOCAL_ID, MIR_LOCAL_SIZE);
    case MIR_LOCAL_SIZE:
        return size ? mir_immediate(size)
                    : r600_bound(selector, r600_constant(selector, 0, R600_ABI_LOCAL_SIZE + axis * WORD),
                                 ones_up_to(largest_size));
    case MIR_GROUP_COUNT: return r600_constant(selector, 0, R600_ABI_GROUP_COUNT + axis * WORD);
    case MIR_GLOBAL_SIZE: return r600_constant(selector, 0, R600_ABI_GLOBAL_SIZE + axis * WORD);
    case MIR_DIMENSIONS: return r600_constant(selector, 0, implicit);
    case MIR_GLOBAL_OFFSET: return r600_constant(selector, 0, implicit + (1 + axis) * WORD);
    default: r600_reject(selector, "subgroups");
    }
}

MirOperand r600_invocation_number(R600Selector *selector) {
    MirOperand first = linear_index(selector, MIR_GROUP_ID, MIR_GROUP_COUNT);
    for (uint32_t axis = 0; axis < AXES; axis++)
        first = r600_integer(selector, R600_MULLO_INT, first, r600_builtin(selector, MIR_LOCAL_SIZE, axis));
    return r600_integer(selector, R600_ADD_INT, first, r600_builtin(selector, MIR_LOCAL_INDEX, 0));
}
