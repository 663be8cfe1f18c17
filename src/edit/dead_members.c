/* Removes the members of structs that nothing reads, and renumbers the others. Offsets stay as they are.
 *
 *     uniform {a at 0, b at 16}; use .1   =>   uniform {b at 16}; use .0
 *
 * A struct stays whole where something else depends on its members' order: in the interface between stages,
 * in storage buffers, and in any instruction that this file does not know. A struct's `data` is the new index
 * of each member, and FLAG_MARKED is on the types that stay whole. */
#include "edit/edits.h"
#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"

#define DEAD UINT32_MAX

static uint32_t *indices_of(const Instruction *structure) {
    return structure->data;
}

static void keep_whole(Instruction *type) {
    const bool is_array = type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
    if ((type->flags & FLAG_MARKED) || (!is_array && type->opcode != OpTypeStruct))
        return;
    type->flags |= FLAG_MARKED;
    for (uint32_t index = 0; index < (is_array ? 1U : type->count); index++)
        keep_whole(value_at(type, index));
}

static bool may_lose_members(const Instruction *variable) {
    const Instruction *type = pointee(variable->type);
    while (type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray)
        type = value_at(type, 0);
    switch (storage_class(variable->type)) {
    case StorageClassUniform: return !find_decoration(type, DecorationBufferBlock);
    case StorageClassWorkgroup: return !find_decoration(type, DecorationBlock);
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR: return !find_decoration(variable, DecorationLinkageAttributes);
    default: return false;
    }
}

/* The type that an instruction's indices go into, and the first of them. NULL if it has no such path. */
static Instruction *find_path(const Instruction *instruction, uint32_t *first) {
    switch (instruction->opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpArrayLength: *first = 1; return pointee(value_at(instruction, 0)->type);
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: *first = 2; return pointee(value_at(instruction, 0)->type);
    case OpCompositeExtract: *first = 1; return value_at(instruction, 0)->type;
    case OpCompositeInsert: *first = 2; return instruction->type;
    default: return NULL;
    }
}

static uint32_t index_at(const Instruction *instruction, uint32_t position, const Instruction *type) {
    if (type->opcode != OpTypeStruct)
        return 0;
    return is_value(instruction->operands[position])
               ? (uint32_t)constant_bits(value_at(instruction, position))
               : literal_at(instruction, position);
}

static void keep_all_types(const Instruction *instruction) {
    if (instruction->type)
        keep_whole(instruction->type);
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        Instruction *const operand = value_at(instruction, index);
        keep_whole(operand->type ? operand->type : operand);
        if (operand->type && operand->type->opcode == OpTypePointer &&
            instruction->opcode != OpFunctionCall && instruction->opcode != OpStore &&
            instruction->opcode != OpCopyObject)
            keep_whole(pointee(operand->type));
    }
}

static void note_use(void *state, Function *function, Instruction *instruction) {
    (void)state;
    uint32_t position;
    const Instruction *type = find_path(instruction, &position);
    if (type) {
        for (; type && instruction->opcode != OpCompositeInsert && position < instruction->count;
             position++) {
            const uint32_t index = index_at(instruction, position, type);
            if (type->opcode == OpTypeStruct && index < type->count)
                indices_of(type)[index] = 0;
            type = member_type(type, index);
        }
        return;
    }
    switch (instruction->opcode) {
    case OpTypePointer:
        if (storage_class(instruction) == StorageClassPhysicalStorageBuffer)
            keep_whole(pointee(instruction));
        break;
    case OpVariable:
        if (!may_lose_members(instruction))
            keep_whole(pointee(instruction->type));
        break;
    case OpEntryPoint:
    case OpLoad:
    case OpUndef:
    case OpConstantNull:
    case OpConstantComposite:
    case OpSpecConstantComposite:
    case OpCompositeConstruct: break;
    default:
        if ((function || instruction->type) && !is_debug_information(instruction))
            keep_all_types(instruction);
    }
}

static void drop_dead_operands(Instruction *instruction, const Instruction *structure) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < instruction->count; index++)
        if (indices_of(structure)[index] != DEAD)
            instruction->operands[kept++] = instruction->operands[index];
    instruction->count = (uint16_t)kept;
}

/* The struct types still have all their members. */
static void renumber_use(void *module, Function *function, Instruction *instruction) {
    (void)function;
    const uint32_t opcode = instruction->opcode;
    if ((opcode == OpCompositeConstruct || opcode == OpConstantComposite ||
         opcode == OpSpecConstantComposite) &&
        instruction->type->opcode == OpTypeStruct)
        drop_dead_operands(instruction, instruction->type);
    uint32_t position = 0;
    for (const Instruction *type = find_path(instruction, &position); type && position < instruction->count;
         position++) {
        const uint32_t old = index_at(instruction, position, type);
        const uint32_t index =
            type->opcode == OpTypeStruct && old < type->count ? indices_of(type)[old] : old;
        if (index == DEAD) {
            replace(instruction, value_at(instruction, 1));
            return;
        }
        if (index != old)
            instruction->operands[position] = is_value(instruction->operands[position])
                                                  ? value_operand(unsigned_constant(module, index))
                                                  : literal_operand(index);
        type = member_type(type, old);
    }
}

void remove_dead_members(Editor *editor) {
    Module *const module = open_module(editor);
    if (!module->features.structured || module->features.physical_addressing) {
        leave_undone(editor, "with physical addresses any member may be read");
        return;
    }
    Instructions structures = {0};
    for (uint32_t place = 0; place < module->globals.count + module->trailer.count; place++) {
        Instruction *const type = place < module->globals.count
                                      ? module->globals.items[place]
                                      : module->trailer.items[place - module->globals.count];
        if (type->opcode != OpTypeStruct)
            continue;
        type->data =
            memset(NEW_ARRAY(editor->context, uint32_t, type->count), 0xFF, type->count * sizeof(uint32_t));
        PUSH(editor->context, structures, type);
    }
    visit_module(module, note_use, NULL);
    for (uint32_t place = 0; place < structures.count; place++) {
        const Instruction *const type = structures.items[place];
        for (uint32_t index = 0, next = 0; index < type->count; index++)
            if ((type->flags & FLAG_MARKED) || indices_of(type)[index] != DEAD)
                indices_of(type)[index] = next++;
    }
    visit_module(module, renumber_use, module);
    for (uint32_t place = 0; place < structures.count; place++) {
        Instruction *const type = structures.items[place];
        renumber_member_annotations(module, type, indices_of(type), type->count);
        drop_dead_operands(type, type);
    }
    for (uint32_t place = 0; place < module->globals.count; place++)
        module->globals.items[place]->flags &= ~FLAG_MARKED;
    resolve_module(module);
    close_module(editor, module);
}
