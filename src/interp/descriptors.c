/* What a run asks of its descriptors: which must be bound and how far, and that a subgroup agrees on the one
 * that it uses, unless the module says NonUniform (VUID-RuntimeSpirv-None-10148). */
#include "interp/machine.h"
#include "ir/type.h"

void note_reach(const Machine *machine, const Scalar *scalar, bool is_handle) {
    if (scalar->site.space != SPACE_BUFFER)
        return;
    Site descriptor = scalar->site;
    if (!is_handle)
        descriptor.offset = descriptor.offset >> ELEMENT_SHIFT << ELEMENT_SHIFT;
    World *const world = machine->world;
    Reach *const reach =
        find_record(world->inputs->context, &world->demands->reaches, descriptor, sizeof *reach);
    if (reach_end(reach) < scalar->site.offset + scalar->size)
        *reach = (Reach){descriptor, *scalar};
}

bool is_array_of_descriptors(const Region *region) {
    if (region->descriptors)
        return true;
    const Instruction *const type = region->site.space == SPACE_BUFFER ? held_type(region->variable) : NULL;
    return type && (type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray);
}

/* Whether two invocations' pointers or images come from different elements of one array. */
static bool differ_in_descriptor(const Machine *machine, Value first, Value second) {
    const Cell left = *first.cells, right = *second.cells;
    if (left.undefined || right.undefined || left.stray || right.stray)
        return false;
    if (first.type->is_opaque)
        return left.bits != right.bits;
    if (!left.region || !right.region)
        return false;
    const Region *const one = &machine->regions.items[left.region - 1];
    const Region *const other = &machine->regions.items[right.region - 1];
    if (one->owner == OWNER_CALLER)
        return one != other && one->variable && one->variable == other->variable;
    if (one != other || one->owner != OWNER_WORLD || !is_array_of_descriptors(one))
        return false;
    return (left.bits ^ right.bits) >> (one->descriptors ? ELEMENT_SHIFT : 0);
}

static bool is_subgroup_uniform(const Machine *machine, const Instruction *operand) {
    const uint32_t *const active = machine->active.items, lanes = machine->code->subgroup_size;
    for (uint32_t turn = 1; turn < machine->active.count; turn++)
        if (active[turn] / lanes == active[turn - 1] / lanes &&
            differ_in_descriptor(machine, value_in(machine, operand, active[turn - 1]),
                                 value_in(machine, operand, active[turn])))
            return false;
    return true;
}

/* The operands, from `*first` on, through which an instruction reaches a resource. To load a handle, or to
 * join or part one, is not yet to use it. */
static uint32_t count_resource_operands(const Machine *machine, uint32_t *first) {
    const Instruction *const instruction = machine->instruction;
    const OpcodeRow row = opcode_row(instruction->opcode);
    *first = instruction->opcode == OpUntypedArrayLengthKHR;
    if (instruction->opcode == OpCopyMemory)
        return 2;
    if (instruction->opcode == OpImageTexelPointer)
        return !(instruction->flags & FLAG_NON_UNIFORM);
    return (row.traits & USES_DESCRIPTOR) &&
           !(instruction->type && slot_of(machine, instruction)->type->is_opaque);
}

void check_descriptors(Machine *machine) {
    uint32_t first;
    const uint32_t count = count_resource_operands(machine, &first);
    for (uint32_t index = first; index < first + count && has_cells(machine, index); index++) {
        const Instruction *const operand = value_at(machine->instruction, index);
        if ((operand->flags & FLAG_NON_UNIFORM) || is_subgroup_uniform(machine, operand))
            continue;
        static const char complaint[] =
            "its descriptor differs within a subgroup, and is not marked NonUniform";
        const World *const world = machine->world;
        if (!world)
            text_print(machine->context, machine->log, "warning: %s: %s\n", describe_place(machine),
                       complaint);
        else if (!world->demands->unmarked_choice.count)
            text_print(world->inputs->context, &world->demands->unmarked_choice, "%s: %s",
                       describe_place(machine), complaint);
        machine->watches_descriptors = false;
        return;
    }
}
