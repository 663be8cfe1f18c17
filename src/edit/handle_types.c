/* A type's `link` is itself if it holds a handle; no pass uses that field of a type. */
#include "edit/handle_types.h"

#include "ir/type.h"

bool holds_handle(const Instruction *type) {
    return type->link == type;
}

static bool may_hold_handles(const Instruction *type) {
    return type->opcode == OpTypeStruct || type->opcode == OpTypeArray;
}

static void mark_handle(Instruction *type) {
    type->link = type;
    type->flags |= FLAG_PLAIN;
}

void treat_handles_as_values(Module *module) {
    for (uint32_t place = 0; place < module->globals.count; place++) {
        const Instruction *const type = module->globals.items[place];
        if (!may_hold_handles(type) && type->opcode != OpTypePointer && type->opcode != OpTypeFunction)
            continue;
        FOR_EACH_VALUE_OPERAND (index, type)
            if (is_pointer(value_at(type, index)) && !is_plain(value_at(type, index)) &&
                (type->opcode != OpTypeFunction || !index))
                mark_handle(value_at(type, index));
    }
    for (uint32_t place = 0; place < module->globals.count; place++) {
        Instruction *const type = module->globals.items[place];
        if (is_kind(type->opcode, KIND_HANDLE_TYPE))
            mark_handle(type);
        for (uint32_t index = 0; may_hold_handles(type) && index < type->count; index++)
            if (holds_handle(value_at(type, index)))
                type->link = type;
        if (may_hold_handles(type))
            type->flags |= (uint16_t)type_flags(module, type);
    }
}
