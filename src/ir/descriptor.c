#include "ir/descriptor.h"

uint32_t descriptor_dimensions(const Instruction *pointer) {
    if (!is_behind_descriptor(pointer) || pointer->type->opcode != OpTypePointer)
        return 0;
    const Instruction *type = pointee(pointer->type);
    uint32_t dimensions = 0;
    for (; type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray; type = value_at(type, 0))
        dimensions++;
    return dimensions && ((type->flags & FLAG_BLOCK) || is_kind(type->opcode, KIND_HANDLE_TYPE) ||
                          find_decoration(type, DecorationBufferBlock))
               ? dimensions
               : 0;
}

/* Whether invocations may differ on the descriptor behind a pointer, an image or a sampler. An index into
 * push constants has the same rule. */
static bool is_chosen_at_run_time(const Instruction *value, uint32_t steps) {
    for (; steps; steps--, value = value_at(value, 0)) {
        const bool is_pushed =
            is_pointer(value->type) && storage_class(value->type) == StorageClassPushConstant;
        if (is_pointer(value->type) && !is_behind_descriptor(value) && !is_pushed)
            return false;
        switch (value->opcode) {
        case OpVariable:
        case OpUntypedVariableKHR: return false;
        case OpAccessChain:
        case OpInBoundsAccessChain:
            for (uint32_t index = is_pushed ? value->count - 1U : descriptor_dimensions(value_at(value, 0));
                 index; index--)
                if (index < value->count && !is_global(value_at(value, index)))
                    return true;
            break;
        case OpSampledImage:
            if (is_chosen_at_run_time(value_at(value, 1), steps / 2))
                return true;
            break;
        case OpLoad:
            if (storage_class(value_at(value, 0)->type) != StorageClassUniformConstant)
                return true;
            break;
        case OpImage:
        case OpImageTexelPointer:
        case OpCopyObject: break;
        default: return true;
        }
    }
    return true;
}

bool needs_uniform_operand(const Instruction *instruction) {
    enum { MOST_STEPS = 16 };
    const OpcodeRow row = opcode_row(instruction->opcode);
    /* A driver may fetch the descriptor where the address is made, so that counts as a use. */
    const bool makes_handle = row.kind & (KIND_ADDRESS | KIND_HANDLE);
    if (!makes_handle && !(row.traits & USES_DESCRIPTOR))
        return row.traits & NAMES_LANE;
    const Instruction *const handle =
        makes_handle ? instruction : value_at(instruction, instruction->opcode == OpUntypedArrayLengthKHR);
    return !(handle->flags & FLAG_NON_UNIFORM) &&
           (!handle->type || is_chosen_at_run_time(handle, MOST_STEPS));
}
